//! The files that are kept with a run: the documents that it has read, and those that its runner gave.

use std::sync::Arc;

use lsc_connectors::{DocumentStore, UPLOAD_PREFIX};
use lsc_store::RunId;
use lsc_store::tables::documents::{self, StoredFile};
use lsc_vm::Document;

use crate::engine::Engine;
use crate::error::EngineError;

#[derive(Debug)]
struct RunDocuments {
    engine: Engine,
    run: RunId,
}

impl Engine {
    pub fn files(&self, run: &RunId) -> Result<Vec<StoredFile>, EngineError> {
        self.read(|sql| documents::list(sql, run))
    }

    /// `None` unless it is one of this run's [`files`](Self::files).
    pub fn file(&self, run: &RunId, sha256: &str) -> Result<Option<Vec<u8>>, EngineError> {
        self.read(|sql| documents::find(sql, run, sha256))
    }

    pub(crate) fn documents_of(&self, run: &RunId) -> Arc<dyn DocumentStore> {
        Arc::new(RunDocuments { engine: self.clone(), run: run.clone() })
    }
}

impl DocumentStore for RunDocuments {
    fn put(&self, document: &Document, bytes: &[u8]) -> Result<(), String> {
        // A file of the folder must not pass for an upload.
        let name = document.name.trim_start_matches(UPLOAD_PREFIX);
        self.engine
            .write(|sql| documents::put(sql, &self.run, name, &document.sha256, bytes))
            .map_err(|error| error.to_string())
    }

    fn get(&self, sha256: &str) -> Result<Option<Vec<u8>>, String> {
        self.engine.file(&self.run, sha256).map_err(|error| error.to_string())
    }

    fn upload(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        let files = self.engine.files(&self.run).map_err(|error| error.to_string())?;
        files.iter().find(|file| file.name == path).map_or(Ok(None), |file| self.get(&file.sha256))
    }
}
