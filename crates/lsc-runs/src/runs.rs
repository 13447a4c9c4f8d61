//! Drives a run against its host, and keeps it in the store as it goes.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use lsc_host::{Config, Cursors, Fixtures, FixturesHost, World};
use lsc_vm::{Answer, Entry, Halt, History, Host, Outcome, Reply, Run};
use serde::{Deserialize, Serialize};

use crate::error::RunsError;
use crate::prepare::{Prepared, clock};
use crate::report::{Report, Status};
use crate::store::{Change, Ending, Pause, RunId, RunRecord, Store, StoreError};

#[derive(Debug)]
pub struct Runs<S> {
    store: S,
}

/// A run as far as it has come in this process.
#[derive(Debug)]
pub struct Session {
    pub report: Report,
    pub run: Run,
    /// The run ended as the report says, but the store could not be told.
    pub unsaved: Option<StoreError>,
}

/// What a paused run needs besides its snapshot. A rehearsal keeps its own fixtures, so it can never go on live.
#[derive(Serialize, Deserialize)]
struct Surroundings {
    config: Option<PathBuf>,
    allowed_by_flag: bool,
    fixtures: Option<PinnedFixtures>,
}

#[derive(Serialize, Deserialize)]
struct PinnedFixtures {
    path: PathBuf,
    text: String,
    cursors: Cursors,
}

/// A run in hand.
struct Live {
    record: RunRecord,
    run: Run,
    world: World,
    allowed_by_flag: bool,
    cursors: Cursors,
    history: History,
    /// How many entries the store has. It is how the store tells that nobody else has moved the run on.
    stored: Option<usize>,
}

/// For a script whose only steps are questions for people.
struct NoServices;

impl Host for NoServices {}

impl<S: Store> Runs<S> {
    pub fn new(store: S) -> Self {
        Self { store }
    }

    /// `watch` sees each entry of the journal once it is stored. After a pause it first sees the waiting step's start.
    pub fn start(&mut self, prepared: Prepared, watch: &mut dyn FnMut(&Entry)) -> Result<Session, RunsError> {
        let Prepared { run, world, app, allowed_by_flag } = prepared;
        let source = run.script().source();
        let record = RunRecord {
            id: RunId::random(),
            script: source.name().into(),
            source: source.text().into(),
            app,
            dry_run: run.settings().dry_run,
        };
        let (cursors, history) = Default::default();
        self.drive(Live { record, run, world, allowed_by_flag, cursors, history, stored: None }, watch)
    }

    /// An answer that comes after the request's time is up finds it timed out.
    pub fn answer(&mut self, id: &RunId, answer: Answer, watch: &mut dyn FnMut(&Entry)) -> Result<Session, RunsError> {
        let (mut live, expires_at) = self.wake(id)?;
        let answer = if Timestamp::now() > expires_at { Answer::Timeout } else { answer };
        live.run.reply(Reply::Person(answer)).map_err(|error| RunsError::Unfit {
            run: id.clone(),
            fixture: None,
            error,
        })?;
        if let Some(step) = live.history.steps.last() {
            watch(&Entry::Started(step.start.clone()));
        }
        self.drive(live, watch)
    }

    /// A waiting run as it stands.
    pub fn waiting(&mut self, id: &RunId) -> Result<Session, RunsError> {
        let (Live { record, run, history, .. }, _) = self.wake(id)?;
        Ok(Session { report: report_so_far(&record, &run, history), run, unsaved: None })
    }

    /// Also gives the time at which its request expires.
    fn wake(&mut self, id: &RunId) -> Result<(Live, Timestamp), RunsError> {
        let run = || id.clone();
        let stored =
            self.store.load(id)?.ok_or_else(|| RunsError::NoRun { run: run(), store: self.store.location() })?;
        let pause = stored.pause.ok_or_else(|| RunsError::NotWaiting { run: run(), status: stored.status })?;
        let surroundings: Surroundings =
            serde_json::from_str(&pause.surroundings).map_err(|error| self.damaged(error))?;
        let mut resumed =
            Run::resume(&pause.snapshot, clock()).map_err(|error| RunsError::Snapshot { run: run(), error })?;

        let cursors = surroundings.fixtures.as_ref().map(|pinned| pinned.cursors).unwrap_or_default();
        let world = World {
            config: surroundings.config.as_deref().map(Config::load).transpose()?.unwrap_or_default(),
            fixtures: surroundings.fixtures.map(|pinned| Fixtures::parse(&pinned.path, pinned.text)).transpose()?,
        };
        let app = stored.record.app.as_ref().and_then(|name| world.config.apps.get(name));
        resumed.close_gates(
            surroundings.allowed_by_flag || app.is_some_and(|app| app.allow_updates),
            &current_gates(&world),
        );

        let mut history = History::default();
        stored.journal.iter().for_each(|entry| history.add(entry));
        let (record, allowed_by_flag, stored) =
            (stored.record, surroundings.allowed_by_flag, Some(stored.journal.len()));
        Ok((Live { record, run: resumed, world, allowed_by_flag, cursors, history, stored }, pause.expires_at))
    }

