//! Reading and storing fields and items.

use crate::wording::{closest, counted, listed, quoted};
use crate::{Builtin, Fault, Growth, Heap, Kind, Result, Value};

impl Heap {
    /// `object.name`. A missing field is `None`, and so is a field of `None`.
    #[inline]
    pub fn field(&self, object: Value, name: Value) -> Result<Value> {
        if object.is_dict() {
            return Ok(self.lookup(object, name)?.unwrap_or_else(|| self.missing_item(object).tainted_by(name)));
        }
        let is_named = |known: &[u8]| Value::short_text(known).is_some_and(|known| known.is_identical(name));
        match object.as_amount() {
            _ if object.is_none() => Ok(object),
            Some((_, Some(_))) if is_named(b"amount") => Ok(object.without_currency()),
            Some((_, Some(currency))) if is_named(b"currency") => {
                Ok(Value::short_text(&currency.code()).unwrap_or(Value::NONE).tainted_by(object))
            }
            _ => Err(self.no_fields(object, name)),
        }
    }

    /// The `None` that stands for what a dict lacks.
    #[inline]
    pub fn missing_item(&self, dict: Value) -> Value {
        Value::NONE.tainted_if(self.item_taint(dict))
    }

    #[cold]
    fn no_fields(&self, object: Value, name: Value) -> Fault {
        let name = self.str(&name);
        let fault = Fault::mistake(format!("Cannot read the field {name} of {}.", self.describe(object)));
        fault.with_help(match object.kind() {
            _ if Builtin::method(name).is_some() => format!("Call it, with brackets: .{name}()."),
            Kind::List | Kind::Tuple => {
                format!("A list has no fields. Read it from each item: [r.{name} for r in rows].")
            }
            Kind::Money => "Money has the fields amount and currency.".into(),
            _ => "Only a record has fields.".into(),
        })
    }

    /// `object[key]`.
    #[inline(always)]
    pub fn get_item(&self, object: Value, key: Value) -> Result<Value> {
        let found = if object.is_dict() {
            self.lookup(object, key)?
        } else if object.is_sequence() {
            let position = self.position_from_index(object, key, self.items(object).len())?;
            self.item(object, position).map(|item| item.tainted_by(key))
        } else if object.is_text() {
            let position = self.position_from_index(object, key, object.text_chars())?;
            let character = self.char_at(object, self.byte_offset(object, position));
            character.map(|character| character.tainted_by(object).tainted_by(key))
        } else {
            return Err(self.no_items(object, key));
        };
        found.ok_or_else(|| self.missing_key(object, key))
    }

    /// `object[key]` for a whole index into a list or an ASCII text. `None` hands over to [`Heap::get_item`].
    #[inline(always)]
    pub fn quick_item(&self, object: Value, key: Value) -> Option<Value> {
        // A negative index is past the end as a `usize`.
        let position = usize::try_from(key.as_int()? as u64).ok()?;
        if object.is_sequence() {
            Some(self.item(object, position)?.tainted_by(key))
        } else if object.is_text() && object.is_ascii() {
            let byte = self.byte_at(object, position)?;
            Some(Value::from_packed_text(byte.into(), 1).tainted_by(object).tainted_by(key))
        } else {
            None
        }
    }

    /// `object[key] = value`.
    #[inline(always)]
    pub fn set_item(&mut self, object: Value, key: Value, value: Value) -> Result<()> {
        if object.is_dict() {
            return self.insert(object, key, value, Growth::AsTable);
        }
        if !object.is_list() {
            return Err(self.unchangeable(object));
        }
        let position = self.position_from_index(object, key, self.items(object).len())?;
        self.replace_item(object, position, value)?;
        self.taint_all_if(object, key.is_tainted());
        Ok(())
    }

    #[inline]
    fn position_from_index(&self, object: Value, index: Value, length: usize) -> Result<usize> {
        let whole = index.as_whole().map(|index| if index < 0 { index + length as i64 } else { index });
        let position = whole.and_then(|position| usize::try_from(position).ok()).filter(|position| *position < length);
        position.ok_or_else(|| self.bad_index(object, index, length))
    }

    #[cold]
    fn bad_index(&self, object: Value, index: Value, length: usize) -> Fault {
        let (noun, unit) = if object.is_text() { ("text", "character") } else { ("list", "item") };
        match index.as_number().filter(|number| number.is_whole()) {
            Some(index) => {
                Fault::mistake(format!("There is no position {index} in a {noun} of {}.", counted(length, unit)))
                    .with_help("Positions count from 0. Check the length first.")
            }
            None => Fault::mistake(format!("A position in a {noun} is a whole number, not {}.", self.describe(index))),
        }
    }

    #[cold]
    fn no_items(&self, object: Value, key: Value) -> Fault {
        let fault = Fault::mistake(format!("Cannot read [{}] of {}.", self.preview(key), self.describe(object)));
        if object.is_none() { fault.with_help("A value is missing. Test for None first.") } else { fault }
    }

    #[cold]
    fn missing_key(&self, dict: Value, key: Value) -> Fault {
        let keys = self.keys_of(dict);
        let names = keys.iter().take(1_000).filter_map(|key| self.as_str(key));
        let hint = match self.as_str(&key).and_then(|wanted| closest(wanted, names)) {
            Some(name) => format!("Did you mean {}?", quoted(name)),
            None if keys.is_empty() => "It is empty.".into(),
            None if keys.len() <= 12 => format!("Its keys are {}.", listed(keys.iter().map(|key| self.preview(*key)))),
            None => format!("It has {}.", counted(keys.len(), "key")),
        };
        Fault::mistake(format!("The dict has no key {}.", self.preview(key)))
            .with_help(format!("{hint} For a key that may be missing, use .get(key)."))
    }

    #[cold]
    pub(super) fn unchangeable(&self, object: Value) -> Fault {
        Fault::mistake(format!("Cannot store into {}.", self.describe(object)))
            .with_help("Only a list or a dict can be changed.")
    }
}
