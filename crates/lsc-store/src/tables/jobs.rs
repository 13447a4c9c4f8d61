//! Which runs have the same work to do: those of one app with the same inputs, or with the same value for `once_per`.

use serde::{Deserialize, Serialize};

use super::{Result, Sql};
use crate::database::{Row, cells};
use crate::records::RunId;

/// The work of a live run that can write.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// A digest of its app and its inputs.
    pub inputs: String,
    /// A digest of its app and the inputs that `once_per` names.
    pub once_per: Option<String>,
    pub once_per_names: Vec<String>,
}

impl Job {
    /// It fails as a duplicate if another run takes the same turn at the same time.
    pub fn begin(&self, sql: Sql<'_>, run: &RunId) -> Result<()> {
        sql.execute("INSERT INTO jobs VALUES ($1, $2)", cells![&*self.inputs, run.as_str()])?;
        let claim = "INSERT INTO once_per
            SELECT CAST($1 AS TEXT), COALESCE(MAX(turn) + 1, 0), $2 FROM once_per WHERE value = $1";
        self.once_per.iter().try_for_each(|value| sql.execute(claim, cells![&**value, run.as_str()]))
    }

    /// For a run that is done, and for those whose place it took.
    pub fn finish(&self, sql: Sql<'_>, run: &RunId) -> Result<()> {
        sql.execute("DELETE FROM jobs WHERE job = $1 AND run = $2", cells![&*self.inputs, run.as_str()])
    }

    /// The runs with the same inputs that are not done, and have sent a write that may not be repeated.
    pub fn unfinished(&self, sql: Sql<'_>) -> Result<Vec<RunId>> {
        let select = "SELECT run FROM jobs WHERE job = $1
            AND EXISTS (SELECT 1 FROM writes WHERE writes.run = jobs.run AND digest IS NOT NULL AND is_refused = 0)";
        sql.query(select, cells![&*self.inputs])?.iter_mut().map(Row::take).collect()
    }

    /// The runs with the same value for `once_per`, in the order in which they started.
    pub fn claimants(&self, sql: Sql<'_>) -> Result<Vec<RunId>> {
        let Some(value) = &self.once_per else { return Ok(Vec::new()) };
        let select = "SELECT run FROM once_per WHERE value = $1 ORDER BY turn";
        sql.query(select, cells![&**value])?.iter_mut().map(Row::take).collect()
    }
}
