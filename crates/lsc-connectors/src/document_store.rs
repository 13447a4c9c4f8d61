//! What keeps the documents and the uploads of a run.

use lsc_stdlib::Document;

/// A path that starts with this names a file that the runner gave as an input.
pub const UPLOAD_PREFIX: &str = "upload:";

/// The files of one run. No hash that a script names can reach another run's file.
pub trait DocumentStore: std::fmt::Debug + Send + Sync {
    fn put(&self, document: &Document, bytes: &[u8]) -> Result<(), String>;

    fn get(&self, sha256: &str) -> Result<Option<Vec<u8>>, String>;

    /// The file that the script knows by this path, which is the value of a `File` input.
    fn upload(&self, _path: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(None)
    }
}
