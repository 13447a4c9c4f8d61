//! The files that a runner gives for inputs annotated `File`.
//!
//! The script gets a path such as `upload:march.ofx`, which only the tools of a files connector can open. A text from
//! a request never names a file of the server.

use std::fs::File;
use std::io::Read;

use lsc_connectors::UPLOAD_PREFIX;
use lsc_project::{FileKind, read_file};
use lsc_vm::{Data, Given, Script};

use crate::error::EngineError;
use crate::journal::origin::NamedUpload;
use crate::launch::target::{Launch, Upload};

const LONGEST_NAME: usize = 120;

impl Upload {
    pub const MOST_BYTES: usize = 25 << 20;

    fn read(input: &str, path: &str) -> Result<Self, EngineError> {
        let mut bytes = Vec::new();
        // Opening a pipe would wait for ever.
        let read = std::fs::metadata(path).and_then(|about| match about.is_file() {
            true => File::open(path)?.take(Self::MOST_BYTES as u64 + 1).read_to_end(&mut bytes),
            false => Err(std::io::Error::other("it is not a file")),
        });
        read.map_err(|cause| unfit(input, format!("names {path}, which cannot be read: {cause}")))?;
        Ok(Self { input: input.into(), name: path.into(), bytes: bytes.into() })
    }

    fn check(&self) -> Result<(), EngineError> {
        match self.bytes.len() {
            0 => Err(unfit(&self.input, "is an empty file".into())),
            1..=Self::MOST_BYTES => Ok(()),
            _ => Err(unfit(&self.input, format!("is a file of over {} MB", Self::MOST_BYTES >> 20))),
        }
    }
}

/// Gives the launch with a path for each `File` input, and the files to keep. On fixtures, no file is needed.
pub(crate) fn gather(
    script: &Script,
    launch: &Launch,
    is_live: bool,
) -> Result<(Launch, Vec<NamedUpload>), EngineError> {
    if let Some(other) = launch.uploads.iter().find(|upload| !script.file_inputs().any(|input| input == upload.input)) {
        return Err(unfit(&other.input, "takes no file".into()));
    }
    let (mut named, mut paths, mut uploads) = (launch.clone(), Vec::new(), Vec::new());
    for input in script.file_inputs() {
        let (name, upload) =
            match (launch.uploads.iter().rfind(|upload| upload.input == input), text_for(input, launch)?) {
                (Some(upload), _) => (upload.name.clone(), Some(upload.clone())),
                (None, None) => continue,
                (None, Some(text)) if !is_live => (text, None),
                (None, Some(path)) if launch.reads_paths => (path.clone(), Some(Upload::read(input, &path)?)),
                (None, Some(_)) => return Err(unfit(input, "needs a file to be uploaded, not a text".into())),
            };
        let name = plain_name(&name);
        let path = Some(format!("{UPLOAD_PREFIX}{name}")).filter(|path| !paths.contains(path));
        let path = path.unwrap_or_else(|| format!("{UPLOAD_PREFIX}{input}/{name}"));
        named.inputs.push((input.into(), Given::Typed(path.clone())));
        if let Some(upload) = upload {
            upload.check()?;
            uploads.push(NamedUpload { path: path.clone(), bytes: upload.bytes });
        }
        paths.push(path);
    }
    Ok((named, uploads))
}

/// `None` for an input that is blank or not given. A value that is no text is refused with the other inputs.
fn text_for(input: &str, launch: &Launch) -> Result<Option<String>, EngineError> {
    let text = match launch.inputs.iter().rfind(|(name, _)| name == input) {
        Some((_, Given::Typed(text))) => Some(text.clone()),
        Some((_, Given::Data(data))) => data.as_text().map(String::from),
        None => {
            let json = launch.inputs_file.as_deref().map(|path| read_file(path, FileKind::Inputs)).transpose()?;
            let all = json.as_ref().or(launch.inputs_json.as_ref()).and_then(|json| Data::from_json(json).ok());
            all.and_then(|all| all.get(input)?.as_text().map(String::from))
        }
    };
    Ok(text.filter(|text| !text.is_empty()))
}

/// The last part of a path, cut short before its ending.
fn plain_name(path: &str) -> String {
    let name = path.trim_start_matches(UPLOAD_PREFIX).rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.replace(char::is_control, "_");
    let (stem, ending) = name.split_at(name.rfind('.').filter(|dot| name.len() - dot < 10).unwrap_or(name.len()));
    format!("{}{ending}", &stem[..stem.floor_char_boundary(LONGEST_NAME)])
}

fn unfit(input: &str, problem: String) -> EngineError {
    EngineError::Upload { input: input.into(), problem }
}
