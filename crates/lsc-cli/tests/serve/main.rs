//! `lsc serve`, through its pages and its API.
//!
//! With `LSC_TEST_STORE=postgres`, under `.ci/services`, the servers keep their runs in PostgreSQL.

#![cfg(all(unix, feature = "serve"))]
#![allow(clippy::unwrap_used, clippy::panic, unreachable_pub, reason = "test helpers")]

#[path = "../common/mod.rs"]
mod common;

mod access;
mod alerts;
mod browser;
mod chaos;
mod files;
mod governance;
mod mail;
mod operating;
mod reading;
mod requests;
mod resuming;
mod roles;
mod schedules;
mod slips;
mod team;
mod walk;
mod work;
