//! A SQLite file. It is opened for each call, and for a query only to read.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use lsc_vm::wording::quoted;
use lsc_vm::{CallError, Data, Number};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error, ErrorCode, OpenFlags, TransactionBehavior, params_from_iter};

use super::{Database, Outcome, check_columns, list_of};
use crate::arguments::refused;
use crate::live::error::SetupError;
use crate::live::fence::Fence;
use crate::live::service::Setup;
use crate::live::sizes::Sizes;
use crate::sql::statement::{Piece, Statement};

/// The digits that any float keeps.
const FLOAT_DIGITS: usize = 15;

#[derive(Debug)]
pub(super) struct Sqlite {
    path: PathBuf,
    /// As the config has it, so that a run goes on in a project that has been moved.
    named: String,
    timeout: Duration,
    fence: Fence,
    sizes: Sizes,
}

impl Sqlite {
    /// `named` is what follows `sqlite:`.
    pub(super) fn new(setup: &Setup<'_>, named: &str) -> Result<Self, SetupError> {
        let named = named.strip_prefix("//").unwrap_or(named);
        if named.is_empty() || named == ":memory:" {
            return Err(setup.unusable("its url must name a file, as in sqlite:books.sqlite"));
        }
        let (timeout, fence) = (setup.config.timeout(), setup.fence.clone());
        Ok(Self { path: setup.folder.join(named), named: named.into(), timeout, fence, sizes: setup.sizes.clone() })
    }

    fn open(&self, flags: OpenFlags) -> Result<Connection, CallError> {
        if !flags.contains(OpenFlags::SQLITE_OPEN_CREATE) && !self.path.exists() {
            return refused(format!("there is no file {}", self.path.display()));
        }
        let open = || {
            let connection = Connection::open_with_flags(&self.path, flags)?;
            connection.busy_timeout(self.timeout)?;
            connection.execute_batch("PRAGMA foreign_keys = ON").map(|()| connection)
        };
        open().map_err(|error| self.refusal(&error))
    }

    /// Only a statement such as `create table` makes the file, so that a misspelt path makes none.
    fn open_for(&self, statement: &Statement) -> Result<Connection, CallError> {
        self.open(match statement.writes {
            true if statement.creates() => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
            true => OpenFlags::SQLITE_OPEN_READ_WRITE,
            false => OpenFlags::SQLITE_OPEN_READ_ONLY,
        })
    }

    fn prepare<'c>(
        &self,
        connection: &'c Connection,
        statement: &Statement,
        arguments: &Data,
    ) -> Result<(rusqlite::Statement<'c>, Vec<Value>), CallError> {
        let (sql, values) = bind(statement, arguments);
        let prepared = connection.prepare(&sql).map_err(|error| self.refusal(&error))?;
        if !statement.writes && (!prepared.readonly() || prepared.column_count() == 0) {
            return refused("a query only reads rows; write this statement as execute");
        }
        if prepared.parameter_count() != values.len() {
            return refused("give each parameter a name, as in :day");
        }
        check_columns(prepared.column_names()).map(|()| (prepared, values))
    }

    fn fetch(&self, connection: &Connection, statement: &Statement, arguments: &Data) -> Result<Outcome, CallError> {
        let (mut prepared, values) = self.prepare(connection, statement, arguments)?;
        let names: Vec<String> = prepared.column_names().map(|name| Data::from(name).to_string()).collect();
        let (mut outcome, failed) = (Outcome::default(), |error| self.refusal(&error));
        let mut rows = prepared.query(params_from_iter(values)).map_err(failed)?;
        while let Some(row) = rows.next().map_err(failed)? {
            let field = |(column, name)| match json_of(row.get_ref(column).map_err(failed)?) {
                Ok(json) => Ok(format!("{name}:{json}")),
                Err(what) => refused(format!("the column {name} holds {what}")),
            };
            let fields: Vec<String> = names.iter().enumerate().map(field).collect::<Result<_, _>>()?;
            outcome.add_row(&format!("{{{}}}", fields.join(",")), self.sizes.reply())?;
        }
        Ok(Outcome { changed: connection.changes(), ..outcome })
    }

    fn fetch_in_time(
        &self,
        connection: &Connection,
        statement: &Statement,
        arguments: &Data,
    ) -> Result<Outcome, CallError> {
        let (interrupt, timeout) = (connection.get_interrupt_handle(), self.timeout);
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                (ended.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout)).then(|| interrupt.interrupt())
            });
            self.fetch(connection, statement, arguments)
        })
    }

    fn refusal(&self, error: &Error) -> CallError {
        let seconds = self.timeout.as_secs_f32();
        CallError::Refused(match (error, error.sqlite_error_code()) {
            (Error::MultipleStatement, _) => "a tool has one statement, and this one has several".into(),
            (Error::SqlInputError { msg, .. }, _) => msg.clone(),
            (_, Some(ErrorCode::OperationInterrupted)) => format!("it did not end within {seconds} seconds"),
            (_, Some(ErrorCode::DatabaseBusy)) => {
                format!("another program kept {} locked for {seconds} seconds", self.named)
            }
            (_, Some(ErrorCode::NotADatabase)) => format!("{} is not a SQLite database", self.named),
            _ => error.to_string(),
        })
    }
}

