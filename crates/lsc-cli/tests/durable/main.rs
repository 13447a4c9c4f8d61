//! Durable runs and their governance, through the `lsc` binary.
//!
//! With `LSC_TEST_STORE=postgres`, under `.ci/services`, the tests that reach a connector keep their runs in PostgreSQL.

#![allow(clippy::unwrap_used, clippy::panic, unreachable_pub, reason = "test helpers")]

#[path = "../common/mod.rs"]
mod common;

mod audit;
mod damage;
mod evidence;
mod governance;
mod history;
mod kept;
mod kills;
mod owners;
mod plans;
#[cfg(feature = "postgres")]
mod postgres;
mod repeats;
mod stopping;
