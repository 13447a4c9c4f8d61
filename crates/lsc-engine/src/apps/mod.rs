//! What governs an app: its approved versions and its stored parameters.

pub(crate) mod params;
pub(crate) mod versions;

use crate::engine::Engine;

/// From [`Engine::apps`].
#[derive(Clone, Copy, Debug)]
pub struct Apps<'a> {
    pub(crate) engine: &'a Engine,
}

impl Engine {
    pub fn apps(&self) -> Apps<'_> {
        Apps { engine: self }
    }
}
