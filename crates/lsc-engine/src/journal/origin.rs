//! What is fixed when a run starts. With its journal, that is enough to bring the run back to where it was.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use lsc_store::tables::documents;
use lsc_store::tables::jobs::Job;
use lsc_store::tables::parts::{self, Part};
use lsc_store::{RunId, RunRecord, StoreError, Transaction};
use lsc_vm::{BoundInputs, Catalog, Given, Inputs, Run, Settings, Source};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::clock::clock;
use crate::journal::hold::Fingerprint;
use crate::journal::record::Repeats;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) record: RunRecord,
    pub(crate) source: String,
    pub(crate) catalog: Catalog,
    pub(crate) settings: Settings,
    pub(crate) inputs: Vec<(String, Given)>,
    /// Whether it was given a file of inputs, which is a part of its own.
    pub(crate) has_inputs_file: bool,
    /// Only in a run that has just been started. They are stored as documents.
    #[serde(skip)]
    pub(crate) uploads: Vec<NamedUpload>,
    pub(crate) params: Vec<(String, Given)>,
    /// For reports. A run of format 1 gets them when it is [read](Origin::read).
    #[serde(default)]
    pub(crate) bound_inputs: Option<BoundInputs>,
    pub(crate) notices: Vec<String>,
    pub(crate) config: Option<PathBuf>,
    /// A rehearsal keeps its fixtures, as a part of their own, so it can never go on live.
    pub(crate) fixtures: Option<PathBuf>,
    pub(crate) allowed_by_flag: bool,
    pub(crate) repeats: Option<Repeats>,
    /// Where each live connector led.
    #[serde(default)]
    pub(crate) accounts: BTreeMap<String, Fingerprint>,
    /// `None` unless it is a live run that can write.
    #[serde(default)]
    pub(crate) job: Option<Job>,
    /// The names of the limits that were set for this run alone.
    #[serde(default)]
    pub(crate) own_limits: Vec<String>,
    /// Format 1 has these two in the place of `accounts`.
    #[serde(default, skip_serializing)]
    pub(crate) destinations: BTreeMap<String, String>,
    #[serde(default, skip_serializing)]
    pub(crate) sign_ins: BTreeMap<String, String>,
}

/// An upload under the path by which the script knows it.
#[derive(derive_more::Debug)]
pub(crate) struct NamedUpload {
    pub(crate) path: String,
    #[debug(skip)]
    pub(crate) bytes: Arc<[u8]>,
}

impl NamedUpload {
    pub(crate) fn store(&self, sql: &mut dyn Transaction, run: &RunId) -> Result<(), StoreError> {
        documents::put(sql, run, &self.path, &format!("{:x}", Sha256::digest(&self.bytes)), &self.bytes)
    }
}

impl Origin {
    pub(crate) fn read(sql: &mut dyn Transaction, run: &RunId) -> Result<Self, StoreError> {
        let mut origin: Self = parts::get_json(sql, run, Part::Origin)?;
        for (name, destination) in std::mem::take(&mut origin.destinations) {
            let sign_in = origin.sign_ins.remove(&name);
            origin.accounts.insert(name, Fingerprint { destination, sign_in, ..Fingerprint::default() });
        }
        if origin.bound_inputs.is_none() {
            let file = parts::find(sql, run, Part::Inputs)?.map(parts::text).transpose()?;
            let (settings, inputs) = (origin.settings.clone(), origin.inputs(file.as_deref()));
            let restarted = Run::restart(origin.source(), &origin.catalog, settings, &inputs, clock());
            origin.bound_inputs = restarted.ok().map(|mut run| run.bound_inputs());
        }
        Ok(origin)
    }

    pub(crate) fn source(&self) -> Source {
        Source::new(&*self.record.script, &*self.source)
    }

    pub(crate) fn inputs<'a>(&self, file: Option<&'a str>) -> Inputs<'a> {
        Inputs { json: file, values: self.inputs.clone(), params: self.params.clone(), ..Inputs::default() }
    }
}
