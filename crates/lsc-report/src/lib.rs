//! The result of a LogicScript run, written for people and for other programs.
//!
//! Text from a script, a connector or a model stays text: it cannot act on a terminal, become a formula in a
//! spreadsheet, or make a page run a script or load anything.

mod chart;
mod csv;
pub mod decisions;
mod error;
mod export;
pub mod facts;
pub mod flow;
mod form;
mod form_field;
mod grid;
mod html;
mod markdown;
#[cfg(feature = "pdf")]
mod pdf;
pub mod review;
mod table;
mod view;
mod writes;
#[cfg(feature = "xlsx")]
mod xlsx;

pub use csv::{BYTE_ORDER_MARK, CsvStyle, Places, csv_lines};
pub use error::ExportError;
pub use export::Finished;
pub use form::Form;
pub use form_field::FormField;
pub use html::CONTENT_POLICY;
pub use lsc_vm::failure_view;
#[cfg(feature = "pdf")]
pub use pdf::print_pdf;
pub use table::plain_text;
pub use view::{log_line, no_result_view, readable, result_view, value_view};
pub use writes::{write_remarks, writes_headline, writes_view};

/// As [`lsc_vm::printable`], but lines stay lines.
pub fn printable_lines(text: &str) -> String {
    text.replace("\r\n", "\n").split('\n').map(lsc_vm::printable).collect::<Vec<_>>().join("\n")
}
