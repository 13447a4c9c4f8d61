//! One request, as the form that answers it.

use logicscript::engine::{PendingRequest, RunRecord};
use lsc_report::review::{Node, planned_remarks};
use lsc_report::{Form, FormField};
use lsc_vm::{Answer, Data, Given, RequestKind, hidden};
use maud::{Markup, html};

use super::edits::Boxes;
use super::layout::{marks, name_of, notices};
use super::plan::Preview;
use super::value::{Shown, data, text};
use super::{Visit, controls, plan, see, writes};
use crate::http::{self, Fields, HttpResult};
use crate::refusal::Refusal;
use crate::service::{File, Request, addressee};

/// In a form whose reader has been asked about their reason, and knows that an approval drops it.
const DROP_REASON: &str = "drop-reason";

pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    let request = visit.user_session.request(&visit.call.run()?)?;
    let defaults = controls::defaults(&data(request.pending.request.form.as_ref()));
    show(visit, &request, &defaults, None, None)
}

pub(super) fn answer(visit: &Visit<'_>) -> HttpResult {
    let (id, user_session, form) = (visit.call.run()?, &visit.user_session, &visit.fields);
    let (number, request) = (form.parsed("request")?.unwrap_or(0), user_session.request(&id)?);
    if number != request.pending.id {
        return Err(Refusal::conflict("that request has been answered, and the run now asks another"));
    }
    let answer = read(&request.pending, form).and_then(|answer| Ok((plan::preview(visit, &request, &answer)?, answer)));
    if let Ok((Some(preview), _)) = &answer {
        return show(visit, &request, form, None, Some(preview));
    }
    match answer.and_then(|(_, answer)| user_session.answer(&id, number, answer)) {
        Ok(_) if request.run.runner == user_session.person.name => Ok(see(&format!("/runs/{id}"))),
        Ok(_) => Ok(see("/?done=answered")),
        Err(refusal) if refusal.is_unfit() => show(visit, &request, form, Some(&refusal), None),
        Err(refusal) => Err(refusal),
    }
}

pub(super) fn download(visit: &Visit<'_>) -> HttpResult {
    let Request { run, pending: PendingRequest { id, request, plan, .. } } =
        visit.user_session.request(&visit.call.run()?)?;
    if visit.fields.parsed("request")? != Some(id) {
        return Err(Refusal::conflict("that request has been answered, and the run now asks another"));
    }
    let contents = match plan.filter(|_| visit.fields.get("plan").is_some()) {
        Some(plan) => writes::csv(&plan.writes, planned_remarks),
        None => Node::of(&data(request.value.as_ref()), &request.currencies).to_csv(),
    };
    let contents = contents.map_err(Refusal::conflict)?;
    Ok(http::download(File { form: Form::Csv, name: format!("request-{}-{id}.csv", run.id), contents }))
}

fn read(PendingRequest { id, request, .. }: &PendingRequest, form: &Fields) -> Result<Answer, Refusal> {
    let said_yes = || form.parsed::<bool>("yes")?.ok_or_else(|| Refusal::unfit("press one of the two buttons"));
    Ok(match request.kind {
        RequestKind::Confirm => Answer::Confirm(said_yes()?),
        RequestKind::Choose => Answer::Choose(form.parsed("option")?.ok_or_else(|| Refusal::unfit("choose one"))?),
        RequestKind::ChooseMany => {
            let positions = form.all("option").iter().map(|position| position.parse());
            Answer::ChooseMany(positions.collect::<Result<_, _>>().map_err(Refusal::unfit)?)
        }
        RequestKind::Input => {
            let filled = |field: FormField<'_>| match controls::read(&field, form) {
                Given::Typed(text) => (field.name.to_owned(), field.kind().read_typed(&text)),
                Given::Data(data) => (field.name.to_owned(), data),
            };
            Answer::Form(Data::record(FormField::all(&data(request.form.as_ref())).map(filled)))
        }
        RequestKind::Approve if said_yes()? => {
            if form.text("reason").is_some() && form.get(DROP_REASON).is_none() {
                return Err(Refusal::unfit(
                    "nothing has been recorded yet: you wrote a reason to reject this, and then pressed Approve. Which do you mean?",
                ));
            }
            let boxes = Boxes { request: *id, typed: form, refused: None };
            Answer::Approve { edits: boxes.edits(&Node::of(&data(request.value.as_ref()), &request.currencies)) }
        }
        RequestKind::Approve => {
            Answer::Reject { reason: Some(form.text("reason").ok_or_else(|| Refusal::unfit("say why you reject it"))?) }
        }
        RequestKind::Question => Answer::Text(form.text("text").ok_or_else(|| Refusal::unfit("write an answer"))?),
    })
}

