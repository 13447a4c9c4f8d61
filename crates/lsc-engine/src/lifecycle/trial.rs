//! Tries the reply that a person gives for a settled write, so that a slip in typing it does not end the run.

use lsc_store::RunId;
use lsc_vm::{ErrorKind, JsonText, Outcome, Reply, ToolReply, Turn};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::lifecycle::Caller;
use crate::lifecycle::recovery::Claimed;

impl Engine {
    /// Refuses a reply with which the script would fail before its next call. Nothing is stored or sent. Whatever else
    /// is wrong with the settlement is left for [`Engine::settle`] to say.
    pub(super) fn try_reply(&self, id: &RunId, doubt: Option<u32>, reply: &JsonText) -> Result<(), EngineError> {
        let is_meant = |claimed: &Claimed| doubt.is_none_or(|doubt| doubt == claimed.writer.state.write_attempts);
        let Some(claimed) = Claimed::claim(self, id).ok().filter(is_meant) else { return Ok(()) };
        let mut run = claimed.recover(&mut Caller { name: "", watch: &mut |_| {}, stop: Default::default() })?.run;
        let is_used = run.pending_write().is_some() && run.keeps_result();
        if !is_used || run.reply(Reply::Tool(ToolReply::Data(reply.clone()))).is_err() {
            return Ok(());
        }
        loop {
            match run.advance() {
                Turn::Record(_) => {}
                Turn::Ended(Outcome::Failed(error)) if error.kind != ErrorKind::RunLimit => {
                    return Err(EngineError::UnusableResult { line: error.line, cause: error.message });
                }
                Turn::Call(_) | Turn::Ended(_) => return Ok(()),
            }
        }
    }
}
