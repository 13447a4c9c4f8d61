//! Tables as an Excel workbook.
//!
//! Text is only ever written as text, and the totals are the only formulas. What Excel cannot hold is an error.

mod cells;
mod chart;
mod highlights;
mod names;
mod sheet;

use rust_xlsxwriter::{DocProperties, Workbook, XlsxError};

use crate::ExportError;
use crate::table::Table;

pub(crate) fn write(tables: &[Table<'_>], subject: Option<&str>) -> Result<Vec<u8>, ExportError> {
    /// Within a tenth of the default's size, in less than half of its time.
    const COMPRESSION: u8 = 2;
    let mut workbook = Workbook::new();
    if let Some(subject) = subject {
        workbook.set_properties(&DocProperties::new().set_subject(subject));
    }
    for (table, name) in tables.iter().zip(names::legal(tables.iter().map(|table| table.name))) {
        sheet::write(table, workbook.add_worksheet().set_name(name)?)?;
    }
    Ok(workbook.set_zip_compression_level(COMPRESSION).save_to_buffer()?)
}

impl From<XlsxError> for ExportError {
    fn from(error: XlsxError) -> Self {
        Self::failed(error)
    }
}
