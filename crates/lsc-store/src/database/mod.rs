//! The database that keeps runs. A store offers transactions and locks; the SQL, in `tables`, is the same for all.

mod notifier;
#[cfg(feature = "postgres")]
mod postgres;
mod row;
mod sqlite;
mod unusable;

use std::fmt::Debug;
use std::time::Duration;

#[cfg(feature = "postgres")]
pub use self::postgres::PostgresStore;
pub(crate) use self::row::{BytesOrText, cells};
pub use self::row::{Cell, FromCell, Row};
pub use self::sqlite::SqliteStore;
pub(crate) use self::sqlite::private_folder;
pub use self::unusable::UnusableStore;
use crate::tables;

/// Migration `n` takes the schema from format `n` to `n + 1`. A released migration never changes.
pub(crate) const MIGRATIONS: &[Migration] = &[
    Migration { sql: include_str!("migrations/1.sql"), then: &[] },
    Migration {
        sql: include_str!("migrations/2.sql"),
        then: &[tables::writes::add_earlier, tables::audit::upgrade::chain_old_rows],
    },
];

type MigrationStep = fn(&mut dyn Transaction) -> Result<(), StoreError>;

pub(crate) struct Migration {
    sql: &'static str,
    /// What SQL cannot do. It runs in the same transaction.
    then: &'static [MigrationStep],
}

/// What is done in one transaction.
pub type Work<'a> = &'a mut dyn FnMut(&mut dyn Transaction) -> Result<(), StoreError>;

pub trait Store: Debug + Send + Sync {
    /// Runs `work` on one state of the store, whose schema is the newest. Its changes are whole and durable when this
    /// returns, and all or none are made if it fails. `work` may be run again, after a run that came to nothing.
    fn transact(&self, access: Access, work: Work<'_>) -> Result<(), StoreError>;

    /// A transaction that makes `changes` only if `guard` gives a row, and says whether it did. Each change ends in a
    /// `WHERE` clause, and none touches the rows of another. It may be tried again when it may have been made, so the
    /// guard must not pass twice.
    fn change_if(&self, guard: &Statement, changes: &[Statement]) -> Result<bool, StoreError> {
        let mut has_passed = false;
        self.transact(Access::Write, &mut |sql| {
            has_passed = !sql.query(guard.sql, &guard.cells)?.is_empty();
            changes.iter().filter(|_| has_passed).try_for_each(|change| change.execute(sql))
        })?;
        Ok(has_passed)
    }

    /// Makes the caller the one owner of a name of letters and digits, such as a run's id, until the lock is dropped
    /// or the process dies. `None` if it has an owner.
    fn lock(&self, name: &str) -> Result<Option<Box<dyn Lock>>, StoreError>;

    fn is_locked(&self, name: &str) -> Result<bool, StoreError>;

    /// Whether the database is known to be out of reach, so that a transaction would wait.
    fn is_away(&self) -> bool {
        false
    }

    /// Wakes the workers. A notification can be lost, so they also poll.
    fn notify(&self);

    /// Waits until the count of notifications differs from `seen`, or the time is up. Gives that count.
    fn wait_for_notification(&self, seen: u64, most: Duration) -> u64;

    /// Frees the room of what has been deleted.
    fn compact(&self) -> Result<(), StoreError>;

    /// For messages. It holds no secret.
    fn location(&self) -> String;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Parameters are written `$1`, `$2`. A store with one writer at a time ignores ` FOR UPDATE SKIP LOCKED`.
pub trait Transaction {
    /// The statement may be buffered. Its error then comes from the next query or from the commit.
    fn execute(&mut self, sql: &str, parameters: &[Cell<'_>]) -> Result<(), StoreError>;

    fn query(&mut self, sql: &str, parameters: &[Cell<'_>]) -> Result<Vec<Row>, StoreError>;
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub sql: &'static str,
    pub cells: Vec<Cell<'static>>,
}

pub trait Lock: Debug + Send + Sync {
    /// A store on another machine can take a lock back. This is `None` once it is lost, and grows each time that it
    /// is regained, since another owner may have come and gone.
    fn term(&self) -> Result<Option<u64>, StoreError> {
        Ok(Some(0))
    }

    /// The run is over, and needs no lock again.
    fn retire(&self) {}
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot be used: {0}")]
    Unusable(String),
    /// The reply to a commit was lost, so the changes may have been made.
    #[error("cannot be used: {0}")]
    Unconfirmed(String),
    /// Another transaction has added a row with the same key. Nothing was changed.
    #[error("cannot be used: {0}")]
    Duplicate(String),
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("has format {0}, from a newer lsc; this one reads up to format {newest}", newest = MIGRATIONS.len())]
    Newer(u64),
    /// The run is no longer as its writer last saw it.
    #[error("has given the run to another process")]
    Conflict,
}

impl dyn Store {
    pub fn is_reachable(&self) -> bool {
        !self.is_away() && self.with(Access::Read, |sql| sql.query("SELECT 1", &[])).is_ok()
    }

    /// [`Store::transact`], for work that gives a value.
    pub fn with<T>(
        &self,
        access: Access,
        mut work: impl FnMut(&mut dyn Transaction) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut result = None;
        self.transact(access, &mut |transaction| work(transaction).map(|value| result = Some(value)))?;
        result.ok_or_else(|| StoreError::Unusable("it ran no transaction".into()))
    }
}

impl Statement {
    pub fn execute(&self, sql: &mut dyn Transaction) -> Result<(), StoreError> {
        sql.execute(self.sql, &self.cells)
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
