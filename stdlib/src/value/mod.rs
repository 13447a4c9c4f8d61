//! A value: 16 bytes that are copied freely. Numbers, money and short texts are held in full; the rest is a handle.
//!
//! | kind | head, from its lowest byte | body |
//! |---|---|---|
//! | number or money | tag, scale, currency (2) | mantissa |
//! | the same, beyond 64 bits | tag, scale and sign, currency (2), high bits (4) | low bits |
//! | text of up to 15 bytes | tag and length, text (7) | text (8), padded with zeros |
//! | longer text | tag, unused (3), length in bytes (4) | buffer (4), length in characters (4) |
//! | list, tuple, dict, sheet, workbook | tag | object |
//!
//! The tag's top bit is the taint. Invariant: a text that can be short is, so equal short texts have equal bits.

mod quick;
mod registers;

use bytemuck::{Pod, Zeroable};

pub use registers::RegisterFile;

use crate::search::{continuing, count_marks};
use crate::{Currency, Number};

#[cfg(target_endian = "big")]
compile_error!("short texts are read in place, which needs a little-endian machine");

pub(crate) const TAINT: u8 = 0x80;
pub(crate) const SHORT_TEXT_BYTES: usize = 15;
const NEGATIVE: u64 = 0x80 << 8;

pub(crate) mod tag {
    pub(crate) const NUMBER: u8 = 0;
    pub(crate) const WIDE_NUMBER: u8 = 1;
    pub(crate) const BOOL: u8 = 2;
    pub(crate) const NONE: u8 = 3;
    pub(crate) const UNSET: u8 = 4;
    pub(crate) const LIST: u8 = 6;
    pub(crate) const TUPLE: u8 = 7;
    pub(crate) const DICT: u8 = 8;
    pub(crate) const SHEET: u8 = 9;
    pub(crate) const WORKBOOK: u8 = 10;
    pub(crate) const LONG_TEXT: u8 = 15;
    /// The length is added to it.
    pub(crate) const SHORT_TEXT: u8 = 16;
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Value {
    head: u64,
    body: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    None,
    Bool,
    Number,
    Money,
    Text,
    List,
    Tuple,
    Dict,
    Sheet,
    Workbook,
}

impl Value {
    pub const NONE: Self = Self::tagged(tag::NONE, 0);
    /// A variable without a value, or an argument that was left out. A script never sees it.
    pub const UNSET: Self = Self::tagged(tag::UNSET, 0);
    pub const EMPTY_TEXT: Self = Self::tagged(tag::SHORT_TEXT, 0);

    #[inline]
    pub(crate) const fn tagged(tag: u8, body: u64) -> Self {
        Self { head: tag as u64, body }
    }

    #[inline]
    pub const fn bool(value: bool) -> Self {
        Self::tagged(tag::BOOL, value as u64)
    }

    #[inline]
    pub const fn int(value: i64) -> Self {
        Self::tagged(tag::NUMBER, value as u64)
    }

    #[inline]
    pub const fn count(count: usize) -> Self {
        Self::int(count as i64)
    }

    #[inline]
    pub fn number(number: Number) -> Self {
        Self::amount(number, None)
    }

    /// Money, or a plain number when there is no currency.
    #[inline(always)]
    pub fn amount(amount: Number, currency: Option<Currency>) -> Self {
        let (mantissa, scale) = amount.parts();
        let head = u64::from(scale) << 8 | u64::from(Currency::to_bits(currency)) << 16;
        if let Ok(small) = i64::try_from(mantissa) {
            return Self { head, body: small as u64 };
        }
        let size = mantissa.unsigned_abs();
        let sign = if mantissa < 0 { NEGATIVE } else { 0 };
        Self { head: head | u64::from(tag::WIDE_NUMBER) | sign | ((size >> 64) as u64) << 32, body: size as u64 }
    }

