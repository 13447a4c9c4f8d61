//! The instructions that are too long, or too rare, to stand in the dispatch loop.

use lsc_check::Program;
use lsc_stdlib::{Builtin, Context, Fault, FieldType, Heap, Origin, RegisterFile, Result, ShapeId, Value, limits};
use smallvec::SmallVec;

use crate::bytecode::{Code, Piece, Run};

#[inline(always)]
pub(super) fn gather(registers: &RegisterFile, code: &Code, operands: Run) -> impl ExactSizeIterator<Item = Value> {
    code.operands[operands.range()].iter().map(|operand| registers.get(*operand))
}

#[inline(never)]
pub(super) fn call(
    builtin: &'static Builtin,
    heap: &mut Heap,
    context: &mut Context,
    arguments: &[Value],
) -> Result<Value> {
    builtin.call(heap, context, arguments)
}

#[cold]
pub(super) fn no_value_yet(name: &str) -> Fault {
    Fault::mistake(format!("{name} has no value yet."))
        .with_help("The line that sets it has not run. Give it a value before the if or the loop.")
}

/// The first number of a `range`, and how many it has.
#[inline(never)]
pub(super) fn start_count(
    range: &'static Builtin,
    heap: &mut Heap,
    context: &mut Context,
    bounds: [Value; 2],
) -> Result<(Value, Value)> {
    let [start, stop] = bounds;
    let count = start.as_int().zip(stop.as_int()).and_then(|(start, stop)| stop.checked_sub(start));
    if let Some(count) = count.map(|count| count.max(0) as usize).filter(|count| *count <= limits::RANGE_ITEMS) {
        heap.meter.charge_items(count)?;
        return Ok((start.tainted_by(stop), Value::count(count)));
    }
    let list = range.call(heap, context, &bounds)?;
    Ok((heap.item(list, 0).unwrap_or(start), Value::count(heap.items(list).len())))
}

#[inline(never)]
pub(super) fn template(heap: &mut Heap, registers: &RegisterFile, pieces: &[Piece]) -> Result<Value> {
    heap.take_met_taint();
    let (mut texts, mut tainted) = (SmallVec::<[Value; 16]>::new(), false);
    for piece in pieces {
        let value = registers.get(piece.value);
        tainted |= value.is_tainted();
        texts.push(match piece.format {
            None if value.is_text() => value,
            None => heap.to_text(value)?,
            Some(format) => heap.formatted(value, format)?,
        });
    }
    let text = match texts[..] {
        [only] => only,
        _ => heap.join(Value::EMPTY_TEXT, &texts)?.unwrap_or(Value::EMPTY_TEXT),
    };
    Ok(text.tainted_if(tainted || heap.take_met_taint()))
}

#[inline(never)]
pub(super) fn conform(heap: &mut Heap, program: &Program, shape: u32, fields: Value) -> Result<Value> {
    let shape = ShapeId(shape as usize);
    let record = program.shapes.conform(heap, &FieldType::Shape(shape), fields, Origin::Script)?;
    record
        .map_err(|mismatch| Fault::mistake(format!("This is not a valid {}: {mismatch}.", program.shapes[shape].name)))
}
