//! A sheet's chart as an SVG picture. Floats decide only where a shape goes; every figure that is shown is exact.

mod axis;
mod pie;
mod plot;

use std::fmt::Write;

use html_escape::{encode_double_quoted_attribute, encode_text};
use lsc_stdlib::wording::shortened;
use lsc_stdlib::{Chart, ChartKind, Number};
use unicode_width::UnicodeWidthStr;

use crate::table::{Notation, Table};

/// One for each series or slice. A workbook's chart has the same.
pub(crate) const COLOURS: [u32; 8] = [0x1F3864, 0xE08A1E, 0x2E9C8F, 0xB5443C, 0x7FA6D9, 0x7A5BA6, 0x8FAE3E, 0x8A8F99];
const WIDTH: f64 = 720.0;
const MARGIN: f64 = 12.0;
const LINE_HEIGHT: f64 = 20.0;
const LONGEST_LABEL: usize = 28;

/// One column of a chart.
struct Series<'a> {
    name: &'a str,
    /// `None` for a blank.
    values: Vec<Option<Number>>,
    notation: Notation,
}

/// A picture that grows downwards.
struct Canvas {
    shapes: String,
    /// Where the next part begins.
    bottom: f64,
}

pub(crate) fn svg(table: &Table<'_>, chart: &Chart) -> String {
    let rows: Vec<_> = table.rows().collect();
    let label = |row: &Vec<_>| shortened(&table.shown(chart.labels, row[chart.labels]), LONGEST_LABEL);
    let labels: Vec<String> = rows.iter().map(label).collect();
    let series = chart.values.iter().map(|&column| Series {
        name: &table.columns[column].name,
        values: rows.iter().map(|row| row[column].value.as_number()).collect(),
        notation: table.notation(column, rows.iter().find_map(|row| row[column].currency)),
    });
    let series: Vec<Series<'_>> = series.collect();

    let mut canvas = Canvas { shapes: String::new(), bottom: MARGIN };
    if let Some(title) = &chart.title {
        canvas.text((MARGIN, MARGIN + 12.0), r#"font-size="14" font-weight="bold""#, &shortened(title, 90));
        canvas.bottom += LINE_HEIGHT + 4.0;
    }
    match (chart.kind, &series[..]) {
        (_, []) => {}
        (ChartKind::Pie, [slices, ..]) => pie::draw(&mut canvas, &labels, slices),
        (kind, _) => plot::draw(&mut canvas, kind, &labels, &series),
    }
    let (name, height) = (chart.title.as_deref().unwrap_or(table.heading()), (canvas.bottom + MARGIN).ceil());
    format!(
        r#"<svg role="img" aria-label="Chart: {}" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-size="12">{}</svg>"#,
        encode_double_quoted_attribute(name),
        canvas.shapes
    )
}

impl Canvas {
    fn shape(&mut self, shape: std::fmt::Arguments<'_>) {
        _ = writeln!(self.shapes, "<{shape}/>");
    }

    fn text(&mut self, (x, y): (f64, f64), attributes: &str, text: &str) {
        let text = text.replace(char::is_control, " ");
        let text = encode_text(&text);
        _ = writeln!(self.shapes, r##"<text x="{x:.1}" y="{y:.1}" fill="#1b2330" {attributes}>{text}</text>"##);
    }

    /// An entry of a legend. `y` is its baseline.
    fn key(&mut self, (x, y): (f64, f64), position: usize, text: &str) {
        let (top, fill) = (y - 10.0, colour(position));
        self.shape(format_args!(r#"rect x="{x:.1}" y="{top:.1}" width="11" height="11" fill="{fill}""#));
        self.text((x + 16.0, y), "", text);
    }
}

fn colour(position: usize) -> String {
    format!("#{:06x}", COLOURS[position % COLOURS.len()])
}

/// An estimate, since the reader's font is not known.
fn text_width(text: &str) -> f64 {
    text.width() as f64 * 6.8
}

fn float(number: Number) -> f64 {
    number.to_string().parse().unwrap_or_default()
}
