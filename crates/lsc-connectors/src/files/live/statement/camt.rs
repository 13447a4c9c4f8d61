//! ISO 20022 statements (camt.053) and account reports (camt.052), of any version.

use jiff::civil::Date;
use lsc_vm::{LeftOut, Number};

use super::element::{Element, parse_xml};
use super::{Fault, Row, Statement, not_booked, reference, tidy, unfit};

const MOST_LEFT_OUT: usize = 100;

/// Entries that are not booked yet go to `left_out`.
pub(super) fn read(text: &str, splits_batches: bool, left_out: &mut Vec<LeftOut>) -> Result<Vec<Statement>, Fault> {
    let root = parse_xml(text)?;
    if let Some(notice) = root.find(&["BkToCstmrDbtCdtNtfctn"]).first() {
        return Err(Fault(
            notice.start,
            "It is a camt.054 notification, not a statement. Download the camt.053.".into(),
        ));
    }
    let (mut statements, mut position) = (Vec::new(), 0);
    for element in root.find(&["Stmt", "Rpt"]) {
        let mut statement = heading(element)?;
        for entry in element.all("Ntry") {
            position += 1;
            let amount = signed(entry, statement.currency.as_deref())?;
            match entry.first_text(&["Sts", "Sts/Cd"]).filter(|status| status != "BOOK") {
                Some(status) => left_out.push(not_booked(position, amount, &status)),
                None => statement.rows.extend(rows(entry, amount, statement.currency.as_deref(), splits_batches)?),
            }
        }
        statements.push(statement);
    }
    if left_out.len() > MOST_LEFT_OUT {
        let place = format!("{} more entries", left_out.split_off(MOST_LEFT_OUT).len());
        left_out.push(LeftOut { place, text: String::new(), why: "not booked".into() });
    }
    Ok(statements)
}

/// A statement without its rows.
fn heading(element: &Element) -> Result<Statement, Fault> {
    let of_type = |code: &'static str| {
        element.all("Bal").filter(move |balance| balance.first_text(&["Tp/CdOrPrtry/Cd"]).as_deref() == Some(code))
    };
    let (opening, closing) = (of_type("OPBD").chain(of_type("PRCD")).next(), of_type("CLBD").last());
    // The pages of a long statement open and close with interim balances.
    let interim: Vec<&Element> = of_type("ITBD").collect();
    let (opening, closing) = match (opening, &interim[..], closing) {
        (None, [first, .., last], None) => (Some(*first), Some(*last)),
        (Some(_), [.., last], None) => (opening, Some(*last)),
        (None, [first, ..], Some(_)) => (Some(*first), closing),
        _ => (opening, closing),
    };
    let amounts =
        || opening.into_iter().chain(closing).chain(element.all("Ntry")).filter_map(|holder| holder.at("Amt"));
    let currency = amounts()
        .find_map(|amount| amount.currency.as_deref().map(String::from))
        .or_else(|| element.first_text(&["Acct/Ccy"]));
    let amount = |balance: Option<&Element>| balance.map(|balance| signed(balance, currency.as_deref())).transpose();
    Ok(Statement {
        account: element.first_text(&["Acct/Id/IBAN", "Acct/Id/Othr/Id", "Acct/Id/BBAN", "Acct/Id/PrtryAcct/Id"]),
        opening: amount(opening)?,
        closing: amount(closing)?,
        currency,
        rows: Vec::new(),
        start: element.start,
    })
}

/// The amount of a balance or an entry. The side of a reversal is already that of its effect.
fn signed(holder: &Element, currency: Option<&str>) -> Result<Number, Fault> {
    let element = holder.at("Amt").ok_or_else(|| holder.lacks("<Amt>"))?;
    if let Some((own, account)) = element.currency.as_deref().zip(currency).filter(|(own, account)| own != account) {
        return Err(Fault(element.start, format!("This amount is in {own}, and its statement in {account}.")));
    }
    let amount =
        unsigned(element).ok_or_else(|| unfit(element.start, element.text.trim(), "an amount such as 1200.50"))?;
    match holder.first_text(&["CdtDbtInd"]).as_deref() {
        Some("CRDT") => Ok(amount),
        Some("DBIT") => Ok(-amount),
        _ => Err(holder.lacks("<CdtDbtInd> of CRDT or DBIT")),
    }
}

