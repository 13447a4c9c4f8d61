//! `ask` and `agent`: the prompt, the tools, the examples, and the warnings about them.

use lsc_stdlib::wording::spaced;
use lsc_stdlib::{Data, FieldType, ShapeId};
use lsc_syntax::ast;
use lsc_syntax::{Code, Diagnostic, Span};

use super::{StepParts, is_never_a_dict, query, settings};
use crate::program::{ConstantId, TemplatePart};
use crate::resolve::Resolver;
use crate::resolve::scope::Meaning;
use crate::step::{Agent, Ask, Operand, PromptPart, ToolName};

const AMOUNT_WORDS: [&str; 13] = [
    "amount", "amt", "balance", "cost", "discount", "fee", "price", "revenue", "subtotal", "sum", "tax", "total", "vat",
];

impl<'s> Resolver<'s> {
    pub(super) fn ask(&mut self, parts: &mut StepParts<'s>) -> Option<Ask> {
        let (_, written) = parts.next()?;
        let shape = self.step_shape(&written, parts.name);
        let (mut prompt, mut data, mut examples, mut tools) = (Vec::new(), None, None, Vec::new());
        let (mut model, mut min_confidence, mut limit, mut retries, mut steps) = (None, None, None, None, None);
        while let Some((parameter, value)) = parts.next() {
            match parameter {
                "prompt" => prompt = self.prompt(parts, value),
                "data" => data = Some(self.data(parts, value)),
                "examples" => examples = self.examples(&value, shape),
                "tools" => tools = self.tools(&value),
                "model" => model = Some(self.setting(parameter, value)),
                "limit" => limit = Some(self.setting(parameter, value)),
                "retries" => retries = Some(self.setting(parameter, value)),
                "steps" => steps = Some(self.setting(parameter, value)),
                "min_confidence" => {
                    shape.inspect(|&shape| self.check_has_confidence(value.span, shape));
                    min_confidence = Some(self.setting(parameter, value));
                }
                _ => {
                    let warning = Diagnostic::warning(
                        Code::CacheIgnored,
                        value.span,
                        "cache= is ignored: the AI is asked every time.",
                    );
                    self.report(warning.with_help("Remove it. To reuse an answer, keep it in a dict."));
                }
            }
        }
        let agent = steps.map(|steps| Agent { tools, steps });
        if agent.is_none() {
            if limit.is_none() && self.scope.loop_depth > 0 {
                let warning = Diagnostic::warning(
                    Code::UnlimitedAsk,
                    parts.name.span,
                    "This `ask` is in a loop and has no limit=.",
                );
                self.report(warning.with_help("Add a cap in US dollars for each item, such as `limit=0.05`."));
            }
            self.warn_of_amounts(parts.name.span, shape?);
        }
        Some(Ask { shape: shape?, prompt, data, model, min_confidence, limit, retries, examples, agent })
    }

    fn prompt(&mut self, parts: &mut StepParts<'s>, written: ast::Expr<'s>) -> Vec<PromptPart> {
        let part = |part| match part {
            TemplatePart::Text(text) => PromptPart::Text(text),
            TemplatePart::Value { value, format } => PromptPart::Value { value: parts.add(value), format },
        };
        match written.kind {
            ast::ExprKind::Text(text) => vec![PromptPart::Text(text)],
            ast::ExprKind::Template(template) => self.template(template).into_iter().map(part).collect(),
            _ => {
                let message = "A prompt is written out in the call, so that no value can become an instruction.";
                let help = "Write a string or an f-string here, and pass values in its `{…}` or with `data=`.";
                self.refuse_form(&written, Code::NotWrittenOut, message, help);
                Vec::new()
            }
        }
    }

    fn data(&mut self, parts: &mut StepParts<'s>, written: ast::Expr<'s>) -> Operand {
        if is_never_a_dict(&written) {
            let error =
                Diagnostic::error(Code::Arguments, written.span, "data= is a dict, with a name for each value.");
            self.report(error.with_help("Write `data={\"name\": value}`."));
        }
        self.operand(parts, written)
    }

    fn tools(&mut self, written: &ast::Expr<'s>) -> Vec<ToolName> {
        const HELP: &str = "List them in the call, without quotes or brackets of their own: `tools=[Connector.tool]`.";
        let (ast::ExprKind::List(items) | ast::ExprKind::Tuple(items)) = &written.kind else {
            self.refuse_form(written, Code::NotWrittenOut, "An agent's tools= is a list that is written out.", HELP);
            return Vec::new();
        };
        let mut tools = Vec::with_capacity(items.len());
        for item in items {
            if let Some((connector, tool)) = self.connector_member(item) {
                tools.push(ToolName { span: item.span, connector, tool });
            } else {
                self.refuse_form(item, Code::NotWrittenOut, "This is not a connector's tool.", HELP);
            }
        }
        tools
    }

