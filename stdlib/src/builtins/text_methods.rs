//! The methods of a text, as Python has them.

use std::ops::Range;

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::characters::{is_ascii_space, is_digit, is_space};
use crate::ops::clamp_index;
use crate::search::{beyond_ascii, find_bytes, for_each_occurrence, spaces};
use crate::value::{count_chars, starts_char, tag};
use crate::{Fault, Heap, Result, Value};

const TEXT: Param = Param::receiver(Type::Text);
const STRIP: &[Param] = &[TEXT, Param::positional("chars", Type::Text).optional()];
const SEARCH: &[Param] = &[
    TEXT,
    Param::positional("part", Type::Any),
    Param::positional("start", Type::Number).optional(),
    Param::positional("end", Type::Number).optional(),
];

const fn signature(name: &'static str, params: &'static [Param], returns: Type, doc: &'static str) -> Signature {
    Signature { name, group: Group::TextMethods, params, returns, doc }
}

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: signature("lower", &[TEXT], Type::Text, "The text in small letters."),
        flow: Flow::Scalar,
        example: r#""GmbH".lower() == "gmbh""#,
        run: |call| change_case(call, Case::Lower),
    },
    Builtin {
        signature: signature("upper", &[TEXT], Type::Text, "The text in capitals."),
        flow: Flow::Scalar,
        example: r#""eur".upper() == "EUR""#,
        run: |call| change_case(call, Case::Upper),
    },
    Builtin {
        signature: signature(
            "strip",
            STRIP,
            Type::Text,
            "Without white space, or any of the given characters, at its ends.",
        ),
        flow: Flow::Scalar,
        example: r#"" net 30\n".strip() == "net 30""#,
        run: |call| strip(call, true, true),
    },
    Builtin {
        signature: signature("lstrip", STRIP, Type::Text, "As `strip`, at the start only."),
        flow: Flow::Scalar,
        example: r#""000420".lstrip("0") == "420""#,
        run: |call| strip(call, true, false),
    },
    Builtin {
        signature: signature("rstrip", STRIP, Type::Text, "As `strip`, at the end only."),
        flow: Flow::Scalar,
        example: r#""Ltd.,".rstrip(".,") == "Ltd""#,
        run: |call| strip(call, false, true),
    },
    Builtin {
        signature: signature(
            "startswith",
            SEARCH,
            Type::Bool,
            "Whether it starts with a text, or with one of a tuple.",
        ),
        flow: Flow::Scalar,
        example: r#""CN-104".startswith(("CN-", "CR-"))"#,
        run: |call| has_end(call, true),
    },
    Builtin {
        signature: signature("endswith", SEARCH, Type::Bool, "Whether it ends with a text, or with one of a tuple."),
        flow: Flow::Scalar,
        example: r#""ledger.csv".endswith(".csv")"#,
        run: |call| has_end(call, false),
    },
    Builtin {
        signature: signature("find", SEARCH, Type::Number, "The position at which a part first stands, or -1."),
        flow: Flow::Scalar,
        example: r#""4000:Sales".find(":") == 4"#,
        run: find,
    },
    Builtin {
        signature: signature(
            "split",
            &[TEXT, Param::new("sep", Type::Text).optional(), Param::new("maxsplit", Type::Number).optional()],
            Type::List,
            "The parts between separators, or without one the words. `maxsplit` is the most cuts to make.",
        ),
        flow: Flow::Scalars,
        example: r#""Travel:Air:EU".split(":", 1) == ["Travel", "Air:EU"]"#,
        run: split,
    },
    Builtin {
        signature: signature(
            "join",
            &[TEXT, Param::positional("items", Type::Items)],
            Type::Text,
            "The items, which must be texts, with this text between them.",
        ),
        flow: Flow::Scalar,
        example: r#"" / ".join(["EU", "North"]) == "EU / North""#,
        run: join,
    },
    Builtin {
        signature: signature(
            "replace",
            &[
                TEXT,
                Param::positional("old", Type::Text),
                Param::positional("new", Type::Text),
                Param::positional("count", Type::Number).optional(),
            ],
            Type::Text,
            "With each `old` replaced by `new`, or only the first `count` of them.",
        ),
        flow: Flow::Scalar,
        example: r#""DE89 3704 00".replace(" ", "") == "DE89370400""#,
        run: replace,
    },
    Builtin {
        signature: signature("isdigit", &[TEXT], Type::Bool, "Whether it is not empty and has only digits."),
        flow: Flow::Scalar,
        example: r#""0420".isdigit() and not "4.20".isdigit()"#,
        run: |call| {
            let text = call.scanned_text(0)?;
            let bytes = call.heap.bytes(&text);
            let digits =
                if text.is_ascii() { bytes.iter().all(u8::is_ascii_digit) } else { bytes.chars().all(is_digit) };
            Ok(Value::bool(digits && !bytes.is_empty()))
        },
    },
];

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Lower,
    Upper,
}

