//! The files connector. Most cases are in `cases.toml` and `totals.toml`.

mod folder;
mod ledgers;
mod saving;
mod statements;
mod uploads;
mod workbooks;

use std::collections::BTreeMap;

use lsc_connectors::LiveHost;
use lsc_vm::{Host, JsonText, ToolCall};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::Project;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// Each must give the same. One that starts with a bracket is JSON.
    files: Vec<String>,
    #[serde(default)]
    with: toml::Table,
    /// As `Name:type,Name:type`, since a TOML table keeps no order.
    columns: Option<String>,
    rows: Option<String>,
    /// Of the column `Amount`, instead of `rows`.
    amounts: Option<String>,
    error: Option<String>,
}

fn project<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Project {
    let project = Project::with(&[("lsc.toml", "[connectors.Files]\ntype = 'files'\nfolder = 'data'")]);
    files.iter().for_each(|(name, contents)| project.write(&format!("data/{name}"), contents));
    project
}

/// The JSON of the reply, or the error.
fn call(project: &Project, tool: &str, arguments: &Value) -> Result<String, String> {
    let mut host = LiveHost::new(project.config());
    host.start("Files").map_err(|error| error.to_string())?;
    let arguments = JsonText::parse(arguments.to_string()).unwrap();
    let call = ToolCall { connector: "Files".into(), tool: tool.into(), arguments, write: false, key: None };
    match host.call_tool(&call).map_err(|error| error.to_string())? {
        lsc_vm::ToolReply::Data(json) => Ok(json.to_string()),
        lsc_vm::ToolReply::Rows { rows, .. } => Ok(rows.to_json().to_string()),
        text => panic!("{text:?}"),
    }
}

fn read(name: &str, contents: impl AsRef<[u8]>, mut arguments: Value) -> Result<String, String> {
    arguments["path"] = name.into();
    call(&project(&[(name, contents)]), "read_rows", &arguments)
}

/// The column `Amount`, whether it was read as numbers or as text.
fn amounts(rows: &str) -> Vec<String> {
    let rows: Vec<Value> = serde_json::from_str(rows).unwrap();
    rows.iter().map(|row| row["Amount"].as_str().map_or_else(|| row["Amount"].to_string(), String::from)).collect()
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, words: &str) {
    assert!(outcome.as_ref().is_err_and(|error| error.contains(words)), "expected {words}, got {outcome:?}");
}

