//! Looking at stored runs, which never moves one on, and pruning old ones.

use jiff::Timestamp;
use lsc_vm::{Catalog, Entry, Settings, Usage};
use serde::Serialize;

use crate::error::RunsError;
use crate::event::{self, Moment};
use crate::origin::{Origin, RunId, RunRecord};
use crate::report::{Ending, Report, State};
use crate::runs::Runs;
use crate::story::{Story, Waiting};
use crate::tables::parts::Part;
use crate::tables::{journal, parts, runs};

#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub record: RunRecord,
    pub state: State,
    pub updated_at: Timestamp,
    pub usage: Usage,
    pub writes_sent: u32,
    pub request: Option<Waiting>,
    /// Why the last worker could not go on with it.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub state: Option<State>,
    pub app: Option<String>,
    pub runner: Option<String>,
    /// The `by=` of the request that it waits on.
    pub asked_of: Option<String>,
    pub started_before: Option<Timestamp>,
    pub due_by: Option<Timestamp>,
    pub most: Option<u32>,
}

/// All that is stored of a run, but for what only serves to go on with it.
pub(crate) struct Stored {
    pub(crate) listed: Listed,
    pub(crate) revision: i64,
    pub(crate) origin: Origin,
    pub(crate) moments: Vec<Moment>,
    pub(crate) ending: Option<Ending>,
}

impl Listed {
    /// The id of its request, if that has run out of time.
    pub fn due_request(&self) -> Option<u32> {
        self.request.as_ref().filter(|request| request.expires_at <= Timestamp::now()).map(|request| request.id)
    }
}

impl Runs {
    /// The newest first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Listed>, RunsError> {
        self.empty_spool()?;
        let listed = self.read(|sql| runs::list(sql, filter))?;
        let mut listed = listed.into_iter().map(|run| self.noticing_death(run)).collect::<Result<Vec<_>, _>>()?;
        listed.retain(|run| filter.state.is_none_or(|state| run.state == state));
        Ok(listed)
    }

    pub fn find(&self, id: &RunId) -> Result<Option<Listed>, RunsError> {
        self.empty_spool()?;
        self.read(|sql| runs::find(sql, id))?.map(|standing| self.noticing_death(standing.listed)).transpose()
    }

    pub fn listed(&self, id: &RunId) -> Result<Listed, RunsError> {
        self.find(id)?.ok_or_else(|| self.no_run(id))
    }

    pub fn report(&self, id: &RunId) -> Result<Report, RunsError> {
        Ok(self.stored(id)?.into_report())
    }

    /// Every call and reply of a run, with the connectors and the settings that it started with.
    pub fn journal(&self, id: &RunId) -> Result<(Vec<Entry>, Catalog, Settings), RunsError> {
        let Stored { origin, moments, .. } = self.stored(id)?;
        Ok((event::entries(moments), origin.catalog, origin.settings))
    }

    /// The connectors that a run started with.
    pub fn catalog(&self, id: &RunId) -> Result<Catalog, RunsError> {
        self.listed(id)?;
        Ok(self.read(|sql| parts::get_json::<Origin>(sql, id, Part::Origin))?.catalog)
    }

    /// The runs that [`Runs::prune`] would delete.
    pub fn over_by(&self, moment: Timestamp) -> Result<Vec<Listed>, RunsError> {
        self.empty_spool()?;
        self.read(|sql| runs::over_by(sql, moment))
    }

    /// Deletes the runs that were over by then, and gives them. The audit stays whole.
    pub fn prune(&self, moment: Timestamp) -> Result<Vec<Listed>, RunsError> {
        /// Few enough that no run waits long for the store.
        const AT_ONCE: usize = 200;
        let old = self.over_by(moment)?;
        for some in old.chunks(AT_ONCE) {
            self.write(|sql| some.iter().try_for_each(|run| runs::delete(sql, &run.record.id)))?;
        }
        if !old.is_empty() {
            self.store.compact().map_err(|error| self.failed(error))?;
        }
        Ok(old)
    }

    pub(crate) fn stored(&self, id: &RunId) -> Result<Stored, RunsError> {
        self.empty_spool()?;
        let stored = self.read(|sql| {
            let Some(runs::Standing { listed, revision, moments, .. }) = runs::find(sql, id)? else { return Ok(None) };
            let has_ended = listed.state.is_over() || listed.state == State::Interrupted;
            Ok(Some(Stored {
                listed,
                revision,
                origin: parts::get_json(sql, id, Part::Origin)?,
                moments: journal::read(sql, id, moments)?,
                ending: has_ended.then(|| parts::get_json(sql, id, Part::Ending)).transpose()?,
            }))
        })?;
        let stored = stored.ok_or_else(|| self.no_run(id))?;
        Ok(Stored { listed: self.noticing_death(stored.listed)?, ..stored })
    }

    /// A run that has no owner is not running, whatever its row says, unless it has just come to rest.
    fn noticing_death(&self, listed: Listed) -> Result<Listed, RunsError> {
        let id = &listed.record.id;
        if listed.state != State::Running || self.store.is_locked(id.as_str()).map_err(|error| self.failed(error))? {
            return Ok(listed);
        }
        let now = self.read(|sql| runs::find(sql, id))?;
        let has_died = now.is_some_and(|now| now.listed.updated_at == listed.updated_at);
        Ok(Listed { state: if has_died { State::Stopped } else { State::Running }, ..listed })
    }
}

impl Stored {
    pub(crate) fn into_report(self) -> Report {
        let report = Report::of(&self.origin, Story::of(&self.moments), self.listed.state, self.listed.usage);
        match self.ending {
            Some(ending) => report.ended(ending),
            None => report,
        }
    }
}
