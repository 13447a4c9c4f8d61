//! A real server and a real model. The model is too small to judge anything, or to call a tool.

use super::{assert_failed, project, report};

/// llama.cpp refuses this pattern and this length in a schema.
const SCRIPT: &str = r#"
class Fact(Shape):
    capital: str = field(max_len=2000, pattern=r"\w")
    continent: Enum["Europe", "Asia"]
    is_large: bool = False

def run():
    fact = ask(Fact, "Name the capital city of the country.", data={"country": COUNTRY})
    return fact
"#;

fn config(provider: &str, more: &str) -> String {
    let url = std::env::var("LSC_TEST_LLAMA_URL").unwrap();
    let price = "price = { input = 1, output = 0 }";
    format!("[models.standard]\nprovider = '{provider}'\nmodel = 'small'\nurl = '{url}/v1'\n{price}\n{more}")
}

#[test]
#[ignore = "needs .ci/services"]
fn an_ask_gets_a_record_of_its_shape() {
    let report = report(&project(&config("openai", "max_output_tokens = 200"), &SCRIPT.replace("COUNTRY", "'France'")));
    let fact = &report["value"];
    assert!(fact["capital"].is_string() && fact["continent"].is_string() && fact["is_large"].is_boolean(), "{report}");
    // The prompt is over 1,000 bytes, so this is the server's count of tokens and not an estimate.
    let tokens = report["usage"]["cost"].as_f64().unwrap() * 1e6 / report["usage"]["ai_calls"].as_f64().unwrap();
    assert!((100.0..600.0).contains(&tokens), "{report}");
}

#[test]
#[ignore = "needs .ci/services"]
fn an_answer_is_cut_off_at_the_cap() {
    for provider in ["openai", "anthropic"] {
        let config = config(provider, "max_output_tokens = 2");
        assert_failed(&report(&project(&config, &SCRIPT.replace("COUNTRY", "'France'"))), "ModelError", "cut off at 2");
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn too_much_data_is_a_model_error() {
    let report = report(&project(&config("openai", ""), &SCRIPT.replace("COUNTRY", "list(range(3000))")));
    assert_failed(&report, "ModelError", "context size");
}
