//! The JSON API. It takes a token and never a cookie, so no other site can make a browser call it.
//!
//! One table gives both its routes and its OpenAPI description.

mod handlers;
mod openapi;

use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

use crate::http::{Call, HttpResult};
use crate::people::Kind;
use crate::refusal::Refusal;
use crate::service::UserSession;

pub(crate) struct Operation {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    id: &'static str,
    summary: &'static str,
    /// These three are names among the components of `components.json`. `[Name]` is an array.
    query: &'static [&'static str],
    takes: Option<&'static str>,
    gives: &'static str,
    handler: fn(&UserSession<'_>, &Call) -> HttpResult,
}

macro_rules! operations {
    ($($method:ident $path:literal $(?[$($query:literal),*])? $(($takes:literal))? -> $gives:literal, $handler:ident, $summary:literal;)*) => {
        pub(crate) const OPERATIONS: &[Operation] = &[$(Operation {
            method: Method::$method,
            path: $path,
            id: stringify!($handler),
            summary: $summary,
            query: &[$($($query),*)?],
            takes: [$(Some($takes),)? None][0],
            gives: $gives,
            handler: handlers::$handler,
        }),*];
    };
}

operations! {
    GET "/api/openapi.json" -> "Object", describe_api, "This description";
    GET "/api/me" -> "Person", get_me, "The holder of the token";
    GET "/api/inbox" ?["before", "due_after", "limit"] -> "[Listed]", list_inbox, "The runs that wait on a request put to the caller, the newest first";
    GET "/api/alerts" -> "[Alert]", list_alerts, "What has gone wrong with the caller's runs and schedules, or for an admin with anyone's, the newest first";
    POST "/api/alerts/{alert}/dismiss" -> "[Alert]", dismiss_alert, "Take the alert of a failed or skipped run out of every Inbox. It gives the alerts that are left";
    GET "/api/decisions" ?["before", "limit"] -> "[Decision]", list_decisions, "The caller's own answers, the newest first, each with the state of its run";
    GET "/api/apps" -> "[App]", list_apps, "The apps that the caller may run";
    GET "/api/apps/{app}" ?["draft"] -> "App", get_app, "An app, with its inputs and what it can do";
    POST "/api/apps/{app}/runs" ("Start") -> "Moved", start_run, "Queue a run. One that can write is refused with 428 and a confirmation, until that is sent back";
    GET "/api/apps/{app}/params" -> "[Parameter]", list_params, "An app's parameters. For admins";
    PATCH "/api/apps/{app}/params" ("Values") -> "[Parameter]", set_params, "Store values for parameters, all or none. For admins";
    GET "/api/apps/{app}/review" -> "Review", get_review, "What an app's draft can do, and how that differs from its approved version. For admins";
    GET "/api/apps/{app}/versions" -> "[Version]", list_versions, "An app's approved versions, the newest first. For admins";
    POST "/api/apps/{app}/versions" ("Approval") -> "Version", approve_version, "Approve the draft that a review showed. For admins";
    GET "/api/runs" ?["app", "state", "runner", "input", "since", "before", "limit"] -> "[Listed]", list_runs, "The caller's runs, or for an admin everyone's, the newest first";
    GET "/api/runs/{run}" -> "Report", get_run, "A run's report, as far as it has come";
    GET "/api/runs/{run}/result" ?["format"] -> "File", get_result, "A finished run's result, as a file";
    GET "/api/runs/{run}/files" -> "[StoredFile]", list_files, "The files that were uploaded for a run, and the documents that it has read";
    GET "/api/runs/{run}/files/{sha256}" -> "File", get_file, "One of those files";
    GET "/api/runs/{run}/flow" -> "Object", get_flow, "The run on the flow of its script";
    GET "/api/runs/{run}/request" -> "Request", get_request, "The whole request that a run waits on, for whoever may answer it";
    GET "/api/runs/{run}/request/documents/{sha256}" -> "File", get_document, "A document whose record is in the value of that request";
    POST "/api/runs/{run}/plan" ("Planning") -> "Plan", plan_request, "What a yes would send now, perhaps with edits. It records nothing";
    POST "/api/runs/{run}/answer" ("Answering") -> "Moved", answer_request, "Answer a request";
    POST "/api/runs/{run}/cancel" ("Cancelling") -> "Moved", cancel_run, "End a run for good";
    POST "/api/runs/{run}/resume" ("Resuming") -> "Moved", resume_run, "Queue a run that was stopped, or that has failed and is resumable";
    POST "/api/runs/{run}/settle" ("Settling") -> "Moved", settle_write, "Record whether a write that was cut off was made. For admins";
    GET "/api/schedules" -> "[Schedule]", list_schedules, "The caller's schedules, or for an admin all";
}

pub(crate) fn serve(operation: Option<&Operation>, call: &Call) -> Response {
    let bearer = call.header("authorization").and_then(|value| value.split_once(' '));
    let token = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    match call.user_session(token, Kind::Token) {
        Ok(Some(user_session)) => {
            let answered = operation.ok_or_else(|| Refusal::not_found("operation")).and_then(|operation| {
                // Without the config, nobody knows which apps are theirs.
                (!user_session.person.admin).then(|| user_session.settings()).transpose()?;
                (operation.handler)(&user_session, call)
            });
            answered.unwrap_or_else(|refusal| refused(refusal, user_session.person.admin))
        }
        Ok(None) => {
            let message = match token.and_then(|token| call.service.people.expiry_of_token(token).ok()?) {
                Some(expiry) => format!("this token expired at {expiry:.0}; an admin can make a new one"),
                None => "send a token in the header Authorization: Bearer TOKEN".into(),
            };
            let refusal = Refusal::new(StatusCode::UNAUTHORIZED, message);
            ([(header::WWW_AUTHENTICATE, "Bearer")], refused(refusal, false)).into_response()
        }
        Err(refusal) => refused(refusal, false),
    }
}

fn refused(Refusal { status, message, help, .. }: Refusal, is_admin: bool) -> Response {
    let body = json!({"error": message, "help": help.filter(|_| is_admin)});
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

fn json(value: &impl Serialize) -> HttpResult {
    let body = serde_json::to_vec(value).map_err(Refusal::trouble)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}
