//! The dispatch loop. An arm does only its instruction's usual case, and calls a handler for any other.
//!
//! The arms are kept short so that the loop's own variables stay in processor registers.

use std::cell::Cell;
use std::cmp::Ordering;
use std::hint::cold_path;

use lsc_check::Program;
use lsc_stdlib::{BinaryOp, Heap, RegisterFile, Result, Value};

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
        let stopped = self.run_until_stop(&mut file, program, code, instructions);
        file.store(&mut self.registers);
        let _ = FILE.try_with(|kept| kept.set(Some(file)));
        stopped
    }

    #[inline(never)]
    fn run_until_stop(
        &mut self,
        r: &mut RegisterFile,
        program: &Program,
        code: &Code,
        instructions: &[Instruction],
    ) -> Result<Stop> {
        // The number of instructions is a power of two, so a mask does the work of a bounds check, and without a
        // branch.
        let Some(last) = instructions.len().checked_sub(1) else { return Ok(Stop::Returned(Value::NONE)) };
        let mut next = self.position;

        // `self.position` is kept up to date only where an error, a notice or a stop may need it.
        macro_rules! here {
            ($work:expr) => {{
                self.position = next - 1;
                $work
            }};
        }
        macro_rules! go {
            ($jump:expr) => {{
                self.heap.meter.add($jump.ticks.into());
                next = $jump.target as usize;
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
                if self.heap.meter.safe_point_is_due() {
                    cold_path();
                    here!(self.safe_point(r)?);
                }
            };
        }
        // Sets a register from the fast path, or calls the handler when that does not apply.
        macro_rules! set {
            ($to:expr, $quick:expr, else $handler:expr) => {
                match $quick {
                    Some(result) => r.set($to, result),
                    None => {
                        cold_path();
                        here!($handler?)
                    }
                }
            };
        }
        macro_rules! arithmetic {
            ($to:expr, $left:expr, $right:expr, $quick:ident, $handler:ident) => {
                set!($to, r.get($left).$quick(r.get($right)), else self.$handler(r, $to, $left, $right))
            };
        }
        macro_rules! order {
            ($is:expr, $left:expr, $right:expr, $jump:expr, $order:expr) => {
                match r.get($left).quick_is($order, r.get($right)) {
                    Some(holds) => go_if!(holds == $is, $jump),
                    None => go_if!(here!(self.is_in_order(r, $order, $left, $right)?) == $is, $jump),
                }
            };
        }

        loop {
            // With the step taken here and not after the arms, each arm gets its own jump to the next.
            let instruction = &instructions[next & last];
            next += 1;
            match *instruction {
                Instruction::Move { to, from } => r.set(to, r.get(from)),
                Instruction::RequireValue { of, origin } => {
                    if r.get(of).is_unset() {
                        return here!(Err(self.no_value(program, code, r.get(origin))));
                    }
                }

                Instruction::Add { to, left, right } => arithmetic!(to, left, right, quick_add, add),
                Instruction::AddInPlace { to, left, right } => arithmetic!(to, left, right, quick_add, add_in_place),
                Instruction::Subtract { to, left, right } => arithmetic!(to, left, right, quick_subtract, subtract),
                Instruction::Multiply { to, left, right } => arithmetic!(to, left, right, quick_multiply, multiply),
                Instruction::Divide { to, left, right } => arithmetic!(to, left, right, quick_divide, divide),
                Instruction::FloorDivide { to, left, right } => {
                    let quotient = r.get(left).quick_floor_divide(r.get(right));
                    set!(to, quotient, else self.binary(r, BinaryOp::FloorDivide, to, left, right));
                }
                Instruction::Remainder { to, left, right } => {
                    let remainder = r.get(left).quick_remainder(r.get(right));
                    set!(to, remainder, else self.binary(r, BinaryOp::Remainder, to, left, right));
                }
                Instruction::Power { to, left, right } => here!(self.power(r, to, left, right)?),
                Instruction::RoundQuotient { places, to, left, right, round } => {
                    set!(to, r.get(left).quick_round_quotient(r.get(right), places.into()), else {
                        self.round_quotient(r, code.builtin(round), to, [left, right], places)
                    });
                }
                Instruction::Sign { negate, to, from } => {
                    set!(to, r.get(from).quick_negate().filter(|_| negate), else self.sign(r, negate, to, from));
                }
                Instruction::Truth { is, to, from } => {
                    let value = r.get(from);
                    r.set(to, Value::bool(self.heap.is_true(value) == is).tainted_if(self.heap.taint_of(value)));
                }
                Instruction::Compare { op, to, left, right } => match r.get(left).quick_compare(op, r.get(right)) {
                    Some(holds) => r.set(to, holds),
                    None => here!(self.compare(r, op, to, left, right)?),
                },

                Instruction::Jump { jump } => go!(jump),
                Instruction::JumpIf { is, value, jump } => go_if!(self.heap.is_true(r.get(value)) == is, jump),
                Instruction::MoveIf { is, to, from, jump } => {
                    if self.heap.is_true(r.get(from)) == is {
                        r.set(to, r.get(from));
                        go!(jump)
                    }
                }
                Instruction::JumpIfNone { is, value, jump } => go_if!(r.get(value).is_none() == is, jump),
                Instruction::JumpIfEqual { is, left, right, jump } => match r.get(left).quick_equals(r.get(right)) {
                    Some(equal) => go_if!(equal == is, jump),
                    None => go_if!(here!(self.equals(r, left, right)?) == is, jump),
                },
                Instruction::JumpIfLess { is, left, right, jump } => order!(is, left, right, jump, Ordering::Less),
                Instruction::JumpIfGreater { is, left, right, jump } => {
                    order!(is, left, right, jump, Ordering::Greater)
                }
                Instruction::JumpIfIn { is, item, container, jump } => {
                    go_if!(here!(self.contains(r, container, item)?) == is, jump)
                }

                Instruction::StartWalk { source, cursor, from } => {
                    let walked = r.get(from);
                    r.set(cursor, here!(self.heap.start_walk(walked)?));
                    r.set(source, walked);
                }
                Instruction::Walk { to, source, cursor, jump } => {
                    safe_point!();
                    match self.heap.quick_walk(r.get(source), r.get(cursor)) {
                        Some(Some((item, moved))) => {
                            r.set(to, item);
                            r.set(cursor, moved);
                            go!(jump)
                        }
                        Some(None) => {}
                        None => go_if!(here!(self.walk(r, to, source, cursor)?), jump),
                    }
                }
                Instruction::StartCount { next: first, left, start, stop, range } => {
                    here!(self.start_count(r, code.builtin(range), [first, left], [start, stop])?)
                }
                Instruction::Count { to, next: number, left, jump } => {
                    safe_point!();
                    if let Some(remaining) = Heap::walked(r.get(left)).checked_sub(1) {
                        let item = r.get(number);
                        set!(number, item.quick_successor(), else self.count_on(r, number));
                        r.set(to, item);
                        r.set(left, Value::count(remaining));
                        go!(jump)
                    }
                }
                Instruction::StartItems { copy, source, cursor, from } => {
                    here!(self.start_items(r, copy, source, cursor, from)?)
                }
                Instruction::NextKey { to, source, cursor, jump } => {
                    safe_point!();
                    let walked = Heap::walked(r.get(cursor));
                    if let Some(item) = self.heap.item(r.get(source), walked) {
                        r.set(to, item);
                        r.set(cursor, Value::count(walked + 1));
                        go!(jump)
                    }
                }
                Instruction::Values { to, dict, items } => here!(self.values(r, code.builtin(items), to, dict)?),
                Instruction::Columns { lists } => here!(self.columns(r, code.operands(lists))?),
                Instruction::Alongside { to, list, cursor } => {
                    let position = Heap::walked(r.get(cursor)).wrapping_sub(1);
                    r.set(to, self.heap.item(r.get(list), position).unwrap_or(Value::NONE));
                }

                Instruction::Field { to, object, name } => {
                    let record = r.get(object);
                    match self.heap.cached_field(record, name.0, &self.fields) {
                        Some(Some(item)) => r.set(to, item),
                        Some(None) => r.set(to, self.heap.missing_item(record)),
                        None => set!(to, record.is_none().then_some(record), else self.field(r, to, object, name)),
                    }
                }
                Instruction::NamedGet { to, dict, name, default, builtin } => {
                    match self.heap.cached_field(r.get(dict), name.0, &self.fields) {
                        Some(Some(item)) => r.set(to, item),
                        Some(None) => r.set(to, self.heap.default_for(r.get(dict), Value::NONE, r.get(default))),
                        None => here!(self.named_get(r, code.builtin(builtin), to, [dict, name, default])?),
                    }
                }
                Instruction::NamedItem { to, object, name } => {
                    let item = self.heap.cached_field(r.get(object), name.0, &self.fields).flatten();
                    set!(to, item, else self.named_item(r, to, object, name));
                }
                Instruction::StoreNamedItem { object, name, from } => {
                    if self.heap.quick_store_field(r.get(object), name.0, r.get(from), &self.fields).is_none() {
                        here!(self.store_named_item(r, object, name, from)?);
                    }
                }
                Instruction::Item { to, object, key } => match self.heap.quick_item(r.get(object), r.get(key)) {
                    Some(item) => r.set(to, item),
                    None => here!(self.item(r, to, object, key)?),
                },
                Instruction::StoreItem { object, key, from } => {
                    if self.heap.quick_store_item(r.get(object), r.get(key), r.get(from)).is_none() {
                        here!(self.store_item(r, object, key, from)?);
                    }
                }
                Instruction::Slice { to, object, bounds } => here!(self.slice(r, to, object, bounds)?),
                Instruction::StoreSlice { object, bounds, from } => here!(self.store_slice(r, object, bounds, from)?),
                Instruction::Unpack { from, targets } => {
                    let targets = code.operands(targets);
                    match (self.heap.pair(r.get(from)), targets) {
                        (Some([first, second]), &[first_target, second_target]) => {
                            r.set(first_target, first);
                            r.set(second_target, second);
                        }
                        _ => here!(self.unpack(r, from, targets)?),
                    }
                }

                Instruction::List { to, items } => self.list(r, to, code.operands(items)),
                Instruction::Tuple { to, items } => self.tuple(r, to, code.operands(items)),
                Instruction::IntoTuple { to, list } => r.set(to, self.heap.into_tuple(r.get(list))),
                Instruction::Record { to, layout, values } => self.record(r, to, layout, code.operands(values)),
                Instruction::Template { to, pieces } => here!(self.template(r, to, &code.pieces[pieces.range()])?),
                Instruction::Conform { to, from, shape } => here!(self.conform(r, program, shape, to, from)?),

                Instruction::Call { count, to, builtin, ref arguments } => {
                    let values = [r.get(arguments[0]), r.get(arguments[1]), r.get(arguments[2]), r.get(arguments[3])];
                    r.set(to, here!(self.call(code.builtin(builtin), &values[..count.into()])?));
                }
                Instruction::CallWithMany { to, builtin, arguments } => {
                    here!(self.call_with(r, code.builtin(builtin), to, code.operands(arguments))?)
                }
                Instruction::Length { to, of, builtin } => {
                    set!(to, self.heap.length(r.get(of)), else self.call_with(r, code.builtin(builtin), to, &[of]))
                }
                Instruction::Absolute { to, of, builtin } => {
                    set!(to, r.get(of).quick_abs(), else self.call_with(r, code.builtin(builtin), to, &[of]))
                }
                Instruction::Round { places, to, of, builtin } => {
                    set!(to, r.get(of).quick_round(places.into()), else {
                        self.round(r, code.builtin(builtin), to, r.get(of), places)
                    })
                }
                Instruction::Pick { wanted, to, left, right, builtin } => {
                    set!(to, r.get(left).quick_pick(r.get(right), wanted), else {
                        self.pick(r, code.builtin(builtin), to, left, right)
                    })
                }
                Instruction::Append { list, item, builtin } => {
                    if self.heap.quick_push(r.get(list), r.get(item)).is_none() {
                        here!(self.append(r, code.builtin(builtin), list, item)?);
                    }
                }
                Instruction::Get { to, builtin, ref lookup } => here!(self.get(r, code, builtin, to, lookup)?),
                Instruction::SetDefault { to, builtin, ref lookup } => {
                    here!(self.set_default(r, code, builtin, to, lookup)?)
                }

                Instruction::Enter { count, to, parameters, ref arguments, entry } => {
                    safe_point!();
                    for (offset, argument) in (0..count).zip(arguments) {
                        r.set(parameters.0 + u16::from(offset), r.get(*argument));
                    }
                    self.callers.push(Caller { position: next as u32 - 1, result: to });
                    next = entry as usize;
                }
                Instruction::Return { from, ticks } => {
                    let Some(caller) = self.callers.pop() else { return here!(Ok(Stop::Returned(r.get(from)))) };
                    self.heap.meter.add(ticks.into());
                    r.set(caller.result, r.get(from));
                    next = caller.position as usize + 1;
                }
                Instruction::Log { message, values } => here!(self.log(r, message, values)?),
                Instruction::FailAssertion { message } => return here!(Ok(Stop::AssertionFailed(r.get(message)))),
                Instruction::Step { id } => return here!(Ok(Stop::Step(id as usize))),
                Instruction::Finish { from } => return here!(Ok(Stop::Returned(r.get(from)))),
            }
        }
    }

    #[inline(never)]
    fn safe_point(&mut self, r: &RegisterFile) -> Result<()> {
        r.store(&mut self.registers);
        self.retried = Some(self.position);
        self.heap.safe_point(&self.registers)?;
        self.retried = None;
        Ok(())
    }
}
