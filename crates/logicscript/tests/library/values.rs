use std::collections::BTreeMap;

use logicscript::{Decimal, Json, Number, StartError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{compile, finish};

/// More digits than a float has.
const LONG: &str = "123456789012345678.9012345678";

fn computed(expression: &str, value: &(impl Serialize + ?Sized)) -> Json {
    let script = compile(&format!("OUTPUT = 'json'\ndef run(x):\n    return {expression}\n"));
    finish(script.run().input("x", value).start().unwrap(), &mut ()).value()
}

fn read<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    json.parse::<Json>().unwrap().read().map_err(|error| error.to_string())
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Terms {
    Cash,
    Discount(Decimal),
    Split(Decimal, Decimal),
    Net { days: u8, fee: Decimal },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Amount(Decimal);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Extra {
    tax: Decimal,
    rate: Decimal,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Bill {
    account: String,
    total: Decimal,
    number: Number,
    wrapped: Amount,
    credit: Option<Decimal>,
    absent: Option<Decimal>,
    pair: (Decimal, bool),
    by_year: BTreeMap<u16, Decimal>,
    terms: Vec<Terms>,
    raw: Json,
    #[serde(flatten)]
    extra: Extra,
}

#[test]
fn a_decimal_is_an_exact_number_wherever_it_stands() {
    let long: Decimal = LONG.parse().unwrap();
    let bill = Bill {
        account: "0012".into(),
        total: long,
        number: LONG.parse().unwrap(),
        wrapped: Amount(long),
        credit: Some(long),
        absent: None,
        pair: (long, true),
        by_year: [(2027, long)].into(),
        terms: vec![Terms::Cash, Terms::Discount(long), Terms::Split(long, long), Terms::Net { days: 30, fee: long }],
        raw: format!("[{LONG}]").parse().unwrap(),
        extra: Extra { tax: long, rate: Decimal::new(-825, 4) },
    };
    let json = computed("x", &bill);
    assert_eq!(json.as_str().matches(LONG).count(), 12);
    assert!(!json.as_str().contains(&format!("\"{LONG}")), "{json}");
    assert!(json.as_str().contains(r#""account":"0012""#));
    assert_eq!(json.read::<Bill>().unwrap(), bill);
}

#[test]
fn a_script_computes_with_every_digit() {
    let long: Decimal = LONG.parse().unwrap();
    assert_eq!(computed("x * 2", &long).read::<Decimal>().unwrap(), long * Decimal::TWO);
    assert_eq!(computed("x + 1", &u64::MAX).read::<u128>().unwrap(), u128::from(u64::MAX) + 1);
    assert_eq!(computed("x / 3", &1).read::<Decimal>().unwrap().to_string(), "0.3333333333333333333333333333");
    assert_eq!(computed("money(x)", &Decimal::new(1250, 2)).read::<Decimal>().unwrap(), Decimal::new(125, 1));
}

#[test]
fn decimals_of_every_size_and_scale_come_back_as_they_went() {
    let mantissas = (1..=28).map(|digits| "7182818284590452353602874713"[..digits].parse::<i128>().unwrap());
    let scaled = |mantissa: i128| (0..=28).map(move |scale| Decimal::from_i128_with_scale(-mantissa, scale));
    let decimals: Vec<Decimal> = mantissas.flat_map(scaled).collect();
    assert_eq!(computed("x", &decimals).read::<Vec<Decimal>>().unwrap(), decimals);
}

#[test]
fn a_float_is_its_shortest_decimal_and_must_be_finite() {
    assert_eq!(computed("sum(x)", &[0.1, 0.2]).as_str(), "0.3");
    assert_eq!(computed("x", &0.1_f32).as_str(), "0.1");
    assert_eq!(computed("x", &(0.1 + 0.2)).as_str(), "0.30000000000000004");
    assert_eq!(read::<f64>(LONG), Ok(1.2345678901234568e17));

    let script = compile("def run(x):\n    return x\n");
    let refusal = |value: f64| match script.run().input("x", &[value]).start() {
        Err(StartError::Input(message)) => message,
        other => panic!("{other:?}"),
    };
    assert_eq!(refusal(f64::NAN), "the input x cannot be given: a script has no number NaN");
    assert_eq!(refusal(f64::INFINITY), "the input x cannot be given: a script has no number inf");
    assert_eq!(refusal(1e40), "the inputs cannot be given: a number has more than 28 digits before its point");
}

#[test]
fn nothing_is_rounded_to_fit_a_type() {
    assert_eq!(read::<Vec<BTreeMap<String, i64>>>(r#"[{"due": 1.5}]"#), Err("[0].due: 1.5 does not fit i64".into()));
    assert_eq!(read::<u8>("256"), Err("256 does not fit u8".into()));
    assert_eq!(read::<u8>("2.0"), Ok(2));
    assert!(read::<u8>(r#""2""#).is_err());
    assert!(read::<(u8, u8)>("[1, 2, 3]").is_err());
    assert_eq!(read::<String>(LONG), Ok(LONG.into()));
    assert_eq!(read(&format!("[1, 0.5, {LONG}]")), Ok(serde_json::json!([1, 0.5, LONG])));
}

#[test]
fn json_that_is_broken_or_too_deep_is_refused() {
    assert!("{\"a\": ".parse::<Json>().is_err());
    assert!(("[".repeat(100_000) + &"]".repeat(100_000)).parse::<Json>().is_err());
}

#[test]
fn inputs_may_be_json_text_and_the_later_value_counts() {
    let script = compile("def run(a, b):\n    return [a, b]\n");
    let run = script.run().inputs_json(format!(" {{\"a\": {LONG}, \"b\": 1}}\n")).inputs_json("{\"b\": 2}".into());
    assert_eq!(finish(run.start().unwrap(), &mut ()).value().as_str(), format!("[{LONG},2]"));
    for unfit in ["[1, 2]", "{\"a\": 1, \"b\"}", ""] {
        assert!(matches!(script.run().inputs_json(unfit.into()).start(), Err(StartError::Input(_))), "{unfit}");
    }
}
