//! Variables, constants, helpers and Shapes that nothing uses, and values that are computed and dropped.
//!
//! A name that begins with `_` is unused on purpose. So may be a helper's parameter, a loop's variable or a part of a
//! pair. An input that is only ever tested for its truth is a flag, and needs a type.

use lsc_stdlib::{CompareOp, FieldType, ShapeId};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::constant_condition::CONSTANT_CONDITION;
use super::{Context, Rule};
use crate::program::{
    ConstantId, Expr, ExprKind, Function, HelperId, Input, LocalId, Program, Stmt, StmtKind, UnaryOp,
};
use crate::step::{Request, RequestKind, Step, StepKind};

pub(super) const RULE: Rule =
    Rule { codes: &[UNUSED_NAME, UNUSED_VALUE], statement: Some(check_discarded), ..Rule::NONE };

const UNUSED_NAME: Code = Code::Lint(&Lint {
    name: "unused-name",
    text: "A variable, input, constant, helper or Shape that nothing uses is either left over, or a sign that \
           another line uses the wrong name. A name that begins with `_` may stay unused.",
    wrong: "
def run(net: float):
    gross = net * 1.2
    return net",
    right: "
def run(net: float):
    gross = net * 1.2
    return gross",
});

const UNUSED_VALUE: Code = Code::Lint(&Lint {
    name: "unused-value",
    text: "A value on a line of its own is computed and then dropped. Only `append`, `extend`, `sort` and \
           `setdefault` change what they are called on.",
    wrong: "
def run(payee: str):
    payee.strip()
    return payee",
    right: "
def run(payee: str):
    payee = payee.strip()
    return payee",
});

pub(in crate::lints) struct Uses {
    constants: Vec<bool>,
    shapes: Vec<bool>,
    helpers: Vec<bool>,
    /// The variables of the function that is being visited.
    locals: Vec<LocalUse>,
    unused_variables: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Default)]
struct LocalUse {
    reads: usize,
    /// How many of those are the whole of a condition.
    tests: usize,
    /// The first statement that assigns to this name alone.
    assigned: Option<Span>,
}

impl Uses {
    pub(in crate::lints) fn new(program: &Program) -> Self {
        let mut uses = Self {
            constants: program.constants.iter().map(|it| it.is_used_in_declaration || it.name == "OUTPUT").collect(),
            shapes: vec![false; program.shapes.0.len()],
            helpers: vec![false; program.helpers.len()],
            locals: Vec::new(),
            unused_variables: Vec::new(),
        };
        let fields = program.shapes.0.iter().flat_map(|shape| &shape.fields).map(|field| &field.kind);
        let inputs = program.inputs.iter().filter_map(|input| match input {
            Input::Named(kind) => kind.as_ref(),
            Input::All | Input::Params => None,
        });
        fields.chain(inputs).filter_map(shape_in).chain(program.params).for_each(|shape| uses.shape(shape));
        uses
    }

    pub(in crate::lints) fn enter(&mut self, function: &Function) {
        self.locals.clear();
        self.locals.resize(function.locals.len(), LocalUse::default());
    }

    pub(in crate::lints) fn leave(&mut self, function: &Function) {
        for (local, usage) in function.locals.iter().zip(&self.locals).skip(function.parameter_count) {
            if let LocalUse { reads: 0, assigned: Some(statement), .. } = usage {
                let help = format!("Use it, or remove it. If it must stay, name it `_{}`.", local.name);
                self.unused_variables.extend(unused("variable", &local.name, statement.first(local.name.len()), help));
            }
        }
    }

    pub(in crate::lints) fn assign(&mut self, local: LocalId, statement: Span) {
        self.locals[local.0].assigned.get_or_insert(statement);
    }

    pub(in crate::lints) fn read(&mut self, local: LocalId) {
        self.locals[local.0].reads += 1;
    }

    pub(in crate::lints) fn condition(&mut self, condition: &Expr) {
        match &condition.kind {
            ExprKind::Local(local) => self.locals[local.0].tests += 1,
            ExprKind::And(operands) | ExprKind::Or(operands) => operands.iter().for_each(|it| self.condition(it)),
            ExprKind::Unary { op: UnaryOp::Not, operand } => self.condition(operand),
            _ => {}
        }
    }

