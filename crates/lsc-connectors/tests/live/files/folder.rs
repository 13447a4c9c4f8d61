//! What is listed, and what no path can reach.

use serde_json::{Value, json};

use super::{assert_refused, call, project};

const TABLE: &str = "a\nx\n";

fn listed(project: &super::Project, arguments: Value) -> Vec<String> {
    let files: Vec<Value> = serde_json::from_str(&call(project, "list_files", &arguments).unwrap()).unwrap();
    assert!(files.iter().all(|file| file["size"] == TABLE.len() && file["modified"].as_str().unwrap().ends_with('Z')));
    files.iter().map(|file| file["path"].as_str().unwrap().into()).collect()
}

#[test]
fn every_file_that_is_not_hidden_is_listed() {
    let names = ["b.CSV", "a.xlsx", "2027/march.csv", "~$a.xlsx", ".lsc/tokens.json", "notes.pdf"];
    let project = project(&names.map(|name| (name, TABLE)));
    assert_eq!(listed(&project, json!({})), ["2027/march.csv", "a.xlsx", "b.CSV", "notes.pdf"]);
    assert_eq!(listed(&project, json!({"pattern": "*.pdf"})), ["notes.pdf"]);
    assert_eq!(listed(&project, json!({"pattern": "*.csv"})), ["b.CSV"]);
    assert_eq!(listed(&project, json!({"pattern": "**/*.csv"})), ["2027/march.csv", "b.CSV"]);
    assert_refused(call(&project, "list_files", &json!({"pattern": "[a"})), "is not a pattern");
}

#[test]
fn a_path_stays_in_the_folder() {
    let project = project(&[("march.csv", TABLE), (".lsc/tokens.json", "[]"), ("old.xls", "x"), ("empty.csv", "")]);
    project.write("outside.csv", TABLE);
    std::fs::File::create(project.path("data/huge.csv")).unwrap().set_len(101 << 20).unwrap();
    let absolute = project.path("outside.csv");
    let refusals = [
        ("../outside.csv", "stays there"),
        (".lsc/../../outside.csv", "stays there"),
        (absolute.to_str().unwrap(), "stays there"),
        (".lsc/tokens.json", "Hidden files are not read"),
        ("", "not a file"),
        ("a\0.csv", "cannot be read"),
        ("marhc.csv", "The nearest name is \"march.csv\""),
        ("old.xls", "Only CSV, xlsx and JSON"),
        ("empty.csv", "The file is empty"),
        ("huge.csv", "over 100 MB"),
    ];
    for (path, words) in refusals {
        assert_refused(call(&project, "read_rows", &json!({"path": path})), words);
    }
    assert!(call(&project, "read_rows", &json!({"path": "./march.csv"})).is_ok());
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_only_within_the_folder() {
    let project = project(&[("march.csv", TABLE), (".hidden.csv", TABLE)]);
    project.write("data-old/outside.csv", TABLE);
    let links = [
        ("march.csv", "latest.csv"),
        ("../data-old/outside.csv", "out.csv"),
        ("../data-old", "old"),
        (".hidden.csv", "h.csv"),
    ];
    for (target, name) in links {
        std::os::unix::fs::symlink(target, project.path("data").join(name)).unwrap();
    }
    assert!(std::process::Command::new("mkfifo").arg(project.path("data/pipe.csv")).status().unwrap().success());
    assert_eq!(listed(&project, json!({})), ["latest.csv", "march.csv"]);
    for (path, words) in
        [("out.csv", "leads out"), ("old/outside.csv", "leads out"), ("h.csv", "Hidden"), ("pipe.csv", "not a file")]
    {
        assert_refused(call(&project, "read_rows", &json!({"path": path})), words);
    }
}

#[test]
fn a_folder_that_is_not_there_is_found_at_the_start() {
    assert_refused(call(&project::<&str>(&[]), "list_files", &json!({})), "cannot use the connector Files: its folder");
}
