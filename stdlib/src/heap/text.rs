//! Texts: making, joining and indexing them. They are handled as UTF-8 bytes and indexed by character.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use foldhash::HashMap;

use super::{Buffer, Heap, flag};
use crate::limits::Sizes;
use crate::search::skip_chars;
use crate::value::{SHORT_TEXT_BYTES, count_chars};
use crate::{Fault, Result, Value};

const WAYPOINT_CHARS: usize = 32;

/// Where the characters of buffers that are not ASCII lie, as far as that has been needed.
#[derive(Clone, Debug, Default)]
pub(super) struct Offsets {
    /// By buffer, the byte offset of every 32nd character.
    waypoints: RefCell<HashMap<usize, Vec<u32>>>,
    /// The buffer, the position and the byte offset of the last character that was looked for far into a text.
    last: Cell<(u32, u32, u32)>,
}

impl Offsets {
    #[inline]
    pub(super) fn forget(&mut self, buffer: usize) {
        self.last.take();
        if !self.waypoints.get_mut().is_empty() {
            self.waypoints.get_mut().remove(&buffer);
        }
    }
}

/// The bytes of a text that is being built. Only whole UTF-8 characters are added.
pub(crate) type TextBuilder = Vec<u8>;

impl Heap {
    #[inline(always)]
    pub fn bytes<'a>(&'a self, text: &'a Value) -> &'a [u8] {
        if text.is_short_text() { text.short_bytes() } else { &self.buffers[text.handle()].bytes[..text.text_bytes()] }
    }

    /// The characters of a text, or `None` for any other value. It reads them all, so hot paths use [`Heap::bytes`].
    pub fn as_str<'a>(&'a self, value: &'a Value) -> Option<&'a str> {
        value.is_text().then(|| self.str(value))
    }

