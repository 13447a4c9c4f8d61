//! Follows values through expressions.

use lsc_stdlib::{BinaryOp, CompareOp, Data};
use lsc_syntax::Span;
use smallvec::SmallVec;

use super::heap::Site;
use super::{Analysis, Key, Kind, Text, Value};
use crate::lints::rules::{certain_failure, checks, missing_field};
use crate::program::{Argument, Comprehension, Expr, ExprKind, Slice, TemplatePart, UnaryOp, Yield};

pub(super) type Arguments<'p> = SmallVec<[(&'p Argument, Value<'p>); 4]>;

impl<'p> Analysis<'p> {
    pub(super) fn expr(&mut self, expr: &'p Expr) -> Value<'p> {
        if self.is_exhausted() {
            return Value::Unknown;
        }
        self.heap.work += 1;
        self.depth += 1;
        let value = self.value_of(expr);
        self.depth -= 1;
        value
    }

    /// For a value of which only the truth counts, so that the operands of `bills and invoices` stay apart.
    pub(super) fn test(&mut self, condition: &'p Expr) {
        if let ExprKind::And(operands) | ExprKind::Or(operands) = &condition.kind {
            self.depth += 1;
            operands.iter().for_each(|operand| self.test(operand));
            self.depth -= 1;
        } else {
            let value = self.expr(condition);
            checks(|rule| rule.tested_value).for_each(|check| check(self, condition.span, value));
        }
    }

    fn value_of(&mut self, expr: &'p Expr) -> Value<'p> {
        let site = Site(expr.span, 0);
        match &expr.kind {
            ExprKind::Literal(data) => self.literal(data),
            ExprKind::Local(local) => self.frame.locals.read(*local, &mut self.heap),
            ExprKind::Constant(id) => self.constant(*id),
            ExprKind::Template(parts) => self.template(expr.span, parts),
            ExprKind::List(items) | ExprKind::Tuple(items) => self.sequence(site, items),
            ExprKind::Dict(entries) => self.dict(site, entries),
            ExprKind::Comprehension(comprehension) => self.comprehension(site, comprehension),
            ExprKind::Field { object, name } => self.field(object, name, expr.span),
            ExprKind::Item { object, key } => {
                let (object, place, key) = (self.expr(object), key.span, self.key(key));
                self.read(object, key, place)
            }
            ExprKind::Slice(slice) => self.slice(site, slice),
            ExprKind::Unary { op: UnaryOp::Not, operand } => {
                self.test(operand);
                Value::Bool
            }
            ExprKind::Unary { operand, .. } => Value::Number(self.expr(operand).unit()),
            ExprKind::Binary { first, rest } => self.binary(first, rest),
            ExprKind::Compare { first, rest } => self.compare(first, rest),
            ExprKind::And(operands) | ExprKind::Or(operands) => self.either(operands),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.test(condition);
                self.either([&**then, otherwise])
            }
            ExprKind::Helper { id, arguments } => {
                let arguments = self.arguments(arguments);
                self.call_helper(*id, arguments.iter().map(|(argument, value)| (argument.slot, *value)))
            }
            ExprKind::Builtin { builtin, arguments, key } => {
                self.builtin(expr.span, builtin, arguments, key.as_deref())
            }
            ExprKind::Record { shape, arguments } => {
                self.arguments(arguments).iter().for_each(|(_, value)| self.heap.escape(*value));
                self.record(*shape)
            }
            ExprKind::Log { message, values } => {
                values.iter().map(|(_, value)| value).chain([&**message]).for_each(|value| _ = self.expr(value));
                Value::Nothing
            }
            ExprKind::Pattern(_) | ExprKind::Types(_) => Value::Unknown,
        }
    }

    pub(super) fn arguments(&mut self, arguments: &'p [Argument]) -> Arguments<'p> {
        arguments.iter().map(|argument| (argument, self.expr(&argument.value))).collect()
    }

    fn either(&mut self, choices: impl IntoIterator<Item = &'p Expr>) -> Value<'p> {
        let mut all = Value::Nothing;
        for choice in choices {
            let value = self.expr(choice);
            all = self.heap.join(all, value);
        }
        all
    }

    fn template(&mut self, span: Span, parts: &'p [TemplatePart]) -> Value<'p> {
        let mut text = Text::Exactly("");
        for part in parts {
            text = match part {
                TemplatePart::Text(written) => text.then(Value::Text(Text::Exactly(written)), span),
                TemplatePart::Value { value, format } => {
                    let shown = self.expr(value);
                    if format.is_some() {
                        certain_failure::check_format(self, value.span, shown);
                    }
                    text.then(if format.is_some() { Value::NUMBER } else { shown }, value.span)
                }
            };
        }
        Value::Text(text)
    }

    fn sequence(&mut self, site: Site, items: &'p [Expr]) -> Value<'p> {
        let sequence = self.heap.at(site, Kind::Sequence);
        for (position, item) in items.iter().enumerate() {
            let item = self.expr(item);
            self.heap.store(sequence, Key::Position(position), item);
        }
        sequence
    }

    fn dict(&mut self, site: Site, entries: &'p [(Expr, Expr)]) -> Value<'p> {
        let dict = self.heap.at(site, Kind::Dict);
        entries.iter().for_each(|(key, value)| self.entry(dict, key, value));
        dict
    }

    fn entry(&mut self, dict: Value<'p>, key: &'p Expr, value: &'p Expr) {
        let (key, value) = (Key::of(self.expr(key)), self.expr(value));
        self.heap.store(dict, key, value);
    }

    /// What a loop over the expression gives.
    pub(super) fn walk(&mut self, items: &'p Expr) -> Value<'p> {
        let walked = self.expr(items);
        checks(|rule| rule.iterated_value).for_each(|check| check(self, items.span, walked));
        self.heap.item_of(walked)
    }

    fn comprehension(&mut self, site: Site, comprehension: &'p Comprehension) -> Value<'p> {
        for clause in &comprehension.clauses {
            let item = self.walk(&clause.items);
            self.assign(&clause.target, item);
            clause.filters.iter().for_each(|filter| self.test(filter));
        }
        match &comprehension.yields {
            Yield::List(item) | Yield::Generator(item) => {
                let item = self.expr(item);
                self.heap.holding(site, Kind::Sequence, item)
            }
            Yield::Dict(key, value) => {
                let dict = self.heap.at(site, Kind::Dict);
                self.entry(dict, key, value);
                dict
            }
        }
    }

    pub(super) fn key(&mut self, key: &'p Expr) -> Key<'p> {
        match &key.kind {
            ExprKind::Literal(Data::Number(number)) => {
                number.to_clamped_whole().and_then(|whole| whole.try_into().ok()).map_or(Key::Computed, Key::Position)
            }
            _ => Key::of(self.expr(key)),
        }
    }

    fn field(&mut self, object: &'p Expr, name: &'p str, span: Span) -> Value<'p> {
        let object = self.expr(object);
        certain_failure::check_field(self, span, object, name);
        match (object, name) {
            (Value::Number(_), "amount") => Value::NUMBER,
            (Value::Number(_), _) => Value::Unknown,
            _ => self.read(object, Key::Name(name), span.last(name.len())),
        }
    }

    /// `place` is where the key is written.
    pub(super) fn read(&mut self, object: Value<'p>, key: Key<'p>, place: Span) -> Value<'p> {
        if let Key::Name(name) = key {
            missing_field::check(self, object, name, place);
        }
        self.heap.load(object, key)
    }

    pub(super) fn sliced(&mut self, slice: &'p Slice) -> Value<'p> {
        [&slice.start, &slice.stop, &slice.step].into_iter().flatten().for_each(|bound| _ = self.expr(bound));
        self.expr(&slice.object)
    }

    fn slice(&mut self, site: Site, slice: &'p Slice) -> Value<'p> {
        match self.sliced(slice) {
            list @ Value::Object(_) => self.list_of_items(site, list),
            Value::Text(Text::Any | Text::Query { .. }) => Value::TEXT,
            Value::Text(_) => Value::Text(Text::Controlled),
            other => other,
        }
    }

    pub(super) fn list_of_items(&mut self, site: Site, items: Value<'p>) -> Value<'p> {
        let item = self.heap.item_of(items);
        self.heap.holding(site, Kind::Sequence, item)
    }

    fn binary(&mut self, first: &'p Expr, rest: &'p [(BinaryOp, Expr)]) -> Value<'p> {
        let mut left = self.expr(first);
        for (op, operand) in rest {
            let right = self.expr(operand);
            left = self.operate(first.span.to(operand.span), left, *op, (operand.span, right));
        }
        left
    }

    pub(super) fn operate(
        &mut self,
        span: Span,
        left: Value<'p>,
        op: BinaryOp,
        (place, right): (Span, Value<'p>),
    ) -> Value<'p> {
        if checks(|rule| rule.arithmetic).any(|check| check(self, span, left, op, right)) {
            return Value::Unknown;
        }
        let number = Value::Number(left.unit().after(op, right.unit()));
        match (left, right) {
            _ if op != BinaryOp::Add => number,
            (Value::Object(_), _) | (_, Value::Object(_)) => {
                let list = self.list_of_items(Site(span, 0), left);
                self.extend(list, right);
                list
            }
            (Value::Text(text), _) => Value::Text(text.then(right, place)),
            (Value::Nothing, _) => Value::Nothing,
            (_, Value::Text(_)) => Value::TEXT,
            (Value::Number(_) | Value::Bool, _) | (_, Value::Number(_)) => number,
            (Value::Unknown, _) => Value::Unknown,
        }
    }

    fn compare(&mut self, first: &'p Expr, rest: &'p [(CompareOp, Expr)]) -> Value<'p> {
        let mut left = (first, self.expr(first));
        for (op, operand) in rest {
            let right = (operand, self.expr(operand));
            let span = left.0.span.to(operand.span);
            checks(|rule| rule.comparison).for_each(|check| check(self, span, left, *op, right));
            left = right;
        }
        Value::Bool
    }
}