#[inline(always)]
fn change_case(call: &mut Call<'_>, case: Case) -> Result<Value> {
    let text = call.text(0)?;
    let ascii =
        move |byte: &u8| if case == Case::Lower { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() };
    if text.is_short_text() && text.is_ascii() {
        let changed = text.packed_text().to_le_bytes().map(|byte| ascii(&byte));
        return Ok(Value::from_packed_text(u128::from_le_bytes(changed), text.text_bytes()));
    }
    call.heap.reserve(text.text_bytes())?;
    call.heap.build_text(|heap, out| {
        let bytes = heap.bytes(&text);
        // Blocks of a fixed size compile to SIMD instructions.
        let (blocks, rest) = bytes.as_chunks::<16>();
        blocks.iter().for_each(|block| out.extend_from_slice(&block.map(|byte| ascii(&byte))));
        let last = heap.short_substring(text, bytes.len() - rest.len(), rest.len()).packed_text().to_le_bytes();
        out.extend_from_slice(&last.map(|byte| ascii(&byte)));
        out.truncate(bytes.len());
        if !text.is_ascii() && !change_accented_letters(bytes, case, out) {
            let text = heap.str(&text);
            *out = if case == Case::Lower { text.to_lowercase() } else { text.to_uppercase() }.into_bytes();
        }
        Ok(())
    })
}

/// Changes the letters of Latin-1 in `out`, where they stand. False if another character has to change too.
fn change_accented_letters(utf8: &[u8], case: Case, out: &mut [u8]) -> bool {
    beyond_ascii(utf8).all(|offset| match (&utf8[offset..], case) {
        ([0xC3, 0x80..=0x96 | 0x98..=0x9E, ..], Case::Lower) | ([0xC3, 0xA0..=0xB6 | 0xB8..=0xBE, ..], Case::Upper) => {
            out[offset + 1] ^= 0x20;
            true
        }
        // The other letters, and punctuation and currency signs such as `–` and `€`.
        ([0xC3, ..], Case::Lower) | ([0xC3, 0x80..=0x9E, ..], Case::Upper) | ([0xE2, 0x80..=0x83, ..], _) => true,
        (rest, _) => bstr::decode_utf8(rest).0.is_some_and(|character| match case {
            Case::Lower => character.to_lowercase().eq([character]),
            Case::Upper => character.to_uppercase().eq([character]),
        }),
    })
}

impl Heap {
    /// A text's bytes without the white space at its ends.
    #[inline]
    pub(super) fn trimmed<'a>(&'a self, text: &'a Value) -> &'a [u8] {
        &self.bytes(text)[self.kept_between(*text, (true, true), is_ascii_space, is_space)]
    }

