//! The garbage collector: mark and sweep, without recursion.
//!
//! Marks stay set, so most collections visit only what is new since the last one, and the old objects that were
//! edited. That keeps the memory being reused small enough to stay in the processor's cache.

use super::pool::Pool;
use super::{Buffer, Heap, Layout, MEGABYTE, Object, VALUE_BYTES, flag};
use crate::{Result, Value};

const NURSERY_BYTES: usize = MEGABYTE / 4;
/// A freed object or buffer keeps this much room for its next use.
const KEPT_ROOM_BYTES: usize = 512;

#[derive(Clone, Debug)]
pub(super) struct Collector {
    pub(super) objects: Pool,
    pub(super) buffers: Pool,
    pub(super) edited: Vec<u32>,
    pub(super) young_bytes: usize,
    pub(super) old_bytes: usize,
    pub(super) held_bytes: usize,
    pub(super) most_bytes: usize,
    nursery_bytes: usize,
    next_full_at: usize,
    always: bool,
    is_stopped: bool,
}

impl Default for Collector {
    fn default() -> Self {
        Self {
            objects: Pool::default(),
            buffers: Pool::default(),
            edited: Vec::new(),
            young_bytes: 0,
            old_bytes: 0,
            held_bytes: 0,
            most_bytes: usize::MAX,
            nursery_bytes: NURSERY_BYTES,
            next_full_at: 4 * MEGABYTE,
            always: false,
            is_stopped: false,
        }
    }
}

impl Collector {
    /// What is live, and any garbage that has not been found yet.
    #[inline]
    pub(super) fn bytes_in_use(&self) -> usize {
        (self.young_bytes + self.old_bytes).saturating_add(self.held_bytes)
    }
}

impl Heap {
    /// Collects at every safe point from now on. It is slow, and shows at once a value that is missing from the roots.
    pub fn collect_at_every_safe_point(&mut self) {
        self.collector.always = true;
    }

    /// Frees nothing from now on. Gives the lowest [`Value::object_id`] that a later object can have.
    pub fn stop_collecting(&mut self) -> usize {
        self.collector.is_stopped = true;
        self.collector.objects.forget_free();
        self.objects.len()
    }

    /// Counts the growth of an existing object or buffer.
    #[inline]
    pub(super) fn count_growth(&mut self, flags: u8, bytes: usize) {
        if flags & flag::OLD == 0 {
            self.collector.young_bytes += bytes;
        } else {
            self.collector.old_bytes += bytes;
        }
    }

    /// Checks the limits, and collects if it is time to. `roots` is every value that may be used again.
    pub fn safe_point(&mut self, roots: &[Value]) -> Result<()> {
        self.meter.check()?;
        self.meter.schedule_safe_point();
        let collector = &self.collector;
        if collector.always {
            self.meter.request_safe_point();
            let full = self.meter.operations().is_multiple_of(4);
            self.collect(roots, full);
        } else if collector.old_bytes > collector.next_full_at || collector.bytes_in_use() > collector.most_bytes {
            self.collect(roots, true);
        } else if collector.young_bytes > collector.nursery_bytes {
            self.collect(roots, false);
        }
        self.reserve(0)
    }

    /// Frees everything that `roots` cannot reach.
    pub fn collect_all(&mut self, roots: &[Value]) {
        self.collect(roots, true);
        self.meter.request_safe_point();
    }

    /// A safe point before work that cannot be tried again, so that garbage is not what takes it over the cap.
    pub fn make_room(&mut self, roots: &[Value]) -> Result<()> {
        if self.collector.bytes_in_use() > self.collector.most_bytes / 2 {
            self.collect_all(roots);
        }
        self.safe_point(roots)
    }

    /// Counts all that has been made so far as live, without looking. For data that has just been loaded.
    pub fn assume_all_live(&mut self) {
        let collector = &mut self.collector;
        for position in
            collector.objects.take_young().chain(collector.edited.drain(..).map(|position| position as usize))
        {
            self.objects[position].flags |= flag::OLD | flag::WATCHED;
        }
        for position in collector.buffers.take_young() {
            self.buffers[position].flags |= flag::OLD;
        }
        collector.old_bytes += std::mem::take(&mut collector.young_bytes);
        collector.next_full_at = collector.next_full_at.max(collector.old_bytes * 2);
    }

