//! The pages. They are plain HTML forms, so they work on any phone, from the keyboard, and without their one script.
//!
//! All text is escaped as it is put in. Each form carries a token of its session, which is checked here, once.

mod account;
mod app;
mod controls;
mod edits;
mod governance;
mod history;
mod inbox;
mod layout;
mod plan;
mod request;
mod run;
mod value;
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

pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    handler: Handler,
}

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
    Route { method: Method::GET, path, handler: Handler::SignedIn(handler) }
}

const fn post(path: &'static str, handler: fn(&Visit<'_>) -> HttpResult) -> Route {
    Route { method: Method::POST, path, handler: Handler::SignedIn(handler) }
}

const fn open(method: Method, path: &'static str, handler: fn(&Call) -> HttpResult) -> Route {
    Route { method, path, handler: Handler::Open(handler) }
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
    post("/inbox/{run}", request::answer),
    get("/inbox/{run}/download", request::download),
    get("/apps", app::list),
    get("/apps/{app}", app::page),
    post("/apps/{app}", app::start),
    get("/apps/{app}/params", governance::params),
    post("/apps/{app}/params", governance::set_params),
    get("/apps/{app}/versions", governance::versions),
    post("/apps/{app}/versions", governance::approve),
    get("/runs", history::runs),
    get("/runs/{run}", run::page),
    get("/runs/{run}/view", run::view),
    get("/runs/{run}/download", run::download),
    get("/runs/{run}/writes", run::download_writes),
    get("/runs/{run}/flow", run::flow_page),
    get("/runs/{run}/picture", run::picture),
    post("/runs/{run}/cancel", run::cancel),
    post("/runs/{run}/resume", run::resume),
    post("/runs/{run}/settle", run::settle),
    get("/schedules", history::schedules),
];

pub(crate) static UNKNOWN: Route = get("", |_| Err(Refusal::not_found("page")));

pub(crate) fn serve(route: &Route, call: &Call) -> Response {
    let is_change = route.method == Method::POST;
    let answered = match route.handler {
        _ if is_change && !http::is_same_origin(call) => Err(forged()),
        Handler::Open(handler) => handler(call),
        Handler::SignedIn(handler) => Visit::of(call, is_change).map(|visit| match visit {
            Some(visit) => handler(&visit).unwrap_or_else(|refusal| visit.refused(&refusal)),
            None => {
                let here = call.parts.uri.path_and_query().filter(|_| !is_change).map_or("/", |here| here.as_str());
                see(&format!("/sign-in?next={}", http::encoded(here)))
            }
        }),
    };
    answered.unwrap_or_else(|refusal| {
        let body =
            html! { h1 { "That did not work" } p { (refusal.sentence()) } p { a href="/" { "Go to the Inbox" } } };
        (refusal.status, layout::document("That did not work", html! {}, body)).into_response()
    })
}

impl<'a> Visit<'a> {
    fn of(call: &'a Call, is_change: bool) -> Result<Option<Self>, Refusal> {
        let session = http::session_of(call);
        let Some((user_session, session)) = call.user_session(session, Kind::Session)?.zip(session) else {
            return Ok(None);
        };
        let (token, fields) =
            (http::forgery_token(session), if is_change { call.form()? } else { call.query() }.unmarked());
        // Comparing their hashes tells nothing by the time that it takes.
        if is_change && fields.get(TOKEN_FIELD).map(fingerprint) != Some(fingerprint(&token)) {
            return Err(forged());
        }
        Ok(Some(Self { call, user_session, token, fields, zone: call.service.settings()?.zone() }))
    }

    fn refused(&self, refusal: &Refusal) -> Response {
        let body =
            html! { h1 { "That did not work" } (self.problem(Some(refusal))) p { a href="/" { "Go to the Inbox" } } };
        (refusal.status, self.page("That did not work", "", body)).into_response()
    }
}

fn forged() -> Refusal {
    Refusal::forbidden("this form did not come from a page of this sign-in; open the page again")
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
