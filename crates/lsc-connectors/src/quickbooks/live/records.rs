//! Prepares the creation or the update of one QuickBooks object. An update changes only what it names.

use lsc_vm::{CallError, Currency, Data};

use super::lookups::{check_active, currency_in};
use super::prepare::{Preparer, reference_to};
use super::versions;
use crate::arguments::{given, items, plain, refused, text, visit_fields};
use crate::live::rest::{missing_in_reply, stale, unsent};
use crate::quickbooks::catalog::{ENTITIES, Entity, Update};
use crate::quickbooks::write::{Record, Write, date_in, is_subtotal};
use crate::rows::number;

/// QuickBooks gives these, or a number inside them, with most digits crossed out.
const MASKED: [&str; 5] =
    ["TaxIdentifier", "PrimaryTaxIdentifier", "SecondaryTaxIdentifier", "VendorPaymentBankDetail", "BankNum"];
/// These entities post nothing, so the closing date does not apply to them.
const NON_POSTING: [&str; 2] = ["Estimate", "PurchaseOrder"];
/// The fields, besides references, by which an update changes the ledger.
const POSTED: [&str; 7] =
    ["TxnDate", "Line", "Amount", "TotalAmt", "TxnTaxDetail", "GlobalTaxCalculation", "ExchangeRate"];
/// The tax is worked out from these.
const TAX_BASIS: [&str; 2] = ["Line", "GlobalTaxCalculation"];
const TAX: &str = "TxnTaxDetail";
/// What an `EntityRef` can refer to.
const PARTIES: [&str; 3] = ["Vendor", "Customer", "Employee"];

type Fields<'a> = Vec<(&'a str, Data)>;

/// A field that holds the Id of another record.
struct Reference {
    path: String,
    /// Several, if the field does not say which.
    entities: Vec<&'static str>,
    id: String,
}

