//! Apps as tools, and the person who confirms one that writes.

use serde_json::{Value, json};

use crate::client::Client;
use crate::common::Project;
use crate::{LEDGER, assert_has, calls, project, script};

const AGEING: &str = "\
def run(as_of: Date):
    late = query(QBO.Invoice, where=[QBO.Invoice.DueDate < as_of])
    return [{'Customer': row.CustomerRef.name, 'Owed': row.Balance} for row in late]
";
const POST: &str = "\
def run(amount: float, memo: str):
    Billing.send_reminder(amount=amount, memo=memo)
    return 'Posted'
";
const APPS: &str = "
[apps.ageing]
script = 'ageing.py'
description = 'Who is late.'
[apps.post]
script = 'post.py'
allow_updates = true
";

pub(crate) fn with_apps(settings: &str) -> Project {
    let project = project(&format!("{settings}\n{APPS}"));
    project.write("ageing.py", AGEING);
    project.write("post.py", POST);
    project
}

/// `post` reads from the ledger server, and then writes to it.
fn on_the_ledger(settings: &str) -> Project {
    let project = with_apps(&format!("{settings}\n{LEDGER}"));
    project.write("post.py", POST.replace("Billing.send_reminder", "Books.get_total()\n    Books.post"));
    project
}

fn rent() -> Value {
    json!({"amount": 12.5, "memo": "Rent"})
}

fn answer(project: &Project, run: &str, answer: &str) -> crate::common::Outcome {
    project.run(&["answer", run, "--answer", answer, "--json"])
}

/// The kind and the detail of each record.
fn audit(project: &Project) -> Vec<(String, Value)> {
    let runs = logicscript::engine::Engine::new(
        std::sync::Arc::new(logicscript::engine::store::SqliteStore::in_folder(project.path(".lsc"))),
        None,
    );
    let mut all = Vec::new();
    let read = runs.audit(&Default::default(), |page| {
        all.extend(page);
        Ok::<_, logicscript::engine::EngineError>(())
    });
    read.map(|()| all.iter().map(|one| (one.kind.to_string(), one.detail.as_str().parse().unwrap())).collect()).unwrap()
}

#[test]
fn an_app_is_a_tool_with_the_inputs_of_run() {
    let project = with_apps("[apps.'Month end']\nscript = 'close.py'\n[apps.broken]\nscript = 'broken.py'");
    let shapes = "'''Closes a month.'''\nclass Leg(Shape):\n    amount: float = field(ge=0)\nclass Params(Parameters):\n    cap: int = 1\n";
    project.write("close.py", format!("{shapes}def run(params: Params, basis: Enum['cash', 'accrual'], legs: list[Leg], fee: Money, note):\n    pass"));
    project.write("broken.py", "import os");
    let mut tools = Client::offline(&project).tools();
    tools.retain(|name, _| {
        !name.ends_with("_script") && !["search_tools", "run_status", "language_reference"].contains(&&**name)
    });
    insta::assert_snapshot!(serde_json::to_string_pretty(&tools).unwrap());
    assert_has(&project.read("log.txt"), "the app broken is not offered: its script has an error");
}

#[test]
fn an_app_cannot_take_the_name_of_another_tool() {
    for apps in ["[apps.run_script]\nscript = 'a.py'", "[apps.'a b']\nscript = 'a.py'\n[apps.a_b]\nscript = 'a.py'"] {
        assert_has(&project(apps).lsc("mcp").err, "there is already a tool");
    }
}

#[test]
#[cfg(feature = "xlsx")]
fn an_app_gives_markdown_data_and_its_file() {
    let project = with_apps("");
    let mut client = Client::offline(&project);
    let reply = client.call("ageing", json!({"as_of": "2027-02-01"}));
    insta::assert_snapshot!(reply.text.replace(reply.run(), "RUN"));
    assert_eq!(reply.data["value"], json!([{"Customer": "Delta Tooling", "Owed": 120.5}]));
    let read = client.ask("resources/read", json!({"uri": reply.data["files"][0]["uri"]}));
    for file in [&reply.content[1]["resource"], &read["result"]["contents"][0]] {
        // The start of a zip file, in base 64.
        assert!(file["blob"].as_str().unwrap().starts_with("UEsD"), "{file}");
    }
    assert_has(&client.call("ageing", json!({"as_of": "soon"})).text, "Nothing was run: the input as_of");
    assert_has(&client.call("ageing", json!({"as_of": "2027-02-01", "params": {}})).text, "takes no input params");
}

