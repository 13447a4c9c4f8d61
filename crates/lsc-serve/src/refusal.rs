//! Why a request was not carried out, in words for whoever made it.

use axum::http::StatusCode;
use logicscript::engine::EngineError;
use lsc_stdlib::wording::capitalised;
use miette::Diagnostic;

use crate::people::PeopleError;

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    /// It names settings and commands, so only admins are shown it.
    pub(crate) help: Option<String>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), help: None }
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

    /// The cause goes to the log only.
    pub(crate) fn trouble(cause: impl std::fmt::Display) -> Self {
        tracing::error!(error = %cause, "a request could not be served");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the server cannot do that now; its log says why")
    }

    pub(crate) fn is_unfit(&self) -> bool {
        self.status == StatusCode::UNPROCESSABLE_ENTITY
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
                Self { help: first.and_then(|error| error.help.clone()), ..Self::conflict(refused) }
            }
            EngineError::OnlyFixtures => {
                Self::conflict("the run is a live one, and this server was started with --fixtures")
            }
            EngineError::NoVersion { .. } => Self::not_found("version"),
            EngineError::Store { .. } | EngineError::Unrecorded { .. } | EngineError::File(_) => Self::trouble(error),
            // It may quote what a connector printed, which is for admins alone.
            EngineError::Setup(error) => Self { help: Some(error.to_string()), ..Self::trouble(error) },
            EngineError::Unfit { error, .. } => Self::unfit(error),
            EngineError::Input { .. } | EngineError::Upload { .. } | EngineError::NeedsResult { .. } => {
                Self::unfit(error)
            }
            EngineError::OwnRun { .. } => Self::forbidden(error),
            _ => Self { help: error.help().map(|help| help.to_string()), ..Self::conflict(error) },
        }
    }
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
