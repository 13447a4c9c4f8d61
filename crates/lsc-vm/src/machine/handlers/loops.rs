//! Starting a loop, and the passes that have no fast path.

use lsc_stdlib::{BinaryOp, Builtin, RegisterFile, Result, Value};
use smallvec::SmallVec;

use super::{gather, put};
use crate::bytecode::Reg;
use crate::machine::Machine;

impl Machine {
    /// Whether there was an item.
    #[inline(never)]
    pub(crate) fn walk(&mut self, r: &mut RegisterFile, to: Reg, source: Reg, cursor: Reg) -> Result<bool> {
        let Some((item, moved)) = self.heap.walk(r.get(source), r.get(cursor))? else { return Ok(false) };
        r.set(to, item);
        r.set(cursor, moved);
        Ok(true)
    }

    /// Sets the first number of a `range`, and how many it has.
    #[inline(never)]
    pub(crate) fn start_count(
        &mut self,
        r: &mut RegisterFile,
        range: &'static Builtin,
        [next, left]: [Reg; 2],
        [start, stop]: [Reg; 2],
    ) -> Result<()> {
        let (start, stop) = (r.get(start), r.get(stop));
        let span = start.as_int().zip(stop.as_int()).and_then(|(start, stop)| stop.checked_sub(start));
        let (first, count) = match span.map(|span| span.max(0) as usize) {
            Some(count) if count <= self.heap.sizes.range_items => {
                self.heap.meter.charge_items(count)?;
                (start.tainted_by(stop), count)
            }
            _ => {
                let list = self.call(range, &[start, stop])?;
                (self.heap.item(list, 0).unwrap_or(start), self.heap.items(list).len())
            }
        };
        r.set(next, first);
        put(r, left, Ok(Value::count(count)))
    }

    #[inline(never)]
    pub(crate) fn count_on(&mut self, r: &mut RegisterFile, number: Reg) -> Result<()> {
        put(r, number, self.heap.binary(BinaryOp::Add, r.get(number), Value::int(1)))
    }

    #[inline(never)]
    pub(crate) fn start_items(
        &mut self,
        r: &mut RegisterFile,
        copy: bool,
        source: Reg,
        cursor: Reg,
        from: Reg,
    ) -> Result<()> {
        r.set(source, if copy { self.heap.to_list(r.get(from))? } else { self.heap.as_sequence(r.get(from))? });
        put(r, cursor, Ok(Value::int(0)))
    }

    #[inline(never)]
    pub(crate) fn values(&mut self, r: &mut RegisterFile, items: &'static Builtin, to: Reg, dict: Reg) -> Result<()> {
        let dict = r.get(dict);
        put(r, to, if dict.is_dict() { self.heap.values(dict) } else { self.call(items, &[dict]) })
    }

    #[inline(never)]
    pub(crate) fn columns(&mut self, r: &mut RegisterFile, lists: &[Reg]) -> Result<()> {
        let (sources, targets) = lists.split_at(lists.len() / 2);
        let mut columns: SmallVec<[Value; 4]> = gather(r, sources).collect();
        self.heap.zip_columns(&mut columns)?;
        targets.iter().zip(columns).for_each(|(target, column)| r.set(*target, column));
        Ok(())
    }
}
