//! A step as the checker resolved it: everything about it that is fixed before the run.

use lsc_stdlib::{CompareOp, Data, NumberFormat, ShapeId};
use lsc_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::program::{ConstantId, Expr};

#[derive(Debug)]
pub struct Step {
    /// The call.
    pub span: Span,
    /// Every expression that the step evaluates, in source order.
    pub operands: Vec<Expr>,
    pub kind: StepKind,
}

/// A position in [`Step::operands`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand(pub usize);

#[derive(Debug)]
pub enum StepKind {
    Tool {
        tool: ToolName,
        arguments: ToolArguments,
    },
    Query(Query),
    /// `ask`, or `agent` when it has [`Ask::agent`].
    Ask(Box<Ask>),
    Request(Request),
}

/// A tool as the script spells it. The catalog decides what it means.
#[derive(Clone, Debug, derive_more::Display)]
#[display("{connector}.{tool}")]
pub struct ToolName {
    pub span: Span,
    pub connector: String,
    pub tool: String,
}

#[derive(Debug)]
pub enum ToolArguments {
    Named(Vec<NamedOperand>),
    /// One dict, which may be computed.
    Dict(Operand),
}

#[derive(Debug)]
pub struct NamedOperand {
    pub span: Span,
    pub name: String,
    pub value: Operand,
}

#[derive(Debug)]
pub struct Query {
    /// `Connector.Object`.
    pub span: Span,
    pub connector: String,
    pub object: String,
    pub select: Option<Operand>,
    pub conditions: Vec<Condition>,
    pub limit: Option<Operand>,
}

#[derive(Debug)]
pub struct Condition {
    /// Dotted when it goes through a record, as in `MetaData.CreateTime`.
    pub field: String,
    /// Never `not in`, `is` or `is not`.
    pub op: CompareOp,
    pub value: Operand,
}

/// A setting that cannot be a variable.
#[derive(Clone, Debug)]
pub enum Setting {
    Literal(Data),
    /// The name of a field of the script's `Parameters` class.
    Param(String),
}

#[derive(Debug)]
pub struct Ask {
    pub shape: ShapeId,
    pub prompt: Vec<PromptPart>,
    /// A dict.
    pub data: Option<Operand>,
    pub model: Option<Setting>,
    pub min_confidence: Option<Setting>,
    pub limit: Option<Setting>,
    pub retries: Option<Setting>,
    pub examples: Option<ConstantId>,
    pub agent: Option<Agent>,
}

#[derive(Debug)]
pub enum PromptPart {
    Text(String),
    /// A field of the f-string. It travels as data, never in the instruction.
    Value {
        value: Operand,
        format: Option<NumberFormat>,
    },
}

#[derive(Debug)]
pub struct Agent {
    pub tools: Vec<ToolName>,
    pub steps: Setting,
}

#[derive(Debug)]
pub struct Request {
    pub kind: RequestKind,
    pub prompt: Option<Operand>,
    pub by: Option<Setting>,
    pub timeout: Option<Setting>,
}

#[derive(Debug)]
pub enum RequestKind {
    Confirm,
    Choose { items: Operand, many: bool, label: Option<String> },
    Input(ShapeId),
    Approve(Operand),
}

/// What an `except` can name.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantArray,
)]
pub enum Failure {
    SchemaError,
    LimitExceeded,
    ModelError,
    Abstain,
    LowConfidence,
    ConnectorError,
    TimedOut,
    Rejected,
}
