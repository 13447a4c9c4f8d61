//! What keeps the documents and the uploads of a run.

use lsc_stdlib::{Data, Document};
use lsc_vm::ToolCall;

/// A path that starts with this names a file that the runner gave as an input.
pub const UPLOAD_PREFIX: &str = "upload:";

/// The run keeps its own copy of an upload, so such a call always gives the same reply.
pub fn reads_upload(call: &ToolCall) -> bool {
    let names_upload = |arguments: Data| Some(arguments.get("path")?.as_text()?.starts_with(UPLOAD_PREFIX));
    call.arguments.as_str().contains(UPLOAD_PREFIX)
        && call.arguments.to_data().ok().and_then(names_upload) == Some(true)
}

/// The files of one run. No hash that a script names can reach another run's file.
pub trait DocumentStore: std::fmt::Debug + Send + Sync {
    fn put(&self, document: &Document, bytes: &[u8]) -> Result<(), String>;

    fn get(&self, sha256: &str) -> Result<Option<Vec<u8>>, String>;

    /// The file that the script knows by this path, which is the value of a `File` input.
    fn upload(&self, _path: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(None)
    }
}
