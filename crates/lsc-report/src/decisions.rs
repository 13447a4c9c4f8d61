//! A person's answer, in words. Nothing here is yet [`lsc_vm::printable`].

use lsc_stdlib::wording::{counted, listed};
use lsc_vm::Answer;

/// `chosen` has the labels of the options that it chose, where they are known. A form's values and an approval's edits
/// are left to the caller.
pub fn in_words(answer: &Answer, chosen: &[String]) -> String {
    match answer {
        Answer::Confirm(true) => "Yes".into(),
        Answer::Confirm(false) => "No".into(),
        Answer::Choose(_) | Answer::ChooseMany(_) if !chosen.is_empty() => format!("Chose {}", listed(chosen)),
        Answer::Choose(position) => format!("Chose option {}", position.saturating_add(1)),
        Answer::ChooseMany(positions) => format!("Chose {}", counted(positions.len(), "option")),
        Answer::Form(_) => "Filled in the form".into(),
        Answer::Approve { edits } if edits.is_empty() => "Approved".into(),
        Answer::Approve { edits } => format!("Approved with {}", counted(edits.len(), "edit")),
        Answer::Reject { reason: None } => "Rejected".into(),
        Answer::Reject { reason: Some(reason) } => format!("Rejected, saying “{reason}”"),
        Answer::Text(text) => format!("Answered “{text}”"),
        Answer::Timeout => "Not answered in time".into(),
    }
}

/// The JSON Pointer of an edit: `/0/Line/1/Account` is `Entry 1, Line 2, Account`.
pub fn place_in_words(pointer: &str) -> String {
    let mut words = String::new();
    for key in pointer.split('/').skip(1) {
        let key = key.replace("~1", "/").replace("~0", "~");
        words += &match key.parse::<u32>() {
            Ok(position) => format!("{} {}", if words.is_empty() { "Entry" } else { "" }, u64::from(position) + 1),
            Err(_) => format!("{}{key}", if words.is_empty() { "" } else { ", " }),
        };
    }
    if words.is_empty() { "The text".into() } else { words }
}
