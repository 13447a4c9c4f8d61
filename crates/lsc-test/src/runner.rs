//! Runs one case. A fixtures file is read once, and a script is compiled once for each set of tools and gates.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use logicscript::engine::project::{Config, FileError, FileKind, Fixtures, FixturesHost, Project, TrackedHost};
use logicscript::engine::vm::{Catalog, Data, Diagnostic, Given, Halt, History, Outcome, Script, Source};
use logicscript::engine::{Begun, Launch, Target};
use parking_lot::Mutex;

use crate::expectation::Observed;
use crate::gaps::{Layer, Trace};
use crate::suite::{Case, Setup, Suite};

/// The fixed time of a case with no `now`, so that its result is the same on every day.
const USUAL_NOW: &str = "2000-01-01";

pub(crate) struct Runner<'a> {
    config: &'a Config,
    files: Mutex<BTreeMap<PathBuf, Arc<Stack>>>,
    scripts: Mutex<BTreeMap<Conditions, Compiled>>,
}

/// All that a check depends on: the script's name, its gates and its catalog.
type Conditions = (String, [bool; 2], String);
type Compiled = Result<Script, Arc<Refusal>>;

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) source: Source,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// Merged fixtures, with the layers that they came from.
#[derive(Default)]
struct Stack {
    fixtures: Fixtures,
    layers: Vec<Arc<Layer>>,
}

/// What the cases of one file share.
pub(crate) struct Prepared<'s> {
    pub(crate) suite: &'s Suite,
    target: Target,
    source: Source,
    shared: Stack,
}

/// Why a case could not be run to an outcome.
pub(crate) enum Stopped {
    Refused(Arc<Refusal>),
    Unfit(String),
}

fn unfit(cause: impl std::fmt::Display) -> Stopped {
    Stopped::Unfit(format!("It cannot be run: {cause}"))
}

impl<'a> Runner<'a> {
    pub(crate) fn new(config: &'a Config) -> Self {
        Self { config, files: Mutex::default(), scripts: Mutex::default() }
    }

