//! The outside world of a LogicScript run: configuration and fixtures.
