//! The methods of a text, as Python has them.

use std::ops::Range;

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::characters::{is_ascii_space, is_digit, is_space};
use crate::ops::clamp_index;
use crate::search::{Occurrences, find_bytes};
use crate::value::count_chars;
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
        run: |call| change_case(call, u8::to_ascii_lowercase, str::to_lowercase),
    },
    Builtin {
        signature: signature("upper", &[TEXT], Type::Text, "The text in capitals."),
        flow: Flow::Scalar,
        example: r#""eur".upper() == "EUR""#,
        run: |call| change_case(call, u8::to_ascii_uppercase, str::to_uppercase),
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
        run: |call| has_end(call, <[u8]>::starts_with),
    },
    Builtin {
        signature: signature("endswith", SEARCH, Type::Bool, "Whether it ends with a text, or with one of a tuple."),
        flow: Flow::Scalar,
        example: r#""ledger.csv".endswith(".csv")"#,
        run: |call| has_end(call, <[u8]>::ends_with),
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

#[inline]
fn change_case(call: &mut Call<'_>, ascii: impl Fn(&u8) -> u8, any: fn(&str) -> String) -> Result<Value> {
    let text = call.text(0)?;
    if text.is_short_text() && text.is_ascii() {
        let changed = text.packed_text().to_le_bytes().map(|byte| ascii(&byte));
        return Ok(Value::from_packed_text(u128::from_le_bytes(changed), text.text_bytes()));
    }
    call.heap.reserve(text.text_bytes())?;
    call.heap.build_text(|heap, out| {
        if text.is_ascii() {
            out.extend(heap.bytes(&text).iter().map(ascii));
        } else {
            out.extend_from_slice(any(heap.str(&text)).as_bytes());
        }
        Ok(())
    })
}

impl Heap {
    /// A text's bytes without the white space at its ends.
    pub(super) fn trimmed<'a>(&'a self, text: &'a Value) -> &'a [u8] {
        &self.bytes(text)[self.kept_between(*text, (true, true), is_ascii_space, is_space)]
    }

    /// What is left of a text when the characters to drop are gone from its start, its end or both.
    #[inline]
    fn kept_between(
        &self,
        text: Value,
        (at_start, at_end): (bool, bool),
        drops_byte: impl Fn(u8) -> bool,
        drops: impl Fn(char) -> bool,
    ) -> Range<usize> {
        if text.is_ascii() {
            let bytes = self.bytes(&text);
            let start = if at_start { bytes.iter().take_while(|byte| drops_byte(**byte)).count() } else { 0 };
            let dropped =
                if at_end { bytes[start..].iter().rev().take_while(|byte| drops_byte(**byte)).count() } else { 0 };
            return start..bytes.len() - dropped;
        }
        let whole = self.bytes(&text);
        let rest = if at_start { whole.trim_start_with(&drops) } else { whole };
        let start = whole.len() - rest.len();
        start..start + if at_end { rest.trim_end_with(&drops).len() } else { rest.len() }
    }
}

#[inline]
fn strip(call: &mut Call<'_>, at_start: bool, at_end: bool) -> Result<Value> {
    let text = call.scanned_text(0)?;
    let heap = &*call.heap;
    let kept = if call.has(1) {
        let chars = call.scanned_text(1)?;
        // Each character that is dropped is looked for among all of `chars`.
        heap.meter.charge_text(text.text_bytes() * (chars.text_bytes() / 64))?;
        let dropped = heap.bytes(&chars);
        let drops = |character: char| find_bytes(dropped, character.encode_utf8(&mut [0; 4]).as_bytes()).is_some();
        heap.kept_between(text, (at_start, at_end), |byte| dropped.contains(&byte), drops)
    } else {
        heap.kept_between(text, (at_start, at_end), is_ascii_space, is_space)
    };
    call.heap.substring(text, kept)
}

/// The characters between `start` and `end`, as a position and a range of bytes. `None` if they are the wrong way round.
#[inline]
fn window(call: &Call<'_>, text: Value) -> Result<Option<(usize, Range<usize>)>> {
    if call.arguments.len() <= 2 {
        return Ok(Some((0, 0..text.text_bytes())));
    }
    let bound = |slot, default| if call.has(slot) { call.whole(slot) } else { Ok(default) };
    let (start, length) = (bound(2, 0)?, text.text_chars());
    let (first, end) = (clamp_index(start, length), clamp_index(bound(3, i64::MAX)?, length));
    let bytes = || call.heap.byte_offset(text, first)..call.heap.byte_offset(text, end);
    Ok((start <= length as i64 && first <= end).then(|| (first, bytes())))
}

#[inline]
fn has_end(call: &mut Call<'_>, has: impl Fn(&[u8], &[u8]) -> bool) -> Result<Value> {
    let (text, part, heap) = (call.text(0)?, call.any(1), &*call.heap);
    let searched = window(call, text)?.map(|(_, range)| &heap.bytes(&text)[range]);
    let parts = if part.kind() == crate::Kind::Tuple { heap.items(part) } else { std::slice::from_ref(&part) };
    for part in parts {
        if !part.is_text() {
            return Err(call.unfit(1, "a text or a tuple of texts"));
        }
        heap.meter.charge_text(part.text_bytes() + 1)?;
        if searched.is_some_and(|searched| has(searched, heap.bytes(part))) {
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
fn most_times(call: &Call<'_>, slot: usize) -> Result<usize> {
    Ok(usize::try_from(call.whole_or(slot, -1)?).unwrap_or(usize::MAX))
}

type Ranges = SmallVec<[Range<usize>; 8]>;

fn split(call: &mut Call<'_>) -> Result<Value> {
    let text = call.scanned_text(0)?;
    let cuts = most_times(call, 2)?.min(call.heap.sizes.list_items);
    let heap = &*call.heap;
    let bytes = heap.bytes(&text);
    let ranges = if call.has(1) {
        let separator = call.text(1)?;
        if separator.text_bytes() == 0 {
            return Err(Fault::mistake("split() cannot cut at an empty text.")
                .with_help("For its characters, write list(text)."));
        }
        let (mut ranges, mut start) = (Ranges::new(), 0);
        for found in Occurrences::new(bytes, heap.bytes(&separator)).take(cuts) {
            ranges.push(start..found);
            start = found + separator.text_bytes();
        }
        ranges.push(start..bytes.len());
        ranges
    } else if text.is_ascii() {
        words(bytes.iter().map(|byte| is_ascii_space(*byte)).enumerate(), bytes.len(), cuts)
    } else {
        words(bytes.char_indices().map(|(offset, _, character)| (offset, is_space(character))), bytes.len(), cuts)
    };
    heap.make_room_for_list(ranges.len())?;
    heap.meter.charge_items(ranges.len())?;
    let list = call.heap.list_with_room(ranges.len());
    for range in &ranges {
        let part = call.heap.substring(text, range.clone())?;
        call.heap.push(list, part)?;
    }
    Ok(list)
}

/// `characters` gives each one's offset, and whether it is white space.
#[inline]
fn words(mut characters: impl Iterator<Item = (usize, bool)>, length: usize, cuts: usize) -> Ranges {
    let mut ranges = Ranges::new();
    while let Some((start, _)) = characters.find(|(_, space)| !space) {
        if ranges.len() == cuts {
            ranges.push(start..length);
            break;
        }
        ranges.push(start..characters.find(|(_, space)| *space).map_or(length, |(end, _)| end));
    }
    ranges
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
    let (text, old, new, most) = (call.scanned_text(0)?, call.text(1)?, call.text(2)?, most_times(call, 3)?);
    let heap = &*call.heap;
    if old.text_bytes() > 0 && find_bytes(heap.bytes(&text), heap.bytes(&old)).is_none() {
        return Ok(text);
    }
    call.heap.build_text(|heap, out| {
        let bytes = heap.bytes(&text);
        if old.text_bytes() > 0 {
            return replace_at(heap, [text, old, new], Occurrences::new(bytes, heap.bytes(&old)).take(most), out);
        }
        let gaps =
            (0..=bytes.len()).filter(|offset| bytes.get(*offset).is_none_or(|byte| crate::value::starts_char(*byte)));
        replace_at(heap, [text, old, new], gaps.take(most), out)
    })
}

#[inline]
fn replace_at(
    heap: &Heap,
    [text, old, new]: [Value; 3],
    offsets: impl Iterator<Item = usize> + Clone,
    out: &mut Vec<u8>,
) -> Result<()> {
    if new.text_bytes() > old.text_bytes() {
        let count = offsets.clone().count();
        let size = |of: fn(Value) -> usize| of(text) + count * of(new) - count * of(old);
        heap.make_room_for_text(size(Value::text_bytes), size(Value::text_chars))?;
    }
    let (bytes, mut copied) = (heap.bytes(&text), 0);
    for offset in offsets {
        out.extend_from_slice(&bytes[copied..offset]);
        heap.write_text(new, out);
        copied = offset + old.text_bytes();
    }
    out.extend_from_slice(&bytes[copied..]);
    Ok(())
}
