//! Results as files, read back with other people's readers.

#![cfg(test)]

mod charts;
mod pages;
mod texts;
#[cfg(feature = "xlsx")]
mod workbooks;

use std::path::Path;
use std::time::Duration;

use lsc_report::{ExportError, Finished, Form};
use lsc_vm::{Clock, Deliverable, Gates, History, Inputs, Limits, Outcome, Run, Script, Settings, Source, Turn};

struct Returned(Deliverable);

/// Runs a script that returns `value`, with that `OUTPUT` unless it is empty. It may call `repeated(text, count)`.
fn returning(output: &str, value: &str) -> Returned {
    let declaration = if output.is_empty() { String::new() } else { format!("OUTPUT = \"{output}\"\n") };
    let helper = "def repeated(text, count):\n    return ''.join([text for n in range(count)])\n";
    let source = Source::new("a.py", format!("{declaration}{helper}def run():\n    return {value}\n"));
    let script = Script::compile(source, &lsc_connectors::bare_catalog(), Gates::None).unwrap();
    let settings = Settings {
        dry_run: false,
        allow_updates: false,
        limits: Limits::default(),
        started_at: Default::default(),
        today: Default::default(),
        nonce: 0,
    };
    let mut run = Run::start(&script, settings, &Inputs::default(), Clock::new(|| Duration::ZERO)).unwrap();
    loop {
        match run.advance() {
            Turn::Record(_) => {}
            Turn::Ended(Outcome::Done(result)) => return Returned(result),
            other => panic!("{other:?}"),
        }
    }
}

impl Returned {
    /// The contents of a file with this name.
    fn export(&self, file: &str) -> Result<Vec<u8>, ExportError> {
        let run = Finished { script: "a.py", run: None, result: &self.0, history: &History::default(), dry_run: false };
        run.to_file(Form::of(Path::new(file))?)
    }

    fn text(&self, file: &str) -> String {
        String::from_utf8(self.export(file).unwrap()).unwrap()
    }

    /// Why `file` cannot be made.
    fn refusal(&self, file: &str) -> String {
        self.export(file).unwrap_err().to_string()
    }
}
