//! Values as bytes, for a snapshot: everything that some roots reach, with its sharing, cycles and taint.
//!
//! The roots come first, then each object in the order in which it was first mentioned. A value is a code, whose top
//! bit is its taint, and what that code needs. An object, a buffer or a layout is numbered from 1 at its first
//! mention, where its number is written as 0. The codes are the format: they never follow the layout in memory.
//!
//! An image may refer to batches. It then starts with a bit for each of their records, set if that is unchanged. Those
//! records are the first objects, and the image does not hold them.

use super::batches::LoadedBatch;
use super::{Growth, Heap, Layout, VALUE_BYTES, flag};
use crate::value::{TAINT, count_chars, starts_char, tag};
use crate::{Currency, Kind, Number, RecordBatch, Value, varint};

mod code {
    pub(super) const UNSET: u8 = 0;
    pub(super) const NONE: u8 = 1;
    pub(super) const FALSE: u8 = 2;
    pub(super) const TRUE: u8 = 3;
    pub(super) const MONEY: u8 = 4;
    pub(super) const LONG_TEXT: u8 = 5;
    /// List, tuple, dict, sheet and workbook follow in that order.
    pub(super) const OBJECT: u8 = 8;
    /// The length is added to it.
    pub(super) const SHORT_TEXT: u8 = 16;
    /// The scale is added to it.
    pub(super) const NUMBER: u8 = 32;
}

const OBJECT_TAGS: [u8; 5] = [tag::LIST, tag::TUPLE, tag::DICT, tag::SHEET, tag::WORKBOOK];
/// An object's header has one bit for each, from the lowest.
const STORED_FLAGS: [u8; 5] = [flag::FROZEN, flag::WHOLE, flag::KEYS, flag::ALL, flag::OWN_KEYS];

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("its values cannot be read")]
pub struct DamagedImage;

type Read<T> = Result<T, DamagedImage>;

impl Heap {
    /// Gives the batches that the image refers to, if it `may_refer`.
    pub fn write_image(&self, roots: &[Value], may_refer: bool, out: &mut Vec<u8>) -> Vec<&RecordBatch> {
        let mut writer = Writer {
            heap: self,
            out,
            objects: Numbering::default(),
            buffers: Numbering::default(),
            layouts: Numbering::default(),
            pending: Vec::new(),
        };
        let batches = self.batches.iter().filter(|loaded| may_refer && writer.refer_to(loaded));
        let batches = batches.map(|loaded| &loaded.batch).collect();
        writer.values(roots);
        let mut next = 0;
        while let Some(&object) = writer.pending.get(next) {
            writer.object(object);
            next += 1;
        }
        batches
    }

    /// Adds the values of an image to this heap, and gives its roots. Nothing in the bytes is trusted.
    pub fn read_image(&mut self, bytes: &[u8], batches: &[&RecordBatch]) -> Read<Vec<Value>> {
        let mut reader = Reader { heap: self, bytes, objects: Vec::new(), buffers: Vec::new(), layouts: Vec::new() };
        batches.iter().try_for_each(|batch| reader.unchanged_records(batch))?;
        let mut next = reader.objects.len();
        let count = reader.count()?;
        let roots = (0..count).map(|_| reader.value()).collect::<Read<_>>()?;
        let mut tables = Vec::new();
        while let Some(&object) = reader.objects.get(next) {
            tables.extend(reader.object(object)?);
            next += 1;
        }
        if !reader.bytes.is_empty() {
            return Err(DamagedImage);
        }
        // A key may be a tuple, which can be hashed only now that every object is filled.
        tables.into_iter().try_for_each(|table| self.fill_table(table))?;
        Ok(roots)
    }

    fn fill_table(&mut self, Table { dict, keys, values, flags }: Table) -> Read<()> {
        for (key, value) in keys.iter().zip(values) {
            self.insert(dict, *key, value, Growth::AsTable).map_err(|_| DamagedImage)?;
        }
        let object = &mut self.objects[dict.handle()];
        object.flags = object.flags & flag::OWN_KEYS | flags;
        if object.items.len() == keys.len() { Ok(()) } else { Err(DamagedImage) }
    }
}

#[derive(Default)]
struct Numbering {
    numbers: Vec<u32>,
    last: u32,
}

impl Numbering {
    /// The number given to a position earlier, or 0 if it gets one now.
    #[inline]
    fn mention(&mut self, position: usize) -> u32 {
        if position >= self.numbers.len() {
            self.numbers.resize(position * 2 + 1, 0);
        }
        let known = self.numbers[position];
        if known == 0 {
            self.last += 1;
            self.numbers[position] = self.last;
        }
        known
    }
}

struct Writer<'a> {
    heap: &'a Heap,
    out: &'a mut Vec<u8>,
    objects: Numbering,
    buffers: Numbering,
    layouts: Numbering,
    pending: Vec<Value>,
}

