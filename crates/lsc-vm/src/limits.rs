//! The limits that a run may set, and what it has used of them.

use std::time::Duration;

use lsc_stdlib::limits::{QUERY_ROWS, Sizes};
use lsc_stdlib::wording::listed;
use lsc_stdlib::{Fault, Heap, Number};
use serde::{Deserialize, Serialize};

use crate::run::Run;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub operations: u64,
    /// Computing only, without the time spent on connectors, models and people.
    pub compute_seconds: Number,
    pub memory_mb: u64,
    pub ai_calls: u64,
    pub connector_calls: u64,
    pub fetched_mb: Number,
    /// The cells of a workbook.
    pub cells: u64,
    /// In US dollars.
    pub max_cost: Number,
    /// Everything but the time spent waiting for people.
    pub max_seconds: Number,
    pub max_updates: u64,
    /// Multiplies every limit of size, and none of cost, calls or updates.
    pub scale: u64,
    /// The scale that the run began with, once that has been raised. It still holds for the rows of a query, since a
    /// query that is under way has told its service how many it wants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_scale: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum LimitError {
    #[error("there is no limit {0}; the limits are {names}", names = listed(Limits::NAMES))]
    Unknown(String),
    #[error("the limit {name} must be {expected}, not {found}")]
    Unfit { name: String, expected: &'static str, found: Number },
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            operations: 5_000_000,
            compute_seconds: Number::whole(60),
            memory_mb: 512,
            ai_calls: 50,
            connector_calls: 500,
            fetched_mb: Number::whole(25),
            cells: 100_000,
            max_cost: Number::whole(5),
            max_seconds: Number::whole(1_800),
            max_updates: 100,
            scale: 1,
            first_scale: None,
        }
    }
}

impl Limits {
    pub const NAMES: [&str; 11] = [
        "operations",
        "compute_seconds",
        "memory_mb",
        "ai_calls",
        "connector_calls",
        "fetched_mb",
        "cells",
        "max_cost",
        "max_seconds",
        "max_updates",
        "scale",
    ];
    const SCALED: [&str; 5] = ["operations", "compute_seconds", "memory_mb", "fetched_mb", "cells"];

    pub fn set(&mut self, name: &str, value: Number) -> Result<(), LimitError> {
        let unfit = |expected| LimitError::Unfit { name: name.into(), expected, found: value };
        let amount = || Some(value).filter(|value| !value.is_negative()).ok_or_else(|| unfit("0 or more"));
        let count = || {
            value
                .to_clamped_whole()
                .and_then(|whole| whole.try_into().ok())
                .ok_or_else(|| unfit("a whole number of 0 or more"))
        };
        match name {
            "operations" => self.operations = count()?,
            "compute_seconds" => self.compute_seconds = amount()?,
            "memory_mb" => self.memory_mb = count()?,
            "ai_calls" => self.ai_calls = count()?,
            "connector_calls" => self.connector_calls = count()?,
            "fetched_mb" => self.fetched_mb = amount()?,
            "cells" => self.cells = count()?,
            "max_cost" => self.max_cost = amount()?,
            "max_seconds" => self.max_seconds = amount()?,
            "max_updates" => self.max_updates = count()?,
            "scale" => {
                self.scale =
                    count().ok().filter(|scale| *scale > 0).ok_or_else(|| unfit("a whole number of 1 or more"))?
            }
            _ => return Err(LimitError::Unknown(name.into())),
        }
        Ok(())
    }

    /// As [`Limits::set`], for a run that has begun.
    pub fn change(&mut self, name: &str, value: Number) -> Result<(), LimitError> {
        let scale = self.scale;
        self.set(name, value)?;
        self.first_scale = self.first_scale.or((self.scale != scale).then_some(scale));
        Ok(())
    }

