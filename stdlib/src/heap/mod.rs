//! The heap of one run: its lists, tuples, dicts and long texts, with their taint marks and their cost in memory.
//!
//! Nothing is freed during an operation. The VM calls [`Heap::safe_point`] between instructions, with its roots.
//! Small allocations are counted there; a large one is reserved first, so the cap holds before memory is used.

mod batches;
mod collect;
mod dict;
mod image;
mod keys;
mod list;
mod pool;
mod text;

use std::cell::Cell;

pub use dict::{FieldCache, Growth};
pub use image::DamagedImage;
pub use keys::Layout;
pub use list::Items;
pub(crate) use text::TextBuilder;

use self::collect::Collector;
use self::keys::KeyTables;
use crate::value::{TAINT, tag};
use crate::{Fault, FaultKind, Meter, Result, Value, limits};

const VALUE_BYTES: usize = size_of::<Value>();
const MEGABYTE: usize = 1 << 20;

/// The bits of an object's header.
mod flag {
    /// Has survived a collection.
    pub(super) const OLD: u8 = 1;
    /// Old and unchanged since the last collection, so it holds nothing young.
    pub(super) const WATCHED: u8 = 2;
    /// A constant or a parameter. For a text: its buffer is never extended in place.
    pub(super) const FROZEN: u8 = 4;
    /// A dict whose keys are not a shared layout.
    pub(super) const OWN_KEYS: u8 = 8;
    /// Taints the container itself (its length, or sending it), but not its parts.
    pub(super) const WHOLE: u8 = 16;
    /// Taints a dict's keys, but not what they look up.
    pub(super) const KEYS: u8 = 32;
    pub(super) const FREE: u8 = 64;
    /// Taints everything that is read from the container. It is the taint bit, so a read joins it with one `or`.
    pub(super) const ALL: u8 = super::TAINT;
    pub(super) const MARKS: u8 = WHOLE | KEYS | ALL;
}

#[derive(Clone, Debug, Default)]
struct Object {
    /// A dict's values are in the order of its keys.
    items: Vec<Value>,
    keys: u32,
    flags: u8,
}

/// A text is a prefix of a buffer. Buffers only grow, so appending to the longest text changes no other.
#[derive(Clone, Debug, Default)]
struct Buffer {
    bytes: Vec<u8>,
    flags: u8,
}

#[derive(Clone, Debug, Default)]
pub struct Heap {
    pub meter: Meter,
    pub sizes: limits::Sizes,
    objects: Vec<Object>,
    buffers: Vec<Buffer>,
    keys: KeyTables,
    collector: Collector,
    /// Whether any value is tainted yet. Until one is, no time is spent on marks.
    tracking: bool,
    /// Set by the operations that look inside values, when they meet taint.
    met_taint: Cell<bool>,
    offsets: text::Offsets,
    spare_text: Vec<u8>,
    batches: Vec<batches::LoadedBatch>,
}

impl Heap {
    #[inline]
    fn object(&self, value: Value) -> &Object {
        &self.objects[value.handle()]
    }

    /// Reserves capacity in one step. Untouched capacity takes no physical memory, while the old copies of a growing
    /// vector do.
    pub(crate) fn expect_objects(&mut self, count: usize) {
        self.objects.reserve(self.collector.objects.expect(count));
        self.buffers.reserve(self.collector.buffers.expect(count / 2));
    }

    /// An empty object. It may reuse the capacity of a freed object.
    #[inline(always)]
    fn allocate(&mut self, tag: u8, room: usize) -> (Value, &mut Object) {
        let position = self.collector.objects.take(|| {
            self.objects.push(Object::default());
            self.objects.len() - 1
        });
        self.collector.young_bytes += size_of::<Object>() + room * VALUE_BYTES;
        let object = &mut self.objects[position];
        object.flags = 0;
        if object.items.capacity() < room {
            make_capacity(&mut object.items, room);
        }
        (Value::tagged(tag, position as u64), object)
    }

    /// The only way to change an object that a script can already see.
    #[inline(always)]
    fn edit(&mut self, value: Value) -> Result<&mut Object> {
        if !self.object(value).is_open() {
            self.before_first_edit(value)?;
        }
        Ok(&mut self.objects[value.handle()])
    }

    #[cold]
    fn before_first_edit(&mut self, value: Value) -> Result<()> {
        let object = &mut self.objects[value.handle()];
        if object.flags & flag::FROZEN != 0 {
            let (noun, copy) = if value.is_dict() { ("dict", "merge(…)") } else { ("list", "list(…)") };
            return Err(Fault::mistake(format!(
                "This {noun} belongs to a constant or a parameter, so it cannot change."
            ))
            .with_help(format!("Change a copy of it, made with {copy}.")));
        }
        object.flags &= !flag::WATCHED;
        self.collector.edited.push(value.handle() as u32);
        Ok(())
    }

