//! All that comes before a run's first step: which text runs, its connectors, the check against them, and its inputs.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use lsc_connectors::Started;
use lsc_project::Project;
use lsc_store::{Mode, RunId, RunRecord, Version};
use lsc_vm::{Catalog, Run, Script, Settings, Source};

use crate::apps::versions::{allow_writes, notice_of_draft, source_of};
use crate::engine::Engine;
use crate::error::EngineError;
use crate::holds::guard::WriteGuard;
use crate::holds::jobs::job_of;
use crate::journal::origin::Origin;
use crate::launch::backend::{Backend, Services, start_connectors};
use crate::launch::target::{Begun, Launch, Target};
use crate::launch::uploads;

/// A run that has taken no step yet, and is not stored.
#[derive(Debug)]
pub struct Prepared {
    pub(crate) run: Run,
    pub(crate) origin: Origin,
    pub(crate) inputs_file: Option<String>,
    pub(crate) destination: Option<String>,
    pub(crate) backend: Backend,
    pub(crate) guard: WriteGuard,
}

/// A run that may start: it cannot write, or someone knows that it can, or it will be held until someone does.
#[derive(Debug)]
pub struct Confirmed(pub(crate) Prepared);

/// The text that is to run.
struct Chosen<'a> {
    target: Target,
    source: Source,
    version: Option<Version>,
    /// Takes out of a catalog what this text may not use.
    narrow: &'a dyn Fn(&mut Catalog),
}

/// A script that has passed the check, with the services that it was checked against.
struct Connected {
    script: Script,
    services: Option<Box<dyn Services>>,
    started: Vec<Started>,
}

impl Prepared {
    pub fn script(&self) -> &Script {
        self.run.script()
    }

    pub fn settings(&self) -> &Settings {
        self.run.settings()
    }

    pub fn record(&self) -> &RunRecord {
        &self.origin.record
    }

    pub fn notices(&self) -> &[String] {
        &self.origin.notices
    }

    /// Its inputs and parameters, as the script will get them.
    pub fn inputs(&self) -> lsc_vm::BoundInputs {
        self.origin.bound_inputs.clone().unwrap_or_default()
    }

    /// A digest of all that its runner confirms besides their own inputs: the warning, the script, the parameters and
    /// where the connectors lead. A confirmation that was given for another digest does not hold.
    pub fn terms(&self) -> String {
        let Origin { source, params, destinations, .. } = &self.origin;
        let settings = serde_json::json!([self.warning(), params, destinations]).to_string();
        lsc_store::digest([&*settings, source])
    }

    /// `is_confirmed` says that the runner has seen the [`warning`](Self::warning), and agreed.
    pub fn confirm(self, is_confirmed: bool) -> Result<Confirmed, EngineError> {
        let writes = self.writes();
        let may_start = is_confirmed || writes.is_empty() || self.record().agent.is_some();
        if may_start { Ok(Confirmed(self)) } else { Err(EngineError::Unconfirmed(writes)) }
    }

    /// The tools with which it may change data. Unless there are none, a person confirms the run first.
    pub fn writes(&self) -> Vec<String> {
        if self.settings().dry_run { Vec::new() } else { self.script().writes() }
    }
}

impl Engine {
    /// `named` is the name of an app, or a path.
    pub fn prepare(
        &self,
        project: Project,
        named: &Path,
        launch: &Launch,
        runner: &str,
    ) -> Result<Prepared, EngineError> {
        let target = self.apps().with_stored_params(Target::find(&project.config, named)?)?;
        let governed = project.config.require_approval && !launch.dry_run;
        let version = governed.then(|| self.apps().approved_version(&target)).transpose()?;
        let source = version.as_ref().map_or_else(|| target.read(), |version| Ok(source_of(version, &target)))?;
        self.prepare_chosen(project, Chosen { target, source, version, narrow: &|_| {} }, launch, runner)
    }

    /// A text that is in no file belongs to no app and has no approval, so it is a dry run whatever `launch` says.
    /// It knows only the connectors and tools that `narrow` leaves in a catalog.
    pub fn prepare_text(
        &self,
        project: Project,
        source: Source,
        narrow: &dyn Fn(&mut Catalog),
        launch: Launch,
        runner: &str,
    ) -> Result<Prepared, EngineError> {
        let target = Target { path: source.name().into(), app: None };
        let launch = Launch { dry_run: true, allow_updates: false, ..launch };
        self.prepare_chosen(project, Chosen { target, source, version: None, narrow }, &launch, runner)
    }