    fn drive(&mut self, live: Live, watch: &mut dyn FnMut(&Entry)) -> Result<Session, RunsError> {
        let Live { record, mut run, world, allowed_by_flag, cursors, mut history, mut stored } = live;
        let script = run.script().clone();
        let mut host =
            world.fixtures.as_ref().map(|fixtures| FixturesHost { fixtures, catalog: script.catalog(), cursors });
        let halt = run.drive(host.as_mut().map_or(&mut NoServices, |host| host), &mut |entries| {
            self.store.save(&record, stored, Change::Entries(&entries))?;
            stored = Some(stored.unwrap_or(0) + entries.len());
            for entry in &entries {
                history.add(entry);
                watch(entry);
            }
            Ok(())
        });
        let sent = history.writes.iter().filter(|write| write.sent).count();
        let unrecorded = |error| match error {
            error @ StoreError::Overtaken(_) => RunsError::Store(error),
            error if sent == 0 => RunsError::Store(error),
            error => RunsError::Unrecorded { run: record.id.clone(), sent, error },
        };
        let halt = halt.map_err(unrecorded)?;

        let mut report = report_so_far(&record, &run, history);
        if let Halt::Ended(outcome) = halt {
            let ending = Ending { outcome, usage: run.usage(), dropped_log_lines: run.dropped_log_lines() };
            let unsaved = self.store.save(&record, stored, Change::Ended(&ending)).err();
            report.status = ending.status();
            match ending.outcome {
                Outcome::Done(result) => report.result = Some(result),
                Outcome::Failed(error) => report.error = Some(error),
            }
            return Ok(Session { report, run, unsaved });
        }

        let cursors = host.map_or(cursors, |host| host.cursors);
        let pause = self.pause(&record.id, &run, &world, allowed_by_flag, cursors)?;
        self.store.save(&record, stored, Change::Paused(&pause)).map_err(unrecorded)?;
        match halt {
            Halt::Unfit(error) => Err(RunsError::Unfit { run: record.id, fixture: Some(cursors.person), error }),
            _ => Ok(Session { report, run, unsaved: None }),
        }
    }

    fn pause(
        &self,
        id: &RunId,
        run: &Run,
        world: &World,
        allowed_by_flag: bool,
        cursors: Cursors,
    ) -> Result<Pause, RunsError> {
        let pin = |fixtures: &Fixtures| {
            let path = std::path::absolute(fixtures.path()).unwrap_or_else(|_| fixtures.path().into());
            PinnedFixtures { path, text: fixtures.text().into(), cursors }
        };
        let surroundings = Surroundings {
            config: world.config.path.clone(),
            allowed_by_flag,
            fixtures: world.fixtures.as_ref().map(pin),
        };
        let timeout = Duration::from_secs(run.request().map_or(0, |request| request.timeout_seconds));
        Ok(Pause {
            snapshot: run.snapshot().map_err(|error| RunsError::Snapshot { run: id.clone(), error })?,
            surroundings: serde_json::to_string(&surroundings).map_err(|error| self.damaged(error))?,
            expires_at: Timestamp::now().checked_add(timeout).unwrap_or(Timestamp::MAX),
        })
    }

    fn damaged(&self, cause: serde_json::Error) -> StoreError {
        StoreError::Damaged { store: self.store.location(), cause: cause.to_string() }
    }
}

fn report_so_far(record: &RunRecord, run: &Run, history: History) -> Report {
    let script = run.script();
    Report {
        run: Some(record.id.clone()),
        history,
        dropped_log_lines: run.dropped_log_lines(),
        request: run.request().cloned(),
        diagnostics: script.warnings().iter().map(|warning| warning.to_record(script.source())).collect(),
        usage: run.usage(),
        ..Report::new(Status::Waiting, record.dry_run)
    }
}

/// The run keeps the fixtures that it started with, but a gate that their file now closes is closed.
fn current_gates(world: &World) -> lsc_vm::Catalog {
    let mut catalog = world.catalog();
    if let Some(now) = world.fixtures.as_ref().and_then(|pinned| Fixtures::load(pinned.path()).ok()) {
        catalog.connectors.iter_mut().for_each(|connector| connector.allow_updates &= !now.closes(&connector.name));
    }
    catalog
}
