//! Slices of texts, lists and tuples, read and assigned as Python does.

use crate::search::beyond_ascii;
use crate::value::starts_char;
use crate::wording::counted;
use crate::{Fault, Heap, Result, Value};

/// The positions that a slice picks.
#[derive(Clone, Copy)]
struct Positions {
    first: i64,
    step: i64,
    count: usize,
}

impl Positions {
    fn iter(self) -> impl Iterator<Item = usize> {
        (0..self.count as i64).map(move |turn| (self.first + turn * self.step) as usize)
    }

    /// Only when the step is 1.
    fn range(self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + self.count
    }
}

/// A bound of a forward slice as a position from 0 to `length`.
#[inline]
pub(crate) fn clamp_index(index: i64, length: usize) -> usize {
    if index < 0 { (index + length as i64).max(0) as usize } else { (index as usize).min(length) }
}

/// Reverses all the bytes, and then puts those of each longer character in order again.
fn write_reversed(utf8: &[u8], out: &mut Vec<u8>) {
    out.extend(utf8.iter().rev());
    for offset in beyond_ascii(utf8) {
        let end = out.len() - offset;
        out[end - utf8[offset].leading_ones() as usize..end].reverse();
    }
}

impl Heap {
    /// `object[start:stop:step]`. A bound that is left out is `None`.
    #[inline(always)]
    pub fn get_slice(&mut self, object: Value, [start, stop, step]: [Value; 3]) -> Result<Value> {
        if object.is_text() && step.is_none() {
            let length = object.text_chars();
            let end = |bound: Value, default| match bound.as_int() {
                Some(index) => Some(clamp_index(index, length)),
                None => bound.is_none().then_some(default),
            };
            if let Some((first, end)) = end(start, 0).zip(end(stop, length)) {
                let part = self.substring(object, self.byte_range(object, first..end.max(first)))?;
                return Ok(
                    part.with_taint_bit(object.taint_bit() | start.taint_bit() | stop.taint_bit() | step.taint_bit())
                );
            }
        }
        self.slice_in_general(object, [start, stop, step])
    }

    #[inline(never)]
    fn slice_in_general(&mut self, object: Value, bounds: [Value; 3]) -> Result<Value> {
        let tainted = object.is_tainted() || bounds.iter().any(|bound| bound.is_tainted());
        if object.is_text() {
            let positions = self.positions(bounds, object.text_chars())?;
            return Ok(self.slice_text(object, positions)?.tainted_if(tainted));
        }
        if !object.is_sequence() {
            return Err(Fault::mistake(format!("Cannot take a slice of {}.", self.describe(object)))
                .with_help("A slice is taken of a text, a list or a tuple."));
        }
        let (positions, tainted) =
            (self.positions(bounds, self.items(object).len())?, tainted || self.item_taint(object));
        self.build_sequence(object.tag(), positions.count, |heap, picked| {
            let items = heap.items(object);
            if positions.step == 1 && !tainted {
                picked.extend_from_slice(&items[positions.range()]);
            } else {
                picked.extend(positions.iter().map(|at| items[at].tainted_if(tainted)));
            }
        })
    }

    #[inline]
    fn slice_text(&mut self, text: Value, positions: Positions) -> Result<Value> {
        if positions.step == 1 {
            return self.substring(text, self.byte_range(text, positions.range()));
        }
        self.build_text(|heap, out| {
            if text.is_ascii() {
                let bytes = heap.bytes(&text);
                out.extend(positions.iter().map(|position| bytes[position]));
                return Ok(());
            }
            heap.meter.charge_text(text.text_bytes())?;
            let bytes = heap.bytes(&text);
            if positions.step == -1 && positions.count == text.text_chars() {
                write_reversed(bytes, out);
                return Ok(());
            }
            let mut starts = Vec::with_capacity(text.text_chars() + 1);
            starts.extend((0..bytes.len() as u32).filter(|offset| starts_char(bytes[*offset as usize])));
            starts.push(bytes.len() as u32);
            for position in positions.iter() {
                match &bytes[starts[position] as usize..starts[position + 1] as usize] {
                    [ascii] => out.push(*ascii),
                    character => out.extend(character.iter().copied()),
                }
            }
            Ok(())
        })
    }

    /// `list[start:stop:step] = source`.
    pub fn set_slice(&mut self, list: Value, bounds: [Value; 3], source: Value) -> Result<()> {
        if !list.is_list() {
            return Err(self.unchangeable(list));
        }
        let positions = self.positions(bounds, self.items(list).len())?;
        let source = self.as_sequence(source)?;
        let items: Vec<Value> = self.read_items(source).collect();
        if positions.step == 1 {
            self.splice(list, positions.range(), &items)?;
        } else if items.len() == positions.count {
            self.meter.charge_items(items.len())?;
            positions.iter().zip(items).try_for_each(|(position, item)| self.replace_item(list, position, item))?;
        } else {
            let (given, places) = (counted(items.len(), "item"), counted(positions.count, "place"));
            return Err(Fault::mistake(format!("Cannot put {given} into a stepped slice of {places}.")));
        }
        self.taint_all_if(list, bounds.iter().any(|bound| bound.is_tainted()));
        Ok(())
    }

    #[inline(always)]
    fn positions(&self, [start, stop, step]: [Value; 3], length: usize) -> Result<Positions> {
        let (start, stop, step) = (self.bound(start)?, self.bound(stop)?, self.bound(step)?.unwrap_or(1));
        if step > 0 {
            let first = start.map_or(0, |start| clamp_index(start, length));
            let span = stop.map_or(length, |stop| clamp_index(stop, length)).saturating_sub(first);
            let count = if step == 1 { span } else { span.div_ceil(step as usize) };
            return Ok(Positions { first: first as i64, step, count });
        }
        if step == 0 {
            return Err(Fault::mistake("The step of a slice cannot be 0."));
        }
        let last = length as i64 - 1;
        let clamp = |index: i64| if index < 0 { (index + last + 1).max(-1) } else { index.min(last) };
        let first = start.map_or(last, clamp);
        let span = (first - stop.map_or(-1, clamp)).max(0).unsigned_abs();
        Ok(Positions { first, step, count: span.div_ceil(step.unsigned_abs()) as usize })
    }

    #[inline]
    fn bound(&self, bound: Value) -> Result<Option<i64>> {
        if bound.is_none() {
            return Ok(None);
        }
        let unfit = || Fault::mistake(format!("A slice takes whole numbers, not {}.", self.describe(bound)));
        bound.as_whole().map(Some).ok_or_else(unfit)
    }
}
