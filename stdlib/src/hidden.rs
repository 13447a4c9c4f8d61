//! Characters that show nothing, or that reorder the text around them, and the marks that people see in their place.

use std::borrow::Cow;

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

const MARK_START: &str = "‹U+";
const MARK_END: char = '›';

/// A tab and a line break are not hidden.
pub fn is_hidden(character: char) -> bool {
    match character {
        '\t' | '\n' | ' '..='~' => false,
        // Unicode's default ignorable code points, where they are not format characters, and the blank Braille pattern.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' | '\u{2065}' => true,
        '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{fff0}'..='\u{fff8}' => true,
        '\u{e0000}'..='\u{e0fff}' => true,
        _ => matches!(
            character.general_category(),
            GeneralCategory::Control
                | GeneralCategory::Format
                | GeneralCategory::LineSeparator
                | GeneralCategory::ParagraphSeparator
        ),
    }
}

/// Each character with whether it needs a mark. One that only shapes an emoji or a joined script does not.
pub fn classified(text: &str) -> impl Iterator<Item = (char, bool)> {
    let is_symbol = |it: char| !it.is_ascii() && it.general_category_group() == GeneralCategoryGroup::Symbol;
    let joins = |it: char| ('\u{600}'..='\u{dff}').contains(&it) && !it.is_numeric() && !is_hidden(it);
    let (mut rest, mut before) = (text.chars(), ' ');
    std::iter::from_fn(move || {
        let character = rest.next()?;
        let after = || rest.clone().next().unwrap_or(' ');
        let is_shaping = match character {
            '\r' => after() == '\n',
            '\u{fe0e}' | '\u{fe0f}' => is_symbol(before),
            '\u{200d}' if (is_symbol(before) || before == '\u{fe0f}') && is_symbol(after()) => true,
            '\u{200c}' | '\u{200d}' => joins(before) && joins(after()),
            _ => false,
        };
        before = character;
        Some((character, !is_shaping && is_hidden(character)))
    })
}

/// Such as `‹U+200B›`.
pub fn mark(character: char) -> String {
    format!("{MARK_START}{:04X}{MARK_END}", u32::from(character))
}

pub fn has_any(text: &str) -> bool {
    classified(text).any(|(_, needs_mark)| needs_mark)
}

/// The text with a mark in the place of each hidden character.
pub fn marked(text: &str) -> Cow<'_, str> {
    if !has_any(text) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for (character, needs_mark) in classified(text) {
        if needs_mark { shown += &mark(character) } else { shown.push(character) }
    }
    shown.into()
}

/// For a marked text that a person has edited: each mark that they left in it becomes its character again.
pub fn unmarked(text: &str) -> String {
    let character_of = |piece: &'_ str| {
        let code = u32::from_str_radix(piece.split_once(MARK_END)?.0, 16).ok()?;
        char::from_u32(code).filter(|character| is_hidden(*character))
    };
    let mut pieces = text.split(MARK_START);
    let mut restored = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match character_of(piece).zip(piece.split_once(MARK_END)) {
            Some((character, (_, rest))) => restored.extend(std::iter::once(character).chain(rest.chars())),
            None => restored.extend([MARK_START, piece]),
        }
    }
    restored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_hides_or_reorders_text_is_marked_and_comes_back() {
        for (text, shown) in [
            ("\u{202e}87654321", "‹U+202E›87654321"),
            ("62\u{200b}00\u{feff}\u{ad}", "62‹U+200B›00‹U+FEFF›‹U+00AD›"),
            ("Thanks\u{e0070}\u{3164}!", "Thanks‹U+E0070›‹U+3164›!"),
            ("1\u{200d}2\u{fe0f} Ив\u{200c}ан\r\0", "1‹U+200D›2‹U+FE0F› Ив‹U+200C›ан‹U+000D›‹U+0000›"),
            ("❤\u{fe0f}\u{fe0f}", "❤\u{fe0f}‹U+FE0F›"),
        ] {
            assert_eq!((&*marked(text), &*unmarked(shown)), (shown, text));
        }
    }

    #[test]
    fn ordinary_text_of_any_script_is_left_alone() {
        for text in ["März\r\n\t€ 1\u{a0}200", "می\u{200c}خواهم", "👩\u{200d}💻 ❤\u{fe0f}", "שלום", "‹U+0041› ‹U+"]
        {
            assert_eq!((&*marked(text), &*unmarked(text)), (text, text));
        }
    }
}
