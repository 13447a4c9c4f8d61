//! Where the bytes of a run's documents and uploads are kept.

use std::collections::HashMap;
use std::sync::Arc;

use lsc_vm::Document;
use lsc_vm::wording::quoted;
use parking_lot::Mutex;

use crate::document_store::DocumentStore;

/// Clones share one store. Until one is set, documents are kept in memory.
#[derive(Clone, Debug)]
pub(crate) struct Documents(Arc<Mutex<Arc<dyn DocumentStore>>>);

#[derive(Default, derive_more::Debug)]
#[debug("InMemory")]
struct InMemory(Mutex<HashMap<String, Vec<u8>>>);

impl Documents {
    pub(crate) fn set(&self, store: Arc<dyn DocumentStore>) {
        *self.0.lock() = store;
    }

    pub(crate) fn store(&self) -> Arc<dyn DocumentStore> {
        self.0.lock().clone()
    }

    pub(crate) fn bytes(&self, document: &Document) -> Result<Vec<u8>, String> {
        let name = quoted(&document.name);
        let bytes = self.store().get(&document.sha256)?;
        let bytes =
            bytes.ok_or_else(|| format!("this run has not read the document {name}; get it with read_document"))?;
        match Document::media_type_of(&bytes) == Some(&document.media_type) {
            true => Ok(bytes),
            false => {
                Err(format!("the document {name} is not {}; leave its record as it was read", document.media_type))
            }
        }
    }
}

impl Default for Documents {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Arc::new(InMemory::default()))))
    }
}

impl DocumentStore for InMemory {
    fn put(&self, document: &Document, bytes: &[u8]) -> Result<(), String> {
        self.0.lock().insert(document.sha256.clone(), bytes.into());
        Ok(())
    }

    fn get(&self, sha256: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(self.0.lock().get(sha256).cloned())
    }
}
