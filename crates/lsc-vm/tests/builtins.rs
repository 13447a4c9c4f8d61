//! Every built-in's own example holds, and none can be made to panic by arguments of the wrong kind.

mod support;

use lsc_stdlib::{Builtin, Data, Passing, Type};
use support::evaluate;

#[test]
fn every_example_is_true() {
    for builtin in Builtin::all() {
        assert!(builtin.example.contains(&format!("{}(", builtin.name())), "{} is not in its example", builtin.name());
        assert_eq!(evaluate(builtin.example), Ok(Data::Bool(true)), "{}", builtin.example);
    }
}

const AWKWARD: &[&str] = &[
    "None",
    "True",
    "0",
    "-1",
    "2.5",
    "10 ** 28",
    "-2 ** 63",
    "money(1)",
    "''",
    "'é'",
    "'9999-12-31'",
    "'a text that is too long to be held in a value, é'",
    "[]",
    "[1, 'a', None]",
    "[{'a': 1}, {}]",
    "(1, 2)",
    "{}",
    "{'a': [1], 2: 3}",
    "ring",
    "sheet('s', [])",
];

#[test]
fn any_arguments_give_a_value_or_an_error_in_the_authors_words() {
    let mut random = fastrand::Rng::with_seed(7);
    for builtin in Builtin::all() {
        for _ in 0..60 {
            let (mut receiver, mut arguments) = (String::new(), Vec::new());
            let mut params: Vec<_> = builtin.signature.params.iter().collect();
            params.sort_by_key(|param| param.passing == Passing::Named);
            let required = params.iter().filter(|param| param.required).count();
            for param in &params[..random.usize(required..=params.len())] {
                let value = match param.takes {
                    Type::Pattern => "r'(a*)|é'",
                    Type::Types => "(int, str)",
                    Type::Key => "lambda item: item",
                    _ => random.choice(AWKWARD).unwrap(),
                };
                match param.passing {
                    Passing::Receiver => receiver = format!("({value})."),
                    Passing::Named => arguments.push(format!("{}={value}", param.name)),
                    _ => arguments.push(value.into()),
                }
            }
            let call = format!("{receiver}{}({})", builtin.name(), arguments.join(", "));
            if let Err(message) = evaluate(&format!("ring = []\nring.append(ring)\nresult = {call}\nbool(result)")) {
                assert!(message.ends_with('.') && !message.contains("Some("), "{call}: {message}");
            }
        }
    }
}
