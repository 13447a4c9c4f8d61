//! What answers a run's calls: fixtures, or real connectors and models.

use std::fmt::Debug;
use std::sync::Arc;

use lsc_connectors::{DocumentStore, Started};
use lsc_project::{Config, Cursors, Fixtures, FixturesHost};
use lsc_vm::catalog::Connector;
use lsc_vm::{Call, Catalog, ConcurrentHost, Host, Limits, ModelTier, Reply};

use crate::error::EngineError;
use crate::journal::lease::Lease;

/// A host whose connectors must be started. [`Engine`](crate::Engine) uses those of `lsc.toml` unless it is given others.
pub trait Services: Host + Debug + Send {
    fn start(&mut self, connector: &str) -> Result<Started, EngineError>;

    fn prepare_model(&mut self, tier: ModelTier) -> Result<(), EngineError>;

    /// Called before the first call of a run.
    fn keep_documents_in(&mut self, _store: Arc<dyn DocumentStore>) {}

    /// Called before the first call of a run, with the limits that it now has.
    fn set_limits(&mut self, _limits: &Limits) {}

    /// For a host that may take long before a write leaves. It calls `may_send` last of all, and fails the call on false.
    fn ask_before_writes(&mut self, _may_send: Arc<dyn Fn() -> bool + Send + Sync>) {}

    /// For a host that takes several reads and AI calls at once.
    fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        None
    }
}

#[derive(Debug)]
pub(crate) enum Backend {
    Fixtures {
        fixtures: Box<Fixtures>,
        cursors: Cursors,
    },
    Live(Box<dyn Services>),
    /// For a script whose only steps are questions for people, and for a recovered live run until it reconnects.
    Nobody,
}

impl Backend {
    /// `None` when a person is needed, and there is none.
    pub(crate) fn make_call(&mut self, call: Call<'_>, catalog: &Catalog) -> Option<Reply> {
        struct Nobody;
        impl Host for Nobody {}
        match self {
            Self::Fixtures { fixtures, cursors } => {
                let mut host = FixturesHost { fixtures, catalog, cursors: std::mem::take(cursors) };
                let reply = call.answered_by(&mut host);
                *cursors = host.cursors;
                reply
            }
            Self::Live(services) => call.answered_by(services.as_mut()),
            Self::Nobody => call.answered_by(&mut Nobody),
        }
    }

    pub(crate) fn send_writes_within(&mut self, lease: Arc<Lease>) {
        if let Self::Live(services) = self {
            services.ask_before_writes(Arc::new(move || lease.may_send()));
        }
    }

    /// Fixtures answer in the order of their lists, so they take one call at a time.
    pub(crate) fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        if let Self::Live(services) = self { services.concurrent() } else { None }
    }

    pub(crate) fn set_limits(&mut self, limits: &Limits) {
        if let Self::Live(services) = self {
            services.set_limits(limits);
        }
    }

    pub(crate) fn cursors(&self) -> Option<&Cursors> {
        if let Self::Fixtures { cursors, .. } = self { Some(cursors) } else { None }
    }
}

/// Starts each of these connectors and puts it in the catalog as it is now.
pub(crate) fn start_connectors(
    services: &mut dyn Services,
    config: &Config,
    used: &[Connector],
    catalog: &mut Catalog,
) -> Result<Vec<Started>, EngineError> {
    if let Some(missing) = used.iter().find(|connector| !config.connectors.contains_key(&connector.name)) {
        return Err(EngineError::NoConnector(missing.name.clone()));
    }
    let start = |Connector { name, .. }: &Connector| {
        let started = services.start(name)?;
        catalog.connectors.retain(|known| known.name != *name);
        catalog.connectors.push(started.connector.clone());
        Ok(started)
    };
    used.iter().map(start).collect()
}

#[cfg(feature = "live")]
impl Services for lsc_connectors::LiveHost {
    fn start(&mut self, connector: &str) -> Result<Started, EngineError> {
        Ok(Self::start(self, connector)?)
    }

    fn prepare_model(&mut self, tier: ModelTier) -> Result<(), EngineError> {
        Ok(Self::prepare_model(self, tier)?)
    }

    fn keep_documents_in(&mut self, store: Arc<dyn DocumentStore>) {
        Self::keep_documents_in(self, store);
    }

    fn set_limits(&mut self, limits: &Limits) {
        Self::set_limits(self, limits);
    }

    fn ask_before_writes(&mut self, may_send: Arc<dyn Fn() -> bool + Send + Sync>) {
        Self::ask_before_writes(self, may_send);
    }

    fn concurrent(&mut self) -> Option<&mut dyn ConcurrentHost> {
        Some(self)
    }
}
