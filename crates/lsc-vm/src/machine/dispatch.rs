//! The dispatch loop. Each arm does an instruction's usual case in place, and hands any other to the library.

use std::cell::Cell;
use std::hint::cold_path;

use lsc_check::Program;
use lsc_stdlib::{BinaryOp, Heap, RegisterFile, Result, Value};

use super::handlers;
use super::{Caller, Machine, Stop};
use crate::bytecode::{Code, Instruction};

impl Machine {
    pub(super) fn dispatch(&mut self, program: &Program, code: &Code, instructions: &[Instruction]) -> Result<Stop> {
        thread_local! {
            /// Too large for each run to have its own.
            static FILE: Cell<Option<Box<RegisterFile>>> = const { Cell::new(None) };
        }
        let mut file = FILE.try_with(Cell::take).ok().flatten().unwrap_or_else(RegisterFile::boxed);
        file.load(&self.registers);
        // A local, so that it stays in a processor register.
        let mut position = self.position;
        let stopped = self.run_from(&mut position, &mut file, program, code, instructions);
        self.position = position;
        file.store(&mut self.registers);
        let _ = FILE.try_with(|kept| kept.set(Some(file)));
        stopped
    }

    #[inline(always)]
    fn run_from(
        &mut self,
        position: &mut usize,
        r: &mut RegisterFile,
        program: &Program,
        code: &Code,
        instructions: &[Instruction],
    ) -> Result<Stop> {
        let Self { heap, context, registers, callers, fields, retried, .. } = self;
        // The number of instructions is a power of two, so a mask does the work of a bounds check, and without a
        // branch.
        let Some(last) = instructions.len().checked_sub(1) else { return Ok(Stop::Returned(Value::NONE)) };

        macro_rules! go {
            ($jump:expr) => {{
                heap.meter.add($jump.ticks.into());
                *position = $jump.target as usize;
                continue;
            }};
        }
        macro_rules! go_if {
            ($condition:expr, $jump:expr) => {
                if $condition {
                    go!($jump)
                }
            };
        }
        // Only loops and calls can make a run long, so they are where limits are checked and garbage is collected.
        macro_rules! safe_point {
            () => {
                if heap.meter.safe_point_is_due() {
                    cold_path();
                    r.store(registers);
                    *retried = Some(*position);
                    heap.safe_point(registers)?;
                    *retried = None;
                }
            };
        }
        // Sets a register from the fast path, or from the general path when the fast one does not apply.
        macro_rules! set {
            ($to:expr, $quick:expr, else $general:expr) => {
                match $quick {
                    Some(result) => r.set($to, result),
                    None => {
                        cold_path();
                        r.set($to, $general)
                    }
                }
            };
        }
        macro_rules! arithmetic {
            ($to:expr, $left:expr, $right:expr, $quick:ident, $op:ident) => {
                set!($to, r.get($left).$quick(r.get($right)), else {
                    #[inline(never)]
                    fn general(heap: &mut Heap, left: Value, right: Value) -> Result<Value> {
                        heap.inlined_binary(BinaryOp::$op, left, right)
                    }
                    general(heap, r.get($left), r.get($right))?
                })
            };
        }
        macro_rules! call {
            ($builtin:expr, $arguments:expr) => {
                handlers::call(code.builtins[usize::from($builtin)], heap, context, $arguments)?
            };
        }
        macro_rules! observer {
            () => {
                context.observer.at(*position)
            };
        }

        loop {
            match instructions[*position & last] {
                Instruction::Move { to, from } => r.set(to, r.get(from)),
                Instruction::RequireValue { of, origin } => {
                    if r.get(of).is_unset() {
                        return Err(handlers::no_value(program, code.places[*position].span, r.get(origin)));
                    }
                }

                Instruction::Add { to, left, right } => arithmetic!(to, left, right, quick_add, Add),
                Instruction::Subtract { to, left, right } => arithmetic!(to, left, right, quick_subtract, Subtract),
                Instruction::Multiply { to, left, right } => arithmetic!(to, left, right, quick_multiply, Multiply),
                Instruction::Divide { to, left, right } => arithmetic!(to, left, right, quick_divide, Divide),
                Instruction::FloorDivide { to, left, right } => {
                    arithmetic!(to, left, right, quick_floor_divide, FloorDivide)
                }
                Instruction::Remainder { to, left, right } => arithmetic!(to, left, right, quick_remainder, Remainder),
                Instruction::Power { to, left, right } => arithmetic!(to, left, right, quick_power, Power),
                Instruction::AddInPlace { to, left, right } => {
                    set!(to, r.get(left).quick_add(r.get(right)), else {
                        if r.get(left).is_list() && !r.get(right).is_tainted() {
                            observer!().list_extended(heap, r.get(right));
                        }
                        heap.add_in_place(r.get(left), r.get(right))?
                    });
                }
                Instruction::RoundQuotient { places, to, left, right, round } => {
                    set!(to, r.get(left).quick_round_quotient(r.get(right), places.into()), else {
                        let quotient = heap.binary(BinaryOp::Divide, r.get(left), r.get(right))?;
                        call!(round, &[quotient, Value::int(places.into())])
                    });
                }
                Instruction::Sign { negate, to, from } => {
                    set!(to, r.get(from).quick_negate().filter(|_| negate), else heap.sign(r.get(from), negate)?)
                }
                Instruction::Truth { is, to, from } => {
                    r.set(to, Value::bool(heap.is_true(r.get(from)) == is).tainted_if(heap.taint_of(r.get(from))));
                }
                Instruction::Compare { op, to, left, right } => {
                    r.set(to, handlers::compare(observer!(), heap, op, r.get(left), r.get(right))?)
                }

                Instruction::Jump { jump } => go!(jump),
                Instruction::JumpIf { is, value, jump } => go_if!(heap.is_true(r.get(value)) == is, jump),
                Instruction::MoveIf { is, to, from, jump } => {
                    if heap.is_true(r.get(from)) == is {
                        r.set(to, r.get(from));
                        go!(jump)
                    }
                }
                Instruction::JumpIfNone { is, value, jump } => go_if!(r.get(value).is_none() == is, jump),
                Instruction::JumpIfEqual { is, left, right, jump } => match r.get(left).quick_equals(r.get(right)) {
                    Some(equal) => go_if!(equal == is, jump),
                    None => go_if!(handlers::equals(observer!(), heap, r.get(left), r.get(right))? == is, jump),
                },
                Instruction::JumpIfOrder { orders, left, right, jump } => match r.get(left).quick_order(r.get(right)) {
                    Some(order) => go_if!(orders.has(order), jump),
                    None => go_if!(handlers::is_in_order(observer!(), heap, orders, r.get(left), r.get(right))?, jump),
                },
                Instruction::JumpIfIn { is, item, container, jump } => {
                    let is_found = heap.contains(r.get(container), r.get(item))?;
                    if !is_found {
                        observer!().not_found(heap, r.get(container), r.get(item));
                    }
                    go_if!(is_found == is, jump);
                }

                Instruction::StartWalk { source, cursor, from } => {
                    r.set(cursor, heap.start_walk(r.get(from))?);
                    r.set(source, r.get(from));
                }
                Instruction::Walk { to, source, cursor, jump } => {
                    safe_point!();
                    let walked = Heap::walked(r.get(cursor));
                    if r.get(source).is_sequence() && walked < heap.sizes.loop_items {
                        if let Some(item) = heap.item(r.get(source), walked) {
                            r.set(to, item);
                            r.set(cursor, Value::count(walked + 1));
                            go!(jump)
                        }
                    } else if let Some((item, moved)) = heap.walk(r.get(source), r.get(cursor))? {
                        r.set(to, item);
                        r.set(cursor, moved);
                        go!(jump)
                    }
                }
                Instruction::StartCount { next, left, start, stop, range } => {
                    let range = code.builtins[usize::from(range)];
                    let (first, count) = handlers::start_count(range, heap, context, [r.get(start), r.get(stop)])?;
                    r.set(next, first);
                    r.set(left, count);
                }
                Instruction::Count { to, next, left, jump } => {
                    safe_point!();
                    if let Some(remaining) = Heap::walked(r.get(left)).checked_sub(1) {
                        let (item, one) = (r.get(next), Value::int(1));
                        set!(next, item.quick_add(one), else heap.binary(BinaryOp::Add, item, one)?);
                        r.set(to, item);
                        r.set(left, Value::count(remaining));
                        go!(jump)
                    }
                }
                Instruction::StartItems { copy, source, cursor, from } => {
                    r.set(source, if copy { heap.to_list(r.get(from))? } else { heap.as_sequence(r.get(from))? });
                    r.set(cursor, Value::int(0));
                }
                Instruction::NextKey { to, source, cursor, jump } => {
                    safe_point!();
                    let walked = Heap::walked(r.get(cursor));
                    if let Some(item) = heap.item(r.get(source), walked) {
                        r.set(to, item);
                        r.set(cursor, Value::count(walked + 1));
                        go!(jump)
                    }
                }
                Instruction::Values { to, dict, items } => {
                    r.set(
                        to,
                        if r.get(dict).is_dict() { heap.values(r.get(dict))? } else { call!(items, &[r.get(dict)]) },
                    );
                }
                Instruction::Alongside { to, list, cursor } => {
                    r.set(to, heap.item(r.get(list), Heap::walked(r.get(cursor)) - 1).unwrap_or(Value::NONE));
                }

                Instruction::Field { to, object, name } => match heap.cached_field(r.get(object), name.0, fields) {
                    Some(Some(item)) => r.set(to, item),
                    Some(None) => r.set(to, heap.missing_item(r.get(object))),
                    None if r.get(object).is_none() => r.set(to, r.get(object)),
                    None => r.set(to, handlers::field(observer!(), heap, fields, r.get(object), name, r.get(name))?),
                },
                Instruction::NamedGet { to, dict, name, default, builtin } => {
                    let (dict, default) = (r.get(dict), r.get(default));
                    let found = match heap.cached_field(dict, name.0, fields) {
                        Some(found) => found,
                        None if dict.is_dict() => handlers::find_field(observer!(), heap, fields, dict, name, r.get(name)),
                        None => Some(call!(builtin, &[dict, r.get(name), default])),
                    };
                    r.set(to, found.unwrap_or_else(|| heap.default_for(dict, r.get(name), default)));
                }
                Instruction::NamedItem { to, object, name } => {
                    set!(to, heap.cached_field(r.get(object), name.0, fields).flatten(), else {
                        handlers::named_item(heap, fields, r.get(object), name, r.get(name))?
                    });
                }
                Instruction::StoreNamedItem { object, name, from } => {
                    if heap.quick_store_field(r.get(object), name.0, r.get(from), fields).is_none() {
                        handlers::store_named_item(heap, fields, r.get(object), name, r.get(name), r.get(from))?;
                    }
                }
                Instruction::Item { to, object, key } => match heap.quick_item(r.get(object), r.get(key)) {
                    Some(item) => r.set(to, item),
                    None => r.set(to, heap.get_item(r.get(object), r.get(key))?),
                },
                Instruction::StoreItem { object, key, from } => {
                    heap.set_item(r.get(object), r.get(key), r.get(from))?
                }
                Instruction::Slice { to, object, bounds: [start, stop, step] } => {
                    r.set(to, heap.get_slice(r.get(object), [r.get(start), r.get(stop), r.get(step)])?);
                }
                Instruction::StoreSlice { object, bounds: [start, stop, step], from } => {
                    heap.set_slice(r.get(object), [r.get(start), r.get(stop), r.get(step)], r.get(from))?;
                }
                Instruction::Unpack { from, targets } => {
                    let targets = &code.operands[targets.range()];
                    let source = heap.unpack(r.get(from), targets.len())?;
                    targets.iter().zip(heap.read_items(source)).for_each(|(target, item)| r.set(*target, item));
                }

                Instruction::List { to, items } => r.set(to, heap.list(handlers::gather(r, code, items))),
                Instruction::Tuple { to, items } => r.set(to, heap.tuple(handlers::gather(r, code, items))),
                Instruction::IntoTuple { to, list } => r.set(to, heap.into_tuple(r.get(list))),
                Instruction::Record { to, layout, values } => {
                    r.set(to, heap.record(layout, handlers::gather(r, code, values)))
                }
                Instruction::Template { to, pieces } => {
                    r.set(to, handlers::template(observer!(), heap, r, &code.pieces[pieces.range()])?)
                }
                Instruction::Conform { to, from, shape } => {
                    r.set(to, handlers::conform(heap, program, shape, r.get(from))?)
                }

                Instruction::Call { count, to, builtin, arguments: [first, second, third, fourth] } => {
                    let arguments = [r.get(first), r.get(second), r.get(third), r.get(fourth)];
                    context.observer.place = *position;
                    r.set(to, code.builtins[usize::from(builtin)].call(heap, context, &arguments[..count.into()])?);
                }
                Instruction::CallWithMany { to, builtin, arguments } => {
                    let arguments: Vec<Value> = handlers::gather(r, code, arguments).collect();
                    context.observer.place = *position;
                    r.set(to, call!(builtin, &arguments));
                }
                Instruction::Length { to, of, builtin } => {
                    set!(to, heap.length(r.get(of)), else call!(builtin, &[r.get(of)]))
                }
                Instruction::Append { list, item, builtin } => {
                    if heap.quick_push(r.get(list), r.get(item)).is_none() {
                        handlers::append(code.builtins[usize::from(builtin)], heap, context, r.get(list), r.get(item))?;
                    }
                }
                Instruction::Get { to, dict, key, default, builtin } => {
                    let (dict, key, default) = (r.get(dict), r.get(key), r.get(default));
                    if !dict.is_dict() {
                        r.set(to, call!(builtin, &[dict, key, default]));
                    } else if let Some(found) = heap.lookup(dict, key)? {
                        r.set(to, found);
                    } else {
                        observer!().not_found(heap, dict, key);
                        r.set(to, heap.default_for(dict, key, default));
                    }
                }

                Instruction::Enter { to, parameters, count, arguments, entry } => {
                    safe_point!();
                    for (offset, argument) in (0..count).zip(&code.operands[arguments as usize..]) {
                        r.set(parameters.0 + offset, r.get(*argument));
                    }
                    callers.push(Caller { position: *position as u32, result: to });
                    *position = entry as usize;
                    continue;
                }
                Instruction::Return { from, ticks } => {
                    let Some(caller) = callers.pop() else { return Ok(Stop::Returned(r.get(from))) };
                    heap.meter.add(ticks.into());
                    r.set(caller.result, r.get(from));
                    *position = caller.position as usize;
                }
                Instruction::Log { message, values } => context.log.write(heap, r.get(message), r.get(values))?,
                Instruction::FailAssertion { message } => return Ok(Stop::AssertionFailed(r.get(message))),
                Instruction::Step { id } => return Ok(Stop::Step(id as usize)),
                Instruction::Finish { from } => return Ok(Stop::Returned(r.get(from))),
            }
            *position += 1;
        }
    }
}
