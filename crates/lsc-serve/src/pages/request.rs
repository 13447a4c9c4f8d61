//! One request, as the form that answers it.

use logicscript::engine::PendingRequest;
use lsc_report::review::{Node, planned_remarks};
use lsc_report::{Form, FormField};
use lsc_vm::{Answer, Data, Given, RequestKind, hidden};
use maud::{Markup, html};

use super::controls::{self, Controls};
use super::documents::Documents;
use super::edits::{self, Boxes};
use super::layout::{marks, name_of, notices};
use super::plan::Preview;
use super::value::{Shown, data, text};
use super::wording::without_commands;
use super::{Visit, decisions, plan, see, writes};
use crate::http::{self, Fields, HttpResult};
use crate::refusal::Refusal;
use crate::service::{File, Request, addressee};

/// In a form whose reader has been asked about their reason, and knows that an approval drops it.
const DROP_REASON: &str = "drop-reason";
/// A longer prompt is set as a paragraph.
const LONG_PROMPT: usize = 120;

/// Where nothing waits for this person, as after Back or from an old mail, it shows what was decided.
pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    let id = visit.call.run()?;
    let has_been_answered = || visit.user_session.decisions(&id).is_ok_and(|(_, decisions)| !decisions.is_empty());
    match visit.user_session.request(&id) {
        Ok(request) => {
            show(visit, &request, &controls::defaults(&data(request.pending.request.form.as_ref())), None, None)
        }
        Err(refusal) if refusal.is_conflict() || has_been_answered() => decisions::page(visit).map_err(|_| refusal),
        Err(refusal) => Err(refusal),
    }
}

pub(super) fn answer(visit: &Visit<'_>) -> HttpResult {
    let (id, user_session) = (visit.call.run()?, &visit.user_session);
    let answered = named_request(visit).and_then(|request| {
        let answer = read(&request.pending, &visit.fields)?;
        if let Some(preview) = plan::preview(visit, &request, &answer)? {
            return show(visit, &request, &visit.fields, None, Some(&preview));
        }
        user_session.answer(&id, request.pending.id, answer)?;
        Ok(see(&match request.run.runner == user_session.person.name {
            true => format!("/runs/{id}"),
            false => format!("/decisions/{id}?done=answered"),
        }))
    });
    answered.or_else(|refusal| show_again(visit, &refusal))
}

/// With what was typed, if the request still waits, and otherwise with what became of it.
pub(super) fn show_again(visit: &Visit<'_>, refusal: &Refusal) -> HttpResult {
    match named_request(visit) {
        Ok(request) => show(visit, &request, &visit.fields, Some(refusal), None),
        Err(gone) if gone.is_conflict() => {
            decisions::too_late(visit, &visit.call.run()?, number(visit)?).map_err(|_| gone)
        }
        Err(other) => Err(other),
    }
}

/// The request that the form or the link was made for.
fn named_request(visit: &Visit<'_>) -> Result<Request, Refusal> {
    visit.user_session.numbered_request(&visit.call.run()?, Some(number(visit)?))
}

fn number(visit: &Visit<'_>) -> Result<u32, Refusal> {
    Ok(visit.fields.parsed("request")?.unwrap_or(0))
}

pub(super) fn download(visit: &Visit<'_>) -> HttpResult {
    let Request { run, pending: PendingRequest { id, request, plan, .. } } = named_request(visit)?;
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
        RequestKind::Approve => Answer::Reject {
            reason: Some(
                form.text("reason")
                    .ok_or_else(|| Refusal::unfit("nothing has been recorded yet: write a reason beside Reject"))?,
            ),
        },
        RequestKind::Question => Answer::Text(form.text("text").ok_or_else(|| Refusal::unfit("write an answer"))?),
    })
}

fn show(
    visit: &Visit<'_>,
    whole @ Request { run, pending: asked }: &Request,
    typed: &Fields,
    refusal: Option<&Refusal>,
    preview: Option<&Preview>,
) -> HttpResult {
    let PendingRequest { id, request, expires_at, .. } = asked;
    let (schema, value) = (data(request.form.as_ref()), data(request.value.as_ref()));
    let (fields, value) = (FormField::all(&schema).collect::<Vec<_>>(), Node::of(&value, &request.currencies));
    let unfit_edit = refusal.and_then(|refusal| edits::refused(&value, refusal));
    let controls = Controls { fields: &fields, typed, refusal: unfit_edit.as_ref().map(|(_, it)| it).or(refusal) };
    let boxes = Boxes { request: *id, typed, refused: unfit_edit.as_ref().map(|(position, _)| *position) };
    let documents = Documents { run: &run.id, kept: visit.user_session.documents(whole)? };
    let fields = html! {
        input type="hidden" name="request" value=(id);
        (controls_of(whole, &value, &boxes, &controls, &documents, preview))
    };
    // A script's question is shown whole. The engine's own may also be put at a terminal.
    let prompt = if asked.hold.is_some() { without_commands(&request.prompt) } else { request.prompt.clone() };
    let has_marks = hidden::has_any(&request.prompt) || hidden::has_any(&fields.0);
    let body = html! {
        p.quiet data-perishable[refusal.is_none() && preview.is_none()] {
            b { (name_of(run)) } (marks(run)) " · started by " (run.runner) " · for " (addressee(run, &request.by))
            " · until " (visit.time(*expires_at))
            @if visit.user_session.own_run(&run.id).is_ok() { " · " a href={ "/runs/" (run.id) } { "See the run" } }
        }
        @if request.kind == RequestKind::Question { p.note { "An AI agent wrote this question, and will read your answer." } }
        h1.long[prompt.len() > LONG_PROMPT] #question { (text(prompt.trim())) }
        @if has_marks {
            p.note.warn { "This request holds hidden characters, which can make a text read other than it is. Each is shown as a mark such as " mark { (hidden::mark('\u{200b}')) } "." }
        }
        (notices(&asked.notices))
        (controls.summary(visit))
        div.request { (visit.form(&format!("/inbox/{}", run.id), fields)) (documents.viewer()) }
    };
    visit.form_page(&format!("A request of {}", name_of(run)), "/", refusal, body)
}

fn controls_of(
    Request { run, pending: asked }: &Request,
    value: &Node<'_>,
    boxes: &Boxes<'_>,
    controls: &Controls<'_>,
    documents: &Documents<'_>,
    preview: Option<&Preview>,
) -> Markup {
    let plan = asked.plan.as_ref().filter(|_| preview.is_none());
    let (request, typed) = (&asked.request, boxes.typed);
    let download = format!("/inbox/{}/download?request={}", run.id, asked.id);
    let takes_edits = request.kind == RequestKind::Approve && !request.read_only;
    let submit = html! { div.decision { button.primary { "Send the answer" } } };
    html! {
        // Enter presses a form's first button, and so decides nothing here.
        @if matches!(request.kind, RequestKind::Approve | RequestKind::Confirm) { button disabled hidden {} }
        @if let Some(preview) = preview { (preview.block(run, request)) }
        (plan::summary(run, plan))
        @if request.value.is_some() { (Shown { boxes: takes_edits.then_some(boxes), download: Some(&download), documents: Some(documents) }.block(value)) }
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
            RequestKind::Input => { div.card.column { (controls.all()) } (submit) }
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
