//! Tells records from totals and balances. Reading a total doubles a sum, and dropping a payment loses it, so a row is
//! left out only when two kinds of evidence agree. With one kind, the script must say what the row is.
//!
//! Among many records some equal the sum of their neighbours by chance. So the more a row looks like a record, the less
//! likely by chance its run must be.

use super::cell::{Cell, Row};
use super::ends::{Ends, IS_SUM};
use super::evidence::{EARLY_RECORDS, Evidence, Lacks, Records};
use super::labels::Label;
use super::layout::Layout;
use super::leading_totals::LeadingTotals;
use super::left_out::Reason;
use super::options::{Choice, Options};
use super::sums::{Run, Start, Sums};
use super::{Result, Unreadable};

const MAY_BE_CHANCE: &str = "has gaps and holds the sum of the rows above, but a payment could too";

pub(super) struct Totals<'a> {
    options: &'a Options,
    pub(super) records: Records<'a>,
    ends: Ends<'a>,
    leading: LeadingTotals<'a>,
    /// About a row that was left out, and could be a payment unless another total adds up. It is asked if the table
    /// has at least this many records.
    unconfirmed: Option<(Unreadable, usize)>,
    /// The label of the last record that equalled a short section above it. A second such row is no chance.
    coincidence: Option<String>,
    /// About that record, if its section had several rows, with the count of records up to it.
    possible_subtotal: Option<(Unreadable, usize)>,
    /// The script has named a subtotal in `skip=`, so the table is likely to have others.
    has_subtotals: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Record,
    Total(Reason),
    /// `totals="skip"` leaves it out. The text completes a sentence about the row.
    Likely(&'static str),
    /// As likely a record as not, so the script must name it.
    Unclear(&'static str),
}

impl<'a> Totals<'a> {
    pub(super) fn new(layout: Layout, options: &'a Options) -> Self {
        Self {
            options,
            records: Records::new(layout),
            ends: Ends::default(),
            leading: LeadingTotals::default(),
            unconfirmed: None,
            coincidence: None,
            possible_subtotal: None,
            has_subtotals: false,
        }
    }

    /// Why the row is left out. If it is not, the caller passes it to [`Records::add_record`].
    pub(super) fn reason_to_leave_out(&mut self, row: &Row<'a>) -> Result<Option<Reason>> {
        if self.options.skips(row) {
            self.skip(row)?;
            return Ok(Some(Reason::Named));
        }
        if self.options.totals == Some(Choice::Keep) {
            return Ok(None);
        }
        let evidence = self.records.examine(row);
        let is_kept = self.options.keeps(row);
        let verdict = self.verdict(row, &evidence);
        if !is_kept && matches!(verdict, Verdict::Likely(_) | Verdict::Unclear(_)) {
            self.check_possible_subtotal(&evidence)?;
        }
        let reason = match verdict {
            // The name that keeps a payment to "Total" must not keep the table's own total.
            Verdict::Total(reason) if !is_kept || self.is_beyond_doubt(&evidence) => reason,
            Verdict::Likely(_) if !is_kept && self.options.totals == Some(Choice::Skip) => Reason::LikelyTotal,
            Verdict::Likely(why) if !is_kept => return Err(self.question(row, why, true)),
            Verdict::Unclear(why) if !is_kept => return Err(self.question(row, why, false)),
            _ => {
                self.accept(row, &evidence, !is_kept)?;
                return Ok(None);
            }
        };
        if evidence.run.is_none() && self.records.any_amount(Sums::is_half_of_sum) && !evidence.derives_from_totals {
            let problem = format!(
                "{} is half the sum of the rows above, so some of them are totals too. Name those in skip=.",
                self.records.name(row)
            );
            return Err(Unreadable::at(row.place, problem));
        }
        self.note_left_out(row, &evidence)?;
        if evidence.run.is_some() {
            self.unconfirmed = None;
        }
        let is_skipped_as_asked = evidence.run.is_none() && evidence.is_named() && evidence.lacks == Lacks::Date;
        if reason == Reason::Sum && evidence.may_be_chance() {
            self.unconfirmed.get_or_insert((self.records.question(&[row], MAY_BE_CHANCE, false), 0));
        } else if !is_evident(&evidence) && !is_skipped_as_asked && self.unconfirmed.is_none() {
            let why = "looks like a total, but records follow it and no later total agrees";
            self.unconfirmed = Some((self.question(row, why, false), self.records.count() + 1));
        }
        self.leading.add_total();
        self.records.add_total(row);
        Ok(Some(reason))
    }

    /// Once every row is read: the question that only the end of the table raises.
    pub(super) fn finish(self) -> Result<()> {
        if self.options.totals == Some(Choice::Keep) {
            return Ok(());
        }
        let unconfirmed = self.unconfirmed.filter(|(_, fewest)| self.records.count() >= *fewest);
        let pending = unconfirmed.or(self.possible_subtotal.filter(|_| self.has_subtotals));
        pending.map(|(question, _)| question).or(self.ends.question(&self.records, self.options)).map_or(Ok(()), Err)
    }

    /// A row that the script names may show that another row is a total or a balance too.
    fn skip(&mut self, row: &Row<'a>) -> Result<()> {
        let evidence = self.records.examine(row);
        if evidence.has_amount && self.options.totals != Some(Choice::Keep) {
            self.check_possible_subtotal(&evidence)?;
            self.note_left_out(row, &evidence)?;
            self.has_subtotals |= evidence.run.is_some_and(|run| run.length > 1 && run.start == Start::Section);
            self.leading.add_skipped(row, &self.records);
        }
        self.records.add_left_out();
        Ok(())
    }

    fn note_left_out(&mut self, row: &Row, evidence: &Evidence) -> Result<()> {
        // A total that counts the possible subtotal shows it to be a record.
        let (count, length) = (self.records.count(), evidence.run.map_or(0, |run| run.length));
        self.possible_subtotal.take_if(|(_, at)| length > count - *at);
        self.ends.add_left_out(row, evidence, &self.records)
    }

    fn follows_possible_subtotal(&self, run: Run) -> bool {
        self.possible_subtotal.as_ref().is_some_and(|(_, at)| at + run.length == self.records.count())
    }

    /// Asks about the earlier of two subtotals first, or the advice for the later would leave the earlier in.
    fn check_possible_subtotal(&mut self, evidence: &Evidence) -> Result<()> {
        let agrees = evidence.run.map_or(evidence.derives_from_totals, |run| self.follows_possible_subtotal(run));
        self.possible_subtotal.take_if(|_| agrees).map_or(Ok(()), |(question, _)| Err(question))
    }

    fn verdict(&self, row: &Row, evidence: &Evidence) -> Verdict {
        let Evidence { has_date, lacks, label, .. } = *evidence;
        let is_labelled = label.is_some_and(Label::is_total);
        let is_late = self.records.count() > EARLY_RECORDS && !evidence.is_like_last_total;
        match evidence.run {
            _ if evidence.has_formula
                && !has_date
                && (is_labelled || evidence.has_sum_formula && lacks > Lacks::Nothing) =>
            {
                Verdict::Total(Reason::Formula)
            }
            _ if evidence.has_formula => Verdict::Likely("is a formula that adds up its column"),
            _ if !evidence.has_amount => {
                let stands_out = lacks == Lacks::Date || !has_date && self.records.layout.amounts.is_empty();
                if is_labelled && stands_out { Verdict::Likely("looks like a total") } else { Verdict::Record }
            }
            _ if evidence.is_familiar && lacks < Lacks::WhatAllHave && (has_date || !is_labelled) => Verdict::Record,
            _ if is_late && lacks < Lacks::WhatAllHave && !is_labelled => self.verdict_on_looks(row, evidence),
            Some(_) if let Some(verdict) = self.verdict_on_sum(row, evidence) => verdict,
            _ if evidence.derives_from_totals && evidence.has_one_label => {
                match lacks >= Lacks::WhatAllHave && !has_date {
                    true => Verdict::Likely("is worked out from the totals or balances above"),
                    false => Verdict::Unclear("is worked out from the rows above, but is filled in like a record"),
                }
            }
            _ => self.verdict_on_looks(row, evidence),
        }
    }

    /// For a row that holds the sum of a run. `None` where that may well be chance.
    fn verdict_on_sum(&self, row: &Row, evidence: &Evidence) -> Option<Verdict> {
        let Evidence { lacks, label, descriptive, names_group, .. } = *evidence;
        let run = evidence.run?;
        let is_named = evidence.is_named();
        let (is_bare, has_start) = (evidence.is_bare(), run.start < Start::Anywhere);
        let is_conclusive = match run.length {
            1 => is_evident(evidence) || is_named && lacks == Lacks::Date && run.start <= Start::BalancedSection,
            2 => is_named || has_start && (lacks == Lacks::Date || names_group || descriptive == 0),
            _ => is_named || has_start,
        };
        let stands_out = match lacks {
            Lacks::Date => is_bare || label.is_some_and(Label::is_total),
            Lacks::WhatAllHave => is_bare,
            Lacks::WhatMostHave => is_bare && is_named,
            // In a table of names and amounts, a total has no cell to leave empty.
            Lacks::Nothing => {
                let is_word =
                    |(column, cell): &&(_, Cell)| !cell.is_figure() && !self.records.layout.is_amount_column(*column);
                let words = row.cells.iter().filter(is_word).count();
                is_bare && words == 1 && label.is_some_and(|label| label.is_total() || names_group)
            }
        };
        if is_conclusive && stands_out {
            return Some(Verdict::Total(Reason::Sum));
        }
        self.doubt_about_sum(row, evidence, run)
    }

    /// For a row that holds the sum of a run, where that is not enough to leave it out.
    fn doubt_about_sum(&self, row: &Row, evidence: &Evidence, run: Run) -> Option<Verdict> {
        let Evidence { has_date, lacks, label, descriptive, names_group, .. } = *evidence;
        let (is_bare, is_named, has_start) = (evidence.is_bare(), evidence.is_named(), run.start < Start::Anywhere);
        let likely = match evidence.may_be_chance() {
            true => Verdict::Unclear(MAY_BE_CHANCE),
            false => Verdict::Likely("looks like a total, and holds the sum of the rows above"),
        };
        let is_section = run.start == Start::Section;
        let is_second = is_section && self.follows_possible_subtotal(run);
        let is_again = self.records.is_labelled_like(row, self.coincidence.as_deref());
        let is_round = !self.records.any_amount(|_, sum| !run.is_round(sum));
        let is_telling = is_second || is_again || !is_round && (run.has_cents || run.length > 2 || !has_date);
        let may_be_codes = self.records.layout.are_amounts_guessed && !evidence.has_one_label;
        match (lacks, run.length) {
            (Lacks::Date, 1) if is_bare => Some(likely),
            (Lacks::WhatAllHave, 1) if is_bare && names_group => Some(likely),
            (Lacks::WhatAllHave, 1) if is_bare && (is_named || is_section) => {
                Some(Verdict::Unclear("has gaps and the amount of the row above, as the total of one row would"))
            }
            (_, 1) if !has_date && label.is_some_and(Label::is_total) => Some(likely),
            (_, 1) => {
                let is_suspect = is_again || is_second || label.is_some() || names_group || evidence.is_like_last_total;
                (is_section && evidence.has_one_label && is_suspect).then_some(Verdict::Unclear(IS_SUM))
            }
            (Lacks::Nothing, _) if !has_date && label.is_some_and(Label::is_total) => Some(likely),
            (Lacks::Nothing, _)
                if names_group || label.is_some_and(|label| label.is_total() || is_section || !has_date) =>
            {
                Some(Verdict::Unclear(IS_SUM))
            }
            (Lacks::Nothing, _) => {
                let is_whole_run = is_section || run.start == Start::Group && is_bare;
                (is_whole_run && is_telling && !may_be_codes).then_some(Verdict::Unclear(IS_SUM))
            }
            (Lacks::Date | Lacks::WhatAllHave, _) if has_start && (!has_date || descriptive == 1) => Some(likely),
            _ if names_group
                || descriptive <= 1
                || label.is_some_and(Label::is_total)
                || is_section && (label.is_some() || evidence.has_one_label || is_telling && !may_be_codes) =>
            {
                Some(Verdict::Unclear("has gaps, and holds the sum of the rows above"))
            }
            _ => None,
        }
    }

    /// For a row whose amounts show nothing.
    fn verdict_on_looks(&self, row: &Row, evidence: &Evidence) -> Verdict {
        let Evidence { has_date, lacks, label, descriptive, .. } = *evidence;
        let layout = &self.records.layout;
        let is_first_cell = || row.texts().next().is_some_and(|text| Label::of(text).is_some());
        let is_nil = self.records.count() == 0 && !self.records.any_amount(|_, amount| !amount.is_zero());
        let not_the_sum = "looks like a total, but is not the sum of the rows above";
        match label {
            Some(Label::Balance) => return Verdict::Unclear("is named like a balance, not a payment"),
            Some(Label::OnlyTotal | Label::Total) if is_nil && !has_date => return Verdict::Total(Reason::Sum),
            Some(Label::OnlyTotal) => return Verdict::Likely(not_the_sum),
            Some(Label::Total | Label::SectionTotal) if lacks == Lacks::Date => return Verdict::Likely(not_the_sum),
            Some(Label::Total) if !has_date && (descriptive <= 1 || is_first_cell()) => {
                return Verdict::Likely(not_the_sum);
            }
            Some(Label::Total) if lacks == Lacks::WhatAllHave => return Verdict::Unclear(not_the_sum),
            Some(label)
                if descriptive <= 1
                    && (label == Label::SectionTotal || lacks == Lacks::WhatAllHave || evidence.names_group) =>
            {
                return Verdict::Unclear("is named like a total, but is not the sum of the rows above");
            }
            _ => {}
        }
        let is_misspelt = layout.are_dates_read && layout.date_cells(row).any(Cell::has_digit);
        let stands_out = || {
            descriptive <= 1
                || label.is_some()
                || layout.date_cells(row).next().is_some()
                || !self.records.has_code(row)
        };
        match lacks {
            Lacks::Date if !is_misspelt && stands_out() => {
                Verdict::Unclear("has an amount but no date, as a total or a balance does")
            }
            _ => Verdict::Record,
        }
    }

    fn is_beyond_doubt(&self, evidence: &Evidence) -> bool {
        let is_named_and_undated = evidence.is_named() && evidence.lacks == Lacks::Date;
        let length = evidence.run.map_or(0, |run| run.length);
        is_evident(evidence)
            || length > 1 && is_named_and_undated
            || length > 2 && length == self.records.count() && !evidence.may_be_chance()
    }

    /// Notes what the rest of the table may yet show about this record.
    fn accept(&mut self, row: &Row<'a>, evidence: &Evidence, may_ask: bool) -> Result<()> {
        if !evidence.has_amount {
            return Ok(());
        }
        if evidence.run.is_none() && !evidence.is_routine {
            self.records.add_names(row);
        }
        self.ends.add_record(row, evidence, &self.records, may_ask);
        let (count, are_amounts_guessed) = (self.records.count(), self.records.layout.are_amounts_guessed);
        if are_amounts_guessed && !evidence.has_one_label {
            return Ok(());
        }
        self.leading.add_record(row, &self.records, self.options)?;

        let section = evidence.run.filter(|run| may_ask && run.start == Start::Section);
        let Some(run) = section.filter(|_| !evidence.is_familiar && count <= EARLY_RECORDS) else { return Ok(()) };
        // "Rent April" after "Rent March" is the same payment again.
        let is_repeat = |last: &Row| {
            let label = self.records.label_of(last);
            label == self.records.label_of(row) || run.length == 1 && self.records.is_labelled_like(row, label)
        };
        if let Some(label) = self.records.label_of(row).filter(|_| !self.records.last().is_some_and(is_repeat)) {
            self.coincidence = Some(label.into());
            if run.length > 1 || self.has_subtotals {
                self.possible_subtotal = Some((self.question(row, IS_SUM, false), count + 1));
            }
            self.records.break_after_next_record(run);
        }
        Ok(())
    }

    fn question(&self, row: &Row, why: &str, is_likely: bool) -> Unreadable {
        self.records.question(&[row], why, is_likely)
    }
}

/// Whether its formula or its name rules out a payment that only happens to equal the rows above.
fn is_evident(evidence: &Evidence) -> bool {
    evidence.has_formula
        || evidence.derives_from_totals
        || matches!(evidence.label, Some(Label::OnlyTotal | Label::SectionTotal))
        || evidence.is_like_last_total && evidence.run.is_some()
        || evidence.is_named() && evidence.names_group
}
