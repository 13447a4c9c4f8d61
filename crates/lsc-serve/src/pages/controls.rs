//! The controls of a form that a JSON Schema describes: a request's, an app's inputs, and its parameters.

use lsc_report::{FormField, plain_text};
use lsc_stdlib::FieldType;
use lsc_stdlib::wording::capitalised;
use lsc_vm::{Data, Given};
use maud::{Markup, html};

use crate::http::Fields;

/// A script's names cannot then be taken for our own.
pub(super) fn name_of(field: &str) -> String {
    format!("field-{field}")
}

/// With `enforced`, a browser does not send the form while a required field is blank.
pub(super) fn all(schema: &Data, typed: &Fields, enforced: bool) -> Markup {
    let hint = |field: &FormField<'_>| {
        let is_obvious = matches!(field.kind(), FieldType::Date) || field.expected() == "text";
        (!is_obvious).then(|| field.expected().into()).into_iter().chain(field.rules()).collect::<Vec<_>>().join("; ")
    };
    html! { @for field in FormField::all(schema) { (one(&field, typed, enforced && field.required, hint(&field))) } }
}

pub(super) fn one(field: &FormField<'_>, typed: &Fields, required: bool, hint: String) -> Markup {
    let name = name_of(field.name);
    let (value, label) = (typed.get(&name).unwrap_or_default(), label(field));
    let hint = html! { @if !hint.is_empty() { small.text { (hint) } } };
    let Some(choices) = field.choices() else {
        let is_long =
            field.schema.get("maxLength").and_then(Data::as_number).is_some_and(|most| most > 120_usize.into());
        return html! {
            label.field {
                span.text { (label) }
                @match field.kind() {
                    FieldType::Date => input type="date" name=(name) value=(value) required[required];,
                    kind if kind.is_container() => textarea.code name=(name) rows="3" placeholder="JSON" required[required] { "\n" (value) },
                    _ if is_long => textarea name=(name) rows="3" required[required] { "\n" (value) },
                    _ => input name=(name) value=(value) required[required] autocomplete="off";,
                }
                (hint)
            }
        };
    };
    let option = |choice: &Data| {
        let words =
            if let Data::Bool(yes) = choice { if *yes { "Yes" } else { "No" }.into() } else { plain_text(choice) };
        (typed_form(choice), words)
    };
    html! {
        @if field.takes_many() {
            fieldset.field.options {
                legend.text { (label) }
                @for (value, words) in choices.iter().map(option) {
                    label { input type="checkbox" name=(name) value=(value) checked[typed.all(&name).contains(&value)]; span.text { (words) } }
                }
                (hint)
            }
        } @else {
            label.field {
                span.text { (label) }
                select name=(name) required[required] {
                    option value="" {}
                    @for (choice, words) in choices.iter().map(option) { option value=(choice) selected[choice == value] { (words) } }
                }
                (hint)
            }
        }
    }
}

pub(super) fn read(field: &FormField<'_>, form: &Fields) -> Given {
    let name = name_of(field.name);
    match field.takes_many() && field.choices().is_some() {
        true => Given::Data(Data::List(form.all(&name).iter().cloned().map(Data::Text).collect())),
        false => Given::Typed(form.get(&name).unwrap_or_default().into()),
    }
}

/// The form as it is first shown.
pub(super) fn defaults(schema: &Data) -> Fields {
    let mut typed = Fields::default();
    for (name, default) in FormField::all(schema).filter_map(|field| Some((field.name, field.schema.get("default")?))) {
        default
            .as_items()
            .unwrap_or(std::slice::from_ref(default))
            .iter()
            .for_each(|item| typed.add(name_of(name), typed_form(item)));
    }
    typed
}

pub(super) fn typed_form(value: &Data) -> String {
    if let Data::Bool(yes) = value { yes.to_string() } else { plain_text(value) }
}

/// The script's label, or else `period_end` as `Period end`.
pub(super) fn label(field: &FormField<'_>) -> String {
    field.label().map_or_else(|| capitalised(field.name.replace('_', " ").trim()), String::from)
}
