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
        // One bit each for greater, equal and less. A table of these needs no branch.
        let orders: u8 = match self {
            Self::Equal | Self::In | Self::Is => 0b010,
            Self::NotEqual | Self::NotIn | Self::IsNot => 0b101,
            Self::Less => 0b001,
            Self::LessOrEqual => 0b011,
            Self::Greater => 0b100,
            Self::GreaterOrEqual => 0b110,
        };
        orders >> (order as i8 + 1) & 1 == 1
    }
}
