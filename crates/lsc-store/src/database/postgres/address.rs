//! Reads the store's `postgres://` address, which has two options of its own.

use std::time::Duration;

use lsc_connectors::postgres::Server;
use tokio_postgres::config::TargetSessionAttrs;

pub(super) struct Address {
    pub(super) server: Server,
    pub(super) pool_size: usize,
    /// How long the database lets a silent process keep its runs and its transactions.
    pub(super) lease: Duration,
}

impl Address {
    /// The error quotes no part of it that may be a secret.
    pub(super) fn read(written: &str) -> Result<Self, String> {
        let (mut server, [pool_size, lease]) = Server::at(written, ["pool_size", "takeover_seconds"])?;
        let count = |name: &str, given: Option<String>, usual: u16| {
            let count = given.map_or(Some(usual), |count| count.parse().ok().filter(|count| *count > 0));
            count.ok_or_else(|| format!("{name} in its address must be a whole number above 0"))
        };
        server.config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        let lease = Duration::from_secs(count("takeover_seconds", lease, 30)?.into());
        Ok(Self { server, pool_size: count("pool_size", pool_size, 8)?.into(), lease })
    }
}
