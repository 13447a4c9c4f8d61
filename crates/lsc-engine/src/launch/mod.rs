//! All that comes before a run's first step.

pub(crate) mod backend;
mod check;
pub(crate) mod prepare;
pub(crate) mod target;
pub(crate) mod uploads;
