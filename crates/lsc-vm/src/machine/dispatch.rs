//! The dispatch loop. Each arm does an instruction's usual case in place, and hands any other to the library.

use lsc_check::Program;
use lsc_stdlib::{BinaryOp, CompareOp, Growth, Heap, Result, Value, limits};

use super::handlers;
use super::{Caller, Machine, Stop};
use crate::bytecode::{Code, Instruction};

impl Machine {
    pub(super) fn dispatch(&mut self, program: &Program, code: &Code) -> Result<Stop> {
        // A local, so that it stays in a processor register.
        let mut position = self.position;
        let stopped = self.run_from(&mut position, program, code);
        self.position = position;
        stopped
    }

    #[inline(always)]
    fn run_from(&mut self, position: &mut usize, program: &Program, code: &Code) -> Result<Stop> {
        let Self { heap, context, registers, callers, fields, retried, .. } = self;
        let (r, instructions) = (&mut registers[..], &code.instructions[..]);

        macro_rules! go {
            ($jump:expr) => {{
                heap.meter.add($jump.ticks.into());
                *position = $jump.target as usize;
                continue;
            }};
        }
        // Only loops and calls can make a run long, so they are where limits are checked and garbage is collected.
        macro_rules! safe_point {
            () => {
                if heap.meter.safe_point_is_due() {
                    *retried = Some(*position);
                    heap.safe_point(r)?;
                    *retried = None;
                }
            };
        }
        macro_rules! arithmetic {
            ($to:expr, $left:expr, $right:expr, $quick:ident, $general:expr) => {{
                let (left, right) = (r[$left], r[$right]);
                r[$to] = match left.$quick(right) {
                    Some(result) => result,
                    None => heap.binary($general, left, right)?,
                }
            }};
        }
        macro_rules! call {
            ($builtin:expr, $arguments:expr) => {
                handlers::call(code.builtins[usize::from($builtin)], heap, context, $arguments)?
            };
        }

        loop {
            match instructions[*position] {
                Instruction::Move { to, from } => r[to] = r[from],
                Instruction::RequireValue { of } => {
                    if r[of].is_unset() {
                        return Err(handlers::no_value_yet(program.source.slice(code.places[*position].span)));
                    }
                }

                Instruction::Add { to, left, right } => arithmetic!(to, left, right, quick_add, BinaryOp::Add),
                Instruction::Subtract { to, left, right } => {
                    arithmetic!(to, left, right, quick_subtract, BinaryOp::Subtract)
                }
                Instruction::Multiply { to, left, right } => {
                    arithmetic!(to, left, right, quick_multiply, BinaryOp::Multiply)
                }
                Instruction::Divide { to, left, right } => arithmetic!(to, left, right, quick_divide, BinaryOp::Divide),
                Instruction::FloorDivide { to, left, right } => {
                    arithmetic!(to, left, right, quick_floor_divide, BinaryOp::FloorDivide)
                }
                Instruction::Remainder { to, left, right } => {
                    arithmetic!(to, left, right, quick_remainder, BinaryOp::Remainder)
                }
                Instruction::AddInPlace { to, left, right } => {
                    r[to] = match r[left].quick_add(r[right]) {
                        Some(sum) => sum,
                        None => heap.add_in_place(r[left], r[right])?,
                    }
                }
                Instruction::Power { to, left, right } => r[to] = heap.binary(BinaryOp::Power, r[left], r[right])?,
                Instruction::RoundQuotient { places, to, left, right, round } => {
                    r[to] = match r[left].quick_round_quotient(r[right], places.into()) {
                        Some(rounded) => rounded,
                        None => {
                            let quotient = heap.binary(BinaryOp::Divide, r[left], r[right])?;
                            call!(round, &[quotient, Value::int(places.into())])
                        }
                    }
                }
                Instruction::Sign { negate, to, from } => r[to] = heap.sign(r[from], negate)?,
                Instruction::Truth { is, to, from } => {
                    r[to] = Value::bool(heap.is_true(r[from]) == is).tainted_if(heap.taint_of(r[from]));
                }
                Instruction::Compare { op, to, left, right } => r[to] = heap.comparison(op, r[left], r[right])?,

                Instruction::Jump { jump } => go!(jump),
                Instruction::JumpIf { is, value, jump } => {
                    if heap.is_true(r[value]) == is {
                        go!(jump)
                    }
                }
                Instruction::MoveIf { is, to, from, jump } => {
                    if heap.is_true(r[from]) == is {
                        r[to] = r[from];
                        go!(jump)
                    }
                }
                Instruction::JumpIfNone { is, value, jump } => {
                    if r[value].is_none() == is {
                        go!(jump)
                    }
                }
                Instruction::JumpIfEqual { is, left, right, jump } => {
                    if heap.equals(r[left], r[right])? == is {
                        go!(jump)
                    }
                }
                Instruction::JumpIfOrder { orders, left, right, jump } => {
                    let order = match r[left].quick_order(r[right]) {
                        Some(order) => order,
                        None => heap.order_of_scalars(r[left], r[right])?,
                    };
                    if orders.has(order) {
                        go!(jump)
                    }
                }
                Instruction::JumpIfIn { is, item, container, jump } => {
                    if heap.compare(CompareOp::In, r[item], r[container])? == is {
                        go!(jump)
                    }
                }

                Instruction::StartWalk { source, cursor, from } => {
                    (r[source], r[cursor]) = (r[from], heap.start_walk(r[from])?)
                }
                Instruction::Walk { to, source, cursor, jump } => {
                    safe_point!();
                    let walked = Heap::walked(r[cursor]);
                    if r[source].is_sequence() && walked < limits::LOOP_ITEMS {
                        if let Some(item) = heap.item(r[source], walked) {
                            (r[to], r[cursor]) = (item, Value::count(walked + 1));
                            go!(jump)
                        }
                    } else if let Some(next) = heap.walk(r[source], r[cursor])? {
                        (r[to], r[cursor]) = next;
                        go!(jump)
                    }
                }
                Instruction::StartCount { next, left, start, stop, range } => {
                    let range = code.builtins[usize::from(range)];
                    (r[next], r[left]) = handlers::start_count(range, heap, context, [r[start], r[stop]])?;
                }
                Instruction::Count { to, next, left, jump } => {
                    safe_point!();
                    if let Some(remaining) = Heap::walked(r[left]).checked_sub(1) {
                        let item = r[next];
                        r[next] = match item.quick_add(Value::int(1)) {
                            Some(following) => following,
                            None => heap.binary(BinaryOp::Add, item, Value::int(1))?,
                        };
                        (r[to], r[left]) = (item, Value::count(remaining));
                        go!(jump)
                    }
                }
                Instruction::StartKeys { copy, source, cursor, from } => {
                    r[source] = if copy { heap.to_list(r[from])? } else { heap.as_sequence(r[from])? };
                    r[cursor] = Value::int(0);
                }
                Instruction::NextKey { to, source, cursor, jump } => {
                    safe_point!();
                    let walked = Heap::walked(r[cursor]);
                    if let Some(item) = heap.item(r[source], walked) {
                        (r[to], r[cursor]) = (item, Value::count(walked + 1));
                        go!(jump)
                    }
                }

                Instruction::Field { to, object, name } => {
                    let object = r[object];
                    r[to] = if object.is_dict() {
                        let place = heap.field_position(object, name.0, &r[name], fields);
                        heap.item(object, place).unwrap_or_else(|| heap.missing_item(object))
                    } else if object.is_none() {
                        object
                    } else {
                        heap.field(object, r[name])?
                    };
                }
                Instruction::NamedItem { to, object, name } => {
                    let object = r[object];
                    let place = object.is_dict().then(|| heap.field_position(object, name.0, &r[name], fields));
                    r[to] = match place.and_then(|place| heap.item(object, place)) {
                        Some(item) => item,
                        None => heap.get_item(object, r[name])?,
                    };
                }
                Instruction::StoreNamedItem { object, name, from } => {
                    if r[object].is_dict() {
                        let place = heap.field_position(r[object], name.0, &r[name], fields);
                        heap.store(r[object], place, r[name], r[from], Growth::AsRecord)?;
                    } else {
                        heap.set_item(r[object], r[name], r[from])?;
                    }
                }
                Instruction::Item { to, object, key } => {
                    r[to] = match heap.quick_item(r[object], r[key]) {
                        Some(item) => item,
                        None => heap.get_item(r[object], r[key])?,
                    }
                }
                Instruction::StoreItem { object, key, from } => heap.set_item(r[object], r[key], r[from])?,
                Instruction::Slice { to, object, bounds: [start, stop, step] } => {
                    r[to] = heap.get_slice(r[object], [r[start], r[stop], r[step]])?;
                }
                Instruction::StoreSlice { object, bounds: [start, stop, step], from } => {
                    heap.set_slice(r[object], [r[start], r[stop], r[step]], r[from])?;
                }
                Instruction::Unpack { from, targets } => {
                    let targets = &code.operands[targets.range()];
                    let source = heap.unpack(r[from], targets.len())?;
                    targets.iter().zip(heap.read_items(source)).for_each(|(target, item)| r[*target] = item);
                }

                Instruction::List { to, items } => r[to] = heap.list(handlers::gather(r, code, items)),
                Instruction::Tuple { to, items } => r[to] = heap.tuple(handlers::gather(r, code, items)),
                Instruction::IntoTuple { to, list } => r[to] = heap.into_tuple(r[list]),
                Instruction::Record { to, layout, values } => {
                    r[to] = heap.record(layout, handlers::gather(r, code, values))
                }
                Instruction::Template { to, pieces } => {
                    r[to] = handlers::template(heap, r, &code.pieces[pieces.range()])?
                }
                Instruction::Conform { to, from, shape } => r[to] = handlers::conform(heap, program, shape, r[from])?,

                Instruction::Call { count, to, builtin, arguments } => {
                    let arguments = arguments.map(|argument| r[argument]);
                    r[to] = code.builtins[usize::from(builtin)].call(heap, context, &arguments[..count.into()])?;
                }
                Instruction::CallWithMany { to, builtin, arguments } => {
                    r[to] = call!(builtin, &handlers::gather(r, code, arguments).collect::<Vec<_>>());
                }
                Instruction::Length { to, of, builtin } => {
                    r[to] = match heap.length(r[of]) {
                        Some(length) => length,
                        None => call!(builtin, &[r[of]]),
                    }
                }
                Instruction::Append { list, item, builtin } => {
                    if r[list].is_list() {
                        heap.push(r[list], r[item])?;
                    } else {
                        call!(builtin, &[r[list], r[item]]);
                    }
                }
                Instruction::Get { to, dict, key, default, builtin } => {
                    r[to] = match r[dict].is_dict() {
                        true => heap.get_or(r[dict], r[key], r[default])?,
                        false => call!(builtin, &[r[dict], r[key], r[default]]),
                    }
                }

                Instruction::Enter { to, parameters, count, arguments, entry } => {
                    safe_point!();
                    let arguments = &code.operands[arguments as usize..][..count.into()];
                    for (parameter, argument) in (usize::from(parameters.0)..).zip(arguments) {
                        r[parameter] = r[*argument];
                    }
                    callers.push(Caller { position: *position as u32, result: to });
                    *position = entry as usize;
                    continue;
                }
                Instruction::Return { from, ticks } => {
                    let Some(caller) = callers.pop() else { return Ok(Stop::Returned(r[from])) };
                    heap.meter.add(ticks.into());
                    r[caller.result] = r[from];
                    *position = caller.position as usize;
                }
                Instruction::Log { message, values } => context.log.write(heap, r[message], r[values])?,
                Instruction::FailAssertion { message } => return Ok(Stop::AssertionFailed(r[message])),
                Instruction::Step { id } => return Ok(Stop::Step(id as usize)),
                Instruction::Finish { from } => return Ok(Stop::Returned(r[from])),
            }
            *position += 1;
        }
    }
}
