//! The connectors and models as scripts meet them, against files and against servers on this machine that follow each
//! service's documents. What only the `lsc` binary shows is in `lsc-cli/tests/connectors`.

#![cfg(test)]

mod common;
mod files;
mod http;
mod mail;
mod mcp;
mod mocks;
mod models;
mod quickbooks;
mod replies;
mod salesforce;
mod sign_in;
mod sql;
mod steps;
mod systems;
