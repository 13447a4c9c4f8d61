//! Rows that are written as `Name: value` lines. Values stay text, as the cells of a table do.

use std::collections::HashMap;

use lsc_vm::Data;

/// The field for a row's lines that have no name, such as `No email`.
const UNNAMED: &str = "Other";
const MAX_NAME_LENGTH: usize = 40;

type Lines<'a> = Vec<&'a str>;

/// `count` is what the lead-in announced. Without it, prose is told from rows by stricter rules.
pub(super) fn rows(blocks: &[&str], count: Option<usize>, are_expected: bool) -> Option<Data> {
    let mut rows: Vec<Lines<'_>> = match (blocks, count) {
        ([text], Some(2..)) => {
            let by_paragraph = paragraphs(text).into_iter().filter(|lines| is_row(lines)).collect();
            [Some(by_paragraph), split_at_first_name(text)]
                .into_iter()
                .flatten()
                .find(|rows| Some(rows.len()) == count)?
        }
        ([text], None) => {
            Some(paragraphs(text)).filter(|rows| rows.iter().flatten().all(|line| field(line).is_some()))?
        }
        _ => blocks.iter().map(|block| paragraphs(block).concat()).collect(),
    };
    // A remark after the rows, such as how to get the next page.
    if count.is_some_and(|count| rows.iter().skip(count).all(|lines| !is_row(lines))) {
        rows.truncate(count.unwrap_or_default());
    }
    let first_name = |lines: &Lines<'_>| Some(field(lines.first()?)?.0.to_owned());
    let are_alike =
        || rows.iter().all(|lines| first_name(lines).is_some() && first_name(lines) == first_name(&rows[0]));
    let are_rows = count.is_some() || (rows.len() > 1 || are_expected) && are_alike();
    (are_rows && !rows.is_empty() && rows.iter().all(|lines| is_row(lines)))
        .then(|| Data::List(rows.iter().map(|lines| record(lines)).collect()))
}

/// The name and the value of a line such as `Total: 5` or `- **Total:** 5`.
pub(super) fn field(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let value = value.strip_prefix("**").unwrap_or(value);
    let unnumbered = name.split_once(". ").filter(|(number, _)| number.trim().parse::<u32>().is_ok());
    let name = unnumbered.map_or(name, |(_, name)| name).trim_matches([' ', '\t', '-', '*', '•']);
    let is_name = name.len() <= MAX_NAME_LENGTH
        && name.starts_with(char::is_alphabetic)
        && name.chars().all(|character| character.is_alphanumeric() || " _-./()#%&'".contains(character));
    (is_name && (value.is_empty() || value.starts_with([' ', '\t']))).then(|| (name, value.trim()))
}

/// The first line of each paragraph that is not a row.
pub(super) fn remarks<'a>(blocks: &[&'a str]) -> Lines<'a> {
    let paragraphs = blocks.iter().flat_map(|block| paragraphs(block));
    paragraphs.filter(|lines| !is_row(lines)).filter_map(|lines| lines.first().copied()).collect()
}

/// One field alone may be a sentence, or a whole row on one line.
fn is_row(lines: &[&str]) -> bool {
    lines.iter().filter_map(|line| field(line)).nth(1).is_some()
}

/// Splits at blank lines, and at rules such as `---`.
fn paragraphs(text: &str) -> Vec<Lines<'_>> {
    let lines: Lines<'_> = text.lines().map(str::trim).collect();
    let divides = |line: &&str| line.chars().all(|character| "-=_*".contains(character));
    lines.split(divides).filter(|lines| !lines.is_empty()).map(Vec::from).collect()
}

/// For rows with nothing between them: each starts with the same name.
fn split_at_first_name(text: &str) -> Option<Vec<Lines<'_>>> {
    let lines = paragraphs(text).concat();
    let names: Vec<&str> = lines.iter().map(|line| Some(field(line)?.0)).collect::<Option<_>>()?;
    let goes_on = |_: &&str, next: &&str| field(next).map(|(name, _)| name) != names.first().copied();
    Some(lines.chunk_by(goes_on).map(Vec::from).collect())
}

/// A name that repeats gets a list of its values, so that none of them can pass for the only one.
fn record(lines: &[&str]) -> Data {
    let (mut fields, mut places) = (Vec::<(&str, Vec<Data>)>::new(), HashMap::new());
    for line in lines {
        let (name, value) = field(line).unwrap_or((UNNAMED, line));
        let place = *places.entry(name).or_insert(fields.len());
        if place == fields.len() {
            fields.push((name, Vec::new()));
        }
        fields[place].1.push(if value.is_empty() { Data::default() } else { value.into() });
    }
    Data::record(fields.into_iter().map(|(name, mut values)| {
        (name, if values.len() == 1 && name != UNNAMED { values.swap_remove(0) } else { Data::List(values) })
    }))
}
