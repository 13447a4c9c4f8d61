//! Overlapping changes nothing but time. Here a reply follows from its call, and replies come in a random order.

use std::convert::Infallible;
use std::future::poll_fn;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use fastrand::Rng;

use super::world::{World, start, stopped_clock, usual_limits};
use super::{assert_often, checked, generator, seeds, without_refused_writes};
use crate::{
    Action, Answer, Call, ConcurrentCall, ConcurrentHost, Driver, Entry, Halt, Limits, ModelReply, ModelRequest,
};
use crate::{Number, Outcome, PendingReply, Reply, Run, Said, Script, Target, Usage, block_on};

/// The systems outside, and all that they have been sent.
struct Systems {
    seed: u64,
    width: usize,
    delays: Rng,
    /// Each call, with how many writes and requests came before it.
    calls: Vec<(usize, String)>,
    barriers: usize,
    in_flight: Arc<Mutex<usize>>,
    most_in_flight: usize,
    journal: Vec<Entry>,
    early: Vec<Entry>,
    agents_ask: bool,
}

#[derive(Debug, PartialEq)]
struct Seen {
    outcome: Outcome,
    operations: u64,
    journal: Vec<Entry>,
}

impl Systems {
    fn new(seed: u64, width: usize) -> Self {
        let (calls, barriers, in_flight, most_in_flight, journal, early, agents_ask) = Default::default();
        let delays = Rng::with_seed(seed);
        Self { seed, width, delays, calls, barriers, in_flight, most_in_flight, journal, early, agents_ask }
    }

    fn reply(&mut self, call: Call<'_>) -> Option<Reply> {
        let mut hasher = DefaultHasher::new();
        (self.seed, format!("{call:?}")).hash(&mut hasher);
        let mut world = World { random: Rng::with_seed(hasher.finish()), absent: false };
        if ConcurrentCall::of(call).is_some() {
            self.calls.push((self.barriers, format!("{call:?}")));
        } else {
            assert_eq!(*self.in_flight.lock().unwrap(), 0, "a call is in flight beside {call:?}");
            self.barriers += 1;
        }
        let (id, cost) = ("1".into(), Number::new(1, 2).unwrap());
        let says = |said| Some(Reply::Model(ModelReply { said, cost, raw: None }));
        match call {
            Call::Model(ModelRequest { tools: Some(_), transcript, .. })
                if transcript.is_empty() && !self.agents_ask =>
            {
                let arguments = format!("{{\"like\": {}}}", world.random.u8(..));
                says(Said::Actions(vec![Action::Tool { id, name: "Books.rows".into(), arguments }]))
            }
            Call::Model(request) if request.transcript.len() < 3 && world.random.usize(..6) == 0 => {
                says(Said::Answer("no".into()))
            }
            Call::Page(request) if request.cursor.is_none() => match call.answered_by(&mut world)? {
                Reply::Page(page) => Some(Reply::Page(crate::Page { next: Some("2".into()), ..page })),
                other => Some(other),
            },
            _ => match call.answered_by(&mut world)? {
                Reply::Model(reply) => says(reply.said),
                other => Some(other),
            },
        }
    }

    fn see(&mut self, script: &Script, limits: &Limits) -> (Seen, Usage) {
        let mut run = start(script, limits.clone());
        loop {
            match block_on(run.drive_with(self)).unwrap() {
                Halt::Ended(outcome) => {
                    let seen = Seen { outcome, operations: run.usage().operations, journal: self.journal.clone() };
                    self.calls.sort();
                    return (seen, run.usage());
                }
                Halt::Waiting => {
                    run = Run::resume(&run.snapshot().unwrap(), stopped_clock()).unwrap();
                    run.reply(Reply::Person(Answer::Text("the first".into()))).unwrap();
                }
                Halt::Unfit(unfit) => panic!("{unfit}"),
            }
        }
    }
}

