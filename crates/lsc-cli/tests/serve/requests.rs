//! Each kind of request and of result, through the pages.

use serde_json::json;

use crate::common::crm::{TASKS, calls};
use crate::team::{Team, header, hidden};

pub const EVERY_KIND: &str = r#"
class Signoff(Shape):
    period: Date
    agreed: bool
    basis: Enum["accrual", "cash"]
    books: list[Enum["sales", "purchases"]]
    amount: float = field(ge=0)
    note: str = field(max_len=200, required=False)

def run(word: str):
    go = request_confirm(f"Go on with {word}?")
    one = request_choose([word, "Elm"], prompt="Which vendor?")
    many = request_choose_many([word, "Oak", "Ash"], prompt="Which bills?")
    form = request_input(Signoff, prompt="Sign off the period.")
    drafts = [{"To": word, "a/b": {"Lines": ["\nOne\r\nTwo", "Three"]}, "Due": money(1200.5, currency="EUR")}, word]
    sent = approve(drafts, "Send these?")
    log(word)
    return {"go": go, "one": one, "many": many, "form": form, "sent": sent}
"#;

const MARKUP: &str = "</textarea><script>alert(1)</script>\"'";

#[test]
fn each_kind_of_request_is_answered_by_its_form_and_text_stays_text() {
    let team = Team::new(EVERY_KIND);
    let (id, clerk) = (team.run_until(json!({"word": MARKUP}), "waiting"), team.web.sign_in(&team.clerk));
    let (path, run) = (format!("/inbox/{id}"), format!("/runs/{id}"));
    let form = |amount| {
        let books =
            [("field-books", "sales"), ("field-books", "purchases"), ("field-note", ""), ("field-amount", amount)];
        [&[("field-period", "2027-03-31"), ("field-agreed", "true"), ("field-basis", "cash")], &books[..]].concat()
    };
    let texts = [
        ("text-5-1", MARKUP),
        ("text-5-2", "\r\nOne\r\nTwo"),
        ("text-5-3", "Four\r\n"),
        ("text-5-9", "none"),
        ("Due", "1"),
    ];
    let answers = [
        (vec![], vec![("yes", "false")]),
        (vec![("option", "2")], vec![("option", "1")]),
        (vec![("option", "x")], vec![("option", "2"), ("option", "0")]),
        (form("-1"), form("0.10000000000000000000001")),
        (vec![("yes", "false"), ("reason", " ")], [&texts[..], &[("yes", "true")]].concat()),
    ];
    for (unfit, fitting) in answers {
        team.report(&id, "waiting");
        let pages = ["/", &run, &path].map(|path| clerk.page(path));
        assert!(pages.iter().all(|page| !page.contains("<script>")), "{pages:?}");
        let number = hidden(&pages[2], "request");
        let submit = |fields: &[_]| clerk.submit(&path, &[&[("request", &*number)], fields].concat());
        assert_eq!((submit(&unfit).status().as_u16(), header(&submit(&fitting), "location")), (422, run.clone()));
        assert_eq!(submit(&fitting).status(), 409);
    }
    insta::assert_snapshot!(format!("{:#}", team.report(&id, "done")["value"]));
    for end in ["", "/view", "/picture"] {
        assert!(!clerk.page(&format!("{run}{end}")).contains("<script>"), "{end}");
    }
}

#[test]
fn a_result_is_shown_in_a_sandbox_and_downloaded_under_a_plain_name() {
    let team = Team::new("OUTPUT = \"html\"\ndef run():\n    return \"<p onclick='x()'>Total</p>\"\n");
    let (id, clerk) = (team.run_until(json!({}), "done"), team.web.sign_in(&team.clerk));
    assert!(clerk.page(&format!("/runs/{id}")).contains(r#" sandbox title="The result""#));
    let [view, download] = ["view", "download"].map(|end| clerk.open(&format!("/runs/{id}/{end}")));
    assert!(
        [&view, &download]
            .iter()
            .all(|file| header(file, "content-security-policy").starts_with("sandbox; default-src 'none'"))
    );
    assert_eq!(header(&download, "content-disposition"), "attachment; filename*=UTF-8''tasks.html");
    assert!(view.text().unwrap().contains("<p>Total</p>"));
    assert_eq!(clerk.open(&format!("/runs/{id}/download?format=xlsx")).status(), 409);
}

#[test]
fn a_run_that_can_write_is_confirmed_and_a_form_sent_twice_starts_it_once() {
    let team = Team::new(TASKS);
    let clerk = team.web.sign_in(&team.clerk);
    let key = hidden(&clerk.page("/apps/tasks"), "key");
    let start = |confirmation: &str| {
        clerk.submit("/apps/tasks", &[("key", &key), ("field-count", "2"), ("confirmation", confirmation)])
    };
    let asked = start("").text().unwrap();
    assert!(asked.contains("This run can change data with Crm.sf_create_record"), "{asked}");

    team.crm.project.write("tasks.py", format!("{TASKS}# edited\n"));
    let confirmation = hidden(&start(&hidden(&asked, "confirmation")).text().unwrap(), "confirmation");
    assert_eq!(team.web.get(&team.admin, "runs").1, json!([]));
    let runs = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| header(&start(&confirmation), "location"))).map(|thread| thread.join().unwrap())
    });
    assert!(runs.iter().all(|run| *run == runs[0]), "{runs:?}");
    team.report(runs[0].strip_prefix("/runs/").unwrap(), "done");
    assert_eq!(team.crm.received(), calls(0..2));
}

#[test]
fn a_key_names_its_run_for_two_days_and_then_starts_another() {
    let team = Team::new("def run():\n    return 1\n");
    let start_after_hours = |hours: i64| {
        team.crm.change_store(&format!("UPDATE starts SET at = at - {}", hours * 3_600_000_000));
        team.web.start_run(&team.clerk, json!({"key": "month-end"})).unwrap()
    };
    let [first, within, after, again] = [0, 47, 2, 0].map(start_after_hours);
    assert!(first == within && within != after && after == again, "{first} {within} {after} {again}");
}

#[test]
fn a_notice_stands_on_the_request_and_beside_the_result_and_an_unused_edit_is_not_offered() {
    let team = Team::new("def run(bill):\n    approve({'Memo': 'fee', 'Owed': bill.Balence})\n    return 'done'\n");
    let (id, clerk) = (team.run_until(json!({"bill": {"Balance": 5}}), "waiting"), team.web.sign_in(&team.clerk));
    let request = clerk.page(&format!("/inbox/{id}"));
    assert!(request.contains("At line 2 [near-miss-field]") && !request.contains("text-1-1"), "{request}");
    clerk.submit(&format!("/inbox/{id}"), &[("request", "1"), ("yes", "true")]);
    team.report(&id, "done");
    assert!(clerk.page(&format!("/runs/{id}")).contains("At line 2 [near-miss-field]"));
}
