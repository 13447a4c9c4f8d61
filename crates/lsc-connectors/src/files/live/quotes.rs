//! The values of a delimited file that start with a quote.
//!
//! By the CSV standard a stray quote is read up to the next one, rows and all. So a value that breaks the standard is
//! mended only within its own line, and is otherwise refused.

use std::borrow::Cow;

pub(super) const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// The value, and the text after it. `value` follows the opening quote. `None` if nothing closes it.
pub(super) fn read(value: &str, separator: char) -> Option<(Cow<'_, str>, &str)> {
    let Some(end) = closing_quote(value).filter(|end| ends_value(&value[end + 1..], separator)) else {
        return undoubled(value, separator).map(|(inner, after)| (inner.into(), after));
    };
    let (inner, after) = (&value[..end], &value[end + 1..]);
    Some(match memchr::memchr2(b'"', b'\r', inner.as_bytes()) {
        None => (inner.into(), after),
        Some(_) => (inner.replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n").into(), after),
    })
}

pub(super) fn ends_value(rest: &str, separator: char) -> bool {
    rest.trim_start_matches(' ').chars().next().is_none_or(|next| next == separator || LINE_ENDS.contains(&next))
}

fn closing_quote(value: &str) -> Option<usize> {
    let mut quotes = memchr::memchr_iter(b'"', value.as_bytes()).peekable();
    loop {
        let at = quotes.next()?;
        if quotes.next_if_eq(&(at + 1)).is_none() {
            return Some(at);
        }
    }
}

/// A quote on its own is a ditto mark, and starts no value, if its line then has the usual width, and so has the
/// line of the next quote, which must not be one that only closes a value.
pub(super) fn are_lone_quotes_values(text: &str, separator: char, usual: usize) -> bool {
    let width = |line: &str| {
        let (mut count, mut is_open) = (0, false);
        for piece in line.split(separator) {
            count += usize::from(!is_open);
            let is_lone = !is_open && piece.trim() == "\"";
            is_open ^=
                !is_lone && (is_open || piece.trim_start().starts_with('"')) && piece.matches('"').count() % 2 == 1;
        }
        (!is_open).then_some(count)
    };
    let (line, below) = text.split_once(LINE_ENDS).unwrap_or((text, ""));
    let fits_next = |at: usize| {
        let start = below[..at].rfind(LINE_ENDS).map_or(0, |end| end + 1);
        let starts_value = below[start..at].rsplit(separator).next().is_some_and(|before| before.trim().is_empty());
        starts_value && below[start..].split(LINE_ENDS).next().and_then(width) == Some(usual)
    };
    width(line) == Some(usual) && below.find('"').is_none_or(fits_next)
}

/// A value with quotes inside that are not doubled, and the text after it. `value` follows the opening quote.
fn undoubled(value: &str, separator: char) -> Option<(String, &str)> {
    /// Bounds the search, which starts again for each value of the line.
    const LONGEST: usize = 4_096;
    let line = value[..value.floor_char_boundary(LONGEST)].split(LINE_ENDS).next()?;
    let mut fallback = None;
    for (inner_quotes, (at, _)) in line.match_indices('"').enumerate() {
        let after = &value[at + 1..];
        if !ends_value(after, separator) {
            if line[..at].ends_with(separator) {
                break;
            }
            continue;
        }
        // In `"He said "no", and left"` the first quote before a separator closes only the inner pair.
        let next_is_quoted = after.strip_prefix(separator).is_some_and(|next| next.starts_with('"'));
        if inner_quotes % 2 == 0 || next_is_quoted {
            fallback = Some(at);
            break;
        }
        fallback = fallback.or(Some(at));
    }
    if let Some(end) = fallback {
        return Some((value[..end].replace("\\\"", "\""), &value[end + 1..]));
    }
    // As in `"Blue" Cafe`, the value only starts with a quoted word.
    let unquoted = line.split(separator).next()?;
    unquoted.contains('"').then(|| (format!("\"{unquoted}"), &value[unquoted.len()..]))
}
