//! An app's parameters, for admins. The form carries the values that it showed, so a save changes only what was edited.

use logicscript::engine::{Parameter, ValueSource};
use lsc_report::FormField;
use lsc_vm::{Data, Given};
use maud::html;

use super::app::{heading, path_of};
use super::controls::{self, Controls};
use super::{Visit, see};
use crate::http::{Fields, HttpResult};
use crate::refusal::Refusal;
use crate::service::App;

pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    show(visit, None)
}

pub(super) fn show_again(visit: &Visit<'_>, refusal: &Refusal) -> HttpResult {
    show(visit, Some(refusal))
}

pub(super) fn save(visit: &Visit<'_>) -> HttpResult {
    let (name, user_session) = (visit.call.named("app"), &visit.user_session);
    let (parameters, app) = (user_session.params(name)?, user_session.app(name, false)?);
    let mut changes: Vec<_> = visit.fields.all("forget").iter().map(|name| (name.clone(), None)).collect();
    let mut seen = Vec::new();
    for field in fields_of(&app) {
        let shown = shown_value(&visit.fields, &field);
        if let Some(typed) = edited(&visit.fields, &field, shown.as_ref().unwrap_or(stored(&parameters, &field))) {
            changes.retain(|(forgotten, _)| forgotten != field.name);
            changes.push((field.name.into(), (!typed.trim().is_empty()).then_some(Given::Typed(typed))));
            // A stored value that no longer fits was shown as a blank.
            let is_dropped = parameters.iter().any(|it| it.name == field.name && it.dropped.is_some());
            seen.extend(shown.filter(|_| !is_dropped).map(|shown| (field.name.into(), shown)));
        }
    }
    match user_session.set_params(name, &seen, &changes) {
        Ok(_) => Ok(see(&format!("{}/params?done=saved", path_of(name)))),
        Err(refusal) => show(visit, Some(&refusal)),
    }
}

fn fields_of(app: &App) -> Vec<FormField<'_>> {
    let [_, money] = &app.money;
    let fields = app.params.iter().flat_map(FormField::all).filter(|field| !field.kind().is_container());
    fields
        .map(|field| FormField { required: false, is_money: money.iter().any(|it| it == field.name), ..field })
        .collect()
}

fn stored<'a>(parameters: &'a [Parameter], field: &FormField<'_>) -> &'a Data {
    let is_own = |it: &&Parameter| it.name == field.name && it.from == ValueSource::Stored && it.dropped.is_none();
    parameters.iter().find(is_own).map_or(&Data::None, |it| &it.value)
}

fn shown_name(field: &FormField<'_>) -> String {
    format!("shown-{}", field.name)
}

fn shown_value(form: &Fields, field: &FormField<'_>) -> Option<Data> {
    Data::from_json(form.get(&shown_name(field))?).ok()
}

/// What the field holds, if that differs from what it was shown with.
fn edited(form: &Fields, field: &FormField<'_>, shown: &Data) -> Option<String> {
    form.get(&controls::name_of(field.name))?;
    let Given::Typed(typed) = controls::read(field, form) else { return None };
    (typed != controls::typed_form(shown)).then_some(typed)
}

fn show(visit: &Visit<'_>, refusal: Option<&Refusal>) -> HttpResult {
    let name = visit.call.named("app");
    let (parameters, app) = (visit.user_session.params(name)?, visit.user_session.app(name, false)?);
    let (fields, mut typed) = (fields_of(&app), Fields::default());
    for field in &fields {
        let now = stored(&parameters, field);
        let shown = shown_value(&visit.fields, field).unwrap_or_else(|| now.clone());
        let edit = refusal.and_then(|_| edited(&visit.fields, field, &shown)).map(Data::Text);
        controls::fill(&mut typed, field, edit.as_ref().unwrap_or(now));
        // After a conflict the page gives the value that is stored now, so saving again replaces it knowingly.
        let is_unseen = edit.is_some() && !refusal.is_some_and(Refusal::is_conflict);
        typed.add(shown_name(field), if is_unseen { &shown } else { now }.to_string());
    }
    let controls = Controls { fields: &fields, typed: &typed, refusal };
    let form = html! {
        @for Parameter { name, value, from, dropped } in &parameters {
            @if let Some(why) = dropped {
                div.note.warn {
                    p { "The value " (value) " for " (name) " is not used: " (why) }
                    @if *from == ValueSource::Stored { label { input type="checkbox" name="forget" value=(name); " Forget it" } }
                }
            }
        }
        @for field in &fields {
            input type="hidden" name=(shown_name(field)) value=[typed.get(&shown_name(field))];
            (controls.one(field, &hint(field, &parameters, refusal.is_some())))
        }
        button.primary { "Save" }
    };
    let body = html! {
        (heading(visit, name, "/params")?)
        (visit.done("saved", "Saved. The next run uses these values."))
        (controls.summary(visit))
        @if parameters.is_empty() { p.empty { "This app has no parameter." } } @else {
            section.card.column data-perishable[refusal.is_none()] {
                p.quiet { "A field that is left blank takes its value from lsc.toml, or else from the script." }
                (visit.form(&format!("{}/params", path_of(name)), form))
            }
        }
    };
    visit.form_page(&format!("Parameters of {name}"), "/apps", refusal, body)
}

/// A stored value is in its field, unless that holds an edit which `was_refused`.
fn hint(field: &FormField<'_>, parameters: &[Parameter], was_refused: bool) -> String {
    let now = parameters.iter().find(|it| it.name == field.name).and_then(|Parameter { value, from, .. }| {
        let value = controls::typed_form(value);
        match from {
            ValueSource::Stored => was_refused.then(|| format!("now {value}")),
            ValueSource::Config => Some(format!("now {value}, from lsc.toml")),
            ValueSource::Default => Some(format!("now {value}, from the script")),
        }
    });
    let rules = field.rules().into_iter().filter(|rule| !rule.starts_with("if blank") && rule != "optional");
    now.into_iter().chain(rules).collect::<Vec<_>>().join("; ")
}
