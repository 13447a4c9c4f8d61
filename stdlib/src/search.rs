//! Finding one text in another. Setting up a SIMD search costs more than scanning a few bytes, so the first bytes are
//! scanned directly.

use memchr::memmem::Finder;

/// How many bytes are walked before `memchr` takes over.
const WALKED_BYTES: usize = 24;

/// The first offset of `part`.
#[inline]
pub(crate) fn find_bytes(text: &[u8], part: &[u8]) -> Option<usize> {
    if part.is_empty() { Some(0) } else { Occurrences::new(text, part).next() }
}

/// The offsets of a part that is not empty, from the left and without overlap.
#[derive(Clone)]
pub(crate) struct Occurrences<'a> {
    text: &'a [u8],
    part: &'a [u8],
    from: usize,
    /// Built after several false matches of the first byte, so that the search stays linear.
    finder: Option<Box<Finder<'a>>>,
}

impl<'a> Occurrences<'a> {
    #[inline]
    pub(crate) fn new(text: &'a [u8], part: &'a [u8]) -> Self {
        Self { text, part, from: 0, finder: None }
    }

    #[inline]
    fn find_in(&mut self, text: &[u8]) -> Option<usize> {
        const FALSE_STARTS: usize = 8;
        let (first, rest) = self.part.split_first()?;
        let mut offset = 0;
        for _ in 0..if self.finder.is_some() { 0 } else { FALSE_STARTS } {
            offset += find_byte(&text[offset..], *first)? + 1;
            if rest.len() <= text.len() - offset
                && rest.iter().zip(&text[offset..]).all(|(wanted, byte)| wanted == byte)
            {
                return Some(offset - 1);
            }
        }
        // Making the finder reads the whole part, and only the text is charged for.
        if self.part.len() > text.len() {
            return None;
        }
        self.finder.get_or_insert_with(|| Box::new(Finder::new(self.part))).find(text)
    }
}

impl Iterator for Occurrences<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let found = self.from + self.find_in(&self.text[self.from..])?;
        self.from = found + self.part.len();
        Some(found)
    }
}

#[inline]
fn find_byte(text: &[u8], wanted: u8) -> Option<usize> {
    let (walked, rest) = text.split_at(text.len().min(WALKED_BYTES));
    match walked.iter().position(|byte| *byte == wanted) {
        None if !rest.is_empty() => Some(walked.len() + memchr::memchr(wanted, rest)?),
        found => found,
    }
}
