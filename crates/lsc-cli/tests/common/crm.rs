//! A project whose app creates tasks in a Salesforce on this machine.

use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};

use serde_json::{Value, json};

use crate::common::server::{Request, Response, Server};
use crate::common::{Outcome, Project};

pub const TASKS: &str = r#"
def run(count: int):
    ids = []
    for n in range(count):
        made = Crm.sf_create_record(sobject="Task", record={"Subject": f"Call {n}"})
        ids.append(made.id)
    return {"ids": ids}
"#;

pub const YES: &str = r#"{"confirm":true}"#;

pub struct Crm {
    pub project: Project,
    pub server: Server,
    pub store: Option<String>,
    /// As the config has it.
    pub token: &'static str,
}

impl Crm {
    /// `fault` may answer a task in the place of the service, which has then received it all the same.
    pub fn new(script: &str, mut fault: impl FnMut(&str) -> Option<Response> + Send + 'static) -> Self {
        let server = Server::start(move |request| {
            if is_describe(request) {
                let fields = ["Subject", "Priority"].map(|name| json!({"name": name, "createable": true}));
                return Response::json(200, json!({"fields": fields}));
            }
            let subject = subject(request);
            fault(&subject)
                .unwrap_or_else(|| Response::json(201, json!({"id": subject, "success": true, "errors": []})))
        });
        let crm = Self {
            project: Project::with(&[("tasks.py", script)]),
            server,
            store: crate::common::stores::chosen(),
            token: "a-token-for-tests",
        };
        crm.configure("", "");
        crm
    }

    /// It holds the reply to this task: the receiver hears that it has arrived, and the sender lets it go.
    pub fn holding(script: &str, held: &'static str) -> (Self, Receiver<()>, Sender<()>) {
        let ((arrived, has_arrived), (release, released)) = (channel(), channel::<()>());
        let hold = move |subject: &str| {
            if subject == held && arrived.send(()).is_ok() {
                _ = released.recv();
            }
            None
        };
        (Self::new(script, hold), has_arrived, release)
    }

    /// Writes the config, with one text in it replaced.
    pub fn configure(&self, usual: &str, instead: &str) {
        let config = format!(
            "[connectors.Crm]\ntype = \"salesforce\"\nurl = \"{}\"\ntoken = \"{}\"\n\
             access = \"read-write\"\nallow_updates = true\n[apps.tasks]\nscript = \"tasks.py\"\nallow_updates = true\n",
            self.server.url, self.token
        );
        let store = self.store.as_ref().map(|store| format!("store = \"{store}\"\n")).unwrap_or_default();
        self.project.write("lsc.toml", store + &config.replacen(usual, instead, 1));
    }

    /// The subject of each task that the service has been sent.
    pub fn received(&self) -> Vec<String> {
        self.server.requests().iter().filter(|request| !is_describe(request)).map(subject).collect()
    }

    pub fn json(&self, line: &str) -> Value {
        json_of(&self.project, line)
    }

    pub fn spawn(&self, line: &str) -> Child {
        spawn(&self.project, line)
    }

    /// Changes the store behind the back of `lsc`.
    pub fn change_store(&self, statement: &str) {
        match &self.store {
            Some(address) => _ = crate::common::stores::sql(address, statement),
            None => {
                let store = rusqlite::Connection::open(self.project.path(".lsc/runs.sqlite")).unwrap();
                store.execute_batch(statement).unwrap();
            }
        }
    }

    /// The newest run's id and state.
    pub fn last_run(&self) -> Option<(String, String)> {
        let run = self.json("runs").get(0)?.clone();
        Some((text(&run["id"]), text(&run["state"])))
    }
}

fn is_describe(request: &Request) -> bool {
    request.path.ends_with("/describe")
}

fn subject(request: &Request) -> String {
    serde_json::from_str::<Value>(&request.body).map_or_else(|_| request.path.clone(), |task| text(&task["Subject"]))
}

pub fn calls(numbers: impl IntoIterator<Item = usize>) -> Vec<String> {
    numbers.into_iter().map(|number| format!("Call {number}")).collect()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).into()
}

pub fn json_of(project: &Project, line: &str) -> Value {
    let outcome = project.lsc(&format!("{line} --json"));
    serde_json::from_str(&outcome.out).unwrap_or_else(|_| panic!("{line}: {outcome:?}"))
}

pub fn spawn(project: &Project, line: &str) -> Child {
    project.command(&line.split(' ').collect::<Vec<_>>()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn wait(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

#[track_caller]
pub fn assert_refused(outcome: &Outcome, cause: &str) {
    assert!(outcome.exit == 2 && outcome.err.contains(cause), "expected {cause:?}: {outcome:?}");
}

pub fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}
