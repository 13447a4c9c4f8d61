//! How a number is written for a reader, and whether it makes sense to add it to others. Its field's name tells.

use lsc_stdlib::{Currency, Number, NumberFormat};

/// The last word of the name of a number that names something.
const IDENTIFIERS: &str = "account acct bill code cheque check date entry iban id index invoice key line month no nr num \
    number order period phone po position quarter ref reference row routing sequence sku token version week year zip";
/// Any word of the name of a number that measures each record apart.
const RATIOS: &str = "age average avg confidence days factor margin max mean min pct per percent percentage price \
    priority probability rank rate ratio score share similarity";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Identifier,
    Ratio,
    Quantity,
}

impl Meaning {
    /// `places` is the most that any of its numbers has.
    pub(super) fn of(name: &str, places: u32) -> Self {
        let words = words(name);
        let is_in = |list: &str, word: &String| list.split_whitespace().any(|listed| listed == word);
        match words.last() {
            Some(last) if places == 0 && is_in(IDENTIFIERS, last) => Self::Identifier,
            _ if words.iter().any(|word| is_in(RATIOS, word)) => Self::Ratio,
            _ => Self::Quantity,
        }
    }

    /// `places` is as for [`Meaning::of`]. No digit is ever dropped.
    pub(super) fn show(self, number: Number, currency: Option<Currency>, places: u32) -> String {
        const MOST_PADDED: u32 = 4;
        match (currency, self) {
            (Some(currency), _) => currency.show_exactly(number),
            (None, Self::Identifier) => number.to_string(),
            (None, Self::Quantity) if (1..=MOST_PADDED).contains(&places) => {
                NumberFormat::amount(places.max(2)).show(number)
            }
            (None, _) => NumberFormat::GROUPED.show(number),
        }
    }
}

/// A number that stands alone in the field `name`.
pub fn figure(name: &str, number: Number, currency: Option<Currency>) -> String {
    Meaning::of(name, number.places()).show(number, currency, number.places())
}

/// `DocNumber`, `doc_number` and `Doc number` all give `doc` and `number`.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut before) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        before = letter;
    }
    spaced.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}
