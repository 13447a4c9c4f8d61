//! What a run asks of your program, and what your program gives back.
//!
//! Only a run can make a [`ToolCall`], a [`PageRequest`] or a [`ModelRequest`], and it does so after every check.

pub(crate) mod concurrent;
mod connector;
mod journal;
mod model;

use std::future::ready;

pub use connector::{CallError, Comparison, Filter, Page, PageRequest, Preparation, ToolCall, ToolReply};
pub use journal::{Entry, RecordError};
pub use model::{Action, Message, ModelReply, ModelRequest, ModelTier, OfferedTool};

use lsc_vm::ConcurrentHost;

use crate::{Answer, Number, Request};

/// Carries a run's calls. Implement only the parts that you have: a run that needs another fails, or waits for a person.
///
/// A host need check nothing, and retries nothing that the script can see. Arguments, AI answers, gates and limits are the
/// run's business, and in a dry run no write comes to [`call_tool`](Self::call_tool).
pub trait Host {
    /// Makes any checks and lookups that come before a write, in a dry run too. It must change nothing.
    ///
    /// After an error the write is not sent: a real run gets a `ConnectorError`, and a dry run lists the reason.
    fn prepare_write(&mut self, _write: Preparation<'_>) -> Result<(), CallError> {
        Ok(())
    }

    /// Makes one call of a tool.
    fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        call.answered_by(&mut Nothing)
    }

    /// Fetches one page of a `query`.
    fn fetch_page(&mut self, request: PageRequest<'_>) -> Result<Page, CallError> {
        request.answered_by(&mut Nothing)
    }

    /// Calls a model once, for an `ask` or an `agent`.
    fn ask_model(&mut self, request: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        request.answered_by(&mut Nothing)
    }

    /// Asks a person who is at hand. `None`, or an answer that does not fit, leaves the run [waiting](crate::Waiting).
    fn ask_person(&mut self, _request: &Request) -> Option<Answer> {
        None
    }

    /// Keeps the next entries of the run's journal.
    ///
    /// No call is made until this has returned from the call's own entry, unless it is a read or an AI call that
    /// [overlaps](Self::with_concurrency), and the script computes nothing from a reply until this has returned from that.
    /// So if it stores entries durably, no write is ever sent unrecorded. An error ends the run.
    fn record(&mut self, _entries: &[Entry]) -> Result<(), RecordError> {
        Ok(())
    }

    /// This host, with a function that is given the journal too. It is for a host that you did not write.
    fn with_journal(self, record: impl FnMut(&[Entry]) -> Result<(), RecordError>) -> impl Host
    where
        Self: Sized,
    {
        journal::Journalled { host: self, record }
    }

    /// This host, with up to so many reads of each connector, and calls of each model, in flight at once.
    ///
    /// Each such call is made on a clone, on a thread of its own, and perhaps before the calls that come ahead of it in
    /// the script. Everything else comes to this host, in order. Only time changes: the script gets the same replies.
    fn with_concurrency(self, calls: usize) -> impl Host
    where
        Self: Clone + Send + 'static,
    {
        concurrent::Concurrent::on_threads(self, calls)
    }

    /// The most that a call of a model can cost, in US dollars, for [`with_concurrency`](Self::with_concurrency).
    ///
    /// Without it, the first call to each tier is made alone, to learn how many calls fit within the limit on cost.
    fn most_cost(&self, _request: ModelRequest<'_>) -> Option<Number> {
        None
    }

    #[doc(hidden)]
    fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        None
    }
}

/// A [`Host`] whose calls are awaited, on any runtime. Implement its methods as `async fn`.
pub trait AsyncHost {
    /// As [`Host::prepare_write`].
    fn prepare_write(&mut self, _write: Preparation<'_>) -> impl Future<Output = Result<(), CallError>> + Send {
        ready(Ok(()))
    }

    /// As [`Host::call_tool`].
    fn call_tool(&mut self, call: ToolCall<'_>) -> impl Future<Output = Result<ToolReply, CallError>> + Send {
        ready(call.answered_by(&mut Nothing))
    }

    /// As [`Host::fetch_page`].
    fn fetch_page(&mut self, request: PageRequest<'_>) -> impl Future<Output = Result<Page, CallError>> + Send {
        ready(request.answered_by(&mut Nothing))
    }

    /// As [`Host::ask_model`].
    fn ask_model(&mut self, request: ModelRequest<'_>) -> impl Future<Output = Result<ModelReply, CallError>> + Send {
        ready(request.answered_by(&mut Nothing))
    }

    /// As [`Host::ask_person`].
    fn ask_person(&mut self, _request: &Request) -> impl Future<Output = Option<Answer>> + Send {
        ready(None)
    }

    /// As [`Host::record`].
    fn record(&mut self, _entries: &[Entry]) -> impl Future<Output = Result<(), RecordError>> + Send {
        ready(Ok(()))
    }

    /// As [`Host::with_concurrency`]. The calls are futures that the run itself polls, so no task is spawned.
    fn with_concurrency(self, calls: usize) -> impl AsyncHost + Send
    where
        Self: Clone + Send + 'static,
    {
        concurrent::Concurrent::as_futures(self, calls)
    }

    /// As [`Host::most_cost`].
    fn most_cost(&self, _request: ModelRequest<'_>) -> Option<Number> {
        None
    }

    #[doc(hidden)]
    fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        None
    }
}

/// The host with nothing, for a script that only computes and asks people.
impl Host for () {}

/// Gives the VM's own error for each method that a host does not implement.
struct Nothing;

impl lsc_vm::Host for Nothing {}

/// A [`Host`] as an [`AsyncHost`], so that one loop drives both.
pub(crate) struct Blocking<'a, H: ?Sized>(pub(crate) &'a mut H);

impl<H: Host + ?Sized> AsyncHost for Blocking<'_, H> {
    fn prepare_write(&mut self, write: Preparation<'_>) -> impl Future<Output = Result<(), CallError>> + Send {
        ready(self.0.prepare_write(write))
    }

    fn call_tool(&mut self, call: ToolCall<'_>) -> impl Future<Output = Result<ToolReply, CallError>> + Send {
        ready(self.0.call_tool(call))
    }

    fn fetch_page(&mut self, request: PageRequest<'_>) -> impl Future<Output = Result<Page, CallError>> + Send {
        ready(self.0.fetch_page(request))
    }

    fn ask_model(&mut self, request: ModelRequest<'_>) -> impl Future<Output = Result<ModelReply, CallError>> + Send {
        ready(self.0.ask_model(request))
    }

    fn ask_person(&mut self, request: &Request) -> impl Future<Output = Option<Answer>> + Send {
        ready(self.0.ask_person(request))
    }

    fn record(&mut self, entries: &[Entry]) -> impl Future<Output = Result<(), RecordError>> + Send {
        ready(self.0.record(entries))
    }

    fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        self.0.concurrent()
    }
}
