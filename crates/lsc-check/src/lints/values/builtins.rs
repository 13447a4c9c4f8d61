//! Follows values through the built-in functions and methods, by the flow that each declares.

use lsc_stdlib::{BinaryOp, Builtin, Flow, Type};
use lsc_syntax::Span;

use super::expressions::Arguments;
use super::heap::Site;
use super::{Analysis, Key, Kind, Text, Unit, Value};
use crate::lints::rules::{checks, sheet_column, text_as_items};
use crate::program::{Argument, ExprKind, KeyFunction};

struct Call<'p> {
    span: Span,
    builtin: &'static Builtin,
    arguments: Arguments<'p>,
}

impl<'p> Call<'p> {
    /// The argument for a parameter, and its place.
    fn given(&self, slot: usize) -> Option<(Span, Value<'p>)> {
        self.arguments.iter().find(|(it, _)| it.slot == slot).map(|(it, value)| (it.value.span, *value))
    }

    fn named(&self, name: &str) -> Option<(Span, Value<'p>)> {
        self.given(self.builtin.signature.params.iter().position(|param| param.name == name)?)
    }

    fn value(&self, slot: usize) -> Value<'p> {
        self.given(slot).map_or(Value::Nothing, |(_, value)| value)
    }

    /// The arguments of the repeated parameter.
    fn repeated(&self) -> impl Iterator<Item = Value<'p>> {
        let first = self.builtin.signature.keyed_slot();
        self.arguments.iter().filter(move |(it, _)| it.slot >= first).map(|(_, value)| *value)
    }
}

