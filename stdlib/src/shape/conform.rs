//! Fits a value to a type: checks every constraint, fills defaults, and marks an AI's answer as tainted.
//!
//! The result is new in every list and dict that the type describes, so it shares none of them with its source.

use std::fmt;

use super::{Constraints, Field, FieldType, Shape, Shapes};
use crate::wording::{closest, counted, listed, quoted};
use crate::{Amount, Currency, Fault, Growth, Heap, Kind, Number, Result, Value, dates};

/// More would not help a person or a model to mend the value.
const MOST_PROBLEMS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// From the AI: unknown keys are dropped, and everything but Enums is tainted.
    Answer,
    /// From a script, a setting or an input: unknown keys are dropped, and taint stays as it is.
    Script,
    /// From a person: an unknown key is a mistake.
    Form,
    /// As `Form`, but required fields may be left out.
    Example,
}

/// Each problem starts with its place, as in `lines[0].qty must be a whole number, not the text "3"`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", problems.join("; "))]
pub struct Mismatch {
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ConformError {
    #[error(transparent)]
    Mismatch(Mismatch),
    #[error(transparent)]
    Limit(#[from] Fault),
}

pub(super) type Conformed = Result<Value, ConformError>;

impl ConformError {
    /// Converts it to the caller's error type. `on_mismatch` words a mismatch, and a limit is passed on as it is.
    pub fn into_error<E: From<Fault>>(self, on_mismatch: impl FnOnce(Mismatch) -> E) -> E {
        match self {
            Self::Mismatch(mismatch) => on_mismatch(mismatch),
            Self::Limit(fault) => fault.into(),
        }
    }
}

impl Shapes {
    pub fn conform(&self, heap: &mut Heap, kind: &FieldType, value: Value, origin: Origin) -> Conformed {
        self.conform_named(heap, "", kind, value, origin)
    }

    /// `name` is what problems call the value.
    pub fn conform_named(
        &self,
        heap: &mut Heap,
        name: &str,
        kind: &FieldType,
        value: Value,
        origin: Origin,
    ) -> Conformed {
        Fitter { shapes: self, heap, origin, path: name.into(), problems: Vec::new() }
            .finish(|fitter| fitter.fit(kind, value))
    }

    /// A missing value is `None`.
    pub fn conform_field(&self, heap: &mut Heap, field: &Field, value: Value, origin: Origin) -> Conformed {
        Fitter { shapes: self, heap, origin, path: String::new(), problems: Vec::new() }
            .finish(|fitter| fitter.field(field, value))
    }
}

struct Fitter<'a> {
    shapes: &'a Shapes,
    heap: &'a mut Heap,
    origin: Origin,
    path: String,
    problems: Vec<String>,
}

impl Fitter<'_> {
    fn finish(mut self, fit: impl FnOnce(&mut Self) -> Result<Value>) -> Conformed {
        if self.origin == Origin::Answer {
            self.heap.start_tracking_taint();
        }
        let value = fit(&mut self)?;
        if self.problems.is_empty() {
            Ok(value)
        } else {
            Err(ConformError::Mismatch(Mismatch { problems: self.problems }))
        }
    }

    fn problem(&mut self, problem: impl FnOnce(&Heap) -> String) -> Value {
        if self.problems.len() < MOST_PROBLEMS {
            let place = if self.path.is_empty() { "the value" } else { self.path.trim_start_matches('.') };
            self.problems.push(format!("{place} {}", problem(self.heap)));
        }
        Value::NONE
    }

    fn within<T>(&mut self, place: fmt::Arguments<'_>, fit: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.path.len();
        let _ = fmt::Write::write_fmt(&mut self.path, place);
        let fitted = fit(self);
        self.path.truncate(length);
        fitted
    }

    fn is_untrusted(&self, kind: &FieldType) -> bool {
        self.origin == Origin::Answer && !self.shapes.is_clear(kind)
    }

