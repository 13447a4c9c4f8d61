//! Each rule of taint, put to the checker and to the run-time check on its own.
//!
//! A marker cannot show taint that comes from a key, an order or a count, so those rules are spelled out here.

use super::generator::DECLARATIONS;
use super::world::{Manner, run};
use super::{checked, unchecked};
use crate::Outcome;

/// Statements, and then a value that they leave tainted.
const TAINTED: &[(&str, &str)] = &[
    ("", "memo.flag"),
    ("", "memo.kinds_by_name.keys()[0]"),
    ("", "len(memo.words)"),
    ("", "[[memo.text]] == [[1]]"),
    ("", "not memo.text"),
    ("", "any(word == 1 for word in memo.words)"),
    ("", "f\"{[[memo.flag]]}\""),
    ("", "NAMES[memo.index]"),
    ("", "NAMES[memo.index :][0]"),
    ("", "\"abc\"[memo.index]"),
    ("", "LABELS[memo.column]"),
    ("", "LABELS.get(memo.text, 0)"),
    ("", "LABELS.get((memo.text, 1), 0)"),
    ("", "sorted(NAMES, key=lambda name: [name, memo.text])[0]"),
    ("", "sorted(NAMES, reverse=memo.flag)[0]"),
    ("", "max(NAMES, key=lambda name: memo.score)"),
    ("", "min(0, memo.score)"),
    ("", "enumerate(NAMES, memo.index)[1][0]"),
    ("", "[turn for turn in range(memo.index + 1)][0]"),
    ("", "group_by(given, memo.column).values()[0][0].n"),
    ("", "count_by(NAMES, key=lambda name: memo.text).values()[0]"),
    ("", "merge(LABELS, memo.kinds_by_name).a"),
    ("", "merge([Row(a=\"x\", b=\"y\", n=1)][memo.index]).a"),
    ("", "Batch(rows=[], table={memo.column: \"x\"}).table.a"),
    ("", "extract_rows({\"rows\": [given][memo.index]})[0].n"),
    ("given[0][memo.column] = 1", "given[0].b"),
    ("given[0].setdefault(memo.text, 1)", "given[0].absent"),
    ("given[memo.index] = given[1]", "given[1].b"),
    ("given[memo.index :] = given", "given[1].b"),
    ("given.sort(key=lambda row: memo.score)", "given[1].b"),
    ("given.append(memo.text)", "len(given)"),
    ("given[0].a = memo.text", "len(given[0])"),
    ("given[0].a = memo.text", "str(given)"),
    ("given[0].a = memo.text", "f\"{given}\""),
    ("given[0].a = memo.text", "given"),
    ("", "\"Re: \" + memo.text"),
    ("found = Books.rows(like=[memo.flag])", "found[1].n"),
    ("found = query(QBO.Bill, limit=memo.index + 1)", "found[0].n"),
    ("found = request_choose(NAMES[memo.index :], prompt=\"Which?\")", "found"),
    ("found = validate_in(\"Acme\", NAMES[memo.index :])", "found"),
];

const CLEAN: &[(&str, &str)] = &[
    ("", "[memo.kind, memo.kinds, memo.extra.kind, memo.kinds_by_name.a]"),
    ("", "memo.missing.kind"),
    ("", "1 if memo.flag else 2"),
    ("", "[name for name in NAMES if name != memo.text]"),
    ("given[0].a = memo.text", "[given[0].b, given[0].keys(), merge(given[0]).n]"),
    ("found = merge({}, Row(a=\"x\", b=\"y\", n=1), {memo.column: 1})", "{\"a\": 1}.keys()"),
    ("found = validate_in(memo.column, [\"a\"])", "found"),
    ("found = validate_pattern(memo.column, r\"^a$\")", "found"),
    ("found = approve({(memo.column, 1): memo.words})", "found"),
    ("found = trust(memo, reason=\"a test\")", "found"),
];

/// The run pauses before its write, which is the last line.
fn script((statements, value): (&str, &str)) -> String {
    let lines = ["memo = ask(Memo, \"Word it.\")", statements, &format!("value = {value}"), "request_confirm(\"Go?\")"];
    format!("{DECLARATIONS}def run(given):\n    {}\n    Books.post(value=value)\n", lines.join("\n    "))
}

#[test]
fn both_checks_stop_what_is_tainted() {
    for case in TAINTED {
        let text = script(*case);
        let write = text.lines().count() as u32;
        assert_eq!(checked(&text).err(), Some(vec![write]), "{case:?}");
        for manner in [Manner::Straight, Manner::Pausing] {
            let record = run(&unchecked(&text), 0, manner);
            assert_eq!(record.tripped(), Some(write), "{case:?} {:?}", record.outcome);
        }
    }
}

#[test]
fn neither_check_stops_what_is_clean() {
    for case in CLEAN {
        let script = checked(&script(*case)).unwrap_or_else(|_| panic!("{case:?} is refused"));
        for manner in [Manner::Straight, Manner::Pausing] {
            let outcome = run(&script, 0, manner).outcome;
            assert!(matches!(outcome, Outcome::Done(_)), "{case:?} {outcome:?}");
        }
    }
}
