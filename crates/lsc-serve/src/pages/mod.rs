//! The pages. They are plain HTML forms, so they work on any phone, from the keyboard, and without their one script.
//!
//! All text is escaped as it is put in. Each form carries a token of its session, which is checked here, once.

mod account;
mod alerts;
mod app;
mod controls;
mod decisions;
mod documents;
mod edits;
mod failure;
mod given;
mod governance;
mod history;
mod inbox;
mod layout;
mod params;
mod plan;
mod request;
mod resume;
mod run;
mod settle;
mod steps;
mod uploads;
mod value;
mod wording;
mod writes;

use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use jiff::tz::TimeZone;
use maud::html;

use crate::http::{self, Call, Fields, HttpResult};
use crate::people::{Kind, fingerprint};
use crate::refusal::Refusal;
use crate::service::UserSession;

const TOKEN_FIELD: &str = "form-token";
const NOT_RECORDED: &str = "nothing has been recorded, because your earlier sign-in had ended. What you typed is below: check it, and send it again";

pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    handler: Handler,
    /// Shows the form again with what was typed into it, after a sign-in has come between.
    show_again: Option<ShowAgain>,
}

type ShowAgain = fn(&Visit<'_>, &Refusal) -> HttpResult;

enum Handler {
    Open(fn(&Call) -> HttpResult),
    SignedIn(fn(&Visit<'_>) -> HttpResult),
}

/// A request of someone who is signed in.
struct Visit<'a> {
    call: &'a Call,
    user_session: UserSession<'a>,
    token: String,
    /// Of the form, or else of the query.
    fields: Fields,
    zone: TimeZone,
}

const fn get(path: &'static str, handler: fn(&Visit<'_>) -> HttpResult) -> Route {
    Route { method: Method::GET, path, handler: Handler::SignedIn(handler), show_again: None }
}

const fn post(path: &'static str, handler: fn(&Visit<'_>) -> HttpResult) -> Route {
    Route { method: Method::POST, path, handler: Handler::SignedIn(handler), show_again: None }
}

/// For a form that takes typing.
const fn form(path: &'static str, handler: fn(&Visit<'_>) -> HttpResult, show_again: ShowAgain) -> Route {
    Route { method: Method::POST, path, handler: Handler::SignedIn(handler), show_again: Some(show_again) }
}

const fn open(method: Method, path: &'static str, handler: fn(&Call) -> HttpResult) -> Route {
    Route { method, path, handler: Handler::Open(handler), show_again: None }
}

pub(crate) static ROUTES: &[Route] = &[
    open(Method::GET, "/healthz", health),
    open(Method::GET, "/style.css", layout::style),
    open(Method::GET, "/script.js", layout::script),
    open(Method::GET, "/sign-in", account::sign_in_page),
    open(Method::POST, "/sign-in", account::sign_in),
    post("/sign-out", account::sign_out),
    get("/account", account::page),
    post("/account", account::change_password),
    get("/", inbox::page),
    get("/inbox/{run}", request::page),
    form("/inbox/{run}", request::answer, request::show_again),
    get("/inbox/{run}/download", request::download),
    get("/inbox/{run}/documents/{sha256}", documents::show),
    post("/alerts/{alert}/dismiss", alerts::dismiss),
    get("/decisions", decisions::list),
    get("/decisions/{run}", decisions::page),
    get("/apps", app::list),
    get("/apps/{app}", app::page),
    form("/apps/{app}", app::start, app::show_again),
    get("/apps/{app}/params", params::page),
    form("/apps/{app}/params", params::save, params::show_again),
    get("/apps/{app}/versions", governance::versions),
    post("/apps/{app}/versions", governance::approve),
    get("/runs", history::runs),
    get("/runs/{run}", run::page),
    get("/runs/{run}/view", run::view),
    get("/runs/{run}/download", run::download),
    get("/runs/{run}/writes", run::download_writes),
    get("/runs/{run}/files/{sha256}", documents::download),
    get("/runs/{run}/flow", run::flow_page),
    get("/runs/{run}/picture", run::picture),
    post("/runs/{run}/cancel", run::cancel),
    post("/runs/{run}/resume", resume::resume),
    form("/runs/{run}/settle", settle::settle, run::show_again),
    get("/schedules", history::schedules),
];

