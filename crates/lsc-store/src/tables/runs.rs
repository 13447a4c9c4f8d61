//! A row for each run: what lists show, and the revision that only its owner knows.

use jiff::Timestamp;
use lsc_vm::Usage;

use super::{Conditions, Result, Sql, statement};
use crate::database::{Row, Statement, StoreError, cells};
use crate::records::State;
use crate::records::{CancelRequest, ChainHead};
use crate::records::{Filter, RequestSummary, RunSummary};
use crate::records::{RunId, RunRecord};

const SUMMARY: &str = "record, state, updated_at, usage, sent, request, problem";

#[derive(Debug)]
pub struct RunRow {
    pub summary: RunSummary,
    pub revision: i64,
    pub journal_length: i64,
    pub cancel_request: Option<CancelRequest>,
    pub audit_head: ChainHead,
}

#[derive(Debug)]
pub struct Change<'a> {
    pub state: State,
    pub at: Timestamp,
    pub journal_length: i64,
    pub sent: u32,
    /// The request that the run waits on.
    pub request: Option<RequestSummary>,
    pub usage: &'a Usage,
    pub look_at: Option<Timestamp>,
    pub audit_head: &'a ChainHead,
}

/// `revision` is the one that the caller last saw, and 0 for a new run. Gives any request to cancel the run.
pub fn save(
    sql: Sql<'_>,
    record: &RunRecord,
    revision: i64,
    Change { state, at, journal_length, sent, request, usage, look_at, audit_head }: Change<'_>,
) -> Result<Option<CancelRequest>> {
    let asked = request.as_ref();
    let changing = cells![
        record.id.as_str(),
        revision,
        state.to_string(),
        journal_length,
        at,
        serde_json::to_string(usage)?,
        sent,
        asked.map(serde_json::to_string).transpose()?,
        asked.map(|asked| asked.by.as_str()),
        asked.map(|asked| asked.expires_at),
        look_at,
        (asked.is_some() || matches!(state, State::Interrupted | State::Failed | State::Cancelled)).then_some(at),
        audit_head.length,
        &*audit_head.hash,
    ];
    if revision == 0 {
        let fixed = cells![serde_json::to_string(record)?, record.app.as_deref(), &*record.runner, record.started_at];
        let insert =
            "INSERT INTO runs (id, revision, state, moments, updated_at, usage, sent, request, asked_of, expires_at,
            look_at, tell_at, audit_length, audit_hash, record, app, runner, started_at)
            VALUES ($1, $2 + 1, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)";
        return sql.execute(insert, &[&changing[..], fixed].concat()).map(|()| None);
    }
    let update =
        "UPDATE runs SET revision = revision + 1, state = $3, moments = $4, updated_at = $5, usage = $6, sent = $7,
        request = $8, asked_of = $9, expires_at = $10, tell_at = $12, audit_length = $13, audit_hash = $14, problem = NULL,
        look_at = CASE WHEN state = 'running' AND $3 = 'running' AND look_at IS NOT NULL THEN look_at ELSE $11 END
        WHERE id = $1 AND revision = $2 RETURNING cancellation";
    sql.query(update, changing)?.pop().ok_or(StoreError::Conflict)?.take_json()
}

/// How far a run has come, in the state that it had.
#[derive(Debug)]
pub struct Progress<'a> {
    pub at: Timestamp,
    pub journal_length: i64,
    pub sent: u32,
    pub usage: &'a Usage,
    pub audit_head: &'a ChainHead,
    /// It is about to make a call, which it must not if someone has asked to cancel it.
    pub is_calling: bool,
}

