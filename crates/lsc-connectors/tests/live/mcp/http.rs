//! Servers at a url.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{call, run};
use crate::common::server::{Request, Response, Server};
use crate::mocks::mcp::{Fault, events, project, serve, total};

fn error(request: &Request, status: u16, code: i32) -> Response {
    let error = json!({"code": code, "message": "Not now"});
    Response::json(status, json!({"jsonrpc": "2.0", "id": request.json()["id"], "error": error}))
}

fn calls(server: &Server) -> usize {
    server.requests().iter().filter(|request| request.body.contains("tools/call")).count()
}

#[test]
fn a_write_is_sent_once_whatever_comes_back() {
    let faults: [(Fault, &str); 16] = [
        (|_| Response::text(500, "<html>"), "WriteInterrupted"),
        (|_| Response::text(503, "").with_header("Retry-After", "0"), "WriteInterrupted"),
        (|request| error(request, 500, -32602), "WriteInterrupted"),
        (|_| Response::text(307, "").with_header("Location", "/elsewhere"), "WriteInterrupted"),
        (|_| Response::text(303, "").with_header("Location", "/elsewhere"), "WriteInterrupted"),
        (|_| Response::Cut, "WriteInterrupted"),
        (|_| Response::HangUp, "WriteInterrupted"),
        (|_| Response::json(200, "{\"jsonrpc\""), "WriteInterrupted"),
        (|_| events(": working\n\n"), "WriteInterrupted"),
        (|_| events("id: 1\nretry: 1\ndata:\n\n"), "WriteInterrupted"),
        (|request| error(request, 400, -32603), "ConnectorError"),
        (|request| error(request, 200, -32602), "ConnectorError"),
        (|_| Response::text(401, "").with_header("WWW-Authenticate", "Bearer"), "ConnectorError"),
        (|_| Response::text(403, "Forbidden"), "ConnectorError"),
        (|_| Response::text(404, "No such session"), "ConnectorError"),
        (|_| Response::text(429, "").with_header("Retry-After", "0"), "ConnectorError"),
    ];
    for (position, (fault, kind)) in faults.into_iter().enumerate() {
        let server = Server::start(move |request| serve(request, fault));
        let report = run(&project(&server.url, ""), "Books.post()");
        assert_eq!((&report["error"]["kind"], calls(&server)), (&json!(kind), 1), "fault {position}: {report}");
        assert!(!report.to_string().contains("timeout"), "fault {position}: {report}");
        assert!(server.requests().iter().all(|request| request.path == "/"));
    }
}

#[test]
fn numbers_keep_every_digit_as_json_and_as_an_event() {
    let numbers = "[12345678901234567.89,0.1,18446744073709551616,-9223372036854775809]";
    for as_event in [false, true] {
        let echo = move |request: &Request| {
            let (id, body) = (&request.json()["id"], &request.body);
            let reply = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"structuredContent":{body}}}}}"#);
            if as_event { events(&format!("data: {reply}\n\n")) } else { Response::json(200, reply) }
        };
        let server = Server::start(move |request| serve(request, echo));
        let echoed = call(&project(&server.url, ""), &format!("Books.total(of={numbers})")).unwrap();
        assert!(echoed.contains(numbers), "{echoed}");
    }
}

#[test]
fn a_server_that_fails_on_discovery_is_spoken_to_in_the_older_way() {
    let faults: [Fault; 3] =
        [|_| Response::text(500, "<html>"), |_| Response::text(501, ""), |request| error(request, 500, -32603)];
    for fault in faults {
        let server = Server::start(move |request| match request.body.contains("server/discover") {
            true => fault(request),
            false => serve(request, total),
        });
        assert_eq!(call(&project(&server.url, ""), "Books.total()").unwrap(), r#"{"total":5}"#);
    }
}

#[test]
fn the_call_after_a_throttled_write_waits_as_the_server_asked() {
    let mut opens_at = None;
    let server = Server::start(move |request| {
        serve(request, |call| match *opens_at.get_or_insert(Instant::now() + Duration::from_secs(1)) {
            moment if Instant::now() < moment => Response::text(429, "").with_header("Retry-After", "1"),
            _ => total(call),
        })
    });
    let body = "try:\n    Books.post(n=1)\nexcept ConnectorError:\n    log('throttled')\nBooks.post(n=2)";
    let report = run(&project(&server.url, ""), body);
    assert_eq!(
        (&report["status"], &report["log"][0]["message"], calls(&server)),
        (&json!("done"), &json!("throttled"), 2)
    );
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::start(|request| serve(request, |_| Response::Silence));
    let error = call(&project(&server.url, "timeout = 0.5"), "Books.total()").unwrap_err();
    assert!(error.contains("no reply came within 0.5 seconds"), "{error}");
}

#[test]
fn a_read_is_repeated_only_when_the_server_asks_for_that() {
    let faults: [(Fault, usize); 6] = [
        (|_| Response::text(429, "").with_header("Retry-After", "0"), 9),
        (|request| error(request, 429, -32000).with_header("Retry-After", "0"), 9),
        (|_| Response::text(503, "").with_header("Retry-After", "0"), 4),
        (|_| Response::text(404, "No such session"), 2),
        (|_| Response::text(429, "").with_header("Retry-After", "86400"), 1),
        (|_| Response::text(500, ""), 1),
    ];
    for (fault, attempts) in faults {
        let server = Server::start(move |request| serve(request, fault));
        assert_eq!((call(&project(&server.url, ""), "Books.total()").is_err(), calls(&server)), (true, attempts));

        let mut answers = [fault].into_iter();
        let server = Server::start(move |request| serve(request, |call| answers.next().unwrap_or(total)(call)));
        assert_eq!(call(&project(&server.url, ""), "Books.total()").is_err(), attempts == 1);
    }
}

#[test]
fn a_large_reply_comes_as_json_or_as_an_event() {
    for as_event in [false, true] {
        let large = move |request: &Request| {
            let text = "x".repeat(4_500_000);
            let result = json!({"content": [], "structuredContent": {"parts": [&text, &text, &text, &text]}});
            let reply = json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result});
            if as_event { events(&format!("data: {reply}\n\n")) } else { Response::json(200, reply) }
        };
        let server = Server::start(move |request| serve(request, large));
        let report = run(&project(&server.url, ""), "reply = Books.total()\nreturn len(reply.parts)");
        assert_eq!(report["value"], 4, "{report}");
    }
}
