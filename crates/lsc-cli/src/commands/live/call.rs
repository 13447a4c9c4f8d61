//! `lsc call`. It makes the call from a script of one step, so its checks and its reply are exactly those of a run.

use std::convert::Infallible;

use logicscript::engine::{Launch, Target};
use lsc_connectors::LiveHost;
use lsc_project::Config;
use lsc_stdlib::closest;
use lsc_vm::catalog::{Connector, Tool};
use lsc_vm::{Catalog, Data, Given, Halt, JsonText, Outcome, Run, Source};

use super::find_connector;
use crate::commands::run::pair;
use crate::error::UsageError;
use crate::{Exit, terminal};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc call Billing.list_invoices status=open per_page=5")]
pub(crate) struct Arguments {
    /// A tool that only reads, as a script writes it
    #[arg(value_name = "CONNECTOR.TOOL")]
    tool: String,
    /// Its arguments. A value is text if the tool takes text there or if it is not JSON
    #[arg(value_name = "NAME=VALUE", value_parser = pair)]
    arguments: Vec<(String, String)>,
    /// Print the reply as one line of JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments, config: &Config) -> Result<Exit, UsageError> {
    let parts = arguments.tool.split_once('.');
    let (connector, tool) = parts.ok_or_else(|| UsageError::new("name the tool as CONNECTOR.TOOL"))?;
    let mut host = super::host(config);
    let connector = host.start(&find_connector(config, connector)?)?.connector;
    let tool = find_read(&connector, tool)?;
    let given = Data::record(arguments.arguments.iter().map(|(name, text)| (name, value(tool, name, text))));
    match perform(&mut start(&connector, tool, given)?, &mut host) {
        Err(failure) => {
            terminal::say(&failure.render());
            return Ok(Exit::Failure);
        }
        Ok(reply) if arguments.json => terminal::print_json(&reply)?,
        Ok(reply) => {
            let data = reply.to_data().map_err(|error| UsageError::new(error.to_string()))?;
            let text = data.as_text().map_or_else(|| format!("{data:#}"), String::from);
            terminal::print(&text.lines().map(|line| lsc_vm::printable(line) + "\n").collect::<String>())?;
        }
    }
    Ok(Exit::Success)
}

fn find_read<'a>(connector: &'a Connector, given: &str) -> Result<&'a Tool, UsageError> {
    let name = connector.identifier();
    let Some(tool) = connector.tool(given) else {
        let known: Vec<String> = connector.known_tools().iter().map(Tool::identifier).collect();
        let guess = closest(given, known.iter().map(String::as_str)).filter(|guess| *guess != given);
        let help = guess.map_or(format!("`lsc tools {name}` lists them."), |guess| format!("Did you mean {guess}?"));
        return Err(UsageError::new(format!("{name} has no tool {given}")).with_help(help));
    };
    if !connector.only_reads(&tool.name) {
        let help = "Try a write from a script, with --dry-run. If it only reads, list it under `reads` in lsc.toml.";
        return Err(UsageError::new(format!("{name}.{given} may change data, and lsc call only reads")).with_help(help));
    }
    Ok(tool)
}

fn value(tool: &Tool, name: &str, text: &str) -> Data {
    let schema = tool.schema.as_ref().and_then(|schema| schema.get("properties")?.get(name));
    let kinds = schema.map(lsc_assist::tools::kinds).unwrap_or_default();
    let takes_text = kinds.iter().any(|kind| kind == "str" || kind.starts_with('"'));
    Data::from_json(text).ok().filter(|_| !takes_text).unwrap_or_else(|| text.into())
}

fn start(connector: &Connector, tool: &Tool, given: Data) -> Result<Run, UsageError> {
    let call = format!("{}.{}", connector.identifier(), tool.identifier());
    let source = format!("OUTPUT = \"json\"\ndef run(arguments):\n    reply = {call}(arguments)\n    return reply\n");
    let catalog = Catalog {
        connectors: vec![Connector { tools: Some([tool.clone()].into()), ..connector.clone() }],
        open: false,
    };
    let inputs = vec![("arguments".into(), Given::Data(given))];
    let (target, launch) =
        (Target { path: "call".into(), app: None }, Launch { dry_run: true, inputs, ..Launch::default() });
    let script = target.compile(&Source::new("call", source), catalog, &launch);
    let script = script.map_err(|_| UsageError::new(format!("a script cannot write the name {call}")))?;
    Ok(target.start(&script, &Config::default(), None, &launch)?.run)
}

fn perform(run: &mut Run, host: &mut LiveHost) -> Result<JsonText, UsageError> {
    let Ok(halt) = run.drive(host, &mut |_| Ok::<_, Infallible>(()));
    match halt {
        Halt::Ended(Outcome::Done(result)) => Ok(result.value),
        Halt::Ended(Outcome::Failed(error)) => Err(UsageError::new(error.message)),
        _ => Err(UsageError::new("the call did not finish")),
    }
}
