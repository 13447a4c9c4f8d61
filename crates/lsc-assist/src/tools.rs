//! Connectors' tools as a script's author needs them: how each is called, what it takes, and which fit a few words.

use std::collections::BTreeSet;
use std::fmt;

use logicscript::engine::vm::catalog::{Connector, Tool};
use logicscript::engine::vm::{Catalog, Data};
use lsc_connectors::query_rules;
use lsc_stdlib::json_schema;
use lsc_stdlib::wording::{counted, listed, one_line, shortened, spaced};
use serde::Serialize;

const LONGEST_DESCRIPTION: usize = 800;
const LONGEST_ARGUMENT: usize = 500;
const LONGEST_LISTING: usize = 5_000;

/// A tool that a script can call, or a connector's `query`.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    /// As in `Billing.get_invoice(id: str, expand?: bool)`.
    pub call: String,
    pub read: bool,
    pub description: String,
    /// A line for each argument of which there is more to say than its type.
    pub arguments: Vec<String>,
}

pub fn listings(catalog: &Catalog, may_query: impl Fn(&Connector) -> bool) -> Vec<Listing> {
    let mut listings = Vec::new();
    for connector in &catalog.connectors {
        listings.extend(
            query_rules(connector).filter(|_| may_query(connector)).map(|rules| query(connector, rules.description)),
        );
        listings.extend(connector.known_tools().iter().filter_map(|tool| {
            Some(Listing {
                call: shortened(&format!("{}({})", call(connector, tool)?, parameters(tool)), LONGEST_LISTING),
                read: connector.only_reads(&tool.name),
                description: shortened(&one_line(&tool.description), LONGEST_DESCRIPTION),
                arguments: remarks(tool),
            })
        }));
    }
    listings
}

/// Every listing with its score, the best first. A rare word scores more, and so does a word in the tool's name.
pub fn ranked(listings: Vec<Listing>, wanted: &str) -> Vec<(usize, Listing)> {
    let parts = |listing: &Listing| {
        let (name, arguments) = listing.call.split_once('(').unwrap_or_default();
        (words(name), words(&format!("{arguments} {} {}", listing.description, listing.arguments.join(" "))))
    };
    let known: Vec<_> = listings.iter().map(parts).collect();
    let mut scores = vec![0; listings.len()];
    for word in words(wanted) {
        let weight = |(name, rest): &(BTreeSet<_>, BTreeSet<_>)| {
            3 * usize::from(name.contains(&word)) + usize::from(rest.contains(&word))
        };
        let users = known.iter().filter(|parts| weight(parts) > 0).count();
        let rarity = (2 * known.len() / users.max(1)).max(2).ilog2() as usize;
        scores.iter_mut().zip(&known).for_each(|(score, parts)| *score += rarity * weight(parts));
    }
    let mut ranked: Vec<_> = scores.into_iter().zip(listings).collect();
    ranked.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    ranked
}

/// As many listings as fit in about `room` bytes: the first ones in full, and the next ones by their calls alone.
pub fn overview(listings: &[Listing], room: usize) -> String {
    let mut text = String::new();
    for (position, listing) in listings.iter().enumerate() {
        if text.len() > room {
            return text + &format!("That leaves out {}.\n", counted(listings.len() - position, "tool"));
        }
        text += &if text.len() < room * 2 / 3 { listing.to_string() } else { listing.heading() };
    }
    text
}

impl Listing {
    fn heading(&self) -> String {
        format!("- {}: {}\n", if self.read { "read" } else { "write" }, self.call)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.heading())?;
        let mut lines = std::iter::once(&self.description).chain(&self.arguments).filter(|line| !line.is_empty());
        lines.try_for_each(|line| writeln!(out, "  {line}"))
    }
}

/// How a script calls the tool. `None` if that spelling would resolve to another tool.
pub fn call(connector: &Connector, tool: &Tool) -> Option<String> {
    let meant = connector.tool(&tool.identifier()).is_some_and(|meant| meant.name == tool.name);
    meant.then(|| format!("{}.{}", connector.identifier(), tool.identifier()))
}

/// The tool's parameters, with the required ones first. The others end in `?`.
pub fn parameters(tool: &Tool) -> String {
    let is_optional = |name: &str| tool.required_arguments().all(|required| required != name);
    let mut properties: Vec<_> = tool.arguments().collect();
    properties.sort_by_key(|(name, _)| is_optional(name));
    let shown = properties.into_iter().map(|(name, schema)| {
        let kinds = kinds(schema).join(" or ");
        let colon = if kinds.is_empty() { "" } else { ": " };
        format!("{name}{}{colon}{kinds}", if is_optional(name) { "?" } else { "" })
    });
    listed(shown.chain(tool.argument_names().is_none().then(|| "…".into())))
}

/// The types that an argument may have, under the names that a script uses.
pub fn kinds(schema: &Data) -> Vec<String> {
    if let Some(members) = schema.get("enum").and_then(Data::as_items).filter(|members| members.len() <= 6) {
        return members.iter().map(Data::to_string).collect();
    }
    if let Some(choices) = schema.get("anyOf").or(schema.get("oneOf")).and_then(Data::as_items) {
        return choices.iter().flat_map(kinds).collect();
    }
    let word = |name| match name {
        "string" => "str",
        "number" => "float",
        "integer" => "int",
        "boolean" => "bool",
        "array" => "list",
        "object" => "dict",
        "null" => "None",
        other => other,
    };
    json_schema::types(schema).map(word).map(String::from).collect()
}

/// Each argument's description and further keywords, and then any definitions that those refer to.
fn remarks(tool: &Tool) -> Vec<String> {
    let definitions = tool.schema.iter().filter_map(|schema| schema.get("$defs").or(schema.get("definitions")));
    let remark = |(name, schema): (&str, &Data)| {
        let others = schema.fields().filter(|(keyword, _)| !["type", "title", "description"].contains(keyword));
        let others = Data::record(others.map(|(keyword, value)| (keyword, value.clone())));
        let others = others.fields().next().map(|_| others.to_json().to_string());
        let said: Vec<_> =
            schema.get("description").and_then(Data::as_text).map(one_line).into_iter().chain(others).collect();
        (!said.is_empty()).then(|| shortened(&format!("{name}: {}", said.join(" ")), LONGEST_ARGUMENT))
    };
    let mut room = LONGEST_LISTING;
    let fits = |line: &String| room.checked_sub(line.len()).inspect(|left| room = *left).is_some();
    tool.arguments().chain(definitions.flat_map(Data::fields)).filter_map(remark).take_while(fits).collect()
}

fn query(connector: &Connector, description: &str) -> Listing {
    let name = connector.identifier();
    Listing {
        call: format!("query({name}.Object, select=[\"Field\"], where=[{name}.Object.Field == value], limit=)"),
        read: true,
        description: description.into(),
        arguments: Vec::new(),
    }
}

/// In lower case and without a plural's ending. `listOpenInvoices` is three words.
fn words(text: &str) -> BTreeSet<String> {
    let singular = |word: &str| match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.strip_suffix('s').unwrap_or(word).into(),
    };
    // The whole word stays too, so that "quickbooks" finds "QuickBooks".
    let both = format!("{} {text}", spaced(text)).to_lowercase();
    both.split(|character: char| !character.is_alphanumeric()).map(singular).filter(|word| word.len() > 1).collect()
}