impl Preparer<'_> {
    pub(super) fn record(&mut self, write: &Write<'_>, record: &Record<'_>) -> Result<Data, CallError> {
        let current = record.id.map(|id| self.current(record, id)).transpose()?.unwrap_or_default();
        if let Some(named) = write.currency {
            self.lookups.preferences(self.api).check_currency(named)?;
        }
        let old_currency = currency_in(&current, "CurrencyRef");
        let currency = self.check_references(record, write.currency.or(old_currency))?;
        let amounts = write.amounts(self.run);
        if !amounts.numbers.is_empty() || !amounts.money.is_empty() {
            amounts.check(currency.or_else(|| self.lookups.preferences(self.api).home_currency))?;
        }
        let rate = record.fields.get("ExchangeRate").and_then(number);
        if !record.entity.is_listed
            && (rate.is_some() || currency != old_currency)
            && let Some(currency) = currency.or_else(|| self.lookups.preferences(self.api).home_currency)
        {
            self.check_rate(currency, rate, "ExchangeRate")?;
        }
        self.check_period(record, &current)?;

        let mut fields = without_masked(record.fields, &current)?;
        match record.id {
            Some(id) => complete_update(&mut fields, record.entity, id, &current)?,
            None => {
                if !record.entity.is_listed && record.date.is_none() {
                    set(&mut fields, "TxnDate", Data::Text(self.run.today.to_string()));
                }
                // The amounts must not be taken for the home currency.
                if let Some(currency) = currency.filter(|_| write.currency.is_none()) {
                    set(&mut fields, "CurrencyRef", reference_to(&currency.to_string()));
                }
            }
        }
        Ok(Data::record(fields))
    }

    /// The record as it is now. It is an error if the record has changed since the run read it, or since the
    /// `SyncToken` that the script gave.
    fn current(&mut self, record: &Record<'_>, id: &str) -> Result<Data, CallError> {
        let Entity { name, singular, .. } = record.entity;
        let reply = self.api.record(name, id).map_err(|failure| match failure.is_not_found {
            true => CallError::Refused(format!("no {name} has the Id {id}")),
            false => unsent(failure.error),
        })?;
        let current = reply.get(name).cloned().unwrap_or_default();
        let Some(now) = versions::sync_token(&current) else { return Ok(current) };
        let key = versions::key(name, id);
        let [first, latest] = [&key, &versions::latest_key(&key)].map(|key| self.run.versions.get(key).copied());
        let is_stale = match versions::sync_token(record.fields) {
            Some(named) => now > named || self.lookups.unsent_changes().contains(&key),
            None if first.max(latest).is_some_and(|seen| now > seen) => true,
            // The script has read it again, but may have taken the lines from its earlier copy.
            None if first.is_some_and(|first| now > first) && drops_a_line(record.fields, &current) => {
                return refused(format!(
                    "{name} {id} has changed since this run first read it, and Line lacks a line as it is now; build \
                     Line from the latest copy, and give that copy's SyncToken"
                ));
            }
            None => false,
        };
        if is_stale { Err(stale(&format!("{name} {id}"), &format!("get_{singular}"))) } else { Ok(current) }
    }

    /// Gives the record's currency: `stated`, or else the foreign one of a transaction's customer, vendor or account.
    fn check_references(
        &mut self,
        record: &Record<'_>,
        stated: Option<Currency>,
    ) -> Result<Option<Currency>, CallError> {
        let mut held = Vec::new();
        for Reference { path, entities, id } in references(record.fields) {
            let mut is_found = |entity: &&&'static str| self.lookups.referenced(self.api, entity, &id, &path).is_ok();
            let Some(entity) = entities.iter().find(&mut is_found).or(entities.first()) else { continue };
            let referenced = self.lookups.referenced(self.api, entity, &id, &path)?;
            // An old record may go on referring to what has since been made inactive.
            if record.id.is_none() {
                check_active(referenced, &path)?;
            }
            if !record.entity.is_listed && !path.contains('.') {
                held.extend(currency_in(referenced, "CurrencyRef").map(|currency| (path, currency)));
            }
        }
        let mut is_foreign = |currency| self.lookups.preferences(self.api).is_foreign(currency);
        let currency = stated.or_else(|| held.iter().map(|(_, held)| *held).find(|held| is_foreign(*held)));
        let Some(own) = currency else { return Ok(None) };
        // An account or a payee in the home currency goes with any transaction.
        let is_party = |path: &str| path == "CustomerRef" || path == "VendorRef";
        match held.iter().find(|(path, held)| *held != own && (is_party(path) || is_foreign(*held))) {
            Some((path, held)) => refused(format!("{path} is kept in {held}, but the record is in {own}")),
            None => Ok(currency),
        }
    }

    fn check_period(&mut self, record: &Record<'_>, current: &Data) -> Result<(), CallError> {
        let is_posted = |name: &str| POSTED.contains(&name) || name == "EntityRef" || referenced_entity(name).is_some();
        let is_changed = |name: &str, value: &Data| !current.get(name).is_some_and(|old| is_same(old, value));
        let changes_ledger = record.fields.fields().any(|(name, value)| is_posted(name) && is_changed(name, value));
        if record.entity.is_listed || NON_POSTING.contains(&record.entity.name) || !changes_ledger {
            return Ok(());
        }
        let dates = match record.id {
            Some(_) => [date_in(current, "TxnDate")?, record.date],
            None => [record.date.or(Some(self.run.today)), None],
        };
        dates.into_iter().flatten().try_for_each(|date| self.lookups.preferences(self.api).check_open(date))
    }
}

fn drops_a_line(fields: &Data, current: &Data) -> bool {
    let Some(lines) = fields.get("Line").and_then(Data::as_items) else { return false };
    items(current, "Line").iter().any(|old| !is_subtotal(old) && !lines.iter().any(|line| is_same(old, line)))
}

/// A reference is the same with or without its name.
fn is_same(old: &Data, new: &Data) -> bool {
    match (old, new, given(old, "value").zip(given(new, "value"))) {
        (.., Some((old, new))) => plain(old) == plain(new),
        (Data::List(old), Data::List(new), _) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
        }
        (Data::Dict(_), Data::Dict(_), _) => {
            old.fields().count() == new.fields().count()
                && old.fields().all(|(name, old)| new.get(name).is_some_and(|new| is_same(old, new)))
        }
        _ => old == new,
    }
}

