//! Going on with a run that was stopped, or that failed at a limit or at a call which changed nothing.

use logicscript::engine::{Report, RunId, State};
use lsc_report::review::figure;
use lsc_stdlib::FieldType;
use maud::{Markup, html};

use super::layout::is_moving;
use super::{Visit, run, see};
use crate::http::HttpResult;
use crate::refusal::Refusal;

pub(super) fn card(visit: &Visit<'_>, id: &RunId, report: &Report) -> Result<Markup, Refusal> {
    let limit = report.error.as_ref().and_then(|error| error.limit.as_deref());
    let raise = limit.filter(|_| visit.user_session.person.admin).map(|limit| limit_field(visit, id, limit));
    let fields = html! { @if let Some(field) = raise.transpose()? { (field) } button.primary { "Go on with the run" } };
    Ok(html! {
        section.card.column #resume {
            h2 { "It can go on from where it stopped" }
            p {
                @match (report.state, limit) {
                    (Some(State::Stopped), _) => {},
                    (_, Some(_)) if visit.user_session.person.admin => "Its limit must be raised first. ",
                    (_, Some(_)) => "An admin must raise its limit first. ",
                    (_, None) => "Once the cause is mended, the step that failed is tried again. ",
                }
                "Nothing that it has done is done again."
            }
            (visit.form(&format!("/runs/{id}/resume"), fields))
        }
    })
}

fn limit_field(visit: &Visit<'_>, id: &RunId, limit: &str) -> Result<Markup, Refusal> {
    let now = visit.user_session.service.engine.limits(id)?.get(limit).unwrap_or_default();
    Ok(html! {
        input type="hidden" name="limit" value=(limit);
        label.field {
            span { "New limit for " (limit) }
            input name="value" value=[visit.fields.get("value")] inputmode="decimal";
            small {
                "It is " span.number { (figure("", now, None)) } " now. The new one holds for this run alone. "
                "Leave it blank if you have raised it in the app's settings."
            }
        }
    })
}

pub(super) fn resume(visit: &Visit<'_>) -> HttpResult {
    let id = visit.call.run()?;
    let raised = visit.fields.text("limit").zip(visit.fields.text("value")).map(|(limit, typed)| {
        let value = FieldType::Float.read_typed(&typed).as_number();
        value
            .map(|value| (limit, value))
            .ok_or_else(|| Refusal::unfit("write the new limit as a number, with no commas"))
    });
    match raised.transpose().and_then(|raised| visit.user_session.resume(&id, raised.as_slice())) {
        // After a double click, the run is as its sender wanted it.
        Err(refusal) if !is_moving(visit.user_session.own_run(&id)?.state) => run::show_again(visit, &refusal),
        _ => Ok(see(&format!("/runs/{id}"))),
    }
}