impl Writer<'_> {
    #[inline]
    fn varint(&mut self, number: u128) {
        varint::write(number, self.out);
    }

    /// It does so only if most of the batch is unchanged, since a resumed run reads all of it.
    fn refer_to(&mut self, loaded: &LoadedBatch) -> bool {
        let records = self.heap.unchanged_records(loaded);
        if records.iter().flatten().count() <= records.len() / 2 {
            return false;
        }
        for eight in records.chunks(8) {
            let is_new = eight.iter().map(|record| record.is_some_and(|position| self.objects.mention(position) == 0));
            self.out.push(is_new.enumerate().fold(0, |bits, (bit, is_new)| bits | u8::from(is_new) << bit));
        }
        true
    }

    fn values(&mut self, values: &[Value]) {
        self.varint(values.len() as u128);
        values.iter().for_each(|value| self.value(*value));
    }

    fn value(&mut self, value: Value) {
        let taint = if value.is_tainted() { TAINT } else { 0 };
        if value.is_short_text() {
            self.out.push((code::SHORT_TEXT + value.text_bytes() as u8) | taint);
            self.heap.write_text(value, self.out);
        } else if let Some(kind) = OBJECT_TAGS.iter().position(|tag| *tag == value.tag()) {
            self.out.push((code::OBJECT + kind as u8) | taint);
            let number = self.objects.mention(value.handle());
            self.varint(number.into());
            if number == 0 {
                self.pending.push(value);
            }
        } else if value.is_text() {
            self.out.push(code::LONG_TEXT | taint);
            self.long_text(value);
        } else if let Some(truth) = value.as_bool() {
            self.out.push(if truth { code::TRUE } else { code::FALSE } | taint);
        } else if let Some((amount, currency)) = value.as_amount() {
            if let Some(currency) = currency {
                self.out.push(code::MONEY);
                self.out.extend(currency.code());
            }
            let (mantissa, scale) = amount.parts();
            self.out.push((code::NUMBER + scale as u8) | taint);
            self.varint(mantissa.unsigned_abs() << 1 | u128::from(mantissa < 0));
        } else {
            self.out.push(if value.is_unset() { code::UNSET } else { code::NONE } | taint);
        }
    }

    /// The whole buffer is kept, so that appending costs the same after a pause as it would have without one.
    fn long_text(&mut self, text: Value) {
        let buffer = &self.heap.buffers[text.handle()];
        let number = self.buffers.mention(text.handle());
        self.varint(number.into());
        if number == 0 {
            self.varint((buffer.bytes.len() as u128) << 1 | u128::from(buffer.flags & flag::FROZEN != 0));
            self.out.extend_from_slice(&buffer.bytes);
        }
        self.varint((buffer.bytes.len() - text.text_bytes()) as u128);
    }

    fn object(&mut self, value: Value) {
        let object = self.heap.object(value);
        self.out
            .push(STORED_FLAGS.iter().rev().fold(0, |header, flag| header << 1 | u8::from(object.flags & flag != 0)));
        if !value.is_dict() {
            return self.values(&object.items);
        }
        let mut number = 0;
        if object.flags & flag::OWN_KEYS == 0 {
            number = self.layouts.mention(object.keys as usize);
            self.varint(number.into());
        }
        if number == 0 {
            self.values(self.heap.keys_of(value));
        }
        object.items.iter().for_each(|item| self.value(*item));
    }
}

/// A dict that owns its keys, waiting for them to be hashed.
struct Table {
    dict: Value,
    keys: Vec<Value>,
    values: Vec<Value>,
    flags: u8,
}

struct Reader<'a> {
    heap: &'a mut Heap,
    bytes: &'a [u8],
    objects: Vec<Value>,
    /// Each buffer as its longest text.
    buffers: Vec<Value>,
    layouts: Vec<(Option<Layout>, Vec<Value>)>,
}

