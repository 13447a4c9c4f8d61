//! The register machine: it computes until `run` reaches a step, returns or fails.

mod context;
mod dispatch;
mod handlers;

use std::ops::{Index, IndexMut};
use std::sync::PoisonError;

use lsc_check::Program;
use lsc_stdlib::{Context, Fault, FaultKind, FieldCache, Heap, Value};

use crate::bytecode::{Code, Instruction, Jump, Reg};

#[derive(Debug)]
pub(crate) struct Machine {
    pub(crate) heap: Heap,
    pub(crate) context: Context,
    pub(crate) registers: Vec<Value>,
    /// The instruction to run next, or the one at which the machine stopped.
    pub(crate) position: usize,
    /// What a step keeps between its calls: the rows of a query so far, and the taint of its arguments.
    /// Nothing is collected during a step, and no step that uses it can pause.
    pub(crate) scratch: Value,
    pub(crate) callers: Vec<Caller>,
    fields: FieldCache,
    /// The instruction that ran out of memory and was retried after a garbage collection.
    retried: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller {
    pub(crate) position: u32,
    pub(crate) result: Reg,
}

pub(crate) enum Stop {
    Step(usize),
    Returned(Value),
    /// Its message is unset when the `assert` has none.
    AssertionFailed(Value),
}

impl Machine {
    pub(crate) fn new(code: &Code, context: Context) -> Self {
        Self {
            heap: code.heap.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            context,
            registers: code.registers.clone(),
            position: 0,
            scratch: Value::NONE,
            callers: Vec::new(),
            fields: FieldCache::default(),
            retried: None,
        }
    }

    /// The same values at the same place, with a log and an observer of its own.
    pub(crate) fn copy(&self, context: Context) -> Self {
        let (registers, callers) = (self.registers.clone(), self.callers.clone());
        Self { heap: self.heap.clone(), context, registers, callers, fields: self.fields.clone(), ..*self }
    }

    /// `instructions` are those of `code`. A look-ahead replaces some of them, so that the machine stops there.
    pub(crate) fn run(&mut self, program: &Program, code: &Code, instructions: &[Instruction]) -> Result<Stop, Fault> {
        loop {
            match self.dispatch(program, code, instructions) {
                Err(fault) if fault.kind() == FaultKind::Memory && self.retried != Some(self.position) => {
                    self.retried = Some(self.position);
                    self.heap.collect_all(&self.registers);
                }
                stopped => return stopped,
            }
        }
    }

    /// The cost of the statements that have run but that no jump has added to the meter yet.
    pub(crate) fn uncounted_ticks(&self, code: &Code) -> i64 {
        self.call_stack().map(|position| i64::from(code.places[position].ticks)).sum()
    }

    /// The current instruction, then each call that led to it.
    fn call_stack(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.position).chain(self.callers.iter().rev().map(|caller| caller.position as usize))
    }

    pub(crate) fn take(&mut self, jump: Jump) {
        self.heap.meter.add(jump.ticks.into());
        self.position = jump.target as usize;
    }
}

impl Index<Reg> for Machine {
    type Output = Value;

    fn index(&self, register: Reg) -> &Value {
        &self.registers[usize::from(register.0)]
    }
}

impl IndexMut<Reg> for Machine {
    fn index_mut(&mut self, register: Reg) -> &mut Value {
        &mut self.registers[usize::from(register.0)]
    }
}
