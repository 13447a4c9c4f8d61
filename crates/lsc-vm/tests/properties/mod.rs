//! What holds for every script, tried on generated ones.
//!
//! These tests are compiled into the crate, since only from inside it can a script be run without the checker's verdict.
//! `LSC_SEEDS=5000` tries more scripts, and `LSC_SEEDS=71..72` only one.

mod generator;
mod overlap;
mod rules;
mod world;

use std::ops::Range;

use lsc_check::Code;
use lsc_stdlib::{Builtin, Flow};

use self::world::{Manner, Record, catalog, run};
use crate::{Answer, Diagnostic, Entry, Gates, Outcome, Reply, Script, Source};

const USUAL_SEEDS: u64 = 100;

#[allow(clippy::disallowed_methods, reason = "a test's setting")]
fn seeds() -> Range<u64> {
    let Ok(setting) = std::env::var("LSC_SEEDS") else { return 0..USUAL_SEEDS };
    let (start, end) = setting.split_once("..").unwrap_or(("0", &setting));
    start.parse().unwrap()..end.parse().unwrap()
}

/// Fails unless something happened at least so often for each hundred scripts. One script alone shows nothing.
#[track_caller]
fn assert_often(what: &str, count: usize, per_hundred: usize) {
    let scripts = seeds().count();
    println!("{what}: {count} in {scripts} scripts");
    assert!(scripts < USUAL_SEEDS as usize || count * 100 >= scripts * per_hundred, "too few {what}");
}

fn unchecked(text: &str) -> Script {
    Script::recompile(Source::new("script.py", text), &catalog()).unwrap_or_else(|errors| panic!("{errors:?}\n{text}"))
}

/// The script, or the lines of its refused writes. It has no other kind of error.
fn checked(text: &str) -> Result<Script, Vec<u32>> {
    let source = Source::new("script.py", text);
    Script::compile(source.clone(), &catalog(), Gates::None).map_err(|diagnostics| {
        let line = |error: &Diagnostic| {
            assert_eq!(error.code, Code::TaintedWrite, "{error:?}\n{text}");
            source.line_of(error.span)
        };
        diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).map(line).collect()
    })
}

/// Turns the writes on these lines into reads, which take the same arguments and give the same reply.
fn without_writes(text: &str, lines: &[u32]) -> String {
    let read = |(number, line): (u32, &str)| line.replacen("Books.post", "Books.row", lines.contains(&number).into());
    (1..).zip(text.split_inclusive('\n')).map(read).collect()
}

/// The seed's script with every write that the checker allows, and how many it does not.
fn accepted(seed: u64) -> (Script, usize) {
    without_refused_writes(generator::script(seed))
}

fn without_refused_writes(mut text: String) -> (Script, usize) {
    let mut refused = 0;
    loop {
        match checked(&text) {
            Ok(script) => return (script, refused),
            Err(lines) => (text, refused) = (without_writes(&text, &lines), refused + lines.len()),
        }
    }
}

fn is_done(record: &Record) -> usize {
    matches!(record.outcome, Outcome::Done(_)).into()
}

#[test]
fn the_grammar_calls_every_built_in_that_moves_containers_or_clears() {
    for builtin in Builtin::all().filter(|builtin| builtin.flow != Flow::Scalar) {
        assert!(generator::GRAMMAR.contains(&format!("{}(", builtin.name())), "{}", builtin.name());
    }
}

#[test]
fn an_accepted_script_never_trips_and_never_writes_the_marker() {
    let (mut refused, mut written, mut done) = (0, 0, 0);
    for seed in seeds() {
        let (script, refusals) = accepted(seed);
        let record = run(&script, seed, Manner::Straight);
        assert_eq!((record.tripped(), record.leak()), (None, None), "seed {seed}\n{}", script.source().text());
        refused += refusals;
        written += record.uncleared_writes().count();
        done += is_done(&record);
    }
    assert_often("writes refused", refused, 300);
    assert_often("writes made", written, 800);
    assert_often("runs that reached their end", done, 75);
}

