//! The audit, to which rows are only ever added. A write's event is stored before the write is sent, and its outcome
//! is a row of its own.
//!
//! Each run has a hash chain, which its owner extends without reading or locking anything. All other events are in the
//! [`store_chain`], which also links the head of a run's chain whenever the run stops.

pub mod check;
pub mod store_chain;
pub(crate) mod upgrade;

use jiff::Timestamp;
use lsc_vm::{JsonText, Reply};

use super::{Conditions, Result, Sql, only, statement};
use crate::database::{BytesOrText, Row, Statement, StoreError, cells};
use crate::records::WriteRef;
use crate::records::{AuditFilter, AuditRecord, ChainEntry, ChainHead, EntryKind, RunId, WriteOutcome, reply_as_json};

const COLUMNS: &str = "chain, number, kind, at, run, position, turn, app, body, outcome, reply, linked_hash, hash";

/// An addition to a run's chain, made in the same transaction as the part of the journal that it comes from.
#[derive(Debug)]
pub enum Change {
    Add { record: Box<AuditRecord>, position: i64, turn: i64 },
    Outcome { at: Timestamp, position: i64, outcome: WriteOutcome, reply: Option<Reply> },
}

/// The statements that add to a run's chain, and the head that they leave. That head must be stored with them.
#[derive(Debug)]
pub struct Extension {
    pub statements: Vec<Statement>,
    pub head: ChainHead,
}

impl Extension {
    pub fn of<'a>(run: &RunId, head: &ChainHead, changes: impl IntoIterator<Item = &'a Change>) -> Result<Self> {
        let (mut head, mut statements) = (head.clone(), Vec::new());
        for change in changes {
            statements.push(insert(head.extend(run.as_str(), change.entry(run)?)));
        }
        Ok(Self { statements, head })
    }
}

impl Change {
    fn entry(&self, run: &RunId) -> Result<ChainEntry> {
        Ok(match self {
            Self::Add { record, position, turn } => ChainEntry { position: *position, turn: *turn, ..event(record)? },
            Self::Outcome { at, position, outcome, reply } => ChainEntry {
                run: Some(run.to_string()),
                position: *position,
                outcome: Some(outcome.to_string()),
                reply: reply.as_ref().map(serde_json::to_string).transpose()?,
                ..ChainEntry::new(EntryKind::Outcome, at.as_microsecond())
            },
        })
    }

    /// The reply that it records for a write that was made, if the write comes before this position.
    pub fn reply_before(&self, end: i64) -> Option<JsonText> {
        match self {
            Self::Outcome { position, outcome: WriteOutcome::Made, reply, .. } if *position < end => {
                reply_as_json(reply.clone()?)
            }
            _ => None,
        }
    }
}

/// For an event that is in no run's journal.
pub fn add(sql: Sql<'_>, record: &AuditRecord) -> Result<()> {
    store_chain::extend(sql, [event(record)?]).map(drop)
}

fn event(record: &AuditRecord) -> Result<ChainEntry> {
    Ok(ChainEntry {
        run: record.run.as_ref().map(RunId::to_string),
        app: record.app.clone(),
        body: serde_json::to_vec(record)?,
        outcome: record.outcome.map(|outcome| outcome.to_string()),
        ..ChainEntry::new(EntryKind::Event, record.at.as_microsecond())
    })
}

fn insert(entry: ChainEntry) -> Statement {
    let ChainEntry { chain, number, kind, at, run, position, turn, app, body, outcome, reply, linked_hash, hash } =
        entry;
    let insert = "INSERT INTO audit SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13 WHERE TRUE";
    statement!(insert; chain, number, kind.to_string(), at, run, position, turn, app, body, outcome, reply, linked_hash, hash)
}

