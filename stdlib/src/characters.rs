//! The classes of characters, as Python draws them.

use std::ops::RangeInclusive;

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// Superscripts, circled digits and the like: digits that Unicode does not count as decimal.
const OTHER_DIGITS: &[RangeInclusive<u32>] = &[
    0xB2..=0xB3,
    0xB9..=0xB9,
    0x1369..=0x1371,
    0x19DA..=0x19DA,
    0x2070..=0x2070,
    0x2074..=0x2079,
    0x2080..=0x2089,
    0x2460..=0x2468,
    0x2474..=0x247C,
    0x2488..=0x2490,
    0x24EA..=0x24EA,
    0x24F5..=0x24FD,
    0x24FF..=0x24FF,
    0x2776..=0x277E,
    0x2780..=0x2788,
    0x278A..=0x2792,
    0x10A40..=0x10A43,
    0x10E60..=0x10E68,
    0x11052..=0x1105A,
    0x1F100..=0x1F10A,
];

#[inline]
pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1C'..='\x1F')
}

#[inline]
pub(crate) fn is_ascii_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | 0x1C..=b' ')
}

pub(crate) fn is_digit(character: char) -> bool {
    character.general_category() == GeneralCategory::DecimalNumber
        || OTHER_DIGITS.iter().any(|range| range.contains(&character.into()))
}

pub(crate) fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    !matches!(character.general_category_group(), GeneralCategoryGroup::Other | GeneralCategoryGroup::Separator)
}
