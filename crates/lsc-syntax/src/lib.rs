//! LogicScript source to its syntax tree, and the diagnostics of every stage.
