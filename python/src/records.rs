//! The library's reports and requests, as the dataclasses of `_outcome.py` and `_models.py`. Fields go by position.

use std::time::UNIX_EPOCH;

use logicscript::host::{Action, Message, ModelReply, ModelRequest};
use logicscript::{Diagnostic, Effect, History, Outcome, Plan, RunError, Waiting, Write};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::script::snapshot_error;
use crate::wording::reworded;
use crate::{decode, encode, imported};

type Object<'py> = PyResult<Bound<'py, PyAny>>;

fn all<'py, T>(
    items: impl IntoIterator<Item = T>,
    make: impl Fn(T) -> Object<'py>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    items.into_iter().map(make).collect()
}

/// The name that a variant has in `lsc`'s JSON.
macro_rules! name_of {
    ($variant:expr) => {
        serde_json::json!($variant).as_str().map(String::from)
    };
}

pub(crate) fn diagnostics<'py>(py: Python<'py>, found: &[Diagnostic]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    all(found, |it| {
        let severity = if it.is_error() { "error" } else { "warning" };
        let (help, excerpt) = (it.help().map(reworded), reworded(&it.render()));
        let fields = (severity, it.code(), it.message(), help, it.line(), it.column(), excerpt);
        imported!(py, "logicscript._outcome", "Diagnostic").call1(fields)
    })
}

pub(crate) fn effects(py: Python<'_>, effects: Vec<Effect>) -> PyResult<Vec<Bound<'_, PyAny>>> {
    all(effects, |it| imported!(py, "logicscript._outcome", "Effect").call1((name_of!(it.kind), it.line, it.what)))
}

pub(crate) fn outcome<'py>(py: Python<'py>, outcome: &Outcome) -> Object<'py> {
    match outcome {
        Outcome::Done(output) => report(py, "done", Some(decode::value(py, &output.value())?), output.history(), None),
        Outcome::Waiting(waiting) => report(py, "waiting", None, &waiting.history(), Some(waiting)),
    }
}

pub(crate) fn run_error<'py>(py: Python<'py>, error: &RunError) -> Object<'py> {
    let outcome = report(py, "failed", None, error.history(), None)?;
    let (kind, excerpt) = (format!("{:?}", error.kind()), reworded(&error.render()));
    let fields = (excerpt, &kind, error.message(), error.help().map(reworded), error.line(), outcome);
    imported!(py, "logicscript._errors", "class_of").call1((&kind,))?.call1(fields)
}

fn report<'py>(
    py: Python<'py>,
    status: &str,
    value: Option<Bound<'py, PyAny>>,
    history: &History,
    waiting: Option<&Waiting>,
) -> Object<'py> {
    let log = all(history.log(), |it| {
        imported!(py, "logicscript._outcome", "LogLine").call1((it.message, decode::value(py, &it.values)?))
    })?;
    let notices = all(history.notices(), |it| {
        imported!(py, "logicscript._outcome", "Notice").call1((it.code, it.line, it.message, reworded(&it.help)))
    })?;
    let used = history.usage();
    let usage = (used.operations, used.connector_calls, used.ai_calls, decode::number(py, used.ai_cost)?);
    let usage = imported!(py, "logicscript._outcome", "Usage").call1(usage)?;
    let request = waiting.map(|waiting| request(py, waiting)).transpose()?;
    let snapshot = waiting.map(Waiting::to_bytes).transpose().map_err(snapshot_error)?;
    let (writes, snapshot) = (writes(py, history.writes())?, snapshot.map(|bytes| PyBytes::new(py, &bytes)));
    let fields = (status, value, request, writes, log, notices, usage, history.is_dry_run(), snapshot);
    imported!(py, "logicscript._outcome", "Outcome").call1(fields)
}

fn writes(py: Python<'_>, writes: Vec<Write>) -> PyResult<Vec<Bound<'_, PyAny>>> {
    all(writes, |it| {
        let arguments = decode::value(py, &it.arguments)?;
        let fields = (it.line, it.connector, it.tool, arguments, it.sent, it.refused, it.error, it.unknown);
        imported!(py, "logicscript._outcome", "Write").call1(fields)
    })
}

fn request<'py>(py: Python<'py>, waiting: &Waiting) -> Object<'py> {
    let it = waiting.request();
    let seconds = waiting.expires_at().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let expires_at = imported!(py, "datetime", "datetime")
        .call_method1("fromtimestamp", (seconds, imported!(py, "datetime", "UTC")))?;
    let (value, form) = (decode::optional(py, it.value())?, decode::schema(py, it.form())?);
    let (kind, plan) = (name_of!(it.kind()), it.plan().map(|it| plan(py, &it)).transpose()?);
    let fields = (kind, it.prompt(), it.line(), it.by(), it.options(), form, value, it.takes_edits(), plan, expires_at);
    imported!(py, "logicscript._outcome", "Request").call1(fields)
}

