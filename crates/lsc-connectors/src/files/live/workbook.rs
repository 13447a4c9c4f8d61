//! An xlsx workbook: which sheet is meant, and its cells as the values that Excel shows.
//!
//! Cells are read as a stream, so a sheet costs what it holds and not what it spans.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxError};
use lsc_vm::Number;
use lsc_vm::wording::{listed, quoted};

use super::archive::{self, DAMAGED, Features};
use super::cell::{Cell, Mark, Row};
use super::columns::too_much;
use super::formats::{Mixture, NumberFormat};
use super::formulas::Formulas;
use super::header::{self, FIRST_ROWS};
use super::merges::Merges;
use super::options::Options;
use super::{Result, Rows, Unreadable, table};

const MOST_SHEETS_SEARCHED: usize = 50;
const TOO_LONG: &str = "which has more than 28 digits.";

pub(super) struct Workbook<'a> {
    xlsx: Xlsx<Cursor<&'a [u8]>>,
    features: Features,
    options: &'a Options,
}

/// What must be known of a whole sheet before its first row is read.
#[derive(Default)]
struct Sheet {
    /// By the id of their style.
    formats: Vec<NumberFormat>,
    /// The columns whose formats show more than one currency.
    mixed_currencies: HashMap<u32, Mixture>,
    formulas: Formulas,
    merges: Merges,
}

impl<'a> Workbook<'a> {
    pub(super) fn open(bytes: &'a [u8], options: &'a Options) -> Result<Self> {
        let features = archive::survey(bytes, options.sizes.unpacked_workbook())?;
        Ok(Self { xlsx: Xlsx::new(Cursor::new(bytes)).map_err(damaged)?, features, options })
    }

    pub(super) fn visible_sheets(&self) -> Vec<String> {
        let sheets = self.xlsx.sheets_metadata().iter();
        let visible =
            sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
        visible.map(|sheet| sheet.name.clone()).collect()
    }

    pub(super) fn rows(mut self) -> Result<Rows> {
        let (sheet, options) = (self.choose_sheet()?, self.options);
        let records = self.survey(&sheet).and_then(|survey| table::records(self.rows_of(&sheet, survey)?, options));
        records.map_err(|unreadable| Unreadable { sheet: Some(sheet), ..unreadable })
    }

    /// The one that is named, or else the only one that has the script's columns.
    fn choose_sheet(&mut self) -> Result<String> {
        let (visible, options) = (self.visible_sheets(), self.options);
        let names = |sheets: &[String]| listed(sheets.iter().map(|sheet| quoted(sheet)));
        if let Some(wanted) = &options.sheet {
            let is_wanted = |sheet: &String| sheet.trim().to_lowercase() == wanted.trim().to_lowercase();
            let found = self.xlsx.sheet_names().into_iter().find(is_wanted);
            return Ok(found.ok_or_else(|| format!("There is no sheet {}, only {}.", quoted(wanted), names(&visible)))?);
        }
        let (mut filled, mut fitting, mut partly_fitting) = (Vec::new(), Vec::new(), Vec::new());
        for sheet in &visible {
            if !(2..=MOST_SHEETS_SEARCHED).contains(&visible.len()) {
                filled.push(sheet.clone());
                continue;
            }
            let first: Vec<Row> = self.rows_of(sheet, Sheet::default())?.take(FIRST_ROWS).collect::<Result<_>>()?;
            filled.extend((!first.is_empty()).then(|| sheet.clone()));
            partly_fitting.extend(header::is_partly_in(&first, options).then(|| sheet.clone()));
            fitting.extend(header::is_in(&first, options).then(|| sheet.clone()));
        }
        // Reading a sheet that has some of the columns gives the error that names the missing one.
        match &[fitting, partly_fitting, filled].into_iter().find(|sheets| !sheets.is_empty()).unwrap_or_default()[..] {
            [] => Err("It has no rows.".into()),
            [only] => Ok(only.clone()),
            several => Err(format!("Pass sheet= with the one to read: {}.", names(several)).into()),
        }
    }

