//! Uploads, the documents beside an approval, and charts.

use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::common::crm::{Crm, text};
use crate::team::{Team, User, assert_says, eventually, header, hidden};
use crate::walk::{ENTER, Walk};

const FROM_EXPORT: &str = r#"
def run(export: File, times: int):
    rows = Files.read_rows(path=export)
    Crm.sf_create_record(sobject="Task", record={"Subject": f"{rows[0].Name} {times}"})
"#;
const SCANS: &str = r#"
def run():
    bill = Files.read_document(path="bill.pdf")
    photo = Files.read_document(path="photo.pdf")
    other = Files.read_document(path="other.pdf")
    paid = approve([{"Vendor": "Elm", "Scan": bill}, {"Vendor": "Oak", "Scan": photo}], "Pay?", by="controller")
    return paid
"#;
const PDF: &[u8] = include_bytes!("../../../../examples/payables/inbox/quayside-7702.pdf");
/// One black pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
const EXPORT: &[u8] = b"Name\r\n<script>Elm</script>\r\n";

fn with_files(script: &str) -> Crm {
    let crm = Crm::new(script, |_| None);
    crm.configure("[apps", "[connectors.Files]\ntype = \"files\"\nfolder = \"data\"\n[apps");
    for (name, bytes) in
        [("bill.pdf", PDF), ("photo.pdf", GIF), ("other.pdf", b"%PDF-1.4 other\n%%EOF"), ("own.csv", EXPORT)]
    {
        crm.project.write(&format!("data/{name}"), bytes);
    }
    crm
}

/// Each file is its part's name, its own name and its bytes.
fn send_parts(request: RequestBuilder, texts: &[(&str, &str)], files: &[(&str, &str, &[u8])]) -> Response {
    let texts = texts.iter().map(|(part, text)| (format!("name=\"{part}\""), text.as_bytes()));
    let files = files.iter().map(|(part, name, bytes)| (format!("name=\"{part}\"; filename=\"{name}\""), *bytes));
    let mut body = Vec::new();
    for (names, bytes) in texts.chain(files) {
        body.extend(
            [format!("--edge\r\nContent-Disposition: form-data; {names}\r\n\r\n").as_bytes(), bytes, b"\r\n"].concat(),
        );
    }
    body.extend(b"--edge--\r\n");
    request.header("content-type", "multipart/form-data; boundary=edge").body(body).send().unwrap()
}

fn start(team: &Team, start: &Value, files: &[(&str, &str, &[u8])]) -> (u16, Value) {
    let request = team.web.request(Method::POST, "/api/apps/tasks/runs").bearer_auth(&team.clerk.token);
    let response = send_parts(request, &[("start", &start.to_string())], files);
    (response.status().as_u16(), serde_json::from_str(&response.text().unwrap()).unwrap())
}

#[test]
fn the_api_takes_a_file_which_is_kept_with_the_run_and_only_ever_downloaded() {
    let team = Team::of(with_files(FROM_EXPORT));
    let (mut body, files) = (json!({"inputs": {"times": 2}}), [("export", "../März.csv", EXPORT)]);
    body["confirmation"] = start(&team, &body, &files).1["confirmation"].clone();
    let id = text(&start(&team, &body, &files).1["run"]);
    assert_eq!(team.report(&id, "done")["inputs"]["export"], "upload:März.csv");
    assert_eq!(team.crm.received(), ["<script>Elm</script> 2"]);

    let sha256 = text(&team.web.get(&team.clerk, &format!("runs/{id}/files")).1[0]["sha256"]);
    let (path, clerk) = (format!("/runs/{id}/files/{sha256}"), team.web.sign_in(&team.clerk));
    assert!(clerk.page(&format!("/runs/{id}")).contains(&path));
    let by_token = |user: &User| team.web.request(Method::GET, &format!("/api{path}")).bearer_auth(&user.token).send();
    for file in [clerk.open(&path), by_token(&team.clerk).unwrap()] {
        assert_eq!(header(&file, "content-disposition"), "attachment; filename*=UTF-8''M%C3%A4rz.csv");
        assert_eq!(header(&file, "content-type"), "application/octet-stream");
        assert_eq!(file.bytes().unwrap(), EXPORT);
    }
    assert_eq!(by_token(&team.controller).unwrap().status(), 404);
}

