//! A script with its app's settings: finding it, checking it, and binding a run's inputs. It needs no store.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lsc_project::{AppConfig, Config, FileError, FileKind, Fixtures, read_file};
use lsc_vm::{Catalog, Gates, Given, InputError, Inputs, Number, Run, Script, Settings, Source};

use crate::clock::clock;
use crate::error::{EngineError, Refused};
use crate::journal::record::Repeats;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub dry_run: bool,
    /// Opens the app's gate, whatever the config says.
    pub allow_updates: bool,
    pub inputs_file: Option<PathBuf>,
    /// What such a file would hold. It counts only where there is no file.
    pub inputs_json: Option<String>,
    /// The files for inputs annotated `File`.
    pub uploads: Vec<Upload>,
    /// Whether a text for such an input is a path on this machine. That is so only where the runner can read its files.
    pub reads_paths: bool,
    /// These three come after what the file and the config say.
    pub inputs: Vec<(String, Given)>,
    pub params: Vec<(String, Given)>,
    pub limits: Vec<(String, Number)>,
    /// Without it, a write that repeats one of another run waits for a person.
    pub repeats: Option<Repeats>,
    /// The program whose agent asks for the run. If the run can write, it waits for a person to confirm its start.
    pub agent: Option<String>,
    /// The schedule that starts it.
    pub schedule: Option<String>,
    /// Where the result is to be saved. The engine only keeps it, for whoever finishes the run.
    pub destination: Option<String>,
}

#[derive(Clone, derive_more::Debug)]
pub struct Upload {
    pub input: String,
    /// The file's name. Any folders before it are dropped.
    pub name: String,
    #[debug(skip)]
    pub bytes: Arc<[u8]>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub path: PathBuf,
    /// Its name and its settings.
    pub app: Option<(String, AppConfig)>,
}

/// A run that has computed nothing yet.
#[derive(Debug)]
pub struct Begun {
    pub run: Run,
    /// One for each stored parameter that was dropped.
    pub notices: Vec<String>,
    pub(crate) inputs_file: Option<String>,
    pub(crate) params: Vec<(String, Given)>,
}

impl Target {
    /// `named` is the name of an app, or a path.
    pub fn find(config: &Config, named: &Path) -> Result<Self, EngineError> {
        let of_app = |(name, app): (&String, &AppConfig)| Self {
            path: app.script.clone(),
            app: Some((name.clone(), app.clone())),
        };
        if let Some(app) = named.to_str().and_then(|name| config.apps.get_key_value(name)) {
            return Ok(of_app(app));
        }
        if !named.exists() {
            let apps = config.apps.keys().cloned().collect();
            return Err(EngineError::NoScript { name: named.display().to_string(), apps });
        }
        match config.apps_of(named)[..] {
            [] => Ok(Self { path: named.into(), app: None }),
            [app] => Ok(Self { path: named.into(), ..of_app(app) }),
            ref apps => Err(EngineError::SeveralApps {
                script: named.into(),
                apps: apps.iter().map(|(name, _)| (*name).clone()).collect(),
            }),
        }
    }

    /// As [`Target::find`], for what only an app has. It also gives the app's name.
    pub fn find_app(config: &Config, named: &Path) -> Result<(String, Self), EngineError> {
        match Self::find(config, named) {
            Ok(Self { path, app: Some(app) }) => Ok((app.0.clone(), Self { path, app: Some(app) })),
            Ok(_) | Err(EngineError::NoScript { .. }) => Err(EngineError::NoApp {
                name: named.display().to_string(),
                apps: config.apps.keys().cloned().collect(),
            }),
            Err(error) => Err(error),
        }
    }

    /// The script as it is on disk.
    pub fn read(&self) -> Result<Source, EngineError> {
        Ok(Source::new(self.shown_path(), read_file(&self.path, FileKind::Script)?))
    }

    pub fn shown_path(&self) -> String {
        let folder = self.path.is_absolute().then(std::env::current_dir).and_then(Result::ok);
        folder.and_then(|folder| self.path.strip_prefix(folder).ok()).unwrap_or(&self.path).display().to_string()
    }

