//! Whether a live run of an app could start, as far as that is known without starting a connector.

use std::path::Path;

use lsc_project::Project;

use crate::apps::Apps;
use crate::apps::versions::{allow_writes, source_of};
use crate::error::EngineError;
use crate::launch::target::{Launch, Target};

impl Apps<'_> {
    /// Gives the tools with which the run would certainly be able to write. An error is one that a start would meet.
    pub fn check_start(&self, project: &Project, app: &Path, launch: &Launch) -> Result<Vec<String>, EngineError> {
        let target = self.with_stored_params(Target::find_app(&project.config, app)?.1)?;
        let version = project.config.require_approval.then(|| self.approved_version(&target)).transpose()?;
        let source = version.as_ref().map_or_else(|| target.read(), |version| Ok(source_of(version, &target)))?;
        let script = target.compile(&source, project.catalog(), &Launch { dry_run: true, ..Launch::default() })?;
        target.start(&script, &project.config, None, launch)?;
        // Without its list of tools, a connector's reads would pass for writes.
        if script.catalog().connectors.iter().any(|connector| connector.tools.is_none()) {
            return Ok(Vec::new());
        }
        let script = target.compile(&source, project.catalog(), launch)?;
        version.iter().try_for_each(|version| allow_writes(version, &script))?;
        Ok(script.writes())
    }
}
