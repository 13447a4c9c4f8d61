//! A field of a form, as its JSON Schema describes it to a prompt or to a page.

use lsc_stdlib::{Data, FieldType, json_schema};

#[derive(Clone, Copy, Debug)]
pub struct FormField<'a> {
    pub name: &'a str,
    pub schema: &'a Data,
    pub required: bool,
    /// A schema calls it a number.
    pub is_money: bool,
}

impl<'a> FormField<'a> {
    pub fn all(form: &'a Data) -> impl Iterator<Item = Self> {
        let is_required = |name| json_schema::required(form).any(|required| required == name);
        let field = move |(name, schema)| Self { name, schema, required: is_required(name), is_money: false };
        json_schema::properties(form).map(field)
    }

    /// The script's own, if it gives one.
    pub fn label(&self) -> Option<&'a str> {
        self.keyword("description")
    }

    /// No comes first, so that Enter on its own does not say yes.
    pub fn choices(&self) -> Option<Vec<Data>> {
        if self.kind() == FieldType::Bool {
            return Some(vec![Data::Bool(false), Data::Bool(true)]);
        }
        Some(self.schema.get("items").unwrap_or(self.schema).get("enum")?.as_items()?.to_vec())
    }

    pub fn takes_many(&self) -> bool {
        self.keyword("type") == Some("array")
    }

    /// How what is typed into it is read.
    pub fn kind(&self) -> FieldType {
        match (self.keyword("type"), self.keyword("format")) {
            (Some("integer"), _) => FieldType::Int,
            (Some("number"), _) if self.is_money => FieldType::Money,
            (Some("number"), _) => FieldType::Float,
            (Some("boolean"), _) => FieldType::Bool,
            (Some("array"), _) => FieldType::List(Box::new(FieldType::Any)),
            (Some("object"), _) => FieldType::Dict(Box::new(FieldType::Any)),
            (_, Some("file")) => FieldType::File,
            (_, Some("date")) => FieldType::Date,
            (_, Some("date-time")) => FieldType::DateTime,
            _ => FieldType::Text,
        }
    }

    pub fn expected(&self) -> &'static str {
        match self.kind() {
            FieldType::Int => "a whole number, without commas",
            FieldType::Float => "a number, such as 1250 or 1,250.00",
            FieldType::Money => "an amount, such as 1,250.00",
            FieldType::Date => "a date, YYYY-MM-DD",
            FieldType::DateTime => "a date and time, YYYY-MM-DDTHH:MM:SSZ",
            _ => "text",
        }
    }

    /// A few words for each of its limits, its default, and that it is optional.
    pub fn rules(&self) -> Vec<String> {
        let rules = [
            ("minimum", "at least"),
            ("maximum", "at most"),
            ("minLength", "shortest"),
            ("maxLength", "longest"),
            ("pattern", "matching"),
            ("default", "if blank"),
        ];
        let rules =
            rules.into_iter().filter_map(|(keyword, words)| Some(format!("{words} {}", self.schema.get(keyword)?)));
        rules.chain((!self.required).then(|| "optional".into())).collect()
    }

    fn keyword(&self, name: &str) -> Option<&'a str> {
        self.schema.get(name)?.as_text()
    }
}
