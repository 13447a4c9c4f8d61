//! The answers that people have given, by run and by person.

use jiff::Timestamp;

use super::{Conditions, Result, Sql, checked};
use crate::database::{Row, cells};
use crate::records::{Decision, RunId};

pub fn add(sql: Sql<'_>, decision: &Decision) -> Result<()> {
    let Decision { run, request, by, at, .. } = decision;
    let [body, checksum] = checked(serde_json::to_vec(decision)?);
    let insert = "INSERT INTO decisions VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
    sql.execute(insert, cells![run.as_str(), request.id, &**by, *at, body, checksum])
}

/// In the order of the requests.
pub fn of_run(sql: Sql<'_>, run: &RunId) -> Result<Vec<Decision>> {
    let select = "SELECT body, checksum FROM decisions WHERE run = $1 ORDER BY request";
    sql.query(select, cells![run.as_str()])?.into_iter().map(decision).collect()
}

/// The newest first.
pub fn of_person(sql: Sql<'_>, person: &str, before: Option<Timestamp>, most: u32) -> Result<Vec<Decision>> {
    let Conditions { clause, values } = Conditions::default().and("person = $", Some(person)).and("at < $", before);
    let select = format!("SELECT body, checksum FROM decisions {clause} ORDER BY at DESC LIMIT {most}");
    sql.query(&select, &values)?.into_iter().map(decision).collect()
}

fn decision(mut row: Row) -> Result<Decision> {
    Ok(serde_json::from_slice(&row.take_checked(|| "a decision".into())?)?)
}
