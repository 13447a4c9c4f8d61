//! The id of a run.

use std::hash::{BuildHasher, RandomState};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::database::{Cell, FromCell};

/// Letters and digits only, so it is safe as the name of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, derive_more::Display)]
#[serde(try_from = "String")]
pub struct RunId(String);

#[derive(Debug, thiserror::Error)]
#[error("a run's id is letters and digits, such as 6ancdf2vwb")]
pub struct NotAnId;

impl RunId {
    /// Ten characters, without those that are easy to mistake for one another.
    pub fn random() -> Self {
        const ALPHABET: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
        // The standard library seeds its hashers from the operating system.
        let mut random = fastrand::Rng::with_seed(RandomState::new().hash_one(()));
        Self((0..10).map(|_| char::from(ALPHABET[random.usize(..ALPHABET.len())])).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RunId {
    type Err = NotAnId;

    fn from_str(typed: &str) -> Result<Self, NotAnId> {
        let id = typed.trim().to_lowercase();
        let is_id = (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_id { Ok(Self(id)) } else { Err(NotAnId) }
    }
}

impl TryFrom<String> for RunId {
    type Error = NotAnId;

    fn try_from(text: String) -> Result<Self, NotAnId> {
        text.parse()
    }
}

impl FromCell for RunId {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        String::from_cell(cell)?.parse().ok()
    }
}