    pub(crate) fn str<'a>(&'a self, text: &'a Value) -> &'a str {
        str::from_utf8(self.bytes(text)).unwrap_or_default()
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> Result<Value> {
        self.text_from_utf8(text.as_bytes())
    }

    /// A text that every run of a script has, or that many dicts share as a key.
    pub fn frozen_text(&mut self, utf8: &[u8]) -> Result<Value> {
        let text = self.text_from_utf8(utf8)?;
        if !text.is_short_text() {
            self.buffers[text.handle()].flags |= flag::FROZEN;
        }
        Ok(text)
    }

    #[inline]
    pub(crate) fn text_from_utf8(&mut self, utf8: &[u8]) -> Result<Value> {
        match Value::short_text(utf8) {
            Some(short) => Ok(short),
            None => self.long_text_from(utf8),
        }
    }

    fn long_text_from(&mut self, utf8: &[u8]) -> Result<Value> {
        let chars = count_chars(utf8);
        self.make_room_for_text(utf8.len(), chars)?;
        let position = self.allocate_buffer(utf8.len());
        self.buffers[position].bytes.extend_from_slice(utf8);
        Ok(Value::long_text(position, utf8.len(), chars))
    }

    #[inline(always)]
    pub(super) fn allocate_buffer(&mut self, bytes: usize) -> usize {
        let position = self.collector.buffers.take(|| {
            self.buffers.push(Buffer::default());
            self.buffers.len() - 1
        });
        self.collector.young_bytes += size_of::<Buffer>() + bytes;
        self.buffers[position].flags = 0;
        position
    }

    /// Fails unless a text of this size is allowed and would fit in memory.
    #[inline]
    pub(crate) fn make_room_for_text(&self, bytes: usize, chars: usize) -> Result<()> {
        if chars > self.sizes.text_chars {
            return Err(self.too_many_chars());
        }
        self.reserve(bytes)
    }

    /// Makes a text from what `write` adds, and charges for it. A writer that can add a lot calls
    /// [`Heap::check_growth`] as it goes.
    #[inline(always)]
    pub(crate) fn build_text(&mut self, write: impl FnOnce(&Self, &mut TextBuilder) -> Result<()>) -> Result<Value> {
        let mut out = std::mem::take(&mut self.spare_text);
        write(self, &mut out)?;
        self.finish_text(out)
    }

    #[inline]
    fn finish_text(&mut self, mut out: TextBuilder) -> Result<Value> {
        self.meter.charge_text(out.len())?;
        let text = match Value::short_text(&out) {
            Some(short) => short,
            None => {
                let (bytes, chars) = (out.len(), count_chars(&out));
                self.make_room_for_text(bytes, chars)?;
                if out.capacity() > bytes * 2 + 512 {
                    out.shrink_to_fit();
                }
                // Swapping the buffers saves a copy, and the old allocation is reused for the next text.
                let position = self.allocate_buffer(bytes);
                std::mem::swap(&mut self.buffers[position].bytes, &mut out);
                Value::long_text(position, bytes, chars)
            }
        };
        out.clear();
        self.spare_text = out;
        Ok(text)
    }

    #[inline]
    pub(crate) fn check_growth(&self, out: &TextBuilder) -> Result<()> {
        // A character takes up to four bytes.
        if out.len() / 4 > self.sizes.text_chars { Err(self.too_many_chars()) } else { self.reserve(out.len()) }
    }

    #[cold]
    fn too_many_chars(&self) -> Fault {
        Sizes::exceeded("A text holds", self.sizes.text_chars, "characters")
    }

    #[inline(always)]
    pub(crate) fn write_text(&self, text: Value, out: &mut TextBuilder) {
        if text.is_short_text() {
            write_short_text(text, out);
        } else {
            out.extend_from_slice(self.bytes(&text));
        }
    }

    #[inline(always)]
    pub(crate) fn write_part(&self, text: Value, range: Range<usize>, out: &mut TextBuilder) {
        if range.len() <= SHORT_TEXT_BYTES {
            write_short_text(self.short_substring(text, range.start, range.len()), out);
        } else {
            out.extend_from_slice(&self.bytes(&text)[range]);
        }
    }

    /// `left + right` of two texts.
    #[inline(always)]
    pub fn concatenate(&mut self, left: Value, right: Value) -> Result<Value> {
        let is_short = left.text_bytes() + right.text_bytes() <= SHORT_TEXT_BYTES;
        let joined = if is_short { left.followed_by(right) } else { self.concatenate_long(left, right)? };
        Ok(joined.tainted_by(left).tainted_by(right))
    }

    #[inline(never)]
    fn concatenate_long(&mut self, left: Value, right: Value) -> Result<Value> {
        let (start, more) = (left.text_bytes(), right.text_bytes());
        let chars = left.text_chars() + right.text_chars();
        let extends = !left.is_short_text() && {
            let buffer = &self.buffers[left.handle()];
            buffer.bytes.len() == start && buffer.flags & flag::FROZEN == 0
        };
        let copied = if extends { more } else { start + more };
        self.make_room_for_text(copied, chars)?;
        self.meter.charge_text(copied)?;

        let position = if extends { left.handle() } else { self.allocate_buffer(0) };
        self.count_growth(self.buffers[position].flags, copied);
        let mut bytes = std::mem::take(&mut self.buffers[position].bytes);
        if !extends {
            make_capacity(&mut bytes, copied);
            self.write_text(left, &mut bytes);
        }
        if !right.is_short_text() && right.handle() == position {
            bytes.extend_from_within(..more);
        } else {
            self.write_text(right, &mut bytes);
        }
        self.buffers[position].bytes = bytes;
        Ok(Value::long_text(position, start + more, chars))
    }

    /// The texts with `separator` between them, without their taint. `None` if an item is not a text.
    #[inline]
    pub(crate) fn join(&mut self, separator: Value, texts: &[Value]) -> Result<Option<Value>> {
        let gaps = texts.len().saturating_sub(1);
        let (mut bytes, mut chars) = (separator.text_bytes() * gaps, separator.text_chars() * gaps);
        for text in texts {
            if !text.is_text() {
                return Ok(None);
            }
            (bytes, chars) = (bytes + text.text_bytes(), chars + text.text_chars());
        }
        self.meter.charge_text(bytes)?;
        let (Some((first, rest)), true) = (texts.split_first(), bytes > 0) else { return Ok(Some(Value::EMPTY_TEXT)) };
        let separated = separator.text_bytes() > 0;
        if bytes <= SHORT_TEXT_BYTES {
            let add = |joined: Value, text: &Value| {
                if separated { joined.followed_by(separator) } else { joined }.followed_by(*text)
            };
            return Ok(Some(rest.iter().fold(first.cleared(), add)));
        }
        self.make_room_for_text(bytes, chars)?;
        let position = self.allocate_buffer(bytes);
        let mut out = std::mem::take(&mut self.buffers[position].bytes);
        make_capacity(&mut out, bytes);
        self.write_text(*first, &mut out);
        for text in rest {
            if separated {
                self.write_text(separator, &mut out);
            }
            self.write_text(*text, &mut out);
        }
        self.buffers[position].bytes = out;
        Ok(Some(Value::long_text(position, bytes, chars)))
    }

    /// Runs `work` on a container's items with the heap free to grow. It must not look at the container.
    #[inline(always)]
    pub(crate) fn with_items<T>(&mut self, container: Value, work: impl FnOnce(&mut Self, &mut Vec<Value>) -> T) -> T {
        let mut items = std::mem::take(&mut self.objects[container.handle()].items);
        let result = work(self, &mut items);
        self.objects[container.handle()].items = items;
        result
    }

    /// The part of a text between two byte offsets, without its taint.
    #[inline(always)]
    pub(crate) fn substring(&mut self, text: Value, range: Range<usize>) -> Result<Value> {
        if range.len() <= SHORT_TEXT_BYTES {
            Ok(self.short_substring(text, range.start, range.len()))
        } else if range.len() == text.text_bytes() {
            Ok(text.cleared())
        } else {
            self.long_substring(text, range)
        }
    }

    /// Up to 15 bytes that lie within the text.
    #[inline(always)]
    pub(crate) fn short_substring(&self, text: Value, start: usize, length: usize) -> Value {
        let (packed, skipped) = if text.is_short_text() {
            (text.packed_text(), start)
        } else {
            // A long text has 16 bytes, so one load of a fixed size always serves.
            let from = start.min(text.text_bytes() - 16);
            let bytes = self.buffers[text.handle()].bytes[from..].first_chunk();
            (bytes.map_or(0, |bytes| u128::from_le_bytes(*bytes)), start - from)
        };
        Value::from_leading_bytes(packed.wrapping_shr(skipped as u32 * 8), length)
    }

    /// Whether the bytes of `part` stand at an offset, where the text has room for them.
    #[inline(always)]
    pub(crate) fn has_part_at(&self, text: Value, offset: usize, part: Value) -> bool {
        if part.is_short_text() {
            self.short_substring(text, offset, part.text_bytes()).is_identical(part)
        } else {
            self.bytes(&text)[offset..].starts_with(self.bytes(&part))
        }
    }

    #[inline(never)]
    fn long_substring(&mut self, text: Value, range: Range<usize>) -> Result<Value> {
        let bytes = range.len();
        let chars = if text.is_ascii() { bytes } else { count_chars(&self.bytes(&text)[range.clone()]) };
        self.make_room_for_text(bytes, chars)?;
        self.meter.charge_text(bytes)?;
        let position = self.allocate_buffer(bytes);
        if let Ok([part, whole]) = self.buffers.get_disjoint_mut([position, text.handle()]) {
            make_capacity(&mut part.bytes, bytes);
            part.bytes.extend_from_slice(&whole.bytes[range]);
        }
        Ok(Value::long_text(position, bytes, chars))
    }

    /// The byte offset of a character. `position` is at most the text's length.
    #[inline(always)]
    pub(crate) fn byte_offset(&self, text: Value, position: usize) -> usize {
        if text.is_ascii() || position == 0 { position } else { self.search_offset(text, position) }
    }

    /// The bytes of a range of characters.
    #[inline(always)]
    pub(crate) fn byte_range(&self, text: Value, chars: Range<usize>) -> Range<usize> {
        if text.is_ascii() {
            return chars;
        }
        let start = self.byte_offset(text, chars.start);
        if chars.end == text.text_chars() {
            start..text.text_bytes()
        } else if chars.len() < WAYPOINT_CHARS * 2 {
            start..skip_chars(self.bytes(&text), start, chars.len())
        } else {
            start..self.search_offset(text, chars.end)
        }
    }

    fn search_offset(&self, text: Value, position: usize) -> usize {
        let bytes = self.bytes(&text);
        let (buffer, near, near_offset) = self.offsets.last.get();
        let is_near = !text.is_short_text()
            && buffer as usize == text.handle()
            && position.wrapping_sub(near as usize) < WAYPOINT_CHARS;
        let offset = if is_near {
            skip_chars(bytes, near_offset as usize, position - near as usize)
        } else if position < WAYPOINT_CHARS * 2 {
            return skip_chars(bytes, 0, position);
        } else {
            skip_chars(bytes, self.waypoint(text, position / WAYPOINT_CHARS), position % WAYPOINT_CHARS)
        };
        self.offsets.last.set((text.handle() as u32, position as u32, offset as u32));
        offset
    }

    #[inline(never)]
    fn waypoint(&self, text: Value, number: usize) -> usize {
        let mut all = self.offsets.waypoints.borrow_mut();
        let known = all.entry(text.handle()).or_insert_with(|| vec![0]);
        while known.len() <= number {
            known.push(skip_chars(self.bytes(&text), known[known.len() - 1] as usize, WAYPOINT_CHARS) as u32);
        }
        known[number] as usize
    }

    #[inline(always)]
    pub(crate) fn byte_at(&self, text: Value, offset: usize) -> Option<u8> {
        if offset >= text.text_bytes() {
            None
        } else if text.is_short_text() {
            Some((text.packed_text() >> (offset * 8)) as u8)
        } else {
            self.buffers.get(text.handle())?.bytes.get(offset).copied()
        }
    }

    /// The character that starts at a byte offset, without the text's taint.
    #[inline(always)]
    pub(crate) fn char_at(&self, text: Value, offset: usize) -> Option<Value> {
        match self.byte_at(text, offset)? {
            ascii @ ..0x80 => Some(Value::from_packed_text(ascii.into(), 1)),
            first => Some(self.short_substring(text, offset, first.leading_ones() as usize)),
        }
    }

    #[inline]
    pub(crate) fn texts_are_equal(&self, left: Value, right: Value) -> bool {
        left.is_identical(right)
            || !left.is_short_text() && left.words().0 == right.words().0 && self.bytes(&left) == self.bytes(&right)
    }
}

/// For a buffer that is empty, so that there is nothing for a reallocation to copy.
#[inline]
fn make_capacity(buffer: &mut Vec<u8>, bytes: usize) {
    let wanted = bytes + size_of::<Value>();
    if buffer.capacity() < wanted {
        *buffer = Vec::with_capacity(wanted.max(64));
    }
}

/// Copies a fixed 16 bytes and cuts the rest off, which is quicker than a copy of varying length.
#[inline(always)]
fn write_short_text(text: Value, out: &mut TextBuilder) {
    let length = out.len() + text.text_bytes();
    out.extend_from_slice(&text.packed_text().to_le_bytes());
    out.truncate(length);
}
