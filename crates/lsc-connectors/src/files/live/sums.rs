//! The running sum of one column, and whether an amount is the sum of a run of rows that ends just above it.
//!
//! Such a run exists if the running sum once was the present sum less the amount. So each row costs a fixed amount of
//! work, however long the runs are.

use std::collections::{HashMap, VecDeque};

use lsc_vm::Number;

/// How far back a run may start where nothing in the table marks its start.
const RECENT_ROWS: usize = 100;
const RECENT_TOTALS: usize = 8;

#[derive(Default)]
pub(super) struct Sums {
    now: Position,
    /// Where the present run started: the table, the rows after the last total, and those after the last break.
    starts: [Position; 3],
    /// Whether the sum has since come back to each of `starts`, as that of a journal does after each entry.
    has_balanced: [bool; 3],
    /// Every earlier break, by the running sum there.
    breaks: HashMap<Number, Position>,
    /// For each of the usual columns, where its value last changed.
    groups: Vec<Position>,
    recent: VecDeque<Position>,
    last_amount: Option<Number>,
    totals: VecDeque<Number>,
    /// Just above the last record that equalled the section above it.
    possible_subtotal: Option<Position>,
    /// The two greatest amounts, without their signs.
    largest: [Number; 2],
    /// Of the positive amounts alone.
    positives: Position,
}

#[derive(Clone, Copy, Default)]
struct Position {
    sum: Number,
    /// Of the amounts that are not zero.
    count: usize,
    with_cents: usize,
}

impl Position {
    fn with(self, amount: Number, has_cents: bool) -> Self {
        Self {
            sum: self.sum.plus(amount).unwrap_or_default(),
            count: self.count + 1,
            with_cents: self.with_cents + usize::from(has_cents),
        }
    }

    fn without(self, amount: Number) -> Self {
        Self {
            sum: self.sum.minus(amount).unwrap_or_default(),
            count: self.count.saturating_sub(1),
            with_cents: self.with_cents.saturating_sub(usize::from(!amount.is_whole())),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub(super) length: usize,
    pub(super) start: Start,
    pub(super) has_cents: bool,
}

impl Run {
    /// Whether it is too long, or its amounts too odd, for a payment to equal its sum by chance.
    pub(super) fn is_long(self) -> bool {
        self.length >= if self.has_cents { 3 } else { 6 }
    }

    /// A few round or small amounts often add up to another.
    pub(super) fn is_round(self, sum: Number) -> bool {
        let is_round = sum.to_clamped_whole().is_some_and(|sum| sum % 5 == 0 || (-100..100).contains(&sum));
        is_round && !self.has_cents && !self.is_long()
    }
}

/// Where a run starts. Each is likelier by chance than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Start {
    /// At the top of the table, or at the last total, heading or empty line.
    Section,
    /// The same, but its sum has been zero since.
    BalancedSection,
    /// Where a column took its present value.
    Group,
    EarlierSection,
    Anywhere,
}

impl Sums {
    pub(super) fn new(usual_columns: usize) -> Self {
        Self { groups: vec![Position::default(); usual_columns], ..Self::default() }
    }

    /// `changed` says for each usual column whether this record's value differs from the last one's.
    pub(super) fn add(&mut self, amount: Option<Number>, changed: &[bool]) {
        for (group, _) in self.groups.iter_mut().zip(changed).filter(|(_, changed)| **changed) {
            *group = self.now;
        }
        self.last_amount = amount;
        let Some(amount) = amount.filter(|amount| !amount.is_zero()) else { return };
        if self.recent.len() == RECENT_ROWS {
            self.recent.pop_front();
        }
        self.recent.push_back(self.now);
        let has_cents = !amount.is_whole();
        self.now = self.now.with(amount, has_cents);
        if !amount.is_negative() {
            self.positives = self.positives.with(amount, has_cents);
        }
        let [first, second] = self.largest;
        if amount.abs() > second {
            self.largest = [first.max(amount.abs()), first.min(amount.abs())];
        }
        for (start, has_balanced) in self.starts.iter().zip(&mut self.has_balanced) {
            *has_balanced |= start.sum == self.now.sum;
        }
    }

    /// At an empty line or a heading.
    pub(super) fn add_break(&mut self) {
        (self.starts[2], self.has_balanced[2]) = (self.now, false);
        self.breaks.insert(self.now.sum, self.now);
    }

    /// Just before that record is added.
    pub(super) fn add_possible_subtotal(&mut self) {
        self.possible_subtotal = Some(self.now);
    }

    /// A row that is left out may be a total of the rows above, or a balance that a later total includes.
    pub(super) fn add_left_out(&mut self, amount: Option<Number>) {
        self.add_break();
        (self.starts[1], self.has_balanced[1], self.possible_subtotal) = (self.now, false, None);
        let Some(amount) = amount else { return };
        if self.totals.len() == RECENT_TOTALS {
            self.totals.pop_front();
        }
        self.totals.push_back(amount);
    }

    /// Whether [`Sums::run`] may find a run that starts a section.
    pub(super) fn is_sum_of_section(&self, amount: Number) -> bool {
        self.now.sum.minus(amount).is_ok_and(|wanted| self.starts.iter().any(|start| start.sum == wanted))
    }

