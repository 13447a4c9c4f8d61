//! The operators of the language: the general path for each, on values of any kind.

mod access;
mod arithmetic;
mod compare;
mod copy;
mod iterate;
mod print;
mod slice;
mod sort;

use serde::{Deserialize, Serialize};

pub(crate) use compare::REFERENCE_HELP;
pub(crate) use slice::clamp_index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
pub enum BinaryOp {
    #[display("+")]
    Add,
    #[display("-")]
    Subtract,
    #[display("*")]
    Multiply,
    #[display("/")]
    Divide,
    #[display("//")]
    FloorDivide,
    #[display("%")]
    Remainder,
    #[display("**")]
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
pub enum CompareOp {
    #[display("==")]
    Equal,
    #[display("!=")]
    NotEqual,
    #[display("<")]
    Less,
    #[display("<=")]
    LessOrEqual,
    #[display(">")]
    Greater,
    #[display(">=")]
    GreaterOrEqual,
    #[display("in")]
    In,
    #[display("not in")]
    NotIn,
    #[display("is")]
    Is,
    #[display("is not")]
    IsNot,
}

impl CompareOp {
    /// Whether one of `== != < <= > >=` holds of two values in this order.
    #[inline(always)]
    pub fn holds_for(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal | Self::In | Self::Is => order.is_eq(),
            Self::NotEqual | Self::NotIn | Self::IsNot => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}
