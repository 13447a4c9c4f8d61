//! The one reader of amounts as people and their programs write them, for `to_number`, inputs and files.

use crate::Number;
use crate::currency::{self, Currency};

/// Which ways of writing an amount are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AmountNotation {
    /// What `to_number` accepts: one of `$ € £ ¥` in front, commas between thousands, and a sign.
    Strict,
    /// Any notation found in exported files, with a decimal point.
    Point,
    /// Any notation found in exported files, with a decimal comma.
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount<'a> {
    pub number: Number,
    /// The sign or code that was dropped, as it was written but for a final dot.
    pub currency: Option<&'a str>,
    /// From a mark such as `DR`. The number is then not negative: banks and ledgers give the sides opposite signs.
    pub side: Option<Side>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Debit,
    Credit,
}

/// What stands before and after the digits.
#[derive(Default)]
struct Affixes<'a> {
    sign: Option<Sign>,
    is_percent: bool,
    currency: Option<&'a str>,
    side: Option<Side>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Plus,
    Minus,
    OpenBracket,
    Brackets,
}

/// Room for a whole part and a fraction of the most digits that a number has.
const LONGEST: usize = 64;
const DASHES: [char; 5] = ['-', '\u{2212}', '\u{2013}', '\u{2014}', '\u{2011}'];
const GROUP_MARKS: [char; 8] = [',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{2009}', '\u{202f}'];
const DEBIT_MARKS: [&str; 7] = ["DR", "D", "DB", "OD", "debit", "S", "Soll"];
const CREDIT_MARKS: [&str; 5] = ["CR", "C", "credit", "H", "Haben"];

impl<'a> Amount<'a> {
    /// The text has no spaces around it.
    #[inline]
    pub fn read(text: &'a str, notation: AmountNotation) -> Option<Self> {
        let plain = Number::parse_plain(text).filter(|_| notation != AmountNotation::Comma);
        plain.map(|number| Self { number, currency: None, side: None }).or_else(|| Self::read_marked(text, notation))
    }

    fn read_marked(text: &'a str, notation: AmountNotation) -> Option<Self> {
        let (before, digits, after) = split(text, notation);
        let mut affixes = Affixes::default();
        affixes.read(before, true, notation)?;
        affixes.read(after, false, notation)?;
        let Affixes { sign, is_percent, currency, side } = affixes;
        let mut number = match digits {
            // Excel's accounting format writes zero as a dash.
            "" if notation != AmountNotation::Strict && sign == Some(Sign::Minus) => Number::ZERO,
            _ => number_of(digits, notation)?,
        };
        // Where euros are spent, a point often stands between thousands.
        if notation == AmountNotation::Strict && currency == Some("€") && is_one_group(digits, '.') {
            return None;
        }
        if is_percent {
            number = number.times(Number::new(1, 2).ok()?).ok()?;
        }
        match (sign, side) {
            (None | Some(Sign::Plus), _) => Some(Self { number, currency, side }),
            (Some(Sign::Minus | Sign::Brackets), None) => Some(Self { number: -number, currency, side }),
            _ => None,
        }
    }

    /// Reads a typed amount as `float` or `to_number` would. It refuses `1,200`, which means 1.2 in many countries.
    pub(crate) fn read_typed(text: &'a str) -> Option<Self> {
        let plain = Number::parse(text).ok().map(|number| Self { number, currency: None, side: None });
        let is_ambiguous = || is_one_group(split(text, AmountNotation::Strict).1, ',');
        plain.or_else(|| Self::read(text, AmountNotation::Strict).filter(|_| !is_ambiguous()))
    }
}

impl AmountNotation {
    fn decimal_mark(self) -> char {
        if self == Self::Comma { ',' } else { '.' }
    }
}

/// What stands before the digits, the digits with their marks, and what stands after them.
fn split(text: &str, notation: AmountNotation) -> (&str, &str, &str) {
    let mark = notation.decimal_mark();
    let is_digit = |byte: u8| byte.is_ascii_digit();
    let (Some(mut start), Some(last)) = (text.bytes().position(is_digit), text.bytes().rposition(is_digit)) else {
        return (text, "", "");
    };
    // The dot of `Rs.500` belongs to the currency, but a code such as `USD` has no dot.
    let is_abbreviation = |before: &str| {
        let word = &before[before.trim_end_matches(char::is_alphabetic).len()..];
        mark == '.' && !word.is_empty() && Currency::parse(word).is_err()
    };
    if text[..start].strip_suffix(mark).is_some_and(|before| !is_abbreviation(before)) {
        start -= 1;
    }
    let (before, digits, after) = (&text[..start], &text[start..=last], &text[last + 1..]);
    match after.strip_prefix(mark) {
        // In `120.-` the dash stands for no cents.
        Some(rest) if !digits.contains(mark) => {
            let dashes = rest.len() - rest.trim_start_matches(DASHES).len();
            let is_allowed = notation != AmountNotation::Strict || dashes == 1;
            (before, &text[start..=last + 1], if is_allowed { &rest[dashes..] } else { rest })
        }
        _ => (before, digits, after),
    }
}

