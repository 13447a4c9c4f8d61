//! Calls of built-ins, and the usual cases of the commonest ones.

use lsc_stdlib::{Builtin, Heap, RegisterFile, Result, Value};
use smallvec::SmallVec;

use super::{gather, put};
use crate::bytecode::{Code, Fallback, Lookup, Reg};
use crate::machine::Machine;

impl Machine {
    #[inline(always)]
    pub(crate) fn call(&mut self, builtin: &'static Builtin, arguments: &[Value]) -> Result<Value> {
        self.context.observer.place = self.position;
        builtin.call(&mut self.heap, &mut self.context, arguments)
    }

    #[inline(never)]
    pub(crate) fn call_with(
        &mut self,
        r: &mut RegisterFile,
        builtin: &'static Builtin,
        to: Reg,
        arguments: &[Reg],
    ) -> Result<()> {
        let result = match *arguments {
            [only] => self.call(builtin, &[r.get(only)]),
            _ => self.call(builtin, &gather(r, arguments).collect::<SmallVec<[Value; 8]>>()),
        };
        put(r, to, result)
    }

    #[inline(never)]
    pub(crate) fn pick(
        &mut self,
        r: &mut RegisterFile,
        builtin: &'static Builtin,
        to: Reg,
        left: Reg,
        right: Reg,
    ) -> Result<()> {
        put(r, to, self.call(builtin, &[Value::UNSET, Value::UNSET, r.get(left), r.get(right)]))
    }

    #[inline(never)]
    pub(crate) fn append(&mut self, r: &RegisterFile, append: &'static Builtin, list: Reg, item: Reg) -> Result<()> {
        let (list, item) = (r.get(list), r.get(item));
        if list.is_list() { self.heap.push(list, item) } else { self.call(append, &[list, item]).map(drop) }
    }

    #[inline(never)]
    pub(crate) fn get(&mut self, r: &mut RegisterFile, code: &Code, get: u16, to: Reg, lookup: &Lookup) -> Result<()> {
        let (dict, key) = (r.get(lookup.dict), r.get(lookup.key));
        if !dict.is_dict() {
            return self.call_with(r, code.builtin(get), to, &lookup.arguments());
        }
        let found = self.heap.lookup(dict, key)?.unwrap_or_else(|| {
            let (observer, heap) = self.observing();
            observer.not_found(heap, dict, key);
            let default = default_of(lookup, r, heap);
            heap.default_for(dict, key, default)
        });
        put(r, to, Ok(found))
    }

    #[inline(never)]
    pub(crate) fn set_default(
        &mut self,
        r: &mut RegisterFile,
        code: &Code,
        builtin: u16,
        to: Reg,
        lookup: &Lookup,
    ) -> Result<()> {
        let (dict, key) = (r.get(lookup.dict), r.get(lookup.key));
        if !dict.is_dict() {
            return self.call_with(r, code.builtin(builtin), to, &lookup.arguments());
        }
        put(r, to, self.heap.set_default(dict, key, |heap| default_of(lookup, r, heap)))
    }

    #[inline(never)]
    pub(crate) fn log(&mut self, r: &RegisterFile, message: Reg, values: Reg) -> Result<()> {
        self.context.log.write(&mut self.heap, r.get(message), r.get(values))
    }
}

#[inline(always)]
fn default_of(lookup: &Lookup, r: &RegisterFile, heap: &mut Heap) -> Value {
    match lookup.fallback {
        Fallback::Given => r.get(lookup.default),
        Fallback::NewList => heap.empty_list(),
        Fallback::NewDict => heap.dict(),
    }
}
