//! Walking a list, a tuple, a dict's keys or a text's characters.
//!
//! A cursor is a whole number, so that a snapshot can hold it: the items walked, plus 2^32 times a text's byte
//! offset or the number of keys that a dict had when the walk began.

use crate::limits::Sizes;
use crate::value::tag;
use crate::wording::counted;
use crate::{Fault, Heap, Result, Value};

impl Heap {
    /// The cursor that starts a walk.
    #[inline(always)]
    pub fn start_walk(&self, source: Value) -> Result<Value> {
        if source.is_sequence() || source.is_text() {
            Ok(Value::int(0))
        } else if source.is_dict() {
            Ok(Value::count(self.items(source).len() << 32))
        } else {
            Err(self.unwalkable(source))
        }
    }

    /// How many items a walk has given.
    #[inline(always)]
    pub fn walked(cursor: Value) -> usize {
        cursor.handle()
    }

    /// As [`Heap::walk`] for a list, a tuple or an ASCII character. `None` hands over to that.
    #[inline(always)]
    pub fn quick_walk(&self, source: Value, cursor: Value) -> Option<Option<(Value, Value)>> {
        let (walked, moved) = (Self::walked(cursor), cursor.words().1 as usize + 1);
        if walked >= self.sizes.loop_items {
            None
        } else if source.is_sequence() {
            Some(self.item(source, walked).map(|item| (item, Value::count(moved))))
        } else if source.is_text() {
            let Some(byte) = self.byte_at(source, moved >> 32) else { return Some(None) };
            let character = Value::from_packed_text(byte.into(), 1).tainted_by(source);
            byte.is_ascii().then_some(Some((character, Value::count(moved + (1 << 32)))))
        } else {
            None
        }
    }

    /// The next item and the cursor after it.
    #[inline(always)]
    pub fn walk(&self, source: Value, cursor: Value) -> Result<Option<(Value, Value)>> {
        let (walked, mut rest) = (Self::walked(cursor), (cursor.words().1 >> 32) as usize);
        let item = if source.is_sequence() {
            self.item(source, walked)
        } else if source.is_text() {
            let character = self.char_at(source, rest);
            rest += character.map_or(0, Value::text_bytes);
            character.map(|character| character.tainted_by(source))
        } else if !source.is_dict() {
            return Err(self.unwalkable(source));
        } else if self.items(source).len() == rest {
            self.keys_of(source).get(walked).map(|key| key.tainted_if(self.key_taint(source)))
        } else {
            return Err(Fault::mistake("A key was added to this dict while a for was walking it.")
                .with_help("Walk a copy of its keys: for key in d.keys()."));
        };
        if item.is_some() && walked >= self.sizes.loop_items {
            return Err(Sizes::exceeded("A for walks", self.sizes.loop_items, "items"));
        }
        Ok(item.map(|item| (item, Value::count(rest << 32 | (walked + 1)))))
    }

    /// The value itself if it is a list or a tuple, else a new list of what a walk would give.
    #[inline]
    pub fn as_sequence(&mut self, source: Value) -> Result<Value> {
        if source.is_sequence() { Ok(source) } else { self.to_list(source) }
    }

    /// A new list of what a walk would give.
    pub fn to_list(&mut self, source: Value) -> Result<Value> {
        if source.is_sequence() {
            self.values(source)
        } else if source.is_dict() {
            self.build_sequence(tag::LIST, self.items(source).len(), |heap, keys| keys.extend(heap.read_keys(source)))
        } else if source.is_text() {
            self.build_sequence(tag::LIST, source.text_chars(), |heap, characters| {
                characters.extend(heap.str(&source).chars().map(|character| Value::char(character).tainted_by(source)));
            })
        } else {
            Err(self.unwalkable(source))
        }
    }

    /// Replaces the arguments of `zip` with new lists of one length, and charges what making its tuples would.
    pub fn zip_columns(&mut self, columns: &mut [Value]) -> Result<()> {
        let mut count = usize::MAX;
        for column in columns.iter_mut() {
            *column = self.as_sequence(*column)?;
            self.meter.charge_items(self.items(*column).len())?;
            count = count.min(self.items(*column).len());
        }
        self.meter.charge_items(count)?;
        for column in columns {
            self.make_room_for_list(count)?;
            *column =
                self.fill_sequence(tag::LIST, count, |heap, items| items.extend(heap.read_items(*column).take(count)));
        }
        Ok(())
    }

    /// A list or a tuple of exactly `count` items, for `a, b = source`.
    #[inline]
    pub fn unpack(&mut self, source: Value, count: usize) -> Result<Value> {
        if source.is_sequence() && self.items(source).len() == count {
            Ok(source)
        } else {
            self.unpack_other(source, count)
        }
    }

    fn unpack_other(&mut self, source: Value, count: usize) -> Result<Value> {
        if self.start_walk(source).is_ok() {
            let items = self.as_sequence(source)?;
            if self.items(items).len() == count {
                return Ok(items);
            }
        }
        Err(Fault::mistake(format!("Cannot unpack {} into {}.", self.describe(source), counted(count, "name"))))
    }

    #[cold]
    fn unwalkable(&self, source: Value) -> Fault {
        Fault::mistake(format!("Cannot go through the items of {}.", self.describe(source))).with_help(
            if source.is_none() {
                "For a list that may be missing, write (rows or [])."
            } else if source.as_number().is_some() {
                "To count, write range(n)."
            } else {
                "Only a list, a tuple, a dict or a text has items."
            },
        )
    }

    /// `len(value)`, with its taint.
    #[inline(always)]
    pub fn length(&self, value: Value) -> Option<Value> {
        let length = if value.is_text() {
            value.text_chars()
        } else {
            (value.is_sequence() || value.is_dict()).then(|| self.items(value).len())?
        };
        Some(Value::count(length).tainted_if(self.taint_of(value)))
    }
}
