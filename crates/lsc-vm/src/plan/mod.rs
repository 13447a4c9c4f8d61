//! The plan of an approval or a confirmation: the writes that a yes would send before the next question.
//!
//! It is found on a copy of the run, whose writes go through the checks of a dry run. No reply is made up, so a write
//! that depends on one is named without its arguments. The plan takes it that each write which is sent succeeds.

mod totals;

use std::time::Duration;

use lsc_check::step::{self, Failure, StepKind};
use serde::{Deserialize, Serialize};

pub use self::totals::PlannedTotal;
use crate::call::{CallError, Preparation, Reply};
use crate::error::ErrorKind;
use crate::history::Write;
use crate::journal::Entry;
use crate::lookahead::{Exhausted, Interest, Lookahead, Region};
use crate::person::{Answer, RequestKind, UnfitAnswer};
use crate::run::Run;
use crate::steps::{Pending, Progress, StepRunner};

/// How long the copy may compute. The host's lookups do not count.
const COMPUTING_TIME: Duration = Duration::from_secs(2);
const MOST_WRITES: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// In order. None has been sent.
    pub writes: Vec<Write>,
    /// False when a yes may send more.
    pub complete: bool,
    /// How many of the writes nothing would refuse.
    pub count: usize,
    /// The amounts in those writes.
    pub totals: Vec<PlannedTotal>,
    /// Where the script may make further writes, which depend on a reply that has not come.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<UnknownWrite>,
    /// How many of the writes their connector has not checked.
    pub unchecked: usize,
    /// Why the run would fail after these writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnknownWrite {
    pub line: u32,
    /// `Connector.tool`, as the script writes it.
    pub tool: String,
}

/// What a host says of a planned write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    Passed,
    /// The script would get a `ConnectorError`.
    Refused(String),
    /// The run would stop before it, and ask someone.
    Held(String),
    NotMade,
}

/// Finds a plan. It hands out each write, so that a host can check it.
#[derive(Debug)]
pub struct Planner {
    /// `None` once there is no more to find.
    ahead: Option<Box<Lookahead>>,
    /// The write that has been handed out, and its step.
    write: Option<(usize, Preparation)>,
    is_dry_run: bool,
    /// The line of the refused write that would end the run.
    ends_at: Option<u32>,
    time_left: Duration,
    plan: Plan,
}

impl Plan {
    /// Whether a yes sends nothing, and is not known to fail.
    pub fn is_blank(&self) -> bool {
        self.writes.is_empty() && self.complete && self.error.is_none()
    }
}

impl Run {
    /// `None` unless the run waits for an approval or a confirmation. The edits are those of [`Answer::Approve`].
    pub fn planner(&self, edits: &[(String, String)]) -> Option<Result<Planner, UnfitAnswer>> {
        let yes = match self.request()?.kind {
            RequestKind::Approve => Answer::Approve { edits: edits.into() },
            RequestKind::Confirm => Answer::Confirm(true),
            _ => return None,
        };
        let region = Region::new(&self.script.0.code, |step| match &self.script.program().steps[step].kind {
            StepKind::Request(step::Request {
                kind: step::RequestKind::Confirm | step::RequestKind::Input(_), ..
            }) => Interest::Barrier,
            _ if self.is_write(step) => Interest::Wanted,
            _ => Interest::Passed,
        });
        let may_write = self.step().is_some_and(|step| region.follows(&self.script.0.code.steps[step]));
        let mut planner = Planner {
            ahead: None,
            write: None,
            is_dry_run: self.settings.dry_run,
            ends_at: None,
            time_left: COMPUTING_TIME,
            plan: Plan { complete: true, ..Plan::default() },
        };
        if may_write || !edits.is_empty() {
            let mut copy = self.copy();
            copy.settings.dry_run = true;
            if let Err(unfit) = copy.reply(Reply::Person(yes)) {
                return Some(Err(unfit));
            }
            planner.plan.complete = copy.is_computing();
            planner.ahead = copy.is_computing().then(|| Box::new(Lookahead::new(copy, &region)));
        }
        Some(Ok(planner))
    }
}

impl From<Result<(), CallError>> for Check {
    fn from(prepared: Result<(), CallError>) -> Self {
        match prepared {
            Ok(()) => Self::Passed,
            Err(CallError::Refused(reason) | CallError::Failed(reason)) => Self::Refused(reason),
            Err(CallError::Interrupted(_) | CallError::Unavailable(_)) => Self::NotMade,
        }
    }
}

impl Planner {
    /// How long a host should spend on its checks. The writes that it does not reach are listed as unchecked.
    pub const CHECKING_TIME: Duration = Duration::from_secs(5);

