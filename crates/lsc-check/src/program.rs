//! The checked program: a script with every name resolved. It is all that the VM compiles.
//!
//! Invariants: helpers never call each other in a cycle, only `run` holds steps, every id indexes its table,
//! and the tree is shallow enough to walk by recursion. Long chains (`a + b + c`, `elif`) are flat lists.

use std::collections::BTreeSet;
use std::sync::Arc;

use lsc_stdlib::{BinaryOp, Builtin, CompareOp, Data, FieldType, NumberFormat, OutputFormat, Pattern};
use lsc_stdlib::{ShapeId, Shapes, TypeSet};
pub use lsc_syntax::ast::UnaryOp;
use lsc_syntax::{Source, Span};

use crate::step::{Failure, Step};

/// A position in [`Function::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub usize);

/// A position in [`Program::helpers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HelperId(pub usize);

/// A position in [`Program::constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstantId(pub usize);

/// A position in [`Program::patterns`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PatternId(pub usize);

/// A position in [`Program::steps`]. Steps are numbered in source order, and snapshots store that number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepId(pub usize);

#[derive(Debug)]
pub struct Program {
    pub source: Source,
    /// The docstring, sent with every `ask` and `agent`.
    pub background: Option<String>,
    pub output: Option<OutputFormat>,
    pub constants: Vec<Constant>,
    pub shapes: Shapes,
    /// The name in each one's `class` line.
    pub shape_names: Vec<Span>,
    /// The `Parameters` class, which is kept among the shapes.
    pub params: Option<ShapeId>,
    /// Each parameter that a step reads, with the setting that it fills.
    pub param_settings: BTreeSet<(String, &'static str)>,
    pub patterns: Arc<[Pattern]>,
    pub helpers: Vec<Function>,
    pub run: Function,
    /// What each parameter of `run` receives, in order.
    pub inputs: Vec<Input>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Constant {
    pub name: String,
    pub span: Span,
    pub value: Data,
    /// Whether a class names it, as a default or in a rule. No expression shows such a use.
    pub is_used_in_declaration: bool,
}

#[derive(Debug)]
pub enum Input {
    /// The input that has the parameter's name. Without an annotation it arrives as it was given.
    Named(Option<FieldType>),
    /// Every input, as one dict.
    All,
    /// The frozen record of [`Program::params`].
    Params,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// The name in the `def` line.
    pub span: Span,
    /// The parameters are the first locals.
    pub parameter_count: usize,
    pub locals: Vec<Local>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Local {
    pub name: String,
    /// Where it is first bound.
    pub span: Span,
    /// Belongs to one comprehension or `key=`. Only the other locals have a name of their own in the function.
    pub scoped: bool,
}

#[derive(Debug)]
pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

impl Stmt {
    /// Whether no path goes on to the next statement.
    pub(crate) fn leaves(&self) -> bool {
        let ends = |body: &[Stmt]| body.iter().any(Self::leaves);
        match &self.kind {
            StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue => true,
            StmtKind::Assert { condition, .. } => matches!(condition.kind, ExprKind::Literal(Data::Bool(false))),
            // An empty `if` stands for a refused statement, which may have been a `raise`.
            StmtKind::If { branches, .. } if branches.is_empty() => true,
            StmtKind::If { branches, otherwise } => ends(otherwise) && branches.iter().all(|branch| ends(&branch.body)),
            _ => false,
        }
    }
}

#[derive(Debug)]
pub enum StmtKind {
    Expr(Expr),
    Assign {
        target: Target,
        value: Expr,
    },
    /// `target += value`. The target is never [`Target::Unpack`].
    Update {
        target: Target,
        op: BinaryOp,
        value: Expr,
    },
    If {
        branches: Vec<Branch>,
        otherwise: Vec<Stmt>,
    },
    For {
        target: Target,
        items: Expr,
        body: Vec<Stmt>,
    },
    /// A step, with the `except` clauses of the `try` around it.
    Step {
        id: StepId,
        target: Option<LocalId>,
        handlers: Vec<Handler>,
    },
    Assert {
        condition: Expr,
        message: Option<Expr>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Pass,
}

#[derive(Debug)]
pub struct Branch {
    pub condition: Expr,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Handler {
    /// The `except` line.
    pub span: Span,
    pub failures: Vec<Failure>,
    /// The name after `as`.
    pub message: Option<LocalId>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub enum Target {
    Local(LocalId),
    /// `object[key]`, and `object.key` with the key as a text literal.
    Item {
        span: Span,
        object: Box<Expr>,
        key: Box<Expr>,
    },
    Slice {
        span: Span,
        slice: Box<Slice>,
    },
    Unpack {
        span: Span,
        targets: Vec<Target>,
    },
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

impl Expr {
    pub(crate) fn as_local(&self) -> Option<LocalId> {
        if let ExprKind::Local(local) = self.kind { Some(local) } else { None }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    /// `None`, a bool, a number (with its sign) or a text; never a container.
    Literal(Data),
    Local(LocalId),
    Constant(ConstantId),
    /// An f-string.
    Template(Vec<TemplatePart>),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Comprehension(Box<Comprehension>),
    Field {
        object: Box<Expr>,
        name: String,
    },
    Item {
        object: Box<Expr>,
        key: Box<Expr>,
    },
    Slice(Box<Slice>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// Operators applied from left to right: `a * b + c` is `a`, `* b`, `+ c`.
    Binary {
        first: Box<Expr>,
        rest: Vec<(BinaryOp, Expr)>,
    },
    /// A chain such as `0 < n <= 10`. The operand after `is` and `is not` is the literal `None`.
    Compare {
        first: Box<Expr>,
        rest: Vec<(CompareOp, Expr)>,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Helper {
        id: HelperId,
        arguments: Vec<Argument>,
    },
    /// A function or a method of the standard library. A method's receiver is slot 0.
    Builtin {
        builtin: &'static Builtin,
        arguments: Vec<Argument>,
        key: Option<Box<KeyFunction>>,
    },
    /// A call of a Shape. Slots are positions among its fields.
    Record {
        shape: ShapeId,
        arguments: Vec<Argument>,
    },
    Log {
        message: Box<Expr>,
        values: Vec<(String, Expr)>,
    },
    /// Only as an argument of a built-in.
    Pattern(PatternId),
    /// Only as the second argument of `isinstance`.
    Types(TypeSet),
}

/// Arguments are listed in the order in which they are evaluated.
#[derive(Debug)]
pub struct Argument {
    /// The position of its parameter. Those of a repeated parameter go on from that position.
    pub slot: usize,
    pub value: Expr,
}

/// `key=`, applied to each item. A helper's or a built-in's name becomes a lambda that calls it.
#[derive(Debug)]
pub struct KeyFunction {
    pub item: LocalId,
    pub body: Expr,
}

#[derive(Debug)]
pub enum TemplatePart {
    Text(String),
    Value { value: Expr, format: Option<NumberFormat> },
}

#[derive(Debug)]
pub struct Slice {
    pub object: Expr,
    pub start: Option<Expr>,
    pub stop: Option<Expr>,
    pub step: Option<Expr>,
}

#[derive(Debug)]
pub struct Comprehension {
    pub clauses: Vec<Clause>,
    pub yields: Yield,
}

#[derive(Debug)]
pub struct Clause {
    pub target: Target,
    pub items: Expr,
    pub filters: Vec<Expr>,
}

#[derive(Debug)]
pub enum Yield {
    List(Expr),
    /// A list too, except that `any` and `all` stop it early.
    Generator(Expr),
    Dict(Expr, Expr),
}
