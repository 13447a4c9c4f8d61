//! Lists and tuples: making them, and the changes that a list allows.

use std::borrow::Borrow;
use std::ops::Range;

use super::{Heap, Object, VALUE_BYTES, flag};
use crate::limits::Sizes;
use crate::value::tag;
use crate::{Fault, Result, Value};

/// A known number of values.
pub trait Items: IntoIterator<Item: Borrow<Value>, IntoIter: ExactSizeIterator> {}

impl<T: IntoIterator<Item: Borrow<Value>, IntoIter: ExactSizeIterator>> Items for T {}

impl Object {
    /// `container` is the value that refers to this object.
    #[inline(always)]
    pub(super) fn item(&self, container: Value, position: usize) -> Option<Value> {
        Some(self.items.get(position)?.with_taint_bit(container.taint_bit() | self.flags))
    }

    /// Whether a change needs no more than the change itself: the collector need not hear of it, and it is allowed.
    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        self.flags & (flag::FROZEN | flag::WATCHED) == 0
    }
}

impl Heap {
    /// A list's or a tuple's items, or a dict's values, as they are stored: without the container's own taint.
    #[inline]
    pub fn items(&self, container: Value) -> &[Value] {
        &self.object(container).items
    }

    /// The item at `position`, with the taint that reading it gives.
    #[inline(always)]
    pub fn item(&self, container: Value, position: usize) -> Option<Value> {
        self.objects.get(container.handle())?.item(container, position)
    }

    /// Every item, with the taint that reading it gives.
    #[inline]
    pub fn read_items(&self, container: Value) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        let tainted = self.item_taint(container);
        self.items(container).iter().map(move |item| item.tainted_if(tainted))
    }

    #[inline]
    pub fn empty_list(&mut self) -> Value {
        self.list_with_room(0)
    }

    #[inline(always)]
    pub(crate) fn list_with_room(&mut self, room: usize) -> Value {
        self.allocate(tag::LIST, room).0
    }

    /// For a handful of items. [`Heap::list_from`] takes any number.
    #[inline(always)]
    pub fn list(&mut self, items: impl Items) -> Value {
        self.small_object(tag::LIST, items)
    }

    #[inline(always)]
    pub fn tuple(&mut self, items: impl Items) -> Value {
        self.small_object(tag::TUPLE, items)
    }

    #[inline(always)]
    pub(crate) fn small_object(&mut self, tag: u8, items: impl Items) -> Value {
        let items = items.into_iter();
        let (value, object) = self.allocate(tag, items.len());
        object.items.extend(items.map(|item| *item.borrow()));
        self.mark_if_holding_taint(value);
        value
    }

    pub fn list_from(&mut self, items: Vec<Value>) -> Result<Value> {
        self.sequence_from(tag::LIST, items)
    }

    pub(crate) fn sequence_from(&mut self, tag: u8, items: Vec<Value>) -> Result<Value> {
        self.make_room_for_list(items.len())?;
        self.meter.charge_items(items.len())?;
        self.collector.young_bytes += items.len() * VALUE_BYTES;
        let (value, object) = self.allocate(tag, 0);
        object.items = items;
        self.mark_if_holding_taint(value);
        Ok(value)
    }

    /// A list or tuple of the `count` items that `fill` adds, reusing the capacity of a freed object.
    #[inline(always)]
    pub(crate) fn build_sequence(
        &mut self,
        tag: u8,
        count: usize,
        fill: impl FnOnce(&Self, &mut Vec<Value>),
    ) -> Result<Value> {
        self.make_room_for_list(count)?;
        self.meter.charge_items(count)?;
        let (value, object) = self.allocate(tag, count);
        let mut items = std::mem::take(&mut object.items);
        fill(self, &mut items);
        self.objects[value.handle()].items = items;
        self.mark_if_holding_taint(value);
        Ok(value)
    }

    /// The same items as a tuple. Only for a list that nothing else refers to yet.
    pub fn into_tuple(&self, list: Value) -> Value {
        Value::tagged(tag::TUPLE, list.handle() as u64)
    }

    /// Fails unless a list of this length is allowed and would fit in memory.
    #[inline]
    pub(crate) fn make_room_for_list(&self, length: usize) -> Result<()> {
        if length > self.sizes.list_items {
            return Err(self.too_many_items());
        }
        self.reserve(length * VALUE_BYTES)
    }

    /// Whether a value can be stored without a mark on its container.
    #[inline(always)]
    pub(super) fn is_surely_clean(&self, value: Value) -> bool {
        !self.tracking || !value.is_tainted() && !value.is_object()
    }

    /// Adds the item if the list has room and nothing else has to be done. `None` hands over to [`Heap::push`].
    #[inline(always)]
    pub fn quick_push(&mut self, list: Value, item: Value) -> Option<()> {
        let (is_usual, most) = (list.is_list() && self.is_surely_clean(item), self.sizes.list_items);
        let object = self.objects.get_mut(list.handle()).filter(|object| is_usual && object.is_open())?;
        let length = object.items.len();
        (length < object.items.capacity() && length < most).then(|| object.items.push(item))
    }

    #[inline(always)]
    pub fn push(&mut self, list: Value, item: Value) -> Result<()> {
        let (most, items) = (self.sizes.list_items, &mut self.edit(list)?.items);
        if items.len() < items.capacity() && items.len() < most {
            items.push(item);
        } else {
            std::hint::cold_path();
            self.grow_list(list, 1)?.push(item);
        }
        self.taint_whole_if(list, self.taint_of(item));
        Ok(())
    }

    #[inline(never)]
    fn grow_list(&mut self, list: Value, more: usize) -> Result<&mut Vec<Value>> {
        let object = self.object(list);
        let (length, room, flags) = (object.items.len(), object.items.capacity(), object.flags);
        if length + more > self.sizes.list_items {
            return Err(self.too_many_items());
        }
        if length + more > room {
            let wanted = (length + more).max(room * 2).clamp(8, self.sizes.list_items);
            self.reserve((wanted - room) * VALUE_BYTES)?;
            self.count_growth(flags, (wanted - room) * VALUE_BYTES);
            self.objects[list.handle()].items.reserve_exact(wanted - length);
        }
        Ok(&mut self.objects[list.handle()].items)
    }

    /// Puts `items` in the place of `range`.
    pub(crate) fn splice(&mut self, list: Value, range: Range<usize>, items: &[Value]) -> Result<()> {
        let length = self.edit(list)?.items.len();
        self.meter.charge_items(items.len() + length - range.start)?;
        let stored = self.grow_list(list, items.len().saturating_sub(range.len()))?;
        if range.start == length {
            stored.extend_from_slice(items);
        } else {
            stored.splice(range, items.iter().copied());
        }
        // The collector counts a list by its length.
        if stored.len() < length {
            stored.shrink_to(stored.len() * 2);
        }
        self.taint_whole_if(list, self.tracking && items.iter().any(|item| self.taint_of(*item)));
        Ok(())
    }

    /// Replaces a list's item or a dict's value.
    #[inline(always)]
    pub(crate) fn replace_item(&mut self, container: Value, position: usize, item: Value) -> Result<()> {
        self.edit(container)?.items[position] = item;
        self.taint_whole_if(container, self.taint_of(item));
        Ok(())
    }

    pub(crate) fn reorder(&mut self, list: Value, items: Vec<Value>) -> Result<()> {
        self.edit(list)?.items = items;
        Ok(())
    }

    #[cold]
    fn too_many_items(&self) -> Fault {
        Sizes::exceeded("A list holds", self.sizes.list_items, "items")
    }
}
