//! One thin file for each subcommand.

pub(crate) mod apps;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod explain;
pub(crate) mod flow;
pub(crate) mod init;
#[cfg_attr(not(feature = "live"), path = "no_live.rs")]
pub(crate) mod live;
pub(crate) mod lsp;
pub(crate) mod port;
pub(crate) mod run;
pub(crate) mod runs;
#[cfg_attr(not(feature = "serve"), path = "no_team.rs")]
pub(crate) mod team;
pub(crate) mod test;

use std::path::{Path, PathBuf};

use lsc_project::{Config, Project};

use crate::error::UsageError;

/// The config that `--config` names. From outside any project, it is that of the project which holds the `scripts`.
pub(crate) fn chosen_config(named: Option<&Path>, scripts: &[PathBuf]) -> Option<PathBuf> {
    if named.is_some() || Config::nearest(Path::new(".")).is_some() {
        return named.map(Path::to_owned);
    }
    let mut configs = scripts.iter().map(|script| Config::nearest(script));
    let first = configs.next()?;
    configs.all(|config| config == first).then_some(first)?
}

pub(crate) fn load_project(config: Option<&Path>, fixtures: Option<&Path>) -> Result<Project, UsageError> {
    let folder =
        std::env::current_dir().map_err(|cause| UsageError::new(format!("cannot find the working folder: {cause}")))?;
    Ok(Project::load(config, fixtures, &folder)?)
}
