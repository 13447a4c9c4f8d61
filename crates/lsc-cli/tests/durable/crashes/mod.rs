//! A writing run dies at every point between its store and its connector, and is brought to its end by what a person
//! would do. It must end as it would have: no write twice, none out of order, no recorded AI call paid for again.

mod world;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use logicscript::engine::store::{SqliteStore, Store};
use logicscript::engine::{AuditFilter, AuditKind, Caller, Engine, EngineError, Filter, Launch, Report, RunSummary};
use logicscript::engine::{Settlement, State, WriteOutcome};
use lsc_project::Project;
use lsc_vm::{Answer, Canceller};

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
        let shared = lsc_project::Config { store: crate::common::stores::chosen(), ..Default::default() };
        let store: Arc<dyn Store> = match shared.store {
            Some(_) => Engine::of_project(&shared).store().clone(),
            None => Arc::new(SqliteStore::in_folder(folder.path())),
        };
        Self { store, folder, outside: Arc::default(), deaths: 0 }
    }

    /// Each process passes as many points as `lives` says, and one that has no entry never dies.
    fn finish(&mut self, lives: &[usize]) -> Report {
        for life in lives.iter().copied().chain([usize::MAX / 2]) {
            let process = Process::new(life, &self.outside);
            let services = process.clone();
            let runs = Engine::new(Arc::new(Mortal(self.store.clone(), process.clone())), None)
                .with_services(move |_| Ok(Box::new(services.clone())));
            while !process.is_dead() {
                match runs.list(&Filter::default()).unwrap().pop() {
                    Some(run) if run.state.is_over() => return runs.report(&run.record.id).unwrap(),
                    run => _ = self.act(&runs, run).inspect_err(|error| assert!(process.is_dead(), "{error}")),
                }
            }
            self.deaths += 1;
        }
        panic!("the last process died")
    }

    fn act(&self, runs: &Engine, run: Option<RunSummary>) -> Result<(), EngineError> {
        let caller = &mut Caller { name: "controller", watch: &mut |_| {}, stop: Canceller::default() };
        let Some(RunSummary { record, state, .. }) = run else {
            let world = Project::load(None, None, self.folder.path())?;
            let launch = Launch { inputs_file: Some(self.folder.path().join("in.json")), ..Launch::default() };
            return runs
                .start(runs.prepare(world, Path::new("close"), &launch, "clerk")?.confirm(true)?, caller)
                .map(drop);
        };
        let id = &record.id;
        match state {
            State::Waiting => runs.answer(id, Some(1), Answer::Confirm(true), caller),
            State::Stopped => runs.resume(id, caller),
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
fn a_death_at_any_point_changes_nothing() {
    let expected = Trial::new().ending(&[]);
    let died_at = |point: &usize| {
        let mut trial = Trial::new();
        assert_eq!(trial.ending(&[*point]), expected, "point {point}");
        trial.deaths == 1
    };
    assert!((0..).take_while(died_at).count() > 60);
}

#[test]
fn a_commit_that_is_tried_again_counts_once() {
    let mut trial = Trial::new();
    trial.outside.lock().unwrap().tries_twice = true;
    assert_eq!(trial.ending(&[]), Trial::new().ending(&[]));
}

#[test]
fn deaths_during_recovery_change_nothing() {
    let expected = Trial::new().ending(&[]);
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let lives: Vec<usize> = (0..20).map(|_| random.usize(..9)).collect();
        assert_eq!(Trial::new().ending(&lives), expected, "seed {seed}");
    }
}
