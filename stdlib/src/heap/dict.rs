//! Dicts and records, which are one type: finding, reading and storing by key.

use smallvec::SmallVec;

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
#[derive(Clone, Debug)]
pub struct FieldCache(Box<[CachedField; FieldCache::SIZE]>);

#[derive(Clone, Copy, Debug)]
struct CachedField {
    layout: u32,
    field: u16,
    /// Past the end of every record when the layout has no such field.
    position: u16,
}

impl FieldCache {
    const SIZE: usize = 512;

    #[inline(always)]
    fn entry(&mut self, layout: u32, field: u16) -> &mut CachedField {
        &mut self.0[(layout as usize * 41 + usize::from(field)) % Self::SIZE]
    }
}

impl Default for FieldCache {
    fn default() -> Self {
        Self(Box::new([CachedField { layout: u32::MAX, field: 0, position: 0 }; Self::SIZE]))
    }
}

impl Heap {
    #[inline]
    pub fn dict(&mut self) -> Value {
        self.record(Layout::EMPTY, std::iter::empty::<Value>())
    }

    /// There is one value for each key of the layout.
    #[inline]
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

    /// The position of a key that is written in the script, if the cache has it. `field` is that key's number there.
    /// A dict without the key gives a position past its end.
    #[inline(always)]
    pub fn cached_field(&self, dict: Value, field: u16, cache: &mut FieldCache) -> Option<usize> {
        let layout = self.object(dict).keys;
        let entry = cache.entry(layout, field);
        (entry.layout == layout && entry.field == field).then_some(entry.position.into())
    }

    /// The same for a key that is not in the cache, which has it afterwards if the dict shares its keys.
    #[inline(never)]
    pub fn find_field(&self, dict: Value, field: u16, name: Value, cache: &mut FieldCache) -> usize {
        // Finding a long name is charged, and a charge must not depend on what is cached.
        let ticks = self.meter.ticks();
        self.meter.add(-(name.text_bytes() as i64));
        let position = self.position_of(dict, name).ok().flatten().unwrap_or(usize::MAX);
        self.meter.add(ticks - self.meter.ticks());
        let object = self.object(dict);
        if object.flags & flag::OWN_KEYS == 0 {
            let (layout, position) = (object.keys, position.try_into().unwrap_or(u16::MAX));
            *cache.entry(layout, field) = CachedField { layout, field, position };
        }
        position
    }

    /// `dict[key] = value`.
    #[inline]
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
            let wider = (growth == Growth::AsRecord).then(|| self.layout_with(table, key)).flatten();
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

    fn layout_with(&mut self, layout: u32, key: Value) -> Option<Layout> {
        let mut keys = SmallVec::<[Value; 16]>::from_slice(self.keys.values(layout));
        keys.push(key);
        key.is_text().then(|| self.layout(&keys))?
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
