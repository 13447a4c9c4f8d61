//! The keys of dicts. Records with the same text keys share one unchanging layout; other dicts own their keys.
//!
//! Whether a dict shares its keys is invisible to a script, and never changes what an operation is charged.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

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
const HEAVIEST_KEY: usize = 32 << 20;
/// Layouts are never freed, so their width and their total size are capped.
const WIDEST_LAYOUT: usize = 256;
const MOST_SHARED_BYTES: usize = 4 << 20;

type Words = (u64, u64);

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
    /// For a layout: the last one that was made from it by adding a key.
    wider: Option<Layout>,
}

/// The last search that needed a hash. A script often reads a key and then stores under it, and the second search is
/// then saved. It holds until a key is added or garbage is collected.
#[derive(Clone, Copy, Debug)]
struct Search {
    key: Value,
    table: u32,
    hash: u32,
    /// The bytes that hashing the key is charged for.
    weight: u32,
    /// [`Search::ABSENT`] if the key was not found.
    position: u32,
}

impl Search {
    const ABSENT: u32 = u32::MAX;
    const NONE: Self = Self { key: Value::UNSET, table: u32::MAX, hash: 0, weight: 0, position: Self::ABSENT };

    #[inline(always)]
    fn is_of(self, table: u32, key: Value) -> bool {
        self.table == table && self.key.is_identical(key)
    }

    #[inline(always)]
    fn found(self) -> Option<usize> {
        (self.position != Self::ABSENT).then_some(self.position as usize)
    }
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
    last: Cell<Search>,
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
            last: Cell::new(Search::NONE),
        }
    }
}

impl KeyTables {
    #[inline]
    pub(super) fn values(&self, table: u32) -> &[Value] {
        &self.tables[table as usize].values
    }

    pub(super) fn forget_last_search(&self) {
        self.last.set(Search::NONE);
    }

