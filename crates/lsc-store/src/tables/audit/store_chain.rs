//! The store's own chain: the events that belong to no run, the links to every other chain, and the seals.
//!
//! Its head is one row, which stays locked until the commit. So a transaction extends this chain last.

use jiff::Timestamp;
use lsc_vm::Data;

use super::insert;
use crate::database::{Row, StoreError, cells};
use crate::records::{ChainEntry, ChainHead, EntryKind, RunId, Seal};
use crate::tables::{Result, Sql, only};

/// No run's id has a dash.
pub(super) const PREFIX: &str = "store-";

/// Who made a seal, and when.
#[derive(Debug)]
pub struct Sealing {
    pub at: Timestamp,
    pub by: String,
}

/// The name is random, so that stores can be moved into one another.
pub(super) fn create(sql: Sql<'_>) -> Result<()> {
    sql.execute("INSERT INTO store_chains VALUES ($1, 0, '', 1)", cells![format!("{PREFIX}{}", RunId::random())])
}

/// Gives the chain's name and its head.
pub fn lock(sql: Sql<'_>) -> Result<(String, ChainHead)> {
    let row = sql.query("UPDATE store_chains SET is_own = 1 WHERE is_own = 1 RETURNING name, length, hash", &[])?.pop();
    named_head(row.ok_or_else(|| StoreError::Damaged("the head of its audit is missing".into()))?)
}

pub(super) fn extend(sql: Sql<'_>, entries: impl IntoIterator<Item = ChainEntry>) -> Result<(String, ChainHead)> {
    let (name, mut head) = lock(sql)?;
    entries.into_iter().try_for_each(|entry| insert(head.extend(&name, entry)).execute(sql))?;
    let update = "UPDATE store_chains SET length = $2, hash = $3 WHERE name = $1";
    sql.execute(update, cells![&*name, head.length, &*head.hash]).map(|()| (name, head))
}

/// From then on, the run's records cannot be taken away together with the run.
pub fn link(sql: Sql<'_>, run: &RunId, head: &ChainHead) -> Result<()> {
    if head.length == 0 { Ok(()) } else { extend(sql, [link_to((run.to_string(), head.clone()))]).map(drop) }
}

/// Links each run that has added to its chain since it last stopped, as one has that is running or whose process died.
pub fn link_all(sql: Sql<'_>) -> Result<()> {
    let select = "SELECT id, audit_length, audit_hash FROM runs WHERE audit_length > 0
        AND NOT EXISTS (SELECT 1 FROM audit WHERE kind = 'link' AND run = runs.id AND position = runs.audit_length)";
    link_rows(sql.query(select, &[])?, sql)
}

/// After another store's tables have been copied in: its chain ends, and is linked. `own` is from before the copy.
pub fn adopt(sql: Sql<'_>, own: &str) -> Result<()> {
    let retire = "UPDATE store_chains SET is_own = 0 WHERE is_own = 1 AND name <> $1 RETURNING name, length, hash";
    link_rows(sql.query(retire, cells![own])?, sql)
}

fn link_rows(heads: Vec<Row>, sql: Sql<'_>) -> Result<()> {
    let mut heads = heads.into_iter().map(named_head).collect::<Result<Vec<_>>>()?;
    heads.retain(|(_, head)| head.length > 0);
    if heads.is_empty() { Ok(()) } else { extend(sql, heads.into_iter().map(link_to)).map(drop) }
}

/// If nothing has been added since the last seal, it gives that one again.
pub fn seal(sql: Sql<'_>, by: &str) -> Result<Seal> {
    link_all(sql)?;
    let (chain, head) = lock(sql)?;
    let last = Seal { chain, head };
    if sealing(sql, &last)?.is_some() {
        return Ok(last);
    }
    let body = Data::record([("by", by.into())]).to_string().into_bytes();
    let (chain, head) = extend(sql, [ChainEntry { body, ..ChainEntry::new(EntryKind::Seal, now()) }])?;
    Ok(Seal { chain, head })
}

/// `None` if the audit has no such seal.
pub fn sealing(sql: Sql<'_>, Seal { chain, head }: &Seal) -> Result<Option<Sealing>> {
    let select = "SELECT at, body FROM audit WHERE chain = $1 AND number = $2 AND hash = $3 AND kind = 'seal'";
    let read = |mut row: Row| {
        let (at, body): (_, Data) = (row.take()?, serde_json::from_slice(&row.take::<Vec<u8>>()?)?);
        Ok(Sealing { at, by: body.get("by").and_then(Data::as_text).unwrap_or_default().into() })
    };
    sql.query(select, cells![&**chain, head.length, &*head.hash])?.pop().map(read).transpose()
}

/// `None` for a chain of which there is no row.
pub fn length_of(sql: Sql<'_>, chain: &str) -> Result<Option<i64>> {
    Ok(only(sql.query("SELECT MAX(number) FROM audit WHERE chain = $1", cells![chain])?)?.flatten())
}

pub(super) fn link_to((chain, head): (String, ChainHead)) -> ChainEntry {
    let (run, linked_hash) = (Some(chain), Some(head.hash));
    ChainEntry { run, position: head.length, linked_hash, ..ChainEntry::new(EntryKind::Link, now()) }
}

fn named_head(mut row: Row) -> Result<(String, ChainHead)> {
    Ok((row.take()?, ChainHead { length: row.take()?, hash: row.take()? }))
}

fn now() -> i64 {
    Timestamp::now().as_microsecond()
}
