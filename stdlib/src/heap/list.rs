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

    /// The items of a list or a tuple that has two.
    #[inline(always)]
    pub fn pair(&self, sequence: Value) -> Option<[Value; 2]> {
        let object = self.objects.get(sequence.handle()).filter(|it| sequence.is_sequence() && it.items.len() == 2)?;
        Some([object.item(sequence, 0)?, object.item(sequence, 1)?])
    }

    /// Every item, with the taint that reading it gives.
    #[inline]
    pub fn read_items(&self, container: Value) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        let tainted = self.item_taint(container);
        self.items(container).iter().map(move |item| item.tainted_if(tainted))
    }

    #[inline(always)]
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
        Ok(self.fill_sequence(tag, count, fill))
    }

    /// The same, for a caller that has made room and has charged for it.
    #[inline(always)]
    pub(crate) fn fill_sequence(&mut self, tag: u8, count: usize, fill: impl FnOnce(&Self, &mut Vec<Value>)) -> Value {
        let (value, object) = self.allocate(tag, count);
        let mut items = std::mem::take(&mut object.items);
        fill(self, &mut items);
        self.objects[value.handle()].items = items;
        self.mark_if_holding_taint(value);
        value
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

    /// A container that has this tag, if storing `item` in it needs no mark and no word to the collector.
    #[inline(always)]
    pub(super) fn quick_edit(&mut self, container: Value, tag: u8, item: Value) -> Option<&mut Object> {
        if container.tag() != tag || self.taint_of(item) {
            return None;
        }
        self.objects.get_mut(container.handle()).filter(|object| object.is_open())
    }

    /// Adds the item if the list has room and nothing else has to be done. `None` hands over to [`Heap::push`].
    #[inline(always)]
    pub fn quick_push(&mut self, list: Value, item: Value) -> Option<()> {
        let most = self.sizes.list_items;
        let items = &mut self.quick_edit(list, tag::LIST, item)?.items;
        (items.len() < items.capacity() && items.len() < most).then(|| items.push(item))
    }

    /// Replaces a list's item if nothing else has to be done. `None` hands over to [`Heap::set_item`].
    #[inline(always)]
    pub fn quick_store_item(&mut self, list: Value, index: Value, item: Value) -> Option<()> {
        let position = usize::try_from(index.as_int().filter(|_| !index.is_tainted())? as u64).ok()?;
        *self.quick_edit(list, tag::LIST, item)?.items.get_mut(position)? = item;
        Some(())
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

    /// Adds the items of a list or a tuple, which may be the list itself.
    #[inline]
    pub(crate) fn push_all(&mut self, list: Value, source: Value) -> Result<()> {
        let (length, more) = (self.edit(list)?.items.len(), self.items(source).len());
        self.meter.charge_items(more)?;
        let mut items = std::mem::take(self.grow_list(list, more)?);
        if source.handle() == list.handle() {
            items.extend_from_within(..);
        } else {
            items.extend_from_slice(self.items(source));
        }
        let mut tainted = false;
        if self.tracking {
            for item in &mut items[length..] {
                *item = item.tainted_if(self.item_taint(source));
                tainted |= self.taint_of(*item);
            }
        }
        self.objects[list.handle()].items = items;
        self.taint_whole_if(list, tainted);
        Ok(())
    }

    /// Puts `items` in the place of `range`.
    pub(crate) fn splice(&mut self, list: Value, range: Range<usize>, items: &[Value]) -> Result<()> {
        let length = self.edit(list)?.items.len();
        self.meter.charge_items(items.len() + length - range.start)?;
        let stored = self.grow_list(list, items.len().saturating_sub(range.len()))?;
        stored.splice(range, items.iter().copied());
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
