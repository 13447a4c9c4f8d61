//! The examples that `lsc explain` shows are true.

mod support;

use lsc_check::{Gates, check, code_named, codes};
use lsc_syntax::{Code, Diagnostic, Severity, Source};

fn diagnose(code: Code, script: &str) -> Vec<Diagnostic> {
    let catalog = if code == Code::UnknownCatalog { lsc_connectors::bare_catalog() } else { support::catalog() };
    let gates = Gates::App { allow_updates: code != Code::WriteGate };
    check(Source::new("example.py", script), &catalog, gates).diagnostics
}

#[test]
fn each_wrong_example_has_its_code_and_no_other() {
    let is_shown = |code: Code| {
        let found = diagnose(code, code.explanation().wrong);
        !found.is_empty()
            && found.iter().all(|it| (it.code, it.severity) == (code, code.severity()) && it.help.is_some())
    };
    // The VM's tests run the examples of notices.
    let checked = codes().filter(|code| code.severity() != Severity::Notice);
    assert_eq!(checked.filter(|&code| !is_shown(code)).collect::<Vec<_>>(), []);
}

#[test]
fn each_right_example_is_clean() {
    for code in codes() {
        assert_eq!(diagnose(code, code.explanation().right), [], "{code}");
    }
}

#[test]
fn each_code_is_found_by_its_name() {
    for code in codes() {
        assert_eq!(code_named(code.name()), Some(code));
    }
}
