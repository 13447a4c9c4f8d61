//! Totals that stand above their rows: one at the top of the table, or one at the head of each group.

use lsc_vm::Number;

use super::cell::Row;
use super::evidence::Records;
use super::options::Options;
use super::sums::{Run, Start};
use super::{Result, Unreadable};

/// Any of these first records may head a group, since a grand total may stand above the first group.
const FIRST_RECORDS: usize = 3;
/// Among this many, so may any record after an empty line or a heading.
const EARLY_RECORDS: usize = 100;
pub(super) const IS_SUM_BELOW: &str = "holds the sum of the rows below";

#[derive(Default)]
pub(super) struct LeadingTotals<'a> {
    heads: Vec<Head<'a>>,
    /// The last row completed a group, so the next may head another.
    is_after_group: bool,
    /// The script has named the head of a group in `skip=`.
    has_groups: bool,
    /// About a head whose round amounts may add up by chance. A second group is no chance.
    first_group: Option<Unreadable>,
}

/// A row that the rows after it may add up to.
pub(super) struct Head<'a> {
    pub(super) row: Row<'a>,
    /// Its amounts that are not zero, less those of the later records.
    rest: Vec<Option<Number>>,
    run: Run,
}

impl<'a> Head<'a> {
    /// For the row that was examined last.
    pub(super) fn new(row: &Row<'a>, records: &Records) -> Self {
        let rest = records.amounts().iter().map(|amount| amount.filter(|amount| !amount.is_zero())).collect();
        Self { row: row.clone(), rest, run: Run { length: 0, start: Start::Section, has_cents: false } }
    }

    /// Says whether the record has the columns and signs of the head, and leaves room in its amounts.
    pub(super) fn subtract(&mut self, amounts: &[Option<Number>]) -> bool {
        let mut fits = true;
        self.run.length += usize::from(amounts.iter().flatten().any(|amount| !amount.is_zero()));
        for (rest, amount) in self.rest.iter_mut().zip(amounts) {
            let Some(amount) = amount.filter(|amount| !amount.is_zero()) else { continue };
            fits &= rest.is_some_and(|rest| amount.is_negative() == rest.is_negative() && amount.abs() <= rest.abs());
            self.run.has_cents |= !amount.is_whole();
            *rest = rest.and_then(|rest| rest.minus(amount).ok());
        }
        fits && self.run.length < EARLY_RECORDS
    }

    pub(super) fn is_sum(&self) -> bool {
        self.rest.iter().any(Option::is_some) && self.rest.iter().flatten().all(|rest| rest.is_zero())
    }
}

impl<'a> LeadingTotals<'a> {
    /// For a row with an amount that `skip=` names.
    pub(super) fn add_skipped(&mut self, row: &Row<'a>, records: &Records) {
        (self.heads, self.is_after_group) = (vec![Head::new(row, records)], false);
    }

    /// No group reaches over a total.
    pub(super) fn add_total(&mut self) {
        self.heads.clear();
    }

    pub(super) fn add_record(&mut self, row: &Row<'a>, records: &Records, options: &Options) -> Result<()> {
        self.heads.retain_mut(|head| head.subtract(records.amounts()));
        let follows_group = std::mem::take(&mut self.is_after_group);
        if let Some(position) = self.heads.iter().position(Head::is_sum) {
            let head = std::mem::take(&mut self.heads).swap_remove(position);
            self.is_after_group = true;
            return self.add_group(&head, records, options);
        }
        let starts_section = records.count() < EARLY_RECORDS && records.is_at_break();
        // After a head that was skipped, a break only starts the rows of its group.
        let is_in_group = self.heads.first().is_some_and(|head| options.skips(&head.row));
        if follows_group || !is_in_group && (starts_section || records.count() < FIRST_RECORDS) {
            self.heads.push(Head::new(row, records));
        }
        Ok(())
    }

    fn add_group(&mut self, head: &Head, records: &Records, options: &Options) -> Result<()> {
        if options.keeps(&head.row) || head.run.length == 1 && !self.has_groups {
            return Ok(());
        }
        self.first_group.take().map_or(Ok(()), Err)?;
        if options.skips(&head.row) {
            self.has_groups = true;
            return Ok(());
        }
        let question = records.question(&[&head.row], IS_SUM_BELOW, false);
        if self.has_groups || !records.layout.amounts_in(&head.row).flatten().all(|sum| head.run.is_round(sum)) {
            return Err(question);
        }
        self.first_group = Some(question);
        Ok(())
    }
}
