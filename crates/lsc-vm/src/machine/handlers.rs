//! The instructions that are too long, or too rare, to stand in the dispatch loop.

use std::cmp::Ordering;

use lsc_check::{Program, Span};
use lsc_stdlib::{
    Builtin, CompareOp, Context, Fault, FieldType, Finding, Heap, Observer, Origin, RegisterFile, Result,
};
use lsc_stdlib::{FieldCache, Growth, ShapeId, Value};

use crate::bytecode::{Code, Orders, Piece, Reg, Run};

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

/// `origin` is the place of the step whose failure took the variable's value, if one did.
#[cold]
pub(super) fn no_value(program: &Program, read: Span, origin: Value) -> Fault {
    let name = program.source.slice(read);
    match program.steps.iter().find(|step| origin.as_int() == Some(step.span.start.into())) {
        Some(step) => Fault::mistake(format!(
            "{name} has no value: the step at line {} failed, and its value from an earlier pass is not kept.",
            program.source.line_of(step.span)
        ))
        .with_help(format!(
            "In the except, skip this item with `continue`, or give {name} a value. To keep the last answer that \
             came, copy it to another name after the `try`."
        )),
        None => Fault::mistake(format!("{name} has no value yet."))
            .with_help("The line that sets it has not run, or its step failed. Give it a value on every path to here."),
    }
}

/// A field that the cache did not have. The read lets it be missing, so it is observed.
#[inline(never)]
pub(super) fn find_field(
    observer: &mut Observer,
    heap: &Heap,
    cache: &mut FieldCache,
    dict: Value,
    field: Reg,
    name: Value,
) -> Option<Value> {
    let found = heap.item(dict, heap.find_field(dict, field.0, name, cache));
    match found {
        Some(_) => observer.field_present(),
        None => observer.field_missing(heap, dict, name),
    }
    found
}

#[inline(never)]
pub(super) fn field(
    observer: &mut Observer,
    heap: &Heap,
    cache: &mut FieldCache,
    object: Value,
    field: Reg,
    name: Value,
) -> Result<Value> {
    if !object.is_dict() {
        return heap.field(object, name);
    }
    Ok(find_field(observer, heap, cache, object, field, name).unwrap_or_else(|| heap.missing_item(object)))
}

#[inline(never)]
pub(super) fn named_item(heap: &Heap, cache: &mut FieldCache, object: Value, field: Reg, name: Value) -> Result<Value> {
    let position = object.is_dict().then(|| heap.find_field(object, field.0, name, cache));
    position.and_then(|position| heap.item(object, position)).map_or_else(|| heap.get_item(object, name), Ok)
}

#[inline(never)]
pub(super) fn store_named_item(
    heap: &mut Heap,
    cache: &mut FieldCache,
    object: Value,
    field: Reg,
    name: Value,
    value: Value,
) -> Result<()> {
    if object.is_dict() {
        heap.store(object, heap.find_field(object, field.0, name, cache), name, value, Growth::AsRecord)
    } else {
        heap.set_item(object, name, value)
    }
}

#[inline(never)]
pub(super) fn append(
    append: &'static Builtin,
    heap: &mut Heap,
    context: &mut Context,
    list: Value,
    item: Value,
) -> Result<()> {
    if list.is_list() { heap.push(list, item) } else { append.call(heap, context, &[list, item]).map(drop) }
}

#[inline(never)]
pub(super) fn equals(observer: &mut Observer, heap: &Heap, left: Value, right: Value) -> Result<bool> {
    observer.compared(heap, [left, right], Ordering::is_eq);
    heap.equals(left, right)
}

#[inline(never)]
pub(super) fn is_in_order(
    observer: &mut Observer,
    heap: &Heap,
    orders: Orders,
    left: Value,
    right: Value,
) -> Result<bool> {
    let order = heap.order_of_scalars(left, right)?;
    observer.compared(heap, [left, right], |order| orders.has(order));
    Ok(orders.has(order))
}

#[inline(never)]
pub(super) fn compare(observer: &mut Observer, heap: &Heap, op: CompareOp, left: Value, right: Value) -> Result<Value> {
    let result = heap.comparison(op, left, right)?;
    match op {
        CompareOp::In | CompareOp::NotIn if heap.is_true(result) == (op == CompareOp::NotIn) => {
            observer.not_found(heap, right, left)
        }
        CompareOp::In | CompareOp::NotIn | CompareOp::Is | CompareOp::IsNot => {}
        _ => observer.compared(heap, [left, right], |order| op.holds_for(order)),
    }
    Ok(result)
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
    if let Some(count) = count.map(|count| count.max(0) as usize).filter(|count| *count <= heap.sizes.range_items) {
        heap.meter.charge_items(count)?;
        return Ok((start.tainted_by(stop), Value::count(count)));
    }
    let list = range.call(heap, context, &bounds)?;
    Ok((heap.item(list, 0).unwrap_or(start), Value::count(heap.items(list).len())))
}

#[inline(never)]
pub(super) fn template(
    observer: &mut Observer,
    heap: &mut Heap,
    registers: &RegisterFile,
    pieces: &[Piece],
) -> Result<Value> {
    heap.template(pieces.iter().map(|piece| {
        let value = registers.get(piece.value);
        if value.is_none() && piece.format.is_none() {
            observer.look(|| Some(Finding::NoneAsText));
        }
        (value, piece.format)
    }))
}

#[inline(never)]
pub(super) fn conform(heap: &mut Heap, program: &Program, shape: u32, fields: Value) -> Result<Value> {
    let shape = ShapeId(shape as usize);
    let invalid = |mismatch| Fault::mistake(format!("This is not a valid {}: {mismatch}.", program.shapes[shape].name));
    let record = program.shapes.conform(heap, &FieldType::Shape(shape), fields, Origin::Script);
    record.map_err(|error| error.into_error(invalid))
}
