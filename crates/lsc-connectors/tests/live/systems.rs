//! Runs scripts against QuickBooks or Salesforce, and has the assertions that the tests of both share.

use lsc_engine::{EngineError, Launch};
use lsc_vm::Answer;
use serde_json::Value;

use crate::common::server::{Request, Response};
use crate::mocks::{FIXED_TOKEN, Mock, Scene};

impl<S: Mock> Scene<S> {
    /// The report of a run. `body` is that of `run()`, without its indent.
    pub(crate) fn run(&self, body: &str) -> Value {
        self.run_on(None, body)
    }

    pub(crate) fn run_on(&self, fixtures: Option<&str>, body: &str) -> Value {
        self.write_script(body);
        self.start(false, fixtures).unwrap()
    }

    pub(crate) fn dry_run_on(&self, fixtures: Option<&str>, body: &str) -> Value {
        self.write_script(body);
        self.start(true, fixtures).unwrap()
    }

    /// Runs the script that was written last.
    pub(crate) fn start(&self, dry_run: bool, fixtures: Option<&str>) -> Result<Value, EngineError> {
        self.project.start("script.py", &Launch { dry_run, allow_updates: true, ..Launch::default() }, fixtures)
    }

    /// Runs `before`, waits for a person while the service changes, and runs `after` with a new engine.
    pub(crate) fn across_pause(&self, before: &str, change: impl FnOnce(&mut S), after: &str) -> Value {
        let waiting = self.run(&format!("{before}\nok = request_confirm('Go on?')\nassert ok\n{after}\nreturn 1"));
        assert_eq!(waiting["status"], "waiting", "{waiting}");
        change(&mut self.service());
        self.project.answer(&waiting, Answer::Confirm(true))
    }

    pub(crate) fn set_timezone(&self, zone: &str) {
        self.project.write("lsc.toml", format!("timezone = '{zone}'\n{}", self.project.read("lsc.toml")));
    }

    /// A dry run lists the reason for which a real run fails, and neither sends or counts the write.
    #[track_caller]
    pub(crate) fn assert_not_sent(&self, step: &str, words: &str) {
        self.assert_not_sent_with(None, step, words);
    }

    /// For a check that needs no lookup, and so is made on fixtures too.
    #[track_caller]
    pub(crate) fn assert_never_sent(&self, step: &str, words: &str) {
        let open = serde_json::json!({"allow_updates": true});
        self.project
            .write("open.json", serde_json::json!({"connectors": {step.split('.').next().unwrap(): open}}).to_string());
        self.assert_not_sent_with(Some("open.json"), step, words);
        self.assert_not_sent(step, words);
    }

    #[track_caller]
    fn assert_not_sent_with(&self, fixtures: Option<&str>, step: &str, words: &str) {
        let before = self.writes().len();
        let dry = self.dry_run_on(fixtures, step);
        let reason = dry["writes"][0]["refused"].as_str().unwrap_or_default();
        assert!(dry["status"] == "done" && reason.contains(words), "{step}\n{dry}");
        let real = self.run_on(fixtures, step);
        let message = real["error"]["message"].as_str().unwrap_or_default();
        assert!(
            real["error"]["kind"] == "ConnectorError" && message.ends_with(&format!("was not sent: {reason}.")),
            "{real}"
        );
        assert!(real["writes"] == serde_json::json!([]) && real["usage"]["connector_calls"] == 0, "{real}");
        assert_eq!(self.writes().len(), before, "{step}");
    }

    pub(crate) fn result(&self, body: &str) -> Value {
        let mut report = self.run(body);
        assert_eq!(report["status"], "done", "{body}\n{report}");
        report["value"].take()
    }

    /// What one step gives.
    pub(crate) fn value(&self, step: &str) -> Value {
        self.result(&format!("got = {step}\nreturn got"))
    }

    /// The Ids of the rows that a step gives, with spaces between them.
    pub(crate) fn ids(&self, step: &str) -> String {
        self.result(&format!("rows = {step}\nreturn \" \".join([row.Id for row in rows])")).as_str().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn assert_fails(&self, step: &str, kind: &str, words: &str) {
        let report = self.run(&format!("got = {step}\nreturn got"));
        assert_eq!(report["status"], "failed", "{step}\n{report}");
        let error = &report["error"];
        assert!(error["kind"] == kind && error["message"].as_str().unwrap().contains(words), "{step}\n{error}");
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, step: &str, words: &str) {
        self.assert_fails(step, "ConnectorError", words);
    }

    /// The requests that may change a record.
    pub(crate) fn writes(&self) -> Vec<Request> {
        let is_write = |request: &Request| request.method != "GET" && !request.path.ends_with("/token");
        self.server.requests().into_iter().filter(is_write).collect()
    }

    pub(crate) fn statements(&self) -> Vec<String> {
        let statement = |mut request: Request| request.query.remove("query").or(request.query.remove("q"));
        self.server.requests().into_iter().filter_map(statement).collect()
    }

    /// Every way in which a write can end without an answer stops the run, and the write was sent once.
    pub(crate) fn assert_no_write_is_repeated(&self, step: &str, method: &'static str) {
        self.configure(&format!("token = '{}'\ntimeout = 2", FIXED_TOKEN));
        let elsewhere = format!("{}/elsewhere", self.server.url);
        let endings = [
            (Response::Silence, "no reply came within 2 seconds"),
            (Response::HangUp, "the connection broke"),
            (Response::Cut, "cut off"),
            (Response::text(500, "<html><h1>Server Error</h1></html>"), "HTTP 500: Server Error"),
            (Response::text(503, "").with_header("Retry-After", "0"), "HTTP 503"),
            (Response::text(408, ""), "HTTP 408"),
            (Response::text(307, "").with_header("Location", &elsewhere), "redirect"),
            (Response::text(200, "<html>Maintenance</html>"), "cannot be read: Maintenance"),
            (Response::json(200, "{}"), "its reply has no"),
        ];
        let refusals = [
            (Response::text(429, "").with_header("Retry-After", "86400"), "HTTP 429"),
            (Response::text(401, ""), "HTTP 401"),
        ];
        let endings = endings.map(|ending| ("WriteInterrupted", ending));
        for (kind, (response, words)) in endings.into_iter().chain(refusals.map(|refusal| ("ConnectorError", refusal)))
        {
            let before = self.writes().len();
            self.always(method, response);
            self.assert_fails(step, kind, words);
            assert_eq!(self.writes().len(), before + 1, "{words}");
        }
    }

    pub(crate) fn throttle_once(&self, method: &'static str) {
        let mut throttle = Some(Response::text(429, "").with_header("Retry-After", "0"));
        self.meddle(move |_, request| throttle.take_if(|_| request.method == method));
    }
}
