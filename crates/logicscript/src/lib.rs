//! Check and run LogicScript, a governed dialect of Python for finance work, from Rust.
//!
//! ```
//! use logicscript::{Answer, Catalog, Decimal, Gates, Outcome, Script, Waiting};
//!
//! let source = "
//! def run(fees):
//!     waive = request_confirm(f'Waive {sum(fees)}?')
//!     return 0 if waive else sum(fees)
//! ";
//! let catalog = Catalog::new();
//! let script = Script::compile("fees.py", source, &catalog)?;
//!
//! let run = script.run().input("fees", &[Decimal::new(1, 1), Decimal::new(2, 1)]).start()?;
//! let Outcome::Waiting(waiting) = run.drive(&mut ())? else { panic!("the script asks a person") };
//! assert_eq!(waiting.request().prompt(), "Waive 0.3?");
//!
//! // The bytes can wait anywhere, and any later process can go on from them.
//! let bytes = waiting.to_bytes()?;
//! let run = Waiting::from_bytes(&bytes, Gates::new(&catalog))?.answer(Answer::confirm(false))?;
//! let Outcome::Done(output) = run.drive(&mut ())? else { panic!("the script asks only once") };
//! assert_eq!(output.value().read::<Decimal>()?, Decimal::new(3, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The path of a run
//!
//! 1. A [`Catalog`] lists your connectors, and says which of their tools only read.
//! 2. [`Script::compile`] applies the whole checker. A script is `Send + Sync`, and serves any number of runs.
//! 3. [`Script::run`] takes inputs and [`Limits`], and starts a [`Run`].
//! 4. [`Run::drive`] takes it through its steps on a [`Host`], and [`Run::drive_async`] on an [`AsyncHost`].
//! 5. It comes to an [`Output`], a [`RunError`], or a [`Waiting`] run that needs a person's [`Answer`].
//!
//! A host only carries calls. The checks on AI output, the write gates, dry runs and limits are all in the run, so the
//! simplest host is a safe one. Values go in and out through `serde`, with decimals exact: see [`Json`].
//!
//! # Features
//!
//! None is on by default, and without them there is no async runtime, HTTP client or database in the build.
//!
//! | Feature | Adds |
//! |---|---|
//! | `config` | `project::Config` and `project::Fixtures`: `lsc.toml`, and a host that answers from a fixtures file |
//! | `live` | `project::Live`: a host for the connectors and models of `lsc.toml` |
//! | `reports` | `Output::export`: a result as a workbook, CSV, a page, Markdown, SVG or text |
//! | `runs` | `runs::Runs`: runs that are kept in the store of `lsc`, and survive a crash. `engine`: all that `lsc` does with them. |
//! | `postgres` | The PostgreSQL store, for `engine` |

#![deny(missing_docs, rustdoc::all)]

mod catalog;
mod diagnostic;
mod error;
mod history;
pub mod host;
mod limits;
mod person;
mod plan;
#[cfg(feature = "config")]
pub mod project;
#[cfg(feature = "reports")]
pub mod reports;
mod run;
#[cfg(feature = "runs")]
pub mod runs;
mod script;
mod start;
mod value;
mod waiting;

#[cfg(feature = "runs")]
pub use lsc_engine as engine;
#[doc(no_inline)]
pub use rust_decimal::Decimal;

pub use catalog::{Catalog, Connector, Tool};
pub use diagnostic::{CompileError, Diagnostic};
pub use error::{ErrorKind, RunError};
pub use history::{History, LogLine, Notice, Usage, Write};
pub use host::{AsyncHost, Host};
pub use limits::Limits;
pub use lsc_vm::Canceller;
pub use person::{Answer, Request, RequestKind};
pub use plan::{Plan, PlannedTotal};
pub use run::{Outcome, Output, Run};
pub use script::{Effect, EffectKind, Script};
pub use start::{RunBuilder, StartError};
pub use value::{Json, Number, ValueError};
pub use waiting::{AnswerError, Gates, SnapshotError, Waiting};

/// Compiles and runs the README's example.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
