//! Which config a shared store serves.

use super::{Result, Sql, only};
use crate::database::{StoreError, cells};

/// The first config to ask becomes the owner. `config` is its file name.
pub fn require(sql: Sql<'_>, config: &str) -> Result<()> {
    let find = |sql: Sql<'_>| only::<String>(sql.query("SELECT config FROM owner", &[])?);
    if find(sql)?.is_none() {
        sql.query("INSERT INTO owner VALUES (1, $1) ON CONFLICT DO NOTHING", cells![config])?;
    }
    find(sql)?.filter(|owner| owner != config).map_or(Ok(()), |owner| {
        Err(StoreError::Unusable(format!(
            "it serves the config {owner}, so {config} needs a database or a schema of its own; if that config has \
             only been renamed, run DELETE FROM owner in the database"
        )))
    })
}
