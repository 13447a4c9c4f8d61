//! One thing that a name can mean, in the form that completion, hover, signatures and definitions all use.

use lsc_check::catalog::{Connector, Tool};
use lsc_stdlib::{Data, Group, Passing, Signature};
use lsc_syntax::{Source, Span, ast};
use lsp_types::{CompletionItemKind as ItemKind, MarkupContent, MarkupKind};

/// How much of a declaration is shown. A constant may be a long table.
const QUOTED_LINES: usize = 16;
const QUOTED_BYTES: usize = 1_200;

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) kind: ItemKind,
    /// The code of the declaration. For a parameter, its text in a signature.
    pub(crate) head: String,
    /// Markdown.
    pub(crate) doc: String,
    /// Where the script declares it.
    pub(crate) place: Option<Span>,
    /// Present if it can be called.
    pub(crate) parameters: Option<Vec<(Entry, Passing)>>,
}

impl Entry {
    pub(super) fn new(name: &str, kind: ItemKind) -> Self {
        Self { name: name.into(), kind, head: String::new(), doc: String::new(), place: None, parameters: None }
    }

    /// Something that the script declares in the code at `declaration`.
    pub(super) fn declared(name: ast::Name<'_>, kind: ItemKind, source: &Source, declaration: Span) -> Self {
        let code = source.slice(declaration);
        let lines = code.split_inclusive('\n').take(QUOTED_LINES).map(str::len).sum::<usize>();
        let shown = &code[..code.floor_char_boundary(lines.min(QUOTED_BYTES))];
        let head = format!("{shown}{}", if shown.len() < code.len() { "…" } else { "" });
        Self { head, place: Some(name.span), ..Self::new(name.text, kind) }
    }

    pub(super) fn field(field: &ast::Field<'_>, source: &Source) -> Self {
        let last = field.value.as_ref().map_or(field.annotation.span, |value| value.span);
        Self::declared(field.name, ItemKind::FIELD, source, field.name.span.to(last))
    }

    pub(super) fn parameter(parameter: &ast::Parameter<'_>, source: &Source) -> (Self, Passing) {
        let last = parameter.annotation.as_ref().map_or(parameter.name.span, |annotation| annotation.span);
        (Self::declared(parameter.name, ItemKind::VARIABLE, source, parameter.name.span.to(last)), parameter.passing)
    }

    pub(super) fn builtin((signature, example): (&Signature, Option<&str>)) -> Self {
        let parameters = signature.in_call_order().into_iter().map(|param| {
            (Self { head: param.to_string(), ..Self::new(param.name, ItemKind::VARIABLE) }, param.passing)
        });
        let more = match example {
            Some(example) => format!("\n\n{}", fenced(example)),
            None if signature.group == Group::Steps => "\n\nA step: write it in `run`, as a whole statement.".into(),
            None => String::new(),
        };
        Self {
            head: signature.to_string(),
            doc: format!("{}{more}", signature.doc),
            parameters: Some(parameters.collect()),
            ..Self::new(signature.name, if signature.is_method() { ItemKind::METHOD } else { ItemKind::FUNCTION })
        }
    }

    /// `name` is how the script calls it.
    pub(super) fn connector(name: &str, connector: &Connector) -> Self {
        let kind = connector.kind.as_deref().map(|kind| format!(", of the type {}", escaped(kind)));
        let tools = match &connector.tools {
            Some(tools) => format!("It has {}.", lsc_stdlib::wording::counted(tools.len(), "tool")),
            None => "Its tools are not known.".into(),
        };
        let doc = format!("The connector {}{}. {tools}", escaped(&connector.name), kind.unwrap_or_default());
        Self { head: name.into(), doc, ..Self::new(name, ItemKind::MODULE) }
    }

    pub(super) fn tool(connector: &Connector, tool: &Tool) -> Self {
        let is_required = |name: &str| tool.required_arguments().any(|required| required == name);
        let argument = |(name, schema): (&str, &Data)| {
            let choice = |items: &[Data]| items.iter().map(Data::to_plain).collect::<Vec<_>>().join(" or ");
            let said = |key| schema.get(key).map(|said| said.as_items().map_or_else(|| said.to_plain(), choice));
            let head = if is_required(name) { format!("{name}=") } else { format!("[{name}=]") };
            let doc: Vec<String> = ["type", "enum", "description"].into_iter().filter_map(said).collect();
            (Self { head, doc: escaped(&doc.join(": ")), ..Self::new(name, ItemKind::VARIABLE) }, Passing::Named)
        };
        let parameters: Vec<_> = tool.arguments().map(argument).collect();
        let effect = match connector.only_reads(&tool.name) {
            true => "**Reads.**",
            false => "**Writes**, so it takes no tainted value.",
        };
        let arguments: String =
            parameters.iter().map(|(it, _)| format!("\n- **{}** {}", escaped(&it.name), it.doc)).collect();
        let heads: Vec<&str> = parameters.iter().map(|(parameter, _)| parameter.head.as_str()).collect();
        Self {
            head: format!("{}.{}({})", connector.identifier(), tool.identifier(), heads.join(", ")),
            doc: format!("{effect} {}\n{arguments}", escaped(&tool.description)).trim_end().into(),
            parameters: Some(parameters),
            ..Self::new(&tool.identifier(), ItemKind::METHOD)
        }
    }

    /// The declaration and the documentation, as Markdown.
    pub(crate) fn described(&self) -> String {
        let head = if self.head.is_empty() { String::new() } else { fenced(&self.head) };
        format!("{head}\n\n{}", self.doc).trim().into()
    }

    pub(crate) fn markdown(text: String) -> MarkupContent {
        MarkupContent { kind: MarkupKind::Markdown, value: text }
    }
}

/// A Markdown code block, with a fence that is longer than any run of backticks in the code.
fn fenced(code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}python\n{code}\n{fence}")
}

/// Escapes text from a script or a connector, so that Markdown finds no link, image, code or HTML in it.
pub(crate) fn escaped(text: &str) -> String {
    let escape = |character| "\\`[]<*".contains(character).then_some('\\').into_iter().chain([character]);
    text.chars().flat_map(escape).collect()
}
