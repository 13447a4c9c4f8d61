//! `lsc audit`.

use std::path::Path;

use jiff::civil::Date;
use logicscript::engine::{AuditCheck, AuditFilter, AuditRecord, Engine, RunId, Seal, SealVerdict};
use lsc_syntax::printable;
use lsc_vm::{Amount, AmountNotation, Number};
use serde_json::json;

use crate::error::UsageError;
use crate::project::{self, Project};
use crate::time::{self, Zone};
use crate::{Exit, terminal};

const COLUMNS: [&str; 14] = [
    "at", "kind", "by", "app", "version", "script", "run", "mode", "dry_run", "line", "subject", "detail", "outcome",
    "reply",
];

const FILTERS: [&str; 5] = ["since", "until", "app", "search", "amount"];

#[derive(Debug, clap::Args)]
#[command(after_help = "It checks the whole audit first, and exits with 1 if that has been changed.

Examples:
  lsc audit --since 2027-01-01 --until 2027-03-31 > first-quarter.csv
  lsc audit --search 'Harbor Bank' --amount 1,250.00
  lsc audit --seal")]
pub(crate) struct Arguments {
    /// The first day, as 2027-01-01
    #[arg(long, value_name = "DAY", value_parser = time::day)]
    since: Option<Date>,
    /// The last day, which is included
    #[arg(long, value_name = "DAY", value_parser = time::day)]
    until: Option<Date>,
    /// Only the records of this app
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// Only the records of this run
    #[arg(long, value_name = "ID")]
    run: Option<RunId>,
    /// Only the records that hold this text, in any letter case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
    /// Only the records that hold this amount, with either sign
    #[arg(long, value_name = "AMOUNT", value_parser = amount, allow_hyphen_values = true)]
    amount: Option<Number>,
    /// Print one line that stands for the whole audit so far. Keep it elsewhere
    #[arg(long, conflicts_with_all = FILTERS, conflicts_with_all = ["run", "verify", "chains"])]
    seal: bool,
    /// Succeed only if all that this seal stands for is still there, unchanged
    #[arg(long, value_name = "SEAL", conflicts_with_all = FILTERS, conflicts_with_all = ["run", "chains"])]
    verify: Option<Seal>,
    /// Print the records as they are stored, with their hashes, so that another program can check them
    #[arg(long, conflicts_with_all = FILTERS)]
    chains: bool,
    /// Print a JSON object on each line, instead of CSV
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let Arguments { since, until, app, run, search, amount, seal, verify, chains, json } = arguments;
    let Project { engine, files, .. } = run.iter().try_fold(Project::open(config)?, Project::with_store_of)?;
    let zone = Zone::of(&files.config);
    let since = since.map(|day| zone.start_of(day, 0)).transpose()?;
    let until = until.map(|day| zone.start_of(day, 1)).transpose()?;
    let filter = AuditFilter { since, until, app, run, text: search, amount };

    let faults = faults_of(&engine.check_audit()?);
    let printed = match (&faults, verify) {
        (Some(_), Some(_)) => Ok(()),
        (Some(_), None) if seal => Ok(()),
        (None, Some(seal)) => return verify_seal(&engine, &seal, &zone, json),
        (None, None) if seal => print_seal(&engine, json),
        // What is left of a changed audit is still evidence.
        _ if chains => chain_lines(&engine, filter.run.as_ref(), &mut terminal::print_exactly),
        _ if json => engine.audit(&filter, |page| page.iter().try_for_each(terminal::print_json)),
        _ => csv(&engine, &filter, &mut terminal::print_text),
    };
    let Some(faults) = faults else { return printed.map(|()| Exit::Success) };
    printed.err().into_iter().chain([changed(&faults)]).for_each(|error| terminal::say(&error.render()));
    Ok(Exit::Failure)
}

/// One on each line. `None` if the audit is whole.
pub(crate) fn faults_of(check: &AuditCheck) -> Option<String> {
    let more = check.is_full().then(|| "and perhaps more, since the check stopped here".into());
    let lines: Vec<String> = check.faults.iter().map(|fault| printable(&fault.to_string())).chain(more).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub(crate) const REMEDY: &str =
    "lsc never edits or deletes a record. Keep a copy of the store as it is, and compare it with a backup.";

pub(super) fn changed(faults: &str) -> UsageError {
    UsageError::new(format!("the audit has been changed\n{faults}")).with_help(REMEDY)
}

fn print_seal(engine: &Engine, json: bool) -> Result<(), UsageError> {
    let seal = engine.seal_audit(&project::user())?.to_string();
    if json { terminal::print_json(&json!({"seal": seal})) } else { terminal::print_exactly(&(seal + "\n")) }
}

fn verify_seal(engine: &Engine, seal: &Seal, zone: &Zone, json: bool) -> Result<Exit, UsageError> {
    let (cause, help) = match engine.verify_seal(seal)? {
        SealVerdict::Holds { at, by } if json => {
            return terminal::print_json(&json!({"sealed_at": at, "sealed_by": by})).map(|()| Exit::Success);
        }
        SealVerdict::Holds { at, by } => {
            let (by, at) = (printable(&by), zone.second(at));
            terminal::print(&format!(
                "The seal holds: all that was in the audit when {by} sealed it, at {at}, is unchanged.\n"
            ))?;
            return Ok(Exit::Success);
        }
        SealVerdict::OtherStore => (
            "has nothing of the audit that was sealed",
            "If this is the project and the store that made the seal, its audit has been replaced.",
        ),
        SealVerdict::Shorter => {
            ("has an audit that ends before the seal", "Records have been taken away, or an older backup was restored.")
        }
        SealVerdict::Differs => (
            "has another history than the one that was sealed",
            "Unless the seal was copied wrongly, the audit has been rewritten, or an older backup was restored and used.",
        ),
    };
    let store = engine.store().location();
    terminal::say(&UsageError::new(format!("the seal does not hold: {store} {cause}")).with_help(help).render());
    Ok(Exit::Failure)
}

pub(super) type Sink<'a> = &'a mut dyn FnMut(&str) -> Result<(), UsageError>;

pub(super) fn csv(engine: &Engine, filter: &AuditFilter, out: Sink<'_>) -> Result<(), UsageError> {
    let lines = |rows: Vec<_>| lsc_report::csv_lines(rows).map_err(|error| UsageError::new(error.to_string()));
    out(&format!("{}{}", lsc_report::BYTE_ORDER_MARK, lines(vec![COLUMNS.map(String::from)])?))?;
    engine.audit(filter, |page| out(&lines(page.into_iter().map(row).collect())?))
}

pub(super) fn chain_lines(engine: &Engine, only: Option<&RunId>, out: Sink<'_>) -> Result<(), UsageError> {
    engine.audit_chains(only, |page| out(&page.iter().map(|entry| format!("{}\n", json!(entry))).collect::<String>()))
}

fn amount(typed: &str) -> Result<Number, &'static str> {
    let amount = Amount::read(typed.trim(), AmountNotation::Strict);
    amount.map(|amount| amount.number).ok_or("write the amount as 1250.5 or 1,250.50")
}

fn row(record: AuditRecord) -> [String; COLUMNS.len()] {
    fn cell(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    [
        format!("{:.3}", record.at),
        record.kind.to_string(),
        record.by,
        cell(record.app),
        cell(record.version),
        cell(record.script),
        cell(record.run),
        cell(record.mode),
        record.dry_run.to_string(),
        cell(record.line),
        record.subject,
        record.detail.to_string(),
        cell(record.outcome),
        cell(record.reply),
    ]
}