    fn fit(&mut self, kind: &FieldType, value: Value) -> Result<Value> {
        self.heap.meter.charge_items(1)?;
        let container = match kind {
            FieldType::List(item) if value.is_sequence() => self.list(item, value)?,
            FieldType::Dict(item) if value.is_dict() => self.dict(item, value)?,
            FieldType::Shape(id) if value.is_dict() => self.record(&self.shapes[*id], value)?,
            _ => {
                let unfit = |heap: &Heap| format!("must be {}, not {}", expectation(kind), heap.describe(value));
                let scalar = self.scalar(kind, value).unwrap_or_else(|| self.problem(unfit));
                return Ok(scalar.tainted_if(self.is_untrusted(kind)));
            }
        };
        self.heap.taint_whole_if(container, self.is_untrusted(kind));
        Ok(container)
    }

    fn scalar(&self, kind: &FieldType, value: Value) -> Option<Value> {
        let text = value.is_text().then(|| self.heap.bytes(&value));
        let number = value.as_number().filter(|_| value.kind() == Kind::Number);
        let fits = match kind {
            FieldType::Any => true,
            FieldType::Text => text.is_some(),
            FieldType::Role | FieldType::File => !text?.trim_ascii().is_empty(),
            FieldType::Int => number?.is_whole(),
            FieldType::Float => number.is_some(),
            FieldType::Bool => value.kind() == Kind::Bool,
            FieldType::Enum(members) => members.iter().any(|member| Some(member.as_bytes()) == text),
            FieldType::Date => dates::parse_date(text?).is_some(),
            FieldType::DateTime => dates::parse_date_time(text?).is_some(),
            FieldType::Money if value.kind() == Kind::Money => true,
            FieldType::Money => {
                let (amount, currency) =
                    number.map(|amount| (amount, Currency::USD)).or_else(|| self.money_in(value))?;
                return Some(Value::amount(amount, Some(currency)).tainted_by(value));
            }
            FieldType::List(_) | FieldType::Dict(_) | FieldType::Shape(_) => false,
        };
        fits.then_some(value)
    }

    fn money_in(&self, text: Value) -> Option<(Number, Currency)> {
        let text = self.heap.as_str(&text)?.trim();
        let with_code = |amount, code| {
            let amount = Amount::read_typed(amount).filter(|amount| amount.currency.is_none())?;
            Some((amount.number, Currency::parse(code).ok()?))
        };
        if let Some((first, second)) = text.split_once(' ')
            && let Some(money) = with_code(first, second).or_else(|| with_code(second, first))
        {
            return Some(money);
        }
        let amount = Amount::read_typed(text)?;
        Some((amount.number, amount.currency.map_or(Some(Currency::USD), Currency::with_sign)?))
    }

    fn list(&mut self, kind: &FieldType, list: Value) -> Result<Value> {
        let mut items: Vec<Value> = self.heap.read_items(list).collect();
        for (position, item) in items.iter_mut().enumerate() {
            *item = self.within(format_args!("[{position}]"), |fitter| fitter.fit(kind, *item))?;
        }
        self.heap.list_from(items)
    }

    fn dict(&mut self, kind: &FieldType, source: Value) -> Result<Value> {
        let dict = self.heap.dict();
        for (key, value) in self.heap.read_entries(source).collect::<Vec<_>>() {
            let name = self.heap.preview(key);
            if !key.is_text() {
                self.problem(|_| format!("must have text keys, not {name}"));
            }
            let value = self.within(format_args!("[{name}]"), |fitter| fitter.fit(kind, value))?;
            self.heap.insert(dict, key.cleared(), value, Growth::AsTable)?;
        }
        self.heap.taint_keys_if(dict, self.origin == Origin::Answer || self.heap.key_taint(source));
        self.heap.reserve(0)?;
        Ok(dict)
    }

