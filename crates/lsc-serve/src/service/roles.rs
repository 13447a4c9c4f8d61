//! An app's `roles`. For someone who has none of them, neither the app nor any run of it exists.

use logicscript::engine::{Filter, RunId, RunRecord, RunSummary};

use super::{Result, UserSession};
use crate::refusal::Refusal;

/// How many runs are read at a time to fill a list from which some have been left out.
const REFILL: u32 = 500;

impl UserSession<'_> {
    pub(crate) fn may_see_app(&self, app: &str) -> bool {
        self.is_admitted(Some(app), None)
    }

    pub(super) fn may_see_run(&self, run: &RunRecord) -> bool {
        self.is_admitted(run.app.as_deref(), run.roles.as_deref())
    }

    /// While the config cannot be read, nobody knows an app's roles, so only admins are admitted.
    fn is_admitted(&self, app: Option<&str>, last_known: Option<&[String]>) -> bool {
        let Ok(config) = &self.config else { return self.person.admin };
        let app = app.and_then(|app| config.apps.get(app));
        self.person.is_admitted_by(app.map_or(last_known, |app| app.roles.as_deref()))
    }

    pub(super) fn visible_run(&self, id: &RunId) -> Result<RunSummary> {
        let run = self.service.engine.find(id)?.filter(|run| self.may_see_run(&run.record));
        run.ok_or_else(|| Refusal::not_found("run"))
    }

    /// The runs that this person may not see take up no room in the list.
    pub(super) fn visible_runs(&self, mut filter: Filter) -> Result<Vec<RunSummary>> {
        let (wanted, mut found) = (filter.most.map_or(usize::MAX, |most| most as usize), Vec::new());
        loop {
            let page = self.service.engine.list(&filter)?;
            let is_full = filter.most.is_some_and(|most| page.len() == most as usize);
            match (page.last(), filter.due_after) {
                (Some(last), Some(_)) => filter.due_after = last.request.as_ref().map(|request| request.expires_at),
                (last, _) => filter.started_before = last.map(|run| run.record.started_at),
            }
            found.extend(page.into_iter().filter(|run| self.may_see_run(&run.record)).take(wanted - found.len()));
            if !is_full || found.len() == wanted {
                return Ok(found);
            }
            filter.most = Some(REFILL);
        }
    }
}
