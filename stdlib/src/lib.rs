//! LogicScript's values, heap and built-in functions.
//!
//! Every rule about what a value is and what may be done with it lives here, once. The checker reads the
//! declarations and the VM calls the code. Nothing here does I/O, reads a clock or calls script code.

mod amount;
mod batch;
mod builtins;
mod characters;
mod currency;
mod data;
mod dates;
mod document;
mod fault;
mod heap;
pub mod hidden;
mod json;
pub mod json_schema;
pub mod limits;
mod locales;
mod meter;
mod number;
mod observer;
mod ops;
mod output;
mod pattern;
pub mod pointer;
mod search;
pub mod settings;
mod shape;
mod sheet;
mod value;
mod varint;
pub mod wording;
mod written_date;

pub use amount::{Amount, AmountNotation, Side};
pub use batch::{BatchBuilder, ColumnBuilder, RecordBatch};
pub use builtins::{Builtin, Context, Flow, Group, Log, LogLine, Param, Passing, Signature, Type, TypeSet};
pub use builtins::{FIELD, LOG, STEPS, reference};
pub use currency::{Currency, CurrencyError};
pub use data::Data;
pub use dates::parse_moment;
pub use document::Document;
pub use fault::{Fault, FaultKind, Result};
pub use heap::{DamagedImage, FieldCache, Growth, Heap, Items, Layout};
pub use json::{JsonError, JsonText};
pub use locales::date_languages;
pub use meter::{Clock, Deadline, Meter, TICKS_PER_OPERATION};
pub use number::{FormatError, Number, NumberError, NumberFormat};
pub use observer::{Finding, Observer, Seen};
pub use ops::{BinaryOp, CompareOp};
pub use output::{Deliverable, Money, OutputError, OutputFormat};
pub use pattern::{Pattern, PatternError};
pub use shape::{ConformError, Constraints, Field, FieldType, Mismatch, Origin, Shape, ShapeId, Shapes, schema_sample};
pub use sheet::{Chart, ChartKind};
pub use sheet::{Column, ColumnFormat, Currencies, Highlight, HighlightStyle, HighlightTest, Sheet, Total, TotalKind};
pub use value::{Kind, RegisterFile, Value};
pub use wording::closest;
pub use written_date::{DateError, DateOrder, WrittenDate};
