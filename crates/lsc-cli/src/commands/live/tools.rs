//! `lsc tools`.

use lsc_assist::tools::{call, parameters};
use lsc_project::Config;
use lsc_vm::catalog::Connector;
use lsc_vm::printable;
use lsc_vm::wording::counted;
use serde_json::json;

use super::{all_connectors, find_connector};
use crate::error::UsageError;
use crate::terminal::{BOLD, DIM, GOOD, NOTICE};
use crate::{Exit, terminal};

const LONGEST_SUMMARY: usize = 110;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  lsc tools Billing")]
pub(crate) struct Arguments {
    /// A connector in lsc.toml [default: all of them]
    connector: Option<String>,
    /// Print one JSON array, with whole descriptions and schemas
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments, config: &Config) -> Result<Exit, UsageError> {
    let names = match &arguments.connector {
        Some(given) => vec![find_connector(config, given)?],
        None => all_connectors(config)?,
    };
    let (mut connectors, mut exit) = (Vec::new(), Exit::Success);
    for name in names {
        // A connector's own tools need no account to be listed.
        let built_in = config.catalog().into_iter().find(|known| known.name == name && known.tools.is_some());
        match built_in.map_or_else(|| super::host(config).start(&name).map(|started| started.connector), Ok) {
            Ok(connector) => connectors.push(connector),
            Err(error) => {
                terminal::say(&UsageError::from(error).render());
                exit = Exit::Usage;
            }
        }
    }
    if arguments.json {
        terminal::print_json(&connectors.iter().flat_map(as_json).collect::<Vec<_>>())?;
    } else {
        terminal::print(&connectors.iter().map(section).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(exit)
}

fn as_json(connector: &Connector) -> impl Iterator<Item = serde_json::Value> {
    connector.known_tools().iter().map(move |tool| {
        json!({
            "connector": connector.name, "tool": tool.name, "call": call(connector, tool),
            "read": connector.only_reads(&tool.name), "description": tool.description, "inputSchema": tool.schema,
        })
    })
}

fn section(connector: &Connector) -> String {
    let count = counted(connector.known_tools().len(), "tool");
    let mut shown = format!("{BOLD}{}{BOLD:#} has {count}\n", printable(&connector.name));
    for tool in connector.known_tools() {
        let (style, kind) = if connector.only_reads(&tool.name) { (GOOD, "read ") } else { (NOTICE, "write") };
        let signature = match call(connector, tool) {
            Some(call) => format!("{call}({})", parameters(tool)),
            None => format!("{} cannot be called, since another tool is also spelt {}", tool.name, tool.identifier()),
        };
        shown += &format!("  {style}{kind}{style:#}  {}\n", printable(&signature));
        if let Some(line) = tool.description.lines().map(str::trim).find(|line| !line.is_empty()) {
            let cut = line.char_indices().nth(LONGEST_SUMMARY).map(|(end, _)| format!("{}…", &line[..end]));
            shown += &format!("         {DIM}{}{DIM:#}\n", printable(cut.as_deref().unwrap_or(line)));
        }
    }
    shown
}