    /// The next write. Give [`Planner::checked`] what the host says of it.
    pub fn next_write(&mut self) -> Option<&Preparation> {
        if self.write.is_none() {
            let mut ahead = self.ahead.take()?;
            let began = ahead.run.clock.elapsed();
            ahead.allow(self.time_left);
            match self.find_write(&mut ahead) {
                Ok(Some(write)) => {
                    self.time_left = self.time_left.saturating_sub(ahead.run.clock.elapsed().saturating_sub(began));
                    (self.write, self.ahead) = (Some(write), Some(ahead));
                }
                Ok(None) => {
                    let error = ahead.error.filter(|_| self.ends_at.is_none());
                    self.plan.error = error.map(|error| format!("line {}: {}", error.line, error.message));
                }
                Err(Exhausted) => self.plan.complete = false,
            }
        }
        self.write.as_ref().map(|(_, write)| write)
    }

    pub fn checked(&mut self, check: Check) {
        let (Some((step, write)), Some(ahead)) = (self.write.take(), &mut self.ahead) else { return };
        let (script, run) = (ahead.run.script.clone(), &mut ahead.run);
        let (call, currencies) = (write.call.clone(), write.currencies.clone());
        let is_gate_closed = run.gates_closed_to(&call).next().is_some();
        let (spent, limits) = (&run.spent, &run.settings.limits);
        let is_out_of_updates = spent.updates >= limits.max_updates;
        let out_of_calls = (spent.connector_calls >= limits.connector_calls)
            .then(|| format!("a run makes at most {} connector calls (connector_calls)", limits.connector_calls));

        let reply = match &check {
            Check::Refused(reason) => Reply::Failed(CallError::Refused(reason.clone())),
            _ => Reply::Prepared,
        };
        _ = StepRunner::new(run, &script, step).resume(Pending::Prepare(write), &reply);
        let refused = run.journal.drain(..).find_map(|entry| match entry {
            Entry::Unsent { refused, .. } => refused,
            _ => None,
        });
        let refused = refused.or(out_of_calls);
        run.spent.connector_calls += u64::from(refused.is_none());

        let line = script.source().line_of(script.program().steps[step].span);
        let is_catchable = is_gate_closed || !is_out_of_updates && matches!(check, Check::Refused(_));
        let mut handlers = script.0.code.steps[step].handlers.iter();
        let handler = handlers.position(|handler| handler.failures.contains(&Failure::ConnectorError));
        let ended = self.ends_at.map(|line| format!("the run would end at the refused write of line {line}"));
        match handler.filter(|_| is_catchable) {
            _ if self.is_dry_run => ahead.finish_step(step, Ok(Progress::Unsent)),
            Some(handler) => ahead.enter_handler(step, handler),
            // Those after the end are still listed, so that the approver sees what would be left undone.
            None => {
                self.ends_at = self.ends_at.or(refused.as_ref().map(|_| line));
                ahead.skip_step(step, true);
            }
        }

        self.plan.unchecked += usize::from(check == Check::NotMade);
        let refused = refused.or(ended).or(if let Check::Held(reason) = check { Some(reason) } else { None });
        if refused.is_none() {
            self.plan.count += 1;
            totals::add(&mut self.plan.totals, &call, &currencies);
        }
        self.plan.writes.push(Write { refused, ..Write::unsent(line, call) });
    }

    /// Any write that has not been handed out goes unchecked.
    pub fn finish(mut self) -> Plan {
        while self.next_write().is_some() {
            self.checked(Check::NotMade);
        }
        self.plan
    }

    fn find_write(&mut self, ahead: &mut Lookahead) -> Result<Option<(usize, Preparation)>, Exhausted> {
        let script = ahead.run.script.clone();
        while let Some(step) = ahead.next_step()? {
            let (kind, span) = (&script.program().steps[step].kind, script.program().steps[step].span);
            let asks = ahead.will_ask(step);
            let is_write = ahead.run.is_write(step);
            if asks == Some(true) {
                ahead.leave();
            } else if self.plan.writes.len() >= MOST_WRITES {
                return Err(Exhausted);
            } else if is_write && ahead.is_certain() && ahead.knows_operands(step) {
                match StepRunner::new(&mut ahead.run, &script, step).begin() {
                    Ok(Progress::Waiting(ref pending)) if let Pending::Prepare(write) = &**pending => {
                        return Ok(Some((step, write.clone())));
                    }
                    Err(problem) if problem.kind != ErrorKind::RunLimit => ahead.finish_step(step, Err(problem)),
                    _ => return Err(Exhausted),
                }
            } else {
                if let (StepKind::Tool { tool, .. }, true, None) = (kind, is_write, self.ends_at) {
                    let unknown = UnknownWrite { line: script.source().line_of(span), tool: tool.to_string() };
                    self.plan.complete = false;
                    self.plan.unknown.extend((!self.plan.unknown.contains(&unknown)).then_some(unknown));
                }
                if asks.is_none() {
                    ahead.may_leave();
                }
                ahead.skip_step(step, is_write);
            }
        }
        Ok(None)
    }
}
