//! A call of a connector's tool. A write passes the checks of taint and of its arguments here, and the rest in `write`.

use lsc_check::catalog::{Connector, Tool};
use lsc_check::step::{Failure, ToolArguments, ToolName};
use lsc_stdlib::wording::shortened;
use lsc_stdlib::{Fault, Growth, JsonError, Value};

use super::{Pending, Progress, StepRunner, Stepped, arguments, unwrap};
use crate::call::{CallError, ToolCall, ToolReply};
use crate::error::{ErrorKind, Problem};
use crate::journal::Entry;

const SHOWN_ARGUMENTS: usize = 400;

impl StepRunner<'_> {
    pub(super) fn begin_tool(&mut self, name: &ToolName, arguments: &ToolArguments) -> Stepped {
        let arguments = self.arguments_as_dict(name, arguments)?;
        let heap = &self.run.machine.heap;
        heap.take_met_taint();
        let (connector, tool) = self.find_tool(name)?;
        let json = match tool.is_some_and(Tool::takes_workbooks) {
            true => heap.write_json_with_workbooks(arguments)?,
            false => heap.write_json(arguments)?,
        };
        let tainted = heap.take_met_taint();

        let write = !connector.only_reads(&name.tool);
        if write && tainted {
            return Err(Problem::new(ErrorKind::TaintViolation, format!("A tainted value reaches the write {name}."))
                .with_help("Clear it first, with validate_in, validate_pattern or approve."));
        }
        if let Some(tool) = tool
            && let Some(mismatch) = arguments::mismatch(heap, &name.to_string(), tool, arguments)?
        {
            return Err(Problem::step(Failure::ConnectorError, mismatch));
        }
        let tool = tool.map_or(&name.tool, |tool| &tool.name).clone();
        let key = write.then(|| self.run.settings.write_key(self.run.spent.updates + 1));
        let call = ToolCall { connector: connector.name.clone(), tool, arguments: json, write, key };
        self.heap().hold(call.arguments.as_str().len());
        self.run.machine.scratch = Value::NONE.tainted_if(tainted);
        if write {
            self.begin_write(call, arguments)
        } else {
            self.wait(Entry::Tool(call.clone()), Pending::Tool(call))
        }
    }

    pub(super) fn finish_tool(&mut self, call: &ToolCall, reply: Result<&ToolReply, &CallError>) -> Stepped {
        let name = format!("{}.{}", call.connector, call.tool);
        let error = match reply {
            Ok(ToolReply::Withheld(cause)) if self.site.target.is_some() => {
                return Err(Fault::mistake(format!("{name} made its change, but {cause}."))
                    .with_help("A script that does not assign the reply goes on without it.")
                    .into());
            }
            Ok(reply) => {
                self.count_fetched(reply.size())?;
                if let ToolReply::Versioned(_, versions) = reply {
                    self.keep_versions(&call.connector, versions);
                }
                match unwrap::reply(self.heap(), reply) {
                    // What was looked up with a tainted argument is tainted.
                    Ok(value) => return Ok(Progress::Done(value.tainted_by(self.run.machine.scratch))),
                    Err(JsonError::Limit(fault)) => return Err(fault.into()),
                    Err(unreadable) => CallError::Interrupted(format!("its reply cannot be read: {unreadable}")),
                }
            }
            Err(error) => error.clone(),
        };
        Err(match error {
            CallError::Interrupted(cause) if call.write => Problem::new(
                ErrorKind::WriteInterrupted,
                format!("Nobody knows whether {name} made its change: {cause}"),
            )
            .with_help(format!(
                "It is not sent again. Look in {} for what {} would have made of {}.",
                call.connector,
                call.tool,
                shortened(call.arguments.as_str(), SHOWN_ARGUMENTS)
            )),
            error => failed_read(&name, &error),
        })
    }

    fn arguments_as_dict(&mut self, name: &ToolName, arguments: &ToolArguments) -> Result<Value, Problem> {
        let named = match arguments {
            ToolArguments::Named(named) => named,
            ToolArguments::Dict(operand) if self.operand(*operand).is_dict() => return Ok(self.operand(*operand)),
            ToolArguments::Dict(operand) => {
                let found = self.run.machine.heap.describe(self.operand(*operand));
                return Err(Problem::step(
                    Failure::ConnectorError,
                    format!("{name} takes named arguments or one dict, not {found}."),
                ));
            }
        };
        let dict = self.heap().dict();
        for argument in named {
            let (key, value) = (self.heap().frozen_text(argument.name.as_bytes())?, self.operand(argument.value));
            self.heap().insert(dict, key, value, Growth::AsRecord)?;
        }
        Ok(dict)
    }

    pub(super) fn find_connector(&self, identifier: &str) -> Result<&Connector, Problem> {
        let unknown = |_| {
            Fault::mistake(format!("No connector {identifier} is set up."))
                .with_help("Add it to lsc.toml, or to the fixtures.")
        };
        Ok(self.run.catalog.connector(identifier).map_err(unknown)?)
    }

    /// The tool is `None` when the catalog does not have it.
    pub(super) fn find_tool(&self, name: &ToolName) -> Result<(&Connector, Option<&Tool>), Problem> {
        self.find_connector(&name.connector).map(|connector| (connector, connector.tool(&name.tool)))
    }
}

/// For a call that certainly changed nothing.
pub(super) fn failed_read(subject: &str, error: &CallError) -> Problem {
    match error {
        CallError::Unavailable(message) => Problem::new(ErrorKind::FixtureMissing, message),
        CallError::Refused(cause) | CallError::Failed(cause) | CallError::Interrupted(cause) => {
            Problem::step(Failure::ConnectorError, format!("{subject} failed: {cause}"))
        }
    }
}