fn show(
    visit: &Visit<'_>,
    Request { run, pending: asked }: &Request,
    typed: &Fields,
    refusal: Option<&Refusal>,
    preview: Option<&Preview>,
) -> HttpResult {
    let PendingRequest { id, request, expires_at, .. } = asked;
    let fields = html! { input type="hidden" name="request" value=(id); (controls_of(run, asked, typed, preview)) };
    let has_marks = hidden::has_any(&request.prompt) || hidden::has_any(&fields.0);
    let body = html! {
        p.quiet data-perishable {
            b { (name_of(run)) } (marks(run)) " · started by " (run.runner) " · for " (addressee(run, &request.by))
            " · until " (visit.time(*expires_at))
            @if visit.user_session.own_run(&run.id).is_ok() { " · " a href={ "/runs/" (run.id) } { "See the run" } }
        }
        @if request.kind == RequestKind::Question { p.note { "An AI agent wrote this question, and will read your answer." } }
        h1 #question { (text(request.prompt.trim())) }
        @if has_marks {
            p.note.warn { "This request holds hidden characters, which can make a text read other than it is. Each is shown as a mark such as " mark { (hidden::mark('\u{200b}')) } "." }
        }
        (notices(&asked.notices))
        (visit.problem(refusal))
        (visit.form(&format!("/inbox/{}", run.id), fields))
    };
    visit.form_page(&format!("A request of {}", name_of(run)), "/", refusal, body)
}

fn controls_of(
    run: &RunRecord,
    PendingRequest { id, request, plan, .. }: &PendingRequest,
    typed: &Fields,
    preview: Option<&Preview>,
) -> Markup {
    let plan = plan.as_ref().filter(|_| preview.is_none());
    let (value, download) = (data(request.value.as_ref()), format!("/inbox/{}/download?request={id}", run.id));
    let value = Node::of(&value, &request.currencies);
    let boxes = Boxes { request: *id, typed, refused: None };
    let takes_edits = request.kind == RequestKind::Approve && !request.read_only;
    let submit = html! { div.decision { button.primary { "Send the answer" } } };
    html! {
        // Enter presses a form's first button, and so decides nothing here.
        @if matches!(request.kind, RequestKind::Approve | RequestKind::Confirm) { button disabled hidden {} }
        @if let Some(preview) = preview { (preview.block(run, request)) }
        (plan::summary(run, plan))
        @if request.value.is_some() { (Shown { boxes: takes_edits.then_some(&boxes), download: Some(&download) }.block(&value)) }
        (plan::block(run, plan, Some(&format!("{download}&plan=1"))))
        @match request.kind {
            RequestKind::Confirm => div.decision { button.primary name="yes" value="true" { "Yes" } button name="yes" value="false" { "No" } },
            RequestKind::Choose | RequestKind::ChooseMany => {
                @let is_one = request.kind == RequestKind::Choose;
                fieldset.card.options aria-labelledby="question" {
                    @for (position, label) in request.options.iter().flatten().enumerate() {
                        label {
                            input type=(if is_one { "radio" } else { "checkbox" }) name="option" value=(position) required[is_one]
                                checked[typed.all("option").contains(&position.to_string())];
                            (text(label))
                        }
                    }
                }
                (submit)
            }
            RequestKind::Input => { div.card.column { (controls::all(&data(request.form.as_ref()), typed, true)) } (submit) }
            RequestKind::Question => {
                textarea name="text" rows="5" required aria-labelledby="question" { "\n" (typed.get("text").unwrap_or_default()) }
                (submit)
            }
            RequestKind::Approve => (approval_buttons(typed)),
        }
    }
}

fn approval_buttons(typed: &Fields) -> Markup {
    let reason = typed.text("reason");
    html! {
        div.decision {
            @if reason.is_some() { input type="hidden" name=(DROP_REASON); }
            button.primary name="yes" value="true" { @if reason.is_some() { "Approve, and drop the reason" } @else { "Approve" } }
            div.rejection {
                input name="reason" value=[reason] placeholder="Reason" aria-label="Reason to reject";
                button.danger name="yes" value="false" { "Reject" }
            }
        }
    }
}
