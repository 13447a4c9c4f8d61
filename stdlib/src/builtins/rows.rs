//! `extract_rows`. Invariant: a failure, or a reply that was not understood, never passes for a reply with no rows.

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::{Fault, Heap, Kind, Result, Value, dates};

pub(super) static BUILTINS: &[Builtin] = &[Builtin {
    signature: Signature {
        name: "extract_rows",
        group: Group::Collections,
        params: &[Param::new("response", Type::Any)],
        returns: Type::List,
        doc: "The rows of a connector's reply: the list itself, or the longest list of records in a dict or in its \
              nested dicts. A row that is one record under one key is unwrapped. None, or a dict with only paging \
              fields, gives no rows. Text, or any other dict with no list, stops the run.",
    },
    flow: Flow::Rows,
    example: r#"extract_rows({"page": 1, "deals": [{"deal": {"id": 4}}]}) == [{"id": 4}]"#,
    run: extract_rows,
}];

/// These lists are in lower case, without `_` and `-`.
const PAGING_AND_TIME: &[&str] = &[
    "after",
    "before",
    "count",
    "currentpage",
    "cursor",
    "done",
    "endcursor",
    "hasmore",
    "hasnextpage",
    "lastpage",
    "limit",
    "maxresults",
    "next",
    "nextcursor",
    "nextpage",
    "nextpagetoken",
    "offset",
    "page",
    "pagecount",
    "pages",
    "pagesize",
    "perpage",
    "prev",
    "previous",
    "prevpage",
    "startposition",
    "time",
    "timestamp",
    "total",
    "totalcount",
    "totalpages",
    "totalresults",
    "totalsize",
];
const FAILURE: &[&str] = &["error", "errors", "fault"];

/// What a list holds. A later variant is more likely to be the rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Contents {
    Nothing,
    PlainValues,
    Lists,
    Records,
}

#[derive(Clone, Copy)]
struct Candidate {
    key: Value,
    list: Value,
    contents: Contents,
}

fn extract_rows(call: &mut Call<'_>) -> Result<Value> {
    let (heap, response) = (&*call.heap, call.any(0));
    let list = match response {
        _ if response.is_sequence() => Some(response),
        _ if response.is_dict() => list_in(heap, response)?,
        _ if response.is_none() => None,
        _ => {
            return Err(Fault::mistake(format!("extract_rows() cannot find rows in {}.", heap.describe(response)))
                .with_help("The reply is not data. Log it to see what the connector said."));
        }
    };
    let unwrapped = |row: Value| {
        let only = (row.is_dict() && heap.items(row).len() == 1).then(|| heap.item(row, 0)).flatten();
        only.filter(|inner| inner.is_dict()).unwrap_or(row)
    };
    let rows = list.into_iter().flat_map(|list| heap.read_items(list)).map(unwrapped).collect();
    call.heap.list_from(rows)
}

/// The lists and the signs of failure that were found in a reply.
#[derive(Default)]
struct Search {
    candidates: Vec<Candidate>,
    has_failed: bool,
}

/// `None` for a reply that says it has no rows.
fn list_in(heap: &Heap, reply: Value) -> Result<Option<Value>> {
    let mut search = Search::default();
    search.visit(heap, reply, 0)?;
    let Search { candidates, has_failed } = search;
    let rank = |candidate: &&Candidate| (candidate.contents, heap.items(candidate.list).len());
    let best = candidates.iter().rev().max_by_key(rank).copied();
    let empty = candidates.iter().find(|candidate| candidate.contents == Contents::Nothing);
    let no_rows = || Fault::mistake(format!("extract_rows() finds no list of rows in {}.", heap.preview(reply)));

    match (best, empty) {
        (Some(Candidate { list, contents: Contents::Records | Contents::Lists, .. }), _) => Ok(Some(list)),
        _ if has_failed => {
            Err(no_rows().with_help("The reply reports a failure. To go on without its rows, test the reply first."))
        }
        (Some(Candidate { key, contents: Contents::PlainValues, .. }), Some(empty)) => {
            let (plain, empty) = (heap.preview(key), heap.preview(empty.key));
            let message = format!(
                "extract_rows() cannot tell whether the rows are the empty list {empty} or the plain values {plain}."
            );
            Err(Fault::mistake(message).with_help(format!("Read the one that you mean by its key, such as {empty}.")))
        }
        (Some(best), _) => Ok(Some(best.list)),
        (None, _) if is_empty_page(heap, reply, 0)? => Ok(None),
        (None, _) => {
            Err(no_rows().with_help("If the reply is one record, read its fields, or put it in a list: [reply]."))
        }
    }
}

impl Search {
    /// Collects the dict's lists. If it has only lists of errors and warnings, its nested dicts are searched too.
    fn visit(&mut self, heap: &Heap, dict: Value, depth: usize) -> Result<()> {
        heap.descend(dict, depth)?;
        self.has_failed |= heap.read_entries(dict).any(|(key, value)| reports_a_failure(heap, key, value));
        let entries = || heap.read_entries(dict).filter(|(key, _)| !is_named(heap, *key, FAILURE));
        let mut has_own = false;
        for (key, list) in entries().filter(|(_, value)| value.is_sequence()) {
            let are_warnings = is_named(heap, key, &["warnings"]);
            let of_item = |item: &Value| match item {
                _ if item.is_dict() && !are_warnings => Contents::Records,
                _ if item.is_sequence() => Contents::Lists,
                _ => Contents::PlainValues,
            };
            let contents = heap.descend(list, depth)?.iter().map(of_item).max().unwrap_or(Contents::Nothing);
            has_own |= !are_warnings;
            if !are_warnings || contents != Contents::Nothing {
                heap.reserve(self.candidates.len() * size_of::<Candidate>())?;
                self.candidates.push(Candidate { key, list, contents });
            }
        }
        let mut nested = entries().filter(|(_, value)| !has_own && value.is_dict());
        nested.try_for_each(|(_, inner)| self.visit(heap, inner, depth + 1))
    }
}

fn reports_a_failure(heap: &Heap, key: Value, value: Value) -> bool {
    is_named(heap, key, FAILURE) && heap.is_true(value)
        || is_named(heap, key, &["success", "ok"]) && value.kind() == Kind::Bool && !heap.is_true(value)
        || is_named(heap, key, &["status"]) && is_named(heap, value, &["error", "fail", "failed", "failure"])
}

/// Whether a dict with no rows holds only what comes with a page of them. Any list in it is empty.
fn is_empty_page(heap: &Heap, dict: Value, depth: usize) -> Result<bool> {
    heap.descend(dict, depth)?;
    for (key, value) in heap.read_entries(dict) {
        let says_nothing = match value {
            _ if value.is_dict() => is_empty_page(heap, value, depth + 1)?,
            _ if value.is_text() && dates::parse_date_time(heap.bytes(&value)).is_some() => true,
            _ => value.is_sequence() || is_named(heap, key, PAGING_AND_TIME),
        };
        if !says_nothing {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_named(heap: &Heap, key: Value, names: &[&str]) -> bool {
    const LONGEST_NAME: usize = 32;
    let Some(key) = heap.as_str(&key).filter(|key| key.len() <= LONGEST_NAME) else { return false };
    names.contains(&key.replace(['_', '-'], "").to_ascii_lowercase().as_str())
}