impl<'a> Reader<'a> {
    #[inline]
    fn take(&mut self, count: usize) -> Read<&'a [u8]> {
        self.bytes.split_off(..count).ok_or(DamagedImage)
    }

    #[inline]
    fn byte(&mut self) -> Read<u8> {
        self.bytes.split_off_first().copied().ok_or(DamagedImage)
    }

    #[inline]
    fn varint(&mut self) -> Read<u128> {
        varint::read(&mut self.bytes).ok_or(DamagedImage)
    }

    #[inline]
    fn index(&mut self) -> Read<usize> {
        self.varint()?.try_into().map_err(|_| DamagedImage)
    }

    /// A number of values. Each takes a byte, so a false count cannot ask for much memory.
    fn count(&mut self) -> Read<usize> {
        Some(self.index()?)
            .filter(|count| *count <= self.bytes.len().min(self.heap.sizes.list_items))
            .ok_or(DamagedImage)
    }

    #[inline]
    fn utf8(&mut self, length: usize) -> Read<&'a [u8]> {
        let bytes = self.take(length)?;
        if bytes.is_ascii() || str::from_utf8(bytes).is_ok() { Ok(bytes) } else { Err(DamagedImage) }
    }

    fn unchanged_records(&mut self, batch: &RecordBatch) -> Read<()> {
        let records = self.heap.reload(batch)?;
        let bits = self.take(records.len().div_ceil(8))?;
        let unchanged = records.into_iter().enumerate().filter(|(row, _)| bits[row / 8] >> (row % 8) & 1 == 1);
        self.objects.extend(unchanged.map(|(_, record)| record));
        Ok(())
    }

    fn value(&mut self) -> Read<Value> {
        let mut first = self.byte()?;
        let mut currency = None;
        if first == code::MONEY {
            currency = Some(Currency::parse(self.take(3)?).map_err(|_| DamagedImage)?);
            first = self.byte()?;
        }
        let value = match first & !TAINT {
            code @ code::NUMBER.. => {
                let packed = self.varint()?;
                let mantissa = if packed & 1 == 1 { -((packed >> 1) as i128) } else { (packed >> 1) as i128 };
                Value::amount(Number::new(mantissa, (code - code::NUMBER).into()).map_err(|_| DamagedImage)?, currency)
            }
            code @ code::SHORT_TEXT.. => {
                Value::short_text(self.utf8((code - code::SHORT_TEXT).into())?).ok_or(DamagedImage)?
            }
            code @ code::OBJECT.. => {
                self.mention(*OBJECT_TAGS.get(usize::from(code - code::OBJECT)).ok_or(DamagedImage)?)?
            }
            code::LONG_TEXT => self.long_text()?,
            code::UNSET => Value::UNSET,
            code::NONE => Value::NONE,
            code @ (code::FALSE | code::TRUE) => Value::bool(code == code::TRUE),
            _ => return Err(DamagedImage),
        };
        self.heap.tracking |= first & TAINT != 0;
        Ok(value.with_taint_bit(first))
    }

    fn values(&mut self, count: usize) -> Read<Vec<Value>> {
        let mut values = Vec::with_capacity(count);
        for _ in 0..count {
            values.push(Some(self.value()?).filter(|value| !value.is_unset()).ok_or(DamagedImage)?);
        }
        Ok(values)
    }

    fn mention(&mut self, tag: u8) -> Read<Value> {
        if let Some(earlier) = self.index()?.checked_sub(1) {
            return self.objects.get(earlier).copied().filter(|object| object.tag() == tag).ok_or(DamagedImage);
        }
        let (value, object) = self.heap.allocate(tag, 0);
        object.keys = Layout::EMPTY.0;
        self.objects.push(value);
        Ok(value)
    }

    fn long_text(&mut self) -> Read<Value> {
        let longest = match self.index()?.checked_sub(1) {
            Some(earlier) => *self.buffers.get(earlier).ok_or(DamagedImage)?,
            None => {
                let header = self.index()?;
                let bytes = self.utf8(header >> 1)?;
                let text = if header & 1 == 1 { self.heap.frozen_text(bytes) } else { self.heap.text_from_utf8(bytes) };
                let text = text.map_err(|_| DamagedImage)?;
                self.buffers.push(text);
                text
            }
        };
        let length = longest.text_bytes().checked_sub(self.index()?).ok_or(DamagedImage)?;
        let (kept, rest) = self.heap.bytes(&longest).split_at(length);
        if Value::short_text(kept).is_some() || rest.first().is_some_and(|byte| !starts_char(*byte)) {
            return Err(DamagedImage);
        }
        let chars = if longest.is_ascii() { length } else { longest.text_chars() - count_chars(rest) };
        Ok(Value::long_text(longest.handle(), length, chars))
    }

    fn object(&mut self, value: Value) -> Read<Option<Table>> {
        let header = self.byte()?;
        let stored = STORED_FLAGS.iter().enumerate().filter(|(bit, _)| header >> bit & 1 == 1);
        let stored = stored.fold(0, |flags, (_, flag)| flags | flag);
        let flags = stored & !flag::OWN_KEYS;
        self.heap.tracking |= flags & flag::MARKS != 0;

        let mut layout = Layout::EMPTY;
        let count = if value.kind() != Kind::Dict {
            self.count()?
        } else if stored & flag::OWN_KEYS != 0 {
            let count = self.count()?;
            return Ok(Some(Table { dict: value, keys: self.values(count)?, values: self.values(count)?, flags }));
        } else {
            let number = self.layout()?;
            let (shared, keys) = &self.layouts[number];
            let Some(shared) = *shared else {
                let keys = keys.clone();
                return Ok(Some(Table { dict: value, values: self.values(keys.len())?, keys, flags }));
            };
            layout = shared;
            keys.len()
        };
        let items = self.values(count)?;
        self.heap.collector.young_bytes += count * VALUE_BYTES;
        self.heap.objects[value.handle()] = super::Object { items, keys: layout.0, flags };
        Ok(None)
    }

    fn layout(&mut self) -> Read<usize> {
        if let Some(earlier) = self.index()?.checked_sub(1) {
            return if earlier < self.layouts.len() { Ok(earlier) } else { Err(DamagedImage) };
        }
        let count = self.count()?;
        let keys = self.values(count)?;
        if !keys.iter().all(|key| key.is_text()) {
            return Err(DamagedImage);
        }
        self.layouts.push((self.heap.layout(&keys), keys));
        Ok(self.layouts.len() - 1)
    }
}
