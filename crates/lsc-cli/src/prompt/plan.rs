//! What a yes would send, as the terminal shows it.

use logicscript::engine::{Engine, EngineError, PendingRequest, Report};
use lsc_report::review::{edits_of, edits_view, plan_view};
use lsc_vm::Plan;

use crate::terminal;

/// Empty if the run waits on no approval or confirmation.
pub(crate) fn view(report: &Report) -> String {
    shown(report, report.request.as_ref().and_then(|asked| asked.plan.as_ref()))
}

/// What the edits change, and what a yes would send with them.
pub(crate) fn view_after(engine: &Engine, report: &Report, edits: &[(String, String)]) -> Result<String, EngineError> {
    let Some((run, PendingRequest { id, request, .. })) = report.run().zip(report.request.as_ref()) else {
        return Ok(String::new());
    };
    let plan = engine.plan(run, *id, edits)?;
    Ok(edits_view(&edits_of(request, edits)) + &shown(report, plan.as_ref()))
}

/// A plan with nothing to tell is left out.
fn shown(report: &Report, plan: Option<&Plan>) -> String {
    let plan = plan.filter(|plan| !plan.is_blank());
    plan.map(|plan| plan_view(plan, report.dry_run, terminal::width(&std::io::stderr()))).unwrap_or_default()
}
