//! Which server and key a tier gets from the environment, that the key is never shown, and what stops a run before
//! its first step.

use serde_json::{Value, json};

use crate::common::server::{Response, Server};
use crate::common::{Outcome, Project};
use crate::mocks::models::{AGENT, ANSWER, APIS, ASK, Api, KEY, assert_failed, project};

const RUN: [&str; 2] = ["run", "app.py"];

fn lsc(project: &Project, arguments: &[&str], environment: &[(&str, &str)]) -> Outcome {
    let mut command = project.command(arguments);
    let outcome: Outcome = command.env("MODEL_KEY", KEY).envs(environment.iter().copied()).output().unwrap().into();
    assert!(!outcome.screen().contains(KEY), "{}", outcome.screen());
    outcome
}

fn report(project: &Project) -> Value {
    let outcome = lsc(project, &["run", "app.py", "--json"], &[]);
    assert_ne!(outcome.exit, 2, "{}", outcome.screen());
    outcome.json()
}

#[test]
fn an_anthropic_key_alone_serves_all_three_tiers() {
    let api = Api::Anthropic;
    let server = api.serve(vec![api.says(ANSWER); 3]);
    let asks = "a = ask(Verdict, 'Ask A.', model='fast')\n    b = ask(Verdict, 'Ask B.')\n    c = ask(Verdict, 'Ask C.', model='deep')";
    let script =
        ASK.replace("verdict = ask(Verdict, \"Classify it.\")", asks).replace("return verdict", "return [a, b, c]");
    let environment = [("ANTHROPIC_API_KEY", &*format!("{KEY}\n")), ("ANTHROPIC_BASE_URL", &server.url)];
    let outcome = lsc(&project("", &script), &["run", "app.py", "--json"], &environment);
    assert_eq!(outcome.json()["usage"]["cost"].to_string(), "0.00915", "{}", outcome.screen());
    let model_asked =
        |prompt| server.requests().iter().find(|request| request.body.contains(prompt)).unwrap().json()["model"].take();
    assert_eq!(
        ["Ask A.", "Ask B.", "Ask C."].map(model_asked),
        ["claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-5"]
    );
}

#[test]
fn a_key_from_the_environment_goes_only_to_the_server_that_it_is_paired_with() {
    for (api, provider, variable) in [(Api::Anthropic, "anthropic", "ANTHROPIC"), (Api::Chat, "openai", "OPENAI")] {
        let [named, other] = [(); 2].map(|()| Server::start(move |_| api.says(ANSWER)));
        let (key, base) = (format!("{variable}_API_KEY"), format!("{variable}_BASE_URL"));
        for (paired, is_sent) in [("", false), (&*other.url, false), (&*named.url, true)] {
            let config =
                format!("[models.standard]\nprovider = '{provider}'\nmodel = 'gpt-6-sol'\nurl = '{}'", named.url);
            assert_eq!(lsc(&project(&config, ASK), &RUN, &[(&key, KEY), (&base, paired)]).exit, 0);
            assert_eq!(format!("{:?}", named.requests().last().unwrap()).contains(KEY), is_sent);
        }
        assert!(other.requests().is_empty());
    }
}

#[test]
fn what_is_wrong_with_a_tier_is_found_before_the_first_step() {
    let server = Server::start(|_| Response::HangUp);
    let tier = |more: &str| {
        format!("[models.standard]\nprovider = 'openai'\nmodel = 'gpt-6-sol'\n{more}\nurl = '{}'", server.url)
    };
    let configs = [
        tier("api_key = '${NO_SUCH_KEY}'"),
        tier("").replace("gpt-6-sol", "qwen3"),
        tier("price = { input = -1, output = 1 }"),
        tier("max_output_tokens = 0"),
        tier("api = 'chat'").replace("openai", "anthropic"),
    ];
    let screens = configs.map(|config| {
        let outcome = lsc(&project(&config, ASK), &["run", "app.py", "--config", "lsc.toml"], &[]);
        assert_eq!(outcome.exit, 2, "{}", outcome.screen());
        outcome.err
    });
    insta::assert_snapshot!(screens.join("\n"));
    assert!(server.requests().is_empty());
}

#[test]
fn an_agent_calls_tools_asks_a_question_and_goes_on_in_another_process() {
    for api in APIS {
        let calls = [
            ("a", "Files__read_rows", json!({"path": "rates.csv"})),
            ("b", "ask_person", json!({"question": "Which month?"})),
            ("c", "Files__read_rows", json!({"path": "../lsc.toml"})),
            ("d", "Files__delete", json!({})),
        ];
        let server = api.serve([Response::json(200, api.turn("", &calls)), api.says("{}"), api.says(ANSWER)]);
        let project = project(&api.config(&server), AGENT);
        let waiting = report(&project);
        assert_eq!(waiting["request"]["prompt"], "Which month?", "{waiting}");

        let answer = ["answer", waiting["run"].as_str().unwrap(), "--answer", r#"{"text": "March"}"#, "--json"];
        let done = lsc(&project, &answer, &[]).json();
        assert_eq!((&done["value"]["kind"], done["usage"]["cost"].as_f64()), (&json!("usage"), Some(0.009)), "{done}");
        let last = server.requests()[2].json();
        assert!(api.schema(&last).is_object());
        let outcomes: Vec<String> = api.outcomes(&last).iter().map(|(id, text)| format!("{id}: {text}")).collect();
        insta::assert_snapshot!("outcomes", outcomes.join("\n"));

        for file in
            walkdir::WalkDir::new(project.path(".lsc")).into_iter().flatten().filter(|file| file.path().is_file())
        {
            assert!(!String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(KEY));
        }
    }
}

#[test]
fn an_argument_whose_name_the_api_refuses_goes_by_another() {
    let api = Api::Anthropic;
    let call = ("a", "Books__echo", json!({"_filter_2": "Due gt 5", "_filter": "own"}));
    let server = api.serve([Response::json(200, api.turn("", &[call])), api.says(ANSWER)]);
    let config = api.config(&server) + "[connectors.Books]\ncommand = ['python3', 'server.py', 'odata']";
    let project = project(&config, &AGENT.replace("Files.read_rows, Files.list_files", "Books.echo"));
    project.write("server.py", include_str!("../../../lsc-connectors/tests/live/mocks/mcp_server.py"));
    assert_eq!(report(&project)["status"], "done");
    let last = server.requests()[1].json();
    assert_eq!(last["tools"][0]["input_schema"]["required"], json!(["_filter_2"]));
    let received: Value = serde_json::from_str(&api.outcomes(&last)[0].1).unwrap();
    assert_eq!(received["params"]["arguments"], json!({"$filter": "Due gt 5", "_filter": "own"}));
}

#[test]
fn an_answer_that_holds_the_key_is_withheld() {
    for api in APIS {
        let server = api.serve([api.says(&format!("Sent with {KEY}"))]);
        assert_failed(&report(&project(&api.config(&server), ASK)), "ModelError", "withheld");
    }
}
