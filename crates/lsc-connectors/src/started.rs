//! What is known about a connector once it has been started.

use lsc_vm::catalog::Connector;

/// A connector that is ready for calls.
#[derive(Debug)]
pub struct Started {
    /// With the tools that it has now.
    pub connector: Connector,
    pub account: Account,
    /// Names of the write tools that are safe or meant to be called again with the same arguments. `*` stands for any
    /// characters.
    pub repeatable: Vec<String>,
}

/// Whose books a connector reaches, as far as that can be known. If any part changes, it may be another account.
#[derive(Debug, Default)]
pub struct Account {
    /// Describes the system and its settings, without any secret.
    pub destination: String,
    /// The system's own name for the account. Two different ones are certainly two accounts.
    pub id: Option<String>,
    /// A digest of the keys, where they choose the account.
    pub credentials: Option<String>,
    /// Tells apart two sign-ins with `lsc login`, where they choose the account.
    pub sign_in: Option<String>,
}
