//! Check and run LogicScript from Rust.
