//! `lsc show`.

use std::fmt::Write;
use std::path::Path;

use logicscript::engine::{Exchange, Report, RunId, StepExchanges};
use lsc_report::{facts, readable, value_view};
use lsc_stdlib::wording::{counted, shortened};
use lsc_syntax::printable;
use lsc_vm::{Data, JsonText, StepKind, StepRecord, StepStatus};
use serde::Serialize;

use crate::error::UsageError;
use crate::project::Project;
use crate::terminal::BOLD;
use crate::time::Zone;
use crate::{Exit, listing, session, summary, terminal};

const LONGEST_CELL: usize = 200;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  lsc show 6ancdf2vwb\n  lsc show 6ancdf2vwb --step 2")]
pub(crate) struct Arguments {
    /// The run's id, as `lsc runs` lists it
    run: RunId,
    /// Print the script as the run had it, and nothing else
    #[arg(long, conflicts_with_all = ["json", "step"])]
    script: bool,
    /// Print all that one step sent and got back. Steps are counted from 1
    #[arg(long, value_name = "NUMBER")]
    step: Option<usize>,
    /// Print the run's JSON report, with its record, its reads, and the times, costs and answers of its steps
    #[arg(long)]
    json: bool,
}

/// A read, a query, or a read that an agent made.
#[derive(Debug, Serialize)]
struct Read<'a> {
    step: usize,
    line: u32,
    from: &'a str,
    arguments: Option<&'a JsonText>,
    sha256: Option<&'a str>,
}

pub(crate) fn run(Arguments { run, script, step, json }: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let project = Project::of_run(config, &run)?;
    let (mut report, steps) = (project.engine.report(&run)?, project.engine.exchanges(&run)?);
    project.add_advice(&mut report);
    if script {
        terminal::print_text(report.source.text())?;
    } else if let Some(number) = step {
        let step = steps.iter().find(|step| step.number == number).ok_or_else(|| {
            UsageError::new(format!("the run {run} has no step {number}: it has {}", counted(steps.len(), "step")))
                .with_help(format!("The first column of `{}` gives their numbers.", project.command("show", &run)))
        })?;
        if json { terminal::print_json(step) } else { terminal::print(&step_view(step)) }?;
    } else if json {
        terminal::print_json(&as_json(&report, &steps))?;
    } else {
        session::say_notices(&report.notices);
        terminal::print(&overview(&report, &steps, &Zone::of(&project.files.config), listing::stdout_width()))?;
        summary::show_in_full(&report, &project)?;
    }
    Ok(Exit::Success)
}

pub(super) fn as_json<'a>(report: &'a Report, steps: &'a [StepExchanges]) -> impl Serialize {
    #[derive(Serialize)]
    struct Shown<'a, R> {
        #[serde(flatten)]
        report: R,
        reads: Vec<Read<'a>>,
    }
    Shown { report: report.in_full(), reads: steps.iter().flat_map(reads).collect() }
}

/// Who started the run and with what, its steps, and the files that it read.
pub(super) fn overview(report: &Report, steps: &[StepExchanges], zone: &Zone, width: Option<u16>) -> String {
    let mut text = String::new();
    if let Some(record) = &report.record {
        let (title, runner) = (printable(&super::title(record)), printable(&super::starter(record)));
        _ = writeln!(text, "{BOLD}{title}{BOLD:#}, started by {runner} at {}", zone.second(record.started_at));
    }
    for (heading, values) in [("Inputs", &report.inputs), ("Parameters", &report.params)] {
        if values.fields().next().is_some() {
            text += &section(heading, &value_view(values, width.map(|width| width.saturating_sub(2))));
        }
    }
    if !steps.is_empty() {
        let headings = ["#", "Line", "Step", "What", "Status", "Began", "Took", "Cost", "Answer or error"];
        let rows = report.history.steps.iter().zip(steps).map(|(record, step)| row(record, step, zone));
        _ = write!(text, "\n{}", listing::table_within(width, headings, rows));
    }
    let files: String = steps.iter().flat_map(reads).filter_map(|read| file_line(&read)).collect();
    if !files.is_empty() {
        text += &section("Files read, with the SHA-256 of each", &files);
    }
    for step in report.history.steps.iter().filter(|step| !step.left_out.is_empty()) {
        let rows: String = step.left_out.iter().map(|row| printable(&facts::left_out(row)) + "\n").collect();
        text += &section(&format!("Left out by the step on line {}", step.start.line), &rows);
    }
    text
}

pub(super) fn section(heading: &str, body: &str) -> String {
    format!("\n{heading}:\n{}", textwrap::indent(body, "  "))
}

/// Every page of a query has the same arguments, so the first stands for all.
fn reads(step: &StepExchanges) -> impl Iterator<Item = Read<'_>> {
    let most = if step.start.kind == StepKind::Query { 1 } else { usize::MAX };
    step.exchanges.iter().filter(|exchange| exchange.is_read).take(most).map(|exchange| Read {
        step: step.number,
        line: step.start.line,
        from: &exchange.with,
        arguments: exchange.arguments.as_ref(),
        sha256: exchange.sha256.as_deref(),
    })
}

fn file_line(read: &Read<'_>) -> Option<String> {
    let (sha256, arguments) = (read.sha256?, read.arguments?.to_data().ok()?);
    let path = arguments.get("path").and_then(Data::as_text).unwrap_or(read.from);
    Some(format!("{sha256}  {} (step {})\n", printable(path), read.step))
}

fn row(record: &StepRecord, step: &StepExchanges, zone: &Zone) -> [String; 9] {
    let StepRecord { start, status, detail, .. } = record;
    let arguments = reads(step).next().filter(|_| start.kind != StepKind::Agent).and_then(|read| read.arguments);
    let what = match arguments.filter(|arguments| arguments.as_str() != "{}") {
        Some(arguments) => format!("{} {arguments}", start.subject),
        None => start.subject.clone(),
    };
    [
        step.number.to_string(),
        start.line.to_string(),
        start.kind.to_string(),
        shortened(&what, LONGEST_CELL),
        if *status == StepStatus::Unsent { "not sent".into() } else { status.to_string() },
        detail.began_at.map(|began| zone.minute(began)).unwrap_or_default(),
        facts::took(detail),
        facts::dollars(detail.cost),
        facts::said(record, LONGEST_CELL),
    ]
}

/// Nothing is shortened.
fn step_view(StepExchanges { number, start, exchanges }: &StepExchanges) -> String {
    let json = |heading: &str, json: Option<&JsonText>| {
        let pretty = |json: &JsonText| readable(json).map_or_else(|| json.to_string(), |data| format!("{data:#}"));
        json.map(|json| section(heading, &(lsc_report::printable_lines(&pretty(json)) + "\n"))).unwrap_or_default()
    };
    let words = |heading: &str, text: Option<&str>| {
        text.map(|text| section(heading, &(lsc_report::printable_lines(text) + "\n"))).unwrap_or_default()
    };
    let mut text =
        format!("{BOLD}Step {number}{BOLD:#}, line {}: {} {}\n", start.line, start.kind, printable(&start.subject));
    text += &words("Instruction", start.instruction.as_deref());
    text += &json("Data", start.data.as_ref());
    for Exchange { with, arguments, reply, error, sha256, .. } in exchanges {
        let with = printable(with);
        text += &json(&format!("For {with}"), arguments.as_ref());
        text += &words("SHA-256 of the file", sha256.as_deref());
        text += &json(&format!("Reply from {with}"), reply.as_ref());
        text += &words(&format!("Error from {with}"), error.as_deref());
    }
    text
}
