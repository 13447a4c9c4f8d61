//! The limits that are part of the language. Those that a run may set are in the VM.

use crate::Fault;

/// The limits on the size of values and loops, which grow with a run's `scale`.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub list_items: usize,
    pub text_chars: usize,
    pub loop_items: usize,
    pub range_items: usize,
}

impl Sizes {
    pub const DEFAULT: Self =
        Self { list_items: 1_000_000, text_chars: 5_000_000, loop_items: 200_000, range_items: 100_000 };

    pub fn at_scale(scale: u64) -> Self {
        /// A value holds a text's length in bytes in 32 bits, and a character takes up to four.
        const HIGHEST: u64 = 1_000_000_000;
        let scaled = |size: usize| (size as u64).saturating_mul(scale).min(HIGHEST) as usize;
        let Self { list_items, text_chars, loop_items, range_items } = Self::DEFAULT;
        Self {
            list_items: scaled(list_items),
            text_chars: scaled(text_chars),
            loop_items: scaled(loop_items),
            range_items: scaled(range_items),
        }
    }

    /// Reads as [`Fault::at_most`] does.
    #[cold]
    pub(crate) fn exceeded(subject: &str, most: usize, unit: &str) -> Fault {
        Fault::at_most(subject, most, unit).with_help("The limit scale multiplies that.").of_limit("scale")
    }
}

impl Default for Sizes {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How deep a value may nest where it is compared, printed, sent or returned.
pub const VALUE_DEPTH: usize = 200;
pub const LOG_LINES: usize = 500;
pub const SIMILARITY_CHARS: usize = 1_000;

pub const PATTERN_CHARS: usize = 200;
pub const PATTERN_REPEAT: usize = 200;
/// The size of a pattern with its repeats written out. Nested repeats multiply.
pub const PATTERN_SIZE: usize = 50_000;
pub const PATTERN_TEXT_CHARS: usize = 10_000;

pub const STEP_LOOP_DEPTH: usize = 2;
pub const PAUSES: u32 = 200;
pub const REQUEST_OPTIONS: usize = 500;
pub const QUERY_ROWS: usize = 50_000;

pub const SHEETS: usize = 50;
pub const HIGHLIGHTS: usize = 20;
pub const COLUMN_WIDTHS: std::ops::RangeInclusive<i64> = 4..=100;
pub const TITLE_CHARS: usize = 200;
pub const CHART_ROWS: usize = 1_000;
pub const CHART_SERIES: usize = 8;
