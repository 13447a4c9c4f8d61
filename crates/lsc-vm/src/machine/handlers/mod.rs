//! What the instructions do outside the dispatch loop.
//!
//! A handler reads and writes the registers itself, and is never inlined, so that the loop only passes their numbers.

mod calls;
mod containers;
mod loops;
mod operators;

use lsc_check::Program;
use lsc_stdlib::{Fault, Observer, RegisterFile, Result, Value};

use super::Machine;
use crate::bytecode::{Code, Reg};

/// Stores a result unless it is an error.
#[inline(always)]
fn put(r: &mut RegisterFile, to: Reg, result: Result<Value>) -> Result<()> {
    result.map(|value| r.set(to, value))
}

#[inline(always)]
fn gather(r: &RegisterFile, operands: &[Reg]) -> impl ExactSizeIterator<Item = Value> {
    operands.iter().map(|operand| r.get(*operand))
}

impl Machine {
    /// The observer, at the instruction in hand, and the heap that it looks at.
    #[inline(always)]
    fn observing(&mut self) -> (&mut Observer, &mut lsc_stdlib::Heap) {
        (self.context.observer.at(self.position), &mut self.heap)
    }

    /// `origin` is the place of the step whose failure took the variable's value, if one did.
    #[cold]
    pub(super) fn no_value(&self, program: &Program, code: &Code, origin: Value) -> Fault {
        let name = program.source.slice(code.places[self.position].span);
        match program.steps.iter().find(|step| origin.as_int() == Some(step.span.start.into())) {
            Some(step) => Fault::mistake(format!(
                "{name} has no value: the step at line {} failed, and its value from an earlier pass is not kept.",
                program.source.line_of(step.span)
            ))
            .with_help(format!(
                "In the except, skip this item with `continue`, or give {name} a value. To keep the last answer that \
             came, copy it to another name after the `try`."
            )),
            None => Fault::mistake(format!("{name} has no value yet.")).with_help(
                "The line that sets it has not run, or its step failed. Give it a value on every path to here.",
            ),
        }
    }
}
