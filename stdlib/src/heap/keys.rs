//! The keys of dicts. Records with the same text keys share one unchanging layout; other dicts own their keys.
//!
//! Whether a dict shares its keys is invisible to a script, and never changes what an operation is charged.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Heap;
use crate::value::tag;
use crate::{Fault, Result, Value};

/// A key and its entry in the index.
pub(super) const BYTES_PER_KEY: usize = 32;
/// Up to this many keys are searched one by one.
const UNINDEXED_KEYS: usize = 8;
const QUICKLY_GROWING_KEYS: usize = 1_024;
/// After hashing a key longer than this, the deadline is checked.
const SLOW_KEY_BYTES: usize = 1_024;
/// Layouts are never freed, so their width and their total size are capped.
const WIDEST_LAYOUT: usize = 256;
const MOST_SHARED_BYTES: usize = 4 << 20;

/// A shared sequence of distinct text keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout(pub(super) u32);

impl Layout {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Debug, Default)]
struct Keys {
    values: Vec<Value>,
    /// Empty while there are few keys.
    index: HashTable<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    hash: u32,
    position: u32,
}

impl Entry {
    /// The table takes its bucket from the low bits and its tag from the high ones.
    #[inline]
    fn spread(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }

    #[inline]
    fn add_to(self, table: &mut HashTable<Self>) {
        table.insert_unique(Self::spread(self.hash), self, |entry| Self::spread(entry.hash));
    }
}

#[derive(Clone, Debug)]
pub(super) struct KeyTables {
    tables: Vec<Keys>,
    free: Vec<u32>,
    /// Each entry's position is that of a shared table.
    layouts: HashTable<Entry>,
    /// Roots for the collector.
    pub(super) shared_long_keys: Vec<Value>,
    pub(super) shared_bytes: usize,
    hasher: RandomState,
}

impl Default for KeyTables {
    fn default() -> Self {
        Self {
            tables: vec![Keys::default()],
            free: Vec::new(),
            layouts: HashTable::new(),
            shared_long_keys: Vec::new(),
            shared_bytes: 0,
            hasher: RandomState::default(),
        }
    }
}

impl KeyTables {
    #[inline]
    pub(super) fn values(&self, table: u32) -> &[Value] {
        &self.tables[table as usize].values
    }

    /// An unshared table with the keys of another.
    pub(super) fn copy(&mut self, table: u32) -> u32 {
        let copy = self.free.pop().unwrap_or_else(|| {
            self.tables.push(Keys::default());
            self.tables.len() as u32 - 1
        });
        if table != Layout::EMPTY.0 {
            self.tables[copy as usize] = self.tables[table as usize].clone();
        }
        copy
    }

    pub(super) fn release(&mut self, table: u32) {
        let keys = &mut self.tables[table as usize];
        if keys.index.is_empty() {
            keys.values.clear();
        } else {
            *keys = Keys::default();
        }
        self.free.push(table);
    }
}

impl Heap {
    /// The position of a key. It fails on a value that cannot be a key.
    #[inline(always)]
    pub(super) fn find_key(&self, table: u32, key: Value) -> Result<Option<usize>> {
        if !key.is_short_text() {
            return self.find_other_key(table, key);
        }
        let keys = &self.keys.tables[table as usize];
        if keys.index.is_empty() {
            return Ok(keys.values.iter().position(|known| known.is_identical(key)));
        }
        let hash = self.hash_short_text(key);
        let found =
            keys.index.find(Entry::spread(hash), |entry| keys.values[entry.position as usize].is_identical(key));
        Ok(found.map(|entry| entry.position as usize))
    }

    fn find_other_key(&self, table: u32, key: Value) -> Result<Option<usize>> {
        let mut weight = 0;
        let hash = self.hash_key(key, &mut weight)?;
        self.meter.charge_text(weight)?;
        let keys = &self.keys.tables[table as usize];
        if keys.index.is_empty() {
            return Ok(keys.values.iter().position(|known| self.keys_are_equal(*known, key)));
        }
        let matches =
            |entry: &Entry| entry.hash == hash && self.keys_are_equal(keys.values[entry.position as usize], key);
        Ok(keys.index.find(Entry::spread(hash), matches).map(|entry| entry.position as usize))
    }

    /// As [`Heap::find_key`] for a text that is not a value, and without a charge.
    pub(super) fn find_name(&self, table: u32, name: &[u8]) -> Option<usize> {
        let keys = &self.keys.tables[table as usize];
        let is_name = |key: &Value| key.is_text() && self.bytes(key) == name;
        if keys.index.is_empty() {
            return keys.values.iter().position(is_name);
        }
        let hash =
            Value::short_text(name).map_or_else(|| self.hash_long_text(name) as u32, |key| self.hash_short_text(key));
        let found = keys.index.find(Entry::spread(hash), |entry| is_name(&keys.values[entry.position as usize]));
        found.map(|entry| entry.position as usize)
    }

