//! Watches a run for values that are right by the language, and probably not what the author meant.
//!
//! The VM turns each [`Finding`] into a notice. Invariants: a place has at most one finding in a run, and watching
//! changes no value and costs no operation.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::wording::{closest, is_near_miss};
use crate::{Currency, Heap, Kind, Number, Value, dates};

/// A dict with more keys is a table, whose keys are not names of fields.
const WIDEST_RECORD: usize = 512;
/// How many records one place searches for a similar name.
const MOST_SEARCHES: u16 = 256;

/// Values are kept as a script would write them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    NearMissField { wanted: String, present: String },
    CutQuery { limit: usize, is_certain: bool },
    PartialMatch { text: String },
    MixedCurrencies { first: String, second: String },
    DateAgainstDateTime { date: String, date_time: String },
    CaughtRunLimit { ai_calls: u64 },
    TextAgainstNumber { text: String, number: String },
    DigitsAsText { picked: String, other: String },
    TextAsItems { text: String },
    UnreadAmount { text: String },
    NoneAsText,
}

/// What has been seen at one place. A snapshot keeps it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    #[default]
    Nothing,
    /// No record has had the field, or one like it.
    Missing {
        searches: u16,
    },
    Currency(String),
    /// The VM has not taken it yet.
    Found(Finding),
    /// The place needs no more watching.
    Settled,
}

#[derive(Debug, Default)]
pub struct Observer {
    /// The place of what is about to be observed. The VM numbers the places, and sets this.
    pub place: usize,
    seen: Vec<Seen>,
    /// The places that have had a finding since [`Observer::take_findings`].
    found: Vec<usize>,
}

impl Observer {
    #[inline]
    pub fn at(&mut self, place: usize) -> &mut Self {
        self.place = place;
        self
    }

    pub fn take_findings(&mut self) -> Vec<(usize, Finding)> {
        let take = |place: usize| match std::mem::replace(&mut self.seen[place], Seen::Settled) {
            Seen::Found(finding) => Some((place, finding)),
            _ => None,
        };
        self.found.drain(..).filter_map(take).collect()
    }

    /// Each place at which something has been seen.
    pub fn places(&self) -> impl Iterator<Item = (usize, &Seen)> {
        self.seen.iter().enumerate().filter(|(_, seen)| **seen != Seen::Nothing)
    }

    pub fn set(&mut self, seen: Seen) {
        if matches!(seen, Seen::Found(_)) {
            self.found.push(self.place);
        }
        *self.seen_here() = seen;
    }

    #[inline]
    fn seen_here(&mut self) -> &mut Seen {
        if self.seen.len() <= self.place {
            self.seen.resize(self.place + 1, Seen::Nothing);
        }
        &mut self.seen[self.place]
    }

    #[inline]
    pub fn is_watching(&self) -> bool {
        !matches!(self.seen.get(self.place), Some(Seen::Found(_) | Seen::Settled))
    }

    /// `find` is not called at a place that has had its finding.
    pub fn look(&mut self, find: impl FnOnce() -> Option<Finding>) {
        if self.is_watching()
            && let Some(finding) = find()
        {
            self.set(Seen::Found(finding));
        }
    }

    /// One record with the field shows that its name is right, whatever other records lack.
    #[inline]
    pub fn field_present(&mut self) {
        if !matches!(self.seen.get(self.place), Some(Seen::Settled)) {
            self.set(Seen::Settled);
        }
    }

    pub fn field_missing(&mut self, heap: &Heap, record: Value, name: Value) {
        let (searches, keys) = match self.seen_here() {
            Seen::Nothing => (0, heap.keys_of(record)),
            Seen::Missing { searches } if *searches < MOST_SEARCHES => (*searches, heap.keys_of(record)),
            _ => return,
        };
        let wanted = heap.str(&name);
        let names = keys.iter().filter(|_| keys.len() <= WIDEST_RECORD).filter_map(|key| heap.as_str(key));
        let inside = || {
            let mut records = heap.read_entries(record).take(WIDEST_RECORD).filter(|(_, value)| value.is_dict());
            let (key, _) = records.find(|(_, inner)| heap.lookup_name(*inner, wanted).is_some())?;
            Some(format!("{}.{wanted}", heap.as_str(&key)?))
        };
        let near = closest(wanted, names.filter(|name| is_near_miss(wanted, name)));
        self.set(match near.map(String::from).or_else(inside) {
            Some(present) => Seen::Found(Finding::NearMissField { wanted: wanted.into(), present }),
            None => Seen::Missing { searches: searches + 1 },
        });
    }

