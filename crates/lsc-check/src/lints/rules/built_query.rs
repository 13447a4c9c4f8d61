//! A `SELECT` that is sent to a connector with text of any form put into it.
//!
//! Numbers, dates, constants, Enums and validated values cannot end a quoted value early, and are let through.

use lsc_syntax::{Code, Diagnostic};

use crate::lints::values::{Analysis, Key, Text, Value};
use crate::step::ToolName;

pub(in crate::lints) fn check<'p>(analysis: &mut Analysis<'p>, tool: &ToolName, argument: Value<'p>) {
    let names: Vec<_> = analysis.heap.names(argument).collect();
    let fields: Vec<_> = names.into_iter().map(|name| analysis.heap.load(argument, Key::Name(name))).collect();
    for value in fields.into_iter().chain([argument]) {
        let Value::Text(Text::Query { spliced: Some(place) }) = value else { continue };
        analysis.warn(|_| {
            let message = "This value becomes part of a query's text, where a quote in it would change the query.";
            Diagnostic::warning(Code::BuiltQuery, place, message).with_label(tool.span, "sent here").with_help(
                "Write `query(Connector.Object, where=[…])`, which quotes each value, or check the value first with \
                 `validate_pattern`.",
            )
        });
    }
}
