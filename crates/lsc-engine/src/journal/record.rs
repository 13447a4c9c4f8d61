//! The stored journal: the VM's entries, and what people and the config decided about the run from outside.

use std::time::Duration;

use jiff::Timestamp;
use lsc_store::tables::journal;
use lsc_store::{RunId, StoreError, Transaction, WriteRef};
use lsc_vm::{Answer, Catalog, Entry, Limits, PersonRequest, Plan, Reply};
use serde::{Deserialize, Serialize};

use crate::journal::hold::Hold;
use crate::journal::large_replies;

/// One row of the journal.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct JournalRecord {
    pub(crate) at: Timestamp,
    /// Who answered or decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) by: Option<String>,
    /// How long the call took whose reply this is.
    #[serde(default, skip_serializing_if = "Duration::is_zero")]
    pub(crate) took: Duration,
    pub(crate) event: Event,
    /// Only as it is stored: the position of each entry whose reply is stored apart, and that reply's hash.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) large_replies: Vec<(usize, String)>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// All that the VM handed out at once, so the journal ends only where the VM can be stopped.
    Entries(Vec<Entry>),
    /// A gate has closed, and these are the gates from here on.
    Gates {
        allow_updates: bool,
        catalog: Catalog,
    },
    /// What a yes to the open request would send. A later one for the same request is for the answer's edits.
    Planned {
        plan: Plan,
    },
    /// An agent has asked for the run, which waits for a person before it starts.
    Proposed {
        request: PersonRequest,
    },
    /// The answer to `Proposed` or to `Held`.
    Considered {
        answer: Answer,
    },
    /// The run waits for a person before its next step.
    Held {
        #[serde(flatten)]
        hold: Hold,
        request: PersonRequest,
    },
    /// What to do with each write that repeats one of that run.
    Decided {
        earlier: RunId,
        repeats: Repeats,
    },
    /// The write just entered is the same as this one.
    Repeated {
        earlier: WriteRef,
        repeats: Repeats,
    },
    /// A person has looked for the last write, whose reply and end no longer count. If it was made, its reply follows.
    /// If not, this is the record of sending it again.
    Settled {
        made: bool,
        note: Option<String>,
    },
    /// As `Settled`, for a run that has been cancelled. `reply` stands for the connector's reply.
    Found {
        reply: Reply,
        note: Option<String>,
    },
    /// These are the run's limits from here on.
    Limits {
        limits: Limits,
    },
    /// The run had failed, and goes on from the step that it failed in.
    Retried {
        /// The position of the record of that failure, which no longer counts.
        failure: Option<usize>,
    },
    Cancelled {
        reason: Option<String>,
    },
}

/// What becomes of a write that another run has already sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repeats {
    /// The script gets the reply that the earlier run got.
    Skip,
    Send,
}

impl JournalRecord {
    pub(crate) fn now(event: Event) -> Self {
        Self { at: Timestamp::now(), by: None, took: Duration::ZERO, event, large_replies: Vec::new() }
    }

    pub(crate) fn by(by: &str, event: Event) -> Self {
        Self { by: Some(by.into()), ..Self::now(event) }
    }

    /// Empty if it did not come from the VM.
    pub(crate) fn entries(&self) -> &[Entry] {
        if let Event::Entries(entries) = &self.event { entries } else { &[] }
    }
}

/// A run's journal. The record of a failure that has been retried is empty.
pub(crate) fn read(sql: &mut dyn Transaction, run: &RunId, length: i64) -> Result<Vec<JournalRecord>, StoreError> {
    let mut records: Vec<JournalRecord> = journal::read(sql, run, length)?;
    for position in 0..records.len() {
        large_replies::put_back(sql, run, &mut records[position])?;
        if let Event::Retried { failure: Some(failure) } = records[position].event
            && let Some(record) = records.get_mut(failure)
        {
            record.event = Event::Entries(Vec::new());
        }
    }
    Ok(records)
}

/// The VM's entries as they count now: a write that was settled has only the reply that came after that.
pub(crate) fn entries(records: Vec<JournalRecord>) -> Vec<Entry> {
    let mut kept = Vec::new();
    for record in records {
        match record.event {
            Event::Entries(entries) => kept.extend(entries),
            Event::Settled { .. } => kept.truncate(kept.iter().rposition(Entry::is_write).map_or(0, |at| at + 1)),
            _ => {}
        }
    }
    kept
}
