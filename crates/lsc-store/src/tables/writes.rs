//! The writes that live runs have sent. A write's row is its claim: it is added in the commit that records the write.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use lsc_vm::JsonText;
use serde::Deserialize;

use super::parts::{self, Part};
use super::{Result, Sql, only, statement};
use crate::database::{BytesOrText, Statement, cells};
use crate::digest;
use crate::records::{AuditRecord, RunId, WriteRef};

/// The row that is committed before a live write leaves, by which other runs find that it was sent.
#[derive(Clone, Debug)]
pub struct Claim {
    pub write: WriteRef,
    pub at: Timestamp,
    pub runner: String,
    pub connector: String,
    pub destination: Option<String>,
    pub account: Option<String>,
    /// Of the tool and its arguments. `None` for a write that may be repeated.
    pub digest: Option<String>,
    /// Numbers the writes that have this digest, from 0. A unique index lets only one run take each turn.
    pub turn: i64,
}

/// Counts the equal writes of one run. If an earlier run sent a write twice, only the first two count as repeats.
#[derive(Debug, Default)]
pub struct Occurrences(HashMap<(String, String), u32>);

/// What a run has sent, less the writes that were refused.
#[derive(Debug)]
pub struct Sent {
    pub writes: u32,
    /// How many of the writes may not be repeated.
    pub guarded: u32,
    pub last_position: Option<i64>,
}

impl Occurrences {
    /// The digest that this write has if it comes next. It leaves out the connector, whose settings may be edited.
    pub fn digest(&self, connector: &str, tool: &str, arguments: &JsonText) -> String {
        let key = Self::key(connector, tool, arguments);
        digest([&*key.1, &self.0.get(&key).unwrap_or(&0).to_string()])
    }

    pub fn count(&mut self, connector: &str, tool: &str, arguments: &JsonText) {
        *self.0.entry(Self::key(connector, tool, arguments)).or_default() += 1;
    }

    fn key(connector: &str, tool: &str, arguments: &JsonText) -> (String, String) {
        (connector.into(), digest([tool, arguments.sorted().as_str()]))
    }
}

impl Claim {
    /// It fails as a duplicate if another write has this digest and this turn.
    pub fn statement(self) -> Statement {
        let Self { write, at, runner, connector, destination, account, digest, turn } = self;
        let insert = "INSERT INTO writes SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, 0 WHERE TRUE";
        statement!(insert; write.run.to_string(), write.position, at, runner, connector, destination, account, digest, turn)
    }

    pub fn next_turn(&self, sql: Sql<'_>) -> Result<i64> {
        let select = "SELECT turn + 1 FROM writes WHERE digest = $1 ORDER BY turn DESC LIMIT 1";
        Ok(only(sql.query(select, cells![self.digest.as_deref()])?)?.unwrap_or(0))
    }

    /// The latest equal write of another run that may have reached the same account: it went to the same destination,
    /// or through a connector of the same name to an account that is not known to be another.
    pub fn earlier(&self, sql: Sql<'_>) -> Result<Option<Self>> {
        let select = "SELECT run, position, at, runner, connector, destination, account, turn FROM writes
            WHERE digest = $1 AND run <> $2 AND is_refused = 0
            AND (destination = $3 OR account = $5 OR connector = $4 AND (account <> $5) IS NOT TRUE)
            ORDER BY turn DESC LIMIT 1";
        let (digest, run) = (self.digest.as_deref(), self.write.run.as_str());
        let values = cells![digest, run, self.destination.as_deref(), &*self.connector, self.account.as_deref()];
        let Some(mut row) = sql.query(select, values)?.pop() else { return Ok(None) };
        Ok(Some(Self {
            write: WriteRef { run: row.take()?, position: row.take()? },
            at: row.take()?,
            runner: row.take()?,
            connector: row.take()?,
            destination: row.take()?,
            account: row.take()?,
            digest: self.digest.clone(),
            turn: row.take()?,
        }))
    }
}

/// The row stays, so that the turns of its digest have no gap.
pub fn mark_refused(run: &RunId, position: i64) -> Statement {
    statement!("UPDATE writes SET is_refused = 1 WHERE run = $1 AND position = $2"; run.to_string(), position)
}

pub fn exists(sql: Sql<'_>, write: &WriteRef) -> Result<bool> {
    let select = "SELECT 1 FROM writes WHERE run = $1 AND position = $2";
    Ok(!sql.query(select, cells![write.run.as_str(), write.position])?.is_empty())
}

pub fn sent_by(sql: Sql<'_>, run: &RunId) -> Result<Sent> {
    let select = "SELECT COUNT(*), COUNT(digest), MAX(position) FROM writes WHERE run = $1 AND is_refused = 0";
    match sql.query(select, cells![run.as_str()])?.pop() {
        Some(mut row) => Ok(Sent { writes: row.take()?, guarded: row.take()?, last_position: row.take()? }),
        None => Ok(Sent { writes: 0, guarded: 0, last_position: None }),
    }
}

/// Who started the run, and when it sent its first write.
pub fn first_of(sql: Sql<'_>, run: &RunId) -> Result<Option<(String, Timestamp)>> {
    let select = "SELECT runner, at FROM writes WHERE run = $1 AND is_refused = 0 ORDER BY position LIMIT 1";
    sql.query(select, cells![run.as_str()])?.pop().map(|mut row| Ok((row.take()?, row.take()?))).transpose()
}

/// Gives a claim to each live write in the audit of format 1.
pub(crate) fn add_earlier(sql: Sql<'_>) -> Result<()> {
    #[derive(Default, Deserialize)]
    struct Origin {
        destinations: BTreeMap<String, String>,
    }
    for mut row in sql.query("SELECT run FROM earlier_writes GROUP BY run ORDER BY MIN(at)", &[])? {
        let run: RunId = row.take()?;
        // A run that has been pruned has no origin, and a damaged one must not keep the store from opening.
        let origin = parts::find(sql, &run, Part::Origin).ok().flatten();
        let Origin { destinations } = origin.and_then(|body| serde_json::from_slice(&body).ok()).unwrap_or_default();
        let mut occurrences = Occurrences::default();
        let select = "SELECT position, body FROM earlier_writes WHERE run = $1 ORDER BY position";
        for mut row in sql.query(select, cells![run.as_str()])? {
            let (position, body): (i64, BytesOrText) = (row.take()?, row.take()?);
            let record = serde_json::from_slice::<AuditRecord>(&body.0).ok();
            let Some(record) = record.filter(|record| record.mode == Some(crate::Mode::Live)) else { continue };
            // A connector's name may have a dot.
            let known = destinations.keys().rev().find(|name| record.subject.starts_with(&format!("{name}.")));
            let connector = known.map_or_else(|| record.subject.split('.').next().unwrap_or_default(), String::as_str);
            let tool = record.subject.get(connector.len() + 1..).unwrap_or_default();
            let claim = Claim {
                write: WriteRef { run: run.clone(), position },
                at: record.at,
                runner: record.by,
                connector: connector.into(),
                destination: destinations.get(connector).cloned(),
                account: None,
                digest: Some(occurrences.digest(connector, tool, &record.detail)),
                turn: 0,
            };
            occurrences.count(connector, tool, &record.detail);
            Claim { turn: claim.next_turn(sql)?, ..claim }.statement().execute(sql)?;
        }
    }
    sql.execute("DROP TABLE earlier_writes", &[])
}
