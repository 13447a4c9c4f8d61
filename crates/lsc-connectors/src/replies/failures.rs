//! Failures that a server reports as an ordinary reply. Xero's, Intuit's and the reference SQLite server all do.

use std::borrow::Cow;
use std::sync::LazyLock;

use lsc_vm::{CallError, Data};
use regex_automata::meta::Regex;

use super::json::is_record_id;
use super::lead_in::words;

const MAX_CAUSE: usize = 64 << 10;
/// The last words of the fields that a report of an error has, such as `statusCode` and `request_id`.
const ERROR_FIELDS: &str = "code description detail details error errors extensions fault id message meta path reason status \
                            time timestamp title type";
/// Words that report a change.
const CHANGE_WORDS: &str = "added applied approved created deleted imported inserted made posted recorded removed saved sent \
                            set submitted succeeded successfully updated voided written";
/// With one of these, a clause reports no change. `t` is the end of `wasn't`.
const NEGATIONS: &str = "already be cannot must never no not nothing t unable";
/// Past participles that tell what was wrong, and not what was done.
const FAULT_WORDS: &str = "allowed closed denied expected expired failed locked provided received required specified supplied \
                           unauthorised unauthorized";

/// `Error creating …`, `Error: …`, `Database error: …`, `ValueError: …` or `Failed to …`, but not `Error rate: 2%`.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u) ^ (?: error (?: \s*[:!\[(] | \ -\  | \.? \s* $ | \ (?: [a-z]+ing | while | when | during | in | from | \d+ ) \b )
            | (?: api | authentication | database | http | internal | mcp | network | query | server | sql | sqlite
                | tool | unexpected | validation ) \ error (?: \ -?\d+ | \ \(\d+\) )? :
            | [a-z]+error: | [a-z]*exception: | an \ (?: [a-z]+ \ )? error \ (?: has \ )? occurred | failed \ to \b )",
    )
});
/// From a read, these may be what a person wrote in a note.
static FAILED_WRITE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u) ^ (?: (?: unable \ to | could \ not | couldn't | cannot | can't | invalid
                | unauthori[sz]ed | forbidden | not \ found | (?: access | permission ) \ denied ) (?: [\s:.,;!] | $ )
            | (?: [a-z]+ \ ){0,3} (?: error | failed | failure ) :\ [a-z1-9] | failed \.? $
            | (?: [a-z]+ \ ){0,3} (?: [a-z]+tion | request | update ) \ failed \b )",
    )
});
/// The server got no answer from the system behind it, which may have made the change all the same.
static NO_ANSWER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u) timed? \ ?out | ETIMEDOUT | ECONNRESET | ECONNABORTED | socket \ hang \ up | while \ communicating
            | connection \ (?: was \ )? (?: aborted | closed | lost | reset ) | fetch \ failed | network \ error
            | (?: status | code | http | error ) [\ :(=]{1,3} 5\d\d \b | bad \ gateway | internal \ server \ error
            | service \ unavailable",
    )
});
/// How the MCP project's SDKs refuse a call before they run its tool.
static BAD_ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ^ (?: (?: MCP\ error\ -32602:\  )? (?: Input\ validation\ error: | Invalid\ arguments\ for\ tool )
            | Error\ executing\ tool\ [\w.-]+:\ \d+\ validation\ errors?\ for\ [\w.-]+Arguments \b )",
    )
});

pub(super) fn check_text(blocks: &[&str], is_write: bool) -> Result<(), CallError> {
    let is_failure = |block: &&str| starts_like(&FAILURE, block) || is_write && starts_like(&FAILED_WRITE, block);
    let said = || blocks.join("\n");
    match blocks.iter().take(if is_write { blocks.len() } else { 1 }).position(is_failure) {
        None => Ok(()),
        Some(0) if is_write && may_report_change(&said()) => Err(CallError::Interrupted(shown(said()))),
        Some(0) => Err(failure(said())),
        Some(_) => Err(partial_failure(said())),
    }
}

/// For the lines around a reply's data, which the script does not get.
pub(super) fn check_remarks(remarks: &[&str]) -> Result<(), CallError> {
    let failed = remarks.iter().find(|remark| starts_like(&FAILURE, remark));
    failed.map_or(Ok(()), |remark| Err(partial_failure((*remark).into())))
}

