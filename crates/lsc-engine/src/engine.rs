//! The engine of one project, and its store: the PostgreSQL database that the config names, or else a SQLite file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsc_project::Config;

use lsc_store::spool::Spool;
use lsc_store::{Access, RunId, SqliteStore, Store, StoreError, Transaction, UnusableStore};

use crate::error::EngineError;
use crate::launch::backend::Services;
use crate::lifecycle::progress::ShowProgress;
use crate::store_folder;

type Connect = dyn Fn(&Config) -> Result<Box<dyn Services>, EngineError> + Send + Sync;

/// The runs of one project. Its clones share the store.
#[derive(Clone, derive_more::Debug)]
#[debug("Engine({store:?})")]
pub struct Engine {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) config: Option<PathBuf>,
    pub(crate) connect: Option<Arc<Connect>>,
    pub(crate) is_worker: bool,
    pub(crate) show_progress: Option<Arc<ShowProgress>>,
    pub(crate) spool: Option<Spool>,
    /// The folder of this machine's store, even when the engine uses a shared one.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) is_shared: bool,
    /// `None` stands for this user's state folder.
    pub(crate) marks_folder: Option<PathBuf>,
    /// `None` stands for this user's file of tokens.
    #[cfg(feature = "live")]
    pub(crate) tokens: Option<Arc<dyn lsc_connectors::TokenStore>>,
}

impl Engine {
    /// `config` is the project's. A run goes on under it, wherever the config that it started with was.
    pub fn new(store: Arc<dyn Store>, config: Option<PathBuf>) -> Self {
        Self {
            store,
            config,
            connect: None,
            is_worker: false,
            show_progress: None,
            spool: None,
            folder: None,
            is_shared: false,
            marks_folder: None,
            #[cfg(feature = "live")]
            tokens: None,
        }
    }

    /// For a server, whose users and schedules are in the same store.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    /// Live runs then get their connectors and models from `connect`.
    pub fn with_services(
        self,
        connect: impl Fn(&Config) -> Result<Box<dyn Services>, EngineError> + Send + Sync + 'static,
    ) -> Self {
        Self { connect: Some(Arc::new(connect)), ..self }
    }

    /// The store is not opened until it is needed.
    pub fn of_project(config: &Config) -> Self {
        match &config.store {
            None => Self::on_this_machine(config),
            #[cfg(feature = "postgres")]
            Some(address) => {
                let name = config.path.as_deref().map(store_folder::name_of);
                Self::sharing(Arc::new(lsc_store::PostgresStore::at(address).for_config(name)), config)
            }
            #[cfg(not(feature = "postgres"))]
            Some(_) => {
                let error = StoreError::Unusable("this build of lsc lacks the feature postgres".into());
                Self::new(Arc::new(UnusableStore { location: "in PostgreSQL".into(), error }), config.path.clone())
            }
        }
    }

    /// The SQLite store, whatever the config names. It uses no network.
    pub fn on_this_machine(config: &Config) -> Self {
        let engine = Self::in_folder(&store_folder::usual(config), config.path.clone());
        let config = config.path.as_deref().map(store_folder::name_of);
        Self { spool: engine.folder.clone().map(|folder| Spool { folder, config }), ..engine }
    }

    /// The config's SQLite store. It is in `folder`, or below that if another config has the folder.
    pub fn in_folder(folder: &Path, config: Option<PathBuf>) -> Self {
        match store_folder::for_config(folder, config.as_deref()) {
            Ok(own) => {
                let store = SqliteStore::in_folder(&own).for_config(config.as_deref().map(store_folder::name_of));
                Self { folder: Some(own), ..Self::new(Arc::new(store), config) }
            }
            Err(error) => Self::new(Arc::new(UnusableStore { location: folder.display().to_string(), error }), config),
        }
    }

    /// Where it keeps its files on this machine.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Workers that share a store share the tokens that rotate, too.
    #[cfg(feature = "postgres")]
    fn sharing(store: Arc<dyn Store>, config: &Config) -> Self {
        let tokens = Arc::new(crate::shared_store::tokens::SharedTokens(store.clone()));
        let folder = Self::on_this_machine(config).folder;
        Self { tokens: Some(tokens), folder, is_shared: true, ..Self::new(store, config.path.clone()) }
    }

    /// The config's connectors and models, with the tokens of this store.
    #[cfg(feature = "live")]
    pub fn live_host(&self, config: &Config) -> lsc_connectors::LiveHost {
        self.tokens
            .iter()
            .cloned()
            .fold(lsc_connectors::LiveHost::new(config.clone()), lsc_connectors::LiveHost::with_tokens)
    }

    /// For a server. A run that it drives is taken over when its process dies, and is queued again when it is stopped.
    pub fn as_worker(self) -> Self {
        Self { is_worker: true, ..self }
    }

    /// Runs `work` in one transaction.
    pub fn read<T>(&self, work: impl FnMut(&mut dyn Transaction) -> Result<T, StoreError>) -> Result<T, EngineError> {
        self.store.with(Access::Read, work).map_err(|error| self.failed(error))
    }

    pub fn write<T>(&self, work: impl FnMut(&mut dyn Transaction) -> Result<T, StoreError>) -> Result<T, EngineError> {
        self.store.with(Access::Write, work).map_err(|error| self.failed(error))
    }

    /// Before anything that looks for runs which may be over.
    pub(crate) fn empty_spool(&self) -> Result<(), EngineError> {
        self.spool.iter().try_for_each(|spool| spool.empty_into(&*self.store)).map_err(|error| self.failed(error))
    }

    pub(crate) fn failed(&self, error: StoreError) -> EngineError {
        EngineError::Store { store: self.store.location(), error }
    }

    pub(crate) fn no_run(&self, id: &RunId) -> EngineError {
        EngineError::NoRun { run: id.clone(), store: self.store.location() }
    }

    pub(crate) fn services(&self, config: &Config) -> Result<Box<dyn Services>, EngineError> {
        match &self.connect {
            Some(connect) => connect(config),
            #[cfg(feature = "live")]
            None => Ok(Box::new(self.live_host(config))),
            #[cfg(not(feature = "live"))]
            None => Err(EngineError::NeedsFixtures),
        }
    }
}
