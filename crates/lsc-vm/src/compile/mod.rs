//! A checked program to bytecode. This file has the state and the bookkeeping; its siblings have the language.

mod assigned;
mod calls;
mod conditions;
mod coverage;
mod expressions;
mod loops;
mod statements;

use std::sync::Mutex;

use foldhash::HashMap;
use lsc_check::program::{Function, LocalId};
use lsc_check::{Program, Span};
use lsc_stdlib::{Builtin, Data, Fault, Heap, TICKS_PER_OPERATION, Value};

use self::assigned::Assigned;
pub use self::coverage::{Point, PointKind};
use crate::bytecode::{Code, Instruction, Jump, Place, Reg, Run};

#[derive(Debug)]
pub(crate) struct CompileError {
    pub(crate) span: Span,
    pub(crate) fault: Fault,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Optimised,
    /// Marks the points that a run reaches. It takes no short cut that it can do without, so that comparing the two
    /// modes tests those.
    Coverage,
}

/// Every register starts unset, so one that is never written stands for an argument that was left out.
const UNSET: Reg = Reg(0);

#[derive(Clone, Copy)]
struct Label(u32);

struct Compiler<'a> {
    program: &'a Program,
    code: Code,
    heap: Heap,
    literals: HashMap<Data, Reg>,
    constants: Vec<Reg>,
    /// The registers of each helper's locals.
    helper_locals: Vec<Vec<Reg>>,
    /// Each label's position, and the ticks before it.
    labels: Vec<(u32, i32)>,
    /// The size of the code when an operation was last counted.
    statement_start: usize,
    /// The first error. Compiling goes on after it, and the code is thrown away.
    error: Option<CompileError>,
    frame: Frame<'a>,
    mode: Mode,
    /// The innermost coverage point that encloses the code being compiled.
    within: Option<usize>,
}

/// The function that is being compiled.
struct Frame<'a> {
    function: &'a Function,
    is_run: bool,
    locals: Vec<Reg>,
    assigned: Assigned,
    /// Locals that are tested for a value, so a helper must forget them between calls.
    tested: Vec<Reg>,
    temporaries: Vec<Reg>,
    temporaries_in_use: usize,
    loops: Vec<loops::OpenLoop>,
    ticks: i32,
    /// How many calls have been compiled that could change a list.
    changes: usize,
}

pub(crate) fn compile(program: &Program, mode: Mode) -> Result<Code, CompileError> {
    let mut compiler = Compiler {
        program,
        code: Code { registers: vec![Value::UNSET], ..Code::default() },
        heap: Heap::default(),
        literals: HashMap::default(),
        constants: Vec::new(),
        helper_locals: Vec::new(),
        labels: Vec::new(),
        statement_start: 0,
        error: None,
        frame: Frame::new(&program.run, true, Vec::new()),
        mode,
        within: None,
    };
    compiler.constants =
        program.constants.iter().map(|constant| compiler.constant(&constant.value, constant.span)).collect();
    compiler.helper_locals = program.helpers.iter().map(|helper| compiler.locals_of(helper)).collect();
    compiler.code.variables = compiler.locals_of(&program.run);

    for local in lsc_check::answers::names_that_can_go_stale(program) {
        let register = compiler.register(Value::UNSET);
        compiler.code.origins.insert(local, register);
    }

    compiler.function(Frame::new(&program.run, true, compiler.code.variables.clone()));
    let helpers = program.helpers.iter().enumerate();
    let entries: Vec<u32> = helpers
        .map(|(id, helper)| compiler.function(Frame::new(helper, false, compiler.helper_locals[id].clone())))
        .collect();
    compiler.link(&entries)
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, is_run: bool, locals: Vec<Reg>) -> Self {
        Self {
            function,
            is_run,
            locals,
            assigned: Assigned::at_entry(function),
            tested: Vec::new(),
            temporaries: Vec::new(),
            temporaries_in_use: 0,
            loops: Vec::new(),
            ticks: 0,
            changes: 0,
        }
    }
}

impl<'a> Compiler<'a> {
    /// Gives the position of its entry.
    fn function(&mut self, frame: Frame<'a>) -> u32 {
        let (function, body) = (frame.function, self.label());
        self.frame = frame;
        let mut entry = self.position();
        self.place(body);
        match self.frame.is_run {
            true => self.block(&function.body),
            false => self.branch(PointKind::Helper, function.span, |compiler| compiler.block(&function.body)),
        }
        self.leave(None, function.span);
        self.end_statement();
        if !self.frame.is_run && !self.frame.tested.is_empty() {
            entry = self.position();
            self.frame.ticks = 0;
            for local in std::mem::take(&mut self.frame.tested) {
                self.emit(function.span, Instruction::Move { to: local, from: UNSET });
            }
            self.jump_to(function.span, body);
        }
        entry as u32
    }

