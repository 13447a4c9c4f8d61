//! The audit's hash chains. `docs/reference/audit.md` gives the same format to auditors, so it can never change.

use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest, Sha256};

/// The end of a chain. That of a chain with no entry has an empty hash.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChainHead {
    pub length: i64,
    pub hash: String,
}

/// A row of the audit, exactly as it is stored.
#[derive(Clone, Debug, Serialize)]
pub struct ChainEntry {
    /// A run's id, or the name of a store's chain.
    pub chain: String,
    /// From 1.
    pub number: i64,
    pub kind: EntryKind,
    /// Microseconds since 1970.
    pub at: i64,
    pub run: Option<String>,
    pub position: i64,
    pub turn: i64,
    pub app: Option<String>,
    #[serde(serialize_with = "as_text")]
    pub body: Vec<u8>,
    pub outcome: Option<String>,
    pub reply: Option<String>,
    pub linked_hash: Option<String>,
    pub hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntryKind {
    /// Its body is an `AuditRecord`.
    Event,
    /// What came of the write at `position`. A later one, after a settlement, takes the place of an earlier one.
    Outcome,
    /// In a store's chain: the chain `run` had `position` entries, and its head was `linked_hash`.
    Link,
    /// In a store's chain: every other chain has been linked in full.
    Seal,
}

/// One line that stands for the whole audit as it was at some time: the place and the hash of an entry.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{SEAL_PREFIX}:{chain}:{}:{}", head.length, head.hash)]
pub struct Seal {
    pub chain: String,
    pub head: ChainHead,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a seal is the whole line that `lsc audit --seal` printed: lsc-seal:, a name, a number and 64 hexadecimal digits"
)]
pub struct NotASeal;

const SEAL_PREFIX: &str = "lsc-seal";

impl ChainEntry {
    /// It is in no chain until [`ChainHead::extend`] has put it there.
    pub(crate) fn new(kind: EntryKind, at: i64) -> Self {
        let (chain, number, run, position, turn, app, outcome, reply, linked_hash, hash) = Default::default();
        Self { chain, number, kind, at, run, position, turn, app, body: "{}".into(), outcome, reply, linked_hash, hash }
    }

    /// SHA-256 in hexadecimal. A field is its length, a colon and its bytes, and a null is a dash.
    pub(crate) fn hash_after(&self, previous: &str) -> String {
        let [number, at, position, turn] = [self.number, self.at, self.position, self.turn].map(|n| n.to_string());
        let kind = self.kind.to_string();
        let fields = [
            Some(previous.as_bytes()),
            Some(self.chain.as_bytes()),
            Some(number.as_bytes()),
            Some(kind.as_bytes()),
            Some(at.as_bytes()),
            self.run.as_deref().map(str::as_bytes),
            Some(position.as_bytes()),
            Some(turn.as_bytes()),
            self.app.as_deref().map(str::as_bytes),
            Some(&self.body[..]),
            self.outcome.as_deref().map(str::as_bytes),
            self.reply.as_deref().map(str::as_bytes),
            self.linked_hash.as_deref().map(str::as_bytes),
        ];
        let hash = fields.into_iter().fold(Sha256::new(), |hash, field| match field {
            Some(bytes) => hash.chain_update(bytes.len().to_string()).chain_update(":").chain_update(bytes),
            None => hash.chain_update("-"),
        });
        format!("{:x}", hash.finalize())
    }
}

impl ChainHead {
    /// Numbers and hashes the entry, and makes that entry the head.
    pub(crate) fn extend(&mut self, chain: &str, mut entry: ChainEntry) -> ChainEntry {
        (entry.chain, entry.number) = (chain.into(), self.length.saturating_add(1));
        entry.hash = entry.hash_after(&self.hash);
        *self = Self { length: entry.number, hash: entry.hash.clone() };
        entry
    }
}

fn as_text<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

impl FromStr for Seal {
    type Err = NotASeal;

    /// A seal that has come by mail or from paper may be wrapped, or in capitals.
    fn from_str(typed: &str) -> Result<Self, NotASeal> {
        let line: String = typed.trim_start_matches('\u{FEFF}').split_whitespace().collect::<String>().to_lowercase();
        let [SEAL_PREFIX, chain, length, hash] = line.split(':').collect::<Vec<_>>()[..] else { return Err(NotASeal) };
        let is_name = chain.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if !is_name || hash.len() != 64 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(NotASeal);
        }
        let head = ChainHead { length: length.parse().map_err(|_| NotASeal)?, hash: hash.into() };
        Ok(Self { chain: chain.into(), head })
    }
}
