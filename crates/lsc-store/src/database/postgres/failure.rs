//! What an error of PostgreSQL means: whether it may pass by itself, and what to tell the operator.

use std::error::Error;
use std::time::Duration;

use tokio_postgres::error::SqlState;

use crate::database::StoreError;

pub(super) const BEHIND_POOLER: &str = "it is behind a pooler in transaction mode, such as PgBouncer, where the locks on \
    runs would not hold; connect directly, or use pool_mode = session";

pub(super) enum Failure {
    Postgres(tokio_postgres::Error),
    Silent(Duration),
}

/// A failure that may pass by itself.
#[derive(Clone, Copy)]
pub(super) enum Absence {
    Away,
    /// It takes no more connections.
    Full,
}

/// Why a connection could not be made.
pub(super) struct Unreachable {
    pub(super) error: StoreError,
    pub(super) absence: Option<Absence>,
}

impl Failure {
    /// `None` if the database has said no.
    pub(super) fn absence(&self) -> Option<Absence> {
        const AWAY: [SqlState; 5] = [
            SqlState::ADMIN_SHUTDOWN,
            SqlState::CRASH_SHUTDOWN,
            SqlState::CANNOT_CONNECT_NOW,
            SqlState::IDLE_SESSION_TIMEOUT,
            SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT,
        ];
        let Self::Postgres(error) = self else { return Some(Absence::Away) };
        if error.code() == Some(&SqlState::TOO_MANY_CONNECTIONS) {
            return Some(Absence::Full);
        }
        let io = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
        // A certificate that is refused comes as invalid data.
        let is_broken = io.is_some_and(|io| io.kind() != std::io::ErrorKind::InvalidData);
        (error.is_closed() || is_broken || error.code().is_some_and(|code| AWAY.contains(code)))
            .then_some(Absence::Away)
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Postgres(error) if error.code() == Some(&SqlState::UNIQUE_VIOLATION) => {
                Self::Duplicate(cause(&error))
            }
            Failure::Postgres(error) => Self::Unusable(cause(&error)),
            Failure::Silent(waited) => Self::Unusable(format!("it gave no answer within {} seconds", waited.as_secs())),
        }
    }
}

/// What went wrong, with what it means for a store.
fn cause(error: &tokio_postgres::Error) -> String {
    let Some(error) = error.as_db_error() else { return lsc_connectors::postgres::cause(error) };
    let (said, detail) = (error.message(), error.detail().unwrap_or_default().trim_end_matches('.'));
    match *error.code() {
        SqlState::UNIQUE_VIOLATION => {
            format!("its table {} has such a row: {detail}", error.table().unwrap_or_default())
        }
        SqlState::INSUFFICIENT_PRIVILEGE => format!("{said}; its role must own the database, or the schema"),
        SqlState::INVALID_SCHEMA_NAME => format!("{said}; create the schema that search_path names"),
        SqlState::DUPLICATE_PSTATEMENT | SqlState::INVALID_SQL_STATEMENT_NAME => BEHIND_POOLER.into(),
        _ => said.into(),
    }
}
