//! How a built-in is declared. The checker, the VM, the reference page and the stub file all read these entries.

use super::call::Call;
use super::{Context, tables};
use crate::{Data, Fault, FaultKind, Heap, Kind, Result, Value};

#[derive(Debug)]
pub struct Builtin {
    pub signature: Signature,
    pub flow: Flow,
    /// An expression that is true, or lines that end in one. It runs as a test.
    pub example: &'static str,
    pub(super) run: fn(&mut Call<'_>) -> Result<Value>,
}

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub group: Group,
    /// A parameter's position here is its slot. A method's receiver is the first, and a repeated one is the last.
    pub params: &'static [Param],
    pub returns: Type,
    pub doc: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    General,
    Numbers,
    Collections,
    Text,
    Dates,
    Money,
    Results,
    Clearing,
    TextMethods,
    ListMethods,
    DictMethods,
    Steps,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub takes: Type,
    pub passing: Passing,
    /// For a repeated parameter: whether it needs at least one argument.
    pub required: bool,
    /// Whether only `lsc` has it, so that a script which passes it is not portable.
    pub is_extension: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// The value before a method's dot.
    Receiver,
    Positional,
    PositionalOrNamed,
    Named,
    /// Takes every positional argument that is left.
    Repeated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Any,
    None,
    Bool,
    Number,
    Money,
    /// A number or money.
    Amount,
    Text,
    Date,
    /// Anything that a `for` can walk.
    Items,
    List,
    Dict,
    Sheet,
    Workbook,
    /// A plain string, which the checker compiles.
    Pattern,
    /// One type's name or a tuple of them, which the checker turns into a [`TypeSet`].
    Types,
    /// A lambda or a function's name. The built-in receives the list of its results, one for each item.
    Key,
}

/// How values, and so taint, pass through a built-in. "The items" are what a walk of its first argument gives.
///
/// A key or a sort order counts as tainted when anything reachable from it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// A value that holds no list or dict, tainted by anything reachable from any argument.
    Scalar,
    /// A new list of such values.
    Scalars,
    /// `+` applied to the start and each item in turn, which may give the start itself.
    Sum,
    /// A new list of the items, or of some of them.
    Items,
    /// As `Items`, all tainted if a key (without `key=`, an item) or `reverse` is.
    Sorted,
    /// The same for the receiver, where it stands.
    Sort,
    /// One of the repeated arguments, an item of the only one, or `default`; tainted if a key or candidate is.
    Pick,
    /// A new list of new tuples: a number as tainted as `start`, and an item.
    Enumerate,
    /// A new list of new tuples, with one item of each argument.
    Zip,
    /// A new list of the receiver's keys, its values, or new tuples of both.
    Keys,
    Values,
    Entries,
    /// The receiver's value under a key, or the default.
    Get,
    /// The same, after storing the default under the key.
    SetDefault,
    /// Stores the second argument, or its items, in the receiver.
    Append,
    Extend,
    /// A new dict with the keys and values of every argument.
    Merge,
    /// A new dict, keyed by a field of each item or by `key=`: of new lists of items, of items, or of counts.
    GroupBy,
    IndexBy,
    CountBy,
    /// A new list of the items of a list at any depth of the argument, or of the one value of each such item.
    Rows,
    /// An item of the second argument, as tainted as it was there.
    Member,
    /// The first argument, a text, cleared.
    Cleared,
    /// A cleared deep copy of the first argument.
    ClearedCopy,
}

impl Param {
    pub(super) const fn new(name: &'static str, takes: Type) -> Self {
        Self { name, takes, passing: Passing::PositionalOrNamed, required: true, is_extension: false }
    }

    pub(super) const fn receiver(takes: Type) -> Self {
        Self { passing: Passing::Receiver, ..Self::new("self", takes) }
    }

    pub(super) const fn positional(name: &'static str, takes: Type) -> Self {
        Self { passing: Passing::Positional, ..Self::new(name, takes) }
    }

    /// Optional, and given only by name.
    pub(super) const fn named(name: &'static str, takes: Type) -> Self {
        Self { passing: Passing::Named, ..Self::new(name, takes).optional() }
    }

    pub(super) const fn repeated(name: &'static str, takes: Type) -> Self {
        Self { passing: Passing::Repeated, ..Self::new(name, takes) }
    }

    pub(super) const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    pub(super) const fn extension(self) -> Self {
        Self { is_extension: true, ..self }
    }