    fn prepare_chosen(
        &self,
        project: Project,
        chosen: Chosen<'_>,
        launch: &Launch,
        runner: &str,
    ) -> Result<Prepared, EngineError> {
        let Connected { script, mut services, started } = self.connect(&project, &chosen, launch)?;
        let Chosen { target, source, version, .. } = chosen;
        let (launch, uploads) = uploads::gather(&script, launch, project.fixtures.is_none())?;
        let launch = &launch;
        version.iter().try_for_each(|version| allow_writes(version, &script))?;
        let writes_live = project.fixtures.is_none() && !launch.dry_run && !script.writes().is_empty();
        if writes_live {
            self.require_moved()?;
        }

        let Begun { mut run, mut notices, inputs_file, params } =
            target.start(&script, &project.config, project.fixtures.as_ref(), launch)?;
        if let Some(services) = &mut services {
            run.model_tiers().into_iter().try_for_each(|tier| services.prepare_model(tier))?;
        }
        notices.extend(version.as_ref().and_then(|version| notice_of_draft(version, &target)));

        let (app, bound_inputs) = (target.app.as_ref(), run.bound_inputs());
        let guard = WriteGuard::new(started, app.map(|(_, app)| app), run.settings().nonce);
        let name =
            app.map_or_else(|| target.path.file_name().unwrap_or_default().to_string_lossy(), |app| (&app.0).into());
        let once_per = app.map_or(&[][..], |(_, app)| &app.once_per);
        // A dry run finds a mistake in once_per too.
        let job = (writes_live || !once_per.is_empty()).then(|| job_of(&name, &bound_inputs.inputs, once_per));
        let job = job.transpose()?.filter(|_| writes_live);

        let record = RunRecord {
            id: RunId::random(),
            script: source.name().into(),
            separate_approver: !launch.dry_run && target.app.as_ref().is_some_and(|(_, app)| app.separate_approver),
            roles: target.app.as_ref().and_then(|(_, app)| app.roles.clone()),
            app: target.app.map(|(name, _)| name),
            version: version.map(|version| version.number),
            dry_run: launch.dry_run,
            mode: if project.fixtures.is_some() { Mode::Fixtures } else { Mode::Live },
            runner: runner.into(),
            agent: launch.agent.clone(),
            schedule: launch.schedule.clone(),
            started_at: Timestamp::now(),
        };
        services.iter_mut().for_each(|services| services.keep_documents_in(self.documents_of(&record.id)));
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
        let origin = Origin {
            record,
            source: source.text().into(),
            catalog: script.catalog().clone(),
            settings: run.settings().clone(),
            inputs: launch.inputs.clone(),
            has_inputs_file: inputs_file.is_some(),
            uploads,
            params,
            bound_inputs: Some(bound_inputs),
            notices,
            config: project.config.path.clone(),
            fixtures: project.fixtures.as_ref().map(|fixtures| absolute(fixtures.path())),
            allowed_by_flag: launch.allow_updates,
            repeats: launch.repeats,
            accounts: guard.accounts().map(|(name, account)| (name.clone(), account.clone())).collect(),
            job,
            own_limits: launch.limits.iter().map(|(name, _)| name.clone()).collect(),
            destinations: BTreeMap::new(),
            sign_ins: BTreeMap::new(),
        };
        let backend = match project.fixtures {
            Some(fixtures) => Backend::Fixtures { fixtures: Box::new(fixtures), cursors: Default::default() },
            None => services.map_or(Backend::Nobody, Backend::Live),
        };
        Ok(Prepared { run, origin, inputs_file, destination: launch.destination.clone(), backend, guard })
    }

    /// Checks the script against the tools that its connectors have now, and starts no other.
    fn connect(
        &self,
        project: &Project,
        Chosen { target, source, narrow, .. }: &Chosen<'_>,
        launch: &Launch,
    ) -> Result<Connected, EngineError> {
        let mut catalog = project.catalog();
        narrow(&mut catalog);
        target.bind(&mut catalog);
        let offline = target.compile(source, catalog.clone(), launch);
        let used = match &offline {
            _ if project.fixtures.is_some() => None,
            Ok(script) => script.needs_services().then(|| script.catalog().connectors.clone()),
            // A server's own list of tools may clear an error that a lock file, or the lack of one, has caused.
            Err(_) => Script::connectors_of(source.clone(), &catalog)
                .filter(|used| used.iter().any(|connector| !connector.takes_queries())),
        };
        let Some(used) = used else {
            return Ok(Connected { script: offline?, services: None, started: Vec::new() });
        };
        let mut services = self.services(&project.config)?;
        let started = start_connectors(services.as_mut(), &project.config, &used, &mut catalog)?;
        narrow(&mut catalog);
        Ok(Connected { script: target.compile(source, catalog, launch)?, services: Some(services), started })
    }
}
