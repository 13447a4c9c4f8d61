//! Checks every script in `tests/scripts/*.md` against the diagnostics marked in it. The folder's README has the format.
#![allow(clippy::disallowed_methods, reason = "the scripts are read from files")]

mod support;

use std::path::Path;

use lsc_check::{Gates, check};
use lsc_syntax::{Diagnostic, Source};

struct Expectation<'a> {
    line: u32,
    severity: &'a str,
    code: &'a str,
    mentions: &'a str,
}

#[test]
fn scripts_get_exactly_the_marked_diagnostics() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts");
    let (mut scripts, mut problems) = (0, Vec::new());
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        for (start, fence) in text.match_indices("```python") {
            let (options, rest) = text[start + fence.len()..].split_once('\n').unwrap();
            let (script, _) = rest.split_once("```").unwrap();
            let lines_above = text[..start].lines().count() as u32 + 1;
            for (line, problem) in mismatches(script, options) {
                problems.push(format!("{}:{}: {problem}", path.display(), lines_above + line));
            }
            scripts += 1;
        }
    }
    assert!(scripts > 0, "no scripts were found");
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

fn mismatches(script: &str, options: &str) -> Vec<(u32, String)> {
    let (mut catalog, mut gates, mut problems) = (support::catalog(), Gates::None, Vec::new());
    let mut shows_unused = false;
    for option in options.split_whitespace() {
        match option {
            "bare" => catalog = lsc_connectors::bare_catalog(),
            "gates" => gates = Gates::App { allow_updates: false },
            "updates" => gates = Gates::All { allow_updates: true },
            "unused" => shows_unused = true,
            _ => problems.push((0, format!("unknown option {option}"))),
        }
    }
    let source = Source::new("script.py", script);
    let checked = check(source.clone(), &catalog, gates);
    if checked.program.is_some() == checked.diagnostics.iter().any(Diagnostic::is_error) {
        problems.push((0, "there must be either a program or an error".to_owned()));
    }

    let mut expected = expectations(script);
    for diagnostic in checked.diagnostics.iter().filter(|it| shows_unused || it.code.name() != "unused-name") {
        let (line, severity) = (source.line_of(diagnostic.span), diagnostic.severity.to_string());
        let text = format!("{} {}", diagnostic.message, diagnostic.help.as_deref().unwrap_or_default());
        let is_this = |it: &Expectation<'_>| {
            (it.line, it.severity, it.code) == (line, &severity, diagnostic.code.name()) && text.contains(it.mentions)
        };
        match expected.iter().position(is_this) {
            Some(found) => drop(expected.remove(found)),
            None => problems.push((line, format!("unexpected {severity} [{}] {text}", diagnostic.code))),
        }
        if diagnostic.help.is_none() {
            problems.push((line, format!("[{}] does not say what to write instead", diagnostic.code)));
        }
    }
    problems
        .extend(expected.iter().map(|it| (it.line, format!("missing {} [{}] {}", it.severity, it.code, it.mentions))));
    problems
}

fn expectations(script: &str) -> Vec<Expectation<'_>> {
    let comments =
        (1..).zip(script.lines()).flat_map(|(line, text)| text.split("# ").skip(1).map(move |it| (line, it)));
    let marks = comments.filter_map(|(line, comment)| {
        let (severity, rest) = comment.split_once(": [")?;
        let (code, mentions) = rest.split_once(']')?;
        Some(Expectation { line, severity, code, mentions: mentions.trim().trim_matches('"') })
    });
    marks.collect()
}
