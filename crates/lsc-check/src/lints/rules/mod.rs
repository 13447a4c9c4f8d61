//! One file for each warning, or each family of them.

pub(super) mod built_query;
pub(super) mod enum_member;
pub(super) mod missing_f;
pub(super) mod missing_field;
pub(super) mod sheet_column;
pub(super) mod text_and_number;
pub(super) mod unanchored_pattern;
pub(super) mod unreachable_code;
pub(super) mod unused;
