//! `lsc answer`.

use std::path::Path;

use logicscript::engine::{EngineError, RunId, State};
use lsc_vm::{Answer, JsonText};

use crate::Exit;
use crate::error::UsageError;
use crate::project::Project;
use crate::prompt::plan;
use crate::session::{self, Output};
use crate::terminal;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc answer 6ancdf2vwb --request 1 --answer '{\"confirm\": true}'")]
pub(crate) struct Arguments {
    /// The id that was printed when the run began to wait
    run: RunId,
    /// The answer, such as '{"confirm": true}' [default at a terminal: ask for it]
    #[arg(long, value_name = "JSON", value_parser = answer)]
    answer: Option<Answer>,
    /// The number of the request that is meant. It is needed once the run has had an answer
    #[arg(long, value_name = "NUMBER")]
    request: Option<u32>,
    #[command(flatten)]
    output: Output,
}

fn answer(json: &str) -> Result<Answer, String> {
    let json = JsonText::parse(json).map_err(|error| format!("it is not JSON: {error}"))?;
    Answer::try_from(json).map_err(|unfit| unfit.to_string())
}

pub(crate) fn run(arguments: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let Arguments { run, answer, request, output } = arguments;
    output.check_paths()?;
    let project = Project::of_run(config, &run)?.showing_loops(output.json);
    let session = match answer {
        Some(answer) => {
            if let Answer::Approve { edits } = &answer
                && !edits.is_empty()
                && !output.json
            {
                // Whatever is wrong with the answer is reported when it is given.
                let report = project.engine.report(&run).ok();
                let report =
                    report.filter(|it| it.request.as_ref().is_some_and(|asked| asked.id == request.unwrap_or(1)));
                let view = report.and_then(|report| plan::view_after(&project.engine, &report, edits).ok());
                view.iter().for_each(|view| terminal::say(&format!("{view}\n")));
            }
            let is_timeout = matches!(answer, Answer::Timeout);
            let mut session =
                session::drive(output.json, |caller| project.engine.answer(&run, request, answer, caller))?;
            if session.was_late && !is_timeout {
                let late = ["The time was up, so this answer was not used".to_owned()];
                session::say_notices(&late);
                session.report.notices.extend(late);
            }
            session
        }
        None if output.is_interactive() => {
            let listed = project.engine.summary(&run)?;
            match (listed.request.filter(|_| listed.state == State::Waiting), request) {
                (None, _) => return Err(EngineError::NotWaiting { run, state: listed.state }.into()),
                (Some(waiting), Some(named)) if waiting.id != named => {
                    return Err(EngineError::OtherRequest { run, named, waiting: waiting.id }.into());
                }
                // A request that is due is not asked, but expires.
                _ => session::drive(false, |caller| project.engine.resume(&run, caller))?,
            }
        }
        None => {
            let error = UsageError::new("there is no terminal to ask at");
            return Err(error.with_help("Give the answer with --answer JSON."));
        }
    };
    output.see_through(&project, session)
}
