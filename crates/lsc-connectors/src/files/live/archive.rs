//! One pass over the zip archive of a workbook. It bounds the unpacked size, and finds which further passes are needed.

use std::io::{self, Cursor, Read, Write};

use memchr::memmem;
use zip::ZipArchive;

use super::Result;

pub(super) const DAMAGED: &str =
    "It is damaged, or is not an xlsx workbook. Open it in a spreadsheet, and save it as xlsx.";

/// Longer than any text that is searched for.
const OVERLAP: usize = 32;

/// What the XML of some part mentions.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub(super) formulas: bool,
    pub(super) merges: bool,
    pub(super) calculates_on_load: bool,
}

#[derive(Default)]
struct Search {
    found: Features,
    /// The end of the last piece, and the present piece.
    window: Vec<u8>,
}

/// A small archive can unpack to any size, and can understate it. What is no archive is left for the reader to name.
pub(super) fn survey(bytes: &[u8], most_bytes: u64) -> Result<Features> {
    let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) else { return Ok(Features::default()) };
    let (mut left, mut search) = (most_bytes, Search::default());
    for position in 0..archive.len() {
        let part = archive.by_index(position).map_err(|_| DAMAGED)?;
        let stated = part.size();
        left = left.checked_sub(stated).ok_or_else(|| {
            format!("Unpacked, it is over {} MB. Save the sheet as CSV, or raise the limit scale.", most_bytes >> 20)
        })?;
        if io::copy(&mut part.take(stated + 1), &mut search).map_err(|_| DAMAGED)? > stated {
            return Err(DAMAGED.into());
        }
    }
    Ok(search.found)
}

impl Write for Search {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.window.drain(..self.window.len().saturating_sub(OVERLAP));
        self.window.extend_from_slice(piece);
        let has = |texts: &[&str]| texts.iter().any(|text| memmem::find(&self.window, text.as_bytes()).is_some());
        self.found.formulas |= has(&["/f>", ":f>"]);
        self.found.merges |= has(&["mergeCell"]);
        self.found.calculates_on_load |= has(&["fullCalcOnLoad=\"1", "fullCalcOnLoad=\"t"]);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
