//! The apps, the form that starts one, and the confirmation of a run that can write.

use logicscript::engine::RunId;
use lsc_report::{FormField, facts};
use lsc_stdlib::FieldType;
use lsc_vm::{Data, Effect, EffectKind, Given};
use maud::{Markup, html};

use super::controls::{self, Controls};
use super::layout::notices;
use super::{TOKEN_FIELD, Visit, given, see, uploads};
use crate::http::{Fields, HttpResult, encoded};
use crate::people::random_secret;
use crate::refusal::Refusal;
use crate::service::{App, Start, Started};

pub(super) fn path_of(app: &str) -> String {
    format!("/apps/{}", encoded(app))
}

pub(super) fn list(visit: &Visit<'_>) -> HttpResult {
    let apps = visit.user_session.apps()?;
    let body = html! {
        h1 { "Apps" }
        @if apps.is_empty() { p.empty { "This project has no app yet." } }
        ul.cards.grid {
            @for app in &apps {
                li.card {
                    a.title href=(path_of(&app.name)) { (app.name) }
                    p { (paragraphs(app).next().unwrap_or_default()) }
                    p { (tags(app)) @if app.problem.is_some() { span.badge.warn { "cannot run" } } }
                }
            }
        }
    };
    Ok(visit.page("Apps", "/apps", body))
}

/// With `like=RUN`, the form starts with the inputs of that run.
pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    form(visit, None)
}

pub(super) fn show_again(visit: &Visit<'_>, refusal: &Refusal) -> HttpResult {
    form(visit, Some(refusal))
}

pub(super) fn start(visit: &Visit<'_>) -> HttpResult {
    let (name, fields) = (visit.call.named("app"), &visit.fields);
    if fields.get("change").is_some() {
        return form(visit, None);
    }
    let dry_run = fields.get("dry-run").is_some();
    let app = visit.user_session.app(name, dry_run)?;
    let (inputs_json, confirmation) = (fields.text("more"), fields.text("confirmation"));
    let further = inputs_json.as_deref().and_then(|json| Data::from_json(json).ok()).unwrap_or_default();
    let is_typed = |field: &FormField<'_>| {
        further.get(field.name).is_none() || fields.text(&controls::name_of(field.name)).is_some()
    };
    let typed = fields_of(&app).into_iter().filter(is_typed);
    let inputs: Vec<_> = typed.map(|field| (field.name.into(), controls::read(&field, fields))).collect();
    // Back brings up a form with the key that it had. With other inputs, it asks for another run.
    let files: Vec<_> = fields_of(&app).iter().map(|field| uploads::reference(fields, field)).collect();
    let key = fields.text("key").map(|key| serde_json::json!([key, inputs, inputs_json, files]).to_string());
    let was_confirmed = confirmation.is_some();
    let start = |uploads| Start { inputs, inputs_json, uploads, dry_run, confirmation, key };
    match uploads::read(visit, &fields_of(&app)).and_then(|uploads| visit.user_session.start(name, start(uploads))) {
        Ok(Started::Run(run)) => Ok(see(&format!("/runs/{run}"))),
        Ok(Started::Earlier(run)) => {
            Ok(see(&format!("/runs/{run}{}", if was_confirmed { "" } else { "?done=earlier" })))
        }
        Ok(Started::Unconfirmed { warning, notices: said, confirmation, inputs, source }) => {
            let again = html! {
                @for (name, value) in fields.iter().filter(|(name, _)| ![TOKEN_FIELD, "confirmation"].contains(name)) {
                    input type="hidden" name=(name) value=(value);
                }
                input type="hidden" name="confirmation" value=(confirmation);
                div.decision { button.danger.primary { "Start the run" } button name="change" { "Go back" } }
            };
            let body = html! {
                h1 { "Start " (name) "?" }
                @if was_confirmed {
                    p.note.bad role="alert" {
                        "It has not been started: the app's parameters, script or settings changed while you were asked. Check it again."
                    }
                }
                p.note.warn { (warning) }
                (notices(&said))
                (given::cards(&inputs, &source))
                (visit.form(&path_of(name), again))
            };
            Ok(visit.page("Confirm the run", "/apps", body))
        }
        Err(refusal) => form(visit, Some(&refusal)),
    }
}

fn fields_of(app: &App) -> Vec<FormField<'_>> {
    let ([money, _], required) = (&app.money, &app.required);
    let is_in = |names: &[String], field: &FormField<'_>| names.iter().any(|name| name == field.name);
    let fields = app.inputs.iter().flat_map(FormField::all);
    fields
        .map(|field| FormField { required: is_in(required, &field), is_money: is_in(money, &field), ..field })
        .collect()
}

