//! SWIFT MT940. The pages of one statement are joined, once each has been found to add up.

use jiff::civil::Date;
use lsc_vm::Number;

use super::{Fault, Row, Statement, narrative, reference, tidy, unfit};

const TAGS: [&str; 20] = [
    "20", "21", "25", "25P", "28", "28C", "28D", "60", "60F", "60M", "61", "86", "62", "62F", "62M", "64", "65", "NS",
    "34F", "13D",
];

/// A tag such as `:61:` and the lines up to the next.
struct Field<'a> {
    tag: &'a str,
    lines: Vec<&'a str>,
    start: usize,
}

/// One message. It is a whole statement, unless an interim balance joins it to another.
#[derive(Default)]
struct Page {
    statement: Statement,
    continues_last: bool,
    is_continued: bool,
}

pub(super) fn read(text: &str) -> Result<Vec<Statement>, Fault> {
    let (mut statements, mut is_continued): (Vec<Statement>, _) = (Vec::new(), false);
    for message in fields(text).chunk_by(|_, next| next.tag != "20") {
        let Page { statement: page, continues_last, is_continued: goes_on } = page(message)?;
        page.check()?;
        // Some banks open a whole statement with an interim balance, so only one that closes a page proves anything.
        let last = statements.last_mut().filter(|last| last.account == page.account && last.closing == page.opening);
        match last {
            Some(last) if is_continued && continues_last => {
                last.closing = page.closing;
                last.rows.extend(page.rows);
            }
            None if is_continued => {
                let problem = "A page is missing: this one does not go on from the interim balance (:62M:) before it. \
                    Download it again.";
                return Err(Fault(page.start, problem.into()));
            }
            _ => statements.push(page),
        }
        is_continued = goes_on;
    }
    match is_continued {
        true => Err(Fault(
            text.trim_end().len(),
            "It ends with an interim balance (:62M:), so a page is missing. Download it again.".into(),
        )),
        false => Ok(statements),
    }
}

/// Leaves out what stands around the messages, such as SWIFT's own blocks.
fn fields(text: &str) -> Vec<Field<'_>> {
    let (mut fields, mut start, mut is_open): (Vec<Field<'_>>, _, _) = (Vec::new(), 0, false);
    for whole in text.split_inclusive(['\n', '\r']) {
        let line = whole.trim_matches(char::is_control);
        let line = line.split_once("{4:").filter(|_| line.starts_with(['{', '-', '$'])).map_or(line, |(_, rest)| rest);
        let tagged = line
            .trim_start()
            .strip_prefix(':')
            .and_then(|rest| rest.split_once(':'))
            .filter(|(tag, _)| TAGS.contains(tag));
        match (tagged, fields.last_mut()) {
            (Some((tag, value)), _) => {
                fields.push(Field { tag, lines: vec![value], start });
                is_open = true;
            }
            _ if line.trim() == "-" || line.starts_with("-}") => is_open = false,
            (None, Some(field)) if is_open && !line.is_empty() => field.lines.push(line),
            _ => {}
        }
        start += whole.len();
    }
    fields
}

