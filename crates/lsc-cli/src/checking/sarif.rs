//! Findings as a SARIF 2.1.0 log. It lists the rules that occur, each with its explanation.

use std::collections::BTreeSet;

use lsc_syntax::{Applicability, Code, DiagnosticRecord, Explanation, Region, printable};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Findings;
use super::formats::{checkout_path, details};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn log(findings: &Findings) -> Value {
    let codes: BTreeSet<Code> = findings.diagnostics().map(|(_, diagnostic)| diagnostic.code).collect();
    let results = findings
        .diagnostics()
        .map(|(source, diagnostic)| result(&diagnostic.to_record(source), codes.range(..diagnostic.code).count()));
    let troubles = findings.troubles.iter().map(|trouble| json!({"level": "error", "message": message(trouble)}));
    let mut run = json!({
        "tool": {"driver": {
            "name": "lsc",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": codes.iter().copied().map(rule).collect::<Value>(),
        }},
        "invocations": [{
            "executionSuccessful": findings.troubles.is_empty(),
            "toolExecutionNotifications": troubles.collect::<Value>(),
        }],
        "columnKind": "unicodeCodePoints",
    });
    run["results"] = results.collect();
    let mut log = json!({"$schema": SCHEMA, "version": "2.1.0"});
    log["runs"] = Value::Array(vec![run]);
    log
}

fn rule(code: Code) -> Value {
    let explanation @ Explanation { text, wrong, right } = code.explanation();
    json!({
        "id": code.name(),
        "shortDescription": {"text": code.name()},
        "fullDescription": {"text": text},
        "help": {"text": format!("{text}\n\nInstead of\n\n{wrong}\n\nwrite\n\n{right}"), "markdown": explanation.markdown()},
        "defaultConfiguration": {"level": code.severity()},
    })
}

fn result(record: &DiagnosticRecord, rule_index: usize) -> Value {
    let artifact = json!({"uri": uri(&record.file)});
    let place = |at: Region| json!({"artifactLocation": artifact, "region": region(at)});
    let mut result = json!({
        "ruleId": record.code,
        "ruleIndex": rule_index,
        "level": record.severity,
        "message": message(&(printable(&record.message) + &details(record))),
        "locations": [{"physicalLocation": place(record.region)}],
    });
    if !record.labels.is_empty() {
        let related = record.labels.iter().enumerate().map(|(id, label)| {
            json!({"id": id, "physicalLocation": place(label.region), "message": message(&printable(&label.message))})
        });
        result["relatedLocations"] = related.collect();
    }
    if let Some(fix) = record.fix.as_ref().filter(|fix| fix.applicability == Applicability::Safe) {
        let replacement = json!({"deletedRegion": region(fix.region), "insertedContent": {"text": fix.replacement}});
        result["fixes"] = json!([{"artifactChanges": [{"artifactLocation": artifact, "replacements": [replacement]}]}]);
    }
    result
}

/// A viewer makes a link of `[text](target)`, which a script's own text must not become.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

fn region(Region { line, column, end_line, end_column }: Region) -> Value {
    json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column})
}

fn uri(file: &str) -> String {
    let path = checkout_path(file);
    let is_absolute = std::path::Path::new(&path).is_absolute();
    let escaped = utf8_percent_encode(&path, ESCAPED_IN_PATHS).to_string();
    if is_absolute { format!("file:///{}", escaped.trim_start_matches('/')) } else { escaped }
}
