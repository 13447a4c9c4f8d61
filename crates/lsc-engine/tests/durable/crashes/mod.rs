//! A writing run dies at every point between its store and its connector, and is brought to its end by what a person
//! would do. It must end as it would have: no write twice, none out of order, no recorded AI call paid for again.

mod world;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use lsc_engine::store::{SqliteStore, Store};
use lsc_engine::{AuditFilter, AuditKind, Caller, Engine, EngineError, Filter, Launch, Report, RunSummary};
use lsc_engine::{Settlement, State, WriteOutcome};
use lsc_project::Project;
use lsc_vm::{Canceller, Number, RequestKind};

use crate::books::{SKIP, YES, caller};
use world::{Mortal, Outside, Process, receipt};

const CONFIG: &str = r#"
[connectors.Ledger]
allow_updates = true
[apps.close]
script = "close.py"
allow_updates = true
"#;

const SCRIPT: &str = r#"
class Coding(Shape):
    account: Enum["rent", "fees"]

def run(amounts):
    last = None
    for amount in amounts:
        seen = Ledger.count()
        coding = ask(Coding, f"Which account does {amount} belong to?")
        log("coded", amount=amount)
        last = Ledger.post(account=coding.account, amount=amount, after=last.Id, seen=seen.Id)
        if amount == 20:
            go = request_confirm("Go on?")
            try:
                Ledger.post(memo="closed period")
            except ConnectorError:
                Ledger.post(memo="next period")
    note = trust("done", reason="a literal")
    return {"last": last.Id, "note": note}
"#;

/// It is held for a repeat, `once_per`, a notice and a changed account, waits for its connector, and reaches a limit.
const HURRIED_SCRIPT: &str = r#"
def run(amounts):
    row = {"Amount": 1}
    first = Ledger.post(memo="opening")
    Ledger.post(memo="second", after=first.Id)
    Ledger.post(memo="third", amount=row.amount)
    request_confirm("Go on?")
    for amount in amounts:
        last = Ledger.post(amount=amount)
    return {"last": last.Id}
"#;

struct Trial {
    folder: tempfile::TempDir,
    store: Arc<dyn Store>,
    outside: Arc<Mutex<Outside>>,
    deaths: usize,
}

