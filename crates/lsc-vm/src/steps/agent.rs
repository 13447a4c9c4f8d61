//! What an agent may do between its rounds: call the reads that it was given, and ask the runner a question.
//!
//! A call that it may not make, or that fails, is told to the model and does not fail the step.

use lsc_check::step::{Agent, Ask, ToolName};
use lsc_stdlib::{Fault, JsonError};

use super::ask::Conversation;
use super::{NotAccepted, Pending, StepRunner, Stepped, arguments};
use crate::call::{Action, CallError, Message, OfferedTool, ToolCall, ToolReply};
use crate::error::{ErrorKind, Problem};
use crate::journal::Entry;
use crate::person::{Answer, PersonRequest, RequestKind};

/// What the model is told of an action.
type Outcome = Result<String, String>;

impl StepRunner<'_> {
    pub(super) fn offered_tools(&self, agent: &Agent) -> Result<Vec<OfferedTool>, Problem> {
        let offer = |name: &ToolName| match self.find_tool(name)? {
            (connector, Some(tool)) if connector.only_reads(&name.tool) => Ok(OfferedTool {
                name: name.to_string(),
                description: tool.description.clone(),
                schema: tool.schema.clone(),
            }),
            _ => Err(Fault::mistake(format!("An agent can only read, and {name} is not known to be a read.")).into()),
        };
        agent.tools.iter().map(offer).collect()
    }

    pub(super) fn next_action(&mut self, ask: &Ask, mut conversation: Conversation) -> Stepped {
        // Nothing is fetched, and nobody is asked, for a round that will not come.
        self.require_another_call(ask, &conversation)?;
        while let Some(action) = conversation.actions.pop_front() {
            match action {
                Action::Question { id, text } => {
                    let request = PersonRequest::new(self.line(), RequestKind::Question, text);
                    return self
                        .wait(Entry::Person(request.clone()), Pending::AgentQuestion { conversation, id, request });
                }
                Action::Tool { id, name, arguments } => match self.agent_call(ask, &name, &arguments) {
                    Ok(call) => {
                        return self.wait(Entry::Tool(call.clone()), Pending::AgentTool { conversation, id, call });
                    }
                    Err(NotAccepted::Unfit(text)) => {
                        conversation.request.transcript.push(Message::Outcome { id, text, failed: true })
                    }
                    Err(NotAccepted::Failed(problem)) => return Err(problem),
                },
            }
        }
        self.call_model(ask, conversation)
    }

    fn agent_call(&mut self, ask: &Ask, name: &str, arguments: &str) -> Result<ToolCall, NotAccepted> {
        let arguments = match self.heap().read_json(arguments) {
            Ok(arguments) if arguments.is_dict() => arguments,
            Err(JsonError::Limit(fault)) => return Err(fault.into()),
            _ => return Err(NotAccepted::Unfit("The arguments must be a JSON object.".into())),
        };
        let given = ask.agent.iter().flat_map(|agent| &agent.tools).find(|tool| tool.to_string() == name);
        let Some((connector, Some(tool))) = given
            .map(|name| self.find_tool(name))
            .transpose()?
            .filter(|(connector, tool)| tool.is_some_and(|tool| connector.only_reads(&tool.name)))
        else {
            return Err(NotAccepted::Unfit(format!("{name} is not one of your tools.")));
        };
        let heap = &self.run.machine.heap;
        let call = ToolCall {
            connector: connector.name.clone(),
            tool: tool.name.clone(),
            arguments: heap.write_json(arguments)?,
            write: false,
            key: None,
        };
        arguments::mismatch(heap, name, tool, arguments)?.map_or(Ok(call), |mismatch| Err(NotAccepted::Unfit(mismatch)))
    }

    pub(super) fn finish_agent_tool(
        &mut self,
        ask: &Ask,
        conversation: Conversation,
        id: String,
        reply: Result<&ToolReply, &CallError>,
    ) -> Stepped {
        let outcome = match reply {
            Ok(reply) => self.count_fetched(reply.size()).map(|()| Ok(reply.text().into()))?,
            Err(CallError::Unavailable(message)) => return Err(Problem::new(ErrorKind::FixtureMissing, message)),
            Err(error) => Err(error.to_string()),
        };
        self.add_outcome(ask, conversation, id, outcome)
    }

    pub(super) fn add_outcome(
        &mut self,
        ask: &Ask,
        mut conversation: Conversation,
        id: String,
        outcome: Outcome,
    ) -> Stepped {
        let (failed, Ok(text) | Err(text)) = (outcome.is_err(), outcome);
        conversation.request.transcript.push(Message::Outcome { id, text, failed });
        self.next_action(ask, conversation)
    }
}

/// `None` for an answer of another kind.
pub(super) fn outcome_of_question(answer: &Answer) -> Option<Outcome> {
    match answer {
        Answer::Text(text) => Some(Ok(text.clone())),
        Answer::Timeout => Some(Err("Nobody answered. Carry on without an answer.".into())),
        _ => None,
    }
}