    /// The two names of `Connector.name`.
    pub(super) fn connector_member(&self, written: &ast::Expr<'s>) -> Option<(String, String)> {
        let (connector, fields) = query::dotted(written)?;
        let ([member], Meaning::Unknown) = (&fields[..], self.meaning(connector)) else { return None };
        Some((connector.to_owned(), (*member).to_owned()))
    }

    fn check_has_confidence(&mut self, span: Span, id: ShapeId) {
        let shape = &self.shapes[id];
        let is_number = |kind: &FieldType| matches!(kind, FieldType::Float | FieldType::Int | FieldType::Any);
        if self.shape_facts[id.0].complete && !shape.field("confidence").is_some_and(|field| is_number(&field.kind)) {
            let message = format!("min_confidence= needs a number field named confidence in {}.", shape.name);
            self.report(settings::invalid(span, message, "Add `confidence: float = field(ge=0, le=1)` to the Shape."));
        } else if let Some(field) = shape.field("confidence")
            && [field.constraints.ge, field.constraints.le]
                .into_iter()
                .flatten()
                .any(|it| !lsc_stdlib::settings::is_confidence(it))
        {
            let message =
                format!("min_confidence= is from 0 to 1, and the confidence of {} has another range.", shape.name);
            self.report(settings::invalid(span, message, "Declare it as `confidence: float = field(ge=0, le=1)`."));
        }
    }

    fn examples(&mut self, written: &ast::Expr<'s>, shape: Option<ShapeId>) -> Option<ConstantId> {
        let Some(Meaning::Constant(id)) = written.as_name().map(|name| self.meaning(name.text)) else {
            let help = "Declare `EXAMPLES = [(input, {\"field\": value})]` at the top, and write `examples=EXAMPLES`.";
            self.refuse_form(written, Code::NotWrittenOut, "examples= takes the name of a constant.", help);
            return None;
        };
        let facts = &self.shape_facts[shape?.0];
        let extent = facts.extent.filter(|_| facts.complete && !self.refused_constants.contains(&id));
        let table = self.constants[id.0].span;
        if let Some(extent) = extent
            && self.checked_examples.insert((id, shape?))
            && self.spend(table, extent.cost_of(&self.constants[id.0].value))
            && let Err(message) = self.check_examples(&self.constants[id.0].value, shape?)
        {
            let error = Diagnostic::error(Code::InvalidExample, table, message).with_label(written.span, "used here");
            self.report(
                error.with_help("Write each example as `(input, {\"field\": value})`, with values that fit the Shape."),
            );
        }
        Some(id)
    }

    fn check_examples(&self, table: &Data, shape: ShapeId) -> Result<(), String> {
        let examples = table.as_items().ok_or("A table of examples is a list.")?;
        for (number, example) in (1..).zip(examples) {
            let Some([_, answer]) = example.as_items() else {
                return Err(format!("Example {number} is not a pair of an input and its answer."));
            };
            let unfit = |mismatch| format!("Example {number} does not fit {}: {mismatch}.", self.shapes[shape].name);
            self.shapes.check_example(shape, answer).map_err(unfit)?;
        }
        Ok(())
    }

    /// Warns once of each number field, at any depth, whose name suggests that the AI would compute it.
    fn warn_of_amounts(&mut self, step: Span, shape: ShapeId) {
        let mut waiting = vec![shape];
        while let Some(id) = waiting.pop() {
            if std::mem::replace(&mut self.shape_facts[id.0].searched, true) {
                continue;
            }
            for (field, span) in self.shapes[id].fields.iter().zip(&self.shape_facts[id.0].fields) {
                match innermost(&field.kind) {
                    FieldType::Shape(inner) => waiting.push(*inner),
                    FieldType::Int | FieldType::Float if names_an_amount(&field.name) => {
                        let message =
                            format!("{} looks like an amount, which the AI may copy but must not compute.", field.name);
                        let warning =
                            Diagnostic::warning(Code::AiAmount, *span, message).with_label(step, "asked for here");
                        self.diagnostics
                            .push(warning.with_help(
                                "Ask only for numbers that are in the data, and do the arithmetic in code.",
                            ));
                    }
                    _ => {}
                }
            }
        }
    }
}

fn innermost(mut kind: &FieldType) -> &FieldType {
    while let FieldType::List(item) | FieldType::Dict(item) = kind {
        kind = item;
    }
    kind
}

/// Looks at whole words, so that `tax_due` and `TotalAmt` are amounts and `taxi_rides` is not.
fn names_an_amount(name: &str) -> bool {
    let spaced = spaced(name).to_ascii_lowercase();
    let forms = |word| [Some(word), str::strip_suffix(word, 's'), str::strip_suffix(word, "es")];
    spaced
        .split(|letter: char| !letter.is_alphabetic())
        .flat_map(forms)
        .flatten()
        .any(|word| AMOUNT_WORDS.contains(&word))
}
