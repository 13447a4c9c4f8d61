//! Apps: starting a run, parameters, versions and schedules. Only admins rehearse and govern an app.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use logicscript::engine::store::tables::starts;
use logicscript::engine::{EngineError, Launch, Parameter, Review, RunId, Upload, Version, required_inputs};
use lsc_check::program::Input;
use lsc_project::{AppConfig, Project};
use lsc_stdlib::FieldType;
use lsc_vm::{BoundInputs, Data, Effect, Given, Script, Source};
use serde::Serialize;

use super::{Result, UserSession};
use crate::background::{ScheduleStatus, schedule_statuses};
use crate::people::fingerprint;
use crate::refusal::Refusal;

/// For how long a key stands for the run that it started.
const KEY_HOURS: i64 = 48;

#[derive(Debug, Serialize)]
pub(crate) struct App {
    pub(crate) name: String,
    /// Its docstring.
    pub(crate) description: Option<String>,
    /// The approved version that runs, where approval is required.
    pub(crate) version: Option<u32>,
    /// The JSON Schemas of its inputs and its parameters.
    pub(crate) inputs: Option<Data>,
    pub(crate) params: Option<Data>,
    /// The inputs that may not be blank.
    pub(crate) required: Vec<String>,
    /// The inputs and the parameters that are money, which a schema calls numbers.
    #[serde(skip)]
    pub(crate) money: [Vec<String>; 2],
    pub(crate) effects: Vec<Effect>,
    /// Why it cannot run.
    #[serde(serialize_with = "as_sentence")]
    pub(crate) problem: Option<Refusal>,
}

fn as_sentence<S: serde::Serializer>(problem: &Option<Refusal>, serializer: S) -> Result<S::Ok, S::Error> {
    problem.as_ref().map(Refusal::sentence).serialize(serializer)
}

#[derive(Debug, Default)]
pub(crate) struct Start {
    pub(crate) inputs: Vec<(String, Given)>,
    pub(crate) inputs_json: Option<String>,
    pub(crate) uploads: Vec<Upload>,
    pub(crate) dry_run: bool,
    /// What [`Started::Unconfirmed`] gave.
    pub(crate) confirmation: Option<String>,
    /// A start with a key that this person has used gives the run of that one.
    pub(crate) key: Option<String>,
}

#[derive(Debug)]
pub(crate) enum Started {
    Run(RunId),
    /// The run that this key had started before.
    Earlier(RunId),
    /// The confirmation stands for this script with these settings, so it does not confirm one that has changed since.
    Unconfirmed {
        warning: String,
        notices: Vec<String>,
        confirmation: String,
        inputs: BoundInputs,
        source: Source,
    },
}

