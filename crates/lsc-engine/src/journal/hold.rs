//! The reason for a hold, as the journal stores it. `holds` decides when a run is held.

use jiff::Timestamp;
use lsc_store::RunId;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

/// Why the engine, and not the script, waits for a person. Its JSON is part of the journal's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    /// An agent has asked for the run. The request's value is its inputs.
    Start,
    /// The next write repeats a write of the run with this id.
    #[serde(rename = "earlier")]
    Repeat(RunId),
    /// As `Repeat`, where the earlier write got an error and may have been made all the same.
    FailedWrite(RunId),
    /// This run of the same app, with the same inputs, stopped after it had written.
    Rerun(RunId),
    /// This run has the same value for the app's `once_per`.
    OncePer(RunId),
    /// The script has raised notices that nobody has accepted. This is how many it has raised in all.
    Notices(usize),
    /// The connector may lead to another account than when the run started.
    Account { connector: String, now: Fingerprint },
    /// The store has gone back in time, and lacks a write that was sent at this time.
    Restore(Timestamp),
}

/// What a run stores of a connector's account.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A digest.
    pub(crate) destination: String,
    pub(crate) id: Option<String>,
    /// A digest, salted for each run.
    pub(crate) credentials: Option<String>,
    pub(crate) sign_in: Option<String>,
}

impl Hold {
    /// The other run that it is about.
    pub fn earlier_run(&self) -> Option<&RunId> {
        match self {
            Self::Repeat(run) | Self::FailedWrite(run) | Self::Rerun(run) | Self::OncePer(run) => Some(run),
            Self::Start | Self::Notices(_) | Self::Account { .. } | Self::Restore(_) => None,
        }
    }

    /// The keys that a hold adds to its request in a report.
    pub(crate) fn describe<S: Serializer>(hold: &Option<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let Some(hold) = hold else { return map.end() };
        let (name, run_key) = match hold {
            Self::Start => ("start", None),
            Self::Repeat(_) | Self::FailedWrite(_) => ("repeat", Some("repeats_run")),
            Self::Rerun(_) => ("rerun", Some("earlier_run")),
            Self::OncePer(_) => ("once_per", Some("earlier_run")),
            Self::Notices(_) => ("notice", None),
            Self::Account { .. } => ("account", None),
            Self::Restore(_) => ("restore", None),
        };
        map.serialize_entry("hold", name)?;
        run_key.map_or(Ok(()), |key| map.serialize_entry(key, &hold.earlier_run()))?;
        if *hold == Self::Start {
            map.serialize_entry("before_start", &true)?;
        }
        map.end()
    }
}
