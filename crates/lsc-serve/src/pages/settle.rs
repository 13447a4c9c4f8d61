//! A write whose outcome is unknown: what to look for, and the form in which an admin says what they found.

use logicscript::engine::{Report, Settlement, State};
use lsc_check::program::StepId;
use lsc_vm::JsonText;
use maud::{Markup, html};

use super::value::{data, read_only};
use super::{Visit, run, see};
use crate::http::HttpResult;
use crate::refusal::Refusal;

/// Of the script, from the write on.
const LINES_SHOWN: usize = 5;

pub(super) fn card(visit: &Visit<'_>, report: &Report, path: &str) -> Markup {
    let Some((doubt, write)) = report.doubt.zip(report.history.writes.last()) else { return html! {} };
    let is_cancelled = report.state == Some(State::Cancelled);
    // What was typed for an earlier write must not be offered for this one.
    let typed = |name| {
        visit.fields.get(name).filter(|_| visit.fields.get("doubt") == Some(&doubt.to_string())).unwrap_or_default()
    };
    let form = html! {
        input type="hidden" name="doubt" value=(doubt);
        label.field { span { "What you saw" } textarea name="note" rows="1" { "\n" (typed("note")) } }
        @if is_reply_read(report) {
            label.field {
                span { "If it was made: what " (write.connector) " would have answered" }
                textarea.code name="result" rows="2" placeholder="JSON" { "\n" (typed("result")) }
                small { "The script reads that answer, most often for the new record's id. It goes on like this:" }
            }
            pre { "\n" @for line in report.source.text().lines().skip((write.line as usize).saturating_sub(1)).take(LINES_SHOWN) { (line) "\n" } }
        } @else { input type="hidden" name="result" value="null"; }
        div.actions {
            button name="made" value="true" { "It was made" }
            button.danger[!is_cancelled] name="made" value="false" { "It was not made" @if !is_cancelled { ": send it" } }
        }
    };
    html! {
        section.card.value #settle {
            h2 { "Was this change made in " (write.connector) "?" }
            p { "It was sent as " code { (write.tool) } ", and no reply came. It will not be sent again unless an admin says so." }
            (read_only(&data(Some(&write.arguments))))
            div.column.more {
                @if visit.user_session.person.admin {
                    p { "Look for it in " (write.connector) ", and say what you found." @if is_cancelled { " The run stays cancelled." } }
                    (visit.form(&format!("{path}/settle"), form))
                } @else {
                    p { "An admin must look for it there, and say here what they found. Do not run the app again until then." }
                    (visit.whom_to_ask())
                }
            }
        }
    }
}

fn is_reply_read(report: &Report) -> bool {
    let program = lsc_check::resolve(report.source.clone()).program;
    let step = program.as_ref().zip(report.history.steps.last());
    step.is_none_or(|(program, step)| lsc_check::answers::is_read(program, StepId(step.start.step)))
}

pub(super) fn settle(visit: &Visit<'_>) -> HttpResult {
    let (id, form) = (visit.call.run()?, &visit.fields);
    let doubt = form.parsed("doubt")?.unwrap_or(0);
    let settled = settlement(visit).and_then(|found| visit.user_session.settle(&id, doubt, found, form.text("note")));
    match settled {
        Ok(_) => Ok(see(&format!("/runs/{id}?done=settled"))),
        Err(refusal) if refusal.is_conflict() && visit.user_session.report(&id)?.doubt != Some(doubt) => {
            let settled =
                "that change had already been settled, so nothing more was recorded. Its remark below says by whom";
            run::show_again(visit, &Refusal::conflict(settled))
        }
        Err(refusal) => run::show_again(visit, &refusal),
    }
}

fn settlement(visit: &Visit<'_>) -> Result<Settlement, Refusal> {
    if !visit.fields.parsed::<bool>("made")?.ok_or_else(|| Refusal::unfit("say whether it was made"))? {
        return Ok(Settlement::NotMade);
    }
    let result = visit.fields.text("result").map(JsonText::parse).transpose();
    let unreadable = |error| Refusal::unfit(format!("nothing has been recorded: the answer is not JSON: {error}"));
    Ok(Settlement::Made(result.map_err(unreadable)?))
}