    /// Makes a value unchangeable all the way down.
    pub fn freeze(&mut self, value: Value) {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if value.tag() == tag::LONG_TEXT {
                self.buffers[value.handle()].flags |= flag::FROZEN;
            } else if value.is_object() && self.object(value).flags & flag::FROZEN == 0 {
                self.objects[value.handle()].flags |= flag::FROZEN;
                pending.extend(&self.object(value).items);
                if value.is_dict() {
                    pending.extend(self.keys_of(value));
                }
            }
        }
    }

    pub fn set_memory_limit(&mut self, megabytes: u64) {
        self.collector.most_bytes = usize::try_from(megabytes).unwrap_or(usize::MAX).saturating_mul(MEGABYTE);
    }

    /// Fails unless `bytes` more would stay under the cap.
    #[inline]
    pub fn reserve(&self, bytes: usize) -> Result<()> {
        if self.collector.bytes_in_use().saturating_add(bytes) > self.collector.most_bytes {
            return Err(self.out_of_memory());
        }
        Ok(())
    }

    /// Counts memory that the run keeps outside the heap, such as its log.
    pub fn hold(&mut self, bytes: usize) {
        self.collector.held_bytes = self.collector.held_bytes.saturating_add(bytes);
    }

    pub fn held_bytes(&self) -> usize {
        self.collector.held_bytes
    }

    #[cold]
    fn out_of_memory(&self) -> Fault {
        let most = self.collector.most_bytes / MEGABYTE;
        Fault::new(FaultKind::Memory, format!("A run may hold at most {most} MB of memory (the limit memory_mb)."))
            .of_limit("memory_mb")
            .with_help("Keep only the rows and fields that the result needs.")
    }

    /// Must be called before the first tainted value is made.
    pub fn start_tracking_taint(&mut self) {
        self.tracking = true;
    }

    #[inline]
    pub fn is_tracking_taint(&self) -> bool {
        self.tracking
    }

    /// The taint of a value as a whole: its own bit, and a container's marks.
    #[inline]
    pub fn taint_of(&self, value: Value) -> bool {
        self.tracking && (value.is_tainted() || value.is_object() && self.object(value).flags & flag::MARKS != 0)
    }

    /// What every item that is read from a container takes on. For a dict: its values.
    #[inline]
    pub(crate) fn item_taint(&self, container: Value) -> bool {
        container.is_tainted() || self.object(container).flags & flag::ALL != 0
    }

    #[inline]
    pub(crate) fn key_taint(&self, dict: Value) -> bool {
        dict.is_tainted() || self.object(dict).flags & (flag::ALL | flag::KEYS) != 0
    }

    /// Taints every item, for when a tainted key, index or sort order has decided their positions.
    #[inline]
    pub(crate) fn taint_all_if(&mut self, container: Value, tainted: bool) {
        self.mark_if(container, flag::ALL, tainted);
    }

    #[inline]
    pub(crate) fn taint_whole_if(&mut self, container: Value, tainted: bool) {
        self.mark_if(container, flag::WHOLE, tainted);
    }

    pub(crate) fn taint_keys_if(&mut self, dict: Value, tainted: bool) {
        self.mark_if(dict, flag::KEYS, tainted);
    }

    #[inline]
    fn mark_if(&mut self, container: Value, mark: u8, tainted: bool) {
        if tainted {
            self.objects[container.handle()].flags |= mark;
        }
    }

    #[inline(always)]
    fn mark_if_holding_taint(&mut self, container: Value) {
        if self.tracking {
            self.mark_by_items(container);
        }
    }

    #[inline(never)]
    fn mark_by_items(&mut self, container: Value) {
        let tainted = self.items(container).iter().any(|item| self.taint_of(*item));
        self.taint_whole_if(container, tainted);
    }

    /// Called on each value that an operation looks at.
    #[inline]
    pub(crate) fn look_at(&self, value: Value) {
        if self.taint_of(value) {
            self.met_taint.set(true);
        }
    }

    /// Whether an operation has looked at anything tainted since this was last asked.
    #[inline]
    pub fn take_met_taint(&self) -> bool {
        self.met_taint.replace(false)
    }

    /// A container's items, for a recursive walk that is `depth` levels deep. It checks the depth and charges the
    /// meter.
    #[inline]
    pub(crate) fn descend(&self, container: Value, depth: usize) -> Result<&[Value]> {
        if depth >= limits::VALUE_DEPTH {
            return Err(too_deep());
        }
        self.look_at(container);
        let items = self.items(container);
        self.meter.charge_items(items.len() + 1)?;
        Ok(items)
    }
}

#[cold]
fn too_deep() -> Fault {
    Fault::mistake(format!("This value contains itself, or is nested more than {} deep.", limits::VALUE_DEPTH))
}

#[cold]
fn make_capacity(items: &mut Vec<Value>, room: usize) {
    *items = Vec::with_capacity(room);
}
