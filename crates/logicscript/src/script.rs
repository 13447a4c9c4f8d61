//! A checked script. Compiling applies every check but the write gates, which belong to a run and are applied as it starts.

use std::sync::{Arc, OnceLock};

use lsc_syntax::Code;
pub use lsc_vm::{Effect, EffectKind};
use lsc_vm::{Gates, Source};

use crate::{Catalog, CompileError, Diagnostic, Json, RunBuilder};

/// A script that has passed the checker. It is cheap to clone, and serves any number of runs on any threads.
#[derive(Clone, derive_more::Debug)]
#[debug("Script({:?})", self.name())]
pub struct Script {
    pub(crate) compiled: lsc_vm::Script,
    /// The checker's verdict on a real run whose own gate is closed, and on one whose gate is open.
    refusals: Arc<[OnceLock<Option<CompileError>>; 2]>,
}

impl Script {
    /// Checks and compiles a script. `name` is what errors call it, such as its path.
    pub fn compile(name: &str, source: &str, catalog: &Catalog) -> Result<Self, CompileError> {
        let source = Source::new(name, source);
        match lsc_vm::Script::compile(source.clone(), &catalog.0, Gates::None) {
            Ok(compiled) => Ok(Self { compiled, refusals: Arc::default() }),
            Err(found) => Err(CompileError::new(Diagnostic::all(found, &source))),
        }
    }

    /// Begins to set up a run: one that cannot write, with the usual limits, at the present time.
    pub fn run(&self) -> RunBuilder<'_> {
        RunBuilder::new(self)
    }

    /// The name that it was compiled with.
    pub fn name(&self) -> &str {
        self.compiled.source().name()
    }

    /// What the checker doubts, though it lets the script run.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        Diagnostic::all(self.compiled.warnings().to_vec(), self.compiled.source())
    }

    /// The names of the inputs that a run must be given, in the order of `run`.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.compiled.input_names()
    }

    /// The JSON Schema of the object of its inputs, with the types that `run` declares.
    pub fn inputs_schema(&self) -> Json {
        Json(self.compiled.inputs_schema().to_json())
    }

    /// The JSON Schema of its `Parameters` class, with each field's default and label.
    pub fn params_schema(&self) -> Option<Json> {
        self.compiled.params_schema().map(|schema| Json(schema.to_json()))
    }

    /// Everything that it can read, change, ask and trust, in the order of its lines. No run of it does anything else.
    pub fn effects(&self) -> Vec<Effect> {
        self.compiled.effects()
    }

    /// Why a real run may not start. A closed gate must stop it now, and not halfway through its writes.
    pub(crate) fn refusal(&self, allow_updates: bool) -> Option<&CompileError> {
        let verdict = || {
            if self.compiled.writes().is_empty() {
                return None;
            }
            let help = match allow_updates {
                true => "Open the connector's gate in the catalog, or make this a dry run.",
                false => "Set allow_updates on the run, or make it a dry run.",
            };
            let (source, catalog) = (self.compiled.source(), self.compiled.catalog());
            let found = lsc_vm::Script::check(source.clone(), catalog, Gates::All { allow_updates });
            let closed = found.into_iter().filter(|found| found.code == Code::WriteGate);
            let closed = Diagnostic::all(closed.map(|found| found.with_help(help)), source);
            (!closed.is_empty()).then(|| CompileError::new(closed))
        };
        self.refusals[usize::from(allow_updates)].get_or_init(verdict).as_ref()
    }
}
