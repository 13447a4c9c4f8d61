//! An approval: the person sees the whole value, may edit its texts, and approves or rejects it.

use inquire::{Select, Text};
use lsc_stdlib::Data;
use lsc_stdlib::wording::quoted;
use lsc_syntax::printable;
use lsc_vm::Answer;

use super::{LATER, PAGE_ROWS, view};
use crate::terminal;

/// A prompt has one line, so a line break is edited as this sign.
const BREAK: &str = "¶";

pub(super) fn decide(mut value: Data) -> Option<Answer> {
    const LATER_CHOICE: &str = "Decide later";
    let mut edits = Vec::new();
    loop {
        terminal::say(&view(&value));
        let mut texts = Vec::new();
        find_texts(&mut value, String::new(), &mut texts);
        // Enter on its own must not approve.
        let choices = [LATER_CHOICE, "Approve", "Reject", "Edit a text"];
        let choices = choices[..if texts.is_empty() { 3 } else { 4 }].to_vec();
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
            _ => edits.extend(edit(texts)),
        }
    }
}

fn edit(mut texts: Vec<(String, &mut String)>) -> Option<(String, String)> {
    let labels = texts.iter().map(|(pointer, text)| printable(&format!("{pointer}  {}", quoted(text)))).collect();
    let chosen = Select::new("Which text?", labels).with_page_size(PAGE_ROWS).raw_prompt().ok()?;
    let (pointer, text) = texts.swap_remove(chosen.index);
    let (shown, help) = (printable(&text.replace('\n', BREAK)), format!("{BREAK} is a line break"));
    let edited = Text::new("New text:").with_initial_value(&shown).with_help_message(&help).prompt().ok()?;
    if edited == shown {
        return None;
    }
    *text = edited.replace(BREAK, "\n");
    Some((pointer, text.clone()))
}

/// Each text, with its JSON Pointer.
fn find_texts<'a>(value: &'a mut Data, pointer: String, found: &mut Vec<(String, &'a mut String)>) {
    match value {
        Data::Text(text) => found.push((pointer, text)),
        Data::List(items) | Data::Tuple(items) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(position, item)| find_texts(item, format!("{pointer}/{position}"), found));
        }
        Data::Dict(entries) => {
            for (key, item) in entries {
                let token = key.as_text().unwrap_or_default().replace('~', "~0").replace('/', "~1");
                find_texts(item, format!("{pointer}/{token}"), found);
            }
        }
        Data::None | Data::Bool(_) | Data::Number(_) => {}
    }
}
