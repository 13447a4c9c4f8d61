//! What a run was given and what it read, as `lsc show`, `lsc runs`, `lsc evidence` and saved files tell it.

use std::io::{Cursor, Read};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::common::Project;
use crate::common::crm::{assert_refused, json_of, text};

const SCRIPT: &str = r#"OUTPUT = "excel"

class Params(Parameters):
    least: float = 10
    note: str = "none"

def run(period: Date, fee: float, params: Params):
    rows = Bank.read_rows(path="march.csv", columns={"Amount": "number"})
    ok = request_confirm("Go on?")
    return [{"amount": row.Amount + fee} for row in rows if ok and row.Amount >= params.least]
"#;

const STATEMENT: &str = "Amount\n5\n1250.5\n";
/// From `sha256sum`.
const STATEMENT_SHA256: &str = "fc6f15912aebec66eba4a5fb0f73a71ec4250e3deb8e933eaebd8dd11508ec56";

fn waiting() -> (Project, String) {
    let config = "[connectors.Bank]\ntype = \"files\"\nfolder = \"bank\"\n";
    let project = Project::with(&[("a.py", SCRIPT), ("lsc.toml", config), ("bank/march.csv", STATEMENT)]);
    let report = json_of(&project, "run a.py --input period=2027/03/31 --input fee=1,000.50 --param least=250");
    assert_eq!(report["status"], "waiting", "{report}");
    (project, text(&report["run"]))
}

fn unzipped(bytes: &[u8], name: &str) -> String {
    let mut text = String::new();
    zip::ZipArchive::new(Cursor::new(bytes)).unwrap().by_name(name).unwrap().read_to_string(&mut text).unwrap();
    text
}

#[test]
fn every_report_has_the_inputs_and_parameters_as_the_script_got_them() {
    let (project, id) = waiting();
    let answer = format!(r#"answer {id} --answer {{"confirm":true}}"#);
    let listed = json_of(&project, "runs")[0].clone();
    let others = [format!("show {id}"), answer, format!("replay {id}")].map(|line| json_of(&project, &line));
    for report in others.iter().chain([&listed]) {
        assert_eq!(report["inputs"], json!({"period": "2027-03-31", "fee": 1000.5}));
        assert_eq!(report["params"], json!({"least": 250, "note": "none"}));
    }
    assert!(project.lsc("runs").out.contains("period=2027-03-31 fee=1000.5  least=250 note=none"));
}

#[test]
fn an_input_that_the_script_changes_is_reported_as_it_came_and_a_huge_one_by_its_size() {
    let inputs = json!({"rows": (0..100_000).collect::<Vec<_>>(), "tags": ["a"]}).to_string();
    let script = "def run(rows, tags):\n    tags.append(\"b\")\n    return len(rows)\n";
    let project = Project::with(&[("a.py", script), ("in.json", &inputs)]);
    let expected = json!({"rows": "(a list of 100,000 items, too large to show)", "tags": ["a"]});
    assert_eq!(json_of(&project, "run a.py --inputs in.json")["inputs"], expected);
}

#[test]
fn show_gives_what_was_read_after_the_file_has_changed() {
    let (project, id) = waiting();
    project.write("bank/march.csv", "Amount\n1\n");
    let arguments = json!({"path": "march.csv", "columns": {"Amount": "number"}});
    let read =
        json!({"step": 1, "line": 8, "from": "Bank.read_rows", "arguments": arguments, "sha256": STATEMENT_SHA256});
    assert_eq!(json_of(&project, &format!("show {id}"))["reads"], json!([read]));
    assert!(project.lsc(&format!("show {id}")).out.contains(&format!("{STATEMENT_SHA256}  march.csv (step 1)")));

    let step = json_of(&project, &format!("show {id} --step 1"));
    assert_eq!(step["exchanges"][0]["reply"], json!([{"Amount": 5}, {"Amount": 1250.5}]));
    insta::assert_snapshot!(project.lsc(&format!("show {id} --step 1")).out);
    assert_refused(&project.lsc(&format!("show {id} --step 3")), "has no step 3: it has 2 steps");
}

#[test]
#[cfg(all(feature = "xlsx", feature = "pdf"))]
fn a_saved_workbook_or_pdf_names_its_run() {
    let (project, id) = waiting();
    json_of(&project, &format!(r#"answer {id} --answer {{"confirm":true}} --out a.xlsx"#));
    json_of(&project, &format!("export {id} --out a.pdf"));
    let subject = format!("Made by lsc in the run {id}");
    assert!(unzipped(&std::fs::read(project.path("a.xlsx")).unwrap(), "docProps/core.xml").contains(&subject));
    let pdf = lopdf::Document::load(project.path("a.pdf")).unwrap();
    let properties = pdf.get_dictionary(pdf.trailer.get(b"Info").unwrap().as_reference().unwrap()).unwrap();
    assert_eq!(lopdf::decode_text_string(properties.get(b"Subject").unwrap()).unwrap(), subject);
}

#[test]
fn the_evidence_of_a_run_holds_all_of_it_under_a_manifest() {
    let (project, id) = crate::history::finished();
    assert_refused(&project.lsc(&format!("evidence {id} --out bills.py")), "does not end in .zip");
    let saved = json_of(&project, &format!("evidence {id} --out bills.zip"));
    let bytes = std::fs::read(project.path("bills.zip")).unwrap();
    assert_eq!(saved["sha256"], format!("{:x}", Sha256::digest(&bytes)));

    let manifest = unzipped(&bytes, "manifest.sha256");
    let listed: Vec<(&str, &str)> = manifest.lines().map(|line| line.split_once("  ").unwrap()).collect();
    assert_eq!(zip::ZipArchive::new(Cursor::new(&bytes)).unwrap().len(), listed.len() + 1);
    for (hash, name) in &listed {
        assert_eq!(*hash, format!("{:x}", Sha256::digest(unzipped(&bytes, name))), "{name}");
    }
    for (name, pointer, expected) in [
        ("inputs.json", "/inputs/least", json!(0)),
        ("reads/step-0001.json", "/exchanges/0/reply/1/TotalAmt", json!(900)),
        ("ai/step-0005.json", "/exchanges/0/reply/account", json!("rent")),
        ("requests/step-0009.json", "/exchanges/0/reply/reason", json!("Paid twice")),
        ("decisions.json", "/5/by", json!("controller")),
        ("writes.json", "/1/outcome", json!("made")),
        ("result.json", "/total", json!(912.5)),
    ] {
        let file: Value = serde_json::from_str(&unzipped(&bytes, name)).unwrap();
        assert_eq!(file.pointer(pointer), Some(&expected), "{name}");
    }
    let summary = unzipped(&bytes, "summary.txt").replace(env!("CARGO_PKG_VERSION"), "VERSION");
    let names: Vec<&str> = listed.iter().map(|(_, name)| *name).collect();
    insta::assert_snapshot!(names.join("\n") + "\n\n" + &crate::history::timeless(&summary, &id));
}
