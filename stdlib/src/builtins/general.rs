//! Lengths, conversions and tests that take values of several kinds.

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type, TypeSet};
use crate::{Result, Value};

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: Signature {
            name: "len",
            group: Group::General,
            params: &[Param::positional("value", Type::Items)],
            returns: Type::Number,
            doc: "The number of items in a list, tuple or dict, or of characters in a text.",
        },
        flow: Flow::Scalar,
        example: r#"len("Zürich") == 6"#,
        run: |call| call.heap.length(call.any(0)).ok_or_else(|| call.unfit(0, "a list, a dict or a text")),
    },
    Builtin {
        signature: Signature {
            name: "str",
            group: Group::General,
            params: &[Param::positional("value", Type::Any).optional()],
            returns: Type::Text,
            doc: "A value as text. A number has no exponent and no trailing zeros.",
        },
        flow: Flow::Scalar,
        example: r#"str([19.90, None]) == "[19.9, None]""#,
        run: |call| call.heap.to_text(call.given(0).unwrap_or(Value::EMPTY_TEXT)),
    },
    Builtin {
        signature: Signature {
            name: "bool",
            group: Group::General,
            params: &[Param::positional("value", Type::Any).optional()],
            returns: Type::Bool,
            doc: "False for None, zero, and anything empty; otherwise True.",
        },
        flow: Flow::Scalar,
        example: r#"bool("0") and not bool(money(0))"#,
        run: |call| Ok(Value::bool(call.given(0).is_some_and(|value| call.heap.is_true(value)))),
    },
    Builtin {
        signature: Signature {
            name: "isinstance",
            group: Group::General,
            params: &[Param::positional("value", Type::Any), Param::positional("types", Type::Types)],
            returns: Type::Bool,
            doc: "Whether a value is a dict, list, str, int, float or bool, or one of a tuple of those. \
                  Any number is a float, and a whole one is an int too.",
        },
        flow: Flow::Scalar,
        example: "isinstance(8 / 2, int) and not isinstance(0.5, (int, str))",
        run: |call| Ok(Value::bool(TypeSet::has(call.any(1), call.any(0)))),
    },
    Builtin {
        signature: Signature {
            name: "any",
            group: Group::General,
            params: &[Param::positional("items", Type::Items)],
            returns: Type::Bool,
            doc: "Whether some item is true. A generator stops at the first that is.",
        },
        flow: Flow::Scalar,
        example: "any(days > 90 for days in [12, 95])",
        run: |call| finds(call, true).map(Value::bool),
    },
    Builtin {
        signature: Signature {
            name: "all",
            group: Group::General,
            params: &[Param::positional("items", Type::Items)],
            returns: Type::Bool,
            doc: "Whether every item is true. A generator stops at the first that is not.",
        },
        flow: Flow::Scalar,
        example: "all(qty > 0 for qty in [3, 1])",
        run: |call| finds(call, false).map(|found| Value::bool(!found)),
    },
];

fn finds(call: &mut Call<'_>, truth: bool) -> Result<bool> {
    let items = call.items(0)?;
    Ok(call.heap.items(items).iter().any(|item| call.heap.is_true(*item) == truth))
}
