//! The state of a run, rebuilt from its journal.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use lsc_connectors::reads_upload;
use lsc_store::{RequestSummary, RunId, WriteOutcome};
use lsc_vm::{Answer, CallError, Entry, History, Limits, Notice, PersonRequest, Plan, Reply, StepKind};
use serde::Serialize;

use crate::journal::hold::Hold;
use crate::journal::record::{Event, JournalRecord, Repeats};

#[derive(Debug, Default)]
pub(crate) struct RunState {
    pub(crate) history: History,
    pub(crate) journal_length: i64,
    pub(crate) sent: u32,
    pub(crate) request: Option<PendingRequest>,
    requests: u32,
    /// The last request that has been answered, by its id, with its answer.
    pub(crate) last_answer: Option<(u32, Answer)>,
    /// Grows each time that a write leaves, so it tells one write of unknown outcome from the next.
    pub(crate) write_attempts: u32,
    /// The position of the last write's record.
    pub(crate) last_write: Option<i64>,
    pub(crate) decisions: BTreeMap<RunId, Repeats>,
    /// The holds that have been answered, with their answers.
    pub(crate) released: Vec<(Hold, Answer)>,
    pub(crate) has_been_settled: bool,
    /// How many writes of each other run it has sent again or skipped.
    repeats: BTreeMap<RunId, u32>,
    /// The indexes in `history.writes` of those that certainly changed nothing.
    pub(crate) refused_writes: BTreeSet<usize>,
    /// Whether the last step has come as far as a call that changed nothing, and which may go better if it is made again.
    pub(crate) can_call_again: bool,
    /// `None` until the run's limits are changed.
    pub(crate) limits: Option<Limits>,
}

/// The request that a run waits on.
#[derive(Clone, Debug, Serialize)]
pub struct PendingRequest {
    /// Counts the run's requests from 1.
    pub id: u32,
    #[serde(flatten)]
    pub request: PersonRequest,
    pub expires_at: Timestamp,
    /// `None` for a request of the script's own.
    #[serde(flatten, serialize_with = "Hold::describe")]
    pub hold: Option<Hold>,
    /// The notices that the script has raised so far.
    pub notices: Vec<String>,
    /// What a yes to the script's approval or confirmation would send, as things stood when it asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
}

impl RunState {
    pub(crate) fn of(records: &[JournalRecord]) -> Self {
        let mut state = Self::default();
        records.iter().for_each(|record| state.add(record));
        state
    }

    pub(crate) fn add(&mut self, record: &JournalRecord) {
        let by = record.by.as_deref();
        if self.is_refusal(record) {
            self.refused_writes.insert(self.history.writes.len() - 1);
        }
        match &record.event {
            Event::Entries(entries) => {
                for entry in entries {
                    self.history.add_with(entry, Some(record.at), by);
                    self.can_call_again = match entry {
                        Entry::Started(_) => false,
                        Entry::Tool(call) => !call.write && !reads_upload(call),
                        Entry::Page(_) | Entry::Model { .. } | Entry::Refused { .. } => true,
                        _ => self.can_call_again,
                    };
                    match entry {
                        Entry::Person(request) => self.ask(request, record.at, None),
                        Entry::Reply(Reply::Failed(CallError::Unavailable(_))) if self.is_in_write() => self.unsend(),
                        Entry::Reply(Reply::Person(answer)) => _ = self.take_request(answer),
                        Entry::Reply(_) => self.request = None,
                        _ if entry.is_write() => {
                            (self.last_write, self.sent, self.write_attempts) =
                                (Some(self.journal_length), self.sent + 1, self.write_attempts + 1)
                        }
                        _ => {}
                    }
                }
            }
            Event::Gates { .. } | Event::Retried { .. } => {}
            Event::Planned { plan } => self.request.iter_mut().for_each(|asked| asked.plan = Some(plan.clone())),
            Event::Limits { limits } => self.limits = Some(limits.clone()),
            Event::Proposed { request } => self.ask(request, record.at, Some(Hold::Start)),
            Event::Held { hold, request } => self.ask(request, record.at, Some(hold.clone())),
            Event::Decided { earlier, repeats } => {
                self.decisions.insert(earlier.clone(), *repeats);
                self.request = None;
            }
            Event::Repeated { earlier, repeats } => {
                *self.repeats.entry(earlier.run.clone()).or_default() += 1;
                let skipped = *repeats == Repeats::Skip;
                if skipped {
                    self.unsend();
                }
                if let Some(write) = self.history.writes.last_mut() {
                    write.sent = !skipped;
                    let what = if skipped { "Skipped: it was made by" } else { "It repeats a write of" };
                    write.note = Some(format!("{what} the run {}.", earlier.run));
                }
            }
            Event::Settled { made, .. } => {
                self.history.reopen_last_write();
                self.write_attempts += u32::from(!made);
                self.has_been_settled = true;
                self.note_finding(by, if *made { "was made" } else { "had not been made, so it was sent again" });
            }
            Event::Found { reply, .. } => {
                let error = if let Reply::Failed(error) = reply { Some(error.to_string()) } else { None };
                self.note_finding(by, if error.is_none() { "was made" } else { "had not been made" });
                if let Some(write) = self.history.writes.last_mut() {
                    (write.unknown, write.error) = (false, error);
                }
            }
            Event::Considered { answer } => {
                let hold = self.take_request(answer).and_then(|asked| asked.hold);
                self.released.extend(hold.map(|hold| (hold, answer.clone())));
            }
            Event::Cancelled { .. } => self.request = None,
        }
        self.journal_length += 1;
    }

