//! A run that failed at a limit, a read or an AI call goes on from that step, and pays for nothing twice.

use lsc_engine::vm::{CallError, Number};
use lsc_engine::{EngineError, Launch, Report};

use crate::books::{Books, YES, standing};

const SCRIPT: &str = r#"
class Coding(Shape):
    kind: Enum["rent", "fees"]

def run():
    request_confirm("Post?")
    kept = []
    for n in range(4):
        log("coding", n=n)
        seen = Ledger.get()
        coding = ask(Coding, f"Which kind is {n}?")
        made = Ledger.post(n=n, kind=coding.kind)
        kept.append([str(i) + "is a text that takes room" for i in range(9000)])
    return {"last": made.Id}
"#;

fn limited(books: &Books, name: &str, value: &str) -> Report {
    let launch = Launch { limits: vec![(name.into(), Number::parse(value).unwrap())], ..Launch::default() };
    books.answer(&books.launch("ann", "", launch).unwrap(), YES)
}

/// All that must be as if the run had never failed.
fn summary(books: &Books, report: &Report) -> String {
    let stored = books.now(report);
    let steps: Vec<_> = stored.history.steps.iter().map(|step| (step.start.line, step.status)).collect();
    let replayed = books.engine().replay(report.run().unwrap(), &Default::default(), None, &[]).unwrap();
    assert!(replayed.changes.same, "{replayed:?}");
    format!("{:?} {:?} {steps:?} {:?} {:?}", stored.result, stored.usage, stored.history.log, books.posted())
}

fn unbroken() -> String {
    let books = Books::new(SCRIPT, "");
    summary(&books, &books.answer(&books.run(""), YES))
}

#[test]
fn a_run_goes_on_from_any_limit_once_that_is_raised() {
    let expected = unbroken();
    for (name, value) in [
        ("max_updates", "2"),
        ("connector_calls", "3"),
        ("connector_calls", "4"),
        ("ai_calls", "2"),
        ("max_cost", "2"),
        ("max_cost", "2.5"),
        // One is reached by the reply to a read, and one by the reply to a write.
        ("fetched_mb", "0.0003"),
        ("fetched_mb", "0.0004"),
        ("operations", "30000"),
        ("memory_mb", "1"),
    ] {
        let books = Books::new(SCRIPT, "");
        let failed = limited(&books, name, value);
        assert_eq!(
            (failed.error.as_ref().and_then(|error| error.limit.as_deref()), failed.can_be_retried),
            (Some(name), true)
        );
        assert_eq!(books.retry(&failed, &[]).unwrap().error, failed.error, "{name}: it has not been raised");
        let done = books.retry(&failed, &[(name, 1_000_000)]).unwrap();
        assert_eq!(summary(&books, &done), expected, "{name}={value}");
        let ledger = books.ledger();
        assert_eq!((ledger.reads, ledger.model_calls), (4, 4), "{name}={value}");
    }
}

#[test]
fn a_limit_is_raised_in_the_config_too_and_more_than_once_but_never_lowered() {
    let books = Books::new(SCRIPT, "limits = { max_updates = 1 }");
    let failed = books.answer(&books.run(""), YES);
    assert!(matches!(books.retry(&failed, &[("max_updates", 0)]), Err(EngineError::LowerLimit { .. })));
    books.configure("limits = { max_updates = 3 }");
    assert_eq!((standing(&books.retry(&failed, &[]).unwrap()), books.posted().len()), ("failed".into(), 3));
    books.configure("");
    assert_eq!(summary(&books, &books.retry(&failed, &[]).unwrap()), unbroken());
}

#[test]
fn a_limit_can_be_raised_while_the_run_waits() {
    let books = Books::new(SCRIPT, "limits = { ai_calls = 1, max_updates = 1 }");
    let waiting = books.retry(&books.run(""), &[("ai_calls", 4), ("max_updates", 4)]).unwrap();
    assert_eq!(summary(&books, &books.answer(&waiting, YES)), unbroken());
}

#[test]
fn a_failed_read_or_ai_call_is_made_again_and_nothing_else_is() {
    for (calls, error, made) in [(3, CallError::Refused as fn(_) -> _, (6, 4)), (4, CallError::Interrupted, (4, 6))] {
        let books = Books::new(SCRIPT, "");
        books.fail_after(calls, error);
        let failed = books.answer(&books.run(""), YES);
        books.fail_after(0, error);
        assert_eq!(standing(&books.retry(&failed, &[]).unwrap()), "failed");
        assert_eq!(summary(&books, &books.retry(&failed, &[]).unwrap()), unbroken());
        let ledger = books.ledger();
        assert_eq!((ledger.reads, ledger.model_calls), made);
    }
}

#[test]
fn a_run_that_failed_in_a_write_or_by_its_own_mistake_is_only_reported() {
    for script in ["def run():\n    Ledger.post(n=1)\n", "def run():\n    Ledger.set(n=1)\n    assert False\n"] {
        let books = Books::new(script, "");
        books.fail_after(usize::from(script.contains("assert")), CallError::Failed);
        let failed = books.run("");
        assert!(!failed.can_be_retried);
        assert_eq!((books.retry(&failed, &[]).unwrap().error, books.posted()), (failed.error, vec![1]));
    }
}

#[test]
fn a_limit_that_the_script_has_caught_stays_caught_after_it_is_raised() {
    let script = "class Coding(Shape):\n    kind: str\n\ndef run():\n    try:\n        coding = ask(Coding, 'Which?')\n    \
                  except LimitExceeded:  # lsc: allow(caught-run-limit)\n        log('caught')\n    first = Ledger.get()\n    coding = ask(Coding, 'And now?')\n    \
                  seen = Ledger.get()\n";
    let books = Books::new(script, "limits = { ai_calls = 0 }");
    let failed = books.run("");
    books.fail_after(1, CallError::Refused);
    assert_eq!(standing(&books.retry(&failed, &[("ai_calls", 9)]).unwrap()), "failed");
    let done = books.retry(&failed, &[]).unwrap();
    assert_eq!((standing(&done), done.history.log.len(), books.ledger().model_calls), ("done".into(), 1, 1));
}
