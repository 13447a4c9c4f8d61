//! Runs the scripts of `tests/cases` through the binary. `tests/README.md` describes a case.

#![allow(clippy::unwrap_used, reason = "test helpers")]

mod common;

use common::{Outcome, Project};
use lsc_stdlib::{Data, Number};
use rayon::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct CaseFile {
    case: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    script: String,
    inputs: Option<String>,
    fixtures: Option<String>,
    flags: Vec<String>,
    value: Option<String>,
    expect: Option<String>,
    refused_at: Option<Lines>,
    warns_at: Option<Lines>,
    mentions: String,
    accepted: bool,
    stops: bool,
    usage_error: bool,
    /// A whole app, written with care, so any notice is a false alarm.
    #[serde(skip)]
    is_app: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Lines {
    One(usize),
    AnyOf(Vec<usize>),
}

type Verdict<T = ()> = Result<T, String>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(problem().chars().take(700).collect()) }
}

fn json(text: &str) -> Verdict<Data> {
    Data::from_json(text).map_err(|error| format!("{error}: {text:.300}"))
}

fn at<'a>(data: &'a Data, key: &str) -> &'a Data {
    data.get(key).unwrap_or(&Data::None)
}

fn holds_text(data: &Data, text: &str) -> bool {
    // A case writes JSON with a space after each colon.
    data.to_string().to_lowercase().contains(&text.to_lowercase().replace("\": ", "\":"))
}

fn with_sorted_keys(data: &Data) -> Data {
    match data {
        Data::List(items) => Data::List(items.iter().map(with_sorted_keys).collect()),
        Data::Dict(_) => Data::record(
            data.fields()
                .map(|(key, value)| (key, with_sorted_keys(value)))
                .collect::<std::collections::BTreeMap<_, _>>(),
        ),
        _ => data.clone(),
    }
}

fn matches(wanted: &Data, found: &Data, path: &str) -> Verdict {
    let differ = || format!("{path}: expected {:.300}, found {found}", wanted.to_string());
    let searches = wanted.get("$has").or(wanted.get("$lacks")).is_some();
    match (wanted, found) {
        _ if path == ".value" && !searches => require(wanted == found, differ),
        _ if path.ends_with(".arguments") && !searches => {
            require(with_sorted_keys(wanted) == with_sorted_keys(found), differ)
        }
        (Data::Dict(_), _) => wanted.fields().try_for_each(|(key, part)| match key {
            "$has" | "$lacks" => {
                require(*found != Data::None && holds_text(found, part.as_text().unwrap()) == (key == "$has"), differ)
            }
            _ => require(matches!(found, Data::Dict(_)), differ)
                .and_then(|()| matches(part, at(found, key), &format!("{path}.{key}"))),
        }),
        (Data::List(parts), Data::List(items)) if parts.len() == items.len() => {
            parts.iter().zip(items).try_for_each(|(part, item)| matches(part, item, &format!("{path}[]")))
        }
        _ => require(wanted == found, differ),
    }
}

fn report(outcome: &Outcome) -> Verdict<Data> {
    let report = json(&outcome.out).map_err(|problem| format!("{problem} {}", outcome.err))?;
    let exit = match at(&report, "status").as_text() {
        Some("done") => 0,
        Some("waiting") => 3,
        _ => 1,
    };
    require(outcome.exit == exit, || format!("exit {} with {report}", outcome.exit)).map(|()| report)
}

