//! The SQL, a file for each table. It keeps to what SQLite and PostgreSQL both take.

pub(crate) mod audit;
pub(crate) mod journal;
pub(crate) mod params;
pub(crate) mod parts;
pub(crate) mod runs;
#[cfg(feature = "postgres")]
pub(crate) mod tokens;
pub(crate) mod versions;

use crate::store::{Cell, StoreError, Transaction};

type Sql<'a> = &'a mut dyn Transaction;
type Result<T> = std::result::Result<T, StoreError>;

/// A statement that owns its values, so that it can be kept for later.
macro_rules! statement {
    ($sql:expr; $($value:expr),* $(,)?) => {
        $crate::store::Statement { sql: $sql, cells: vec![$($crate::Cell::from($value)),*] }
    };
}
use statement;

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
