//! Making and showing money.

use super::call::Call;
use super::numbers::read_number;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::{Currency, Fault, Kind, Number, Result, Value};

const PARAMS: &[Param] = &[Param::new("amount", Type::Any), Param::new("currency", Type::Text).optional()];

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: Signature {
            name: "money",
            group: Group::Money,
            params: PARAMS,
            returns: Type::Money,
            doc: "An amount in a currency, from a number or a text that `float` reads. The currency is USD unless given.",
        },
        flow: Flow::Scalar,
        example: r#"(money("8.10", currency="CHF") * 3).amount == 24.3"#,
        run: |call| {
            let (amount, currency) = amount_and_currency(call, |call| read_number(call, 0))?;
            Ok(Value::amount(amount, Some(currency)))
        },
    },
    Builtin {
        signature: Signature {
            name: "format_money",
            group: Group::Money,
            params: PARAMS,
            returns: Type::Text,
            doc: "Money or a number as text, rounded to the currency's usual places. USD, EUR, GBP and JPY get their \
                  signs, and other currencies their codes.",
        },
        flow: Flow::Scalar,
        example: r#"format_money(-9800.5, currency="GBP") == "-£9,800.50""#,
        run: |call| {
            let (amount, currency) = amount_and_currency(call, |call| call.number(0))?;
            call.heap.build_text(|_, out| {
                currency.write(amount, out);
                Ok(())
            })
        },
    },
];

/// Money keeps its own currency: naming another is an error, never a conversion.
#[inline(always)]
fn amount_and_currency(call: &Call<'_>, plain: impl Fn(&Call<'_>) -> Result<Number>) -> Result<(Number, Currency)> {
    let named = match call.given(1) {
        Some(_) => Some(Currency::parse(call.heap.bytes(&call.text(1)?)).map_err(|error| {
            Fault::mistake(format!("{} is not a currency.", call.heap.preview(call.any(1))))
                .with_help(error.to_string())
        })?),
        None => None,
    };
    match (call.any(0).as_amount(), named) {
        (Some((_, Some(own))), Some(named)) if own != named => {
            Err(Fault::mistake(format!("This money is in {own}, not {named}."))
                .with_help("Currencies are never converted for you. Multiply its .amount by a rate of your own."))
        }
        (Some((amount, Some(own))), _) => Ok((amount, own)),
        _ if call.any(0).kind() == Kind::Bool => Err(call.unfit(0, "an amount")),
        _ => Ok((plain(call)?, named.unwrap_or(Currency::USD))),
    }
}
