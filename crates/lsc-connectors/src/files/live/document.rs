//! `read_document`: keeps the bytes of a PDF or an image with the run, and gives the script a record that names them.

use lsc_vm::Document;

use super::Result;
use crate::document_store::UPLOAD_PREFIX;
use crate::live::documents::Documents;

/// No model takes more.
const LARGEST: usize = 50 << 20;

pub(super) fn keep(path: &str, bytes: &[u8], sha256: &str, documents: &Documents) -> Result<Document> {
    let media_type = Document::media_type_of(bytes).ok_or(match bytes {
        [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => {
            "It is a TIFF image, which no model reads. Save it as a PDF."
        }
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => {
            "It is a HEIC photo or a video, which no model reads. Save it as a JPEG."
        }
        _ => "It is not a PDF, or a PNG, JPEG, GIF or WebP image. Save it as one of those.",
    })?;
    if bytes.len() > LARGEST {
        return Err(
            format!("The document is over {} MB. Split it, or scan it at a lower resolution.", LARGEST >> 20).into()
        );
    }
    if media_type == Document::PDF && memchr::memmem::rfind(bytes, b"%%EOF").is_none() {
        return Err("The PDF is cut off before its end. Download it again.".into());
    }
    let name = path.trim_start_matches(UPLOAD_PREFIX).rsplit('/').next().unwrap_or_default().into();
    let document = Document { name, media_type: media_type.into(), size: bytes.len(), sha256: sha256.into() };
    documents.store().put(&document, bytes).map_err(|cause| format!("It cannot be kept with the run: {cause}."))?;
    Ok(document)
}
