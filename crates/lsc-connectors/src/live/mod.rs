//! What live connectors and models share: HTTP, OAuth, retries, tokens and the hiding of secrets.

pub(crate) mod consent;
pub(crate) mod documents;
pub(crate) mod error;
pub(crate) mod fence;
pub(crate) mod guarded;
pub(crate) mod http;
pub(crate) mod remote;
pub(crate) mod rest;
pub(crate) mod retry;
pub(crate) mod secrets;
pub(crate) mod server_queue;
pub(crate) mod service;
pub(crate) mod sizes;
pub(crate) mod throttle;
pub(crate) mod tokens;
pub(crate) mod waiter;
