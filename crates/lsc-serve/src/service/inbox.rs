//! Requests, and who may answer each: the runner, a holder of the role, or any admin.

use logicscript::engine::{
    EngineError, Filter, Mode, PendingRequest, RequestSummary, RunId, RunRecord, RunSummary, State,
    needs_another_approver,
};
use lsc_vm::Answer;
use serde::Serialize;

use super::{Result, UserSession};
use crate::refusal::Refusal;

#[derive(Debug, Serialize)]
pub(crate) struct Request {
    pub(crate) run: RunRecord,
    #[serde(rename = "request")]
    pub(crate) pending: PendingRequest,
}

impl UserSession<'_> {
    /// The newest first. `before` is when the last run of the page before was started.
    pub(crate) fn inbox(&self, before: Option<jiff::Timestamp>, most: u32) -> Result<Vec<RunSummary>> {
        let of = |asked_of: Option<&str>, runner: Option<&String>| Filter {
            state: asked_of.is_none().then_some(State::Waiting),
            asked_of: asked_of.map(String::from),
            runner: runner.cloned(),
            started_before: before,
            most: Some(most),
            ..Filter::default()
        };
        let roles = self.person.roles.iter().map(|role| of(Some(role), None));
        let filters = match self.person.admin {
            true => vec![of(None, None)],
            false => roles.chain([of(Some("runner"), Some(&self.person.name))]).collect(),
        };
        let mut waiting = Vec::new();
        for filter in filters {
            waiting.extend(self.service.engine.list(&filter)?);
        }
        waiting.sort_by_key(|run| std::cmp::Reverse(run.record.started_at));
        waiting.truncate(most as usize);
        Ok(waiting)
    }

    /// Why this person may not answer it.
    pub(crate) fn reason_to_refuse(&self, run: &RunRecord, request: &RequestSummary) -> Option<String> {
        let person = &self.person;
        let is_asked = match &*request.by {
            "runner" => run.runner == person.name,
            "admin" => false,
            role => person.roles.iter().any(|held| held == role),
        };
        if !is_asked && !person.admin {
            return Some(format!("this request is for {}", addressee(run, &request.by)));
        }
        needs_another_approver(run, &person.name, request.kind, &request.by)
            .then(|| "someone other than the runner must answer this".into())
    }

    pub(crate) fn request(&self, id: &RunId) -> Result<Request> {
        let number = self.answerable(id, None)?;
        let report = self.service.engine.report(id)?;
        let request = report.record.zip(report.request.filter(|asked| asked.id == number));
        request.map(|(run, pending)| Request { run, pending }).ok_or_else(answered)
    }

    /// What a yes would send with these edits.
    pub(crate) fn plan(&self, id: &RunId, request: u32, edits: &[(String, String)]) -> Result<Option<lsc_vm::Plan>> {
        self.answerable(id, Some(request))?;
        self.refuse_live_run_in_rehearsal(id)?;
        Ok(self.service.engine.plan(id, request, edits)?)
    }

    /// Gives what became of the run.
    pub(crate) fn answer(&self, id: &RunId, request: u32, answer: Answer) -> Result<Option<State>> {
        self.answerable(id, Some(request))?;
        self.refuse_live_run_in_rehearsal(id)?;
        let mut was_late = false;
        let state = self.hand_over(|caller| {
            self.service.engine.answer(id, Some(request), answer, caller).inspect(|session| was_late = session.was_late)
        })?;
        if was_late {
            Err(Refusal::conflict("the time for this request was up, so the answer was not used"))
        } else {
            Ok(state)
        }
    }

    /// Whoever answers on a server with fixtures is rehearsing, and another server would act on the answer for real.
    fn refuse_live_run_in_rehearsal(&self, id: &RunId) -> Result<()> {
        if self.service.fixtures.is_some() && self.service.engine.summary(id)?.record.mode == Mode::Live {
            return Err(EngineError::OnlyFixtures.into());
        }
        Ok(())
    }

    /// Checks that this person may answer the pending request, and gives its number. The answer names that number, so
    /// it cannot land on a later request.
    fn answerable(&self, id: &RunId, named: Option<u32>) -> Result<u32> {
        let RunSummary { record, request, .. } = self.service.engine.summary(id)?;
        let request = request.filter(|request| named.is_none_or(|named| named == request.id)).ok_or_else(answered)?;
        self.reason_to_refuse(&record, &request).map_or(Ok(request.id), |why| Err(Refusal::forbidden(why)))
    }
}

fn answered() -> Refusal {
    Refusal::conflict("this request is no longer waiting: it has been answered, or its time was up")
}

pub(crate) fn addressee(run: &RunRecord, by: &str) -> String {
    match by {
        "runner" => run.runner.clone(),
        "admin" => "an admin".into(),
        role => format!("the role {role}"),
    }
}
