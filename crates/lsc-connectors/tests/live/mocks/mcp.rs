//! MCP servers: `mcp_server.py`, which is started as a command, and the replies of a server at a url.

use serde_json::{Value, json};

use crate::common::Project;
use crate::common::server::{Request, Response};

pub(crate) type Fault = fn(&Request) -> Response;

/// A project whose connector `Books` is `server.py`, with these arguments and further settings.
pub(crate) fn ledger(modes: &[&str], settings: &str) -> Project {
    let project = Project::with(&[("server.py", include_str!("mcp_server.py"))]);
    configure(&project, modes, settings);
    project
}

pub(crate) fn configure(project: &Project, modes: &[&str], settings: &str) {
    let command = [&["python3", "server.py"], modes].concat();
    project.write("lsc.toml", format!("[connectors.Books]\ncommand = {command:?}\nallow_updates = true\n{settings}\n"));
}

pub(crate) fn script(body: &str) -> String {
    body.lines().fold("def run():\n".into(), |script, line| format!("{script}    {line}\n"))
}

pub(crate) fn result(request: &Request, result: Value) -> Response {
    Response::json(200, json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result}))
}

pub(crate) fn total(request: &Request) -> Response {
    result(request, json!({"content": [], "structuredContent": {"total": 5}}))
}

/// A server of the older era, with the read `total` and the write `post`.
pub(crate) fn serve(request: &Request, call: impl FnOnce(&Request) -> Response) -> Response {
    if request.method != "POST" {
        return Response::text(405, "");
    }
    let read = json!({"name": "total", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
    let info = json!({"name": "ledger", "version": "1"});
    match request.json()["method"].as_str().unwrap() {
        "server/discover" => Response::text(400, "No session"),
        "initialize" => {
            result(request, json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}))
                .with_header("Mcp-Session-Id", "7")
        }
        "tools/list" => result(request, json!({"tools": [read, {"name": "post", "inputSchema": {"type": "object"}}]})),
        "tools/call" => call(request),
        _ => Response::text(202, ""),
    }
}

pub(crate) fn project(url: &str, settings: &str) -> Project {
    Project::with(&[("lsc.toml", format!("[connectors.Books]\nurl = '{url}'\nallow_updates = true\n{settings}"))])
}

pub(crate) fn events(body: &str) -> Response {
    Response::text(200, body).with_header("Content-Type", "text/event-stream")
}
