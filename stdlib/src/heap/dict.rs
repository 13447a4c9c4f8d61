//! Dicts and records, which are one type: finding, reading and storing by key.

use super::keys::BYTES_PER_KEY;
use super::{Heap, Items, Layout, VALUE_BYTES, flag};
use crate::limits::Sizes;
use crate::value::tag;
use crate::{Result, Value};

/// What a dict does with its keys when one is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// The key is a text written in the script, so other records are likely to get it too.
    AsRecord,
    AsTable,
}

/// Remembers where each field of a script lies in each layout, so that rows of several layouts are all read quickly.
///
/// An entry is a layout, a field's number and a position, from its high bits to its low ones.
#[derive(Clone, Debug)]
pub struct FieldCache([u64; FieldCache::SIZE]);

impl FieldCache {
    const SIZE: usize = 1_024;
    /// The position of a field that a layout does not have.
    const MISSING: usize = u16::MAX as usize;

    #[inline(always)]
    fn index(layout: u32, field: u16) -> usize {
        (usize::from(field) * 41 + layout as usize) % Self::SIZE
    }

    #[inline(always)]
    fn tag(layout: u32, field: u16) -> u64 {
        u64::from(layout) << 32 | u64::from(field) << 16
    }

    /// For the entry of another layout or field, the result is past the end of the dict. So one check of bounds also
    /// checks the entry.
    #[inline(always)]
    fn position(&self, layout: u32, field: u16) -> usize {
        usize::try_from(self.0[Self::index(layout, field)] ^ Self::tag(layout, field)).unwrap_or(usize::MAX)
    }
}

impl Default for FieldCache {
    fn default() -> Self {
        Self([u64::MAX; Self::SIZE])
    }
}

impl Heap {
    #[inline]
    pub fn dict(&mut self) -> Value {
        self.record(Layout::EMPTY, std::iter::empty::<Value>())
    }

    /// There is one value for each key of the layout.
    #[inline(always)]
    pub fn record(&mut self, layout: Layout, values: impl Items) -> Value {
        let record = self.small_object(tag::DICT, values);
        self.objects[record.handle()].keys = layout.0;
        record
    }

    /// A dict from text keys and their values. Of keys that repeat, the last value is kept.
    pub fn record_from(&mut self, keys: &[Value], values: &[Value]) -> Result<Value> {
        if let Some(layout) = self.layout(keys) {
            return Ok(self.record(layout, values));
        }
        let (dict, ticks) = (self.dict(), self.meter.ticks());
        for (key, value) in keys.iter().zip(values) {
            self.insert(dict, *key, *value, Growth::AsTable)?;
        }
        // The inserts are refunded, so that the charge is the same as with a shared layout.
        self.meter.add(ticks - self.meter.ticks());
        Ok(dict)
    }

    /// The keys as they are stored: without the dict's taint.
    #[inline]
    pub fn keys_of(&self, dict: Value) -> &[Value] {
        self.keys.values(self.object(dict).keys)
    }

    /// Each key and value, with the taint that reading it gives.
    pub fn read_entries(&self, dict: Value) -> impl ExactSizeIterator<Item = (Value, Value)> {
        self.read_keys(dict).zip(self.read_items(dict))
    }

    pub(crate) fn read_keys(&self, dict: Value) -> impl ExactSizeIterator<Item = Value> {
        let tainted = self.key_taint(dict);
        self.keys_of(dict).iter().map(move |key| key.tainted_if(tainted))
    }

    #[inline(always)]
    pub(crate) fn position_of(&self, dict: Value, key: Value) -> Result<Option<usize>> {
        self.find_key(self.object(dict).keys, key)
    }

    /// What the dict holds under the key, with the taint of both.
    #[inline(always)]
    pub fn lookup(&self, dict: Value, key: Value) -> Result<Option<Value>> {
        let found = self.position_of(dict, key)?.and_then(|position| self.item(dict, position));
        Ok(found.map(|value| value.tainted_if(self.taint_of(key))))
    }

    /// Looks up a text key that is not a value yet.
    pub fn lookup_name(&self, dict: Value, name: &str) -> Option<Value> {
        self.item(dict, self.find_name(self.object(dict).keys, name.as_bytes())?)
    }

