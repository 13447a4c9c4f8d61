//! What a case expects, and the comparison of a run with that.
//!
//! Invariants: a case that expects nothing never passes, and nor does one with a write or a notice that it does not
//! mention.
//! An update never changes whether a case is to finish, to fail or to wait, nor the kind of its failure or question.

use logicscript::engine::vm::wording::listed;
use logicscript::engine::vm::{
    Code, Data, ErrorKind, History, JsonError, Notice, Number, PersonRequest, RunError, Write,
};

use crate::difference::{self, Difference};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Part {
    Result,
    Failure,
    Question,
    Writes,
    Notices,
}

#[derive(Debug, Default)]
pub(crate) struct Expected {
    /// A result, a failure or a question. Without one, the run is to finish with any result.
    ending: Option<(Part, Data)>,
    writes: Option<Data>,
    /// The codes of the notices, in order.
    notices: Option<Data>,
}

/// A run's outcome, in the form of a complete expectation.
#[derive(Debug)]
pub(crate) struct Observed {
    part: Part,
    ending: Data,
    writes: Vec<Data>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) error: Option<RunError>,
}

#[derive(Debug, Default)]
pub(crate) struct Judgement {
    /// What is wrong, apart from the differences.
    pub(crate) message: Option<String>,
    pub(crate) differences: Vec<Difference>,
    /// The edits that would make the case pass: each part with its present value, if any, and its new value.
    pub(crate) updates: Vec<(Part, Option<Data>, Data)>,
}

impl Judgement {
    pub(crate) fn passes(&self) -> bool {
        self.message.is_none() && self.differences.is_empty()
    }
}

impl Part {
    /// The details that a case may expect of a failure or a question, besides its kind.
    fn details(self) -> &'static [&'static str] {
        match self {
            Self::Failure => &["message", "line"],
            _ => &["prompt", "by", "options", "value", "line", "timeout_seconds"],
        }
    }
}

impl Expected {
    pub(crate) fn add(&mut self, part: Part, data: Data) -> Result<(), String> {
        let is_write = |write: &Data| {
            matches!((write.get("tool"), write.get("arguments")), (Some(Data::Text(_)), Some(Data::Dict(_))))
                && write.fields().count() == 2
        };
        let notices = || Code::TABLE.iter().filter(|code| code.can_be_notice());
        let is_notice = |name: &Data| notices().any(|code| name.as_text() == Some(code.name()));
        match (part, &data) {
            (Part::Writes, Data::Number(_)) | (Part::Result, _) | (Part::Failure | Part::Question, Data::Text(_)) => {}
            (Part::Writes, Data::List(writes)) if writes.iter().all(is_write) => {}
            (Part::Notices, Data::List(codes)) if codes.iter().all(is_notice) => {}
            (Part::Notices, _) => {
                return Err(format!("notices is a list of codes, from among {}", listed(notices())));
            }
            (Part::Writes, _) => {
                return Err("writes is a count, or a list of { tool = \"Connector.tool\", arguments = { … } }".into());
            }
            (Part::Failure | Part::Question, _) => {
                let is_known = |(name, _)| name == "kind" || part.details().contains(&name);
                if data.get("kind").is_none() || !data.fields().all(is_known) {
                    let others = listed(part.details());
                    return Err(format!("{part} is a kind between quotes, or a table with kind and any of {others}"));
                }
            }
        }
        match (part, &self.ending) {
            (Part::Writes, _) => self.writes = Some(data),
            (Part::Notices, _) => self.notices = Some(data),
            (_, None) => self.ending = Some((part, data)),
            (_, Some((other, _))) => {
                return Err(format!("a run ends in one way, so expect {other} or {part}, not both"));
            }
        }
        Ok(())
    }

