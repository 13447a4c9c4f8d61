//! A date that depends on the day of a schedule's slot, such as `end of last month` or `today - 30 days`.

use jiff::Span;
use jiff::civil::Date;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RelativeDate {
    period: Period,
    /// From the period that holds the slot.
    periods_later: i32,
    is_end: bool,
    days_later: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Period {
    Day,
    /// From Monday.
    Week,
    /// A month, a quarter or a year.
    Months(i8),
}

impl RelativeDate {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace('+', " + ").replace('-', " - ");
        let words: Vec<&str> = text.split_whitespace().collect();
        let (words, days_later) = match &words[..] {
            [start @ .., "+", count, "day" | "days"] => (start, count.parse().ok()?),
            [start @ .., "-", count, "day" | "days"] => (start, -count.parse::<i16>().ok()?),
            words => (words, 0),
        };
        let place =
            |word: &str, names: [&str; 3]| (-1..).zip(names).find(|(_, name)| *name == word).map(|found| found.0);
        let (period, periods_later, is_end) = match words {
            [day] => (Period::Day, place(day, ["yesterday", "today", "tomorrow"])?, false),
            [edge @ ("start" | "end"), "of", which, period] => {
                let period = match *period {
                    "week" => Period::Week,
                    "month" => Period::Months(1),
                    "quarter" => Period::Months(3),
                    "year" => Period::Months(12),
                    _ => return None,
                };
                (period, place(which, ["last", "this", "next"])?, *edge == "end")
            }
            _ => return None,
        };
        Some(Self { period, periods_later, is_end, days_later })
    }

    /// `None` outside the calendar.
    pub fn on(self, day: Date) -> Option<Date> {
        let days = |count: i32| Span::new().days(count);
        // A period ends on the day before the next one starts.
        let periods = self.periods_later + i32::from(self.is_end);
        let start = match self.period {
            Period::Day => day.checked_add(days(periods)),
            Period::Week => day.checked_add(days(7 * periods - i32::from(day.weekday().to_monday_zero_offset()))),
            Period::Months(length) => {
                let months = i32::from(length) * periods - i32::from((day.month() - 1) % length);
                day.first_of_month().checked_add(Span::new().months(months))
            }
        };
        start.ok()?.checked_add(days(i32::from(self.days_later) - i32::from(self.is_end))).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_worked_out_from_the_day_of_the_slot() {
        for (words, slot, expected) in [
            ("end of last month", "2028-03-31", Some("2028-02-29")),
            ("End of last month", "2027-01-01", Some("2026-12-31")),
            ("start of last month", "2027-01-31", Some("2026-12-01")),
            ("end of this quarter", "2027-05-15", Some("2027-06-30")),
            ("start of last quarter", "2027-03-31", Some("2026-10-01")),
            ("end of next year", "2027-12-31", Some("2028-12-31")),
            ("start of this week", "2027-01-03", Some("2026-12-28")),
            ("end of last week - 2 days", "2027-01-04", Some("2027-01-01")),
            ("yesterday", "2027-03-01", Some("2027-02-28")),
            ("today+1 day", "2027-03-31", Some("2027-04-01")),
            ("last month", "2027-03-01", None),
            ("today - -3 days", "2027-03-01", None),
            ("today + 99999999 days", "2027-03-01", None),
            ("end of next year", "9999-03-01", None),
        ] {
            let date = RelativeDate::parse(words).and_then(|date| date.on(slot.parse().unwrap()));
            assert_eq!(date.map(|date| date.to_string()).as_deref(), expected, "{words}");
        }
    }
}
