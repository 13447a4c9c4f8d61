//! What sets a row apart from the records above it. `totals` decides what follows from that.

use std::collections::VecDeque;

use foldhash::HashSet;
use lsc_vm::Number;
use lsc_vm::wording::quoted;

use super::Unreadable;
use super::cell::{Cell, Mark, Row};
use super::labels::Label;
use super::layout::Layout;
use super::options::Options;
use super::sums::{Run, Start, Sums};

/// Totals that are filled in like records show themselves early. After this many records, such a row is only chance,
/// unless it is labelled or is the last.
pub(super) const EARLY_RECORDS: usize = 5_000;
const RECENT_HEADINGS: usize = 8;
/// How many totals, such as one for each currency, are looked for at the end of a table.
pub(super) const LAST_ROWS: usize = 4;
const MOST_NAMES: usize = 10_000;

/// What the records so far have in common, and what they add up to.
pub(super) struct Records<'a> {
    pub(super) layout: Layout,
    /// Of those that have an amount.
    count: usize,
    /// One for each of the layout's usual columns.
    fills: Vec<Fill>,
    /// One for each of the layout's columns of amounts.
    sums: Vec<Sums>,
    /// The last records, with the newest at the back.
    recent: VecDeque<Row<'a>>,
    /// The texts of records that were no sum of anything.
    names: HashSet<String>,
    headings: VecDeque<String>,
    /// The label of the last total, without the name of its group. It may be empty.
    last_total: Option<String>,
    /// Of the row that was examined last.
    amounts: Vec<Option<Number>>,
    changed: Vec<bool>,
    /// The run that the next record equals, if it may yet prove to be a subtotal.
    pending_subtotal: Option<Run>,
    /// The count of records above the last empty line, heading or row that was left out.
    last_break: usize,
}

#[derive(Clone, Copy, Default)]
struct Fill {
    filled: usize,
    with_digit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lacks {
    Nothing,
    WhatMostHave,
    WhatAllHave,
    /// In a table whose records have dates.
    Date,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Evidence {
    pub(super) has_amount: bool,
    pub(super) has_date: bool,
    /// An amount of it is a formula that adds up its own column.
    pub(super) has_formula: bool,
    /// That formula calls `SUM` or the like. Other arithmetic may be how a payment was worked out.
    pub(super) has_sum_formula: bool,
    pub(super) lacks: Lacks,
    /// How many dates, names and references it has.
    pub(super) descriptive: usize,
    /// Only one cell besides its date describes it, and that is no code of the kind that every record has.
    pub(super) has_one_label: bool,
    /// The rows above whose sum it holds.
    pub(super) run: Option<Run>,
    pub(super) derives_from_totals: bool,
    pub(super) label: Option<Label>,
    /// It repeats the name of the rows above or of their heading, as "Rent total" does.
    pub(super) names_group: bool,
    /// An ordinary record above has the same label.
    pub(super) is_familiar: bool,
    /// It is labelled like the last total.
    pub(super) is_like_last_total: bool,
    /// It comes late in a table that has had no total, is filled in like a record, and is not named like a total or a
    /// balance. Only the sum of its whole section could make it anything else, so no other run was looked for.
    pub(super) is_routine: bool,
}

impl Evidence {
    /// By a word that is known, or like the last total.
    pub(super) fn is_named(&self) -> bool {
        self.label.is_some() || self.is_like_last_total
    }

    /// Only its amount speaks against its name, and a payment could have that amount by chance.
    pub(super) fn may_be_chance(&self) -> bool {
        let has_other_sign = self.is_named() || self.names_group || self.has_formula || self.derives_from_totals;
        !has_other_sign && self.descriptive > 0 && !self.run.is_some_and(Run::is_long)
    }

    /// It has a label and amounts, and nothing else.
    pub(super) fn is_bare(&self) -> bool {
        self.has_one_label && !self.has_date
    }
}

impl<'a> Records<'a> {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            count: 0,
            fills: vec![Fill::default(); layout.usual.len()],
            sums: layout.amounts.iter().map(|_| Sums::new(layout.usual.len())).collect(),
            recent: VecDeque::new(),
            names: HashSet::default(),
            headings: VecDeque::new(),
            last_total: None,
            amounts: Vec::new(),
            changed: Vec::new(),
            pending_subtotal: None,
            last_break: 0,
            layout,
        }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn last(&self) -> Option<&Row<'a>> {
        self.recent.back()
    }