#[test]
fn each_case_gives_its_rows_or_its_error() {
    let cases: BTreeMap<String, Case> =
        toml::from_str(concat!(include_str!("cases.toml"), include_str!("totals.toml"))).unwrap();
    let mut wrong = Vec::new();
    for (name, case) in &cases {
        let mut arguments = json!(case.with);
        if let Some(columns) = &case.columns {
            arguments["columns"] = columns.split(',').map(|column| column.split_once(':').unwrap()).collect();
        }
        assert!(!case.files.is_empty());
        for file in &case.files {
            let outcome = read(if file.starts_with(['[', '{']) { "a.json" } else { "a.csv" }, file, arguments.clone());
            let is_right = match (&outcome, &case.rows, &case.amounts, &case.error) {
                (Ok(rows), Some(expected), None, None) => rows == expected,
                (Ok(rows), None, Some(expected), None) => amounts(rows).join(" ") == *expected,
                (Err(error), None, None, Some(words)) => error.contains(words),
                _ => false,
            };
            wrong.extend(
                (!is_right).then(|| format!("{name}: {file:?}\n    {}", outcome.unwrap_or_else(|error| error))),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_encoding_is_named_by_its_mark_or_by_the_script() {
    let rows = Ok(r#"[{"Name":"Müller €"}]"#.to_owned());
    let western = b"Name\r\nM\xfcller \x80\r\n";
    assert_refused(
        read("a.csv", western, json!({})),
        r#"a.csv, line 2: "M?ller �" is not UTF-8 text. Name the file's"#,
    );
    assert_eq!(read("a.csv", western, json!({"encoding": "windows-1252"})), rows);
    assert_refused(read("a.csv", western, json!({"encoding": "ansi"})), "There is no encoding");

    let wide: Vec<u8> = "\u{feff}Name\r\nMüller €\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("a.TXT", &wide, json!({})), rows);
    assert_refused(read("a.txt", b"N\0o\0\n\x001\0", json!({})), "encoding=\"utf-16le\"");
}

#[test]
fn a_file_whose_name_misleads_is_named_for_what_it_is() {
    let cases: [(&str, &[u8], &str); 6] = [
        ("a.csv", b"PK\x03\x04\xff", "a workbook or a zip archive"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0\xa1", "an xls workbook"),
        ("a.xlsx", b"Name,Amount\n", "end its name in .csv"),
        ("a.csv", b"<!DOCTYPE html><p>Sign in", "a web page"),
        ("a.csv", b"[{\"a\": 1}]", "it is JSON"),
        ("a.txt", b"%PDF-1.7", "a PDF"),
    ];
    for (name, contents, words) in cases {
        assert_refused(read(name, contents, json!({})), words);
    }
}

#[test]
fn json_lines_are_records() {
    let rows = read("a.jsonl", "{\"a\": 1.50}\n\n{\"a\": \"2\"}\n", json!({"columns": {"a": "number"}}));
    assert_eq!(rows.unwrap(), r#"[{"a":1.5},{"a":2}]"#);
}

#[test]
fn no_change_to_a_file_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces = [
        "\"", ",", ";", "\n", "\r", " ", "é", "€", "-", ".", "(", "%", ":", "Total", "9", "e99999", "Jan", "\0", "{",
        "]",
    ];
    let samples = [
        ("a.csv", "Title\nDate,Amount,Memo\n2027-03-01T10:00,\"1,234.50\",a\n20270302,(2),\"b\"\nTotal,1232.50,\n"),
        ("a.json", r#"{"rows": [{"Date": "1 Mar 27", "Amount": 1e3, "Memo": "é"}]}"#),
    ];
    let project = project(&samples);
    let mut outcomes = [0, 0];
    for (path, sample) in samples.into_iter().cycle().take(2_000) {
        let mut text = sample.to_owned();
        for _ in 0..random.usize(1..4) {
            text.insert_str(text.floor_char_boundary(random.usize(..=text.len())), random.choice(pieces).unwrap());
        }
        project.write(&format!("data/{path}"), text);
        let columns =
            if random.bool() { json!({"Date": "date", "Amount": "number", "Memo": "text"}) } else { json!({}) };
        outcomes[usize::from(call(&project, "read_rows", &json!({"path": path, "columns": columns})).is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 100), "{outcomes:?}");
}

#[test]
fn whatever_a_standard_writer_quotes_is_read_back() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces = ["a", "Zoë", ",", ";", "\"", "\"\"", "\n", "x y", "\",\"", "'"];
    for round in 0..200 {
        let mut text =
            || format!("k{}z", (0..random.usize(..4)).map(|_| pieces[random.usize(..10)]).collect::<String>());
        let records: Vec<[String; 3]> = (0..6).map(|_| [text(), text(), text()]).collect();
        let mut writer = csv::WriterBuilder::new();
        writer.delimiter([b',', b';'][round % 2]);
        writer.terminator([csv::Terminator::CRLF, csv::Terminator::Any(b'\n')][round / 2 % 2]);
        writer.quote_style([csv::QuoteStyle::Always, csv::QuoteStyle::Necessary][round / 4 % 2]);
        let mut writer = writer.from_writer(Vec::new());
        writer.write_record(["A", "B", "C"]).unwrap();
        records.iter().for_each(|record| writer.write_record(record).unwrap());
        let columns = json!({"columns": {"A": "text", "B": "text", "C": "text"}});
        let rows = read("a.csv", writer.into_inner().unwrap(), columns).unwrap();
        let expected: Vec<Value> = records.iter().map(|[a, b, c]| json!({"A": a, "B": b, "C": c})).collect();
        assert_eq!(serde_json::from_str::<Vec<Value>>(&rows).unwrap(), expected);
    }
}
