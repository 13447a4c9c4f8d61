//! `lsc generate`. Whatever can be refused is refused before anything is spent.

mod script_file;
mod view;

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use logicscript::engine::Target;
use lsc_assist::{Generator, Task};
use lsc_connectors::LiveHost;
use lsc_project::{FileError, FileKind, read_file};
use lsc_stdlib::wording::{grouped, listed};
use lsc_vm::{Catalog, Data, Given, ModelTier, Number};

use self::script_file::ScriptFile;
use crate::commands::run::given;
use crate::error::UsageError;
use crate::project::Project;
use crate::{Exit, session};

const LONGEST_DESCRIPTION: usize = 50_000;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  lsc generate 'List the unpaid bills that are due within a week, by vendor' --out due.py --try
  lsc generate 'Leave out bills under $50' --update due.py")]
pub(crate) struct Arguments {
    /// What the script should do, or with --update what should change
    description: String,
    /// Where to save the script [default: print it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Change this script or app, and show the difference
    #[arg(long, value_name = "SCRIPT")]
    update: Option<PathBuf>,
    /// Replace the file without being asked
    #[arg(long)]
    force: bool,
    /// Use only this connector; it may be repeated [default: all of them]
    #[arg(long = "connector", value_name = "NAME")]
    connectors: Vec<String>,
    /// Dry-run it, and repair what that finds. If it fails, samples of what it read go to the model
    #[arg(long = "try")]
    tries: bool,
    /// One input to try it with
    #[arg(long = "input", value_name = "KEY=TEXT", value_parser = given, requires = "tries")]
    inputs: Vec<(String, Given)>,
    /// A JSON object of inputs to try it with
    #[arg(long = "inputs", value_name = "FILE", requires = "tries")]
    inputs_file: Option<PathBuf>,
    /// Take the tools, and the data of --try, from this file. A real model still writes the script
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,
    /// The tier of the model that writes it
    #[arg(long, default_value = "standard", value_name = "TIER")]
    #[arg(value_parser = PossibleValuesParser::new(["fast", "standard", "deep"]).try_map(|name| name.parse::<ModelTier>()))]
    model: ModelTier,
    /// Start no further AI call once this many US dollars are spent
    #[arg(long, value_name = "DOLLARS", default_value = "1", value_parser = dollars)]
    max_cost: Number,
    /// Print one JSON report, which holds the script too, and never prompt
    #[arg(long)]
    json: bool,
}

fn dollars(typed: &str) -> Result<Number, &'static str> {
    let amount = Number::parse_literal(typed.trim()).ok();
    amount.filter(|amount| *amount > Number::ZERO).ok_or("it must be a number above 0, such as 0.25")
}

pub(crate) fn run(arguments: &Arguments, config: Option<&Path>) -> Result<Exit, UsageError> {
    let description = arguments.description.trim();
    if !(1..=LONGEST_DESCRIPTION).contains(&description.chars().count()) {
        return Err(UsageError::new(format!("a description has 1 to {} characters", grouped(LONGEST_DESCRIPTION))));
    }
    let Project { files, engine, .. } =
        Project::for_script(config, arguments.update.as_ref(), arguments.fixtures.as_deref())?;
    let target = match &arguments.update {
        Some(named) => Target::find(&files.config, named)?,
        None => Target { path: arguments.out.clone().unwrap_or_else(|| "the script".into()), app: None },
    };
    let existing = arguments.update.as_ref().map(|_| target.read()).transpose()?;
    let file = ScriptFile::new(arguments, &target)?;
    let trial = arguments.tries.then(|| inputs(arguments)).transpose()?;

    let mut generator = connect(&files, engine.live_host(&files.config), arguments)?;
    let (tier, max_cost) = (arguments.model, arguments.max_cost);
    let mut task = Task { description, existing, target: &target, tier, max_cost, trial };
    let generated = generator.generate(&mut task, &mut view::Terminal::new(arguments.json));
    view::report(&generated, task.existing.as_ref(), generator.catalog(), &file, arguments.json)
}

fn inputs(arguments: &Arguments) -> Result<Vec<(String, Given)>, UsageError> {
    let Some(path) = &arguments.inputs_file else { return Ok(arguments.inputs.clone()) };
    let (kind, name) = (FileKind::Inputs, path.to_string_lossy());
    let text = read_file(path, kind)?;
    let data = Data::from_json(&text).map_err(|error| FileError::from_json(kind, &name, &text, &error))?;
    if !matches!(data, Data::Dict(_)) {
        return Err(FileError::invalid(kind, &name, &text, None, lsc_vm::InputError::NotAnObject).into());
    }
    let from_file = data.fields().map(|(name, value)| (name.to_owned(), Given::Data(value.clone())));
    Ok(from_file.chain(arguments.inputs.iter().cloned()).collect())
}

/// A server that does not answer is known by its locked tools, unless the script is to be tried on it.
fn connect<'a>(
    files: &'a lsc_project::Project,
    host: LiveHost,
    arguments: &Arguments,
) -> Result<Generator<'a>, UsageError> {
    let catalog = chosen(files.catalog(), &arguments.connectors)?;
    if arguments.tries && catalog.open {
        session::say_notices(&["No connector is set up, so a script that uses one cannot be tried".into()]);
    }
    let mut generator = Generator::new(files, host, catalog.clone());
    generator.prepare_model(arguments.model)?;
    let is_server = |name: &String| files.config.connectors.get(name).is_some_and(|own| own.lists_its_tools());
    for connector in catalog.connectors.iter().filter(|one| files.fixtures.is_none() && is_server(&one.name)) {
        match generator.start(&connector.name) {
            Ok(()) => {}
            Err(error) if connector.tools.is_some() && !arguments.tries => {
                session::say_notices(&[format!("The tools in lsc.lock are used, since lsc {error}")]);
            }
            Err(error) => {
                let help = "Run `lsc doctor`, or name the connectors that the script needs with --connector.";
                return Err(UsageError::from(error).with_help(help));
            }
        }
    }
    Ok(generator)
}

fn chosen(all: Catalog, names: &[String]) -> Result<Catalog, UsageError> {
    let unknown = |name| {
        let known = listed(all.connectors.iter().map(|connector| connector.identifier()));
        UsageError::new(format!("{name} does not name one connector")).with_help(format!("They are {known}."))
    };
    let names =
        names.iter().map(|name| all.connector(name).map(|connector| &connector.name).map_err(|_| unknown(name)));
    let names = names.collect::<Result<Vec<_>, _>>()?;
    let kept = all.connectors.iter().filter(|connector| names.is_empty() || names.contains(&&connector.name));
    Ok(Catalog { connectors: kept.cloned().collect(), open: all.open })
}
