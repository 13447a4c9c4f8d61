//! A sheet's chart as one of Excel's own, which follows the cells when they are changed.

use lsc_stdlib::{Chart, ChartKind};
use rust_xlsxwriter::{
    ChartAxisLabelPosition, ChartDataLabel, ChartDataLabelPosition, ChartLegendPosition, ChartLine, ChartSolidFill,
    ChartType, Color,
};

use super::cells::Shown;
use crate::chart::COLOURS;
use crate::table::Table;

/// In pixels.
const SIZE: (u32, u32) = (640, 340);
/// About how many characters of a column it is as wide as.
pub(super) const WIDTH_IN_CHARACTERS: usize = 100;

/// `sheet` is the worksheet's name, and `top` the row of its headings.
pub(super) fn native(table: &Table<'_>, chart: &Chart, sheet: &str, top: u32) -> rust_xlsxwriter::Chart {
    let mut native = rust_xlsxwriter::Chart::new(match chart.kind {
        ChartKind::Bar => ChartType::Column,
        ChartKind::Line => ChartType::Line,
        ChartKind::Pie => ChartType::Pie,
    });
    let cells = |column: usize| (sheet, top + 1, column as u16, top + table.height() as u32, column as u16);
    for (&column, colour) in chart.values.iter().zip(COLOURS.map(Color::RGB)) {
        let series = native.add_series();
        series.set_name((sheet, top, column as u16)).set_categories(cells(chart.labels)).set_values(cells(column));
        match chart.kind {
            ChartKind::Bar => series.set_format(ChartSolidFill::new().set_color(colour)).set_gap(60),
            ChartKind::Line => series.set_format(ChartLine::new().set_color(colour).set_width(2)),
            // Black text cannot be read on the dark slices.
            ChartKind::Pie => series.set_point_colors(&COLOURS).set_data_label(
                ChartDataLabel::new().show_percentage().set_position(ChartDataLabelPosition::OutsideEnd),
            ),
        };
    }
    match &chart.title {
        // Without the spaces, the library would take it for a reference to a cell.
        Some(title) if title.contains(['!', '=']) => native.title().set_name(&format!(" {title} ")),
        Some(title) => native.title().set_name(title),
        None => native.title().set_hidden(),
    };
    if chart.kind != ChartKind::Pie {
        native.legend().set_position(ChartLegendPosition::Bottom);
        // Otherwise negative bars run through the labels.
        native.x_axis().set_label_position(ChartAxisLabelPosition::Low);
        if let Some(&column) = chart.values.first() {
            let currency = table.rows().find_map(|row| row[column].currency);
            native.y_axis().set_num_format(Shown::Number(table.notation(column, currency)).pattern());
        }
        native.y_axis().set_major_gridlines_line(ChartLine::new().set_color(0xDDE1E8));
    }
    native.set_width(SIZE.0).set_height(SIZE.1).set_alt_text(chart.title.as_deref().unwrap_or(table.heading()));
    native
}
