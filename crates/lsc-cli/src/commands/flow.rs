//! `lsc flow`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use logicscript::engine::{EngineError, Report, RunId, State, Target};
use lsc_check::flow::Flow;
use lsc_check::{Diagnostic, Gates, Source};
use lsc_report::flow::{Overlay, PastRun, Picture};

use crate::error::UsageError;
use crate::project::Project;
use crate::time::Zone;
use crate::{Exit, save, terminal};

/// Wider rows would put the line numbers too far from their boxes.
const WIDEST: u16 = 110;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc flow accruals.py --run 6ancdf2vwb --out accruals.html")]
pub(crate) struct Arguments {
    /// A script's path, or the name of an app in lsc.toml
    #[arg(required_unless_present = "run")]
    script: Option<PathBuf>,
    /// Lay this run over the flow. Without SCRIPT, the script is drawn as the run had it
    #[arg(long, value_name = "ID")]
    run: Option<RunId>,
    /// Save the flow as a .html, .svg, .mmd, .json or .txt file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The form to draw [default: by the ending of --out, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Take the connectors and their tools from a fixtures file
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "txt")]
    Text,
    #[value(alias = "htm")]
    Html,
    Svg,
    #[value(alias = "mmd")]
    Mermaid,
    Json,
}

pub(crate) fn run(arguments: &Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let format = arguments.format()?;
    let project = Project::for_script(config, arguments.script.as_ref(), arguments.fixtures.as_deref())?;
    let Project { files, engine, .. } = arguments.run.iter().try_fold(project, Project::with_store_of)?;
    let mut catalog = files.catalog();
    let mut past = None;
    if let Some(id) = &arguments.run {
        let (report, (_, used, _)) = (engine.report(id)?, engine.journal(id)?);
        catalog.fill_in_from(&used);
        let resolved = lsc_check::resolve(report.source.clone());
        let Some(program) = resolved.program else { return Ok(not_drawn(&report.source, &resolved.diagnostics)) };
        past = Some((id.to_string(), Flow::of(&program, &used), report));
    }

    let mut present = None;
    if let Some(script) = &arguments.script {
        let target = match Target::find(&files.config, script) {
            // Their settings differ, but their flow does not.
            Err(EngineError::SeveralApps { script, apps }) => {
                Target { path: script, ..Target::find(&files.config, apps[0].as_ref())? }
            }
            target => target?,
        };
        let source = target.read()?;
        target.bind(&mut catalog);
        arguments.out.iter().try_for_each(|out| save::keep_apart(out, Path::new(source.name())))?;
        let checked = lsc_check::check(source.clone(), &catalog, Gates::None);
        let Some(program) = checked.program else { return Ok(not_drawn(&source, &checked.diagnostics)) };
        present = Some(Flow::of(&program, &catalog));
    }

    let Some(flow) = present.as_ref().or(past.as_ref().map(|(_, flow, _)| flow)) else { return Ok(Exit::Usage) };
    let overlay = past.as_ref().map(|(id, own, report)| {
        let Report { state, dry_run, history, error, .. } = report;
        let (status, zone) = (&state.map(|state| state.to_string()).unwrap_or_default(), &Zone::of(&files.config).0);
        let is_waiting = *state == Some(State::Waiting);
        Overlay::new(
            flow,
            PastRun { id, status, is_waiting, dry_run: *dry_run, flow: own, history, error: error.as_ref(), zone },
        )
    });
    show(&Picture::new(flow, overlay.as_ref()), format, arguments.out.as_deref())
}

fn not_drawn(source: &Source, diagnostics: &[Diagnostic]) -> Exit {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    errors.for_each(|error| terminal::say(&error.render(source, terminal::COLOUR)));
    terminal::say("The script was not drawn.\n");
    Exit::Failure
}

impl Arguments {
    fn format(&self) -> Result<Format, UsageError> {
        match (self.format.or(self.json.then_some(Format::Json)), &self.out) {
            (Some(format), _) => Ok(format),
            (None, None) => Ok(Format::Text),
            (None, Some(out)) => Format::from_str(&out.extension().unwrap_or_default().to_string_lossy(), true)
                .map_err(|_| {
                    UsageError::new(format!("cannot tell from the name {} which form to draw", out.display()))
                        .with_help("End it in .html, .svg, .mmd, .json or .txt, or pass --format.")
                }),
        }
    }
}

fn show(picture: &Picture<'_>, format: Format, out: Option<&Path>) -> Result<Exit, UsageError> {
    let width = terminal::width(&std::io::stdout()).filter(|_| out.is_none()).map_or(WIDEST, |width| width.min(WIDEST));
    let drawn = match format {
        Format::Text => picture.terminal(width.into()),
        Format::Html => picture.html(),
        Format::Svg => picture.svg(),
        Format::Mermaid => picture.mermaid(),
        Format::Json => serde_json::to_string(picture).map_err(|cause| UsageError::new(cause.to_string()))? + "\n",
    };
    match out {
        None if format == Format::Text => terminal::print(&drawn)?,
        None => terminal::print_exactly(&drawn)?,
        Some(out) => {
            let drawn = if format == Format::Text { anstream::adapter::strip_str(&drawn).to_string() } else { drawn };
            save::whole(out, drawn.as_bytes())
                .map_err(|cause| UsageError::new(format!("cannot save the flow as {}: {cause}", out.display())))?;
            terminal::say(&format!("Saved the flow as {}.\n", lsc_syntax::printable(&out.to_string_lossy())));
        }
    }
    Ok(Exit::Success)
}
