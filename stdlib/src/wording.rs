//! Small pieces of English that many messages share.

use std::fmt::Display;

use crate::{Number, NumberFormat};

/// `1,000,000`.
pub fn grouped(count: usize) -> String {
    NumberFormat::GROUPED.show(Number::from(count))
}

/// `1 item`, `2 items`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `a, b, c`, cut short when there are too many to read.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 40;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more)),
    }
}

/// The text in quotes, cut short when it is long.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    format!("{:?}", shortened(text, SHOWN))
}

/// The text as one word of a command that is to be pasted into a shell.
pub fn shell_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// With one space in the place of each run of white space, and none at the ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// With a space before each capital that follows a small letter: `listOpenBills` gives `list Open Bills`.
pub fn spaced(name: &str) -> String {
    let mut spaced = String::with_capacity(name.len());
    for (before, character) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.push(character);
    }
    spaced
}

/// With a capital first letter.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The candidate that `wanted` is most likely a misspelling of.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 64;
    if wanted.len() > LONGEST_NAME {
        return None;
    }
    let wanted = wanted.to_lowercase();
    let allowed = (wanted.len() / 3).min(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(wanted.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Whether two names differ only in case, or by a letter or two. `Line1` and `Line2` are two names, not two spellings.
pub fn is_near_miss(wanted: &str, present: &str) -> bool {
    let digits = |name: &str| name.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>();
    closest(wanted, [present]).is_some()
        && digits(wanted) == digits(present)
        && strsim::osa_distance(&wanted.to_lowercase(), &present.to_lowercase()) <= 2
}

/// At most this many characters of it, and then an ellipsis.
pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}
