//! Files that are too large for the default limits, and how their rows are stored.

use std::fmt::Write;

use serde_json::json;

use crate::common::Project;

const YES: &str = r#"{"confirm": true}"#;
const SCRIPT: &str = "
def run():
    rows = Files.read_rows(path='a.csv', columns={'Memo': 'text', 'Amount': 'number'})
    request_confirm('Go on?')
    return [len(rows), sum([row.Amount for row in rows]), rows[-1].Memo]
";

fn project() -> Project {
    let mut file = String::from("Memo,Amount\n");
    (0..8_000).for_each(|line| writeln!(file, "{} {line},{}.25", "Invoice ".repeat(20), line % 7).unwrap());
    let config = "[connectors.Files]\ntype = 'files'\nfolder = '.'";
    Project::with(&[("lsc.toml", config), ("app.py", SCRIPT), ("a.csv", &file)])
}

fn count(project: &Project, select: &str) -> i64 {
    let store = rusqlite::Connection::open(project.path(".lsc/runs.sqlite")).unwrap();
    store.query_row(select, [], |row| row.get(0)).unwrap()
}

#[test]
fn rows_are_stored_once_and_compressed_and_outlive_their_file() {
    let project = project();
    let runs = [(); 2].map(|()| project.lsc("run app.py --json").json()["run"].as_str().unwrap().to_owned());
    std::fs::remove_file(project.path("a.csv")).unwrap();
    assert_eq!(count(&project, "SELECT count(*) FROM documents"), 1);
    for table in ["documents", "journal", "parts"] {
        let bytes = count(&project, &format!("SELECT max(length(body)) FROM {table}"));
        assert!(bytes < 200_000, "{table} holds {bytes} bytes for a file of 1.3 MB");
    }

    let expected = json!([8_000, 25_997, format!("{} 7999", "Invoice ".repeat(20))]).to_string();
    for run in &runs {
        let answered = project.run(&["answer", run, "--answer", YES, "--json"]);
        assert_eq!(answered.json()["value"].to_string().replace(".00", ""), expected, "{}", answered.screen());
        assert_eq!(project.lsc(&format!("replay {run} --json")).json()["value"], answered.json()["value"]);
    }
    project.lsc("prune --older-than 0s");
    assert_eq!(count(&project, "SELECT count(*) FROM documents"), 0);
}

#[test]
fn a_run_that_fetched_too_much_goes_on_at_a_higher_scale() {
    let project = project();
    let failed = project.lsc("run app.py --json --limit fetched_mb=1").json();
    assert_eq!(failed["resumable"], true, "{failed}");
    let resumed = project.lsc(&format!("resume {} --json --limit scale=2", failed["run"].as_str().unwrap()));
    assert_eq!(resumed.json()["status"], "waiting", "{}", resumed.screen());
}

#[test]
fn the_largest_file_grows_with_the_scale() {
    let project = project();
    std::fs::File::create(project.path("a.csv")).unwrap().set_len(250 << 20).unwrap();
    for (scale, most) in [(1, 100), (2, 200)] {
        let screen = project.lsc(&format!("run app.py --json --limit scale={scale}")).screen();
        assert!(screen.contains(&format!("over {most} MB. Split it, or raise the limit scale")), "{screen}");
    }
}

#[test]
fn a_snapshot_refers_to_the_rows_that_have_not_changed() {
    let script = "
def run():
    rows = Files.read_rows(path='a.csv', columns={'Memo': 'text', 'Amount': 'number'})
    again = Files.read_rows(path='a.csv', columns={'Memo': 'text', 'Amount': 'number'})
    first = rows[0]
    rows[1]['Amount'] = 100
    rows[2]['Note'] = 'new'
    rows[-1:] = []
    request_confirm('Go on?')
    first['Amount'] = 200
    request_confirm('And now?')
    return [len(rows), rows[0].Amount, rows[1].Amount, rows[2].Note, rows[3].Amount, again[0].Amount, again[-1].Amount]
";
    let (project, mut random) = (project(), fastrand::Rng::with_seed(1));
    let lines = (0..12_000).map(|line| format!("m{:x},{}\n", random.u128(..), line % 7));
    project.write("a.csv", format!("Memo,Amount\n{}", lines.collect::<String>()));
    project.write("app.py", script);
    let run = project.lsc("run app.py --json").json()["run"].as_str().unwrap().to_owned();
    assert_eq!(project.run(&["answer", &run, "--answer", YES, "--json"]).json()["status"], "waiting");
    let bytes = count(&project, "SELECT length(body) FROM parts WHERE name = 'snapshot'");
    assert!(bytes < 120_000, "the snapshot holds {bytes} bytes for 800 kB of rows");
    let done = project.run(&["answer", &run, "--answer", YES, "--request", "2", "--json"]);
    assert_eq!(done.json()["value"], json!([11_999, 200, 100, "new", 3, 0, 1]), "{}", done.screen());
}
