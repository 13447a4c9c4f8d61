//! Compares each step with the catalog: its connector, its tool, its arguments and the write gates.
//!
//! A connector whose tools are not known gets one warning, and nothing else is said about it.

use foldhash::HashSet;
use lsc_stdlib::Data;
use lsc_stdlib::wording::listed;
use lsc_syntax::ast::Name;
use lsc_syntax::{Code, Diagnostic, Span};

use crate::catalog::{Catalog, ClosedGate, Connector, Gates, Tool, Unresolved};
use crate::guess::with_guess;
use crate::limits;
use crate::program::{ExprKind, Program};
use crate::step::{Query, Step, StepKind, ToolArguments, ToolName};

pub(crate) fn check(program: &Program, catalog: &Catalog, gates: Gates, diagnostics: &mut Vec<Diagnostic>) {
    let mut checker = ToolChecker { catalog, gates, diagnostics, warned: HashSet::default() };
    for step in &program.steps {
        match &step.kind {
            StepKind::Tool { tool, arguments } => checker.call(step, tool, arguments),
            StepKind::Query(query) => checker.query(query),
            StepKind::Ask(ask) => {
                ask.agent.iter().flat_map(|agent| &agent.tools).for_each(|tool| checker.agent_tool(tool))
            }
            StepKind::Request(_) => {}
        }
    }
}

/// Whether a name that the script does not define is taken for a connector that nothing describes.
pub(crate) fn may_be_connector(catalog: &Catalog, name: &str) -> bool {
    catalog.open && name.starts_with(char::is_uppercase)
}

struct ToolChecker<'a> {
    catalog: &'a Catalog,
    gates: Gates,
    diagnostics: &'a mut Vec<Diagnostic>,
    warned: HashSet<&'a str>,
}

impl<'a> ToolChecker<'a> {
    fn call(&mut self, step: &Step, name: &'a ToolName, arguments: &ToolArguments) {
        let Some((connector, tool)) = self.tool(name) else { return };
        if let Some(given) = given_arguments(step, arguments) {
            self.arguments(name, tool, &given);
        }
        if connector.only_reads(&tool.name) {
            return;
        }
        let (allow_updates, all) = match self.gates {
            Gates::None => return,
            Gates::App { allow_updates } => (allow_updates, false),
            Gates::All { allow_updates } => (allow_updates, true),
        };
        for gate in connector.closed_gates(allow_updates).filter(|gate| all || *gate == ClosedGate::App) {
            let message = format!("{name} changes data, but {}.", gate.reason(&connector.name));
            self.diagnostics.push(Diagnostic::error(Code::WriteGate, name.span, message).with_help(gate.remedy()));
        }
    }

