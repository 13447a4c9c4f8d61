//! Messages over a server's standard input and output, one to a line.
//!
//! Servers print other things there too, which are skipped. A reply that cannot be read fails its request at once,
//! where skipping it would mean a wait for the timeout.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleClient};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Empty};
use tokio::process::{ChildStdin, ChildStdout};

use super::packing::pack;
use crate::live::sizes::{Sizes, too_large};

pub(super) struct Pipes {
    to_server: AsyncRwTransport<RoleClient, Empty, ChildStdin>,
    from_server: BufReader<ChildStdout>,
    /// Kept here, since `receive` may be dropped in the middle of a line.
    line: Vec<u8>,
    /// There is only ever one request under way.
    request: Option<RequestId>,
    sizes: Sizes,
}

impl Pipes {
    pub(super) fn new(
        input: std::process::ChildStdin,
        output: std::process::ChildStdout,
        sizes: Sizes,
    ) -> io::Result<Self> {
        Ok(Self {
            to_server: AsyncRwTransport::new(tokio::io::empty(), ChildStdin::from_std(input)?),
            from_server: BufReader::with_capacity(64 << 10, ChildStdout::from_std(output)?),
            line: Vec::new(),
            request: None,
            sizes,
        })
    }

    fn failure(&self, cause: String) -> Option<ServerJsonRpcMessage> {
        Some(ServerJsonRpcMessage::error(ErrorData::internal_error(cause, None), self.request.clone()))
    }
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let ClientJsonRpcMessage::Request(request) = &message {
            self.request = Some(request.id.clone());
        }
        self.to_server.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let most_bytes = self.sizes.reply();
            let room = most_bytes.saturating_sub(self.line.len() as u64);
            (&mut self.from_server).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            if line.len() as u64 >= most_bytes {
                return self.failure(too_large("its reply is", most_bytes));
            }
            let line = line.strip_suffix(b"\n")?;
            let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
            let text = str::from_utf8(line).map_err(|_| "it is not UTF-8".to_owned());
            match text.and_then(|text| serde_json::from_str(&pack(text)).map_err(|error| error.to_string())) {
                Ok(message) => return Some(message),
                Err(cause) if is_reply(&String::from_utf8_lossy(line)) => {
                    return self.failure(format!("its reply cannot be read: {cause}"));
                }
                Err(_) => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.to_server.close().await
    }
}

fn is_reply(line: &str) -> bool {
    let has = |key| line.contains(&format!("\"{key}\":"));
    line.starts_with('{') && has("jsonrpc") && has("id") && (has("result") || has("error"))
}
