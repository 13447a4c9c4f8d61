//! The MCP project's own servers.

use serde_json::json;

use crate::common::Project;
use crate::{assert_says, run, script};

fn service(variable: &str) -> String {
    std::env::var(variable).expect("run this test under .ci/services")
}

fn connector(program: &str, arguments: &[&str], settings: &str) -> Project {
    let program = format!("{}/{program}", service("LSC_TEST_MCP_FOLDER"));
    let command = [&[program.as_str()], arguments].concat();
    Project::with(&[("lsc.toml", format!("[connectors.Real]\ncommand = {command:?}\n{settings}"))])
}

fn at_url(variable: &str, settings: &str) -> Project {
    Project::with(&[("lsc.toml", format!("[connectors.Real]\nurl = '{}'\n{settings}", service(variable)))])
}

#[test]
#[ignore = "needs .ci/services"]
fn the_memory_server_is_changed_only_by_a_real_run() {
    let project = connector("node_modules/.bin/mcp-server-memory", &[], "allow_updates = true");
    let env = format!("\nenv = {{ MEMORY_FILE_PATH = {:?} }}", project.path("memory.jsonl"));
    project.write("lsc.toml", project.read("lsc.toml") + &env);
    let body = "Real.create_entities(entities=[{'name': 'Delta Tooling', 'entityType': 'vendor', 'observations': []}])\n\
                graph = Real.read_graph()\nreturn [entity.name for entity in graph.entities]";
    project.write("app.py", script(body));
    assert_eq!(project.lsc("run app.py --json").json()["status"], "invalid");
    assert_eq!(project.lsc("run app.py --dry-run --json").json()["value"], json!([]));
    assert_eq!(run(&project, body)["value"], json!(["Delta Tooling"]));
    assert_eq!([project.lsc("lock").exit, project.lsc("lock --check").exit], [0, 0]);
}

#[test]
#[ignore = "needs .ci/services"]
fn the_filesystem_server_reads_and_refuses() {
    let project = connector("node_modules/.bin/mcp-server-filesystem", &["."], "");
    project.write("note.txt", "Paid in full");
    assert_eq!(project.lsc("call Real.read_text_file path=note.txt --json").json(), json!({"content": "Paid in full"}));
    project.write("bills.json", "\u{FEFF}[{\"id\": 1}]\r\n");
    assert_eq!(project.lsc("call Real.read_text_file path=bills.json --json").json(), json!([{"id": 1}]));
    assert_says(&project.lsc("call Real.read_text_file path=missing.txt"), 1, "no such file");
    assert_says(&project.lsc("call Real.write_file path=note.txt content=x"), 2, "only reads");
}

#[test]
#[ignore = "needs .ci/services"]
fn the_everything_server_works_over_both_transports() {
    let stdio = connector("node_modules/.bin/mcp-server-everything", &["stdio"], "timeout = 3");
    for project in [stdio, at_url("LSC_TEST_MCP_EVERYTHING_URL", "timeout = 3")] {
        assert_says(&project.lsc("doctor"), 0, "MCP 2025-11-25");
        assert_says(&project.lsc("call Real.get_sum a=1.5 b=2"), 0, "is 3.5");
        assert_says(&project.lsc("call Real.get_tiny_image"), 0, "image");
        assert_says(&project.lsc("call Real.get_annotated_message messageType=success"), 0, "success");
        assert!(project.lsc("call Real.get_structured_content location=Chicago --json").json()["humidity"].is_number());
        // Its progress must not keep the call alive.
        let endless = "call Real.trigger_long_running_operation duration=60 steps=120";
        assert_says(&project.lsc(endless), 1, "no reply came within 3 seconds");
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn the_newer_protocol_works_over_both_transports() {
    let time = connector("python/bin/mcp-server-time", &[], "");
    assert_says(&time.lsc("doctor"), 0, "MCP 2026-07-28, 2 tools");
    let convert = "call Real.convert_time source_timezone=UTC time=09:00 target_timezone=Asia/Tokyo --json";
    assert_eq!(time.lsc(convert).json()["time_difference"], "+9.0h");
    assert_says(&time.lsc("call Real.get_current_time timezone=Nowhere"), 1, "Nowhere");

    let sdk = at_url("LSC_TEST_MCP_SDK_URL", "reads = ['add']");
    assert_says(&sdk.lsc("doctor"), 0, "MCP 2026-07-28, 1 tool");
    assert_eq!(sdk.lsc("call Real.add a=9007199254740993 b=2 --json").out, "{\"result\":9007199254740995}\n");
}

/// `call` gives as many rows as `count` says, and each row has its position as its `id`.
fn assert_gives_rows(project: &Project, call: &str) {
    let body = format!(
        "found = []\nfor count in range(3):\n    reply = Real.{call}\n    \
         found.append([row.id for row in extract_rows(reply)])\nreturn found"
    );
    let report = run(project, &body);
    assert_eq!(report["value"], json!([[], ["0"], ["0", "1"]]), "{call}: {report}");
}

#[test]
#[ignore = "needs .ci/services"]
fn servers_on_both_libraries_give_none_one_and_many_rows_alike() {
    let settings = "reads = ['*']\nwrites = ['post']\nallow_updates = true";
    let on_python = |program| {
        let project = connector(program, &["server.py"], settings);
        project.write("server.py", include_str!("python_sdk.py"));
        (project, &["typed", "list_bills", "dumped", "printed", "table", "lines"][..])
    };
    let modules = format!("{}/node_modules", service("LSC_TEST_MCP_FOLDER"));
    let config =
        format!("[connectors.Real]\ncommand = ['node', 'server.cjs']\nenv.NODE_PATH = {modules:?}\n{settings}");
    let on_node = Project::with(&[("lsc.toml", &*config), ("server.cjs", include_str!("typescript_sdk.cjs"))]);
    let on_node = (on_node, &["typed", "list_bills", "dumped", "counted", "lines"][..]);
    for (project, tools) in [on_python("python/bin/python"), on_python("python1/bin/python"), on_node] {
        tools.iter().for_each(|tool| assert_gives_rows(&project, &format!("{tool}(count=count)")));
        assert_eq!(run(&project, "Real.post()")["error"]["kind"], "ConnectorError");
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn the_sqlite_server_gives_rows_and_refuses() {
    let settings = "reads = ['read_query']\nallow_updates = true";
    let project = connector("python1/bin/mcp-server-sqlite", &["--db-path", "books.db"], settings);
    let insert = r#"Real.write_query(query="insert into bills values ('0', 'O''Neil', 0.1), ('1', null, 2)")"#;
    let create = format!("Real.create_table(query='create table bills (id text unique, vendor, amount)')\n{insert}");
    assert_eq!(run(&project, &create)["status"], "done");
    assert_gives_rows(&project, "read_query(query=f'select * from bills limit {count}')");
    let rows = run(&project, "rows = Real.read_query(query='select vendor, amount from bills')\nreturn rows");
    assert_eq!(rows["value"], json!([{"vendor": "O'Neil", "amount": 0.1}, {"vendor": null, "amount": 2}]));
    let clash = &*insert.replace("0.1", "0.2");
    for (failing, words) in [(clash, "UNIQUE constraint"), ("Real.read_query(query='select nope')", "no such column")] {
        let error = &run(&project, failing)["error"];
        assert!(error["kind"] == "ConnectorError" && error["message"].to_string().contains(words), "{error}");
    }
}
