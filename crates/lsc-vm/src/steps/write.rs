//! A write, after its arguments have been checked: the gates, the limit, the host's preparation, and then the call.
//!
//! The host prepares the write in a dry run too. The dry run lists what would refuse the write, and goes on.

use std::sync::Arc;

use lsc_check::step::{Failure, StepKind};
use lsc_stdlib::Value;
use lsc_stdlib::wording::counted;

use super::{Pending, Progress, StepRunner, Stepped};
use crate::call::{CallError, Preparation, ToolCall, ToolReply, Versions};
use crate::error::Problem;
use crate::journal::Entry;
use crate::limits::reached;

impl StepRunner<'_> {
    pub(super) fn begin_write(&mut self, call: ToolCall, arguments: Value) -> Stepped {
        let (dry_run, today) = (self.run.settings.dry_run, self.run.settings.today);
        if !dry_run && let Some(first) = self.run.gates_closed_to(&call).next() {
            let reason = self.gate_reasons(&call).join("; ");
            let problem = not_sent(&call, &reason).with_help(first.remedy());
            self.run.journal.push(Entry::Unsent { call, refused: Some(reason) });
            return Err(problem);
        }
        if !dry_run && self.is_out_of_updates() {
            let most = counted(self.run.settings.limits.max_updates as usize, "update");
            let fault = reached("max_updates", format_args!("{most}"));
            return Err(fault.with_help("The changes made so far stay made.").into());
        }
        let heap = self.heap();
        heap.meter.check()?;
        let (ticks, currencies) = (heap.meter.ticks(), heap.money_in(arguments)?);
        // The arguments were charged when they were written out.
        heap.meter.add(ticks - heap.meter.ticks());
        let versions = self.run.versions.get(&call.connector).cloned().unwrap_or_default();
        let write = Preparation { call, dry_run, today, currencies, versions };
        Ok(Progress::Waiting(Box::new(Pending::Prepare(write))))
    }

    /// A write that is refused here does not count towards `max_updates`.
    pub(super) fn finish_preparation(&mut self, write: Preparation, refusal: Option<String>) -> Stepped {
        let is_over_limit = self.is_out_of_updates();
        match &refusal {
            Some(reason) => {
                self.heap().hold(reason.len());
                self.run.journal.push(Entry::Refused { call: write.call.clone(), reason: reason.clone() });
            }
            None => self.run.spent.updates += 1,
        }
        if !write.dry_run {
            return match refusal {
                Some(reason) => Err(not_sent(&write.call, &reason)),
                None => self.wait(Entry::Tool(write.call.clone()), Pending::Write(write)),
            };
        }
        let most = self.run.settings.limits.max_updates;
        let mut reasons = self.gate_reasons(&write.call);
        reasons.extend(is_over_limit.then(|| format!("a run makes at most {most} updates (max_updates)")));
        reasons.extend(refusal);
        let refused = (!reasons.is_empty()).then(|| reasons.join("; "));
        self.run.journal.push(Entry::Unsent { call: write.call, refused });
        Ok(Progress::Unsent)
    }

    pub(super) fn finish_write(&mut self, write: Preparation, reply: Result<&ToolReply, &CallError>) -> Stepped {
        // While the versions are shared, adding the reply's would copy them all.
        drop(write.versions);
        self.finish_tool(&write.call, reply)
    }

    /// Only a script that writes to this connector needs the versions.
    pub(super) fn keep_versions(&mut self, connector: &str, versions: &Versions) {
        if versions.is_empty() || !self.may_write_to(connector) {
            return;
        }
        let known = Arc::make_mut(self.run.versions.entry(connector.into()).or_default());
        let mut added_bytes = 0;
        for (seen, replaces) in [(&versions.current, true), (&versions.listed, false)] {
            for (record, version) in seen {
                match known.get_mut(record) {
                    // A write that is skipped as a repeat gets an earlier run's reply, with an older version.
                    Some(known) if replaces => *known = *version.max(known),
                    Some(_) => {}
                    None => {
                        added_bytes += size_of::<(String, i64)>() + record.len();
                        known.insert(record.clone(), *version);
                    }
                }
            }
        }
        self.heap().hold(added_bytes);
    }

    fn may_write_to(&self, connector: &str) -> bool {
        self.program.steps.iter().any(|step| {
            let StepKind::Tool { tool, .. } = &step.kind else { return false };
            let found = self.run.catalog.connector(&tool.connector);
            found.is_ok_and(|found| found.name == connector && !found.only_reads(&tool.tool))
        })
    }

    fn is_out_of_updates(&self) -> bool {
        self.run.spent.updates >= self.run.settings.limits.max_updates
    }

    fn gate_reasons(&self, call: &ToolCall) -> Vec<String> {
        self.run.gates_closed_to(call).map(|gate| gate.reason(&call.connector)).collect()
    }
}

fn not_sent(call: &ToolCall, reason: &str) -> Problem {
    Problem::step(Failure::ConnectorError, format!("{}.{} was not sent: {reason}.", call.connector, call.tool))
}
