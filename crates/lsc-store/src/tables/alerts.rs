//! What has gone wrong on the web server, and needs a person.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Conditions, Result, Sql};
use crate::database::{Row, cells};
use crate::records::RunId;

const IS_OPEN: &str =
    "(as_of IS NULL OR EXISTS (SELECT 1 FROM runs WHERE runs.id = alerts.run AND runs.updated_at = alerts.as_of))";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alert {
    pub id: String,
    pub kind: AlertKind,
    /// The app, or else the script.
    pub app: String,
    pub schedule: Option<String>,
    /// The runner, or the owner of the schedule.
    pub owner: String,
    /// The latest, if it has happened several times.
    pub run: Option<RunId>,
    pub at: Timestamp,
    pub times: u32,
    /// In words that anyone may read.
    pub reason: Option<String>,
    /// For admins, since it may quote a connector.
    pub detail: Option<String>,
    /// When it was last put in the outbox.
    pub mailed_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    /// The outcome of a write is unknown.
    UnknownWrite,
    /// Workers keep failing to go on with a run.
    Stuck,
    /// A scheduled run has failed, or was cancelled.
    Failed,
    /// A slot of a schedule has started no run.
    Skipped,
}

/// With `as_of`, it lasts only until its run, which was last changed then, changes again.
pub fn put(sql: Sql<'_>, alert: &Alert, as_of: Option<Timestamp>) -> Result<()> {
    let upsert = "INSERT INTO alerts VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE
        SET owner = excluded.owner, at = excluded.at, run = excluded.run, as_of = excluded.as_of, body = excluded.body";
    let (run, body) = (alert.run.as_ref().map(RunId::as_str), serde_json::to_string(alert)?);
    sql.execute(upsert, cells![&*alert.id, &*alert.owner, alert.at, run, as_of, body])
}

/// It also says whether the alert is still open.
pub fn find(sql: Sql<'_>, id: &str) -> Result<Option<(Alert, bool)>> {
    let row = sql.query(&format!("SELECT body, {IS_OPEN} FROM alerts WHERE id = $1"), cells![id])?.pop();
    row.map(|mut row| Ok((row.take_json()?, row.take::<i64>()? != 0))).transpose()
}

/// Those that are open, the newest first.
pub fn list(sql: Sql<'_>, owner: Option<&str>, most: u32) -> Result<Vec<Alert>> {
    let Conditions { clause, values } =
        Conditions { clause: format!("WHERE {IS_OPEN}"), values: Vec::new() }.and("owner = $", owner);
    let select = format!("SELECT body FROM alerts {clause} ORDER BY at DESC LIMIT {most}");
    sql.query(&select, &values)?.iter_mut().map(Row::take_json).collect()
}

/// Does nothing if it has happened again since `seen`.
pub fn close(sql: Sql<'_>, id: &str, seen: Timestamp) -> Result<()> {
    sql.execute("UPDATE alerts SET as_of = 0 WHERE id = $1 AND at <= $2", cells![id, seen])
}

pub fn delete_closed_before(sql: Sql<'_>, time: Timestamp) -> Result<()> {
    sql.execute(&format!("DELETE FROM alerts WHERE at < $1 AND NOT {IS_OPEN}"), cells![time])
}
