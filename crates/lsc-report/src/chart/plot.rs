//! Bars and lines, over a scale that starts from zero.

use lsc_stdlib::wording::shortened;
use lsc_stdlib::{ChartKind, Number};

use super::axis::Axis;
use super::{Canvas, LINE_HEIGHT, LONGEST_LABEL, MARGIN, Series, WIDTH, colour, text_width};

const HEIGHT: f64 = 220.0;
/// The share of a row's width that its bars take.
const BARS: f64 = 0.72;
/// With more rows than this, dots would hide the line.
const MOST_DOTS: usize = 60;

/// Where the values are drawn.
struct Area {
    axis: Axis,
    left: f64,
    top: f64,
    row_width: f64,
}

pub(super) fn draw(canvas: &mut Canvas, kind: ChartKind, labels: &[String], series: &[Series<'_>]) {
    legend(canvas, series);
    let axis = Axis::over(series.iter().flat_map(|series| series.values.iter().flatten().copied()));
    let marks = axis.marks(series[0].notation);
    let marks_width = marks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max) + 8.0;
    let longest = labels.iter().map(|label| text_width(label)).fold(0.0, f64::max);
    let row_width = |left: f64| (WIDTH - MARGIN - left) / labels.len() as f64;
    let is_slanted = longest + 6.0 > row_width(MARGIN + marks_width);
    let slanted = |width: f64| width * std::f64::consts::FRAC_1_SQRT_2;
    // A slanted label reaches to the left of its row.
    let left = MARGIN + if is_slanted { marks_width.max(slanted(longest) * 0.9) } else { marks_width };
    let area = Area { axis, left, top: canvas.bottom + 10.0, row_width: row_width(left) };

    for (mark, label) in &marks {
        let (y, stroke) = (area.y(*mark), if mark.is_zero() { "#566072" } else { "#dde1e8" });
        canvas.shape(format_args!(r#"path d="M{left:.1} {y:.1}H{}" stroke="{stroke}""#, WIDTH - MARGIN));
        canvas.text((left - 6.0, y + 4.0), r#"text-anchor="end""#, label);
    }
    for (position, one) in series.iter().enumerate() {
        match kind {
            ChartKind::Line => area.line(canvas, one, position),
            _ => area.bars(canvas, one, position, series.len()),
        }
    }

    let y = area.top + HEIGHT + 16.0;
    let every = if is_slanted { (LINE_HEIGHT / area.row_width).ceil() as usize } else { 1 };
    for (row, label) in labels.iter().enumerate().step_by(every.max(1)) {
        let x = area.x(row);
        match is_slanted {
            true => canvas.text((x, y), &format!(r#"text-anchor="end" transform="rotate(-45 {x:.1} {y:.1})""#), label),
            false => canvas.text((x, y), r#"text-anchor="middle""#, label),
        }
    }
    canvas.bottom = y + if is_slanted { slanted(longest) } else { 0.0 };
}

fn legend(canvas: &mut Canvas, series: &[Series<'_>]) {
    let mut x = MARGIN;
    for (position, one) in series.iter().enumerate() {
        let name = shortened(one.name, LONGEST_LABEL);
        let width = text_width(&name) + 32.0;
        if x + width > WIDTH {
            (x, canvas.bottom) = (MARGIN, canvas.bottom + LINE_HEIGHT);
        }
        canvas.key((x, canvas.bottom + 10.0), position, &name);
        x += width;
    }
    canvas.bottom += LINE_HEIGHT;
}

impl Area {
    /// The middle of a row.
    fn x(&self, row: usize) -> f64 {
        self.left + (row as f64 + 0.5) * self.row_width
    }

    fn y(&self, value: Number) -> f64 {
        self.top + HEIGHT * (1.0 - self.axis.share(value))
    }

    fn bars(&self, canvas: &mut Canvas, series: &Series<'_>, position: usize, count: usize) {
        let (width, zero, fill) = (self.row_width * BARS / count as f64, self.y(Number::ZERO), colour(position));
        for (row, value) in series.values.iter().enumerate() {
            let Some(end) = value.map(|value| self.y(value)) else { continue };
            let x = self.x(row) + (position as f64 - count as f64 / 2.0) * width;
            let (y, height) = (end.min(zero), (end - zero).abs());
            canvas.shape(format_args!(
                r#"rect x="{x:.2}" y="{y:.1}" width="{width:.2}" height="{height:.1}" fill="{fill}""#
            ));
        }
    }

    /// A blank leaves a gap.
    fn line(&self, canvas: &mut Canvas, series: &Series<'_>, position: usize) {
        let stroke = colour(position);
        let point = |(row, value): (usize, &Option<Number>)| Some((self.x(row), self.y((*value)?)));
        let points: Vec<_> = series.values.iter().enumerate().map(point).collect();
        for run in points.split(Option::is_none).filter(|run| !run.is_empty()) {
            let path: Vec<String> = run.iter().flatten().map(|(x, y)| format!("{x:.1} {y:.1}")).collect();
            canvas
                .shape(format_args!(r#"path d="M{}" fill="none" stroke="{stroke}" stroke-width="2""#, path.join("L")));
            for (x, y) in run.iter().flatten().filter(|_| points.len() <= MOST_DOTS || run.len() == 1) {
                canvas.shape(format_args!(r#"circle cx="{x:.1}" cy="{y:.1}" r="3" fill="{stroke}""#));
            }
        }
    }
}
