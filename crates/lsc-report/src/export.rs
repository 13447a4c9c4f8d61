//! A finished run as the contents of a file. Where the file goes is the caller's business.

use std::path::Path;

use lsc_stdlib::{Data, Deliverable, OutputFormat};
use lsc_vm::History;

use crate::html::{self, Medium, Page};
use crate::table::Table;
use crate::view::{no_result_view, readable, result_view};
use crate::{BYTE_ORDER_MARK, CsvStyle, ExportError, Form, csv, markdown};

#[derive(Clone, Copy, Debug)]
pub struct Finished<'a> {
    /// The script's file name or path.
    pub script: &'a str,
    /// The id of a run that is stored. A workbook or a PDF carries it in its properties.
    pub run: Option<&'a str>,
    pub result: &'a Deliverable,
    pub history: &'a History,
    pub dry_run: bool,
}

impl Finished<'_> {
    /// A name for its file, without the extension. It holds only letters, digits, `_` and `-`.
    pub fn file_stem(&self) -> String {
        const LONGEST: usize = 50;
        let safe = |sign: char| if sign.is_alphanumeric() || sign == '_' { sign } else { '-' };
        let stem: String = self.name().chars().take(LONGEST).map(safe).collect();
        let stem = Some(stem.trim_matches('-')).filter(|stem| !stem.is_empty()).unwrap_or("result");
        format!("{stem}{}", if self.dry_run { "-dry-run" } else { "" })
    }

    pub fn to_file(&self, form: Form) -> Result<Vec<u8>, ExportError> {
        form.check(Some(self.result.format))?;
        let text = match form {
            Form::Xlsx => return self.with_tables(form, |tables| workbook(tables, self.provenance().as_deref())),
            Form::Csv => format!("{BYTE_ORDER_MARK}{}", self.to_csv(&CsvStyle::default())?),
            Form::Pdf => return print(&self.page(Medium::Paper)?, self.provenance().as_deref()),
            Form::Html => self.page(Medium::Screen)?,
            Form::View => html::view(self, Medium::Screen)?,
            Form::Json => self.json() + "\n",
            Form::Text => self.text().unwrap_or_else(|| self.text_view()),
            Form::Markdown => self.text().map_or_else(|| markdown::write(self), Ok)?,
            Form::Svg => Page::clean(&self.text().ok_or(ExportError::NotSvg)?)?.to_svg()?,
        };
        Ok(text.into_bytes())
    }

    /// Without a byte order mark.
    pub fn to_csv(&self, style: &CsvStyle) -> Result<String, ExportError> {
        self.with_tables(Form::Csv, |tables| csv::write(tables, style))
    }

    pub(crate) fn name(&self) -> &str {
        Path::new(self.script).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    /// Which run made the file, in words.
    fn provenance(&self) -> Option<String> {
        self.run.map(|id| format!("Made by lsc in the {} {id}", if self.dry_run { "dry run" } else { "run" }))
    }

    pub(crate) fn json(&self) -> String {
        readable(&self.result.value).map_or_else(|| self.result.value.to_string(), |data| format!("{data:#}"))
    }

    /// The page that the script made, if it made one.
    pub(crate) fn own_page(&self) -> Result<Option<Page>, ExportError> {
        let html = match self.result.format {
            OutputFormat::Html | OutputFormat::Pdf | OutputFormat::Image => self.text(),
            OutputFormat::Markdown => self.text().map(|text| markdown::to_html(&text)),
            OutputFormat::Excel | OutputFormat::Csv | OutputFormat::Json | OutputFormat::Text => None,
        };
        html.map(|html| Page::clean(&html)).transpose()
    }

    fn page(&self, medium: Medium) -> Result<String, ExportError> {
        self.own_page()?.map_or_else(|| html::view(self, medium), |page| Ok(page.to_html(self.name())))
    }

    fn text(&self) -> Option<String> {
        let json = &self.result.value;
        if let Data::Text(text) = json.as_str().starts_with('"').then(|| readable(json))?? { Some(text) } else { None }
    }

    fn text_view(&self) -> String {
        if self.result.value.as_str() == "null" { no_result_view(self.history) } else { result_view(self.result, None) }
    }

    pub(crate) fn with_tables<T>(
        &self,
        form: Form,
        write: impl FnOnce(&[Table<'_>]) -> Result<T, ExportError>,
    ) -> Result<T, ExportError> {
        /// Records with nothing in common make a table as large as the square of their number.
        const MOST_CELLS: usize = 20_000_000;
        let value = self.result.value.to_data().map_err(ExportError::failed)?;
        let tables = Table::all_of(self.result, &value).ok_or(ExportError::NotTables(form))?;
        match tables.iter().map(Table::size).sum() {
            ..=MOST_CELLS => write(&tables),
            found => Err(ExportError::TooLarge {
                what: "the result".into(),
                found,
                unit: "cells",
                holder: "a file takes",
                most: MOST_CELLS,
            }),
        }
    }
}

#[cfg(feature = "xlsx")]
use crate::xlsx::write as workbook;
#[cfg(not(feature = "xlsx"))]
fn workbook(_: &[Table<'_>], _: Option<&str>) -> Result<Vec<u8>, ExportError> {
    Err(ExportError::NotBuilt(Form::Xlsx))
}

#[cfg(feature = "pdf")]
use crate::pdf::print;
#[cfg(not(feature = "pdf"))]
fn print(_: &str, _: Option<&str>) -> Result<Vec<u8>, ExportError> {
    Err(ExportError::NotBuilt(Form::Pdf))
}
