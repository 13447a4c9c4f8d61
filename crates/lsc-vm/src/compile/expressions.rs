//! Expressions.
//!
//! No expression can assign to a variable, so an operand is read from its variable's own register. A result's
//! register is written only by the last instruction on each path, so it may be a variable that the expression reads.

use lsc_check::Span;
use lsc_check::program::{Expr, ExprKind, LocalId, Slice, TemplatePart, UnaryOp};
use lsc_stdlib::{BinaryOp, Builtin, Data, Layout};

use super::{Compiler, UNSET};
use crate::bytecode::{Instruction, Piece, Reg, Run};

/// A longer list is built item by item, so that it does not need a register for each.
const MOST_OPERANDS: usize = 64;

impl Compiler<'_> {
    /// The register that holds the value. It must not be written.
    pub(super) fn value(&mut self, expr: &Expr) -> Reg {
        self.existing_value(expr).unwrap_or_else(|| self.value_in_temporary(expr))
    }

    /// As [`Compiler::value`], for a container of which only the members are seen. One of literals is made once.
    pub(super) fn read_only(&mut self, expr: &Expr) -> Reg {
        let constant = match &expr.kind {
            _ if !self.optimises() => None,
            ExprKind::List(items) => literals(items).map(Data::List),
            ExprKind::Dict(entries) => literal_record(entries),
            _ => None,
        };
        match constant {
            Some(constant) => self.literal(&constant),
            None => self.value(expr),
        }
    }

    pub(super) fn value_in_temporary(&mut self, expr: &Expr) -> Reg {
        let to = self.temporary();
        self.value_into(expr, to);
        to
    }

    /// For an expression that needs no computing.
    fn existing_value(&mut self, expr: &Expr) -> Option<Reg> {
        Some(match &expr.kind {
            ExprKind::Literal(data) => self.literal(data),
            ExprKind::Local(local) => self.read_local(*local, expr.span),
            ExprKind::Constant(constant) => self.constants[constant.0],
            ExprKind::Pattern(pattern) => self.whole_literal(pattern.0 as i64),
            ExprKind::Types(types) => self.whole_literal(types.to_value().as_int()?),
            // A tuple cannot change, so one of literals is made once.
            ExprKind::Tuple(items) => self.literal(&Data::Tuple(literals(items)?)),
            _ => return None,
        })
    }

    pub(super) fn read_local(&mut self, local: LocalId, span: Span) -> Reg {
        let register = self.local(local);
        self.code.reads.push((span, register));
        let origin = self.origin_of(local);
        if !self.frame.assigned.has(local) || origin.is_some() {
            self.emit(span, Instruction::RequireValue { of: register, origin: origin.unwrap_or(UNSET) });
            if !self.frame.tested.contains(&register) {
                self.frame.tested.push(register);
            }
        }
        register
    }

    pub(super) fn value_into(&mut self, expr: &Expr, to: Reg) {
        match self.existing_value(expr) {
            Some(from) => self.emit_move(expr.span, to, from),
            None => self.scoped(|compiler| compiler.compute(expr, to)),
        }
    }

    fn compute(&mut self, Expr { span, kind }: &Expr, to: Reg) {
        let span = *span;
        let instruction = match kind {
            ExprKind::Template(parts) => Instruction::Template { to, pieces: self.pieces(parts) },
            ExprKind::List(items) if items.len() <= MOST_OPERANDS => {
                Instruction::List { to, items: self.values(items) }
            }
            ExprKind::Tuple(items) if items.len() <= MOST_OPERANDS => {
                Instruction::Tuple { to, items: self.values(items) }
            }
            ExprKind::List(items) => Instruction::Move { to, from: self.long_list(span, items) },
            ExprKind::Tuple(items) => Instruction::IntoTuple { to, list: self.long_list(span, items) },
            ExprKind::Dict(entries) => return self.dict(span, entries, to),
            ExprKind::Comprehension(comprehension) => return self.comprehension(span, comprehension, to),
            ExprKind::Field { object, name } => {
                Instruction::Field { to, object: self.value(object), name: self.field_name(name) }
            }
            ExprKind::Item { object, key } => item(to, self.read_only(object), key, self.value(key)),
            ExprKind::Slice(slice) => {
                let (object, bounds) = self.slice_operands(slice);
                Instruction::Slice { to, object, bounds }
            }
            ExprKind::Unary { op: UnaryOp::Not, operand } => {
                Instruction::Truth { is: false, to, from: self.value(operand) }
            }
            ExprKind::Unary { op, operand } => {
                Instruction::Sign { negate: *op == UnaryOp::Minus, to, from: self.value(operand) }
            }
            ExprKind::Binary { first, rest } => return self.operations(span, first, rest, to),
            ExprKind::Compare { first, rest } => return self.comparison(first, rest, to),
            ExprKind::And(operands) => return self.first_deciding(operands, false, to),
            ExprKind::Or(operands) => return self.first_deciding(operands, true, to),
            ExprKind::Conditional { condition, then, otherwise } => {
                return self.conditional(condition, then, otherwise, to);
            }
            ExprKind::Helper { id, arguments } => self.helper_call(span, *id, arguments, to),
            ExprKind::Builtin { builtin, arguments, key } => {
                return self.builtin_call(span, builtin, arguments, key.as_deref(), to);
            }
            ExprKind::Record { shape, arguments } => {
                let fields = &self.program.shapes[*shape].fields;
                let from =
                    self.record(span, arguments.iter().map(|argument| (&*fields[argument.slot].name, &argument.value)));
                Instruction::Conform { to, from, shape: shape.0 as u32 }
            }
            ExprKind::Log { message, values } => {
                let message = self.value(message);
                let values = self.record(span, values.iter().map(|(name, value)| (&**name, value)));
                self.emit(span, Instruction::Log { message, values });
                Instruction::Move { to, from: self.literal(&Data::None) }
            }
            ExprKind::Literal(_)
            | ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Pattern(_)
            | ExprKind::Types(_) => return,
        };
        self.emit(span, instruction);
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Run {
        let registers: Vec<Reg> = exprs.into_iter().map(|expr| self.value(expr)).collect();
        self.operands(registers)
    }

    pub(super) fn operations(&mut self, span: Span, first: &Expr, rest: &[(BinaryOp, Expr)], to: Reg) {
        let (so_far, mut left) = (self.temporary(), self.value(first));
        for (position, (op, operand)) in rest.iter().enumerate() {
            let last = position + 1 == rest.len();
            let (result, right) = (if last { to } else { so_far }, self.scoped(|compiler| compiler.value(operand)));
            self.emit(if last { span } else { span.to(operand.span) }, binary(*op, result, left, right));
            left = result;
        }
        self.emit_move(span, to, left);
    }

    pub(super) fn slice_operands(&mut self, Slice { object, start, stop, step }: &Slice) -> (Reg, [Reg; 3]) {
        let (object, none) = (self.value(object), self.literal(&Data::None));
        (object, [start, stop, step].map(|bound| bound.as_ref().map_or(none, |bound| self.value(bound))))
    }

    fn pieces(&mut self, parts: &[TemplatePart]) -> Run {
        let piece = |part: &TemplatePart| match part {
            TemplatePart::Text(text) => Piece { value: self.literal(&text.as_str().into()), format: None },
            TemplatePart::Value { value, format } => Piece { value: self.value(value), format: *format },
        };
        let mut pieces: Vec<Piece> = parts.iter().map(piece).collect();
        let start = self.code.pieces.len() as u32;
        self.code.pieces.append(&mut pieces);
        Run { start, end: self.code.pieces.len() as u32 }
    }

    fn long_list(&mut self, span: Span, items: &[Expr]) -> Reg {
        let (list, nothing) = (self.temporary(), self.operands([]));
        self.emit(span, Instruction::List { to: list, items: nothing });
        items.iter().for_each(|item| self.append(span, list, item));
        list
    }

    pub(super) fn append(&mut self, span: Span, list: Reg, item: &Expr) {
        let item = self.scoped(|compiler| compiler.value(item));
        let builtin = Builtin::method("append").map_or(0, |append| self.builtin(append));
        self.emit(span, Instruction::Append { list, item, builtin });
    }

    pub(super) fn insert(&mut self, object: Reg, key: &Expr, value: &Expr) {
        let (key_register, from) = self.scoped(|compiler| (compiler.value(key), compiler.value(value)));
        self.emit(key.span, Instruction::StoreItem { object, key: key_register, from });
    }

    fn dict(&mut self, span: Span, entries: &[(Expr, Expr)], to: Reg) {
        let names =
            entries.iter().map(|(key, _)| if let ExprKind::Literal(key) = &key.kind { key.as_text() } else { None });
        if let Some(layout) = names.collect::<Option<Vec<_>>>().and_then(|names| self.layout(&names)) {
            let values = self.values(entries.iter().map(|(_, value)| value));
            return self.emit(span, Instruction::Record { to, layout, values });
        }
        let (dict, nothing) = (self.temporary(), self.operands([]));
        self.emit(span, Instruction::Record { to: dict, layout: Layout::EMPTY, values: nothing });
        entries.iter().for_each(|(key, value)| self.insert(dict, key, value));
        self.emit_move(span, to, dict);
    }

    /// A dict of named arguments.
    fn record<'e>(&mut self, span: Span, fields: impl Iterator<Item = (&'e str, &'e Expr)>) -> Reg {
        let (object, nothing) = (self.temporary(), self.operands([]));
        self.emit(span, Instruction::Record { to: object, layout: Layout::EMPTY, values: nothing });
        for (name, value) in fields {
            let (name, from) = (self.literal(&name.into()), self.scoped(|compiler| compiler.value(value)));
            self.emit(span, Instruction::StoreNamedItem { object, name, from });
        }
        object
    }

    fn layout(&mut self, names: &[&str]) -> Option<Layout> {
        let keys = names.iter().map(|name| self.heap.frozen_text(name.as_bytes()).ok()).collect::<Option<Vec<_>>>()?;
        self.heap.layout(&keys)
    }
}

