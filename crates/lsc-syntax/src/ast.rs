//! The dialect's syntax tree. Names borrow from the source.
//!
//! Invariants: it is at most [`NESTING`](crate::limits::NESTING) levels deep, because long chains are flat lists.
//! A `Refused` node has already been reported, and keeps the parts that are still worth checking.

use std::borrow::Cow;

pub use lsc_stdlib::{BinaryOp, CompareOp, Passing};

use crate::Span;

#[derive(Clone, Copy, Debug)]
pub struct Name<'s> {
    pub span: Span,
    pub text: &'s str,
}

#[derive(Debug, Default)]
pub struct Script<'s> {
    pub docstring: Option<String>,
    pub constants: Vec<Constant<'s>>,
    pub classes: Vec<Class<'s>>,
    pub functions: Vec<Function<'s>>,
    /// Names that refused code may define. A use of such a name is not reported as a second error.
    pub maybe_defined: Vec<&'s str>,
}

#[derive(Debug)]
pub struct Constant<'s> {
    pub name: Name<'s>,
    pub value: Expr<'s>,
}

#[derive(Debug)]
pub struct Class<'s> {
    pub name: Name<'s>,
    pub kind: ClassKind,
    pub fields: Vec<Field<'s>>,
    /// False when a part of the body was refused. The class may then have more fields than are listed.
    pub complete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Shape,
    Parameters,
}

#[derive(Debug)]
pub struct Field<'s> {
    pub name: Name<'s>,
    pub annotation: Annotation<'s>,
    pub value: Option<Expr<'s>>,
}

#[derive(Debug)]
pub struct Annotation<'s> {
    pub span: Span,
    pub kind: AnnotationKind<'s>,
}

#[derive(Debug)]
pub enum AnnotationKind<'s> {
    /// `str`, or `list[str]` with what is in the brackets.
    Named(Name<'s>, Vec<Annotation<'s>>),
    Text(String),
    /// `T | None`.
    OrNone(Box<Annotation<'s>>),
    Other,
}

#[derive(Debug)]
pub struct Function<'s> {
    pub name: Name<'s>,
    pub parameters: Vec<Parameter<'s>>,
    /// False when the parameters were refused. Calls of the function are then not checked against them.
    pub plain_parameters: bool,
    /// Without the docstring.
    pub body: Vec<Stmt<'s>>,
    /// As [`Script::maybe_defined`], for this function.
    pub maybe_defined: Vec<&'s str>,
}

#[derive(Debug)]
pub struct Parameter<'s> {
    pub name: Name<'s>,
    pub passing: Passing,
    /// The annotation is kept only for `run`. On a helper it has no meaning.
    pub annotation: Option<Annotation<'s>>,
}

#[derive(Debug)]
pub struct Stmt<'s> {
    pub span: Span,
    pub kind: StmtKind<'s>,
}

