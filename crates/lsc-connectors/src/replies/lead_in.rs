//! The line that many servers put before their rows, such as `Found 2 invoices:`.

use lsc_vm::wording::spaced;

use super::fields::field;

const LONGEST: usize = 200;
const COUNTING_VERBS: [&str; 6] = ["fetched", "found", "listing", "retrieved", "returned", "showing"];
const WORDS_FOR_ROWS: [&str; 7] = ["data", "entries", "items", "matches", "records", "results", "rows"];
/// In a remark or in the name of an argument, these show that a reply may be one page of the rows.
const PAGING_WORDS: &str = "after batch count cursor displaying first last limit limited max maximum more next of offset \
                            page pages showing shown size skip start take top truncated";

/// The lead-in, if the first line is one, and the blocks after it.
pub(super) fn split<'a>(blocks: &[&'a str]) -> (Option<&'a str>, Vec<&'a str>) {
    let Some((first, others)) = blocks.split_first() else { return (None, Vec::new()) };
    let (line, rest) = first.split_once('\n').unwrap_or((first, ""));
    let is_a_field = field(line).is_some_and(|(name, value)| !value.is_empty() && stated_count(&words(name)).is_none());
    if line.len() > LONGEST || line.starts_with(['{', '[', '|', '`']) || is_a_field {
        return (None, blocks.to_vec());
    }
    let rest = Some(rest.trim()).filter(|rest| !rest.is_empty());
    (Some(line), rest.into_iter().chain(others.iter().copied()).collect())
}

/// How many rows the lead-in announces.
pub(super) fn count(lead_in: &str, tool: &str) -> Option<usize> {
    let said = words(&lead_in.replace(',', ""));
    stated_count(&said).or_else(|| says_none(&said, tool).then_some(0))
}

pub(super) fn tells_of_pages(text: &str) -> bool {
    words(text).iter().any(|word| PAGING_WORDS.split(' ').any(|paging| paging == word))
}

/// As in `Found 2 invoices`, `The query returned 2 rows` and `2 invoices found`.
fn stated_count(said: &[String]) -> Option<usize> {
    let is_verb = |word: &String| COUNTING_VERBS.contains(&word.as_str());
    let verb = said.iter().take(4).position(is_verb)?;
    let is_number = |word: &String| word.parse::<usize>().is_ok();
    match &said[verb + 1..] {
        [count, noun, ..] if is_number(count) && !is_number(noun) => count.parse().ok(),
        _ => said[0].parse().ok(),
    }
}

/// `No invoices found` counts only from a tool for invoices, since `No credentials found` is a failure.
fn says_none(said: &[String], tool: &str) -> bool {
    let tool = words(tool);
    let names_rows =
        |word: &String| WORDS_FOR_ROWS.contains(&word.as_str()) || word.ends_with('s') && tool.contains(word);
    let verb = said.iter().position(|word| word == "found" || word == "returned");
    verb.is_some_and(|verb| said[0] == "no" && said[..verb].iter().any(names_rows))
}

/// In lower case. `listOpenBills` has three.
pub(super) fn words(text: &str) -> Vec<String> {
    let spaced = spaced(text).replace(|character: char| !character.is_alphanumeric(), " ");
    spaced.split_whitespace().map(str::to_ascii_lowercase).collect()
}

/// The same for the singular and the plural of a noun.
pub(super) fn stem(noun: &str) -> &str {
    noun.trim_end_matches(['s', 'e', 'i', 'y'])
}
