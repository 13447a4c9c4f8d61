//! Reading and rounding numbers.

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::{Amount, AmountNotation, Fault, Kind, Number, NumberError, Result, Value};

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: Signature {
            name: "float",
            group: Group::Numbers,
            params: &[Param::positional("value", Type::Any).optional()],
            returns: Type::Number,
            doc: "The exact number that a text spells, with a sign, a point and an exponent at most. \
                  Any other text stops the run.",
        },
        flow: Flow::Scalar,
        example: r#"float(" -1.5e3 ") == -1500"#,
        run: |call| read_number(call, 0).map(Value::number),
    },
    Builtin {
        signature: Signature {
            name: "int",
            group: Group::Numbers,
            params: &[Param::positional("value", Type::Any).optional()],
            returns: Type::Number,
            doc: "Reads as `float` does, then cuts off the fraction.",
        },
        flow: Flow::Scalar,
        example: r#"int("-8.75") == -8"#,
        run: |call| read_number(call, 0).map(|number| Value::number(number.trunc())),
    },
    Builtin {
        signature: Signature {
            name: "to_number",
            group: Group::Numbers,
            params: &[Param::new("x", Type::Any)],
            returns: Type::Any,
            doc: "An amount as reports write it, or None. It takes one of `$ € £ ¥` in front, commas between \
                  thousands, and a negative as `-8`, `8-` or `(8)`. `8.-` is 8, with no cents. What could be \
                  read in two ways is None.",
        },
        flow: Flow::Scalar,
        example: r#"to_number("(£2,310.75)") == -2310.75 and to_number("2.310,75") is None"#,
        run: to_number,
    },
    Builtin {
        signature: Signature {
            name: "round",
            group: Group::Numbers,
            params: &[Param::new("number", Type::Amount), Param::new("ndigits", Type::Number).optional()],
            returns: Type::Amount,
            doc: "Rounds a number or money, halves away from zero. Negative places round to tens, hundreds and so on.",
        },
        flow: Flow::Scalar,
        example: "round(6.345, 2) == 6.35 and round(-4.5) == -5",
        run: round,
    },
    Builtin {
        signature: Signature {
            name: "abs",
            group: Group::Numbers,
            params: &[Param::positional("number", Type::Amount)],
            returns: Type::Amount,
            doc: "A number or money without its sign.",
        },
        flow: Flow::Scalar,
        example: "abs(-7.25) == 7.25",
        run: |call| change_amount(call, |amount| Ok(amount.abs())),
    },
    Builtin {
        signature: Signature {
            name: "floor",
            group: Group::Numbers,
            params: &[Param::positional("number", Type::Number)],
            returns: Type::Number,
            doc: "The nearest whole number at or below.",
        },
        flow: Flow::Scalar,
        example: "floor(-3.2) == -4",
        run: |call| Ok(Value::number(call.number(0)?.floor())),
    },
    Builtin {
        signature: Signature {
            name: "ceil",
            group: Group::Numbers,
            params: &[Param::positional("number", Type::Number)],
            returns: Type::Number,
            doc: "The nearest whole number at or above.",
        },
        flow: Flow::Scalar,
        example: "ceil(3.2) == 4",
        run: |call| Ok(Value::number(call.number(0)?.ceil())),
    },
];

/// A number as it is, or the one that a text spells.
#[inline(always)]
pub(super) fn read_number(call: &Call<'_>, slot: usize) -> Result<Number> {
    match call.given(slot) {
        None => Ok(Number::ZERO),
        Some(value) if value.is_text() => {
            call.heap.meter.charge_text(value.text_bytes())?;
            Number::parse_plain(call.heap.bytes(&value)).map_or_else(|| read_text(call, value), Ok)
        }
        Some(value) => value.as_number().ok_or_else(|| call.unfit(slot, "a number or a text")),
    }
}

#[inline(never)]
fn read_text(call: &Call<'_>, text: Value) -> Result<Number> {
    Number::parse(call.heap.trimmed(&text)).map_err(|error| {
        let fault = Fault::mistake(format!("Cannot read {} as a number.", call.heap.describe(text)));
        match error {
            NumberError::Unreadable => {
                fault.with_help("to_number(…) also reads commas and currency signs, and gives None for anything else.")
            }
            error => fault.with_help(error.to_string()),
        }
    })
}

#[inline(always)]
fn change_amount(call: &Call<'_>, change: impl FnOnce(Number) -> Result<Number>) -> Result<Value> {
    let (amount, currency) = call.any(0).as_amount().ok_or_else(|| call.unfit(0, "a number"))?;
    Ok(Value::amount(change(amount)?, currency))
}

fn round(call: &mut Call<'_>) -> Result<Value> {
    let places = if call.has(1) { call.whole(1)? } else { 0 };
    match u8::try_from(places).ok().and_then(|places| call.any(0).quick_round(places.into())) {
        Some(rounded) => Ok(rounded),
        None => change_amount(call, |amount| Ok(amount.round(places)?)),
    }
}

fn to_number(call: &mut Call<'_>) -> Result<Value> {
    let number = match call.any(0).kind() {
        Kind::Number | Kind::Money => call.any(0).as_amount().map(|(amount, currency)| {
            currency.inspect(|currency| call.context.observer.money_dropped(*currency));
            amount
        }),
        Kind::Text => {
            let text = call.scanned_text(0)?;
            let trimmed = str::from_utf8(call.heap.trimmed(&text)).unwrap_or_default();
            let (amount, observer) = (Amount::read(trimmed, AmountNotation::Strict), &mut call.context.observer);
            match &amount {
                Some(Amount { currency: Some(sign), .. }) => observer.currency_dropped(sign),
                Some(_) => {}
                None => observer.amount_unread(call.heap, text),
            }
            amount.map(|amount| amount.number)
        }
        _ => None,
    };
    Ok(number.map_or(Value::NONE, Value::number))
}
