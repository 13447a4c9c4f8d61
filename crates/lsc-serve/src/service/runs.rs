//! A person's runs: looking at them, their files, and ending or mending one.

use logicscript::engine::{Filter, Report, RunId, RunSummary, Settlement, State};
use lsc_check::flow::Flow;
use lsc_report::flow::{Overlay, PastRun, Picture};
use lsc_report::{Finished, Form};
use lsc_vm::Number;
use strum::VariantArray;

use super::{Result, UserSession};
use crate::refusal::Refusal;

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) form: Form,
    pub(crate) name: String,
    pub(crate) contents: Vec<u8>,
}

impl UserSession<'_> {
    pub(crate) fn history(&self, filter: Filter) -> Result<Vec<RunSummary>> {
        let runner = if self.person.admin { filter.runner.clone() } else { Some(self.person.name.clone()) };
        self.visible_runs(Filter { runner, ..filter })
    }

    pub(crate) fn own_run(&self, id: &RunId) -> Result<RunSummary> {
        let run = Some(self.visible_run(id)?).filter(|run| self.person.admin || run.record.runner == self.person.name);
        run.ok_or_else(|| Refusal::not_found("run"))
    }

    pub(crate) fn report(&self, id: &RunId) -> Result<Report> {
        self.own_run(id)?;
        Ok(self.service.engine.report(id)?)
    }

    /// `extension` is such as `xlsx`. Without one, the form is that of the script's `OUTPUT`.
    pub(crate) fn result(&self, id: &RunId, extension: Option<&str>) -> Result<File> {
        let report = self.report(id)?;
        let result = report.result.as_ref().ok_or_else(|| Refusal::conflict("this run has no result"))?;
        let named = |extension| Form::VARIANTS.iter().copied().find(|form| form.extension() == extension);
        let form =
            extension.map_or(Some(Form::natural(result.format)), named).ok_or_else(|| Refusal::not_found("format"))?;
        let run = Finished {
            script: report.source.name(),
            run: report.run().map(|id| id.as_str()),
            result,
            history: &report.history,
            dry_run: report.dry_run,
        };
        let contents = run.to_file(form).map_err(Refusal::conflict)?;
        Ok(File { form, name: format!("{}{form}", run.file_stem()), contents })
    }

    /// The run on the flow of its own script, drawn by `draw`.
    pub(crate) fn flow<T>(&self, id: &RunId, draw: impl FnOnce(&Picture<'_>) -> T) -> Result<T> {
        let Report { state, dry_run, history, error, source, .. } = self.report(id)?;
        let program =
            lsc_check::resolve(source).program.ok_or_else(|| Refusal::conflict("its script cannot be read"))?;
        let (flow, zone) = (Flow::of(&program, &self.service.engine.catalog(id)?), self.zone());
        let (status, is_waiting) =
            (state.map(|state| state.to_string()).unwrap_or_default(), state == Some(State::Waiting));
        let (id, status, history, error, zone) = (id.as_str(), &*status, &history, error.as_ref(), &zone);
        let overlay =
            Overlay::new(&flow, PastRun { id, status, is_waiting, dry_run, flow: &flow, history, error, zone });
        Ok(draw(&Picture::new(&flow, Some(&overlay))))
    }

    pub(crate) fn cancel(&self, id: &RunId, reason: Option<String>) -> Result<Option<State>> {
        self.own_run(id)?;
        let state = self.service.engine.cancel(id, &self.person.name, reason)?.state;
        self.service.workers.interrupt(id);
        Ok(state)
    }

    /// Goes on with a run that was stopped, or that failed at a limit or a call, after raising these limits.
    pub(crate) fn resume(&self, id: &RunId, limits: &[(String, Number)]) -> Result<Option<State>> {
        self.own_run(id)?;
        (!limits.is_empty()).then(|| self.require_admin("raise a limit")).transpose()?;
        self.refuse_live_run_in_rehearsal(id)?;
        let mut obstacle = None;
        let state = self.hand_over(|caller| {
            let session = self.service.engine.retry(id, limits, caller);
            session.inspect(|session| obstacle = why_still_failed(&session.report).filter(|_| session.run.is_none()))
        })?;
        obstacle.map_or(Ok(state), |why| Err(Refusal::conflict(why)))
    }

    /// `doubt` is the report's, so that a form which is sent twice cannot settle a later write.
    pub(crate) fn settle(
        &self,
        id: &RunId,
        doubt: u32,
        settlement: Settlement,
        note: Option<String>,
    ) -> Result<Option<State>> {
        self.own_run(id)?;
        self.require_admin("settle a write")?;
        Ok(self.hand_over(|caller| self.service.engine.settle(id, Some(doubt), settlement, note, caller))?)
    }
}

fn why_still_failed(report: &Report) -> Option<String> {
    let error = report.error.as_ref().filter(|_| report.state == Some(State::Failed))?;
    Some(match error.limit.as_ref().filter(|_| report.can_be_retried) {
        Some(limit) => format!("this run can go on only when an admin has raised its limit {limit}"),
        None => "this run cannot go on after such a failure; start a new one".into(),
    })
}
