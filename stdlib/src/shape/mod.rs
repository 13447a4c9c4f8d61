//! Shapes: the typed records that an AI step returns, a form collects and `Parameters` declares.
//!
//! Invariant, kept by the checker: no Shape contains itself.

mod conform;
mod edit;
mod schema;

pub use conform::{ConformError, Mismatch, Origin};
pub use schema::schema_sample;

use crate::{Amount, Data, Heap, Number, Pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeId(pub usize);

/// The Shapes of one script.
#[derive(Clone, Debug, Default)]
pub struct Shapes(pub Vec<Shape>);

#[derive(Clone, Debug)]
pub struct Shape {
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub kind: FieldType,
    pub constraints: Constraints,
    /// False when it has a default or says `required=False`.
    pub required: bool,
    pub default: Option<Data>,
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldType {
    Text,
    Int,
    Float,
    Bool,
    Enum(Vec<String>),
    Date,
    DateTime,
    /// Only for parameters and inputs.
    Role,
    /// Only for parameters and inputs. It is given as a number, or as text such as `"12.50 EUR"`.
    Money,
    /// Only for inputs. The script gets a text that stands for the runner's file.
    File,
    List(Box<FieldType>),
    /// Its keys are text.
    Dict(Box<FieldType>),
    Shape(ShapeId),
    /// The items of a bare `list` or `dict`.
    Any,
}

#[derive(Clone, Debug, Default)]
pub struct Constraints {
    pub min_len: Option<usize>,
    pub max_len: Option<usize>,
    pub ge: Option<Number>,
    pub le: Option<Number>,
    pub pattern: Option<Pattern>,
}

impl Shape {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl std::ops::Index<ShapeId> for Shapes {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.0[id.0]
    }
}

impl Shapes {
    /// Whether an AI's value of this type is clear on arrival: Enums, and lists and records of nothing else.
    pub fn is_clear(&self, kind: &FieldType) -> bool {
        match kind {
            FieldType::Enum(_) => true,
            FieldType::List(item) => self.is_clear(item),
            FieldType::Shape(id) => self[*id].fields.iter().all(|field| self.is_clear(&field.kind)),
            _ => false,
        }
    }

    /// Checks a literal against a field, as for its default.
    pub fn check_field(&self, field: &Field, value: &Data) -> Result<(), Mismatch> {
        self.check_literal(value, |heap, value| self.conform_field(heap, field, value, Origin::Script))
    }

    /// Checks an example's answer, which may leave out required fields but not invent any.
    pub fn check_example(&self, shape: ShapeId, answer: &Data) -> Result<(), Mismatch> {
        self.check_literal(answer, |heap, value| self.conform(heap, &FieldType::Shape(shape), value, Origin::Example))
    }

    fn check_literal(
        &self,
        literal: &Data,
        conform: impl FnOnce(&mut Heap, crate::Value) -> conform::Conformed,
    ) -> Result<(), Mismatch> {
        const MOST_OPERATIONS: u64 = 100_000;
        let mut heap = Heap::default();
        heap.meter = crate::Meter::new(0, MOST_OPERATIONS);
        match heap.import(literal).map_err(ConformError::Limit).and_then(|value| conform(&mut heap, value)) {
            Ok(_) => Ok(()),
            Err(ConformError::Mismatch(mismatch)) => Err(mismatch),
            Err(ConformError::Limit(fault)) => Err(Mismatch { problems: vec![fault.message().into()] }),
        }
    }
}

impl FieldType {
    /// Whether a value is of this type, which names no Shape.
    pub fn takes(&self, value: &Data) -> bool {
        let shapes = Shapes::default();
        shapes.check_literal(value, |heap, value| shapes.conform(heap, self, value, Origin::Script)).is_ok()
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Self::List(_) | Self::Dict(_) | Self::Shape(_))
    }

    /// What a person means by typing `text` into a field of this type. Text that is no such value stays text,
    /// and is then refused with every other mismatch.
    pub fn read_typed(&self, text: &str) -> Data {
        let trimmed = text.trim();
        let read = match self {
            _ if text.is_empty() => Some(Data::None),
            Self::Text | Self::File | Self::Any => None,
            _ if trimmed.is_empty() => Some(Data::None),
            Self::Int | Self::Float => Amount::read_typed(trimmed)
                .filter(|amount| amount.currency.is_none())
                .map(|amount| Data::Number(amount.number)),
            Self::Bool => trimmed.to_ascii_lowercase().parse().ok().map(Data::Bool),
            Self::List(_) | Self::Dict(_) | Self::Shape(_) => Data::from_json(text).ok(),
            Self::Enum(members) if members.iter().any(|member| member == text) => None,
            Self::Date if let Ok(date) = crate::written_date::read_strict(text) => Some(Data::Text(date.to_string())),
            Self::Enum(_) | Self::Date | Self::DateTime | Self::Role | Self::Money => Some(trimmed.into()),
        };
        read.unwrap_or_else(|| text.into())
    }
}