    pub(crate) fn prepare<'s>(&self, suite: &'s Suite) -> Result<Prepared<'s>, FileError> {
        let invalid = |cause: String| FileError::invalid(FileKind::Tests, suite.source.name(), "", None, cause);
        let mut target = Target::find(self.config, &suite.script).map_err(|error| invalid(error.to_string()))?;
        // A script has one name in the report, even if test files refer to it in different ways.
        target.path = shown(&target.path);
        let source = target.read().map_err(|error| invalid(error.to_string()))?;
        // Keeps the file's text, so that a mistake in it can be shown with its place.
        suite.cases.iter().try_for_each(|case| self.file(case.setup.fixtures.as_deref()).map(drop))?;
        let file = self.file(suite.shared.fixtures.as_deref())?;
        Ok(Prepared { suite, target, source, shared: file.with(suite, None, &suite.shared).map_err(invalid)? })
    }

    fn file(&self, path: Option<&Path>) -> Result<Arc<Stack>, FileError> {
        let Some(path) = path else {
            return Ok(Arc::new(Stack { fixtures: Fixtures::default().for_project(self.config), layers: Vec::new() }));
        };
        let (path, mut files) = (shown(path), self.files.lock());
        if let Some(stack) = files.get(&path) {
            return Ok(stack.clone());
        }
        let fixtures = Fixtures::load(&path)?.for_project(self.config);
        let layer = Layer { file: path.display().to_string(), case: None, lists: fixtures.lists().collect() };
        Ok(files.entry(path).or_insert(Arc::new(Stack { fixtures, layers: vec![Arc::new(layer)] })).clone())
    }

    fn script(&self, prepared: &Prepared<'_>, catalog: &Catalog, launch: &Launch) -> Compiled {
        let Prepared { target, source, .. } = prepared;
        let gates = [launch.dry_run, target.allows_updates(launch)];
        let mut catalog = catalog.clone();
        target.bind(&mut catalog);
        let key = (source.name().to_owned(), gates, serde_json::to_string(&catalog).unwrap_or_default());
        let compile = || {
            let script = target.compile(source, catalog, launch).map_err(|refused| refused.diagnostics);
            (script.and_then(|script| script.with_coverage()))
                .map_err(|diagnostics| Arc::new(Refusal { source: source.clone(), diagnostics }))
        };
        self.scripts.lock().entry(key).or_insert_with(compile).clone()
    }

    /// The errors of the scripts, without duplicates.
    pub(crate) fn refusals(self) -> Vec<(Source, Vec<Diagnostic>)> {
        let mut refusals: Vec<(Source, Vec<Diagnostic>)> = Vec::new();
        let scripts = self.scripts.into_inner();
        for refusal in scripts.into_values().filter_map(Result::err) {
            let earlier = refusals.pop_if(|(source, _)| source.name() == refusal.source.name());
            let mut errors = earlier.map(|(_, errors)| errors).unwrap_or_default();
            let is_new = |error: &&Diagnostic| error.is_error() && !errors.contains(error);
            errors.extend(refusal.diagnostics.iter().filter(is_new).cloned().collect::<Vec<_>>());
            refusals.push((refusal.source.clone(), errors));
        }
        refusals
    }

    pub(crate) fn run(&self, prepared: &Prepared<'_>, case: &Case) -> Result<(Observed, Trace), Stopped> {
        let suite = prepared.suite;
        let own = |path| self.file(Some(path)).map_err(unfit)?.with(suite, None, &suite.shared).map_err(unfit);
        let own = case.setup.fixtures.as_deref().map(own).transpose()?;
        let stack = own.as_ref().unwrap_or(&prepared.shared).with(suite, Some(case), &case.setup).map_err(unfit)?;
        let (fixtures, launch) = (&stack.fixtures, launch(&suite.shared, &case.setup));
        let script = self
            .script(prepared, &Project::catalog_of(self.config, Some(fixtures)), &launch)
            .map_err(Stopped::Refused)?;

        let Begun { mut run, notices, .. } =
            prepared.target.start(&script, self.config, Some(fixtures), &launch).map_err(unfit)?;
        if let Some(notice) = notices.into_iter().next() {
            return Err(Stopped::Unfit(notice));
        }
        let mut host = TrackedHost::new(FixturesHost { fixtures, catalog: script.catalog(), cursors: <_>::default() });
        let mut history = History::default();
        let Ok(halt) = run.drive(&mut host, &mut |entries| {
            entries.iter().for_each(|entry| history.add(entry));
            Ok::<_, Infallible>(())
        });
        let observed = match halt {
            Halt::Ended(Outcome::Done(result)) => {
                result.value.to_data().and_then(|result| Observed::finished(result, &history))
            }
            Halt::Ended(Outcome::Failed(error)) => Observed::failed(error, &history),
            Halt::Waiting => Observed::waiting(run.request(), &history),
            Halt::Unfit(cause) => {
                let (entry, line) = (host.inner.cursors.person, run.request().map_or(0, |request| request.line));
                return Err(Stopped::Unfit(format!("Entry {entry} of `person` does not answer line {line}: {cause}")));
            }
        };
        let (used, reached) = (host.used, run.reached());
        Ok((observed.map_err(unfit)?, Trace { script, reached, layers: stack.layers, used }))
    }
}

impl Stack {
    fn with(&self, suite: &Suite, case: Option<&Case>, setup: &Setup) -> Result<Self, String> {
        let mut changes = setup.changes.clone();
        if self.fixtures.now().is_none() && !changes.iter().any(|(key, _)| key.as_text() == Some("now")) {
            changes.push(("now".into(), USUAL_NOW.into()));
        }
        let layer = Layer {
            file: suite.source.name().into(),
            case: case.map(|case| case.name.clone()),
            lists: Fixtures::default().with(&changes)?.lists().collect(),
        };
        let layers = self.layers.iter().cloned().chain([Arc::new(layer)]).collect();
        Ok(Self { fixtures: self.fixtures.with(&changes)?, layers })
    }
}

fn launch(shared: &Setup, own: &Setup) -> Launch {
    // As in the config, the declared type says what a text means.
    let given = |(name, data): &(String, Data)| match data {
        Data::Text(text) if !text.is_empty() => (name.clone(), Given::Typed(text.clone())),
        data => (name.clone(), Given::Data(data.clone())),
    };
    Launch {
        dry_run: own.dry_run.or(shared.dry_run).unwrap_or_default(),
        allow_updates: own.allow_updates.or(shared.allow_updates).unwrap_or_default(),
        inputs: shared.inputs.iter().chain(&own.inputs).map(given).collect(),
        params: shared.params.iter().chain(&own.params).map(given).collect(),
        limits: [&shared.limits[..], &own.limits].concat(),
        ..Launch::default()
    }
}

/// The real path, from the working folder if it is below that.
fn shown(path: &Path) -> PathBuf {
    let (Ok(real), Ok(folder)) = (path.canonicalize(), Path::new(".").canonicalize()) else { return path.into() };
    real.strip_prefix(folder).unwrap_or(&real).into()
}
