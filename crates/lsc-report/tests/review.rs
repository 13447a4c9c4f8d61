//! A value that a person decides on: its table, its totals and its download.

#![allow(clippy::unwrap_used, reason = "test helpers")]

use std::collections::BTreeMap;

use lsc_report::review::{Node, review_view};
use lsc_stdlib::{Currency, Data};

const BILLS: &str = r#"[
    {"Bill": "INV-2027-00381", "Vendor": "Tri-County Power and Light", "Account": 6200, "Amount": 1234567.89, "Rate": 0.5},
    {"Bill": "INV-2027-00382", "Vendor": "Elm\u200b Properties", "Account": 6100, "Amount": 12000, "Rate": 1}]"#;

fn shown(json: &str, money: &[(&str, &str)], width: u16) -> String {
    let currencies = money.iter().map(|(pointer, code)| ((*pointer).into(), Currency::parse(code).unwrap())).collect();
    review_view(&Node::of(&Data::from_json(json).unwrap(), &currencies), Some(width))
}

fn entry(currency: &str, amount: &str) -> String {
    let line = |side| {
        format!(r#"{{"Amount": {amount}, "Detail": {{"PostingType": "{side}", "AccountRef": {{"value": "7"}}}}}}"#)
    };
    format!(
        r#"{{"DocNumber": 10045, "CurrencyRef": {{"value": "{currency}"}}, "Line": [{}, {}]}}"#,
        line("Debit"),
        line("Credit")
    )
}

#[test]
fn like_records_are_a_table_whose_totals_keep_sides_and_currencies_apart() {
    let entries = format!("[{}, {}, {}]", entry("USD", "1250.5"), entry("EUR", "7"), entry("USD", "0.125"));
    let money = [("/0/Amount", "USD"), ("/1/Amount", "EUR")];
    insta::assert_snapshot!([shown(BILLS, &[], 72), shown(BILLS, &money, 40), shown(&entries, &[], 80)].join("\n"));
}

#[test]
fn no_width_breaks_a_number_and_a_table_never_overflows() {
    for width in 0..120 {
        let view = shown(BILLS, &[("/0/Amount", "CHF"), ("/1/Amount", "CHF")], width);
        assert!(
            ["CHF 1,234,567.89", "CHF 1,246,567.89", "INV-2027-00381"].iter().all(|it| view.contains(it)),
            "{view}"
        );
        assert!(view.lines().all(|line| !line.contains('│') || line.chars().count() <= width.into()), "{view}");
    }
}

#[test]
fn the_download_has_every_value_and_no_formula() {
    let csv = |json: &str| {
        String::from_utf8(Node::of(&Data::from_json(json).unwrap(), &BTreeMap::new()).to_csv().unwrap()).unwrap()
    };
    assert_eq!(
        csv(r#"[{"Memo": "=1+1", "Line": [{"Amount": 1200.5}]}, {"Memo": "a\u202eb", "Line": []}]"#),
        "\u{feff}Memo,Line[0].Amount,Line\r\n'=1+1,1200.5,\r\na‹U+202E›b,,\r\n"
    );
    assert_eq!(csv(r#"{"To": "Elm", "Due": [5]}"#), "\u{feff}Field,Value\r\nTo,Elm\r\nDue[0],5\r\n");
}