impl Trial {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("lsc.toml", CONFIG), ("close.py", SCRIPT), ("in.json", r#"{"amounts": [10, 20, 30.5]}"#)]
        {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let shared = lsc_project::Config { store: crate::stores::chosen(), ..Default::default() };
        let store: Arc<dyn Store> = match shared.store {
            Some(_) => Engine::of_project(&shared).store().clone(),
            None => Arc::new(SqliteStore::in_folder(folder.path())),
        };
        Self { store, folder, outside: Arc::default(), deaths: 0 }
    }

    /// A colleague has run the app with the same inputs, and that run has sent this one's first write.
    fn hurried() -> Self {
        let trial = Self::new();
        let write = |name, text: &str| std::fs::write(trial.folder.path().join(name), text).unwrap();
        write("lsc.toml", &format!("{CONFIG}once_per = ['amounts']\nlimits = {{ max_updates = 4 }}"));
        write("close.py", "def run(amounts):\n    Ledger.post(memo='opening')\n");
        let process = Process::new(usize::MAX / 2, &trial.outside);
        let runs = Engine::new(trial.store.clone(), None).with_services(move |_| Ok(Box::new(process.clone())));
        trial.start(&runs, "colleague").unwrap();
        write("close.py", HURRIED_SCRIPT);
        trial
    }

    fn start(&self, runs: &Engine, runner: &str) -> Result<(), EngineError> {
        let project = Project::load(None, None, self.folder.path())?;
        let launch = Launch { inputs_file: Some(self.folder.path().join("in.json")), ..Launch::default() };
        let confirmed = runs.prepare(project, Path::new("close"), &launch, runner)?.confirm(true)?;
        caller("controller", |caller| runs.start(confirmed, caller)).map(drop)
    }

    /// Each process passes as many points as `lives` says, and one that has no entry never dies.
    fn finish(&mut self, lives: &[usize]) -> Report {
        for life in lives.iter().copied().chain([usize::MAX / 2]) {
            let process = Process::new(life, &self.outside);
            let services = process.clone();
            let runs = Engine::new(Arc::new(Mortal(self.store.clone(), process.clone())), None)
                .with_services(move |_| Ok(Box::new(services.clone())));
            while !process.is_dead() {
                match runs.list(&Filter { runner: Some("clerk".into()), ..Filter::default() }).unwrap().pop() {
                    Some(run) if run.state == State::Done => return runs.report(&run.record.id).unwrap(),
                    run => _ = self.act(&runs, run).inspect_err(|error| assert!(process.is_dead(), "{error}")),
                }
            }
            self.deaths += 1;
        }
        panic!("the last process died")
    }

    fn act(&self, runs: &Engine, run: Option<RunSummary>) -> Result<(), EngineError> {
        let caller = &mut Caller { name: "controller", watch: &mut |_| {}, stop: Canceller::default() };
        let Some(RunSummary { record, state, request, .. }) = run else { return self.start(runs, "clerk") };
        let id = &record.id;
        match state {
            State::Waiting => {
                let request = request.unwrap();
                if request.prompt == "Go on?" && request.id > 1 {
                    let mut outside = self.outside.lock().unwrap();
                    (outside.is_down, outside.is_edited) = (true, true);
                }
                let answer = if request.kind == RequestKind::Choose { SKIP } else { YES };
                runs.answer(id, Some(request.id), answer, caller)
            }
            State::Stopped | State::Queued => {
                self.outside.lock().unwrap().is_down = false;
                runs.resume(id, caller)
            }
            State::Failed => {
                assert!(runs.report(id)?.can_be_retried);
                runs.retry(id, &[("max_updates".into(), Number::whole(9))], caller)
            }
            State::Interrupted => {
                let unknown = runs.report(id)?.history.writes.pop().filter(|write| write.unknown).unwrap();
                let posted = self.outside.lock().unwrap().posted.clone();
                let found = posted.iter().position(|arguments| arguments == unknown.arguments.as_str());
                runs.settle(
                    id,
                    runs.report(id)?.doubt,
                    found.map_or(Settlement::NotMade, |at| Settlement::Made(Some(receipt(at + 1)))),
                    None,
                    caller,
                )
            }
            state => panic!("a run with no process is {state}"),
        }
        .map(drop)
    }

    /// All that must be the same however often the run died.
    fn ending(&mut self, lives: &[usize]) -> String {
        let report = self.finish(lives);
        let mut audited = Vec::new();
        let runs = Engine::new(self.store.clone(), None);
        runs.audit(&AuditFilter::default(), |page| {
            audited.extend(page);
            Ok::<_, EngineError>(())
        })
        .unwrap();
        assert_eq!(runs.check_audit().unwrap().faults, []);
        audited.retain(|record| record.kind != AuditKind::Settlement);
        assert!(audited.iter().all(|record| record.outcome != Some(WriteOutcome::Unknown)));
        let audited: Vec<_> =
            audited.iter().map(|record| (record.kind, &record.by, record.line, record.outcome)).collect();

        let outside = self.outside.lock().unwrap();
        assert_eq!(outside.keys.iter().collect::<BTreeSet<_>>().len(), outside.posted.len());
        let steps: Vec<_> = report.history.steps.iter().map(|step| (step.start.line, step.status)).collect();
        format!(
            "posted: {}\nmodel calls: {}\nvalue: {:?}\n{:?}\nlog lines: {}\nsteps: {steps:?}\naudit: {audited:?}",
            outside.posted.join("\n        "),
            outside.model_calls - outside.model_calls_lost,
            report.result.map(|result| result.value),
            report.usage,
            report.history.log.len(),
        )
    }
}

#[test]
fn a_run_that_never_dies() {
    insta::assert_snapshot!(Trial::new().ending(&[]));
}

#[test]
fn a_hurried_run_that_never_dies() {
    insta::assert_snapshot!(Trial::hurried().ending(&[]));
}

const TRIALS: [fn() -> Trial; 2] = [Trial::new, Trial::hurried];

#[test]
fn a_death_at_any_point_changes_nothing() {
    for new_trial in TRIALS {
        let expected = new_trial().ending(&[]);
        let died_at = |point: &usize| {
            let mut trial = new_trial();
            assert_eq!(trial.ending(&[*point]), expected, "point {point}");
            trial.deaths == 1
        };
        assert!((0..).take_while(died_at).count() > 40);
    }
}

#[test]
fn a_commit_that_is_tried_again_counts_once() {
    let mut trial = Trial::new();
    trial.outside.lock().unwrap().tries_twice = true;
    assert_eq!(trial.ending(&[]), Trial::new().ending(&[]));
}

#[test]
fn deaths_during_recovery_change_nothing() {
    for new_trial in TRIALS {
        let expected = new_trial().ending(&[]);
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let lives: Vec<usize> = (0..20).map(|_| random.usize(..9)).collect();
            assert_eq!(new_trial().ending(&lives), expected, "seed {seed}");
        }
    }
}
