//! The limits that are part of the language. Those that a run may set are in the VM.

pub const LIST_ITEMS: usize = 1_000_000;
pub const TEXT_CHARS: usize = 5_000_000;
pub const LOOP_ITEMS: usize = 200_000;
pub const RANGE_ITEMS: usize = 100_000;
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
