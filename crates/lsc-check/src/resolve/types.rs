//! The type of a field or an input, from its annotation.

use foldhash::HashSet;
use lsc_stdlib::FieldType;
use lsc_stdlib::wording::quoted;
use lsc_syntax::ast::{Annotation, AnnotationKind, Name};
use lsc_syntax::{Code, Diagnostic, Span};

use super::Resolver;
use super::cycles::Edge;
use super::scope::Meaning;
use crate::guess::with_guess;

const TYPES: &str =
    "Write str, int, float, bool, Date, DateTime, Enum[\"a\", \"b\"], list[T], dict[str, T] or a Shape's name.";
const ONLY_AN_INPUT: &str = "File is the type of a whole input of `run`, and of nothing else.";
const ONE_FILE: &str = "Take each file as an input of its own: `def run(statement: File)`.";
const PLAIN: [(&str, FieldType); 9] = [
    ("str", FieldType::Text),
    ("int", FieldType::Int),
    ("float", FieldType::Float),
    ("bool", FieldType::Bool),
    ("Date", FieldType::Date),
    ("DateTime", FieldType::DateTime),
    ("Role", FieldType::Role),
    ("Money", FieldType::Money),
    ("File", FieldType::File),
];

/// The types that an annotation may name, besides the script's own Shapes.
pub fn type_names() -> impl Iterator<Item = &'static str> {
    PLAIN.map(|(name, _)| name).into_iter().chain(["Enum", "list", "dict"])
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TypeUse {
    /// What the AI returns is always fully described.
    Shape,
    Parameter,
    Input,
}

impl<'s> Resolver<'s> {
    /// Gives [`FieldType::Any`] after an error, and adds each Shape that the type names to `uses`.
    pub(super) fn field_type(&mut self, annotation: Annotation<'s>, place: TypeUse, uses: &mut Vec<Edge>) -> FieldType {
        let span = annotation.span;
        match annotation.kind {
            AnnotationKind::Named(name, arguments) => self.named_type(span, name, arguments, place, uses),
            AnnotationKind::Text(text) => self.named_type(span, Name { span, text: &text }, Vec::new(), place, uses),
            AnnotationKind::OrNone(inner) => self.optional_type(span, *inner, place, uses),
            AnnotationKind::Other => self.refuse_type(span, "This is not a type.", TYPES),
        }
    }

    fn named_type(
        &mut self,
        span: Span,
        name: Name<'_>,
        mut arguments: Vec<Annotation<'s>>,
        place: TypeUse,
        uses: &mut Vec<Edge>,
    ) -> FieldType {
        let is_text = |key: &Annotation<'_>| matches!(key.kind, AnnotationKind::Named(Name { text: "str", .. }, _));
        let bare = arguments.is_empty() && place != TypeUse::Shape;
        match (name.text, arguments.len()) {
            (_, 0) if let Meaning::Shape(id) = self.meaning(name.text) => {
                uses.push(Edge { to: id.0, span });
                FieldType::Shape(id)
            }
            ("Role" | "Money", 0) if place == TypeUse::Shape => {
                let message = format!("{} is a type for parameters and inputs, not for a Shape's field.", name.text);
                self.refuse_type(span, &message, "Write `str` for a role, and `float` for an amount.")
            }
            ("File", 0) if place != TypeUse::Input => self.refuse_type(span, ONLY_AN_INPUT, ONE_FILE),
            (_, 0) if let Some((_, plain)) = PLAIN.into_iter().find(|(known, _)| *known == name.text) => plain,
            ("Enum", 1..) => self.enum_type(arguments),
            ("Enum", _) => self.refuse_type(span, "An Enum lists its values.", "Write `Enum[\"a\", \"b\"]`."),
            ("list", 1) => FieldType::List(Box::new(self.item_type(arguments.remove(0), place, uses))),
            ("list", _) if bare => FieldType::List(Box::new(FieldType::Any)),
            ("list", _) => self.refuse_type(span, "A list names the one type of its items.", "Write `list[str]`."),
            ("dict", 2) if is_text(&arguments[0]) => {
                FieldType::Dict(Box::new(self.item_type(arguments.remove(1), place, uses)))
            }
            ("dict", _) if bare => FieldType::Dict(Box::new(FieldType::Any)),
            ("dict", _) => self.refuse_type(
                span,
                "A dict has text keys, and names the type of its values.",
                "Write `dict[str, float]`.",
            ),
            ("Optional", 1) => self.optional_type(span, arguments.remove(0), place, uses),
            _ => self.unknown_type(span, name),
        }
    }

