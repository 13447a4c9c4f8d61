//! What the preparation of a write looks up. Answers are kept for a minute, so a batch does not read them for each write.
//!
//! If a lookup fails that only predicts a refusal by QuickBooks, the write is still sent, and QuickBooks decides.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::civil::Date;
use lsc_vm::wording::{listed, quoted};
use lsc_vm::{CallError, Currency, Data, Preparation, ToolCall, Versions};
use parking_lot::{Mutex, MutexGuard};

use super::api::Api;
use super::scan::Scan;
use crate::arguments::{refused, suggestion, text};
use crate::live::rest::unsent;
use crate::quickbooks::write::{date_in, reference};

const CACHE_LIFETIME: Duration = Duration::from_secs(60);
/// The fields by which a script may name an entry of a list.
const NAMES: [&str; 4] = ["AcctNum", "Name", "FullyQualifiedName", "Id"];

#[derive(Debug, Default)]
pub(super) struct Lookups {
    since: Option<Instant>,
    preferences: Option<Preferences>,
    /// The active rows, by entity.
    lists: HashMap<&'static str, Vec<Data>>,
    /// By entity and Id. `None` is a record that does not exist, and `Data::None` one that could not be read.
    records: HashMap<(&'static str, String), Option<Data>>,
    /// The accounts that a dry run would have created by now.
    pub(super) unsent_accounts: Vec<Data>,
    /// The version keys of the records that a dry run would have changed since it last read them.
    unsent_changes: Arc<Mutex<HashSet<String>>>,
    /// What each write of a dry run has added to those two, in order.
    unsent_writes: Vec<UnsentWrite>,
}

#[derive(Debug)]
struct UnsentWrite {
    key: Option<String>,
    accounts_before: usize,
    changes: Vec<String>,
}

/// Each is `None` if QuickBooks does not say.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Preferences {
    closed_until: Option<Date>,
    pub(super) home_currency: Option<Currency>,
    has_multicurrency: Option<bool>,
}

impl Lookups {
    pub(super) fn drop_expired(&mut self) {
        if self.since.is_none_or(|since| since.elapsed() > CACHE_LIFETIME) {
            let Self { unsent_accounts, unsent_changes, unsent_writes, .. } = std::mem::take(self);
            *self =
                Self { since: Some(Instant::now()), unsent_accounts, unsent_changes, unsent_writes, ..Self::default() };
        }
    }

    /// For a client that only reads, and tells this one what it has read.
    pub(super) fn for_reader(&self) -> Self {
        Self { unsent_changes: self.unsent_changes.clone(), ..Self::default() }
    }

