//! The scale of a chart: round steps that take in zero and every value.

use lsc_stdlib::{Number, NumberFormat};

use super::float;
use crate::table::Notation;

const STEPS: f64 = 5.0;

#[derive(Debug, PartialEq)]
pub(super) struct Axis {
    /// The step is this digit times ten to the `exponent`.
    digit: i128,
    exponent: i32,
    /// The ends, in steps from zero.
    lowest: i128,
    highest: i128,
}

impl Axis {
    pub(super) fn over(values: impl Iterator<Item = Number>) -> Self {
        let (least, most) =
            values.map(float).fold((0.0, 0.0), |(least, most), value| (value.min(least), value.max(most)));
        let rough = if most > least { (most - least) / STEPS } else { 1.0 };
        let exponent = rough.log10().floor() as i32;
        let unit = 10_f64.powi(exponent);
        let digit = [1, 2, 5].into_iter().find(|digit| *digit as f64 * unit >= rough).unwrap_or(10);
        let step = digit as f64 * unit;
        let (lowest, highest) = ((least / step).floor() as i128, (most / step).ceil() as i128);
        Self { digit, exponent, lowest, highest: highest.max(lowest + 1) }
    }

    /// How far up a value is, from 0 to 1.
    pub(super) fn share(&self, value: Number) -> f64 {
        let steps = float(value) / (self.digit as f64 * 10_f64.powi(self.exponent));
        (steps - self.lowest as f64) / (self.highest - self.lowest) as f64
    }

    /// Each mark with its label, which has no more places than the step needs.
    pub(super) fn marks(&self, notation: Notation) -> Vec<(Number, String)> {
        let at = |steps: i128| Number::new(steps * self.digit, -self.exponent).ok();
        let places = at(1).map_or(0, Number::places);
        let label = |mark: Number| match notation {
            Notation::Percent => NumberFormat::percent(places.saturating_sub(2)).show(mark),
            Notation::Money(currency) => {
                let (sign, (symbol, usual)) = (if mark.is_negative() { "-" } else { "" }, currency.notation());
                let places = if places == 0 { 0 } else { places.max(usual) };
                format!("{sign}{symbol}{}", NumberFormat::amount(places).show(mark.abs()))
            }
            Notation::Plain(_) | Notation::Grouped(_) => NumberFormat::amount(places).show(mark),
        };
        (self.lowest..=self.highest).filter_map(at).map(|mark| (mark, label(mark))).collect()
    }
}

#[cfg(test)]
mod tests {
    use lsc_stdlib::Currency;

    use super::*;

    #[test]
    fn marks_are_round_and_take_in_zero() {
        for (values, notation, expected) in [
            (&["41250.5", "98000"][..], Notation::Money(Currency::USD), "$0 $20,000 $40,000 $60,000 $80,000 $100,000"),
            (&["-3", "4"], Notation::Plain(0), "-4 -2 0 2 4"),
            (&["-0.7"], Notation::Money(Currency::USD), "-$0.80 -$0.60 -$0.40 -$0.20 $0.00"),
            (&["0.021"], Notation::Percent, "0.0% 0.5% 1.0% 1.5% 2.0% 2.5%"),
            (&["0"], Notation::Plain(0), "0 1"),
        ] {
            let axis = Axis::over(values.iter().map(|value| Number::parse(value).unwrap()));
            let labels: Vec<String> = axis.marks(notation).into_iter().map(|(_, label)| label).collect();
            assert_eq!(labels.join(" "), expected);
        }
    }
}
