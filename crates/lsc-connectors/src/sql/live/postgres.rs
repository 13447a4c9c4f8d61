//! A PostgreSQL database.
//!
//! Values travel as text both ways, so the database converts every type itself and no digit is lost: it parses each
//! parameter as the type that its place needs, and writes each row as JSON.

use std::error::Error;
use std::pin::pin;
use std::time::Duration;

use bytes::BytesMut;
use futures::TryStreamExt;
use lsc_vm::{CallError, Data};
use parking_lot::Mutex;
use tokio_postgres::types::{Format, IsNull, Kind, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Transaction};

use super::{Database, Outcome, check_columns, list_of};
use crate::arguments::plain;
use crate::live::error::SetupError;
use crate::live::fence::Fence;
use crate::live::retry::Retries;
use crate::live::service::Setup;
use crate::live::sizes::Sizes;
use crate::live::throttle::{Permit, Throttle};
use crate::live::waiter::Waiter;
use crate::postgres::{Server, cause};
use crate::sql::statement::{Piece, Statement};

/// How much longer than its own timeout the database gets to say that the time is up.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct Postgres {
    server: Server,
    /// The connections that no statement is using.
    idle: Mutex<Vec<Client>>,
    throttle: Throttle,
    waiter: Waiter,
    timeout: Duration,
    fence: Fence,
    sizes: Sizes,
}

#[derive(Debug)]
struct Parameter(Data);

impl Postgres {
    /// `url` is as the config has it.
    pub(super) fn new(setup: &Setup<'_>, url: &str) -> Result<Self, SetupError> {
        let (server, []) = Server::at(url, []).map_err(|problem| setup.unusable(problem))?;
        // A password that is also the name of the user or the database would withhold every row that names them.
        let names = [server.config.get_user(), server.config.get_dbname()];
        let password = server.config.get_password().map(String::from_utf8_lossy);
        password
            .iter()
            .filter(|password| !names.contains(&Some(password)))
            .for_each(|password| setup.secrets.register(password));
        let waiter = Waiter::inline().map_err(|error| setup.unusable(error))?;
        let (idle, throttle) = Default::default();
        let (timeout, fence, sizes) = (setup.config.timeout(), setup.fence.clone(), setup.sizes.clone());
        Ok(Self { server, idle, throttle, waiter, timeout, fence, sizes })
    }

    /// Runs `work` in a transaction, which is committed only if it `writes`.
    fn transact<T>(
        &self,
        writes: bool,
        work: impl AsyncFnOnce(&Transaction<'_>) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        let (_permit, mut client) = self.connection_in_turn()?;
        let (waiter, patience) = (&self.waiter, self.timeout + GRACE);
        let silent = || format!("no answer came within {} seconds", patience.as_secs_f32());
        let begun = waiter.within(patience, async {
            let transaction = client.build_transaction().read_only(!writes).start().await.map_err(refusal)?;
            let limit = format!("SET LOCAL statement_timeout = {}", self.timeout.as_millis());
            transaction.batch_execute(&limit).await.map_err(refusal)?;
            work(&transaction).await.map(|done| (transaction, done))
        });
        // After a failure the connection is dropped, which rolls the transaction back.
        let (transaction, done) = begun.ok_or_else(|| CallError::Refused(silent()))??;
        if writes {
            self.fence.pass()?;
            let committed =
                waiter.within(patience, transaction.commit()).ok_or_else(|| CallError::Interrupted(silent()))?;
            committed.map_err(|error| match error.as_db_error().is_some_and(|error| error.severity() == "ERROR") {
                true => refusal(error),
                false => CallError::Interrupted(format!("the connection broke during its commit: {}", cause(&error))),
            })?;
        } else if !matches!(waiter.within(patience, transaction.rollback()), Some(Ok(()))) {
            return Ok(done);
        }
        self.idle.lock().push(client);
        Ok(done)
    }

    /// If the server has no room for another connection, the statement waits for one of those that it has given us.
    fn connection_in_turn(&self) -> Result<(Permit<'_>, Client), CallError> {
        loop {
            let permit = self.throttle.enter();
            match self.connection() {
                Err(_) if permit.was_crowded() => {
                    _ = permit.next_wait(&mut Retries::default(), true, Some(Duration::ZERO))
                }
                client => return client.map(|client| (permit, client)),
            }
        }
    }

    fn connection(&self) -> Result<Client, CallError> {
        self.waiter.catch_up();
        if let Some(client) = std::iter::from_fn(|| self.idle.lock().pop()).find(|client| !client.is_closed()) {
            return Ok(client);
        }
        let connected = self.waiter.within(self.timeout, self.server.connect(|| ()));
        let connected =
            connected.map_or(Err("it does not answer".into()), |client| client.map_err(|error| cause(&error)));
        connected.map_err(|cause| CallError::Refused(format!("cannot connect to {}: {cause}", self.server.shown())))
    }
}

impl Database for Postgres {
    fn check(&self, statement: &Statement, arguments: &Data) -> Result<(), CallError> {
        let (sql, _) = bind(statement, arguments);
        self.transact(false, async |transaction| prepare(transaction, &sql, statement.writes).await.map(drop))
    }

