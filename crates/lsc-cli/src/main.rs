//! The `lsc` command.

fn main() {}