impl<'p> Analysis<'p> {
    pub(super) fn builtin(
        &mut self,
        span: Span,
        builtin: &'static Builtin,
        arguments: &'p [Argument],
        key: Option<&'p KeyFunction>,
    ) -> Value<'p> {
        let call = Call { span, builtin, arguments: self.arguments(arguments) };
        checks(|rule| rule.builtin_call).for_each(|check| check(self, span, builtin, &call.arguments));
        if let Some(key) = key {
            let item = self.candidate(&call);
            self.frame.locals.assign(key.item, item);
            self.expr(&key.body);
        }
        self.result(&call)
    }

    /// What `key=` is applied to.
    fn candidate(&mut self, call: &Call<'p>) -> Value<'p> {
        if call.builtin.flow == Flow::Pick && call.repeated().count() > 1 {
            return call.repeated().fold(Value::Nothing, |all, one| self.heap.join(all, one));
        }
        self.heap.item_of(call.value(call.builtin.signature.keyed_slot()))
    }

    fn result(&mut self, call: &Call<'p>) -> Value<'p> {
        let (site, first, second) = (Site(call.span, 0), call.value(0), call.value(1));
        match call.builtin.flow {
            Flow::Scalar => self.scalar(call),
            Flow::Scalars => {
                let item = if call.builtin.signature.is_method() { Value::TEXT } else { Value::NUMBER };
                self.heap.holding(site, Kind::Sequence, item)
            }
            Flow::Sum if matches!(second, Value::Nothing | Value::Number(_)) => {
                let start = if let Value::Number(unit) = second { unit } else { Unit::Zero };
                Value::Number(start.after(BinaryOp::Add, self.heap.item_of(first).unit()))
            }
            Flow::Sum | Flow::Rows => {
                call.arguments.iter().for_each(|(_, value)| self.heap.escape(*value));
                Value::Unknown
            }
            Flow::Items | Flow::Sorted => self.list_of_items(site, first),
            Flow::Sort | Flow::Append | Flow::Extend => {
                match call.builtin.flow {
                    Flow::Append => self.heap.append(first, second),
                    Flow::Extend => {
                        text_as_items::check(self, call.span, second);
                        self.extend(first, second)
                    }
                    _ => self.heap.append(first, Value::Nothing),
                }
                Value::Nothing
            }
            Flow::Pick => {
                let candidate = self.candidate(call);
                self.heap.join(candidate, call.named("default").map_or(Value::Nothing, |(_, value)| value))
            }
            Flow::Enumerate => {
                let item = self.heap.item_of(first);
                self.tuples(call.span, [Value::NUMBER, item])
            }
            Flow::Zip => {
                let items: Vec<_> = call.repeated().map(|list| self.heap.item_of(list)).collect();
                self.tuples(call.span, items)
            }
            Flow::Keys => self.heap.holding(site, Kind::Sequence, Value::Unknown),
            Flow::Values => {
                let value = self.heap.load(first, Key::Computed);
                self.heap.holding(site, Kind::Sequence, value)
            }
            Flow::Entries => {
                let value = self.heap.load(first, Key::Computed);
                self.tuples(call.span, [Value::Unknown, value])
            }
            Flow::Get => {
                let found = self.read(first, Key::of(second), call.given(1).map_or(call.span, |(place, _)| place));
                self.heap.join(found, call.value(2))
            }
            Flow::SetDefault => {
                self.heap.store(first, Key::of(second), call.value(2));
                self.heap.load(first, Key::of(second))
            }
            Flow::Merge => self.merge(call),
            Flow::GroupBy | Flow::IndexBy | Flow::CountBy => self.grouping(call),
            Flow::Member => self.member(first, second),
            Flow::Cleared => Value::Text(Text::Controlled),
            Flow::ClearedCopy => first,
        }
    }

    fn scalar(&mut self, call: &Call<'p>) -> Value<'p> {
        let returns = call.builtin.signature.returns;
        match (call.builtin.name(), &call.arguments[..]) {
            // The script tells the kinds apart from here on, and code for another kind may never run.
            ("isinstance", [(subject, value), ..]) => {
                if let ExprKind::Local(local) = subject.value.kind {
                    self.heap.escape(*value);
                    self.frame.locals.assign(local, Value::Unknown);
                }
            }
            ("str", [(_, text @ Value::Text(_))]) => return *text,
            ("to_number", _) => return Value::NUMBER,
            _ if returns == Type::Amount => return Value::Number(call.value(0).unit()),
            // Replacing the quotes is how a script escapes a value by itself.
            ("replace", [_, (_, quote), ..]) if quote.exact_text() == Some("'") => {
                return Value::Text(Text::Controlled);
            }
            _ if returns == Type::Sheet => sheet_column::check(self, |parameter| call.named(parameter)),
            _ if returns == Type::Text && call.arguments.iter().all(|(_, value)| self.is_controlled(*value)) => {
                return Value::Text(Text::Controlled);
            }
            _ => {}
        }
        Value::of_result(returns)
    }

    /// Looks inside a list too, for `join`.
    fn is_controlled(&mut self, value: Value<'p>) -> bool {
        if self.heap.is_sequence(value) { self.heap.item_of(value).is_controlled() } else { value.is_controlled() }
    }

    fn member(&mut self, value: Value<'p>, allowed: Value<'p>) -> Value<'p> {
        match (value, self.heap.item_of(allowed)) {
            (Value::Text(Text::OneOf(_)), _) => value,
            (_, Value::Text(Text::Any)) | (Value::Text(_), _) => Value::Text(Text::Controlled),
            (_, item) => item,
        }
    }

    /// A list of tuples with these parts.
    fn tuples(&mut self, span: Span, parts: impl IntoIterator<Item = Value<'p>>) -> Value<'p> {
        let tuple = self.heap.at(Site(span, 1), Kind::Sequence);
        parts
            .into_iter()
            .enumerate()
            .for_each(|(position, part)| self.heap.store(tuple, Key::Position(position), part));
        self.heap.holding(Site(span, 0), Kind::Sequence, tuple)
    }

    fn merge(&mut self, call: &Call<'p>) -> Value<'p> {
        let declared = call.repeated().filter_map(|dict| self.heap.kind(dict));
        let kind = declared.into_iter().find(|kind| matches!(kind, Kind::Row(_) | Kind::Record(_)));
        let merged = self.heap.at(Site(call.span, 0), kind.unwrap_or(Kind::Dict));
        for dict in call.repeated().filter(|dict| *dict != Value::Nothing) {
            match self.heap.copied_entries(dict) {
                _ if self.is_exhausted() => break,
                Some(entries) => entries.into_iter().for_each(|(key, value)| self.heap.store(merged, key, value)),
                None => {
                    let value = self.heap.load(dict, Key::Computed);
                    self.heap.store(merged, Key::Computed, value);
                }
            }
        }
        merged
    }

    fn grouping(&mut self, call: &Call<'p>) -> Value<'p> {
        let item = self.heap.item_of(call.value(0));
        if let Some((place, Value::Text(Text::Exactly(field)))) = call.given(1) {
            // A field with dots is a path, unless the item has that very key.
            let outermost = field.split('.').next().filter(|_| self.heap.lacks(item, field));
            self.read(item, Key::Name(outermost.unwrap_or(field)), place);
        }
        let value = match call.builtin.flow {
            Flow::GroupBy => self.heap.holding(Site(call.span, 1), Kind::Sequence, item),
            Flow::IndexBy => item,
            _ => Value::NUMBER,
        };
        self.heap.holding(Site(call.span, 0), Kind::Dict, value)
    }
}
