//! Functions of dates.

use jiff::civil::Date;

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::dates::{self, MONTHS, to_value, two_digits};
use crate::written_date::{self, Refusal};
use crate::{Fault, Result, Value};

const DATE: Param = Param::new("d", Type::Date);
const BETWEEN: &[Param] = &[Param::new("a", Type::Date), Param::new("b", Type::Date)];

const fn signature(name: &'static str, params: &'static [Param], returns: Type, doc: &'static str) -> Signature {
    Signature { name, group: Group::Dates, params, returns, doc }
}

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: signature(
            "today",
            &[],
            Type::Date,
            "The date on which the run started, in the configured time zone.",
        ),
        flow: Flow::Scalar,
        example: "today() == date(today())",
        run: |call| Ok(to_value(call.context.today)),
    },
    Builtin {
        signature: signature("run_started_at", &[], Type::Text, "The moment at which the run started, in UTC."),
        flow: Flow::Scalar,
        example: r#"run_started_at().endswith("Z")"#,
        run: |call| call.heap.text(&format!("{:.0}", call.context.started_at)),
    },
    Builtin {
        signature: signature(
            "date",
            &[Param::new("text", Type::Text)],
            Type::Date,
            "A date as YYYY-MM-DD, from that form, an ISO date-time, `2027/03/09`, `Mar 9, 2027` or `9 March 2027`. \
             A form that leaves open which number is the month stops the run.",
        ),
        flow: Flow::Scalar,
        example: r#"date("9 March 2027") == "2027-03-09""#,
        run: date,
    },
    Builtin {
        signature: signature(
            "date_add",
            &[
                DATE,
                Param::new("days", Type::Number).optional(),
                Param::new("months", Type::Number).optional(),
                Param::new("years", Type::Number).optional(),
            ],
            Type::Date,
            "Moves a date by years and months, to the month's last day at most, and then by days.",
        ),
        flow: Flow::Scalar,
        example: r#"date_add("2027-03-31", months=-1, days=1) == "2027-03-01""#,
        run: date_add,
    },
    Builtin {
        signature: signature(
            "days_between",
            BETWEEN,
            Type::Number,
            "The days from a to b; negative when b is earlier.",
        ),
        flow: Flow::Scalar,
        example: r#"days_between("2027-02-20", "2027-03-02") == 10"#,
        run: |call| Ok(Value::int(dates::days_between(call.date(0)?, call.date(1)?))),
    },
    Builtin {
        signature: signature("months_between", BETWEEN, Type::Number, "The months from a to b, whatever their days."),
        flow: Flow::Scalar,
        example: r#"months_between("2026-12-30", "2027-02-01") == 2"#,
        run: |call| Ok(Value::int(-dates::month_number(call.date(0)?) + dates::month_number(call.date(1)?))),
    },
    Builtin {
        signature: signature(
            "month_start",
            &[DATE.optional()],
            Type::Date,
            "The first day of a date's month, or of today's.",
        ),
        flow: Flow::Scalar,
        example: r#"month_start("2027-05-19") == "2027-05-01""#,
        run: |call| Ok(to_value(call.date_or_today(0)?.first_of_month())),
    },
    Builtin {
        signature: signature(
            "month_end",
            &[DATE.optional()],
            Type::Date,
            "The last day of a date's month, or of today's.",
        ),
        flow: Flow::Scalar,
        example: r#"month_end("2032-02-03") == "2032-02-29""#,
        run: |call| Ok(to_value(call.date_or_today(0)?.last_of_month())),
    },
    Builtin {
        signature: signature("year", &[DATE], Type::Number, "A date's year."),
        flow: Flow::Scalar,
        example: r#"year("2027-05-19") == 2027"#,
        run: |call| Ok(Value::int(call.date(0)?.year().into())),
    },
    Builtin {
        signature: signature("month", &[DATE], Type::Number, "A date's month, from 1 to 12."),
        flow: Flow::Scalar,
        example: r#"month("2027-05-19") == 5"#,
        run: |call| Ok(Value::int(call.date(0)?.month().into())),
    },
    Builtin {
        signature: signature(
            "format_date",
            &[DATE, Param::new("format", Type::Text)],
            Type::Text,
            "Writes a date with `%Y` or `%y` for the year, `%m`, `%b` or `%B` for the month, and `%d` for the day.",
        ),
        flow: Flow::Scalar,
        example: r#"format_date("2027-05-09", "%d %B %y") == "09 May 27""#,
        run: format_date,
    },
];

