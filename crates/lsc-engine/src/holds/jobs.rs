//! Holds a run whose writes may repeat another run's work although they differ from its writes, as by a date in a memo.

use lsc_store::tables::jobs::Job;
use lsc_store::tables::writes;
use lsc_store::{RunId, State, digest};
use lsc_vm::Data;
use lsc_vm::wording::{counted, listed};

use super::{Hold, Question, how_it_stands, shown_time};
use crate::error::EngineError;
use crate::journal::record::Repeats;
use crate::journal::writer::JournalWriter;

/// `name` is the app's, or else the script's. `inputs` are as the script gets them.
pub(crate) fn job_of(name: &str, inputs: &Data, once_per: &[String]) -> Result<Job, EngineError> {
    let value = |input: &String| match inputs.get(input) {
        // People type "March" and "march ", and a form sends as text what a program sends as a number.
        Some(Data::Text(text)) => Ok(text.trim().to_lowercase()),
        Some(value) => Ok(value.sorted().to_string()),
        None => Err(EngineError::NoSuchInput { app: name.into(), input: input.clone() }),
    };
    let mut names = once_per.to_vec();
    names.sort();
    let values = names.iter().map(value).collect::<Result<Vec<_>, _>>()?;
    Ok(Job {
        inputs: digest([name, &inputs.sorted().to_string()]),
        once_per: (!values.is_empty()).then(|| digest([name].into_iter().chain(values.iter().map(String::as_str)))),
        once_per_names: names,
    })
}

/// Of the runs with one value, the first to start may write. Any other asks, and so does the first once another has written.
pub(super) fn check_once_per(writer: &JournalWriter) -> Result<Option<Question>, EngineError> {
    let (engine, state) = (&writer.engine, &writer.state);
    let is_answered = state.released.iter().any(|(hold, _)| matches!(hold, Hold::OncePer(_)));
    let Some(job) = writer.origin.job.as_ref().filter(|_| !is_answered) else { return Ok(None) };
    let claimants = engine.read(|sql| job.claimants(sql))?;
    let own_turn = claimants.iter().position(|run| run == writer.id()).unwrap_or(claimants.len());
    let mut found = None;
    for (turn, other) in claimants.iter().enumerate().filter(|(turn, _)| *turn != own_turn) {
        let (sent, summary) = (engine.read(|sql| writes::sent_by(sql, other))?, engine.find(other)?);
        let stands = summary.as_ref().map(|run| run.state);
        let is_taken_over = match state.decisions.get(other) {
            // The flag --repeats was given without knowing of the other run.
            Some(Repeats::Send) => writer.origin.repeats.is_none(),
            Some(Repeats::Skip) => has_stopped(stands) && state.repeats_of(other) >= sent.guarded,
            None => false,
        };
        if !is_taken_over && let Some((runner, at)) = engine.read(|sql| writes::first_of(sql, other))? {
            let what = format!("sent {} from {}", counted(sent.writes as usize, "write"), shown_time(at));
            found = Some((other, runner, stands, what));
            break;
        }
        if let Some(run) = summary.filter(|run| !is_taken_over && turn < own_turn && !run.state.is_over()) {
            let what = format!("started on {}, and may still write", shown_time(run.record.started_at));
            found = found.or(Some((other, run.record.runner, stands, what)));
        }
    }
    Ok(found.map(|(other, runner, stands, what)| {
        let prompt = format!(
            "This app runs once for each {names}, and {runner} has run it with the same {names}. That run, {other}, \
             {what}. It {}. Let this run write as well?",
            how_it_stands(stands),
            names = listed(&job.once_per_names),
        );
        Question::yes_or_no(Hold::OncePer(other.clone()), prompt, runner != writer.origin.record.runner)
    }))
}

/// Holds a write that equals no earlier write, if a run with the same inputs wrote and then stopped. The two runs may
/// be doing the same work.
pub(super) fn check_reruns(writer: &JournalWriter) -> Result<Option<Question>, EngineError> {
    let (engine, state) = (&writer.engine, &writer.state);
    let Some(job) = writer.origin.job.as_ref().filter(|_| writer.origin.repeats != Some(Repeats::Send)) else {
        return Ok(None);
    };
    let is_answered = |other: &RunId| {
        let holds = [Hold::Rerun, Hold::OncePer, Hold::FailedWrite].map(|hold| hold(other.clone()));
        state.decisions.get(other) == Some(&Repeats::Send) || holds.iter().any(|hold| state.is_released(hold))
    };
    for other in engine.read(|sql| job.unfinished(sql))?.iter().filter(|run| *run != writer.id() && !is_answered(run)) {
        let (sent, first) = engine.read(|sql| Ok((writes::sent_by(sql, other)?, writes::first_of(sql, other)?)))?;
        let is_repeated = state.repeats_of(other) >= sent.guarded;
        if !is_repeated
            && has_stopped(engine.find(other)?.map(|run| run.state))
            && let Some((runner, at)) = first
        {
            let prompt = format!(
                "{runner} ran this with the same inputs, and that run, {other}, stopped after it had sent {} from {}. \
                 This write is not the same as any of those, but it may do the same work, as when only a date in a \
                 memo differs. Go on, in the place of that run?",
                counted(sent.writes as usize, "write"),
                shown_time(at),
            );
            let is_for_admin = runner != writer.origin.record.runner;
            return Ok(Some(Question::yes_or_no(Hold::Rerun(other.clone()), prompt, is_for_admin)));
        }
    }
    Ok(None)
}

fn has_stopped(state: Option<State>) -> bool {
    !matches!(state, Some(State::Queued | State::Running | State::Waiting | State::Done))
}
