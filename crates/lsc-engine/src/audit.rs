//! The audit: every write, answer, approval and `trust`, and each decision that a person made about a run.
//!
//! A run's records are a view of its journal. They are stored beside it, so that they outlive pruning.

pub(crate) mod reading;
mod search;

use lsc_vm::{Answer, Data, Entry, JsonText, Limits, Number, Reply};

use lsc_store::tables::audit::Change;
use lsc_store::{AuditKind, AuditRecord, WriteOutcome};

use crate::journal::origin::Origin;
use crate::journal::record::{Event, JournalRecord, Repeats};
use crate::journal::state::{PendingRequest, RunState};

/// What the next record of a journal adds to the audit. `run_state` is the run until then.
pub(crate) fn changes(origin: &Origin, run_state: &RunState, added: &JournalRecord) -> Vec<Change> {
    let (run, position) = (&origin.record, run_state.journal_length);
    let record = |kind, line, subject: &str, detail: JsonText| AuditRecord {
        at: added.at,
        app: run.app.clone(),
        version: run.version,
        script: Some(run.script.clone()),
        run: Some(run.id.clone()),
        mode: Some(run.mode),
        dry_run: run.dry_run,
        line,
        ..AuditRecord::new(kind, added.by.as_ref().unwrap_or(&run.runner), subject.into(), detail)
    };
    let add = |turn, record| Change::Add { record: Box::new(record), position, turn };
    let decision =
        |kind, subject: &str, detail: Data| add(0, record(kind, Some(run_state.line()), subject, detail.to_json()));
    let noted = |name: &str, text: &Option<String>| Data::record(text.iter().map(|text| (name, Data::from(&**text))));
    let settlement = |made, note| {
        let subject = if made { "The write was made" } else { "The write was not made" };
        decision(AuditKind::Settlement, subject, noted("note", note))
    };
    let outcome = |outcome, reply| {
        run_state.last_write.map(|position| Change::Outcome { at: added.at, position, outcome, reply })
    };

    match &added.event {
        Event::Entries(entries) => {
            let mut line = run_state.line();
            let awaits_reply = run_state.history.writes.last().is_some_and(|write| write.unknown && write.sent);
            let of_entry = |(turn, entry): (i64, &Entry)| match entry {
                Entry::Started(start) => {
                    line = start.line;
                    None
                }
                Entry::Trusted(trust) => {
                    let times = Data::record([("times", Number::from(trust.times as usize).into())]);
                    Some(add(turn, record(AuditKind::Trust, trust.line, &trust.reason, times.to_json())))
                }
                Entry::Tool(call) if call.write => {
                    let tool = format!("{}.{}", call.connector, call.tool);
                    let record = record(AuditKind::Write, Some(line), &tool, call.arguments.clone());
                    Some(add(turn, AuditRecord { outcome: Some(WriteOutcome::Unknown), ..record }))
                }
                Entry::Reply(Reply::Person(answer)) => {
                    let asked = run_state.request.as_ref()?;
                    Some(add(
                        turn,
                        record(AuditKind::Answer, Some(line), &asked.request.prompt, answered(answer, asked).to_json()),
                    ))
                }
                Entry::Reply(reply) if awaits_reply => outcome(WriteOutcome::of(reply), Some(reply.clone())),
                _ => None,
            };
            (0..).zip(entries).filter_map(of_entry).collect()
        }
        Event::Considered { answer } => {
            let requests = run_state.request.iter();
            requests.map(|asked| decision(AuditKind::Answer, &asked.request.prompt, answered(answer, asked))).collect()
        }
        Event::Settled { made, note } => vec![settlement(*made, note)],
        Event::Found { reply, note } => {
            let found = WriteOutcome::of(reply);
            let settlement = settlement(found == WriteOutcome::Made, note);
            std::iter::once(settlement).chain(outcome(found, Some(reply.clone()))).collect()
        }
        Event::Decided { earlier, repeats } => {
            let what = if *repeats == Repeats::Skip { "Skip" } else { "Send again" };
            let subject = format!("{what} each write that the run {earlier} sent");
            vec![decision(AuditKind::Repeat, &subject, Data::record([("run", earlier.as_str().into())]))]
        }
        Event::Repeated { repeats: Repeats::Skip, .. } => outcome(WriteOutcome::Skipped, None).into_iter().collect(),
        Event::Limits { limits } => {
            let before = run_state.limits.as_ref().unwrap_or(&origin.settings.limits);
            let raised = Limits::NAMES.into_iter().filter(|name| limits.get(name) != before.get(name));
            let raised = Data::record(raised.filter_map(|name| Some((name, limits.get(name)?.into()))));
            vec![decision(AuditKind::Resumption, "The run's limits were raised", raised)]
        }
        Event::Retried { .. } => {
            vec![decision(AuditKind::Resumption, "The run was resumed after it had failed", Data::Dict(Vec::new()))]
        }
        Event::Cancelled { reason } => {
            vec![decision(AuditKind::Cancellation, "The run was cancelled", noted("reason", reason))]
        }
        Event::Gates { .. }
        | Event::Planned { .. }
        | Event::Proposed { .. }
        | Event::Held { .. }
        | Event::Repeated { .. } => Vec::new(),
    }
}

/// The answer, with what it was an answer to: a position or a yes means nothing once the run has been pruned.
fn answered(answer: &Answer, PendingRequest { request, plan, .. }: &PendingRequest) -> Data {
    let labels = |positions: &[usize]| {
        let chosen = positions.iter().filter_map(|position| request.options.as_ref()?.get(*position));
        ("chosen", Data::texts(chosen))
    };
    let about = match answer {
        Answer::Choose(position) => Some(labels(&[*position])),
        Answer::ChooseMany(positions) => Some(labels(positions)),
        _ => request.value.as_ref().and_then(|value| Some(("value", value.to_data().ok()?))),
    };
    let plan = plan.as_ref().and_then(|plan| Data::from_json(&serde_json::to_string(plan).ok()?).ok());
    let answer = Data::from(answer.clone());
    Data::record(
        answer.fields().map(|(name, value)| (name, value.clone())).chain(about).chain(plan.map(|plan| ("plan", plan))),
    )
}
