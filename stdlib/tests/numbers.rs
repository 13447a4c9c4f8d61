//! Numbers at the edges of their forms: the quick paths agree with the general one, and that with `rust_decimal`.

#![allow(clippy::unwrap_used, reason = "test helpers")]

use lsc_stdlib::{BinaryOp, CompareOp, Currency, Heap, Number, Value};
use rust_decimal::{Decimal, RoundingStrategy};

const PAIRS: usize = 40_000;

/// Mostly just below, at or just above a power of two or of ten.
fn number(random: &mut fastrand::Rng) -> Number {
    let edge: i128 = match random.u8(..6) {
        0 => 1 << random.choice([31, 32, 53, 62, 63, 64, 92]).unwrap(),
        1 => 10i128.pow(random.u32(..28)),
        2 => 5 * 10i128.pow(random.u32(..27)),
        3 => 3_037_000_500,
        4 => random.i128(..10i128.pow(28) - 2).abs() % 10i128.pow(random.u32(1..28)),
        _ => random.i128(0..100_000),
    };
    let mantissa = (edge + random.i128(-2..=2)) * if random.bool() { 1 } else { -1 };
    let scale = random.choice([0, 0, 0, 1, 2, 2, 4, 9, 18, 19, 27, 28]).unwrap();
    Number::new(mantissa, scale).unwrap()
}

fn pairs(seed: u64) -> impl Iterator<Item = (Number, Number, fastrand::Rng)> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..PAIRS).map(move |_| (number(&mut random), number(&mut random), random.fork()))
}

fn value(number: Number, random: &mut fastrand::Rng) -> Value {
    let currency = random.choice([None, None, None, Some(Currency::USD), Currency::parse("EUR").ok()]).unwrap();
    Value::amount(number, currency).tainted_if(random.u8(..4) == 0)
}

#[test]
fn each_quick_path_gives_what_the_general_path_gives() {
    type Quick = fn(Value, Value) -> Option<Value>;
    let operators: [(BinaryOp, Quick); 6] = [
        (BinaryOp::Add, Value::quick_add),
        (BinaryOp::Subtract, Value::quick_subtract),
        (BinaryOp::Multiply, Value::quick_multiply),
        (BinaryOp::Divide, Value::quick_divide),
        (BinaryOp::FloorDivide, Value::quick_floor_divide),
        (BinaryOp::Remainder, Value::quick_remainder),
    ];
    let (mut heap, mut taken) = (Heap::default(), [0; 6]);
    let parts = |value: Value| (value.as_amount(), value.is_tainted());
    for (first, second, mut random) in pairs(1) {
        let (left, right) = (value(first, &mut random), value(second, &mut random));
        for ((op, quick), taken) in operators.iter().zip(&mut taken) {
            if let Some(result) = quick(left, right) {
                assert_eq!(parts(result), parts(heap.binary(*op, left, right).unwrap()), "{first} {op} {second}");
                *taken += 1;
            }
        }
        if let Some(order) = left.quick_order(right) {
            assert_eq!(order, heap.order_of_scalars(left, right).unwrap(), "{first} against {second}");
            assert_eq!(left.quick_equals(right), Some(first == second));
            assert_eq!(heap.compare(CompareOp::Less, left, right).unwrap(), order.is_lt());
        }
    }
    assert!(taken.iter().all(|count| (PAIRS / 100..PAIRS * 9 / 10).contains(count)), "quick paths taken: {taken:?}");
}

#[test]
fn quick_rounding_gives_what_dividing_and_then_rounding_gives() {
    let mut taken = 0;
    for (first, second, mut random) in pairs(2) {
        let (left, right, places) = (Value::number(first), Value::number(second), random.u32(..10));
        if let Some(rounded) = left.quick_round(places) {
            assert_eq!(rounded.as_number(), first.round(places.into()).ok(), "round({first}, {places})");
        }
        if let Some(rounded) = left.quick_round_quotient(right, places) {
            let general = first.divided_by(second).and_then(|quotient| quotient.round(places.into()));
            assert_eq!(rounded.as_number(), general.ok(), "round({first} / {second}, {places})");
            taken += 1;
        }
    }
    assert!(taken > PAIRS / 20, "{taken}");
}

/// They are equal wherever the result needs no rounding, and otherwise a unit of the last place apart at most:
/// `rust_decimal` rounds to even, and keeps a 29th digit where one fits.
#[test]
fn arithmetic_agrees_with_rust_decimal() {
    let mut exact = 0;
    for (first, second, mut random) in pairs(3) {
        let (left, right) = (Decimal::from(first), Decimal::from(second));
        let results = [
            ("+", first.plus(second), left.checked_add(right)),
            ("-", first.minus(second), left.checked_sub(right)),
            ("*", first.times(second), left.checked_mul(right)),
            ("/", first.divided_by(second), left.checked_div(right)),
        ];
        for (op, ours, theirs) in results {
            let theirs = theirs.filter(|theirs| theirs.abs() < Decimal::from_scientific("7.9e28").unwrap());
            let (Ok(ours), Some(theirs)) = (ours.map(Decimal::from), theirs.map(|theirs| theirs.normalize())) else {
                assert_eq!(ours.is_ok(), theirs.is_some(), "{first} {op} {second}");
                continue;
            };
            let last_place = (theirs.abs() * Decimal::new(1, 27)).max(Decimal::new(1, 28));
            assert!((ours - theirs).abs() <= last_place, "{first} {op} {second}: {ours} against {theirs}");
            exact += usize::from(ours == theirs);
            if op != "/"
                && op != "*"
                && first.places().max(second.places()) <= 4
                && theirs.abs() < Decimal::from(i64::MAX) * Decimal::TEN
            {
                assert_eq!(ours, theirs, "{first} {op} {second}");
            }
        }
        let places = random.u32(..12);
        let rounded = left.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
        assert_eq!(Decimal::from(first.round(places.into()).unwrap()), rounded);
        assert_eq!(
            [first.floor(), first.ceil(), first.trunc()].map(Decimal::from),
            [left.floor(), left.ceil(), left.trunc()]
        );
        assert_eq!(first.cmp(&second), left.cmp(&right));
        assert_eq!(first.to_string(), left.normalize().to_string());
        assert_eq!(Number::parse(first.to_string()), Ok(first));
        assert_eq!(Value::number(first).as_number(), Some(first));
    }
    assert!(exact > PAIRS * 3, "{exact}");
}

#[test]
fn extreme_exponents_are_read_without_trouble() {
    let read = |text: &str| Number::parse(text).map(|number| number.to_string()).ok();
    assert_eq!(read("1e-99999999999999999999").as_deref(), Some("0"));
    assert_eq!(read("0e99999999999999999999").as_deref(), Some("0"));
    assert_eq!(read("1e99999999999999999999"), None);
    assert_eq!(read(&format!("0.{}5e3001", "0".repeat(3000))).as_deref(), Some("5"));
    assert_eq!(read("7.8e28").as_deref(), Some("78000000000000000000000000000"));
    assert_eq!(read("7.9e28"), None);
}
