//! Keeps large replies out of the journal. Each is stored once, compressed, and its record names it by its hash.

use lsc_store::tables::documents::{self, CompressedReply};
use lsc_store::{RunId, StoreError, Transaction};
use lsc_vm::{Data, Entry, JsonText, RecordBatch, Reply, Rows, ToolReply};

use super::record::{Event, JournalRecord};

/// In bytes. A smaller text stays in its record.
const LARGE: usize = 64 << 10;

/// The part of a reply that may be large.
enum Body<'a> {
    Json(&'a mut JsonText),
    Text(&'a mut String),
    Rows(&'a mut Rows),
}

pub(crate) fn is_in(record: &mut JournalRecord) -> bool {
    bodies(&mut record.event).any(|(_, body)| body.is_large())
}

/// Leaves an empty body in each one's place.
pub(crate) fn take_out(record: &mut JournalRecord) -> Vec<CompressedReply> {
    let large = bodies(&mut record.event).filter(|(_, body)| body.is_large());
    let taken: Vec<_> = large.map(|(position, body)| (position, body.take())).collect();
    record.large_replies.extend(taken.iter().map(|(position, reply)| (*position, reply.sha256.clone())));
    taken.into_iter().map(|(_, reply)| reply).collect()
}

pub(crate) fn put_back(sql: &mut dyn Transaction, run: &RunId, record: &mut JournalRecord) -> Result<(), StoreError> {
    for (position, sha256) in std::mem::take(&mut record.large_replies) {
        let bytes = documents::get_reply(sql, run, &sha256)?;
        let body = bodies(&mut record.event).find(|(at, _)| *at == position);
        body.and_then(|(_, body)| body.fill(bytes))
            .ok_or_else(|| StoreError::Damaged(format!("a reply in the journal of the run {run} cannot be read")))?;
    }
    Ok(())
}

/// With the position of each one's entry.
fn bodies(event: &mut Event) -> impl Iterator<Item = (usize, Body<'_>)> {
    let entries = if let Event::Entries(entries) = event { &mut entries[..] } else { &mut [] };
    entries.iter_mut().enumerate().filter_map(|(position, entry)| Some((position, Body::of(entry)?)))
}

impl<'a> Body<'a> {
    fn of(entry: &'a mut Entry) -> Option<Self> {
        let reply = match entry {
            Entry::Reply(reply) => reply,
            Entry::Early(early) => &mut early.reply,
            _ => return None,
        };
        match reply {
            Reply::Tool(ToolReply::Data(json) | ToolReply::Versioned(json, _)) => Some(Self::Json(json)),
            Reply::Tool(ToolReply::Text(text)) => Some(Self::Text(text)),
            Reply::Tool(ToolReply::Rows { rows, .. }) => Some(Self::Rows(rows)),
            Reply::Page(page) => Some(Self::Json(&mut page.rows)),
            _ => None,
        }
    }

    /// A batch always is. As JSON it would be longer, and a replay would count more fetched bytes than the run did.
    fn is_large(&self) -> bool {
        match self {
            Self::Json(json) => json.as_str().len() >= LARGE,
            Self::Rows(Rows::Json(json)) => json.as_str().len() >= LARGE,
            Self::Text(text) => text.len() >= LARGE,
            Self::Rows(Rows::Batch(_)) => true,
        }
    }

    fn take(self) -> CompressedReply {
        let of_text = |text: &str| CompressedReply::of([text]);
        let empty = Data::None.to_json();
        match self {
            Self::Json(json) => of_text(std::mem::replace(json, empty).as_str()),
            Self::Text(text) => of_text(&std::mem::take(text)),
            Self::Rows(rows) => match std::mem::replace(rows, empty.into()) {
                Rows::Json(json) => of_text(json.as_str()),
                Rows::Batch(batch) => CompressedReply::of(batch.to_bytes()),
            },
        }
    }

    fn fill(self, bytes: Vec<u8>) -> Option<()> {
        let as_json = |bytes| JsonText::parse(String::from_utf8(bytes).ok()?).ok();
        match self {
            Self::Json(json) => *json = as_json(bytes)?,
            Self::Text(text) => *text = String::from_utf8(bytes).ok()?,
            Self::Rows(rows) => {
                *rows = RecordBatch::from_bytes(&bytes).map(Rows::Batch).or_else(|| as_json(bytes).map(Rows::Json))?;
            }
        }
        Some(())
    }
}
