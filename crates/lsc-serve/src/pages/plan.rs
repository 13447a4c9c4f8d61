//! What a yes would send, and the second look that an approver gets after an edit.

use logicscript::engine::RunRecord;
use lsc_report::review::{edits_of, plan_headline, plan_totals, plan_warnings, planned_groups, planned_remarks};
use lsc_vm::{Answer, Data, PersonRequest, Plan};
use maud::{Markup, html};

use super::value::text;
use super::{Visit, writes};
use crate::refusal::Refusal;
use crate::service::Request;

/// The field of a form that holds the edits whose plan its page shows.
const PLANNED_EDITS: &str = "planned-edits";

/// Edits that the approver has not yet seen the plan of.
pub(super) struct Preview {
    edits: Vec<(String, String)>,
    plan: Plan,
}

/// `None` if the answer may be given at once.
pub(super) fn preview(visit: &Visit<'_>, request: &Request, answer: &Answer) -> Result<Option<Preview>, Refusal> {
    let Answer::Approve { edits } = answer else { return Ok(None) };
    if edits.is_empty() || visit.fields.get(PLANNED_EDITS) == Some(&as_json(edits)) {
        return Ok(None);
    }
    let plan = visit.user_session.plan(&request.run.id, request.pending.id, edits)?;
    Ok(plan.filter(|plan| !plan.is_blank()).map(|plan| Preview { edits: edits.clone(), plan }))
}

impl Preview {
    /// Stands above the value, within its form.
    pub(super) fn block(&self, run: &RunRecord, request: &PersonRequest) -> Markup {
        html! {
            input type="hidden" name=(PLANNED_EDITS) value=(as_json(&self.edits));
            p.note role="status" { b { "Nothing has been sent yet." } " Check your edits and what they would send, and then approve." }
            h2 { "What you changed" }
            div.sheet tabindex="0" role="group" aria-label="Your edits" {
                table.records.wide {
                    thead { tr { th scope="col" { "Where" } th scope="col" { "Was" } th scope="col" { "Now" } } }
                    tbody {
                        @for edit in edits_of(request, &self.edits) {
                            tr {
                                td data-label="Where" { (text(&edit.place)) }
                                td data-label="Was" { (text(&edit.before)) }
                                td data-label="Now" { (text(edit.after)) }
                            }
                        }
                    }
                }
            }
            (block(run, Some(&self.plan), None))
            h2 { "What you approve" }
        }
    }
}

/// Above a long value, so that the count and the totals are seen without scrolling past it.
pub(super) fn summary(run: &RunRecord, plan: Option<&Plan>) -> Markup {
    html! {
        @if let Some(plan) = plan.filter(|plan| !plan.is_blank()) {
            p.note.warn[!plan_warnings(plan).is_empty()] {
                a href="#plan" { b { (plan_headline(plan, run.dry_run)) "." } }
                @for (label, total) in plan_totals(plan) { br; (text(&label)) ": " span.number { (total) } }
                @for warning in plan_warnings(plan) { br; (text(&warning)) }
            }
        }
    }
}

/// `download` is the address of the CSV of its writes.
pub(super) fn block(run: &RunRecord, plan: Option<&Plan>, download: Option<&str>) -> Markup {
    html! {
        @if let Some(plan) = plan.filter(|plan| !plan.is_blank()) {
            section #plan {
                h2 { (plan_headline(plan, run.dry_run)) }
                @for warning in plan_warnings(plan) { p.note.warn { (text(&warning)) } }
                @for group in planned_groups(plan) {
                    (writes::tables(&group.into_iter().cloned().collect::<Vec<_>>(), download, planned_remarks))
                }
            }
        }
    }
}

fn as_json(edits: &[(String, String)]) -> String {
    Data::record(edits.iter().map(|(pointer, text)| (&**pointer, Data::from(&**text)))).to_string()
}
