//! What a cell's number format adds to the meaning of its number: a side, a currency, or the digits of a code.
//! Rounding, colours and the marks between thousands add nothing.

use std::cmp::Ordering;

use lsc_vm::{Amount, AmountNotation, Number, Side};

use super::cell::{Cell, Formatted};

/// Excel's own limit.
const LONGEST_FORMAT: usize = 255;

#[derive(Default)]
pub(super) struct NumberFormat {
    /// Those for numbers. The first whose condition holds shows a number, or else the last.
    sections: Vec<Section>,
    /// A currency, or a word that lsc does not know. Either way, amounts with different ones cannot be added.
    sign: Option<String>,
    /// Where many currencies have that sign, as with `$` and `kr`.
    locale: Option<String>,
}

/// How the currencies of one column differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mixture {
    Signs,
    Locales,
}

#[derive(Default)]
struct Section {
    tokens: Vec<Token>,
    /// A limit, and how a number may compare with it.
    condition: Option<(Number, Vec<Ordering>)>,
    locale: Option<String>,
    side: Option<Side>,
    has_minus: bool,
    /// Such as `00-00-00` or `"INV-"0000`.
    is_code: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    /// `0`, which shows a digit always.
    Zero,
    /// `#` or `?`.
    Digit,
    /// A decimal point, a percent sign, or another part of a number's notation.
    Notation,
    Literal(char),
}

impl NumberFormat {
    pub(super) fn parse(format: &str) -> Self {
        let mut sections = if format.len() > 4 * LONGEST_FORMAT { Vec::new() } else { sections(format) };
        sections.truncate(3);
        sections.pop_if(|last| format.ends_with(";@") && last.tokens == [Token::Notation]);
        let defaults = [&[Ordering::Greater, Ordering::Equal][..], &[Ordering::Less]];
        for (section, orderings) in sections.iter_mut().zip(defaults) {
            section.condition.get_or_insert((Number::ZERO, orderings.into()));
        }
        sections.iter_mut().for_each(Section::interpret);
        let Some(first) = sections.first() else { return Self::default() };
        let sign = first.sign();
        let is_shared =
            |sign: &String| sign != "€" && !(sign.len() == 3 && sign.bytes().all(|b| b.is_ascii_uppercase()));
        let locale = first.locale.clone().filter(|_| sign.as_ref().is_some_and(is_shared));
        Self { sections, sign, locale }
    }

    /// Its sign, and its locale where that matters.
    pub(super) fn currency(&self) -> Option<(&str, Option<&str>)> {
        Some((self.sign.as_deref()?, self.locale.as_deref()))
    }

    fn section(&self, number: Number) -> Option<&Section> {
        let holds = |(limit, orderings): &(Number, Vec<Ordering>)| orderings.contains(&number.cmp(limit));
        let (last, others) = self.sections.split_last()?;
        others.iter().find(|section| section.condition.as_ref().is_some_and(holds)).or(Some(last))
    }

    /// A currency is kept only where its column has others, so that elsewhere the cell's text is a plain number.
    pub(super) fn cell(&self, number: Number, mixture: Option<Mixture>) -> Cell<'static> {
        let formatted = |number, text, currency, side, is_signed| {
            Cell::Formatted(Box::new(Formatted { number, text, currency, side, is_signed }))
        };
        if mixture.is_none() && !self.sections.iter().any(|own| own.is_code || own.has_minus || own.side.is_some()) {
            return Cell::number(number);
        }
        let Some(positive) = self.section(number.abs()) else { return Cell::number(number) };
        let negative = self.section(-number.abs()).filter(|negative| !std::ptr::eq(*negative, positive));
        if positive.is_code && number.is_whole() && !number.is_negative() {
            return formatted(number, show_code(&positive.tokens, &number.to_string()), None, None, true);
        }
        let number = match negative {
            None if positive.has_minus => -number,
            Some(negative) if positive.has_minus && negative.has_minus => -number.abs(),
            // A format that swaps the two signs is only a view: the stored signs tell the amounts apart.
            _ => number,
        };
        let currency = match (self.currency(), mixture) {
            (Some((sign, Some(locale))), Some(Mixture::Locales)) => Some(format!("{sign} (locale {locale})")),
            (Some((sign, _)), Some(_)) => Some(sign.into()),
            _ => None,
        };
        let sides = [positive.side, negative.and_then(|negative| negative.side)];
        let side = match sides {
            _ if number.is_zero() => None,
            [_, Some(side)] if number.is_negative() => Some(side),
            [side, _] => side,
        };
        if currency.is_none() && side.is_none() {
            return Cell::number(number);
        }
        // With a side for each sign, the stored number already tells them apart.
        let is_signed = side.is_none() || matches!(sides, [one, Some(other)] if one != Some(other));
        let mark = match side.filter(|_| !is_signed) {
            Some(Side::Debit) => " DR",
            Some(Side::Credit) => " CR",
            None => "",
        };
        let sign = currency.as_deref().unwrap_or_default();
        let space = if sign.ends_with(|c: char| c.is_alphabetic() || c == ')') { " " } else { "" };
        formatted(number, format!("{sign}{space}{number}{mark}"), currency, side, is_signed)
    }
}

