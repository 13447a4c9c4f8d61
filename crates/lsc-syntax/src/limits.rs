//! How large a script may be. Together these keep every later pass within a small stack.

/// Characters in one script.
pub const SCRIPT_CHARS: usize = 200_000;

/// Levels of blocks, brackets, calls, fields and operators inside one another.
pub const NESTING: usize = 128;

/// Operators in one expression, or `elif`s of one `if`. These are flat lists in the tree, so they may be long.
pub const CHAIN: usize = 5_000;
