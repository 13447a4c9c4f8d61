//! The top level of a script: what each name declares, `OUTPUT`, the functions, and the inputs of `run`.
//!
//! Every name is declared before any body is resolved, so the order of declarations does not matter.

use std::mem::take;

use lsc_stdlib::wording::listed;
use lsc_stdlib::{Data, OutputFormat, ShapeId};
use lsc_syntax::ast::{self, Name};
use lsc_syntax::{Code, Diagnostic, Span};
use strum::VariantArray;

use super::scope::{Meaning, Scope};
use super::types::TypeUse;
use super::{Resolver, binding, cycles};
use crate::limits;
use crate::program::{Constant, ConstantId, Function, HelperId, Input, LocalId, Program};

pub(super) struct Global {
    pub(super) meaning: Meaning,
    pub(super) span: Span,
}

pub(super) struct Helper<'s> {
    pub(super) name: &'s str,
    /// `None` when they were refused.
    pub(super) slots: Option<Vec<binding::Slot<'s>>>,
}

impl<'s> Resolver<'s> {
    pub(super) fn program(&mut self, script: ast::Script<'s>) -> Option<Program> {
        let ast::Script { docstring, constants, classes, mut functions, .. } = script;
        let run = functions.iter().position(|function| function.name.text == "run").map(|at| functions.remove(at));
        self.declare_all(&constants, &classes, &functions, run.as_ref());

        let mut output = None;
        for constant in constants {
            let place = constant.value.span;
            let value = self.literal(constant.value, false);
            if constant.name.text == "OUTPUT" {
                output = value.as_ref().and_then(|value| self.output(place, value));
            }
            if value.is_none() {
                self.refused_constants.insert(ConstantId(self.constants.len()));
            }
            let Name { span, text } = constant.name;
            let (name, value) = (text.to_owned(), value.unwrap_or_default());
            self.constants.push(Constant { name, span, value, is_used_in_declaration: false });
        }
        self.classes(classes);

        let first_function = functions.first().map_or(Span::default(), |function| function.name.span);
        let helpers = functions.into_iter().enumerate();
        let helpers = helpers.map(|(id, function)| self.function(function, Some(HelperId(id)), &[])).collect();
        self.refuse_recursion();

        let Some(mut run) = run else {
            if !self.maybe_defined.contains("run") && !self.globals.contains_key("run") {
                let error = Diagnostic::error(Code::MissingRun, first_function, "The script has no `run` function.");
                self.refuse(error.with_help("Add `def run():`, which is where a run starts."));
            }
            return None;
        };
        let inputs: Vec<Input> = run.parameters.iter_mut().map(|parameter| self.input(parameter)).collect();
        let run = self.function(run, None, &inputs);
        Some(Program {
            source: self.source.clone(),
            background: docstring,
            output,
            constants: take(&mut self.constants),
            shapes: take(&mut self.shapes),
            shape_names: self.shape_facts.iter().map(|facts| facts.name).collect(),
            params: self.params,
            param_settings: take(&mut self.param_settings),
            patterns: take(&mut self.patterns).into(),
            helpers,
            run,
            inputs,
            steps: take(&mut self.steps),
        })
    }

