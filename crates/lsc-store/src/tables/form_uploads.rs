//! The files that people have put into a form, while they correct or confirm it. Each is reached only by its sender.

use jiff::Timestamp;

use super::{Result, Sql, checked};
use crate::database::cells;

/// Only this person's newest `most` files stay.
pub fn put(sql: Sql<'_>, person: &str, sha256: &str, body: &[u8], most: u32) -> Result<()> {
    let [body, checksum] = checked(body);
    let upsert =
        "INSERT INTO form_uploads VALUES ($1, $2, $3, $4, $5) ON CONFLICT (person, sha256) DO UPDATE SET at = $3";
    sql.execute(upsert, cells![person, sha256, Timestamp::now(), body, checksum])?;
    let newest = format!("SELECT sha256 FROM form_uploads WHERE person = $1 ORDER BY at DESC LIMIT {most}");
    sql.execute(&format!("DELETE FROM form_uploads WHERE person = $1 AND sha256 NOT IN ({newest})"), cells![person])
}

pub fn find(sql: Sql<'_>, person: &str, sha256: &str) -> Result<Option<Vec<u8>>> {
    let select = "SELECT body, checksum FROM form_uploads WHERE person = $1 AND sha256 = $2";
    let row = sql.query(select, cells![person, sha256])?.pop();
    row.map(|mut row| row.take_checked(|| format!("the upload {sha256}"))).transpose()
}

pub fn any_before(sql: Sql<'_>, time: Timestamp) -> Result<bool> {
    Ok(!sql.query("SELECT 1 FROM form_uploads WHERE at < $1 LIMIT 1", cells![time])?.is_empty())
}

pub fn delete_before(sql: Sql<'_>, time: Timestamp) -> Result<()> {
    sql.execute("DELETE FROM form_uploads WHERE at < $1", cells![time])
}
