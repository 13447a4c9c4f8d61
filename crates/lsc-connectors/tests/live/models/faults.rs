//! Replies that hold no answer, and which of them are worth another try.

use serde_json::{Value, json};

use super::{ANSWER, ASK, KEY, assert_failed, project, report};
use crate::common::server::Response;
use crate::mocks::models::{APIS, Api, event_stream, events};

fn error(status: u16, message: &str) -> Response {
    Response::json(status, json!({"error": {"message": message}}))
}

fn changed(api: Api, changes: Value) -> Response {
    let mut turn = api.turn(ANSWER, &[]);
    for (pointer, value) in changes.as_object().unwrap() {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        turn.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    Response::json(200, turn)
}

#[test]
fn an_answer_that_was_stopped_is_not_read_but_is_paid_for() {
    let incomplete = |reason| json!({"/status": "incomplete", "/incomplete_details": {"reason": reason}});
    let stops = [
        (Api::Anthropic, json!({"/stop_reason": "max_tokens"}), "raise max_output_tokens under [models.standard]"),
        (Api::Anthropic, json!({"/stop_reason": "refusal"}), "declined"),
        (Api::Anthropic, json!({"/stop_reason": "model_context_window_exceeded"}), "more than it can hold"),
        (Api::Chat, json!({"/choices/0/finish_reason": "length"}), "cut off at 32000 tokens"),
        (Api::Chat, json!({"/choices/0/finish_reason": "content_filter"}), "content filter"),
        (Api::Chat, json!({"/choices/0/message/refusal": "Not that."}), "declined to answer. Not that."),
        (Api::Chat, json!({"/choices": [], "/error": {"message": "Upstream is down"}}), "Upstream is down"),
        (Api::Responses, incomplete("max_output_tokens"), "cut off"),
        (Api::Responses, incomplete("content_filter"), "content filter"),
        (Api::Responses, incomplete("reasoning_deadline_exceeded"), "stopped early"),
        (Api::Responses, json!({"/status": "failed", "/error": {"message": format!("Bad {KEY}")}}), "Bad [secret]"),
        (Api::Responses, json!({"/output/2/content": [{"type": "refusal", "refusal": "Not that."}]}), "Not that."),
    ];
    for (api, changes, words) in stops {
        let server = api.serve([changed(api, changes)]);
        let report = report(&project(&api.config(&server), ASK));
        assert_failed(&report, "ModelError", words);
        assert_eq!(report["usage"]["cost"].as_f64(), Some(0.003));
    }
}

#[test]
fn a_stop_reason_that_is_not_known_is_tolerated() {
    for (api, place) in APIS.into_iter().zip(["/stop_reason", "/choices/0/finish_reason", "/status"]) {
        let server = api.serve([changed(api, json!({place: "something_new"}))]);
        assert_eq!(report(&project(&api.config(&server), ASK))["value"]["kind"], "usage");
    }
}

#[test]
fn passing_trouble_is_tried_again_within_one_ai_call() {
    let now = ("retry-after", "0");
    let troubles = [
        (408, now),
        (409, now),
        (429, ("retry-after-ms", "1")),
        (429, ("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")),
        (500, now),
        (529, ("x-none", "backs off")),
        (400, ("x-should-retry", "true")),
    ];
    for (api, (status, (name, value))) in APIS.into_iter().cycle().zip(troubles) {
        let server = api.serve([error(status, "Busy").with_header(name, value), api.says(ANSWER)]);
        let report = report(&project(&api.config(&server), ASK));
        assert_eq!(
            (&report["status"], &report["usage"]["ai_calls"]),
            (&json!("done"), &json!(1)),
            "{status}: {report}"
        );
    }
}

#[test]
fn lasting_trouble_fails_the_step_with_the_servers_words() {
    let quota = json!({"error": {"message": "Out of credit", "code": "insufficient_quota"}});
    let troubles = [
        (error(529, "Overloaded").with_header("retry-after", "0"), 4, "answered 529: Overloaded."),
        (error(429, "Slow down").with_header("retry-after", "0"), 9, "answered 429: Slow down."),
        (error(500, "Broken").with_header("x-should-retry", "false"), 1, "Broken"),
        (error(429, "Slow down").with_header("retry-after", "3600"), 1, "a wait of 60 minutes"),
        (error(429, "You have reached your monthly limit."), 1, "monthly limit"),
        (Response::json(429, quota), 1, "Out of credit"),
        (error(400, "The request exceeds the context size"), 1, "exceeds the context size"),
        (error(401, &format!("Wrong key {KEY}")), 1, "Wrong key [secret]. Check api_key under [models.standard]"),
        (Response::text(404, "<html>"), 1, "answered 404. Check the model's name"),
        (Response::text(307, "").with_header("location", "/elsewhere"), 1, "redirect is not followed"),
    ];
    for (api, (trouble, tries, words)) in APIS.into_iter().cycle().zip(troubles) {
        let server = api.serve(vec![trouble; 9]);
        let report = report(&project(&api.config(&server), ASK));
        assert_failed(&report, "ModelError", words);
        assert_eq!((server.requests().len(), report["usage"]["cost"].as_f64()), (tries, Some(0.0)), "{words}");
    }
}

#[test]
fn a_call_with_no_readable_reply_is_not_repeated_and_is_not_free() {
    let troubles = [
        (Response::Silence, "no reply came within 2 seconds"),
        (Response::Cut, "cut off"),
        (Response::HangUp, "connection broke"),
        (Response::text(200, "<html>Sign in</html>"), "holds no answer"),
    ];
    for (api, (trouble, words)) in APIS.into_iter().cycle().zip(troubles) {
        let more = if matches!(trouble, Response::Silence) { "timeout = 2" } else { "" };
        let server = api.serve([trouble]);
        let report = report(&project(&(api.config(&server) + more), ASK));
        assert_failed(&report, "ModelError", words);
        assert!(server.requests().len() <= 1 && report["usage"]["cost"].as_f64().unwrap() > 0.0, "{report}");
    }
}

#[test]
fn a_stream_that_fails_is_paid_for_and_is_tried_again_only_if_it_had_not_begun() {
    let api = Api::Anthropic;
    let whole = events(&api.turn(ANSWER, &[]));
    let overloaded = [json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})];
    let server = api.serve([event_stream(&[&whole[..1], &overloaded].concat()), api.says(ANSWER)]);
    assert_eq!(report(&project(&api.config(&server), ASK))["value"]["kind"], "usage");

    // All of the answer has come, but not the reason why it stopped.
    let begun = &whole[..whole.len() - 2];
    for (ending, words) in [(&overloaded[..], "Overloaded"), (&[], "ended before the answer did")] {
        let server = api.serve([event_stream(&[begun, ending].concat()), api.says(ANSWER)]);
        let report = report(&project(&api.config(&server), ASK));
        assert_failed(&report, "ModelError", words);
        assert!(report["usage"]["cost"].as_f64().unwrap() > 0.003, "{report}");
    }
}