impl UserSession<'_> {
    pub(crate) fn apps(&self) -> Result<Vec<App>> {
        let project = self.service.project().map_err(Refusal::trouble)?;
        let visible = project.config.apps.keys().filter(|name| self.may_see_app(name));
        Ok(visible.map(|name| self.describe(&project, name, false)).collect())
    }

    /// With `draft`, as the script is on disk, whatever has been approved.
    pub(crate) fn app(&self, name: &str, draft: bool) -> Result<App> {
        draft.then(|| self.require_admin("try a draft")).transpose()?;
        Ok(self.describe(&self.project_of(name)?, name, draft))
    }

    pub(crate) fn start(&self, app: &str, start: Start) -> Result<Started> {
        let Start { inputs, inputs_json, uploads, dry_run, confirmation, key } = start;
        dry_run.then(|| self.require_admin("make a dry run")).transpose()?;
        let (project, engine) = (self.project_of(app)?, &self.service.engine);
        let key = key.map(|key| fingerprint(&format!("{} {dry_run} {app} {key}", self.person.name)));
        let oldest = Timestamp::now() - SignedDuration::from_hours(KEY_HOURS);
        let earlier = || key.as_ref().map_or(Ok(None), |key| engine.read(|sql| starts::find(sql, key, oldest)));
        if let Some(run) = earlier()? {
            return Ok(Started::Earlier(run));
        }

        let launch = Launch { dry_run, inputs, inputs_json, uploads, ..Launch::default() };
        let prepared = match engine.prepare(project, Path::new(app), &launch, &self.person.name) {
            Err(EngineError::File(error @ lsc_project::FileError::Invalid { .. })) => {
                return Err(Refusal::unfit(error));
            }
            prepared => prepared?,
        };
        let (id, notices) = (prepared.record().id.clone(), prepared.notices().into());
        let warning = prepared.warning().unwrap_or_default();
        let (expected, inputs, source) = (prepared.terms(), prepared.inputs(), prepared.script().source().clone());
        let Ok(confirmed) = prepared.confirm(confirmation.as_ref() == Some(&expected)) else {
            return Ok(Started::Unconfirmed { warning, notices, confirmation: expected, inputs, source });
        };
        let queued = engine
            .queue()
            .enqueue(confirmed, &mut |sql| key.iter().try_for_each(|key| starts::add(sql, key, &id, oldest)));
        Ok(Started::Run(queued.or_else(|error| earlier()?.ok_or(error))?))
    }

    pub(crate) fn params(&self, app: &str) -> Result<Vec<Parameter>> {
        self.set_params(app, &[], &[])
    }

    /// `seen` has the stored values that a form showed.
    pub(crate) fn set_params(
        &self,
        app: &str,
        seen: &[(String, Data)],
        changes: &[(String, Option<Given>)],
    ) -> Result<Vec<Parameter>> {
        self.require_admin("see or set parameters")?;
        let (project, apps) = (self.project_of(app)?, self.service.engine.apps());
        Ok(apps.set_params_after(&project, Path::new(app), seen, changes, &self.person.name)?)
    }

    pub(crate) fn versions(&self, app: &str) -> Result<Vec<Version>> {
        self.require_admin("see versions")?;
        self.project_of(app)?;
        Ok(self.service.engine.apps().versions(app)?)
    }

    pub(crate) fn review(&self, app: &str) -> Result<Review> {
        self.require_admin("approve a version")?;
        Ok(self.service.engine.apps().review(&self.project_of(app)?, Path::new(app), false)?)
    }

    /// `digest` and `allow_updates` are those of the review that was shown.
    pub(crate) fn approve(
        &self,
        app: &str,
        digest: &str,
        allow_updates: bool,
        note: Option<String>,
    ) -> Result<Version> {
        let review = self.review(app)?;
        if (&*review.digest, review.allow_updates) != (digest, allow_updates) {
            return Err(Refusal::conflict(
                "the script or its write gate has changed since that review; review it again",
            ));
        }
        match review.approved.clone().filter(|_| review.is_approved()) {
            Some(version) => Ok(version),
            None => Ok(self.service.engine.apps().approve(&review, &self.person.name, note)?),
        }
    }

    pub(crate) fn schedules(&self) -> Result<Vec<ScheduleStatus>> {
        let mut schedules = schedule_statuses(self.service, self.only_own())?;
        schedules.retain(|schedule| self.may_see_app(&schedule.app));
        Ok(schedules)
    }

    /// A name that is no app's is never taken for a path.
    fn project_of(&self, app: &str) -> Result<Project> {
        let project = self.service.project().map_err(Refusal::trouble)?;
        let is_admitted = |app: &AppConfig| self.person.is_admitted_by(app.roles.as_deref());
        if project.config.apps.get(app).is_some_and(is_admitted) { Ok(project) } else { Err(Refusal::not_found("app")) }
    }

    fn describe(&self, project: &Project, name: &str, draft: bool) -> App {
        let compiled = || -> Result<(Script, Option<u32>)> {
            let (script, version) = self.service.engine.apps().script_of(project, Path::new(name), draft)?;
            match version.is_none() && project.config.require_approval && !draft {
                true => Err(Refusal::conflict("it cannot run until an admin has approved it")),
                false => Ok((script, version)),
            }
        };
        let (compiled, settings) = (compiled(), project.config.apps.get(name));
        let (script, version) = compiled.as_ref().ok().map(|(script, version)| (script, *version)).unzip();
        App {
            name: name.into(),
            required: script.zip(settings).map(|(script, app)| required_inputs(script, app)).unwrap_or_default(),
            money: script.map(money_fields).unwrap_or_default(),
            description: script.and_then(|script| script.program().background.clone()),
            version: version.flatten(),
            inputs: script.map(Script::inputs_schema),
            params: script.and_then(Script::params_schema).filter(|_| self.person.admin),
            effects: script.map(Script::effects).unwrap_or_default(),
            problem: compiled.err(),
        }
    }
}

fn money_fields(script: &Script) -> [Vec<String>; 2] {
    let inputs = script.program().inputs.iter().zip(&script.program().run.locals);
    let inputs = inputs.filter(|(input, _)| matches!(input, Input::Named(Some(FieldType::Money))));
    let params = script.params().iter().filter(|field| field.kind == FieldType::Money);
    [inputs.map(|(_, local)| local.name.clone()).collect(), params.map(|field| field.name.clone()).collect()]
}