    pub(crate) fn judge(&self, observed: &Observed) -> Judgement {
        let is_blank = self.ending.is_none() && self.writes.is_none() && self.notices.is_none();
        let expected_part = self.ending.as_ref().map_or(Part::Result, |(part, _)| *part);
        if observed.error.as_ref().is_some_and(|error| error.kind == ErrorKind::FixtureMissing) {
            return Judgement { message: Some("The fixtures lack an answer.".into()), ..Judgement::default() };
        }
        if expected_part != observed.part {
            return Judgement { message: Some(observed.surprise(expected_part)), ..Judgement::default() };
        }

        let mut judgement = Judgement::default();
        let mut compare = |part: Part, expected: Option<&Data>, actual: Data| {
            let (before, none) = (judgement.differences.len(), Data::List(Vec::new()));
            difference::find(&part.to_string(), expected.unwrap_or(&none), &actual, &mut judgement.differences);
            if judgement.differences.len() > before {
                judgement.updates.push((part, expected.cloned(), actual));
            }
        };
        if let Some((part, expected)) = &self.ending {
            compare(*part, Some(expected), observed.ending_like(expected));
        }
        let writes = match self.writes {
            Some(Data::Number(_)) => Number::from(observed.writes.len()).into(),
            _ => Data::List(observed.writes.clone()),
        };
        compare(Part::Writes, self.writes.as_ref(), writes);
        let codes = observed.notices.iter().map(|notice| notice.code.name().into());
        compare(Part::Notices, self.notices.as_ref(), Data::List(codes.collect()));
        if let Some((Part::Failure | Part::Question, expected)) = &self.ending
            && *expected.get("kind").unwrap_or(expected) != observed.field("kind")
        {
            judgement.updates.clear();
        }
        if is_blank {
            judgement.updates.insert(0, (Part::Result, None, observed.ending.clone()));
            judgement.differences.clear();
            judgement.message = Some(
                "It expects nothing. Give it a result, writes, a failure or a question, or run with --update.".into(),
            );
        }
        judgement
    }
}

impl Observed {
    pub(crate) fn finished(result: Data, history: &History) -> Result<Self, JsonError> {
        let write = |write: &Write| {
            let tool = Data::Text(format!("{}.{}", write.connector, write.tool));
            Ok(Data::record([("tool", tool), ("arguments", write.arguments.to_data()?)]))
        };
        let writes = history.writes.iter().map(write).collect::<Result<_, JsonError>>()?;
        Ok(Self { part: Part::Result, ending: result, writes, notices: history.notices.clone(), error: None })
    }

    pub(crate) fn failed(error: RunError, history: &History) -> Result<Self, JsonError> {
        Ok(Self { part: Part::Failure, error: Some(error.clone()), ..Self::finished(as_data(&error)?, history)? })
    }

    pub(crate) fn waiting(request: Option<&PersonRequest>, history: &History) -> Result<Self, JsonError> {
        Ok(Self { part: Part::Question, ..Self::finished(as_data(&request)?, history)? })
    }

    fn field(&self, name: &str) -> Data {
        self.ending.get(name).cloned().unwrap_or_default()
    }

    /// The run's ending, cut down to the details that `expected` gives. A part of a failure's message counts as a
    /// match.
    fn ending_like(&self, expected: &Data) -> Data {
        let like = |(name, wanted): (&str, &Data)| match (name, wanted, self.field(name)) {
            ("message", Data::Text(part), Data::Text(whole)) if whole.contains(part) => {
                (name.to_owned(), wanted.clone())
            }
            (_, _, actual) => (name.to_owned(), actual),
        };
        match (self.part, expected) {
            (Part::Result, _) => self.ending.clone(),
            (_, Data::Text(_)) => self.field("kind"),
            _ => Data::record(expected.fields().map(like)),
        }
    }

    fn surprise(&self, expected: Part) -> String {
        let expected_ending = match expected {
            Part::Failure => "fail",
            Part::Question => "wait for a person",
            _ => "finish",
        };
        let (line, prompt) = (self.field("line"), self.field("prompt"));
        match self.part {
            Part::Failure => format!("The run was to {expected_ending}, but it failed."),
            Part::Question => {
                format!("The run was to {expected_ending}, but `person` has no answer for line {line}: {prompt}")
            }
            _ => format!("The run was to {expected_ending}, but it finished."),
        }
    }
}

fn as_data(value: &impl serde::Serialize) -> Result<Data, JsonError> {
    Data::from_json(&serde_json::to_string(value).unwrap_or_default())
}
