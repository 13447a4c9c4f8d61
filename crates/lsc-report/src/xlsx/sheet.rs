//! One table as one worksheet: a title, a frozen heading with a filter, the rows, the totals, and a chart beside them.

use lsc_stdlib::wording::quoted;
use lsc_stdlib::{ColumnFormat, Highlight, HighlightStyle, Total, TotalKind};
use rust_xlsxwriter::utility::{cell_range, row_col_to_cell};
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Formula, IgnoreError, Worksheet};

use super::cells::{Shown, Stored, text_width};
use super::{chart, highlights};
use crate::ExportError;
use crate::table::{Cell, FooterCell, Notation, Table};

const MOST_ROWS: usize = 1_048_576;
const MOST_COLUMNS: usize = 16_384;
const MOST_TEXT_UNITS: usize = 32_767;
/// Longer text wraps.
const WIDEST_FITTED: usize = 60;
/// What a heading needs beside it for the filter's button.
const FILTER_BUTTON: usize = 3;
const WIDEST_UPRIGHT_PAGE: usize = 90;

struct Writer<'a> {
    table: &'a Table<'a>,
    sheet: &'a mut Worksheet,
    /// The row of the headings.
    top: u32,
    columns: Vec<Column<'a>>,
}

struct Column<'a> {
    /// A cell that is shown like this needs no format of its own, which is much quicker to write.
    shown: Shown,
    is_numeric: bool,
    is_inset: bool,
    /// The highlights, each with whether it is written as a conditional format.
    rules: Vec<(&'a Highlight, bool)>,
    widest: usize,
    /// A formula would leave these out of a total.
    has_numbers_as_text: bool,
}

pub(super) fn write(table: &Table<'_>, sheet: &mut Worksheet) -> Result<(), ExportError> {
    let totals = table.totals();
    let top = if table.title.is_some() { 2 } else { 0 };
    let rows = top as usize + 1 + table.height() + usize::from(totals.is_some());
    for (found, unit, most) in [(rows, "rows", MOST_ROWS), (table.columns.len(), "columns", MOST_COLUMNS)] {
        if found > most {
            let what = format!("the sheet {}", quoted(table.name));
            return Err(ExportError::TooLarge { what, found, unit, holder: "Excel holds", most });
        }
    }
    if let Some(title) = table.title {
        let format = Format::new().set_bold().set_font_size(14).set_font_color(0x1F3864).set_quote_prefix();
        sheet.write_string_with_format(0, 0, title, &format)?;
    }
    if table.columns.is_empty() {
        return Ok(());
    }
    let mut writer = Writer { table, sheet, top, columns: Vec::new() };
    for (column, is_numeric) in table.numeric_columns().into_iter().enumerate() {
        writer.start_column(column, is_numeric)?;
    }
    for row in 0..table.height() {
        table.cells_of(row).try_for_each(|(column, cell)| writer.cell(top + row as u32 + 1, column, cell))?;
    }
    totals.into_iter().flatten().enumerate().try_for_each(|(column, foot)| writer.foot(column, foot))?;
    writer.finish()
}