#[test]
fn an_upload_that_does_not_fit_is_refused_with_its_cause() {
    let team = Team::of(with_files(FROM_EXPORT));
    let (times, large) = (json!({"inputs": {"times": 2}}), vec![b'a'; 34 << 20]);
    for (body, files, status, cause) in [
        (&times, vec![], 422, "not given: export"),
        (&json!({"inputs": {"times": 2, "export": "own.csv"}}), vec![], 422, "needs a file to be uploaded"),
        (&times, vec![("times", "a.csv", EXPORT)], 422, "times takes no file"),
        (&times, vec![("export", "a.csv", &[])], 422, "is an empty file"),
        (&times, vec![("export", "a.csv", &large[..(25 << 20) + 1])], 422, "over 25 MB"),
        (&times, vec![("export", "a.csv", &large)], 413, "files of 25 MB"),
        (&times, vec![("export", "a.csv", EXPORT); 21], 422, "at most 20 files"),
    ] {
        let (found, refusal) = start(&team, body, &files);
        assert!(found == status && text(&refusal["error"]).contains(cause), "{cause}: {found} {refusal}");
    }
    let request = team.web.request(Method::POST, "/api/apps/tasks/runs").bearer_auth(&team.clerk.token);
    let cut_off = request.header("content-type", "multipart/form-data; boundary=edge").body("--edge\r\nContent-Dis");
    assert_eq!(cut_off.send().unwrap().status(), 422);
    assert_eq!(team.web.get(&team.admin, "runs").1, json!([]));
}

#[test]
fn the_file_of_a_form_is_kept_for_its_sender_alone_and_for_a_while() {
    let mut team = Team::of(with_files(FROM_EXPORT));
    let clerk = team.web.sign_in(&team.clerk);
    let token = hidden(&clerk.page("/account"), "form-token");
    let request = team.web.request(Method::POST, "/apps/tasks").header("cookie", &clerk.cookie);
    let page = send_parts(request, &[("form-token", &token)], &[("field-export", "a.csv", EXPORT)]).text().unwrap();
    let kept = hidden(&page, "kept-field-export");
    let send = |team: &Team, user| {
        let fields = [("kept-field-export", &*kept), ("field-times", "1")];
        team.web.sign_in(user).submit("/apps/tasks", &fields).text().unwrap()
    };
    assert_says(&send(&team, &team.clerk), &["Start tasks?", "Exporta.csv"]);
    assert_says(&send(&team, &team.controller), &["Export is no longer kept. Choose the file again."]);

    team.crm.change_store("UPDATE form_uploads SET at = 0");
    team.web = crate::team::Web::start(&team.crm.project);
    eventually(|| send(&team, &team.clerk).contains("is no longer kept").then_some(()));
}

#[test]
fn an_approver_gets_the_documents_of_the_request_and_no_others() {
    let team = Team::of(with_files(SCANS));
    let (id, controller) = (team.run_until(json!({}), "waiting"), team.web.sign_in(&team.controller));
    let files = team.web.get(&team.clerk, &format!("runs/{id}/files")).1;
    let [bill, other, photo] = [0, 1, 2].map(|at| text(&files[at]["sha256"]));
    let open = |sha256| controller.open(&format!("/inbox/{id}/documents/{sha256}"));
    for (sha256, media_type, bytes) in [(&bill, "application/pdf", PDF), (&photo, "image/gif", GIF)] {
        let shown = open(sha256);
        assert_eq!([header(&shown, "content-type"), header(&shown, "x-content-type-options")], [media_type, "nosniff"]);
        assert_eq!(shown.bytes().unwrap(), bytes);
    }
    let by_token = |user, sha256| team.web.get(user, &format!("runs/{id}/request/documents/{sha256}")).0;
    assert_eq!([by_token(&team.controller, &bill), by_token(&team.controller, &other)], [200, 404]);
    assert_eq!(by_token(&User::add(&team.crm.project, "stranger"), &bill), 403);
    assert_eq!([open(&other), controller.open(&format!("/runs/{id}/files/{bill}"))].map(|it| it.status()), [404, 404]);

    controller.submit(&format!("/inbox/{id}"), &[("request", "1"), ("yes", "true")]);
    assert_eq!(team.report(&id, "done")["value"][1]["Scan"]["sha256"], *photo);
    assert_eq!(open(&bill).status(), 409);
}

