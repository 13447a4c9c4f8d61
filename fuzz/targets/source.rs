//! Any text is refused or runs. What is accepted never trips the run-time taint check, and a pause changes nothing.

#![no_main]

use lsc_fuzz::{Person, drive, start, stopped_clock};
use lsc_vm::{ErrorKind, Halt, Outcome, Run};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let Some(mut run) = start(source) else { return };
    let paused = match drive(&mut run, Person::Absent) {
        Halt::Waiting => Some(run.snapshot().unwrap()),
        _ => None,
    };
    let Halt::Ended(outcome) = drive(&mut run, Person::Present) else { return };
    assert!(!matches!(&outcome, Outcome::Failed(error) if error.kind == ErrorKind::TaintViolation), "{outcome:?}");

    if let Some(snapshot) = paused {
        let mut resumed = Run::resume(&snapshot, stopped_clock()).unwrap();
        let halt = drive(&mut resumed, Person::Present);
        assert!(matches!(&halt, Halt::Ended(again) if *again == outcome), "{halt:?} is not {outcome:?}");
        assert_eq!(resumed.usage(), run.usage());
    }
});
