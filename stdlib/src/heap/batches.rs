//! The records that came from large batches. A snapshot refers to those that are unchanged, instead of holding them.

use super::{DamagedImage, Heap, Layout, flag};
use crate::batch::Item;
use crate::{RecordBatch, Value};

#[derive(Clone, Debug)]
pub(super) struct LoadedBatch {
    pub(super) batch: RecordBatch,
    layout: Layout,
    /// Where each record was put. It may since have been changed, or freed.
    positions: Vec<u32>,
}

impl Heap {
    pub(crate) fn remember_batch(&mut self, batch: &RecordBatch, layout: Layout, records: &[Value]) {
        let positions = records.iter().map(|record| record.handle() as u32).collect();
        self.batches.push(LoadedBatch { batch: batch.clone(), layout, positions });
    }

    /// For each of its records in order, the object that still equals it.
    pub(super) fn unchanged_records(&self, loaded: &LoadedBatch) -> Vec<Option<usize>> {
        let mut cursors = loaded.batch.cursors();
        let unchanged = |position: &u32| {
            let object = &self.objects[*position as usize];
            let mut is_same = object.flags & !(flag::OLD | flag::WATCHED) == 0
                && object.keys == loaded.layout.0
                && object.items.len() == cursors.len();
            for (column, cursor) in cursors.iter_mut().enumerate() {
                let item = cursor.next(Some);
                is_same = is_same && item.is_some_and(|item| self.holds(object.items[column], item));
            }
            is_same.then_some(*position as usize)
        };
        loaded.positions.iter().map(unchanged).collect()
    }

    fn holds(&self, value: Value, item: Item<&str>) -> bool {
        !value.is_tainted()
            && match item {
                Item::None => value.is_identical(Value::NONE),
                Item::Bool(truth) => value.is_identical(Value::bool(truth)),
                Item::Number(number) => value.is_identical(Value::number(number)),
                Item::Text(text) => value.is_text() && self.bytes(&value) == text.as_bytes(),
            }
    }

    /// The records that have since changed are garbage, so they do not count against the limit on memory.
    pub(super) fn reload(&mut self, batch: &RecordBatch) -> Result<Vec<Value>, DamagedImage> {
        let most_bytes = std::mem::replace(&mut self.collector.most_bytes, usize::MAX);
        let list = self.read_batch(batch);
        self.collector.most_bytes = most_bytes;
        Ok(self.object(list.map_err(|_| DamagedImage)?).items.clone())
    }
}