    fn declare_all(
        &mut self,
        constants: &[ast::Constant<'s>],
        classes: &[ast::Class<'s>],
        helpers: &[ast::Function<'s>],
        run: Option<&ast::Function<'s>>,
    ) {
        let class = |(id, class): (usize, &ast::Class<'s>)| match class.kind {
            ast::ClassKind::Shape => (class.name, Meaning::Shape(ShapeId(id))),
            ast::ClassKind::Parameters => (class.name, Meaning::Parameters),
        };
        let mut names: Vec<(Name<'s>, Meaning)> = classes.iter().enumerate().map(class).collect();
        names.extend(constants.iter().enumerate().map(|(id, it)| (it.name, Meaning::Constant(ConstantId(id)))));
        names.extend(helpers.iter().enumerate().map(|(id, it)| (it.name, Meaning::Helper(HelperId(id)))));
        names.extend(run.map(|run| (run.name, Meaning::Run)));
        names.sort_unstable_by_key(|(name, _)| name.span);
        self.globals.reserve(names.len());
        for (name, meaning) in names {
            self.declare(name, meaning);
        }

        self.calls = vec![Vec::new(); helpers.len()];
        for helper in helpers {
            let comparable = helper.plain_parameters && helper.parameters.len() <= limits::MEMBERS;
            let slots = comparable.then(|| helper.parameters.iter().map(binding::Slot::from).collect());
            self.helpers.push(Helper { name: helper.name.text, slots });
        }
    }

    fn declare(&mut self, name: Name<'s>, meaning: Meaning) {
        if let Some(first) = self.globals.get(name.text) {
            return self.refuse(duplicate(name, first.span));
        }
        self.check_not_reserved(name);
        if name.text == "run" && !matches!(meaning, Meaning::Run) {
            let error = Diagnostic::error(Code::ReservedName, name.span, "run is the function where a run starts.");
            self.refuse(error.with_help("Choose another name, and write `def run():`."));
        }
        self.globals.insert(name.text, Global { meaning, span: name.span });
    }

    fn output(&mut self, span: Span, value: &Data) -> Option<OutputFormat> {
        let format = value.as_text().and_then(|name| name.parse::<OutputFormat>().ok());
        match format {
            Some(format) if format.is_extension() => {
                let message = format!("OUTPUT = {value} is an addition of lsc, which other runtimes may refuse.");
                let help = "If the script must run there too, use \"excel\", \"json\", \"text\", \"html\" or \"pdf\".";
                self.report(Diagnostic::warning(Code::OutputExtension, span, message).with_help(help));
            }
            Some(_) => {}
            None => {
                let names = OutputFormat::VARIANTS.iter().map(|format| format!("\"{format}\""));
                let error = Diagnostic::error(Code::InvalidOutput, span, format!("There is no output format {value}."));
                self.refuse(error.with_help(format!("Write one of: {}.", listed(names))));
            }
        }
        format
    }

    fn input(&mut self, parameter: &mut ast::Parameter<'s>) -> Input {
        let annotation = parameter.annotation.take();
        let is_params = match annotation.as_ref().map(|annotation| &annotation.kind) {
            Some(ast::AnnotationKind::Named(name, _)) if self.names_parameters(name.text) => true,
            Some(ast::AnnotationKind::Text(name)) if self.names_parameters(name) => true,
            _ => parameter.name.text == "params" && self.params.is_some(),
        };
        match parameter.name.text {
            _ if is_params => Input::Params,
            "inputs" => Input::All,
            _ => {
                Input::Named(annotation.map(|annotation| self.field_type(annotation, TypeUse::Input, &mut Vec::new())))
            }
        }
    }

    fn names_parameters(&self, name: &str) -> bool {
        self.globals.get(name).is_some_and(|global| matches!(global.meaning, Meaning::Parameters))
    }

    fn function(&mut self, function: ast::Function<'s>, helper: Option<HelperId>, inputs: &[Input]) -> Function {
        let ast::Function { name, parameters, body, maybe_defined, .. } = function;
        self.scope = Scope::new(helper, maybe_defined);
        if parameters.len() > limits::MEMBERS {
            let message = format!("A function takes at most {} parameters.", limits::MEMBERS);
            self.refuse(Diagnostic::error(Code::SizeLimit, name.span, message).with_help("Pass one dict instead."));
        }
        for parameter in &parameters {
            self.declare_parameter(parameter.name);
        }
        let params =
            inputs.iter().take(limits::MEMBERS).enumerate().filter(|(_, input)| matches!(input, Input::Params));
        self.scope.params = params.map(|(id, _)| LocalId(id)).collect();
        self.declare_assigned(&body);
        let body = self.block(body);
        let locals = take(&mut self.scope).locals;
        Function { name: name.text.to_owned(), span: name.span, parameter_count: parameters.len(), locals, body }
    }

    fn refuse_recursion(&mut self) {
        for (caller, call) in cycles::walk(&self.calls).closing.into_iter().take(limits::DIAGNOSTICS) {
            let (from, to) = (self.helpers[caller].name, self.helpers[call.to].name);
            let message = match caller == call.to {
                true => format!("{from} calls itself, and LogicScript has no recursion."),
                false => format!("{from} calls {to}, which leads back to {from}, and LogicScript has no recursion."),
            };
            let help = "Write a `for` loop, with a list for the work that is still to do.";
            self.refuse(Diagnostic::error(Code::Recursion, call.span, message).with_help(help));
        }
    }
}

pub(super) fn duplicate(name: Name<'_>, first: Span) -> Diagnostic {
    Diagnostic::error(Code::DuplicateName, name.span, format!("{} is declared twice.", name.text))
        .with_label(first, "first declared here")
        .with_help("Rename one of them, or remove it.")
}
