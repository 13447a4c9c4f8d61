//! Starts the listener and the background work, and stops them: calls in flight finish, and their runs are queued again.

use std::io::IsTerminal;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use logicscript::engine::{Engine, EngineError, Filter};
use lsc_project::Config;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

use crate::background::{self, Workers};
use crate::people::People;
use crate::service::Service;

/// How long open connections and the background work may keep a server whose runs have stopped.
const LAST_REQUESTS: Duration = Duration::from_secs(5);
/// How long a store that gives no answer may keep a server that has been told to stop.
const LONGEST_SILENCE: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub struct Options {
    /// A name or an address, and a port.
    pub listen: String,
    /// It is read again for each request, but for `store` and `[serve]`.
    pub config: Config,
    /// They answer each run in the place of its connectors, models and people.
    pub fixtures: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum ServeError {
    #[error("there is no lsc.toml here, so there is no app to serve")]
    #[diagnostic(help("Start it in a project, pass --config FILE, or make a project with `lsc init`."))]
    NoProject,
    #[error("cannot listen on {address}: {cause}")]
    #[diagnostic(help("Give another address with --listen HOST:PORT."))]
    Listen { address: String, cause: std::io::Error },
    #[error("in lsc.toml, {0}")]
    Settings(String),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Runs(#[from] EngineError),
    #[error("the server cannot go on: {0}")]
    Io(#[from] std::io::Error),
}

/// Returns after SIGINT or SIGTERM.
pub fn serve(Options { listen, config, fixtures }: Options) -> Result<(), ServeError> {
    let path = config.path.clone().ok_or(ServeError::NoProject)?;
    let mut engine = Engine::of_project(&config).as_worker();
    if fixtures.is_some() {
        engine = engine.with_services(|_| Err(EngineError::OnlyFixtures));
    }
    engine.list(&Filter { most: Some(1), ..Filter::default() })?;
    engine.require_moved()?;
    background::check_schedules(&config).map_err(ServeError::Settings)?;
    let mailer = config.serve.mail.as_ref().map(background::Mailer::new).transpose().map_err(ServeError::Settings)?;
    let listener = TcpListener::bind(&listen).map_err(|cause| ServeError::Listen { address: listen, cause })?;
    let address = listener.local_addr()?;
    let url = config
        .serve
        .url
        .as_deref()
        .map(lsc_connectors::expand)
        .transpose()
        .map_err(|unset| ServeError::Settings(unset.to_string()))?;
    let url = url.map_or_else(|| format!("http://{address}"), |url| url.trim_end_matches('/').into());
    if !url
        .parse::<axum::http::Uri>()
        .is_ok_and(|url| matches!(url.scheme_str(), Some("http" | "https")) && url.path() == "/")
    {
        return Err(ServeError::Settings(
            "url under [serve] must be like \"https://lsc.example.com\", with no path".into(),
        ));
    }

    start_log();
    // Each run in flight has connections and a lock of its own.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "the limit on open files could not be raised");
    }
    let (people, workers) = (People::new(engine.clone()), Workers::new(config.serve.runs_at_once.get()));
    let service = Arc::new(Service {
        engine,
        people,
        workers,
        config: path,
        fixtures,
        url,
        behind_proxy: config.serve.behind_proxy,
        sends_mail: mailer.is_some(),
    });
    service.project().map_err(EngineError::from)?;
    if service.people.list().is_ok_and(|people| people.is_empty()) {
        tracing::warn!("nobody can sign in yet: add a user with `lsc users add NAME --admin`");
    }
    if !address.ip().is_loopback() && !service.is_secure() {
        tracing::warn!("passwords cross the network unencrypted: put a TLS proxy in front, and set url under [serve]");
    }

    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let threads = background::start(&service, mailer)?;
    let served = runtime.block_on(listen_until_told(listener, service, threads));
    // What is still blocked is waiting for the store, and must not hold up the end of the process.
    runtime.shutdown_background();
    tracing::info!("stopped");
    Ok(served?)
}

async fn listen_until_told(
    listener: TcpListener,
    service: Arc<Service>,
    threads: Vec<JoinHandle<()>>,
) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let (address, mut signals) = (listener.local_addr()?, Signals::new()?);
    let (listener, router) = (tokio::net::TcpListener::from_std(listener)?, crate::http::router(service.clone()));
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let server = tokio::spawn(crate::http::connections::serve(listener, router, async { _ = stopped.await }));
    tracing::info!(%address, url = %service.url, store = %service.engine.store().location(), "listening");

    signals.next().await;
    service.workers.begin_to_stop();
    tracing::info!("stopping, when the calls in flight have finished; a second signal stops at once");
    drop(stop);
    let stopping = service.clone();
    let finished = async {
        _ = tokio::task::spawn_blocking(move || stopping.workers.wait_until_idle()).await;
        _ = tokio::time::timeout(LAST_REQUESTS, finish_the_rest(service.engine.clone(), server, threads)).await;
    };
    tokio::select! {
        () = finished => {}
        () = silence_of(&service.engine) => {
            tracing::error!("the run store gives no answer, so the runs in flight are left for the next server");
        }
        () = signals.next() => std::process::exit(130),
    }
    Ok(())
}

async fn finish_the_rest(engine: Engine, server: tokio::task::JoinHandle<()>, threads: Vec<JoinHandle<()>>) {
    // That also wakes this server's own thread which waits for work.
    _ = tokio::task::spawn_blocking(move || engine.store().notify()).await;
    _ = server.await;
    while !threads.iter().all(JoinHandle::is_finished) {
        tokio::time::sleep(POLL).await;
    }
}

/// Returns when the store has not answered for too long.
async fn silence_of(engine: &Engine) {
    const BETWEEN_PROBES: Duration = Duration::from_millis(250);
    let answer = || async {
        loop {
            tokio::time::sleep(BETWEEN_PROBES).await;
            let store = engine.store().clone();
            if tokio::task::spawn_blocking(move || store.is_reachable()).await.unwrap_or(false) {
                return;
            }
        }
    };
    while tokio::time::timeout(LONGEST_SILENCE, answer()).await.is_ok() {}
}

struct Signals {
    #[cfg(unix)]
    both: [tokio::signal::unix::Signal; 2],
}

impl Signals {
    #[cfg(unix)]
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { both: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?] })
    }

    #[cfg(unix)]
    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.both;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }

    #[cfg(not(unix))]
    fn new() -> std::io::Result<Self> {
        Ok(Self {})
    }

    #[cfg(not(unix))]
    async fn next(&mut self) {
        _ = tokio::signal::ctrl_c().await;
    }
}

/// One JSON object a line, unless a person is watching. The libraries' events are left out: they may quote secrets.
fn start_log() {
    let (lines, ours) = (
        fmt::layer().with_writer(std::io::stderr).with_target(false),
        Targets::new().with_target("lsc_serve", LevelFilter::INFO),
    );
    let lines = if std::io::stderr().is_terminal() { lines.boxed() } else { lines.json().flatten_event(true).boxed() };
    // A program that embeds the server may have set up its own.
    _ = tracing_subscriber::registry().with(lines.with_filter(ours)).try_init();
}
