//! Finds the inputs that a script tests for a blank. It expects one there, so a person may leave those out.

use lsc_stdlib::{CompareOp, Data, FieldType};

use crate::children::{Child, statements_in};
use crate::program::{Expr, ExprKind, Function, Input, LocalId, Program, Stmt, StmtKind, Target, UnaryOp};

/// Bounds the recursion. A test that lies further down is not found.
const DEEPEST_CALL: usize = 8;

/// For each parameter of `run`, whether the script tests it for a blank, there or in a helper that it is handed to.
pub fn tested_inputs(program: &Program) -> Vec<bool> {
    let mut search = Search { program, helpers: vec![None; program.helpers.len()], depth: 0 };
    let tests = search.tests_in(&program.run);
    let is_tested = |(input, test): (&Input, Test)| match input {
        // `if post:` asks whether the answer was Yes.
        Input::Named(Some(FieldType::Bool)) => test == Test::ForNone,
        _ => test != Test::Untested,
    };
    program.inputs.iter().zip(tests).map(is_tested).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Test {
    Untested,
    ForTruth,
    ForNone,
}

struct Search<'p> {
    program: &'p Program,
    /// The tests of each helper's variables, once they are known.
    helpers: Vec<Option<Vec<Test>>>,
    /// How many calls of helpers it has followed to get here.
    depth: usize,
}

impl Search<'_> {
    /// The clearest test of each of the function's variables.
    fn tests_in(&mut self, function: &Function) -> Vec<Test> {
        let mut tests = vec![Test::Untested; function.locals.len()];
        let statements: Vec<&Stmt> = statements_in(&function.body).collect();
        // From the end, so that the tests of a second name are known where it is assigned.
        for statement in statements.into_iter().rev() {
            let mut found: Vec<(&Expr, Test)> = Vec::new();
            let mut parts = statement.parts(self.program);
            match &statement.kind {
                StmtKind::If { branches, .. } => {
                    found.extend(branches.iter().map(|it| (&it.condition, Test::ForTruth)))
                }
                StmtKind::Assign { target: Target::Local(name), value } => found.push((value, tests[name.0])),
                // An `assert` refuses a blank, unless it offers another way to hold.
                StmtKind::Assert { condition, .. } => parts = alternatives_in(condition),
                _ => {}
            }
            for part in parts {
                part.walk(&mut |child| {
                    if let Child::Expr(expr) = child {
                        found.extend(self.tested_by(expr));
                    }
                });
            }
            for (expr, test) in found {
                deciding_names(expr).into_iter().for_each(|name| tests[name.0] = tests[name.0].max(test));
            }
        }
        tests
    }

    /// The operands that this expression tests.
    fn tested_by<'e>(&mut self, expr: &'e Expr) -> Vec<(&'e Expr, Test)> {
        let for_truth = |operand: &'e Expr| (operand, Test::ForTruth);
        match &expr.kind {
            ExprKind::Unary { op: UnaryOp::Not, operand } => vec![for_truth(operand)],
            ExprKind::Conditional { condition, .. } => vec![for_truth(condition)],
            ExprKind::And(operands) | ExprKind::Or(operands) => operands.iter().rev().skip(1).map(for_truth).collect(),
            ExprKind::Comprehension(it) => {
                it.clauses.iter().flat_map(|clause| &clause.filters).map(for_truth).collect()
            }
            ExprKind::Compare { first, rest } => match &rest[..] {
                [(_, other)] if is_none(first) => vec![(other, Test::ForNone)],
                [(CompareOp::In | CompareOp::NotIn, Expr { kind: ExprKind::List(all) | ExprKind::Tuple(all), .. })]
                    if all.iter().any(is_none) =>
                {
                    vec![(first, Test::ForNone)]
                }
                [(_, other)] if is_none(other) => vec![(first, Test::ForNone)],
                _ => Vec::new(),
            },
            ExprKind::Builtin { builtin, arguments, .. } if matches!(builtin.name(), "bool" | "isinstance") => {
                arguments.iter().map(|argument| for_truth(&argument.value)).collect()
            }
            ExprKind::Helper { id, arguments } => {
                if self.helpers[id.0].is_none() && self.depth < DEEPEST_CALL {
                    self.depth += 1;
                    self.helpers[id.0] = Some(self.tests_in(&self.program.helpers[id.0]));
                    self.depth -= 1;
                }
                let tests = self.helpers[id.0].as_deref().unwrap_or_default();
                arguments.iter().filter_map(|argument| Some((&argument.value, *tests.get(argument.slot)?))).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn is_none(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Literal(Data::None))
}

/// The variables whose value the expression may give as it is.
fn deciding_names(expr: &Expr) -> Vec<LocalId> {
    match &expr.kind {
        ExprKind::Local(name) => vec![*name],
        ExprKind::And(operands) | ExprKind::Or(operands) => operands.iter().flat_map(deciding_names).collect(),
        _ => Vec::new(),
    }
}

fn alternatives_in(condition: &Expr) -> Vec<Child<'_>> {
    match &condition.kind {
        ExprKind::And(operands) => operands.iter().flat_map(alternatives_in).collect(),
        ExprKind::Or(_) => vec![Child::Expr(condition)],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    #[test]
    fn an_input_may_be_blank_only_where_the_script_expects_that() {
        let helpers = "def dash(text):\n    return text or '-'\ndef loud(text):\n    return text.upper()\n";
        for (body, expected) in [
            ("return f'{a} {b}'", [false, false]),
            ("if a:\n        log(b)", [true, false]),
            ("if a and b:\n        log('both')", [true, true]),
            ("return a or b", [true, false]),
            ("return 1 if b is None else a", [false, true]),
            ("return [None != a, b in ('', None)]", [true, true]),
            ("return [a == '', not b]", [false, true]),
            ("return [n for n in a if b]", [false, true]),
            ("return [dash(a), loud(b)]", [true, false]),
            ("c = b\n    return c or 0", [false, true]),
            ("assert a and b is not None", [false, false]),
            ("assert a is None or a > b", [true, false]),
        ] {
            let source = Source::new("s.py", format!("{helpers}def run(a, b):\n    {body}\n"));
            assert_eq!(super::tested_inputs(&crate::resolve(source).program.unwrap()), expected, "{body}");
        }
        let source = Source::new("s.py", "def run(a: bool, b: bool):\n    return 1 if a or b is None else 2\n");
        assert_eq!(super::tested_inputs(&crate::resolve(source).program.unwrap()), [false, true]);
    }
}
