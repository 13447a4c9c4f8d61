//! Lowers the top level of a script: its docstring, constants, classes and functions.

use rustpython_parser::ast as py;

use super::lower::Lowerer;
use super::{first_word, line_end, span, span_of};
use crate::ast::{Annotation, AnnotationKind, Class, ClassKind, Constant, Field, Function, Parameter, Passing, Script};
use crate::{Code, Diagnostic, Span};

impl<'s> Lowerer<'s, '_> {
    pub(super) fn script(mut self, body: Vec<py::Stmt>) -> Script<'s> {
        let mut body = body.into_iter().peekable();
        let docstring = body.next_if(|first| text_of(first).is_some());
        let mut script = Script { docstring: docstring.as_ref().and_then(text_of).cloned(), ..Script::default() };
        for statement in body {
            self.reported_depth = false;
            self.declaration(statement, &mut script);
        }
        Script { maybe_defined: self.maybe_defined, ..script }
    }

    fn declaration(&mut self, statement: py::Stmt, script: &mut Script<'s>) {
        let whole = span_of(&statement);
        if let Some(skipped) = self.skipped_at(whole) {
            return self.assume_defined(self.first_line(skipped));
        }
        match statement {
            py::Stmt::FunctionDef(function) => script.functions.push(self.function(function)),
            py::Stmt::ClassDef(class) => script.classes.extend(self.class(class)),
            py::Stmt::Assign(py::StmtAssign { targets, value, .. }) if matches!(targets[..], [py::Expr::Name(_)]) => {
                script.constants.push(Constant { name: self.binding(span_of(&targets[0])), value: self.expr(*value) });
            }
            py::Stmt::AnnAssign(py::StmtAnnAssign { target, value: Some(value), .. }) if target.is_name_expr() => {
                script.constants.push(Constant { name: self.binding(span_of(&*target)), value: self.expr(*value) });
            }
            py::Stmt::Assign(assign) if assign.targets.len() > 1 => {
                self.refuse_chained_assignment(&assign);
                self.assume_defined(whole.to(span_of(&*assign.value).first(0)));
            }
            py::Stmt::Import(_) | py::Stmt::ImportFrom(_) => self.refuse_import(&statement),
            py::Stmt::AsyncFunctionDef(function) => {
                self.refuse_async(whole);
                self.maybe_defined.push(self.text(self.find_name(whole.start, "def", &function.name)));
            }
            _ => self.refuse_top_level(&statement),
        }
    }

    fn refuse_top_level(&mut self, statement: &py::Stmt) {
        let whole = span_of(statement);
        let line = self.first_line(whole);
        let help = match statement {
            _ if text_of(statement).is_some() => {
                let help = "Move it into the docstring on the first line, or start a comment with `#`.";
                return self.refuse(Code::Prose, line, "Text cannot stand on its own here.", help);
            }
            py::Stmt::If(_) if self.text(line).contains("__name__") => {
                "Remove this block: a run starts at `def run():`."
            }
            py::Stmt::Assign(_) | py::Stmt::AugAssign(_) | py::Stmt::AnnAssign(_) => {
                "Write each constant once, as `NAME = value`, and compute anything else inside `run`."
            }
            py::Stmt::Delete(_) => "Remove this line: a name may stay when it is no longer needed.",
            _ => "Move it inside `def run():` or a helper.",
        };
        let message = "Only constants, Shapes, Parameters and functions can be at the top level.";
        self.refuse(Code::TopLevelStatement, line, message, help);
        if !statement.is_expr_stmt() && !self.text(line).contains("__name__") {
            self.assume_defined(whole);
        }
    }

    pub(super) fn first_line(&self, span: Span) -> Span {
        Span::new(span.start as usize, line_end(&self.source[..span.end as usize], span.start as usize))
    }

    fn function(&mut self, function: py::StmtFunctionDef) -> Function<'s> {
        let outer = std::mem::take(&mut self.maybe_defined);
        let name = self.binding(self.find_name(span(function.range).start, "def", &function.name));
        self.refuse_extras(&function.decorator_list, &function.type_params);
        let (parameters, plain_parameters) = self.parameters(*function.args, name.text == "run");
        let mut body = function.body;
        if body.first().and_then(text_of).is_some() {
            body.remove(0);
        }
        let body = self.block(body);
        Function {
            name,
            parameters,
            plain_parameters,
            body,
            maybe_defined: std::mem::replace(&mut self.maybe_defined, outer),
        }
    }

    fn refuse_extras(&mut self, decorators: &[py::Expr], type_parameters: &[py::TypeParam]) {
        for decorator in decorators {
            let help = "Remove it, and call a helper from inside the function instead.";
            self.refuse(Code::Decorator, span_of(decorator), "LogicScript has no decorators.", help);
        }
        if let Some(parameter) = type_parameters.first() {
            let (message, help) = ("LogicScript has no type parameters.", "Remove the brackets and what they hold.");
            self.refuse(Code::UnsupportedStatement, span_of(parameter), message, help);
        }
    }

    /// The parameters, and whether none was refused.
    pub(super) fn parameters(&mut self, written: py::Arguments, annotated: bool) -> (Vec<Parameter<'s>>, bool) {
        let mut plain = true;
        let mut parameters = Vec::with_capacity(written.args.len());
        let groups = [
            (written.posonlyargs, Passing::Positional),
            (written.args, Passing::PositionalOrNamed),
            (written.kwonlyargs, Passing::Named),
        ];
        for (group, passing) in groups {
            for py::ArgWithDefault { def, default, .. } in group {
                let name = self.binding(span(def.range).first(def.arg.len()));
                if let Some(default) = default {
                    self.diagnostics.push(default_parameter(name.span.to(span_of(&*default))));
                    plain = false;
                }
                let annotation = def.annotation.filter(|_| annotated).map(|written| self.annotation(*written));
                parameters.push(Parameter { name, passing, annotation });
            }
        }
        for (starred, stars, collection) in [(written.vararg, "*", "list"), (written.kwarg, "**", "dict")] {
            let Some(starred) = starred else { continue };
            let name = self.name(span(starred.range).first(starred.arg.len()));
            let message = format!("A function cannot take `{stars}{}`.", name.text);
            let help = format!("Use named arguments, or pass one {collection} instead.");
            self.refuse(Code::Unpacking, name.span, message, help);
            self.maybe_defined.push(name.text);
            plain = false;
        }
        (parameters, plain)
    }

    fn class(&mut self, class: py::StmtClassDef) -> Option<Class<'s>> {
        let name = self.binding(self.find_name(span(class.range).start, "class", &class.name));
        self.refuse_extras(&class.decorator_list, &class.type_params);
        let kind = match &class.bases[..] {
            [py::Expr::Name(base)] if class.keywords.is_empty() && base.id.as_str() == "Shape" => ClassKind::Shape,
            [py::Expr::Name(base)] if class.keywords.is_empty() && base.id.as_str() == "Parameters" => {
                ClassKind::Parameters
            }
            _ => {
                let help = instead_of_class(name.text, class.bases.first().map_or("", |base| self.text(span_of(base))));
                self.refuse(Code::PlainClass, name.span, "A class must be a `Shape` or `Parameters`.", help);
                self.maybe_defined.push(name.text);
                return None;
            }
        };
        let mut lowered = Class { name, kind, fields: Vec::with_capacity(class.body.len()), complete: true };
        for member in class.body {
            match member {
                py::Stmt::AnnAssign(field) if field.target.is_name_expr() => lowered.fields.push(Field {
                    name: self.binding(span_of(&*field.target)),
                    annotation: self.annotation(*field.annotation),
                    value: field.value.map(|value| self.expr(*value)),
                }),
                py::Stmt::Pass(_) => {}
                _ if text_of(&member).is_some() => {}
                _ => {
                    lowered.complete = false;
                    self.refuse_member(span_of(&member));
                }
            }
        }
        Some(lowered)
    }

    fn refuse_member(&mut self, member: Span) {
        let (message, help) = match first_word(self.text(member)) {
            _ if self.skipped_at(member).is_some() => return,
            "def" | "async" => ("A class cannot have methods.", "Write a top-level function that takes the record."),
            "class" => ("A class cannot hold another class.", "Move it to the top level, and use its name as a type."),
            _ => ("A class holds only fields, each with a type.", "Write `name: str`, or `name: str = \"default\"`."),
        };
        self.refuse(Code::ClassMember, self.first_line(member), message, help);
    }

    fn annotation(&mut self, written: py::Expr) -> Annotation<'s> {
        let whole = span_of(&written);
        let is_none = |side: &py::Expr| side.as_constant_expr().is_some_and(|constant| constant.value.is_none());
        let kind = self.nested(whole, |this| match written {
            py::Expr::Name(_) => AnnotationKind::Named(this.name(whole), Vec::new()),
            py::Expr::Constant(py::ExprConstant { value: py::Constant::Str(text), .. }) => AnnotationKind::Text(text),
            py::Expr::Subscript(applied) if applied.value.is_name_expr() => {
                let arguments = match *applied.slice {
                    py::Expr::Tuple(tuple) if !tuple.elts.is_empty() => tuple.elts,
                    single => vec![single],
                };
                let arguments = arguments.into_iter().map(|argument| this.annotation(argument)).collect();
                AnnotationKind::Named(this.name(span_of(&*applied.value)), arguments)
            }
            py::Expr::BinOp(union) if union.op == py::Operator::BitOr && is_none(&union.right) => {
                AnnotationKind::OrNone(Box::new(this.annotation(*union.left)))
            }
            _ => AnnotationKind::Other,
        });
        Annotation { span: whole, kind: kind.unwrap_or(AnnotationKind::Other) }
    }
}

fn instead_of_class(name: &str, base: &str) -> String {
    if base.ends_with("Error") || base.ends_with("Exception") {
        "Remove it, and stop the run with `assert condition, \"message\"`.".to_owned()
    } else if base.ends_with("Enum") {
        "Write the choices as a field's type, `Enum[\"a\", \"b\"]`, or as a constant list.".to_owned()
    } else {
        format!("For a record, write `class {name}(Shape):` with all its fields. Use functions instead of methods.")
    }
}

pub(super) fn default_parameter(span: Span) -> Diagnostic {
    Diagnostic::error(Code::DefaultParameter, span, "A function's parameter cannot have a default value.")
        .with_help("Remove the default, and pass every argument in each call.")
}

/// The text of a statement that is only a string.
fn text_of(statement: &py::Stmt) -> Option<&String> {
    statement.as_expr_stmt()?.value.as_constant_expr()?.value.as_str()
}
