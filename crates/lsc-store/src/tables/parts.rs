//! The large parts of a run, each under its name.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Result, Sql, checked};
use crate::compression::{compress, decompress, is_compressed};
use crate::database::{StoreError, cells};
use crate::records::RunId;

/// In bytes. A part of this size is compressed.
const LARGE: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Part {
    Origin,
    Inputs,
    Fixtures,
    Snapshot,
    /// Where in the journal and in the fixtures the snapshot was taken.
    Place,
    Ending,
    /// Where its result is to be saved.
    Destination,
}

impl Part {
    fn of(self, run: &RunId) -> String {
        format!("the {self} of the run {run}")
    }
}

pub fn put(sql: Sql<'_>, run: &RunId, part: Part, body: &[u8]) -> Result<()> {
    let compressed = (body.len() >= LARGE || is_compressed(body)).then(|| compress([body]));
    let [body, checksum] = checked(compressed.as_deref().unwrap_or(body));
    let insert = "INSERT INTO parts VALUES ($1, $2, $3, $4)
        ON CONFLICT (run, name) DO UPDATE SET body = excluded.body, checksum = excluded.checksum";
    sql.execute(insert, cells![run.as_str(), part.to_string(), body, checksum])
}

pub fn find(sql: Sql<'_>, run: &RunId, part: Part) -> Result<Option<Vec<u8>>> {
    let select = "SELECT body, checksum FROM parts WHERE run = $1 AND name = $2";
    let row = sql.query(select, cells![run.as_str(), part.to_string()])?.pop();
    match row.map(|mut row| row.take_checked(|| part.of(run))).transpose()? {
        Some(body) if is_compressed(&body) => {
            decompress(&body).map(Some).ok_or_else(|| StoreError::Damaged(format!("{} cannot be read", part.of(run))))
        }
        body => Ok(body),
    }
}

pub fn get(sql: Sql<'_>, run: &RunId, part: Part) -> Result<Vec<u8>> {
    find(sql, run, part)?.ok_or_else(|| StoreError::Damaged(format!("{} is missing", part.of(run))))
}

pub fn get_json<T: DeserializeOwned>(sql: Sql<'_>, run: &RunId, part: Part) -> Result<T> {
    Ok(serde_json::from_slice(&get(sql, run, part)?)?)
}

pub fn text(body: Vec<u8>) -> Result<String> {
    String::from_utf8(body).map_err(|error| StoreError::Damaged(error.to_string()))
}

/// Deletes the parts that only a run which can go on needs.
pub fn delete_working_state(sql: Sql<'_>, run: &RunId) -> Result<()> {
    let delete = "DELETE FROM parts WHERE run = $1 AND name IN ('fixtures', 'snapshot', 'place')";
    sql.execute(delete, cells![run.as_str()])
}
