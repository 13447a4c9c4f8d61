//! What a script can do outside itself, read from its source: the list that an approver is shown.

use lsc_stdlib::wording::one_line;
use lsc_stdlib::{Flow, settings};
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::children::statements_in;
use crate::program::{Argument, Expr, ExprKind, Program, StmtKind};
use crate::step::{RequestKind, Setting, Step, StepKind};

/// Something that a script can do outside itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// What sort of thing it is.
    pub kind: EffectKind,
    /// Where the script does it.
    pub line: u32,
    /// The tool, the object queried, the AI step, the request, or the call of `trust` as it is written.
    pub what: String,
}

/// The sorts of [`Effect`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Hash)]
#[serde(rename_all = "snake_case")]
pub enum EffectKind {
    /// A query, or a tool that only reads.
    Read,
    /// A tool that may change data.
    Write,
    /// An `ask` or an `agent`.
    Ai,
    /// A request to a person.
    Person,
    /// A call of `trust`, which lets AI output reach a write on the author's word alone.
    Trust,
}

/// In the order of their lines.
pub fn effects(program: &Program, catalog: &Catalog) -> Vec<Effect> {
    let effect = |kind, span, what| Effect { kind, line: program.source.line_of(span), what };
    let of_steps = program
        .steps
        .iter()
        .flat_map(|step| of_step(step, program, catalog).into_iter().map(|(kind, what)| effect(kind, step.span, what)));
    let written = |call: &Expr| one_line(program.source.slice(call.span));
    let of_trusts = trusts(program).into_iter().map(|call| effect(EffectKind::Trust, call.span, written(call)));
    let mut effects: Vec<Effect> = of_steps.chain(of_trusts).collect();
    effects.sort_by_key(|effect| effect.line);
    effects
}

fn of_step(step: &Step, program: &Program, catalog: &Catalog) -> Vec<(EffectKind, String)> {
    let shown = |setting: &Option<Setting>, usual: &str| match setting {
        Some(Setting::Literal(value)) => value.as_text().unwrap_or(usual).into(),
        Some(Setting::Param(name)) => format!("params.{name}"),
        None => String::from(usual),
    };
    match &step.kind {
        StepKind::Tool { tool, .. } => {
            let kind = if catalog.is_write(&tool.connector, &tool.tool) { EffectKind::Write } else { EffectKind::Read };
            vec![(kind, tool.to_string())]
        }
        StepKind::Query(query) => vec![(EffectKind::Read, format!("{}.{}", query.connector, query.object))],
        StepKind::Ask(ask) => {
            let name = if ask.agent.is_some() { "agent" } else { "ask" };
            let model = shown(&ask.model, &settings::ModelTier::default().to_string());
            let asked = (EffectKind::Ai, format!("{name} for {}, model {model}", program.shapes[ask.shape].name));
            let tools = ask.agent.iter().flat_map(|agent| &agent.tools);
            [asked].into_iter().chain(tools.map(|tool| (EffectKind::Read, format!("{tool}, by an agent")))).collect()
        }
        StepKind::Request(request) => {
            let name = match request.kind {
                RequestKind::Confirm => "request_confirm",
                RequestKind::Choose { many: false, .. } => "request_choose",
                RequestKind::Choose { many: true, .. } => "request_choose_many",
                RequestKind::Input(_) => "request_input",
                RequestKind::Approve(_) => "approve",
            };
            vec![(EffectKind::Person, format!("{name}, by {}", shown(&request.by, settings::DEFAULT_BY)))]
        }
    }
}

/// The calls that clear a value without a check. Each is the whole value of an assignment.
fn trusts(program: &Program) -> Vec<&Expr> {
    let accepts_any_text = |argument: &Argument| matches!(argument.value.kind, ExprKind::Pattern(id) if program.patterns[id.0].accepts_any_text());
    let is_trust = |call: &&Expr| match &call.kind {
        ExprKind::Builtin { builtin, arguments, .. } => {
            builtin.flow == Flow::ClearedCopy || builtin.flow == Flow::Cleared && arguments.iter().any(accepts_any_text)
        }
        _ => false,
    };
    let statements = program.helpers.iter().chain([&program.run]).flat_map(|function| statements_in(&function.body));
    let values =
        statements.filter_map(|it| if let StmtKind::Assign { value, .. } = &it.kind { Some(value) } else { None });
    values.filter(is_trust).collect()
}