    /// To be called when `run` has been visited.
    pub(in crate::lints) fn check_inputs(&mut self, program: &Program) {
        for ((input, local), usage) in program.inputs.iter().zip(&program.run.locals).zip(&self.locals) {
            match input {
                Input::Named(_) if usage.reads == 0 => self.unused_variables.extend(unused(
                    "input",
                    &local.name,
                    local.span,
                    "Use it, or remove it.".into(),
                )),
                Input::Named(None) if usage.reads == usage.tests && usage.assigned.is_none() => {
                    let message =
                        format!("Without a type, {} may arrive as text, and the text \"false\" is true.", local.name);
                    let warning = Diagnostic::warning(CONSTANT_CONDITION, local.span, message);
                    self.unused_variables.push(warning.with_help(format!("Write `{}: bool`.", local.name)));
                }
                _ => {}
            }
        }
    }

    pub(in crate::lints) fn constant(&mut self, constant: ConstantId) {
        self.constants[constant.0] = true;
    }

    pub(in crate::lints) fn shape(&mut self, shape: ShapeId) {
        self.shapes[shape.0] = true;
    }

    pub(in crate::lints) fn call(&mut self, helper: HelperId) {
        self.helpers[helper.0] = true;
    }

    pub(in crate::lints) fn report(self, program: &Program, warnings: &mut Vec<Diagnostic>) {
        warnings.extend(self.unused_variables);
        let constants = program.constants.iter().map(|it| ("constant", &it.name, it.span)).zip(self.constants);
        let helpers = program.helpers.iter().map(|it| ("helper", &it.name, it.span)).zip(self.helpers);
        let shapes = program.shapes.0.iter().zip(&program.shape_names).map(|(it, span)| ("Shape", &it.name, *span));
        for ((what, name, span), _) in constants.chain(helpers).chain(shapes.zip(self.shapes)).filter(|it| !it.1) {
            warnings.extend(unused(what, name, span, "Use it, or remove it.".to_owned()));
        }
    }
}

fn shape_in(kind: &FieldType) -> Option<ShapeId> {
    match kind {
        FieldType::Shape(shape) => Some(*shape),
        FieldType::List(inner) | FieldType::Dict(inner) => shape_in(inner),
        _ => None,
    }
}

fn unused(what: &str, name: &str, span: Span, help: String) -> Option<Diagnostic> {
    let warning = || Diagnostic::warning(UNUSED_NAME, span, format!("The {what} {name} is never used."));
    (!name.starts_with('_')).then(|| warning().with_help(help))
}

fn check_discarded(context: &Context<'_>, statements: &[Stmt]) -> Option<Diagnostic> {
    match &statements[0].kind {
        StmtKind::Expr(value) => discarded_value(value),
        StmtKind::Step { id, target: None, .. } => discarded_answer(&context.program.steps[id.0]),
        _ => None,
    }
}

fn discarded_value(value: &Expr) -> Option<Diagnostic> {
    let help = match &value.kind {
        ExprKind::Compare { rest, .. } if matches!(rest[..], [(CompareOp::Equal, _)]) => {
            "To assign, write `=`. To stop the run when the two differ, write `assert` before it.".to_owned()
        }
        ExprKind::Compare { .. } => "To stop the run when it is false, write `assert` before it.".to_owned(),
        ExprKind::Builtin { builtin, .. } if !builtin.changes_receiver() && !builtin.clears_taint() => {
            format!("`{}` gives a new value and changes nothing. Assign its result: `name = …`.", builtin.name())
        }
        ExprKind::Local(_)
        | ExprKind::Constant(_)
        | ExprKind::Field { .. }
        | ExprKind::Item { .. }
        | ExprKind::Slice(_)
        | ExprKind::Unary { .. }
        | ExprKind::Binary { .. }
        | ExprKind::Dict(_)
        | ExprKind::Record { .. } => "Assign it, `return` it, or remove it.".to_owned(),
        _ => return None,
    };
    Some(Diagnostic::warning(UNUSED_VALUE, value.span, "Nothing is done with this value.").with_help(help))
}

/// A No or a rejection ends the run, so those two need no name.
fn discarded_answer(step: &Step) -> Option<Diagnostic> {
    let StepKind::Request(Request { kind: RequestKind::Choose { .. } | RequestKind::Input(_), .. }) = step.kind else {
        return None;
    };
    let warning = Diagnostic::warning(UNUSED_VALUE, step.span, "Nothing is done with the person's answer.");
    Some(warning.with_help("Assign it, `answer = …`, and use `answer` from here on."))
}