    /// Each part takes a pass of its own over the sheet, so it is made only if the workbook has such things.
    fn survey(&mut self, name: &str) -> Result<Sheet> {
        let mut sheet = Sheet::default();
        if self.features.merges {
            sheet.merges = Merges::new(self.xlsx.merge_cells_by_sheet_name(name).map_err(damaged)?);
        }
        if self.features.formulas {
            let mut cells = self.xlsx.worksheet_cells_reader(name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
                sheet.formulas.add(&cell, self.features.calculates_on_load);
            }
        }
        let mut cells = self.xlsx.worksheet_cells_reader(name).map_err(damaged)?;
        let format =
            |style: &Style| style.number_format.as_ref().map(|format| NumberFormat::parse(&format.format_code));
        sheet.formats = cells.styles().iter().map(|style| format(style).unwrap_or_default()).collect();
        if sheet.formats.iter().filter_map(NumberFormat::currency).collect::<HashSet<_>>().len() > 1 {
            let (mut first_signs, mut first_locales) = (HashMap::new(), HashMap::new());
            while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
                let (column, is_number) = (cell.get_position().1, matches!(cell.get_value(), DataRef::Float(_)));
                let currency = sheet.formats.get(style).and_then(NumberFormat::currency).filter(|_| is_number);
                let Some((sign, locale)) = currency else { continue };
                if *first_signs.entry(column).or_insert(sign) != sign {
                    sheet.mixed_currencies.entry(column).or_insert(Mixture::Signs);
                }
                if locale.is_some_and(|locale| *first_locales.entry((column, sign)).or_insert(locale) != locale) {
                    sheet.mixed_currencies.insert(column, Mixture::Locales);
                }
            }
        }
        Ok(sheet)
    }

    fn rows_of(&mut self, name: &str, mut sheet: Sheet) -> Result<impl Iterator<Item = Result<Row<'a>>>> {
        let mut reader = self.xlsx.worksheet_cells_reader(name).map_err(damaged)?;
        let (mut merges, mut bytes, options) = (std::mem::take(&mut sheet.merges), 0, self.options);
        let next_cell = move || {
            while let Some((found, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
                let position = found.get_position();
                if let Some(cell) = sheet.cell(found.get_value(), position, style) {
                    return Ok(Some((position, cell, sheet.formulas.total(position))));
                }
            }
            Ok(None)
        };
        Ok(in_rows(next_cell, options).map(move |row| {
            let mut row = row?;
            merges.apply(&mut row);
            // Many cells may share one long text or one merged value, which is stored once.
            bytes += row.texts().map(|text| text.len() as u64).sum::<u64>() + row.marks.len() as u64;
            if bytes > options.sizes.unpacked_workbook() { Err(too_much(options)) } else { Ok(row) }
        }))
    }
}

/// A cell with its row and column, and the mark of a formula that is a total.
type Found = ((u32, u32), Cell<'static>, Option<Mark>);

fn in_rows(
    mut next_cell: impl FnMut() -> Result<Option<Found>>,
    options: &Options,
) -> impl Iterator<Item = Result<Row<'static>>> {
    let mut cells = std::iter::from_fn(move || next_cell().transpose()).fuse().peekable();
    std::iter::from_fn(move || {
        Some(cells.next()?.and_then(|first| {
            let (index, mut bytes) = (first.0.0, 0);
            let mut row = Row::new(("row", index as usize + 1), Vec::new());
            let is_in_row = |next: &Result<Found>| next.as_ref().is_ok_and(|(at, ..)| at.0 == index);
            let others = std::iter::from_fn(|| cells.next_if(is_in_row)?.ok());
            for ((_, column), cell, total) in std::iter::once(first).chain(others) {
                bytes += if let Cell::Text(text) = &cell { text.len() as u64 } else { 0 };
                if bytes > options.sizes.unpacked_workbook() {
                    return Err(too_much(options));
                }
                row.cells.push((column as usize, cell));
                row.marks.extend(total.map(|mark| (column as usize, mark)));
            }
            row.cells.sort_by_key(|(column, _)| *column);
            Ok(row)
        }))
    })
}

