//! What is refused before it is sent, by a dry run and a real run alike.

use serde_json::json;

use super::books;
use super::writes::entry;
use crate::common::server::Response;

fn bill(fields: &str) -> String {
    format!("QBO.create_bill(bill={{'VendorRef': {{'value': '1'}}, {fields}}})")
}

#[test]
fn checks_that_need_no_lookup_are_made_everywhere() {
    let rent = |rest| entry("Rent", "4000", rest);
    let compound = |first: &str| {
        format!(
            "QBO.create_compound_journal_entry(lines=[{{'account': 'Rent', {first}}}, {{'account': 'Sales', 'credit': 5}}])"
        )
    };
    let one_sided = "{'Line': [{'Amount': 5, 'JournalEntryLineDetail': {'PostingType': 'Debit'}}]}";
    let cases = [
        (rent("amount=-5"), "swap its accounts"),
        (rent("amount=5, date='01/02/2027'"), "YYYY-MM-DD"),
        (rent("amount=5, date='2027-02-30'"), "YYYY-MM-DD"),
        (rent("amount=5, doc_number='1234567890123456789012'"), "holds 21 characters"),
        (rent("amount=money(100) / 3"), "an amount in USD has 2 decimal places; write round(…, 2)"),
        (rent("amount=0.5, currency='JPY', exchange_rate=0.01"), "write round(…, 0)"),
        (rent("amount=money(5), currency='EUR', exchange_rate=1.1"), "amount is in USD, but the record is in EUR"),
        (rent("amount=5, currency='euro'"), "currency must be a code"),
        (rent("amount=5, exchange_rate=2"), "exchange_rate needs currency"),
        (compound("'debit': 5.01"), "do not balance"),
        (compound("'debit': 4, 'tax_code': '3'"), "needs a tax_amount"),
        (compound("'debit': 4, 'tax_amount': 1"), "needs a tax_code"),
        (bill("'Line': [{'Amount': 1}, {'Amount': '0.125'}]"), "bill.Line[1].Amount is 0.125"),
        (bill("'Line': [{'Amount': money(1)}, {'Amount': money(1, currency='GBP')}]"), "bill.Line[1].Amount is in GBP"),
        (bill("'TxnDate': '31/01/2027'"), "TxnDate must be YYYY-MM-DD"),
        (bill("'Line': [{'Detail': {'ServiceDate': '31/01/2027'}}]"), "Line[0].Detail.ServiceDate must be YYYY-MM-DD"),
        (bill("'Line': [{'Amount': 'five'}]"), "Line[0].Amount must be a number"),
        (bill("'Line': [{'Amount': 5}, {'Amount': -6}]"), "its total is -1"),
        (bill("'ExchangeRate': 0"), "above 0"),
        ("QBO.create_payment(payment={'TotalAmt': -5})".into(), "its total is -5"),
        (format!("QBO.update_journal_entry(id='1', journal_entry={one_sided})"), "do not balance"),
        ("QBO.create_invoice(invoice={'Id': '1', 'SyncToken': '3'})".into(), "call update_invoice"),
        ("QBO.update_invoice(id='1', invoice={'Id': '2'})".into(), "has the Id 2"),
    ];
    let scene = books();
    cases.iter().for_each(|(step, words)| scene.assert_never_sent(step, words));
    scene.value(&bill(
        "'Line': [{'Amount': 1.25, 'ItemBasedExpenseLineDetail': {'UnitPrice': money(0.125), 'Qty': 10}}]",
    ));
}