fn unsigned(amount: &Element) -> Option<Number> {
    Number::parse(amount.text.trim()).ok().filter(|amount| !amount.is_negative())
}

fn rows(entry: &Element, amount: Number, currency: Option<&str>, splits_batches: bool) -> Result<Vec<Row>, Fault> {
    let written = entry
        .first_text(&["BookgDt/Dt", "BookgDt/DtTm", "ValDt/Dt", "ValDt/DtTm"])
        .ok_or_else(|| entry.lacks("date"))?;
    let date = written
        .get(..10)
        .and_then(|day| day.parse::<Date>().ok())
        .ok_or_else(|| unfit(entry.start, &written, "a date"))?;
    let id = ["AcctSvcrRef", "NtryRef"].iter().find_map(|path| reference(&entry.at(path)?.text));
    let whole = Row { date, amount, memo: entry.first_text(&["AddtlNtryInf"]), id, ..Row::default() };
    let payments = entry.find(&["TxDtls"]);
    // The parties of a reversal are those of the payment that it undoes.
    let is_reversal = matches!(entry.first_text(&["RvslInd"]).as_deref(), Some("true" | "1"));
    let detailed = |payment, amount| detailed(&whole, payment, amount, is_reversal);
    if let [only] = payments[..] {
        return Ok(vec![detailed(only, amount)]);
    }
    let parts = payments.iter().map(|payment| Some(detailed(payment, part_amount(payment, amount, currency)?)));
    let adds_up = |parts: &Vec<Row>| {
        parts.iter().try_fold(Number::ZERO, |sum, part| sum.plus(part.amount)).is_ok_and(|sum| sum == amount)
    };
    match (splits_batches && !payments.is_empty()).then(|| parts.collect::<Option<Vec<_>>>()).flatten().filter(adds_up)
    {
        Some(parts) => Ok(parts),
        None => {
            let batch = ["NtryDtls/Btch/PmtInfId", "NtryDtls/Btch/MsgId"]
                .iter()
                .find_map(|path| reference(&entry.at(path)?.text));
            let memo = whole
                .memo
                .clone()
                .or_else(|| (!payments.is_empty()).then(|| format!("Batch of {} payments", payments.len())));
            Ok(vec![Row { reference: batch, memo, ..whole }])
        }
    }
}

/// One payment of a batch, in the account's currency. It is on the batch's side unless it says otherwise.
fn part_amount(payment: &Element, batch: Number, currency: Option<&str>) -> Option<Number> {
    let mut amounts =
        ["Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/InstdAmt/Amt"].into_iter().filter_map(|path| payment.at(path));
    let amount = unsigned(amounts.find(|amount| amount.currency.as_deref() == currency)?)?;
    let is_debit = payment.first_text(&["CdtDbtInd"]).map_or(batch.is_negative(), |side| side == "DBIT");
    Some(if is_debit { -amount } else { amount })
}

fn detailed(entry: &Row, payment: &Element, amount: Number, is_reversal: bool) -> Row {
    let parties = if amount.is_negative() == is_reversal { ["Dbtr", "UltmtDbtr"] } else { ["Cdtr", "UltmtCdtr"] };
    let name = parties
        .iter()
        .find_map(|party| payment.at("RltdPties")?.at(party)?.first_text(&["Nm", "Pty/Nm", "Agt/FinInstnId/Nm"]));
    let remittance = || payment.all("RmtInf");
    let joined = |texts: Vec<&str>| tidy(&texts.join(" "));
    let free = remittance().flat_map(|part| part.all("Ustrd")).map(|line| line.text.as_str());
    let structured =
        remittance().flat_map(|part| part.find(&["Ref", "Nb", "AddtlRmtInf"])).map(|line| line.text.as_str());
    let first_reference = |paths: &[&str]| paths.iter().find_map(|path| reference(&payment.at(path)?.text));
    let own_id = first_reference(&["Refs/AcctSvcrRef"]);
    Row {
        date: entry.date,
        amount,
        name,
        memo: joined(free.collect())
            .or_else(|| joined(structured.collect()))
            .or_else(|| payment.first_text(&["AddtlTxInf"]))
            .or(entry.memo.clone()),
        reference: first_reference(&["Refs/EndToEndId", "RmtInf/Strd/CdtrRefInf/Ref", "Refs/ChqNb"]),
        id: if amount == entry.amount { entry.id.clone().or(own_id) } else { own_id.or(entry.id.clone()) },
    }
}