    pub(super) fn recent(&self) -> &VecDeque<Row<'a>> {
        &self.recent
    }

    pub(super) fn is_at_break(&self) -> bool {
        self.count > 0 && self.count == self.last_break
    }

    pub(super) fn sums(&self) -> &[Sums] {
        &self.sums
    }

    /// The methods below that ask about amounts, or add a row, take this row's amounts.
    pub(super) fn examine(&mut self, row: &Row) -> Evidence {
        self.amounts.clear();
        self.amounts.extend(self.layout.amounts_in(row));
        let has_date = self.layout.has_date(row);
        let lacks = match self.layout.dates.is_empty() || has_date {
            true => self.gaps(row).max().unwrap_or(Lacks::Nothing),
            false => Lacks::Date,
        };
        let descriptive = self.layout.descriptive(row).count();
        let is_settled = self.count > EARLY_RECORDS && self.last_total.is_none();
        let is_routine = is_settled && lacks < Lacks::WhatAllHave && descriptive > 1 && !Label::may_be_in(row);
        let label = if is_routine { None } else { Label::find(row).map(|(label, _)| label) };
        let run = match lacks {
            _ if is_routine && !self.any_amount(Sums::is_sum_of_section) => None,
            Lacks::Date | Lacks::WhatAllHave if descriptive <= 1 => self.run_of_any_amount(Start::Anywhere),
            _ if label.is_some_and(|label| label.is_total() || lacks >= Lacks::WhatAllHave) => {
                self.run_of_any_amount(Start::Anywhere)
            }
            _ if label.is_some() => self.run_of_any_amount(Start::Group),
            Lacks::Nothing => self.run_of_every_amount(),
            _ => self.run_of_any_amount(Start::Group),
        };
        let derives_from_totals = self.any_amount(Sums::derives_from_totals);
        let is_suspect = run.is_some() || label.is_some() || derives_from_totals;
        let has_mark = |wanted| row.marks.iter().any(|(at, mark)| *mark == wanted && self.layout.is_amount_column(*at));
        Evidence {
            has_amount: self.amounts.iter().any(Option::is_some),
            has_date,
            has_formula: has_mark(Mark::Sum) || has_mark(Mark::Arithmetic),
            has_sum_formula: has_mark(Mark::Sum),
            lacks,
            descriptive,
            has_one_label: descriptive <= 1 + usize::from(has_date) && (self.count < 2 || !self.has_code(row)),
            run,
            derives_from_totals,
            label,
            is_routine,
            names_group: is_suspect && self.names_group(row),
            is_familiar: is_suspect && self.label_of(row).is_some_and(|label| self.names.contains(label)),
            is_like_last_total: is_suspect && self.is_labelled_like(row, self.last_total.as_deref()),
        }
    }

    /// How usual each cell is that the row lacks. A word where every record has a code or a date is no such cell.
    fn gaps(&self, row: &Row) -> impl Iterator<Item = Lacks> {
        self.layout.usual.iter().zip(&self.fills).filter_map(|(column, fill)| match row.cell(*column) {
            _ if self.count == 0 => None,
            None if fill.filled == self.count => Some(Lacks::WhatAllHave),
            None => (2 * fill.filled >= self.count).then_some(Lacks::WhatMostHave),
            Some(cell) => {
                let needs_digit = self.count > 1 && fill.with_digit == self.count;
                let is_word = || !cell.has_digit() && cell.text().contains(char::is_alphabetic);
                (needs_digit && is_word() && !self.layout.is_amount_column(*column)).then_some(Lacks::WhatAllHave)
            }
        })
    }

    /// Whether it has a code of its own, such as an invoice number, in a column where every record has one.
    pub(super) fn has_code(&self, row: &Row) -> bool {
        let coded = self.layout.usual.iter().zip(&self.fills).filter(|(_, fill)| fill.with_digit == self.count);
        let mut columns = coded.map(|(column, _)| *column);
        columns.any(|column| {
            let is_new = |cell| self.last().is_none_or(|last| last.cell(column) != Some(cell));
            self.layout.describes(column)
                && !self.layout.dates.contains(&column)
                && row.cell(column).is_some_and(|cell| cell.has_digit() && !cell.text().contains(' ') && is_new(cell))
        })
    }

    /// Whether it lacks a cell that all `others` have, and shows one more sign of a balance. One empty cell alone is
    /// common among records. `is_set_apart` is such a sign that the caller has seen.
    pub(super) fn is_like_balance(&self, row: &Row, others: usize, is_set_apart: bool) -> bool {
        let lacks = |(column, fill): &(&usize, &Fill)| {
            let has_cell = row.cell(**column).is_some_and(|cell| cell.has_digit() || fill.with_digit < others);
            fill.filled == others && !has_cell
        };
        let columns = self.layout.usual.iter().zip(&self.fills);
        let gaps: Vec<_> =
            columns.filter(|(column, _)| !self.layout.is_amount_column(**column)).filter(lacks).collect();
        let [(column, fill)] = gaps[..] else { return !gaps.is_empty() };
        // Records lack a code more seldom than they lack a memo.
        let factor = if fill.with_digit == others { 1 } else { 3 };
        let mut amounts = self.sums.iter().zip(self.layout.amounts_in(row));
        is_set_apart
            || row.cell(*column).is_some()
            || Label::find(row).is_some()
            || amounts.any(|(sums, amount)| amount.is_some_and(|amount| sums.exceeds_others(amount, factor)))
    }

    pub(super) fn any_amount(&self, test: impl Fn(&Sums, Number) -> bool) -> bool {
        self.compared().any(|(sums, amount)| test(sums, amount))
    }

    pub(super) fn amounts(&self) -> &[Option<Number>] {
        &self.amounts
    }

    fn compared(&self) -> impl Iterator<Item = (&Sums, Number)> {
        self.sums.iter().zip(&self.amounts).filter_map(|(sums, amount)| Some((sums, (*amount)?)))
    }

    /// One column is enough, since a rate or a balance is not summed. A zero counts only if all are zero.
    fn run_of_any_amount(&self, worst: Start) -> Option<Run> {
        let are_all_zero = self.compared().all(|(_, amount)| amount.is_zero());
        let counted = self.compared().filter(|(_, amount)| are_all_zero || !amount.is_zero());
        counted.filter_map(|(sums, amount)| sums.run(amount, worst)).min_by_key(|run| (run.length == 1, run.start))
    }

    fn run_of_every_amount(&self) -> Option<Run> {
        let run = self.run_of_any_amount(Start::Group)?;
        let fits = |(sums, amount): (&Sums, Number)| {
            amount.is_zero() || sums.repeats_last(amount) || sums.run(amount, Start::Group).is_some()
        };
        (self.any_amount(|_, amount| !amount.is_zero()) && self.compared().all(fits)).then_some(run)
    }

    fn names_group(&self, row: &Row) -> bool {
        let names = self.last().into_iter().flat_map(|last| self.layout.descriptive(last)).map(|(_, cell)| cell.text());
        let mut names = names.chain(self.headings.iter().map(Into::into)).filter(|name| name.len() > 2);
        let Some(label) = self.label_of(row) else { return false };
        let is_around = |rest: Option<&str>| rest.is_some_and(|rest| !rest.trim().is_empty());
        names.any(|name| {
            Label::of(&name).is_none()
                && (is_around(label.strip_prefix(&*name).filter(|rest| rest.starts_with([' ', ':'])))
                    || is_around(label.strip_suffix(&*name).filter(|rest| rest.ends_with([' ', ':']))))
        })
    }

    /// Whether its label and the other share a first or last word.
    pub(super) fn is_labelled_like(&self, row: &Row, other: Option<&str>) -> bool {
        let label = self.label_of(row).unwrap_or_default();
        fn ends(text: &str) -> [Option<&str>; 2] {
            [text.split(' ').next(), text.rsplit(' ').next()]
        }
        other.is_some_and(|other| ends(other).iter().any(|word| ends(label).contains(word)))
    }

    /// The text that best names the row.
    pub(super) fn label_of<'r>(&self, row: &'r Row) -> Option<&'r str> {
        let above = self.recent.iter().rfind(|above| above.place.1 < row.place.1);
        let is_new = |column: usize, cell| above.is_none_or(|above| above.cell(column) != Some(cell));
        let texts = self.layout.descriptive(row).filter_map(|(column, cell)| match cell {
            Cell::Text(text) if !cell.is_figure() => Some(((is_new(*column, cell), text.len()), text.as_ref())),
            _ => None,
        });
        Label::find(row).map(|(_, text)| text).or_else(|| Some(texts.max_by_key(|(rank, _)| *rank)?.1))
    }

    /// The advice names the rows by a value of each, unless that would also leave out the record above them.
    pub(super) fn question(&self, rows: &[&Row], why: &str, is_likely: bool) -> Unreadable {
        let mut values: Vec<String> = Vec::new();
        for row in rows {
            if !values.iter().any(|value| row.has_value(value)) {
                values.extend(self.label_of(row).map(Into::into).or_else(|| Some(row.cells.last()?.1.text().into())));
            }
        }
        let above = self.recent.iter().rfind(|above| above.place.1 < rows[0].place.1);
        let is_shared = above.is_some_and(|above| values.iter().any(|value| above.has_value(value)));
        let list = Options::list_of(&values);
        let leave_out = match (is_likely, is_shared) {
            (true, _) => "pass totals=\"skip\" to leave such rows out".into(),
            (false, false) => format!("pass skip={list} to leave out every row with that value"),
            (false, true) => "remove it from the file".into(),
        };
        let problem =
            format!("{} {why}. If it is a record, pass keep={list}. If not, {leave_out}.", self.name(rows[0]));
        Unreadable::at(rows[0].place, problem)
    }

    pub(super) fn name(&self, row: &Row) -> String {
        self.label_of(row).map_or("This row".into(), quoted)
    }

    pub(super) fn add_record(&mut self, row: Row<'a>) {
        let subtotal = self.pending_subtotal.take();
        if subtotal.is_some_and(|run| run.length > 1) {
            self.sums.iter_mut().for_each(Sums::add_possible_subtotal);
        }
        if self.amounts.iter().all(Option::is_none) && row.cells.len() == 1 {
            self.add_heading(&row);
        } else if self.amounts.iter().any(Option::is_some) {
            self.count += 1;
            self.changed.clear();
            for (column, fill) in self.layout.usual.iter().zip(&mut self.fills) {
                let cell = row.cell(*column);
                fill.filled += usize::from(cell.is_some());
                // It only matters whether all the records, or all but one, have a digit there.
                fill.with_digit += usize::from(fill.with_digit + 2 >= self.count && cell.is_some_and(Cell::has_digit));
                // Reports often name a group only in its first row.
                self.changed.push(cell.is_some() && cell != self.recent.back().and_then(|last| last.cell(*column)));
            }
            self.sums.iter_mut().zip(&self.amounts).for_each(|(sums, amount)| sums.add(*amount, &self.changed));
        }
        if self.recent.len() == LAST_ROWS {
            self.recent.pop_front();
        }
        self.recent.push_back(row);
        if subtotal.is_some() {
            self.sums.iter_mut().for_each(Sums::add_break);
        }
    }

    /// For a record that may yet prove to be a subtotal, so that the next subtotal is found.
    pub(super) fn break_after_next_record(&mut self, run: Run) {
        self.pending_subtotal = Some(run);
    }

    pub(super) fn add_names(&mut self, row: &Row) {
        for (_, cell) in self.layout.descriptive(row) {
            if let Cell::Text(text) = cell
                && self.names.len() < MOST_NAMES
                && !cell.is_figure()
                && !self.names.contains(text.as_ref())
            {
                self.names.insert(text.to_string());
            }
        }
    }

    pub(super) fn add_total(&mut self, row: &Row) {
        let names = || self.last().into_iter().flat_map(Row::texts).chain(self.headings.back().map(String::as_str));
        let is_own = |word: &&str| !names().any(|name| name.split(' ').any(|other| other == *word));
        let words: Vec<&str> = self.label_of(row).unwrap_or_default().split(' ').filter(is_own).collect();
        self.last_total = Some(words.join(" "));
        self.add_left_out();
    }

    pub(super) fn add_left_out(&mut self) {
        self.last_break = self.count;
        self.sums.iter_mut().zip(&self.amounts).for_each(|(sums, amount)| sums.add_left_out(*amount));
    }

    pub(super) fn add_heading(&mut self, row: &Row) {
        if self.headings.len() == RECENT_HEADINGS {
            self.headings.pop_front();
        }
        self.headings.extend(row.texts().next().map(String::from));
        self.add_break();
    }

    pub(super) fn add_break(&mut self) {
        self.last_break = self.count;
        self.sums.iter_mut().for_each(Sums::add_break);
    }
}