    fn run(&self, statement: &Statement, arguments: &Data) -> Result<Outcome, CallError> {
        let ((sql, values), most_bytes) = (bind(statement, arguments), self.sizes.reply());
        self.transact(statement.writes, async |transaction| {
            let prepared = prepare(transaction, &sql, statement.writes).await?;
            let mut rows = pin!(transaction.query_raw(&prepared, values).await.map_err(refusal)?);
            let mut outcome = Outcome::default();
            while let Some(row) = rows.try_next().await.map_err(refusal)? {
                outcome.add_row(row.try_get(0).map_err(refusal)?, most_bytes)?;
            }
            Ok(Outcome { changed: rows.rows_affected().unwrap_or(0), ..outcome })
        })
    }

    fn version(&self) -> Result<String, CallError> {
        let version: String = self.transact(false, async |transaction| {
            transaction.query_one("SHOW server_version", &[]).await.and_then(|row| row.try_get(0)).map_err(refusal)
        })?;
        Ok(format!("PostgreSQL {version} at {}", self.server.shown()))
    }

    fn concurrency(&self, wanted: usize) -> usize {
        self.throttle.width(wanted)
    }

    fn address(&self) -> String {
        let config = &self.server.config;
        // The user and the options decide which schema a table's name means.
        format!(
            "{} as {} {}",
            self.server.shown(),
            config.get_user().unwrap_or_default(),
            config.get_options().unwrap_or_default()
        )
    }
}

/// Each row of the prepared statement is one text of JSON.
async fn prepare(
    transaction: &Transaction<'_>,
    sql: &str,
    writes: bool,
) -> Result<tokio_postgres::Statement, CallError> {
    let plain = transaction.prepare(sql).await.map_err(refusal)?;
    match plain.columns() {
        [] if writes => return Ok(plain),
        [] => return Err(CallError::Refused("a query only reads rows; write this statement as execute".into())),
        columns => check_columns(columns.iter().map(|column| column.name()))?,
    }
    transaction
        .prepare(&format!("WITH lsc_row AS ({sql}) SELECT to_json(lsc_row.*)::text FROM lsc_row"))
        .await
        .map_err(refusal)
}

/// A name that occurs twice is one parameter, so that a cast at one place gives its type to both.
fn bind(statement: &Statement, arguments: &Data) -> (String, Vec<Parameter>) {
    let (mut sql, mut values, mut places) = (String::new(), Vec::new(), Vec::new());
    for piece in &statement.pieces {
        let (name, is_list, before, after) = match piece {
            Piece::Sql(text) => {
                sql += text;
                continue;
            }
            Piece::Value { name, .. } => (name, false, "", ""),
            Piece::List { name, is_negated } => (name, true, if *is_negated { " <> all(" } else { " = any(" }, ")"),
        };
        let position = places.iter().position(|known| *known == (name, is_list)).unwrap_or_else(|| {
            let single = || arguments.get(name).cloned().unwrap_or_default();
            values.push(Parameter(if is_list { Data::List(list_of(arguments, name).into()) } else { single() }));
            places.push((name, is_list));
            places.len() - 1
        });
        sql += &format!("{before}${}{after}", position + 1);
    }
    (sql, values)
}

fn refusal(error: tokio_postgres::Error) -> CallError {
    let more = error.as_db_error().into_iter().flat_map(|error| error.detail().into_iter().chain(error.hint()));
    CallError::Refused(
        [cause(&error)]
            .into_iter()
            .chain(more.map(|more| more.trim_end_matches('.').into()))
            .collect::<Vec<_>>()
            .join(". "),
    )
}

impl ToSql for Parameter {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        let element = |item: &Data| match item {
            Data::None => "NULL".into(),
            item => format!("\"{}\"", plain(item).replace('\\', "\\\\").replace('"', "\\\"")),
        };
        let text = match (&self.0, kind.kind()) {
            (Data::None, _) => return Ok(IsNull::Yes),
            (Data::List(items), Kind::Array(_)) => {
                format!("{{{}}}", items.iter().map(element).collect::<Vec<String>>().join(","))
            }
            (value, _) => plain(value),
        };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
