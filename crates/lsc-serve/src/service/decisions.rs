//! Past answers. A person sees their own and those to a request that was put to them, with the state of the run.

use jiff::Timestamp;
use logicscript::engine::{Decision, RunId, RunSummary, State};
use lsc_report::{decisions, facts};
use lsc_vm::Answer;
use serde::Serialize;

use super::{Result, UserSession};
use crate::refusal::Refusal;

#[derive(Debug, Serialize)]
pub(crate) struct PastDecision {
    #[serde(flatten)]
    pub(crate) decision: Decision,
    app: Option<String>,
    state: State,
    #[serde(skip)]
    pub(crate) run: RunSummary,
}

impl UserSession<'_> {
    /// This person's own, the newest first.
    pub(crate) fn past_decisions(&self, mut before: Option<Timestamp>, most: u32) -> Result<Vec<PastDecision>> {
        let (engine, mut past) = (&self.service.engine, Vec::new());
        while past.len() < most as usize {
            let page = engine.decisions_by(&self.person.name, before, most)?;
            let Some(last) = page.last() else { break };
            before = Some(last.at);
            for decision in page {
                if let Some(run) = engine.find(&decision.run)?.filter(|run| self.may_see_run(&run.record)) {
                    past.push(PastDecision { decision, app: run.record.app.clone(), state: run.state, run });
                }
            }
        }
        past.truncate(most as usize);
        Ok(past)
    }

    /// The run is not found for someone who has had no part in it.
    pub(crate) fn decisions(&self, id: &RunId) -> Result<(RunSummary, Vec<Decision>)> {
        let (run, mut decisions) = (self.visible_run(id)?, self.service.engine.decisions(id)?);
        if !self.person.admin && run.record.runner != self.person.name {
            decisions.retain(|it| it.by == self.person.name || self.is_asked(&run.record, &it.request));
            decisions.first().ok_or_else(|| Refusal::not_found("run"))?;
        }
        Ok((run, decisions))
    }

    /// Says what became of a request, as far as this person may know. Without a number, it is the last one.
    pub(super) fn no_longer_waiting(&self, id: &RunId, request: Option<u32>) -> Refusal {
        let decisions = self.decisions(id).map(|(_, decisions)| decisions).unwrap_or_default();
        let decision = decisions.iter().rfind(|it| request.is_none_or(|number| number == it.request.id));
        let zone = self.zone();
        let is_cancelled = || self.service.engine.summary(id).is_ok_and(|run| run.state == State::Cancelled);
        let why = match decision {
            Some(Decision { answer: Answer::Timeout, .. }) => "its time was up".into(),
            Some(Decision { by, at, answer, chosen, .. }) => {
                format!("{by} answered it on {}: {}", facts::second(*at, &zone), decisions::in_words(answer, chosen))
            }
            None if is_cancelled() => "its run has been cancelled".into(),
            None => "it has been answered, or its time was up".into(),
        };
        Refusal::conflict(format!("this request is no longer waiting, since {why}"))
    }
}
