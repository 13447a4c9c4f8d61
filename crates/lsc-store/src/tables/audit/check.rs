//! Finds the records of the audit that were edited, moved, deleted or put in. It holds one page at a time.
//!
//! Every row must follow from the one before it. That leaves the end of each chain, which must agree with its anchors:
//! the head that is stored beside it, and each link to it.

use std::fmt;

use jiff::Timestamp;

use super::{Place, entry, rows, store_chain};
use crate::records::{AuditRecord, ChainEntry, EntryKind};
use crate::tables::{Result, Sql, only};

const PAGE: u32 = 1_000;
/// The check stops there.
const MOST_FAULTS: usize = 100;

const ANCHORS: [&str; 3] = [
    "SELECT id AS chain, audit_length AS length, audit_hash AS hash FROM runs",
    "SELECT name AS chain, length, hash FROM store_chains",
    "SELECT run AS chain, position AS length, linked_hash AS hash FROM audit WHERE kind = 'link'",
];

#[derive(Debug, Default)]
pub struct AuditCheck {
    /// How many rows it has read.
    pub records: u64,
    pub faults: Vec<AuditFault>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum AuditFault {
    /// It does not match its hash. `about` is what it now says.
    Changed {
        chain: String,
        number: i64,
        about: Option<String>,
    },
    Missing {
        chain: String,
        first: i64,
        last: i64,
    },
    /// The records agree with one another, but not with an anchor, so their hashes have been worked out anew.
    Rewritten {
        chain: String,
        through: i64,
    },
    /// No anchor has the last record of this chain.
    Unanchored {
        chain: String,
        number: i64,
    },
    /// Rows that no walk along the chains comes to, such as a second one with the same number.
    Stray(u64),
    NoHead,
}

/// It must run in one transaction, so that no record is added meanwhile.
pub fn check(sql: Sql<'_>) -> Result<AuditCheck> {
    // A store that does not exist yet gives no row.
    let Some(stored) = only::<i64>(sql.query("SELECT COUNT(*) FROM audit", &[])?)? else {
        return Ok(AuditCheck::default());
    };
    let mut check = AuditCheck::default();
    check.walk(sql)?;
    if !check.is_full() {
        let stray = stored.unsigned_abs().saturating_sub(check.records);
        check.faults.extend((stray > 0).then_some(AuditFault::Stray(stray)));
        check.compare_anchors(sql)?;
        check.find_unanchored(sql)?;
    }
    check.faults.truncate(MOST_FAULTS);
    Ok(check)
}

impl AuditCheck {
    /// If so, there may be more faults.
    pub fn is_full(&self) -> bool {
        self.faults.len() >= MOST_FAULTS
    }

    fn walk(&mut self, sql: Sql<'_>) -> Result<()> {
        // The last row's hash as it is stored, so that one edit is one fault. It is `None` if that cannot be read.
        let (mut last, mut last_hash): (Option<Place>, Option<String>) = (None, None);
        while !self.is_full() {
            let page = rows(sql, None, last.as_ref(), PAGE)?;
            if page.is_empty() {
                break;
            }
            for mut row in page {
                let (chain, number): Place = (row.take()?, row.take()?);
                let (expected, mut previous) = match last.filter(|(last, _)| *last == chain) {
                    Some((_, last)) if last > 0 => (last.saturating_add(1), last_hash),
                    _ => (1, Some(String::new())),
                };
                if number > expected {
                    self.faults.push(AuditFault::Missing { chain: chain.clone(), first: expected, last: number - 1 });
                    previous = None;
                }
                let entry = entry((chain.clone(), number), row).ok();
                let follows = |entry: &ChainEntry| previous.is_none_or(|hash| entry.hash_after(&hash) == entry.hash);
                if number < expected || !entry.as_ref().is_some_and(follows) {
                    let about = entry.as_ref().and_then(describe);
                    self.faults.push(AuditFault::Changed { chain: chain.clone(), number, about });
                }
                self.records += 1;
                (last, last_hash) = (Some((chain, number)), entry.map(|entry| entry.hash));
            }
        }
        Ok(())
    }

