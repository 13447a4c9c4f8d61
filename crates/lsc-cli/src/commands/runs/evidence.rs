//! `lsc evidence`: all that is stored of one run, as a zip file that needs no `lsc` to be read.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use logicscript::engine::{AuditFilter, AuditKind, AuditRecord, Engine, EngineError, Report, RunId, StepExchanges};
use lsc_report::{Finished, Form};
use lsc_stdlib::wording::{counted, shortened};
use lsc_syntax::{Colour, printable};
use lsc_vm::{Data, StepKind};
use serde::Serialize;
use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{audit, show};
use crate::error::UsageError;
use crate::project::Project;
use crate::time::Zone;
use crate::{Exit, save, terminal};

const MANIFEST: &str = "manifest.sha256";
const SUMMARY_WIDTH: u16 = 140;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc evidence 6ancdf2vwb --out march-accruals.zip")]
pub(crate) struct Arguments {
    /// The run's id, as `lsc runs` lists it
    run: RunId,
    /// The zip file to save [default: evidence-RUN.zip, or the next name that is free]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the file's path and its SHA-256 as JSON
    #[arg(long)]
    json: bool,
}

/// A zip file, and the manifest of what it holds so far.
struct Archive {
    zip: ZipWriter<Cursor<Vec<u8>>>,
    manifest: String,
}

pub(crate) fn run(Arguments { run, out, json }: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    if let Some(path) = out.as_ref().filter(|path| !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip"))) {
        return Err(UsageError::new(format!("{} does not end in .zip", path.display())));
    }
    let Project { engine, files, .. } = Project::of_run(config, &run)?;
    let report = engine.report(&run)?;
    let faults = audit::faults_of(&engine.check_audit()?);
    let bytes = pack(&engine, &run, &report, faults.as_deref(), &Zone::of(&files.config))?;
    let saved = match &out {
        Some(path) => save::whole(path, &bytes).map(|()| path.clone()),
        None => save::as_new(&format!("evidence-{run}"), "zip", &bytes),
    };
    let path = saved.map_err(|cause| UsageError::new(format!("cannot save the evidence: {cause}")))?;
    let (file, sha256) = (path.to_string_lossy(), sha256(&bytes));
    if json {
        terminal::print_json(&serde_json::json!({"run": run, "file": file, "sha256": sha256}))?;
    } else {
        terminal::say(&format!("Saved the evidence as {}. Its SHA-256 is {sha256}.\n", printable(&file)));
    }
    faults.iter().for_each(|faults| terminal::say(&audit::changed(faults).render()));
    Ok(if faults.is_some() { Exit::Failure } else { Exit::Success })
}

fn pack(
    engine: &Engine,
    run: &RunId,
    report: &Report,
    faults: Option<&str>,
    zone: &Zone,
) -> Result<Vec<u8>, UsageError> {
    let (steps, of_run) = (engine.exchanges(run)?, AuditFilter { run: Some(run.clone()), ..AuditFilter::default() });
    let (writes, others): (Vec<_>, Vec<_>) =
        records(engine, &of_run)?.into_iter().partition(|record| record.kind == AuditKind::Write);
    let decisions = [approval_of_version(engine, report)?, others].concat();

    let mut archive = Archive { zip: ZipWriter::new(Cursor::default()), manifest: String::new() };
    archive.add("summary.txt", summary(run, report, &steps, &decisions, faults, zone))?;
    archive.add("script.py", report.source.text())?;
    add_inputs(&mut archive, engine, run, report)?;
    for (number, file) in (1..).zip(engine.files(run)?) {
        let name = file.name.replace(|sign: char| !sign.is_alphanumeric() && sign != '.', "-");
        archive.add(&format!("files/{number:03}-{name}"), engine.file(run, &file.sha256)?.unwrap_or_default())?;
    }
    for step in &steps {
        let folder = match step.start.kind {
            StepKind::Read | StepKind::Query => "reads",
            StepKind::Ask | StepKind::Agent => "ai",
            StepKind::Confirm | StepKind::Choose | StepKind::ChooseMany | StepKind::Input | StepKind::Approve => {
                "requests"
            }
            StepKind::Write => continue,
        };
        archive.add_json(&format!("{folder}/step-{:04}.json", step.number), step)?;
    }
    archive.add_json("decisions.json", &decisions)?;
    archive.add_json("writes.json", &writes)?;
    add_result(&mut archive, run, report)?;
    archive.add_json("report.json", &show::as_json(report, &steps))?;

    archive.add("audit.csv", collected(|out| audit::csv(engine, &of_run, out))?)?;
    archive.add("audit-chain.jsonl", collected(|out| audit::chain_lines(engine, Some(run), out))?)?;
    archive.finish()
}

