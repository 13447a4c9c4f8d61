//! The SQL, a file for each table. It keeps to what SQLite and PostgreSQL both take.

pub mod alerts;
pub mod attempts;
pub mod audit;
pub mod credentials;
pub mod decisions;
pub mod documents;
pub mod form_uploads;
pub mod jobs;
pub mod journal;
pub mod moves;
pub mod outbox;
pub mod owner;
pub mod params;
pub mod parts;
pub mod restores;
pub mod runs;
pub mod schedules;
pub mod starts;
pub mod tokens;
pub mod users;
pub mod versions;
pub mod writes;

use crate::database::{Cell, FromCell, Row, StoreError, Transaction};

type Sql<'a> = &'a mut dyn Transaction;
type Result<T> = std::result::Result<T, StoreError>;

/// A statement that owns its values, so that it can be kept for later.
macro_rules! statement {
    ($sql:expr; $($value:expr),* $(,)?) => {
        $crate::database::Statement { sql: $sql, cells: vec![$($crate::Cell::from($value)),*] }
    };
}
use statement;

/// The first cell of the only row, if there is a row.
fn only<T: FromCell>(mut rows: Vec<Row>) -> Result<Option<T>> {
    rows.pop().map(|mut row| row.take()).transpose()
}

/// The cells of a body and of its checksum.
fn checked<'a>(body: impl AsRef<[u8]> + Into<Cell<'a>>) -> [Cell<'a>; 2] {
    let checksum = crc32fast::hash(body.as_ref());
    [body.into(), checksum.into()]
}

/// A `WHERE` clause of the conditions that have a value. Each has `$` where its value goes.
#[derive(Default)]
struct Conditions<'a> {
    clause: String,
    values: Vec<Cell<'a>>,
}

impl<'a> Conditions<'a> {
    fn and(mut self, condition: &str, value: Option<impl Into<Cell<'a>>>) -> Self {
        if let Some(value) = value {
            self.values.push(value.into());
            self.clause += if self.clause.is_empty() { "WHERE " } else { " AND " };
            self.clause += &condition.replace('$', &format!("${}", self.values.len()));
        }
        self
    }
}
