//! `lsc prune`.

use std::path::Path;

use jiff::Timestamp;
use lsc_stdlib::wording::counted;

use crate::error::UsageError;
use crate::project::Project;
use crate::time::{self, Zone};
use crate::{Exit, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc prune --older-than 2y --dry-run")]
pub(crate) struct Arguments {
    /// How long a run must have been over, such as 90d, 6mo or 7y
    #[arg(long, value_name = "AGE", value_parser = time::ago)]
    older_than: Timestamp,
    /// List the runs, and delete none
    #[arg(long)]
    dry_run: bool,
    /// Print the runs as one JSON array
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(
    Arguments { older_than, dry_run, json }: Arguments,
    config: Option<&Path>,
) -> Result<Exit, UsageError> {
    let Project { engine, files, .. } = Project::open(config)?;
    let (old, zone) =
        (if dry_run { engine.over_by(older_than)? } else { engine.prune(older_than)? }, Zone::of(&files.config));
    if json {
        terminal::print_json(&old)?;
    } else if dry_run || old.is_empty() {
        let listed: Vec<_> = old.iter().map(|run| super::list::Listed { run, bound: Default::default() }).collect();
        super::list::print(&listed, &zone, &format!("No run was over by {}.", zone.minute(older_than)))?;
    } else {
        let (count, moment) = (counted(old.len(), "run"), zone.minute(older_than));
        terminal::say(&format!("Deleted {count} that had ended by {moment}. The audit is kept.\n"));
    }
    Ok(Exit::Success)
}
