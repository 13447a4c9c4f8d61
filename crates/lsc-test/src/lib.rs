//! Runs the test cases of LogicScript apps.
//!
//! A case is a run on fixtures, with the settings and the guards of any other. Nothing here starts a connector, opens
//! the run store or writes a file, and the report is in the same order however the cases were spread over threads.

mod difference;
mod expectation;
mod gaps;
mod junit;
mod report;
mod runner;
mod suite;
mod update;
mod value;

use std::path::PathBuf;
use std::time::Instant;

use logicscript::engine::project::{Config, FileError};
use rayon::prelude::*;

pub use self::difference::Difference;
use self::expectation::{Judgement, Observed};
use self::gaps::Trace;
pub use self::report::{CaseReport, Count, Coverage, Report, Unreached, UnreadableFile, Unused};
use self::runner::{Prepared, Runner, Stopped};
pub use self::suite::ENDING;
use self::suite::{Case, Suite};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Only the cases whose names hold this, in any letter case.
    pub filter: Option<&'a str>,
    /// Work out new expectations for the cases whose runs differ.
    pub update: bool,
}

struct CaseRun {
    /// The case's position in its file.
    position: usize,
    report: CaseReport,
    trace: Option<Trace>,
    /// Kept only for a case that is to be updated.
    pending: Option<(Observed, Judgement)>,
}

pub fn run(config: &Config, files: &[PathBuf], options: Options<'_>) -> Report {
    let runner = Runner::new(config);
    let try_file = |path: &PathBuf| {
        let suite = Suite::load(path)?;
        let prepared = runner.prepare(&suite)?;
        let filter = options.filter.unwrap_or_default().to_lowercase();
        let chosen = suite.cases.par_iter().enumerate().filter(|(_, case)| case.name.to_lowercase().contains(&filter));
        let mut ran: Vec<CaseRun> = chosen.map(|(at, case)| run_case(&runner, &prepared, at, case, options)).collect();
        Ok((rewrite(&suite, &mut ran), ran))
    };
    let outcomes: Vec<Result<_, FileError>> = files.par_iter().map(try_file).collect();

    let (mut report, mut traces) = (Report::default(), Vec::new());
    for (path, outcome) in files.iter().zip(outcomes) {
        match outcome {
            Ok((text, ran)) => {
                report.rewritten.extend(text.map(|text| (path.clone(), text)));
                for case in ran {
                    report.cases.push(case.report);
                    traces.extend(case.trace);
                }
            }
            Err(error) => report.troubles.push(UnreadableFile { file: path.display().to_string(), error }),
        }
    }
    report.refused = runner.refusals();
    if options.filter.is_none() && report.failed() == 0 && report.troubles.is_empty() {
        (report.unused, report.coverage) = (gaps::unused(traces.iter()), gaps::coverage(traces.iter()));
    }
    report
}

fn run_case(
    runner: &Runner<'_>,
    prepared: &Prepared<'_>,
    position: usize,
    case: &Case,
    options: Options<'_>,
) -> CaseRun {
    let (began, file) = (Instant::now(), prepared.suite.source.name().into());
    let report = CaseReport { file, line: case.line, name: case.name.clone(), ..CaseReport::default() };
    let mut ran = CaseRun { position, report, trace: None, pending: None };
    let report = &mut ran.report;
    match runner.run(prepared, case) {
        Ok((observed, trace)) => {
            let mut judgement = case.expected.judge(&observed);
            report.passed = judgement.passes();
            (report.message, report.differences) =
                (judgement.message.take(), std::mem::take(&mut judgement.differences));
            report.error = observed.error.clone().filter(|_| !report.passed);
            report.notices = if report.passed { Vec::new() } else { observed.notices.clone() };
            report.script = Some(trace.script.source().clone());
            ran.trace = Some(trace);
            ran.pending = (options.update && !judgement.updates.is_empty()).then_some((observed, judgement));
        }
        Err(Stopped::Unfit(message)) => report.message = Some(message),
        Err(Stopped::Refused(refused)) => {
            let errors = refused.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
            report.diagnostics = errors.map(|error| error.to_record(&refused.source)).collect();
            report.message = Some(format!("{} has errors, so it was not run.", refused.source.name()));
        }
    }
    report.seconds = began.elapsed().as_secs_f64();
    ran
}

/// The file's new text. It is read back, and given only if every updated case then passes.
fn rewrite(suite: &Suite, ran: &mut [CaseRun]) -> Option<String> {
    let pending = || ran.iter().filter_map(|case| Some((case.position, case.pending.as_ref()?)));
    let updates: Vec<_> = pending().map(|(position, (_, judgement))| (position, &judgement.updates[..])).collect();
    if updates.is_empty() {
        return None;
    }
    let rewritten = update::updated(suite.source.text(), &updates).and_then(|text| {
        let again = Suite::parse(&suite.path, &text).ok()?;
        let passes = |position, observed| {
            again.cases.get(position).is_some_and(|it: &Case| it.expected.judge(observed).passes())
        };
        pending().all(|(position, (observed, _))| passes(position, observed)).then_some((text, again))
    });
    for CaseRun { position, report, pending, .. } in ran {
        let again = rewritten.as_ref().and_then(|(_, again)| again.cases.get(*position));
        report.line = again.map_or(report.line, |case| case.line);
        match (pending, again) {
            (None, _) => {}
            (Some(_), Some(_)) => {
                (report.passed, report.updated, report.message, report.error) = (true, true, None, None)
            }
            (Some(_), None) => report.message = Some("Its file cannot be updated, so change it by hand.".into()),
        }
    }
    rewritten.map(|(text, _)| text)
}