#[test]
fn what_a_record_refers_to_must_exist() {
    let scene = books();
    let line = "'Line': [{'Amount': 5, 'AccountBasedExpenseLineDetail': {'AccountRef': {'value': '6100'}}}]";
    scene.assert_not_sent(&bill(line), "Line[0].AccountBasedExpenseLineDetail.AccountRef is \"6100\", and no account");
    scene.assert_not_sent("QBO.create_invoice(invoice={'CustomerRef': {'value': 9}})", "inactive");
    scene.assert_not_sent("QBO.update_invoice(id='44', invoice={'DocNumber': 'B'})", "no Invoice has the Id 44");
    for (fields, words) in [
        ("'APAccountRef': {'value': 'Trade payables'}", "no account has that Id"),
        ("'EntityRef': {'value': '7', 'type': 'Vendor'}", "no vendor has that Id"),
        ("'Line': [{'Entity': {'Type': 'Customer', 'EntityRef': {'value': '1'}}}]", "no customer has that Id"),
        ("'Line': [{'LinkedTxn': [{'TxnId': '44', 'TxnType': 'Invoice'}]}]", "Line[0].LinkedTxn[0].TxnId is \"44\""),
    ] {
        scene.assert_not_sent(&bill(fields), words);
    }
    scene.value(&bill("'EntityRef': {'value': '7'}, 'Line': [{'ItemRef': {'value': 'SHIPPING_ITEM_ID'}}]"));
}

#[test]
fn nothing_is_posted_into_a_closed_period() {
    let scene = books();
    scene.service().preferences["AccountingInfoPrefs"] = json!({"BookCloseDate": "2020-12-31"});
    scene.service().edit("Invoice", 0, "TxnDate", "2020-06-01".into());
    scene.service().edit("Invoice", 1, "TxnDate", "2021-06-01".into());
    for step in [
        &entry("Rent", "4000", "amount=5, date='2020-12-31'"),
        &bill("'TxnDate': '2020-01-01'"),
        "QBO.update_invoice(id='1', invoice={'Line': []})",
        "QBO.update_invoice(id='1', invoice={'TxnDate': '2021-01-01'})",
        "QBO.update_invoice(id='2', invoice={'TxnDate': '2020-12-01'})",
    ] {
        scene.assert_not_sent(step, "the books are closed until 2020-12-31");
    }
    scene.value(&entry("Rent", "4000", "amount=5, date='2021-01-01'"));
    scene.value("QBO.update_invoice(id='1', invoice={'PrivateNote': 'Seen', 'CustomerRef': {'value': '7'}})");
    scene.value("QBO.create_estimate(estimate={'TxnDate': '2020-01-01'})");

    scene.meddle(|_, request| request.path.ends_with("/preferences").then(|| Response::text(403, "")));
    scene.assert_refused(&entry("Rent", "4000", "amount=5, date='2020-12-31'"), "code 6200");
    scene.assert_not_sent(&entry("Rent", "4000", "amount=money(5, currency='JPY')"), "could not be looked up");
}

#[test]
fn money_is_posted_only_in_its_own_currency() {
    let scene = books();
    let yen = |rest: &str| entry("Rent", "4000", &format!("amount=money(1000, currency='JPY'), {rest}"));
    scene.assert_not_sent(&yen(""), "amount is in JPY, but the record is in USD");
    scene.assert_not_sent(&yen("currency='JPY', exchange_rate=0.0067"), "multicurrency off");

    scene.service().preferences["CurrencyPrefs"] =
        json!({"MultiCurrencyEnabled": true, "HomeCurrency": {"value": "KWD"}});
    scene.assert_not_sent(&yen("currency='JPY'"), "needs exchange_rate");
    let posted = scene.value(&yen("currency='JPY', exchange_rate=0.002051"))["JournalEntry"].take();
    assert_eq!((&posted["CurrencyRef"], &posted["ExchangeRate"]), (&json!({"value": "JPY"}), &json!(0.002051)));
    scene.value(&entry("Rent", "4000", "amount=1.125"));

    scene.service().rows.get_mut("Account").unwrap()[5]["CurrencyRef"] = json!({"value": "EUR"});
    scene.assert_not_sent(&entry("Rent", "4000", "amount=5"), "is kept in EUR");
    scene.service().edit("Vendor", 0, "CurrencyRef", json!({"value": "EUR"}));
    scene.assert_not_sent(&bill("'Line': [{'Amount': money(5, currency='KWD')}]"), "the record is in EUR");
    let created = scene.value(&bill("'Line': [{'Amount': money(5, currency='EUR')}], 'ExchangeRate': 0.33"));
    assert_eq!(created["Bill"]["CurrencyRef"]["value"], "EUR");
    scene.assert_not_sent("QBO.update_bill(id='2', bill={'Line': [{'Amount': money(5)}]})", "the record is in EUR");
}

