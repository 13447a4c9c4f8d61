//! The record that stands for a PDF or an image in a script, whose heap never holds the bytes.

use std::collections::HashSet;

use crate::{Data, Number};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    pub name: String,
    pub media_type: String,
    pub size: usize,
    /// Of its bytes, in hexadecimal.
    pub sha256: String,
}

impl Document {
    pub const PDF: &str = "application/pdf";
    /// The kinds that models read, and that a browser shows without running anything of the page's.
    pub const MEDIA_TYPES: [&str; 5] = [Self::PDF, "image/png", "image/jpeg", "image/gif", "image/webp"];

    /// `None` unless the value has the fields that `read_document` gives. It may have more.
    pub fn of(value: &Data) -> Option<Self> {
        let text = |name| value.get(name)?.as_text();
        let sha256 =
            text("sha256").filter(|hash| hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
        let media_type = text("media_type").filter(|kind| Self::MEDIA_TYPES.contains(kind))?;
        let size = value.get("size")?.as_number()?.to_clamped_whole()?.try_into().ok()?;
        Some(Self { name: text("name")?.into(), media_type: media_type.into(), size, sha256: sha256.into() })
    }

    /// Each document at any depth, once, in the order in which they occur.
    pub fn all_in(value: &Data) -> Vec<Self> {
        let (mut found, mut seen, mut left) = (Vec::new(), HashSet::new(), vec![value]);
        while let Some(value) = left.pop() {
            found.extend(Self::of(value).filter(|document| seen.insert(document.sha256.clone())));
            match value {
                Data::List(items) | Data::Tuple(items) => left.extend(items.iter().rev()),
                Data::Dict(entries) => left.extend(entries.iter().rev().map(|(_, value)| value)),
                _ => {}
            }
        }
        found
    }

    /// What the first bytes show a file to be, if that is one of [`Document::MEDIA_TYPES`].
    pub fn media_type_of(bytes: &[u8]) -> Option<&'static str> {
        /// Readers take a PDF that has a little before its header.
        const PDF_HEADER_WITHIN: usize = 1024;
        Some(match bytes {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            [b'P', b'K', 3, 4, ..] => return None,
            _ if bytes.windows(5).take(PDF_HEADER_WITHIN).any(|start| start == b"%PDF-") => Self::PDF,
            _ => return None,
        })
    }

    /// How the name of such a file ends. The first is the usual one.
    pub fn endings(&self) -> &'static [&'static str] {
        match self.media_type.as_str() {
            "image/png" => &["png"],
            "image/jpeg" => &["jpg", "jpeg"],
            "image/gif" => &["gif"],
            "image/webp" => &["webp"],
            _ => &["pdf"],
        }
    }

    /// Its name, with the right ending added if it has another.
    pub fn name_with_ending(&self) -> String {
        let fits =
            self.name.rsplit_once('.').is_some_and(|(_, ending)| self.endings().contains(&&*ending.to_lowercase()));
        if fits { self.name.clone() } else { format!("{}.{}", self.name, self.endings()[0]) }
    }

    pub fn to_record(&self) -> Data {
        Data::record([
            ("name", self.name.as_str().into()),
            ("media_type", self.media_type.as_str().into()),
            ("size", Number::from(self.size).into()),
            ("sha256", self.sha256.as_str().into()),
        ])
    }
}
