//! Servers at a url.

use serde_json::{Value, json};

use crate::assert_says;
use crate::common::Outcome;
use crate::common::server::{Request, Response, Server};
use crate::mocks::{Fault, events, project, result, serve, total};

#[test]
fn fields_that_servers_leave_out_have_defaults() {
    for (is_modern, as_event) in [(false, false), (false, true), (true, false), (true, true)] {
        let server = Server::start(move |request| {
            let method = if request.method == "POST" { request.json()["method"].take() } else { Value::Null };
            let sparse = match method.as_str() {
                Some("server/discover") if is_modern => json!({"supportedVersions": ["2026-07-28"]}),
                Some("initialize") => {
                    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "ledger"}})
                }
                Some("tools/list") => json!({"tools": [{"name": "total"}]}),
                _ => return serve(request, total),
            };
            let reply = json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": sparse});
            if as_event { events(&format!("data: {reply}\n\n")) } else { Response::json(200, reply) }
        });
        let words = if is_modern { "MCP 2026-07-28, 1 tool" } else { "ledger, MCP 2025-11-25, 1 tool" };
        assert_says(&project(&server.url, "").lsc("doctor"), 0, words);
    }
}

#[test]
fn a_malformed_tool_spoils_no_other_and_is_no_read() {
    for as_event in [false, true] {
        let server = Server::start(move |request| {
            if !request.body.contains("tools/list") {
                return serve(request, total);
            }
            let tools = json!([
                {"name": "total", "description": 7, "inputSchema": "none", "annotations": {"readOnlyHint": true}},
                {"name": "post", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": "true"}},
                {"title": "No name"},
                null,
            ]);
            let reply = json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": {"tools": tools}});
            if as_event { events(&format!("data: {reply}\n\n")) } else { Response::json(200, reply) }
        });
        let project = project(&server.url, "");
        assert_says(&project.lsc("call Books.total --json"), 0, r#"{"total":5}"#);
        assert_says(&project.lsc("call Books.post"), 2, "may change data");
    }
}

#[test]
fn credentials_are_sent_and_never_shown() {
    let echo = |request: &Request| {
        let seen = [request.header("authorization"), request.header("x-api-key"), request.header("x-company")];
        let text = json!([seen, request.path, request.query]).to_string();
        result(request, json!({"content": [{"type": "text", "text": text}], "isError": true}))
    };
    let server = Server::start(move |request| serve(request, echo));
    let settings = "token = '${A}'\nheaders = { X-Api-Key = '${B}', X-Company = '${C}' }\npublic = ['C']";
    let project = project(&format!("{}/s/${{D}}/mcp?site=northwind&key=${{E}}", server.url), settings);
    let values = ["first-secret", "second-secret", "91303579922", "Zk3pQ9rT7vW2xY5bN8mC4dF6", "third-secret"];
    let mut call = project.command(&["call", "Books.total", "--json"]);
    let outcome = Outcome::from(call.envs(["A", "B", "C", "D", "E"].into_iter().zip(values)).output().unwrap());
    let query = json!({"key": "[secret]", "site": "northwind"});
    let said = json!([["Bearer [secret]", "[secret]", "91303579922"], "/s/[secret]/mcp", query]);
    assert_says(&outcome, 1, &said.to_string());
    assert!(server.requests().iter().all(|request| request.header("authorization") == "Bearer first-secret"));
}

#[test]
fn plain_http_carries_no_secret_off_this_machine() {
    // This address does not count as loopback, and yet would reach the server.
    let server = Server::start(|request| serve(request, total));
    let url = server.url.replace("127.0.0.1", "0.0.0.0");
    for (rest, settings) in
        [("", "token = 'first-secret'"), ("", "headers = { X-Id = 'a' }"), ("?key=first-secret", "")]
    {
        let project = project(&format!("{url}/mcp{rest}"), settings);
        let outcome = project.command(&["tools"]).env("NO_PROXY", "*").output().unwrap().into();
        assert_says(&outcome, 2, "plain http would carry a secret to 0.0.0.0 unencrypted");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn an_address_that_is_no_mcp_server_is_explained() {
    let faults: [(Fault, &str); 4] = [
        (|_| Response::text(404, "Not found"), "the server answered 404 Not Found"),
        (|_| Response::text(200, "<html>").with_header("Content-Type", "text/html"), "not one that MCP allows"),
        (|_| Response::text(307, "").with_header("Location", "/mcp/"), "url must be the final address"),
        (|_| Response::text(401, ""), "does not accept the token"),
    ];
    for (fault, words) in faults {
        let server = Server::start(fault);
        assert_says(&project(&server.url, "token = 'first-secret'").lsc("tools"), 2, words);
    }
}
