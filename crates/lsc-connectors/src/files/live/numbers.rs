//! The numbers of one column, which must agree on their decimal mark, their currency and the meaning of their signs.
//!
//! A decimal comma is read only when the script says so. `1,234` and `1.234` are read only when the script names the
//! mark, or another number of the column can only have a point.

use lsc_vm::wording::quoted;
use lsc_vm::{Amount, AmountNotation, Number, Side};

use super::cell::{Cell, remedies};
use super::options::Options;
use super::{Place, Unreadable};

/// What the numbers of one column have shown so far.
#[derive(Debug, Default)]
pub(super) struct Numbers {
    currency: Option<String>,
    has_point: bool,
    /// The first number that either decimal mark would fit.
    ambiguous: Option<(String, Place)>,
    /// The first amount that is marked as the positive side.
    marked_positive: Option<(String, Side, Place)>,
    has_marked_negative: bool,
    has_unmarked: bool,
}

impl Numbers {
    /// The error is what follows the value in a sentence.
    pub(super) fn read(&mut self, cell: &Cell, options: &Options, place: Place) -> Result<Number, String> {
        let amount = match cell {
            Cell::Number(number) => Amount { number: **number, currency: None, side: None },
            Cell::Formatted(formatted) => formatted.amount(options.negative.is_some()),
            Cell::Text(text) => self.amount_in(text, options, place)?,
            Cell::Broken(text) => self.amount_in(text, options, place)?,
        };
        self.check_currency(amount.currency)?;
        self.signed(amount, cell, options, place)
    }

    fn amount_in<'t>(&mut self, text: &'t str, options: &Options, place: Place) -> Result<Amount<'t>, String> {
        let with = |notation| Amount::read(text, notation);
        let Some(amount) = with(options.notation()) else {
            return Err(match (with(AmountNotation::Comma), with(AmountNotation::Point)) {
                (Some(_), _) => "which seems to have a decimal comma. If so, pass decimal=\",\".".into(),
                (_, Some(_)) => "which does not fit decimal=\",\". For a decimal point, pass decimal=\".\".".into(),
                _ => format!("which is not a number. {}", remedies(text)),
            });
        };
        if options.decimal.is_none() && !self.has_point && text.contains(['.', ',']) {
            match with(AmountNotation::Comma) {
                None => self.has_point = true,
                Some(other) if other != amount && self.ambiguous.is_none() => {
                    self.ambiguous = Some((text.into(), place))
                }
                Some(_) => {}
            }
        }
        Ok(amount)
    }

    fn check_currency(&mut self, currency: Option<&str>) -> Result<(), String> {
        let Some(currency) = currency else { return Ok(()) };
        let first = self.currency.get_or_insert_with(|| currency.into());
        if first.eq_ignore_ascii_case(currency) {
            return Ok(());
        }
        Err(format!("but earlier amounts are in {first}. Read the column as \"text\" to keep each currency or mark."))
    }

    /// The amount's number, with the sign of its side.
    fn signed(&mut self, amount: Amount<'_>, cell: &Cell, options: &Options, place: Place) -> Result<Number, String> {
        match (amount.side, options.negative) {
            (None, _) => self.has_unmarked |= !amount.number.is_zero(),
            (Some(side), None) => {
                return Err(format!(
                    "which is marked as a {}. Say which side is negative: pass negative=\"debit\", as on a bank \
                     statement, or negative=\"credit\", as in a ledger.",
                    name(side)
                ));
            }
            (Some(side), Some(negative)) if side == negative => {
                self.has_marked_negative = true;
                return Ok(-amount.number);
            }
            (Some(side), Some(_)) => {
                self.marked_positive.get_or_insert_with(|| (cell.text().into(), side, place));
            }
        }
        Ok(amount.number)
    }

    /// Once the whole column is read: the problem of a number whose meaning is still in doubt.
    pub(super) fn doubt(&self, column: &str) -> Option<Unreadable> {
        self.doubt_of_mark(column).or_else(|| self.doubt_of_sides(column))
    }

    fn doubt_of_mark(&self, column: &str) -> Option<Unreadable> {
        let (text, place) = self.ambiguous.as_ref().filter(|_| !self.has_point)?;
        let problem = format!(
            "{} is {}, which could be read in two ways. Pass decimal=\".\" for {}, or decimal=\",\" for {}.",
            quoted(column),
            quoted(text),
            Amount::read(text, AmountNotation::Point)?.number,
            Amount::read(text, AmountNotation::Comma)?.number,
        );
        Some(Unreadable::at(*place, problem))
    }

    /// A card statement marks only its credits. The amounts with no mark are then debits, and need the other sign.
    fn doubt_of_sides(&self, column: &str) -> Option<Unreadable> {
        let (text, side, place) =
            self.marked_positive.as_ref().filter(|_| self.has_unmarked && !self.has_marked_negative)?;
        let problem = format!(
            "{} is {}, and would have the same sign as the amounts with no mark. Pass negative=\"{}\".",
            quoted(column),
            quoted(text),
            name(*side),
        );
        Some(Unreadable::at(*place, problem))
    }
}

fn name(side: Side) -> &'static str {
    match side {
        Side::Debit => "debit",
        Side::Credit => "credit",
    }
}
