//! Runs the statement of a tool, with its arguments bound.
//!
//! A `query` runs where the database itself forbids any change. An `execute` is one transaction.

#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::sync::Arc;

use lsc_vm::wording::{counted, quoted};
use lsc_vm::{CallError, Data, JsonText, Preparation, ToolCall, ToolReply};

use super::statement::Statement;
use super::{EXAMPLE, statement_of};
use crate::arguments::{arguments, refused};
use crate::live::error::SetupError;
use crate::live::service::{Service, Setup};
use crate::live::sizes::too_large;
use crate::settings::ConnectorConfig;
use crate::tool_config::each_tool;

/// Its clones share their connections.
#[derive(Clone, Debug)]
pub(crate) struct Sql {
    database: Arc<dyn Database>,
    statements: Arc<BTreeMap<String, Statement>>,
    /// A dry run has left out a statement such as `create table`, which later ones may need.
    has_unsent_schema_change: bool,
}

trait Database: Debug + Send + Sync {
    /// Has the database read the statement, without running it.
    fn check(&self, statement: &Statement, arguments: &Data) -> Result<(), CallError>;

    fn run(&self, statement: &Statement, arguments: &Data) -> Result<Outcome, CallError>;

    /// Connects, and names the database's program and version.
    fn version(&self) -> Result<String, CallError>;

    /// Without any secret.
    fn address(&self) -> String;

    /// How many queries it takes at once just now.
    fn concurrency(&self, wanted: usize) -> usize {
        wanted
    }
}

#[derive(Default)]
struct Outcome {
    /// The JSON of each row, with commas between.
    rows: String,
    changed: u64,
}

impl Sql {
    pub(crate) fn open(setup: &Setup<'_>) -> Result<Self, SetupError> {
        let statements = each_tool(setup.config, EXAMPLE, |name, tool| Ok((name.to_owned(), statement_of(tool)?)));
        let statements = Arc::new(statements.map_err(|problem| setup.unusable(problem))?.into_iter().collect());
        let written = setup.config.url.as_deref().unwrap_or_default();
        let url = crate::live::secrets::expand(written).map_err(|unset| setup.unusable(unset))?;
        let database: Arc<dyn Database> = match url.split_once(':') {
            Some(("sqlite", path)) => Arc::new(sqlite::Sqlite::new(setup, path)?),
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => Arc::new(postgres::Postgres::new(setup, written)?),
            #[cfg(not(feature = "postgres"))]
            Some(("postgres" | "postgresql", _)) => {
                return Err(setup.unusable("this build lacks the feature \"postgres\""));
            }
            _ => {
                let help = "Write url = \"sqlite:FILE\", or url = \"postgres://USER:${PASSWORD}@HOST/DATABASE\".";
                return Err(setup.unusable("its url names no SQLite file and no PostgreSQL database").with_help(help));
            }
        };
        Ok(Self { database, statements, has_unsent_schema_change: false })
    }
}

fn statement_for<'a>(statements: &'a BTreeMap<String, Statement>, call: &ToolCall) -> Result<&'a Statement, CallError> {
    match statements.get(&call.tool) {
        Some(statement) if call.write || !statement.writes => Ok(statement),
        Some(_) => refused(format!("{} has become a write since the run began", call.tool)),
        None => refused(format!("lsc.toml has no tool {}", call.tool)),
    }
}

impl Service for Sql {
    fn prepare(&mut self, write: &Preparation) -> Result<(), CallError> {
        let statement = statement_for(&self.statements, &write.call)?;
        // A real write is checked by being run.
        if write.dry_run && !self.has_unsent_schema_change {
            self.database.check(statement, &arguments(&write.call)?)?;
            self.has_unsent_schema_change = statement.changes_schema();
        }
        Ok(())
    }

    fn call(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let statement = statement_for(&self.statements, call)?;
        let Outcome { rows, changed } = self.database.run(statement, &arguments(call)?)?;
        let json =
            if statement.writes { format!(r#"{{"changed":{changed},"rows":[{rows}]}}"#) } else { format!("[{rows}]") };
        let unreadable = |error| CallError::Interrupted(format!("its rows cannot be read: {error}"));
        JsonText::parse(json).map(ToolReply::Data).map_err(unreadable)
    }

    fn reader(&self) -> Option<Box<dyn Service>> {
        let needs_one_connection = self.statements.values().any(Statement::may_change_session);
        if needs_one_connection { None } else { Some(Box::new(self.clone())) }
    }

    fn concurrency(&self, wanted: usize) -> usize {
        self.database.concurrency(wanted)
    }

    /// Also has the database read each statement, so that a misspelt column is found before a run.
    fn probe(&mut self) -> Result<String, CallError> {
        let version = self.database.version()?;
        for (name, statement) in self.statements.iter() {
            let checked = self.database.check(statement, &Data::None);
            checked.map_err(|error| CallError::Refused(format!("its tool {name} cannot be run: {error}")))?;
        }
        Ok(format!("{version}, which can run its {}", counted(self.statements.len(), "tool")))
    }

    fn destination(&self) -> String {
        self.database.address()
    }

    /// A new password leads to the same tables.
    fn credentials(&self, _: &ConnectorConfig) -> Option<String> {
        None
    }

    /// A second `create table` does nothing, or fails.
    fn repeatable(&self) -> Vec<String> {
        self.statements.iter().filter(|(_, statement)| statement.creates()).map(|(name, _)| name.clone()).collect()
    }
}

impl Outcome {
    fn add_row(&mut self, json: &str, most_bytes: u64) -> Result<(), CallError> {
        self.rows.extend([if self.rows.is_empty() { "" } else { "," }, json]);
        match self.rows.len() as u64 > most_bytes {
            true => refused(too_large("its rows together are", most_bytes)),
            false => Ok(()),
        }
    }
}

/// A record can hold only one of two columns with the same name.
fn check_columns<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<(), CallError> {
    let mut seen = HashSet::new();
    let repeated = names.into_iter().find(|name| !seen.insert(*name));
    repeated
        .map_or(Ok(()), |name| refused(format!("two of its columns are named {}; rename one with AS", quoted(name))))
}

/// The values for `in (:name)`. A single value is a list of one.
fn list_of<'a>(arguments: &'a Data, name: &str) -> &'a [Data] {
    arguments.get(name).map_or(&[], |given| given.as_items().unwrap_or(std::slice::from_ref(given)))
}
