//! What only the binary shows of the connectors and models: the environment, several processes, and what is printed.
//! Their other tests, and the mock servers, are in `lsc-connectors/tests/live`.

#![cfg(test)]
#![cfg(feature = "live")]

#[path = "../common/mod.rs"]
mod common;
mod files;
mod large_files;
#[path = "../../../lsc-connectors/tests/live/mocks/mod.rs"]
#[expect(dead_code, reason = "the tests of `lsc-connectors` use the rest")]
mod mocks;
mod models;
mod overlap;
mod quickbooks;