    pub fn allows_updates(&self, launch: &Launch) -> bool {
        launch.allow_updates || self.app.as_ref().is_some_and(|(_, app)| app.allow_updates)
    }

    /// Gives the connectors the names that its app has for them.
    pub fn bind(&self, catalog: &mut Catalog) {
        self.app.iter().for_each(|(_, app)| app.bind(catalog));
    }

    pub fn compile(&self, source: &Source, mut catalog: Catalog, launch: &Launch) -> Result<Script, Refused> {
        self.bind(&mut catalog);
        let gates =
            if launch.dry_run { Gates::None } else { Gates::All { allow_updates: self.allows_updates(launch) } };
        // A run can only call the connectors that are there.
        Script::compile(source.clone(), &Catalog { open: false, ..catalog }, gates).map_err(|diagnostics| Refused {
            source: source.clone(),
            diagnostics,
            dry_run: launch.dry_run,
        })
    }

    pub fn start(
        &self,
        script: &Script,
        config: &Config,
        fixtures: Option<&Fixtures>,
        launch: &Launch,
    ) -> Result<Begun, EngineError> {
        let mut limits = self.app.as_ref().map(|(_, app)| app.limits.clone()).unwrap_or_default();
        launch.limits.iter().try_for_each(|(name, value)| limits.set(name, *value))?;
        let (started_at, today) = fixtures.and_then(Fixtures::now).unwrap_or_else(|| {
            // Finding the machine's zone takes longer than a small script does.
            let usual = || if script.reads_the_date() { TimeZone::system() } else { TimeZone::UTC };
            let now = Timestamp::now();
            (now, config.timezone.clone().unwrap_or_else(usual).to_datetime(now).date())
        });
        let (dry_run, allow_updates) = (launch.dry_run, self.allows_updates(launch));
        let nonce = RandomState::new().hash_one(());
        let settings = Settings { dry_run, allow_updates, limits, started_at, today, nonce };

        let (mut params, notices) = self.params_for(script);
        params.extend_from_slice(&launch.params);
        let inputs_file = launch.inputs_file.as_deref().map(|path| read_file(path, FileKind::Inputs)).transpose()?;
        let inputs_file = inputs_file.or_else(|| launch.inputs_json.clone());
        let required = self.app.as_ref().map(|(_, app)| required_inputs(script, app)).unwrap_or_default();
        let inputs = Inputs { json: inputs_file.as_deref(), values: launch.inputs.clone(), params, required };
        let run =
            Run::start(script, settings, &inputs, clock()).map_err(|error| input_error(error, launch, inputs.json))?;
        Ok(Begun { run, notices, params: inputs.params, inputs_file })
    }

    /// The app's values that fit this script, and a notice for each of the others.
    pub fn params_for(&self, script: &Script) -> (Vec<(String, Given)>, Vec<String>) {
        let (mut kept, mut notices) = (Vec::new(), Vec::new());
        for (name, value) in self.app.iter().flat_map(|(_, app)| &app.params) {
            match script.check_param(name, value) {
                Ok(()) => kept.push((name.clone(), value.clone())),
                Err(error) => notices.push(format!("The app's value for {name} is not used: {error}")),
            }
        }
        (kept, notices)
    }
}

/// The inputs that a run of an app may not leave blank: those that neither its script nor its settings expect to be.
pub fn required_inputs(script: &Script, app: &AppConfig) -> Vec<String> {
    script.inputs_assumed_given().into_iter().filter(|name| !app.optional.contains(name)).collect()
}

fn input_error(error: InputError, launch: &Launch, json: Option<&str>) -> EngineError {
    let file = launch.inputs_file.as_deref().map(Path::to_string_lossy).zip(json);
    let help = match (&error, &file) {
        (InputError::Json(error), Some((name, text))) => {
            return FileError::from_json(FileKind::Inputs, name, text, error).into();
        }
        (InputError::NotAnObject, Some((name, text))) => {
            return FileError::invalid(FileKind::Inputs, name, text, None, error).into();
        }
        (InputError::UnknownInput { .. } | InputError::UnfitInput(_), Some((name, _))) if launch.inputs.is_empty() => {
            Some(format!("It is in {name}."))
        }
        _ => None,
    };
    EngineError::Input { error, help }
}
