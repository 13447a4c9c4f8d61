//! The stored values of each app's parameters.

use lsc_vm::Given;

use super::{Result, Sql, checked};
use crate::database::{Row, StoreError, cells};

/// `None` takes the value away.
pub fn set(sql: Sql<'_>, app: &str, name: &str, value: Option<&Given>) -> Result<()> {
    let Some(value) = value else {
        return sql.execute("DELETE FROM params WHERE app = $1 AND name = $2", cells![app, name]);
    };
    let body = serde_json::to_vec(value)?;
    let [body, checksum] = checked(body);
    let insert = "INSERT INTO params VALUES ($1, $2, $3, $4)
        ON CONFLICT (app, name) DO UPDATE SET body = excluded.body, checksum = excluded.checksum";
    sql.execute(insert, cells![app, name, body, checksum])
}

pub fn list(sql: Sql<'_>, app: &str) -> Result<Vec<(String, Given)>> {
    let value = |mut row: Row| {
        Ok((row.take()?, serde_json::from_slice(&row.take_checked(|| format!("a parameter of {app}"))?)?))
    };
    let select = "SELECT name, body, checksum FROM params WHERE app = $1 ORDER BY name";
    sql.query(select, cells![app])?.into_iter().map(value).collect()
}

/// As [`set`], but a conflict unless the stored value is still `before`.
pub fn replace(sql: Sql<'_>, app: &str, name: &str, before: Option<&Given>, value: Option<&Given>) -> Result<()> {
    let taken = match before {
        Some(before) => {
            let delete = "DELETE FROM params WHERE app = $1 AND name = $2 AND body = $3 RETURNING name";
            sql.query(delete, cells![app, name, serde_json::to_vec(before)?])?
        }
        // The row keeps out another first value, until `set` fills it or takes it away.
        None => {
            let insert = "INSERT INTO params VALUES ($1, $2, $3, 0) ON CONFLICT DO NOTHING RETURNING name";
            sql.query(insert, cells![app, name, Vec::<u8>::new()])?
        }
    };
    if taken.is_empty() { Err(StoreError::Conflict) } else { set(sql, app, name, value) }
}
