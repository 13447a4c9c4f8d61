//! Requests, and who may answer each: the runner, a holder of the role, or any admin.

use logicscript::engine::{
    EngineError, Filter, Mode, PendingRequest, RequestSummary, RunId, RunRecord, RunSummary, State,
    needs_another_approver,
};
use lsc_vm::Answer;
use serde::Serialize;

use super::{Result, UserSession};
use crate::refusal::Refusal;

/// An answer waits this often, and this long each time, for a run that another process has in hand.
const MOST_TRIES: u32 = 100;
const RETRY_DELAY: std::time::Duration = std::time::Duration::from_millis(50);

#[derive(Debug, Serialize)]
pub(crate) struct Request {
    pub(crate) run: RunRecord,
    #[serde(rename = "request")]
    pub(crate) pending: PendingRequest,
}

impl UserSession<'_> {
    /// The newest first, or the most urgent if the page has a `due_after`.
    pub(crate) fn inbox(&self, page: &Filter) -> Result<Vec<RunSummary>> {
        let of = |asked_of: Option<&str>, runner: Option<&String>| Filter {
            state: asked_of.is_none().then_some(State::Waiting),
            asked_of: asked_of.map(String::from),
            runner: runner.cloned(),
            started_before: page.started_before,
            due_after: page.due_after,
            most: page.most,
            ..Filter::default()
        };
        let roles = self.person.roles.iter().map(|role| of(Some(role), None));
        let filters = match self.person.admin {
            true => vec![of(None, None)],
            false => roles.chain([of(Some("runner"), Some(&self.person.name))]).collect(),
        };
        let mut waiting = Vec::new();
        for filter in filters {
            waiting.extend(self.visible_runs(filter)?);
        }
        waiting.sort_by_key(|run| std::cmp::Reverse(run.record.started_at));
        if page.due_after.is_some() {
            waiting.sort_by_key(|run| run.request.as_ref().map(|request| request.expires_at));
        }
        waiting.truncate(page.most.map_or(usize::MAX, |most| most as usize));
        Ok(waiting)
    }

    /// Why this person may not answer it.
    pub(crate) fn reason_to_refuse(&self, run: &RunRecord, request: &RequestSummary) -> Option<String> {
        let person = &self.person;
        if !self.is_asked(run, request) {
            return Some(format!("this request is for {}", addressee(run, &request.by)));
        }
        needs_another_approver(run, &person.name, request.kind, &request.by)
            .then(|| "someone other than the runner must answer this".into())
    }

    pub(super) fn is_asked(&self, run: &RunRecord, request: &RequestSummary) -> bool {
        let is_put_to = match &*request.by {
            "runner" => run.runner == self.person.name,
            "admin" => false,
            role => self.person.roles.iter().any(|held| held == role),
        };
        self.person.admin || is_put_to && self.may_see_run(run)
    }

    pub(crate) fn request(&self, id: &RunId) -> Result<Request> {
        self.numbered_request(id, None)
    }

    /// A conflict if the run waits on another than the one that is named.
    pub(crate) fn numbered_request(&self, id: &RunId, named: Option<u32>) -> Result<Request> {
        let number = self.answerable(id, named)?;
        let report = self.service.engine.report(id)?;
        let request = report.record.zip(report.request.filter(|asked| asked.id == number));
        request.map(|(run, pending)| Request { run, pending }).ok_or_else(|| self.no_longer_waiting(id, Some(number)))
    }

    /// What a yes would send with these edits.
    pub(crate) fn plan(&self, id: &RunId, request: u32, edits: &[(String, String)]) -> Result<Option<lsc_vm::Plan>> {
        self.answerable(id, Some(request))?;
        self.refuse_live_run_in_rehearsal(id)?;
        self.in_turn(id, request, || self.service.engine.plan(id, request, edits))
    }

    /// Gives what became of the run.
    pub(crate) fn answer(&self, id: &RunId, request: u32, answer: Answer) -> Result<Option<State>> {
        self.answerable(id, Some(request))?;
        self.refuse_live_run_in_rehearsal(id)?;
        let mut was_late = false;
        let state = self.in_turn(id, request, || {
            self.hand_over(|caller| {
                let session = self.service.engine.answer(id, Some(request), answer.clone(), caller);
                session.inspect(|session| was_late = session.was_late)
            })
        })?;
        if was_late {
            Err(Refusal::conflict("the time for this request was up, so the answer was not used"))
        } else {
            Ok(state)
        }
    }

    /// Waits while another answer or plan has the run. If an answer comes first, the refusal says whose it was.
    fn in_turn<T>(&self, id: &RunId, request: u32, mut work: impl FnMut() -> Result<T, EngineError>) -> Result<T> {
        let mut tries = 0;
        loop {
            match work() {
                Ok(done) => return Ok(done),
                Err(EngineError::Busy(_)) if tries < MOST_TRIES => std::thread::sleep(RETRY_DELAY),
                Err(error) => {
                    let answered = self.answerable(id, Some(request)).err().filter(Refusal::is_conflict);
                    return Err(answered.unwrap_or_else(|| error.into()));
                }
            }
            tries += 1;
            self.answerable(id, Some(request))?;
        }
    }

    /// Whoever answers on a server with fixtures is rehearsing, and another server would act on the answer for real.
    pub(super) fn refuse_live_run_in_rehearsal(&self, id: &RunId) -> Result<()> {
        if self.service.fixtures.is_some() && self.service.engine.summary(id)?.record.mode == Mode::Live {
            return Err(EngineError::OnlyFixtures.into());
        }
        Ok(())
    }

    /// Checks that this person may answer the pending request, and gives its number. The answer names that number, so
    /// it cannot land on a later request.
    fn answerable(&self, id: &RunId, named: Option<u32>) -> Result<u32> {
        let RunSummary { record, request, .. } = self.visible_run(id)?;
        let request = request.filter(|request| named.is_none_or(|named| named == request.id));
        let request = request.ok_or_else(|| self.no_longer_waiting(id, named))?;
        self.reason_to_refuse(&record, &request).map_or(Ok(request.id), |why| Err(Refusal::forbidden(why)))
    }
}

pub(crate) fn addressee(run: &RunRecord, by: &str) -> String {
    match by {
        "runner" => run.runner.clone(),
        "admin" => "an admin".into(),
        role => format!("the role {role}"),
    }
}
