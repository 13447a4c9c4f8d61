//! Holds: the engine's own questions to a person, asked and answered like those of a script.
//!
//! Each hold has a reason. An answer either releases the run or cancels it, and a timeout cancels it. The step that was
//! held is not in the journal: it is computed again when the run goes on.

pub(crate) mod account;
pub(crate) mod guard;
pub(crate) mod jobs;
pub(crate) mod repeats;
pub(crate) mod restore;
mod start;

use jiff::Timestamp;
use lsc_store::tables::restores;
use lsc_store::{CancelRequest, RunId, State};
use lsc_vm::{Answer, Deliverable, JsonText, PersonRequest, RequestKind, UnfitAnswer};

use crate::error::EngineError;
use crate::journal::hold::Hold;
use crate::journal::record::{Event, JournalRecord};
use crate::journal::writer::JournalWriter;

const WAIT_SECONDS: u64 = 7 * 24 * 60 * 60;

/// A hold, with the words that are put to the person.
#[derive(Debug)]
pub(crate) struct Question {
    pub(crate) hold: Hold,
    pub(crate) prompt: String,
    pub(crate) is_for_admin: bool,
    /// `None` if it takes a yes or a no.
    pub(crate) options: Option<Vec<String>>,
}

impl Question {
    pub(crate) fn yes_or_no(hold: Hold, prompt: String, is_for_admin: bool) -> Self {
        Self { hold, prompt, is_for_admin, options: None }
    }

    /// The record that makes the run wait. `value` is the arguments of the write that is held.
    pub(crate) fn into_record(self, line: u32, value: Option<&JsonText>) -> JournalRecord {
        let value = value.map(|json| {
            json.to_data().map_or_else(|_| json.clone(), |arguments| Deliverable::without_layouts(arguments).to_json())
        });
        let kind = if self.options.is_some() { RequestKind::Choose } else { RequestKind::Confirm };
        let by = if self.is_for_admin { "admin" } else { "runner" }.into();
        let asked = PersonRequest::new(line, kind, self.prompt);
        let request = PersonRequest { by, timeout_seconds: WAIT_SECONDS, options: self.options, value, ..asked };
        JournalRecord::now(Event::Held { hold: self.hold, request })
    }
}

impl Hold {
    /// Adds the answer to the journal. Gives the reason to cancel the run, unless the answer releases it.
    pub(crate) fn take_answer(
        &self,
        writer: &mut JournalWriter,
        request: &PersonRequest,
        answer: Answer,
        by: &str,
    ) -> Result<Option<String>, EngineError> {
        let is_released = is_release(request, &answer).map_err(|error| writer.unfit(error))?;
        let (choice, timed_out) = (repeats::choice(&answer), answer == Answer::Timeout);
        writer.add(JournalRecord::by(by, Event::Considered { answer }));
        match (self, choice) {
            _ if !is_released => return Ok(Some(self.reason_to_cancel(timed_out))),
            (Self::Repeat(earlier), Some(choice)) => repeats::decide(writer, earlier.clone(), choice, by)?,
            (Self::FailedWrite(earlier) | Self::Rerun(earlier), _) => take_place_of(writer, earlier, by)?,
            (Self::Restore(lost_at), _) => writer.engine.write(|sql| restores::confirm(sql, *lost_at))?,
            _ => {}
        }
        Ok(None)
    }

    fn reason_to_cancel(&self, timed_out: bool) -> String {
        match self {
            Self::Start if timed_out => "its start was not confirmed in time".into(),
            Self::Start => "its start was declined".into(),
            Self::Repeat(run) | Self::FailedWrite(run) => format!("it would have repeated a write of the run {run}"),
            Self::Rerun(run) | Self::OncePer(run) => format!("it might have repeated the work of the run {run}"),
            Self::Notices(_) => "its notices were not accepted".into(),
            Self::Account { connector, .. } => format!("{connector} was not confirmed to be the same account"),
            Self::Restore(_) => "it might have repeated a write that the restored store has lost".into(),
        }
    }
}

/// Where a hold has options, the first is to cancel the run.
fn is_release(request: &PersonRequest, answer: &Answer) -> Result<bool, UnfitAnswer> {
    match (request.options.as_ref().map(Vec::len), answer) {
        (_, Answer::Timeout) => Ok(false),
        (None, Answer::Confirm(yes)) => Ok(*yes),
        (Some(offered), Answer::Choose(position)) if *position < offered => Ok(*position > 0),
        (None, _) => Err(UnfitAnswer("answer with {\"confirm\": true} or {\"confirm\": false}".into())),
        (Some(offered), _) => {
            Err(UnfitAnswer(format!("choose one of the {offered} options, counted from 0, such as {{\"choose\": 0}}")))
        }
    }
}

/// An earlier run that had stopped must never be resumed into the work that this one now does. One that is still
/// going is left alone: it is held in its turn if it comes to a write that this run has sent.
fn take_place_of(writer: &JournalWriter, earlier: &RunId, by: &str) -> Result<(), EngineError> {
    let (engine, reason) = (&writer.engine, Some(format!("the run {} took its place", writer.id())));
    match engine.find(earlier)?.map(|run| run.state) {
        Some(State::Stopped | State::Interrupted) => match engine.cancel(earlier, by, reason) {
            Err(EngineError::Over { .. }) => Ok(()),
            cancelled => cancelled.map(drop),
        },
        Some(State::Failed) => {
            let request = CancelRequest { by: by.into(), reason };
            engine.write(|sql| lsc_store::tables::runs::request_cancel(sql, earlier, &request))
        }
        _ => Ok(()),
    }
}

/// Completes a sentence that begins with "the run, which".
fn how_it_stands(state: Option<State>) -> &'static str {
    match state {
        None => "has since been pruned",
        Some(State::Done) => "is done",
        Some(State::Queued | State::Running) => "is still running",
        Some(State::Waiting) => "is waiting for a person",
        Some(State::Stopped | State::Interrupted | State::Failed | State::Cancelled) => "did not finish",
    }
}

fn shown_time(time: Timestamp) -> impl std::fmt::Display {
    time.strftime("%Y-%m-%d at %H:%M UTC")
}
