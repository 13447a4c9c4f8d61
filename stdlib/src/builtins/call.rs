//! One call of a built-in: its arguments, read as the kinds that it needs.

use super::{Builtin, Context, Passing};
use crate::{Fault, Heap, Kind, Number, Result, Value};

pub(super) struct Call<'a> {
    pub(super) heap: &'a mut Heap,
    pub(super) context: &'a mut Context,
    pub(super) arguments: &'a [Value],
    pub(super) builtin: &'static Builtin,
}

impl Call<'_> {
    #[inline(always)]
    pub(super) fn any(&self, slot: usize) -> Value {
        self.arguments.get(slot).copied().unwrap_or(Value::UNSET)
    }

    #[inline(always)]
    pub(super) fn given(&self, slot: usize) -> Option<Value> {
        Some(self.any(slot)).filter(|value| !value.is_unset())
    }

    /// For a parameter where `None` means the same as leaving it out.
    #[inline(always)]
    pub(super) fn has(&self, slot: usize) -> bool {
        self.given(slot).is_some_and(|value| !value.is_none())
    }

    #[inline(always)]
    fn require<T>(&self, slot: usize, expected: &str, read: impl FnOnce(Value) -> Option<T>) -> Result<T> {
        read(self.any(slot)).ok_or_else(|| self.unfit(slot, expected))
    }

    #[inline(always)]
    pub(super) fn text(&self, slot: usize) -> Result<Value> {
        self.require(slot, "text", |value| value.is_text().then_some(value))
    }

    /// A text that is about to be read from end to end, and is charged for.
    #[inline(always)]
    pub(super) fn scanned_text(&self, slot: usize) -> Result<Value> {
        let text = self.text(slot)?;
        self.heap.meter.charge_text(text.text_bytes())?;
        Ok(text)
    }

    #[inline(always)]
    pub(super) fn number(&self, slot: usize) -> Result<Number> {
        self.require(slot, "a number", Value::as_number)
    }

    #[inline(always)]
    pub(super) fn whole(&self, slot: usize) -> Result<i64> {
        self.require(slot, "a whole number", Value::as_whole)
    }

    #[inline(always)]
    pub(super) fn whole_or(&self, slot: usize, default: i64) -> Result<i64> {
        if self.any(slot).is_unset() { Ok(default) } else { self.whole(slot) }
    }

    #[inline(always)]
    pub(super) fn list(&self, slot: usize) -> Result<Value> {
        self.require(slot, "a list", |value| value.is_list().then_some(value))
    }

    #[inline(always)]
    pub(super) fn sequence(&self, slot: usize) -> Result<Value> {
        self.require(slot, "a list", |value| value.is_sequence().then_some(value))
    }

    #[inline(always)]
    pub(super) fn dict(&self, slot: usize) -> Result<Value> {
        self.require(slot, "a dict", |value| value.is_dict().then_some(value))
    }

    /// Anything that can be walked, as a list or a tuple. Its items are charged for.
    #[inline]
    pub(super) fn items(&mut self, slot: usize) -> Result<Value> {
        let items = self.heap.as_sequence(self.any(slot))?;
        self.heap.meter.charge_items(self.heap.items(items).len())?;
        Ok(items)
    }

    /// The results of `key=`, which must be one for each item.
    pub(super) fn keys(&self, slot: usize, items: Value) -> Result<Option<Value>> {
        match self.given(slot) {
            Some(keys) if self.heap.items(keys).len() != self.heap.items(items).len() => {
                Err(Fault::mistake("The list changed while its keys were worked out."))
            }
            keys => Ok(keys),
        }
    }

    #[cold]
    pub(super) fn unfit(&self, slot: usize, expected: &str) -> Fault {
        let (name, params, value) = (self.builtin.name(), self.builtin.signature.params, self.any(slot));
        let found = self.heap.describe(value);
        let fault = Fault::mistake(match params.get(slot) {
            Some(param) if param.passing == Passing::Receiver => {
                format!(".{name}() works on {expected}, not on {found}.")
            }
            Some(param) if params.len() > 1 => format!("{name}() needs {expected} for {}, not {found}.", param.name),
            _ => format!("{name}() needs {expected}, not {found}."),
        });
        match value.kind() {
            Kind::None => fault.with_help("A value is missing. Test for None first, or give it a default with `or`."),
            Kind::Text if expected.contains("number") => fault.with_help("Read the number first, with float(…)."),
            Kind::Money if expected.contains("number") => fault.with_help("Use its .amount."),
            Kind::Number if expected == "text" => fault.with_help("Turn it into text first, with str(…)."),
            _ => fault,
        }
    }
}
