//! Truth, equality, order and membership.

use std::cmp::Ordering;

use super::CompareOp;
use super::arithmetic::with_mixing_help;
use crate::search::find_bytes;
use crate::value::tag;
use crate::{Fault, Heap, Kind, Result, Value};

pub(crate) const REFERENCE_HELP: &str = "Write .value after the reference for its id, or .name for its name.";

impl Heap {
    #[inline(always)]
    pub fn is_true(&self, value: Value) -> bool {
        match value.tag() {
            tag::NUMBER | tag::BOOL => value.words().1 != 0,
            tag::NONE | tag::SHORT_TEXT => false,
            tag::LIST | tag::TUPLE | tag::DICT => !self.items(value).is_empty(),
            _ => true,
        }
    }

    /// The comparison as a value, tainted by whatever it looked at.
    #[inline(always)]
    pub fn comparison(&self, op: CompareOp, left: Value, right: Value) -> Result<Value> {
        self.take_met_taint();
        let holds = self.compare(op, left, right)?;
        Ok(Value::bool(holds).tainted_if(self.take_met_taint() || self.taint_of(left) || self.taint_of(right)))
    }

    #[inline(always)]
    pub fn compare(&self, op: CompareOp, left: Value, right: Value) -> Result<bool> {
        match op {
            CompareOp::Equal => self.equals(left, right),
            CompareOp::NotEqual => Ok(!self.equals(left, right)?),
            CompareOp::In => self.contains(right, left),
            CompareOp::NotIn => Ok(!self.contains(right, left)?),
            CompareOp::Is => Ok(left.is_none() == right.is_none()),
            CompareOp::IsNot => Ok(left.is_none() != right.is_none()),
            _ => Ok(op.holds_for(self.order_of_scalars(left, right)?)),
        }
    }

    #[inline(always)]
    pub fn equals(&self, left: Value, right: Value) -> Result<bool> {
        self.equals_at(left, right, 0)
    }

    #[inline(always)]
    fn equals_at(&self, left: Value, right: Value, depth: usize) -> Result<bool> {
        if let Some(equal) = left.quick_equals(right) {
            Ok(equal)
        } else if !left.is_text() || !right.is_text() {
            self.equals_in_general(left, right, depth)
        } else if left.is_short_text() || right.is_short_text() {
            Ok(false)
        } else {
            self.meter.charge_text(left.text_bytes().min(right.text_bytes()))?;
            Ok(self.texts_are_equal(left, right))
        }
    }

