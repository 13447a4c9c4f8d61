//! Looks ahead on a copy of a run, past steps whose replies have not come.
//!
//! Such a reply is unknown, and so is all that is computed from it. Where a branch depends on an unknown value the copy
//! follows both paths, and joins them where they meet. A step is certain when every path that does not fail leads to it.
//!
//! Invariant: a value that the copy takes for known is the value that the run will have. The copy only predicts. What
//! is done with a step is up to the `plan` and `overlap` modules.

mod instructions;
mod objects;
mod path;

use std::time::Duration;

use foldhash::HashMap;
use lsc_check::step::{RequestKind, StepKind};
use lsc_stdlib::{Deadline, Fault, FaultKind, Heap};

use self::objects::Objects;
use self::path::Path;
use crate::bytecode::{Code, Instruction, Jump, Reg, StepSite};
use crate::error::{Problem, RunError};
use crate::machine::Stop;
use crate::run::{Outcome, Run, State};
use crate::script::Script;
use crate::steps::Progress;

/// Stands in for an instruction at which the machine is to stop.
const TRAP: Instruction = Instruction::Step { id: u32::MAX };
/// How many instructions are followed between two looks at the clock.
const STRIDE: usize = 256;

#[derive(Debug)]
pub(crate) struct Lookahead {
    /// Its machine has the registers and the position of the path in hand.
    pub(crate) run: Run,
    script: Script,
    path: Path,
    /// Whether the path in hand has failed, or has left the part of the script that is of interest.
    is_path_over: bool,
    others: Vec<path::Parked>,
    /// Whether a path has left, so that no later step is certain.
    has_left: bool,
    objects: Objects,
    /// By the register of its cursor, each loop whose number of passes is unknown.
    loops: HashMap<Reg, path::LoopHead>,
    /// The script's instructions, with a trap wherever no step of interest can follow.
    bounded: Vec<Instruction>,
    /// Nothing but traps. One instruction at a time is put in its place, and run.
    traps: Vec<Instruction>,
    /// The failure that every path has come to.
    pub(crate) error: Option<RunError>,
}

/// What a step means to whoever looks ahead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interest {
    Wanted,
    Passed,
    /// Nothing after it is wanted.
    Barrier,
}

/// The copy has used up its time, its memory or its operations.
#[derive(Debug)]
pub(crate) struct Exhausted;

/// The places in a script's code from which a wanted step can be reached.
#[derive(Debug)]
pub(crate) struct Region(Vec<bool>);

impl Region {
    pub(crate) fn new(code: &Code, interest: impl Fn(usize) -> Interest) -> Self {
        let mut inside = vec![false; code.instructions.len() + 1];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (position, mut instruction) in code.instructions.iter().copied().enumerate().rev() {
                let (next, at) = (inside[position + 1], |jump: &Jump| inside[jump.target as usize]);
                let is_inside = match instruction {
                    // A helper goes back to its caller. A path that fails is dropped there, and has not left.
                    Instruction::Return { .. } | Instruction::FailAssertion { .. } => true,
                    Instruction::Finish { .. } => false,
                    Instruction::Jump { jump } => at(&jump),
                    Instruction::Step { id } => match interest(id as usize) {
                        Interest::Wanted => true,
                        Interest::Passed => next || code.steps[id as usize].handlers.iter().any(|it| at(&it.jump)),
                        Interest::Barrier => false,
                    },
                    _ => next || instruction.jump_mut().is_some_and(|jump| at(jump)),
                };
                has_grown |= is_inside != std::mem::replace(&mut inside[position], is_inside);
            }
        }
        Self(inside)
    }

    /// Whether a wanted step can follow this one.
    pub(crate) fn follows(&self, site: &StepSite) -> bool {
        self.0[site.position + 1] || site.handlers.iter().any(|handler| self.0[handler.jump.target as usize])
    }
}

impl Lookahead {
    /// `copy` is from [`Run::copy`].
    pub(crate) fn new(copy: Run, region: &Region) -> Self {
        let script = copy.script.clone();
        let instructions = script.0.code.instructions.iter().zip(&region.0);
        Self {
            bounded: instructions.map(|(instruction, inside)| if *inside { *instruction } else { TRAP }).collect(),
            traps: vec![TRAP; script.0.code.instructions.len()],
            run: copy,
            script,
            path: Path::default(),
            is_path_over: false,
            others: Vec::new(),
            has_left: false,
            objects: Objects::default(),
            loops: HashMap::default(),
            error: None,
        }
    }

    /// From now on it may compute for so long.
    pub(crate) fn allow(&mut self, time: Duration) {
        let (clock, fault) = (self.run.clock.clone(), Fault::limit("Looking ahead has taken too long."));
        let at = clock.elapsed().saturating_add(time);
        self.run.machine.heap.meter.set_deadline(Some(Deadline { clock, at, fault, early: None }));
    }

    /// Goes on to the next step on any path. The caller then skips it, finishes it or leaves.
    pub(crate) fn next_step(&mut self) -> Result<Option<usize>, Exhausted> {
        for count in 0.. {
            if count % STRIDE == 0 {
                self.heap().meter.check().map_err(|_| Exhausted)?;
            }
            if !self.take_first_path() {
                break;
            }
            match self.bounded[self.run.machine.position] {
                Instruction::Step { id: u32::MAX } => self.leave(),
                Instruction::Step { id } => return Ok(Some(id as usize)),
                _ if self.others.is_empty() && self.path.knows_all() && self.objects.are_all_known() => {
                    let stopped = self.run.machine.run(&self.script.0.program, &self.script.0.code, &self.bounded);
                    self.stopped(stopped)?;
                }
                instruction => self.follow(instruction)?,
            }
        }
        Ok(None)
    }

