//! Reads a tool's reply that came as blocks of text: as a failure, as data, or as the text that it is.
//!
//! Rows come out as a list whether there are none, one or many. Text that is not understood whole stays text, which
//! `extract_rows` refuses. This happens before the journal, so a stored run replays the same whatever is learnt here.

mod context;
mod failures;
mod fields;
mod json;
mod lead_in;
mod python;

use lsc_vm::{CallError, JsonText, ToolCall, ToolReply, has_pipe_table};

pub use self::context::ReplyContext;
#[cfg(feature = "live")]
pub(crate) use self::failures::failure;
use crate::arguments::visit_fields;

pub fn read(blocks: &[&str], context: ReplyContext<'_>) -> Result<ToolReply, CallError> {
    let filled: Vec<&str> = blocks.iter().map(|block| block.trim()).filter(|block| !block.is_empty()).collect();
    failures::check_text(&filled, context.call.write)?;
    let Some(data) = data_in(&filled, context)? else { return Ok(ToolReply::Text(blocks.join("\n"))) };
    data_reply(data, context)
}

pub fn data_reply(json: String, context: ReplyContext<'_>) -> Result<ToolReply, CallError> {
    if context.call.write {
        failures::check_record(&json)?;
    }
    let unreadable = |error| CallError::Interrupted(format!("its reply cannot be read: {error}"));
    JsonText::parse(json).map(ToolReply::Data).map_err(unreadable)
}

/// Whether a file's text is data from its first line to its last, so that reading it as data loses nothing.
#[cfg(feature = "live")]
pub fn is_only_data(text: &str) -> bool {
    let is_table = || has_pipe_table(text) && text.lines().all(|line| line.contains('|') || line.trim().is_empty());
    json::bare_values(text.trim()).is_some() || is_table()
}

fn data_in(blocks: &[&str], context: ReplyContext<'_>) -> Result<Option<String>, CallError> {
    let (lead_in, body) = lead_in::split(blocks);
    let count = lead_in.and_then(|line| lead_in::count(line, &context.call.tool)).filter(|_| !context.call.write);
    if count == Some(0) && body.is_empty() || context.gives_rows() && blocks == ["null"] {
        return Ok(Some("[]".into()));
    }
    let outer_lines = blocks.iter().flat_map(|block| [block.lines().next(), block.lines().next_back()]).flatten();
    let prose = outer_lines.filter(|line| !line.starts_with(['{', '[', '|'])).collect();
    let (data, remarks) = if let Some(values) = json::values(blocks) {
        if !context.call.write {
            failures::check_last_value(&values)?;
        }
        let data = match &values[..] {
            [only] if !json::is_one_row(only, lead_in, count, context) => only.to_string(),
            rows => format!("[{}]", rows.join(",")),
        };
        (Some(data), prose)
    } else if blocks.iter().any(|block| has_pipe_table(block)) {
        // The run reads tables itself.
        (None, prose)
    } else if !context.call.write
        && let Some(rows) = fields::rows(&body, count, context.gives_rows())
    {
        (Some(rows.to_string()), lead_in.into_iter().chain(fields::remarks(&body)).collect::<Vec<_>>())
    } else {
        return Ok(None);
    };
    failures::check_remarks(&remarks)?;
    if let Some(announced) = count
        && let Some(given) = data.as_deref().and_then(json::row_count).filter(|given| *given < announced)
        && !may_be_one_page(&remarks, context.call)
    {
        return Err(CallError::Refused(format!(
            "it found {announced} rows and gave only {given}; narrow the call, or ask for one page at a time"
        )));
    }
    Ok(data)
}

/// Whether the server says that it gives only some of the rows, or the script asked for only some.
fn may_be_one_page(remarks: &[&str], call: &ToolCall) -> bool {
    let (arguments, mut is_asked) = (call.arguments.to_data().unwrap_or_default(), false);
    visit_fields(&arguments, "", &mut |_, name, _| is_asked |= lead_in::tells_of_pages(name));
    is_asked || remarks.iter().any(|remark| lead_in::tells_of_pages(remark))
}