impl Sheet {
    fn cell(&self, value: &DataRef<'_>, position: (u32, u32), style: usize) -> Option<Cell<'static>> {
        let broken = |what: String| Some(Cell::Broken(what.into()));
        let float = match value {
            _ if self.formulas.is_uncalculated(position) => {
                return broken(
                    "a formula with no saved result. Open the workbook in a spreadsheet, recalculate it, and save it."
                        .into(),
                );
            }
            DataRef::Empty => return None,
            DataRef::Error(error) => return broken(format!("the error {error}. Mend the formula.")),
            DataRef::SharedString(text) => return Cell::copy_of(text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                return Cell::copy_of(text);
            }
            DataRef::Bool(truth) => return Cell::from_text(if *truth { "TRUE" } else { "FALSE" }),
            DataRef::DateTime(moment) if moment.is_datetime() => return Some(date(*moment)),
            DataRef::DateTime(duration) => duration.as_f64(),
            DataRef::Int(whole) => *whole as f64,
            DataRef::Float(float) => *float,
        };
        match (decimal(float), self.formats.get(style)) {
            (Err(problem), _) => broken(format!("{float:e}, {problem}")),
            (Ok(number), Some(format)) => Some(format.cell(number, self.mixed_currencies.get(&position.1).copied())),
            (Ok(number), None) => Some(Cell::number(number)),
        }
    }
}

/// The number that was typed or meant. A workbook stores it in binary, of which Excel keeps 15 digits.
fn decimal(float: f64) -> Result<Number, &'static str> {
    /// Above this, not every whole number can be stored.
    const EXACT_UP_TO: f64 = (1u64 << 53) as f64;
    /// Binary arithmetic leaves 1234.56 - 1234.5 a hair short of 0.06. Each has places, and how far off they may be.
    const NOISE: [(usize, f64); 2] = [(2, 1e-7), (6, 1e-11)];

    let shortest = format!("{float:e}");
    let digits = shortest.bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit).count();
    let is_near = |(places, most): &(usize, f64)| {
        let scale = 10f64.powi(*places as i32);
        let rounded = (float * scale).round() / scale;
        (float - rounded).abs() < if rounded == 0.0 { most / 100.0 } else { *most }
    };
    let text = match digits {
        16.. if float.abs() > EXACT_UP_TO => {
            return Err("which has more digits than a workbook keeps. Export the column as text.");
        }
        ..=10 => shortest,
        // Cents are kept even where they lie past the fifteenth digit.
        _ if float.abs() >= 1e13 => {
            return Number::parse(shortest).and_then(|number| number.round(2)).or(Err(TOO_LONG));
        }
        _ if let Some((places, _)) = NOISE.into_iter().find(is_near) => format!("{float:.places$}"),
        _ => format!("{float:.14e}"),
    };
    Number::parse(text).or(Err(TOO_LONG))
}

fn date(moment: ExcelDateTime) -> Cell<'static> {
    const LAST_DAY: f64 = 2_958_466.0;
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let (date, time) = (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
    match moment.as_f64() {
        days if !(0.0..LAST_DAY).contains(&days) => {
            Cell::Broken(format!("{days}, formatted as a date. Change its format.").into())
        }
        days if days < 1.0 => Cell::Text(time.into()),
        _ if (hour, minute, second) == (0, 0, 0) => Cell::Text(date.into()),
        _ => Cell::Text(format!("{date}T{time}").into()),
    }
}

fn damaged(_: XlsxError) -> Unreadable {
    DAMAGED.into()
}
