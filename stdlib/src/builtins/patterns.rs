//! Searching and rewriting text.

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::{Result, Value};

pub(super) const PATTERN: Param = Param::new("pattern", Type::Pattern);

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: Signature {
            name: "re_search",
            group: Group::Text,
            params: &[PATTERN, Param::new("text", Type::Text)],
            returns: Type::Any,
            doc: "The first group of the first match, or the whole match if the pattern has no group. \
                  None if nothing matches. The text may have up to 10,000 characters.",
        },
        flow: Flow::Scalar,
        example: r#"re_search(r"PO#(\d+)", "per PO#8841, thanks") == "8841""#,
        run: re_search,
    },
    Builtin {
        signature: Signature {
            name: "re_sub",
            group: Group::Text,
            params: &[PATTERN, Param::new("replacement", Type::Text), Param::new("text", Type::Text)],
            returns: Type::Text,
            doc: "The text with every match replaced. The replacement is taken as it is written: it names no groups.",
        },
        flow: Flow::Scalar,
        example: r#"re_sub(r"\D", "", "(020) 7946-0018") == "02079460018""#,
        run: re_sub,
    },
    Builtin {
        signature: Signature {
            name: "html_escape",
            group: Group::Text,
            params: &[Param::new("text", Type::Text)],
            returns: Type::Text,
            doc: "Text made safe to stand in HTML, between tags or in a quoted attribute.",
        },
        flow: Flow::Scalar,
        example: r#"html_escape("P&L <draft>") == "P&amp;L &lt;draft&gt;""#,
        run: html_escape,
    },
];

/// The position of the pattern in a slot among those of the script.
pub(super) fn pattern_position(call: &Call<'_>, slot: usize) -> Result<usize> {
    let position = usize::try_from(call.whole(slot)?).ok().filter(|position| *position < call.context.patterns.len());
    position.ok_or_else(|| call.unfit(slot, "a pattern"))
}

fn re_search(call: &mut Call<'_>) -> Result<Value> {
    let (position, text) = (pattern_position(call, 0)?, call.text(1)?);
    let context = &mut *call.context;
    let mut matcher = context.patterns[position].matcher(&mut context.pattern_caches[position], call.heap, text)?;
    match matcher.search(call.heap.bytes(&text), &call.heap.meter)? {
        Some(range) => call.heap.substring(text, range),
        None => Ok(Value::NONE),
    }
}

fn re_sub(call: &mut Call<'_>) -> Result<Value> {
    /// Each match starts a new search, which in a long text can be slow enough that the deadline must be checked.
    const LONG_TEXT_BYTES: usize = 256;
    let (position, replacement, text) = (pattern_position(call, 0)?, call.text(1)?, call.text(2)?);
    let context = &mut *call.context;
    let mut matcher = context.patterns[position].matcher(&mut context.pattern_caches[position], call.heap, text)?;
    call.heap.build_text(|heap, out| {
        let bytes = heap.bytes(&text);
        let (mut copied, mut next) = (0, matcher.find_from(bytes, 0, &heap.meter)?);
        while let Some(found) = next {
            out.extend_from_slice(&bytes[copied..found.start]);
            heap.write_str(replacement, out)?;
            copied = found.end;
            next = matcher.find_after(bytes, found, &heap.meter)?;
            if bytes.len() > LONG_TEXT_BYTES {
                heap.meter.check()?;
            }
        }
        out.extend_from_slice(&bytes[copied..]);
        Ok(())
    })
}

fn html_escape(call: &mut Call<'_>) -> Result<Value> {
    fn entity(byte: u8) -> Option<&'static [u8]> {
        Some(match byte {
            b'&' => b"&amp;",
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            b'"' => b"&quot;",
            b'\'' => b"&#x27;",
            _ => return None,
        })
    }
    let text = call.scanned_text(0)?;
    let added: usize = call.heap.bytes(&text).iter().filter_map(|byte| entity(*byte)).map(|name| name.len() - 1).sum();
    if added == 0 {
        return Ok(text);
    }
    call.heap.make_room_for_text(text.text_bytes() + added, text.text_chars() + added)?;
    call.heap.build_text(|heap, out| {
        for byte in heap.bytes(&text) {
            match entity(*byte) {
                Some(name) => out.extend_from_slice(name),
                None => out.push(*byte),
            }
        }
        Ok(())
    })
}
