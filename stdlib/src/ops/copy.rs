//! The deep, cleared copy that `approve` and `trust` give, and that a sheet keeps of its rows.

use crate::{Heap, Result, Value};

impl Heap {
    /// A copy that shares no list or dict with the original and carries no taint.
    pub fn cleared_copy(&mut self, value: Value) -> Result<Value> {
        self.copy_at(value, 0)
    }

    fn copy_at(&mut self, value: Value, depth: usize) -> Result<Value> {
        if !value.is_object() {
            return Ok(value.cleared());
        }
        let mut items = self.descend(value, depth)?.to_vec();
        for item in &mut items {
            *item = self.copy_at(*item, depth + 1)?;
        }
        if !value.is_dict() {
            return self.sequence_from(value.tag(), items);
        }
        if !self.keys_of(value).iter().any(|key| key.is_object()) {
            return self.dict_like(value, &items);
        }
        // A tuple that is a key carries taint of its own.
        let dict = self.dict();
        for (position, item) in items.into_iter().enumerate() {
            let key = self.copy_at(self.keys_of(value)[position], depth + 1)?;
            self.set_item(dict, key, item)?;
        }
        Ok(dict)
    }
}