    fn collect(&mut self, roots: &[Value], full: bool) {
        if self.collector.is_stopped {
            return;
        }
        let mut marker = Marker { pending: Vec::new(), bytes: 0, visits: roots.len() };
        if full {
            self.make_everything_young();
        }
        for root in roots.iter().chain(&self.keys.shared_long_keys) {
            marker.reach(*root, &mut self.objects, &mut self.buffers);
        }
        // An edited object was counted when it grew, so only what it leads to is counted now.
        while let Some(position) = self.collector.edited.pop() {
            self.scan(position as usize, &mut marker);
        }
        while let Some(position) = marker.pending.pop() {
            marker.bytes += self.scan(position as usize, &mut marker);
        }
        self.sweep();
        self.keys.forget_last_search();

        let collector = &mut self.collector;
        collector.young_bytes = 0;
        collector.old_bytes += marker.bytes;
        // The nursery grows with the work that this collection did, which keeps the amortised cost constant.
        let revisited = if full { roots.len() } else { marker.visits };
        collector.nursery_bytes = NURSERY_BYTES.max(revisited * VALUE_BYTES * 2);
        if full {
            collector.old_bytes += self.keys.shared_bytes;
            collector.next_full_at = collector.old_bytes * 2 + 4 * MEGABYTE;
        }
    }

    fn make_everything_young(&mut self) {
        fn revive<'a>(headers: impl Iterator<Item = &'a mut u8>, pool: &mut Pool) {
            pool.set_young(headers.enumerate().filter_map(|(position, flags)| {
                *flags &= !(flag::OLD | flag::WATCHED);
                (*flags & flag::FREE == 0).then_some(position)
            }));
        }
        let collector = &mut self.collector;
        revive(self.objects.iter_mut().map(|object| &mut object.flags), &mut collector.objects);
        revive(self.buffers.iter_mut().map(|buffer| &mut buffer.flags), &mut collector.buffers);
        collector.edited.clear();
        collector.old_bytes = 0;
    }

    /// Marks everything that an object holds, and gives its size.
    #[inline(always)]
    fn scan(&mut self, position: usize, marker: &mut Marker) -> usize {
        let object = &mut self.objects[position];
        object.flags |= flag::WATCHED;
        let (length, own_keys) = (object.items.len(), (object.flags & flag::OWN_KEYS != 0).then_some(object.keys));
        let items = std::mem::take(&mut object.items);
        for item in &items {
            marker.reach(*item, &mut self.objects, &mut self.buffers);
        }
        self.objects[position].items = items;
        let keys = own_keys.map_or(&[][..], |table| self.keys.values(table));
        for key in keys {
            marker.reach(*key, &mut self.objects, &mut self.buffers);
        }
        marker.visits += length + keys.len();
        size_of::<Object>() + length * VALUE_BYTES + keys.len() * super::keys::BYTES_PER_KEY
    }

    fn sweep(&mut self) {
        let (objects, buffers) = (&mut self.objects[..], &mut self.buffers[..]);
        self.collector.objects.sweep(|position| {
            let object = &mut objects[position];
            if object.flags & flag::OLD != 0 {
                return false;
            }
            if object.flags & flag::OWN_KEYS != 0 {
                self.keys.release(object.keys);
            }
            // A list that takes its place must not pass for a record.
            (object.flags, object.keys) = (flag::FREE, Layout::EMPTY.0);
            empty(&mut object.items);
            true
        });
        self.collector.buffers.sweep(|position| {
            let buffer = &mut buffers[position];
            if buffer.flags & flag::OLD != 0 {
                return false;
            }
            self.offsets.forget(position);
            buffer.flags = flag::FREE;
            empty(&mut buffer.bytes);
            true
        });
    }
}

#[inline]
fn empty<T>(items: &mut Vec<T>) {
    if items.capacity() * size_of::<T>() > KEPT_ROOM_BYTES {
        *items = Vec::new();
    } else {
        items.clear();
    }
}

struct Marker {
    pending: Vec<u32>,
    bytes: usize,
    visits: usize,
}

impl Marker {
    #[inline(always)]
    fn reach(&mut self, value: Value, objects: &mut [Object], buffers: &mut [Buffer]) {
        if !value.is_in_heap() {
            return;
        }
        if value.is_object() {
            let object = &mut objects[value.handle()];
            if object.flags & flag::OLD == 0 {
                object.flags |= flag::OLD;
                self.pending.push(value.handle() as u32);
            }
        } else {
            let buffer = &mut buffers[value.handle()];
            if buffer.flags & flag::OLD == 0 {
                buffer.flags |= flag::OLD;
                self.bytes += size_of::<Buffer>() + buffer.bytes.len();
            }
        }
    }
}
