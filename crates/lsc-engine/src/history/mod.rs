//! Looking at stored runs, which never moves one on, and pruning old ones.

mod decisions;
pub(crate) mod exchanges;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod search;

use jiff::Timestamp;
use lsc_store::tables::audit::store_chain;
use lsc_store::tables::parts::Part;
use lsc_store::tables::{parts, runs};
use lsc_store::{ChainHead, Filter, RunId, RunSummary, State};
use lsc_vm::{BoundInputs, Catalog, Entry, Given, Limits, Settings};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::history::report::{Ending, Report};
use crate::journal::origin::Origin;
use crate::journal::record::{self, JournalRecord};
use crate::journal::state::RunState;

/// All that is stored of a run, but for what only serves to go on with it.
pub(crate) struct Stored {
    pub(crate) summary: RunSummary,
    pub(crate) revision: i64,
    pub(crate) audit_head: ChainHead,
    pub(crate) origin: Origin,
    pub(crate) records: Vec<JournalRecord>,
    pub(crate) ending: Option<Ending>,
}

#[derive(Debug)]
pub struct GivenInputs {
    /// The text of a JSON object. A script with no step keeps only a small one.
    pub file: Option<String>,
    /// These values override the file's.
    pub values: Vec<(String, Given)>,
}

impl Engine {
    /// The newest first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<RunSummary>, EngineError> {
        self.empty_spool()?;
        let summary = match &filter.input {
            Some(wanted) => self.search(filter, wanted)?,
            None => self.read(|sql| runs::list(sql, filter))?,
        };
        let mut summary = summary.into_iter().map(|run| self.with_true_state(run)).collect::<Result<Vec<_>, _>>()?;
        summary.retain(|run| filter.state.is_none_or(|state| run.state == state));
        Ok(summary)
    }

    pub fn find(&self, id: &RunId) -> Result<Option<RunSummary>, EngineError> {
        self.empty_spool()?;
        self.read(|sql| runs::find(sql, id))?.map(|row| self.with_true_state(row.summary)).transpose()
    }

    pub fn summary(&self, id: &RunId) -> Result<RunSummary, EngineError> {
        self.find(id)?.ok_or_else(|| self.no_run(id))
    }

    pub fn report(&self, id: &RunId) -> Result<Report, EngineError> {
        Ok(self.stored(id)?.into_report())
    }

    /// Every call and reply of a run, with the connectors and the settings that it started with.
    pub fn journal(&self, id: &RunId) -> Result<(Vec<Entry>, Catalog, Settings), EngineError> {
        let Stored { origin, records, .. } = self.stored(id)?;
        Ok((record::entries(records), origin.catalog, origin.settings))
    }

    /// The inputs and the parameters of a run that has been listed or found, as its report has them.
    pub fn inputs(&self, run: &RunSummary) -> Result<BoundInputs, EngineError> {
        Ok(self.read(|sql| Origin::read(sql, &run.record.id))?.bound_inputs.unwrap_or_default())
    }

    /// A run's inputs as they were given, however large.
    pub fn given_inputs(&self, id: &RunId) -> Result<GivenInputs, EngineError> {
        self.summary(id)?;
        self.read(|sql| {
            let file = parts::find(sql, id, Part::Inputs)?.map(parts::text).transpose()?;
            Ok(GivenInputs { file, values: Origin::read(sql, id)?.inputs })
        })
    }

    /// A run's limits as they are now, after any raise.
    pub fn limits(&self, id: &RunId) -> Result<Limits, EngineError> {
        let Stored { origin, records, .. } = self.stored(id)?;
        Ok(RunState::of(&records).limits.unwrap_or(origin.settings.limits))
    }

    /// The connectors that a run started with.
    pub fn catalog(&self, id: &RunId) -> Result<Catalog, EngineError> {
        self.summary(id)?;
        Ok(self.read(|sql| parts::get_json::<Origin>(sql, id, Part::Origin))?.catalog)
    }

    /// Where the run's result is to be saved, as [`Launch::destination`](crate::Launch::destination) has it.
    pub fn destination(&self, id: &RunId) -> Result<Option<String>, EngineError> {
        self.read(|sql| parts::find(sql, id, Part::Destination)?.map(parts::text).transpose())
    }

    pub fn set_destination(&self, id: &RunId, destination: &str) -> Result<(), EngineError> {
        self.write(|sql| parts::put(sql, id, Part::Destination, destination.as_bytes()))
    }

    /// The runs that [`Engine::prune`] would delete.
    pub fn over_by(&self, time: Timestamp) -> Result<Vec<RunSummary>, EngineError> {
        self.empty_spool()?;
        self.read(|sql| runs::over_by(sql, time))
    }

    /// Deletes the runs that were over by then, and gives them. The audit stays whole.
    pub fn prune(&self, time: Timestamp) -> Result<Vec<RunSummary>, EngineError> {
        /// Few enough that no run waits long for the store.
        const AT_ONCE: usize = 200;
        let old = self.over_by(time)?;
        if !old.is_empty() {
            // The head of a run's chain goes with the run's row.
            self.write(store_chain::link_all)?;
        }
        for some in old.chunks(AT_ONCE) {
            self.write(|sql| some.iter().try_for_each(|run| runs::delete(sql, &run.record.id)))?;
        }
        if !old.is_empty() {
            self.store.compact().map_err(|error| self.failed(error))?;
        }
        Ok(old)
    }

    pub(crate) fn stored(&self, id: &RunId) -> Result<Stored, EngineError> {
        self.empty_spool()?;
        let stored = self.read(|sql| {
            let Some(runs::RunRow { summary, revision, journal_length, audit_head, .. }) = runs::find(sql, id)? else {
                return Ok(None);
            };
            let has_ended = summary.state.is_over() || summary.state == State::Interrupted;
            Ok(Some(Stored {
                summary,
                revision,
                audit_head,
                origin: Origin::read(sql, id)?,
                records: record::read(sql, id, journal_length)?,
                ending: has_ended.then(|| parts::get_json(sql, id, Part::Ending)).transpose()?,
            }))
        })?;
        let stored = stored.ok_or_else(|| self.no_run(id))?;
        Ok(Stored { summary: self.with_true_state(stored.summary)?, ..stored })
    }

    /// A run whose row says Running, but which has no owner, is Stopped: its process has died.
    fn with_true_state(&self, summary: RunSummary) -> Result<RunSummary, EngineError> {
        let id = &summary.record.id;
        if summary.state != State::Running || self.store.is_locked(id.as_str()).map_err(|error| self.failed(error))? {
            return Ok(summary);
        }
        let now = self.read(|sql| runs::find(sql, id))?;
        let has_died = now.is_some_and(|now| now.summary.updated_at == summary.updated_at);
        Ok(RunSummary { state: if has_died { State::Stopped } else { State::Running }, ..summary })
    }
}

impl Stored {
    pub(crate) fn into_report(self) -> Report {
        let report = Report::of(&self.origin, RunState::of(&self.records), self.summary.state, self.summary.usage);
        match self.ending {
            Some(ending) => report.ended(ending),
            None => report,
        }
    }
}
