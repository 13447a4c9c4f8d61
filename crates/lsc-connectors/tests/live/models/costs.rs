//! What a call costs, to the last digit.

use serde_json::{Value, json};

use super::{ANSWER, ASK, project, report};
use crate::common::server::Response;
use crate::mocks::models::{APIS, Api};

/// The cost, and the bytes that were sent and received.
fn cost(api: Api, change: impl Fn(String) -> String, usage: &Value) -> (String, [usize; 2]) {
    let mut turn = api.turn(ANSWER, &[]);
    turn["usage"] = usage.clone();
    let server = api.serve([Response::json(200, &turn)]);
    let report = report(&project(&change(api.config(&server)), ASK));
    assert_eq!(report["status"], "done", "{report}");
    (report["usage"]["cost"].to_string(), [server.requests()[0].body.len(), turn.to_string().len()])
}

#[test]
fn cached_tokens_are_counted_once_at_their_own_rates() {
    let anthropic = json!({"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 5000,
        "cache_creation_input_tokens": 300, "cache_creation": {"ephemeral_1h_input_tokens": 100}});
    let details = json!({"cached_tokens": 5000, "cache_write_tokens": 200});
    let chat = json!({"prompt_tokens": 6200, "completion_tokens": 100, "prompt_tokens_details": details,
        "completion_tokens_details": {"reasoning_tokens": 60}});
    let responses = json!({"input_tokens": 6200, "output_tokens": 100, "input_tokens_details": details});
    let own = "price = { input = 0.1, output = 0.3, cache_read = 0.07, cache_write = 0.2 }";
    let costs = [
        // 1000 × 2 + 100 × 10 + 5000 × 0.2 + 200 × 2.5 + 100 × 4
        (Api::Anthropic, "", &anthropic, "0.0049"),
        // 1000 × 2 + 100 × 10 + 5000 × 2 + 200 × 2.5
        (Api::Chat, "", &chat, "0.0135"),
        // 1000 × 0.1 + 100 × 0.3 + 5000 × 0.07 + 200 × 0.2
        (Api::Chat, own, &chat, "0.00052"),
        (Api::Responses, own, &responses, "0.00052"),
        (Api::Responses, "price = { input = 0, output = 0 }", &Value::Null, "0"),
    ];
    for (api, price, usage, expected) in costs {
        assert_eq!(cost(api, |config| config + price, usage).0, expected, "{usage}");
    }
}

#[test]
fn haiku_costs_more_for_a_long_prompt() {
    for (cached, expected) in [(99_000, "0.00114"), (99_001, "0.00570005")] {
        let usage = json!({"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": cached});
        assert_eq!(cost(Api::Anthropic, |config| config.replace("sonnet-5-6", "haiku-5-5"), &usage).0, expected);
    }
}

#[test]
fn without_usage_every_byte_is_charged_as_a_token() {
    let zeros = json!({"prompt_tokens": 0, "completion_tokens": 0});
    for (api, usage) in APIS.into_iter().zip([Value::Null, zeros, json!({"input_tokens": -5})]) {
        let (cost, [sent, received]) = cost(api, |config| config, &usage);
        assert_eq!(cost.parse::<f64>().unwrap(), (2 * sent + 10 * received) as f64 / 1e6);
    }
}

#[test]
fn reasoning_is_charged_once_wherever_it_is_counted() {
    let details = json!({"reasoning_tokens": 900});
    for (api, usage) in [
        (
            Api::Chat,
            json!({"prompt_tokens": 500, "completion_tokens": 1000, "total_tokens": 1500, "completion_tokens_details": details}),
        ),
        (Api::Chat, json!({"prompt_tokens": 500, "completion_tokens": 100, "total_tokens": 1500})),
        (Api::Chat, json!({"prompt_tokens": 500, "completion_tokens": 100, "completion_tokens_details": details})),
        (
            Api::Responses,
            json!({"input_tokens": 500, "output_tokens": 100, "total_tokens": 1500, "output_tokens_details": details}),
        ),
    ] {
        assert_eq!(cost(api, |config| config, &usage).0, "0.011", "{usage}");
    }
}