    /// The bytes must be UTF-8. `None` when they are too many.
    #[inline]
    pub(crate) fn short_text(bytes: &[u8]) -> Option<Self> {
        // Two loads that may overlap cover any length, with no loop and no call.
        let length = bytes.len();
        let packed = if length > SHORT_TEXT_BYTES {
            return None;
        } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            let rest = u64::from_le_bytes(*last) >> 8 >> ((15 - length) * 8);
            u128::from(u64::from_le_bytes(*first)) | u128::from(rest) << 64
        } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            (u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << ((length - 4) * 8)).into()
        } else if length > 0 {
            let byte = |position: usize| u64::from(bytes[position]) << (position * 8);
            (byte(0) | byte(length / 2) | byte(length - 1)).into()
        } else {
            0
        };
        Some(Self::from_packed_text(packed, length))
    }

    #[inline]
    pub(crate) fn from_packed_text(packed: u128, length: usize) -> Self {
        let bits = packed << 8 | u128::from(tag::SHORT_TEXT + length as u8);
        Self { head: bits as u64, body: (bits >> 64) as u64 }
    }

    /// The first `length` of 16 bytes, which is at most 15.
    #[inline(always)]
    pub(crate) fn from_leading_bytes(packed: u128, length: usize) -> Self {
        const MASKS: [u128; 16] = {
            let mut masks = [0; 16];
            let mut length = 0;
            while length < masks.len() {
                masks[length] = (1 << (length * 8)) - 1;
                length += 1;
            }
            masks
        };
        Self::from_packed_text(packed & MASKS[length & SHORT_TEXT_BYTES], length)
    }

    /// Two texts that together are still short, as one, without their taint.
    #[inline]
    pub(crate) fn followed_by(self, other: Self) -> Self {
        let length = self.head as usize & SHORT_TEXT_BYTES;
        let packed = self.packed_text() | other.packed_text() << (length * 8);
        Self::from_packed_text(packed, length + (other.head as usize & SHORT_TEXT_BYTES))
    }

    /// A short text's bytes, the first one lowest.
    #[inline]
    pub(crate) fn packed_text(self) -> u128 {
        (u128::from(self.body) << 64 | u128::from(self.head)) >> 8
    }

    #[inline]
    pub(crate) fn char(character: char) -> Self {
        let mut bytes = [0; 4];
        let length = character.encode_utf8(&mut bytes).len();
        Self::from_packed_text(u32::from_le_bytes(bytes).into(), length)
    }

    #[inline]
    pub(crate) fn long_text(buffer: usize, bytes: usize, chars: usize) -> Self {
        Self { head: u64::from(tag::LONG_TEXT) | (bytes as u64) << 32, body: buffer as u64 | (chars as u64) << 32 }
    }

    #[inline]
    pub(crate) fn tag(self) -> u8 {
        self.head as u8 & !TAINT
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self.tag() {
            tag::NUMBER | tag::WIDE_NUMBER if self.currency().is_some() => Kind::Money,
            tag::NUMBER | tag::WIDE_NUMBER => Kind::Number,
            tag::BOOL => Kind::Bool,
            tag::LIST => Kind::List,
            tag::TUPLE => Kind::Tuple,
            tag::DICT => Kind::Dict,
            tag::SHEET => Kind::Sheet,
            tag::WORKBOOK => Kind::Workbook,
            tag::LONG_TEXT.. => Kind::Text,
            _ => Kind::None,
        }
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.tag() == tag::NONE
    }

    #[inline]
    pub fn is_unset(self) -> bool {
        self.tag() == tag::UNSET
    }

    #[inline]
    pub fn is_text(self) -> bool {
        self.tag() >= tag::LONG_TEXT
    }

    #[inline]
    pub(crate) fn is_short_text(self) -> bool {
        self.head as u8 & tag::SHORT_TEXT != 0
    }

    #[inline]
    pub fn is_list(self) -> bool {
        self.tag() == tag::LIST
    }

    /// A list or a tuple.
    #[inline]
    pub fn is_sequence(self) -> bool {
        self.tag() & !1 == tag::LIST
    }

    #[inline]
    pub fn is_dict(self) -> bool {
        self.tag() == tag::DICT
    }

    #[inline]
    pub(crate) fn is_object(self) -> bool {
        (tag::LIST..=tag::WORKBOOK).contains(&self.tag())
    }

    /// Whether it is a handle: an object or a long text.
    #[inline]
    pub(crate) fn is_in_heap(self) -> bool {
        (tag::LIST..=tag::LONG_TEXT).contains(&self.tag())
    }

    /// Tells a list, a tuple or a dict from every other that is alive.
    #[inline]
    pub fn object_id(self) -> Option<usize> {
        self.is_object().then(|| self.handle())
    }

    /// The position of an object, or of a long text's buffer.
    #[inline]
    pub(crate) fn handle(self) -> usize {
        self.body as u32 as usize
    }

    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        (self.tag() == tag::BOOL).then_some(self.body != 0)
    }

    /// A whole number in its usual form. [`Value::as_whole`] also takes `2.0` and `True`.
    #[inline]
    pub fn as_int(self) -> Option<i64> {
        (self.head & !u64::from(TAINT) == 0).then_some(self.body as i64)
    }

    /// Any whole number, held to the range of `i64`.
    #[inline]
    pub fn as_whole(self) -> Option<i64> {
        self.as_int().or_else(|| self.as_number()?.to_clamped_whole())
    }

    /// A plain number. A bool counts as one.
    #[inline]
    pub fn as_number(self) -> Option<Number> {
        self.as_amount().and_then(|(number, currency)| currency.is_none().then_some(number))
    }

    /// A number, a bool or money.
    #[inline(always)]
    pub fn as_amount(self) -> Option<(Number, Option<Currency>)> {
        let mantissa = match self.tag() {
            tag::NUMBER | tag::BOOL => i128::from(self.body as i64),
            tag::WIDE_NUMBER => {
                let size = i128::from(self.head >> 32) << 64 | i128::from(self.body);
                if self.head & NEGATIVE == 0 { size } else { -size }
            }
            _ => return None,
        };
        Some((Number::from_parts(mantissa, self.scale()), self.currency()))
    }

    #[inline]
    fn scale(self) -> u32 {
        (self.head >> 8) as u32 & 31
    }

    #[inline]
    fn currency(self) -> Option<Currency> {
        Currency::from_bits((self.head >> 16) as u16)
    }

    /// A text's length in bytes.
    #[inline]
    pub(crate) fn text_bytes(self) -> usize {
        if self.is_short_text() { self.head as usize & SHORT_TEXT_BYTES } else { (self.head >> 32) as usize }
    }

    /// A text's length in characters.
    #[inline]
    pub fn text_chars(self) -> usize {
        if !self.is_short_text() {
            (self.body >> 32) as usize
        } else if self.is_ascii() {
            self.text_bytes()
        } else {
            self.text_bytes() - count_marks(continuing(self.head >> 8)) - count_marks(continuing(self.body))
        }
    }

    /// Whether each byte of a text is one character.
    #[inline]
    pub(crate) fn is_ascii(self) -> bool {
        if self.is_short_text() {
            (self.head >> 8 | self.body) & 0x8080_8080_8080_8080 == 0
        } else {
            self.head >> 32 == self.body >> 32
        }
    }

    #[inline]
    pub(crate) fn short_bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[1..=self.head as usize & SHORT_TEXT_BYTES]
    }

    /// The same bits, taint aside. Equal values may still differ in their bits.
    #[inline]
    pub fn is_identical(self, other: Self) -> bool {
        (self.head ^ other.head) & !u64::from(TAINT) | (self.body ^ other.body) == 0
    }

    #[inline]
    pub(crate) fn words(self) -> (u64, u64) {
        (self.head & !u64::from(TAINT), self.body)
    }

    /// The value's own bit. A container has marks too; see [`crate::Heap::taint_of`].
    #[inline]
    pub fn is_tainted(self) -> bool {
        self.head as u8 & TAINT != 0
    }

    #[inline]
    #[must_use]
    pub fn tainted_if(self, tainted: bool) -> Self {
        self.with_taint_bit(if tainted { TAINT } else { 0 })
    }

    /// Joins the taint of `source`.
    #[inline]
    #[must_use]
    pub fn tainted_by(self, source: Self) -> Self {
        self.with_taint_bit(source.head as u8)
    }

    /// A byte that [`Value::with_taint_bit`] takes.
    #[inline]
    pub(crate) fn taint_bit(self) -> u8 {
        self.head as u8
    }

    #[inline]
    pub(crate) fn with_taint_bit(self, bits: u8) -> Self {
        Self { head: self.head | u64::from(bits & TAINT), ..self }
    }

    #[inline]
    pub(crate) fn cleared(self) -> Self {
        Self { head: self.head & !u64::from(TAINT), ..self }
    }
}

#[inline]
pub(crate) fn count_chars(utf8: &[u8]) -> usize {
    if utf8.is_ascii() { utf8.len() } else { crate::search::count_starts(utf8) }
}

#[inline]
pub(crate) fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}
