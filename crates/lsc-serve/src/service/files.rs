//! Uploads and documents. Whoever sees a run sees all its files, and an approver sees those that the request holds.

use jiff::{SignedDuration, Timestamp};
use logicscript::engine::store::tables::form_uploads;
use logicscript::engine::{Engine, EngineError, RunId, StoredFile};
use lsc_connectors::UPLOAD_PREFIX;
use lsc_vm::Document;
use sha2::{Digest, Sha256};

use super::{Request, Result, UserSession};
use crate::refusal::Refusal;

/// How long a form's file is kept for it, and how many are for one person.
const FORM_LIFE: SignedDuration = SignedDuration::from_hours(12);
const MOST_IN_FORMS: u32 = 20;

/// A file that came from outside, whose name says nothing certain of its kind.
#[derive(Debug)]
pub(crate) struct KeptFile {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

impl UserSession<'_> {
    pub(crate) fn files(&self, id: &RunId) -> Result<Vec<StoredFile>> {
        self.own_run(id)?;
        Ok(self.service.engine.files(id)?)
    }

    pub(crate) fn file(&self, id: &RunId, sha256: &str) -> Result<KeptFile> {
        let listed = self.files(id)?.into_iter().find(|file| file.sha256 == sha256);
        self.read_file(id, listed.map(|file| file.name), sha256)
    }

    /// Those in the request's value that its run has read. Fixtures give a record with no bytes.
    pub(crate) fn documents(&self, Request { run, pending }: &Request) -> Result<Vec<Document>> {
        let value = pending.request.value.as_ref().and_then(|value| value.to_data().ok());
        let mut documents = value.as_ref().map(Document::all_in).unwrap_or_default();
        if !documents.is_empty() {
            let files = self.service.engine.files(&run.id)?;
            documents.retain(|document| files.iter().any(|file| file.sha256 == document.sha256));
        }
        Ok(documents)
    }

    /// One of the [`documents`](Self::documents) of the request that the run waits on.
    pub(crate) fn document(&self, id: &RunId, sha256: &str) -> Result<KeptFile> {
        let listed = self.documents(&self.request(id)?)?.into_iter().find(|document| document.sha256 == sha256);
        self.read_file(id, listed.map(|document| document.name_with_ending()), sha256)
    }

    fn read_file(&self, id: &RunId, name: Option<String>, sha256: &str) -> Result<KeptFile> {
        let name = name.ok_or_else(|| Refusal::not_found("file"))?;
        let bytes = self.service.engine.file(id, sha256)?.ok_or_else(|| Refusal::not_found("file"))?;
        let name = name.trim_start_matches(UPLOAD_PREFIX).rsplit('/').next().unwrap_or_default().into();
        Ok(KeptFile { name, bytes })
    }

    /// Keeps a file for a form that may be shown again, and gives its hash.
    pub(crate) fn keep_for_form(&self, bytes: &[u8]) -> Result<String> {
        let sha256 = format!("{:x}", Sha256::digest(bytes));
        self.service.engine.write(|sql| form_uploads::put(sql, &self.person.name, &sha256, bytes, MOST_IN_FORMS))?;
        Ok(sha256)
    }

    pub(crate) fn kept_for_form(&self, sha256: &str) -> Result<Option<Vec<u8>>> {
        let sha256 = sha256.replace('\0', "");
        Ok(self.service.engine.read(|sql| form_uploads::find(sql, &self.person.name, &sha256))?)
    }
}

pub(crate) fn forget_old_uploads(engine: &Engine) -> Result<(), EngineError> {
    let oldest = Timestamp::now() - FORM_LIFE;
    if engine.read(|sql| form_uploads::any_before(sql, oldest))? {
        engine.write(|sql| form_uploads::delete_before(sql, oldest))?;
    }
    Ok(())
}