fn references(fields: &Data) -> Vec<Reference> {
    let mut references = Vec::new();
    let mut add = |path: String, entities: Vec<&'static str>, id: Option<&Data>| {
        // QuickBooks has items of its own, such as SHIPPING_ITEM_ID.
        let id = id.map(plain).filter(|id| !id.is_empty() && !id.ends_with("_ITEM_ID"));
        references.extend(id.map(|id| Reference { path, entities, id }));
    };
    visit_fields(fields, "", &mut |path, name, value| match name {
        "LinkedTxn" => {
            for (position, link) in value.as_items().unwrap_or_default().iter().enumerate() {
                let kinds =
                    ENTITIES.iter().map(|entity| entity.name).filter(|kind| text(link, "TxnType") == Some(kind));
                add(format!("{path}[{position}].TxnId"), kinds.collect(), given(link, "TxnId"));
            }
        }
        // A journal line's `Entity` holds the type, beside the reference.
        "EntityRef" if path.ends_with(".Entity.EntityRef") => {}
        "Entity" | "EntityRef" => {
            let kind = text(value, "type").or(text(value, "Type"));
            let kinds = PARTIES.into_iter().filter(|party| kind.is_none_or(|kind| kind.eq_ignore_ascii_case(party)));
            add(path.into(), kinds.collect(), given(value.get("EntityRef").unwrap_or(value), "value"));
        }
        _ => add(path.into(), referenced_entity(name).into_iter().collect(), given(value, "value")),
    });
    references
}

fn referenced_entity(field: &str) -> Option<&'static str> {
    let name = field.strip_suffix("Ref")?;
    ["Account", "Class", "Customer", "Department", "Item", "Vendor"].into_iter().find(|entity| name.ends_with(entity))
}

/// A masked value that a script passes back as it came is left out. Any other would replace the real number.
fn without_masked<'a>(fields: &'a Data, current: &Data) -> Result<Fields<'a>, CallError> {
    let has_mask = |value: &Data| {
        let texts = value.fields().map(|(_, inner)| inner).chain([value]).filter_map(Data::as_text);
        texts.into_iter().any(|text| ["XXX", "xxx", "***"].iter().any(|mask| text.starts_with(mask)))
    };
    let mut kept = Vec::new();
    for (name, value) in fields.fields() {
        if !MASKED.contains(&name) || !has_mask(value) {
            kept.push((name, value.clone()));
        } else if current.get(name) != Some(value) {
            return refused(format!(
                "{name} holds a number that QuickBooks has masked; give it in full, or leave {name} out"
            ));
        }
    }
    Ok(kept)
}

/// Adds to the changes what QuickBooks needs in order to leave the rest as it is.
fn complete_update<'a>(fields: &mut Fields<'a>, entity: &Entity, id: &str, current: &'a Data) -> Result<(), CallError> {
    let differs = |wanted: &str| fields.iter().any(|(name, value)| *name == wanted && current.get(name) != Some(value));
    let is_tax_stale = TAX_BASIS.into_iter().any(differs) && !differs(TAX);
    if entity.update == Some(Update::Whole) {
        let is_kept = |name: &str| !MASKED.contains(&name) && fields.iter().all(|(named, _)| *named != name);
        let kept: Fields<'a> =
            current.fields().filter(|(name, _)| is_kept(name)).map(|(name, value)| (name, value.clone())).collect();
        fields.extend(kept);
    }
    // QuickBooks takes the amounts of a tax as given, and works them out anew only from its code, or from the lines'.
    if is_tax_stale && let Some(position) = fields.iter().position(|(name, _)| *name == TAX) {
        let (_, old) = fields.remove(position);
        fields.extend(old.get("TxnTaxCodeRef").map(|code| (TAX, Data::record([("TxnTaxCodeRef", code.clone())]))));
    }
    let sync_token = given(current, "SyncToken").ok_or_else(|| unsent(missing_in_reply("SyncToken")))?;
    set(fields, "Id", id.into());
    set(fields, "SyncToken", Data::Text(plain(sync_token)));
    set(fields, "sparse", Data::Bool(true));
    Ok(())
}

fn set<'a>(fields: &mut Fields<'a>, name: &'a str, value: Data) {
    fields.retain(|(other, _)| *other != name);
    fields.push((name, value));
}
