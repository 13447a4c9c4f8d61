//! Texts: making, joining and indexing them. They are handled as UTF-8 bytes and indexed by character.

use std::ops::Range;

use super::{Buffer, Heap, flag};
use crate::value::{SHORT_TEXT_BYTES, count_chars, starts_char};
use crate::{Fault, Result, Value, limits};

const WAYPOINT_CHARS: usize = 64;
/// A text this long cannot be within the limit, whatever its characters.
const MOST_BYTES: usize = limits::TEXT_CHARS * 4;

/// The bytes of a text in the making. Only whole UTF-8 characters are added.
pub type TextBuilder = Vec<u8>;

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

    #[inline]
    pub(super) fn allocate_buffer(&mut self, bytes: usize) -> usize {
        let position = self.collector.free_buffers.pop().unwrap_or_else(|| {
            self.buffers.push(Buffer::default());
            self.buffers.len() as u32 - 1
        });
        self.collector.young_buffers.push(position);
        self.collector.young_bytes += size_of::<Buffer>() + bytes;
        self.buffers[position as usize].flags = 0;
        position as usize
    }

    /// Fails unless a text of this size is allowed and would fit in memory.
    #[inline]
    pub(crate) fn make_room_for_text(&self, bytes: usize, chars: usize) -> Result<()> {
        if chars > limits::TEXT_CHARS {
            return Err(too_many_chars());
        }
        self.reserve(bytes)
    }

    /// Makes a text from what `write` adds, and charges for it. A writer that can add a lot calls
    /// [`Heap::check_growth`] as it goes.
    #[inline]
    pub fn build_text(&mut self, write: impl FnOnce(&Self, &mut TextBuilder) -> Result<()>) -> Result<Value> {
        let mut out = std::mem::take(&mut self.spare_text);
        write(self, &mut out)?;
        self.meter.charge_text(out.len())?;
        let text = match Value::short_text(&out) {
            Some(short) => short,
            None => {
                let (bytes, chars) = (out.len(), count_chars(&out));
                self.make_room_for_text(bytes, chars)?;
                if out.capacity() > bytes * 2 + 512 {
                    out.shrink_to_fit();
                }
                // The new text takes the bytes where they are, and its buffer's old room is used for the next one.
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
        if out.len() > MOST_BYTES { Err(too_many_chars()) } else { self.reserve(out.len()) }
    }

    #[inline(always)]
    pub(crate) fn write_text(&self, text: Value, out: &mut TextBuilder) {
        if text.is_short_text() {
            write_short_text(text, out);
        } else {
            out.extend_from_slice(self.bytes(&text));
        }
    }

    /// `left + right`, without their taint.
    #[inline]
    pub(crate) fn concatenate(&mut self, left: Value, right: Value) -> Result<Value> {
        let (start, more) = (left.text_bytes(), right.text_bytes());
        if start + more <= SHORT_TEXT_BYTES {
            return Ok(Value::from_packed_text(left.packed_text() | right.packed_text() << (start * 8), start + more));
        }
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
            bytes.reserve(copied + SHORT_TEXT_BYTES);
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

    /// The part of a text between two byte offsets, without its taint.
    #[inline]
    pub(crate) fn substring(&mut self, text: Value, range: Range<usize>) -> Result<Value> {
        if range.len() == text.text_bytes() {
            return Ok(text.cleared());
        }
        match Value::short_text(&self.bytes(&text)[range.clone()]) {
            Some(short) => Ok(short),
            None => self.build_text(|heap, out| {
                out.extend_from_slice(&heap.bytes(&text)[range]);
                Ok(())
            }),
        }
    }

    /// The byte offset of a character. `position` is at most the text's length.
    #[inline]
    pub(crate) fn byte_offset(&self, text: Value, position: usize) -> usize {
        if text.is_ascii() { position } else { self.search_offset(text, position) }
    }

    fn search_offset(&self, text: Value, position: usize) -> usize {
        let bytes = self.bytes(&text);
        let advance = |from: usize, chars: usize| {
            let starts = bytes[from..].iter().enumerate().filter(|(_, byte)| starts_char(**byte));
            starts.map(|(offset, _)| from + offset).nth(chars).unwrap_or(bytes.len())
        };
        let waypoint = position / WAYPOINT_CHARS;
        if waypoint == 0 {
            return advance(0, position);
        }
        let mut all = self.waypoints.borrow_mut();
        let known = all.entry(text.handle()).or_insert_with(|| vec![0]);
        while known.len() <= waypoint {
            known.push(advance(known[known.len() - 1] as usize, WAYPOINT_CHARS) as u32);
        }
        advance(known[waypoint] as usize, position % WAYPOINT_CHARS)
    }

    /// The character that starts at a byte offset, without the text's taint.
    #[inline]
    pub(crate) fn char_at(&self, text: Value, offset: usize) -> Option<Value> {
        let bytes = self.bytes(&text);
        match *bytes.get(offset)? {
            ascii @ ..0x80 => Some(Value::from_packed_text(ascii.into(), 1)),
            first => Value::short_text(bytes.get(offset..offset + first.leading_ones() as usize)?),
        }
    }

    #[inline]
    pub(crate) fn texts_are_equal(&self, left: Value, right: Value) -> bool {
        left.is_identical(right)
            || !left.is_short_text() && left.words().0 == right.words().0 && self.bytes(&left) == self.bytes(&right)
    }
}

/// Copies a fixed 16 bytes and cuts the rest off, which is quicker than a copy of varying length.
#[inline(always)]
fn write_short_text(text: Value, out: &mut TextBuilder) {
    let length = out.len() + text.text_bytes();
    out.extend_from_slice(&text.packed_text().to_le_bytes());
    out.truncate(length);
}

#[cold]
fn too_many_chars() -> Fault {
    Fault::at_most("A text holds", limits::TEXT_CHARS, "characters")
}
