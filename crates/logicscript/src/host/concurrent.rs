//! Hosts that take several reads and AI calls at once, each on a clone.

use lsc_vm::{Call, ConcurrentCall, ConcurrentHost, PendingReply, Reply, Target, block_on};

use super::{AsyncHost, Blocking, CallError, Entry, Host, ModelReply, ModelRequest, Page, PageRequest, Preparation};
use super::{RecordError, ToolCall, ToolReply};
use crate::{Answer, Number, Request};

pub(super) struct Concurrent<H> {
    host: H,
    calls: usize,
    start: fn(H, ConcurrentCall) -> PendingReply,
    most_cost: fn(&H, ModelRequest<'_>) -> Option<Number>,
}

impl<H: Clone + Send + 'static> Concurrent<H> {
    pub(super) fn on_threads(host: H, calls: usize) -> Self
    where
        H: Host,
    {
        let start = |mut host: H, call: ConcurrentCall| {
            let (sender, pending) = PendingReply::channel();
            // If it cannot start, the sender is dropped, which fails the call.
            _ = std::thread::Builder::new()
                .spawn(move || sender.send(block_on(carry(&mut Blocking(&mut host), call.as_call()))));
            pending
        };
        Self { host, calls, start, most_cost: Host::most_cost }
    }

    pub(super) fn as_futures(host: H, calls: usize) -> Self
    where
        H: AsyncHost,
    {
        let start = |mut host: H, call: ConcurrentCall| {
            PendingReply::new(async move { carry(&mut host, call.as_call()).await })
        };
        Self { host, calls, start, most_cost: AsyncHost::most_cost }
    }
}

/// `None` for a request to a person.
pub(crate) async fn carry(host: &mut impl AsyncHost, call: Call<'_>) -> Option<Reply> {
    let reply = match call {
        Call::Prepare(write) => host.prepare_write(Preparation(write)).await.map(|()| Reply::Prepared),
        Call::Tool(call) => host.call_tool(ToolCall(call)).await.map(|reply| Reply::Tool(reply.0)),
        Call::Page(request) => host.fetch_page(PageRequest(request)).await.map(|page| Reply::Page(page.0)),
        Call::Model(request) => host.ask_model(ModelRequest(request)).await.map(|reply| Reply::Model(reply.0)),
        Call::Person(_) => return None,
    };
    Some(reply.unwrap_or_else(Reply::Failed))
}

impl<H: Clone> ConcurrentHost for Concurrent<H> {
    fn concurrency(&mut self, _: &Target) -> usize {
        self.calls
    }

    fn most_cost(&mut self, request: &lsc_vm::ModelRequest) -> Option<lsc_vm::Number> {
        (self.most_cost)(&self.host, ModelRequest(request)).map(|cost| cost.0)
    }

    fn start(&mut self, call: ConcurrentCall) -> PendingReply {
        (self.start)(self.host.clone(), call)
    }
}

impl<H: Host + Clone> Host for Concurrent<H> {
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
        self.host.record(entries)
    }

    fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        Some(self)
    }
}

impl<H: AsyncHost + Clone> AsyncHost for Concurrent<H> {
    fn prepare_write(&mut self, write: Preparation<'_>) -> impl Future<Output = Result<(), CallError>> + Send {
        self.host.prepare_write(write)
    }

    fn call_tool(&mut self, call: ToolCall<'_>) -> impl Future<Output = Result<ToolReply, CallError>> + Send {
        self.host.call_tool(call)
    }

    fn fetch_page(&mut self, request: PageRequest<'_>) -> impl Future<Output = Result<Page, CallError>> + Send {
        self.host.fetch_page(request)
    }

    fn ask_model(&mut self, request: ModelRequest<'_>) -> impl Future<Output = Result<ModelReply, CallError>> + Send {
        self.host.ask_model(request)
    }

    fn ask_person(&mut self, request: &Request) -> impl Future<Output = Option<Answer>> + Send {
        self.host.ask_person(request)
    }

    fn record(&mut self, entries: &[Entry]) -> impl Future<Output = Result<(), RecordError>> + Send {
        self.host.record(entries)
    }

    fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        Some(self)
    }
}
