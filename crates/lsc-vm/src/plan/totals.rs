//! The totals of a plan: each amount in the arguments of its writes, added up by tool, field and currency.

use lsc_stdlib::{Currency, Data, Deliverable, Number, pointer};
use serde::{Deserialize, Serialize};

use crate::call::ToolCall;

/// A field whose name holds one of these is an amount, even if the script gave it a plain number.
const AMOUNT_WORDS: [&str; 3] = ["amount", "amt", "total"];
/// Arguments that are keyed by their data would give a total for each key.
const MOST_TOTALS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedTotal {
    /// `Connector.tool`
    pub tool: String,
    /// The path to the amount, without positions in lists: `invoice.Line.Amount`.
    pub field: String,
    /// `debit` or `credit`, if the amount's record says so. Both sides together would count an entry twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub currency: Option<Currency>,
    /// `None` if it is too large to hold.
    pub total: Option<Number>,
}

/// A value in a write's arguments.
struct Place<'a> {
    value: &'a Data,
    pointer: String,
    field: String,
    side: Option<&'static str>,
    currency: Option<Currency>,
}

pub(super) fn add(totals: &mut Vec<PlannedTotal>, call: &ToolCall, money: &[(String, Currency)]) {
    let Ok(arguments) = call.arguments.to_data() else { return };
    let money: foldhash::HashMap<&str, Currency> = money.iter().map(|(pointer, it)| (&**pointer, *it)).collect();
    let tool = format!("{}.{}", call.connector, call.tool);
    let (pointer, field, side, currency) = Default::default();
    let mut pending = vec![Place { value: &arguments, pointer, field, side, currency }];
    while let Some(place) = pending.pop() {
        let currency = money.get(&*place.pointer).copied();
        let Some(amount) = place.amount(currency.is_some()) else {
            pending.extend(place.inner().into_iter().rev());
            continue;
        };
        let (side, currency) = (place.side.map(String::from), currency.or(place.currency));
        let new = PlannedTotal { tool: tool.clone(), field: place.field, side, currency, total: Some(amount) };
        match totals.iter().position(|known| known.key() == new.key()) {
            Some(at) => totals[at].total = totals[at].total.and_then(|total| total.plus(amount).ok()),
            None if totals.len() < MOST_TOTALS => totals.push(new),
            None => {}
        }
    }
}

impl PlannedTotal {
    fn key(&self) -> (&str, &str, Option<&str>, Option<Currency>) {
        (&self.tool, &self.field, self.side.as_deref(), self.currency)
    }
}

impl<'a> Place<'a> {
    fn amount(&self, is_money: bool) -> Option<Number> {
        let number = self.value.as_number().or_else(|| Number::parse(self.value.as_text()?).ok())?;
        let name = self.field.rsplit('.').next()?.to_lowercase();
        (is_money || AMOUNT_WORDS.iter().any(|word| name.contains(word))).then_some(number)
    }

    fn inner(&self) -> Vec<Place<'a>> {
        // A workbook is a report, with totals of its own.
        if Deliverable::of_argument(self.value).is_some() {
            return Vec::new();
        }
        let (side, currency) = (side_in(self.value).or(self.side), currency_in(self.value).or(self.currency));
        let place = |value, key: &str, field| Place {
            value,
            pointer: format!("{}{}", self.pointer, pointer::segment(key)),
            field,
            side,
            currency,
        };
        let items = self.value.as_items().unwrap_or_default().iter().enumerate();
        let path = |name: &str| if self.field.is_empty() { name.into() } else { format!("{}.{name}", self.field) };
        (items.map(|(position, item)| place(item, &position.to_string(), self.field.clone())))
            .chain(self.value.fields().map(|(name, value)| place(value, name, path(name))))
            .collect()
    }
}

/// A line names its side itself, or in a record of details.
fn side_in(record: &Data) -> Option<&'static str> {
    let fields = record.fields().chain(record.fields().flat_map(|(_, inner)| inner.fields()));
    let mut kinds = fields.filter(|(name, _)| ["type", "side"].iter().any(|end| name.to_lowercase().ends_with(end)));
    kinds.find_map(|(_, value)| {
        ["debit", "credit"].into_iter().find(|side| value.as_text().is_some_and(|text| text.eq_ignore_ascii_case(side)))
    })
}

/// The code in a field such as `currency`, or in the `value` of a reference to one.
fn currency_in(record: &Data) -> Option<Currency> {
    let mut named = record.fields().filter(|(name, _)| name.to_lowercase().starts_with("currency"));
    named.find_map(|(_, value)| Currency::parse(value.get("value").unwrap_or(value).as_text()?).ok())
}
