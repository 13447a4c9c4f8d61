//! Builds the Python parser's tree for the forms that scripts are made of, several times faster than that parser.
//!
//! It reports nothing. At any other form, and at any mistake, it gives up, and the parser reads on from the start of
//! that declaration.
//! Invariant: a tree that it gives is equal to the parser's, places included. The tests compare the two.

mod expressions;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;

use rustpython_parser::lexer::LexResult;
use rustpython_parser::text_size::{TextRange, TextSize};
use rustpython_parser::{Tok, ast as py};

pub(super) use self::tokens::Tokens;

/// Levels of blocks and expressions. This reader recurses, so anything deeper is left to the parser.
const DEPTH: usize = 24;

/// Named arguments or parameters in one list, each of which is compared with the others.
const NAMES: usize = 64;

struct Reader<'t> {
    tokens: &'t mut dyn Iterator<Item = LexResult>,
    next: Tok,
    next_range: TextRange,
    /// Where the latest token that was taken ends.
    end: TextSize,
    is_broken: bool,
    depth: usize,
}

/// The top-level statements that it could read.
pub(super) struct Beginning {
    pub(super) body: Vec<py::Stmt>,
    /// Where the others start, if there are any.
    pub(super) rest: Option<usize>,
}

/// The first of `tokens` comes at or after `start`.
pub(super) fn module(tokens: &mut dyn Iterator<Item = LexResult>, start: usize) -> Beginning {
    let (next_range, end) = Default::default();
    let mut reader = Reader { tokens, next: Tok::EndOfFile, next_range, end, is_broken: false, depth: 0 };
    reader.take();
    let (mut body, mut whole, mut rest) = (Vec::new(), 0, start);
    loop {
        match reader.next {
            Tok::EndOfFile if !reader.is_broken => return Beginning { body, rest: None },
            // Anything else might belong to the statement before it, as `else` does.
            Tok::Def | Tok::Class | Tok::Name { .. } => (whole, rest) = (body.len(), reader.start().into()),
            _ => {}
        }
        let Some(statement) = reader.statement() else { break };
        body.push(statement);
    }
    body.truncate(whole);
    Beginning { body, rest: Some(rest) }
}

impl Reader<'_> {
    fn take(&mut self) -> Tok {
        self.end = self.next_range.end();
        let token = match if self.is_broken { None } else { self.tokens.next() } {
            Some(Ok((token, range))) => {
                self.next_range = range;
                token
            }
            other => {
                self.is_broken |= other.is_some();
                Tok::EndOfFile
            }
        };
        std::mem::replace(&mut self.next, token)
    }

    fn sees(&self, token: &Tok) -> bool {
        std::mem::discriminant(&self.next) == std::mem::discriminant(token)
    }

    /// Takes the next token if it is this one.
    fn accept(&mut self, token: &Tok) -> bool {
        let is_next = self.sees(token);
        if is_next {
            self.take();
        }
        is_next
    }

    fn require(&mut self, token: &Tok) -> Option<()> {
        self.accept(token).then_some(())
    }

    fn name(&mut self) -> Option<py::Identifier> {
        if let Tok::Name { name } = self.take() { Some(name.into()) } else { None }
    }

    fn start(&self) -> TextSize {
        self.next_range.start()
    }

    /// From `start` to the end of the latest token.
    fn since(&self, start: TextSize) -> TextRange {
        TextRange::new(start, self.end.max(start))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= DEPTH {
            return None;
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

    /// Reads items with commas between them, and perhaps after them, up to and including `closer`.
    fn separated(&mut self, closer: &Tok, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while !self.accept(closer) {
            item(self)?;
            if !self.accept(&Tok::Comma) {
                return self.require(closer);
            }
        }
        Some(())
    }

    /// Plain parameters, up to and including `closer`. Those of a lambda end at a colon, and so have no types.
    fn parameters(&mut self, closer: &Tok) -> Option<Box<py::Arguments>> {
        let mut args: Vec<py::ArgWithDefault> = Vec::new();
        self.separated(closer, |this| {
            let (start, arg) = (this.start(), this.name()?);
            if args.len() >= NAMES || args.iter().any(|other| other.def.arg == arg) {
                return None;
            }
            let annotation = if this.sees(closer) { None } else { this.after(&Tok::Colon)? };
            let def = py::Arg { range: this.since(start), arg, annotation, type_comment: None };
            args.push(py::ArgWithDefault { range: Default::default(), def, default: None });
            Some(())
        })?;
        Some(Box::new(py::Arguments { args, ..py::Arguments::empty(Default::default()) }))
    }

    /// The expression after `token`, if that comes next.
    fn after(&mut self, token: &Tok) -> Option<Option<Box<py::Expr>>> {
        Some(if self.accept(token) { Some(Box::new(self.expr()?)) } else { None })
    }
}

/// Marks an expression as one that is assigned to.
fn stored(mut target: py::Expr) -> py::Expr {
    match &mut target {
        py::Expr::Name(py::ExprName { ctx, .. })
        | py::Expr::Attribute(py::ExprAttribute { ctx, .. })
        | py::Expr::Subscript(py::ExprSubscript { ctx, .. }) => *ctx = py::ExprContext::Store,
        py::Expr::Tuple(py::ExprTuple { elts, ctx, .. }) | py::Expr::List(py::ExprList { elts, ctx, .. }) => {
            (*elts, *ctx) = (std::mem::take(elts).into_iter().map(stored).collect(), py::ExprContext::Store);
        }
        _ => {}
    }
    target
}
