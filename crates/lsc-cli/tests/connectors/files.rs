use serde_json::{Value, json};

use crate::common::Project;

fn project() -> Project {
    Project::with(&[("lsc.toml", "[connectors.Files]\ntype = 'files'\nfolder = 'data'")])
}

#[test]
fn a_run_records_the_rows_that_it_left_out() {
    let file = "Fees\nDate,Text,Amount\n2027-05-03,Wire,7.50\n2027-05-04,Card,3.00\n2027-05-05,Post,0.50\n,Yhteensä,11.00\n\nPrinted on Friday";
    let project = project();
    project.write("data/a.csv", file);
    project.write("app.py", "def run():\n    rows = Files.read_rows(path='a.csv')\n    return len(rows)");
    let report: Value = serde_json::from_str(&project.lsc("run app.py --json").out).unwrap();
    let expected = json!([
        {"place": "line 1", "text": "Fees", "why": "above the headings"},
        {"place": "line 6", "text": "Yhteensä | 11.00", "why": "the sum of rows above"},
        {"place": "line 8", "text": "Printed on Friday", "why": "a note below the table"},
    ]);
    assert_eq!((&report["value"], &report["steps"][0]["left_out"]), (&json!(3), &expected));
    let stored = project.lsc(&format!("show {}", report["run"].as_str().unwrap()));
    for screen in [stored.screen(), project.lsc("run app.py").screen()] {
        assert!(screen.contains("line 6 (the sum of rows above): Yhteensä | 11.00"), "{screen}");
    }
}

#[test]
fn a_script_is_checked_against_the_tools_with_no_folder_there() {
    let project = project();
    project.write("app.py", "def run():\n    rows = Files.read_rows(path='a.csv', colums={})\n    return rows");
    let outcome = project.lsc("check app.py");
    assert!(outcome.exit == 1 && outcome.out.contains("has no argument colums"), "{}", outcome.screen());
}

#[test]
fn a_rerun_can_skip_a_file_that_is_still_there_and_the_audit_has_its_hash() {
    let project = Project::with(&[
        ("lsc.toml", "[connectors.Files]\ntype = 'files'\nfolder = '.'\nallow_updates = true"),
        (
            "app.py",
            "def run(fail: bool):\n    Files.save(path='a.txt', content='abc')\n    assert not fail\n    \
             request_confirm('Go on?')\n    Files.save(path='b.xlsx', content=workbook(sheet('A', [{'Due': 5}])))",
        ),
    ]);
    let run = |flags: &str| project.lsc(&format!("run app.py --allow-updates --yes {flags}"));
    assert_eq!(run("--input fail=true").exit, 1);
    assert!(project.lsc("audit").out.contains("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"));
    assert_eq!(run("--input fail=false --json").json()["request"]["hold"], "repeat");

    let asking = run("--input fail=false --repeats skip").screen();
    assert!(asking.contains("To be sent with Files.save") && !asking.contains("layout"), "{asking}");
}
