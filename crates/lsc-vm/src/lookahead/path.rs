//! The paths that a look-ahead follows: which registers each knows, and how paths part and meet.
//!
//! The path that is furthest back in the code goes first. So paths that part at a branch meet again where its arms do.

use std::cmp::Ordering;

use foldhash::HashMap;
use lsc_stdlib::Value;

use super::Lookahead;
use crate::bytecode::{Jump, Reg};
use crate::machine::Caller;

#[derive(Clone, Debug, Default)]
pub(super) struct Path {
    /// Each unknown register, with the known objects that it may hold. It may also hold any exposed object.
    unknown: HashMap<Reg, Vec<Value>>,
    /// No other path can reach an object with this id or a higher one.
    pub(super) first_own_object: usize,
    /// Only a write that fails leads here.
    pub(super) follows_failed_write: bool,
}

/// A path that is not in the machine.
#[derive(Clone, Debug)]
pub(super) struct Parked {
    pub(super) path: Path,
    position: usize,
    callers: Vec<Caller>,
    registers: Vec<Value>,
}

/// All that may hold at the test of a loop with an unknown number of passes.
#[derive(Debug)]
pub(super) struct LoopHead {
    seen: Parked,
    /// Objects from this id on were made within the loop.
    first_new_object: usize,
    changes: usize,
}

impl Path {
    pub(super) fn knows_all(&self) -> bool {
        self.unknown.is_empty()
    }

    pub(super) fn learn(&mut self, register: Reg) {
        self.unknown.remove(&register);
    }

    /// Follows a copy of one register to another.
    pub(super) fn moved(&mut self, to: Reg, from: Reg) {
        match self.unknown.get(&from).cloned() {
            Some(candidates) => drop(self.unknown.insert(to, candidates)),
            None => self.learn(to),
        }
    }

    pub(super) fn candidates(&self, register: Reg) -> &[Value] {
        self.unknown.get(&register).map_or(&[], Vec::as_slice)
    }
}

fn order(left: (&[Caller], usize), right: (&[Caller], usize)) -> Ordering {
    fn stack((callers, position): (&[Caller], usize)) -> impl Iterator<Item = usize> {
        callers.iter().map(|caller| caller.position as usize).chain([position])
    }
    stack(left).cmp(stack(right))
}

impl Parked {
    fn place(&self) -> (&[Caller], usize) {
        (&self.callers, self.position)
    }
}

impl Lookahead {
    pub(super) fn known(&self, register: Reg) -> Option<Value> {
        (!self.path.unknown.contains_key(&register)).then(|| self.run.machine[register])
    }

    /// The register gets a value that is unknown.
    pub(super) fn forget(&mut self, register: Reg) {
        self.run.machine.heap.stop_collecting();
        self.run.machine[register] = Value::NONE;
        self.path.unknown.insert(register, Vec::new());
    }

    /// The register may or may not keep its value.
    pub(super) fn doubt(&mut self, register: Reg) {
        if let Some(value) = self.known(register) {
            self.forget(register);
            self.path.unknown.insert(register, value.object_id().map(|_| value).into_iter().collect());
        }
    }

    /// Starts another path from here, which `turn` takes its first step on. The path in hand stays where it is.
    pub(super) fn fork(&mut self, turn: impl FnOnce(&mut Self)) {
        self.path.first_own_object = self.run.machine.heap.stop_collecting();
        let mut other = self.parked();
        turn(self);
        self.swap(&mut other);
        self.others.push(other);
    }

    /// Puts in hand the path that is furthest back, joined with all others at its place. False when none is left.
    pub(super) fn take_first_path(&mut self) -> bool {
        while let Some(first) =
            (0..self.others.len()).min_by(|left, right| order(self.others[*left].place(), self.others[*right].place()))
        {
            let machine = &self.run.machine;
            let behind = order(self.others[first].place(), (&machine.callers, machine.position));
            if behind.is_gt() && !self.is_path_over {
                return true;
            }
            let mut other = self.others.swap_remove(first);
            if std::mem::take(&mut self.is_path_over) {
                self.swap(&mut other);
            } else if behind.is_eq() {
                self.join(&other);
            } else {
                self.swap(&mut other);
                self.others.push(other);
            }
        }
        self.path.first_own_object = 0;
        !self.is_path_over
    }

    /// At the test of a loop that may or may not have another item. The body is followed until a pass adds nothing to
    /// what is unknown.
    pub(super) fn repeat_unknown(&mut self, item: Reg, cursor: Reg, body: Jump) {
        self.forget(cursor);
        let mut first_new_object = self.run.machine.heap.stop_collecting();
        if let Some(head) = self.loops.remove(&cursor) {
            // Each pass makes new objects, so a register's candidates would grow without end.
            for register in (0..=u16::MAX).take(head.seen.registers.len()).map(Reg) {
                let before = head.seen.path.candidates(register).iter().chain([&head.seen.registers[register.index()]]);
                let is_new = |value: &Value| !before.clone().any(|seen| seen.is_identical(*value));
                let now = self.path.candidates(register).iter().chain([&self.run.machine[register]]);
                for value in now.copied().filter(is_new).collect::<Vec<_>>() {
                    self.objects.expose(&self.run.machine.heap, value);
                }
            }
            self.join(&head.seen);
            if self.path.unknown.len() == head.seen.path.unknown.len()
                && self.path.follows_failed_write == head.seen.path.follows_failed_write
                && !self.objects.has_changed_since(head.changes, head.first_new_object)
            {
                self.loops.insert(cursor, head);
                self.is_path_over = true;
                return;
            }
            first_new_object = head.first_new_object;
        }
        self.loops.insert(cursor, LoopHead { seen: self.parked(), first_new_object, changes: self.objects.changes() });
        self.fork(|ahead| {
            ahead.forget(item);
            ahead.run.machine.take(body);
        });
        self.run.machine.position += 1;
    }

    /// The path in hand now also stands for `other`, which is at the same place.
    fn join(&mut self, other: &Parked) {
        for (register, theirs) in (0..=u16::MAX).map(Reg).zip(&other.registers) {
            let is_unknown = other.path.unknown.contains_key(&register);
            if !is_unknown && self.run.machine[register].is_identical(*theirs) {
                continue;
            }
            self.doubt(register);
            let candidates = self.path.unknown.entry(register).or_default();
            for value in other.path.candidates(register).iter().chain([theirs]) {
                if value.object_id().is_some() && !candidates.iter().any(|known| known.is_identical(*value)) {
                    candidates.push(*value);
                }
            }
        }
        self.path.first_own_object = self.path.first_own_object.max(other.path.first_own_object);
        self.path.follows_failed_write &= other.path.follows_failed_write;
    }

    fn parked(&self) -> Parked {
        let machine = &self.run.machine;
        let (callers, registers) = (machine.callers.clone(), machine.registers.clone());
        Parked { path: self.path.clone(), position: machine.position, callers, registers }
    }

    fn swap(&mut self, parked: &mut Parked) {
        let machine = &mut self.run.machine;
        std::mem::swap(&mut self.path, &mut parked.path);
        std::mem::swap(&mut machine.position, &mut parked.position);
        std::mem::swap(&mut machine.callers, &mut parked.callers);
        std::mem::swap(&mut machine.registers, &mut parked.registers);
    }
}
