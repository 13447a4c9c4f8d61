//! Stores that earlier versions of `lsc` wrote, in `tests/stores`. Every later version must open and finish them.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::Project;
use crate::common::crm::json_of;

#[test]
fn every_kept_store_opens_and_its_runs_finish() {
    let stores = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stores")).unwrap();
    let stores: Vec<_> = stores.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!stores.is_empty());
    for store in stores {
        let read = |name| fs::read(store.join(name)).unwrap();
        let project = Project::with(&[("lsc.toml", read("lsc.toml")), (".lsc/runs.sqlite", read("runs.sqlite"))]);
        for spooled in fs::read_dir(store.join("finished")).into_iter().flatten().map(Result::unwrap) {
            project
                .write(&format!(".lsc/finished/{}", spooled.file_name().display()), fs::read(spooled.path()).unwrap());
        }
        let sealed = crate::audit::seal(&project);
        let checks: Vec<(String, String, Value)> = serde_json::from_slice(&read("expected.json")).unwrap();
        for (line, pointer, expected) in checks {
            let printed = json_of(&project, &line);
            assert_eq!(printed.pointer(&pointer), Some(&expected), "{}: lsc {line}: {printed}", store.display());
        }
        crate::audit::assert_holds(&project, &sealed);
    }
}

/// With these changes made to it by the version that wrote it, or behind its back.
fn format_1(changes: &str) -> Project {
    let store =
        fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stores/format-1/runs.sqlite")).unwrap();
    let project = Project::with(&[(".lsc/runs.sqlite", store)]);
    rusqlite::Connection::open(project.path(".lsc/runs.sqlite")).unwrap().execute_batch(changes).unwrap();
    project
}

#[test]
fn an_audit_without_hashes_joins_the_chains_whole() {
    let pruned = "DELETE FROM runs WHERE id = '27qyt8e87d'";
    let cut_off_move =
        "CREATE TRIGGER sealed BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'it is being moved'); END";
    let [exported, others @ ..] = ["", pruned, cut_off_move].map(|changes| format_1(changes).lsc("audit").screen());
    assert!(others.iter().all(|other| *other == exported), "{others:?}");
    insta::assert_snapshot!(exported);

    let damaged =
        format_1("UPDATE audit SET body = replace(body, 'second', 'third') WHERE run = '27qyt8e87d'").lsc("audit");
    assert!(damaged.exit == 1 && damaged.err.contains("record 2 of the run 27qyt8e87d"), "{damaged:?}");
}

#[test]
fn a_run_of_format_1_has_its_inputs_and_parameters() {
    assert_eq!(json_of(&format_1(""), "show 27qyt8e87d")["params"]["rate"], 0.03);
}
