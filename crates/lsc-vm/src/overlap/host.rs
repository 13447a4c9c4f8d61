//! What a host offers in order to have several calls in flight.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use lsc_stdlib::Number;
use lsc_stdlib::settings::ModelTier;
use serde::{Deserialize, Serialize};

use crate::call::{Call, CallError, ModelRequest, PageRequest, Reply, ToolCall};

pub trait ConcurrentHost {
    /// How many calls it takes at once just now. At 1, none is made early.
    fn concurrency(&mut self, target: &Target) -> usize;

    /// Whether it answers so soon that there is no wait to use. Its calls are then made early only beside slower ones.
    fn is_quick(&mut self, _target: &Target) -> bool {
        false
    }

    /// The most that a request can cost, in US dollars. Without it, the first call to a tier is made alone.
    fn most_cost(&mut self, _request: &ModelRequest) -> Option<Number> {
        None
    }

    /// Starts the call, and does not wait for it.
    fn start(&mut self, call: ConcurrentCall) -> PendingReply;
}

/// A call that changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConcurrentCall {
    Read(ToolCall),
    Page(PageRequest),
    Model(ModelRequest),
}

/// Where a call goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Connector(String),
    Model(ModelTier),
}

pub struct PendingReply(Pin<Box<dyn Future<Output = Reply> + Send>>);

/// Hands over a reply from another thread. If it is dropped first, the call was interrupted.
#[derive(Debug)]
pub struct ReplySender(Arc<Mutex<Slot>>);

#[derive(Debug, Default)]
struct Slot {
    reply: Option<Reply>,
    is_closed: bool,
    waker: Option<Waker>,
}

impl ConcurrentCall {
    /// `None` for a write, a preparation or a request to a person.
    pub(crate) fn of(call: Call<'_>) -> Option<Self> {
        match call {
            Call::Tool(call) if !call.write => Some(Self::Read(call.clone())),
            Call::Page(request) => Some(Self::Page(request.clone())),
            Call::Model(request) => Some(Self::Model(request.clone())),
            Call::Tool(_) | Call::Prepare(_) | Call::Person(_) => None,
        }
    }

    pub fn as_call(&self) -> Call<'_> {
        match self {
            Self::Read(call) => Call::Tool(call),
            Self::Page(request) => Call::Page(request),
            Self::Model(request) => Call::Model(request),
        }
    }

    pub fn target(&self) -> Target {
        match self {
            Self::Read(ToolCall { connector, .. }) | Self::Page(PageRequest { connector, .. }) => {
                Target::Connector(connector.clone())
            }
            Self::Model(request) => Target::Model(request.tier),
        }
    }
}

impl PendingReply {
    /// The future is polled while the run waits. If it gives no reply, the call was interrupted.
    pub fn new(reply: impl Future<Output = Option<Reply>> + Send + 'static) -> Self {
        let lost = || Reply::Failed(CallError::Interrupted("the call ended without a reply".into()));
        Self(Box::pin(async move { reply.await.unwrap_or_else(lost) }))
    }

    /// For a call that has been made already.
    pub fn of(reply: Option<Reply>) -> Self {
        Self::new(std::future::ready(reply))
    }

    /// For a call that is made on a thread.
    pub fn channel() -> (ReplySender, Self) {
        let shared = Arc::<Mutex<Slot>>::default();
        let sender = ReplySender(shared.clone());
        let reply = poll_fn(move |context| {
            let mut slot = shared.lock().unwrap_or_else(PoisonError::into_inner);
            if !slot.is_closed {
                slot.waker = Some(context.waker().clone());
                return Poll::Pending;
            }
            Poll::Ready(slot.reply.take())
        });
        (sender, Self::new(reply))
    }

    /// A future does nothing until it is polled, and the run may have a search to make before it waits.
    pub(super) fn begun(mut self) -> Self {
        match self.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(reply) => Self::of(Some(reply)),
            Poll::Pending => self,
        }
    }

    pub(super) fn poll(&mut self, context: &mut Context<'_>) -> Poll<Reply> {
        self.0.as_mut().poll(context)
    }
}

impl fmt::Debug for PendingReply {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("PendingReply")
    }
}

impl ReplySender {
    pub fn send(self, reply: Option<Reply>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).reply = reply;
    }
}

impl Drop for ReplySender {
    fn drop(&mut self) {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slot.is_closed = true;
        let waker = slot.waker.take();
        drop(slot);
        waker.into_iter().for_each(Waker::wake);
    }
}