    pub(super) fn unsent_changes(&self) -> MutexGuard<'_, HashSet<String>> {
        self.unsent_changes.lock()
    }

    /// Notes what a dry run's write would have created and changed.
    pub(super) fn note_unsent(&mut self, write: &ToolCall, account: Option<Data>, mut changes: Vec<String>) {
        changes.retain(|change| self.unsent_changes().insert(change.clone()));
        let accounts_before = self.unsent_accounts.len();
        self.unsent_accounts.extend(account);
        self.unsent_writes.push(UnsentWrite { key: write.key.clone(), accounts_before, changes });
    }

    /// A plan goes through writes that the run, or another plan, then comes to again. What was noted of this write
    /// and of those after it no longer holds, and in a real run nothing does.
    pub(super) fn forget_unsent_from(&mut self, write: &Preparation) {
        let again = self.unsent_writes.iter().position(|unsent| !write.dry_run || unsent.key == write.call.key);
        for unsent in self.unsent_writes.split_off(again.unwrap_or(self.unsent_writes.len())) {
            self.unsent_accounts.truncate(unsent.accounts_before);
            unsent.changes.iter().for_each(|change| _ = self.unsent_changes().remove(change));
        }
    }

    /// In a real run, these reads would have given the script the new `SyncToken`s.
    pub(super) fn note_reads(&mut self, read: &Versions) {
        for key in read.listed.keys() {
            self.unsent_changes().remove(key);
        }
    }

    /// Drops what is cached about an entity, after a write to it.
    pub(super) fn forget(&mut self, entity: &str) {
        self.lists.remove(entity);
        self.records.retain(|(kind, _), _| *kind != entity);
    }

    pub(super) fn preferences(&mut self, api: &mut Api) -> Preferences {
        *self.preferences.get_or_insert_with(|| {
            let reply = api.get("preferences", &[]).unwrap_or_default();
            let group = |name| reply.get("Preferences").and_then(|all| all.get(name)).unwrap_or(&Data::None);
            Preferences {
                closed_until: date_in(group("AccountingInfoPrefs"), "BookCloseDate").ok().flatten(),
                home_currency: currency_in(group("CurrencyPrefs"), "HomeCurrency"),
                has_multicurrency: group("CurrencyPrefs").get("MultiCurrencyEnabled").map(|on| *on == Data::Bool(true)),
            }
        })
    }

    /// The only active entry of a list that has this name. A text that is one account's number and another's Id is
    /// ambiguous.
    pub(super) fn named(&mut self, api: &mut Api, entity: &'static str, name: &str) -> Result<&Data, CallError> {
        // QuickBooks cannot filter by an account's number.
        let list = match self.lists.entry(entity) {
            Entry::Occupied(list) => list.into_mut(),
            Entry::Vacant(place) => place.insert(Scan::new(entity.into()).collect(api, None).map_err(unsent)?),
        };
        let unsent = self.unsent_accounts.iter().filter(|_| entity == "Account");
        let fits = |row: &&Data| !name.is_empty() && NAMES.iter().any(|field| text(row, field) == Some(name));
        let noun = noun(entity);
        match list.iter().chain(unsent).filter(fits).collect::<Vec<_>>()[..] {
            [row] => Ok(row),
            [] => {
                let guess = suggestion(name, list.iter().filter_map(|row| text(row, "Name")));
                let names = if entity == "Account" { "number, name or Id" } else { "name or Id" };
                refused(format!("no active {noun} has the {names} {}{guess}", quoted(name)))
            }
            ref several => {
                let (name, count, several) =
                    (quoted(name), several.len(), listed(several.iter().map(|row| describe(row))));
                let plural = if noun.ends_with('s') { "es" } else { "s" };
                refused(format!("{name} fits {count} {noun}{plural}: {several}. Name it in a way that fits only one"))
            }
        }
    }

    /// The record that `path` refers to, or `Data::None` if it cannot be read.
    pub(super) fn referenced(
        &mut self,
        api: &mut Api,
        entity: &'static str,
        id: &str,
        path: &str,
    ) -> Result<&Data, CallError> {
        let record = self.records.entry((entity, id.into())).or_insert_with(|| match api.record(entity, id) {
            Ok(reply) => reply.get(entity).cloned(),
            // Every Id is a number, so a name in its place is missing whatever the fault.
            Err(failure) => (!failure.is_not_found && id.parse::<u64>().is_ok()).then_some(Data::None),
        });
        let missing = || refused(format!("{path} is {}, and no {} has that Id", quoted(id), noun(entity)));
        record.as_ref().map_or_else(missing, Ok)
    }
}

impl Preferences {
    pub(super) fn check_open(&self, date: Date) -> Result<(), CallError> {
        match self.closed_until.filter(|closed_until| date <= *closed_until) {
            Some(closed_until) => refused(format!("it is dated {date}, and the books are closed until {closed_until}")),
            None => Ok(()),
        }
    }

    pub(super) fn is_foreign(&self, currency: Currency) -> bool {
        self.home_currency.is_some_and(|home| home != currency)
    }

    pub(super) fn check_currency(&self, currency: Currency) -> Result<(), CallError> {
        match self.home_currency.filter(|_| self.is_foreign(currency) && self.has_multicurrency == Some(false)) {
            Some(home) => {
                refused(format!("it is in {currency}, but the company has multicurrency off and keeps {home}"))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn currency_in(record: &Data, name: &str) -> Option<Currency> {
    Currency::parse(reference(record, name)?).ok()
}

pub(super) fn check_active(record: &Data, path: &str) -> Result<(), CallError> {
    if record.get("Active") != Some(&Data::Bool(false)) {
        return Ok(());
    }
    let name = text(record, "DisplayName").or(text(record, "Name")).unwrap_or_default();
    refused(format!("{path} refers to {}, which is inactive", quoted(name)))
}

/// As QuickBooks' pages call it.
fn noun(entity: &str) -> String {
    match entity {
        "Department" => "location".into(),
        "TaxCode" => "tax code".into(),
        _ => entity.to_lowercase(),
    }
}

fn describe(row: &Data) -> String {
    let [number, name, full_name, id] = NAMES.map(|field| text(row, field));
    let number = number.map(|number| format!("number {number}, ")).unwrap_or_default();
    format!("{} ({number}Id {})", full_name.or(name).unwrap_or_default(), id.unwrap_or_default())
}
