//! The examples in the manual. Each `python` block of these pages is a whole script.

mod common;

use common::Project;
use serde_json::json;

const LANGUAGE: &str = include_str!("../../../docs/reference/language.md");
const STEPS: &str = include_str!("../../../docs/reference/steps.md");
const QUICKBOOKS: &str = include_str!("../../../docs/reference/quickbooks.md");
const RESULTS: &str = include_str!("../../../docs/reference/results.md");
const FIXTURES: &str = include_str!("../../../docs/reference/fixtures.md");
const CONFIG: &str = include_str!("../../../docs/reference/config.md");

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = fenced.filter_map(|block| block.strip_prefix(language)).collect();
    assert!(!blocks.is_empty());
    blocks
}

fn assert_succeeds(script: &str, line: &str) {
    let outcome = Project::with(&[("script.py", script)]).lsc(line);
    assert_eq!(outcome.exit, 0, "{script}\n{}", outcome.screen());
}

#[test]
fn every_script_checks_without_a_warning() {
    for script in [LANGUAGE, STEPS, QUICKBOOKS, RESULTS].into_iter().flat_map(|page| blocks(page, "python")) {
        assert_succeeds(script, "check script.py --allow-updates --deny-warnings");
    }
}

#[test]
fn the_scripts_that_only_compute_do_what_they_say() {
    let scripts = [blocks(LANGUAGE, "python"), blocks(RESULTS, "python")].concat();
    let outcome = Project::with(&[("depreciation.py", scripts[0])]).lsc("run depreciation.py --input cost=28000");
    assert_eq!(outcome.out, "$300.00\n");
    for script in &scripts[1..] {
        assert_succeeds(script, "run script.py");
    }
}

#[test]
fn the_sample_fixtures_answer_their_script() {
    let files = [("supplier.py", blocks(FIXTURES, "python")[0]), ("supplier.json", blocks(FIXTURES, "json\n")[0])];
    let report = Project::with(&files).lsc("run supplier.py --fixtures supplier.json --json").json();
    let filings = json!([{"Year": "2026", "Filed": "late"}]);
    assert_eq!(report["value"], json!({"checked": "2027-05-03", "filings": filings, "keep": false}));
}

#[test]
fn each_connector_page_checks_against_its_own_config() {
    let files = "[connectors.Files]\ntype = 'files'";
    for page in ["sql", "http", "mail", "files", "saving", "statements", "documents"] {
        let path = format!("{}/../../docs/guides/{page}.md", env!("CARGO_MANIFEST_DIR"));
        let page = std::fs::read_to_string(path).unwrap();
        let config = if page.contains("```toml") { blocks(&page, "toml")[0] } else { files };
        let project = Project::with(&[("lsc.toml", config), ("script.py", blocks(&page, "python")[0])]);
        let outcome = project.lsc("check --allow-updates --deny-warnings");
        assert_eq!(outcome.exit, 0, "{}", outcome.screen());
    }
}

#[test]
fn the_sample_config_opens_every_gate() {
    let script = "def run():\n    Books.create_invoice(invoice={})\n";
    let outcome = Project::with(&[("lsc.toml", blocks(CONFIG, "toml")[0]), ("close/accruals.py", script)]).lsc("check");
    assert_eq!(outcome.exit, 0, "{}", outcome.screen());
}
