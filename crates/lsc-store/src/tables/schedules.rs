//! How far each schedule has come.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Result, Sql};
use crate::database::{Row, cells};
use crate::records::RunId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScheduleRow {
    /// The cron line and the zone that the row was made for.
    pub times: String,
    /// The last slot that has been fired or skipped.
    pub slot: Timestamp,
    pub run: Option<RunId>,
    pub problem: Option<String>,
    pub retry: Option<Retry>,
}

/// A slot that has met an outage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    pub slot: Timestamp,
    pub first_failed_at: Timestamp,
    pub next_at: Timestamp,
}

pub fn find(sql: Sql<'_>, name: &str) -> Result<Option<ScheduleRow>> {
    let read = |mut row: Row| {
        let (times, slot) = (row.take()?, row.take()?);
        Ok(ScheduleRow { times, slot, run: row.take()?, problem: row.take()?, retry: row.take_json()? })
    };
    let select = "SELECT times, slot, run, problem, retry FROM schedules WHERE name = $1";
    sql.query(select, cells![name])?.pop().map(read).transpose()
}

/// Makes the schedule start from `now`, unless it already has these times.
pub fn start(sql: Sql<'_>, name: &str, times: &str, now: Timestamp) -> Result<()> {
    let insert = "INSERT INTO schedules (name, times, slot) VALUES ($1, $2, $3) ON CONFLICT (name)
        DO UPDATE SET times = excluded.times, slot = excluded.slot, retry = NULL WHERE schedules.times <> excluded.times";
    sql.execute(insert, cells![name, times, now])
}

/// False, and nothing is changed, if the row no longer has the slot and the retry that `before` has.
pub fn replace(sql: Sql<'_>, name: &str, before: &ScheduleRow, after: &ScheduleRow) -> Result<bool> {
    let update = "UPDATE schedules SET slot = $4, run = $5, problem = $6, retry = $7
        WHERE name = $1 AND slot = $2 AND COALESCE(retry, 'null') = $3 RETURNING name";
    let (old, new) = (serde_json::to_string(&before.retry)?, serde_json::to_string(&after.retry)?);
    let (run, problem) = (after.run.as_ref().map(RunId::as_str), after.problem.as_deref());
    Ok(!sql.query(update, cells![name, before.slot, old, after.slot, run, problem, new])?.is_empty())
}
