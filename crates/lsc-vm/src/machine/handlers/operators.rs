//! Arithmetic and comparisons of any values.

use std::cmp::Ordering;

use lsc_stdlib::{BinaryOp, Builtin, CompareOp, RegisterFile, Result, Value};

use super::put;
use crate::bytecode::Reg;
use crate::machine::Machine;

/// The commonest operators each have a handler, which holds only the code of that one.
macro_rules! handlers {
    ($($name:ident: $op:ident),*) => {$(
        #[inline(never)]
        pub(crate) fn $name(&mut self, r: &mut RegisterFile, to: Reg, left: Reg, right: Reg) -> Result<()> {
            put(r, to, self.heap.inlined_binary(BinaryOp::$op, r.get(left), r.get(right)))
        }
    )*};
}

impl Machine {
    handlers!(add: Add, subtract: Subtract, multiply: Multiply, divide: Divide);

    #[inline(never)]
    pub(crate) fn binary(&mut self, r: &mut RegisterFile, op: BinaryOp, to: Reg, left: Reg, right: Reg) -> Result<()> {
        put(r, to, self.heap.binary(op, r.get(left), r.get(right)))
    }

    #[inline(never)]
    pub(crate) fn add_in_place(&mut self, r: &mut RegisterFile, to: Reg, left: Reg, right: Reg) -> Result<()> {
        if !r.get(left).is_list() {
            return self.add(r, to, left, right);
        }
        let (observer, heap) = self.observing();
        if !r.get(right).is_tainted() {
            observer.list_extended(heap, r.get(right));
        }
        put(r, to, heap.add_in_place(r.get(left), r.get(right)))
    }

    #[inline(never)]
    pub(crate) fn power(&mut self, r: &mut RegisterFile, to: Reg, left: Reg, right: Reg) -> Result<()> {
        match r.get(left).quick_power(r.get(right)) {
            Some(power) => put(r, to, Ok(power)),
            None => self.binary(r, BinaryOp::Power, to, left, right),
        }
    }

    #[inline(never)]
    pub(crate) fn round_quotient(
        &mut self,
        r: &mut RegisterFile,
        round: &'static Builtin,
        to: Reg,
        [left, right]: [Reg; 2],
        places: u8,
    ) -> Result<()> {
        let quotient = self.heap.binary(BinaryOp::Divide, r.get(left), r.get(right))?;
        self.round(r, round, to, quotient, places)
    }

    #[inline(never)]
    pub(crate) fn round(
        &mut self,
        r: &mut RegisterFile,
        round: &'static Builtin,
        to: Reg,
        of: Value,
        places: u8,
    ) -> Result<()> {
        put(r, to, self.call(round, &[of, Value::int(places.into())]))
    }

    #[inline(never)]
    pub(crate) fn sign(&mut self, r: &mut RegisterFile, negate: bool, to: Reg, from: Reg) -> Result<()> {
        put(r, to, self.heap.sign(r.get(from), negate))
    }

    #[inline(never)]
    pub(crate) fn equals(&mut self, r: &RegisterFile, left: Reg, right: Reg) -> Result<bool> {
        let (observer, heap) = self.observing();
        observer.compared(heap, [r.get(left), r.get(right)], Ordering::is_eq);
        heap.equals(r.get(left), r.get(right))
    }

    #[inline(never)]
    pub(crate) fn is_in_order(&mut self, r: &RegisterFile, wanted: Ordering, left: Reg, right: Reg) -> Result<bool> {
        let (observer, heap) = self.observing();
        let order = heap.order_of_scalars(r.get(left), r.get(right))?;
        observer.compared(heap, [r.get(left), r.get(right)], |order| order == wanted);
        Ok(order == wanted)
    }

    #[inline(never)]
    pub(crate) fn contains(&mut self, r: &RegisterFile, container: Reg, item: Reg) -> Result<bool> {
        let is_found = self.heap.contains(r.get(container), r.get(item))?;
        if !is_found {
            let (observer, heap) = self.observing();
            observer.not_found(heap, r.get(container), r.get(item));
        }
        Ok(is_found)
    }

    #[inline(never)]
    pub(crate) fn compare(
        &mut self,
        r: &mut RegisterFile,
        op: CompareOp,
        to: Reg,
        left: Reg,
        right: Reg,
    ) -> Result<()> {
        let ((observer, heap), left, right) = (self.observing(), r.get(left), r.get(right));
        let result = heap.comparison(op, left, right)?;
        match op {
            CompareOp::In | CompareOp::NotIn if heap.is_true(result) == (op == CompareOp::NotIn) => {
                observer.not_found(heap, right, left)
            }
            CompareOp::In | CompareOp::NotIn | CompareOp::Is | CompareOp::IsNot => {}
            _ => observer.compared(heap, [left, right], |order| op.holds_for(order)),
        }
        put(r, to, Ok(result))
    }
}