    /// Whether the run will come to this step, unless it fails first. A write that fails is left out of account.
    pub(crate) fn is_certain(&self) -> bool {
        !self.has_left
            && !self.path.follows_failed_write
            && self.others.iter().all(|other| other.path.follows_failed_write)
    }

    /// Whether a path has left, after which no step is certain.
    pub(crate) fn has_left(&self) -> bool {
        self.has_left
    }

    /// Whether it is known which pass each loop around the step is in.
    pub(crate) fn knows_passes(&self, step: usize) -> bool {
        self.script.0.code.steps[step].loops.iter().all(|[_, cursor]| self.known(*cursor).is_some())
    }

    pub(crate) fn knows_operands(&self, step: usize) -> bool {
        self.script.0.code.steps[step].operands.iter().all(|operand| self.knows_deeply(*operand))
    }

    /// Whether a request waits for a person, which it does not on an empty list. `None` if that is unknown.
    pub(crate) fn will_ask(&self, step: usize) -> Option<bool> {
        let StepKind::Request(request) = &self.script.program().steps[step].kind else { return Some(false) };
        let (RequestKind::Approve(subject) | RequestKind::Choose { items: subject, .. }) = request.kind else {
            return Some(true);
        };
        let register = self.script.0.code.steps[step].operands[subject.0];
        let value = self.known(register)?;
        let is_walked = value.is_sequence() || value.is_dict() && matches!(request.kind, RequestKind::Choose { .. });
        if !is_walked || self.heap().is_true(value) { Some(true) } else { self.knows_keys(register).then_some(false) }
    }

    /// The path in hand goes where nothing is of interest.
    pub(crate) fn leave(&mut self) {
        self.may_leave();
        self.is_path_over = true;
    }

    /// The run may stop at the step in hand, or it may go on.
    pub(crate) fn may_leave(&mut self) {
        self.has_left |= !self.path.follows_failed_write;
    }

    /// Goes past a step whose reply is unknown, into each of its `except` clauses too.
    pub(crate) fn skip_step(&mut self, step: usize, is_write: bool) {
        let script = self.script.clone();
        let site = &script.0.code.steps[step];
        self.run.state = State::Computing;
        for handler in 0..site.handlers.len() {
            self.fork(|ahead| {
                ahead.path.follows_failed_write |= is_write;
                ahead.enter_handler(step, handler);
            });
        }
        site.target.into_iter().chain(site.origin).for_each(|register| self.forget(register));
        self.run.machine.position += 1;
    }

    /// The step has failed with a message that is unknown.
    pub(crate) fn enter_handler(&mut self, step: usize, handler: usize) {
        let script = self.script.clone();
        let site = &script.0.code.steps[step];
        self.run.state = State::Computing;
        site.target.filter(|_| site.origin.is_some()).into_iter().for_each(|target| self.doubt(target));
        site.origin.into_iter().chain(site.handlers[handler].message).for_each(|register| self.forget(register));
        self.run.machine.take(site.handlers[handler].jump);
    }

    /// Ends a step as the run will. `progress` is not `Waiting`.
    pub(crate) fn finish_step(&mut self, step: usize, progress: Result<Progress, Problem>) {
        let script = self.script.clone();
        let site = &script.0.code.steps[step];
        let has_failed = progress.is_err();
        self.run.state = State::Computing;
        self.run.proceed(step, progress);
        self.run.journal.clear();
        if let State::Ended(outcome) = std::mem::replace(&mut self.run.state, State::Computing) {
            return self.fail(if let Outcome::Failed(error) = *outcome { Some(error) } else { None });
        }
        if !has_failed {
            return site.target.into_iter().chain(site.origin).for_each(|register| self.path.learn(register));
        }
        // Whether the name keeps its value depends on where it was last assigned.
        if let Some((target, _)) = site.target.zip(site.origin).filter(|(_, origin)| self.known(*origin).is_none()) {
            self.doubt(target);
        }
        // Two clauses never start at one place: each has an instruction of its own.
        let entered = site.handlers.iter().find(|handler| handler.jump.target as usize == self.run.machine.position);
        entered.and_then(|handler| handler.message).into_iter().for_each(|register| self.path.learn(register));
    }

    /// Runs the one instruction at the path's position. All that it reads is known.
    fn execute(&mut self) -> Result<(), Exhausted> {
        let (position, code) = (self.run.machine.position, &self.script.0.code);
        self.traps[position] = code.instructions[position];
        let stopped = self.run.machine.run(&self.script.0.program, code, &self.traps);
        self.traps[position] = TRAP;
        self.stopped(stopped)
    }

    fn stopped(&mut self, stopped: Result<Stop, Fault>) -> Result<(), Exhausted> {
        let problem = match stopped {
            Ok(Stop::Step(_)) => return Ok(()),
            Ok(Stop::Returned(_)) => {
                self.leave();
                return Ok(());
            }
            Ok(Stop::AssertionFailed(message)) => self.run.failed_assertion(message),
            Err(fault) if matches!(fault.kind(), FaultKind::Limit | FaultKind::Memory) => return Err(Exhausted),
            Err(fault) => fault.into(),
        };
        self.fail(Some(self.run.machine.locate(problem, &self.script.0.program, &self.script.0.code)));
        Ok(())
    }

    fn fail(&mut self, error: Option<RunError>) {
        self.error = error.filter(|_| self.is_certain()).or(self.error.take());
        self.is_path_over = true;
    }

    fn heap(&self) -> &Heap {
        &self.run.machine.heap
    }
}
