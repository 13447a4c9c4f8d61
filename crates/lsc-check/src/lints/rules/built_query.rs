//! A `SELECT` that is sent to a connector with text of any form put into it.
//!
//! Numbers, dates, constants, Enums and validated values cannot end a quoted value early, and are let through.

use lsc_syntax::{Code, Diagnostic, Lint};

use super::Rule;
use crate::lints::values::{Analysis, Key, Text, Value};
use crate::step::ToolName;

pub(super) const RULE: Rule = Rule { codes: &[BUILT_QUERY], tool_argument: Some(check), ..Rule::NONE };

const BUILT_QUERY: Code = Code::Lint(&Lint {
    name: "built-query",
    text: "A value that is written into a query's text can change the query: a name such as O'Neil breaks it, and \
           other text can widen it. `query` quotes each value.",
    wrong: r#"
def run(name: str):
    found = Salesforce.sf_soql_query(soql=f"SELECT Id FROM Account WHERE Name = '{name}'")
    return found"#,
    right: r#"
def run(name: str):
    found = query(Salesforce.Account, where=[Salesforce.Account.Name == name])
    return found"#,
});

fn check<'p>(analysis: &mut Analysis<'p>, tool: &ToolName, argument: Value<'p>) {
    let names: Vec<_> = analysis.heap.names(argument).collect();
    let fields: Vec<_> = names.into_iter().map(|name| analysis.heap.load(argument, Key::Name(name))).collect();
    for value in fields.into_iter().chain([argument]) {
        let Value::Text(Text::Query { spliced: Some(place) }) = value else { continue };
        analysis.warn(|_| {
            let message = "This value becomes part of a query's text, where a quote in it would change the query.";
            Diagnostic::warning(BUILT_QUERY, place, message).with_label(tool.span, "sent here").with_help(
                "Write `query(Connector.Object, where=[…])`, which quotes each value, or check the value first with \
                 `validate_pattern`.",
            )
        });
    }
}