    pub(crate) fn currency_dropped(&mut self, sign: &str) {
        match self.seen_here() {
            Seen::Nothing => self.set(Seen::Currency(sign.into())),
            Seen::Currency(first) if first != sign => {
                let finding = Finding::MixedCurrencies { first: first.clone(), second: sign.into() };
                self.set(Seen::Found(finding));
            }
            _ => {}
        }
    }

    pub(crate) fn money_dropped(&mut self, currency: Currency) {
        // A sign such as `$` does not identify a currency, so money is compared only with money.
        match self.seen_here() {
            Seen::Nothing => {}
            Seen::Currency(first) if Currency::parse(&*first).is_ok_and(|first| first != currency) => {}
            _ => return,
        }
        self.currency_dropped(&currency.to_string());
    }

    pub(crate) fn amount_unread(&mut self, heap: &Heap, text: Value) {
        let has_digit = || heap.bytes(&text).iter().any(u8::is_ascii_digit);
        self.look(|| has_digit().then(|| Finding::UnreadAmount { text: heap.preview(text) }));
    }

    /// `holds_for` gives the result of the comparison for each order of its two sides.
    #[inline]
    pub fn compared(&mut self, heap: &Heap, sides: [Value; 2], holds_for: impl Fn(Ordering) -> bool) {
        let [left, right] = sides;
        if left.is_text() != right.is_text() {
            self.text_against_number(heap, left, right);
        } else if left.is_text() && left.is_short_text() != right.is_short_text() {
            let (date, date_time) = if left.is_short_text() { (left, right) } else { (right, left) };
            let order = if left.is_short_text() { Ordering::Less } else { Ordering::Greater };
            if date.text_bytes() == "YYYY-MM-DD".len() && holds_for(order) != holds_for(Ordering::Equal) {
                self.date_against_date_time(heap, date, date_time);
            }
        }
    }

    fn date_against_date_time(&mut self, heap: &Heap, date: Value, date_time: Value) {
        self.look(|| {
            let is_same_day = heap.bytes(&date_time).starts_with(heap.bytes(&date))
                && dates::parse_date_time(heap.bytes(&date_time)).is_some();
            is_same_day
                .then(|| Finding::DateAgainstDateTime { date: heap.preview(date), date_time: heap.preview(date_time) })
        });
    }

    /// `wanted` is not among the items or the keys of `container`. Only the type of the first member is checked.
    #[inline]
    pub fn not_found(&mut self, heap: &Heap, container: Value, wanted: Value) {
        let members = match container {
            _ if container.is_dict() => heap.keys_of(container),
            _ if container.is_sequence() => heap.items(container),
            _ => return,
        };
        if let Some(first) = members.first().filter(|first| first.is_text() != wanted.is_text()) {
            self.text_against_number(heap, *first, wanted);
        }
    }

    #[cold]
    fn text_against_number(&mut self, heap: &Heap, left: Value, right: Value) {
        let (text, number) = if left.is_text() { (left, right) } else { (right, left) };
        self.look(|| {
            let is_mixed =
                number.kind() == Kind::Number && text.is_short_text() && Number::parse(heap.bytes(&text)).is_ok();
            is_mixed.then(|| Finding::TextAgainstNumber { text: heap.preview(text), number: heap.preview(number) })
        });
    }

    /// `min` or `max` has picked one of the keys. `wanted` is `Less` for `min`, and `Greater` for `max`.
    #[inline]
    pub(crate) fn picked(&mut self, heap: &Heap, keys: &[Value], picked: Value, wanted: Ordering) {
        if picked.is_short_text() && self.is_watching() {
            self.text_picked(heap, keys, picked, wanted);
        }
    }

    #[inline(never)]
    fn text_picked(&mut self, heap: &Heap, keys: &[Value], picked: Value, wanted: Ordering) {
        let number = |key: &Value| key.is_short_text().then(|| Number::parse(heap.bytes(key)).ok())?;
        match number(&picked) {
            Some(best) => self.look(|| {
                let other = keys.iter().find(|key| number(key).is_some_and(|it| it.cmp(&best) == wanted))?;
                Some(Finding::DigitsAsText { picked: heap.preview(picked), other: heap.preview(*other) })
            }),
            // Dates are picked in hot loops, and are rightly compared as text.
            None if dates::parse_iso(heap.bytes(&picked)).is_some() => self.set(Seen::Settled),
            None => {}
        }
    }

    /// The items of `added` are about to be added to a list.
    #[inline]
    pub fn list_extended(&mut self, heap: &Heap, added: Value) {
        if added.is_text() && added.text_chars() > 1 {
            self.look(|| Some(Finding::TextAsItems { text: heap.preview(added) }));
        }
    }
}
