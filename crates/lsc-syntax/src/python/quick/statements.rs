//! Statements, each on lines of its own.

use rustpython_parser::Tok;
use rustpython_parser::ast::{self as py, Ranged};
use rustpython_parser::text_size::{TextRange, TextSize};

use super::expressions::arithmetic;
use super::{Reader, stored};

impl Reader<'_> {
    pub(super) fn statement(&mut self) -> Option<py::Stmt> {
        let start = self.start();
        let compound = match self.next {
            Tok::If => Self::branches,
            Tok::For => Self::for_loop,
            Tok::Try => Self::try_block,
            Tok::Def => Self::function,
            Tok::Class => Self::class,
            _ => return self.line(),
        };
        self.take();
        compound(self, start)
    }

    /// The colon, and the statements that it introduces.
    fn block(&mut self) -> Option<Vec<py::Stmt>> {
        self.require(&Tok::Colon)?;
        if !self.accept(&Tok::Newline) {
            return Some(vec![self.line()?]);
        }
        self.require(&Tok::Indent)?;
        self.nested(|this| {
            let mut body = vec![this.statement()?];
            while !this.accept(&Tok::Dedent) {
                body.push(this.statement()?);
            }
            Some(body)
        })
    }

    fn line(&mut self) -> Option<py::Stmt> {
        let start = self.start();
        let statement = if self.accept(&Tok::Return) {
            let value = if self.sees(&Tok::Newline) { None } else { Some(Box::new(self.values()?)) };
            py::StmtReturn { range: self.since(start), value }.into()
        } else if self.accept(&Tok::Assert) {
            let (test, msg) = (Box::new(self.expr()?), self.after(&Tok::Comma)?);
            py::StmtAssert { range: self.since(start), test, msg }.into()
        } else if self.accept(&Tok::Continue) {
            py::StmtContinue { range: self.since(start) }.into()
        } else if self.accept(&Tok::Break) {
            py::StmtBreak { range: self.since(start) }.into()
        } else if self.accept(&Tok::Pass) {
            py::StmtPass { range: self.since(start) }.into()
        } else {
            self.value_or_assignment(start)?
        };
        self.require(&Tok::Newline).map(|()| statement)
    }

    fn value_or_assignment(&mut self, start: TextSize) -> Option<py::Stmt> {
        let first = self.values()?;
        if self.sees(&Tok::Newline) {
            return Some(py::StmtExpr { range: self.since(start), value: Box::new(first) }.into());
        }
        let target = stored(first);
        let operator = match self.take() {
            Tok::Equal => {
                let value = Box::new(self.values()?);
                return Some(
                    py::StmtAssign { range: self.since(start), targets: vec![target], value, type_comment: None }
                        .into(),
                );
            }
            Tok::Colon if target.is_name_expr() && target.start() == start => {
                let (target, annotation, value) = (Box::new(target), Box::new(self.expr()?), self.after(&Tok::Equal)?);
                return Some(
                    py::StmtAnnAssign { range: self.since(start), target, annotation, value, simple: true }.into(),
                );
            }
            Tok::PlusEqual => Tok::Plus,
            Tok::MinusEqual => Tok::Minus,
            Tok::StarEqual => Tok::Star,
            Tok::SlashEqual => Tok::Slash,
            _ => return None,
        };
        let ((op, _), value) = (arithmetic(&operator)?, Box::new(self.values()?));
        Some(py::StmtAugAssign { range: self.since(start), target: Box::new(target), op, value }.into())
    }

    fn branches(&mut self, start: TextSize) -> Option<py::Stmt> {
        let mut branches = vec![(start, self.expr()?, self.block()?)];
        while self.sees(&Tok::Elif) {
            let start = self.start();
            self.take();
            branches.push((start, self.expr()?, self.block()?));
        }
        let mut orelse = if self.accept(&Tok::Else) { self.block()? } else { Vec::new() };
        for (start, test, body) in branches.into_iter().rev() {
            let range = through(start, if orelse.is_empty() { &body } else { &orelse })?;
            orelse = vec![py::StmtIf { range, test: Box::new(test), body, orelse }.into()];
        }
        orelse.pop()
    }

    fn for_loop(&mut self, start: TextSize) -> Option<py::Stmt> {
        let (target, iter, body) = (Box::new(self.loop_target()?), Box::new(self.values()?), self.block()?);
        let range = through(start, &body)?;
        Some(py::StmtFor { range, target, iter, body, orelse: Vec::new(), type_comment: None }.into())
    }

    fn try_block(&mut self, start: TextSize) -> Option<py::Stmt> {
        let (body, mut handlers) = (self.block()?, Vec::<py::ExceptHandler>::new());
        while self.sees(&Tok::Except) {
            let (start, type_) = (self.start(), self.after(&Tok::Except)?);
            let name = if self.accept(&Tok::As) { Some(self.name()?) } else { None };
            let body = self.block()?;
            handlers.push(py::ExceptHandlerExceptHandler { range: through(start, &body)?, type_, name, body }.into());
        }
        let range = through(start, &handlers)?;
        Some(py::StmtTry { range, body, handlers, orelse: Vec::new(), finalbody: Vec::new() }.into())
    }

    fn function(&mut self, start: TextSize) -> Option<py::Stmt> {
        let name = self.name()?;
        self.require(&Tok::Lpar)?;
        let (args, returns, body) = (self.parameters(&Tok::Rpar)?, self.after(&Tok::Rarrow)?, self.block()?);
        let (range, (decorator_list, type_params, type_comment)) = (through(start, &body)?, Default::default());
        Some(py::StmtFunctionDef { range, name, args, body, decorator_list, returns, type_comment, type_params }.into())
    }

    fn class(&mut self, start: TextSize) -> Option<py::Stmt> {
        let (name, bases) = (self.name()?, vec![*self.after(&Tok::Lpar)??]);
        self.require(&Tok::Rpar)?;
        let body = self.block()?;
        let (range, (keywords, decorator_list, type_params)) = (through(start, &body)?, Default::default());
        Some(py::StmtClassDef { range, name, bases, keywords, body, decorator_list, type_params }.into())
    }
}

/// From `start` to the end of the last of `parts`.
fn through(start: TextSize, parts: &[impl Ranged]) -> Option<TextRange> {
    Some(TextRange::new(start, parts.last()?.end()))
}
