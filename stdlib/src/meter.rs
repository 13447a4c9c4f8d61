//! Counts a run's operations, and watches its computing time.
//!
//! Work is counted in ticks, so that small amounts add up: a character is one tick, an item 16, an operation 256.
//! The count depends only on the script and its data, never on the machine or on when garbage is collected.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{Fault, Result};

pub const TICKS_PER_OPERATION: i64 = 256;
const TICKS_PER_ITEM: i64 = 16;
/// The work between two checks of the deadline.
const STRIDE: i64 = 4096 * TICKS_PER_OPERATION;

/// Time since any fixed moment. The core has no clock of its own, so one is handed in.
#[derive(Clone, derive_more::Debug)]
#[debug("Clock")]
pub struct Clock(Arc<dyn Fn() -> Duration + Send + Sync>);

impl Clock {
    pub fn new(elapsed: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self(Arc::new(elapsed))
    }

    pub fn elapsed(&self) -> Duration {
        (self.0)()
    }
}

/// The moment at which computing must stop, and the error to raise then.
#[derive(Clone, Debug)]
pub struct Deadline {
    pub clock: Clock,
    pub at: Duration,
    pub fault: Fault,
    /// A flag that ends computing before that moment, for cancellation.
    pub early: Option<Arc<AtomicBool>>,
}

#[derive(Clone, Debug)]
pub struct Meter {
    ticks: Cell<i64>,
    most: i64,
    next_check: Cell<i64>,
    next_safe_point: i64,
    safe_point_stride: i64,
    deadline: Option<Deadline>,
}

impl Default for Meter {
    fn default() -> Self {
        Self::new(0, u64::MAX)
    }
}

impl Meter {
    pub fn new(ticks: i64, most_operations: u64) -> Self {
        const HIGHEST: i64 = i64::MAX / 4;
        let most = i64::try_from(most_operations).unwrap_or(HIGHEST).saturating_mul(TICKS_PER_OPERATION).min(HIGHEST);
        let ticks = Cell::new(ticks.clamp(0, HIGHEST));
        Self {
            ticks,
            most,
            next_check: Cell::new(0),
            next_safe_point: 0,
            safe_point_stride: STRIDE / 4,
            deadline: None,
        }
    }

    pub fn set_limit(&mut self, most_operations: u64) {
        self.most = Self::new(0, most_operations).most;
        self.next_check.set(0);
    }

    /// A statement is one operation however long it is. Where one may compute thousands of values, safe points come
    /// closer together, so that little time and memory can be used between two of them.
    pub fn expect_statements_of(&mut self, values: usize) {
        const VALUES_BETWEEN_SAFE_POINTS: usize = 1 << 21;
        let statements = (VALUES_BETWEEN_SAFE_POINTS / values.max(1)) as i64;
        self.safe_point_stride = self.safe_point_stride.min(statements * TICKS_PER_OPERATION);
    }

    pub fn set_deadline(&mut self, deadline: Option<Deadline>) {
        self.deadline = deadline;
    }

    #[inline]
    pub fn ticks(&self) -> i64 {
        self.ticks.get()
    }

    pub fn operations(&self) -> u64 {
        u64::try_from(self.ticks() / TICKS_PER_OPERATION).unwrap_or(0)
    }

    /// Counts without checking. The VM checks at its safe points.
    #[inline]
    pub fn add(&self, ticks: i64) {
        self.ticks.set(self.ticks.get() + ticks);
    }

    /// Charges for work before it is done.
    #[inline]
    pub fn charge(&self, ticks: i64) -> Result<()> {
        self.add(ticks);
        if self.ticks.get() > self.next_check.get() { self.check() } else { Ok(()) }
    }

    #[inline]
    pub fn charge_items(&self, count: usize) -> Result<()> {
        self.charge(count as i64 * TICKS_PER_ITEM)
    }

    #[inline]
    pub fn charge_text(&self, length: usize) -> Result<()> {
        self.charge(length as i64)
    }

    #[cold]
    pub fn check(&self) -> Result<()> {
        if self.ticks() > self.most {
            let most = usize::try_from(self.most / TICKS_PER_OPERATION).unwrap_or(usize::MAX);
            return Err(Fault::at_most("A run may do", most, "operations").of_limit("operations").with_help(
                "Fetch fewer rows, or look items up in a dict from index_by() instead of searching a list.",
            ));
        }
        if let Some(deadline) = &self.deadline
            && (deadline.clock.elapsed() >= deadline.at
                || deadline.early.as_ref().is_some_and(|early| early.load(Ordering::Relaxed)))
        {
            return Err(deadline.fault.clone());
        }
        self.next_check.set(self.most.min(self.ticks() + STRIDE));
        Ok(())
    }

    #[inline]
    pub fn safe_point_is_due(&self) -> bool {
        self.ticks.get() > self.next_safe_point
    }

    pub(crate) fn request_safe_point(&mut self) {
        self.next_safe_point = i64::MIN;
    }

    pub(crate) fn schedule_safe_point(&mut self) {
        self.next_safe_point = self.most.min(self.ticks() + self.safe_point_stride);
    }
}
