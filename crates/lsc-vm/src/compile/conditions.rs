//! Tests that decide a jump, and the operators that stop early.

use lsc_check::Span;
use lsc_check::program::{Expr, ExprKind, UnaryOp};
use lsc_stdlib::CompareOp;

use super::{Compiler, Label, PointKind};
use crate::bytecode::{Instruction, Reg};

impl Compiler<'_> {
    /// Jumps when the truth of `condition` is `is`. No value is made, so there is no taint to carry.
    pub(super) fn jump_if(&mut self, condition: &Expr, is: bool, label: Label) {
        self.scoped(|compiler| match &condition.kind {
            ExprKind::Unary { op: UnaryOp::Not, operand } => compiler.jump_if(operand, !is, label),
            ExprKind::And(operands) | ExprKind::Or(operands) => {
                let (decides, after) = (matches!(condition.kind, ExprKind::Or(_)), compiler.label());
                for (position, operand) in operands.iter().enumerate() {
                    match position + 1 == operands.len() || decides == is {
                        true => compiler.jump_if(operand, is, label),
                        false => compiler.jump_if(operand, decides, after),
                    }
                }
                compiler.place(after);
            }
            ExprKind::Compare { first, rest } => {
                let after = compiler.label();
                compiler.links(first, rest, |compiler, span, op, [left, right], last| match last || !is {
                    true => compiler.jump_on_comparison(span, op, [left, right], is, label),
                    false => compiler.jump_on_comparison(span, op, [left, right], false, after),
                });
                compiler.place(after);
            }
            _ => {
                let value = compiler.value(condition);
                compiler.emit(condition.span, Instruction::JumpIf { is, value, jump: compiler.jump(label) });
            }
        });
    }

    /// Each comparison of a chain, with its operands evaluated once, and whether it is the last.
    fn links(
        &mut self,
        first: &Expr,
        rest: &[(CompareOp, Expr)],
        mut link: impl FnMut(&mut Self, Span, CompareOp, [Reg; 2], bool),
    ) {
        let (mut left, mut start) = (self.value(first), first.span);
        for (position, (op, operand)) in rest.iter().enumerate() {
            let is_searched = matches!(op, CompareOp::In | CompareOp::NotIn);
            let right = if is_searched { self.read_only(operand) } else { self.value(operand) };
            link(self, start.to(operand.span), *op, [left, right], position + 1 == rest.len());
            (left, start) = (right, operand.span);
        }
    }

    fn jump_on_comparison(&mut self, span: Span, op: CompareOp, [left, right]: [Reg; 2], holds: bool, label: Label) {
        use CompareOp::{GreaterOrEqual, IsNot, LessOrEqual, NotEqual, NotIn};
        let is = holds != matches!(op, NotEqual | NotIn | IsNot | LessOrEqual | GreaterOrEqual);
        let jump = self.jump(label);
        let instruction = match op {
            CompareOp::Equal | CompareOp::NotEqual => Instruction::JumpIfEqual { is, left, right, jump },
            CompareOp::In | CompareOp::NotIn => Instruction::JumpIfIn { is, item: left, container: right, jump },
            CompareOp::Is | CompareOp::IsNot => Instruction::JumpIfNone { is, value: left, jump },
            CompareOp::Less | CompareOp::GreaterOrEqual => Instruction::JumpIfLess { is, left, right, jump },
            CompareOp::Greater | CompareOp::LessOrEqual => Instruction::JumpIfGreater { is, left, right, jump },
        };
        self.emit(span, instruction);
    }

    pub(super) fn comparison(&mut self, first: &Expr, rest: &[(CompareOp, Expr)], to: Reg) {
        let (end, so_far) = (self.label(), self.temporary());
        self.links(first, rest, |compiler, span, op, [left, right], last| {
            compiler.emit(span, Instruction::Compare { op, to: if last { to } else { so_far }, left, right });
            if !last {
                compiler.emit(span, Instruction::MoveIf { is: false, to, from: so_far, jump: compiler.jump(end) });
            }
        });
        self.place(end);
    }

    /// `and` and `or`: the first operand whose truth is `decides`, or else the last.
    pub(super) fn first_deciding(&mut self, operands: &[Expr], decides: bool, to: Reg) {
        let Some((last, earlier)) = operands.split_last() else { return };
        let end = self.label();
        for operand in earlier {
            let from = self.scoped(|compiler| compiler.value(operand));
            self.emit(operand.span, Instruction::MoveIf { is: decides, to, from, jump: self.jump(end) });
        }
        self.value_into(last, to);
        self.place(end);
    }

    pub(super) fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, to: Reg) {
        let (other, end) = (self.label(), self.label());
        self.jump_if(condition, false, other);
        self.branch(PointKind::True, condition.span, |compiler| compiler.value_into(then, to));
        self.jump_to(then.span, end);
        self.place(other);
        self.branch(PointKind::False, condition.span, |compiler| compiler.value_into(otherwise, to));
        self.place(end);
    }
}