fn plan<'py>(py: Python<'py>, plan: &Plan) -> Object<'py> {
    let totals = all(plan.totals(), |it| {
        let total = it.total.map(|total| decode::number(py, total)).transpose()?;
        imported!(py, "logicscript._outcome", "Total").call1((it.tool, it.field, it.side, it.currency, total))
    })?;
    let fields = (writes(py, plan.writes())?, plan.is_complete(), totals, plan.error());
    imported!(py, "logicscript._outcome", "Plan").call1(fields)
}

pub(crate) fn model_request<'py>(py: Python<'py>, it: ModelRequest<'_>) -> Object<'py> {
    let offer = |tools| {
        all(tools, |it: logicscript::host::OfferedTool| {
            let fields = (it.name, it.description, decode::schema(py, it.schema)?);
            imported!(py, "logicscript._models", "OfferedTool").call1(fields)
        })
    };
    let transcript = all(it.transcript(), |message| match message {
        Message::Model(reply) => model_reply(py, &reply),
        Message::Correction(text) => imported!(py, "logicscript._models", "Correction").call1((text,)),
        Message::Outcome { id, text, failed } => {
            imported!(py, "logicscript._models", "ActionResult").call1((id, text, failed))
        }
    })?;
    let (data, schema) = (decode::value(py, &it.data())?, decode::schema(py, Some(it.schema()))?);
    let (examples, tools) = (decode::optional(py, it.examples())?, it.tools().map(offer).transpose()?);
    let fields = (name_of!(it.tier()), it.background(), it.instruction(), data, schema, examples, tools, transcript);
    imported!(py, "logicscript._models", "ModelRequest").call1(fields)
}

fn model_reply<'py>(py: Python<'py>, reply: &ModelReply) -> Object<'py> {
    let actions = all(reply.as_actions().unwrap_or_default(), |action| match action {
        Action::Tool { id, name, arguments } => {
            imported!(py, "logicscript._models", "CallTool").call1((id, name, arguments))
        }
        Action::Question { id, text } => imported!(py, "logicscript._models", "AskPerson").call1((id, text)),
    })?;
    let fields = (reply.as_answer(), decode::number(py, reply.cost())?, actions, decode::schema(py, reply.raw())?);
    imported!(py, "logicscript._models", "ModelReply").call1(fields)
}

/// From a `ModelReply`, or from an answer alone, which costs nothing.
pub(crate) fn read_model_reply(reply: &Bound<'_, PyAny>) -> PyResult<ModelReply> {
    let py = reply.py();
    if !reply.is_instance(imported!(py, "logicscript._models", "ModelReply"))? {
        return Ok(ModelReply::answer(as_written(reply, "answer")?, Default::default()));
    }
    let cost = encode::number(&reply.getattr("cost")?, "cost")?;
    let read = || {
        let actions = reply.getattr("actions")?.try_iter()?.map(|action| read_action(&action?));
        let said = match actions.collect::<PyResult<Vec<_>>>()? {
            actions if actions.is_empty() => ModelReply::answer(as_written(&reply.getattr("answer")?, "answer")?, cost),
            actions => ModelReply::actions(actions, cost),
        };
        let raw = reply.getattr("raw")?;
        PyResult::Ok(if raw.is_none() { said } else { said.with_raw(encode::json(&raw, "raw")?) })
    };
    match read() {
        // The call has been paid for, whatever it gave.
        Err(error) if error.is_instance_of::<pyo3::exceptions::PyException>(py) => {
            Ok(ModelReply::error(error.value(py).to_string(), cost))
        }
        read => read,
    }
}

fn read_action(action: &Bound<'_, PyAny>) -> PyResult<Action> {
    let text = |field: &str| action.getattr(field)?.extract::<String>();
    if action.is_instance(imported!(action.py(), "logicscript._models", "AskPerson"))? {
        return Ok(Action::Question { id: text("id")?, text: text("text")? });
    }
    let arguments = as_written(&action.getattr("arguments")?, "arguments")?;
    Ok(Action::Tool { id: text("id")?, name: text("name")?, arguments })
}

/// A `str` is what the model wrote, which the run parses. Any other value has been parsed already.
fn as_written(value: &Bound<'_, PyAny>, name: &str) -> PyResult<String> {
    if value.is_instance_of::<PyString>() { value.extract() } else { encode::text(value, name) }
}
