//! Keeps a run from sending, unasked, a write that another run has sent.
//!
//! Two writes are the same when they have the same tool and arguments, and may have gone to the same account.

use lsc_store::tables::writes::Claim;
use lsc_store::tables::{audit, writes};
use lsc_store::{RunId, State, WriteOutcome, WriteRef};
use lsc_vm::wording::{counted, shortened};
use lsc_vm::{Answer, Data, Reply, ToolCall, ToolReply};

use super::{Hold, Question, how_it_stands, shown_time, take_place_of};
use crate::error::EngineError;
use crate::journal::record::{Event, JournalRecord, Repeats};
use crate::journal::writer::JournalWriter;

const CANCEL: &str = "Cancel this run";
const OPTIONS: [&str; 3] = [
    CANCEL,
    "Send again the writes that are the same, so that they are made twice",
    "Skip the writes that are the same, and go on with the rest",
];
const OPTIONS_AFTER_ERROR: [&str; 3] = [
    CANCEL,
    "Send again the writes that got an error: they were not made",
    "Skip the writes that got an error: they were made all the same",
];

pub(super) enum Repeat {
    Ask(Question),
    Send,
    /// With what the script gets in the place of the connector's reply.
    Skip(Reply),
}

/// What an answer to one of these questions means. `None` cancels the run.
pub(crate) fn choice(answer: &Answer) -> Option<Repeats> {
    match answer {
        Answer::Choose(1) => Some(Repeats::Send),
        Answer::Choose(2) => Some(Repeats::Skip),
        _ => None,
    }
}

pub(super) fn decide(
    writer: &mut JournalWriter,
    earlier: RunId,
    repeats: Repeats,
    by: &str,
) -> Result<(), EngineError> {
    take_place_of(writer, &earlier, by)?;
    writer.add(JournalRecord::by(by, Event::Decided { earlier, repeats }));
    Ok(())
}

/// A write that is the same as `earlier`, which another run has sent.
pub(super) struct SameWrite<'a> {
    pub(super) call: &'a ToolCall,
    pub(super) claim: &'a Claim,
    pub(super) earlier: &'a Claim,
    /// Whether the script keeps the write's reply.
    pub(super) needs_reply: bool,
}

impl SameWrite<'_> {
    /// A decision to send again covers one earlier run. A decision to skip covers every earlier run, as it is safe.
    pub(super) fn judge(&self, writer: &mut JournalWriter) -> Result<Repeat, EngineError> {
        let (run, state) = (&self.earlier.write.run, &writer.state);
        let decided = state.decisions.get(run).copied();
        if decided == Some(Repeats::Send) {
            return Ok(Repeat::Send);
        }
        if writer.origin.repeats == Some(Repeats::Send) {
            return self.decide_by_flag(writer, Repeats::Send).map(|()| Repeat::Send);
        }
        let skips = state.decisions.values().any(|decided| *decided == Repeats::Skip);
        let reply = match writer.engine.read(|sql| audit::outcome_of(sql, &self.earlier.write))? {
            (WriteOutcome::Failed, error) => return self.after_error(writer, error),
            (_, Some(reply @ Reply::Tool(_))) if skips => return Ok(Repeat::Skip(reply)),
            (_, reply) => reply.filter(|reply| matches!(reply, Reply::Tool(_))),
        };
        let (sent, stands, has_unknown_write) = self.earlier_run(writer)?;
        match reply.filter(|_| !has_unknown_write) {
            Some(reply) if writer.origin.repeats == Some(Repeats::Skip) => {
                self.decide_by_flag(writer, Repeats::Skip).map(|()| Repeat::Skip(reply))
            }
            reply => {
                let advice = match stands {
                    _ if has_unknown_write => {
                        " Nobody knows whether its last write was made. To finish that run or to skip its writes, \
                         cancel this one and settle that write first."
                    }
                    Some(State::Stopped) => " To finish that run instead, cancel this one and resume that.",
                    _ => "",
                };
                let so_far = format!("That run {}, and has sent {}.", how_it_stands(stands), counted(sent, "write"));
                Ok(Repeat::Ask(Question {
                    hold: Hold::Repeat(run.clone()),
                    prompt: format!("{} {so_far}{advice}", self.who_and_when()),
                    // To overrule a colleague's run, or a doubt, is an admin's to do.
                    is_for_admin: self.is_anothers() || has_unknown_write,
                    // What is not known to have been made cannot be skipped.
                    options: Some(offered(OPTIONS, reply.is_some())),
                }))
            }
        }
    }

    /// Only a person can find out what became of such a write, so it has a question of its own.
    fn after_error(&self, writer: &JournalWriter, error: Option<Reply>) -> Result<Repeat, EngineError> {
        const LONGEST_ERROR: usize = 300;
        let hold = Hold::FailedWrite(self.earlier.write.run.clone());
        let answer = writer.state.released.iter().rev().find(|(released, _)| *released == hold);
        Ok(match answer.and_then(|(_, answer)| choice(answer)) {
            Some(Repeats::Send) => Repeat::Send,
            Some(Repeats::Skip) if !self.needs_reply => {
                Repeat::Skip(Reply::Tool(ToolReply::Data(Data::None.to_json())))
            }
            _ => {
                let error = if let Some(Reply::Failed(error)) = error { error.to_string() } else { String::new() };
                let prompt = format!(
                    "{} It got an error that does not prove that nothing was made, so look in {} first. The error was: {}",
                    self.who_and_when(),
                    self.call.connector,
                    shortened(&error, LONGEST_ERROR),
                );
                let options = Some(offered(OPTIONS_AFTER_ERROR, !self.needs_reply));
                Repeat::Ask(Question { hold, prompt, is_for_admin: self.is_anothers(), options })
            }
        })
    }

    /// How many writes it has sent, its state, and whether it has stopped with a write that nobody has settled.
    fn earlier_run(&self, writer: &JournalWriter) -> Result<(usize, Option<State>, bool), EngineError> {
        let run = &self.earlier.write.run;
        let state = writer.engine.find(run)?.map(|run| run.state);
        writer.engine.read(|sql| {
            let sent = writes::sent_by(sql, run)?;
            let last = sent.last_position.filter(|_| state != Some(State::Running));
            let last = last.map(|position| audit::outcome_of(sql, &WriteRef { run: run.clone(), position }));
            Ok((sent.writes as usize, state, matches!(last.transpose()?, Some((WriteOutcome::Unknown, _)))))
        })
    }

    fn decide_by_flag(&self, writer: &mut JournalWriter, repeats: Repeats) -> Result<(), EngineError> {
        decide(writer, self.earlier.write.run.clone(), repeats, &self.claim.runner)
    }

    fn who_and_when(&self) -> String {
        let (ToolCall { connector, tool, .. }, Claim { write, at, runner, .. }) = (self.call, self.earlier);
        let is_edited = self.earlier.destination.is_some() && self.earlier.destination != self.claim.destination;
        let doubt = if is_edited { " The connector had other settings then, perhaps for another account." } else { "" };
        format!(
            "This call of {connector}.{tool} was already sent, with the same arguments, by {runner} on {}, in the run \
             {}.{doubt}",
            shown_time(*at),
            write.run
        )
    }

    fn is_anothers(&self) -> bool {
        self.earlier.runner != self.claim.runner
    }
}

fn offered(options: [&str; 3], can_skip: bool) -> Vec<String> {
    options.into_iter().take(if can_skip { 3 } else { 2 }).map(String::from).collect()
}
