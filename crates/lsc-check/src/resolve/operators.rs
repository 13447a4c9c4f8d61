//! Resolves operators, and reports the uses of them that are wrong whatever the data.

use lsc_stdlib::{BinaryOp, CompareOp, Data};
use lsc_syntax::ast;
use lsc_syntax::{Code, Diagnostic};

use super::Resolver;
use crate::program::{ExprKind, UnaryOp};

impl<'s> Resolver<'s> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: ast::Expr<'s>) -> ExprKind {
        let operand = self.expr(operand);
        match (op, &operand.kind) {
            (UnaryOp::Minus, ExprKind::Literal(Data::Number(number))) => ExprKind::Literal(Data::Number(-*number)),
            _ => ExprKind::Unary { op, operand: Box::new(operand) },
        }
    }

    pub(super) fn binary(&mut self, first: ast::Expr<'s>, rest: Vec<(BinaryOp, ast::Expr<'s>)>) -> ExprKind {
        for (index, (op, right)) in rest.iter().enumerate() {
            // Only the first operator has a left operand that is written out.
            let left = Some(&first).filter(|_| index == 0);
            if let Some(diagnostic) = misused(left, *op, right) {
                self.report(diagnostic);
            }
        }
        let first = self.boxed(first);
        let rest = rest.into_iter().map(|(op, operand)| (op, self.expr(operand))).collect();
        ExprKind::Binary { first, rest }
    }

    pub(super) fn compare(&mut self, first: ast::Expr<'s>, rest: Vec<(CompareOp, ast::Expr<'s>)>) -> ExprKind {
        let first = self.boxed(first);
        let rest = rest.into_iter().map(|(op, operand)| (op, self.expr(operand))).collect();
        ExprKind::Compare { first, rest }
    }
}

fn misused(left: Option<&ast::Expr<'_>>, op: BinaryOp, right: &ast::Expr<'_>) -> Option<Diagnostic> {
    let is_text = |side: &&ast::Expr<'_>| matches!(side.kind, ast::ExprKind::Text(_) | ast::ExprKind::Template(_));
    let is_list = |side: &&ast::Expr<'_>| matches!(side.kind, ast::ExprKind::List(_) | ast::ExprKind::Tuple(_));
    let sides = || left.into_iter().chain([right]);
    let span = left.unwrap_or(right).span.to(right.span);
    let (diagnostic, help) = match op {
        BinaryOp::Multiply if sides().any(|side| is_text(&side)) => (
            Diagnostic::error(Code::TextRepeat, span, "Text cannot be multiplied."),
            "Write the text out, or repeat it with `\"\".join(\"-\" for i in range(n))`.",
        ),
        BinaryOp::Multiply if sides().any(|side| is_list(&side)) => (
            Diagnostic::warning(Code::CertainFailure, span, "A list cannot be multiplied, so this stops the run."),
            "Write a comprehension: `[0 for i in range(n)]`.",
        ),
        BinaryOp::Remainder if left.filter(is_text).is_some() => (
            Diagnostic::warning(
                Code::CertainFailure,
                span,
                "`%` does not put values into text, so this stops the run.",
            ),
            "Write an f-string: `f\"Total: {total}\"`.",
        ),
        _ => return None,
    };
    Some(diagnostic.with_help(help))
}
