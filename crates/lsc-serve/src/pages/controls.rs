//! The controls of a form that a JSON Schema describes: a request's, an app's inputs, and its parameters.

use logicscript::engine::Upload;
use lsc_report::{FormField, plain_text};
use lsc_stdlib::FieldType;
use lsc_vm::{Currency, Data, Given};
use maud::{Markup, html};

use super::wording::label_for;
use super::{Visit, uploads};
use crate::http::Fields;
use crate::refusal::Refusal;

/// The currency of an amount that names none.
const USUAL_CURRENCY: &str = "USD";

/// A form's fields, with what has been typed into them and what was wrong with that.
pub(super) struct Controls<'a> {
    pub(super) fields: &'a [FormField<'a>],
    pub(super) typed: &'a Fields,
    pub(super) refusal: Option<&'a Refusal>,
}

impl Controls<'_> {
    pub(super) fn all(&self) -> Markup {
        let hint = |field: &FormField<'_>| {
            let is_obvious = matches!(field.kind(), FieldType::Date) || field.expected() == "text";
            let size = (field.kind() == FieldType::File).then(|| format!("at most {} MB", Upload::MOST_BYTES >> 20));
            (!is_obvious)
                .then(|| field.expected().into())
                .into_iter()
                .chain(size)
                .chain(field.rules())
                .collect::<Vec<_>>()
                .join("; ")
        };
        html! { @for field in self.fields { (self.one(field, &hint(field))) } }
    }

    /// What goes above the form: each mistake as a link to its field, or else the refusal as it is.
    pub(super) fn summary(&self, visit: &Visit<'_>) -> Markup {
        let mistakes: Vec<_> =
            self.fields.iter().filter_map(|field| Some((field.name, self.mistake(field)?))).collect();
        if mistakes.is_empty() {
            return visit.problem(self.refusal);
        }
        html! {
            div.note.bad role="alert" {
                p { b { "Nothing has been recorded yet." } }
                ul { @for (name, mistake) in mistakes { li { a href={ "#" (name_of(name)) } { (mistake) } } } }
            }
        }
    }

    pub(super) fn one(&self, field: &FormField<'_>, hint: &str) -> Markup {
        let (name, mistake) = (name_of(field.name), self.mistake(field));
        // A browser would name one blank field at a time, so that is left to the server.
        let (value, required) = (self.typed.get(&name).unwrap_or_default(), field.required.then_some("true"));
        let (invalid, notes) = (mistake.is_some().then_some("true"), format!("about-{name}"));
        let below = html! {
            div #(notes) {
                @if let Some(mistake) = &mistake { p.wrong { (mistake) } }
                @if !hint.is_empty() { small.text { (lsc_vm::wording::capitalised(hint)) } }
            }
        };
        let choices = field.choices().map(|choices| choices.iter().map(option).collect::<Vec<_>>());
        if let Some(choices) = choices.as_ref().filter(|_| field.takes_many()) {
            return html! {
                fieldset.field.options #(name) aria-describedby=(notes) {
                    legend.text { (label(field)) }
                    @for (value, words) in choices {
                        label { input type="checkbox" name=(name) value=(value) checked[self.typed.all(&name).contains(value)]; span.text { (words) } }
                    }
                    (below)
                }
            };
        }
        let is_long =
            field.schema.get("maxLength").and_then(Data::as_number).is_some_and(|most| most > 120_usize.into());
        // A browser would blank a date that it cannot read, and hide the mistake.
        let is_date =
            field.kind() == FieldType::Date && (value.is_empty() || value.parse::<jiff::civil::Date>().is_ok());
        let input = html! {
            input #(name) type=(if is_date { "date" } else { "text" }) name=(name) value=(value) aria-required=[required]
                aria-invalid=[invalid] aria-describedby=(notes);
        };
        html! {
            div.field {
                label.text for=(name) { (label(field)) }
                @if let Some(choices) = choices {
                    select #(name) name=(name) aria-required=[required] aria-invalid=[invalid] aria-describedby=(notes) {
                        option value="" {}
                        @for (choice, words) in choices { option value=(choice) selected[choice == value] { (words) } }
                    }
                } @else if field.kind() == FieldType::File {
                    (uploads::control(field, self.typed, mistake.is_some(), &notes))
                } @else if is_long || field.kind().is_container() || value.contains('\n') {
                    @let is_json = field.kind().is_container();
                    textarea.code[is_json] #(name) name=(name) rows="3" placeholder=[is_json.then_some("JSON")] aria-required=[required]
                        aria-invalid=[invalid] aria-describedby=(notes) { "\n" (value) }
                } @else if field.is_money {
                    @let currency = currency_name(field.name);
                    div.money {
                        input name=(currency) value=(self.typed.get(&currency).unwrap_or(USUAL_CURRENCY)) size="3" maxlength="3"
                            autocapitalize="characters" aria-label={ "Currency of " (label(field)) };
                        (input)
                    }
                } @else { (input) }
                (below)
            }
        }
    }

    /// With the field's label in the place of its name.
    fn mistake(&self, field: &FormField<'_>) -> Option<String> {
        let own = |problem: &'_ String| {
            Some(problem.strip_prefix(field.name).filter(|rest| rest.starts_with([' ', '[', '.']))?.to_owned())
        };
        let rest = self.refusal?.problems.iter().find_map(own)?;
        let typed = self.typed.get(&name_of(field.name)).unwrap_or_default();
        let is_amount = matches!(field.kind(), FieldType::Float | FieldType::Money) && rest.contains(", not the text");
        let rest = match rest.replace(", not the text ", ", not ") {
            _ if is_amount && typed.contains(',') && !typed.contains('.') => {
                " has a comma that could be read two ways. Write it with a decimal point, as in 1,250.00".into()
            }
            rest => rest,
        };
        Some(format!("{}{rest}.", label(field)))
    }
}

