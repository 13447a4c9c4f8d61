//! The documents that runs have read, the files that their runners gave, and their large replies, which have no name.
//! Each is stored once, and reached only through a run.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Result, Sql, checked};
use crate::compression::{compress, decompress};
use crate::database::{Row, StoreError, cells};
use crate::records::RunId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StoredFile {
    pub name: String,
    pub sha256: String,
    pub size: u32,
}

#[derive(Debug)]
pub struct CompressedReply {
    pub sha256: String,
    body: Vec<u8>,
}

impl CompressedReply {
    pub fn of(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let body = compress(pieces);
        Self { sha256: format!("{:x}", Sha256::digest(&body)), body }
    }
}

pub fn put_reply(sql: Sql<'_>, run: &RunId, reply: &CompressedReply) -> Result<()> {
    put(sql, run, "", &reply.sha256, &reply.body)
}

pub fn get_reply(sql: Sql<'_>, run: &RunId, sha256: &str) -> Result<Vec<u8>> {
    let reply = find(sql, run, sha256)?.and_then(|body| decompress(&body));
    reply.ok_or_else(|| StoreError::Damaged(format!("a reply in the journal of the run {run} is missing")))
}

pub fn put(sql: Sql<'_>, run: &RunId, name: &str, sha256: &str, body: &[u8]) -> Result<()> {
    let size = body.len() as i64;
    let [body, checksum] = checked(body);
    sql.execute("INSERT INTO documents VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", cells![sha256, body, checksum])?;
    let link = "INSERT INTO run_documents VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    sql.execute(link, cells![run.as_str(), name, sha256, size])
}

/// In the order of their names.
pub fn list(sql: Sql<'_>, run: &RunId) -> Result<Vec<StoredFile>> {
    let select = "SELECT name, sha256, size FROM run_documents WHERE run = $1 AND name <> '' ORDER BY name, sha256";
    let file = |mut row: Row| Ok(StoredFile { name: row.take()?, sha256: row.take()?, size: row.take()? });
    sql.query(select, cells![run.as_str()])?.into_iter().map(file).collect()
}

pub fn find(sql: Sql<'_>, run: &RunId, sha256: &str) -> Result<Option<Vec<u8>>> {
    let select = "SELECT body, checksum FROM documents
        WHERE sha256 = $2 AND EXISTS (SELECT 1 FROM run_documents WHERE run = $1 AND sha256 = $2)";
    let row = sql.query(select, cells![run.as_str(), sha256])?.pop();
    row.map(|mut row| row.take_checked(|| format!("the document {sha256}"))).transpose()
}

/// A document that another run has stays.
pub(super) fn delete(sql: Sql<'_>, run: &RunId) -> Result<()> {
    let hashes = sql.query("SELECT sha256 FROM run_documents WHERE run = $1", cells![run.as_str()])?;
    sql.execute("DELETE FROM run_documents WHERE run = $1", cells![run.as_str()])?;
    let unused =
        "DELETE FROM documents WHERE sha256 = $1 AND NOT EXISTS (SELECT 1 FROM run_documents WHERE sha256 = $1)";
    hashes.into_iter().try_for_each(|mut row| sql.execute(unused, cells![row.take::<String>()?]))
}
