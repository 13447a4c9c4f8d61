//! A pie, with a legend that gives each slice's amount and share.

use std::cmp::Reverse;
use std::f64::consts::{PI, TAU};

use lsc_stdlib::{Number, NumberFormat};

use super::{COLOURS, Canvas, LINE_HEIGHT, MARGIN, Series, colour, float};

const RADIUS: f64 = 100.0;

pub(super) fn draw(canvas: &mut Canvas, labels: &[String], series: &Series<'_>) {
    let slices = slices(labels, series);
    let total = sum(&slices);
    let (x, y) = (MARGIN + RADIUS, canvas.bottom + RADIUS);
    let edge = |angle: f64| format!("{:.2} {:.2}", x + RADIUS * angle.sin(), y - RADIUS * angle.cos());
    let first_key = y - slices.len() as f64 * LINE_HEIGHT / 2.0 + 14.0;
    let mut start = 0.0;
    for (position, (label, amount)) in slices.iter().enumerate() {
        let share = amount.divided_by(total).unwrap_or_default();
        let (angle, fill) = (float(share) * TAU, colour(position));
        // An arc that ends where it starts draws nothing.
        if angle > TAU - 0.001 {
            canvas.shape(format_args!(r#"circle cx="{x}" cy="{y}" r="{RADIUS}" fill="{fill}""#));
        } else {
            let (from, to, is_large) = (edge(start), edge(start + angle), u8::from(angle > PI));
            let path = format!("M{x} {y}L{from}A{RADIUS} {RADIUS} 0 {is_large} 1 {to}Z");
            canvas.shape(format_args!(r#"path d="{path}" fill="{fill}" stroke="white""#));
        }
        start += angle;
        let key = format!("{label}: {} ({})", series.notation.show(*amount), NumberFormat::percent(1).show(share));
        canvas.key((x + RADIUS + 32.0, first_key + position as f64 * LINE_HEIGHT), position, &key);
    }
    canvas.bottom += if slices.is_empty() { 0.0 } else { 2.0 * RADIUS };
}

/// With more slices than colours, the smallest are drawn as one.
fn slices(labels: &[String], series: &Series<'_>) -> Vec<(String, Number)> {
    let filled = labels.iter().zip(&series.values).filter_map(|(label, value)| Some((label.clone(), (*value)?)));
    let mut slices: Vec<_> = filled.filter(|(_, amount)| *amount > Number::ZERO).collect();
    if slices.len() > COLOURS.len() {
        slices.sort_by_key(|(_, amount)| Reverse(*amount));
        let rest = slices.split_off(COLOURS.len() - 1);
        slices.push((format!("{} others", rest.len()), sum(&rest)));
    }
    slices
}

/// A sum that overflows is drawn as nothing.
fn sum(slices: &[(String, Number)]) -> Number {
    slices.iter().try_fold(Number::ZERO, |sum, (_, amount)| sum.plus(*amount)).unwrap_or_default()
}
