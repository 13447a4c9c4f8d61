//! Inputs annotated `File`.

use lsc_engine::{Launch, Upload};
use lsc_vm::{Answer, Given};
use serde_json::json;

use crate::common::Project;

const SCRIPT: &str = r#"
def run(bank: File, card: File):
    request_confirm("Go on?")
    amounts = []
    for path in [bank, card, "march.csv"]:
        if path:
            rows = Files.read_rows(path=path)
            amounts.append(rows[0].Amount)
    return amounts
"#;

fn project() -> Project {
    let project = super::project(&[("march.csv", "Name,Amount\na,folder\n")]);
    project.write("app.py", SCRIPT);
    project
}

fn upload(input: &str, name: &str, bytes: impl AsRef<[u8]>) -> Upload {
    Upload { input: input.into(), name: name.into(), bytes: bytes.as_ref().into() }
}

fn typed(bank: &str) -> Vec<(String, Given)> {
    vec![("bank".into(), Given::Typed(bank.into())), ("card".into(), Given::Typed(String::new()))]
}

#[test]
fn uploads_of_one_name_hide_neither_each_other_nor_the_folder() {
    let project = project();
    let uploads = vec![
        upload("bank", r"C:\Me\march.csv", "Name,Amount\na,bank\n"),
        upload("card", "march.csv", "Name,Amount\na,card\n"),
    ];
    let waiting = project.start("app.py", &Launch { uploads, ..Launch::default() }, None).unwrap();
    assert_eq!(waiting["inputs"], json!({"bank": "upload:march.csv", "card": "upload:card/march.csv"}));
    assert_eq!(project.answer(&waiting, Answer::Confirm(true))["value"], json!(["bank", "card", "folder"]));
}

#[test]
fn a_path_is_read_at_the_start_and_only_for_a_runner_on_this_machine() {
    let project = project();
    project.write("mine.csv", "Name,Amount\na,mine\n");
    let launch = Launch { inputs: typed(project.path("mine.csv").to_str().unwrap()), ..Launch::default() };
    let refusal = project.start("app.py", &launch, None).unwrap_err().to_string();
    assert_eq!(refusal, "the input bank needs a file to be uploaded, not a text");

    let waiting = project.start("app.py", &Launch { reads_paths: true, ..launch }, None).unwrap();
    std::fs::remove_file(project.path("mine.csv")).unwrap();
    assert_eq!(project.answer(&waiting, Answer::Confirm(true))["value"], json!(["mine", "folder"]));
    project.assert_refused("Files.read_rows(path='upload:mine.csv')", "This run was given no such file");
}

#[test]
fn a_file_that_will_not_do_stops_the_run_before_it_starts() {
    let project = project();
    for (uploads, bank, words) in [
        (vec![upload("bank", "a.csv", "")], "", "the input bank is an empty file"),
        (vec![upload("bank", "a.csv", vec![0; Upload::MOST_BYTES + 1])], "", "over 25 MB"),
        (vec![upload("period", "a.csv", "a")], "", "the input period takes no file"),
        (vec![], "missing.csv", "the input bank names missing.csv, which cannot be read"),
        (vec![], ".", "it is not a file"),
    ] {
        let launch = Launch { uploads, inputs: typed(bank), reads_paths: true, ..Launch::default() };
        let refusal = project.start("app.py", &launch, None).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_run_can_be_resumed_after_a_bad_file_of_the_folder_but_not_after_a_bad_upload() {
    for (bank, in_folder, is_resumable) in
        [("Amount\n\"open", "Amount\n1", false), ("Amount\n1", "Amount\n\"open", true)]
    {
        let project = project();
        project.write("lsc.toml", "[connectors.Files]\ntype = 'files'\nfolder = '.'");
        project.write("march.csv", in_folder);
        let uploads = vec![upload("bank", "a.csv", bank), upload("card", "b.csv", "Amount\n1")];
        let waiting = project.start("app.py", &Launch { uploads, ..Launch::default() }, None).unwrap();
        let failed = project.answer(&waiting, Answer::Confirm(true));
        assert_eq!((&failed["status"], &failed["resumable"]), (&json!("failed"), &json!(is_resumable)), "{failed}");
    }
}

#[test]
fn fixtures_need_only_the_name() {
    let project = project();
    project.write("none.json", "{}");
    let waiting =
        project.start("app.py", &Launch { inputs: typed("gone/a.ofx"), ..Launch::default() }, Some("none.json"));
    assert_eq!(waiting.unwrap()["inputs"]["bank"], "upload:a.ofx");
}
