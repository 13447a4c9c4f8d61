//! What the targets share: small limits, and a host that answers everything.

use std::convert::Infallible;
use std::time::Duration;

use lsc_vm::{Action, Answer, CallError, Clock, Gates, Halt, Host, Inputs, JsonText, Limits};
use lsc_vm::{ModelReply, ModelRequest, Number, Page, PageRequest, PersonRequest, RequestKind, Run, Said, Script};
use lsc_vm::{Settings, Source, ToolCall, ToolReply, schema_sample};

const ROWS: &str = r#"[{"Id": "a1", "Name": "Acme Trading Ltd", "Amount": 1.5}, {"Id": "b2", "Name": null}]"#;
const MOST_OPERATIONS: u64 = 20_000;
const MOST_MEMORY_MB: u64 = 16;

pub fn stopped_clock() -> Clock {
    Clock::new(|| Duration::ZERO)
}

/// `None` if the checker refuses the script, or the script needs inputs.
pub fn start(source: &str) -> Option<Run> {
    let mut catalog = lsc_connectors::bare_catalog();
    catalog.connectors.iter_mut().for_each(|connector| connector.allow_updates = true);
    let script = Script::compile(Source::new("fuzz.py", source), &catalog, Gates::None).ok()?;
    let settings = Settings {
        dry_run: false,
        allow_updates: true,
        limits: Limits { operations: MOST_OPERATIONS, memory_mb: MOST_MEMORY_MB, ..Limits::default() },
        started_at: "2027-03-31T17:00:00Z".parse().unwrap(),
        nonce: 0,
        today: "2027-03-31".parse().unwrap(),
    };
    Run::start(&script, settings, &Inputs::default(), stopped_clock()).ok()
}

/// A snapshot carries its own limits, and a mutation may raise them.
pub fn has_small_limits(run: &Run) -> bool {
    let limits = &run.settings().limits;
    limits.operations <= MOST_OPERATIONS && limits.memory_mb <= MOST_MEMORY_MB
}

/// Runs to the end, or to the next question if the person is absent.
pub fn drive(run: &mut Run, person: Person) -> Halt {
    let Ok(halt) = run.drive(&mut World { person }, &mut |_| Ok::<_, Infallible>(()));
    halt
}

#[derive(Clone, Copy, PartialEq)]
pub enum Person {
    Present,
    Absent,
}

struct World {
    person: Person,
}

impl Host for World {
    fn call_tool(&mut self, call: &ToolCall) -> Result<ToolReply, CallError> {
        Ok(ToolReply::Text(if call.write { call.arguments.to_string() } else { ROWS.into() }))
    }

    fn fetch_page(&mut self, _: &PageRequest) -> Result<Page, CallError> {
        Ok(Page { rows: JsonText::parse(ROWS).unwrap(), next: None, versions: Default::default() })
    }

    fn ask_model(&mut self, request: &ModelRequest) -> Result<ModelReply, CallError> {
        let said = match &request.tools {
            Some(tools) if request.transcript.is_empty() => {
                let call = |name: &str| Action::Tool { id: name.into(), name: name.into(), arguments: "{}".into() };
                let question = Action::Question { id: "question".into(), text: "Which one?".into() };
                Said::Actions(tools.iter().map(|tool| call(&tool.name)).chain([question]).collect())
            }
            _ => Said::Answer(schema_sample(&request.schema.to_data().unwrap_or_default()).to_string()),
        };
        Ok(ModelReply { said, cost: Number::ZERO, raw: None })
    }

    fn ask_person(&mut self, request: &PersonRequest) -> Option<Answer> {
        let form = || request.form.as_ref().and_then(|schema| schema.to_data().ok()).unwrap_or_default();
        (self.person == Person::Present).then(|| match request.kind {
            RequestKind::Confirm => Answer::Confirm(true),
            RequestKind::Choose => Answer::Choose(0),
            RequestKind::ChooseMany => Answer::ChooseMany(vec![0]),
            RequestKind::Input => Answer::Form(schema_sample(&form())),
            RequestKind::Approve => Answer::Approve { edits: Vec::new() },
            RequestKind::Question => Answer::Text("The first.".into()),
        })
    }
}
