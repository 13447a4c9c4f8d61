//! Stand-ins for the services. They parse what they are sent, and refuse what the documents say is refused.
//!
//! The tests of `lsc-cli` use them too.

pub(crate) mod mcp;
pub(crate) mod models;
pub(crate) mod oauth;
pub(crate) mod quickbooks;
pub(crate) mod salesforce;
mod scene;
mod statement;

pub(crate) use self::scene::{Mock, Scene};

pub(crate) const FIXED_TOKEN: &str = "fixed-token-0123456789";
