//! The life of a LogicScript run, and the store that keeps it.
