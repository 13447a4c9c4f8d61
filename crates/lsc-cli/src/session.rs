//! What the commands that move a run on share: putting questions to the person at the terminal, and reporting.

use logicscript::engine::{Caller, EngineError, Refused, Session, Status};
use lsc_syntax::printable;
use lsc_vm::Canceller;

use crate::destination::Destination;
use crate::error::UsageError;
use crate::progress::Progress;
use crate::project::{self, Project};
use crate::recording::Recording;
use crate::terminal::{BOLD, NOTICE};
use crate::{Exit, prompt, signals, summary, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct Output {
    /// Print one JSON report, and never prompt
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) destination: Destination,
    #[command(flatten)]
    recording: Recording,
}

/// Moves a run on as the person at the keyboard, and shows its steps unless `silent`.
pub(crate) fn drive<T>(silent: bool, work: impl FnOnce(&mut Caller<'_>) -> T) -> T {
    signals::stopping_between_steps(|stop| drive_until(stop, &project::user(), silent, work))
}

pub(crate) fn drive_until<T>(stop: Canceller, name: &str, silent: bool, work: impl FnOnce(&mut Caller<'_>) -> T) -> T {
    let mut progress = Progress::new(silent);
    work(&mut Caller { name, watch: &mut |entry| progress.show(entry), stop })
}

pub(crate) fn refusal(refused: &Refused, json: bool, consequence: &str) -> Result<Exit, UsageError> {
    if json {
        terminal::print_json(&refused.report())?;
    } else {
        let diagnostics = refused.diagnostics.iter();
        diagnostics.for_each(|diagnostic| terminal::say(&diagnostic.render(&refused.source, terminal::COLOUR)));
        terminal::say(&format!("{consequence}\n"));
    }
    Ok(Exit::Failure)
}

pub(crate) fn say_notices(notices: &[String]) {
    for notice in notices {
        let notice = printable(notice.trim_end_matches('.'));
        let stop = if notice.ends_with('?') { "" } else { "." };
        terminal::say(&format!("{NOTICE}{BOLD}notice{BOLD:#}: {notice}{stop}\n"));
    }
}

pub(crate) fn exit_of(status: Status) -> Exit {
    match status {
        Status::Done => Exit::Success,
        Status::Failed | Status::Invalid => Exit::Failure,
        Status::Waiting => Exit::Waiting,
        Status::Unfinished => Exit::Stopped,
    }
}

impl Output {
    /// Refuses files that could not be written, before anything is run.
    pub(crate) fn check_paths(&self) -> Result<(), UsageError> {
        self.destination.check_path().and_then(|()| self.recording.check())
    }

    pub(crate) fn is_interactive(&self) -> bool {
        !self.json && terminal::can_prompt()
    }

    /// Asks what the run waits for, for as long as there is someone to answer, and then reports.
    pub(crate) fn see_through(&self, project: &Project, mut session: Session) -> Result<Exit, UsageError> {
        let mut refused = None;
        while self.is_interactive()
            && let (Some(id), Some(asked)) = (session.report.run(), &session.report.request)
        {
            if refused.is_none() {
                summary::say_script_notices(&session.report);
            }
            let Some(answer) = prompt::ask(&project.engine, &session.report, refused.take().as_ref()) else { break };
            match drive(false, |caller| project.engine.answer(id, Some(asked.id), answer.clone(), caller)) {
                Err(EngineError::Unfit { error, fixture: None, .. }) => {
                    terminal::say(&UsageError::new(error.0).render());
                    refused = Some(answer);
                }
                answered => session = answered?,
            }
        }
        self.report(project, session, self.is_interactive())
    }

    /// `was_prompted` says that any request has just been shown.
    pub(crate) fn report(&self, project: &Project, session: Session, was_prompted: bool) -> Result<Exit, UsageError> {
        let Session { mut report, run, unsaved, obstacle, .. } = session;
        let saved = match &run {
            Some(_) if unsaved.is_none() => {
                let destination = self.destination.of_run(&project.engine, &report).map_err(UsageError::from);
                destination.and_then(|destination| destination.deliver(&report, self.json))
            }
            // The run had already ended, and the command that ended it saved the result.
            None if !self.destination.is_given() => Ok(None),
            _ => self.destination.deliver(&report, self.json),
        };
        project.add_advice(&mut report);
        if self.json {
            terminal::print_json(&report)?;
        } else {
            // A result that could not be saved is shown instead, so that it is not lost.
            summary::show(&report, saved.as_ref().ok().and_then(Option::as_ref), was_prompted, project)?;
        }
        let exit = if unsaved.is_some() || obstacle.is_some() { Exit::Failure } else { exit_of(report.status()) };
        for error in unsaved.into_iter().chain(obstacle) {
            terminal::say(&UsageError::from(error).render());
        }
        // The process is about to end, which frees a large heap far sooner than dropping it would.
        std::mem::forget(run);
        self.recording.save(&project.engine, &report)?;
        saved?;
        Ok(exit)
    }
}