impl Call<'_> {
    #[inline(always)]
    fn date(&self, slot: usize) -> Result<Date> {
        let value = self.any(slot);
        let date = if value.is_text() { dates::parse_iso(self.heap.bytes(&value)) } else { None };
        date.ok_or_else(|| self.not_a_date(slot))
    }

    #[cold]
    fn not_a_date(&self, slot: usize) -> Fault {
        let fault = self.unfit(slot, "a real date written YYYY-MM-DD");
        if self.any(slot).is_text() { fault.with_help("date(text) reads other ways of writing a date.") } else { fault }
    }

    #[inline(always)]
    fn date_or_today(&self, slot: usize) -> Result<Date> {
        self.given(slot).map_or(Ok(self.context.today), |_| self.date(slot))
    }
}

fn date(call: &mut Call<'_>) -> Result<Value> {
    let text = call.scanned_text(0)?;
    let written = call.heap.str(&text);
    written_date::read_strict(written).map(to_value).map_err(|refusal| {
        let shown = call.heap.preview(text);
        match refusal {
            Refusal::DayOrMonthFirst => {
                Fault::mistake(format!("In a date written like {shown}, day and month are ambiguous."))
                    .with_help(how_to_reorder(written.trim()))
            }
            Refusal::NoSeparators => {
                Fault::mistake(format!("{shown} has no separators, so date() cannot tell which digits are the year."))
                    .with_help(r#"If the year comes first, write `date(f"{text[:4]}-{text[4:6]}-{text[6:]}")`."#)
            }
            Refusal::NoSuchDay => Fault::mistake(format!("{shown} is not a real date.")),
            Refusal::OtherForm => Fault::mistake(format!("date() cannot read {shown}."))
                .with_help("It reads 2027-03-09, 2027/03/09, Mar 9, 2027 and 9 March 2027."),
        }
    })
}

/// Code for a date of three numbers that ends with its year.
fn how_to_reorder(written: &str) -> String {
    let mut separators = written.split(|c: char| c.is_ascii_digit()).filter(|separator| !separator.is_empty());
    let separator = separators.next().unwrap_or("/");
    let century = if written.rsplit(separator).next().is_some_and(|year| year.len() == 2) { "20" } else { "" };
    format!(
        "If the day comes first, write `d, m, y = text.split(\"{separator}\")` and then \
         `date(f\"{century}{{y}}-{{m}}-{{d}}\")`. If the month comes first, swap d and m in the first line."
    )
}

fn date_add(call: &mut Call<'_>) -> Result<Value> {
    let (date, days, months, years) = (call.date(0)?, call.whole_or(1, 0)?, call.whole_or(2, 0)?, call.whole_or(3, 0)?);
    let moved = dates::add(date, years.saturating_mul(12).saturating_add(months), days);
    moved.map(to_value).ok_or_else(|| Fault::mistake("date_add() went outside the years 1 to 9999."))
}

fn format_date(call: &mut Call<'_>) -> Result<Value> {
    let (date, format) = (call.date(0)?, call.text(1)?);
    let month = MONTHS[date.month() as usize - 1].as_bytes();
    call.heap.build_text(|heap, out| {
        let mut rest = heap.bytes(&format).iter();
        while let Some(&byte) = rest.next() {
            if byte != b'%' {
                out.push(byte);
                continue;
            }
            match rest.next() {
                Some(b'Y') => {
                    out.extend_from_slice([two_digits(date.year() / 100), two_digits(date.year())].as_flattened())
                }
                Some(b'y') => out.extend_from_slice(&two_digits(date.year())),
                Some(b'm') => out.extend_from_slice(&two_digits(date.month().into())),
                Some(b'd') => out.extend_from_slice(&two_digits(date.day().into())),
                Some(b'b') => out.extend_from_slice(&month[..3]),
                Some(b'B') => out.extend_from_slice(month),
                Some(b'%') => out.push(b'%'),
                _ => {
                    return Err(Fault::mistake(format!("format_date() cannot write {}.", heap.preview(format)))
                        .with_help("Its codes are %Y, %y, %m, %d, %b and %B."));
                }
            }
        }
        Ok(())
    })
}
