//! A value that a person is to decide on, for the terminal and the web alike: nothing in it is rounded or left out.

mod download;
mod entries;
mod figures;
mod plan;
mod terminal;

use std::collections::BTreeMap;

use lsc_stdlib::{Currency, Data, Document, Number, pointer};

pub use self::entries::{Entries, EntryColumn, TotalsRow};
pub use self::figures::figure;
pub use self::plan::{
    Edit, edits_of, edits_view, plan_headline, plan_totals, plan_view, plan_warnings, planned_groups, planned_remarks,
};
pub use self::terminal::review_view;

const DOCUMENT_FIELDS: usize = 4;

/// A value whose numbers know their currency, and whose texts know their place.
#[derive(Debug)]
pub enum Node<'a> {
    None,
    Bool(bool),
    Number(Number, Option<Currency>),
    /// `position` counts the texts of the whole value from 1, in reading order.
    Text {
        text: &'a str,
        position: usize,
    },
    /// A record that has the fields of a document and no others.
    Document(Box<Document>),
    List(Vec<Node<'a>>),
    Record(Vec<(&'a str, Node<'a>)>),
}

impl<'a> Node<'a> {
    /// `currencies` says by JSON Pointer which numbers are money.
    pub fn of(value: &'a Data, currencies: &BTreeMap<String, Currency>) -> Self {
        Reader { currencies, pointer: String::new(), texts: 0 }.read(value)
    }

    /// Whether it holds other values.
    pub fn is_nested(&self) -> bool {
        match self {
            Self::List(items) => !items.is_empty(),
            Self::Record(fields) => !fields.is_empty(),
            _ => false,
        }
    }

    /// Calls `visit` with the JSON Pointer of each value that holds no other, in reading order.
    pub fn each_leaf<'n>(&'n self, visit: &mut impl FnMut(&str, &'n Self)) {
        self.each_leaf_below(&mut String::new(), visit);
    }

    fn each_leaf_below<'n>(&'n self, place: &mut String, visit: &mut impl FnMut(&str, &'n Self)) {
        let children: Vec<(String, &Self)> = match self {
            _ if !self.is_nested() => return visit(place, self),
            Self::List(items) => items.iter().enumerate().map(|(at, item)| (format!("/{at}"), item)).collect(),
            Self::Record(fields) => fields.iter().map(|(name, field)| (pointer::segment(name), field)).collect(),
            _ => Vec::new(),
        };
        for (step, child) in children {
            *place += &step;
            child.each_leaf_below(place, visit);
            place.truncate(place.len() - step.len());
        }
    }
}

struct Reader<'c> {
    currencies: &'c BTreeMap<String, Currency>,
    pointer: String,
    texts: usize,
}

impl Reader<'_> {
    fn read<'a>(&mut self, value: &'a Data) -> Node<'a> {
        match value {
            Data::None => Node::None,
            Data::Bool(yes) => Node::Bool(*yes),
            Data::Number(number) => Node::Number(*number, self.currencies.get(&self.pointer).copied()),
            Data::Text(text) => {
                self.texts += 1;
                Node::Text { text, position: self.texts }
            }
            Data::List(items) | Data::Tuple(items) => {
                Node::List(items.iter().enumerate().map(|(at, item)| self.inside(&at.to_string(), item)).collect())
            }
            Data::Dict(fields) => match Document::of(value).filter(|_| fields.len() == DOCUMENT_FIELDS) {
                Some(document) => Node::Document(Box::new(document)),
                None => Node::Record(value.fields().map(|(name, field)| (name, self.inside(name, field))).collect()),
            },
        }
    }

    fn inside<'a>(&mut self, key: &str, value: &'a Data) -> Node<'a> {
        let outer = self.pointer.len();
        self.pointer += &pointer::segment(key);
        let node = self.read(value);
        self.pointer.truncate(outer);
        node
    }
}