/// It gives a row if the run has this revision and may go on.
pub fn advance(run: &RunId, revision: i64, progress: Progress<'_>) -> Result<Statement> {
    let Progress { at, journal_length, sent, usage, audit_head, is_calling } = progress;
    let update =
        "UPDATE runs SET revision = revision + 1, moments = $3, updated_at = $4, usage = $5, sent = $6, problem = NULL,
        audit_length = $8, audit_hash = $9
        WHERE id = $1 AND revision = $2 AND (cancellation IS NULL OR $7 = 0) RETURNING revision";
    let (usage, ChainHead { length, hash }) = (serde_json::to_string(usage)?, audit_head.clone());
    Ok(
        statement!(update; run.to_string(), revision, journal_length, at, usage, sent, i64::from(is_calling), length, hash),
    )
}

pub fn find(sql: Sql<'_>, run: &RunId) -> Result<Option<RunRow>> {
    let select =
        format!("SELECT {SUMMARY}, revision, moments, cancellation, audit_length, audit_hash FROM runs WHERE id = $1");
    let read = |mut row: Row| {
        let summary = summary(&mut row)?;
        Ok(RunRow {
            summary,
            revision: row.take()?,
            journal_length: row.take()?,
            cancel_request: row.take_json()?,
            audit_head: ChainHead { length: row.take()?, hash: row.take()? },
        })
    };
    sql.query(&select, cells![run.as_str()])?.pop().map(read).transpose()
}

/// The run, if its last change is the one that was made to this revision at this time.
pub fn find_after(sql: Sql<'_>, run: &RunId, revision: i64, at: Timestamp) -> Result<Option<RunRow>> {
    Ok(find(sql, run)?
        .filter(|row| row.revision == revision + 1 && row.summary.updated_at.as_microsecond() == at.as_microsecond()))
}

pub fn ids(sql: Sql<'_>) -> Result<Vec<RunId>> {
    sql.query("SELECT id FROM runs ORDER BY started_at", &[])?.iter_mut().map(Row::take).collect()
}

pub fn any_started_before(sql: Sql<'_>, time: Timestamp) -> Result<bool> {
    Ok(!sql.query("SELECT 1 FROM runs WHERE started_at < $1 LIMIT 1", cells![time])?.is_empty())
}

pub fn not_done(sql: Sql<'_>) -> Result<Vec<RunRecord>> {
    sql.query("SELECT record FROM runs WHERE state <> 'done'", &[])?.iter_mut().map(Row::take_json).collect()
}

/// What [`Filter::input`] is looked for in.
pub fn set_inputs(sql: Sql<'_>, run: &RunId, text: &str) -> Result<()> {
    sql.execute("UPDATE runs SET inputs = $2 WHERE id = $1", cells![run.as_str(), text])
}

/// The newest first. A run whose inputs have not been set passes for any [`Filter::input`].
pub fn list(sql: Sql<'_>, filter: &Filter) -> Result<Vec<RunSummary>> {
    // Only the store's locks can tell a run that is running from one whose process has died.
    let state = match filter.state {
        Some(State::Done) => "state = $",
        Some(State::Stopped) => "state <> 'done' AND state IN ($, 'running')",
        _ => "state <> 'done' AND state = $",
    };
    let Conditions { clause, values } = Conditions::default()
        // Only a run that waits is asked of anyone, and the one condition leads to the better index.
        .and(
            state,
            filter
                .state
                .filter(|state| filter.asked_of.is_none() || *state != State::Waiting)
                .map(|state| state.to_string()),
        )
        .and("app = $", filter.app.as_deref())
        .and("runner = $", filter.runner.as_deref())
        .and("asked_of = $", filter.asked_of.as_deref())
        .and("started_at < $", filter.started_before)
        .and("started_at >= $", filter.started_since)
        .and("(inputs IS NULL OR replace(inputs, $, '') <> inputs)", filter.input.as_deref())
        .and("expires_at > $", filter.due_after)
        .and("expires_at <= $", filter.due_by);
    let order = if filter.due_after.is_some() { "expires_at" } else { "started_at DESC" };
    let limit = filter.most.map(|most| format!("LIMIT {most}")).unwrap_or_default();
    let select = format!("SELECT {SUMMARY} FROM runs {clause} ORDER BY {order} {limit}");
    sql.query(&select, &values)?.iter_mut().map(summary).collect()
}