impl Driver for Systems {
    type Stop = Infallible;

    async fn record(&mut self, _: &mut Run, entries: Vec<Entry>) -> Result<(), Infallible> {
        for entry in entries {
            if matches!(entry, Entry::Early(_)) { &mut self.early } else { &mut self.journal }.push(entry);
        }
        Ok(())
    }

    /// An agent's question takes the run through a snapshot.
    async fn call(&mut self, call: Call<'_>) -> Result<Option<Reply>, Infallible> {
        Ok(self.reply(call).filter(|reply| !matches!(reply, Reply::Person(Answer::Text(_)))))
    }

    fn concurrent_host(&mut self) -> Option<&mut dyn ConcurrentHost> {
        if self.width > 1 { Some(self) } else { None }
    }
}

impl ConcurrentHost for Systems {
    fn concurrency(&mut self, _: &Target) -> usize {
        self.width
    }

    fn most_cost(&mut self, _: &ModelRequest) -> Option<Number> {
        Number::new(1, 2).ok()
    }

    fn start(&mut self, call: ConcurrentCall) -> PendingReply {
        let (mut reply, mut polls, in_flight) =
            (self.reply(call.as_call()), self.delays.usize(1..12), self.in_flight.clone());
        *in_flight.lock().unwrap() += 1;
        self.most_in_flight = self.most_in_flight.max(*in_flight.lock().unwrap());
        PendingReply::new(poll_fn(move |context| {
            polls -= 1;
            if polls > 0 {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            *in_flight.lock().unwrap() -= 1;
            Poll::Ready(reply.take())
        }))
    }
}

/// Gives the systems of the overlapping run.
#[track_caller]
fn assert_only_time_changes(script: &Script, seed: u64, limits: &Limits, agents_ask: bool) -> Systems {
    let [mut serial, mut overlapping] = [1, 4].map(|width| Systems { agents_ask, ..Systems::new(seed, width) });
    let ((expected, serial_usage), (seen, usage)) = (serial.see(script, limits), overlapping.see(script, limits));
    let context = format!("seed {seed}\n{}", script.source().text());
    assert!(seen == expected, "{:?}\n{:?}\n{context}", seen.outcome, expected.outcome);
    assert_eq!(usage.ai_calls + usage.connector_calls - writes(&seen), overlapping.calls.len() as u64, "{context}");
    assert!(usage.ai_calls <= limits.ai_calls && usage.connector_calls <= limits.connector_calls, "{context}");
    assert!(usage.cost <= limits.max_cost.max(serial_usage.cost), "{context}");
    if matches!(seen.outcome, Outcome::Done(_)) && !agents_ask {
        assert!(overlapping.calls == serial.calls && usage == serial_usage, "a call was a guess: {context}");
    }
    overlapping
}

fn writes(seen: &Seen) -> u64 {
    seen.journal.iter().filter(|entry| entry.is_write()).count() as u64
}

#[test]
fn overlapping_changes_no_result_no_entry_and_no_call() {
    let (mut early, mut finished) = (0, 0);
    for seed in seeds() {
        let (script, _) = without_refused_writes(generator::calling_script(seed));
        let limits = Limits { ai_calls: if seed % 4 == 0 { 6 } else { 200 }, connector_calls: 2_000, ..usual_limits() };
        let systems = assert_only_time_changes(&script, seed, &limits, seed % 5 == 0);
        early += systems.early.len();
        finished += usize::from(systems.journal.iter().any(Entry::is_write));
    }
    assert_often("early replies", early, 150);
    assert_often("runs that reached a write", finished, 50);
}

/// The body of a loop over twelve rows, and the most calls in flight at a width of four.
const LOOPS: &[(&str, usize)] = &[
    ("memo = ASK\nout.append(memo.kind)", 4),
    ("memo = ASK\nrow['kind'] = memo.kind\ntotal += memo.score\ngroups.setdefault(memo.kind, []).append(row)", 4),
    (
        "try:\n    memo = RISKY\nexcept (ModelError, SchemaError):\n    out.append(row)\n    continue\nif memo.kind not in NAMES:\n    continue\nname = validate_in(memo.kind, NAMES)\nrow['name'] = name",
        4,
    ),
    ("memo = ASK\nfor word in memo.words:\n    groups[word] = row", 4),
    ("memo = ASK\nassert memo.kind == 'b', f'not {memo.kind}'", 4),
    ("found = Books.row(like=row.n)\nmemo = ask(Memo, 'Word it.', data={'found': found, 'n': row.n}, limit=1)", 8),
    ("memo = agent(Memo, 'Look.', data={'n': row.n}, tools=[Books.rows], steps=4, limit=1)", 5),
    ("bills = query(QBO.Bill, where=[QBO.Bill.Id == str(row.n)])", 4),
    ("memo = ASK\nif memo.kind == 'a':\n    break", 1),
    ("try:\n    memo = RISKY\nexcept ModelError:\n    return out", 1),
    ("memo = ask(Memo, 'Word it.', data={'so far': out}, limit=1)\nout.append(memo.kind)", 1),
    ("memo = ASK\nrows[(row.n + 1) % 12]['n'] = row.n + 1 + memo.index", 1),
    ("memo = ASK\nother = rows[memo.index]\nother['n'] = 3", 1),
    ("memo = ASK\nBooks.post(value=row.n)", 1),
    ("memo = ASK\nrequest_confirm('Next?')", 1),
];

fn looping(body: &str) -> Script {
    let ask = |prompt: &str| format!("ask(Memo, '{prompt}', data={{'n': row.n, 'names': NAMES}}, limit=1)");
    let body = body.replace("ASK", &ask("Word it.")).replace("RISKY", &ask("A risky one.")).replace('\n', "\n        ");
    let start = "def run(given):\n    rows = [{'n': n} for n in range(12)]\n    out, groups, total = [], {}, 0\n";
    checked(&format!(
        "{}\n{start}    for row in rows:\n        {body}\n    return [out, rows, groups, total]\n",
        generator::DECLARATIONS
    ))
    .unwrap()
}

#[test]
fn a_loop_overlaps_unless_an_answer_decides_its_next_call_and_its_flow_says_which() {
    let limits = Limits { ai_calls: 100, ..usual_limits() };
    for (body, expected) in LOOPS {
        let script = looping(body);
        let most =
            (0..4).map(|seed| assert_only_time_changes(&script, seed, &limits, false).most_in_flight).max().unwrap();
        assert!(if *expected > 4 { most > 4 } else { most.max(1) == *expected }, "{most} in flight: {body}");
        let flow = lsc_check::flow::Flow::of(script.program(), script.catalog());
        let verdict = &flow.all().find(|node| node.kind == lsc_check::flow::Kind::Loop).unwrap().details[0];
        // The flow goes by names, and does not see that `row` is one of `rows`.
        assert!(body.contains("rows[") || verdict.contains("overlap") == (*expected > 1), "{verdict}: {body}");
    }
}

#[test]
fn no_limit_is_passed_and_each_stops_the_run_where_it_would_have() {
    let caught = looping("try:\n    memo = ASK\nexcept (LimitExceeded, SchemaError):\n    out.append(row)");
    let (asks, reads) = (looping("memo = ASK"), looping("found = Books.row(like=row.n)"));
    for seed in 0..12 {
        assert_only_time_changes(&caught, seed, &Limits { ai_calls: seed + 3, ..usual_limits() }, false);
        assert_only_time_changes(&reads, seed, &Limits { connector_calls: seed + 3, ..usual_limits() }, false);
        let max_cost = Number::new(i128::from(seed) * 10 + 5, 3).unwrap();
        assert_only_time_changes(&asks, seed, &Limits { max_cost, ..usual_limits() }, false);
    }
}
