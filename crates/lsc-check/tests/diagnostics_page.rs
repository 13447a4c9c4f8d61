//! `docs/reference/diagnostics.md` says what `lsc explain` says. `./task update` writes it again.
#![allow(clippy::disallowed_methods, reason = "the page is a file")]

use std::path::Path;

use lsc_syntax::{Code, Severity};

const INTRODUCTION: &str = "\
<!-- Generated from lsc-syntax/src/code/table.rs and lsc-check/src/lints/rules/ by `./task update`. -->

# Errors, warnings and notices

Each diagnostic has a code, which it shows in brackets. `lsc explain CODE` prints the entry below. A script with an
error does not run. A warning stops nothing, and [a comment can accept it](../guides/ci.md#accepting-a-warning).
A [notice](notices.md) comes from a run, since it depends on the data.

A test checks each pair of scripts: the first gets that code and no other, and the second gets none.
";

fn section(title: &str, severity: Severity) -> String {
    let mut codes: Vec<Code> = lsc_check::codes().filter(|code| code.severity() == severity).collect();
    codes.sort_by_key(|code| code.name());
    let links: Vec<String> = codes.iter().map(|code| format!("[{code}](#{code})")).collect();
    let entries: String =
        codes.iter().map(|code| format!("\n### {code}\n\n{}", code.explanation().markdown())).collect();
    format!("\n## {title}\n\n{}\n{entries}", links.join(" ·\n"))
}

#[test]
fn the_page_is_up_to_date() {
    let sections = [("Warnings", Severity::Warning), ("Notices", Severity::Notice), ("Errors", Severity::Error)];
    let page = INTRODUCTION.to_owned() + &sections.map(|(title, severity)| section(title, severity)).concat();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/diagnostics.md");
    if std::env::var_os("UPDATE_GENERATED").is_some_and(|value| value == "1") {
        std::fs::write(&path, &page).unwrap();
    }
    let stored = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    assert!(stored == page, "docs/reference/diagnostics.md is stale; run ./task update");
}
