//! A server, and the people who use it.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::common::Project;
use crate::common::crm::{Crm, text};
pub use crate::common::eventually;

pub const PASSWORD: &str = "a password for tests";

/// It is killed when it is dropped.
pub struct Web {
    pub child: Child,
    pub url: String,
    log: std::path::PathBuf,
}

/// Someone with a token.
#[derive(Clone)]
pub struct User {
    pub name: String,
    pub token: String,
}

/// Someone who has signed in.
pub struct Visitor<'a> {
    web: &'a Web,
    pub cookie: String,
}

pub struct Team {
    pub crm: Crm,
    pub web: Web,
    pub clerk: User,
    pub controller: User,
    pub admin: User,
}

pub fn client() -> Client {
    let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    client.tls_certs_only([]).timeout(Duration::from_secs(120)).build().unwrap()
}

impl Team {
    pub fn new(script: &str) -> Self {
        Self::of(Crm::new(script, |_| None))
    }

    pub fn of(crm: Crm) -> Self {
        let users = ["clerk --email clerk@example.com", "controller --role controller", "admin --admin"];
        let [clerk, controller, admin] = users.map(|user| User::add(&crm.project, user));
        Self { web: Web::start(&crm.project), crm, clerk, controller, admin }
    }

    /// Starts the app as the clerk, and gives the run once it is in this state.
    pub fn run_until(&self, inputs: Value, state: &str) -> String {
        let id = self.web.start_run(&self.clerk, json!({"inputs": inputs})).unwrap();
        self.report(&id, state);
        id
    }

    #[track_caller]
    pub fn report(&self, id: &str, state: &str) -> Value {
        eventually(|| {
            let report = self.web.get(&self.admin, &format!("runs/{id}")).1;
            assert!(report["state"] != "failed" || state == "failed", "{report}");
            (report["state"] == state).then_some(report)
        })
    }
}

impl User {
    pub fn add(project: &Project, line: &str) -> Self {
        project.write("password", PASSWORD);
        let words: Vec<&str> = ["users", "add", "--password-stdin"].into_iter().chain(line.split(' ')).collect();
        let added =
            project.command(&words).stdin(std::fs::File::open(project.path("password")).unwrap()).output().unwrap();
        assert!(added.status.success(), "{added:?}");
        Self { name: words[3].into(), token: project.lsc(&format!("users token {}", words[3])).out.trim().into() }
    }
}

impl Web {
    pub fn start(project: &Project) -> Self {
        Self::start_with(project, &[])
    }

    pub fn start_with(project: &Project, flags: &[&str]) -> Self {
        Self::start_changed(project, |command| command.args(flags))
    }

    pub fn start_changed(project: &Project, change: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let log = project.path(&format!("log-{}", fastrand::u64(..)));
        let mut command = project.command(&["serve", "--listen", "127.0.0.1:0"]);
        let child =
            change(&mut command).stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap();
        let mut web = Self { child, url: String::new(), log };
        web.url = eventually(|| {
            assert!(web.child.try_wait().unwrap().is_none(), "{}", web.log_text());
            Some(format!("http://{}", text(&web.logged("listening").pop()?["address"])))
        });
        web
    }

    pub fn log_text(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn logged(&self, message: &str) -> Vec<Value> {
        let log = self.log_text();
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"].as_str().is_some_and(|said| said.starts_with(message))).collect()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        client().request(method, format!("{}{path}", self.url))
    }

    pub fn get(&self, user: &User, path: &str) -> (u16, Value) {
        self.send(user, Method::GET, path, Value::Null)
    }

    pub fn post(&self, user: &User, path: &str, body: Value) -> (u16, Value) {
        self.send(user, Method::POST, path, body)
    }

    /// The status is 0 if no reply came.
    pub fn send(&self, user: &User, method: Method, path: &str, body: Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let sent = self.request(method, &format!("/api/{path}")).bearer_auth(&user.token).body(body).send();
        let read = sent.and_then(|response| Ok((response.status().as_u16(), response.text()?)));
        read.map_or((0, Value::Null), |(status, body)| (status, serde_json::from_str(&body).unwrap_or(body.into())))
    }

    /// It confirms the run, if that is asked for.
    pub fn start_run(&self, user: &User, mut body: Value) -> Result<String, (u16, Value)> {
        match self.post(user, "apps/tasks/runs", body.clone()) {
            (200, started) => Ok(text(&started["run"])),
            (428, refusal) if body["confirmation"].is_null() => {
                body["confirmation"] = refusal["confirmation"].clone();
                self.start_run(user, body)
            }
            refused => Err(refused),
        }
    }

    pub fn try_sign_in(&self, name: &str, password: &str, next: &str) -> Response {
        self.request(Method::POST, "/sign-in")
            .form(&[("name", name), ("password", password), ("next", next)])
            .send()
            .unwrap()
    }

    pub fn sign_in(&self, user: &User) -> Visitor<'_> {
        let signed_in = self.try_sign_in(&user.name, PASSWORD, "/");
        Visitor { web: self, cookie: header(&signed_in, "set-cookie").split(';').next().unwrap().into() }
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Visitor<'_> {
    pub fn open(&self, path: &str) -> Response {
        self.web.request(Method::GET, path).header("cookie", &self.cookie).send().unwrap()
    }

    #[track_caller]
    pub fn page(&self, path: &str) -> String {
        let response = self.open(path);
        assert_eq!(response.status(), 200, "{path}");
        response.text().unwrap()
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let token = hidden(&self.page("/account"), "form-token");
        self.web
            .request(Method::POST, path)
            .header("cookie", &self.cookie)
            .form(&[&[("form-token", &*token)], fields].concat())
    }

    pub fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        self.form(path, fields).send().unwrap()
    }
}

pub fn header(response: &Response, name: &str) -> String {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap()).into()
}

pub fn hidden(page: &str, name: &str) -> String {
    page.split_once(&format!("name=\"{name}\" value=\"")).unwrap().1.split('"').next().unwrap().into()
}

/// The words of a page, without its markup.
pub fn words(page: &str) -> String {
    let main = page.split_once("<main").unwrap().1;
    let text: String = main.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    text.replace("&quot;", "\"")
}

#[track_caller]
pub fn assert_says(page: &str, parts: &[&str]) {
    let words = words(page);
    assert!(parts.iter().all(|part| words.contains(part)) && !words.contains("`lsc"), "{parts:?} in {words}");
}
