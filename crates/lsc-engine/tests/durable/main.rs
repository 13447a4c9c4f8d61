//! The life of a run, in one process, against a ledger in memory.
//!
//! With `LSC_TEST_STORE=postgres`, under `.ci/services`, the runs are kept in PostgreSQL.

#![allow(clippy::unwrap_used, clippy::panic, unreachable_pub, reason = "test helpers")]

mod books;
mod crashes;
mod holds;
mod retries;
mod store_folders;
#[expect(dead_code, reason = "the tests of the binary use the rest")]
mod stores;
