//! `lsc serve`: the Inbox, apps and runs of a project, as web pages and as a JSON API.
//!
//! The `service` decides who may do what, once, for both. A request never computes a run: it stores what is to be done,
//! and a worker of this or any other server does it. So a server keeps no state.

mod api;
mod background;
mod http;
mod pages;
mod people;
mod refusal;
mod server;
mod service;

pub use background::schedule_flaws;
pub use people::{People, PeopleError, Person, Token};
pub use server::{Options, ServeError, serve};
