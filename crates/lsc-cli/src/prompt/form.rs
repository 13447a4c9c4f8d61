//! A form, one prompt for each field. The run checks the whole; a prompt only makes sure of the kind.

use inquire::validator::Validation;
use inquire::{MultiSelect, Select, Text};
use lsc_report::plain_text;
use lsc_stdlib::wording::listed;
use lsc_stdlib::{Data, FieldType};
use lsc_syntax::printable;

use super::PAGE_ROWS;

/// A field, as the form's JSON Schema describes it.
struct Field<'a> {
    name: &'a str,
    schema: &'a Data,
    required: bool,
}

fn fields(form: &Data) -> impl Iterator<Item = Field<'_>> {
    let required = form.get("required").and_then(Data::as_items).unwrap_or_default();
    let properties = form.get("properties").into_iter().flat_map(Data::fields);
    properties.map(|(name, schema)| Field { name, schema, required: required.contains(&name.into()) })
}

pub(super) fn fill(form: &Data, earlier: &Data) -> Option<Data> {
    let answers = fields(form).map(|field| Some((field.name, field.ask(earlier.get(field.name))?)));
    answers.collect::<Option<Vec<_>>>().map(Data::record)
}

pub(super) fn describe(form: &Data) -> String {
    let label = |field: &Field<'_>| {
        field.keyword("description").map(|label| format!(" ({})", printable(label))).unwrap_or_default()
    };
    fields(form).map(|field| format!("  {}{}: {}\n", field.name, label(&field), field.hint())).collect()
}

impl Field<'_> {
    fn keyword(&self, name: &str) -> Option<&str> {
        self.schema.get(name)?.as_text()
    }

    fn choices(&self) -> Option<Vec<Data>> {
        if self.keyword("type") == Some("boolean") {
            // Enter on its own must not say yes.
            return Some(vec![Data::Bool(false), Data::Bool(true)]);
        }
        Some(self.schema.get("items").unwrap_or(self.schema).get("enum")?.as_items()?.to_vec())
    }

    fn kind(&self) -> (FieldType, &'static str) {
        match (self.keyword("type"), self.keyword("format")) {
            (Some("integer"), _) => (FieldType::Int, "a whole number, without commas"),
            (Some("number"), _) => (FieldType::Float, "a number, without commas"),
            (_, Some("date")) => (FieldType::Date, "a date, YYYY-MM-DD"),
            _ => (FieldType::Text, "text"),
        }
    }

    fn hint(&self) -> String {
        let many = if self.keyword("type") == Some("array") { "a list of any of" } else { "one of" };
        let mut hint = self.choices().map_or(self.kind().1.into(), |choices| format!("{many} {}", listed(choices)));
        let rules = [
            ("minimum", "at least"),
            ("maximum", "at most"),
            ("minLength", "shortest"),
            ("maxLength", "longest"),
            ("pattern", "matching"),
            ("default", "if blank"),
        ];
        for (keyword, words) in rules {
            hint.extend(self.schema.get(keyword).map(|value| format!("; {words} {value}")));
        }
        printable(&(hint + if self.required { "" } else { "; optional" }))
    }

    fn ask(&self, earlier: Option<&Data>) -> Option<Data> {
        let label = printable(self.keyword("description").unwrap_or(self.name)) + ":";
        let Some(mut choices) = self.choices() else { return self.ask_typed(&label, earlier) };
        let many = self.keyword("type") == Some("array");
        choices.extend((!self.required && !many).then_some(Data::None));
        let shown = |choice: &Data| match choice {
            Data::None => "(leave blank)".into(),
            Data::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
            other => printable(other.as_text().unwrap_or_default()),
        };
        let (labels, default) = (choices.iter().map(shown).collect(), earlier.or(self.schema.get("default")));
        let position = |wanted: &Data| choices.iter().position(|choice| choice == wanted);
        if many {
            let ticked: Vec<usize> =
                default.and_then(Data::as_items).unwrap_or_default().iter().filter_map(position).collect();
            let ticked =
                MultiSelect::new(&label, labels).with_default(&ticked).with_page_size(PAGE_ROWS).raw_prompt().ok()?;
            return Some(Data::List(ticked.iter().map(|option| choices[option.index].clone()).collect()));
        }
        let select = Select::new(&label, labels).with_starting_cursor(default.and_then(position).unwrap_or(0));
        Some(choices[select.with_page_size(PAGE_ROWS).raw_prompt().ok()?.index].clone())
    }

    fn ask_typed(&self, label: &str, earlier: Option<&Data>) -> Option<Data> {
        let ((kind, expected), required) = (self.kind(), self.required);
        let checked = kind.clone();
        let is_of_kind = move |typed: &str| {
            Ok(match checked.read_typed(typed) {
                Data::None if !required => Validation::Valid,
                value if checked.takes(&value) => Validation::Valid,
                _ => Validation::Invalid(format!("This needs {expected}.").into()),
            })
        };
        let (hint, typed) = (self.hint(), earlier.map(plain_text).unwrap_or_default());
        let prompt = Text::new(label).with_initial_value(&typed).with_help_message(&hint).with_validator(is_of_kind);
        Some(kind.read_typed(&prompt.prompt().ok()?))
    }
}
