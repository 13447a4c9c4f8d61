//! Why a request was not carried out, in words for whoever made it.

use axum::http::StatusCode;
use logicscript::engine::EngineError;
use lsc_stdlib::wording::capitalised;
use lsc_vm::InputError;
use miette::Diagnostic;

use crate::people::PeopleError;

const APP_NEEDS_MENDING: &str = "This app cannot run until an admin has mended its script or its settings.";

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    /// It names settings and commands, so only admins are shown it.
    pub(crate) help: Option<String>,
    /// What a page says in the place of a message that only an admin can act on.
    pub(crate) plain: Option<&'static str>,
    /// The mistakes in a form's fields. Each starts with its field's name.
    pub(crate) problems: Vec<String>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), help: None, plain: None, problems: Vec::new() }
    }

    pub(crate) fn forbidden(message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub(crate) fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    /// What was sent can be corrected and sent again.
    pub(crate) fn unfit(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub(crate) fn conflict(message: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    /// The cause is for the log and for admins.
    pub(crate) fn trouble(cause: impl std::fmt::Display) -> Self {
        tracing::error!(error = %cause, "a request could not be served");
        let refusal = Self::new(StatusCode::SERVICE_UNAVAILABLE, "the server has a fault, and cannot do that now");
        Self { help: Some(cause.to_string()), ..refusal }
    }

    /// Whether its reader can do nothing about it but tell an admin.
    pub(crate) fn needs_an_admin(&self) -> bool {
        self.plain.is_some() || self.status.is_server_error()
    }

    pub(crate) fn is_conflict(&self) -> bool {
        self.status == StatusCode::CONFLICT
    }

    /// With a capital and a full stop.
    pub(crate) fn sentence(&self) -> String {
        let stop = if self.message.ends_with(['.', '?']) { "" } else { "." };
        capitalised(&self.message) + stop
    }
}

impl From<EngineError> for Refusal {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::NoRun { .. } => Self::not_found("run"),
            EngineError::Refused(refused) => {
                let first = refused.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
                let (help, plain) = (first.and_then(|error| error.help.clone()), Some(APP_NEEDS_MENDING));
                Self { help, plain, ..Self::conflict(refused) }
            }
            EngineError::OnlyFixtures => Self {
                plain: Some("This server is only for rehearsals, and that run is a real one."),
                ..Self::conflict("the run is a live one, and this server was started with --fixtures")
            },
            EngineError::NoVersion { .. } => Self::not_found("version"),
            EngineError::Store { .. } | EngineError::Unrecorded { .. } | EngineError::File(_) => Self::trouble(error),
            // It may quote what a connector printed, which is for admins alone.
            EngineError::Setup(error) => {
                Self { message: "a system that this app uses cannot be reached".into(), ..Self::trouble(error) }
            }
            EngineError::Unfit { error, .. } => Self { problems: form_problems(&error.0), ..Self::unfit(error) },
            EngineError::Input { error, .. } => Self { problems: input_problems(&error), ..Self::unfit(error) },
            EngineError::Upload { ref input, ref problem } => {
                Self { problems: vec![format!("{input} {problem}")], ..Self::unfit(error) }
            }
            EngineError::NeedsResult { .. } | EngineError::Limit(_) | EngineError::LowerLimit { .. } => {
                Self::unfit(error)
            }
            EngineError::UnusableResult { .. } => {
                Self { help: error.help().map(|it| it.to_string()), ..Self::unfit(error) }
            }
            EngineError::ParamsChanged(ref names) => {
                let problems =
                    names.iter().map(|name| format!("{name} has just been changed by someone else")).collect();
                Self { problems, ..Self::conflict(error) }
            }
            EngineError::NoConnector(_) | EngineError::NotApprovedToWrite { .. } | EngineError::NotMoved { .. } => {
                Self {
                    plain: Some(APP_NEEDS_MENDING),
                    help: error.help().map(|it| it.to_string()),
                    ..Self::conflict(error)
                }
            }
            EngineError::OwnRun { .. } => Self::forbidden(error),
            _ => Self { help: error.help().map(|help| help.to_string()), ..Self::conflict(error) },
        }
    }
}

fn input_problems(error: &InputError) -> Vec<String> {
    match error {
        InputError::UnfitInput(mismatch) | InputError::UnfitParam(mismatch) => mismatch.problems.clone(),
        InputError::UnfitSetting { name, error } => vec![format!("{name} does not fit: {error}")],
        _ => Vec::new(),
    }
}

/// An unfit answer has its problems in one text, where a `; ` within quotes belongs to what was typed.
fn form_problems(message: &str) -> Vec<String> {
    let mut problems: Vec<String> = Vec::new();
    let is_within_quotes = |text: &str| text.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1;
    for piece in message.strip_prefix("in the form, ").into_iter().flat_map(|problems| problems.split("; ")) {
        match problems.last_mut().filter(|last| is_within_quotes(last)) {
            Some(last) => last.extend(["; ", piece]),
            None => problems.push(piece.into()),
        }
    }
    problems
}

impl From<PeopleError> for Refusal {
    fn from(error: PeopleError) -> Self {
        match error {
            PeopleError::Runs(error) => error.into(),
            PeopleError::Secret(_) => Self::trouble(error),
            PeopleError::TooManyAttempts => Self::new(StatusCode::TOO_MANY_REQUESTS, error),
            PeopleError::WrongPassword => Self::new(StatusCode::UNAUTHORIZED, error),
            _ => Self::unfit(error),
        }
    }
}
