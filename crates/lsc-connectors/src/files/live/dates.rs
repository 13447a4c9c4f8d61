//! The dates of one column. Whether the day or the month comes first is for the script to say, even when a value shows
//! it: a script that worked on the 13th must not fail on the 12th.

use foldhash::HashMap;
use jiff::civil::Date;
use lsc_vm::wording::quoted;
use lsc_vm::{DateError, DateOrder, WrittenDate};

use super::cell::remedies;
use super::options::Options;
use super::{Place, Unreadable};

const ORDERS: [(DateOrder, &str); 3] = [(DateOrder::Dmy, "dmy"), (DateOrder::Mdy, "mdy"), (DateOrder::Ymd, "ymd")];
/// An earlier year stands for no date, as in `0001-01-01`.
const FIRST_YEAR: i16 = 1_000;
const MOST_KNOWN: usize = 4_096;

/// A spreadsheet that expects the other order turns 03/04 into the wrong date, and leaves 13/04 as text. That shows as
/// a column whose dates of a settled order all have a day up to 12, while the others all have a later one.
#[derive(Debug, Default)]
pub(super) struct Dates {
    maybe_swapped: Option<(Date, Place)>,
    left_as_text: Option<String>,
    is_swap_ruled_out: bool,
    /// The dates in ISO form. A ledger has few dates and many lines.
    known: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Dates {
    /// Gives the date in ISO form. The error is what follows the value in a sentence.
    pub(super) fn read(&mut self, text: &str, options: &Options, place: Place) -> Result<&str, String> {
        if let Some(position) = self.positions.get(text) {
            return Ok(&self.known[*position]);
        }
        if self.known.len() == MOST_KNOWN {
            self.known.clear();
            self.positions.clear();
        }
        let date = self.read_new(text, options, place)?;
        self.positions.insert(text.into(), self.known.len());
        Ok(self.known.push_mut(date.to_string()))
    }

    fn read_new(&mut self, text: &str, options: &Options, place: Place) -> Result<Date, String> {
        let written = WrittenDate::read(text, options.language.as_deref()).map_err(|error| match error {
            DateError::AmbiguousMonth([one, other]) => format!(
                "whose month is not the same in every language. Name the file's, such as language=\"{one}\" or \
                 language=\"{other}\"."
            ),
            DateError::Unreadable => not_a_date(text),
        })?;
        let date = written.order(options.date_order).and_then(|order| written.in_order(order));
        let date = date.filter(|date| date.year() >= FIRST_YEAR).ok_or_else(|| unfit(text, &written, options))?;
        match (written.order(None), date.day() <= 12) {
            (Some(DateOrder::Ymd), true) => {
                self.maybe_swapped = self.maybe_swapped.or((date.day() != date.month()).then_some((date, place)))
            }
            (None, false) => drop(self.left_as_text.get_or_insert_with(|| text.into())),
            _ => self.is_swap_ruled_out = true,
        }
        Ok(date)
    }

    /// Once the whole column is read.
    pub(super) fn doubt(&self, column: &str) -> Option<Unreadable> {
        let ((date, place), text) =
            self.maybe_swapped.zip(self.left_as_text.as_ref()).filter(|_| !self.is_swap_ruled_out)?;
        let problem = format!(
            "{} is {date}, but its day and month may have been swapped: the column has real dates only up to the 12th, \
             and later ones as text, like {}. Import the original file again with the right order of day and month.",
            quoted(column),
            quoted(text),
        );
        Some(Unreadable::at(place, problem))
    }
}

fn unfit(text: &str, written: &WrittenDate, options: &Options) -> String {
    let readings = ORDERS.iter().filter(|_| written.order(None).is_none()).filter_map(|(order, name)| {
        Some(format!("date_order=\"{name}\" for {}", written.in_order(*order)?.strftime("%-d %B %Y")))
    });
    let readings = readings.collect::<Vec<_>>().join(", or ");
    match options.date_order {
        _ if readings.is_empty() => not_a_date(text),
        None => format!("and the order of its day and month is not given. Pass {readings}."),
        Some(_) => format!("which does not fit the date_order given. It would fit {readings}."),
    }
}

fn not_a_date(text: &str) -> String {
    if text.parse::<f64>().is_ok_and(|days| (10_000.0..100_000.0).contains(&days)) {
        return "which looks like a spreadsheet's count of days. Format the column as dates, and save the file again."
            .into();
    }
    format!("which is not a date. {}", remedies(text))
}
