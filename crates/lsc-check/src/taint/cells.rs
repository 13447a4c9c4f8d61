//! The state at one point of the script: a value for each local and for each slot of each object.
//!
//! There is one copy of it, with an undo log, so a branch costs what it changes.

use super::budget::Budget;
use super::value::{Union, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CellId(pub(super) u32);

/// Cells with the values that they took.
pub(super) type Changes = Vec<(CellId, Value)>;

#[derive(Clone, Default)]
struct Cell {
    value: Value,
    /// The latest open branch that has saved the value which it found here.
    saved_by: u32,
}

pub(super) struct Cells {
    cells: Vec<Cell>,
    undo: Vec<(CellId, Cell)>,
    /// The innermost open branch. A branch has a higher number than those around it, and 0 is none.
    branch: u32,
    branches_opened: u32,
}

/// A state to come back to.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    undo_length: usize,
    branch: u32,
    outer_branch: u32,
}

/// The paths that have reached one point, each as what it changed since a fork.
#[derive(Default)]
pub(super) struct Meeting {
    paths: usize,
    pub(super) changes: Changes,
}

impl Cells {
    pub(super) fn new(count: usize) -> Self {
        Self { cells: vec![Cell::default(); count], undo: Vec::new(), branch: 0, branches_opened: 0 }
    }

    pub(super) fn push(&mut self) -> CellId {
        self.cells.push(Cell::default());
        CellId(self.cells.len() as u32 - 1)
    }

    pub(super) fn get(&self, id: CellId) -> &Value {
        &self.cells[id.0 as usize].value
    }

    pub(super) fn edit(&mut self, id: CellId) -> &mut Value {
        let cell = &mut self.cells[id.0 as usize];
        if cell.saved_by != self.branch {
            self.undo.push((id, cell.clone()));
            cell.saved_by = self.branch;
        }
        &mut cell.value
    }

    pub(super) fn fork(&mut self) -> Fork {
        self.branches_opened += 1;
        let outer_branch = std::mem::replace(&mut self.branch, self.branches_opened);
        Fork { undo_length: self.undo.len(), branch: self.branch, outer_branch }
    }

    pub(super) fn go_back(&mut self, fork: Fork) {
        for (id, cell) in self.undo.drain(fork.undo_length..).rev() {
            self.cells[id.0 as usize] = cell;
        }
        self.branch = fork.outer_branch;
    }

    /// Adds the current state to the meeting. All of its paths must have forked from the same state.
    pub(super) fn arrive(&self, meeting: &mut Meeting, fork: Fork, budget: &Budget) {
        meeting.paths += 1;
        for (id, saved) in &self.undo[fork.undo_length..] {
            let value = self.get(*id);
            if !budget.spend(2) || !budget.spend_on_copy(value.objects().len()) {
                return;
            }
            if saved.saved_by < fork.branch {
                meeting.changes.push((*id, value.clone()));
            }
        }
    }

    /// Goes from the state at the fork to the join of the paths. False when there are none.
    pub(super) fn meet(&mut self, mut meeting: Meeting, budget: &Budget) -> bool {
        meeting.changes.sort_by_key(|(id, _)| *id);
        for changes in meeting.changes.chunk_by(|first, second| first.0 == second.0) {
            let (id, mut joined) = (changes[0].0, Union::default());
            changes.iter().for_each(|(_, value)| joined.add(value));
            if changes.len() < meeting.paths {
                joined.add(self.get(id));
            }
            let joined = joined.finish();
            budget.spend_on_copy(4 * joined.objects().len());
            *self.edit(id) = joined;
        }
        meeting.paths > 0
    }
}
