//! `lsc check`.

use std::path::{Path, PathBuf};

use lsc_check::{Gates, Source};
use lsc_host::{FileKind, read_file};
use lsc_stdlib::wording::counted;
use lsc_syntax::printable;

use crate::error::UsageError;
use crate::{Exit, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Scripts, or folders of them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Take the connectors and their tools from a fixtures file
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,
    /// Accept scripts that write, as allow_updates does for an app
    #[arg(long)]
    allow_updates: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Short,
    Json,
}

pub(crate) fn run(arguments: &Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let world = super::load_world(config, arguments.fixtures.as_deref())?;
    let (catalog, scripts) = (world.catalog(), scripts(&arguments.paths)?);
    let (mut text, mut records) = (String::new(), Vec::new());
    for path in &scripts {
        let source = Source::new(path.to_string_lossy(), read_file(path, FileKind::Script)?);
        let apps = world.config.apps_of(path);
        let allow_updates = arguments.allow_updates || apps.iter().any(|(_, app)| app.allow_updates);
        for diagnostic in lsc_check::check(source.clone(), &catalog, Gates::App { allow_updates }).diagnostics {
            let record = diagnostic.to_record(&source);
            match arguments.format {
                Format::Human => text += &diagnostic.render(&source, terminal::COLOUR),
                Format::Short => {
                    let (place, code) = (record.region, &record.code);
                    let line = format!(
                        "{}:{}:{}: {}[{code}]: {}",
                        record.file, place.line, place.column, record.severity, record.message
                    );
                    text += &(printable(&line) + "\n");
                }
                Format::Json => {}
            }
            records.push(record);
        }
    }
    let errors = records.iter().filter(|record| record.severity == lsc_syntax::Severity::Error).count();
    if arguments.format == Format::Json {
        terminal::print_json(&records)?;
    } else {
        terminal::print(&text)?;
        let (errors, warnings) = (counted(errors, "error"), counted(records.len() - errors, "warning"));
        terminal::say(&format!("Checked {}: {errors}, {warnings}.\n", counted(scripts.len(), "script")));
    }
    Ok(if errors == 0 { Exit::Success } else { Exit::Failure })
}

fn scripts(paths: &[PathBuf]) -> Result<Vec<PathBuf>, UsageError> {
    let mut scripts = Vec::new();
    for entry in paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name()) {
        let entry = entry.map_err(|error| UsageError::new(error.to_string()))?;
        if !entry.path().is_dir()
            && (entry.depth() == 0 || entry.path().extension().is_some_and(|extension| extension == "py"))
        {
            scripts.push(entry.into_path());
        }
    }
    if scripts.is_empty() { Err(UsageError::new("no script was found")) } else { Ok(scripts) }
}
