//! The LogicScript virtual machine: bytecode, limits, steps, snapshots and the journal.
