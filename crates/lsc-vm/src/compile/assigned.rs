//! Which locals certainly have a value at a place. Only the others are tested when they are read.

use lsc_check::program::{Function, LocalId};

/// One bit for each local.
#[derive(Clone)]
pub(super) struct Assigned(Vec<u64>);

impl Assigned {
    pub(super) fn at_entry(function: &Function) -> Self {
        let mut assigned = Self(vec![0; function.locals.len().div_ceil(64)]);
        (0..function.parameter_count).for_each(|parameter| assigned.add(LocalId(parameter)));
        assigned
    }

    pub(super) fn has(&self, local: LocalId) -> bool {
        self.0[local.0 / 64] >> (local.0 % 64) & 1 == 1
    }

    pub(super) fn add(&mut self, local: LocalId) {
        self.0[local.0 / 64] |= 1 << (local.0 % 64);
    }

    /// After a `return`, `break` or `continue`, every local counts as assigned, so that this path has no effect where
    /// paths merge.
    pub(super) fn never_reached(&mut self) {
        self.0.fill(u64::MAX);
    }

    /// Merges two paths of control flow.
    pub(super) fn meet(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }
}