/// For a read, whose rows may break off with a report of an error.
pub(super) fn check_last_value(values: &[Cow<'_, str>]) -> Result<(), CallError> {
    let is_an_error = |json: &str| Data::from_json(json).is_ok_and(|record| is_only_an_error(&record));
    match values {
        [first, .., last] if is_an_error(last) && !is_an_error(first) => Err(partial_failure(last.to_string())),
        _ => Ok(()),
    }
}

/// For the reply to a write.
pub(super) fn check_record(json: &str) -> Result<(), CallError> {
    match Data::from_json(json).map_or(Outcome::Made, |reply| outcome(&reply)) {
        Outcome::Made => Ok(()),
        Outcome::Failed => Err(failure(json.into())),
        Outcome::Unknown => Err(partial_failure(json.into())),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Made,
    Failed,
    Unknown,
}

/// A record that was made may have an `error` or a `status` of its own, beside its Id.
fn outcome(reply: &Data) -> Outcome {
    if let Some(results) = reply.as_items() {
        let combined = |all, next| if all == next { all } else { Outcome::Unknown };
        return results.iter().map(outcome).reduce(combined).unwrap_or(Outcome::Made);
    }
    if let [("result" | "results", inner)] = reply.fields().collect::<Vec<_>>()[..] {
        return outcome(inner);
    }
    let success = reply.fields().find_map(|(name, value)| match (name.to_lowercase().as_str(), value) {
        ("success" | "ok", Data::Bool(truth)) => Some(*truth),
        ("iserror", Data::Bool(true)) => Some(false),
        _ => None,
    });
    match success {
        Some(true) => Outcome::Made,
        Some(false) => Outcome::Failed,
        None if is_only_an_error(reply) => Outcome::Failed,
        None if tells_of_error(reply) && (!has_id(reply) || may_repeat_id(reply)) => Outcome::Unknown,
        None => Outcome::Made,
    }
}

fn is_only_an_error(record: &Data) -> bool {
    tells_of_error(record) && !has_id(record) && has_only_error_fields(record)
}

/// A failed update may come back as the Id that it was given, with an error and no state of the record.
fn may_repeat_id(record: &Data) -> bool {
    has_only_error_fields(record) && record.get("status").is_none_or(|status| status.as_text() != Some("failed"))
}

fn has_only_error_fields(record: &Data) -> bool {
    let is_about_error = |name: &str| words(name).last().is_some_and(|word| is_among(ERROR_FIELDS, word));
    record.fields().all(|(name, value)| is_about_error(name) || is_empty(value))
}

fn tells_of_error(record: &Data) -> bool {
    record.fields().any(|(name, value)| match name.to_lowercase().as_str() {
        "error" | "errors" | "fault" => !is_empty(value),
        "status" => matches!(value.as_text(), Some("error" | "failed")),
        _ => false,
    })
}

fn has_id(record: &Data) -> bool {
    record.fields().any(|(name, value)| is_record_id(name) && !is_empty(value))
}

fn is_empty(value: &Data) -> bool {
    match value {
        Data::Dict(_) => value.fields().all(|(_, inner)| is_empty(inner)),
        _ => ["null", "false", "0", "\"\"", "[]"].contains(&value.to_json().as_str()),
    }
}

fn starts_like(pattern: &Regex, text: &str) -> bool {
    // Some servers start with a symbol, or with Markdown.
    let words = text.trim_start_matches(|first: char| !first.is_alphanumeric() && !"{[|`\"'".contains(first));
    words.starts_with(char::is_alphabetic) && pattern.is_match(words)
}

/// As `Failed to email it. Invoice 7 was created` and `Invalid lines skipped` do.
fn may_report_change(said: &str) -> bool {
    let is_plain_failure = starts_like(&FAILURE, said);
    let is_change = |word: &String| {
        is_among(CHANGE_WORDS, word) || !is_plain_failure && word.ends_with("ed") && !is_among(FAULT_WORDS, word)
    };
    let mut clauses = said.split(['.', ',', ';', ':', '(', '\n']).flat_map(|clause| clause.split(" but ")).map(words);
    clauses.any(|clause| clause.iter().take_while(|word| !is_among(NEGATIONS, word)).any(is_change))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn partial_failure(said: String) -> CallError {
    CallError::Interrupted(format!("a part of it failed: {}", shown(said)))
}

/// For an error that a tool reported. The SDKs report any exception so, even one that came after the change was made.
pub(crate) fn failure(said: String) -> CallError {
    match &said {
        _ if BAD_ARGUMENTS.is_match(&said) => CallError::Refused(shown(said)),
        _ if NO_ANSWER.is_match(&said) => CallError::Interrupted(shown(said)),
        _ => CallError::Failed(shown(said)),
    }
}

/// It is not cut short, which could leave half of a secret.
fn shown(error: String) -> String {
    if error.len() > MAX_CAUSE { "its error is too long to show".into() } else { error }
}

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each of them")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}
