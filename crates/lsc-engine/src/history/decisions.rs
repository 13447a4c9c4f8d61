//! Who answered which request, and how.

use jiff::Timestamp;
use lsc_store::tables::decisions;
use lsc_store::{Decision, RunId};
use lsc_vm::Answer;

use crate::engine::Engine;
use crate::error::EngineError;
use crate::journal::state::PendingRequest;

impl Engine {
    /// In the order of the requests. Answers from fixtures are not among them.
    pub fn decisions(&self, run: &RunId) -> Result<Vec<Decision>, EngineError> {
        self.read(|sql| decisions::of_run(sql, run))
    }

    /// The newest first.
    pub fn decisions_by(
        &self,
        person: &str,
        before: Option<Timestamp>,
        most: u32,
    ) -> Result<Vec<Decision>, EngineError> {
        self.read(|sql| decisions::of_person(sql, person, before, most))
    }
}

impl PendingRequest {
    pub(crate) fn decided(&self, run: &RunId, answer: &Answer, by: &str) -> Decision {
        let positions = match answer {
            Answer::Choose(position) => std::slice::from_ref(position),
            Answer::ChooseMany(positions) => positions,
            _ => &[],
        };
        let chosen = positions.iter().filter_map(|at| self.request.options.as_ref()?.get(*at).cloned()).collect();
        let (request, answer) = (self.summary(), answer.clone());
        Decision { run: run.clone(), request, by: by.into(), at: Timestamp::now(), answer, chosen }
    }
}
