//! What a run has done, as an embedder reads it.

use lsc_vm::Source;

use crate::{Json, Number};

/// What a run has done since it started, across all of its pauses.
#[derive(Clone, derive_more::Debug)]
pub struct History {
    #[debug(skip)]
    pub(crate) source: Source,
    pub(crate) dry_run: bool,
    pub(crate) kept: Box<lsc_vm::History>,
    pub(crate) usage: lsc_vm::Usage,
}

/// A call of the script's `log`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogLine {
    /// Its first argument.
    pub message: String,
    /// An object of its other arguments.
    pub values: Json,
}

/// A write that the script came to, whether or not it was sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Write {
    /// Where the script makes it.
    pub line: u32,
    /// As the catalog names it.
    pub connector: String,
    /// As the catalog names it.
    pub tool: String,
    /// An object.
    pub arguments: Json,
    /// Never true in a dry run.
    pub sent: bool,
    /// The gate or the limit that stopped it, or that in a dry run would.
    pub refused: Option<String>,
    /// The connector's error.
    pub error: Option<String>,
    /// It was sent, and nobody knows whether it was made.
    pub unknown: bool,
}

/// A value that is right by the language, and probably not what the script's author meant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// Such as `cut-query`. `lsc explain` describes each.
    pub code: &'static str,
    /// Where the script came to the value.
    pub line: u32,
    /// What happened.
    pub message: String,
    /// What to write instead.
    pub help: String,
}

/// What a run has used of its [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The same for the same script and data, on any machine.
    pub operations: u64,
    /// Calls of tools, and pages of queries.
    pub connector_calls: u64,
    /// Calls of a model.
    pub ai_calls: u64,
    /// In US dollars.
    pub ai_cost: Number,
}

impl History {
    pub(crate) fn of(run: &lsc_vm::Run, kept: lsc_vm::History) -> Self {
        let source = run.script().source().clone();
        Self { source, dry_run: run.settings().dry_run, kept: Box::new(kept), usage: run.usage() }
    }

    /// Whether its writes were only listed.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// The first 500 lines that it logged.
    pub fn log(&self) -> Vec<LogLine> {
        self.kept.log.iter().map(LogLine::of).collect()
    }

    /// In order. Those of a run that failed stay made.
    pub fn writes(&self) -> Vec<Write> {
        self.kept.writes.iter().map(Write::of).collect()
    }

    /// The notices that it has raised. Show them with its result, and with each request.
    pub fn notices(&self) -> Vec<Notice> {
        self.kept.notices.iter().map(Notice::of).collect()
    }

    /// What it has used.
    pub fn usage(&self) -> Usage {
        let lsc_vm::Usage { operations, connector_calls, ai_calls, cost, .. } = self.usage;
        Usage { operations, connector_calls, ai_calls, ai_cost: Number(cost) }
    }
}

impl Write {
    pub(crate) fn of(write: &lsc_vm::Write) -> Self {
        let lsc_vm::Write { line, connector, tool, arguments, sent, refused, error, unknown, .. } = write.clone();
        Self { line, connector, tool, arguments: Json(arguments), sent, refused, error, unknown }
    }
}

impl LogLine {
    pub(crate) fn of(line: &lsc_vm::LogLine) -> Self {
        Self { message: line.message.clone(), values: Json::of(&line.values) }
    }
}

impl Notice {
    pub(crate) fn of(notice: &lsc_vm::Notice) -> Self {
        let lsc_vm::Notice { code, line, message, help, .. } = notice.clone();
        Self { code: code.name(), line, message, help }
    }
}