/// Each write that trips is taken out in turn, so that the run comes to those after it.
#[test]
fn without_the_checker_the_marker_is_still_never_written() {
    let (mut trips, mut written) = (0, 0);
    for seed in seeds() {
        let mut text = generator::script(seed);
        let record = loop {
            let record = run(&unchecked(&text), seed, Manner::Straight);
            assert_eq!(record.leak(), None, "seed {seed}\n{text}");
            let Some(line) = record.tripped() else { break record };
            if trips % 4 == 0 {
                assert_eq!(run(&unchecked(&text), seed, Manner::Pausing), record, "seed {seed}\n{text}");
            }
            text = without_writes(&text, &[line]);
            trips += 1;
        };
        assert_eq!(run(&unchecked(&text), seed, Manner::Pausing), record, "seed {seed}\n{text}");
        written += record.uncleared_writes().count();
    }
    assert_often("writes stopped", trips, 200);
    assert_often("writes made", written, 1_000);
}

/// How many requests there were.
fn assert_same_as_straight(manner: Manner) -> usize {
    let compare = |seed| {
        let (script, _) = accepted(seed);
        let record = run(&script, seed, Manner::Straight);
        assert_eq!(run(&script, seed, manner), record, "seed {seed}\n{}", script.source().text());
        record.requests()
    };
    seeds().map(compare).sum()
}

#[test]
fn pausing_at_every_request_changes_nothing() {
    assert_often("pauses", assert_same_as_straight(Manner::Pausing), 130);
}

#[test]
fn collecting_at_every_safe_point_changes_nothing() {
    assert_same_as_straight(Manner::Collecting);
}

#[test]
fn marking_coverage_changes_no_outcome_and_no_count() {
    for seed in seeds() {
        let (script, _) = accepted(seed);
        let marked = script.with_coverage().unwrap();
        assert!(script.points().is_empty() && marked.points().len() >= script.program().steps.len());
        let [plain, marked] = [&script, &marked].map(|script| run(script, seed, Manner::Straight));
        assert_eq!(plain, marked, "seed {seed}\n{}", script.source().text());
    }
}

/// A write that fails is beyond a plan, and so is all that a run does not live to send.
#[test]
fn a_yes_sends_the_writes_of_its_plan_and_after_a_complete_plan_no_other() {
    let (mut planned, mut complete) = (0, 0);
    for seed in seeds() {
        let (script, _) = accepted(seed);
        let record = run(&script, seed, Manner::Planning);
        for (start, plan) in &record.plans {
            let after = record.journal[*start..].iter().take_while(|entry| !matches!(entry, Entry::Person(_)));
            let (mut sent, mut is_whole) = (Vec::new(), is_done(&record) == 1);
            for entry in after {
                match entry {
                    Entry::Tool(call) if call.write => sent.push(&call.arguments),
                    Entry::Reply(Reply::Failed(_) | Reply::Person(Answer::Reject { .. })) => is_whole = false,
                    Entry::Reply(Reply::Model(reply)) => is_whole &= !matches!(reply.said, crate::Said::Actions(_)),
                    _ => {}
                }
            }
            if is_whole {
                let mut rest = sent.iter();
                let are_all_sent = plan.writes.iter().all(|write| rest.any(|sent| **sent == write.arguments));
                let is_right =
                    are_all_sent && plan.error.is_none() && (!plan.complete || sent.len() == plan.writes.len());
                assert!(is_right, "seed {seed}\n{plan:#?}\n{sent:#?}\n{}", script.source().text());
                (planned, complete) = (planned + plan.writes.len(), complete + usize::from(plan.complete));
            }
        }
    }
    assert_often("planned writes", planned, 800);
    assert_often("complete plans", complete, 50);
}