    /// Adds a key that [`Heap::find_key`] has accepted and not found.
    pub(super) fn add_key(&mut self, table: u32, key: Value) -> Result<()> {
        let keys = &mut self.keys.tables[table as usize];
        keys.values.push(key.cleared());
        let (indexed, count) = (keys.index.len(), keys.values.len());
        if count > UNINDEXED_KEYS {
            // Growing a small table costs more than the room that it would save.
            if indexed == keys.index.capacity() && count < QUICKLY_GROWING_KEYS {
                keys.index.reserve(count * 3, |entry| Entry::spread(entry.hash));
            }
            for position in indexed..count {
                let mut weight = 0;
                let hash = self.hash_key(self.keys.values(table)[position], &mut weight)?;
                // This is not charged, because a shared layout would not need it.
                if weight > SLOW_KEY_BYTES {
                    self.meter.check()?;
                }
                Entry { hash, position: position as u32 }.add_to(&mut self.keys.tables[table as usize].index);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn hash_short_text(&self, text: Value) -> u32 {
        self.keys.hasher.hash_one(text.words()) as u32
    }

    #[inline]
    fn hash_long_text(&self, bytes: &[u8]) -> u64 {
        let mut hasher = self.keys.hasher.build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }

    #[inline]
    fn hash_key(&self, key: Value, weight: &mut usize) -> Result<u32> {
        self.hash_key_part(key, 0, weight).map(|hash| hash as u32)
    }

    /// `weight` grows by the bytes hashed. Tuples can share parts, so it is bounded as the work goes on.
    #[inline(always)]
    fn hash_key_part(&self, key: Value, depth: usize, weight: &mut usize) -> Result<u64> {
        if key.is_short_text() || key.as_int().is_some() {
            Ok(self.keys.hasher.hash_one(key.words()))
        } else {
            self.hash_other_key(key, depth, weight)
        }
    }

    fn hash_other_key(&self, key: Value, depth: usize, weight: &mut usize) -> Result<u64> {
        const HEAVIEST_KEY: usize = 32 << 20;
        if depth >= crate::limits::VALUE_DEPTH || *weight > HEAVIEST_KEY {
            return Err(Fault::mistake("This tuple is too large or too deeply nested to be a key."));
        }
        let mut hasher = self.keys.hasher.build_hasher();
        if key.is_text() {
            *weight += key.text_bytes();
            return Ok(self.hash_long_text(self.bytes(&key)));
        } else if key.tag() == tag::TUPLE {
            *weight += size_of_val(self.items(key));
            for item in self.items(key) {
                hasher.write_u64(self.hash_key_part(*item, depth + 1, weight)?);
            }
        } else if let Some(number) = key.as_number() {
            // Equal numbers have one shortest form.
            return Ok(self.keys.hasher.hash_one(Value::number(number.normalized()).words()));
        } else if !key.is_none() {
            return Err(self.not_a_key(key));
        }
        Ok(hasher.finish())
    }

    #[cold]
    fn not_a_key(&self, value: Value) -> Fault {
        Fault::mistake(format!("A key cannot be {}.", self.describe(value))).with_help(match self.is_reference(value) {
            true => crate::ops::REFERENCE_HELP,
            false => "A key is text, a number, True, False, None, or a tuple of those.",
        })
    }

    /// Both are valid keys, so the walk is bounded.
    #[inline]
    fn keys_are_equal(&self, left: Value, right: Value) -> bool {
        left.is_identical(right) || !left.is_short_text() && self.unlike_keys_are_equal(left, right)
    }

    fn unlike_keys_are_equal(&self, left: Value, right: Value) -> bool {
        if left.is_text() {
            self.texts_are_equal(left, right)
        } else if left.tag() == tag::TUPLE && right.tag() == tag::TUPLE {
            let (left, right) = (self.items(left), self.items(right));
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| self.keys_are_equal(*left, *right))
        } else {
            left.as_number().is_some_and(|number| right.as_number() == Some(number))
        }
    }

    /// The layout with these text keys. `None` when one repeats, or when no more layouts may be made.
    pub fn layout(&mut self, keys: &[Value]) -> Option<Layout> {
        if keys.is_empty() {
            return Some(Layout::EMPTY);
        }
        if keys.len() > WIDEST_LAYOUT {
            return None;
        }
        let mut hasher = self.keys.hasher.build_hasher();
        for key in keys {
            if key.is_short_text() { key.words().hash(&mut hasher) } else { hasher.write(self.bytes(key)) }
        }
        let hash = hasher.finish() as u32;
        let matches = |entry: &Entry| {
            let known = self.keys.values(entry.position);
            known.len() == keys.len() && known.iter().zip(keys).all(|(known, key)| self.texts_are_equal(*known, *key))
        };
        match self.keys.layouts.find(Entry::spread(hash), matches) {
            Some(entry) => Some(Layout(entry.position)),
            None => self.add_layout(keys, hash),
        }
    }

    #[cold]
    fn add_layout(&mut self, keys: &[Value], hash: u32) -> Option<Layout> {
        let bytes = size_of::<Keys>() + keys.iter().map(|key| BYTES_PER_KEY + key.text_bytes()).sum::<usize>();
        let repeats =
            |(position, key): (usize, &Value)| keys[..position].iter().any(|k| self.texts_are_equal(*k, *key));
        if self.keys.shared_bytes + bytes > MOST_SHARED_BYTES || keys.iter().enumerate().any(repeats) {
            return None;
        }
        let table = self.keys.copy(Layout::EMPTY.0);
        for key in keys {
            self.add_key(table, *key).ok()?;
        }
        self.keys.shared_long_keys.extend(keys.iter().filter(|key| !key.is_short_text()));
        self.keys.shared_bytes += bytes;
        Entry { hash, position: table }.add_to(&mut self.keys.layouts);
        Some(Layout(table))
    }
}
