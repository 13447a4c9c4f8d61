//! The stored values of an app's parameters. They win over those of `lsc.toml`, and carry over by name.

use std::path::Path;

use lsc_project::Project;
use lsc_store::tables::{audit, params};
use lsc_store::{AuditKind, AuditRecord, StoreError};
use lsc_vm::{Data, Given, InputError, Script};
use serde::Serialize;

use crate::apps::Apps;
use crate::error::EngineError;
use crate::launch::target::Target;

#[derive(Debug, Serialize)]
pub struct Parameter {
    pub name: String,
    pub value: Data,
    pub from: ValueSource,
    /// Why a run does not use this value.
    pub dropped: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueSource {
    Default,
    Config,
    Stored,
}

impl Apps<'_> {
    /// Stores these values, all or none, and gives the app's parameters as its next run will have them, followed by the
    /// values that it will drop. `None` takes a stored value away.
    pub fn set_params(
        &self,
        project: &Project,
        app: &Path,
        changes: &[(String, Option<Given>)],
        by: &str,
    ) -> Result<Vec<Parameter>, EngineError> {
        self.set_params_after(project, app, &[], changes, by)
    }

    /// `seen` has the stored values that this person decided on, with `Data::None` where there was none. A change to
    /// one that is different now is refused, so that it erases nobody's unseen.
    pub fn set_params_after(
        &self,
        project: &Project,
        app: &Path,
        seen: &[(String, Data)],
        changes: &[(String, Option<Given>)],
        by: &str,
    ) -> Result<Vec<Parameter>, EngineError> {
        let (app, target) = Target::find_app(&project.config, app)?;
        let (script, _) = self.script_of(project, Path::new(&app), false)?;
        let stored = || self.engine.read(|sql| params::list(sql, &app));
        let before = stored()?;
        let stored_value = |name: &String| before.iter().find(|(stored, _)| stored == name).map(|(_, value)| value);
        let seen_value = |name: &String| seen.iter().find(|(known, _)| known == name).map(|(_, value)| value);
        check(&script, changes, |name| stored_value(name).is_some())?;
        let has_changed = |(name, value): &&(String, Option<Given>)| {
            let now = stored_value(name);
            now != value.as_ref()
                && seen_value(name).is_some_and(|seen| *seen != now.map_or(Data::None, Given::to_data))
        };
        let changed: Vec<String> = changes.iter().filter(has_changed).map(|(name, _)| name.clone()).collect();
        if !changed.is_empty() {
            return Err(EngineError::ParamsChanged(changed));
        }
        if !changes.is_empty() {
            let shown = |(name, value): &(String, Option<Given>)| {
                (name.clone(), value.as_ref().map_or(Data::None, Given::to_data))
            };
            let detail = Data::record(changes.iter().map(shown)).to_json();
            let record = AuditRecord::new(AuditKind::Parameters, by, format!("Parameters of {app}"), detail);
            let record = AuditRecord { app: Some(app.clone()), ..record };
            let saved = self.engine.write(|sql| {
                changes.iter().try_for_each(|(name, value)| match seen_value(name) {
                    Some(_) => params::replace(sql, &app, name, stored_value(name), value.as_ref()),
                    None => params::set(sql, &app, name, value.as_ref()),
                })?;
                audit::add(sql, &record)
            });
            if let Err(EngineError::Store { error: StoreError::Conflict, .. }) = saved {
                return Err(EngineError::ParamsChanged(changes.iter().map(|(name, _)| name.clone()).collect()));
            }
            saved?;
        }
        let configured = target.app.map(|(_, app)| app.params).unwrap_or_default();
        Ok(parameters(&script, [(ValueSource::Config, configured), (ValueSource::Stored, stored()?)]))
    }

    pub(crate) fn with_stored_params(&self, mut target: Target) -> Result<Target, EngineError> {
        if let Some((name, app)) = &mut target.app {
            app.params.extend(self.engine.read(|sql| params::list(sql, name))?);
        }
        Ok(target)
    }
}

/// All the values that do not fit are named at once.
fn check(
    script: &Script,
    changes: &[(String, Option<Given>)],
    is_stored: impl Fn(&String) -> bool,
) -> Result<(), EngineError> {
    let mut errors = changes.iter().filter_map(|(name, value)| match value {
        Some(value) => script.check_param(name, value).err(),
        None if is_stored(name) => None,
        None => script.param(name).err(),
    });
    let Some(mut error) = errors.next() else { return Ok(()) };
    for further in errors {
        if let (InputError::UnfitParam(all), InputError::UnfitParam(more)) = (&mut error, further) {
            all.problems.extend(more.problems);
        }
    }
    Err(EngineError::Input { error, help: None })
}

fn parameters(script: &Script, layers: [(ValueSource, Vec<(String, Given)>); 2]) -> Vec<Parameter> {
    let usual = script.params().iter().map(|field| Parameter {
        name: field.name.clone(),
        value: field.default.clone().unwrap_or_default(),
        from: ValueSource::Default,
        dropped: None,
    });
    let mut parameters: Vec<Parameter> = usual.collect();
    for (from, values) in layers {
        for (name, given) in values {
            let dropped = script.check_param(&name, &given).err().map(|error| error.to_string());
            match parameters.iter_mut().find(|known| known.name == name).filter(|_| dropped.is_none()) {
                Some(known) => (known.value, known.from) = (given.to_data(), from),
                None => parameters.push(Parameter { name, value: given.to_data(), from, dropped }),
            }
        }
    }
    parameters
}
