//! `ask`, and what `agent` shares with it: the prompt, the limits before each call, and the checks on an answer.

use std::collections::VecDeque;

use lsc_check::step::{Ask, Failure, PromptPart, StepKind};
use lsc_stdlib::settings::ModelTier;
use lsc_stdlib::{Fault, FieldType, Finding, Growth, JsonError, Number, Origin, Value, settings};
use serde::{Deserialize, Serialize};

use super::{NotAccepted, Pending, Progress, StepRunner, Stepped, unwrap};
use crate::call::{Action, CallError, Message, ModelReply, ModelRequest, Said};
use crate::error::{ErrorKind, Problem};
use crate::journal::Entry;
use crate::limits::reached;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Conversation {
    pub(super) request: ModelRequest,
    /// What an agent asked for in its last round and has not got yet.
    pub(super) actions: VecDeque<Action>,
    calls: u32,
    mismatches: u32,
    cost: Number,
}

impl StepRunner<'_> {
    /// `None` for a step that asks no model.
    pub(crate) fn model_tier(&self) -> Option<ModelTier> {
        let StepKind::Ask(ask) = &self.step.kind else { return None };
        Some(self.setting(ask.model.as_ref(), settings::model).ok()?.unwrap_or_default())
    }

    pub(super) fn begin_ask(&mut self, ask: &Ask) -> Stepped {
        let (instruction, data) = self.prompt(ask)?;
        let data = self.heap().write_json(data)?;
        self.heap().hold(instruction.len() + data.as_str().len());
        if let Some(start) = self.start_entry() {
            (start.instruction, start.data) = (Some(instruction.clone()), Some(data.clone()));
        }
        let request = ModelRequest {
            tier: self.setting(ask.model.as_ref(), settings::model)?.unwrap_or_default(),
            background: self.program.background.clone(),
            instruction,
            data,
            schema: self.program.shapes.json_schema(ask.shape).to_json(),
            examples: ask.examples.map(|examples| self.program.constants[examples.0].value.to_json()),
            tools: ask.agent.as_ref().map(|agent| self.offered_tools(agent)).transpose()?,
            transcript: Vec::new(),
        };
        self.call_model(
            ask,
            Conversation { request, actions: VecDeque::new(), calls: 0, mismatches: 0, cost: Number::ZERO },
        )
    }

    /// The instruction, with a name in the place of each value, and a dict of those values after the ones of `data=`.
    fn prompt(&mut self, ask: &Ask) -> Result<(String, Value), Fault> {
        let (given, data) = (self.given(ask.data), self.heap().dict());
        if let Some(given) = given {
            if !given.is_dict() {
                return Err(Fault::mistake(format!("data= must be a dict, not {}.", self.heap().describe(given)))
                    .with_help("Give each value a name: data={\"rows\": rows}."));
            }
            for (key, value) in self.heap().read_entries(given).collect::<Vec<_>>() {
                self.heap().insert(data, key, value, Growth::AsTable)?;
            }
        }
        let mut instruction = String::new();
        for part in &ask.prompt {
            let (operand, format) = match part {
                PromptPart::Text(text) => {
                    instruction.push_str(text);
                    continue;
                }
                PromptPart::Value { value, format } => (*value, *format),
            };
            let mut value = self.operand(operand);
            if let Some(format) = format {
                value = self.heap().formatted(value, format)?;
            }
            let written = self.program.source.slice(self.step.operands[operand.0].span);
            let mut name = String::from(written);
            if self.heap().lookup_name(data, &name).is_some() {
                name = format!("{written} ({})", self.heap().items(data).len() + 1);
            }
            let key = self.heap().text(&name)?;
            self.heap().insert(data, key, value, Growth::AsTable)?;
            instruction.push_str(&format!("{{{name}}}"));
        }
        Ok((instruction, data))
    }

    /// Fails unless the step may make one more AI call.
    pub(super) fn require_another_call(&self, ask: &Ask, conversation: &Conversation) -> Result<(), Problem> {
        let (spent, limits) = (&self.run.spent, &self.run.settings.limits);
        // With a limit of 0, calls go on for as long as they are free.
        if spent.cost >= limits.max_cost && !spent.cost.is_zero() {
            return Err(self.over_max_cost());
        }
        let most_cost = self.setting(ask.limit.as_ref(), settings::limit)?;
        let most_rounds = self.setting(ask.agent.as_ref().map(|agent| &agent.steps), settings::steps)?;
        let message = if let Some(most) = most_cost.filter(|most| conversation.cost >= *most) {
            format!("This step has spent ${}, and its limit= is ${most}.", conversation.cost)
        } else if let Some(most) = most_rounds.filter(|most| conversation.calls >= *most) {
            format!("The agent gave no answer within steps={most}.")
        } else if spent.ai_calls + self.run.calls_ahead_of(self.site.id.0).ai_calls >= limits.ai_calls {
            let ai_calls = limits.ai_calls;
            let message = format!("The run has made all of its {ai_calls} AI calls (ai_calls).");
            let if_handled = Some(Box::new(Finding::CaughtRunLimit { ai_calls }));
            return Err(Problem {
                if_handled,
                limit: Some("ai_calls"),
                ..Problem::step(Failure::LimitExceeded, message)
            });
        } else {
            return Ok(());
        };
        Err(Problem::step(Failure::LimitExceeded, message))
    }

    fn over_max_cost(&self) -> Problem {
        reached("max_cost", format_args!("${} for AI calls", self.run.settings.limits.max_cost)).into()
    }

    pub(super) fn call_model(&mut self, ask: &Ask, mut conversation: Conversation) -> Stepped {
        self.require_another_call(ask, &conversation)?;
        conversation.calls += 1;
        let entry = Entry::Model { tier: conversation.request.tier, attempt: conversation.calls };
        self.wait(entry, Pending::Model(conversation))
    }

    pub(super) fn take_reply(&mut self, ask: &Ask, mut conversation: Conversation, reply: &ModelReply) -> Stepped {
        let cost = reply.cost.max(Number::ZERO);
        conversation.cost = conversation.cost.plus(cost).map_err(Fault::from)?;
        self.run.spent.cost = self.run.spent.cost.plus(cost).map_err(Fault::from)?;
        if self.run.spent.cost > self.run.settings.limits.max_cost {
            return Err(self.over_max_cost());
        }
        conversation.request.transcript.push(Message::Model(reply.clone()));
        let mismatch = match &reply.said {
            Said::Error(cause) => return Err(failed_call(&CallError::Refused(cause.clone()))),
            Said::Actions(actions) if ask.agent.is_some() && !actions.is_empty() => {
                conversation.actions = actions.clone().into();
                return self.next_action(ask, conversation);
            }
            Said::Actions(_) => "the reply holds no answer".into(),
            Said::Answer(text) => match self.read_answer(ask, text) {
                Ok(answer) => return self.accept(ask, answer),
                Err(NotAccepted::Unfit(mismatch)) => mismatch,
                Err(NotAccepted::Failed(problem)) => return Err(problem),
            },
        };

        let retries = self.setting(ask.retries.as_ref(), settings::retries)?.unwrap_or(settings::DEFAULT_RETRIES);
        let shape = &self.program.shapes[ask.shape].name;
        if conversation.mismatches >= retries {
            return Err(Problem::step(
                Failure::SchemaError,
                format!("The AI's answer is not a valid {shape}: {mismatch}."),
            ));
        }
        conversation.mismatches += 1;
        conversation
            .request
            .transcript
            .push(Message::Correction(format!("That is not a valid {shape}: {mismatch}. Answer again.")));
        self.call_model(ask, conversation)
    }

    fn read_answer(&mut self, ask: &Ask, text: &str) -> Result<Value, NotAccepted> {
        let value = unwrap::json_in(self.heap(), text).map_err(|error| match error {
            JsonError::Limit(fault) => fault.into(),
            error => NotAccepted::Unfit(format!("it is not JSON: {error}")),
        })?;
        let answer = self.program.shapes.conform(self.heap(), &FieldType::Shape(ask.shape), value, Origin::Answer);
        let answer = answer.map_err(|error| error.into_error(|mismatch| NotAccepted::Unfit(mismatch.to_string())))?;
        let confidence = self.confidence(answer);
        if ask.min_confidence.is_some() && !settings::is_confidence(confidence) {
            return Err(NotAccepted::Unfit(format!("confidence must be from 0 to 1, not {confidence}")));
        }
        Ok(answer)
    }

    /// A missing confidence counts as 0.
    fn confidence(&self, answer: Value) -> Number {
        self.run.machine.heap.lookup_name(answer, "confidence").and_then(Value::as_number).unwrap_or(Number::ZERO)
    }

    fn accept(&mut self, ask: &Ask, answer: Value) -> Stepped {
        if self.heap().lookup_name(answer, "abstain").and_then(Value::as_bool) == Some(true) {
            return Err(Problem::step(Failure::Abstain, "The AI chose not to answer."));
        }
        let confidence = self.confidence(answer);
        match self.setting(ask.min_confidence.as_ref(), settings::min_confidence)? {
            Some(least) if confidence < least => Err(Problem::step(
                Failure::LowConfidence,
                format!("The AI's confidence is {confidence}, below min_confidence={least}."),
            )),
            _ => Ok(Progress::Done(answer)),
        }
    }
}

pub(super) fn failed_call(error: &CallError) -> Problem {
    match error {
        CallError::Unavailable(message) => Problem::new(ErrorKind::FixtureMissing, message),
        CallError::Refused(cause) | CallError::Failed(cause) | CallError::Interrupted(cause) => {
            Problem::step(Failure::ModelError, format!("The AI call failed: {cause}"))
        }
    }
}