    fn arguments(&mut self, name: &ToolName, tool: &Tool, given: &[Name<'_>]) {
        let before = self.diagnostics.len();
        if let Some(known) = tool.argument_names() {
            let unknown = given.iter().filter(|argument| !known.clone().any(|known| known == argument.text));
            for argument in unknown.take(limits::DIAGNOSTICS) {
                let message = tool.no_such_argument(&name.to_string(), argument.text);
                let error = Diagnostic::error(Code::ToolArguments, argument.span, message);
                self.diagnostics.push(with_guess(error, *argument, known.clone(), "Remove it, or use one of those."));
            }
        }
        let is_missing = |required: &&str| !given.iter().any(|argument| argument.text == *required);
        // A misspelt argument is missing too, and one error is enough.
        let is_guess = |required: &&str| {
            self.diagnostics[before..]
                .iter()
                .any(|error| error.fix.as_ref().is_some_and(|fix| fix.replacement == *required))
        };
        let missing: Vec<&str> = tool.required_arguments().filter(|name| is_missing(name) && !is_guess(name)).collect();
        if let Some(first) = missing.first() {
            let error =
                Diagnostic::error(Code::ToolArguments, name.span, format!("{name} needs {}.", listed(&missing)));
            self.diagnostics.push(error.with_help(format!("Add `{first}=…` to the call.")));
        }
    }

    fn agent_tool(&mut self, name: &'a ToolName) {
        if self.tool(name).is_some_and(|(connector, tool)| !connector.only_reads(&tool.name)) {
            let message = format!("An agent can only read, and {name} may change data.");
            let help = "Have the agent return what should change, and make the change in code. \
                        If the tool only reads, list it under the connector's `reads` in lsc.toml.";
            self.diagnostics.push(Diagnostic::error(Code::AgentWrite, name.span, message).with_help(help));
        }
    }

    fn query(&mut self, query: &'a Query) {
        let name = Name { span: query.span.first(query.connector.len()), text: &query.connector };
        if self.connector(name).is_some_and(|connector| !connector.takes_queries()) {
            let message = format!("{} is not a type of connector that `query` can read.", name.text);
            let help = format!("Call one of its tools instead: `rows = {}.tool(…)`.", name.text);
            self.diagnostics.push(Diagnostic::error(Code::InvalidQuery, query.span, message).with_help(help));
        }
    }

    fn tool(&mut self, name: &'a ToolName) -> Option<(&'a Connector, &'a Tool)> {
        let connector_name = Name { span: name.span.first(name.connector.len()), text: &name.connector };
        let connector = self.connector(connector_name)?;
        let Some(tools) = &connector.tools else {
            self.warn_of_no_catalog(connector_name);
            return None;
        };
        let tool = connector.tool(&name.tool);
        if tool.is_none() && self.diagnostics.len() <= limits::DIAGNOSTICS {
            let written = Name { span: name.span.last(name.tool.len()), text: &name.tool };
            let alike: Vec<_> =
                tools.iter().filter(|tool| tool.identifier() == name.tool).map(|tool| &tool.name).collect();
            if !alike.is_empty() {
                let message = format!("{name} could be any of the tools {}.", listed(alike));
                let help = "A script cannot tell them apart. One of them needs another name on the server.";
                self.diagnostics.push(Diagnostic::error(Code::UnknownTool, written.span, message).with_help(help));
                return None;
            }
            let error = Diagnostic::error(
                Code::UnknownTool,
                written.span,
                format!("{} has no tool {}.", name.connector, name.tool),
            );
            let known: Vec<String> = tools.iter().map(Tool::identifier).collect();
            let otherwise = choice_of_tools(name, &known);
            self.diagnostics.push(with_guess(error, written, known.iter().map(String::as_str), &otherwise));
        }
        Some((connector, tool?))
    }

    fn connector(&mut self, name: Name<'a>) -> Option<&'a Connector> {
        let error = |message: String| Diagnostic::error(Code::UnknownConnector, name.span, message);
        let error = match self.catalog.connector(name.text) {
            Ok(connector) => return Some(connector),
            Err(Unresolved::Unknown) if may_be_connector(self.catalog, name.text) => {
                self.warn_of_no_catalog(name);
                return None;
            }
            Err(Unresolved::Unknown) => {
                let known: Vec<String> = self.catalog.connectors.iter().map(Connector::identifier).collect();
                let otherwise = match known.is_empty() {
                    true => "Add it to lsc.toml or to the fixtures.".to_owned(),
                    false => format!("Add it to lsc.toml or to the fixtures, or use one of: {}.", listed(&known)),
                };
                let error = error(format!("There is no connector {}.", name.text));
                with_guess(error, name, known.iter().map(String::as_str), &otherwise)
            }
            Err(Unresolved::Ambiguous(names)) => error(format!("{} could be any of: {}.", name.text, listed(&names)))
                .with_help("Use the connector's own name, with `_` for each run of spaces and punctuation."),
        };
        self.diagnostics.push(error);
        None
    }

    fn warn_of_no_catalog(&mut self, name: Name<'a>) {
        if self.warned.insert(name.text) {
            let message = format!("The tools of {} are not known, so its calls are not checked.", name.text);
            let warning = Diagnostic::warning(Code::UnknownCatalog, name.span, message)
                .with_note("Until they are, each of its tools counts as a write when AI output is traced.")
                .with_help("Add it to lsc.toml and run `lsc lock`, or describe its tools and pass --fixtures FILE.");
            self.diagnostics.push(warning);
        }
    }
}

/// The names of a call's arguments, unless only the run can tell.
fn given_arguments<'a>(step: &'a Step, arguments: &'a ToolArguments) -> Option<Vec<Name<'a>>> {
    let entries = match arguments {
        ToolArguments::Named(named) => {
            return Some(named.iter().map(|it| Name { span: it.span, text: &it.name }).collect());
        }
        ToolArguments::Dict(operand) => match &step.operands[operand.0].kind {
            ExprKind::Dict(entries) => entries,
            _ => return None,
        },
    };
    let key_name = |key: &'a crate::program::Expr| match &key.kind {
        // Without its quotes, so that a fix keeps them.
        ExprKind::Literal(Data::Text(text)) if key.span.range().len() == text.len() + 2 => {
            Some(Name { span: Span { start: key.span.start + 1, end: key.span.end - 1 }, text })
        }
        _ => None,
    };
    entries.iter().map(|(key, _)| key_name(key)).collect()
}

/// Of many tools it names only those about the same thing, as `get_invoice` is for `void_invoice`.
fn choice_of_tools(name: &ToolName, known: &[String]) -> String {
    const READABLE: usize = 12;
    let subject = name.tool.rsplit('_').next().unwrap_or_default();
    let related: Vec<&String> = known.iter().filter(|tool| !subject.is_empty() && tool.contains(subject)).collect();
    match (known.len(), related.len()) {
        (0, _) => "It lists no tools. Check the connector's entry in lsc.toml or in the fixtures.".into(),
        (count, 1..=READABLE) if count > READABLE => format!("Of its {count} tools, try {}.", listed(related)),
        _ => format!("Call one of its tools: {}.", listed(known)),
    }
}
