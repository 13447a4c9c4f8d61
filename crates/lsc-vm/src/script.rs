//! A script that has passed the checker and is ready to run.

use std::sync::Arc;

use lsc_check::catalog::{Connector, Tool};
use lsc_check::effects::{Effect, effects};
use lsc_check::step::StepKind;
use lsc_check::{Catalog, Code as DiagnosticCode, Diagnostic, Gates, Program, Source};
use lsc_stdlib::{Field, Heap};

use crate::bytecode::Code;
use crate::compile::{Mode, Point, compile};
use crate::inputs::{self, Given, InputError};
use crate::snapshot::SnapshotError;

/// Cheap to clone, and shared by any number of runs on any threads.
#[derive(Clone, Debug)]
pub struct Script(pub(crate) Arc<Compiled>);

#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) program: Arc<Program>,
    pub(crate) code: Code,
    /// Only the connectors that the script uses.
    pub(crate) catalog: Catalog,
    warnings: Vec<Diagnostic>,
}

impl Script {
    /// The error is every diagnostic of a script that has an error, warnings too.
    pub fn compile(source: Source, catalog: &Catalog, gates: Gates) -> Result<Self, Vec<Diagnostic>> {
        let checked = lsc_check::check(source, catalog, gates);
        Self::from_program(checked.program.map(Arc::new), checked.diagnostics, catalog, Mode::Optimised)
    }

    /// The diagnostics that [`Script::compile`] gives, for a script that is not going to run.
    pub fn check(source: Source, catalog: &Catalog, gates: Gates) -> Vec<Diagnostic> {
        /// Compiling fails only when registers run out. A script needs fewer than two for each byte, so a short one
        /// cannot fail.
        const ALWAYS_COMPILES_BYTES: usize = u16::MAX as usize / 2;
        if source.text().len() <= ALWAYS_COMPILES_BYTES {
            return lsc_check::check(source, catalog, gates).diagnostics;
        }
        Self::compile(source, catalog, gates).map_or_else(|diagnostics| diagnostics, |script| script.warnings().into())
    }

    /// For a script that was checked when its run started. It is not checked again, so that a stricter checker cannot
    /// stop that run.
    pub(crate) fn recompile(source: Source, catalog: &Catalog) -> Result<Self, SnapshotError> {
        let resolved = lsc_check::resolve(source);
        Self::from_program(resolved.program.map(Arc::new), resolved.diagnostics, catalog, Mode::Optimised)
            .map_err(|_| SnapshotError::Damaged("its script cannot be read".into()))
    }

    /// The connectors that a script names, before it is checked against their tools. `None` if it cannot be read.
    pub fn connectors_of(source: Source, catalog: &Catalog) -> Option<Vec<Connector>> {
        Some(used_part(catalog, &lsc_check::resolve(source).program?).connectors)
    }

    fn from_program(
        program: Option<Arc<Program>>,
        mut diagnostics: Vec<Diagnostic>,
        catalog: &Catalog,
        mode: Mode,
    ) -> Result<Self, Vec<Diagnostic>> {
        let Some(program) = program else { return Err(diagnostics) };
        match compile(&program, mode) {
            Ok(code) => Ok(Self(Arc::new(Compiled {
                catalog: used_part(catalog, &program),
                program,
                code,
                warnings: diagnostics,
            }))),
            Err(error) => {
                let diagnostic = Diagnostic::error(DiagnosticCode::SizeLimit, error.span, error.fault.message());
                diagnostics.push(Diagnostic { help: error.fault.help().map(String::from), ..diagnostic });
                Err(diagnostics)
            }
        }
    }

    /// The same script, compiled so that a run notes which of its [`Script::points`] it reaches.
    pub fn with_coverage(&self) -> Result<Self, Vec<Diagnostic>> {
        Self::from_program(Some(self.0.program.clone()), self.warnings().into(), self.catalog(), Mode::Coverage)
    }

    /// Its steps and branches, if it was compiled for coverage.
    pub fn points(&self) -> Vec<Point> {
        self.0.code.points.iter().map(|(point, _)| *point).collect()
    }

    pub fn program(&self) -> &Program {
        &self.0.program
    }