/// The events in the filter's days, app and run, oldest first, each write with its last outcome. A page may go past
/// `most`, so as to end with all the events of one instant, which it gives too.
pub fn page(
    sql: Sql<'_>,
    filter: &AuditFilter,
    after: Option<Timestamp>,
    most: u32,
) -> Result<(Vec<AuditRecord>, Option<Timestamp>)> {
    let conditions = || {
        Conditions { clause: "WHERE kind = 'event'".into(), values: Vec::new() }
            .and("at > $", after)
            .and("at >= $", filter.since)
            .and("at < $", filter.until)
            .and("app = $", filter.app.as_deref())
            .and("chain = $", filter.run.as_ref().map(RunId::as_str))
    };
    let Conditions { clause, values } = conditions();
    let select_last = format!("SELECT at FROM audit {clause} ORDER BY at LIMIT 1 OFFSET {most}");
    let last: Option<Timestamp> = only(sql.query(&select_last, &values)?)?;
    let Conditions { clause, values } = conditions().and("at <= $", last);
    let select = format!(
        "SELECT event.body, COALESCE(later.outcome, event.outcome),
            CASE WHEN later.outcome IS NULL THEN event.reply ELSE later.reply END
        FROM (SELECT * FROM audit {clause}) event
        LEFT JOIN audit later ON event.outcome IS NOT NULL AND later.chain = event.chain AND later.number =
            (SELECT MAX(number) FROM audit WHERE kind = 'outcome' AND run = event.run AND position = event.position)
        ORDER BY event.at, event.run, event.position, event.turn"
    );
    let record = |mut row: Row| {
        let record: AuditRecord = serde_json::from_slice(&row.take::<BytesOrText>()?.0)?;
        Ok(record.with_outcome(outcome(&mut row)?, row.take_json()?))
    };
    Ok((sql.query(&select, &values)?.into_iter().map(record).collect::<Result<_>>()?, last))
}

/// What became of a write, and the connector's reply.
pub fn outcome_of(sql: Sql<'_>, write: &WriteRef) -> Result<(WriteOutcome, Option<Reply>)> {
    let latest = "SELECT outcome, reply FROM audit WHERE kind = 'outcome' AND run = $1 AND position = $2
        ORDER BY number DESC LIMIT 1";
    // A write of format 1 has its outcome in its own row.
    let first = "SELECT outcome, reply FROM audit WHERE kind = 'event' AND run = $1 AND position = $2
        AND outcome IS NOT NULL AND at = (SELECT at FROM writes WHERE run = $1 AND position = $2)";
    for select in [latest, first] {
        if let Some(mut row) = sql.query(select, cells![write.run.as_str(), write.position])?.pop() {
            return Ok((outcome(&mut row)?.unwrap_or(WriteOutcome::Unknown), row.take_json()?));
        }
    }
    Ok((WriteOutcome::Unknown, None))
}

fn outcome(row: &mut Row) -> Result<Option<WriteOutcome>> {
    let unreadable = |_| StoreError::Damaged("the outcome of a write cannot be read".into());
    row.take::<Option<String>>()?.map(|name| name.parse().map_err(unreadable)).transpose()
}

/// The place of a row.
pub type Place = (String, i64);

/// The rows as they are stored, chain by chain. With `only`, those of one run.
pub fn entries(sql: Sql<'_>, only: Option<&RunId>, after: Option<&Place>, most: u32) -> Result<Vec<ChainEntry>> {
    rows(sql, only, after, most)?.into_iter().map(|mut row| entry((row.take()?, row.take()?), row)).collect()
}

fn rows(sql: Sql<'_>, only: Option<&RunId>, after: Option<&Place>, most: u32) -> Result<Vec<Row>> {
    let mut select = |clause: &str, values: &[_]| {
        sql.query(&format!("SELECT {COLUMNS} FROM audit {clause} ORDER BY chain, number LIMIT {most}"), values)
    };
    match (only, after) {
        (Some(run), _) => select("WHERE chain = $1 AND number > $2", cells![run.as_str(), after.map_or(0, |at| at.1)]),
        (None, Some((chain, number))) => select("WHERE (chain, number) > ($1, $2)", cells![&**chain, *number]),
        (None, None) => select("", &[]),
    }
}

/// `row` has the columns that follow the place.
fn entry((chain, number): Place, mut row: Row) -> Result<ChainEntry> {
    let unknown = |_| StoreError::Damaged("a record of the audit is of no known kind".into());
    Ok(ChainEntry {
        chain,
        number,
        kind: row.take::<String>()?.parse().map_err(unknown)?,
        at: row.take()?,
        run: row.take()?,
        position: row.take()?,
        turn: row.take()?,
        app: row.take()?,
        body: row.take::<BytesOrText>()?.0,
        outcome: row.take()?,
        reply: row.take()?,
        linked_hash: row.take()?,
        hash: row.take()?,
    })
}