impl Database for Sqlite {
    fn check(&self, statement: &Statement, arguments: &Data) -> Result<(), CallError> {
        let connection = match statement.creates() && !self.path.exists() {
            true => Connection::open_in_memory().map_err(|error| self.refusal(&error))?,
            false => self.open(OpenFlags::SQLITE_OPEN_READ_ONLY)?,
        };
        self.prepare(&connection, statement, arguments).map(drop)
    }

    fn run(&self, statement: &Statement, arguments: &Data) -> Result<Outcome, CallError> {
        let mut connection = self.open_for(statement)?;
        if !statement.writes {
            return self.fetch_in_time(&connection, statement, arguments);
        }
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate);
        let transaction = transaction.map_err(|error| self.refusal(&error))?;
        let outcome = self.fetch_in_time(&transaction, statement, arguments)?;
        self.fence.pass()?;
        transaction.commit().map(|()| outcome).map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::ConstraintViolation) => self.refusal(&error),
            _ => CallError::Interrupted(format!("its commit failed: {error}")),
        })
    }

    fn version(&self) -> Result<String, CallError> {
        Ok(format!("SQLite {} on {}", rusqlite::version(), self.path.display()))
    }

    fn address(&self) -> String {
        format!("sqlite:{}", self.named)
    }
}

fn bind(statement: &Statement, arguments: &Data) -> (String, Vec<Value>) {
    let (mut sql, mut values) = (String::new(), Vec::new());
    for piece in &statement.pieces {
        match piece {
            Piece::Sql(text) => sql += text,
            Piece::Value { name, is_ordered } => {
                values.push(value_of(arguments.get(name).unwrap_or(&Data::None), *is_ordered));
                sql += "?";
            }
            Piece::List { name, is_negated } => {
                let items = list_of(arguments, name);
                values.extend(items.iter().map(|item| value_of(item, false)));
                sql += &format!(" {}in ({})", if *is_negated { "not " } else { "" }, vec!["?"; items.len()].join(","));
            }
        }
    }
    (sql, values)
}

/// A number that no float holds goes as text, which a TEXT column keeps whole. But SQLite orders text after every
/// number, so a bound in a comparison goes as the nearest float.
fn value_of(given: &Data, is_ordered: bool) -> Value {
    match given {
        Data::None => Value::Null,
        Data::Bool(truth) => Value::Integer((*truth).into()),
        Data::Text(text) => Value::Text(text.clone()),
        Data::Number(number) => {
            let digits = number.to_string();
            match (digits.parse(), digits.parse()) {
                (Ok(whole), _) => Value::Integer(whole),
                (_, Ok(float)) if is_ordered || significant_digits(&digits) <= FLOAT_DIGITS => Value::Real(float),
                _ => Value::Text(digits),
            }
        }
        Data::List(_) | Data::Tuple(_) | Data::Dict(_) => Value::Text(given.to_string()),
    }
}

fn significant_digits(number: &str) -> usize {
    number.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count()
}

/// The error says what the value is.
fn json_of(value: ValueRef<'_>) -> Result<String, String> {
    match value {
        ValueRef::Null => Ok("null".into()),
        ValueRef::Integer(whole) => Ok(whole.to_string()),
        ValueRef::Real(float) => decimal(float).ok_or_else(|| format!("{float:e}, which is too large a number")),
        ValueRef::Text(bytes) => match std::str::from_utf8(bytes) {
            Ok(text) => Ok(Data::from(text).to_string()),
            Err(_) => Err(format!("{}, which is not UTF-8 text", quoted(&String::from_utf8_lossy(bytes)))),
        },
        ValueRef::Blob(_) => Err("a BLOB; leave it out, or select its hex()".into()),
    }
}

/// The shortest decimal that stands for the float. Binary noise, as in the sum 0.30000000000000004, is removed.
fn decimal(float: f64) -> Option<String> {
    /// Noise lies further behind the point than the places of any amount.
    const AMOUNT_PLACES: u32 = 4;
    let shortest = Number::parse(format!("{float:e}")).ok()?;
    let rounded = Number::parse(format!("{float:.*e}", FLOAT_DIGITS - 1)).ok()?;
    Some(
        if shortest.places() > AMOUNT_PLACES && rounded.places() + 2 <= shortest.places() { rounded } else { shortest }
            .to_string(),
    )
}
