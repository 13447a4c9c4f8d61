//! What each step of a run asked of the outside world, and what it got.

use lsc_store::RunId;
use lsc_vm::{Data, Entry, JsonText, PageRequest, Reply, Said, StepStart, ToolCall, ToolReply};
use serde::Serialize;

use crate::engine::Engine;
use crate::error::EngineError;

#[derive(Debug, Serialize)]
pub struct StepExchanges {
    /// Its place among the `steps` of the report, from 1.
    pub number: usize,
    #[serde(flatten)]
    pub start: StepStart,
    /// One for each page, attempt or round, and for each read or question of an agent.
    pub exchanges: Vec<Exchange>,
}

#[derive(Debug, Serialize)]
pub struct Exchange {
    /// A tool, an object that was queried, a model's tier, or the role that was asked.
    pub with: String,
    /// Whether it read from a connector.
    #[serde(skip)]
    pub is_read: bool,
    /// `None` for a model, whose instruction and data are the step's.
    pub arguments: Option<JsonText>,
    pub reply: Option<JsonText>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Of the file that was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl Engine {
    pub fn exchanges(&self, id: &RunId) -> Result<Vec<StepExchanges>, EngineError> {
        let mut steps: Vec<StepExchanges> = Vec::new();
        for entry in self.journal(id)?.0 {
            let number = steps.len() + 1;
            match (entry, steps.last_mut()) {
                (Entry::Started(start), _) => steps.push(StepExchanges { number, start, exchanges: Vec::new() }),
                (Entry::Reply(reply), Some(step)) => {
                    if let Some(exchange) = step.exchanges.last_mut() {
                        exchange.set_reply(reply);
                    }
                }
                (entry, Some(step)) => step.exchanges.extend(Exchange::begun_by(entry)),
                (_, None) => {}
            }
        }
        Ok(steps)
    }
}

impl Exchange {
    fn begun_by(entry: Entry) -> Option<Self> {
        let (with, is_read, arguments) = match entry {
            Entry::Tool(call) | Entry::Unsent { call, .. } => {
                let ToolCall { connector, tool, arguments, write, .. } = call;
                (format!("{connector}.{tool}"), !write, Some(arguments))
            }
            Entry::Page(page) => (format!("{}.{}", page.connector, page.object), true, Some(query_arguments(page))),
            Entry::Model { tier, .. } => (format!("the {tier} model"), false, None),
            Entry::Person(request) => (request.by.clone(), false, json_of(&request)),
            _ => return None,
        };
        Some(Self { with, is_read, arguments, reply: None, error: None, sha256: None })
    }

    fn set_reply(&mut self, reply: Reply) {
        let text = |text| Some(Data::Text(text).to_json());
        (self.reply, self.error) = match reply {
            Reply::Prepared => (None, None),
            Reply::Tool(ToolReply::Data(json) | ToolReply::Versioned(json, _)) => (Some(json), None),
            Reply::Tool(ToolReply::Rows { rows, sha256, .. }) => {
                self.sha256 = sha256;
                (Some(rows.to_json()), None)
            }
            Reply::Tool(ToolReply::Text(said)) => (text(said), None),
            Reply::Tool(ToolReply::Withheld(cause)) => (None, Some(cause)),
            Reply::Page(page) => (Some(page.rows), None),
            Reply::Model(reply) => match reply.said {
                Said::Answer(answer) => (JsonText::parse(answer.trim()).ok().or_else(|| text(answer)), None),
                Said::Actions(actions) => (json_of(&actions), None),
                Said::Error(cause) => (None, Some(cause)),
            },
            Reply::Person(answer) => (Some(Data::from(answer).to_json()), None),
            Reply::Failed(error) => (None, Some(error.to_string())),
        };
    }
}

fn query_arguments(PageRequest { select, filters, .. }: PageRequest) -> JsonText {
    let condition = |filter: lsc_vm::Filter| {
        Data::List(vec![Data::Text(filter.field), Data::Text(filter.op.to_string()), filter.value])
    };
    let conditions = (!filters.is_empty()).then(|| ("where", Data::List(filters.into_iter().map(condition).collect())));
    let fields = select.map(|fields| ("select", Data::texts(fields)));
    Data::record(conditions.into_iter().chain(fields)).to_json()
}

fn json_of(value: &impl Serialize) -> Option<JsonText> {
    JsonText::parse(serde_json::to_string(value).ok()?).ok()
}
