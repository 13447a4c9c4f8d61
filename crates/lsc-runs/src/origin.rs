//! What is fixed when a run starts. With its journal, that is enough to bring the run back to where it was.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::str::FromStr;

use jiff::Timestamp;
use lsc_vm::{Catalog, Given, Inputs, RequestKind, Settings, Source};
use serde::{Deserialize, Serialize};

use crate::event::Repeats;
use crate::store::{Cell, FromCell};

/// Letters and digits only, so it is safe as the name of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RunId(String);

#[derive(Debug, thiserror::Error)]
#[error("a run's id is letters and digits, such as 6ancdf2vwb")]
pub struct NotAnId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRecord {
    pub id: RunId,
    /// The script's path.
    pub script: String,
    pub app: Option<String>,
    /// Which approved version it runs.
    pub version: Option<u32>,
    pub dry_run: bool,
    pub mode: Mode,
    pub runner: String,
    /// The program whose agent asked for it, on the runner's behalf.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub separate_approver: bool,
    pub started_at: Timestamp,
}

impl RunRecord {
    /// Whether this person may not answer such a request, because they started the run.
    pub fn bars(&self, person: &str, kind: RequestKind, by: &str) -> bool {
        self.separate_approver && self.runner == person && (kind == RequestKind::Approve || by != "runner")
    }
}

/// What answers a run's calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Live,
    Fixtures,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) record: RunRecord,
    pub(crate) source: String,
    pub(crate) catalog: Catalog,
    pub(crate) settings: Settings,
    pub(crate) inputs: Vec<(String, Given)>,
    /// Whether it was given a file of inputs, which is a part of its own.
    pub(crate) has_inputs_file: bool,
    pub(crate) params: Vec<(String, Given)>,
    pub(crate) notices: Vec<String>,
    pub(crate) config: Option<PathBuf>,
    /// A rehearsal keeps its fixtures, as a part of their own, so it can never go on live.
    pub(crate) fixtures: Option<PathBuf>,
    pub(crate) allowed_by_flag: bool,
    pub(crate) repeats: Option<Repeats>,
    /// A digest of where each connector led.
    pub(crate) destinations: BTreeMap<String, String>,
    /// A new sign-in may be to another account, so the run cannot go on under it. It may also be to the same one, so
    /// it is no part of a destination, by which repeated writes are known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) sign_ins: BTreeMap<String, String>,
}

impl Origin {
    pub(crate) fn source(&self) -> Source {
        Source::new(&*self.record.script, &*self.source)
    }

    pub(crate) fn inputs<'a>(&self, file: Option<&'a str>) -> Inputs<'a> {
        Inputs { json: file, values: self.inputs.clone(), params: self.params.clone() }
    }
}

/// The standard library seeds its hashers from the operating system.
pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(())
}

/// SHA-256 in hexadecimal, of parts that cannot run into one another.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    use sha2::{Digest, Sha256};
    let hash = parts
        .into_iter()
        .fold(Sha256::new(), |hash, part| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part));
    format!("{:x}", hash.finalize())
}

impl RunId {
    /// Ten characters, without those that are easy to mistake for one another.
    pub(crate) fn random() -> Self {
        const ALPHABET: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
        let mut random = fastrand::Rng::with_seed(random());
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

impl fmt::Display for RunId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}
