//! `ask` and `agent`, against servers on this machine that hold to each API's documents.

mod conversations;
mod costs;
mod documents;
mod faults;
mod llama;

use lsc_engine::Launch;
use serde_json::{Value, json};

use crate::common::Project;
use crate::common::server::{Response, Server};
use crate::mocks::models::{self, AGENT, ANSWER, ASK, Api, KEY, assert_failed};

/// The key is written into the config, since a test cannot set a variable of its own process.
fn project(config: &str, script: &str) -> Project {
    models::project(&config.replace("${MODEL_KEY}", KEY), script)
}

fn report(project: &Project) -> Value {
    let report = project.start("app.py", &Launch::default(), None).unwrap();
    assert!(!report.to_string().contains(KEY), "{report}");
    report
}

#[test]
fn a_probe_only_lists_models() {
    let probe = |reply: Response| {
        let server = Server::start(move |_| reply.clone());
        let project = project(&Api::Chat.config(&server), ASK);
        let mut host = lsc_connectors::LiveHost::new(project.config());
        let found = host.probe_model(lsc_vm::ModelTier::Standard).unwrap_or_else(|error| error.to_string());
        let [request] = &server.requests()[..] else { panic!("{found}") };
        assert_eq!((&*request.method, &*request.path), ("GET", "/v1/models"));
        found.replace(&server.url, "URL")
    };
    assert_eq!(probe(Response::json(200, json!({"data": [{"id": "gpt-6-sol"}]}))), "gpt-6-sol at URL");
    assert!(probe(Response::json(200, json!({"data": []}))).ends_with("does not list that model"));
    assert!(probe(Response::text(200, "<html>")).ends_with("did not answer with a list of models"));
    assert!(probe(Response::json(401, json!({"error": KEY}))).contains("URL answered 401: [secret]. Check api_key"));
}
