//! Everything that there is to say about a run, as `--json` prints it.

use lsc_store::{RunId, RunRecord, State};
use lsc_vm::{BoundInputs, Data, Deliverable, DiagnosticRecord, ErrorKind, History, Outcome, RunError, Source};
use lsc_vm::{StepDetail, Usage};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::error::Refused;
use crate::journal::origin::Origin;
use crate::journal::state::{PendingRequest, RunState};

/// A [`State`] as far as a caller's exit code tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    Failed,
    Waiting,
    /// Refused before its first step.
    Invalid,
    /// Neither over nor waiting.
    Unfinished,
}

#[derive(Debug, Default)]
pub struct Report {
    /// `None` for a script that was refused.
    pub state: Option<State>,
    /// `None` for a run that is not stored.
    pub record: Option<RunRecord>,
    pub source: Source,
    pub dry_run: bool,
    /// Two records, as in [`BoundInputs`]. They are `None` for a script that was refused.
    pub inputs: Data,
    pub params: Data,
    pub result: Option<Deliverable>,
    pub history: History,
    pub dropped_log_lines: u64,
    pub request: Option<PendingRequest>,
    /// Names the write that waits to be settled.
    pub doubt: Option<u32>,
    pub error: Option<RunError>,
    /// It has failed, and [`Engine::retry`](crate::Engine::retry) can go on with it.
    pub can_be_retried: bool,
    pub diagnostics: Vec<DiagnosticRecord>,
    /// What differed from what its starter may have expected, such as a parameter that was dropped.
    pub notices: Vec<String>,
    pub usage: Usage,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) outcome: Outcome,
    pub(crate) dropped_log_lines: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) can_be_retried: bool,
}

impl Ending {
    pub(crate) fn new(outcome: Outcome, dropped_log_lines: u64) -> Self {
        Self { outcome, dropped_log_lines, can_be_retried: false }
    }

    pub(crate) fn state(&self) -> State {
        match &self.outcome {
            Outcome::Done(_) => State::Done,
            Outcome::Failed(error) if error.kind == ErrorKind::WriteInterrupted => State::Interrupted,
            Outcome::Failed(error) if error.kind == ErrorKind::Cancelled => State::Cancelled,
            Outcome::Failed(_) => State::Failed,
        }
    }
}

impl Report {
    pub(crate) fn new(source: Source, dry_run: bool) -> Self {
        Self { source, dry_run, ..Self::default() }
    }

    pub(crate) fn of(origin: &Origin, run_state: RunState, state: State, usage: Usage) -> Self {
        let BoundInputs { inputs, params, .. } = origin.bound_inputs.clone().unwrap_or_default();
        Self {
            inputs,
            params,
            state: Some(state),
            record: Some(origin.record.clone()),
            doubt: (run_state.has_unknown_write()
                && matches!(state, State::Stopped | State::Interrupted | State::Cancelled))
            .then_some(run_state.write_attempts),
            history: run_state.history,
            request: run_state.request.filter(|_| state == State::Waiting),
            notices: origin.notices.clone(),
            usage,
            ..Self::new(origin.source(), origin.record.dry_run)
        }
    }

    pub(crate) fn ended(self, ending: Ending) -> Self {
        let report = Self { state: Some(ending.state()), dropped_log_lines: ending.dropped_log_lines, ..self };
        match ending.outcome {
            Outcome::Done(result) => Self { result: Some(result), ..report },
            Outcome::Failed(error) => Self { error: Some(error), can_be_retried: ending.can_be_retried, ..report },
        }
    }

    /// As JSON, with its record and the times, costs and answers of its steps.
    pub fn in_full(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct InFull<'a> {
            #[serde(flatten)]
            report: &'a Report,
            record: Option<&'a RunRecord>,
            doubt: Option<u32>,
            step_details: Vec<&'a StepDetail>,
        }
        let step_details = self.history.steps.iter().map(|step| &step.detail).collect();
        InFull { report: self, record: self.record.as_ref(), doubt: self.doubt, step_details }
    }

    /// The notices about the run's start, and then the notices that the script raised.
    pub fn all_notices(&self) -> Vec<String> {
        self.notices.iter().cloned().chain(self.history.notices.iter().map(ToString::to_string)).collect()
    }

    pub fn run(&self) -> Option<&RunId> {
        self.record.as_ref().map(|record| &record.id)
    }

    pub fn status(&self) -> Status {
        match self.state {
            None => Status::Invalid,
            Some(State::Done) => Status::Done,
            Some(State::Waiting) => Status::Waiting,
            Some(State::Queued | State::Running | State::Stopped) => Status::Unfinished,
            Some(State::Failed | State::Interrupted | State::Cancelled) => Status::Failed,
        }
    }
}

impl Refused {
    pub fn report(&self) -> Report {
        let diagnostics = self.diagnostics.iter().map(|diagnostic| diagnostic.to_record(&self.source)).collect();
        Report { diagnostics, ..Report::new(self.source.clone(), self.dry_run) }
    }
}

/// Every key is always there, as `null` when it does not apply.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("status", &self.status())?;
        map.serialize_entry("state", &self.state)?;
        map.serialize_entry("run", &self.run())?;
        map.serialize_entry("version", &self.record.as_ref().and_then(|record| record.version))?;
        map.serialize_entry("dry_run", &self.dry_run)?;
        map.serialize_entry("inputs", &self.inputs)?;
        map.serialize_entry("params", &self.params)?;
        map.serialize_entry("output", &self.result.as_ref().map(|result| result.format))?;
        map.serialize_entry("value", &self.result.as_ref().map(|result| &result.value))?;
        map.serialize_entry("log", &self.history.log)?;
        map.serialize_entry("log_dropped", &self.dropped_log_lines)?;
        map.serialize_entry("writes", &self.history.writes)?;
        map.serialize_entry("steps", &self.history.steps)?;
        map.serialize_entry("request", &self.request)?;
        map.serialize_entry("error", &self.error)?;
        map.serialize_entry("resumable", &self.can_be_retried)?;
        map.serialize_entry("diagnostics", &self.diagnostics)?;
        map.serialize_entry("notices", &self.all_notices())?;
        map.serialize_entry("usage", &self.usage)?;
        map.end()
    }
}
