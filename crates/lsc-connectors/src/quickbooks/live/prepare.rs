//! Prepares a write: every check and lookup before it is sent, for a dry run and a real run alike.

use std::collections::BTreeMap;

use lsc_vm::{CallError, Currency, Data, Number, Preparation};

use super::api::Api;
use super::lookups::Lookups;
use super::versions;
use crate::arguments::{arguments, refused};
use crate::quickbooks::write::{Change, Record, Write, is_exchange_rate};

/// A write that is ready to send.
#[derive(Debug)]
pub(super) struct Post {
    pub(super) entity: &'static str,
    pub(super) body: Data,
    /// The versions that linked records will have after this write.
    pub(super) linked: BTreeMap<String, i64>,
}

pub(super) struct Preparer<'a> {
    pub(super) api: &'a mut Api,
    pub(super) lookups: &'a mut Lookups,
    pub(super) run: &'a Preparation,
}

impl Preparer<'_> {
    pub(super) fn prepare(mut self) -> Result<Post, CallError> {
        let arguments = arguments(&self.run.call)?;
        let write = Write::parse(&self.run.call.tool, &arguments)?;
        self.lookups.drop_expired();
        self.lookups.forget_unsent_from(self.run);
        let (entity, body) = match &write.change {
            Change::JournalEntry(entry) => ("JournalEntry", self.journal_entry(&write, entry)?),
            Change::Record(record) => (record.entity.name, self.record(&write, record)?),
        };
        let linked = versions::after_linking(&arguments, &self.run.versions);
        if self.run.dry_run {
            let mut changes: Vec<String> = linked.keys().cloned().collect();
            if let Change::Record(Record { id: Some(id), .. }) = &write.change {
                changes.push(versions::key(entity, id));
            }
            let account = (self.run.call.tool == "create_account").then(|| body.clone());
            self.lookups.note_unsent(&self.run.call, account, changes);
        }
        Ok(Post { entity, body, linked })
    }

    /// `argument` is how the script gives the rate. Without one, QuickBooks would take 1.
    pub(super) fn check_rate(
        &mut self,
        currency: Currency,
        rate: Option<Number>,
        argument: &str,
    ) -> Result<(), CallError> {
        let Some(home) = self.lookups.preferences(self.api).home_currency else { return Ok(()) };
        let held = self.run.currencies.iter().find(|(pointer, held)| is_exchange_rate(pointer) && *held != home);
        let meaning = format!("the {home} that 1 {currency} is worth");
        match (rate, held) {
            (None, _) if currency != home => {
                refused(format!("a transaction in {currency} needs {argument}: {meaning}"))
            }
            (Some(rate), _) if currency == home && rate != Number::ONE => {
                refused(format!("{argument} is {rate}, but {currency} is the home currency"))
            }
            (_, Some((_, held))) => refused(format!("{argument} is in {held}, but it must be {meaning}")),
            _ => Ok(()),
        }
    }
}

pub(super) fn reference_to(id: &str) -> Data {
    Data::record([("value", id.into())])
}
