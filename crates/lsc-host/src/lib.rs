//! The outside world of a LogicScript run: its configuration, and the fixtures that stand in for every service.

mod config;
mod file;
mod fixtures;
mod world;

pub use config::{Access, AppConfig, CheckConfig, Config, ConnectorConfig, ModelConfig, Price, Provider};
pub use file::{FileError, FileKind, read_file};
pub use fixtures::{Cursors, Fixtures, FixturesHost};
pub use world::World;
