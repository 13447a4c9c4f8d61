//! The mail that has yet to be sent. Each recipient has a row, so one bad address delays and repeats no other's mail.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Result, Sql};
use crate::database::cells;
use crate::records::RunId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mail {
    pub topic: Topic,
    /// A user's name. Their address is looked up when the mail is sent.
    pub recipient: String,
    pub subject: String,
    pub text: String,
}

/// A mail is sent only while its topic still needs a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Request { run: RunId, number: u32 },
    Alert { id: String, at: Timestamp },
}

impl Topic {
    /// Letters, digits and a dot.
    pub fn key(&self) -> String {
        match self {
            Self::Request { run, number } => format!("{run}.{number}"),
            Self::Alert { id, at } => format!("{id}.{}", at.as_microsecond()),
        }
    }
}

pub fn add(sql: Sql<'_>, mail: &Mail, due_at: Timestamp) -> Result<()> {
    let values = cells![mail.topic.key(), &*mail.recipient, due_at, serde_json::to_string(mail)?];
    sql.execute("INSERT INTO outbox VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", values)
}

pub fn has_due(sql: Sql<'_>, now: Timestamp) -> Result<bool> {
    Ok(!sql.query("SELECT 1 FROM outbox WHERE due_at <= $1 LIMIT 1", cells![now])?.is_empty())
}

/// The mail that has been due longest. Unless it is deleted, it is due again at `next_try`.
pub fn take(sql: Sql<'_>, now: Timestamp, next_try: Timestamp) -> Result<Option<Mail>> {
    let take = "WITH due AS MATERIALIZED
        (SELECT topic, recipient FROM outbox WHERE due_at <= $1 ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
        UPDATE outbox SET due_at = $2 WHERE (topic, recipient) IN (SELECT topic, recipient FROM due) RETURNING body";
    sql.query(take, cells![now, next_try])?.pop().map(|mut row| row.take_json()).transpose()
}

pub fn delete(sql: Sql<'_>, mail: &Mail) -> Result<()> {
    sql.execute("DELETE FROM outbox WHERE topic = $1 AND recipient = $2", cells![mail.topic.key(), &*mail.recipient])
}