/// A script's names cannot then be taken for our own.
pub(super) fn name_of(field: &str) -> String {
    format!("field-{field}")
}

fn currency_name(field: &str) -> String {
    format!("currency-{field}")
}

/// What is sent for a choice, and what is shown.
fn option(choice: &Data) -> (String, String) {
    let words = if let Data::Bool(yes) = choice { if *yes { "Yes" } else { "No" }.into() } else { plain_text(choice) };
    (typed_form(choice), words)
}

pub(super) fn read(field: &FormField<'_>, form: &Fields) -> Given {
    let name = name_of(field.name);
    if field.takes_many() && field.choices().is_some() {
        return Given::Data(Data::List(form.all(&name).iter().cloned().map(Data::Text).collect()));
    }
    let typed = form.get(&name).unwrap_or_default();
    let currency = form.text(&currency_name(field.name)).map(|code| code.to_uppercase());
    match currency.filter(|code| field.is_money && code != USUAL_CURRENCY && !typed.trim().is_empty()) {
        Some(code) => Given::Typed(format!("{} {code}", typed.trim())),
        None => Given::Typed(typed.into()),
    }
}

/// Puts a value into a field, so that [`read`] gives it back.
pub(super) fn fill(typed: &mut Fields, field: &FormField<'_>, value: &Data) {
    let name = name_of(field.name);
    if let Some(items) = value.as_items().filter(|_| field.choices().is_some()) {
        return items.iter().for_each(|item| typed.add(name.clone(), typed_form(item)));
    }
    let text = typed_form(value);
    let is_foreign =
        |(_, code): &(&str, &str)| field.is_money && *code != USUAL_CURRENCY && Currency::parse(code).is_ok();
    if let Some((amount, code)) = text.rsplit_once(' ').filter(is_foreign) {
        typed.add(currency_name(field.name), code.into());
        return typed.add(name, amount.into());
    }
    if field.is_money && text.contains(|it: char| it.is_alphabetic() || !it.is_ascii()) {
        // It names its own currency.
        typed.add(currency_name(field.name), String::new());
    }
    typed.add(name, text);
}

/// The form as it is first shown.
pub(super) fn defaults(schema: &Data) -> Fields {
    let mut typed = Fields::default();
    for field in FormField::all(schema) {
        field.schema.get("default").into_iter().for_each(|default| fill(&mut typed, &field, default));
    }
    typed
}

pub(super) fn typed_form(value: &Data) -> String {
    if let Data::Bool(yes) = value { yes.to_string() } else { plain_text(value) }
}

/// The script's label, or else one from the field's name.
fn label(field: &FormField<'_>) -> String {
    field.label().map_or_else(|| label_for(field.name), String::from)
}
