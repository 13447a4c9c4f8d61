//! Accepts connections, and drops those that stall, so that they cannot use up the server's open files.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::ConnectInfo;
use axum::http::StatusCode;
use futures_util::StreamExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tokio_io_timeout::TimeoutStream;

/// How long a client may take over its headers, or go without sending or taking any of a body. It also ends a
/// connection that is idle.
const STALL: Duration = Duration::from_secs(20);
/// A body has this long, and more for what it has brought, so that a byte now and then does not keep a connection.
const SLOWEST_BODY: Duration = Duration::from_secs(60);
const SLOWEST_BYTES_A_SECOND: usize = 50_000;
/// As a multiple of the largest body.
const MOST_DISCARDED: usize = 4;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// When `stop` comes, it accepts no more, and returns once the requests that are being served have been answered.
pub(crate) async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let (mut stop, (stopping, _), mut has_failed) = (pin!(stop), watch::channel(()), false);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        let failed_before = std::mem::replace(&mut has_failed, accepted.is_err());
        match accepted {
            Ok((stream, peer)) => _ = tokio::spawn(serve_one(stream, peer, router.clone(), stopping.subscribe())),
            Err(_) if failed_before => tokio::time::sleep(ACCEPT_RETRY).await,
            Err(error) => tracing::error!(%error, "a connection could not be accepted"),
        }
    }
    drop(listener);
    stopping.send_replace(());
    stopping.closed().await;
}

async fn serve_one(stream: TcpStream, peer: SocketAddr, router: Router, mut stopping: watch::Receiver<()>) {
    let (mut stream, router) = (TimeoutStream::new(stream), TowerToHyperService::new(router));
    stream.set_write_timeout(Some(STALL));
    let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(STALL)
            .serve_connection(TokioIo::new(Box::pin(stream)), service)
    );
    // An error here is the client's own affair.
    tokio::select! {
        _ = &mut connection => return,
        _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}

/// All of it, if that is at most `most` bytes and comes in time.
pub(super) async fn read_body(body: Body, most: usize) -> Result<Bytes, StatusCode> {
    let (mut chunks, mut bytes, late) = (body.into_data_stream(), Vec::new(), StatusCode::REQUEST_TIMEOUT);
    let (began, mut size) = (Instant::now(), 0);
    // A browser that is cut off while it sends shows no answer, so a body that is too large is still read for a while.
    while size <= most * MOST_DISCARDED {
        let deadline = began + SLOWEST_BODY + Duration::from_secs((size / SLOWEST_BYTES_A_SECOND) as u64);
        let next = timeout_at(deadline.min(Instant::now() + STALL), chunks.next()).await;
        let Some(chunk) = next.map_err(|_| late)?.transpose().map_err(|_| late)? else { break };
        size += chunk.len();
        if size <= most {
            bytes.extend_from_slice(&chunk);
        }
    }
    if size <= most { Ok(bytes.into()) } else { Err(StatusCode::PAYLOAD_TOO_LARGE) }
}
