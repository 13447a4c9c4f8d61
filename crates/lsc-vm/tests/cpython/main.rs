//! Where the dialect follows Python, it agrees with CPython on generated cases: texts, slices, sorting, patterns,
//! `similarity`, formats and dates. Arithmetic is compared with exact fractions, rounded once.
//!
//! `LSC_SEEDS=50` tries fifty seeds instead of one.

#![allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "CPython runs as a process")]

#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::evaluate;

const ROUNDS: &str = "500";

#[test]
fn generated_expressions_agree_with_cpython() {
    let generator = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cpython/cases.py");
    let seeds = std::env::var("LSC_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let mut wrong = Vec::new();
    for seed in 0..seeds {
        let output =
            Command::new("python3").args([generator, &format!("{seed}"), ROUNDS]).output().expect("python3 is needed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let cases: Vec<(String, Option<String>)> = serde_json::from_slice(&output.stdout).unwrap();
        let errors = cases.iter().filter(|(_, expected)| expected.is_none()).count();
        assert!(errors > 50 && errors < cases.len() / 5, "{errors} of {} cases are errors", cases.len());
        for (expression, expected) in cases {
            let found = evaluate(&format!("str({expression})"));
            if found.as_ref().ok().map(|value| value.as_text()) != expected.as_deref().map(Some) {
                wrong.push(format!("{expression}\n  CPython: {expected:?}\n  lsc: {found:?}"));
            }
        }
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{} differ, such as:\n{}", wrong.len(), wrong[..wrong.len().min(12)].join("\n"));
}
