//! Decides what becomes of each live write: it is sent, skipped or held.
//!
//! A run's first write gets every check. A later write only inserts its claim, in the commit that records the write. A
//! claim's `turn` numbers the equal writes of all runs, and is unique. So if another run has sent an equal write, the
//! insert fails, and this write gets every check too.

use std::collections::BTreeMap;

use jiff::Timestamp;
use lsc_connectors::Started;
use lsc_project::AppConfig;
use lsc_store::WriteRef;
use lsc_store::marks::OpenMarks;
use lsc_store::tables::writes::{Claim, Occurrences};
use lsc_vm::catalog::matches_tool;
use lsc_vm::wording::{counted, listed};
use lsc_vm::{Check, Reply, ToolCall};

use super::repeats::{Repeat, SameWrite};
use super::{Hold, Question, jobs, restore};
use crate::error::EngineError;
use crate::journal::hold::Fingerprint;
use crate::journal::record::Repeats;
use crate::journal::writer::JournalWriter;

/// A guard with no connectors, as in a run on fixtures, lets every write through.
#[derive(Debug, Default)]
pub(crate) struct WriteGuard {
    connectors: BTreeMap<String, GuardedConnector>,
    occurrences: Occurrences,
    /// How many of the run's writes `occurrences` has seen.
    counted: usize,
    /// Set once the checks that are about the run as a whole have passed.
    marks: Option<OpenMarks>,
    has_checked_reruns: bool,
    has_foreseen_job: bool,
}

#[derive(Debug)]
struct GuardedConnector {
    account: Fingerprint,
    repeatable: Vec<String>,
}

pub(crate) enum Verdict {
    Hold(Question),
    /// With the write that it repeats, if any.
    Send {
        turn: i64,
        earlier: Option<WriteRef>,
    },
    Skip {
        earlier: WriteRef,
        reply: Reply,
    },
}

impl WriteGuard {
    pub(crate) fn new(started: Vec<Started>, app: Option<&AppConfig>, salt: u64) -> Self {
        let guarded = |Started { connector, account, mut repeatable }: Started| {
            for entry in app.iter().flat_map(|app| &app.repeatable) {
                let (name, tool) = entry.split_once('.').unwrap_or((entry, "*"));
                repeatable.extend(matches_tool(name, &connector.name).then(|| tool.into()));
            }
            (connector.name, GuardedConnector { account: Fingerprint::of(&account, salt), repeatable })
        };
        Self { connectors: started.into_iter().map(guarded).collect(), ..Self::default() }
    }

    pub(crate) fn accounts(&self) -> impl Iterator<Item = (&String, &Fingerprint)> {
        self.connectors.iter().map(|(name, connector)| (name, &connector.account))
    }

    /// The row that will record the run's next write, with turn 0. `None` if the write reaches no real system.
    pub(crate) fn claim(&mut self, writer: &JournalWriter, call: &ToolCall) -> Option<Claim> {
        let GuardedConnector { account, repeatable } = self.connectors.get(&call.connector)?;
        let (state, writes) = (&writer.state, &writer.state.history.writes);
        for (index, write) in writes.iter().enumerate().skip(std::mem::replace(&mut self.counted, writes.len())) {
            if write.refused.is_none() && !state.refused_writes.contains(&index) {
                self.occurrences.count(&write.connector, &write.tool, &write.arguments);
            }
        }
        let is_guarded = !repeatable.iter().any(|pattern| matches_tool(pattern, &call.tool));
        Some(Claim {
            write: WriteRef { run: writer.id().clone(), position: state.journal_length },
            at: Timestamp::now(),
            runner: writer.origin.record.runner.clone(),
            connector: call.connector.clone(),
            destination: Some(account.destination.clone()),
            account: account.id.clone(),
            digest: is_guarded.then(|| self.occurrences.digest(&call.connector, &call.tool, &call.arguments)),
            turn: 0,
        })
    }

    /// Whether the write needs no [`judge`](Self::judge), provided that its claim can be inserted.
    pub(crate) fn is_routine(&self, writer: &JournalWriter, claim: &Claim) -> bool {
        let expects_no_repeat = claim.digest.is_none() || self.has_checked_reruns && writer.state.decisions.is_empty();
        self.marks.is_some() && expects_no_repeat && writer.state.new_notices().is_empty()
    }