    /// The limit as it was set.
    pub fn get(&self, name: &str) -> Option<Number> {
        let count = |count: u64| Number::whole(count.try_into().unwrap_or(i64::MAX));
        Some(match name {
            "operations" => count(self.operations),
            "compute_seconds" => self.compute_seconds,
            "memory_mb" => count(self.memory_mb),
            "ai_calls" => count(self.ai_calls),
            "connector_calls" => count(self.connector_calls),
            "fetched_mb" => self.fetched_mb,
            "cells" => count(self.cells),
            "max_cost" => self.max_cost,
            "max_seconds" => self.max_seconds,
            "max_updates" => count(self.max_updates),
            "scale" => count(self.scale),
            _ => return None,
        })
    }

    /// The limit that holds, which for a size is the one set times the scale.
    pub fn in_force(&self, name: &str) -> Option<Number> {
        let set = self.get(name)?;
        Some(if Self::SCALED.contains(&name) { self.scaled(set) } else { set })
    }

    fn scaled(&self, size: Number) -> Number {
        let highest = Number::whole(i64::MAX);
        size.times(self.scale.try_into().map_or(highest, Number::whole)).unwrap_or(highest)
    }

    pub(crate) fn apply_to(&self, heap: &mut Heap) {
        heap.sizes = Sizes::at_scale(self.scale);
        heap.set_memory_limit(self.memory_mb.saturating_mul(self.scale));
    }

    pub(crate) fn most_operations(&self) -> u64 {
        self.operations.saturating_mul(self.scale)
    }

    pub(crate) fn most_cells(&self) -> usize {
        self.cells.saturating_mul(self.scale).try_into().unwrap_or(usize::MAX)
    }

    pub(crate) fn most_query_rows(&self) -> usize {
        let rows = (QUERY_ROWS as u64).saturating_mul(self.first_scale.unwrap_or(self.scale));
        rows.min(u32::MAX.into()) as usize
    }

    pub fn most_fetched_mb(&self) -> Number {
        self.scaled(self.fetched_mb)
    }

    pub fn fetched_bytes(&self) -> u64 {
        in_units(self.most_fetched_mb(), 1 << 20)
    }

    /// How long the run may still compute, and what to say when that is over.
    pub(crate) fn time_left(&self, spent: &Spent) -> (Duration, Fault) {
        let left = |seconds, used| Duration::from_millis(in_units(seconds, 1_000)).saturating_sub(used);
        let compute_seconds = self.scaled(self.compute_seconds);
        let (computing, in_all) =
            (left(compute_seconds, spent.computing), left(self.max_seconds, spent.computing + spent.calling));
        if computing < in_all {
            (computing, reached("compute_seconds", format_args!("{compute_seconds} seconds of computing")))
        } else {
            (in_all, reached("max_seconds", format_args!("{} seconds", self.max_seconds)))
        }
    }
}

impl Run {
    /// The limits from here on. What the run has used still counts.
    pub fn set_limits(&mut self, limits: Limits) {
        limits.apply_to(&mut self.machine.heap);
        self.machine.heap.meter.set_limit(limits.most_operations());
        self.settings.limits = limits;
    }
}

pub(crate) fn reached(name: &'static str, amount: std::fmt::Arguments<'_>) -> Fault {
    Fault::limit(format!("The run has reached its limit of {amount} ({name}).")).of_limit(name)
}

fn in_units(amount: Number, factor: i64) -> u64 {
    let whole = amount.times(Number::whole(factor)).ok().and_then(|product| product.trunc().to_clamped_whole());
    whole.map_or(u64::MAX, i64::unsigned_abs)
}

/// What a report says of a run's consumption.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub ai_calls: u64,
    pub connector_calls: u64,
    /// In US dollars.
    pub cost: Number,
    pub operations: u64,
}

/// The counters that are checked against the limits. The meter counts operations itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spent {
    pub(crate) ai_calls: u64,
    pub(crate) connector_calls: u64,
    pub(crate) cost: Number,
    /// In a dry run, the writes that would have been sent.
    pub(crate) updates: u64,
    pub(crate) pauses: u32,
    pub(crate) fetched_bytes: u64,
    pub(crate) computing: Duration,
    pub(crate) calling: Duration,
}
