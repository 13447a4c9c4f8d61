//! A scratch project, and the `lsc` binary run in it.

#![allow(
    dead_code,
    unreachable_pub,
    clippy::unwrap_used,
    clippy::panic,
    reason = "test helpers, of which each test uses some"
)]

pub mod browser;
pub mod crm;
#[path = "../../../lsc-connectors/tests/live/common/project.rs"]
mod project;
pub mod relay;
#[path = "../../../lsc-connectors/tests/live/common/server.rs"]
pub mod server;
#[path = "../../../lsc-engine/tests/durable/stores.rs"]
pub mod stores;

use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub use self::project::Project;

#[derive(Debug)]
pub struct Outcome {
    pub exit: i32,
    pub out: String,
    pub err: String,
}

/// No test depends on how long it takes. The limit only ends one that has failed.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(180), "it never happened");
        std::thread::sleep(Duration::from_millis(40));
    }
}

impl Project {
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lsc"));
        command.args(arguments).current_dir(self.0.path()).env("NO_COLOR", "1").env_remove("LSC_STATE");
        // No test may reach a real model, or spend its user's money.
        for variable in ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"] {
            command.env_remove(variable);
        }
        command.env("XDG_CACHE_HOME", self.path(".cache")).env("XDG_STATE_HOME", self.path(".state"));
        command.env("LSC_TOKENS", self.path("tokens.json")).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// The arguments are the words of `line`.
    pub fn lsc(&self, line: &str) -> Outcome {
        self.lsc_in("", line)
    }

    pub fn lsc_in(&self, folder: &str, line: &str) -> Outcome {
        self.command(&line.split(' ').collect::<Vec<_>>()).current_dir(self.path(folder)).output().unwrap().into()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { exit: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Outcome {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// The id of the run that the last line of standard error speaks of.
    pub fn run_id(&self) -> Option<&str> {
        let last = self.err.lines().last()?;
        last.strip_prefix("Run ").or(last.strip_prefix("Dry run "))?.split(' ').next()
    }

    /// All that a person sees, with the run's id made the same each time.
    pub fn screen(&self) -> String {
        let screen = format!("exit {}\n--- stderr\n{}--- stdout\n{}", self.exit, self.err, self.out);
        self.run_id().map_or(screen.clone(), |id| screen.replace(id, "RUN"))
    }
}