    /// `needs_reply` says whether the script keeps the write's reply.
    pub(crate) fn judge(
        &mut self,
        writer: &mut JournalWriter,
        call: &ToolCall,
        claim: &Claim,
        needs_reply: bool,
    ) -> Result<Verdict, EngineError> {
        let is_first = self.marks.is_none();
        if let Some(question) = check_notices(writer) {
            return Ok(Verdict::Hold(question));
        }
        if is_first && let Some(question) = restore::check(writer)? {
            return Ok(Verdict::Hold(question));
        }
        // The turn is read first. If another run claims it meanwhile, our insert fails and the write is judged again.
        let (turn, earlier) = writer.engine.read(|sql| Ok((claim.next_turn(sql)?, claim.earlier(sql)?)))?;
        if let Some(earlier) = &earlier {
            match (SameWrite { call, claim, earlier, needs_reply }).judge(writer)? {
                Repeat::Ask(question) => return Ok(Verdict::Hold(question)),
                Repeat::Skip(reply) => return Ok(Verdict::Skip { earlier: earlier.write.clone(), reply }),
                Repeat::Send => {}
            }
        }
        if is_first && let Some(question) = jobs::check_once_per(writer)? {
            return Ok(Verdict::Hold(question));
        }
        if earlier.is_none() && claim.digest.is_some() && !self.has_checked_reruns {
            match jobs::check_reruns(writer)? {
                Some(question) => return Ok(Verdict::Hold(question)),
                None => self.has_checked_reruns = true,
            }
        }
        self.marks.get_or_insert_with(|| OpenMarks::of(&writer.engine.write_marks()));
        Ok(Verdict::Send { turn, earlier: earlier.map(|earlier| earlier.write) })
    }

    /// Why the next write of a plan would be held. It counts that write, so the run itself must not use this guard again.
    pub(crate) fn foresee(&mut self, writer: &JournalWriter, call: &ToolCall) -> Result<Option<Check>, EngineError> {
        let Some(claim) = self.claim(writer, call) else { return Ok(None) };
        self.occurrences.count(&call.connector, &call.tool, &call.arguments);
        let Some(earlier) = writer.engine.read(|sql| claim.earlier(sql))? else {
            return self.foresee_same_job(writer, &claim);
        };
        let run = &earlier.write.run;
        let reason = match writer.state.decisions.get(run).copied().or(writer.origin.repeats) {
            Some(Repeats::Send) => return Ok(None),
            Some(Repeats::Skip) => format!("it repeats a write of the run {run}, and is to be skipped"),
            None => format!("it repeats a write of the run {run}, so someone decides on it first"),
        };
        // The decision on a repeat also covers the rest of that run's work.
        self.has_foreseen_job = true;
        Ok(Some(Check::Held(reason)))
    }

    /// One answer covers the whole run, so only the first such write is marked.
    fn foresee_same_job(&mut self, writer: &JournalWriter, claim: &Claim) -> Result<Option<Check>, EngineError> {
        if self.has_checked_reruns || std::mem::replace(&mut self.has_foreseen_job, true) {
            return Ok(None);
        }
        let question = match jobs::check_once_per(writer)? {
            None if claim.digest.is_some() => jobs::check_reruns(writer)?,
            question => question,
        };
        let other = question.as_ref().and_then(|question| question.hold.earlier_run());
        Ok(other.map(|run| Check::Held(format!("the run {run} is for the same work, so someone decides on it first"))))
    }

    /// To be called when a claim has been committed.
    pub(crate) fn mark(&self, claim: &Claim) {
        self.marks.iter().for_each(|marks| marks.set(&claim.write, claim.at));
    }
}

fn check_notices(writer: &JournalWriter) -> Option<Question> {
    let new = Some(writer.state.new_notices()).filter(|new| !new.is_empty())?;
    let lines = listed(new.iter().map(|notice| format!("line {}", notice.line)));
    let prompt = format!(
        "The script raised {} at {lines}, so a value may not be what its author meant. Send this write, and go on?",
        counted(new.len(), "notice")
    );
    Some(Question::yes_or_no(Hold::Notices(writer.state.history.notices.len()), prompt, false))
}
