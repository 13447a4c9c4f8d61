//! Puts the audit of format 1, which had no hashes, into chains. It ends that migration, so no row is ever unchained.

use std::collections::BTreeMap;

use super::{insert, store_chain};
use crate::database::{BytesOrText, Row, cells};
use crate::records::{ChainEntry, ChainHead, EntryKind};
use crate::tables::{Result, Sql, only};

const PAGE: u32 = 1_000;

pub(crate) fn chain_old_rows(sql: Sql<'_>) -> Result<()> {
    store_chain::create(sql)?;
    let (own, _) = store_chain::lock(sql)?;
    let mut heads: BTreeMap<String, ChainHead> = BTreeMap::new();
    let mut done = i64::MIN;
    while done < i64::MAX {
        // A page ends with all the rows of one instant.
        let select_last = format!("SELECT at FROM unchained_audit WHERE at > $1 ORDER BY at LIMIT 1 OFFSET {PAGE}");
        let last = only(sql.query(&select_last, cells![done])?)?.unwrap_or(i64::MAX);
        let select = "SELECT at, run, position, turn, app, body, outcome, reply, checksum FROM unchained_audit
            WHERE at > $1 AND at <= $2 ORDER BY at, run, position, turn";
        for mut row in sql.query(select, cells![done, last])? {
            let event = event(&mut row)?;
            let is_whole = row.take::<i64>()? == i64::from(crc32fast::hash(&event.body));
            let chain = event.run.clone().unwrap_or_else(|| own.clone());
            let head = heads.entry(chain.clone()).or_default();
            if !is_whole {
                // A row that was already damaged must not get a hash that passes.
                head.hash = "damaged".into();
            }
            insert(head.extend(&chain, event)).execute(sql)?;
        }
        done = last;
    }
    if let Some(head) = heads.remove(&own) {
        sql.execute("UPDATE store_chains SET length = $1, hash = $2", cells![head.length, head.hash])?;
    }
    for (run, head) in &heads {
        let update = "UPDATE runs SET audit_length = $2, audit_hash = $3 WHERE id = $1";
        sql.execute(update, cells![&**run, head.length, &*head.hash])?;
    }
    store_chain::extend(sql, heads.into_iter().map(store_chain::link_to))?;
    sql.execute("DROP TABLE unchained_audit", &[])
}

fn event(row: &mut Row) -> Result<ChainEntry> {
    let entry = ChainEntry::new(EntryKind::Event, row.take()?);
    Ok(ChainEntry {
        run: row.take()?,
        position: row.take()?,
        turn: row.take()?,
        app: row.take()?,
        body: row.take::<BytesOrText>()?.0,
        outcome: row.take()?,
        reply: row.take()?,
        ..entry
    })
}
