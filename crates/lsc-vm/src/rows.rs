//! What a connector read from a file.

use lsc_stdlib::{Heap, JsonError, JsonText, RecordBatch, Value};
use serde::{Deserialize, Serialize};

/// With serde it is JSON, whichever form it has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, from = "JsonText")]
pub enum Rows {
    Json(JsonText),
    Batch(RecordBatch),
}

impl Rows {
    pub fn to_json(&self) -> JsonText {
        match self {
            Self::Json(json) => json.clone(),
            Self::Batch(batch) => batch.to_json(),
        }
    }

    pub(crate) fn read_into(&self, heap: &mut Heap) -> Result<Value, JsonError> {
        match self {
            Self::Json(json) => heap.read_json(json.as_str()),
            Self::Batch(batch) => Ok(heap.read_batch(batch)?),
        }
    }
}

impl From<JsonText> for Rows {
    fn from(json: JsonText) -> Self {
        Self::Json(json)
    }
}