#[derive(Debug)]
pub enum StmtKind<'s> {
    Expr(Expr<'s>),
    Assign { target: Target<'s>, value: Expr<'s> },
    Update { target: Target<'s>, op: BinaryOp, value: Expr<'s> },
    If { branches: Vec<Branch<'s>>, otherwise: Vec<Stmt<'s>> },
    For { target: Target<'s>, items: Expr<'s>, body: Vec<Stmt<'s>> },
    Try { body: Vec<Stmt<'s>>, handlers: Vec<Handler<'s>> },
    Assert { condition: Expr<'s>, message: Option<Expr<'s>> },
    Return(Option<Expr<'s>>),
    Break,
    Continue,
    Pass,
    Refused { body: Vec<Stmt<'s>>, is_loop: bool },
}

#[derive(Debug)]
pub struct Branch<'s> {
    pub condition: Expr<'s>,
    pub body: Vec<Stmt<'s>>,
}

#[derive(Debug)]
pub struct Handler<'s> {
    /// From `except` to the last failure or the name after `as`.
    pub span: Span,
    /// Empty for a bare `except:`. A dotted name is kept whole.
    pub failures: Vec<Name<'s>>,
    pub message: Option<Name<'s>>,
    pub body: Vec<Stmt<'s>>,
}

#[derive(Debug)]
pub enum Target<'s> {
    Name(Name<'s>),
    /// A field, an item or a slice.
    Part(Box<Expr<'s>>),
    Unpack {
        span: Span,
        targets: Vec<Target<'s>>,
    },
    Refused,
}

#[derive(Debug)]
pub struct Expr<'s> {
    pub span: Span,
    pub kind: ExprKind<'s>,
}

#[derive(Debug)]
pub enum ExprKind<'s> {
    None,
    Bool(bool),
    /// Decimal digits with any point and exponent, and no sign or underscore.
    Number(Cow<'s, str>),
    Text(String),
    Template(Vec<TemplatePart<'s>>),
    Name(&'s str),
    List(Vec<Expr<'s>>),
    Tuple(Vec<Expr<'s>>),
    Dict(Vec<(Expr<'s>, Expr<'s>)>),
    Comprehension(Box<Comprehension<'s>>),
    Field {
        object: Box<Expr<'s>>,
        name: String,
    },
    Item {
        object: Box<Expr<'s>>,
        key: Box<Expr<'s>>,
    },
    Slice(Box<Slice<'s>>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr<'s>>,
    },
    /// Operators applied from left to right.
    Binary {
        first: Box<Expr<'s>>,
        rest: Vec<(BinaryOp, Expr<'s>)>,
    },
    /// The operand after `is` and `is not` is `None`.
    Compare {
        first: Box<Expr<'s>>,
        rest: Vec<(CompareOp, Expr<'s>)>,
    },
    And(Vec<Expr<'s>>),
    Or(Vec<Expr<'s>>),
    Conditional {
        condition: Box<Expr<'s>>,
        then: Box<Expr<'s>>,
        otherwise: Box<Expr<'s>>,
    },
    Call(Box<Call<'s>>),
    Lambda {
        parameters: Vec<Name<'s>>,
        body: Box<Expr<'s>>,
    },
    Refused(Vec<Expr<'s>>),
}

#[derive(Debug)]
pub enum TemplatePart<'s> {
    Text(String),
    /// `format` is what follows the colon.
    Value {
        value: Expr<'s>,
        format: Option<String>,
    },
}

#[derive(Debug)]
pub struct Call<'s> {
    /// What stands before the dot in `receiver.name(...)`.
    pub receiver: Option<Expr<'s>>,
    pub name: Name<'s>,
    /// Positional arguments come first.
    pub arguments: Vec<Argument<'s>>,
    /// False when a `*` or `**` argument was refused and left out.
    pub complete: bool,
}

#[derive(Debug)]
pub struct Argument<'s> {
    pub name: Option<Name<'s>>,
    pub value: Expr<'s>,
}

#[derive(Debug)]
pub struct Slice<'s> {
    pub object: Expr<'s>,
    pub start: Option<Expr<'s>>,
    pub stop: Option<Expr<'s>>,
    pub step: Option<Expr<'s>>,
}

#[derive(Debug)]
pub struct Comprehension<'s> {
    pub clauses: Vec<Clause<'s>>,
    pub yields: Yield<'s>,
}

#[derive(Debug)]
pub struct Clause<'s> {
    pub target: Target<'s>,
    pub items: Expr<'s>,
    pub filters: Vec<Expr<'s>>,
}

#[derive(Debug)]
pub enum Yield<'s> {
    List(Expr<'s>),
    Generator(Expr<'s>),
    Dict(Expr<'s>, Expr<'s>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Minus,
    Plus,
    Not,
}

impl<'s> Target<'s> {
    /// Calls `visit` with each name that the target binds.
    pub fn for_each_name(&self, visit: &mut impl FnMut(Name<'s>)) {
        match self {
            Self::Name(name) => visit(*name),
            Self::Unpack { targets, .. } => targets.iter().for_each(|target| target.for_each_name(visit)),
            Self::Part(_) | Self::Refused => {}
        }
    }
}

impl<'s> Expr<'s> {
    pub fn as_name(&self) -> Option<Name<'s>> {
        match self.kind {
            ExprKind::Name(text) => Some(Name { span: self.span, text }),
            _ => None,
        }
    }

    pub fn is_refused(&self) -> bool {
        matches!(self.kind, ExprKind::Refused(_))
    }
}