impl Section {
    fn interpret(&mut self) {
        let (tokens, shown) = (&self.tokens, with_one(&self.tokens));
        let amount = Amount::read(shown.trim(), AmountNotation::Point);
        let zeros = tokens.iter().filter(|token| **token == Token::Zero).count();
        let has_prefix = matches!(tokens.first(), Some(Token::Literal(letter)) if letter.is_alphabetic());
        let is_amount = amount.is_some_and(|amount| amount.side.is_some() || amount.currency.is_some());
        // `"R"0000` is a reference, whatever R may stand for.
        let is_padded = zeros > 1 && !tokens.contains(&Token::Digit);
        let has_inner_dash = tokens.windows(3).any(|three| {
            matches!(three, [Token::Zero | Token::Digit, Token::Literal('-' | '/'), Token::Zero | Token::Digit])
        });
        self.is_code = !tokens.contains(&Token::Notation)
            && (is_padded || has_inner_dash || has_prefix && zeros > 0 && !is_amount);
        if !self.is_code {
            let unsigned = shown.replace(['(', ')', '-'], " ");
            self.side = Amount::read(unsigned.trim(), AmountNotation::Point).and_then(|amount| amount.side);
            self.has_minus = amount.is_some_and(|amount| amount.number.is_negative());
        }
    }

    fn sign(&self) -> Option<String> {
        if self.is_code || !self.tokens.iter().any(|token| matches!(token, Token::Zero | Token::Digit)) {
            return None;
        }
        let shown = with_one(&self.tokens).replace(['(', ')', '-', '+'], " ");
        match Amount::read(shown.trim(), AmountNotation::Point) {
            Some(amount) => amount.currency.map(String::from),
            None => Some(shown.replacen('1', "", 1).trim().trim_end_matches('.').into()),
        }
    }
}

/// Such as `<0` or `>=1000`.
fn condition(text: &str) -> Option<(Number, Vec<Ordering>)> {
    let limit = text.trim_start_matches(['<', '=', '>']);
    let signs = [('<', Ordering::Less), ('=', Ordering::Equal), ('>', Ordering::Greater)];
    let orderings = signs.into_iter().filter(|(sign, _)| text.contains(*sign)).map(|(_, ordering)| ordering);
    Some((Number::parse(limit.trim()).ok()?, orderings.collect()))
}

/// Unless they have conditions, they are for positive numbers, negative numbers, zero and text.
fn sections(format: &str) -> Vec<Section> {
    let (mut sections, mut section) = (Vec::new(), Section::default());
    let mut rest = format.chars();
    while let Some(character) = rest.next() {
        let tokens = &mut section.tokens;
        match character {
            ';' => sections.push(std::mem::take(&mut section)),
            '"' => tokens.extend(rest.by_ref().take_while(|c| *c != '"').map(Token::Literal)),
            '\\' => tokens.extend(rest.next().map(Token::Literal)),
            // These pad with the next character.
            '_' | '*' => drop(rest.next()),
            // A colour, a condition, or a currency and its locale, as in `[$€-407]`.
            '[' => {
                let inside: String = rest.by_ref().take_while(|c| *c != ']').collect();
                if let Some(currency) = inside.strip_prefix('$') {
                    let (sign, locale) = currency.split_once('-').unwrap_or((currency, ""));
                    tokens.extend(sign.chars().map(Token::Literal));
                    let locale = locale.trim_start_matches('0').to_uppercase();
                    section.locale = (!sign.is_empty() && !locale.is_empty()).then_some(locale);
                } else if inside.starts_with(['<', '=', '>']) {
                    section.condition = condition(&inside);
                }
            }
            '0' => tokens.push(Token::Zero),
            '#' | '?' => tokens.push(Token::Digit),
            '.' | ',' | '%' | '/' | '@' => tokens.push(Token::Notation),
            'E' | 'e' if rest.as_str().starts_with(['+', '-']) => {
                rest.next();
                tokens.push(Token::Notation);
            }
            'G' if let Some(after) = rest.as_str().strip_prefix("eneral") => {
                rest = after.chars();
                tokens.push(Token::Notation);
            }
            _ => tokens.push(Token::Literal(character)),
        }
    }
    sections.push(section);
    sections
}

/// How the section shows the number 1, but for its decimals.
fn with_one(section: &[Token]) -> String {
    let literal = |token: &Token| if let Token::Literal(character) = token { Some(*character) } else { None };
    let before: String = section.iter().map_while(literal).collect();
    let after: Vec<char> = section.iter().rev().map_while(literal).collect();
    before.chars().chain(['1']).chain(after.into_iter().rev()).collect()
}

/// Digits fill the places from the right, and the first place takes all that are left.
fn show_code(code: &[Token], digits: &str) -> String {
    let first_place = code.iter().position(|token| !matches!(token, Token::Literal(_)));
    let (mut digits, mut reversed) = (digits.chars().rev(), Vec::new());
    for (position, token) in code.iter().enumerate().rev() {
        match token {
            Token::Literal(character) => reversed.push(*character),
            Token::Zero => reversed.push(digits.next().unwrap_or('0')),
            Token::Digit | Token::Notation => reversed.extend(digits.next()),
        }
        if Some(position) == first_place {
            reversed.extend(digits.by_ref());
        }
    }
    reversed.into_iter().rev().collect::<String>().trim().into()
}
