//! An operation on a kind of value that it never takes, or a call with literals that a built-in refuses.

use lsc_stdlib::{BinaryOp, Builtin, CompareOp, Data, Passing, Type};
use lsc_syntax::{Code, Diagnostic, Span};

use super::{Operand, Rule};
use crate::lints::values::{Analysis, Unit, Value};
use crate::program::{Argument, ExprKind};

pub(super) const RULE: Rule = Rule {
    iterated_value: Some(check_walk),
    arithmetic: Some(check_arithmetic),
    comparison: Some(check_comparison),
    builtin_call: Some(check_call),
    ..Rule::NONE
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Bool,
    Number,
    Money,
    Text,
    List,
    Dict,
}

impl Sort {
    fn of<'p>(analysis: &Analysis<'p>, value: Value<'p>) -> Option<Self> {
        Some(match value {
            Value::Bool => Self::Bool,
            Value::Number(Unit::Zero | Unit::Plain) => Self::Number,
            Value::Number(Unit::Money) => Self::Money,
            Value::Text(_) => Self::Text,
            Value::Object(_) if analysis.heap.is_sequence(value) => Self::List,
            Value::Object(_) => Self::Dict,
            Value::Number(Unit::Either) | Value::Nothing | Value::Unknown => return None,
        })
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Bool => "True or False",
            Self::Number => "a plain number",
            Self::Money => "money",
            Self::Text => "text",
            Self::List => "a list",
            Self::Dict => "a dict",
        }
    }
}

const AMOUNT_OR_MONEY: &str = "Make the number money, `money(n, currency=m.currency)`, or use `m.amount`.";

fn warn(analysis: &mut Analysis<'_>, span: Span, cause: &str, help: &str) {
    let message = format!("{}, so this stops the run.", cause.trim_end_matches('.'));
    analysis.warn(|_| Diagnostic::warning(Code::CertainFailure, span, message).with_help(help));
}

/// True when it has warned.
fn check_arithmetic<'p>(
    analysis: &mut Analysis<'p>,
    span: Span,
    left: Value<'p>,
    op: BinaryOp,
    right: Value<'p>,
) -> bool {
    use BinaryOp::{Add, Divide, Multiply, Remainder, Subtract};
    let sorts = [left, right].map(|value| Sort::of(analysis, value));
    let (either, both) = (|sort| sorts.contains(&Some(sort)), |sort| sorts == [Some(sort); 2]);
    let has_plain = [left, right].contains(&Value::NUMBER);
    let (cause, help) = match op {
        // Where the text or the list is written in place, these two have been reported already.
        Multiply | Remainder if either(Sort::Text) || either(Sort::List) => return false,
        Add | Subtract if either(Sort::Money) && has_plain => ("money with a plain number", AMOUNT_OR_MONEY),
        Multiply if both(Sort::Money) => ("money on both sides", "Multiply money by a plain number: `m.amount`."),
        Divide if sorts == [Some(Sort::Number), Some(Sort::Money)] => ("a plain number and money", AMOUNT_OR_MONEY),
        Add | Subtract | Multiply | Divide if either(Sort::Dict) => {
            ("a dict", "Read one of its fields. To combine two dicts, write `merge(a, b)`.")
        }
        Add if either(Sort::List) && sorts.iter().flatten().any(|sort| *sort != Sort::List) => {
            ("a list with a single value", "Write `items + [item]`, or add up its items with `sum(items)`.")
        }
        Add => return false,
        _ if either(Sort::Text) => ("text", "For two dates, write `days_between(a, b)`. For an amount, `float(text)`."),
        _ if either(Sort::List) => ("a list", "Work on each item, in a comprehension, or on `sum(items)`."),
        Subtract | Multiply | Divide => return false,
        _ if either(Sort::Money) => ("money", "Work on `m.amount`."),
        _ => return false,
    };
    warn(analysis, span, &format!("`{op}` does not take {cause}"), help);
    true
}

fn check_comparison<'p>(
    analysis: &mut Analysis<'p>,
    span: Span,
    (_, left): Operand<'p>,
    op: CompareOp,
    (_, right): Operand<'p>,
) {
    use CompareOp::{Equal, In, Is, IsNot, NotEqual, NotIn};
    let sorts = [left, right].map(|value| Sort::of(analysis, value));
    let either = |sort| sorts.contains(&Some(sort));
    let (cause, help) = match (op, sorts) {
        (In | NotIn, [_, Some(sort @ (Sort::Bool | Sort::Number | Sort::Money))]) => {
            (format!("look in {}", sort.noun()), "Put the values to look among in a list: `x in [a, b]`.")
        }
        (In | NotIn, [Some(sort), Some(Sort::Text)]) if sort != Sort::Text => {
            (format!("look for {} in text", sort.noun()), "Look for one text at a time, such as `str(n) in text`.")
        }
        (In | NotIn | Is | IsNot, _) => return,
        // Money may be tested for being 0.
        (Equal | NotEqual, _) if ![left, right].contains(&Value::NUMBER) => return,
        _ if either(Sort::Money) && either(Sort::Number) => {
            ("compare money with a plain number".into(), AMOUNT_OR_MONEY)
        }
        (Equal | NotEqual, _) => return,
        _ if either(Sort::List) => ("order a list".into(), "Compare `len(items)`, or one of its items."),
        _ if either(Sort::Dict) => ("order a dict".into(), "Compare one of its fields."),
        _ => return,
    };
    warn(analysis, span, &format!("`{op}` cannot {cause}"), help);
}