pub fn request_cancel(sql: Sql<'_>, run: &RunId, request: &CancelRequest) -> Result<()> {
    let values = cells![run.as_str(), serde_json::to_string(request)?];
    sql.execute("UPDATE runs SET cancellation = $2 WHERE id = $1", values)
}

/// Each queue is a column that holds the time at which a run is next due.
#[derive(Clone, Copy, Debug)]
pub enum Queue {
    Resume,
    Notify,
}

impl Queue {
    fn column(self) -> &'static str {
        match self {
            Self::Resume => "look_at",
            Self::Notify => "tell_at",
        }
    }

    pub fn has_due(self, sql: Sql<'_>, now: Timestamp) -> Result<bool> {
        let select = format!("SELECT 1 FROM runs WHERE {at} <= $1 ORDER BY {at} LIMIT 1", at = self.column());
        Ok(!sql.query(&select, cells![now])?.is_empty())
    }

    pub fn take(self, sql: Sql<'_>, now: Timestamp, next_time: Timestamp, most: u32) -> Result<Vec<RunSummary>> {
        let take = format!(
            "WITH due AS MATERIALIZED (SELECT id FROM runs WHERE {at} <= $1 ORDER BY {at} LIMIT $3 FOR UPDATE SKIP LOCKED)
            UPDATE runs SET {at} = $2 WHERE id IN (SELECT id FROM due) RETURNING {SUMMARY}",
            at = self.column()
        );
        sql.query(&take, cells![now, next_time, most])?.iter_mut().map(summary).collect()
    }
}

/// If the problem lasts until `tell_at`, the run is due in [`Queue::Notify`] then.
pub fn retry_at(sql: Sql<'_>, run: &RunId, next_look: Timestamp, problem: &str, tell_at: Timestamp) -> Result<()> {
    let update =
        "UPDATE runs SET look_at = $2, problem = $3, tell_at = CASE WHEN problem IS NULL THEN $4 ELSE tell_at END
        WHERE id = $1 AND look_at < $2";
    sql.execute(update, cells![run.as_str(), next_look, serde_json::to_string(problem)?, tell_at])
}

/// False if the run has moved on meanwhile, perhaps to another request, or if another server has been first.
pub fn mark_notified(sql: Sql<'_>, run: &RunSummary) -> Result<bool> {
    let update =
        "UPDATE runs SET tell_at = NULL WHERE id = $1 AND updated_at = $2 AND tell_at IS NOT NULL RETURNING id";
    Ok(!sql.query(update, cells![run.record.id.as_str(), run.updated_at])?.is_empty())
}

/// The runs that were over by then.
pub fn over_by(sql: Sql<'_>, time: Timestamp) -> Result<Vec<RunSummary>> {
    let select = format!(
        "SELECT {SUMMARY} FROM runs WHERE state IN ('done', 'failed', 'cancelled') AND updated_at <= $1 ORDER BY started_at"
    );
    sql.query(&select, cells![time])?.iter_mut().map(summary).collect()
}

pub fn delete(sql: Sql<'_>, run: &RunId) -> Result<()> {
    super::documents::delete(sql, run)?;
    let deletes = [
        "DELETE FROM decisions WHERE run = $1",
        "DELETE FROM journal WHERE run = $1",
        "DELETE FROM parts WHERE run = $1",
        "DELETE FROM runs WHERE id = $1",
    ];
    deletes.iter().try_for_each(|delete| sql.execute(delete, cells![run.as_str()]))
}

fn summary(row: &mut Row) -> Result<RunSummary> {
    Ok(RunSummary {
        record: row.take_json()?,
        state: row.take::<String>()?.parse().map_err(|_| StoreError::Damaged("a run's state cannot be read".into()))?,
        updated_at: row.take()?,
        usage: row.take_json()?,
        writes_sent: row.take()?,
        request: row.take_json()?,
        problem: row.take_json()?,
    })
}
