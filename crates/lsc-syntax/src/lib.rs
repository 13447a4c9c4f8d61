//! LogicScript source to its syntax tree, and the diagnostics of every stage.
//!
//! [`parse`] never fails: it gives the tree of what it could read, and a [`Diagnostic`] for everything else.
//! What a name means is not decided here.

pub mod ast;
mod code;
mod diagnostic;
mod excerpt;
pub mod limits;
mod python;
mod record;
mod source;

pub use code::{Code, Explanation, Lint};
pub use diagnostic::{Applicability, Diagnostic, Fix, Label, Severity};
pub use excerpt::{Colour, Excerpt, printable};
pub use python::{Comment, Highlight, Parsed, TokenKind, comments, first_token, highlights, instead_of_library, parse};
pub use record::{DiagnosticRecord, FixRecord, LabelRecord, Region};
pub use source::{Position, Source, Span};
