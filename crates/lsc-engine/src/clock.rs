//! The VM has no clock of its own, so each run is given one.

use std::time::Instant;

use lsc_vm::Clock;

pub(crate) fn clock() -> Clock {
    let origin = Instant::now();
    Clock::new(move || origin.elapsed())
}