impl<'a> Affixes<'a> {
    #[inline]
    fn read(&mut self, mut text: &'a str, is_before: bool, notation: AmountNotation) -> Option<()> {
        let is_lenient = notation != AmountNotation::Strict;
        while let Some(first) = text.chars().next() {
            let mut rest = &text[first.len_utf8()..];
            match (first, self.sign) {
                ('-' | '\u{2212}', None) if is_before || first == '-' => self.sign = Some(Sign::Minus),
                ('+', None) if is_before || is_lenient => self.sign = Some(Sign::Plus),
                ('(', None) if is_before => self.sign = Some(Sign::OpenBracket),
                (')', Some(Sign::OpenBracket)) if !is_before => self.sign = Some(Sign::Brackets),
                ('$' | '€' | '£' | '¥', _) if !is_lenient && is_before && self.currency.is_none() => {
                    self.currency = Some(&text[..first.len_utf8()]);
                    rest = rest.strip_prefix([' ', '\u{a0}', '\u{202f}']).unwrap_or(rest);
                }
                _ if !is_lenient => return None,
                (dash, None) if DASHES.contains(&dash) => self.sign = Some(Sign::Minus),
                ('%', _) if !is_before && !self.is_percent => self.is_percent = true,
                // Exports put this in front of a minus, so that a spreadsheet does not see a formula.
                ('\'', None) if is_before => {}
                (blank, _) if is_blank(blank) => {}
                _ => {
                    let end = text.find(|c| is_blank(c) || DASHES.contains(&c) || "+()%".contains(c));
                    let word;
                    (word, rest) = text.split_at(end.unwrap_or(text.len()));
                    self.read_word(word.strip_suffix('.').unwrap_or(word), is_before)?;
                }
            }
            text = rest;
        }
        Some(())
    }

    fn read_word(&mut self, word: &'a str, is_before: bool) -> Option<()> {
        let is_among = |marks: &[&str]| marks.iter().any(|mark| mark.eq_ignore_ascii_case(word));
        if is_among(&DEBIT_MARKS) || is_among(&CREDIT_MARKS) {
            let side = if is_among(&DEBIT_MARKS) { Side::Debit } else { Side::Credit };
            return self.side.replace(side).is_none().then_some(());
        }
        // After the digits, one letter is more often a factor, as in `5K`, than a currency.
        if !currency::is_sign_or_code(word) || !is_before && word.len() == 1 && word != "$" {
            return None;
        }
        self.currency = match self.currency {
            None => Some(word),
            // In `$5 CAD` the code says which dollar it is.
            Some(first) => match (Currency::parse(first), Currency::parse(word)) {
                (Ok(_), Err(_)) => Some(first),
                (Err(_), Ok(_)) => Some(word),
                _ => return None,
            },
        };
        Some(())
    }
}

/// A space, or a mark of writing direction.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}')
}

/// Groups must be those of thousands or, in an export, of India's lakhs.
fn number_of(digits: &str, notation: AmountNotation) -> Option<Number> {
    let (mark, is_strict) = (notation.decimal_mark(), notation == AmountNotation::Strict);
    let (mut plain, mut length) = ([0; LONGEST], 0);
    // The mark between groups, the size of those in the middle, and where the present group starts.
    let (mut between, mut middle, mut start) = (None, None, 0);
    let mut whole = None;
    for character in digits.chars() {
        let byte = match character {
            '0'..='9' => character as u8,
            _ if character == mark && whole.replace(length).is_none() => b'.',
            'e' | 'E' | '+' | '-' if !is_strict && between.is_none() => character as u8,
            _ if whole.is_none() && (character == ',' || !is_strict && GROUP_MARKS.contains(&character)) => {
                let size = length - start;
                let fits = match between.replace(character) {
                    None => (1..=3).contains(&size) && plain[0] != b'0' && plain[..size].iter().all(u8::is_ascii_digit),
                    Some(earlier) => {
                        earlier == character
                            && *middle.get_or_insert(size) == size
                            && (size == 3 || size == 2 && !is_strict)
                    }
                };
                start = fits.then_some(length)?;
                continue;
            }
            _ => return None,
        };
        // Digits this far into a fraction cannot change how it is rounded.
        if length == LONGEST && whole.is_some() && is_strict {
            continue;
        }
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    let has_last_group = between.is_none() || whole.unwrap_or(length) - start == 3;
    Number::parse(&plain[..length]).ok().filter(|_| has_last_group)
}

/// Such as `1.200`, whose mark could stand before decimals or between thousands.
fn is_one_group(digits: &str, mark: char) -> bool {
    digits
        .split_once(mark)
        .is_some_and(|(first, rest)| (1..=3).contains(&first.len()) && !first.starts_with('0') && rest.len() == 3)
}
