//! How QuickBooks creates and updates a record, and what it refuses.

use lsc_vm::Number;
use serde_json::{Value, json};

use super::{Company, invalid};
use crate::common::server::Response;

const NOT_SPARSE: [&str; 2] = ["Bill", "Vendor"];
/// What even a sparse update must have.
const REQUIRED: [(&str, &str); 2] = [("Deposit", "DepositToAccountRef"), ("Deposit", "Line")];
const SECRET_NUMBERS: [&str; 2] = ["/TaxIdentifier", "/VendorPaymentBankDetail/BankAccountNumber"];
/// A full update leaves these as they are, if it does not have them.
const NEVER_CLEARED: [&str; 2] = ["TaxIdentifier", "VendorPaymentBankDetail"];

/// A record as it is given out.
pub(super) fn masked(row: &Value) -> Value {
    let mut row = row.clone();
    for pointer in SECRET_NUMBERS {
        if let Some(Value::String(number)) = row.pointer_mut(pointer) {
            *number = format!("XXXXX{}", &number[number.len() - 4..]);
        }
    }
    row
}

impl Company {
    pub(super) fn save(&mut self, entity: &str, mut record: Value) -> Result<Response, Response> {
        self.check(entity, &record)?;
        let is_sparse =
            record.as_object_mut().unwrap().remove("sparse") == Some(true.into()) && !NOT_SPARSE.contains(&entity);
        work_out_tax(&mut record);
        self.touch_linked(&record);
        let rows = self.rows.get_mut(entity).unwrap();
        if record.get("Id").is_none() {
            if record.get("DisplayName").is_some_and(|name| rows.iter().any(|row| row["DisplayName"] == *name)) {
                return Err(invalid("6240", "The name supplied already exists."));
            }
            (record["Id"], record["SyncToken"]) = ((rows.len() + 1).to_string().into(), "0".into());
            rows.push(record.clone());
            return Ok(Response::json(200, json!({entity: masked(&record)})));
        }
        let row = rows.iter_mut().find(|row| row["Id"] == record["Id"]).ok_or(invalid("610", "Object Not Found"))?;
        if row["SyncToken"] != record["SyncToken"] {
            return Err(invalid("5010", "Stale Object Error"));
        }
        let fields = row.as_object_mut().unwrap();
        fields.retain(|name, _| is_sparse || NEVER_CLEARED.contains(&name.as_str()));
        fields.append(record.as_object_mut().unwrap());
        touch(row);
        Ok(Response::json(200, json!({entity: masked(row)})))
    }

    /// As a colleague would.
    pub(crate) fn edit(&mut self, entity: &str, position: usize, field: &str, value: Value) {
        let row = &mut self.rows.get_mut(entity).unwrap()[position];
        row[field] = value;
        touch(row);
    }

    fn check(&self, entity: &str, record: &Value) -> Result<(), Response> {
        if let Some((_, field)) = REQUIRED.iter().find(|(kind, field)| *kind == entity && record.get(field).is_none()) {
            return Err(invalid("2020", &format!("Required parameter {field} is missing in the request")));
        }
        let closed_until = self.preferences["AccountingInfoPrefs"]["BookCloseDate"].as_str();
        if entity != "Estimate" && record["TxnDate"].as_str().zip(closed_until).is_some_and(|(date, last)| date <= last)
        {
            return Err(invalid("6200", "The account period has closed"));
        }
        let currencies = &self.preferences["CurrencyPrefs"];
        let is_foreign =
            record.get("CurrencyRef").is_some_and(|named| named["value"] != currencies["HomeCurrency"]["value"]);
        if is_foreign && currencies["MultiCurrencyEnabled"] != true {
            return Err(invalid("6000", "Multi Currency should be enabled to perform this operation"));
        }
        if entity == "JournalEntry" { self.check_entry(record) } else { Ok(()) }
    }

    fn check_entry(&self, entry: &Value) -> Result<(), Response> {
        let mut balance = Number::ZERO;
        for line in lines(entry) {
            let (detail, amount) = (&line["JournalEntryLineDetail"], number(&line["Amount"]));
            let find = |entity: &str| {
                let row = self.rows[entity].iter().find(|row| row["Id"] == detail[format!("{entity}Ref")]["value"]);
                row.ok_or(invalid("2500", "Invalid Reference Id"))
            };
            let account = find("Account")?;
            for entity in ["Class", "Department", "TaxCode"] {
                detail.get(format!("{entity}Ref")).map(|_| find(entity)).transpose()?;
            }
            let lacks = |kind: &str, party: &str| account["AccountType"] == kind && detail["Entity"]["Type"] != party;
            let lacks_tax = ["TaxApplicableOn", "TaxAmount"].iter().any(|name| detail.get(name).is_none());
            if lacks("Accounts Receivable", "Customer")
                || lacks("Accounts Payable", "Vendor")
                || amount <= Number::ZERO
                || detail.get("TaxCodeRef").is_some() && lacks_tax
            {
                return Err(invalid("6000", "Business Validation Error"));
            }
            let gross = amount.plus(detail.get("TaxAmount").map(number).unwrap_or_default()).unwrap();
            balance = balance.plus(if detail["PostingType"] == "Debit" { gross } else { -gross }).unwrap();
        }
        balance.is_zero().then_some(()).ok_or(invalid("2300", "Amount on debits not equal to credits"))
    }

    fn touch_linked(&mut self, record: &Value) {
        for link in lines(record).iter().filter_map(|line| line["LinkedTxn"].as_array()).flatten() {
            let rows = self.rows.get_mut(link["TxnType"].as_str().unwrap()).unwrap();
            rows.iter_mut().filter(|row| row["Id"] == link["TxnId"]).for_each(touch);
        }
    }
}

/// A tax that is given stands. Otherwise it is 20%, if the record or one of its lines has a tax code.
fn work_out_tax(record: &mut Value) {
    let has_code = |line: &Value| line["AccountBasedExpenseLineDetail"].get("TaxCodeRef").is_some();
    let is_taxed = record["TxnTaxDetail"].get("TxnTaxCodeRef").is_some() || lines(record).iter().any(has_code);
    if is_taxed && record["TxnTaxDetail"].get("TotalTax").is_none() {
        let net: i64 = lines(record).iter().map(|line| line["Amount"].as_i64().unwrap()).sum();
        record["TxnTaxDetail"]["TotalTax"] = (net / 5).into();
    }
}

fn touch(row: &mut Value) {
    row["SyncToken"] = (row["SyncToken"].as_str().unwrap().parse::<u32>().unwrap() + 1).to_string().into();
}

fn lines(record: &Value) -> &[Value] {
    record["Line"].as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> Number {
    Number::parse(value.to_string()).unwrap()
}
