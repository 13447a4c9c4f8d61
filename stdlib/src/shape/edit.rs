//! Checks an approver's edit against the Shape of the record that it changes.
//!
//! A record does not remember its Shape. A Shape applies to it when the record starts with that Shape's fields, in
//! their order, and the edited field was valid before the edit.

use super::{ConformError, Field, Mismatch, Origin, Shape, Shapes};
use crate::{Heap, Result, Value};

impl Shapes {
    /// `edited` is a copy of `original` with a new text at the JSON Pointer.
    pub fn check_edit(
        &self,
        heap: &mut Heap,
        original: Value,
        edited: Value,
        pointer: &str,
    ) -> Result<Option<Mismatch>> {
        let Some(((before, _), (after, _))) = heap.follow(original, pointer).zip(heap.follow(edited, pointer)) else {
            return Ok(None);
        };
        // The innermost record decides. The Shape of an outer record would apply the same rules.
        for ((record, position), (edited_record, _)) in before.into_iter().zip(after).rev() {
            let fields: Vec<&Field> =
                self.0.iter().filter_map(|shape| field_at(heap, shape, record, position)).collect();
            let (old, new) = (heap.items(record)[position], heap.items(edited_record)[position]);
            let mut mismatch = None;
            for field in fields {
                if self.mismatch_of(heap, field, old)?.is_none() {
                    mismatch = self.mismatch_of(heap, field, new)?;
                    if mismatch.is_none() {
                        return Ok(None);
                    }
                }
            }
            if mismatch.is_some() {
                return Ok(mismatch);
            }
        }
        Ok(None)
    }

    fn mismatch_of(&self, heap: &mut Heap, field: &Field, value: Value) -> Result<Option<Mismatch>> {
        match self.conform_field(heap, field, value, Origin::Script) {
            Ok(_) => Ok(None),
            Err(ConformError::Mismatch(mismatch)) => Ok(Some(mismatch)),
            Err(ConformError::Limit(fault)) => Err(fault),
        }
    }
}

/// The field at a position, if the value starts with the Shape's fields.
fn field_at<'s>(heap: &Heap, shape: &'s Shape, record: Value, position: usize) -> Option<&'s Field> {
    let keys = record.is_dict().then(|| heap.keys_of(record))?.get(..shape.fields.len())?;
    let has_fields = keys.iter().zip(&shape.fields).all(|(key, field)| heap.as_str(key) == Some(&field.name));
    shape.fields.get(position).filter(|_| has_fields)
}
