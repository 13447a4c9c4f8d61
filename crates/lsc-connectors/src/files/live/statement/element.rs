//! The tree of an XML or SGML file, without its namespaces.

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

use super::{Fault, cut_off, tidy};

/// Far deeper than any statement. It keeps the walks of a tree off the end of the stack.
pub(super) const DEEPEST: usize = 200;

#[derive(Debug, Default)]
pub(super) struct Element {
    pub(super) name: Box<str>,
    pub(super) text: String,
    /// The attribute `Ccy`, which is the only one that a statement has.
    pub(super) currency: Option<Box<str>>,
    pub(super) children: Vec<Element>,
    /// The byte at which it starts.
    pub(super) start: usize,
}

impl Element {
    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| *child.name == *name)
    }

    /// The first element at a path such as `Acct/Id`.
    pub(super) fn at(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| element.children.iter().find(|child| *child.name == *name))
    }

    /// The text at the first of these paths that has any.
    pub(super) fn first_text(&self, paths: &[&str]) -> Option<String> {
        paths.iter().find_map(|path| tidy(&self.at(path)?.text))
    }

    /// The outermost elements with one of these names, at any depth.
    pub(super) fn find(&self, names: &[&str]) -> Vec<&Self> {
        let within = |child| Self::find(child, names);
        self.children
            .iter()
            .flat_map(|child| if names.contains(&&*child.name) { vec![child] } else { within(child) })
            .collect()
    }

    pub(super) fn lacks(&self, what: &str) -> Fault {
        Fault(self.start, format!("This <{}> has no {what}.", self.name))
    }
}

pub(super) fn too_deep(byte: usize) -> Fault {
    Fault(byte, format!("Its elements are nested more than {DEEPEST} deep."))
}

/// Gives an element that holds the root. It reads no DTD, and so no other file.
pub(super) fn parse_xml(text: &str) -> Result<Element, Fault> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut current, mut outer) = (Element::default(), Vec::new());
    loop {
        let start = reader.buffer_position() as usize;
        let malformed =
            |cause: &dyn std::fmt::Display| Fault(start, format!("It is not valid XML: {cause}. Download it again."));
        match reader.read_event().map_err(|error| malformed(&error))? {
            Event::Start(_) if outer.len() == DEEPEST => return Err(too_deep(start)),
            Event::Start(tag) => outer.push(std::mem::replace(&mut current, opened(&tag, start))),
            Event::End(_) => {
                let mut closed = std::mem::replace(&mut current, outer.pop().unwrap_or_default());
                closed.children.shrink_to_fit();
                current.children.push(closed);
            }
            Event::Text(_) if !current.children.is_empty() => {}
            Event::Text(part) => current.text += &part.xml10_content(),
            Event::CData(part) => current.text += &part.xml10_content(),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(|error| malformed(&error))? {
                Some(sign) => current.text.push(sign),
                None => {
                    let name = entity.xml10_content();
                    current.text +=
                        resolve_predefined_entity(&name).ok_or_else(|| malformed(&format!("&{name}; is unknown")))?;
                }
            },
            Event::Eof if outer.is_empty() => return Ok(current),
            Event::Eof => return Err(cut_off(text)),
            _ => {}
        }
    }
}

fn opened(tag: &BytesStart<'_>, start: usize) -> Element {
    let currency = tag.try_get_attribute("Ccy").ok().flatten().map(|code| code.value.trim().into());
    Element { name: tag.local_name().as_ref().into(), currency, start, ..Element::default() }
}
