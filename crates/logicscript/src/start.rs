//! Setting up a run. This is where it is given what the VM may not fetch for itself: the time, the date and a nonce.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::{Instant, SystemTime};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use lsc_vm::{Clock, Data, Given, InputError, Inputs, Settings};
use serde::Serialize;

use crate::value::write;
use crate::{CompileError, Json, Limits, Run, Script, ValueError};

/// A run that has not started, from [`Script::run`]. Whatever is wrong with it is reported by [`start`](Self::start).
///
/// [`Json`] says how Rust values become a script's. Where a name is given twice, the later value counts.
#[derive(Debug)]
#[must_use]
pub struct RunBuilder<'a> {
    script: &'a Script,
    /// The text of a JSON object, without its closing brace.
    inputs: String,
    params: Vec<(String, Given)>,
    limits: Limits,
    dry_run: bool,
    allow_updates: bool,
    time_zone: Option<TimeZone>,
    started_at: Option<Timestamp>,
    today: Option<Date>,
    first_error: Option<StartError>,
}

/// Why a run did not start. It has called nothing.
#[derive(Clone, Debug, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum StartError {
    /// An input is missing, is not one of the script's, or does not fit its type.
    #[error("{0}")]
    Input(String),
    /// A parameter is missing, is not one of the script's, or does not fit its field.
    #[error("{0}")]
    Param(String),
    /// The script can write, and this is not a dry run, but a write gate is closed.
    #[error(transparent)]
    #[diagnostic(transparent)]
    GateClosed(CompileError),
    /// The time zone is unknown, or the time is out of range.
    #[error("{0}")]
    Time(String),
}

impl<'a> RunBuilder<'a> {
    pub(crate) fn new(script: &'a Script) -> Self {
        Self {
            script,
            inputs: "{".into(),
            params: Vec::new(),
            limits: Limits::default(),
            dry_run: false,
            allow_updates: false,
            time_zone: None,
            started_at: None,
            today: None,
            first_error: None,
        }
    }

    /// Gives one input of the script's `run`.
    pub fn input(self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        match write(name).and_then(|key| Ok((key, write(value)?))) {
            Ok((key, value)) => self.add_members(&[&key, ":", &value]),
            Err(error) => self.fail(StartError::Input(format!("the input {name} cannot be given: {error}"))),
        }
    }

    /// Gives an input for each field of a struct, a map or a [`Json`] object.
    pub fn inputs(self, values: &(impl Serialize + ?Sized)) -> Self {
        match write(values) {
            Ok(object) => self.inputs_json(object),
            Err(error) => self.fail(unfit_inputs(error)),
        }
    }

    /// Gives an input for each key of a JSON object. The text is parsed only once, straight into the run.
    pub fn inputs_json(self, mut object: String) -> Self {
        object.truncate(object.trim_end().len());
        match object.trim_start().strip_prefix('{').and_then(|object| object.strip_suffix('}')).map(str::trim) {
            Some("") => self,
            Some(_) if self.inputs == "{" => {
                object.pop();
                Self { inputs: object, ..self }
            }
            Some(members) => self.add_members(&[members]),
            None => self.fail(start_error(InputError::NotAnObject)),
        }
    }

    /// Sets one field of the script's `Parameters` class.
    pub fn param(mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        match named_value(name, value) {
            Ok(value) => self.params.push((name.into(), Given::Data(value))),
            Err(error) => return self.fail(StartError::Param(error.to_string())),
        }
        self
    }

    /// Replaces the usual limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// A dry run reads and asks as usual, whatever the gates say. Its writes are checked and listed in its
    /// [`History`](crate::History), and never reach the host.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Opens the run's write gate. Each connector has [a gate of its own](crate::Connector::allow_updates), too.
    pub fn allow_updates(self, allow_updates: bool) -> Self {
        Self { allow_updates, ..self }
    }

    /// The zone in which the script's `today()` is reckoned, such as `Europe/Berlin`. The default is the machine's.
    pub fn time_zone(self, name: &str) -> Self {
        match TimeZone::get(name) {
            Ok(zone) => Self { time_zone: Some(zone), ..self },
            Err(error) => self.fail(StartError::Time(error.to_string())),
        }
    }

    /// The moment that the script takes for now. Limits and timeouts still go by the real time.
    pub fn now(self, now: SystemTime) -> Self {
        match Timestamp::try_from(now) {
            Ok(now) => Self { started_at: Some(now), today: None, ..self },
            Err(error) => self.fail(StartError::Time(error.to_string())),
        }
    }

    /// Takes the moment and the date from the `now` of these fixtures, if they have one.
    #[cfg(feature = "config")]
    pub fn now_of(self, fixtures: &crate::project::Fixtures) -> Self {
        match fixtures.file.now() {
            Some((now, today)) => Self { started_at: Some(now), today: Some(today), ..self },
            None => self,
        }
    }

    /// Checks the inputs and the gates. The run computes nothing until it is driven.
    pub fn start(mut self) -> Result<Run, StartError> {
        let Self { script, dry_run, allow_updates, .. } = self;
        if let Some(error) = self.first_error {
            return Err(error);
        }
        if !dry_run && let Some(refusal) = script.refusal(allow_updates) {
            return Err(StartError::GateClosed(refusal.clone()));
        }
        let started_at = self.started_at.unwrap_or_else(Timestamp::now);
        let today = self
            .today
            .unwrap_or_else(|| self.time_zone.unwrap_or_else(TimeZone::system).to_datetime(started_at).date());
        let nonce = RandomState::new().hash_one(());
        let settings = Settings { dry_run, allow_updates, limits: self.limits.0, started_at, today, nonce };
        self.inputs.push('}');
        let inputs = Inputs { json: Some(&self.inputs), params: self.params, ..Inputs::default() };
        lsc_vm::Run::start(&script.compiled, settings, &inputs, clock()).map(Run::new).map_err(start_error)
    }

    fn add_members(mut self, pieces: &[&str]) -> Self {
        if self.inputs != "{" {
            self.inputs.push(',');
        }
        self.inputs.extend(pieces.iter().copied());
        self
    }

    fn fail(mut self, error: StartError) -> Self {
        self.first_error.get_or_insert(error);
        self
    }
}

pub(crate) fn clock() -> Clock {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    Clock::new(|| ORIGIN.elapsed())
}

pub(crate) fn named_value(name: &str, value: &(impl Serialize + ?Sized)) -> Result<Data, ValueError> {
    let data = Json::new(value).and_then(|json| json.to_data());
    data.map_err(|error| ValueError::new(format_args!("the value of {name} cannot be given: {error}")))
}

fn unfit_inputs(error: ValueError) -> StartError {
    StartError::Input(format!("the inputs cannot be given: {error}"))
}

fn start_error(error: InputError) -> StartError {
    match error {
        InputError::Json(error) => unfit_inputs(ValueError::without_place(error)),
        InputError::UnknownParam { .. } | InputError::UnfitParam(_) | InputError::UnfitSetting { .. } => {
            StartError::Param(error.to_string())
        }
        _ => StartError::Input(error.to_string()),
    }
}