    /// Replaces labels and helpers' numbers with positions.
    fn link(mut self, entries: &[u32]) -> Result<Code, CompileError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let resolve = |jump: &mut Jump| {
            let (target, ticks_before) = self.labels[jump.target as usize];
            *jump = Jump { target, ticks: jump.ticks - ticks_before };
        };
        for instruction in &mut self.code.instructions {
            if let Instruction::Enter { entry, .. } = instruction {
                *entry = entries[*entry as usize];
            }
            instruction.jump_mut().map(resolve);
        }
        self.code.steps.iter_mut().flat_map(|step| &mut step.handlers).for_each(|handler| resolve(&mut handler.jump));
        self.code.steps.sort_by_key(|step| step.id);
        let padded = self.code.instructions.len().next_power_of_two();
        self.code.instructions.resize(padded, Instruction::Finish { from: UNSET });
        self.heap.assume_all_live();
        Ok(Code { heap: Mutex::new(self.heap), ..self.code })
    }

    fn optimises(&self) -> bool {
        self.mode == Mode::Optimised
    }

    fn fail(&mut self, span: Span, fault: Fault) {
        self.error.get_or_insert(CompileError { span, fault });
    }

    fn register(&mut self, initial: Value) -> Reg {
        let Ok(number) = u16::try_from(self.code.registers.len()) else {
            let fault = Fault::at_most(
                "A script has",
                u16::MAX.into(),
                "names, different literals and values being worked out at once",
            );
            self.fail(self.frame.function.span, fault.with_help("Move long tables into constants."));
            return UNSET;
        };
        self.code.registers.push(initial);
        Reg(number)
    }

    /// Consecutive, so that a call can fill the parameters in one sweep.
    fn locals_of(&mut self, function: &Function) -> Vec<Reg> {
        function.locals.iter().map(|_| self.register(Value::UNSET)).collect()
    }

    fn constant(&mut self, data: &Data, span: Span) -> Reg {
        let value = self.heap.import(data).unwrap_or_else(|fault| {
            self.fail(span, fault);
            Value::NONE
        });
        self.heap.freeze(value);
        self.register(value)
    }

    fn literal(&mut self, data: &Data) -> Reg {
        if let Some(known) = self.literals.get(data) {
            return *known;
        }
        let register = self.constant(data, self.frame.function.span);
        self.literals.insert(data.clone(), register);
        register
    }

    /// A literal name in a register that no other place has.
    fn field_name(&mut self, name: &str) -> Reg {
        let shared = self.literal(&name.into());
        self.register(self.code.registers[usize::from(shared.0)])
    }

    fn whole_literal(&mut self, whole: i64) -> Reg {
        self.literal(&Data::Number(lsc_stdlib::Number::whole(whole)))
    }

    fn local(&self, id: LocalId) -> Reg {
        self.frame.locals[id.0]
    }

    /// Its register in [`Code::origins`].
    fn origin_of(&self, local: LocalId) -> Option<Reg> {
        self.code.origins.get(&local).copied().filter(|_| self.frame.is_run)
    }

    /// Notes that something other than a step has given the variable a value.
    fn assigned(&mut self, local: LocalId, span: Span) {
        self.frame.assigned.add(local);
        if let Some(origin) = self.origin_of(local) {
            let place = self.whole_literal(span.start.into());
            self.emit_move(span, origin, place);
        }
    }

    /// Free again when the enclosing [`Compiler::scoped`] ends.
    fn temporary(&mut self) -> Reg {
        if self.frame.temporaries_in_use == self.frame.temporaries.len() {
            let register = self.register(Value::UNSET);
            self.frame.temporaries.push(register);
        }
        self.frame.temporaries_in_use += 1;
        self.frame.temporaries[self.frame.temporaries_in_use - 1]
    }

    fn scoped<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let in_use = self.frame.temporaries_in_use;
        let result = compile(self);
        self.frame.temporaries_in_use = in_use;
        result
    }

    fn operands(&mut self, registers: impl IntoIterator<Item = Reg>) -> Run {
        let start = self.code.operands.len() as u32;
        self.code.operands.extend(registers);
        Run { start, end: self.code.operands.len() as u32 }
    }

    fn builtin(&mut self, builtin: &'static Builtin) -> u16 {
        let builtins = &mut self.code.builtins;
        let known = builtins.iter().position(|known| std::ptr::eq(*known, builtin));
        known.unwrap_or_else(|| {
            builtins.push(builtin);
            builtins.len() - 1
        }) as u16
    }

    fn position(&self) -> usize {
        self.code.instructions.len()
    }

    fn emit(&mut self, span: Span, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code.places.push(Place { span, ticks: self.frame.ticks });
    }

    fn emit_move(&mut self, span: Span, to: Reg, from: Reg) {
        if to != from {
            self.emit(span, Instruction::Move { to, from });
        }
    }

    fn count_operation(&mut self) {
        self.end_statement();
        self.frame.ticks += TICKS_PER_OPERATION as i32;
    }

    fn end_statement(&mut self) {
        let size = self.code.instructions.len() + self.code.operands.len() + self.code.pieces.len();
        let length = size - std::mem::replace(&mut self.statement_start, size);
        self.code.longest_statement = self.code.longest_statement.max(length);
    }

    fn label(&mut self) -> Label {
        self.labels.push((0, 0));
        Label(self.labels.len() as u32 - 1)
    }

    fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = (self.position() as u32, self.frame.ticks);
    }

    /// A jump from here, to be finished by [`Compiler::link`].
    fn jump(&self, label: Label) -> Jump {
        Jump { target: label.0, ticks: self.frame.ticks }
    }

    fn jump_to(&mut self, span: Span, label: Label) {
        self.emit(span, Instruction::Jump { jump: self.jump(label) });
    }
}
