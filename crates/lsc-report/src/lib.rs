//! The result of a LogicScript run, written for people.