pub(crate) static UNKNOWN: Route = get("", |_| Err(Refusal::not_found("page")));

pub(crate) fn serve(route: &Route, call: &Call) -> Response {
    let answered = match route.handler {
        _ if route.method == Method::POST && !http::is_same_origin(call) => Err(forged()),
        Handler::Open(handler) => handler(call),
        Handler::SignedIn(handler) => serve_signed_in(route, handler, call),
    };
    answered.unwrap_or_else(|refusal| {
        let body = html! {
            h1 { (title_of(&refusal)) }
            p { (refusal.sentence()) @if refusal.needs_an_admin() { " Try again shortly. If it lasts, tell whoever runs this server." } }
            p { a href="/" { "Go to the Inbox" } }
        };
        (refusal.status, layout::document(title_of(&refusal), html! {}, body)).into_response()
    })
}

fn serve_signed_in(route: &Route, handler: fn(&Visit<'_>) -> HttpResult, call: &Call) -> HttpResult {
    let is_change = route.method == Method::POST;
    let fields = || Ok(if is_change { call.form()? } else { call.query() });
    let visit = http::session_of(call).map(|session| Visit::of(call, session, fields)).transpose()?.flatten();
    let Some(visit) = visit else {
        let here = call.parts.uri.path_and_query().map_or("/", |here| here.as_str());
        return match is_change {
            true => account::lapsed(call, route.show_again),
            false => Ok(see(&format!("/sign-in?next={}", http::encoded(here)))),
        };
    };
    if let Err(refusal) = visit.user_session.settings() {
        return Ok(visit.refused(&refusal));
    }
    // Comparing their hashes tells nothing by the time that it takes.
    let has_token = || visit.fields.get(TOKEN_FIELD).map(fingerprint) == Some(fingerprint(&visit.token));
    let answered = match route.show_again {
        _ if !is_change || has_token() => handler(&visit),
        Some(show_again) => show_again(&visit, &Refusal::forbidden(NOT_RECORDED)),
        None => Err(forged()),
    };
    Ok(answered.unwrap_or_else(|refusal| visit.refused(&refusal)))
}

/// Whether a form that is sent here without a session has its fields kept.
pub(crate) fn keeps_fields(path: &str) -> bool {
    ["/inbox/", "/apps/", "/runs/"].iter().any(|start| path.starts_with(start))
}

impl<'a> Visit<'a> {
    /// `None` if the session has ended.
    fn of(
        call: &'a Call,
        session: &str,
        fields: impl Fn() -> Result<Fields, Refusal>,
    ) -> Result<Option<Self>, Refusal> {
        let Some(user_session) = call.user_session(Some(session), Kind::Session)? else { return Ok(None) };
        let (token, fields) = (http::forgery_token(session), account::kept_fields(fields()?).unmarked());
        let (zone, fields) = (user_session.zone(), uploads::keep(&user_session, fields)?);
        Ok(Some(Self { call, user_session, token, fields, zone }))
    }

    fn refused(&self, refusal: &Refusal) -> Response {
        let title = title_of(refusal);
        let body = html! { h1 { (title) } (self.problem(Some(refusal))) p { a href="/" { "Go to the Inbox" } } };
        (refusal.status, self.page(title, "", body)).into_response()
    }
}

fn title_of(refusal: &Refusal) -> &'static str {
    match refusal.status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::CONFLICT => "That cannot be done now",
        _ => "That did not work",
    }
}

fn forged() -> Refusal {
    Refusal::forbidden(
        "nothing has been recorded, because this form came from an earlier sign-in or another site. Open the page again",
    )
}

fn see(path: &str) -> Response {
    Redirect::to(path).into_response()
}

/// For a load balancer: whether this server can reach its store.
fn health(call: &Call) -> HttpResult {
    let engine = &call.service.engine;
    let (status, word) = match engine.store().is_reachable() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "unavailable\n"),
    };
    Ok((status, [(header::CONTENT_TYPE, "text/plain")], word).into_response())
}
