//! A run that an agent asks for, and that can write, is held before its start.
//!
//! That request is stored with the run in one commit, so the run can never be resumed instead.

use lsc_vm::wording::listed;
use lsc_vm::{Data, PersonRequest, RequestKind};

use crate::launch::prepare::Prepared;

/// Short, since the run keeps the date on which it was asked for.
const WAIT_SECONDS: u64 = 24 * 60 * 60;

impl Prepared {
    /// The warning for the person who confirms the start. `None` if the run cannot write.
    pub fn warning(&self) -> Option<String> {
        let (writes, limits) = (self.writes(), &self.settings().limits);
        let (updates, cost, seconds) = (limits.max_updates, limits.max_cost, limits.max_seconds);
        (!writes.is_empty()).then(|| {
            format!(
                "This run can change data with {}. It stops at {updates} updates, ${cost} of AI cost or {seconds} seconds.",
                listed(writes)
            )
        })
    }

    /// The request that it would wait on before its start. The agent's words are only in the value, not in the prompt.
    pub fn proposal(&self) -> Option<PersonRequest> {
        let record = self.record();
        let warning = record.agent.as_ref().and_then(|_| self.warning())?;
        let name = record.app.as_ref().unwrap_or(&record.script);
        let from_json = self.inputs_file.as_deref().and_then(|json| Data::from_json(json).ok()).unwrap_or_default();
        let others = self.origin.inputs.iter().map(|(name, given)| (&**name, given.to_data()));
        let inputs = Data::record(from_json.fields().map(|(name, value)| (name, value.clone())).chain(others));
        let line = self.script().source().line_of(self.script().program().run.span);
        let prompt = format!("An agent asks to start {name}, with inputs that it chose. {warning} Start it?");
        let asked = PersonRequest::new(line, RequestKind::Confirm, prompt);
        Some(PersonRequest { timeout_seconds: WAIT_SECONDS, value: Some(inputs.to_json()), ..asked })
    }
}
