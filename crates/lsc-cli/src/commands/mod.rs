//! One thin file for each subcommand.

pub(crate) mod answer;
pub(crate) mod check;
pub(crate) mod explain;
pub(crate) mod run;

use std::path::Path;

use lsc_host::World;

use crate::error::UsageError;

fn load_world(config: Option<&Path>, fixtures: Option<&Path>) -> Result<World, UsageError> {
    let folder =
        std::env::current_dir().map_err(|cause| UsageError::new(format!("cannot find the working folder: {cause}")))?;
    Ok(World::load(config, fixtures, &folder)?)
}
