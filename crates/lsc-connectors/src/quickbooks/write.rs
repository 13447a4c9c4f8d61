//! What a call of one of QuickBooks' write tools asks for.

use jiff::civil::Date;
use lsc_vm::{CallError, Currency, Data, Number, Preparation};

use super::attachment::Attachment;
use super::journal_entry::{
    JournalEntry, MAX_DOC_NUMBER_LENGTH, MAX_NOTE_LENGTH, Side, check_balance, check_length, date,
};
use crate::amounts::{Amount, Amounts, currency};
use crate::arguments::{
    arguments, given, items, plain, refused, required_dict, required_text, text, visit_fields, word,
};
use crate::quickbooks::catalog::{ENTITIES, Entity};
use crate::rows::number;

/// The arguments and fields that hold an amount. A price, a quantity or a rate may be finer.
const AMOUNTS: [&str; 17] = [
    "amount",
    "debit",
    "credit",
    "tax_amount",
    "Amount",
    "Balance",
    "CurrentBalance",
    "Deposit",
    "DiscountAmt",
    "NetAmountTaxable",
    "OpeningBalance",
    "OverrideDeltaAmount",
    "TaxAmount",
    "TaxInclusiveAmount",
    "TaxInclusiveAmt",
    "TotalAmt",
    "TotalTax",
];

pub(crate) struct Write<'a> {
    pub(crate) change: Change<'a>,
    /// The one that the script names.
    pub(crate) currency: Option<Currency>,
    arguments: &'a Data,
}

pub(crate) enum Change<'a> {
    JournalEntry(JournalEntry<'a>),
    Record(Record<'a>),
}

/// A QuickBooks object to create, or the fields to change in one.
pub(crate) struct Record<'a> {
    pub(crate) entity: &'static Entity,
    /// `None` for a new record.
    pub(crate) id: Option<&'a str>,
    pub(crate) fields: &'a Data,
    pub(crate) date: Option<Date>,
}

impl<'a> Write<'a> {
    pub(crate) fn parse(tool: &str, arguments: &'a Data) -> Result<Self, CallError> {
        let (verb, noun) = tool.split_once('_').unwrap_or_default();
        let change = match (verb, noun, ENTITIES.iter().find(|entity| entity.singular == noun)) {
            ("create", "journal_entry", _) => Change::JournalEntry(JournalEntry::of_two_lines(arguments)?),
            ("create", "compound_journal_entry", _) => Change::JournalEntry(JournalEntry::of_listed_lines(arguments)?),
            ("create", _, Some(entity)) => Change::Record(Record::new(entity, None, arguments)?),
            ("update", _, Some(entity)) if entity.update.is_some() => {
                Change::Record(Record::new(entity, Some(word(required_text(arguments, "id")?, "an Id")?), arguments)?)
            }
            _ => return refused(format!("QuickBooks has no tool {tool} that writes")),
        };
        let named = match &change {
            Change::JournalEntry(_) => text(arguments, "currency").map(|code| currency(code, "currency")),
            Change::Record(record) => {
                reference(record.fields, "CurrencyRef").map(|code| currency(&code, "CurrencyRef"))
            }
        };
        Ok(Self { change, currency: named.transpose()?, arguments })
    }

    pub(crate) fn amounts<'w>(&self, write: &'w Preparation) -> Amounts<'w> {
        let mut numbers = Vec::new();
        visit_fields(self.arguments, "", &mut |path, name, value| {
            numbers.extend(AMOUNTS.contains(&name).then(|| Some(Amount::new(path, number(value)?))).flatten());
        });
        let currency_argument = if matches!(self.change, Change::Record(_)) { "CurrencyRef" } else { "currency=" };
        let money = write.currencies.iter().filter(|(pointer, _)| !is_exchange_rate(pointer)).collect();
        Amounts { numbers, money, currency_argument }
    }
}

/// Takes an argument's JSON Pointer. Unlike the amounts, the rate is in the home currency.
pub(crate) fn is_exchange_rate(pointer: &str) -> bool {
    pointer == "/exchange_rate" || pointer.ends_with("/ExchangeRate")
}

