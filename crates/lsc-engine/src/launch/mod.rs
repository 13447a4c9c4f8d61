//! All that comes before a run's first step.

pub(crate) mod backend;
pub(crate) mod prepare;
pub(crate) mod target;
pub(crate) mod uploads;
