//! Everything that ends a command with exit code 2.

use logicscript::engine::EngineError;
use lsc_project::FileError;
use lsc_syntax::{Excerpt, Label, Severity, Source, Span, printable};
use lsc_vm::InputError;
use lsc_vm::wording::shell_quoted;

use crate::terminal::{self, BOLD, ERROR};

#[derive(Debug)]
pub(crate) struct UsageError {
    message: String,
    help: Option<String>,
    place: Option<(Source, Span)>,
}

impl UsageError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, place: None }
    }

    /// With the error's own help.
    pub(crate) fn explained(error: impl miette::Diagnostic) -> Self {
        Self { help: error.help().map(|help| help.to_string()), ..Self::new(error.to_string()) }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn render(&self) -> String {
        let in_lines = |help: &String| help.lines().map(printable).collect::<Vec<_>>().join("\n        ");
        let notes: Vec<String> = self.help.iter().map(|help| format!("help: {}", in_lines(help))).collect();
        let Some((source, span)) = &self.place else {
            let notes: String = notes.iter().map(|note| format!("  {note}\n")).collect();
            let mut lines = self.message.lines().map(printable);
            let title = lines.next().unwrap_or_default();
            let quoted: String = lines.map(|line| format!("  | {line}\n")).collect();
            return format!("{ERROR}error{ERROR:#}{BOLD}: {title}{BOLD:#}\n{quoted}{notes}");
        };
        let labels = vec![Label::new(*span, "")];
        Excerpt { severity: Severity::Error, code: None, title: &self.message, source, labels, notes }
            .render(terminal::COLOUR)
    }
}

impl From<FileError> for UsageError {
    fn from(error: FileError) -> Self {
        let message = error.to_string();
        let place =
            if let FileError::Invalid { file, span: Some(span), .. } = error { Some((file, span)) } else { None };
        Self { message, help: None, place }
    }
}

impl From<lsc_project::ExcludeError> for UsageError {
    fn from(error: lsc_project::ExcludeError) -> Self {
        Self::explained(error)
    }
}

impl From<EngineError> for UsageError {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::File(error) => error.into(),
            error => match help_with_flags(&error) {
                Some(help) => Self::new(error.to_string()).with_help(help),
                None => Self::explained(error),
            },
        }
    }
}

/// The engine's own help names no flag, since it has other callers too.
fn help_with_flags(error: &EngineError) -> Option<String> {
    const LONGEST_REPLY: usize = 4_000;
    Some(match error {
        EngineError::Input { error: InputError::Missing(names), .. } => {
            format!("Pass --input {name}=VALUE, or --input {name}= to leave it blank.", name = names.first()?)
        }
        EngineError::UnnamedRequest { run, waiting } => {
            format!(
                "This answer was not used. Read what is asked now with `lsc show {run}`, and pass --request {waiting}."
            )
        }
        EngineError::NeedsFixtures => "Pass --fixtures FILE, or install lsc with its default features.".into(),
        EngineError::NoConnector(name) => {
            format!("Add [connectors.{name}] to lsc.toml, or pass --fixtures FILE to run with no account.")
        }
        EngineError::NotAnApp { .. } => {
            "Try it with --dry-run, or add it to lsc.toml as an app and approve that.".into()
        }
        EngineError::NotApproved { app } => {
            format!("Try the draft with --dry-run, and approve it with `lsc approve {app}`.")
        }
        EngineError::NoRun { .. } => {
            "`lsc runs` lists them. Use the folder, --config or LSC_STATE that the run was started with.".into()
        }
        EngineError::UnnamedDoubt(run) => {
            format!("Nothing was changed. `lsc show {run}` says what to look for now, and gives its --doubt.")
        }
        EngineError::NeedsResult { .. } => {
            "Give what the connector would have answered with --result JSON, or --result null for None.".into()
        }
        EngineError::Unrecorded { run, made: Some((doubt, reply)), .. } => {
            // On one line, however the connector wrote it.
            let reply = reply.to_data().map_or_else(|_| reply.clone(), |data| data.to_json());
            let result =
                if reply.as_str().len() <= LONGEST_REPLY { shell_quoted(reply.as_str()) } else { "JSON".into() };
            format!(
                "{}\nThe last write was made. If the store does not know that, tell it:\n\
                 lsc settle {run} --doubt {doubt} --made --result {result}",
                miette::Diagnostic::help(error)?
            )
        }
        _ => return None,
    })
}
