//! What is known about one value.

use lsc_stdlib::{BinaryOp, FieldType, Type};
use lsc_syntax::Span;

use super::heap::ObjectId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::lints) enum Value<'p> {
    /// `None`, or no value yet. Joining `Nothing` with any value gives that value.
    #[default]
    Nothing,
    Bool,
    Number(Unit),
    Text(Text<'p>),
    /// A list, a tuple or a dict.
    Object(ObjectId),
    Unknown,
}

/// Whether a number is money.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lints) enum Unit {
    /// The plain 0, from which a total of either kind starts. Mixed with another unit, it is that unit.
    Zero,
    Plain,
    Money,
    Either,
}

impl Unit {
    pub(super) fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Zero, only) | (only, Self::Zero) => only,
            _ if self == other => self,
            _ => Self::Either,
        }
    }

    /// The unit of `self op other`, if that does not fail.
    pub(super) fn after(self, op: BinaryOp, other: Self) -> Self {
        match (op, self, other) {
            (BinaryOp::Divide, _, Self::Money) => Self::Plain,
            (BinaryOp::Divide, _, Self::Either) => Self::Either,
            (_, Self::Money, _) | (_, _, Self::Money) => Self::Money,
            _ => self.or(other),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lints) enum Text<'p> {
    Exactly(&'p str),
    /// A member of an Enum.
    OneOf(Members<'p>),
    /// Text whose form the script controls, such as a date or what `validate_pattern` gave.
    Controlled,
    /// The start of a `SELECT`, with the place where text of any form was put into it.
    Query {
        spliced: Option<Span>,
    },
    Any,
}

#[derive(Clone, Copy, Debug, Eq)]
pub(in crate::lints) struct Members<'p>(pub(in crate::lints) &'p [String]);

/// Two Enums are the same when they are one declaration.
impl PartialEq for Members<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Members<'_> {
    pub(in crate::lints) fn has(self, text: &str) -> bool {
        self.0.iter().any(|member| member == text)
    }
}

impl<'p> Value<'p> {
    pub(in crate::lints) const TEXT: Self = Self::Text(Text::Any);
    pub(in crate::lints) const NUMBER: Self = Self::Number(Unit::Plain);
    pub(in crate::lints) const MONEY: Self = Self::Number(Unit::Money);

    /// For a type that holds no other value.
    pub(super) fn of_field(kind: &'p FieldType) -> Self {
        match kind {
            FieldType::Text | FieldType::Role | FieldType::File => Self::TEXT,
            FieldType::Date | FieldType::DateTime => Self::Text(Text::Controlled),
            FieldType::Enum(members) if members.len() <= crate::limits::MEMBERS => {
                Self::Text(Text::OneOf(Members(members)))
            }
            FieldType::Int | FieldType::Float => Self::NUMBER,
            FieldType::Money => Self::MONEY,
            FieldType::Bool => Self::Bool,
            _ => Self::Unknown,
        }
    }

    pub(super) fn of_result(returns: Type) -> Self {
        match returns {
            Type::None => Self::Nothing,
            Type::Bool => Self::Bool,
            Type::Number => Self::NUMBER,
            Type::Money => Self::MONEY,
            Type::Amount => Self::Number(Unit::Either),
            Type::Text => Self::TEXT,
            Type::Date => Self::Text(Text::Controlled),
            _ => Self::Unknown,
        }
    }

    /// Its unit, if it is a number.
    pub(super) fn unit(self) -> Unit {
        match self {
            Self::Number(unit) => unit,
            Self::Bool => Unit::Plain,
            _ => Unit::Either,
        }
    }

    pub(in crate::lints) fn exact_text(self) -> Option<&'p str> {
        if let Self::Text(Text::Exactly(text)) = self { Some(text) } else { None }
    }

    /// Whether its text has only forms that the script chose.
    pub(super) fn is_controlled(self) -> bool {
        !matches!(self, Self::Text(Text::Any | Text::Query { spliced: Some(_) }) | Self::Object(_) | Self::Unknown)
    }
}

impl<'p> Text<'p> {
    /// A text that may be either of the two.
    pub(super) fn or(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::OneOf(members), Self::Exactly(text)) | (Self::Exactly(text), Self::OneOf(members))
                if members.has(text) =>
            {
                Self::OneOf(members)
            }
            (query @ Self::Query { spliced: Some(_) }, _) | (_, query @ Self::Query { spliced: Some(_) }) => query,
            (Self::Any, _) | (_, Self::Any) => Self::Any,
            _ if self.starts_query() || other.starts_query() => Self::Query { spliced: None },
            _ => Self::Controlled,
        }
    }

    /// This text, followed by that of `next`, which is written at `place`.
    pub(super) fn then(self, next: Value<'p>, place: Span) -> Self {
        match self {
            Self::Query { spliced: Some(_) } => self,
            _ if self.starts_query() => Self::Query { spliced: (!next.is_controlled()).then_some(place) },
            Self::Exactly("") if let Value::Text(next) = next => next,
            Self::Any => Self::Any,
            _ if next.is_controlled() => Self::Controlled,
            _ => Self::Any,
        }
    }

    fn starts_query(self) -> bool {
        let Self::Exactly(text) = self else { return matches!(self, Self::Query { .. }) };
        // One long constant may be used many times, and each use must stay cheap.
        let text = &text[..text.floor_char_boundary(1_000)];
        let after = |word| text.trim_start().strip_prefix(word).filter(|rest| rest.starts_with(char::is_whitespace));
        // "Select a vendor" is a sentence.
        after("SELECT").is_some() || after("select").is_some_and(|rest| rest.contains("from"))
    }
}