fn page(fields: &[Field<'_>]) -> Result<Page, Fault> {
    let start = fields.first().map_or(0, |field| field.start);
    let mut page = Page { statement: Statement { start, ..Statement::default() }, ..Page::default() };
    for (position, field) in fields.iter().enumerate() {
        let (statement, first_line) = (&mut page.statement, field.lines[0].trim());
        match field.tag {
            "25" | "25P" => statement.account = tidy(first_line),
            "34F" => {
                return Err(Fault(start, "It is an MT942 report, which has no balances. Download the MT940.".into()));
            }
            "60" | "60F" | "60M" if statement.opening.is_none() => {
                let (currency, amount) = balance(field)?;
                (statement.currency, statement.opening, page.continues_last) =
                    (currency, Some(amount), field.tag == "60M");
            }
            "62" | "62F" | "62M" if statement.closing.is_none() => {
                (statement.closing, page.is_continued) = (Some(balance(field)?.1), field.tag == "62M");
            }
            "61" if statement.closing.is_none() => {
                let narrative = fields[position + 1..].iter().take_while(|next| matches!(next.tag, "86" | "NS"));
                let lines: Vec<&str> =
                    narrative.filter(|next| next.tag == "86").flat_map(|next| next.lines.clone()).collect();
                let row = row(field).ok_or_else(|| {
                    unfit(field.start, first_line, "a statement line such as 2703310331D12,50NTRFNONREF")
                })?;
                statement.rows.push(narrative::apply(row, &lines));
            }
            "60" | "60F" | "60M" | "62" | "62F" | "62M" | "61" => {
                return Err(Fault(field.start, "A statement begins here without its :20: line.".into()));
            }
            _ => {}
        }
    }
    match (page.statement.opening, page.statement.closing) {
        (Some(_), Some(_)) => Ok(page),
        (None, _) => Err(Fault(start, "This statement has no opening balance (:60F:).".into())),
        (_, None) => Err(Fault(
            start,
            "This statement has no closing balance (:62F:), so the file may be cut off. Download it again.".into(),
        )),
    }
}

/// Such as `C270331EUR1200,50`. Some banks leave the currency out.
fn balance(field: &Field<'_>) -> Result<(Option<String>, Number), Fault> {
    let text = field.lines[0].trim().trim_end_matches(['-', '}']);
    let read = || {
        let (side, rest) = text.split_at_checked(1).filter(|(side, _)| matches!(*side, "C" | "D"))?;
        let (currency, rest) = leading(rest.get(6..)?, 3, u8::is_ascii_uppercase);
        let (amount, _) = amount(rest).filter(|(_, rest)| rest.is_empty())?;
        Some((tidy(currency), if side == "D" { -amount } else { amount }))
    };
    read().ok_or_else(|| unfit(field.start, text, "a balance such as C270331EUR1200,50"))
}

/// Value date, booking day, side, funds code, amount, type, the customer's reference, and `//` with the bank's.
fn row(field: &Field<'_>) -> Option<Row> {
    let (valued, rest) = field.lines[0].trim().split_at_checked(6)?;
    let (booked, rest) = leading(rest.trim_start(), 4, u8::is_ascii_digit);
    let (side, rest) = leading(rest, 3, u8::is_ascii_uppercase);
    // RC undoes a credit, and RD a debit. A further letter is the last of the currency's.
    let is_debit = match side.as_bytes() {
        [b'R', b'C', ..] | [b'D'] | [b'D', _] => true,
        [b'R', b'D', ..] | [b'C'] | [b'C', _] => false,
        _ => return None,
    };
    let (amount, rest) = amount(rest)?;
    let references = rest.get(4..).unwrap_or_default();
    let (own, banks) = references.split_once("//").unwrap_or((references, ""));
    // A reference has 16 characters, and some banks put the other party's name after them.
    let (own, name) = own.split_at_checked(16).filter(|(own, _)| own.ends_with(' ')).unwrap_or((own, ""));
    Some(Row {
        date: date(valued, booked)?,
        amount: if is_debit { -amount } else { amount },
        name: tidy(name),
        memo: tidy(&field.lines[1..].join(" ")),
        reference: reference(own),
        id: reference(banks),
    })
}

/// The booking day has no year, and may be in the one before or after that of the value date.
fn date(valued: &str, booked: &str) -> Option<Date> {
    let number = |text: &str, at: usize| {
        text.get(at..at + 2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()))?.parse::<i8>().ok()
    };
    // Banks that count 30 days to a month write 30 February.
    let day = |year, month, day| {
        Date::new(year, month, day).ok().or_else(|| {
            Some(
                Date::new(year, month, 1)
                    .ok()
                    .filter(|_| (month, day) == (2, 29) || (month, day) == (2, 30))?
                    .last_of_month(),
            )
        })
    };
    let year = i16::from(number(valued, 0)?);
    let value_date = day(year + if year < 69 { 2000 } else { 1900 }, number(valued, 2)?, number(valued, 4)?)?;
    if booked.is_empty() || booked == "0000" {
        return Some(value_date);
    }
    let (month, booked_day) = (number(booked, 0)?, number(booked, 2)?);
    let candidates = [0, -1, 1].into_iter().filter_map(|years| day(value_date.year() + years, month, booked_day));
    candidates.min_by_key(|date| date.duration_since(value_date).abs())
}

fn amount(text: &str) -> Option<(Number, &str)> {
    let (digits, rest) = leading(text, usize::MAX, |byte| byte.is_ascii_digit() || matches!(byte, b',' | b'.'));
    Some((Number::parse(digits.replace(',', ".")).ok()?, rest))
}

/// Splits off up to `most` leading ASCII characters that pass the test.
fn leading(text: &str, most: usize, passes: impl Fn(&u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take(most).take_while(passes).count())
}
