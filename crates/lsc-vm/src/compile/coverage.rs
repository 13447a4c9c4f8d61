//! Marks the steps and branches that a run reaches, in code that is compiled for tests.
//!
//! A mark is a plain move into a register of its own, so the machine knows nothing of it and it costs no operation.
//! Any other code has no marks.

use lsc_check::Span;
use lsc_stdlib::{Data, Value};

use super::Compiler;
use crate::bytecode::Instruction;

/// A place that a run may or may not reach. The points depend only on the script's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub kind: PointKind,
    pub span: Span,
    /// The position of the point that a run must pass on its way here.
    pub within: Option<usize>,
}

/// What happens at a point, to the code at its span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointKind {
    Step,
    /// The condition of an `if`, an `elif` or an `a if c else b`.
    True,
    False,
    /// What a `for` goes through has an item.
    Loop,
    Handler,
    Helper,
}

impl Compiler<'_> {
    /// The code that follows is within this point, until the enclosing [`Compiler::branch`] ends.
    pub(super) fn mark(&mut self, kind: PointKind, span: Span) {
        if !self.optimises() {
            let (to, from) = (self.register(Value::UNSET), self.literal(&Data::Bool(true)));
            self.emit(span, Instruction::Move { to, from });
            let within = self.within.replace(self.code.points.len());
            self.code.points.push((Point { kind, span, within }, to));
        }
    }

    pub(super) fn branch(&mut self, kind: PointKind, span: Span, compile: impl FnOnce(&mut Self)) {
        let outer = self.within;
        self.mark(kind, span);
        compile(self);
        self.within = outer;
    }
}
