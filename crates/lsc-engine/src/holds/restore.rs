//! Notices that the store has gone back in time, so that it no longer knows every write that was sent.
//!
//! Each run that was unfinished then asks before it writes. So does each new run, until an admin has let one go on.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use lsc_store::digest;
use lsc_store::marks::WriteMark;
use lsc_store::tables::{restores, runs, writes};

use super::{Hold, Question, shown_time};
use crate::engine::Engine;
use crate::error::EngineError;
use crate::journal::writer::JournalWriter;

impl Engine {
    /// The second mark of the last write is then kept in this folder, instead of the user's state folder. It should
    /// be one that is not restored along with the store.
    pub fn with_marks_in(self, folder: PathBuf) -> Self {
        Self { marks_folder: Some(folder), ..self }
    }

    pub(crate) fn write_marks(&self) -> Vec<WriteMark> {
        let Some(folder) = &self.folder else { return Vec::new() };
        let location = if self.is_shared { Ok(self.store.location().into()) } else { std::path::absolute(folder) };
        let marks = self.marks_folder.clone().or_else(usual_marks_folder).zip(location.ok());
        let apart = marks.map(|(marks, location)| WriteMark::Apart(marks.join(digest([&*location.to_string_lossy()]))));
        [WriteMark::Beside(folder.clone())].into_iter().chain(apart).collect()
    }
}

fn usual_marks_folder() -> Option<PathBuf> {
    let user = etcetera::choose_base_strategy().ok()?;
    Some(user.state_dir().unwrap_or_else(|| user.data_dir()).join("lsc").join("last-writes"))
}

/// It must come before the run sets the marks anew.
pub(super) fn check(writer: &JournalWriter) -> Result<Option<Question>, EngineError> {
    let engine = &writer.engine;
    for mark in engine.write_marks() {
        let Some((write, at)) = mark.read() else { continue };
        // A folder that was deleted whole, and has a new store, is a fresh start.
        let is_beside = matches!(mark, WriteMark::Beside(_));
        if engine.read(|sql| Ok(!writes::exists(sql, &write)? && (is_beside || runs::any_started_before(sql, at)?)))? {
            engine.write(|sql| restores::add(sql, at))?;
        }
    }
    let lost_at = engine.read(|sql| restores::concerning(sql, writer.origin.record.started_at))?;
    Ok(lost_at.filter(|lost_at| !writer.state.is_released(&Hold::Restore(*lost_at))).map(|lost_at| {
        let prompt = format!(
            "The run store has gone back in time, as after a restore: it lacks a write that was sent on {}, and \
             perhaps earlier ones. So it cannot tell whether this run's writes have been made already. \
             Look in the connected system first. Send them?",
            shown_time(lost_at)
        );
        Question::yes_or_no(Hold::Restore(lost_at), prompt, true)
    }))
}