    pub(super) const fn required(self) -> Self {
        Self { required: true, ..self }
    }
}

impl Signature {
    pub fn is_method(&self) -> bool {
        self.params.first().is_some_and(|param| param.passing == Passing::Receiver)
    }

    /// The slot of `key=`.
    pub fn key_slot(&self) -> Option<usize> {
        self.params.iter().position(|param| param.takes == Type::Key)
    }

    /// The slot whose items `key=` is applied to. If it is repeated and has several arguments, they are the items.
    pub fn keyed_slot(&self) -> usize {
        self.params.iter().position(|param| param.passing == Passing::Repeated).unwrap_or(0)
    }
}

impl Builtin {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        tables().into_iter().flatten()
    }

    pub fn function(name: &str) -> Option<&'static Self> {
        Self::named(name).filter(|builtin| !builtin.signature.is_method())
    }

    pub fn method(name: &str) -> Option<&'static Self> {
        Self::named(name).filter(|builtin| builtin.signature.is_method())
    }

    fn named(name: &str) -> Option<&'static Self> {
        static BY_NAME: std::sync::LazyLock<foldhash::HashMap<&str, &Builtin>> =
            std::sync::LazyLock::new(|| Builtin::all().map(|builtin| (builtin.name(), builtin)).collect());
        BY_NAME.get(name).copied()
    }

    pub fn name(&self) -> &'static str {
        self.signature.name
    }

    /// Whether it may only be written as `name = ...`.
    pub fn clears_taint(&self) -> bool {
        self.signature.group == Group::Clearing
    }

    /// Whether it can be called without the date that it works on.
    pub fn reads_the_date(&self) -> bool {
        self.signature.returns == Type::Date && self.signature.params.iter().all(|param| !param.required)
    }

    pub fn changes_receiver(&self) -> bool {
        matches!(self.flow, Flow::Sort | Flow::SetDefault | Flow::Append | Flow::Extend)
    }

    /// `arguments` has a value in each slot up to the last one given, and [`Value::UNSET`] in those left out.
    #[inline(always)]
    pub fn call(&'static self, heap: &mut Heap, context: &mut Context, arguments: &[Value]) -> Result<Value> {
        let mut call = Call { heap, context, arguments, builtin: self };
        if call.heap.is_tracking_taint() { self.call_tracking(&mut call) } else { (self.run)(&mut call) }
    }

    /// The error that a call with these literal arguments is certain to raise. Each comes with its slot.
    pub fn fault_on(&'static self, literals: &[(usize, &Data)]) -> Option<Fault> {
        if self.flow != Flow::Scalar || literals.is_empty() {
            return None;
        }
        let (mut heap, mut arguments) = (Heap::default(), Vec::new());
        for (slot, literal) in literals {
            arguments.resize(arguments.len().max(slot + 1), Value::UNSET);
            arguments[*slot] = heap.import(literal).ok()?;
        }
        let mut context = Context::new(Default::default(), Default::default(), Default::default());
        self.call(&mut heap, &mut context, &arguments).err().filter(|fault| fault.kind() == FaultKind::Mistake)
    }

    /// Taints the result of a scalar flow. In the other flows, each item carries its own taint.
    #[inline(never)]
    fn call_tracking(&self, call: &mut Call<'_>) -> Result<Value> {
        call.heap.take_met_taint();
        let result = (self.run)(call)?;
        if !matches!(self.flow, Flow::Scalar | Flow::Scalars) {
            return Ok(result);
        }
        let heap = &*call.heap;
        Ok(result.tainted_if(heap.take_met_taint() || call.arguments.iter().any(|argument| heap.taint_of(*argument))))
    }
}

/// The types that `isinstance` asks about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeSet(u8);

impl TypeSet {
    pub const NAMES: [&str; 6] = ["dict", "list", "str", "int", "float", "bool"];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| *known == name).map(|bit| Self(1 << bit))
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The argument that `isinstance` receives.
    pub fn to_value(self) -> Value {
        Value::int(self.0.into())
    }

    pub(super) fn has(set: Value, value: Value) -> bool {
        let (kind, number) = (value.kind(), value.as_number());
        let whole = number.is_some_and(|number| number.is_whole());
        let is =
            [kind == Kind::Dict, kind == Kind::List, kind == Kind::Text, whole, number.is_some(), kind == Kind::Bool];
        is.into_iter().enumerate().any(|(bit, is)| is && set.as_int().unwrap_or(0) >> bit & 1 == 1)
    }
}
