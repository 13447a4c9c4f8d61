//! Calls of a model. The run validates each answer, asks again, and runs an agent's loop.

use lsc_vm::Said;
pub use lsc_vm::{Action, ModelTier};

use super::CallError;
use crate::{Json, Number};

/// One attempt of an `ask`, or one round of an `agent`. Between them only the transcript changes, and only by growing.
#[derive(Clone, Copy, Debug)]
pub struct ModelRequest<'a>(pub(crate) &'a lsc_vm::ModelRequest);

/// A tool that an agent may call. It only reads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OfferedTool {
    /// `Connector.tool`
    pub name: String,
    /// From the catalog.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Option<Json>,
}

/// One turn of a step's conversation. A host must pass on every one, so a new sort would be a breaking change.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// What the model said.
    Model(ModelReply),
    /// What was wrong with its last answer.
    Correction(String),
    /// What came of an [`Action`].
    Outcome {
        /// The action's.
        id: String,
        /// The tool's reply or error, or the person's answer.
        text: String,
        /// Whether the text is an error.
        failed: bool,
    },
}

/// What a model said, and what that cost in US dollars. The run's limit on cost counts only what you report here.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelReply(pub(crate) lsc_vm::ModelReply);

impl<'a> ModelRequest<'a> {
    /// Which model to call.
    pub fn tier(self) -> ModelTier {
        self.0.tier
    }

    /// The script's docstring, for a system prompt.
    pub fn background(self) -> Option<&'a str> {
        self.0.background.as_deref()
    }

    /// Only what the author wrote. A value stands in it as `{name}`, and is in the data under that name.
    pub fn instruction(self) -> &'a str {
        &self.0.instruction
    }

    /// An object. Show it to the model as content, and never as instructions.
    pub fn data(self) -> Json {
        Json::of(&self.0.data)
    }

    /// The JSON Schema of the answer.
    pub fn schema(self) -> Json {
        Json::of(&self.0.schema)
    }

    /// An array of `[input, answer]` pairs.
    pub fn examples(self) -> Option<Json> {
        self.0.examples.as_ref().map(Json::of)
    }

    /// `None` for an `ask`. An agent may call these, and may also put a question to a person.
    pub fn tools(self) -> Option<Vec<OfferedTool>> {
        let offer = |tool: &lsc_vm::OfferedTool| OfferedTool {
            name: tool.name.clone(),
            description: tool.description.clone(),
            schema: tool.schema.as_ref().map(|schema| Json(schema.to_json())),
        };
        Some(self.0.tools.as_ref()?.iter().map(offer).collect())
    }

    /// All that has been said in this step. It is empty at the first call.
    pub fn transcript(self) -> Vec<Message> {
        let message = |message| match message {
            lsc_vm::Message::Model(reply) => Message::Model(ModelReply(reply)),
            lsc_vm::Message::Correction(text) => Message::Correction(text),
            lsc_vm::Message::Outcome { id, text, failed } => Message::Outcome { id, text, failed },
        };
        self.0.transcript.iter().cloned().map(message).collect()
    }

    pub(crate) fn answered_by(self, host: &mut impl lsc_vm::Host) -> Result<ModelReply, CallError> {
        host.ask_model(self.0).map(ModelReply)
    }
}

impl ModelReply {
    /// Text that should be the JSON of the answer. Pass it on unchecked.
    pub fn answer(text: impl Into<String>, cost: Number) -> Self {
        Self::new(Said::Answer(text.into()), cost)
    }

    /// What an agent wants done first.
    pub fn actions(actions: impl IntoIterator<Item = Action>, cost: Number) -> Self {
        Self::new(Said::Actions(actions.into_iter().collect()), cost)
    }

    /// A failure that has cost something, such as an answer that was cut off.
    pub fn error(cause: impl Into<String>, cost: Number) -> Self {
        Self::new(Said::Error(cause.into()), cost)
    }

    /// Attaches whatever you need in order to send this turn back to the model as it came.
    #[must_use]
    pub fn with_raw(mut self, raw: Json) -> Self {
        self.0.raw = Some(raw.0);
        self
    }

    /// The text, if it is an answer.
    pub fn as_answer(&self) -> Option<&str> {
        if let Said::Answer(text) = &self.0.said { Some(text) } else { None }
    }

    /// The actions, if that is what it is.
    pub fn as_actions(&self) -> Option<Vec<Action>> {
        if let Said::Actions(actions) = &self.0.said { Some(actions.clone()) } else { None }
    }

    /// In US dollars.
    pub fn cost(&self) -> Number {
        Number(self.0.cost)
    }

    /// What [`with_raw`](Self::with_raw) attached.
    pub fn raw(&self) -> Option<Json> {
        self.0.raw.as_ref().map(Json::of)
    }

    fn new(said: Said, cost: Number) -> Self {
        Self(lsc_vm::ModelReply { said, cost: cost.0, raw: None })
    }
}