fn literals<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Vec<Data>> {
    let literal = |expr: &Expr| if let ExprKind::Literal(data) = &expr.kind { Some(data.clone()) } else { None };
    exprs.into_iter().map(literal).collect()
}

/// Only with different texts as its keys, and few of them: making any other dict costs operations.
fn literal_record(entries: &[(Expr, Expr)]) -> Option<Data> {
    let keys = literals(entries.iter().map(|(key, _)| key)).filter(|keys| keys.len() <= MOST_OPERANDS)?;
    let values = literals(entries.iter().map(|(_, value)| value))?;
    let is_record =
        keys.iter().enumerate().all(|(position, key)| key.as_text().is_some() && !keys[..position].contains(key));
    is_record.then(|| Data::Dict(keys.into_iter().zip(values).collect()))
}

pub(super) fn binary(op: BinaryOp, to: Reg, left: Reg, right: Reg) -> Instruction {
    match op {
        BinaryOp::Add => Instruction::Add { to, left, right },
        BinaryOp::Subtract => Instruction::Subtract { to, left, right },
        BinaryOp::Multiply => Instruction::Multiply { to, left, right },
        BinaryOp::FloorDivide => Instruction::FloorDivide { to, left, right },
        BinaryOp::Remainder => Instruction::Remainder { to, left, right },
        BinaryOp::Divide => Instruction::Divide { to, left, right },
        BinaryOp::Power => Instruction::Power { to, left, right },
    }
}

pub(super) fn item(to: Reg, object: Reg, key: &Expr, key_register: Reg) -> Instruction {
    match key.kind {
        ExprKind::Literal(Data::Text(_)) => Instruction::NamedItem { to, object, name: key_register },
        _ => Instruction::Item { to, object, key: key_register },
    }
}
