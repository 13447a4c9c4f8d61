//! One connector or one model as a host, on any thread. No secret leaves in its replies or its errors.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use lsc_vm::{CallError, Host, JsonText, ModelReply, ModelRequest, Page, PageRequest, Said, ToolCall, ToolReply};

use super::documents::Documents;
use super::secrets::Secrets;
use super::service::Service;
use crate::models::live::Model;

/// A thread, a look ahead and one more commit take about this long.
const QUICK_READ: Duration = Duration::from_millis(3);

pub(crate) struct GuardedService<'a> {
    pub(crate) service: &'a mut dyn Service,
    pub(crate) secrets: &'a Secrets,
    /// Set after each read.
    pub(crate) is_quick: &'a AtomicBool,
}

pub(crate) struct GuardedModel {
    pub(crate) model: Arc<Model>,
    pub(crate) secrets: Secrets,
    pub(crate) documents: Documents,
}

impl GuardedService<'_> {
    fn read<T>(&mut self, read: impl FnOnce(&mut dyn Service) -> T) -> T {
        let began = Instant::now();
        let reply = read(self.service);
        self.is_quick.store(began.elapsed() < QUICK_READ, Ordering::Relaxed);
        reply
    }
}

impl Host for GuardedService<'_> {
    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        let reply = if call.write { self.service.call(call) } else { self.read(|service| service.call(call)) };
        let reply = reply.map_err(|error| self.secrets.redact_error(error))?;
        let found = reply.texts().find_map(|text| self.secrets.found_in(text));
        match found {
            None => Ok(reply),
            Some(cause) if call.write => Ok(ToolReply::Withheld(cause)),
            Some(cause) => Err(CallError::Refused(cause)),
        }
    }

    fn fetch_page(&mut self, request: &PageRequest) -> Result<Page, CallError> {
        let page = self.read(|service| service.page(request)).map_err(|error| self.secrets.redact_error(error))?;
        self.secrets.found_in(page.rows.as_str()).map_or(Ok(page), |cause| Err(CallError::Refused(cause)))
    }
}

impl Host for GuardedModel {
    fn ask_model(&mut self, request: &ModelRequest) -> Result<ModelReply, CallError> {
        match self.model.ask(request, &self.documents).map_err(|error| self.secrets.redact_error(error))? {
            ModelReply { said: Said::Error(cause), cost, raw } => {
                Ok(ModelReply { said: Said::Error(self.secrets.redact(cause)), cost, raw })
            }
            reply => Ok(match self.secrets.found_in(reply.raw.as_ref().map_or("", JsonText::as_str)) {
                Some(cause) => ModelReply { said: Said::Error(cause), raw: None, ..reply },
                None => reply,
            }),
        }
    }
}
