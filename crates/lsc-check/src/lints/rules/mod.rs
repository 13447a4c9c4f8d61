//! One file for each warning or family of warnings. To add one, write its file and add its `RULE` to [`RULES`].

mod built_query;
pub(super) mod certain_failure;
mod comparison;
mod constant_condition;
mod enum_member;
mod ignored_answer;
mod loops;
mod missing_brackets;
pub(super) mod missing_f;
pub(super) mod missing_field;
pub(super) mod no_result;
mod patterns;
pub(super) mod sheet_column;
mod text_and_number;
pub(super) mod text_as_items;
mod unreachable_code;
mod unset_after_except;
pub(super) mod unused;

use lsc_stdlib::{BinaryOp, Builtin, CompareOp};
use lsc_syntax::{Code, Diagnostic, Span};

use super::values::{Analysis, Value};
use super::written::Context;
use crate::program::{Argument, Expr, Function, Stmt};
use crate::step::ToolName;

/// Of two warnings about the same place, that of the earlier rule comes first.
pub(super) const RULES: &[Rule] = &[
    unset_after_except::RULE,
    loops::RULE,
    ignored_answer::RULE,
    unused::RULE,
    unreachable_code::RULE,
    constant_condition::RULE,
    missing_brackets::RULE,
    no_result::RULE,
    patterns::RULE,
    enum_member::RULE,
    text_and_number::RULE,
    certain_failure::RULE,
    comparison::RULE,
    built_query::RULE,
    missing_f::RULE,
    missing_field::RULE,
    sheet_column::RULE,
];

/// The warnings that a file declares, and the parts of a script that it wants to see.
pub(super) struct Rule {
    pub(super) codes: &'static [Code],

    // These see the code as it is written.
    pub(super) function: Option<fn(&Context<'_>, &Function, &mut Vec<Diagnostic>)>,
    pub(super) block: Option<Check<[Stmt]>>,
    /// Is given a statement and those that follow it in its block.
    pub(super) statement: Option<Check<[Stmt]>>,
    /// For an expression that decides an `if`, an `assert` or a filter.
    pub(super) condition: Option<Check<Expr>>,
    pub(super) expression: Option<Check<Expr>>,

    // These see what an expression may hold, and report through `Analysis::warn`.
    /// For a value of which only the truth counts.
    pub(super) tested_value: Option<ValueCheck>,
    /// For what a loop or a comprehension goes through.
    pub(super) iterated_value: Option<ValueCheck>,
    /// Says whether it warned. The first that does ends the search.
    pub(super) arithmetic: Option<ArithmeticCheck>,
    pub(super) comparison: Option<ComparisonCheck>,
    pub(super) builtin_call: Option<CallCheck>,
    pub(super) tool_argument: Option<for<'p> fn(&mut Analysis<'p>, &ToolName, Value<'p>)>,
}

pub(super) type Check<Node> = fn(&Context<'_>, &Node) -> Option<Diagnostic>;
type Operand<'p> = (&'p Expr, Value<'p>);
type ValueCheck = for<'p> fn(&mut Analysis<'p>, Span, Value<'p>);
type ArithmeticCheck = for<'p> fn(&mut Analysis<'p>, Span, Value<'p>, BinaryOp, Value<'p>) -> bool;
type ComparisonCheck = for<'p> fn(&mut Analysis<'p>, Span, Operand<'p>, CompareOp, Operand<'p>);
type CallCheck = for<'p> fn(&mut Analysis<'p>, Span, &'static Builtin, &[(&'p Argument, Value<'p>)]);

impl Rule {
    const NONE: Self = Self {
        codes: &[],
        function: None,
        block: None,
        statement: None,
        condition: None,
        expression: None,
        tested_value: None,
        iterated_value: None,
        arithmetic: None,
        comparison: None,
        builtin_call: None,
        tool_argument: None,
    };
}

/// The hook that `pick` chooses, from every rule that has that hook.
pub(super) fn checks<T>(pick: impl Fn(&Rule) -> Option<T>) -> impl Iterator<Item = T> {
    RULES.iter().filter_map(pick)
}