    fn item_type(&mut self, annotation: Annotation<'s>, place: TypeUse, uses: &mut Vec<Edge>) -> FieldType {
        let span = annotation.span;
        match self.field_type(annotation, place, uses) {
            FieldType::File => self.refuse_type(span, ONLY_AN_INPUT, ONE_FILE),
            kind => kind,
        }
    }

    fn optional_type(&mut self, span: Span, inner: Annotation<'s>, place: TypeUse, uses: &mut Vec<Edge>) -> FieldType {
        // Any input may be left blank, so this says nothing new about one.
        if place == TypeUse::Input {
            return self.field_type(inner, place, uses);
        }
        let help = format!("Write `{} = field(required=False)`.", self.source.slice(inner.span));
        self.refuse_type(span, "A type cannot say that its value may be missing.", &help)
    }

    fn enum_type(&mut self, written: Vec<Annotation<'s>>) -> FieldType {
        let mut seen = HashSet::default();
        for member in &written {
            if let AnnotationKind::Named(name, _) = member.kind
                && matches!(self.meaning(name.text), Meaning::Constant(_))
            {
                let message =
                    format!("An Enum's values are written out in its brackets, and {} is a constant.", name.text);
                let help = format!(
                    "List the values here, `Enum[\"a\", \"b\"]`. Or make the field a `str`, and check the answer with \
                     `value = validate_in(value, {})`.",
                    name.text
                );
                return self.refuse_type(member.span, &message, &help);
            }
            let AnnotationKind::Text(text) = &member.kind else {
                return self.refuse_type(member.span, "An Enum's values are text.", "Put each one between quotes.");
            };
            if !seen.insert(text) {
                return self.refuse_type(member.span, &format!("{} is listed twice.", quoted(text)), "Remove one.");
            }
        }
        let text =
            |member: Annotation<'s>| if let AnnotationKind::Text(text) = member.kind { Some(text) } else { None };
        FieldType::Enum(written.into_iter().filter_map(text).collect())
    }

    fn unknown_type(&mut self, span: Span, name: Name<'_>) -> FieldType {
        let message = format!("{} is not a type.", self.source.slice(span));
        let help = match name.text {
            _ if matches!(self.meaning(name.text), Meaning::MaybeDefined) => return FieldType::Any,
            "Decimal" | "decimal" | "Number" | "number" => "Write `float`, which is an exact decimal here.",
            "string" | "String" | "Text" | "text" => "Write `str`.",
            "Literal" => "Write `Enum[\"a\", \"b\"]`.",
            "List" | "tuple" | "Tuple" | "set" | "Set" => "Write `list[T]`.",
            "Dict" => "Write `dict[str, T]`.",
            "Params" => "Declare `class Params(Parameters):`, and use it only as the type of a parameter of `run`.",
            _ => {
                let declared = self.globals.iter().filter(|(_, global)| matches!(global.meaning, Meaning::Shape(_)));
                let mut known: Vec<&str> = declared.take_while(|_| self.suggests()).map(|(name, _)| *name).collect();
                known.sort_unstable();
                known.extend(PLAIN.map(|(known, _)| known).into_iter().filter(|known| *known != name.text));
                self.refuse(with_guess(Diagnostic::error(Code::InvalidType, span, message), name, known, TYPES));
                return FieldType::Any;
            }
        };
        self.refuse_type(span, &message, help)
    }

    fn refuse_type(&mut self, span: Span, message: &str, help: &str) -> FieldType {
        self.refuse(Diagnostic::error(Code::InvalidType, span, message).with_help(help));
        FieldType::Any
    }
}
