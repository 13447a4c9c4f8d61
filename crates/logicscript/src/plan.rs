//! What a yes to an approval or a confirmation would send.

use lsc_vm::{Check, Planner};

use crate::host::Preparation;
use crate::{AsyncHost, Number, Write};

/// The writes that a yes would send before the next question. They were found on a copy of the run, which sent nothing.
#[derive(Clone, Debug)]
pub struct Plan(pub(crate) lsc_vm::Plan);

/// The sum of one amount over the writes of a [`Plan`] that nothing would refuse.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedTotal {
    /// `Connector.tool`
    pub tool: String,
    /// The path to the amount in the arguments, without positions in lists.
    pub field: String,
    /// `debit` or `credit`, if the amount's record says so.
    pub side: Option<String>,
    /// Such as `USD`.
    pub currency: Option<String>,
    /// `None` if it is too large to hold.
    pub total: Option<Number>,
}

impl Plan {
    /// In order, each with whatever would refuse it.
    pub fn writes(&self) -> Vec<Write> {
        self.0.writes.iter().map(Write::of).collect()
    }

    /// False when a yes may send more, which depends on a reply that has not come.
    pub fn is_complete(&self) -> bool {
        self.0.complete
    }

    /// How many of the writes nothing would refuse.
    pub fn count(&self) -> usize {
        self.0.count
    }

    /// The amounts in those writes.
    pub fn totals(&self) -> Vec<PlannedTotal> {
        let total = |lsc_vm::PlannedTotal { tool, field, side, currency, total }| PlannedTotal {
            tool,
            field,
            side,
            currency: currency.map(|it| it.to_string()),
            total: total.map(Number),
        };
        self.0.totals.iter().cloned().map(total).collect()
    }

    /// Why the run would fail after these writes.
    pub fn error(&self) -> Option<&str> {
        self.0.error.as_deref()
    }
}

/// Each write is prepared by the host, as in a dry run.
pub(crate) async fn checked(mut planner: Planner, host: &mut impl AsyncHost) -> lsc_vm::Plan {
    let began = std::time::Instant::now();
    while began.elapsed() < Planner::CHECKING_TIME
        && let Some(write) = planner.next_write()
    {
        let prepared = host.prepare_write(Preparation(write)).await;
        planner.checked(Check::from(prepared));
    }
    planner.finish()
}
