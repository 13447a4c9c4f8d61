//! Exporting, checking and sealing the audit.

use jiff::Timestamp;
use lsc_store::tables::audit::check::{AuditCheck, check};
use lsc_store::tables::audit::{self, store_chain};
use lsc_store::{AuditFilter, AuditRecord, ChainEntry, RunId, Seal};

use super::search::Search;
use crate::engine::Engine;
use crate::error::EngineError;

const PAGE: u32 = 1_000;

/// What has become of the history that a seal stands for, in an audit that passes its check.
#[derive(Debug, PartialEq, Eq)]
pub enum SealVerdict {
    Holds {
        at: Timestamp,
        by: String,
    },
    /// The audit has nothing of the store that made the seal.
    OtherStore,
    /// The audit ends before the seal, as it does after an older backup has been restored.
    Shorter,
    Differs,
}

impl Engine {
    /// Hands over the records a page at a time, oldest first. It does not [check](Engine::check_audit) them.
    pub fn audit<E: From<EngineError>>(
        &self,
        filter: &AuditFilter,
        mut take: impl FnMut(Vec<AuditRecord>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (search, mut after) = (Search::of(filter), None);
        loop {
            let (mut page, end) = self.read(|sql| audit::page(sql, filter, after, PAGE))?;
            page.retain(|record| search.finds(record));
            if !page.is_empty() {
                take(page)?;
            }
            after = end;
            if after.is_none() {
                return Ok(());
            }
        }
    }

    /// Hands over the audit as it is stored, with its hashes, chain by chain and a page at a time.
    pub fn audit_chains<E: From<EngineError>>(
        &self,
        only: Option<&RunId>,
        mut take: impl FnMut(Vec<ChainEntry>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut after = None;
        loop {
            let page = self.read(|sql| audit::entries(sql, only, after.as_ref(), PAGE))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = Some((last.chain.clone(), last.number));
            take(page)?;
        }
    }

    /// Works out every hash of the audit again.
    pub fn check_audit(&self) -> Result<AuditCheck, EngineError> {
        self.read(check)
    }

    /// A seal stands for the audit as it is, so [check](Engine::check_audit) that first.
    pub fn seal_audit(&self, by: &str) -> Result<Seal, EngineError> {
        self.write(|sql| store_chain::seal(sql, by))
    }

    /// The verdict means nothing unless the audit also passes its [check](Engine::check_audit).
    pub fn verify_seal(&self, seal: &Seal) -> Result<SealVerdict, EngineError> {
        self.read(|sql| {
            Ok(match (store_chain::sealing(sql, seal)?, store_chain::length_of(sql, &seal.chain)?) {
                (Some(store_chain::Sealing { at, by }), _) => SealVerdict::Holds { at, by },
                (None, None) => SealVerdict::OtherStore,
                (None, Some(length)) if length < seal.head.length => SealVerdict::Shorter,
                (None, Some(_)) => SealVerdict::Differs,
            })
        })
    }
}