    /// An unshared table with the keys of another.
    pub(super) fn copy(&mut self, table: u32) -> u32 {
        let copy = self.free.pop().unwrap_or_else(|| {
            self.tables.push(Keys::default());
            self.tables.len() as u32 - 1
        });
        if table != Layout::EMPTY.0 {
            self.tables[copy as usize] = Keys { wider: None, ..self.tables[table as usize].clone() };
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
        let keys = &self.keys.tables[table as usize];
        if key.is_short_text() && keys.index.is_empty() {
            return Ok(keys.values.iter().position(|known| known.is_identical(key)));
        }
        let last = self.keys.last.get();
        if last.is_of(table, key) {
            if last.weight > 0 {
                self.meter.charge_text(last.weight as usize)?;
            }
            return Ok(last.found());
        }
        if !key.is_short_text() {
            return self.find_other_key(table, key);
        }
        let hash = self.hash_words(key.words());
        let is_key = |entry: &Entry| keys.values.get(entry.position as usize).is_some_and(|it| it.is_identical(key));
        let position = keys.index.find(Entry::spread(hash), is_key).map_or(Search::ABSENT, |entry| entry.position);
        Ok(self.remember(Search { key, table, hash, weight: 0, position }))
    }

    #[inline(never)]
    fn find_other_key(&self, table: u32, key: Value) -> Result<Option<usize>> {
        let mut weight = 0;
        let hash = self.hash_key(key, &mut weight)?;
        self.meter.charge_text(weight)?;
        let keys = &self.keys.tables[table as usize];
        let position = if keys.index.is_empty() {
            keys.values.iter().position(|known| self.keys_are_equal(*known, key)).map(|position| position as u32)
        } else {
            let is_key =
                |entry: &Entry| entry.hash == hash && self.keys_are_equal(keys.values[entry.position as usize], key);
            keys.index.find(Entry::spread(hash), is_key).map(|entry| entry.position)
        };
        Ok(self.remember(Search {
            key,
            table,
            hash,
            weight: weight as u32,
            position: position.unwrap_or(Search::ABSENT),
        }))
    }

    #[inline(always)]
    fn remember(&self, search: Search) -> Option<usize> {
        self.keys.last.set(search);
        search.found()
    }

    /// As [`Heap::find_key`] for a text that is not a value, and without a charge.
    pub(super) fn find_name(&self, table: u32, name: &[u8]) -> Option<usize> {
        let keys = &self.keys.tables[table as usize];
        let is_name = |key: &Value| key.is_text() && self.bytes(key) == name;
        if keys.index.is_empty() {
            return keys.values.iter().position(is_name);
        }
        let hash = self.hash_words(Value::short_text(name).map_or_else(|| self.long_text_words(name), Value::words));
        let found = keys.index.find(Entry::spread(hash), |entry| is_name(&keys.values[entry.position as usize]));
        found.map(|entry| entry.position as usize)
    }

    /// Adds a key that [`Heap::find_key`] has accepted and not found.
    #[inline(always)]
    pub(super) fn add_key(&mut self, table: u32, key: Value) -> Result<()> {
        let last = self.keys.last.replace(Search::NONE);
        let keys = &mut self.keys.tables[table as usize];
        let position = keys.values.len();
        keys.values.push(key.cleared());
        if position < UNINDEXED_KEYS {
            Ok(())
        } else if last.is_of(table, key) && keys.index.len() == position && position < keys.index.capacity() {
            Entry { hash: last.hash, position: position as u32 }.add_to(&mut keys.index);
            self.keys.last.set(Search { position: position as u32, ..last });
            Ok(())
        } else {
            self.complete_index(table)
        }
    }

    #[inline(never)]
    fn complete_index(&mut self, table: u32) -> Result<()> {
        let keys = &mut self.keys.tables[table as usize];
        let (indexed, count) = (keys.index.len(), keys.values.len());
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
        Ok(())
    }

    #[inline(always)]
    fn hash_words(&self, (head, body): Words) -> u32 {
        self.keys.hasher.hash_one(u128::from(body) << 64 | u128::from(head)) as u32
    }

    #[inline(always)]
    fn long_text_words(&self, bytes: &[u8]) -> Words {
        let mut hasher = self.keys.hasher.build_hasher();
        hasher.write(bytes);
        (tag::LONG_TEXT.into(), hasher.finish())
    }

    /// `weight` grows by the bytes hashed.
    #[inline(always)]
    fn hash_key(&self, key: Value, weight: &mut usize) -> Result<u32> {
        let is_tuple = key.tag() == tag::TUPLE;
        Ok(self.hash_words(if is_tuple { self.tuple_words(key, 0, weight)? } else { self.key_words(key, 0, weight)? }))
    }

    /// Two words that are the same for equal keys.
    #[inline(always)]
    fn key_words(&self, key: Value, depth: usize, weight: &mut usize) -> Result<Words> {
        if key.is_short_text() || key.as_int().is_some() {
            return Ok(key.words());
        }
        // Tuples can share parts, so the work is bounded as it goes on.
        if depth >= crate::limits::VALUE_DEPTH || *weight > HEAVIEST_KEY {
            return Err(too_large_for_a_key());
        }
        if key.is_text() {
            *weight += key.text_bytes();
            Ok(self.long_text_words(self.bytes(&key)))
        } else {
            self.rare_key_words(key, depth, weight)
        }
    }

    #[inline(always)]
    fn tuple_words(&self, tuple: Value, depth: usize, weight: &mut usize) -> Result<Words> {
        let (items, mut hasher) = (self.items(tuple), self.keys.hasher.build_hasher());
        *weight += size_of_val(items);
        for item in items {
            let (head, body) = self.key_words(*item, depth + 1, weight)?;
            hasher.write_u128(u128::from(body) << 64 | u128::from(head));
        }
        Ok((tag::TUPLE.into(), hasher.finish()))
    }

    #[inline(never)]
    fn rare_key_words(&self, key: Value, depth: usize, weight: &mut usize) -> Result<Words> {
        match key.as_number() {
            // Equal numbers have one shortest form.
            Some(number) => Ok(Value::number(number.normalized()).words()),
            None if key.tag() == tag::TUPLE => self.tuple_words(key, depth, weight),
            None if key.is_none() => Ok(key.words()),
            None => Err(self.not_a_key(key)),
        }
    }

    #[cold]
    fn not_a_key(&self, value: Value) -> Fault {
        Fault::mistake(format!("A key cannot be {}.", self.describe(value))).with_help(match self.is_reference(value) {
            true => crate::ops::REFERENCE_HELP,
            false => "A key is text, a number, True, False, None, or a tuple of those.",
        })
    }

    /// Both are valid keys, so the walk is bounded.
    #[inline(always)]
    fn keys_are_equal(&self, left: Value, right: Value) -> bool {
        if left.tag() == tag::TUPLE && right.tag() == tag::TUPLE {
            self.tuple_keys_are_equal(left, right)
        } else {
            self.key_parts_are_equal(left, right)
        }
    }

    #[inline(always)]
    fn tuple_keys_are_equal(&self, left: Value, right: Value) -> bool {
        let (left, right) = (self.items(left), self.items(right));
        left.len() == right.len() && left.iter().zip(right).all(|(left, right)| self.key_parts_are_equal(*left, *right))
    }

    #[inline(always)]
    fn key_parts_are_equal(&self, left: Value, right: Value) -> bool {
        left.is_identical(right) || !left.is_short_text() && self.unlike_keys_are_equal(left, right)
    }

    #[inline(never)]
    fn unlike_keys_are_equal(&self, left: Value, right: Value) -> bool {
        if left.is_text() {
            self.texts_are_equal(left, right)
        } else if left.tag() == tag::TUPLE && right.tag() == tag::TUPLE {
            self.tuple_keys_are_equal(left, right)
        } else {
            left.as_number().is_some_and(|number| right.as_number() == Some(number))
        }
    }

    /// The layout with one more key, if that is a text and the layout may be made.
    #[inline]
    pub(super) fn layout_with(&mut self, layout: Layout, key: Value) -> Option<Layout> {
        let ends_in_key =
            |wider: &Layout| self.keys.values(wider.0).last().is_some_and(|last| self.texts_are_equal(*last, key));
        let last = self.keys.tables[layout.0 as usize].wider.filter(ends_in_key);
        last.or_else(|| self.find_layout_with(layout, key))
    }

    #[inline(never)]
    fn find_layout_with(&mut self, layout: Layout, key: Value) -> Option<Layout> {
        let mut keys = SmallVec::<[Value; 16]>::from_slice(self.keys.values(layout.0));
        keys.push(key);
        let wider = key.is_text().then(|| self.layout(&keys))?;
        self.keys.tables[layout.0 as usize].wider = wider;
        wider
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

#[cold]
fn too_large_for_a_key() -> Fault {
    Fault::mistake("This tuple is too large or too deeply nested to be a key.")
}