    fn compare_anchors(&mut self, sql: Sql<'_>) -> Result<()> {
        if sql.query("SELECT 1 FROM store_chains WHERE is_own = 1", &[])?.len() != 1 {
            self.faults.push(AuditFault::NoHead);
        }
        let select = format!(
            "SELECT chain, MAX(length) FROM ({}) anchor WHERE length > 0 AND NOT EXISTS (SELECT 1 FROM audit
                WHERE audit.chain = anchor.chain AND audit.number = anchor.length AND audit.hash = anchor.hash)
            GROUP BY chain ORDER BY chain LIMIT {MOST_FAULTS}",
            ANCHORS.join(" UNION ALL ")
        );
        for mut row in sql.query(&select, &[])? {
            // A link that names no chain has been reported as changed.
            let (Ok(chain), Ok(length)) = (row.take::<String>(), row.take::<i64>()) else { continue };
            let found = store_chain::length_of(sql, &chain)?.unwrap_or(0);
            if found < length {
                self.faults.push(AuditFault::Missing { chain, first: found + 1, last: length });
            } else if !self.has_fault_in(&chain) {
                self.faults.push(AuditFault::Rewritten { chain, through: length });
            }
        }
        Ok(())
    }

    fn find_unanchored(&mut self, sql: Sql<'_>) -> Result<()> {
        let lacks = ANCHORS.map(|anchors| {
            format!("NOT EXISTS (SELECT 1 FROM ({anchors}) anchor WHERE chain = ends.chain AND length = ends.number)")
        });
        let select = format!(
            "SELECT chain, number FROM (SELECT chain, MAX(number) AS number FROM audit GROUP BY chain) ends
            WHERE {} ORDER BY chain LIMIT {MOST_FAULTS}",
            lacks.join(" AND ")
        );
        for mut row in sql.query(&select, &[])? {
            let (chain, number): Place = (row.take()?, row.take()?);
            if !self.has_fault_in(&chain) {
                self.faults.push(AuditFault::Unanchored { chain, number });
            }
        }
        Ok(())
    }

    fn has_fault_in(&self, name: &str) -> bool {
        use AuditFault::{Changed, Missing, NoHead, Rewritten, Stray, Unanchored};
        self.faults.iter().any(|fault| match fault {
            Changed { chain, .. } | Missing { chain, .. } | Rewritten { chain, .. } | Unanchored { chain, .. } => {
                chain == name
            }
            Stray(_) | NoHead => false,
        })
    }
}

fn describe(entry: &ChainEntry) -> Option<String> {
    const LONGEST_SUBJECT: usize = 80;
    let what = match entry.kind {
        EntryKind::Event => {
            let record: AuditRecord = serde_json::from_slice(&entry.body).ok()?;
            format!("{}: {}", record.kind, lsc_vm::wording::shortened(&record.subject, LONGEST_SUBJECT))
        }
        EntryKind::Outcome => "the outcome of a write".into(),
        EntryKind::Link => format!("a link to {}", chain_in_words(entry.run.as_deref()?)),
        EntryKind::Seal => "a seal".into(),
    };
    Some(format!("{what}, at {:.0}", Timestamp::from_microsecond(entry.at).ok()?))
}

fn chain_in_words(chain: &str) -> String {
    format!("the {} {chain}", if chain.starts_with(store_chain::PREFIX) { "chain" } else { "run" })
}

impl fmt::Display for AuditFault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed { chain, number, about } => {
                let about = about.as_ref().map(|about| format!(" ({about})")).unwrap_or_default();
                write!(out, "record {number} of {}{about} does not match its hash", chain_in_words(chain))
            }
            Self::Missing { chain, first, last } if first == last => {
                write!(out, "record {first} of {} is missing", chain_in_words(chain))
            }
            Self::Missing { chain, first, last } => {
                write!(out, "records {first} to {last} of {} are missing", chain_in_words(chain))
            }
            Self::Rewritten { chain, through } => {
                write!(out, "{} has been rewritten at or before its record {through}", chain_in_words(chain))
            }
            Self::Unanchored { chain, number } => {
                write!(out, "{} ends in a record, {number}, that the store did not add", chain_in_words(chain))
            }
            Self::Stray(count) => {
                write!(out, "the table has {} outside any chain", lsc_vm::wording::counted(*count as usize, "record"))
            }
            Self::NoHead => out.write_str("the head of the store's own chain is missing"),
        }
    }
}