#[test]
fn a_schema_that_the_server_refuses_is_only_described_from_then_on() {
    let script = ASK.replace("    verdict =", "    first = ask(Verdict, 'Guess.')\n    verdict =");
    let objections =
        ["The compiled grammar is too large", "Invalid schema for response_format 'answer'", "Invalid schema"];
    for (api, objection) in APIS.into_iter().zip(objections) {
        let server = api.serve([error(400, objection), api.says(ANSWER), api.says(ANSWER)]);
        let serial = api.config(&server) + "\nconcurrency = 1";
        assert_eq!(report(&project(&serial, &script))["value"]["kind"], "usage");
        let enforced: Vec<bool> = server.requests().iter().map(|sent| api.schema(&sent.json()).is_object()).collect();
        assert_eq!(enforced, [true, false, false]);

        let server = api.serve(vec![error(400, objection); 9]);
        assert_failed(&report(&project(&api.config(&server), ASK)), "ModelError", objection);
        assert_eq!(server.requests().len(), 2);
    }
}

#[test]
fn an_answer_to_a_part_of_the_prompt_is_not_used() {
    let script = ASK.replace("it.\")", "it.\", data={'bills': [{'number': f'B-{n}'} for n in range(1000)]})");
    for (read, fingerprint, is_cut) in
        [(2050, "", true), (8192, "fp_ollama", true), (8192, "", false), (8000, "fp_ollama", false), (9, "", false)]
    {
        let changes = json!({"/usage/prompt_tokens": read, "/system_fingerprint": fingerprint});
        let server = Api::Chat.serve([changed(Api::Chat, changes)]);
        let report = report(&project(&Api::Chat.config(&server), &script));
        match is_cut {
            true => assert_failed(&report, "ModelError", &format!("read only {read} tokens")),
            false => assert_eq!(report["status"], "done", "{report}"),
        }
    }
}
