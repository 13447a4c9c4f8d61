//! The times that the store was found to have gone back in time. Each is known by the last write that it lost.

use jiff::Timestamp;

use super::{Result, Sql, only};
use crate::database::cells;

pub fn add(sql: Sql<'_>, lost_at: Timestamp) -> Result<()> {
    sql.execute("INSERT INTO restores VALUES ($1, $2, 0) ON CONFLICT DO NOTHING", cells![lost_at, Timestamp::now()])
}

/// The latest that a run must ask about: one that nobody has confirmed, or that was noticed after the run started.
pub fn concerning(sql: Sql<'_>, started_at: Timestamp) -> Result<Option<Timestamp>> {
    let select = "SELECT lost_at FROM restores WHERE is_confirmed = 0 OR noticed_at > $1 ORDER BY lost_at DESC LIMIT 1";
    only(sql.query(select, cells![started_at])?)
}

/// It confirms the earlier ones too.
pub fn confirm(sql: Sql<'_>, lost_at: Timestamp) -> Result<()> {
    sql.execute("UPDATE restores SET is_confirmed = 1 WHERE lost_at <= $1", cells![lost_at])
}