#[test]
fn a_foreign_transaction_needs_its_rate_and_its_partys_currency() {
    let scene = books();
    scene.service().preferences["CurrencyPrefs"]["MultiCurrencyEnabled"] = true.into();
    scene.service().edit("Vendor", 0, "CurrencyRef", json!({"value": "EUR"}));
    scene.service().edit("Customer", 0, "CurrencyRef", json!({"value": "USD"}));
    let euros = |rate: &str| entry("Rent", "4000", &format!("amount=5, currency='EUR', exchange_rate={rate}"));
    let invoice = "{'CustomerRef': {'value': '7'}, 'CurrencyRef': {'value': 'EUR'}, 'ExchangeRate': 1.08}";
    for (step, words) in [
        (bill("'Line': [{'Amount': 5}]"), "a transaction in EUR needs ExchangeRate"),
        (bill("'CurrencyRef': {'value': 'USD'}"), "VendorRef is kept in EUR, but the record is in USD"),
        (format!("QBO.create_invoice(invoice={invoice})"), "CustomerRef is kept in USD"),
        (entry("Rent", "2000", "amount=5, vendor_id='1'"), "Vendor 1 is kept in EUR"),
        (euros("money(0.93, currency='EUR')"), "must be the USD that 1 EUR is worth"),
    ] {
        scene.assert_not_sent(&step, words);
    }
    assert_eq!(scene.value(&euros("money(1.0825)"))["JournalEntry"]["ExchangeRate"], json!(1.0825));
    let created = scene.value(&bill("'Line': [{'Amount': 5}], 'ExchangeRate': money(1.08)"));
    assert_eq!(created["Bill"]["CurrencyRef"]["value"], "EUR");
    scene.value("QBO.update_bill(id='2', bill={'Line': [{'Amount': 6}]})");
}

/// The two zones are never on the same day.
#[test]
fn the_default_date_does_not_move_while_the_run_waits() {
    let scene = books();
    scene.set_timezone("Pacific/Pago_Pago");
    let next_day = scene.project.read("lsc.toml").replace("Pago_Pago", "Kiritimati");
    let writes = format!("{}\n{}", entry("Rent", "4000", "amount=5, memo=today()"), bill("'PrivateNote': today()"));
    scene.across_pause("", |_| scene.project.write("lsc.toml", next_day), &writes);
    let is_today = |write: &crate::common::server::Request| write.json()["TxnDate"] == write.json()["PrivateNote"];
    assert_eq!(scene.writes().iter().map(is_today).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn a_batch_reads_the_chart_once_and_sees_its_own_new_account() {
    let scene = books();
    let rent = entry("Rent", "4000", "amount=n + 1");
    let body = format!(
        "for n in range(3):\n    {rent}\nQBO.create_account(account={{'Name': 'Fuel'}})\n{}",
        entry("Fuel", "4000", "amount=5")
    );
    let dry = scene.dry_run_on(None, &body);
    assert!(dry["writes"].as_array().unwrap().iter().map(|write| write["refused"].is_null()).eq([true; 5]), "{dry}");
    assert_eq!(scene.server.requests().len(), 2, "the preferences and the chart");
    assert_eq!(scene.run(&body)["status"], "done");
    assert_eq!(scene.statements().len(), 1 + 2);
}
