//! The markup of OFX. Version 1 closes no element that holds a value, and banks write version 2 just as loosely, with
//! a bare `&` or `<` in a name. So one forgiving reader takes both.

use quick_xml::escape::unescape;

use super::element::{DEEPEST, Element, too_deep};
use super::{Fault, cut_off};

/// Some banks do not close it, and it is never a value.
const TRANSACTION: &str = "STMTTRN";

struct Tag<'a> {
    name: &'a str,
    closes: bool,
    is_empty: bool,
    length: usize,
}

/// The elements that are open, outermost first. The first holds the root.
struct Open(Vec<Element>);

/// Names come out in capitals.
pub(super) fn parse(text: &str) -> Result<Element, Fault> {
    let (mut open, mut at) = (Open(vec![Element::default()]), 0);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let until = |end: &str| rest.find(end).map(|found| found + end.len()).ok_or_else(|| cut_off(text));
        at += if rest.starts_with("<![CDATA[") {
            let length = until("]]>")?;
            open.add_text(rest.get("<![CDATA[".len()..length - "]]>".len()).unwrap_or_default());
            length
        } else if rest.starts_with("<!--") {
            until("-->")?
        } else if let Some(tag) = Tag::at_start_of(rest) {
            open.take(&tag, at)?;
            tag.length
        } else {
            let length = rest.bytes().skip(1).position(|byte| byte == b'<').map_or(rest.len(), |found| found + 1);
            open.add_text(&unescaped(&rest[..length]));
            length
        };
    }
    match <[Element; 1]>::try_from(open.0) {
        Ok([root]) => Ok(root),
        Err(_) => Err(cut_off(text)),
    }
}

impl<'a> Tag<'a> {
    fn at_start_of(text: &'a str) -> Option<Self> {
        let inside = text.strip_prefix('<')?;
        let end = inside.find(['<', '>']).filter(|end| inside[*end..].starts_with('>'))?;
        let (closes, is_empty) = (inside.starts_with('/'), inside[..end].ends_with('/'));
        let written = inside[..end].trim_matches('/').trim_end();
        let (name, attributes) = written.split_once(char::is_whitespace).unwrap_or((written, "="));
        let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-:".contains(&byte));
        let name = name.rsplit(':').next()?;
        (is_name && attributes.contains('=')).then_some(Self { name, closes, is_empty, length: end + 2 })
    }
}

impl Open {
    fn add_text(&mut self, text: &str) {
        if let [_, .., current] = &mut self.0[..]
            && current.children.is_empty()
            && !(current.text.is_empty() && text.trim().is_empty())
        {
            current.text += text;
        }
    }

    fn take(&mut self, tag: &Tag<'_>, start: usize) -> Result<(), Fault> {
        let name = tag.name.to_ascii_uppercase();
        if tag.closes || name == TRANSACTION {
            self.close(&name);
        }
        if tag.closes {
            return Ok(());
        }
        if self.0.last().is_some_and(|current| !current.text.is_empty()) {
            self.pop(true);
        }
        if self.0.len() > DEEPEST {
            return Err(too_deep(start));
        }
        self.0.push(Element { name: name.into(), start, ..Element::default() });
        if tag.is_empty {
            self.pop(true);
        }
        Ok(())
    }

    fn close(&mut self, name: &str) {
        let Some(depth) = self.0.iter().rposition(|element| *element.name == *name) else { return };
        while self.0.len() > depth.max(1) {
            self.pop(self.0.len() == depth + 1);
        }
    }

    /// An element that is never closed was an empty value, so what seemed to be inside it stands beside it.
    fn pop(&mut self, is_closed: bool) {
        let (Some(mut element), Some(parent)) = (self.0.pop(), self.0.last_mut()) else { return };
        let beside =
            if is_closed || *element.name == *TRANSACTION { Vec::new() } else { std::mem::take(&mut element.children) };
        parent.children.push(element);
        parent.children.extend(beside);
    }
}

/// An `&` that starts no entity stands for itself.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let entity = |(name, _): (&str, _)| {
            if name == "nbsp" { Some(" ".into()) } else { unescape(&format!("&{name};")).ok().map(String::from) }
        };
        match piece.split_once(';').and_then(|parts| Some((entity(parts)?, parts.1))) {
            Some((sign, rest)) => out.extend([&sign, rest]),
            None => out.extend(["&", piece]),
        }
    }
    out
}