    /// The run whose start is the least likely by chance, among those that start no worse than `worst`.
    pub(super) fn run(&self, amount: Number, worst: Start) -> Option<Run> {
        let wanted = self.now.sum.minus(amount).ok()?;
        let at = |position: &Position, start| {
            let (length, has_cents) = (self.now.count - position.count, self.now.with_cents > position.with_cents);
            (length > 0 && position.sum == wanted).then_some(Run { length, start, has_cents })
        };
        let section = self.starts.iter().zip(self.has_balanced).rev().find_map(|(position, has_balanced)| {
            at(position, if has_balanced { Start::BalancedSection } else { Start::Section })
        });
        let tries = |start| (worst >= start).then_some(start);
        section
            .filter(|run| run.start <= worst)
            .or_else(|| self.groups.iter().find_map(|group| at(group, tries(Start::Group)?)))
            .or_else(|| tries(Start::EarlierSection).and_then(|start| at(self.breaks.get(&wanted)?, start)))
            .or_else(|| {
                tries(Start::Anywhere).and_then(|start| self.recent.iter().rev().find_map(|row| at(row, start)))
            })
    }

    /// Whether it is made of rows that were left out, like a profit from two totals, or a closing balance from the
    /// opening balance and the rows since.
    pub(super) fn derives_from_totals(&self, amount: Number) -> bool {
        let subtotal = self.possible_subtotal.filter(|above| self.now.count > above.count + 1 && !amount.is_zero());
        if subtotal.is_some_and(|above| self.now.sum.minus(above.sum) == Ok(amount)) {
            return true;
        }
        let Some(last) = self.totals.back().copied().filter(|total| !total.is_zero() && !amount.is_zero()) else {
            return false;
        };
        if self.now.count > self.starts[1].count {
            return self.now.sum.minus(self.starts[1].sum).and_then(|since| since.plus(last)) == Ok(amount);
        }
        let mut earlier = self.totals.iter().rev().skip(1).filter(|total| !total.is_zero());
        earlier.any(|total| [total.minus(last), total.plus(last)].contains(&Ok(amount)))
    }

    /// Whether it misses the sum of the whole column only by rounding.
    pub(super) fn is_near_sum(&self, amount: Number) -> bool {
        let is_small = |gap: Number| Number::new(3, 2).is_ok_and(|most| gap.abs() <= most);
        self.now.count > 2 && amount.abs() > Number::whole(10) && self.now.sum.minus(amount).is_ok_and(is_small)
    }

    /// Whether the column adds up to twice this, as it does when subtotals have been taken for records.
    pub(super) fn is_half_of_sum(&self, amount: Number) -> bool {
        self.now.count > 2 && !amount.is_zero() && amount.plus(amount) == Ok(self.now.sum)
    }

    /// Whether it brings the column to zero for the first time, as a total with the opposite sign does.
    pub(super) fn is_opposite_of_sum(&self, amount: Number) -> bool {
        let is_long = self.now.count > 2 || self.now.count == 2 && self.now.with_cents > 0;
        is_long && !self.has_balanced[0] && -amount == self.now.sum
    }

    pub(super) fn has_one_sign(&self) -> bool {
        [0, self.now.count].contains(&self.positives.count)
    }

    /// Whether it is more than `factor` times the size of every other amount.
    pub(super) fn exceeds_others(&self, amount: Number, factor: i64) -> bool {
        let other = self.largest[usize::from(self.largest[0] == amount.abs())];
        other.times(Number::whole(factor)).is_ok_and(|limit| amount.abs() > limit)
    }

    /// The rows above the last ones, if the last ones are their totals: by sign, or by a kind such as the currency.
    pub(super) fn totalled_by(&self, last: &[Number]) -> Option<Run> {
        let above = last.iter().fold(self.now, |position, amount| position.without(*amount));
        let last_positives = last.iter().filter(|amount| !amount.is_negative());
        let positives = last_positives.fold(self.positives, |position, amount| position.without(*amount));
        let (negatives, negative_count) =
            (above.sum.minus(positives.sum).ok()?, above.count.saturating_sub(positives.count));
        let are_by_sign = match last {
            _ if positives.count == 0 || negative_count == 0 => false,
            // Where the rows above cancel out, either side may be paid again.
            [_] if above.sum.is_zero() => false,
            [only] => *only == positives.sum && positives.count > 1 || *only == negatives && negative_count > 1,
            [first, ..] => {
                let sides = [positives.sum, negatives.abs()];
                sides.contains(&first.abs()) && sides.iter().all(|side| last.iter().any(|own| own.abs() == *side))
            }
            [] => false,
        };
        let are_parts = last.len() > 1 && !above.sum.is_zero() && self.now.sum.minus(above.sum) == Ok(above.sum);
        let run = Run { length: above.count, start: Start::Section, has_cents: above.with_cents > 0 };
        (above.count > 2 && (are_by_sign || are_parts && above.count > last.len())).then_some(run)
    }

    /// A row of totals may repeat a running balance.
    pub(super) fn repeats_last(&self, amount: Number) -> bool {
        self.last_amount == Some(amount)
    }
}