    /// What is left of a text when the characters to drop are gone from its start, its end or both.
    #[inline(always)]
    fn kept_between(
        &self,
        text: Value,
        (at_start, at_end): (bool, bool),
        drops_byte: impl Fn(u8) -> bool,
        drops: impl Fn(char) -> bool,
    ) -> Range<usize> {
        let whole = self.bytes(&text);
        let is_dropped = |byte: &&u8| byte.is_ascii() && drops_byte(**byte);
        let start = if at_start { whole.iter().take_while(is_dropped).count() } else { 0 };
        let end = whole.len() - if at_end { whole[start..].iter().rev().take_while(is_dropped).count() } else { 0 };
        let kept = &whole[start..end];
        if kept.first().is_none_or(u8::is_ascii) && kept.last().is_none_or(u8::is_ascii) {
            return start..end;
        }
        let rest = if at_start { whole.trim_start_with(&drops) } else { whole };
        let start = whole.len() - rest.len();
        start..start + if at_end { rest.trim_end_with(&drops).len() } else { rest.len() }
    }
}

#[inline(always)]
fn strip(call: &mut Call<'_>, at_start: bool, at_end: bool) -> Result<Value> {
    let text = call.scanned_text(0)?;
    let heap = &*call.heap;
    let kept = if call.has(1) {
        let chars = call.scanned_text(1)?;
        // Each character that is dropped is looked for among all of `chars`.
        heap.meter.charge_text(text.text_bytes() * (chars.text_bytes() / 64))?;
        let dropped = heap.bytes(&chars);
        let drops = |character: char| find_bytes(dropped, character.encode_utf8(&mut [0; 4]).as_bytes()).is_some();
        heap.kept_between(text, (at_start, at_end), |byte| find_bytes(dropped, &[byte]).is_some(), drops)
    } else {
        heap.kept_between(text, (at_start, at_end), is_ascii_space, is_space)
    };
    call.heap.substring(text, kept)
}

/// The characters between `start` and `end`, as a position and a range of bytes. `None` if they are the wrong way round.
#[inline(always)]
fn window(call: &Call<'_>, text: Value) -> Result<Option<(usize, Range<usize>)>> {
    if call.arguments.len() <= 2 { Ok(Some((0, 0..text.text_bytes()))) } else { bounded_window(call, text) }
}

fn bounded_window(call: &Call<'_>, text: Value) -> Result<Option<(usize, Range<usize>)>> {
    let bound = |slot, default| if call.has(slot) { call.whole(slot) } else { Ok(default) };
    let (start, length) = (bound(2, 0)?, text.text_chars());
    let (first, end) = (clamp_index(start, length), clamp_index(bound(3, i64::MAX)?, length));
    Ok((start <= length as i64 && first <= end).then(|| (first, call.heap.byte_range(text, first..end))))
}

#[inline(always)]
fn has_end(call: &mut Call<'_>, at_start: bool) -> Result<Value> {
    let (text, part, heap) = (call.text(0)?, call.any(1), &*call.heap);
    let searched = window(call, text)?;
    let parts = if part.tag() == tag::TUPLE { heap.items(part) } else { std::slice::from_ref(&part) };
    for part in parts {
        if !part.is_text() {
            return Err(call.unfit(1, "a text or a tuple of texts"));
        }
        heap.meter.charge_text(part.text_bytes() + 1)?;
        if let Some((_, Range { start, end })) = searched
            && part.text_bytes() <= end - start
            && heap.has_part_at(text, if at_start { start } else { end - part.text_bytes() }, *part)
        {
            return Ok(Value::bool(true));
        }
    }
    Ok(Value::bool(false))
}

fn find(call: &mut Call<'_>) -> Result<Value> {
    let (text, part) = (call.text(0)?, call.text(1)?);
    let Some((first, range)) = window(call, text)? else { return Ok(Value::int(-1)) };
    let searched = &call.heap.bytes(&text)[range];
    let found = find_bytes(searched, call.heap.bytes(&part));
    call.heap.meter.charge_text(found.map_or(searched.len(), |offset| offset + part.text_bytes()))?;
    let position = |offset| first + if text.is_ascii() { offset } else { count_chars(&searched[..offset]) };
    Ok(found.map_or(Value::int(-1), |offset| Value::count(position(offset))))
}

