//! `+ - * / // % **` and the signs. No operator converts a value, and none mixes currencies.

use super::BinaryOp;
use crate::{Currency, Fault, Heap, Kind, Number, NumberError, Result, Value};

type Amount = (Number, Option<Currency>);

impl Heap {
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Result<Value> {
        self.inlined_binary(op, left, right)
    }

    /// The same, for a caller whose operator is a constant, so that only the code of that one is kept.
    #[inline(always)]
    pub fn inlined_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Result<Value> {
        if op == BinaryOp::Add && left.is_text() && right.is_text() {
            return self.concatenate(left, right);
        }
        let Some((first, second)) = left.as_amount().zip(right.as_amount()) else {
            return self.binary_of_others(op, left, right);
        };
        let Some(currency) = currency_of_result(op, first, second) else {
            return Err(self.unfit_operands(op, left, right));
        };
        let result = match op {
            BinaryOp::Add => first.0.plus(second.0),
            BinaryOp::Subtract => first.0.minus(second.0),
            BinaryOp::Multiply => first.0.times(second.0),
            BinaryOp::Divide => first.0.divided_by(second.0),
            BinaryOp::FloorDivide => first.0.floor_divided_by(second.0),
            BinaryOp::Remainder => first.0.remainder(second.0),
            BinaryOp::Power => {
                // A fraction or a huge exponent takes as long as hundreds of statements.
                if right.as_int().is_none_or(|exponent| exponent.unsigned_abs() > 1_024) {
                    self.meter.check()?;
                }
                first.0.power(second.0)
            }
        };
        match result {
            Ok(number) => Ok(Value::amount(number, currency).tainted_by(left).tainted_by(right)),
            Err(error) => Err(cannot_work_out(op, left, right, error)),
        }
    }

    #[inline(never)]
    fn binary_of_others(&mut self, op: BinaryOp, left: Value, right: Value) -> Result<Value> {
        if op == BinaryOp::Add && left.is_sequence() && left.tag() == right.tag() {
            return self.build_sequence(left.tag(), self.items(left).len() + self.items(right).len(), |heap, items| {
                items.extend(heap.read_items(left));
                items.extend(heap.read_items(right));
            });
        }
        Err(self.unfit_operands(op, left, right))
    }

    /// `left += right`, which changes a list where it stands.
    pub fn add_in_place(&mut self, left: Value, right: Value) -> Result<Value> {
        if !left.is_list() {
            return self.binary(BinaryOp::Add, left, right);
        }
        // The checker relies on this: it takes `+=` with a tainted text to make a new text, and to change no list.
        if right.is_text() && right.is_tainted() {
            let message = format!("+= would add {} to a list one character at a time.", self.describe(right));
            return Err(Fault::mistake(message).with_help("To add it as one item, write items.append(text)."));
        }
        self.extend(left, right).map(|()| left)
    }

    pub(crate) fn extend(&mut self, list: Value, source: Value) -> Result<()> {
        let source = self.as_sequence(source)?;
        self.push_all(list, source)
    }

    /// `-value`, or `+value`.
    pub fn sign(&self, value: Value, negate: bool) -> Result<Value> {
        let Some((amount, currency)) = value.as_amount() else {
            return Err(Fault::mistake(format!("A sign needs a number or money, not {}.", self.describe(value))));
        };
        Ok(Value::amount(if negate { -amount } else { amount }, currency).tainted_by(value))
    }

    #[cold]
    fn unfit_operands(&self, op: BinaryOp, left: Value, right: Value) -> Fault {
        let (first, second) = (self.describe(left), self.describe(right));
        let fault = Fault::mistake(match op {
            BinaryOp::Add => format!("Cannot add {first} and {second}."),
            BinaryOp::Subtract => format!("Cannot subtract {second} from {first}."),
            BinaryOp::Multiply => format!("Cannot multiply {first} by {second}."),
            BinaryOp::Divide | BinaryOp::FloorDivide => format!("Cannot divide {first} by {second} with {op}."),
            BinaryOp::Remainder => format!("Cannot take the remainder of {first} by {second}."),
            BinaryOp::Power => format!("Cannot raise {first} to {second}."),
        });
        let help = match (op, left.kind(), right.kind()) {
            (BinaryOp::Remainder, Kind::Text, _) => "Put values into text with an f-string.",
            (BinaryOp::Multiply, Kind::List | Kind::Tuple, _) | (BinaryOp::Multiply, _, Kind::List | Kind::Tuple) => {
                "Repeat an item with a comprehension: [item for i in range(n)]."
            }
            (BinaryOp::Multiply, Kind::Money, Kind::Money) => "Multiply money by a plain number, such as x.amount.",
            (BinaryOp::FloorDivide | BinaryOp::Remainder | BinaryOp::Power, Kind::Money, _) => "Work on x.amount.",
            (BinaryOp::Subtract, Kind::Text, Kind::Text) => {
                "For dates, use days_between(a, b). For amounts, read each one with float(…)."
            }
            (BinaryOp::Add, Kind::Dict, Kind::Dict) => "Combine dicts with merge(a, b).",
            (_, left, right) => return with_mixing_help(fault, left, right),
        };
        fault.with_help(help)
    }
}

#[cold]
fn cannot_work_out(op: BinaryOp, left: Value, right: Value, error: NumberError) -> Fault {
    let [left, right] = [left, right].map(|side| side.as_amount().unwrap_or_default().0);
    Fault::mistake(format!("Cannot work out {left} {op} {right}. {error}"))
}

/// Says how to bring two kinds of value together, when there is a way.
pub(super) fn with_mixing_help(fault: Fault, left: Kind, right: Kind) -> Fault {
    let either = |kind| left == kind || right == kind;
    fault.with_help(if either(Kind::None) {
        "A value is missing. Test for None first, or give it a default: (value or 0)."
    } else if either(Kind::Text) && (either(Kind::Number) || either(Kind::Money)) {
        "Read a number from text with float(…) or to_number(…); turn a number into text with str(…)."
    } else if left == Kind::Money && right == Kind::Money {
        "Currencies are never converted for you. Convert one amount with a rate of your own."
    } else if either(Kind::Money) && either(Kind::Number) {
        "Make the number money with money(…), or use the money's .amount."
    } else {
        "Both sides must be of the same kind."
    })
}

/// `None` when the operator does not take these two. The inner `None` is a plain number.
#[inline(always)]
fn currency_of_result(op: BinaryOp, (left, first): Amount, (right, second): Amount) -> Option<Option<Currency>> {
    match (op, first, second) {
        (_, None, None) => Some(None),
        (BinaryOp::Add | BinaryOp::Subtract, Some(_), Some(_)) => (first == second).then_some(first),
        (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) => right.is_zero().then_some(first),
        (BinaryOp::Add | BinaryOp::Subtract, None, Some(_)) => left.is_zero().then_some(second),
        (BinaryOp::Multiply | BinaryOp::Divide, Some(_), None) => Some(first),
        (BinaryOp::Multiply, None, Some(_)) => Some(second),
        (BinaryOp::Divide, Some(_), Some(_)) => (first == second).then_some(None),
        _ => None,
    }
}