    /// They are not both texts.
    #[inline(never)]
    fn equals_in_general(&self, left: Value, right: Value, depth: usize) -> Result<bool> {
        if left.is_text() != right.is_text() {
            let is_mistake = self.is_reference(left) || self.is_reference(right);
            return if is_mistake { Err(self.reference_against_text(left, right)) } else { Ok(false) };
        }
        if let (Some((first, first_currency)), Some((second, second_currency))) = (left.as_amount(), right.as_amount())
        {
            let against_zero =
                first_currency.is_none() && first.is_zero() || second_currency.is_none() && second.is_zero();
            if first_currency != second_currency && !against_zero {
                return Err(self.incomparable(left, right));
            }
            return Ok(first == second);
        }
        if left.tag() != right.tag() || !left.is_object() {
            return Ok(left.is_none() && right.is_none());
        }
        self.look_at(left);
        self.look_at(right);
        if self.items(left).len() != self.items(right).len() {
            return Ok(false);
        }
        let (items, others) = (self.descend(left, depth)?, self.items(right));
        if !left.is_dict() {
            for (item, other) in items.iter().zip(others) {
                if !self.equals_at(*item, *other, depth + 1)? {
                    return Ok(false);
                }
            }
            return Ok(true);
        }
        for (position, item) in items.iter().enumerate() {
            match self.matching_position(left, position, right)? {
                Some(position) if self.equals_at(*item, others[position], depth + 1)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Whether it is a record such as QuickBooks' `{"value": "7", "name": "Acme"}`, which refers to another record.
    #[inline]
    pub(crate) fn is_reference(&self, value: Value) -> bool {
        value.is_dict() && self.lookup_name(value, "value").is_some()
    }

    #[cold]
    pub(crate) fn reference_against_text(&self, left: Value, right: Value) -> Fault {
        let (reference, text) = if left.is_dict() { (left, right) } else { (right, left) };
        let (reference, text) = (self.preview(reference), self.describe(text));
        Fault::mistake(format!("Cannot compare the reference {reference} with {text}.")).with_help(REFERENCE_HELP)
    }

    /// Where `other` has the key that `dict` has at `position`.
    #[inline]
    fn matching_position(&self, dict: Value, position: usize, other: Value) -> Result<Option<usize>> {
        let key = self.keys_of(dict)[position];
        if key.is_short_text() && key.is_identical(self.keys_of(other)[position]) {
            return Ok(Some(position));
        }
        self.position_of(other, key)
    }

    /// The order of the operators `< <= > >=`, which take no containers.
    #[inline]
    pub fn order_of_scalars(&self, left: Value, right: Value) -> Result<Ordering> {
        if left.is_text() && right.is_text() {
            self.meter.charge_text(left.text_bytes().min(right.text_bytes()))?;
            return Ok(self.bytes(&left).cmp(self.bytes(&right)));
        }
        match (left.as_amount(), right.as_amount()) {
            (Some((first, currency)), Some((second, other))) if currency == other => Ok(first.cmp(&second)),
            _ => Err(self.incomparable(left, right)),
        }
    }

    /// The order of `min` and `max`, which goes item by item through lists and tuples.
    #[inline(always)]
    pub(crate) fn order(&self, left: Value, right: Value) -> Result<Ordering> {
        left.quick_order(right).map_or_else(|| self.order_at(left, right, 0), Ok)
    }

    fn order_at(&self, left: Value, right: Value, depth: usize) -> Result<Ordering> {
        if !left.is_sequence() || left.tag() != right.tag() {
            return self.order_of_scalars(left, right);
        }
        let (first, second) = (self.descend(left, depth)?, self.descend(right, depth)?);
        for (left, right) in first.iter().zip(second) {
            if !self.equals_at(*left, *right, depth + 1)? {
                return self.order_at(*left, *right, depth + 1);
            }
        }
        Ok(first.len().cmp(&second.len()))
    }

    #[cold]
    pub(super) fn incomparable(&self, left: Value, right: Value) -> Fault {
        let fault = Fault::mistake(format!("Cannot compare {} with {}.", self.describe(left), self.describe(right)));
        match (left.kind(), right.kind()) {
            (Kind::None, _) | (_, Kind::None) => {
                fault.with_help("A value is missing. Test for None first, or leave out the rows that lack it.")
            }
            (first, second) if first == second && left.is_object() => {
                fault.with_help("Compare one field or item of each.")
            }
            (first, second) => with_mixing_help(fault, first, second),
        }
    }

    #[inline(always)]
    pub fn contains(&self, container: Value, wanted: Value) -> Result<bool> {
        if container.is_dict() {
            let is_found = self.position_of(container, wanted)?.is_some();
            if !is_found && self.is_search_of_a_reference(container, wanted) {
                return Err(self.reference_against_text(container, wanted));
            }
            Ok(is_found)
        } else if container.is_sequence() {
            Ok(self.position_in(self.items(container), wanted)?.is_some())
        } else if container.is_text() && wanted.is_text() {
            self.meter.charge_text(container.text_bytes())?;
            Ok(find_bytes(self.bytes(&container), self.bytes(&wanted)).is_some())
        } else {
            Err(self.unsearchable(container, wanted))
        }
    }

    /// `"Acme" in ref` looks for a name among a reference's keys. `"name" in ref` is meant.
    #[inline]
    fn is_search_of_a_reference(&self, dict: Value, wanted: Value) -> bool {
        const KEYS: [&str; 3] = ["value", "name", "type"];
        let is_key = |key: &Value| {
            KEYS.iter().any(|name| Value::short_text(name.as_bytes()).is_some_and(|name| name.is_identical(*key)))
        };
        let keys = self.keys_of(dict);
        keys.len() <= KEYS.len()
            && keys.iter().all(is_key)
            && self.is_reference(dict)
            && wanted.is_text()
            && !is_key(&wanted)
    }

    #[cold]
    fn unsearchable(&self, container: Value, wanted: Value) -> Fault {
        let fault =
            Fault::mistake(format!("Cannot look for {} in {}.", self.describe(wanted), self.describe(container)));
        fault.with_help(match container.kind() {
            Kind::Text if self.is_reference(wanted) => REFERENCE_HELP,
            Kind::Text => "Only text can be found in text. Use str(…) first.",
            Kind::None => "A value is missing. Give it a default: (value or \"\"), or (value or []).",
            _ => "`in` looks in a list, a tuple, a dict's keys or a text.",
        })
    }

    /// The first item that equals `wanted`. Only the items looked at are charged for.
    #[inline(always)]
    pub(crate) fn position_in(&self, items: &[Value], wanted: Value) -> Result<Option<usize>> {
        let mut found = None;
        if wanted.is_short_text() {
            found = items.iter().position(|item| item.is_identical(wanted) || self.is_reference(*item));
            if let Some(reference) = found.map(|position| items[position]).filter(|item| item.is_dict()) {
                return Err(self.reference_against_text(reference, wanted));
            }
        } else {
            for (position, item) in items.iter().enumerate() {
                if self.equals(wanted, *item)? {
                    found = Some(position);
                    break;
                }
            }
        }
        self.meter.charge_items(found.unwrap_or(items.len()))?;
        Ok(found)
    }
}
