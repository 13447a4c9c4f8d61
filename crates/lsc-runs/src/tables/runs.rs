//! A row for each run: what lists show, and the revision that only its owner knows.

use jiff::Timestamp;
use lsc_vm::Usage;

use super::{Conditions, Result, Sql, statement};
use crate::event::Cancellation;
use crate::listing::{Filter, Listed};
use crate::origin::{RunId, RunRecord};
use crate::report::State;
use crate::store::{Row, Statement, StoreError, cells};
use crate::story::Story;

const LISTED: &str = "record, state, updated_at, usage, sent, request, problem";

pub(crate) struct Standing {
    pub(crate) listed: Listed,
    pub(crate) revision: i64,
    pub(crate) moments: i64,
    pub(crate) cancellation: Option<Cancellation>,
}

pub(crate) struct Change<'a> {
    pub(crate) state: State,
    pub(crate) at: Timestamp,
    pub(crate) story: &'a Story,
    pub(crate) usage: &'a Usage,
    pub(crate) look_at: Option<Timestamp>,
}

/// `revision` is the one that the caller last saw, and 0 for a new run. Gives any wish to cancel the run.
pub(crate) fn save(
    sql: Sql<'_>,
    record: &RunRecord,
    revision: i64,
    Change { state, at, story, usage, look_at }: Change<'_>,
) -> Result<Option<Cancellation>> {
    let asked = story.asked.as_ref().filter(|_| state == State::Waiting);
    let changing = cells![
        record.id.as_str(),
        revision,
        state.to_string(),
        story.moments,
        at,
        serde_json::to_string(usage)?,
        story.sent,
        asked.map(|asked| serde_json::to_string(&asked.heading())).transpose()?,
        asked.map(|asked| asked.request.by.as_str()),
        asked.map(|asked| asked.expires_at),
        look_at,
        asked.filter(|asked| asked.request.by == "runner").map(|_| at),
    ];
    if revision == 0 {
        let fixed = cells![serde_json::to_string(record)?, record.app.as_deref(), &*record.runner, record.started_at];
        let insert =
            "INSERT INTO runs (id, revision, state, moments, updated_at, usage, sent, request, asked_of, expires_at,
            look_at, tell_at, record, app, runner, started_at)
            VALUES ($1, $2 + 1, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)";
        return sql.execute(insert, &[&changing[..], fixed].concat()).map(|()| None);
    }
    let update =
        "UPDATE runs SET revision = revision + 1, state = $3, moments = $4, updated_at = $5, usage = $6, sent = $7,
        request = $8, asked_of = $9, expires_at = $10, tell_at = $12, problem = NULL,
        look_at = CASE WHEN state = 'running' AND $3 = 'running' AND look_at IS NOT NULL THEN look_at ELSE $11 END
        WHERE id = $1 AND revision = $2 RETURNING cancellation";
    sql.query(update, changing)?.pop().ok_or(StoreError::Overtaken)?.take_json()
}

/// How far a run has come, in the state that it had.
pub(crate) struct Progress<'a> {
    pub(crate) at: Timestamp,
    pub(crate) moments: i64,
    pub(crate) sent: u32,
    pub(crate) usage: &'a Usage,
    /// It is about to make a call, which it must not if someone wishes it cancelled.
    pub(crate) is_calling: bool,
    /// That of the call, if it is a write. It must not make that unasked if another run may have made it.
    pub(crate) digest: Option<&'a str>,
}

/// It gives a row if the run has this revision and may go on.
pub(crate) fn advance(run: &RunId, revision: i64, progress: Progress<'_>) -> Result<Statement> {
    let Progress { at, moments, sent, usage, is_calling, digest } = progress;
    let update =
        "UPDATE runs SET revision = revision + 1, moments = $3, updated_at = $4, usage = $5, sent = $6, problem = NULL
        WHERE id = $1 AND revision = $2 AND (cancellation IS NULL OR $7 = 0)
        AND NOT EXISTS (SELECT 1 FROM audit WHERE digest = $8 AND run <> $1) RETURNING revision";
    // No write has an empty digest. With a null, PostgreSQL would find a cheaper plan, and so plan anew each time.
    let (usage, digest) = (serde_json::to_string(usage)?, digest.unwrap_or_default().to_owned());
    Ok(statement!(update; run.to_string(), revision, moments, at, usage, sent, i64::from(is_calling), digest))
}

pub(crate) fn find(sql: Sql<'_>, run: &RunId) -> Result<Option<Standing>> {
    let select = format!("SELECT {LISTED}, revision, moments, cancellation FROM runs WHERE id = $1");
    let standing = |mut row: Row| {
        let listed = listed(&mut row)?;
        Ok(Standing { listed, revision: row.take()?, moments: row.take()?, cancellation: row.take_json()? })
    };
    sql.query(&select, cells![run.as_str()])?.pop().map(standing).transpose()
}

