//! Text as the bytes of an encoding. A character that the encoding lacks is an error, and is never replaced.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use lsc_vm::wording::quoted;

#[derive(Clone, Copy, Debug)]
pub(super) struct TextEncoding<'a> {
    label: &'a str,
    encoding: &'static Encoding,
}

impl<'a> TextEncoding<'a> {
    pub(super) fn named(label: &'a str) -> Result<Self, String> {
        let unknown = || format!("there is no encoding {}; write it like \"windows-1252\"", quoted(label));
        let spelt = if label.eq_ignore_ascii_case("latin-1") { "latin1" } else { label };
        Ok(Self { label, encoding: Encoding::for_label_no_replacement(spelt.as_bytes()).ok_or_else(unknown)? })
    }

    pub(super) fn is_unicode(self) -> bool {
        [UTF_8, UTF_16LE, UTF_16BE].contains(&self.encoding)
    }

    /// Without a byte order mark, nothing says which of its two orders the file has.
    pub(super) fn needs_mark(self) -> bool {
        self.label.eq_ignore_ascii_case("utf-16")
    }

    pub(super) fn encode(self, text: &str, has_mark: bool) -> Result<Vec<u8>, String> {
        if has_mark && !self.is_unicode() {
            return Err(format!("{} has no byte order mark", self.label));
        }
        let text = if has_mark { &format!("\u{FEFF}{}", text.trim_start_matches('\u{FEFF}')) } else { text };
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let bytes = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(bytes).collect());
        }
        match text.char_indices().find(|(_, sign)| !sign.is_ascii() && !self.has(*sign)) {
            None => Ok(self.encoding.encode(text).0.into_owned()),
            Some((at, sign)) => {
                let (line, sign) = (text[..at].matches('\n').count() + 1, quoted(&sign.to_string()));
                Err(format!("line {line} has {sign}, which {} lacks; replace it in the script", self.label))
            }
        }
    }

    /// The library follows browsers, which take ASCII and Latin-1 for windows-1252. A bank does not.
    fn has(self, sign: char) -> bool {
        match self.encoding {
            encoding if encoding == UTF_8 => true,
            encoding if encoding == WINDOWS_1252 && !self.label.contains("1252") => {
                !self.label.to_lowercase().contains("ascii") && ('\u{A0}'..='\u{FF}').contains(&sign)
            }
            encoding => !encoding.encode(sign.encode_utf8(&mut [0; 4])).2,
        }
    }
}