impl Writer<'_> {
    fn start_column(&mut self, column: usize, is_numeric: bool) -> Result<(), ExportError> {
        let (table, layout, at) = (self.table, &self.table.columns[column], column as u16);
        let shown = match (layout.format, table.notation(column, layout.currencies.of_row(0))) {
            (Some(ColumnFormat::Text), _) => Shown::Text,
            (Some(ColumnFormat::DateTime), _) => Shown::DateTime,
            (Some(ColumnFormat::Date), _) => Shown::Date,
            // A rule on dates can be a conditional format only if the cells are real dates.
            (None, _) if table.highlights_of(column).any(highlights::compares_dates) => Shown::Date,
            (_, Notation::Plain(0)) => Shown::General,
            (_, notation) => Shown::Number(notation),
        };
        let is_inset = !is_numeric && self.columns.last().is_some_and(|before| before.is_numeric);
        self.sheet.set_column_format(at, &shown.format(is_inset))?;

        let mut rules = Vec::new();
        for rule in table.highlights_of(column).filter(|_| table.height() > 0) {
            let live = highlights::conditional_format(
                rule,
                &row_col_to_cell(self.top + 1, at),
                matches!(shown, Shown::Date | Shown::DateTime),
            );
            if let Some(live) = &live {
                self.sheet.add_conditional_format(self.top + 1, at, self.top + table.height() as u32, at, live)?;
            }
            rules.push((rule, live.is_some()));
        }

        let heading = Shown::General.format(is_inset).set_bold().set_text_wrap();
        let heading = if is_numeric { heading.set_align(FormatAlign::Right).set_indent(2) } else { heading };
        let heading = heading.set_font_color(0xFFFFFF).set_background_color(0x1F3864);
        self.check_length(self.top, column, &layout.name)?;
        self.sheet.write_string_with_format(self.top, at, &layout.name, &heading)?;
        let widest = text_width(&layout.name) + FILTER_BUTTON;
        self.columns.push(Column { shown, is_numeric, is_inset, rules, widest, has_numbers_as_text: false });
        Ok(())
    }

    fn cell(&mut self, row: u32, column: usize, cell: Cell<'_>) -> Result<(), ExportError> {
        let (state, at) = (&mut self.columns[column], column as u16);
        let stored = Stored::of(cell.value, self.table.notation(column, cell.currency), state.shown);
        let width = stored.width();
        state.widest = state.widest.max(width);

        let (mut shown, mut wraps, mut looks_like_formula) = (state.shown, false, false);
        match &stored {
            Stored::Number(_, own) => shown = *own,
            Stored::Text(_) if cell.value.as_number().is_some() => {
                state.has_numbers_as_text = true;
                shown = if shown == Shown::Text { shown } else { Shown::LongNumber };
            }
            Stored::Text(text) => {
                wraps =
                    width > self.table.columns[column].width.map_or(WIDEST_FITTED, usize::from) || text.contains('\n');
                looks_like_formula = text.starts_with(['=', '+', '-', '@']);
            }
            Stored::Blank | Stored::Bool(_) => {}
        }
        let is_inset = state.is_inset;
        let is_number = matches!(stored, Stored::Number(..));
        let met = state.rules.iter().filter(|(rule, is_live)| !(*is_live && is_number) && cell.meets(&rule.test));
        let styles: Vec<HighlightStyle> = met.map(|(rule, _)| rule.style).collect();
        let has_own_format = shown != state.shown || wraps || looks_like_formula || !styles.is_empty();

        match &stored {
            Stored::Blank => return Ok(()),
            Stored::Bool(truth) => self.sheet.write_boolean(row, at, *truth)?,
            Stored::Number(number, _) => self.sheet.write_number(row, at, *number)?,
            Stored::Text(text) => {
                self.check_length(row, column, text)?;
                self.sheet.write_string(row, at, &**text)?
            }
        };
        if has_own_format {
            // The first rule that matches decides the colour, as it does among conditional formats.
            let format = styles.into_iter().rfold(shown.format(is_inset), highlights::styled);
            let format = if wraps { format.set_text_wrap() } else { format };
            // This keeps it text when someone edits the cell.
            let format = if looks_like_formula { format.set_quote_prefix() } else { format };
            self.sheet.set_cell_format(row, at, &format)?;
        }
        Ok(())
    }

    fn foot(&mut self, column: usize, foot: FooterCell) -> Result<(), ExportError> {
        let (state, row, at) = (&mut self.columns[column], self.top + self.table.height() as u32 + 1, column as u16);
        let is_inset = state.is_inset;
        let ruled = |shown: Shown| {
            shown.format(is_inset).set_bold().set_border_top(FormatBorder::Thin).set_border_bottom(FormatBorder::Double)
        };
        let (FooterCell::Total(value, notation), Some(Total { kind, .. })) = (foot, self.table.columns[column].total)
        else {
            self.sheet.write_string_with_format(row, at, foot.shown(), &ruled(Shown::General))?;
            return Ok(());
        };
        let stored = Stored::number(value, notation);
        // Bold digits are wider.
        state.widest = state.widest.max(stored.width() + 1);
        match stored {
            Stored::Number(_, shown) if kind == TotalKind::Count || !state.has_numbers_as_text => {
                // A filter takes a SUM under it for one more row, to be sorted with the rest. It leaves a SUBTOTAL alone.
                let function = match kind {
                    TotalKind::Average => 101,
                    TotalKind::Count => 103,
                    TotalKind::Max => 104,
                    TotalKind::Min => 105,
                    TotalKind::Sum => 109,
                };
                let cells = cell_range(self.top + 1, at, row - 1, at);
                let formula = Formula::new(format!("=SUBTOTAL({function},{cells})"));
                self.sheet.write_formula_with_format(row, at, formula.set_result(value.to_string()), &ruled(shown))?
            }
            Stored::Number(number, shown) => self.sheet.write_number_with_format(row, at, number, &ruled(shown))?,
            Stored::Text(text) => self.sheet.write_string_with_format(row, at, text, &ruled(Shown::LongNumber))?,
            Stored::Blank | Stored::Bool(_) => self.sheet,
        };
        Ok(())
    }

    fn finish(self) -> Result<(), ExportError> {
        const MARGIN: usize = 2;
        let (top, last_column) = (self.top, (self.columns.len() - 1) as u16);
        let last_row = top + self.table.height() as u32;
        let mut page_width = 0;
        for ((at, state), layout) in (0..).zip(&self.columns).zip(&*self.table.columns) {
            let indent = usize::from(state.is_inset);
            let width = layout.width.map_or(state.widest.min(WIDEST_FITTED) + indent + MARGIN, usize::from);
            self.sheet.set_column_width(at, width as f64)?;
            page_width += width;
        }
        if let Some(drawn) = self.table.chart {
            let native = chart::native(self.table, drawn, &self.sheet.name(), top);
            self.sheet.insert_chart(top + 1, last_column + 2, &native)?;
            page_width += chart::WIDTH_IN_CHARACTERS;
        }
        self.sheet.set_freeze_panes(top + 1, 0)?.autofilter(top, 0, last_row, last_column)?;
        // An invoice number is meant to be text.
        self.sheet.ignore_error_range(top, 0, last_row, last_column, IgnoreError::NumberStoredAsText)?;

        self.sheet.set_repeat_rows(top, top)?.set_footer("&L&A&R&P / &N");
        if page_width > WIDEST_UPRIGHT_PAGE {
            self.sheet.set_landscape();
        }
        if page_width <= 3 * WIDEST_UPRIGHT_PAGE {
            self.sheet.set_print_fit_to_pages(1, 0);
        }
        Ok(())
    }

    fn check_length(&self, row: u32, column: usize, text: &str) -> Result<(), ExportError> {
        if text.len() <= MOST_TEXT_UNITS || text.encode_utf16().count() <= MOST_TEXT_UNITS {
            return Ok(());
        }
        let (sheet, name) = (quoted(self.table.name), quoted(&self.table.columns[column].name));
        Err(ExportError::TooLarge {
            what: format!("cell {} of the sheet {sheet}, in the column {name},", row_col_to_cell(row, column as u16)),
            found: text.encode_utf16().count(),
            unit: "characters",
            holder: "Excel holds",
            most: MOST_TEXT_UNITS,
        })
    }
}
