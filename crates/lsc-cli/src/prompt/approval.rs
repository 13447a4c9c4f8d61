//! An approval: the person sees the whole value, may edit its texts, and approves or rejects it.

use inquire::error::InquireResult;
use inquire::{InquireError, Select, Text};
use logicscript::engine::{Engine, Report};
use lsc_report::review::{Node, review_view};
use lsc_stdlib::wording::quoted;
use lsc_stdlib::{Data, hidden};
use lsc_syntax::printable;
use lsc_vm::pointer;
use lsc_vm::{Answer, PersonRequest};

use super::{LATER, PAGE_ROWS, data, plan};
use crate::error::UsageError;
use crate::terminal;

pub(super) fn view(request: &PersonRequest, value: &Data) -> String {
    review_view(&Node::of(value, &request.currencies), terminal::width(&std::io::stderr()))
}

pub(super) fn decide(request: &PersonRequest, engine: &Engine, report: &Report) -> Option<Answer> {
    const LATER_CHOICE: &str = "Decide later";
    let (mut value, mut edits) = (data(&request.value), Vec::new());
    loop {
        terminal::say(&view(request, &value));
        let plan = if edits.is_empty() { Ok(plan::view(report)) } else { plan::view_after(engine, report, &edits) };
        terminal::say(&plan.unwrap_or_else(|error| UsageError::from(error).render()));
        let as_text =
            |(pointer, leaf)| if let &mut Data::Text(ref mut text) = leaf { Some((pointer, text)) } else { None };
        let texts: Vec<_> = leaves(&mut value).into_iter().filter_map(as_text).collect();
        // Enter on its own must not approve.
        let choices = [LATER_CHOICE, "Approve", "Reject", "Edit a text"];
        let choices = choices[..if texts.is_empty() || request.read_only { 3 } else { 4 }].to_vec();
        match Select::new("Your decision:", choices)
            .with_help_message(&format!("↑↓ to move, enter to choose, {LATER}"))
            .prompt()
            .ok()?
        {
            LATER_CHOICE => return None,
            "Approve" => return Some(Answer::Approve { edits }),
            "Reject" => {
                let reason = Text::new("Why? (optional)").prompt().ok()?;
                return Some(Answer::Reject { reason: Some(reason).filter(|reason| !reason.trim().is_empty()) });
            }
            _ => match edit(texts) {
                Ok(edit) => edits.extend(edit),
                Err(InquireError::OperationCanceled) => {}
                Err(_) => return None,
            },
        }
    }
}

fn edit(mut texts: Vec<(String, &mut String)>) -> InquireResult<Option<(String, String)>> {
    let labels = texts.iter().map(|(pointer, text)| printable(&format!("{}: {}", place(pointer), quoted(text))));
    let chosen = Select::new("Which text?", labels.collect()).with_page_size(PAGE_ROWS).raw_prompt()?;
    let (pointer, text) = texts.swap_remove(chosen.index);
    // A prompt has one line, so a line break is edited as a sign that the text does not have.
    let sign = ['¶', '↵'].into_iter().chain('⏎'..).find(|sign| !text.contains(*sign)).unwrap_or('¶').to_string();
    let (shown, help) = (hidden::marked(&text.replace('\n', &sign)).into_owned(), format!("{sign} is a line break"));
    let edited = Text::new("New text:").with_initial_value(&shown).with_help_message(&help).prompt()?;
    if edited == shown {
        return Ok(None);
    }
    *text = hidden::unmarked(&edited).replace(&sign, "\n");
    Ok(Some((pointer, text.clone())))
}

/// `/0/Memo` as a script would write it: `value[0].Memo`.
fn place(pointer: &str) -> String {
    format!("value{}", pointer::to_path(pointer))
}

/// Every value that is not a list or a dict, with its JSON Pointer.
fn leaves(value: &mut Data) -> Vec<(String, &mut Data)> {
    // Bounds memory, since each leaf's pointer repeats all the keys above the leaf.
    const LONGEST_POINTER: usize = 256;
    let (mut pending, mut found) = (vec![(String::new(), value)], Vec::new());
    while let Some((pointer, value)) = pending.pop() {
        match value {
            Data::List(_) | Data::Tuple(_) | Data::Dict(_) if pointer.len() > LONGEST_POINTER => {}
            Data::List(items) | Data::Tuple(items) => {
                pending.extend(
                    items.iter_mut().enumerate().rev().map(|(position, item)| (format!("{pointer}/{position}"), item)),
                );
            }
            Data::Dict(entries) => {
                let token = |key: &Data| pointer::segment(key.as_text().unwrap_or_default());
                pending.extend(entries.iter_mut().rev().map(|(key, item)| (format!("{pointer}{}", token(key)), item)));
            }
            leaf => found.push((pointer, leaf)),
        }
    }
    found
}