    pub(crate) fn has_unknown_write(&self) -> bool {
        self.history.writes.last().is_some_and(|write| write.unknown)
    }

    /// Whether this record, which comes next, shows that the last write changed nothing.
    pub(crate) fn is_refusal(&self, record: &JournalRecord) -> bool {
        let reply = match (&record.event, record.entries().first()) {
            (Event::Found { reply, .. }, _) | (_, Some(Entry::Reply(reply))) => reply,
            _ => return false,
        };
        self.has_unknown_write() && WriteOutcome::of(reply) == WriteOutcome::Refused
    }

    pub(crate) fn is_released(&self, hold: &Hold) -> bool {
        self.released.iter().any(|(released, _)| released == hold)
    }

    pub(crate) fn repeats_of(&self, run: &RunId) -> u32 {
        self.repeats.get(run).copied().unwrap_or(0)
    }

    /// The other runs whose work this one has repeated or taken over.
    pub(crate) fn earlier_runs(&self) -> impl Iterator<Item = &RunId> {
        self.repeats.keys().chain(self.released.iter().filter_map(|(hold, _)| hold.earlier_run()))
    }

    /// The notices that nobody has accepted.
    pub(crate) fn new_notices(&self) -> &[Notice] {
        let count = |(hold, _): &(Hold, _)| if let Hold::Notices(count) = hold { Some(*count) } else { None };
        self.history.notices.get(self.released.iter().rev().find_map(count).unwrap_or(0)..).unwrap_or_default()
    }

    fn take_request(&mut self, answer: &Answer) -> Option<PendingRequest> {
        self.last_answer = Some((self.requests, answer.clone()));
        self.request.take()
    }

    fn note_finding(&mut self, by: Option<&str>, found: &str) {
        if let Some(write) = self.history.writes.last_mut() {
            write.note = Some(format!("It was cut off. {} found that it {found}.", by.unwrap_or("A person")));
        }
    }

    fn is_in_write(&self) -> bool {
        self.history.steps.last().is_some_and(|step| step.start.kind == StepKind::Write)
    }

    fn unsend(&mut self) {
        self.sent = self.sent.saturating_sub(1);
    }

    fn ask(&mut self, request: &PersonRequest, at: Timestamp, hold: Option<Hold>) {
        self.requests += 1;
        let expires_at = request.expiry(at);
        let notices = self.history.notices.iter().map(ToString::to_string).collect();
        self.request =
            Some(PendingRequest { id: self.requests, request: request.clone(), expires_at, hold, notices, plan: None });
    }

    /// The line of the step that it has come to.
    pub(crate) fn line(&self) -> u32 {
        self.history.steps.last().map_or(1, |step| step.start.line)
    }
}

impl PendingRequest {
    pub fn is_due(&self) -> bool {
        self.expires_at <= Timestamp::now()
    }

    pub(crate) fn summary(&self) -> RequestSummary {
        const LONGEST_PROMPT: usize = 300;
        let PersonRequest { line, kind, prompt, by, .. } = &self.request;
        let prompt = lsc_vm::wording::shortened(prompt, LONGEST_PROMPT);
        RequestSummary { id: self.id, line: *line, kind: *kind, prompt, by: by.clone(), expires_at: self.expires_at }
    }
}
