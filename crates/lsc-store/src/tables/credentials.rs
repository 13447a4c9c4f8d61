//! The web server's sessions and API tokens, each under the hash of its secret.

use jiff::Timestamp;
use serde::Serialize;

use super::{Result, Sql, only, users};
use crate::database::{Row, cells};
use crate::records::Person;

/// A token's id is the start of its hash.
pub const ID_LENGTH: usize = 8;

/// Neither stands for the other: a browser sends its session unasked, and a token lasts much longer.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Session,
    Token,
}

#[derive(Debug, Serialize)]
pub struct Token {
    pub id: String,
    pub label: String,
    pub made_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// Known only when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

/// False if there is no such user.
pub fn add(
    sql: Sql<'_>,
    hash: &str,
    name: &str,
    kind: Kind,
    label: &str,
    expires_at: Option<Timestamp>,
) -> Result<bool> {
    let is_user = users::find(sql, name)?.is_some();
    if is_user {
        let values = cells![hash, name, kind.to_string(), label, Timestamp::now(), expires_at];
        sql.execute("INSERT INTO credentials VALUES ($1, $2, $3, $4, $5, $6)", values)?;
    }
    Ok(is_user)
}

pub fn holder(sql: Sql<'_>, hash: &str, kind: Kind) -> Result<Option<Person>> {
    let select = "SELECT person FROM credentials JOIN users USING (name)
        WHERE hash = $1 AND kind = $2 AND (expires_at IS NULL OR expires_at > $3)";
    sql.query(select, cells![hash, kind.to_string(), Timestamp::now()])?.first_mut().map(Row::take_json).transpose()
}

pub fn tokens(sql: Sql<'_>, name: &str) -> Result<Vec<Token>> {
    let select = format!(
        "SELECT substr(hash, 1, {ID_LENGTH}), label, made_at, expires_at FROM credentials
        WHERE name = $1 AND kind = 'token' ORDER BY made_at"
    );
    let token = |row: &mut Row| {
        Ok(Token { id: row.take()?, label: row.take()?, made_at: row.take()?, expires_at: row.take()?, secret: None })
    };
    sql.query(&select, cells![name])?.iter_mut().map(token).collect()
}

/// False if the user has no such token.
pub fn delete_token(sql: Sql<'_>, name: &str, id: &str) -> Result<bool> {
    let delete = format!(
        "DELETE FROM credentials WHERE name = $1 AND kind = 'token' AND substr(hash, 1, {ID_LENGTH}) = $2 RETURNING name"
    );
    Ok(!sql.query(&delete, cells![name, id])?.is_empty())
}

pub fn delete(sql: Sql<'_>, hash: &str) -> Result<()> {
    sql.execute("DELETE FROM credentials WHERE hash = $1", cells![hash])
}

pub fn delete_all(sql: Sql<'_>, name: &str, kind: Kind) -> Result<()> {
    sql.execute("DELETE FROM credentials WHERE name = $1 AND kind = $2", cells![name, kind.to_string()])
}

/// A token that has expired stays, so that it can be told from one that never was.
pub fn delete_expired_sessions(sql: Sql<'_>) -> Result<()> {
    sql.execute("DELETE FROM credentials WHERE kind = 'session' AND expires_at < $1", cells![Timestamp::now()])
}

pub fn expiry(sql: Sql<'_>, hash: &str, kind: Kind) -> Result<Option<Timestamp>> {
    let select = "SELECT expires_at FROM credentials WHERE hash = $1 AND kind = $2";
    Ok(only(sql.query(select, cells![hash, kind.to_string()])?)?.flatten())
}