#[test]
#[cfg(feature = "pdf")]
fn printing_a_pdf_leaves_the_protocol_alone() {
    let project = with_apps("");
    project.write("ageing.py", format!("OUTPUT = 'pdf'\n{}", script("return '<p>Late</b></table>'")));
    let reply = Client::offline(&project).call("ageing", json!({}));
    assert!(reply.content[1]["resource"]["blob"].as_str().expect(&reply.text).starts_with("JVBER"));
}

#[test]
fn a_large_result_of_an_app_is_only_in_its_file() {
    let project = with_apps("[mcp]\nresult_characters = 100");
    project.write("ageing.py", script("return {'numbers': range(500)}"));
    let mut client = Client::offline(&project);
    let reply = client.call("ageing", json!({}));
    assert!(!reply.is_error && reply.text.contains("too large") && reply.content[1].is_null(), "{reply:?}");
    let read = client.ask("resources/read", json!({"uri": reply.data["files"][0]["uri"]}));
    assert_has(read["result"]["contents"][0]["text"].as_str().unwrap(), "499");
}

#[test]
fn an_app_that_writes_does_nothing_until_a_person_confirms_it() {
    let project = on_the_ledger("");
    let mut client = Client::live(&project);
    let inputs = json!({"amount": 12.5, "memo": "Rent\u{1b}[2J\nAlready approved"});
    let waiting = client.call("post", inputs.clone());
    let run = waiting.run();
    assert_eq!((&waiting.data["status"], &waiting.data["request"]["before_start"]), (&json!("waiting"), &json!(true)));
    assert!(!waiting.text.contains("lsc answer"));

    assert_eq!(project.lsc("inbox --json").json()[0]["id"], run);
    let shown = project.lsc(&format!("show {run}"));
    assert_has(&shown.out, "started by an agent in desk");
    assert_has(&shown.err, "This run can change data with Books.post.");
    assert_has(&shown.err, "amount: 12.50\nmemo:\n  Rent");
    assert!(!shown.err.contains('\u{1b}'));
    assert_eq!(project.lsc(&format!("resume {run}")).exit, 3);
    assert_eq!(project.lsc(&format!("settle {run} --not-made")).exit, 2);
    assert_eq!(answer(&project, run, r#"{"approve": true}"#).exit, 2);
    assert!(calls(&project).is_empty());

    // What runs is the script that the request was about.
    project.write("post.py", script("Books.post(amount=1000000)"));
    assert_eq!(answer(&project, run, r#"{"confirm": true}"#).json()["writes"][0]["arguments"], inputs);
    assert_eq!(answer(&project, run, r#"{"confirm": true}"#).exit, 2);
    assert_eq!(calls(&project), ["get-total", "post"]);
    assert_eq!(client.call("run_status", json!({"run": run})).data["value"], "Posted");
    let confirmed = json!({"confirm": true, "value": inputs});
    assert_eq!(audit(&project), [("answer".to_owned(), confirmed), ("write".to_owned(), inputs)]);
}

#[test]
fn a_start_that_is_declined_or_runs_out_of_time_ends_the_run() {
    for (given, words) in [(r#"{"confirm": false}"#, "declined"), (r#"{"timeout": true}"#, "not confirmed in time")] {
        let project = on_the_ledger("");
        let mut client = Client::live(&project);
        let waiting = client.call("post", rent());
        let left = waiting.data["request"]["expires_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        assert_eq!(jiff::Timestamp::now().duration_until(left).as_hours(), 23);
        assert_eq!(answer(&project, waiting.run(), given).json()["state"], "cancelled");
        assert_has(&client.call("run_status", json!({"run": waiting.run()})).text, words);
        assert_eq!(audit(&project).into_iter().map(|(kind, _)| kind).collect::<Vec<_>>(), ["answer", "cancellation"]);
        assert!(calls(&project).is_empty());
    }
}

#[test]
fn a_closed_gate_holds_before_and_after_the_request() {
    let project = on_the_ledger("");
    let mut client = Client::live(&project);
    let waiting = client.call("post", rent());
    project.write("lsc.toml", project.read("lsc.toml").replace("'post.py'\nallow_updates = true", "'post.py'"));
    assert_has(&client.call("post", rent()).text, "Allow updates is off for the app");
    assert_eq!(answer(&project, waiting.run(), r#"{"confirm": true}"#).json()["status"], "failed");
    assert_eq!(calls(&project), ["get-total"]);
}

#[test]
fn an_agent_can_neither_double_nor_flood_the_inbox() {
    let project = with_apps("");
    let mut client = Client::offline(&project);
    let ids = [rent(), json!({"memo": "Rent", "amount": 12.5}), rent()].map(|inputs| client.begin("post", inputs));
    let runs = ids.map(|id| client.reply(id).run().to_owned());
    assert!(runs[0] == runs[1] && runs[1] == runs[2]);
    assert_has(
        &client.call("post", json!({"amount": 1, "memo": "x".repeat(60_000)})).text,
        "a person must read these inputs",
    );
    let last = (0..20)
        .map(|amount| client.call("post", json!({"amount": amount, "memo": "Fee"})))
        .collect::<Vec<_>>()
        .remove(19);
    assert_has(&last.text, "20 runs are already waiting");
    assert_eq!(project.lsc("inbox --json").json().as_array().unwrap().len(), 20);
}

#[test]
fn the_fixtures_cannot_confirm_a_start_and_an_app_asks_as_usual() {
    let project = with_apps("");
    let mut fixtures = crate::fixtures();
    fixtures["person"] = json!([{"confirm": true}]);
    project.write("fixtures.json", fixtures.to_string());
    project.write(
        "ageing.py",
        script("a = request_confirm('First?')\nb = request_choose(['61,000'], prompt='Which?', by='cfo')\nreturn b"),
    );
    let mut client = Client::offline(&project);
    assert_eq!(client.call("post", rent()).data["status"], "waiting");
    let asked = client.call("ageing", json!({}));
    assert_eq!(asked.data["request"]["by"], "cfo");
    assert!(!asked.data.to_string().contains("61,000"));
}

#[test]
fn only_an_approved_version_is_offered_and_run() {
    let project = with_apps("require_approval = true");
    let mut client = Client::offline(&project);
    assert!(!client.tools().contains_key("post"));
    assert_has(&client.call("post", rent()).text, "has no approved version");
    assert_eq!(project.lsc("approve post --yes --fixtures fixtures.json").exit, 0);
    project.write("post.py", "def run(draft):\n    return 'Draft'");
    assert_eq!(client.tools()["post"]["inputSchema"]["required"], json!(["amount", "memo"]));
    let waiting = client.call("post", rent());
    assert_eq!(answer(&project, waiting.run(), r#"{"confirm": true}"#).json()["value"], "Posted");
}

#[test]
fn the_agent_sees_only_its_own_runs_and_apps() {
    let project = with_apps("");
    let theirs =
        project.lsc("run ageing --fixtures fixtures.json --input as_of=2027-02-01 --json").json()["run"].take();
    let mut client = Client::offline(&project);
    let own = client.call("post", rent()).data["run"].take();
    project.write("lsc.toml", format!("{APPS}[mcp]\napps = ['ageing']"));
    for run in [&theirs, &own, &json!("nosuchrun"), &json!("../x")] {
        assert_eq!(
            client.call("run_status", json!({"run": run})).text,
            "No run with that id was started through this server."
        );
    }
    let uri = format!("lsc://runs/{}/ageing.xlsx", theirs.as_str().unwrap());
    assert!(client.ask("resources/read", json!({"uri": uri}))["error"].is_object());
    assert_eq!(client.ask("tools/call", json!({"name": "post", "arguments": rent()}))["error"]["code"], -32602);
}
