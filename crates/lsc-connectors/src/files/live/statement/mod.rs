//! `read_statement`: a bank's OFX, CAMT or MT940 file as statements of one shape.
//!
//! The content says which it is, since banks name these files as they like. A statement that does not add up is an error.

mod camt;
mod element;
mod mt940;
mod narrative;
mod ofx;
mod sgml;

use std::borrow::Cow;
use std::collections::HashSet;

use encoding_rs::Encoding;
use jiff::civil::Date;
use lsc_vm::wording::{counted, quoted};
use lsc_vm::{LeftOut, Number};
use serde::Serialize;

use super::options::Options;
use super::{Result, Rows, Unreadable, decode};

/// How far into a file its kind must show.
const HEAD_BYTES: usize = 8 << 10;

#[derive(Debug, Default, Serialize)]
struct Statement {
    account: Option<String>,
    currency: Option<String>,
    opening: Option<Number>,
    closing: Option<Number>,
    rows: Vec<Row>,
    /// The byte at which it starts in the text.
    #[serde(skip)]
    start: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Row {
    /// The day on which the bank booked it.
    date: Date,
    /// Negative for money out.
    amount: Number,
    /// The other party.
    name: Option<String>,
    memo: Option<String>,
    /// The payer's own, such as a cheque's number.
    reference: Option<String>,
    /// The bank's.
    id: Option<String>,
}

/// What is wrong, and at which byte of the text.
struct Fault(usize, String);

#[derive(Clone, Copy)]
enum Kind {
    Ofx,
    Camt,
    Mt940,
}

pub(super) fn is_statement(bytes: &[u8]) -> bool {
    Kind::of(&head(bytes)).is_some()
}

pub(super) fn read(bytes: &[u8], options: &Options) -> Result<Rows> {
    let head = head(bytes);
    let kind = Kind::of(&head).ok_or(match head.starts_with("%PDF") {
        true => "It is a PDF. Download the statement as OFX, CAMT.053 or MT940, or read it with read_document.",
        false => "It is not an OFX, QFX, CAMT or MT940 statement. For a CSV file or a workbook, use read_rows.",
    })?;
    // Many files that declare a code page hold UTF-8, which other text all but never passes for.
    let declared = || declared_encoding(&head).filter(|_| std::str::from_utf8(bytes).is_err());
    let text = decode(bytes, options.encoding.as_deref().or_else(declared))?;
    let mut left_out = Vec::new();
    let statements = match kind {
        Kind::Ofx => ofx::read(&text),
        Kind::Camt => camt::read(&text, options.split_batches, &mut left_out),
        Kind::Mt940 => mt940::read(&text),
    };
    let checked = statements.and_then(|statements| check_all(&statements).map(|()| statements));
    let statements = checked.map_err(|Fault(byte, problem)| Unreadable::at(("line", line_at(&text, byte)), problem))?;
    if statements.is_empty() {
        return Err("It holds no statement of a bank account or a card.".into());
    }
    Ok(Rows { left_out, ..Rows::whole(serde_json::to_string(&statements).map_err(|error| error.to_string())?)? })
}

/// Downloads that were joined into one file may overlap.
fn check_all(statements: &[Statement]) -> Result<(), Fault> {
    let mut seen = HashSet::new();
    for statement in statements {
        statement.check()?;
        let Statement { account, opening, closing, rows, start, .. } = statement;
        // Only a balance that moves proves that equal rows are not two equal payments.
        if opening != closing && !rows.is_empty() && !seen.insert((account, opening, closing, rows)) {
            return Err(Fault(
                *start,
                "This statement is in the file twice. Download the whole period at once.".into(),
            ));
        }
    }
    Ok(())
}

fn head(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(HEAD_BYTES)]).0
}

fn line_at(text: &str, byte: usize) -> usize {
    text.bytes().take(byte).filter(|byte| *byte == b'\n').count() + 1
}

/// From an XML declaration, or from the header of an OFX file.
fn declared_encoding(head: &str) -> Option<&str> {
    let after = |key: &str| {
        head.split_once(key)?.1.trim_start_matches([' ', '"', '\'']).split(['"', '\'', ' ', '\r', '\n']).next()
    };
    match after("encoding=").or_else(|| after("CHARSET:"))? {
        "1252" => Some("windows-1252"),
        "8859-1" => Some("iso-8859-1"),
        label => Encoding::for_label(label.as_bytes()).map(Encoding::name),
    }
}

impl Kind {
    fn of(head: &str) -> Option<Self> {
        let has_tag = |tag: &str| head.split(['\n', '\r']).any(|line| line.trim_start().starts_with(tag));
        match head {
            _ if head.contains("BkToCstmr") => Some(Self::Camt),
            _ if head.to_uppercase().contains("<OFX") => Some(Self::Ofx),
            _ if has_tag(":25") || has_tag(":60F:") => Some(Self::Mt940),
            _ => None,
        }
    }
}

impl Statement {
    fn check(&self) -> Result<(), Fault> {
        let Some((opening, closing)) = self.opening.zip(self.closing) else { return Ok(()) };
        let reached = self.rows.iter().try_fold(opening, |balance, row| balance.plus(row.amount));
        let gap = reached.and_then(|reached| Ok((reached, closing.minus(reached)?)));
        let (reached, gap) = gap.map_err(|_| Fault(self.start, "Its amounts are too large to add up.".into()))?;
        if gap.is_zero() {
            return Ok(());
        }
        let account = self.account.as_ref().map(|account| format!(" of {account}")).unwrap_or_default();
        Err(Fault(
            self.start,
            format!(
                "The statement{account} does not add up: the opening balance of {opening} and {} give {reached}, but the \
                 closing balance is {closing}, a difference of {gap}. Download it again.",
                counted(self.rows.len(), "row")
            ),
        ))
    }
}

/// Without its padding and line breaks. `None` if nothing is left.
fn tidy(text: &str) -> Option<String> {
    use unicode_normalization::UnicodeNormalization;
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!words.is_empty()).then(|| if words.is_ascii() { words } else { words.nfc().collect() })
}

/// As [`tidy`], and `None` for the words that stand for no reference.
fn reference(text: &str) -> Option<String> {
    // With the last five, an MT940 line points to a part of its narrative.
    const PLACEHOLDERS: [&str; 8] = ["NONREF", "NOTPROVIDED", "NOT PROVIDED", "EREF", "KREF", "KREF+", "MARF", "PREF"];
    tidy(text).filter(|text| !PLACEHOLDERS.contains(&text.to_uppercase().as_str()))
}

fn unfit(byte: usize, text: &str, expected: &str) -> Fault {
    Fault(byte, format!("{} is not {expected}.", quoted(text)))
}

fn cut_off(text: &str) -> Fault {
    Fault(text.trim_end().len(), "The file is cut off before its end. Download it again.".into())
}

fn not_booked(position: usize, amount: Number, status: &str) -> LeftOut {
    LeftOut {
        place: format!("entry {position}"),
        text: amount.to_string(),
        why: format!("not booked: its status is {status}"),
    }
}