pub(in crate::lints) fn check_format<'p>(analysis: &mut Analysis<'p>, span: Span, value: Value<'p>) {
    let (sort, help) = match Sort::of(analysis, value) {
        Some(Sort::Money) => (Sort::Money, "Write `format_money(m)`, or put the format on `m.amount`."),
        Some(Sort::Text) => (Sort::Text, "Leave the format out, or read the number first with `float(text)`."),
        Some(sort @ (Sort::List | Sort::Dict)) => (sort, "Leave the format out, or put it on one number."),
        _ => return,
    };
    warn(analysis, span, &format!("A format takes a plain number and not {}", sort.noun()), help);
}

pub(in crate::lints) fn check_field<'p>(analysis: &mut Analysis<'p>, span: Span, object: Value<'p>, name: &str) {
    let Some(sort) = Sort::of(analysis, object) else { return };
    let help = match sort {
        Sort::Dict => return,
        Sort::Money if matches!(name, "amount" | "currency") => return,
        // A total that starts from 0 may be money by now.
        _ if object == Value::Number(Unit::Zero) => return,
        Sort::Money => "Money has `m.amount` and `m.currency`.".into(),
        _ if Builtin::method(name).is_some() => format!("Call it, with brackets: `.{name}()`."),
        _ if Builtin::function(name).is_some() => format!("Write `{name}(value)`."),
        Sort::List => format!("Read it from each item, `[row.{name} for row in rows]`, or from one: `rows[0].{name}`."),
        _ => "Use the value itself. Only a record has fields.".into(),
    };
    warn(analysis, span, &format!("This is {}, which has no field {name}", sort.noun()), &help);
}

fn check_walk<'p>(analysis: &mut Analysis<'p>, span: Span, items: Value<'p>) {
    if let Some(sort @ (Sort::Bool | Sort::Number | Sort::Money)) = Sort::of(analysis, items) {
        warn(analysis, span, &format!("A loop cannot go through {}", sort.noun()), "To count, write `range(n)`.");
    }
}

fn check_call<'p>(
    analysis: &mut Analysis<'p>,
    span: Span,
    builtin: &'static Builtin,
    arguments: &[(&'p Argument, Value<'p>)],
) {
    let (name, params) = (builtin.name(), builtin.signature.params);
    for (argument, value) in arguments {
        let (Some(param), Some(sort)) = (params.get(argument.slot), Sort::of(analysis, *value)) else { continue };
        let Some(wanted) = refusal(param.takes, sort).filter(|_| param.passing != Passing::Repeated) else { continue };
        let help = match (name, sort) {
            ("count", Sort::Text) => "In a text, write `len(text.split(part)) - 1`.".into(),
            ("index", Sort::Text) => "In a text, write `text.find(part)`.".into(),
            (_, Sort::Money) if param.takes == Type::Number => "Use `m.amount`.".into(),
            (_, Sort::Text) if wanted == "a number" => "Read the number first, with `float(text)`.".into(),
            (_, Sort::Number) if param.takes == Type::Text => "Turn it into text first, with `str(n)`.".into(),
            _ => format!("Give it {wanted}."),
        };
        let place = if param.passing == Passing::Receiver { span } else { argument.value.span };
        return warn(analysis, place, &format!("`{name}` needs {wanted} here and not {}", sort.noun()), &help);
    }

    let literal = |(argument, _): &(&'p Argument, Value<'p>)| match &argument.value.kind {
        ExprKind::Literal(data) => Some((argument.slot, data)),
        ExprKind::Constant(id) => Some((argument.slot, &analysis.program.constants[id.0].value)),
        _ => None,
    };
    let is_small =
        |(_, data): &(usize, &Data)| data.as_text().is_some_and(|text| text.len() < 100) || data.as_number().is_some();
    let literals: Option<Vec<_>> = arguments.iter().map(|it| literal(it).filter(is_small)).collect();
    if let Some(fault) = literals.and_then(|literals| builtin.fault_on(&literals)) {
        let help = fault.help().unwrap_or("Correct the value.");
        let message = format!("This call stops the run: {}", fault.message());
        analysis.warn(|_| Diagnostic::warning(Code::CertainFailure, span, message).with_help(help));
    }
}

/// What a parameter wants, if it never takes this.
fn refusal(takes: Type, sort: Sort) -> Option<&'static str> {
    use Sort::{Bool, Dict, List, Money, Number, Text};
    match (takes, sort) {
        (Type::Text, Bool | Number | Money | Dict) => Some("text"),
        (Type::Date, Bool | Number | Money | List | Dict) => Some("a date"),
        (Type::Number, Money | Text | List | Dict) | (Type::Amount, Text | List | Dict) => Some("a number"),
        (Type::Items, Bool | Number | Money) | (Type::List, Bool | Number | Money | Text | Dict) => Some("a list"),
        (Type::Dict, Bool | Number | Money | Text | List) => Some("a dict"),
        _ => None,
    }
}
