//! A stored run is its origin, its last snapshot and its journal. This module writes them, and reads the run's state
//! from them.

pub(crate) mod due;
pub(crate) mod hold;
pub(crate) mod large_replies;
pub(crate) mod lease;
pub(crate) mod origin;
pub(crate) mod record;
pub(crate) mod state;
pub(crate) mod writer;
