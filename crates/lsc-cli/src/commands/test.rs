//! `lsc test`.

use std::path::{Path, PathBuf};

use logicscript::engine::Target;
use lsc_project::Discovery;
use lsc_stdlib::wording::listed;
use lsc_test::{ENDING, Options};

use crate::error::UsageError;
use crate::{Exit, save, terminal, verdicts};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc test\n  lsc test close/accruals.py --filter rejected --update")]
pub(crate) struct Arguments {
    /// Test files, folders of them, or the scripts or apps that they are named after
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run only the cases whose names hold this text
    #[arg(long, short = 'k', value_name = "TEXT")]
    filter: Option<String>,
    /// Make the cases expect what their runs now give
    #[arg(long)]
    update: bool,
    /// Exit with 1 when an answer is never used, or a step or a branch is never reached
    #[arg(long, conflicts_with = "filter")]
    deny_warnings: bool,
    /// Also write a JUnit report, to a file that ends in .xml
    #[arg(long, value_name = "FILE", value_parser = xml_file)]
    junit: Option<PathBuf>,
    /// Print one JSON report
    #[arg(long)]
    json: bool,
}

/// So that a script or a test file which follows the flag by mistake is not overwritten.
fn xml_file(name: &str) -> Result<PathBuf, &'static str> {
    if name.to_lowercase().ends_with(".xml") { Ok(name.into()) } else { Err("its name must end in .xml") }
}

pub(crate) fn run(arguments: &Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let config = super::chosen_config(config, &arguments.paths);
    let config = super::load_project(config.as_deref(), None)?.config;
    let tests_of = |named: &PathBuf| {
        let app = (!named.exists()).then(|| Target::find(&config, named).ok()).flatten();
        let path = app.map_or_else(|| named.clone(), |app| app.shown_path().into());
        if path.extension().is_some_and(|it| it == "py") { path.with_extension(&ENDING[1..]) } else { path }
    };
    let found = Discovery::of(&config)?.find(&arguments.paths.iter().map(tests_of).collect::<Vec<_>>(), ENDING);
    if let Some(trouble) = found.troubles.first() {
        return Err(UsageError::new(trouble));
    }

    let options = Options { filter: arguments.filter.as_deref(), update: arguments.update };
    let report = lsc_test::run(&config, &found.files, options);
    if report.cases.is_empty() && report.troubles.is_empty() {
        return Err(match options.filter.filter(|_| !found.files.is_empty()) {
            Some(filter) => UsageError::new(format!("no case has \"{filter}\" in its name")),
            None => UsageError::new(format!(
                "no test was found in {}",
                listed(arguments.paths.iter().map(|it| it.display()))
            ))
            .with_help(format!("The cases of NAME.py are in NAME{ENDING} beside it. `lsc init` makes a sample.")),
        });
    }
    for (path, text) in &report.rewritten {
        std::fs::read(path)
            .and_then(|old| save::over(path, &save::in_style_of(&old, text)))
            .map_err(|cause| UsageError::new(format!("cannot update {}: {cause}", path.display())))?;
    }
    let (failed, troubled) = (report.failed() > 0, !report.troubles.is_empty());
    let denied = arguments.deny_warnings && report.warnings() > 0;
    let junit = arguments.junit.as_deref().map(|path| (path, report.junit()));
    if arguments.json {
        terminal::print_json(&report)?
    } else {
        verdicts::show(report)?
    }
    if let Some((path, xml)) = junit {
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        (folder.and_then(|()| save::whole(path, xml.as_bytes())))
            .map_err(|cause| UsageError::new(format!("cannot write {}: {cause}", path.display())))?;
    }
    Ok(match (troubled, failed || denied) {
        (true, _) => Exit::Usage,
        (false, true) => Exit::Failure,
        (false, false) => Exit::Success,
    })
}