/// The run, if its last change is the one that was made to this revision at this time.
pub(crate) fn find_after(sql: Sql<'_>, run: &RunId, revision: i64, at: Timestamp) -> Result<Option<Standing>> {
    Ok(find(sql, run)?.filter(|standing| {
        standing.revision == revision + 1 && standing.listed.updated_at.as_microsecond() == at.as_microsecond()
    }))
}

pub(crate) fn not_done(sql: Sql<'_>) -> Result<Vec<RunRecord>> {
    sql.query("SELECT record FROM runs WHERE state <> 'done'", &[])?.iter_mut().map(Row::take_json).collect()
}

/// The newest first.
pub(crate) fn list(sql: Sql<'_>, filter: &Filter) -> Result<Vec<Listed>> {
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
        .and("expires_at <= $", filter.due_by);
    let limit = filter.most.map(|most| format!("LIMIT {most}")).unwrap_or_default();
    let select = format!("SELECT {LISTED} FROM runs {clause} ORDER BY started_at DESC {limit}");
    sql.query(&select, &values)?.iter_mut().map(listed).collect()
}

pub(crate) fn wish_to_cancel(sql: Sql<'_>, run: &RunId, cancellation: &Cancellation) -> Result<()> {
    let values = cells![run.as_str(), serde_json::to_string(cancellation)?];
    sql.execute("UPDATE runs SET cancellation = $2 WHERE id = $1", values)
}

/// Each is a column with the time at which a run is next due for it.
#[derive(Clone, Copy)]
pub(crate) enum Queue {
    Look,
    Tell,
}

impl Queue {
    fn column(self) -> &'static str {
        match self {
            Self::Look => "look_at",
            Self::Tell => "tell_at",
        }
    }

    pub(crate) fn has_due(self, sql: Sql<'_>, now: Timestamp) -> Result<bool> {
        let select = format!("SELECT 1 FROM runs WHERE {at} <= $1 ORDER BY {at} LIMIT 1", at = self.column());
        Ok(!sql.query(&select, cells![now])?.is_empty())
    }

    pub(crate) fn take(self, sql: Sql<'_>, now: Timestamp, next_time: Timestamp, most: u32) -> Result<Vec<Listed>> {
        let take = format!(
            "WITH due AS MATERIALIZED (SELECT id FROM runs WHERE {at} <= $1 ORDER BY {at} LIMIT $3 FOR UPDATE SKIP LOCKED)
            UPDATE runs SET {at} = $2 WHERE id IN (SELECT id FROM due) RETURNING {LISTED}",
            at = self.column()
        );
        sql.query(&take, cells![now, next_time, most])?.iter_mut().map(listed).collect()
    }
}

pub(crate) fn put_off(sql: Sql<'_>, run: &RunId, next_look: Timestamp, problem: &str) -> Result<()> {
    let update = "UPDATE runs SET look_at = $2, problem = $3 WHERE id = $1 AND look_at < $2";
    sql.execute(update, cells![run.as_str(), next_look, serde_json::to_string(problem)?])
}

/// Unless it has moved on meanwhile, perhaps to another request.
pub(crate) fn mark_told(sql: Sql<'_>, run: &Listed) -> Result<()> {
    sql.execute(
        "UPDATE runs SET tell_at = NULL WHERE id = $1 AND updated_at = $2",
        cells![run.record.id.as_str(), run.updated_at],
    )
}

/// The runs that were over by then.
pub(crate) fn over_by(sql: Sql<'_>, moment: Timestamp) -> Result<Vec<Listed>> {
    let select = format!(
        "SELECT {LISTED} FROM runs WHERE state IN ('done', 'failed', 'cancelled') AND updated_at <= $1 ORDER BY started_at"
    );
    sql.query(&select, cells![moment])?.iter_mut().map(listed).collect()
}

pub(crate) fn delete(sql: Sql<'_>, run: &RunId) -> Result<()> {
    let deletes =
        ["DELETE FROM journal WHERE run = $1", "DELETE FROM parts WHERE run = $1", "DELETE FROM runs WHERE id = $1"];
    deletes.iter().try_for_each(|delete| sql.execute(delete, cells![run.as_str()]))
}

fn listed(row: &mut Row) -> Result<Listed> {
    Ok(Listed {
        record: row.take_json()?,
        state: row.take::<String>()?.parse().map_err(|_| StoreError::Damaged("a run's state cannot be read".into()))?,
        updated_at: row.take()?,
        usage: row.take_json()?,
        writes_sent: row.take()?,
        request: row.take_json()?,
        problem: row.take_json()?,
    })
}