#[test]
#[ignore = "needs .ci/services"]
fn a_file_is_chosen_once_for_a_mistake_a_dry_run_and_the_confirmation_of_the_real_one() {
    let walk = Walk::of(with_files(FROM_EXPORT));
    let Walk { browser, team } = &walk;
    let choose = |name| browser.type_into("#field-export", &team.crm.project.path(name).to_string_lossy());
    walk.sign_in(&team.admin, "/apps/tasks");
    browser.click("button.primary");
    walk.look("Export is required.");
    team.crm.project.write("large.csv", vec![b'a'; 26 << 20]);
    choose("large.csv");
    assert_eq!(browser.value("all('#field-export')[0].validationMessage"), "This file has over 25 MB.");
    choose("data/own.csv");
    browser.click("button.primary");
    walk.look("Use own.csv, or choose another");
    browser.type_into("#field-times", "3");
    browser.click("[name=dry-run]");
    walk.look("This was a dry run");
    browser.click("#real a");
    walk.look("Use own.csv, or choose another");
    browser.type_into("#field-times", ENTER);
    walk.look("Start tasks?");
    browser.click("button.primary");
    walk.look("Uploaded");
    assert_eq!(eventually(|| team.crm.received().pop()), "<script>Elm</script> 3");
}

#[test]
#[ignore = "needs .ci/services"]
fn a_document_stands_beside_its_approval_and_each_link_puts_its_own_there() {
    let walk = Walk::of(with_files(SCANS));
    let id = walk.team.run_until(json!({}), "waiting");
    walk.sign_in(&walk.team.controller, &format!("/inbox/{id}"));
    walk.look("Pay?");
    let is_beside = "all('#viewer')[0].offsetLeft >= all('form')[0].getBoundingClientRect().right";
    assert_eq!(walk.browser.value(&format!("[{is_beside}, all('.edit').length]")), json!([true, 2]));
    let media_type = "all('#viewer iframe')[0].contentDocument?.contentType";
    eventually(|| (walk.browser.value(media_type) == "application/pdf").then_some(()));
    walk.browser.click(".entry:last-child a.document");
    eventually(|| (walk.browser.value("all('#viewer img')[0].naturalWidth") == 1).then_some(()));
    assert_eq!(walk.browser.value("all('#viewer a')[0].text"), "photo.pdf");
}

#[test]
#[ignore = "needs .ci/services"]
fn the_chart_of_a_sheet_is_drawn_on_the_page_of_its_run() {
    let walk = Walk::new(
        "def run():\n    rows = [{'Month': 'Jan', 'Sales': 5}, {'Month': 'Feb', 'Sales': 10}]\n    \
         return workbook(sheet('Sales', rows, chart='bar'))\n",
    );
    let id = walk.team.run_until(json!({}), "done");
    walk.sign_in(&walk.team.clerk, &format!("/runs/{id}"));
    walk.look("Result");
    walk.browser.post("/frame", json!({"id": 0}));
    let is_in_sight = "all('figure svg').filter(it => it.getBoundingClientRect().bottom < innerHeight).length";
    eventually(|| (walk.browser.value(is_in_sight) == 1).then_some(()));
}
