//! What `lsc generate` shows. The script or its diff is the result; what it does is read from it, not from the model.

use std::io;

use logicscript::engine::effects_not_in;
use lsc_assist::{Author, Generated, Progress, Trial, TrialEnd, Written};
use lsc_check::program::Input;
use lsc_report::{failure_view, result_view, writes_view};
use lsc_stdlib::wording::{counted, listed};
use lsc_syntax::{Source, printable};
use lsc_vm::{Catalog, Diagnostic, DiagnosticRecord, Effect, EffectKind, Gates, Number, Script};
use serde::Serialize;

use super::script_file::ScriptFile;
use crate::commands::apps::approve::effects_view;
use crate::error::UsageError;
use crate::terminal::{BOLD, COLOUR, DIM, NOTICE};
use crate::{Exit, diff, progress, terminal};

#[derive(Debug)]
pub(super) struct Terminal {
    silent: bool,
    steps: progress::Progress,
}

#[derive(Serialize)]
struct Json<'a> {
    status: &'static str,
    script: Option<&'a str>,
    diff: Option<&'a str>,
    saved: Option<String>,
    inputs: Vec<&'a str>,
    effects: Vec<Effect>,
    cautions: Vec<String>,
    note: Option<&'a str>,
    diagnostics: Vec<DiagnosticRecord>,
    #[serde(rename = "try")]
    trial: Option<&'a Trial>,
    stopped: Option<String>,
    rounds: u32,
    cost: Number,
}

impl Terminal {
    pub(super) fn new(silent: bool) -> Self {
        Self { silent, steps: progress::Progress::new(silent) }
    }
}

impl Author for Terminal {
    fn see(&mut self, progress: Progress<'_>) {
        let line = match progress {
            _ if self.silent => return,
            Progress::Step(entry) => return self.steps.show(entry),
            Progress::Writing { round: 1 } => "Writing the script…".into(),
            Progress::Writing { round } => format!("Writing it again, in round {round}…"),
            Progress::Checked { diagnostics } => match diagnostics.iter().filter(|one| one.is_error()).count() {
                0 if diagnostics.is_empty() => "It passes the check.".into(),
                0 => format!("It passes the check, with {}.", counted(diagnostics.len(), "warning")),
                errors => format!("The check found {}.", counted(errors, "error")),
            },
            Progress::Trying => "Trying it in a dry run…".into(),
            Progress::Tried(Trial { end: TrialEnd::Failed { error }, .. }) => {
                format!("It failed at line {}: {}", error.line, printable(&error.message))
            }
            Progress::Tried(_) => return,
        };
        terminal::say(&format!("{DIM}{line}{DIM:#}\n"));
    }

    fn input(&mut self, name: &str) -> Option<String> {
        let question = format!("To try it, a value for {}:", printable(name));
        let prompt = inquire::Text::new(&question).with_help_message("esc to leave it untried");
        (!self.silent && terminal::can_prompt()).then(|| prompt.prompt().ok())?
    }
}

pub(super) fn report(
    generated: &Generated,
    existing: Option<&Source>,
    catalog: &Catalog,
    file: &ScriptFile,
    json: bool,
) -> Result<Exit, UsageError> {
    let written = generated.written.as_ref();
    let text = written.map(|written| written.script.source().text());
    let diff = existing.zip(text).map(|(old, new)| diff::unified((old.name(), old.text()), (old.name(), new)));
    let is_unchanged = diff.as_deref() == Some("");
    if !json {
        match (&diff, text) {
            (Some(diff), _) if io::IsTerminal::is_terminal(&io::stdout()) => terminal::print(&diff::coloured(diff))?,
            (Some(diff), _) => terminal::print_exactly(diff)?,
            (None, Some(text)) if file.path().is_none() => terminal::print_text(text)?,
            _ => {}
        }
        let before = existing.and_then(|source| Script::compile(source.clone(), catalog, Gates::None).ok());
        terminal::say(&summary(generated, before.as_ref()));
    }
    let saved = text.filter(|_| !is_unchanged).map_or(Ok(None), |text| file.save(text));
    let has_failed =
        written.is_none_or(|written| matches!(written.trial, Some(Trial { end: TrialEnd::Failed { .. }, .. })));
    if json {
        let saved = saved.as_ref().ok().and_then(|path| Some((*path)?.to_string_lossy().into_owned()));
        terminal::print_json(&as_json(generated, diff.as_deref(), saved, has_failed))?;
    } else {
        match (&saved, text, file.path()) {
            // What was paid for is not lost.
            (Err(_), Some(text), _) if diff.is_none() => terminal::print_text(text)?,
            (Ok(Some(path)), ..) => terminal::say(&format!("Saved {}.\n", printable(&path.to_string_lossy()))),
            _ if is_unchanged => terminal::say("The model changed nothing.\n"),
            (Ok(None), Some(_), Some(_)) => {
                terminal::say("Nothing was saved. --force replaces the script, and --out FILE saves a copy.\n");
            }
            _ => {}
        }
    }
    saved?;
    Ok(if has_failed { Exit::Failure } else { Exit::Success })
}

