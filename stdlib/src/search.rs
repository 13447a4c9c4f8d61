//! Searching text eight bytes at a time. Most texts are too short to repay setting up a SIMD search.
//!
//! A word is eight bytes of text, the first one lowest. A test of a word marks each byte that passes with its top bit.

use std::ops::Range;

use crate::characters::{is_ascii_space, is_space};

const ONES: u64 = 0x0101_0101_0101_0101;
const MARKS: u64 = ONES << 7;

/// The word at an offset, with zeros for what lies past the end.
#[inline(always)]
fn word_at(text: &[u8], offset: usize) -> u64 {
    let rest = text.get(offset..).unwrap_or_default();
    if let Some(word) = rest.first_chunk() {
        u64::from_le_bytes(*word)
    } else if let Some(word) = text.last_chunk() {
        u64::from_le_bytes(*word) >> 8 >> ((7 - rest.len()) * 8)
    } else if let (Some(first), Some(last)) = (rest.first_chunk(), rest.last_chunk()) {
        u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << ((rest.len() - 4) * 8)
    } else {
        rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
    }
}

/// Marks the bytes that are less than `limit`, which is at most 128.
#[inline(always)]
fn below(word: u64, limit: u8) -> u64 {
    !(((word & !MARKS) + ONES * u64::from(0x80 - limit)) | word) & MARKS
}

/// Marks the bytes that continue a character, which start with the bits 10.
#[inline(always)]
pub(crate) fn continuing(word: u64) -> u64 {
    word & !(word << 1) & MARKS
}

/// Marks the bytes that start a character which is not ASCII, which start with the bits 11.
#[inline(always)]
fn leading(word: u64) -> u64 {
    word & word << 1 & MARKS
}

#[inline(always)]
pub(crate) fn count_marks(marks: u64) -> usize {
    ((marks >> 7).wrapping_mul(ONES) >> 56) as usize
}

/// The offsets below `end` that are marked. `marks_at` tests the word at an offset.
#[inline(always)]
fn marked(end: usize, marks_at: impl Fn(usize) -> u64) -> impl Iterator<Item = usize> {
    let (mut marks, mut next) = (0, 0);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while marks == 0 {
                if next >= end {
                    return None;
                }
                (marks, next) = (marks_at(next), next + 8);
            }
            let offset = next - 8 + u64::trailing_zeros(marks) as usize / 8;
            marks &= marks - 1;
            (offset < end).then_some(offset)
        },
    )
}

/// The first offset of `part`.
#[inline(always)]
pub(crate) fn find_bytes(text: &[u8], part: &[u8]) -> Option<usize> {
    /// After so many, `memchr` takes over, so that the search stays linear.
    const FALSE_STARTS: usize = 8;
    /// Past so many bytes, `memchr` repays its setting up.
    const NEAR: usize = 96;
    let (Some(first), Some(last)) = (part.first(), part.last()) else { return Some(0) };
    let (first, last) = (ONES * u64::from(*first), ONES * u64::from(*last));
    let ends_match = |at| below(word_at(text, at) ^ first | word_at(text, at + part.len() - 1) ^ last, 1);
    let offsets = text.len().checked_sub(part.len())? + 1;
    for (tried, offset) in marked(offsets.min(NEAR), ends_match).enumerate() {
        if tried == FALSE_STARTS {
            return find_with_memchr(text, part);
        }
        if part.len() <= 2 || part.iter().zip(&text[offset..]).all(|(wanted, byte)| wanted == byte) {
            return Some(offset);
        }
    }
    if offsets > NEAR { Some(NEAR + find_with_memchr(&text[NEAR..], part)?) } else { None }
}

#[inline(never)]
fn find_with_memchr(text: &[u8], part: &[u8]) -> Option<usize> {
    memchr::memmem::find(text, part)
}

/// Gives `visit` the offsets of a part that is not empty, from the left and without overlap, up to `most` of them.
#[inline(always)]
pub(crate) fn for_each_occurrence(text: &[u8], part: &[u8], most: usize, mut visit: impl FnMut(usize)) {
    if let [byte] = *part {
        let is_byte = |at| below(word_at(text, at) ^ (ONES * u64::from(byte)), 1);
        for offset in marked(text.len(), is_byte).take(most) {
            visit(offset);
        }
        return;
    }
    let mut from = 0;
    for _ in 0..most {
        let Some(offset) = find_bytes(&text[from..], part) else { return };
        visit(from + offset);
        from += offset + part.len();
    }
}

/// The bytes of each character that is white space.
#[inline(always)]
pub(crate) fn spaces(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let may_be_space = |at| {
        let word = word_at(text, at);
        below(word, b' ' + 1) | leading(word)
    };
    marked(text.len(), may_be_space).filter_map(
        #[inline(always)]
        |offset| match text[offset] {
            ascii @ ..0x80 => is_ascii_space(ascii).then_some(offset..offset + 1),
            _ => {
                let (character, length) = bstr::decode_utf8(&text[offset..]);
                character.is_some_and(is_space).then_some(offset..offset + length)
            }
        },
    )
}

/// The offset of each character that is not ASCII.
#[inline(always)]
pub(crate) fn beyond_ascii(text: &[u8]) -> impl Iterator<Item = usize> {
    marked(text.len(), |at| leading(word_at(text, at)))
}

/// How many characters start in these bytes.
#[inline]
pub(crate) fn count_starts(utf8: &[u8]) -> usize {
    let (words, rest) = utf8.as_chunks();
    let in_words: usize = words.iter().map(|word| count_marks(continuing(u64::from_le_bytes(*word)))).sum();
    utf8.len() - in_words - count_marks(continuing(word_at(utf8, utf8.len() - rest.len())))
}

/// The offset of the character that comes `chars` after the one at `offset`. It may be the end.
#[inline(always)]
pub(crate) fn skip_chars(utf8: &[u8], mut offset: usize, mut chars: usize) -> usize {
    loop {
        // Each byte becomes the number of characters that start at or before it. The zeros past the end count too.
        let started = (!continuing(word_at(utf8, offset)) >> 7 & ONES).wrapping_mul(ONES);
        match chars.checked_sub((started >> 56) as usize) {
            Some(left) => (offset, chars) = (offset + 8, left),
            None => return offset + ((started + (0x7F - chars as u64) * ONES) & MARKS).trailing_zeros() as usize / 8,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::find_bytes;

    #[test]
    fn a_part_is_found_at_any_distance() {
        for (offset, after) in (0..200).flat_map(|offset| [(offset, 0), (offset, 150)]) {
            let text = format!("{}PO-1{}", "P".repeat(offset), "-".repeat(after));
            assert_eq!(find_bytes(text.as_bytes(), b"PO-1"), Some(offset));
            assert_eq!(find_bytes(text.as_bytes(), b"PO-2"), None);
        }
    }
}