    pub fn source(&self) -> &Source {
        &self.0.program.source
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// The connectors that it uses.
    pub fn catalog(&self) -> &Catalog {
        &self.0.catalog
    }

    /// What it reads, changes, asks and trusts.
    pub fn effects(&self) -> Vec<Effect> {
        effects(&self.0.program, &self.0.catalog)
    }

    /// The inputs that `run` names, in its order.
    pub fn input_names(&self) -> impl Iterator<Item = &str> {
        inputs::named(&self.0.program).map(|(name, _)| name)
    }

    /// The inputs that it never tests for a blank.
    pub fn inputs_assumed_given(&self) -> Vec<String> {
        let program = &self.0.program;
        let tested = program.run.locals.iter().zip(lsc_check::blanks::tested_inputs(program));
        let untested = tested.filter(|(_, is_tested)| !is_tested).map(|(local, _)| local.name.clone());
        untested.filter(|name| self.input_names().any(|input| input == name)).collect()
    }

    /// The inputs that are annotated `File`.
    pub fn file_inputs(&self) -> impl Iterator<Item = &str> {
        let is_file = |kind| kind == Some(&lsc_stdlib::FieldType::File);
        inputs::named(&self.0.program).filter_map(move |(name, kind)| is_file(kind).then_some(name))
    }

    /// The JSON Schema of the object of its inputs.
    pub fn inputs_schema(&self) -> lsc_stdlib::Data {
        inputs::schema(&self.0.program)
    }

    /// The JSON Schema of its `Parameters` class.
    pub fn params_schema(&self) -> Option<lsc_stdlib::Data> {
        self.0.program.params.map(|shape| self.0.program.shapes.json_schema(shape))
    }

    /// The fields of its `Parameters` class.
    pub fn params(&self) -> &[Field] {
        inputs::param_fields(&self.0.program)
    }

    pub fn param(&self, name: &str) -> Result<&Field, InputError> {
        inputs::param_field(&self.0.program, name)
    }

    /// Whether a run could start with this value for the parameter.
    pub fn check_param(&self, name: &str, value: &Given) -> Result<(), InputError> {
        inputs::params(&self.0.program, &mut Heap::default(), &[(name.into(), value.clone())]).map(drop)
    }

    /// Each tool that it may change data with, once, as the script writes it.
    pub fn writes(&self) -> Vec<String> {
        let mut writes = Vec::new();
        for step in &self.0.program.steps {
            if let StepKind::Tool { tool, .. } = &step.kind
                && self.0.catalog.is_write(&tool.connector, &tool.tool)
                && !writes.contains(&tool.to_string())
            {
                writes.push(tool.to_string());
            }
        }
        writes
    }

    /// Whether it has a step that needs a connector or a model.
    pub fn needs_services(&self) -> bool {
        self.0.program.steps.iter().any(|step| !matches!(step.kind, StepKind::Request(_)))
    }

    /// Whether it may need today's date, which takes a time zone to find. It is the default date of a write.
    pub fn reads_the_date(&self) -> bool {
        self.0.code.builtins.iter().any(|builtin| builtin.reads_the_date()) || !self.writes().is_empty()
    }

    /// The bytecode, one instruction a line. It is for reading, and changes from version to version.
    pub fn disassemble(&self) -> String {
        let Code { instructions, places, .. } = &self.0.code;
        let lines = instructions.iter().zip(places).enumerate().map(|(position, (instruction, place))| {
            format!("{position:>3}  line {:<3} {instruction:?}\n", self.source().line_of(place.span))
        });
        lines.collect()
    }
}

/// Only the connectors that the program uses, each with only the tools that it names.
fn used_part(catalog: &Catalog, program: &Program) -> Catalog {
    let mut named: Vec<(&String, Option<&String>)> = Vec::new();
    for step in &program.steps {
        match &step.kind {
            StepKind::Tool { tool, .. } => named.push((&tool.connector, Some(&tool.tool))),
            StepKind::Query(query) => named.push((&query.connector, None)),
            StepKind::Ask(ask) => named.extend(
                ask.agent.iter().flat_map(|agent| &agent.tools).map(|tool| (&tool.connector, Some(&tool.tool))),
            ),
            StepKind::Request(_) => {}
        }
    }
    let mut used: Vec<(&Connector, Vec<Tool>)> = Vec::new();
    for (connector, tool) in named {
        let Ok(connector) = catalog.connector(connector) else { continue };
        let position = used.iter().position(|(known, _)| known.name == connector.name).unwrap_or_else(|| {
            used.push((connector, Vec::new()));
            used.len() - 1
        });
        let tools = &mut used[position].1;
        let tool = tool.and_then(|name| connector.tool(name));
        tools.extend(tool.filter(|tool| tools.iter().all(|known| known.name != tool.name)).cloned());
    }
    let trimmed = |(connector, tools): (&Connector, Vec<Tool>)| Connector {
        tools: connector.tools.is_some().then(|| tools.into()),
        ..connector.clone()
    };
    Catalog { connectors: used.into_iter().map(trimmed).collect(), open: false }
}