impl Case {
    fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    fn start(&self, project: &Project) -> Outcome {
        let usual = ["run", "script.py", "--json", "--fixtures", "fixtures.json", "--inputs", "inputs.json"];
        project.run(&usual.into_iter().chain(self.flags.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    fn mentioned_in(&self, text: &str) -> Verdict {
        require(text.to_lowercase().contains(&self.mentions.to_lowercase()), || {
            format!("no {:?} in {text}", self.mentions)
        })
    }

    fn check(&self, project: &Project, severity: &str, lines: Option<&Lines>) -> Verdict {
        let gate = if self.has_flag("--allow-updates") { " --allow-updates" } else { "" };
        let outcome = project.lsc(&format!("check script.py --format json --fixtures fixtures.json{gate}"));
        require(outcome.exit == i32::from(severity == "error"), || format!("check: {outcome:?}"))?;
        let lines = match lines {
            None => return Ok(()),
            Some(Lines::One(line)) => std::slice::from_ref(line),
            Some(Lines::AnyOf(lines)) => lines,
        };
        let is_expected = |found: &&Data| {
            at(found, "severity").as_text() == Some(severity)
                && lines.iter().any(|line| *at(found, "line") == Number::from(*line).into())
        };
        let found = json(&outcome.out)?;
        let expected: Vec<&Data> = found.as_items().unwrap().iter().filter(is_expected).collect();
        require(!expected.is_empty(), || format!("no {severity} on line {lines:?}: {found}"))?;
        self.mentioned_in(
            &expected
                .iter()
                .flat_map(|found| ["message", "help"].map(|key| at(found, key).as_text().unwrap_or("")))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    fn judge(&self, report: &Data) -> Verdict {
        let (status, error) = (at(report, "status").as_text().unwrap(), at(report, "error"));
        if let Some(value) = &self.value {
            require(status == "done", || format!("{status}: {error} {}", at(report, "diagnostics")))?;
            matches(&json(value)?, at(report, "value"), ".value")?;
        }
        if self.is_app {
            matches(&Data::List(Vec::new()), at(report, "notices"), ".notices")?;
        }
        if self.stops {
            let unwritten = *at(report, "writes") == Data::List(Vec::new());
            let for_a_reason = at(error, "kind").as_text() != Some("FixtureMissing");
            require(["invalid", "failed"].contains(&status) && unwritten && for_a_reason, || {
                format!("not stopped: {report}")
            })?;
        }
        matches(&json(self.expect.as_deref().unwrap_or("{}"))?, report, "")?;
        if self.warns_at.is_some() {
            Ok(())
        } else {
            self.mentioned_in(&format!("{error} {}", at(report, "diagnostics")))
        }
    }

    fn answer_from_other_processes(&self, project: &Project, fixtures: &Data) -> Verdict<Data> {
        project.write(
            "fixtures.json",
            Data::record(fixtures.fields().filter(|(key, _)| *key != "person").map(|(key, part)| (key, part.clone())))
                .to_string(),
        );
        let mut latest = report(&self.start(project))?;
        for answer in at(fixtures, "person").as_items().unwrap() {
            if at(&latest, "status").as_text() == Some("waiting") {
                latest = report(&project.run(&[
                    "answer",
                    at(&latest, "run").as_text().unwrap(),
                    "--json",
                    "--request",
                    &at(at(&latest, "request"), "id").to_string(),
                    "--answer",
                    &answer.to_string(),
                ]))?;
            }
        }
        Ok(latest)
    }

    fn perform(&self) -> Verdict {
        let [inputs, fixtures] = [&self.inputs, &self.fixtures].map(|given| given.as_deref().unwrap_or("{}"));
        let project =
            Project::with(&[("script.py", &*self.script), ("inputs.json", inputs), ("fixtures.json", fixtures)]);
        let (checks, runs) =
            (self.warns_at.is_some() || self.accepted, self.value.is_some() || self.expect.is_some() || self.stops);
        require(checks || runs || self.refused_at.is_some() || self.usage_error, || "it expects nothing".into())?;
        if self.refused_at.is_some() {
            self.check(&project, "error", self.refused_at.as_ref())?;
            if !self.has_flag("--dry-run") || self.has_flag("--allow-updates") {
                matches(&json(r#"{"status": "invalid", "steps": []}"#)?, &report(&self.start(&project))?, "")?;
            }
        }
        if checks {
            self.check(&project, "warning", self.warns_at.as_ref())?;
        }
        if self.usage_error {
            let outcome = self.start(&project);
            require(outcome.exit == 2, || format!("{outcome:?}")).and_then(|()| self.mentioned_in(&outcome.err))?;
        }
        if runs {
            self.judge(&report(&self.start(&project))?)?;
            let fixtures = json(fixtures)?;
            if fixtures.get("person").is_some() {
                let across =
                    self.answer_from_other_processes(&project, &fixtures).and_then(|report| self.judge(&report));
                across.map_err(|problem| format!("across processes: {problem}"))?;
            }
        }
        Ok(())
    }
}

#[test]
fn every_case_holds() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases");
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let cases = files.flat_map(|file| {
        let is_app = file.path().parent().is_some_and(|folder| folder.ends_with("apps"));
        let cases = toml::from_str::<CaseFile>(&std::fs::read_to_string(file.path()).unwrap()).unwrap().case;
        cases.into_iter().map(move |case| Case { is_app, ..case })
    });
    let wanted = std::env::var("LSC_CASE").unwrap_or_default();
    let cases: Vec<Case> = cases.filter(|case| case.name.contains(&wanted)).collect();
    assert!(!cases.is_empty());
    let failures: Vec<String> =
        cases.par_iter().filter_map(|case| Some(format!("{}\n  {}", case.name, case.perform().err()?))).collect();
    assert!(failures.is_empty(), "{} of {} cases failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
}
