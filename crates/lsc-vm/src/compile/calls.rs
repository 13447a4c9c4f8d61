//! Calls of helpers and built-ins, and the few built-ins that have a shorter way than a call.

use std::cmp::Ordering;

use lsc_check::Span;
use lsc_check::program::{Argument, Clause, Expr, ExprKind, HelperId, KeyFunction, Yield};
use lsc_stdlib::{BinaryOp, Builtin, Data, Flow, Passing};

use super::{Compiler, UNSET};
use crate::bytecode::{Fallback, HELPER_ARGUMENTS, INLINE_ARGUMENTS, Instruction, Lookup, Reg};

impl Compiler<'_> {
    pub(super) fn for_effect(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Builtin { builtin, arguments, .. } if builtin.flow == Flow::Append && arguments.len() == 2 => {
                let list = self.value(&arguments[0].value);
                self.append(expr.span, list, &arguments[1].value);
            }
            _ => drop(self.value(expr)),
        }
    }

    /// A register for each slot up to the last one given.
    fn slots(&mut self, arguments: &[Argument]) -> Vec<Reg> {
        let mut slots = vec![UNSET; arguments.iter().map(|argument| argument.slot + 1).max().unwrap_or(0)];
        arguments.iter().for_each(|argument| slots[argument.slot] = self.value(&argument.value));
        slots
    }

    pub(super) fn helper_call(&mut self, span: Span, id: HelperId, arguments: &[Argument], to: Reg) -> Instruction {
        self.frame.changes += 1;
        let slots = self.slots(arguments);
        for (slot, from) in slots.iter().enumerate().skip(HELPER_ARGUMENTS) {
            self.emit_move(span, self.helper_locals[id.0][slot], *from);
        }
        let count = slots.len().min(HELPER_ARGUMENTS) as u8;
        let parameters = self.helper_locals[id.0].first().copied().unwrap_or(UNSET);
        Instruction::Enter { count, to, parameters, arguments: padded(&slots), entry: id.0 as u32 }
    }

    pub(super) fn builtin_call(
        &mut self,
        span: Span,
        called: &'static Builtin,
        arguments: &[Argument],
        key: Option<&KeyFunction>,
        to: Reg,
    ) {
        match (called.name(), arguments) {
            (name @ ("any" | "all" | "sum"), [only]) if let Some((clauses, item)) = generator(&only.value) => {
                return if name == "sum" {
                    self.sum(span, clauses, item, to)
                } else {
                    self.search(span, clauses, item, name == "any", to)
                };
            }
            ("round", [Argument { slot: 0, value }, places @ ..])
                if let ExprKind::Binary { first, rest } = &value.kind
                    && let [earlier @ .., (BinaryOp::Divide, divisor)] = &rest[..]
                    && let Some(places) = literal_places(places) =>
            {
                let left = if earlier.is_empty() { self.value(first) } else { self.temporary() };
                if !earlier.is_empty() {
                    self.operations(value.span, first, earlier, left);
                }
                let (right, round) = (self.value(divisor), self.builtin(called));
                return self.emit(value.span, Instruction::RoundQuotient { places, to, left, right, round });
            }
            _ => {}
        }

        self.frame.changes += usize::from(called.changes_receiver());
        if self.optimises()
            && key.is_none()
            && let Some(instruction) = self.usual_call(called, arguments, to)
        {
            return self.emit(span, instruction);
        }
        let (builtin, mut slots) = (self.builtin(called), self.slots(arguments));
        if let Some(key) = key {
            self.apply_key(span, called, key, &mut slots);
        }
        let instruction = match (called.name(), &slots[..]) {
            ("len", &[of]) => Instruction::Length { to, of, builtin },
            ("get", &[dict, key, ref default @ ..]) => {
                let default = default.first().copied().unwrap_or_else(|| self.literal(&Data::None));
                match &arguments[1].value.kind {
                    ExprKind::Literal(Data::Text(name)) => {
                        Instruction::NamedGet { to, dict, name: self.field_name(name), default, builtin }
                    }
                    _ => Instruction::Get {
                        to,
                        builtin,
                        lookup: Lookup { dict, key, default, fallback: Fallback::Given },
                    },
                }
            }
            _ if slots.len() <= INLINE_ARGUMENTS => {
                Instruction::Call { count: slots.len() as u8, to, builtin, arguments: padded(&slots) }
            }
            _ => Instruction::CallWithMany { to, builtin, arguments: self.operands(slots) },
        };
        self.emit(span, instruction);
    }

    /// The instruction for a call whose usual case has one. Otherwise nothing is compiled.
    fn usual_call(&mut self, called: &'static Builtin, arguments: &[Argument], to: Reg) -> Option<Instruction> {
        let builtin = self.builtin(called);
        Some(match (called.name(), arguments) {
            ("abs", [only]) => Instruction::Absolute { to, of: self.value(&only.value), builtin },
            ("round", [Argument { slot: 0, value }, places @ ..]) => {
                Instruction::Round { places: literal_places(places)?, to, of: self.value(value), builtin }
            }
            (name @ ("min" | "max"), [Argument { slot: 2, value: left }, Argument { slot: 3, value: right }]) => {
                let wanted = if name == "min" { Ordering::Less } else { Ordering::Greater };
                Instruction::Pick { wanted, to, left: self.value(left), right: self.value(right), builtin }
            }
            ("get", [dict, key, default @ ..]) if !matches!(key.value.kind, ExprKind::Literal(Data::Text(_))) => {
                let dict = self.read_only(&dict.value);
                Instruction::Get { to, builtin, lookup: self.lookup(dict, key, default.first()) }
            }
            ("setdefault", [dict, key, default @ ..]) => {
                let dict = self.value(&dict.value);
                Instruction::SetDefault { to, builtin, lookup: self.lookup(dict, key, default.first()) }
            }
            _ => return None,
        })
    }

    fn lookup(&mut self, dict: Reg, key: &Argument, default: Option<&Argument>) -> Lookup {
        let (key, none) = (self.value(&key.value), self.literal(&Data::None));
        let (default, fallback) = match default.map(|default| (&default.value, &default.value.kind)) {
            None => (none, Fallback::Given),
            Some((_, ExprKind::List(items))) if items.is_empty() => (none, Fallback::NewList),
            Some((_, ExprKind::Dict(entries))) if entries.is_empty() => (none, Fallback::NewDict),
            Some((default, _)) => (self.value(default), Fallback::Given),
        };
        Lookup { dict, key, default, fallback }
    }

    /// A built-in never calls script code, so the keys are worked out first and passed as a list.
    fn apply_key(&mut self, span: Span, builtin: &Builtin, key: &KeyFunction, slots: &mut Vec<Reg>) {
        let signature = &builtin.signature;
        let (Some(key_slot), keyed) = (signature.key_slot(), signature.keyed_slot()) else { return };
        if signature.params[keyed].passing == Passing::Repeated && slots.len() > keyed + 1 {
            let (to, items) = (self.temporary(), self.operands(slots.split_off(keyed)));
            self.emit(span, Instruction::Tuple { to, items });
            slots.push(to);
        }
        slots.resize(slots.len().max(key_slot.max(keyed) + 1), UNSET);
        let (items, keys) = self.keys(span, slots[keyed], key);
        slots[key_slot] = keys;
        if !builtin.changes_receiver() {
            slots[keyed] = items;
        }
    }

    /// `any` and `all`, which stop at the first item whose truth is `wanted`.
    fn search(&mut self, span: Span, clauses: &[Clause], item: &Expr, wanted: bool, to: Reg) {
        let (end, truth, otherwise) = (self.label(), self.temporary(), self.literal(&Data::Bool(!wanted)));
        self.emit_move(span, truth, otherwise);
        self.clauses(clauses, &mut |compiler| {
            if compiler.optimises() && matches!(item.kind, ExprKind::Compare { .. }) {
                compiler.value_into(item, truth);
            } else {
                let from = compiler.value(item);
                compiler.emit(span, Instruction::Truth { is: true, to: truth, from });
            }
            compiler.emit(span, Instruction::JumpIf { is: wanted, value: truth, jump: compiler.jump(end) });
        });
        self.place(end);
        self.emit_move(span, to, truth);
    }

    /// Adds the items as they come, without the list.
    fn sum(&mut self, span: Span, clauses: &[Clause], item: &Expr, to: Reg) {
        let (total, zero) = (self.temporary(), self.whole_literal(0));
        self.emit_move(span, total, zero);
        self.clauses(clauses, &mut |compiler| {
            let right = compiler.value(item);
            compiler.emit(span, Instruction::Add { to: total, left: total, right });
        });
        self.emit_move(span, to, total);
    }
}

fn padded<const COUNT: usize>(slots: &[Reg]) -> [Reg; COUNT] {
    std::array::from_fn(|slot| slots.get(slot).copied().unwrap_or(UNSET))
}

fn generator(expr: &Expr) -> Option<(&[Clause], &Expr)> {
    let ExprKind::Comprehension(comprehension) = &expr.kind else { return None };
    let Yield::Generator(item) = &comprehension.yields else { return None };
    Some((&comprehension.clauses, item))
}

fn literal_places(arguments: &[Argument]) -> Option<u8> {
    match arguments.first().map(|argument| &argument.value.kind) {
        None => Some(0),
        Some(ExprKind::Literal(Data::Number(places))) => places.to_clamped_whole()?.try_into().ok(),
        Some(_) => None,
    }
}
