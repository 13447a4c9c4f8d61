//! One connection to PostgreSQL, used from threads that block. Statements that give nothing back wait here, and leave
//! together with the next one that does, so that a transaction takes few trips.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::future::try_join_all;
use lsc_connectors::Waiter;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, SimpleQueryMessage, Statement};

use super::address::Address;
use super::failure::{Failure, Unreachable};
use crate::database::notifier::Notifier;
use crate::database::{Cell, Row, StoreError, Transaction};

/// Far longer than any statement of ours takes. It ends the wait for a database that has frozen.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_WAITING_BYTES: usize = 4 << 20;

pub(super) struct Connection {
    client: Client,
    statements: HashMap<String, Statement>,
    waiting: Vec<(Statement, Vec<Cell<'static>>)>,
    waiting_bytes: usize,
    /// Nothing more can be known of what it has done.
    is_lost: bool,
    waiter: Waiter,
    /// How long it waits for an answer.
    pub(super) timeout: Duration,
}

impl Connection {
    /// `notifier` is told of each notification.
    pub(super) fn open(address: &Address, notifier: Option<&Arc<Notifier>>) -> Result<Self, Unreachable> {
        let waiter = if notifier.is_some() { Waiter::with_thread("postgres") } else { Waiter::inline() };
        let waiter = waiter.map_err(|error| Unreachable { error: error.into(), absence: None })?;
        let notifier = notifier.cloned();
        let connecting = address.server.connect(move || notifier.iter().for_each(|notifier| notifier.notify()));
        let client = within(&waiter, CONNECT_TIMEOUT, connecting);
        let client = client.map_err(|failure| Unreachable { absence: failure.absence(), error: failure.into() })?;
        Ok(Self {
            client,
            statements: HashMap::new(),
            waiting: Vec::new(),
            waiting_bytes: 0,
            is_lost: false,
            waiter,
            timeout: STATEMENT_TIMEOUT,
        })
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.is_lost && !self.client.is_closed()
    }

    /// The database may have closed it while it was idle.
    pub(super) fn is_still_usable(&self) -> bool {
        self.waiter.catch_up();
        self.is_usable()
    }

    /// Several statements, without parameters.
    pub(super) fn script(&mut self, sql: &str) -> Result<(), StoreError> {
        self.send()?;
        let done = within(&self.waiter, self.timeout, self.client.batch_execute(sql));
        self.noting(done)
    }

    /// The id of the database's process that answers. It prepares no statement, so it works through any pooler.
    pub(super) fn backend(&mut self) -> Result<Option<String>, StoreError> {
        let messages = within(&self.waiter, self.timeout, self.client.simple_query("SELECT pg_backend_pid()"));
        Ok(self.noting(messages)?.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
            _ => None,
        }))
    }

    /// Forgets what has not been sent.
    pub(super) fn roll_back(&mut self) {
        (self.waiting, self.waiting_bytes) = Default::default();
        self.is_lost = !self.is_usable() || self.script("ROLLBACK").is_err();
    }

    /// Gives the rows of the last statement.
    pub(super) fn send(&mut self) -> Result<Vec<Row>, StoreError> {
        let waiting = std::mem::take(&mut self.waiting);
        self.waiting_bytes = 0;
        // A statement that fails here, before it is sent, does not abort the transaction. So no `COMMIT` may follow it.
        let has_failed = std::cell::Cell::new(false);
        let queries = waiting.iter().map(|(statement, cells)| async {
            if has_failed.get() {
                return Ok(Vec::new());
            }
            let parameters: Vec<&(dyn ToSql + Sync)> = cells.iter().map(|cell| cell as _).collect();
            self.client.query(statement, &parameters).await.inspect_err(|_| has_failed.set(true))
        });
        let rows = within(&self.waiter, self.timeout, async {
            let rows = try_join_all(queries).await?.pop().unwrap_or_default();
            rows.iter()
                .map(|row| (0..row.len()).map(|at| row.try_get(at)).collect::<Result<_, _>>().map(Row::new))
                .collect()
        });
        self.noting(rows)
    }

    fn noting<T>(&mut self, result: Result<T, Failure>) -> Result<T, StoreError> {
        self.is_lost |= result.as_ref().is_err_and(|failure| failure.absence().is_some());
        Ok(result?)
    }
}

impl Transaction for Connection {
    fn execute(&mut self, sql: &str, parameters: &[Cell<'_>]) -> Result<(), StoreError> {
        if self.waiting_bytes > MOST_WAITING_BYTES {
            self.send()?;
        }
        let statement = match self.statements.get(sql) {
            Some(statement) => statement.clone(),
            None => {
                let prepared = within(&self.waiter, self.timeout, self.client.prepare(sql));
                let statement = self.noting(prepared)?;
                self.statements.entry(sql.into()).or_insert(statement).clone()
            }
        };
        self.waiting_bytes += size_of_val(parameters) + parameters.iter().map(Cell::size).sum::<usize>();
        self.waiting.push((statement, parameters.iter().map(Cell::to_static).collect()));
        Ok(())
    }

    fn query(&mut self, sql: &str, parameters: &[Cell<'_>]) -> Result<Vec<Row>, StoreError> {
        self.execute(sql, parameters)?;
        self.send()
    }
}

fn within<T>(
    waiter: &Waiter,
    timeout: Duration,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, Failure> {
    waiter.within(timeout, work).ok_or(Failure::Silent(timeout))?.map_err(Failure::Postgres)
}

type Converted<T> = Result<T, Box<dyn Error + Sync + Send>>;

impl ToSql for Cell<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(value) if *kind == Type::INT4 => i32::try_from(*value)?.to_sql(kind, out),
            Self::Integer(value) => value.to_sql_checked(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Cell<'static> {
    fn from_sql(kind: &Type, raw: &[u8]) -> Converted<Self> {
        Ok(match *kind {
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::INT4 => Self::Integer(i32::from_sql(kind, raw)?.into()),
            Type::BOOL => Self::Integer(bool::from_sql(kind, raw)?.into()),
            Type::BYTEA => Self::Bytes(raw.to_vec().into()),
            _ => String::from_sql(kind, raw)?.into(),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
