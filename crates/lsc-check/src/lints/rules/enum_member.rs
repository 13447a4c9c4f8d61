//! A comparison of an Enum's value with a text that is none of its members, whose result is always the same.

use lsc_stdlib::CompareOp;
use lsc_stdlib::wording::{listed, quoted};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::{Operand, Rule};
use crate::lints::values::{Analysis, Members, Text, Value};
use crate::program::ExprKind;

pub(super) const RULE: Rule = Rule { codes: &[NOT_IN_ENUM], comparison: Some(check), ..Rule::NONE };

const NOT_IN_ENUM: Code = Code::Lint(&Lint {
    name: "not-in-enum",
    text: "An Enum's value is always one of its members, so comparing it with other text always gives the same \
           answer.",
    wrong: r#"
class Params(Parameters):
    basis: Enum["cash", "accrual"] = "cash"
def run(params: Params):
    return params.basis == "acrual""#,
    right: r#"
class Params(Parameters):
    basis: Enum["cash", "accrual"] = "cash"
def run(params: Params):
    return params.basis == "accrual""#,
});

fn check<'p>(analysis: &mut Analysis<'p>, _: Span, left: Operand<'p>, op: CompareOp, right: Operand<'p>) {
    match (op, left.1) {
        (CompareOp::Equal | CompareOp::NotEqual, _) => {
            compare(analysis, left.1, right.1, right.0.span);
            compare(analysis, right.1, left.1, left.0.span);
        }
        (CompareOp::In | CompareOp::NotIn, Value::Text(Text::OneOf(members))) => {
            let texts = analysis.heap.texts(right.1).unwrap_or_default();
            analysis.heap.work += texts.len() * members.0.len();
            // A list with a name may serve other values too, so it is only wrong when it cannot match at all.
            let is_in_place = matches!(right.0.kind, ExprKind::List(_) | ExprKind::Tuple(_));
            if is_in_place || !texts.iter().any(|text| members.has(text)) {
                texts.iter().for_each(|text| check_member(analysis, members, text, right.0.span));
            }
        }
        (CompareOp::In | CompareOp::NotIn, Value::Text(Text::Exactly(_))) if analysis.heap.is_sequence(right.1) => {
            let item = analysis.heap.item_of(right.1);
            compare(analysis, item, left.1, left.0.span);
        }
        _ => {}
    }
}

fn compare<'p>(analysis: &mut Analysis<'p>, value: Value<'p>, other: Value<'p>, place: Span) {
    if let (Value::Text(Text::OneOf(members)), Some(text)) = (value, other.exact_text()) {
        check_member(analysis, members, text, place);
    }
}

fn check_member<'p>(analysis: &mut Analysis<'p>, members: Members<'p>, text: &str, place: Span) {
    if members.has(text) {
        return;
    }
    analysis.warn(|analysis| {
        let all = listed(members.0.iter().map(|member| quoted(member)));
        let message = format!("This value is never {}. Its Enum has: {all}.", quoted(text));
        let warning = Diagnostic::warning(NOT_IN_ENUM, analysis.place_of(text, place), message);
        match analysis.guess(text, members.0.iter().map(String::as_str)) {
            Some(guess) => analysis.suggesting(warning, text, guess),
            None => warning.with_help("Compare it with one of those, or add this one to the Enum."),
        }
    });
}