impl<'a> Record<'a> {
    fn new(entity: &'static Entity, id: Option<&'a str>, arguments: &'a Data) -> Result<Self, CallError> {
        let (Entity { name, singular, .. }, fields) = (entity, required_dict(arguments, entity.singular)?);
        match (id, fields.fields().find(|(field, _)| field.eq_ignore_ascii_case("Id")).map(|(_, id)| plain(id))) {
            // With an Id, the same request would overwrite that record.
            (None, Some(_)) => {
                return refused(format!("a new {name} has no Id; leave it out, or call update_{singular}"));
            }
            (Some(id), Some(other)) if other != id => {
                return refused(format!("id is {id}, but the {singular} has the Id {other}"));
            }
            _ => {}
        }
        check_length(text(fields, "DocNumber"), "DocNumber", MAX_DOC_NUMBER_LENGTH)?;
        check_length(text(fields, "PrivateNote"), "PrivateNote", MAX_NOTE_LENGTH)?;
        if *name == "JournalEntry" {
            check_balance(items(fields, "Line").iter().flat_map(postings))?;
        }
        check_forms(fields)?;
        if !entity.is_listed {
            check_total(fields)?;
        }
        Ok(Self { entity, id, fields, date: date_in(fields, "TxnDate")? })
    }
}

/// Each date, amount and exchange rate must be one, at any depth.
fn check_forms(fields: &Data) -> Result<(), CallError> {
    let check = |path: &str, name: &str, value: &Data| match (name, number(value)) {
        _ if *value == Data::None || value.as_text() == Some("") => Ok(()),
        ("ExchangeRate", rate) if rate.is_none_or(|rate| rate <= Number::ZERO) => {
            refused(format!("{path} must be a number above 0, not {value}"))
        }
        (_, None) if AMOUNTS.contains(&name) => refused(format!("{path} must be a number, not {value}")),
        _ if name.ends_with("Date") => date_of(value, path).map(drop),
        _ => Ok(()),
    };
    let mut checked = Ok(());
    visit_fields(fields, "", &mut |path, name, value| {
        if checked.is_ok() {
            checked = check(path, name, value);
        }
    });
    checked
}

/// A line of a transaction may be negative, but not the whole.
fn check_total(fields: &Data) -> Result<(), CallError> {
    let lines = items(fields, "Line").iter().filter(|line| !is_subtotal(line));
    let of_lines = lines.filter_map(|line| number(line.get("Amount")?)).try_fold(Number::ZERO, Number::plus).ok();
    let stated = ["TotalAmt", "Amount"].map(|name| fields.get(name).and_then(number));
    match stated.into_iter().chain([of_lines]).flatten().find(|total| total.is_negative()) {
        Some(total) => refused(format!("its total is {total}, and QuickBooks takes only a total of 0 or more")),
        None => Ok(()),
    }
}

/// QuickBooks adds such a line by itself.
pub(crate) fn is_subtotal(line: &Data) -> bool {
    text(line, "DetailType") == Some("SubTotalLineDetail")
}

pub(crate) fn date_in(record: &Data, name: &str) -> Result<Option<Date>, CallError> {
    given(record, name).map(|value| date_of(value, name)).transpose()
}

/// QuickBooks also takes a date that has a time or an offset after it.
fn date_of(value: &Data, path: &str) -> Result<Date, CallError> {
    let written = plain(value);
    match written.split_at_checked(10) {
        Some((day, rest)) if rest.starts_with(['T', 'Z', '+', '-']) => date(day, path),
        _ => date(&written, path),
    }
}

/// The `value` of a reference.
pub(crate) fn reference(record: &Data, name: &str) -> Option<String> {
    given(record.get(name)?, "value").map(plain)
}

/// The amount and the tax of a line of QuickBooks' own journal entry.
fn postings(line: &Data) -> impl Iterator<Item = (Side, Number)> {
    let detail = line.get("JournalEntryLineDetail").unwrap_or(&Data::None);
    let side = [Side::Debit, Side::Credit].into_iter().find(|side| text(detail, "PostingType") == Some(side.name()));
    [line.get("Amount"), detail.get("TaxAmount")].into_iter().filter_map(move |amount| side.zip(number(amount?)))
}

/// The checks that need no lookup.
pub(super) fn check(write: &Preparation) -> Result<(), CallError> {
    let arguments = arguments(&write.call)?;
    if write.call.tool == Attachment::TOOL {
        return Attachment::parse(&arguments).map(drop);
    }
    let parsed = Write::parse(&write.call.tool, &arguments)?;
    parsed.amounts(write).check_without_lookup(parsed.currency)
}
