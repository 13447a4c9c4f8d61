//! `--record`, and what fixtures say when they lack an answer.

use serde_json::{Value, json};

use crate::common::Project;
use crate::{assert_says, ledger, script};

/// All of a report that a replay must repeat.
fn essence(report: &Value) -> Value {
    let statuses: Vec<_> =
        report["steps"].as_array().unwrap().iter().map(|step| [&step["kind"], &step["status"]]).collect();
    json!([report["status"], report["value"], report["log"], report["error"]["kind"], report["usage"], statuses])
}

#[track_caller]
fn assert_replays(project: &Project, original: &Value, options: &str) {
    project.write("lsc.toml", "");
    let replay = project.lsc(format!("run app.py --fixtures recorded.json --json {options}").trim_end());
    assert_eq!(essence(&replay.json()), essence(original), "{}", project.read("recorded.json"));
}

#[test]
fn a_live_run_is_replayed_across_its_pauses() {
    let body = r#"
first = Books.get_total()
narrow = Books.get_total(site="eu")
again = Books.get_total()
go = request_confirm("Post it?")
posted = Books.post(amount=12345678901234567.89)
try:
    Books.crash()
except ConnectorError as e:
    log(str(e))
last = Books.get_total()
if not go:
    Books.account(code="1")
return [first, narrow, again, posted, last, today(), run_started_at()]"#;
    // One of these has another date than UTC, at any hour.
    for zone in ["Pacific/Kiritimati", "Etc/GMT+12"] {
        // The server numbers the calls as they come.
        let project = ledger(&[], "concurrency = 1");
        project.write("lsc.toml", format!("timezone = '{zone}'\n{}", project.read("lsc.toml")));
        project.write("app.py", script(body));
        let waiting = project.lsc("run app.py --allow-updates --yes --json --record early.json").json();
        let early = project.lsc("run app.py --allow-updates --yes --json --fixtures early.json").json();
        assert_eq!(essence(&early), essence(&waiting));

        let id = waiting["run"].as_str().unwrap();
        let done =
            project.lsc(&format!(r#"answer {id} --answer {{"confirm":true}} --json --record recorded.json"#)).json();
        assert_eq!((&done["value"][2], &done["value"][4]), (&json!({"call": 3}), &json!({"call": 6})), "{done}");
        assert_replays(&project, &done, "--allow-updates --yes");
    }
}

#[test]
fn an_interrupted_write_is_replayed() {
    let project = ledger(&[], "");
    project.write("app.py", script("Books.post(act='crash')"));
    let report = project.lsc("run app.py --allow-updates --yes --json --record recorded.json").json();
    assert_eq!(report["error"]["kind"], "WriteInterrupted");
    assert_replays(&project, &report, "--allow-updates --yes");
}

#[test]
fn queries_and_agents_are_replayed() {
    let source = r#"
class Verdict(Shape):
    risk: Enum["low", "high"]

def run():
    open = query(QBO.Bill, select=["Id"], where=[QBO.Bill.Balance > 100, QBO.Bill.Id != "7"])
    few = query(QBO.Bill, select=["Id"], where=[QBO.Bill.Id in ("1", "2", "3")], limit=2)
    more = query(QBO.Bill, select=["Id"], where=[QBO.Bill.Id in ("1", "2", "3")])
    verdict = agent(Verdict, "How risky?", tools=[QBO.get_invoice], steps=5)
    again = ask(Verdict, "And now?")
    return [len(open), few, more, verdict, again]
"#;
    let bills: Vec<_> = (0..2_500).map(|number| json!({"Id": number.to_string(), "Balance": number})).collect();
    let invoice = json!({"answers": [{"when": {"id": "1"}, "result": {"Invoice": {}}}, {"error": "no such invoice"}]});
    let look = |id| json!({"tool": "QBO.get_invoice", "arguments": {"id": id}});
    let fixtures = json!({
        "connectors": {"QBO": {"type": "quickbooks", "objects": {"Bill": bills}, "tools": {"get_invoice": invoice}}},
        "model": [
            {"actions": [look("1"), look("2"), {"question": "Who is the vendor?"}], "cost": 0.25},
            look("1"), {"answer": {"risk": "low"}}, {"text": "High, surely."}, {"text": "```json\n{\"risk\": \"high\"}\n```"},
        ],
        "person": [{"text": "Delta Tooling"}],
    });
    let project = Project::with(&[("app.py", source.into()), ("fixtures.json", fixtures.to_string())]);
    let report = project.lsc("run app.py --fixtures fixtures.json --record recorded.json --json").json();
    assert_eq!((&report["value"][0], &report["usage"]["connector_calls"]), (&json!(2399), &json!(8)), "{report}");
    assert_replays(&project, &report, "");

    // Part of a query must not pass for the whole.
    project.lsc("run app.py --fixtures fixtures.json --record recorded.json --limit connector_calls=1");
    assert_says(&project.lsc("run app.py --fixtures recorded.json"), 1, "has no page 2 for this query of Bill");
}

#[test]
fn a_recording_replaces_only_fixtures() {
    let project = Project::with(&[("app.py", script("return 1"))]);
    assert_says(&project.lsc("run app.py --record app.py"), 2, "it exists, and is not a fixtures file");
    assert_says(&project.lsc("run app.py --record nowhere/a.json"), 2, "its folder does not exist");
    assert_eq!([1, 2].map(|_| project.lsc("run app.py --record a.json").exit), [0, 0]);
}

#[test]
fn a_missing_answer_comes_with_an_entry_that_works() {
    let shape = "class Due(Shape):\n    on: Date\n    kind: Enum['a', 'b']\n    sums: list[float]\n    note: str\n";
    for (step, template) in [
        ("QBO.get_invoice(id='7')", r#"{"connectors": {"QBO": {"tools": {"get_invoice": {"answers": [@]}}}}}"#),
        ("QBO.get_invoice(id='7')", r#"{"connectors": {"QBO": {"tools": {@}}}}"#),
        ("QBO.get_invoice(id='7')", r#"{"connectors": {@}}"#),
        ("query(QBO.Bill, select=['Id'])", r#"{"connectors": {"QBO": {"objects": {@}}}}"#),
        ("ask(Due, 'When?')", r#"{"model": [@]}"#),
    ] {
        let source = format!("{shape}{}", script(&format!("found = {step}\nreturn [found]")));
        let project = Project::with(&[("app.py", &*source), ("lsc.toml", "[connectors.QBO]\ntype = 'quickbooks'")]);
        let run_with = |entry: &str| {
            project.write("fixtures.json", template.replace('@', entry));
            project.lsc("run app.py --fixtures fixtures.json --json").json()
        };
        let error = &run_with("")["error"];
        assert_eq!(error["kind"], "FixtureMissing");
        assert_eq!(
            run_with(error["message"].as_str().unwrap().split_once(": ").unwrap().1)["status"],
            "done",
            "{error}"
        );
    }
}

#[test]
fn a_misspelt_field_does_not_pass_for_no_rows() {
    let bills = json!([{"Id": "1"}, {"Id": "2", "Balance": 5, "MetaData": {"CreateTime": "2027-01-04"}}]);
    let fixtures = json!({"connectors": {"QBO": {"type": "quickbooks", "objects": {"Bill": bills}}}}).to_string();
    for (test, exit, words) in [
        ("Balanse > 0", 1, "Did you mean Balance?"),
        ("MetaData.CreatTime > '2027'", 1, "Did you mean CreateTime?"),
        ("balance > 0", 0, "\"value\":1"),
        ("PrivateNote == None", 0, "\"value\":2"),
    ] {
        let source = script(&format!("rows = query(QBO.Bill, where=[QBO.Bill.{test}])\nreturn len(rows)"));
        let project = Project::with(&[("app.py", &source), ("fixtures.json", &fixtures)]);
        assert_says(&project.lsc("run app.py --fixtures fixtures.json --json"), exit, words);
    }
}