fn collected(print: impl FnOnce(audit::Sink<'_>) -> Result<(), UsageError>) -> Result<String, UsageError> {
    let mut text = String::new();
    print(&mut |lines| {
        text += lines;
        Ok(())
    })?;
    Ok(text)
}

fn records(engine: &Engine, filter: &AuditFilter) -> Result<Vec<AuditRecord>, EngineError> {
    let mut records = Vec::new();
    engine.audit(filter, |page| {
        records.extend(page);
        Ok::<_, EngineError>(())
    })?;
    Ok(records)
}

/// Empty unless the run is of an approved version.
fn approval_of_version(engine: &Engine, report: &Report) -> Result<Vec<AuditRecord>, EngineError> {
    let Some((app, number)) = report.record.as_ref().and_then(|run| run.app.clone().zip(run.version)) else {
        return Ok(Vec::new());
    };
    // Its record is made just after the version, so this spares reading all of the app's audit.
    let since = engine.apps().version(&app, number)?.approved_at;
    let until = since.checked_add(jiff::SignedDuration::from_mins(1)).ok();
    let mut found = records(engine, &AuditFilter { app: Some(app), since: Some(since), until, ..Default::default() })?;
    found.retain(|record| record.kind == AuditKind::Approval && record.version == Some(number));
    Ok(found)
}

fn add_inputs(archive: &mut Archive, engine: &Engine, run: &RunId, report: &Report) -> Result<(), UsageError> {
    let given = engine.given_inputs(run)?;
    let as_given = given.values.into_iter().map(|(name, given)| (name, given.to_data()));
    let fields =
        [("inputs", report.inputs.clone()), ("params", report.params.clone()), ("as_given", Data::record(as_given))];
    archive.add_json("inputs.json", &Data::record(fields))?;
    given.file.map_or(Ok(()), |file| archive.add("inputs-file.json", file))
}

/// As exact JSON, and in the form that the script chose, if this build can make that.
fn add_result(archive: &mut Archive, run: &RunId, report: &Report) -> Result<(), UsageError> {
    let Some(result) = &report.result else { return Ok(()) };
    archive.add("result.json", format!("{}\n", result.value))?;
    let (script, history, dry_run) = (report.source.name(), &report.history, report.dry_run);
    let form = Form::natural(result.format);
    if form == Form::Json {
        return Ok(());
    }
    match (Finished { script, run: Some(run.as_str()), result, history, dry_run }).to_file(form) {
        Ok(file) => archive.add(&format!("result{form}"), file),
        Err(cause) => {
            terminal::say(&format!("The result is packed only as JSON: {}.\n", printable(&cause.to_string())));
            Ok(())
        }
    }
}

fn summary(
    run: &RunId,
    report: &Report,
    steps: &[StepExchanges],
    decisions: &[AuditRecord],
    faults: Option<&str>,
    zone: &Zone,
) -> String {
    const LONGEST_DETAIL: usize = 2_000;
    let state = report.state.map(|state| state.to_string()).unwrap_or_default();
    let (now, version) = (zone.second(jiff::Timestamp::now()), env!("CARGO_PKG_VERSION"));
    let mut text = format!("Evidence of the run {run}, packed by lsc {version} at {now}. Its state is: {state}.\n");
    text += &match faults {
        None => "The store's audit passed its check then.\n".into(),
        Some(faults) => show::section("THE STORE'S AUDIT HAS BEEN CHANGED", &format!("{faults}\n")),
    };
    text += &format!("`sha256sum -c {MANIFEST}` checks the files of this archive.\n\n");
    text += &show::overview(report, steps, zone, Some(SUMMARY_WIDTH));

    let decision = |record: &AuditRecord| {
        let line = format!("{}  {}, by {}: {}", zone.second(record.at), record.kind, record.by, record.subject);
        format!("{}\n  {}\n", printable(&line), printable(&shortened(record.detail.as_str(), LONGEST_DETAIL)))
    };
    let notices: String = report.all_notices().iter().map(|notice| printable(notice) + "\n").collect();
    let mut log: String = report.history.log.iter().map(|line| lsc_report::log_line(line) + "\n").collect();
    if report.dropped_log_lines > 0 {
        log += &format!("The log was full, and dropped {}.\n", counted(report.dropped_log_lines as usize, "line"));
    }
    let failure = |error| lsc_report::failure_view(error, &report.source, Colour::Ansi);
    let sections = [
        ("Who decided what", decisions.iter().map(decision).collect()),
        ("Notices", notices),
        ("Log", log),
        ("Writes", lsc_report::writes_view(&report.history.writes, report.dry_run, Some(SUMMARY_WIDTH))),
        ("Result", report.result.iter().map(|result| lsc_report::result_view(result, None)).collect()),
        ("Failure", report.error.iter().map(failure).collect()),
    ];
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    text.extend(sections.map(|(heading, body)| show::section(heading, body)));
    anstream::adapter::strip_str(&text).to_string()
}

impl Archive {
    fn add(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Result<(), UsageError> {
        self.manifest += &format!("{}  {name}\n", sha256(contents.as_ref()));
        self.write(name, contents.as_ref())
    }

    fn add_json(&mut self, name: &str, value: &impl Serialize) -> Result<(), UsageError> {
        self.add(name, serde_json::to_string_pretty(value).map_err(cannot_pack)? + "\n")
    }

    fn write(&mut self, name: &str, contents: &[u8]) -> Result<(), UsageError> {
        let options = SimpleFileOptions::default().large_file(contents.len() as u64 >= u64::from(u32::MAX));
        self.zip.start_file(name, options).map_err(cannot_pack)?;
        self.zip.write_all(contents).map_err(cannot_pack)
    }

    fn finish(mut self) -> Result<Vec<u8>, UsageError> {
        let manifest = std::mem::take(&mut self.manifest);
        self.write(MANIFEST, manifest.as_bytes())?;
        Ok(self.zip.finish().map_err(cannot_pack)?.into_inner())
    }
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn cannot_pack(cause: impl std::fmt::Display) -> UsageError {
    UsageError::new(format!("cannot pack the evidence: {cause}"))
}
