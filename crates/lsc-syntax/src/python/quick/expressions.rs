//! Expressions, by how tightly their operators bind.

use rustpython_parser::ast as py;
use rustpython_parser::ast::ExprContext::Load;
use rustpython_parser::text_size::TextSize;
use rustpython_parser::{Mode, StringKind, Tok};

use super::{NAMES, Reader, stored};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Or,
    And,
    Not,
    Sum,
    Product,
    Sign,
}

/// The operator, and the level of its right operand.
pub(super) fn arithmetic(token: &Tok) -> Option<(py::Operator, Level)> {
    Some(match token {
        Tok::Plus => (py::Operator::Add, Level::Product),
        Tok::Minus => (py::Operator::Sub, Level::Product),
        Tok::Star => (py::Operator::Mult, Level::Sign),
        Tok::Slash => (py::Operator::Div, Level::Sign),
        Tok::DoubleSlash => (py::Operator::FloorDiv, Level::Sign),
        Tok::Percent => (py::Operator::Mod, Level::Sign),
        _ => return None,
    })
}

impl Reader<'_> {
    /// One expression, or a tuple without brackets.
    pub(super) fn values(&mut self) -> Option<py::Expr> {
        self.one_or_tuple(Self::expr)
    }

    /// The names between `for` and `in`, and the `in`.
    pub(super) fn loop_target(&mut self) -> Option<py::Expr> {
        let target = self.one_or_tuple(|this| this.operation(Level::Sum))?;
        self.require(&Tok::In).map(|()| stored(target))
    }

    fn one_or_tuple(&mut self, item: fn(&mut Self) -> Option<py::Expr>) -> Option<py::Expr> {
        let (start, first) = (self.start(), item(self)?);
        if !self.sees(&Tok::Comma) {
            return Some(first);
        }
        let mut elts = vec![first];
        while self.accept(&Tok::Comma) {
            elts.push(item(self)?);
        }
        Some(py::ExprTuple { range: self.since(start), elts, ctx: Load }.into())
    }

    pub(super) fn expr(&mut self) -> Option<py::Expr> {
        let start = self.start();
        if self.accept(&Tok::Lambda) {
            let (args, body) = (self.parameters(&Tok::Colon)?, Box::new(self.nested(Self::expr)?));
            return Some(py::ExprLambda { range: self.since(start), args, body }.into());
        }
        let value = self.operation(Level::Or)?;
        if !self.accept(&Tok::If) {
            return Some(value);
        }
        let test = Box::new(self.operation(Level::Or)?);
        let orelse = self.nested(|this| this.after(&Tok::Else))??;
        Some(py::ExprIfExp { range: self.since(start), test, body: Box::new(value), orelse }.into())
    }

    /// An expression with no operator looser than `level`.
    fn operation(&mut self, level: Level) -> Option<py::Expr> {
        let start = self.start();
        let mut value = self.nested(|this| this.prefixed(level))?;
        while let Some((op, right_level)) = arithmetic(&self.next).filter(|(_, right_level)| level < *right_level) {
            self.take();
            let right = Box::new(self.operation(right_level)?);
            value = py::ExprBinOp { range: self.since(start), left: Box::new(value), op, right }.into();
        }
        if level <= Level::Not {
            let (mut ops, mut comparators) = (Vec::new(), Vec::new());
            while let Some(op) = self.comparison()? {
                ops.push(op);
                comparators.push(self.operation(Level::Sum)?);
            }
            if !ops.is_empty() {
                value = py::ExprCompare { range: self.since(start), left: Box::new(value), ops, comparators }.into();
            }
        }
        if level <= Level::And && self.sees(&Tok::And) {
            value = self.joined(start, value, &Tok::And, py::BoolOp::And, Level::Not)?;
        }
        if level == Level::Or && self.sees(&Tok::Or) {
            value = self.joined(start, value, &Tok::Or, py::BoolOp::Or, Level::And)?;
        }
        Some(value)
    }

    fn joined(
        &mut self,
        start: TextSize,
        first: py::Expr,
        word: &Tok,
        op: py::BoolOp,
        level: Level,
    ) -> Option<py::Expr> {
        let mut values = vec![first];
        while self.accept(word) {
            values.push(self.operation(level)?);
        }
        Some(py::ExprBoolOp { range: self.since(start), op, values }.into())
    }

    /// Takes the comparison that comes next, if one does.
    fn comparison(&mut self) -> Option<Option<py::CmpOp>> {
        let op = match self.next {
            Tok::EqEqual => py::CmpOp::Eq,
            Tok::NotEqual => py::CmpOp::NotEq,
            Tok::Less => py::CmpOp::Lt,
            Tok::LessEqual => py::CmpOp::LtE,
            Tok::Greater => py::CmpOp::Gt,
            Tok::GreaterEqual => py::CmpOp::GtE,
            Tok::In => py::CmpOp::In,
            Tok::Not => py::CmpOp::NotIn,
            Tok::Is => py::CmpOp::Is,
            _ => return Some(None),
        };
        self.take();
        match op {
            py::CmpOp::NotIn => self.require(&Tok::In).map(|()| Some(op)),
            py::CmpOp::Is if self.accept(&Tok::Not) => Some(Some(py::CmpOp::IsNot)),
            _ => Some(Some(op)),
        }
    }

    fn prefixed(&mut self, level: Level) -> Option<py::Expr> {
        let start = self.start();
        let (op, operand_level) = match self.next {
            Tok::Not if level <= Level::Not => (py::UnaryOp::Not, Level::Not),
            Tok::Minus => (py::UnaryOp::USub, Level::Sign),
            _ => return self.power(start),
        };
        self.take();
        let operand = Box::new(self.operation(operand_level)?);
        Some(py::ExprUnaryOp { range: self.since(start), op, operand }.into())
    }

    /// An atom with its fields, items and calls, and any exponent.
    fn power(&mut self, start: TextSize) -> Option<py::Expr> {
        let mut value = self.atom(start)?;
        while matches!(self.next, Tok::Dot | Tok::Lpar | Tok::Lsqb | Tok::DoubleStar) {
            let subject = Box::new(value);
            value = match self.take() {
                Tok::Dot => {
                    let attr = self.name()?;
                    py::ExprAttribute { range: self.since(start), value: subject, attr, ctx: Load }.into()
                }
                Tok::Lpar => self.call(start, subject)?,
                Tok::Lsqb => {
                    let slice = Box::new(self.subscript()?);
                    self.require(&Tok::Rsqb)?;
                    py::ExprSubscript { range: self.since(start), value: subject, slice, ctx: Load }.into()
                }
                _ => {
                    let right = Box::new(self.operation(Level::Sign)?);
                    py::ExprBinOp { range: self.since(start), left: subject, op: py::Operator::Pow, right }.into()
                }
            };
        }
        Some(value)
    }

    fn call(&mut self, start: TextSize, func: Box<py::Expr>) -> Option<py::Expr> {
        let (mut args, mut keywords) = (Vec::new(), Vec::<py::Keyword>::new());
        self.separated(&Tok::Rpar, |this| {
            let (start, starts_with_name) = (this.start(), matches!(this.next, Tok::Name { .. }));
            match this.expr()? {
                py::Expr::Name(name) if starts_with_name && this.accept(&Tok::Equal) => {
                    let (arg, value) = (Some(name.id), this.expr()?);
                    if keywords.len() >= NAMES || keywords.iter().any(|other| other.arg == arg) {
                        return None;
                    }
                    keywords.push(py::Keyword { range: this.since(start), arg, value });
                }
                _ if !keywords.is_empty() => return None,
                item if this.sees(&Tok::For) => {
                    let generators = this.clauses()?;
                    args.push(
                        py::ExprGeneratorExp { range: this.since(start), elt: Box::new(item), generators }.into(),
                    );
                }
                value => args.push(value),
            }
            Some(())
        })?;
        Some(py::ExprCall { range: self.since(start), func, args, keywords }.into())
    }

    fn subscript(&mut self) -> Option<py::Expr> {
        let start = self.start();
        let lower = if self.sees(&Tok::Colon) { None } else { Some(self.values()?) };
        if !self.accept(&Tok::Colon) {
            return lower;
        }
        if lower.as_ref().is_some_and(py::Expr::is_tuple_expr) {
            return None;
        }
        let upper = if matches!(self.next, Tok::Colon | Tok::Rsqb) { None } else { Some(Box::new(self.expr()?)) };
        let step = self.after(&Tok::Colon)?;
        Some(py::ExprSlice { range: self.since(start), lower: lower.map(Box::new), upper, step }.into())
    }

    fn clauses(&mut self) -> Option<Vec<py::Comprehension>> {
        let mut clauses = Vec::new();
        while self.accept(&Tok::For) {
            let (target, iter, mut ifs) = (self.loop_target()?, self.operation(Level::Or)?, Vec::new());
            while self.accept(&Tok::If) {
                ifs.push(self.operation(Level::Or)?);
            }
            clauses.push(py::Comprehension { range: Default::default(), target, iter, ifs, is_async: false });
        }
        Some(clauses)
    }

    fn atom(&mut self, start: TextSize) -> Option<py::Expr> {
        let range = self.next_range;
        let value = match self.take() {
            Tok::Name { name } => return Some(py::ExprName { range, id: name.into(), ctx: Load }.into()),
            Tok::Int { value } => py::Constant::Int(value),
            Tok::Float { value } => py::Constant::Float(value),
            Tok::True => py::Constant::Bool(true),
            Tok::False => py::Constant::Bool(false),
            Tok::None => py::Constant::None,
            Tok::String { value, kind, .. }
                if !matches!(self.next, Tok::String { .. })
                    && (kind == StringKind::RawString || kind == StringKind::String && !value.contains('\\')) =>
            {
                py::Constant::Str(value)
            }
            first @ Tok::String { .. } => {
                // The parser knows the escapes and the fields of an f-string.
                let mut strings = vec![Ok((first, range))];
                while let (Tok::String { .. }, range) = (&self.next, self.next_range) {
                    strings.push(Ok((self.take(), range)));
                }
                return Some(*rustpython_parser::parse_tokens(strings, Mode::Expression, "").ok()?.expression()?.body);
            }
            Tok::Lpar => return self.sequence(start, &Tok::Rpar),
            Tok::Lsqb => return self.sequence(start, &Tok::Rsqb),
            Tok::Lbrace => return self.dict(start),
            _ => return None,
        };
        Some(py::ExprConstant { range, value, kind: None }.into())
    }

    /// What follows `(` or `[`.
    fn sequence(&mut self, start: TextSize, closer: &Tok) -> Option<py::Expr> {
        let (is_list, mut elts) = (matches!(closer, Tok::Rsqb), Vec::new());
        if !self.sees(closer) {
            let first = self.expr()?;
            if self.sees(&Tok::For) {
                let (elt, generators) = (Box::new(first), self.clauses()?);
                let range = self.require(closer).map(|()| self.since(start))?;
                return Some(match is_list {
                    true => py::ExprListComp { range, elt, generators }.into(),
                    false => py::ExprGeneratorExp { range, elt, generators }.into(),
                });
            }
            if !is_list && self.accept(closer) {
                return Some(first);
            }
            elts.push(first);
            (self.accept(&Tok::Comma) || self.sees(closer)).then_some(())?;
        }
        self.separated(closer, |this| this.expr().map(|item| elts.push(item)))?;
        let (range, ctx) = (self.since(start), Load);
        Some(if is_list { py::ExprList { range, elts, ctx }.into() } else { py::ExprTuple { range, elts, ctx }.into() })
    }

    fn dict(&mut self, start: TextSize) -> Option<py::Expr> {
        let (mut keys, mut values, mut generators) = (Vec::new(), Vec::new(), Vec::new());
        self.separated(&Tok::Rbrace, |this| {
            keys.push(Some(this.expr()?));
            this.require(&Tok::Colon)?;
            values.push(this.expr()?);
            generators = this.clauses()?;
            (generators.is_empty() || keys.len() == 1 && this.sees(&Tok::Rbrace)).then_some(())
        })?;
        let range = self.since(start);
        if generators.is_empty() {
            return Some(py::ExprDict { range, keys, values }.into());
        }
        Some(py::ExprDictComp { range, key: Box::new(keys.pop()??), value: Box::new(values.pop()?), generators }.into())
    }
}
