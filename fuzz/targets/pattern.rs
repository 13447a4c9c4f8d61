//! The first line is a pattern and the rest is a text. A pattern that is accepted can be matched, and `re_search`,
//! `re_sub` and `validate_pattern` agree on whether it matches.

#![no_main]

use lsc_fuzz::{Person, drive, start};
use lsc_stdlib::Pattern;
use lsc_vm::{Data, ErrorKind, Halt, Outcome};

/// No text of the input holds it.
const MARK: char = '§';

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((pattern, text)) = input.split_once('\n') else { return };
    if Pattern::new(pattern).is_err() || text.contains(MARK) {
        return;
    }
    // A JSON string is a literal of the language too.
    let (pattern, text) = (Data::from(pattern), Data::from(text));
    let source = format!(
        "def run():
    text = {text}
    matches = '{MARK}' in re_sub({pattern}, '{MARK}', text)
    found = re_search({pattern}, text)
    assert found is None or (matches and found in text)
    if matches:
        text = validate_pattern(text, {pattern})
    return 1
"
    );
    let Some(mut run) = start(&source) else { return };
    if let Halt::Ended(Outcome::Failed(error)) = drive(&mut run, Person::Present) {
        assert!(error.kind == ErrorKind::RunLimit && error.message.contains("operations"), "{error:?}");
    }
});