    fn record(&mut self, shape: &Shape, source: Value) -> Result<Value> {
        if matches!(self.origin, Origin::Form | Origin::Example) {
            self.refuse_unknown_keys(shape, source);
        }
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for field in &shape.fields {
            let key = self.heap.frozen_text(field.name.as_bytes())?;
            let given = self.heap.field(source, key)?;
            values.push(self.field(field, given)?);
            keys.push(key);
        }
        self.heap.reserve(0)?;
        self.heap.record_from(&keys, &values)
    }

    fn refuse_unknown_keys(&mut self, shape: &Shape, source: Value) {
        for key in self.heap.keys_of(source).to_vec() {
            let name = self.heap.as_str(&key).unwrap_or_default().to_owned();
            if shape.field(&name).is_none() {
                let names = || shape.fields.iter().map(|field| field.name.as_str());
                let hint = closest(&name, names()).map_or_else(|| listed(names()), String::from);
                self.problem(|heap| format!("has no field {} ({} has {hint})", heap.preview(key), shape.name));
            }
        }
    }

    fn field(&mut self, field: &Field, given: Value) -> Result<Value> {
        self.within(format_args!(".{}", field.name), |fitter| {
            let value = match &field.default {
                Some(default) if given.is_none() => fitter.heap.import(default)?,
                _ => given,
            };
            if value.is_none() {
                if field.required && fitter.origin != Origin::Example {
                    fitter.problem(|_| "is required".into());
                }
                // A missing record is clear, or an Enum field that is read from it would not be.
                return Ok(value.tainted_if(fitter.is_untrusted(&field.kind) && !field.kind.is_container()));
            }
            let value = fitter.fit(&field.kind, value)?;
            fitter.constrain(&field.constraints, value)?;
            Ok(value)
        })
    }

    fn constrain(&mut self, constraints: &Constraints, value: Value) -> Result<()> {
        let size = match value.kind() {
            Kind::Text => Some((value.text_chars(), "character")),
            Kind::List | Kind::Dict => Some((self.heap.items(value).len(), "item")),
            _ => None,
        };
        if let Some((length, unit)) = size {
            if let Some(least) = constraints.min_len.filter(|least| length < *least) {
                self.problem(|_| format!("must have at least {}, not {length}", counted(least, unit)));
            }
            if let Some(most) = constraints.max_len.filter(|most| length > *most) {
                self.problem(|_| format!("must have at most {}, not {length}", counted(most, unit)));
            }
        }
        if let Some((amount, _)) = value.as_amount() {
            if let Some(least) = constraints.ge.filter(|least| amount < *least) {
                self.problem(|_| format!("must be at least {least}, not {amount}"));
            }
            if let Some(most) = constraints.le.filter(|most| amount > *most) {
                self.problem(|_| format!("must be at most {most}, not {amount}"));
            }
        }
        if let Some(pattern) = &constraints.pattern
            && value.is_text()
            && !pattern.accepts(self.heap, value)?
        {
            self.problem(|heap| {
                format!("must match the pattern {}, which {} does not", pattern.as_str(), heap.preview(value))
            });
        }
        Ok(())
    }
}

fn expectation(kind: &FieldType) -> String {
    match kind {
        FieldType::Enum(members) => return format!("one of {}", listed(members.iter().map(|member| quoted(member)))),
        FieldType::Text | FieldType::Any => "text",
        FieldType::Int => "a whole number",
        FieldType::Float => "a number",
        FieldType::Bool => "true or false",
        FieldType::Date => "a valid date written YYYY-MM-DD",
        FieldType::DateTime => "a date and time written like 2027-03-31T17:00:00Z",
        FieldType::Role => "the name of a role",
        FieldType::File => "a file",
        FieldType::Money => "an amount such as 12.50 or \"12.50 EUR\"",
        FieldType::List(_) => "a list",
        FieldType::Dict(_) | FieldType::Shape(_) => "a record",
    }
    .into()
}
