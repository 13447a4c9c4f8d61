//! A body of the type `multipart/form-data`, which is how files are sent.

use std::convert::Infallible;

use axum::body::Bytes;
use axum::http::{HeaderMap, header};
use futures_util::{FutureExt, stream};
use logicscript::engine::Upload;

use super::Fields;
use crate::refusal::Refusal;

const MOST_FILES: usize = 20;

/// `None` for a body of any other type.
pub(super) fn boundary(headers: &HeaderMap) -> Option<String> {
    multer::parse_boundary(headers.get(header::CONTENT_TYPE)?.to_str().ok()?).ok()
}

pub(super) fn read(body: Bytes, boundary: String) -> Result<Fields, Refusal> {
    // The whole body is here, so nothing has to be waited for.
    let read = read_parts(body, boundary).now_or_never().unwrap_or(Err(multer::Error::IncompleteStream));
    let fields = read.map_err(|error| Refusal::unfit(format!("the body cannot be read: {error}")))?;
    match fields.uploads.len() {
        ..=MOST_FILES => Ok(fields),
        _ => Err(Refusal::unfit(format!("a request holds at most {MOST_FILES} files"))),
    }
}

async fn read_parts(body: Bytes, boundary: String) -> multer::Result<Fields> {
    let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
    let mut fields = Fields::default();
    while let Some(part) = parts.next_field().await? {
        let (input, name) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(String::from));
        let bytes = part.bytes().await?;
        match name {
            None => fields.add_typed(input, &String::from_utf8_lossy(&bytes)),
            // A browser sends that where no file was chosen.
            Some(name) if name.is_empty() && bytes.is_empty() => {}
            Some(name) => fields.uploads.push(Upload { input, name, bytes: bytes[..].into() }),
        }
    }
    Ok(fields)
}
