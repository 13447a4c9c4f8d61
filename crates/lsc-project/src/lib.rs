//! What is in a user's folder: `lsc.toml`, the lock, fixtures and scripts. Nothing here starts a connector.

mod config;
mod discovery;
mod file;
mod fixtures;
mod lock;
mod project;

pub use config::{AppConfig, CheckConfig, Config, MailConfig, McpConfig, RelativeDate, ScheduleConfig, ServeConfig};
pub use discovery::{Discovery, ExcludeError, Found};
pub use file::{FileError, FileKind, read_file};
pub use fixtures::{AnswerList, Answers, Cursors, Fixtures, FixturesHost, TrackedHost, record};
pub use lock::{Change, Drift, Lock};
pub use project::Project;
