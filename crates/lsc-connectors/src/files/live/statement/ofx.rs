//! OFX and QFX: the statements of bank accounts and cards. The format states no opening balance.

use jiff::civil::Date;
use lsc_vm::{Currency, Number};

use super::element::Element;
use super::{Fault, Row, Statement, sgml, unfit};

pub(super) fn read(text: &str) -> Result<Vec<Statement>, Fault> {
    let root = sgml::parse(text)?;
    let is_error =
        |status: &&Element| status.first_text(&["SEVERITY"]).is_some_and(|level| level.eq_ignore_ascii_case("ERROR"));
    if let Some(status) = root.find(&["STATUS"]).into_iter().find(is_error) {
        let said = status.first_text(&["MESSAGE", "CODE"]).unwrap_or_default();
        return Err(Fault(status.start, format!("The bank reports an error in it: {}.", said.trim_end_matches('.'))));
    }
    if let Some(other) = root.find(&["INVSTMTRS", "LOANSTMTRS"]).first() {
        let problem =
            "It has a statement of investments or of a loan, which is not read. Download the bank account alone.";
        return Err(Fault(other.start, problem.into()));
    }
    let statements = root.find(&["STMTRS", "CCSTMTRS"]).into_iter().map(statement).collect::<Result<Vec<_>, _>>()?;
    // No balance would show that one was lost.
    let transactions = root.find(&["STMTTRN"]);
    match transactions.len() == statements.iter().map(|statement| statement.rows.len()).sum::<usize>() {
        true => Ok(statements),
        false => Err(Fault(transactions[0].start, "It has transactions that stand in no statement.".into())),
    }
}

fn statement(element: &Element) -> Result<Statement, Fault> {
    let stated = || element.find(&["CURRENCY"]).first()?.first_text(&["CURSYM"]);
    let currency = element.first_text(&["CURDEF"]).or_else(stated).map(|code| code.to_uppercase());
    let closing = element.at("LEDGERBAL/BALAMT").filter(|balance| !balance.text.trim().is_empty());
    let rows = element.find(&["STMTTRN"]).into_iter().map(|transaction| row(transaction, currency.as_deref()));
    Ok(Statement {
        account: element.first_text(&["BANKACCTFROM/ACCTID", "CCACCTFROM/ACCTID"]),
        opening: None,
        closing: closing.map(|balance| amount(balance, currency.as_deref())).transpose()?,
        rows: rows.collect::<Result<_, _>>()?,
        currency,
        start: element.start,
    })
}

fn row(transaction: &Element, currency: Option<&str>) -> Result<Row, Fault> {
    let refused = |problem: String| Err(Fault(transaction.start, problem));
    // With ORIGCURRENCY the bank has converted the amount, but with CURRENCY it has not.
    if let Some(other) =
        transaction.first_text(&["CURRENCY/CURSYM"]).filter(|code| Some(&*code.to_uppercase()) != currency)
    {
        return refused(format!(
            "This transaction is in {other}, and its account in {}.",
            currency.unwrap_or_default()
        ));
    }
    if transaction.first_text(&["CORRECTACTION"]).is_some() {
        return refused("This transaction corrects an earlier download. Download the whole period again.".into());
    }
    let posted = transaction.at("DTPOSTED").ok_or_else(|| transaction.lacks("<DTPOSTED>"))?;
    let cheque = transaction.first_text(&["CHECKNUM"]).filter(|number| number.bytes().any(|digit| digit != b'0'));
    Ok(Row {
        date: day(posted.text.trim())
            .ok_or_else(|| unfit(posted.start, posted.text.trim(), "a date such as 20270331"))?,
        amount: amount(transaction.at("TRNAMT").ok_or_else(|| transaction.lacks("<TRNAMT>"))?, currency)?,
        name: transaction.first_text(&["NAME", "PAYEE/NAME", "EXTDNAME"]),
        memo: transaction.first_text(&["MEMO"]),
        reference: cheque.or_else(|| transaction.first_text(&["REFNUM"])),
        id: transaction.first_text(&["FITID"]),
    })
}

/// The day as the bank wrote it, whatever time and zone follow.
fn day(text: &str) -> Option<Date> {
    let digits = text.get(..if text.get(4..5) == Some("-") { 10 } else { 8 })?;
    digits.parse().ok().filter(|date: &Date| date.year() >= 1900)
}

/// The standard allows a decimal point or comma, and no grouping. Banks group all the same.
fn amount(element: &Element, currency: Option<&str>) -> Result<Number, Fault> {
    let written: String = element.text.chars().filter(|sign| !sign.is_whitespace()).collect();
    let has_three_places =
        currency.and_then(|code| Currency::parse(code).ok()).is_some_and(|currency| currency.notation().1 == 3);
    let digits = match written.rsplit_once(['.', ',']) {
        Some((whole, places)) => {
            let (mark, groups) = (&written[whole.len()..=whole.len()], whole.split(['.', ',']));
            let may_group = mark == "," && places.len() == 3 && !whole.contains('.') && !has_three_places;
            if may_group || whole.contains(mark) || groups.clone().skip(1).any(|group| group.len() != 3) {
                return Err(unfit(
                    element.start,
                    &written,
                    "clearly an amount, since a mark in it could group thousands",
                ));
            }
            format!("{}.{places}", groups.collect::<String>())
        }
        None => written.clone(),
    };
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte));
    Number::parse(digits).ok().filter(|_| is_plain).ok_or_else(|| unfit(element.start, &written, "an amount"))
}
