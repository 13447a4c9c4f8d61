//! The first and last records of a table, which may prove to be totals or balances once all the others are known.

use lsc_vm::Number;

use super::cell::Row;
use super::evidence::{Evidence, LAST_ROWS, Lacks, Records};
use super::labels::Label;
use super::leading_totals::{Head, IS_SUM_BELOW};
use super::options::Options;
use super::sums::{Start, Sums};
use super::{Result, Unreadable};

/// How many records must have a cell before the lack of it counts.
const FEWEST_TO_COMPARE: usize = 2;
/// How many letters two labels share at one end, as "Anfangsbestand" and "Endbestand" do, to be of one kind.
const SHARED_LETTERS: usize = 5;

pub(super) const IS_SUM: &str = "holds the sum of the rows above, but is filled in like a record";
const LACKS_CELLS: &str = "lacks cells that every record has, as a total or a balance does";

#[derive(Default)]
pub(super) struct Ends<'a> {
    /// The first record, if it has no more than a label.
    first: Option<Head<'a>>,
    /// About a record that would be a total or a balance if the table ended with it.
    if_last: Option<Unreadable>,
    /// About a record with gaps that no whole record has followed.
    if_no_whole_record_follows: Option<Unreadable>,
    /// The count of records above the last empty line or heading.
    last_break: usize,
    /// The count of records that a total has confirmed.
    confirmed: usize,
}

impl<'a> Ends<'a> {
    pub(super) fn add_record(&mut self, row: &Row<'a>, evidence: &Evidence, records: &Records, may_ask: bool) {
        let (count, has_one_label) = (records.count(), evidence.has_one_label);
        if count == 0 && may_ask && has_one_label {
            self.first = Some(Head::new(row, records));
        } else if let Some(first) = &mut self.first {
            first.subtract(records.amounts());
        }
        let is_at_break = records.is_at_break();
        if is_at_break {
            self.last_break = count;
        }

        let is_opposite = records.any_amount(Sums::is_opposite_of_sum);
        if !evidence.is_bare() {
            self.if_no_whole_record_follows = None;
        } else if may_ask
            && evidence.lacks == Lacks::WhatAllHave
            && count >= FEWEST_TO_COMPARE
            && !records.layout.are_amounts_guessed
            && records.is_like_balance(row, count, is_at_break || is_opposite)
        {
            self.if_no_whole_record_follows = Some(records.question(&[row], LACKS_CELLS, false));
        }

        let section = evidence.run.filter(|run| run.start == Start::Section);
        let is_sum = section.is_some_and(|run| run.length > 2 || run.length == 2 && has_one_label);
        if may_ask && (is_sum || has_one_label && records.any_amount(Sums::is_near_sum)) {
            self.if_last = Some(records.question(&[row], IS_SUM, false));
        } else if may_ask && is_opposite && !may_balance_journal(row, evidence, records) {
            let why = "holds the sum of the rows above, with the opposite sign";
            self.if_last = Some(records.question(&[row], why, false));
        } else if !records.any_amount(Sums::repeats_last) {
            // The total of a table with one section repeats the total of that section.
            self.if_last = None;
        }
    }

    /// A closing balance adds up like a total when the first record is the opening balance.
    pub(super) fn add_left_out(&mut self, row: &Row, evidence: &Evidence, records: &Records) -> Result<()> {
        let Some(run) = evidence.run else { return Ok(()) };
        (self.if_last, self.confirmed) = (None, records.count());
        let may_be_balance = !evidence.names_group && evidence.label.is_none_or(|label| label == Label::Balance);
        let is_alike = |other: &Row| records.label_of(row).zip(records.label_of(other)).is_some_and(are_of_one_kind);
        match &self.first {
            Some(Head { row: first, .. })
                if may_be_balance
                    && run.length == records.count()
                    && is_alike(first)
                    && !records.last().is_some_and(is_alike) =>
            {
                let why = format!("is named like {}, as an opening balance would be", records.name(row));
                Err(records.question(&[first], &why, false))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn question(self, records: &Records, options: &Options) -> Option<Unreadable> {
        let count = records.count();
        let about_first = self.first.as_ref().filter(|_| count > FEWEST_TO_COMPARE).and_then(|first| {
            let is_sum = count > 3 && first.is_sum();
            let is_balance = !records.layout.are_amounts_guessed
                && records.is_like_balance(&first.row, count - 1, self.last_break == 1);
            let why = if is_sum { IS_SUM_BELOW } else { LACKS_CELLS };
            (is_sum || is_balance).then(|| records.question(&[&first.row], why, false))
        });
        let most = LAST_ROWS.min(count - self.confirmed);
        let about_last = (1..=most).rev().find_map(|length| self.about_last(length, records, options));
        about_first.or(about_last).or(self.if_no_whole_record_follows).or(self.if_last)
    }

    /// Whether the last `length` records are totals of the others, by sign or by kind.
    fn about_last(&self, length: usize, records: &Records, options: &Options) -> Option<Unreadable> {
        let rows: Vec<&Row> = records.recent().iter().skip(records.recent().len().checked_sub(length)?).collect();
        let above = records.recent().iter().rev().nth(length);
        let share_new_label = records.label_of(rows[0]).is_some_and(|label| {
            let is_alike = |row: &Row| row.has_value(label) || records.is_labelled_like(row, Some(label));
            length > 1 && rows.iter().all(|row| is_alike(row)) && !above.is_some_and(is_alike)
        });
        let stands_out = share_new_label || self.last_break + length == records.count();
        let are_totals = records.sums().iter().enumerate().any(|(column, sums)| {
            let amount = |row: &&Row| records.layout.amounts_in(row).nth(column)?.filter(|amount| !amount.is_zero());
            let amounts: Option<Vec<Number>> = rows.iter().map(amount).collect();
            let run = amounts.and_then(|amounts| sums.totalled_by(&amounts));
            run.is_some_and(|run| stands_out || run.has_cents || run.length > 3 * length && run.is_long())
        });
        let why = match length {
            1 => "holds the sum of the amounts of one sign above",
            _ => "and what follows it add up to the rows above, as totals by sign or by currency do",
        };
        let may_ask = !records.layout.are_amounts_guessed && !rows.iter().any(|row| options.keeps(row));
        (are_totals && may_ask).then(|| records.question(&rows, why, false))
    }
}

/// The last line of a journal or a trial balance also cancels all the others.
fn may_balance_journal(row: &Row, evidence: &Evidence, records: &Records) -> bool {
    let dates = |row| records.layout.date_cells(row);
    let is_one_entry = evidence.has_date && records.recent().iter().all(|above| dates(above).eq(dates(row)));
    !evidence.has_one_label || is_one_entry || !records.sums().iter().all(Sums::has_one_sign)
}

/// "Oak" and "Oak Total" are not: a total often repeats the name of a record.
fn are_of_one_kind((one, other): (&str, &str)) -> bool {
    let (one, other) = (one.to_lowercase(), other.to_lowercase());
    let at_start = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let at_end = one.chars().rev().zip(other.chars().rev()).take_while(|(a, b)| a == b).count();
    at_start.max(at_end) >= SHARED_LETTERS && !one.contains(&other) && !other.contains(&one)
}
