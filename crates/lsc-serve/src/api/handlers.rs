//! Each operation of the API: its body's form, and the call of the service.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use logicscript::engine::{RunId, Settlement, State};
use lsc_vm::{Answer, Data, Given, JsonText, Number};
use serde::{Deserialize, Deserializer, Serialize};

use super::{json, openapi};
use crate::http::{self, Call, HttpResult};
use crate::refusal::Refusal;
use crate::service::{Start, Started, UserSession};

const PAGE: u32 = 100;

pub(super) fn describe_api(_: &UserSession<'_>, _: &Call) -> HttpResult {
    json(&openapi::description().map_err(Refusal::trouble)?)
}

pub(super) fn get_me(user_session: &UserSession<'_>, _: &Call) -> HttpResult {
    json(&user_session.person)
}

pub(super) fn list_inbox(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    let filter = call.query().filter(PAGE)?;
    json(&user_session.inbox(&filter)?)
}

pub(super) fn list_decisions(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    let filter = call.query().filter(PAGE)?;
    json(&user_session.past_decisions(filter.started_before, filter.most.unwrap_or(PAGE))?)
}

pub(super) fn list_alerts(user_session: &UserSession<'_>, _: &Call) -> HttpResult {
    json(&user_session.alerts()?)
}

pub(super) fn dismiss_alert(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    user_session.dismiss(call.named("alert"), jiff::Timestamp::now())?;
    list_alerts(user_session, call)
}

pub(super) fn list_apps(user_session: &UserSession<'_>, _: &Call) -> HttpResult {
    json(&user_session.apps()?)
}

pub(super) fn get_app(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.app(call.named("app"), call.query().parsed("draft")?.unwrap_or(false))?)
}

pub(super) fn start_run(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Body {
        inputs: Option<JsonText>,
        dry_run: bool,
        confirmation: Option<String>,
        key: Option<String>,
    }
    let (Body { inputs, dry_run, confirmation, key }, uploads) = call.json_with_files("start")?;
    let inputs_json = inputs.map(|json| json.to_string());
    let start = Start { inputs: Vec::new(), inputs_json, uploads, dry_run, confirmation, key };
    match user_session.start(call.named("app"), start)? {
        Started::Run(run) | Started::Earlier(run) => {
            moved(&run, user_session.service.engine.find(&run)?.map(|listed| listed.state))
        }
        Started::Unconfirmed { warning, notices, confirmation, inputs, .. } => {
            #[derive(Serialize)]
            struct Unconfirmed {
                error: String,
                help: &'static str,
                notices: Vec<String>,
                params: Data,
                confirmation: String,
            }
            let help = "Send it again with this confirmation.";
            let body = Unconfirmed { error: warning, help, notices, params: inputs.params, confirmation };
            Ok((StatusCode::PRECONDITION_REQUIRED, json(&body)?).into_response())
        }
    }
}

pub(super) fn list_params(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.params(call.named("app"))?)
}

pub(super) fn set_params(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    let values @ Data::Dict(_) = call.json()? else { return Err(Refusal::unfit("the body must be an object")) };
    let change = |(name, value): (&str, &Data)| {
        let given = match value {
            Data::None => None,
            Data::Text(text) => Some(Given::Typed(text.clone())),
            value => Some(Given::Data(value.clone())),
        };
        (name.into(), given)
    };
    json(&user_session.set_params(call.named("app"), &[], &values.fields().map(change).collect::<Vec<_>>())?)
}

pub(super) fn get_review(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.review(call.named("app"))?)
}

pub(super) fn list_versions(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.versions(call.named("app"))?)
}

pub(super) fn approve_version(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        digest: String,
        allow_updates: bool,
        note: Option<String>,
    }
    let Body { digest, allow_updates, note } = call.json()?;
    json(&user_session.approve(call.named("app"), &digest, allow_updates, note)?)
}

pub(super) fn list_runs(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.history(call.query().filter(PAGE)?)?)
}

pub(super) fn get_run(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.report(&call.run()?)?.in_full())
}

pub(super) fn get_result(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    Ok(http::download(user_session.result(&call.run()?, call.query().get("format"))?))
}

pub(super) fn list_files(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.files(&call.run()?)?)
}

pub(super) fn get_file(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    Ok(http::download_kept(user_session.file(&call.run()?, call.named("sha256"))?))
}

pub(super) fn get_document(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    Ok(http::download_kept(user_session.document(&call.run()?, call.named("sha256"))?))
}

pub(super) fn get_flow(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    user_session.flow(&call.run()?, |picture| json(picture))?
}

pub(super) fn get_request(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    json(&user_session.request(&call.run()?)?)
}

pub(super) fn plan_request(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        request: u32,
        #[serde(default)]
        edits: std::collections::BTreeMap<String, String>,
    }
    let Body { request, edits } = call.json()?;
    let plan = user_session.plan(&call.run()?, request, &Vec::from_iter(edits))?;
    json(&plan.ok_or_else(|| Refusal::conflict("only a script's approval or confirmation has a plan"))?)
}

pub(super) fn answer_request(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        request: u32,
        answer: Answer,
    }
    let (run, Body { request, answer }) = (call.run()?, call.json()?);
    moved(&run, user_session.answer(&run, request, answer)?)
}

pub(super) fn cancel_run(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        reason: Option<String>,
    }
    let (run, Body { reason }) = (call.run()?, call.json()?);
    moved(&run, user_session.cancel(&run, reason)?)
}

pub(super) fn resume_run(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Body {
        limits: std::collections::BTreeMap<String, Number>,
    }
    let (run, Body { limits }) = (call.run()?, call.json()?);
    moved(&run, user_session.resume(&run, &Vec::from_iter(limits))?)
}

pub(super) fn settle_write(user_session: &UserSession<'_>, call: &Call) -> HttpResult {
    fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<JsonText>, D::Error> {
        JsonText::deserialize(deserializer).map(Some)
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        doubt: u32,
        made: bool,
        #[serde(default, deserialize_with = "even_if_null")]
        result: Option<JsonText>,
        note: Option<String>,
    }
    let (run, Body { doubt, made, result, note }) = (call.run()?, call.json()?);
    moved(
        &run,
        user_session.settle(&run, doubt, if made { Settlement::Made(result) } else { Settlement::NotMade }, note)?,
    )
}

pub(super) fn list_schedules(user_session: &UserSession<'_>, _: &Call) -> HttpResult {
    json(&user_session.schedules()?)
}

fn moved(run: &RunId, state: Option<State>) -> HttpResult {
    json(&serde_json::json!({"run": run, "state": state}))
}
