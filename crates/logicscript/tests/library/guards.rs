//! A host that checks nothing is as safe as any other.

use std::time::Duration;

use logicscript::host::{CallError, Entry, ToolCall, ToolReply};
use logicscript::{Canceller, ErrorKind, Host, Limits, Script, StartError};

use crate::{Books, books, compile, finish, writing};

const TWO_WRITES: &str = "def run():\n    Books.post(amount=1)\n    Books.post(amount=2)\n";
const ENDLESS: &str = "def run():\n    total = 0\n    for a in range(100000):\n        for b in range(100000):\n            total += b\n    return total\n";
const GUESS: &str = "class Guess(Shape):\n    amount: float\n\ndef run():\n    for n in range(3):\n        guess = ask(Guess, 'How much?')\n";

#[test]
fn ai_output_that_can_reach_a_write_does_not_compile() {
    let error = Script::compile("test.py", &format!("{GUESS}        Books.post(amount=guess.amount)\n"), &books(true));
    assert!(error.unwrap_err().diagnostics().iter().any(|found| found.code() == "tainted-write"));
}

#[test]
fn a_write_needs_both_gates_before_the_run_starts() {
    for (connector, run) in [(false, false), (true, false), (false, true)] {
        let script = Script::compile("test.py", TWO_WRITES, &books(connector)).unwrap();
        let builder = if run { script.run().allow_updates(true) } else { script.run() };
        let Err(StartError::GateClosed(error)) = builder.start() else { panic!("{connector} {run}") };
        assert_eq!(error.diagnostics()[0].line(), 2);
    }
    let mut host = Books::default();
    finish(writing(TWO_WRITES), &mut host);
    assert_eq!(host.posted, [r#"{"amount":1}"#, r#"{"amount":2}"#]);
}

#[test]
fn no_two_writes_share_a_key_even_at_one_moment() {
    let (script, mut host) = (compile(TWO_WRITES), Books::default());
    for _ in 0..50 {
        finish(script.run().allow_updates(true).now(std::time::UNIX_EPOCH).start().unwrap(), &mut host);
    }
    assert_eq!(host.keys.iter().collect::<std::collections::BTreeSet<_>>().len(), 100);
}

#[test]
fn a_dry_run_lists_its_writes_and_sends_none() {
    let mut host = Books::default();
    let output = finish(compile(TWO_WRITES).run().dry_run(true).start().unwrap(), &mut host);
    let writes = output.history().writes();
    assert_eq!(writes.iter().map(|write| (write.line, write.sent)).collect::<Vec<_>>(), [(2, false), (3, false)]);
    assert_eq!(writes[0].refused.as_deref(), Some("Allow updates is off for the app"));
    assert!(host.posted.is_empty() && output.history().is_dry_run());
}

#[test]
fn each_limit_stops_a_run() {
    let (usual, reads) = (Limits::default, "def run():\n    balance = Books.balance()\n    return balance\n");
    let limited = [
        (ENDLESS, usual(), "operations"),
        (ENDLESS, usual().operations(u64::MAX).compute_time(Duration::ZERO), "compute_seconds"),
        (ENDLESS, usual().operations(u64::MAX).total_time(Duration::ZERO), "max_seconds"),
        ("def run():\n    return [[n] for n in range(100000)]\n", usual().memory_mb(1), "memory"),
        (GUESS, usual().ai_calls(2), "ai_calls"),
        (GUESS, usual().ai_cost(3.into()), "max_cost"),
        (reads, usual().connector_calls(0), "connector_calls"),
        (reads, usual().fetched_mb(0), "fetched_mb"),
        (TWO_WRITES, usual().updates(1), "max_updates"),
        ("def run():\n    return [{'a': 1, 'b': 2}]\n", usual().cells(1), "cells"),
    ];
    for (source, limits, name) in limited {
        let run = compile(source).run().allow_updates(true).limits(limits).start().unwrap();
        let error = run.drive(&mut Books::default()).unwrap_err();
        assert!(error.message().contains(name), "{name}: {error}");
    }
    let widest = usual().operations(u64::MAX).memory_mb(u64::MAX).compute_time(Duration::MAX).total_time(Duration::MAX);
    let output = finish(compile(GUESS).run().limits(widest.ai_cost(7.into())).start().unwrap(), &mut Books::default());
    assert_eq!((output.history().usage().ai_calls, output.history().usage().ai_cost), (3, 6.into()));
}

#[test]
fn a_write_that_cannot_be_recorded_is_not_sent() {
    struct FullDisk(Books);
    impl Host for FullDisk {
        fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
            self.0.call_tool(call)
        }

        fn record(&mut self, entries: &[Entry]) -> Result<(), logicscript::host::RecordError> {
            let is_second_write = !self.0.posted.is_empty() && entries.iter().any(|it| it.as_tool_call().is_some());
            if is_second_write { Err("the disk is full".into()) } else { Ok(()) }
        }
    }
    let mut host = FullDisk(Books::default());
    let error = writing(TWO_WRITES).drive(&mut host).unwrap_err();
    assert_eq!(host.0.posted, [r#"{"amount":1}"#]);
    assert_eq!((error.kind(), error.line(), error.history().writes().len()), (ErrorKind::Unrecorded, 3, 1));
    assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "the disk is full");
}

#[test]
fn a_write_whose_reply_is_lost_cannot_be_caught() {
    struct Garbled;
    impl Host for Garbled {
        fn call_tool(&mut self, _: ToolCall<'_>) -> Result<ToolReply, CallError> {
            ToolReply::new(&f64::NAN)
        }
    }
    let source =
        "def run():\n    try:\n        Books.post(amount=1)\n    except ConnectorError:\n        return 'not made'\n";
    let error = writing(source).drive(&mut Garbled).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WriteInterrupted);
    assert!(error.history().writes()[0].unknown);
}

#[test]
fn another_thread_cancels_a_run_that_computes() {
    let (canceller, script) = (Canceller::new(), compile(&ENDLESS.replace("total = 0", "total = Books.balance()")));
    let run = script.run().limits(Limits::default().operations(u64::MAX)).start().unwrap().with_canceller(&canceller);
    let (began, has_begun) = std::sync::mpsc::channel();
    let mut host = Books::default().with_journal(move |_| Ok(began.send(())?));
    let error = std::thread::scope(|scope| {
        let running = scope.spawn(move || run.drive(&mut host).unwrap_err());
        // The call, and then its reply.
        has_begun.iter().take(2).for_each(drop);
        canceller.cancel();
        running.join().unwrap()
    });
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}

#[test]
fn a_cancelled_run_finishes_its_write_and_makes_no_other() {
    let canceller = Canceller::new();
    let mut host = Books::default().with_journal(|_| {
        canceller.cancel();
        Ok(())
    });
    let error = writing(TWO_WRITES).with_canceller(&canceller).drive(&mut host).unwrap_err();
    let writes: Vec<_> = error.history().writes().iter().map(|write| (write.sent, write.unknown)).collect();
    assert_eq!((error.kind(), writes), (ErrorKind::Cancelled, vec![(true, false)]));
}

#[test]
fn a_progress_handler_cancels_a_run_on_its_own_thread() {
    let (canceller, limits) = (Canceller::new(), Limits::default().set("operations", i64::MAX.into()).unwrap());
    let run = compile(ENDLESS).run().limits(limits).start().unwrap().with_canceller(&canceller);
    let run = run.with_progress_handler(Duration::from_millis(20), move || canceller.cancel());
    let error = run.drive(&mut ()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert!(error.render().contains("test.py:"), "{}", error.render());
}
