//! The instructions that are too long, or too rare, to stand in the dispatch loop.

use lsc_check::Program;
use lsc_stdlib::{Builtin, Context, Fault, FieldType, Heap, Origin, Result, ShapeId, Value, limits};

use crate::bytecode::{Code, Piece, Run};

#[inline(always)]
pub(super) fn gather(registers: &[Value], code: &Code, operands: Run) -> impl ExactSizeIterator<Item = Value> {
    code.operands[operands.range()].iter().map(|operand| registers[*operand])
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
pub(super) fn template(heap: &mut Heap, registers: &[Value], pieces: &[Piece]) -> Result<Value> {
    heap.take_met_taint();
    let text = heap.build_text(|heap, out| {
        pieces.iter().try_for_each(|piece| match piece.format {
            None => heap.write_str(registers[piece.value], out),
            Some(format) => heap.write_formatted(registers[piece.value], format, out),
        })
    })?;
    let tainted = || heap.take_met_taint() || pieces.iter().any(|piece| registers[piece.value].is_tainted());
    Ok(text.tainted_if(heap.is_tracking_taint() && tainted()))
}

#[inline(never)]
pub(super) fn conform(heap: &mut Heap, program: &Program, shape: u32, fields: Value) -> Result<Value> {
    let shape = ShapeId(shape as usize);
    let record = program.shapes.conform(heap, &FieldType::Shape(shape), fields, Origin::Script)?;
    record
        .map_err(|mismatch| Fault::mistake(format!("This is not a valid {}: {mismatch}.", program.shapes[shape].name)))
}
