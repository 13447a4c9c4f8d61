//! The commands for runs that are stored.

pub(crate) mod answer;
pub(crate) mod audit;
pub(crate) mod cancel;
pub(crate) mod evidence;
pub(crate) mod expire;
pub(crate) mod export;
pub(crate) mod inbox;
pub(crate) mod list;
pub(crate) mod move_store;
pub(crate) mod prune;
pub(crate) mod replay;
pub(crate) mod resume;
pub(crate) mod settle;
pub(crate) mod show;

use logicscript::engine::{Mode, RunRecord};

/// `accruals v3 (dry run, fixtures)`.
fn title(record: &RunRecord) -> String {
    let version = record.version.map(|number| format!(" v{number}")).unwrap_or_default();
    let marks = [record.dry_run.then_some("dry run"), (record.mode == Mode::Fixtures).then_some("fixtures")];
    let marks = marks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let marks = if marks.is_empty() { marks } else { format!(" ({marks})") };
    format!("{}{version}{marks}", record.app.as_ref().unwrap_or(&record.script))
}

fn starter(record: &RunRecord) -> String {
    let for_runner = |client| format!("an agent in {client}, for {}", record.runner);
    let scheduled = record.schedule.as_ref().map(|name| format!("the schedule {name}, for {}", record.runner));
    record.agent.as_ref().map(for_runner).or(scheduled).unwrap_or_else(|| record.runner.clone())
}
