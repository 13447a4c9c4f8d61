use std::sync::{Arc, Mutex, MutexGuard};

use super::FIXED_TOKEN;
use crate::common::Project;
use crate::common::server::{Request, Response, Server};

/// May answer a request in place of the service, or change the service before it answers.
type Meddler<S> = Box<dyn FnMut(&mut S, &Request) -> Option<Response> + Send>;

pub(crate) trait Mock: Send + 'static {
    /// The connector's table, up to its sign-in.
    const TABLE: &str;

    fn answer(&mut self, request: &Request) -> Response;
}

/// A service, and a project whose only connector is that service.
pub(crate) struct Scene<S> {
    service: Arc<Mutex<S>>,
    meddler: Arc<Mutex<Meddler<S>>>,
    pub(crate) server: Server,
    pub(crate) project: Project,
}

impl<S: Mock> Scene<S> {
    pub(crate) fn new(service: S) -> Self {
        let service = Arc::new(Mutex::new(service));
        let meddler: Arc<Mutex<Meddler<S>>> = Arc::new(Mutex::new(Box::new(|_, _| None)));
        let (served, meddling) = (service.clone(), meddler.clone());
        let server = Server::start(move |request| {
            let mut service = served.lock().unwrap();
            meddling.lock().unwrap()(&mut service, request).unwrap_or_else(|| service.answer(request))
        });
        let scene = Self { service, meddler, server, project: Project::with::<&str>(&[]) };
        scene.configure(&format!("token = '{}'", FIXED_TOKEN));
        scene
    }

    /// `URL` in the settings stands for the server's address.
    pub(crate) fn configure(&self, settings: &str) {
        let table = format!("{}\nurl = 'URL'\naccess = 'read-write'\nallow_updates = true\n{settings}\n", S::TABLE);
        self.project.write("lsc.toml", table.replace("URL", &self.server.url));
    }

    pub(crate) fn service(&self) -> MutexGuard<'_, S> {
        self.service.lock().unwrap()
    }

    pub(crate) fn meddle(&self, meddler: impl FnMut(&mut S, &Request) -> Option<Response> + Send + 'static) {
        *self.meddler.lock().unwrap() = Box::new(meddler);
    }

    /// Gives this answer to every request with this method.
    pub(crate) fn always(&self, method: &'static str, response: Response) {
        self.meddle(move |_, request| (request.method == method).then(|| response.clone()));
    }

    /// Writes `script.py`. `body` is that of `run()`, without its indent.
    pub(crate) fn write_script(&self, body: &str) {
        let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
        self.project.write("script.py", format!("OUTPUT = \"json\"\ndef run():\n{body}"));
        // A run that finds an earlier one's unfinished write would ask about it.
        let _ = std::fs::remove_dir_all(self.project.path(".lsc"));
    }
}