/// A negative count means no limit.
#[inline(always)]
fn most_times(call: &Call<'_>, slot: usize) -> Result<usize> {
    Ok(usize::try_from(call.whole_or(slot, -1)?).unwrap_or(usize::MAX))
}

type Ranges = SmallVec<[Range<usize>; 16]>;

fn split(call: &mut Call<'_>) -> Result<Value> {
    let text = call.scanned_text(0)?;
    let cuts = most_times(call, 2)?.min(call.heap.sizes.list_items);
    let heap = &*call.heap;
    let bytes = heap.bytes(&text);
    let (mut ranges, mut start) = (Ranges::new(), 0);
    if call.has(1) {
        let separator = call.text(1)?;
        if separator.text_bytes() == 0 {
            return Err(Fault::mistake("split() cannot cut at an empty text.")
                .with_help("For its characters, write list(text)."));
        }
        for_each_occurrence(bytes, heap.bytes(&separator), cuts, |found| {
            ranges.push(start..found);
            start = found + separator.text_bytes();
        });
        ranges.push(start..bytes.len());
    } else {
        for space in spaces(bytes) {
            if space.start > start {
                if ranges.len() == cuts {
                    break;
                }
                ranges.push(start..space.start);
            }
            start = space.end;
        }
        if start < bytes.len() {
            ranges.push(start..bytes.len());
        }
    }
    heap.make_room_for_list(ranges.len())?;
    heap.meter.charge_items(ranges.len())?;
    let list = call.heap.list_with_room(ranges.len());
    call.heap.with_items(list, |heap, parts| {
        for range in &ranges {
            parts.push(heap.substring(text, range.clone())?);
        }
        Ok(list)
    })
}

fn join(call: &mut Call<'_>) -> Result<Value> {
    let (separator, items) = (call.text(0)?, call.items(1)?);
    call.heap.with_items(items, |heap, texts| heap.join(separator, texts))?.ok_or_else(|| {
        let item = call.heap.read_items(items).find(|item| !item.is_text()).unwrap_or(Value::NONE);
        Fault::mistake(format!("join() needs texts, but one item is {}.", call.heap.describe(item)))
            .with_help("Turn each into text first: [str(item) for item in items].")
    })
}

fn replace(call: &mut Call<'_>) -> Result<Value> {
    const UNCOUNTED_BYTES: usize = 4_096;
    let (text, old, new, most) = (call.scanned_text(0)?, call.text(1)?, call.text(2)?, most_times(call, 3)?);
    let heap = &*call.heap;
    let Some(first) = find_bytes(heap.bytes(&text), heap.bytes(&old)) else { return Ok(text) };
    call.heap.build_text(|heap, out| {
        let (bytes, part) = (heap.bytes(&text), heap.bytes(&old));
        // Counting first refuses a result that is too long before memory is taken for it.
        if new.text_bytes() > old.text_bytes() && text.text_bytes() * new.text_bytes() > UNCOUNTED_BYTES {
            let mut count = 0;
            for_each_place(&bytes[first..], part, most, |_| count += 1);
            let size = |of: fn(Value) -> usize| of(text) + count * of(new) - count * of(old);
            heap.make_room_for_text(size(Value::text_bytes), size(Value::text_chars))?;
        }
        let mut copied = 0;
        for_each_place(&bytes[first..], part, most, |offset| {
            heap.write_part(text, copied..first + offset, out);
            heap.write_text(new, out);
            copied = first + offset + part.len();
        });
        heap.write_part(text, copied..bytes.len(), out);
        Ok(())
    })
}

/// An empty part stands before each character, and at the end.
#[inline(always)]
fn for_each_place(text: &[u8], part: &[u8], most: usize, visit: impl FnMut(usize)) {
    if part.is_empty() {
        let gaps = (0..=text.len()).filter(|offset| text.get(*offset).is_none_or(|byte| starts_char(*byte)));
        gaps.take(most).for_each(visit);
    } else {
        for_each_occurrence(text, part, most, visit);
    }
}
