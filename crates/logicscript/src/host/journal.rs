//! The journal, as a host is given it.

use serde::Serialize;

use super::{CallError, Host, ModelReply, ModelRequest, Page, PageRequest, Preparation, ToolCall, ToolReply};
use crate::{Answer, LogLine, Notice, Request};

/// One thing that a run did outside itself: a step's start or end, a call, a reply, or a line of its log.
///
/// With `serde_json` it is written whole, as `lsc` stores it: an object whose one key is its sort, such as `tool`.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Entry(pub(crate) lsc_vm::Entry);

/// Whatever kept a host from recording.
pub type RecordError = Box<dyn std::error::Error + Send + Sync>;

impl Entry {
    /// The call that is about to be made. For a write, this entry is the record of intent.
    pub fn as_tool_call(&self) -> Option<ToolCall<'_>> {
        if let lsc_vm::Entry::Tool(call) = &self.0 { Some(ToolCall(call)) } else { None }
    }

    /// The line that the script has logged.
    pub fn as_log_line(&self) -> Option<LogLine> {
        if let lsc_vm::Entry::Log(line) = &self.0 { Some(LogLine::of(line)) } else { None }
    }

    /// The notice that the run has raised. It comes before the next write or request.
    pub fn as_notice(&self) -> Option<Notice> {
        if let lsc_vm::Entry::Notice(notice) = &self.0 { Some(Notice::of(notice)) } else { None }
    }
}

pub(super) struct Journalled<H, F> {
    pub(super) host: H,
    pub(super) record: F,
}

impl<H: Host, F: FnMut(&[Entry]) -> Result<(), RecordError>> Host for Journalled<H, F> {
    fn prepare_write(&mut self, write: Preparation<'_>) -> Result<(), CallError> {
        self.host.prepare_write(write)
    }

    fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        self.host.call_tool(call)
    }

    fn fetch_page(&mut self, request: PageRequest<'_>) -> Result<Page, CallError> {
        self.host.fetch_page(request)
    }

    fn ask_model(&mut self, request: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        self.host.ask_model(request)
    }

    fn ask_person(&mut self, request: &Request) -> Option<Answer> {
        self.host.ask_person(request)
    }

    fn record(&mut self, entries: &[Entry]) -> Result<(), RecordError> {
        self.host.record(entries)?;
        (self.record)(entries)
    }

    fn concurrent(&mut self) -> Option<&mut dyn lsc_vm::ConcurrentHost> {
        self.host.concurrent()
    }
}