fn as_json<'a>(generated: &'a Generated, diff: Option<&'a str>, saved: Option<String>, has_failed: bool) -> Json<'a> {
    let written = generated.written.as_ref();
    let script = written.map(|written| &written.script);
    let status = match written {
        None => "not_written",
        Some(_) if has_failed => "failed",
        Some(_) => "written",
    };
    let diagnostics = remaining(generated).map(|(source, all)| all.iter().map(|one| one.to_record(source)).collect());
    Json {
        status,
        script: script.map(|script| script.source().text()),
        diff,
        saved,
        inputs: script.map(inputs).unwrap_or_default(),
        effects: script.map(Script::effects).unwrap_or_default(),
        cautions: script.map(cautions).unwrap_or_default(),
        note: written.map(|written| &*written.note),
        diagnostics: diagnostics.unwrap_or_default(),
        trial: written.and_then(|written| written.trial.as_ref()),
        stopped: generated.stop.as_ref().map(ToString::to_string),
        rounds: generated.rounds,
        cost: generated.cost,
    }
}

/// The script's warnings, or if there is no script the errors of the last attempt.
fn remaining(generated: &Generated) -> Option<(&Source, &[Diagnostic])> {
    let warnings = generated.written.as_ref().map(|written| (written.script.source(), written.script.warnings()));
    warnings.or_else(|| generated.refused.as_ref().map(|(source, errors)| (source, &errors[..])))
}

/// `before` is the script that was to be changed.
fn summary(generated: &Generated, before: Option<&Script>) -> String {
    let mut text = String::from("\n");
    if let Some((source, diagnostics)) = remaining(generated) {
        text.extend(diagnostics.iter().map(|diagnostic| diagnostic.render(source, COLOUR)));
    }
    if let Some(Written { script, note, trial }) = &generated.written {
        text.extend(trial.iter().map(|trial| tried(trial, script.source()) + "\n"));
        text.extend((!note.is_empty()).then(|| format!("The model says: {}\n\n", printable(note))));
        let (effects, inputs) = (script.effects(), inputs(script));
        let inputs = if inputs.is_empty() { format!("{DIM}nothing{DIM:#}") } else { printable(&listed(inputs)) };
        let old = before.map(Script::effects);
        let changes = old.map(|old| (effects_not_in(&effects, &old), effects_not_in(&old, &effects)));
        let changes = changes.as_ref().map(|(added, removed)| (&added[..], &removed[..]));
        text += &format!("{BOLD}Takes{BOLD:#}\n  {inputs}\n{}\n", effects_view(&effects, changes));
        text.extend(
            cautions(script).iter().map(|caution| format!("{NOTICE}{BOLD}caution{BOLD:#}: {}\n", printable(caution))),
        );
        text +=
            "An AI wrote this script. Passing the check does not make it right, so read it before you rely on it.\n";
    }
    let lead = if generated.written.is_some() { "It was repaired no further" } else { "No script was written" };
    text.extend(
        generated.stop.iter().map(|stop| format!("{lead}: {}.\n", printable(stop.to_string().trim_end_matches('.')))),
    );
    text + &format!("It took {} and cost ${}.\n", counted(generated.rounds as usize, "round"), generated.cost)
}

fn tried(Trial { end, history, .. }: &Trial, source: &Source) -> String {
    let width = terminal::width(&io::stderr());
    let writes =
        if history.writes.is_empty() { String::new() } else { writes_view(&history.writes, true, width) + "\n" };
    let notices: String = history.notices.iter().map(|notice| notice.to_diagnostic().render(source, COLOUR)).collect();
    let ending = match end {
        TrialEnd::Done { result } => {
            format!("{writes}{BOLD}The try ran to its end, and gave{BOLD:#}\n{}", result_view(result, width))
        }
        TrialEnd::Failed { error } => {
            format!("{writes}{BOLD}The try failed{BOLD:#}\n{}\n", failure_view(error, source, COLOUR).trim_end())
        }
        TrialEnd::Stopped { line: Some(line), reason } => {
            format!("{writes}The try stopped at line {line}, because {}.\n", printable(reason.trim_end_matches('.')))
        }
        TrialEnd::Stopped { line: None, reason } => format!("It was not tried: {}.\n", printable(reason)),
    };
    ending + &notices
}

fn inputs(script: &Script) -> Vec<&str> {
    let parameters = script.program().inputs.iter().zip(&script.program().run.locals);
    parameters.filter(|(input, _)| !matches!(input, Input::Params)).map(|(_, local)| &*local.name).collect()
}

/// What a reader must not overlook in a script that no person has written.
fn cautions(script: &Script) -> Vec<String> {
    let writes = script.writes();
    let writes = (!writes.is_empty())
        .then(|| format!("It changes data with {}. Rehearse it with `lsc run --dry-run` first.", listed(&writes)));
    let trusts = script.effects().into_iter().filter(|effect| effect.kind == EffectKind::Trust).map(|trust| {
        format!(
            "Line {} uses trust, which lets AI output reach a write with no check and nobody's approval.",
            trust.line
        )
    });
    writes.into_iter().chain(trusts).collect()
}