    /// The value under a key that is written in the script, if the cache knows where it is. `field` is that key's
    /// number there. The inner `None` is a key that the dict lacks.
    #[inline(always)]
    pub fn cached_field(&self, dict: Value, field: u16, cache: &FieldCache) -> Option<Option<Value>> {
        let object = self.objects.get(dict.handle()).filter(|_| dict.is_dict())?;
        let position = cache.position(object.keys, field);
        match object.item(dict, position) {
            Some(item) => Some(Some(item)),
            None => (position == FieldCache::MISSING).then_some(None),
        }
    }

    /// Replaces the value of a cached field, if nothing else has to be done. `None` hands over to [`Heap::store`].
    #[inline(always)]
    pub fn quick_store_field(&mut self, dict: Value, field: u16, value: Value, cache: &FieldCache) -> Option<()> {
        let object = self.quick_edit(dict, tag::DICT, value)?;
        *object.items.get_mut(cache.position(object.keys, field))? = value;
        Some(())
    }

    /// The position of a key that is written in the script, or one past the dict's end. The cache has it afterwards if
    /// the dict shares its keys.
    #[inline]
    pub fn find_field(&self, dict: Value, field: u16, name: Value, cache: &mut FieldCache) -> usize {
        let object = self.object(dict);
        if let cached @ ..=FieldCache::MISSING = cache.position(object.keys, field) {
            return cached;
        }
        // Finding a long name is charged, and a charge must not depend on what is cached.
        let ticks = self.meter.ticks();
        self.meter.add(-(name.text_bytes() as i64));
        let position = self.position_of(dict, name).ok().flatten().unwrap_or(usize::MAX);
        self.meter.add(ticks - self.meter.ticks());
        if object.flags & flag::OWN_KEYS == 0 {
            cache.0[FieldCache::index(object.keys, field)] =
                FieldCache::tag(object.keys, field) | position.min(FieldCache::MISSING) as u64;
        }
        position
    }

    /// `dict[key] = value`.
    #[inline(always)]
    pub fn insert(&mut self, dict: Value, key: Value, value: Value, growth: Growth) -> Result<()> {
        let position = self.position_of(dict, key)?.unwrap_or(usize::MAX);
        self.store(dict, position, key, value, growth)
    }

    /// Stores under a key whose position is known. A position past the end adds the key.
    #[inline(always)]
    pub fn store(&mut self, dict: Value, position: usize, key: Value, value: Value, growth: Growth) -> Result<()> {
        if position < self.items(dict).len() {
            self.replace_item(dict, position, value)?;
        } else {
            self.add_entry(dict, key, value, growth)?;
        }
        self.taint_all_if(dict, self.taint_of(key));
        Ok(())
    }

    #[inline(never)]
    fn add_entry(&mut self, dict: Value, key: Value, value: Value, growth: Growth) -> Result<()> {
        let object = self.edit(dict)?;
        let (mut table, flags, length) = (object.keys, object.flags, object.items.len());
        if length >= self.sizes.list_items {
            return Err(Sizes::exceeded("A dict holds", self.sizes.list_items, "keys"));
        }
        let mut own_keys = flags & flag::OWN_KEYS != 0;
        if !own_keys {
            let wider = if growth == Growth::AsRecord { self.layout_with(Layout(table), key) } else { None };
            own_keys = wider.is_none();
            table = wider.map_or_else(|| self.keys.copy(table), |layout| layout.0);
            self.count_growth(flags, if own_keys { length * BYTES_PER_KEY } else { 0 });
        }
        self.count_growth(flags, VALUE_BYTES + if own_keys { BYTES_PER_KEY } else { 0 });
        let object = &mut self.objects[dict.handle()];
        object.keys = table;
        object.items.push(value);
        if own_keys {
            object.flags |= flag::OWN_KEYS;
            self.add_key(table, key)?;
        }
        self.taint_whole_if(dict, self.taint_of(value));
        Ok(())
    }

    pub(crate) fn shares_keys(&self, dict: Value) -> bool {
        self.object(dict).flags & flag::OWN_KEYS == 0
    }

    /// A new dict with the keys of `model`, and one value for each.
    pub(crate) fn dict_like(&mut self, model: Value, values: &[Value]) -> Result<Value> {
        let (table, shared) = (self.object(model).keys, self.shares_keys(model));
        let key_bytes = if shared { 0 } else { values.len() * BYTES_PER_KEY };
        self.reserve(values.len() * VALUE_BYTES + key_bytes)?;
        let dict = self.record(Layout(table), values);
        if !shared {
            self.collector.young_bytes += key_bytes;
            let object = &mut self.objects[dict.handle()];
            object.keys = self.keys.copy(table);
            object.flags |= flag::OWN_KEYS;
        }
        Ok(dict)
    }
}
