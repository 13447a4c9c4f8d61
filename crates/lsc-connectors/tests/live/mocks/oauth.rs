//! A token endpoint. Each refresh ends the tokens before it.

use serde_json::{Value, json};

use super::quickbooks::{Company, books};
use super::{FIXED_TOKEN, Scene};
use crate::common::server::{Request, Response};

pub(crate) const CLIENT: &str = "client_id = 'app'\nclient_secret = 'client-secret-42'";
const BASIC: &str = "Basic YXBwOmNsaWVudC1zZWNyZXQtNDI=";
/// The mock's own address, in a form that `lsc` does not take for this machine.
pub(crate) const UNTRUSTED: &str = "[::ffff:127.0.0.1]";
pub(crate) const CODE: &str = "consent-code-77";

#[derive(Debug, Default)]
pub(crate) struct Issuer {
    /// How many times it has issued tokens.
    pub(crate) issued: u32,
    pub(crate) has_expired: bool,
    /// Laid over each reply.
    pub(crate) extra: Vec<(&'static str, Value)>,
}

impl Issuer {
    pub(super) fn accepts(&self, request: &Request) -> bool {
        let token = request.header("authorization").strip_prefix("Bearer ").unwrap_or_default();
        token == FIXED_TOKEN || !self.has_expired && token == format!("access-token-{}", self.issued)
    }

    pub(super) fn answer(&mut self, request: &Request, wants_header: bool) -> Response {
        let form = request.form();
        let has = |name: &str, value: &str| form.get(name).is_some_and(|given| given == value);
        let is_client = match wants_header {
            true => request.header("authorization") == BASIC,
            false => has("client_id", "app") && has("client_secret", "client-secret-42"),
        };
        if !is_client || request.header("content-type") != "application/x-www-form-urlencoded" {
            return Response::json(401, json!({"error": "invalid_client"}));
        }
        let is_granted = match form["grant_type"].as_str() {
            "refresh_token" => has("refresh_token", &format!("refresh-token-{}", self.issued)),
            "authorization_code" => has("code", CODE) && form.contains_key("redirect_uri"),
            other => other == "client_credentials" && !wants_header,
        };
        if !is_granted {
            let echo = format!("Token {} is not valid", form.get("refresh_token").map_or("", String::as_str));
            return Response::json(400, json!({"error": "invalid_grant", "error_description": echo}));
        }
        (self.issued, self.has_expired) = (self.issued + 1, false);
        let mut reply = json!({"access_token": format!("access-token-{}", self.issued), "token_type": "bearer"});
        if !has("grant_type", "client_credentials") {
            reply["refresh_token"] = format!("refresh-token-{}", self.issued).into();
            reply["expires_in"] = 3600.into();
        }
        self.extra.iter().for_each(|(name, value)| reply[name] = value.clone());
        Response::json(200, reply)
    }
}

/// A company that is signed in to with a refresh token.
pub(crate) fn refreshing() -> Scene<Company> {
    let scene = books();
    scene.configure(&format!("{CLIENT}\nrefresh_token = 'refresh-token-0'"));
    scene
}
