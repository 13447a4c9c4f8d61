//! Signing in and out, and changing one's own password.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use super::{NOT_RECORDED, ShowAgain, TOKEN_FIELD, Visit, layout, see};
use crate::http::{self, Call, Fields, HttpResult};
use crate::people::PeopleError;
use crate::refusal::Refusal;

/// Holds all the fields of a form while its sender signs in again.
const KEPT: &str = "kept-fields";

pub(super) fn sign_in_page(call: &Call) -> HttpResult {
    sign_in_form(&call.query(), None, "/sign-in", html! {})
}

pub(super) fn sign_in(call: &Call) -> HttpResult {
    let form = call.form()?;
    match new_session(call, &form) {
        Ok(session) => Ok(with_cookie(call, &session, see(next(&form)))),
        Err(refusal) => sign_in_form(&form, Some(refusal), "/sign-in", html! {}),
    }
}

/// A form has come with no session. Its sender signs in at the same address, and is shown the form as they left it.
pub(super) fn lapsed(call: &Call, show_again: Option<ShowAgain>) -> HttpResult {
    let (form, path) = (call.form()?, call.parts.uri.path());
    let unauthorized = |page: Response| (StatusCode::UNAUTHORIZED, page).into_response();
    let note = |more| html! { p.note.warn role="alert" { "Your sign-in has ended, so nothing was recorded. " (more) } };
    let Some(show_again) = show_again else {
        let Some((page, _)) = path.rsplit_once('/').filter(|_| path != "/sign-out") else { return Ok(see("/sign-in")) };
        let fields = Fields::read(Fields::encoded([("next", page)]).as_bytes());
        return sign_in_form(&fields, None, "/sign-in", note("Sign in, and try again.")).map(unauthorized);
    };
    let kept = form.get(KEPT).map_or_else(|| Fields::encoded(form.iter()), String::from);
    let advice = match form.uploads.is_empty() {
        true => "Sign in to go on. What you typed has been kept.",
        false => "Sign in to go on. What you typed has been kept, but you must choose the file again.",
    };
    let more = html! { (note(advice)) input type="hidden" name=(KEPT) value=(kept); };
    if form.get(KEPT).is_none() {
        return sign_in_form(&Fields::default(), None, path, more).map(unauthorized);
    }
    let session = match new_session(call, &form) {
        Ok(session) => session,
        Err(refusal) => return sign_in_form(&form, Some(refusal), path, more),
    };
    let visit = Visit::of(call, &session, || Ok(form.clone()))?.ok_or_else(|| Refusal::not_found("user"))?;
    let page = show_again(&visit, &Refusal::new(StatusCode::OK, NOT_RECORDED));
    Ok(with_cookie(call, &session, page.unwrap_or_else(|refusal| visit.refused(&refusal))))
}

/// The fields that a sign-in has carried, or else the form's own. The token stays behind, so they are only ever shown.
pub(super) fn kept_fields(form: Fields) -> Fields {
    let Some(kept) = form.get(KEPT).map(|kept| Fields::read(kept.as_bytes())) else { return form };
    Fields::read(Fields::encoded(kept.iter().filter(|(name, _)| *name != TOKEN_FIELD)).as_bytes())
}

fn new_session(call: &Call, form: &Fields) -> Result<String, Refusal> {
    let [name, password] = ["name", "password"].map(|field| form.get(field).unwrap_or_default());
    let person = call.service.people.check_password(name, password, &call.client())?;
    tracing::info!(user = person.name, "signed in");
    Ok(call.service.people.new_session(&person.name)?)
}

fn with_cookie(call: &Call, session: &str, page: Response) -> Response {
    ([(header::SET_COOKIE, http::cookie(&call.service, Some(session)))], page).into_response()
}

/// Only ever a page of this server.
fn next(fields: &Fields) -> &str {
    let is_plain = |path: &str| path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    fields.get("next").filter(|path| path.starts_with('/') && !path.contains("//") && is_plain(path)).unwrap_or("/")
}

fn sign_in_form(fields: &Fields, refusal: Option<Refusal>, action: &str, more: Markup) -> HttpResult {
    let body = html! {
        form.card.narrow method="post" action=(action) {
            h1 { "Sign in" }
            (more)
            @if let Some(refusal) = &refusal { p.note.bad role="alert" { (refusal.sentence()) } }
            input type="hidden" name="next" value=(next(fields));
            label.field {
                span { "Name" }
                input name="name" value=[fields.get("name")] autocomplete="username" autocapitalize="none" required autofocus;
            }
            label.field { span { "Password" } input type="password" name="password" autocomplete="current-password" required; }
            button.primary { "Sign in" }
        }
    };
    Ok((refusal.map_or(StatusCode::OK, |refusal| refusal.status), layout::document("Sign in", html! {}, body))
        .into_response())
}

pub(super) fn sign_out(visit: &Visit<'_>) -> HttpResult {
    let service = visit.user_session.service;
    http::session_of(visit.call).map(|session| service.people.end_session(session)).transpose()?;
    Ok(([(header::SET_COOKIE, http::cookie(service, None))], see("/sign-in")).into_response())
}

pub(super) fn page(visit: &Visit<'_>) -> HttpResult {
    account(visit, None)
}

pub(super) fn change_password(visit: &Visit<'_>) -> HttpResult {
    let (people, name) = (&visit.user_session.service.people, &visit.user_session.person.name);
    let [old, new] = ["old", "new"].map(|field| visit.fields.get(field).unwrap_or_default());
    match people.check_password(name, old, &visit.call.client()).and_then(|_| people.set_password(name, new, name)) {
        Ok(()) => Ok(with_cookie(visit.call, &people.new_session(name)?, see("/account?done=changed"))),
        Err(PeopleError::WrongPassword) => account(visit, Some(Refusal::unfit("the current password is wrong"))),
        Err(error) => account(visit, Some(error.into())),
    }
}

fn account(visit: &Visit<'_>, refusal: Option<Refusal>) -> HttpResult {
    let person = &visit.user_session.person;
    let roles = person.all_roles();
    let passwords = html! {
        label.field { span { "Current password" } input type="password" name="old" autocomplete="current-password" required; }
        label.field { span { "New password" } input type="password" name="new" autocomplete="new-password" required; }
        button { "Change it, and sign out elsewhere" }
    };
    let body = html! {
        div.heading { h1 { (person.name) } (visit.form("/sign-out", html! { button { "Sign out" } })) }
        dl.facts {
            dt { "Roles" } dd { @if roles.is_empty() { "None" } @else { (roles.join(", ")) } }
            dt { "Email" } dd { (person.email.as_deref().unwrap_or("None")) }
        }
        (visit.done("changed", "Your password has been changed."))
        section.card.column { h2 { "Password" } (visit.problem(refusal.as_ref())) (visit.form("/account", passwords)) }
    };
    visit.form_page("Account", "/account", refusal.as_ref(), body)
}