/// The inputs of an earlier run, as they would be typed.
fn inputs_of(visit: &Visit<'_>, run: &RunId, fields: &[FormField<'_>]) -> Result<Fields, Refusal> {
    visit.user_session.own_run(run)?;
    let given = visit.user_session.service.engine.given_inputs(run)?;
    let file = given.file.and_then(|json| Data::from_json(&json).ok()).unwrap_or_default();
    let values = given.values.into_iter().map(|(name, given)| match given {
        Given::Typed(text) => (name, Data::Text(text)),
        Given::Data(data) => (name, data),
    });
    let all: std::collections::BTreeMap<String, Data> =
        file.fields().map(|(name, value)| (name.into(), value.clone())).chain(values).collect();
    let (mut typed, mut further) = (Fields::default(), Vec::new());
    for (name, value) in all {
        match fields.iter().find(|field| field.name == name) {
            Some(field) if field.kind() == FieldType::File => {
                uploads::fill(visit, &mut typed, field, run, value.as_text())?;
            }
            // A field with no type is read as text, so any other value goes among the further inputs.
            Some(field) if field.schema.get("type").is_some() || matches!(value, Data::Text(_) | Data::None) => {
                controls::fill(&mut typed, field, &value);
            }
            _ => further.push((name, value)),
        }
    }
    if !further.is_empty() {
        typed.add("more".into(), Data::record(further).to_string());
    }
    Ok(typed)
}

fn form(visit: &Visit<'_>, refusal: Option<&Refusal>) -> HttpResult {
    let (name, is_draft) = (visit.call.named("app"), visit.fields.get("draft").is_some());
    let app = visit.user_session.app(name, is_draft)?;
    let is_governed = visit.user_session.settings()?.require_approval;
    let (key, fields) = (random_secret()?, fields_of(&app));
    let earlier = visit.fields.parsed("like")?.map(|run| inputs_of(visit, &run, &fields)).transpose()?;
    let typed = earlier.as_ref().unwrap_or(&visit.fields);
    let controls = Controls { fields: &fields, typed, refusal };
    let form = |schema: &Data| {
        html! {
            input type="hidden" name="key" value=(key);
            (controls.all())
            @if schema.get("additionalProperties") != Some(&Data::Bool(false)) || typed.text("more").is_some() {
                label.field {
                    span { "Further inputs" }
                    textarea.code name="more" rows="3" placeholder="{\"name\": \"value\"}" { "\n" (typed.get("more").unwrap_or_default()) }
                }
            }
            div.actions {
                @if is_draft { input type="hidden" name="draft"; } @else { button.primary { "Run" } }
                @if visit.user_session.person.admin && (is_draft || !is_governed) { button name="dry-run" { "Dry run" } }
            }
        }
    };
    let body = html! {
        (heading(visit, name, if is_draft { "?draft" } else { "" })?)
        @if is_draft { p.note { "This is the draft. A dry run reads for real, and changes nothing." } }
        @if earlier.is_some() { p.note { "The form has the inputs of the earlier run. Nothing has been started yet." } }
        @for paragraph in paragraphs(&app) { p.lead { (paragraph) } }
        @if refusal.is_some() { (controls.summary(visit)) } @else { (visit.problem(app.problem.as_ref())) }
        @if let Some(schema) = &app.inputs {
            div.split {
                section.card { h2 { "Start a run " (tags(&app)) } (visit.form(&path_of(name), form(schema))) }
                section.card { h2 { "What it does" } (effects(&app.effects, &[], &[])) }
            }
        }
    };
    visit.form_page(name, "/apps", refusal, body)
}

/// The app's name, and the links between its pages. `here` is the end of this page's address.
pub(super) fn heading(visit: &Visit<'_>, app: &str, here: &str) -> Result<Markup, Refusal> {
    let (is_admin, is_governed) = (visit.user_session.person.admin, visit.user_session.settings()?.require_approval);
    let tabs = [
        ("", "Run", true),
        ("?draft", "Test the draft", is_admin && is_governed),
        ("/params", "Parameters", is_admin),
        ("/versions", "Versions", is_admin && is_governed),
    ];
    Ok(html! {
        h1 { (app) }
        nav.tabs aria-label="This app" {
            @for (end, words, _) in tabs.into_iter().filter(|(.., is_shown)| *is_shown) {
                a href={ (path_of(app)) (end) } aria-current=[(end == here).then_some("page")] { (words) }
            }
            a href={ "/runs?app=" (encoded(app)) } { "History" }
        }
    })
}

fn paragraphs(app: &App) -> impl Iterator<Item = &str> {
    app.description.iter().flat_map(|text| text.trim().split("\n\n"))
}

fn tags(app: &App) -> Markup {
    html! {
        @if let Some(version) = app.version { span.tag { "v" (version) } " " }
        @if app.effects.iter().any(|effect| effect.kind == EffectKind::Write) { span.tag { "Changes data" } " " }
    }
}

pub(super) fn effects(effects: &[Effect], added: &[Effect], removed: &[Effect]) -> Markup {
    html! {
        dl.facts {
            @for (kind, heading) in facts::EFFECTS {
                @let of_kind = |effect: &&Effect| effect.kind == kind;
                dt { (heading) }
                dd {
                    @for effect in effects.iter().filter(of_kind) {
                        div { code { (effect.what) } @if added.contains(effect) { " " span.badge.warn { "new" } } }
                    }
                    @for effect in removed.iter().filter(of_kind) { div { del { code { (effect.what) } } " " span.badge { "gone" } } }
                    @if !effects.iter().chain(removed).any(|effect| effect.kind == kind) { span.quiet { "Nothing" } }
                }
            }
        }
    }
}
