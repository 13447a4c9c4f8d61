//! What each instruction does in a look-ahead. The machine runs it when all that it reads is known, so the language's
//! rules are not repeated here. Otherwise its result is unknown, and what it may have changed is marked.

use lsc_stdlib::{Builtin, CompareOp, Flow, Value};

use super::objects::Change;
use super::{Exhausted, Lookahead};
use crate::bytecode::{Instruction, Jump, Lookup, Reg};

type Followed = Result<(), Exhausted>;

/// What a result may share with an operand.
#[derive(Clone, Copy)]
enum Shares {
    Items(Reg),
    Whole(Reg),
}

impl Lookahead {
    pub(super) fn follow(&mut self, instruction: Instruction) -> Followed {
        use Instruction as I;
        use Shares::{Items, Whole};
        let script = self.script.clone();
        let code = &script.0.code;
        match instruction {
            I::Move { to, from } => {
                self.path.moved(to, from);
                self.execute()
            }
            I::RequireValue { of, .. } if self.known(of).is_none() => self.compute(&[], false, &[]),
            I::RequireValue { .. } | I::Jump { .. } | I::Step { .. } | I::Finish { .. } => self.execute(),
            I::FailAssertion { message } if self.knows_deeply(message) => self.execute(),
            I::FailAssertion { .. } => {
                self.fail(None);
                Ok(())
            }
            I::Log { .. } => self.compute(&[], false, &[]),

            I::AddInPlace { to, left, right } if self.may_extend(left, right) => {
                self.path.moved(to, left);
                self.run.machine[to] = self.run.machine[left];
                let is_known = self.knows_items(left) && self.knows_items(right);
                if self.known(left).is_none() {
                    // It may be a tuple, whose items the new one shares.
                    self.expose(&[Whole(left)]);
                }
                self.change(left, Change::OfList, is_known, &[Items(right)])
            }
            I::Add { to, left, right } | I::AddInPlace { to, left, right } => {
                self.compute(&[to], self.knows_items(left) && self.knows_items(right), &[Items(left), Items(right)])
            }
            I::Subtract { to, left, right }
            | I::Multiply { to, left, right }
            | I::Divide { to, left, right }
            | I::FloorDivide { to, left, right }
            | I::Remainder { to, left, right }
            | I::Power { to, left, right }
            | I::RoundQuotient { to, left, right, .. } => {
                self.compute(&[to], self.knows_registers(&[left, right]), &[])
            }
            I::Sign { to, from, .. }
            | I::Absolute { to, of: from, .. }
            | I::Round { to, of: from, .. }
            | I::Truth { to, from, .. }
            | I::Length { to, of: from, .. } => self.compute(&[to], self.knows_keys(from), &[]),
            I::Compare { op, to, left, right } => self.compute(&[to], self.knows_comparison(op, left, right), &[]),

            I::JumpIf { value, jump, .. } => self.branch(self.knows_keys(value), jump),
            I::JumpIfNone { value, jump, .. } => self.branch(self.known(value).is_some(), jump),
            I::JumpIfEqual { left, right, jump, .. }
            | I::JumpIfLess { left, right, jump, .. }
            | I::JumpIfGreater { left, right, jump, .. } => {
                self.branch(self.knows_comparison(CompareOp::Equal, left, right), jump)
            }
            I::JumpIfIn { item, container, jump, .. } => {
                self.branch(self.knows_comparison(CompareOp::In, item, container), jump)
            }
            I::MoveIf { is, to, from, .. } if self.knows_keys(from) => {
                if self.heap().is_true(self.run.machine[from]) == is {
                    self.path.learn(to);
                }
                self.execute()
            }
            I::MoveIf { to, from, jump, .. } => {
                self.fork(|ahead| {
                    ahead.path.moved(to, from);
                    ahead.run.machine[to] = ahead.run.machine[from];
                    ahead.run.machine.take(jump);
                });
                self.compute(&[], false, &[])
            }

            I::StartWalk { source, cursor, from } => {
                self.loops.remove(&cursor);
                self.compute(&[source, cursor], self.knows_keys(from), &[Whole(from)])
            }
            I::StartItems { source, cursor, from, .. } => {
                self.loops.remove(&cursor);
                self.compute(&[source, cursor], self.knows_keys(from), &[Whole(from)])
            }
            I::StartCount { next, left, start, stop, .. } => {
                self.loops.remove(&left);
                self.compute(&[next, left], self.knows_registers(&[start, stop]), &[])
            }
            I::Walk { to, source, cursor, jump } | I::NextKey { to, source, cursor, jump } => {
                self.repeat(to, source, cursor, jump)
            }
            I::Count { to, next, left, jump } => {
                if !self.knows_registers(&[next, left]) {
                    self.forget(next);
                }
                self.repeat(to, next, left, jump)
            }
            I::Values { to, dict, .. } => self.compute(&[to], self.knows_items(dict), &[Items(dict)]),
            I::Columns { lists } => {
                let (sources, targets) = code.operands(lists).split_at(lists.range().len() / 2);
                let shared: Vec<Shares> = sources.iter().copied().map(Items).collect();
                self.compute(targets, sources.iter().all(|source| self.knows_items(*source)), &shared)
            }
            I::Alongside { to, list, cursor } => {
                self.compute(&[to], self.knows_items(list) && self.known(cursor).is_some(), &[Items(list)])
            }

            I::Field { to, object, name: key }
            | I::NamedItem { to, object, name: key }
            | I::Item { to, object, key } => self.compute(&[to], self.knows_item(object, key), &[Items(object)]),
            I::NamedGet { to, dict, name: key, default, .. }
            | I::Get { to, lookup: Lookup { dict, key, default, .. }, .. } => {
                let is_known = self.knows_item(dict, key) && self.known(default).is_some();
                self.compute(&[to], is_known, &[Items(dict), Whole(default)])
            }
            I::Slice { to, object, bounds } => {
                self.compute(&[to], self.knows_items(object) && self.knows_registers(&bounds), &[Items(object)])
            }
            I::Unpack { from, targets } => self.compute(code.operands(targets), self.knows_items(from), &[Items(from)]),
            I::StoreNamedItem { object, name: key, from } | I::StoreItem { object, key, from } => {
                let name = self.text_in(key);
                let is_known = self.knows_item(object, key) && self.known(from).is_some();
                self.change(object, name.as_deref().map_or(Change::Any, Change::Field), is_known, &[Whole(from)])
            }
            I::StoreSlice { object, bounds, from } => {
                let is_known = self.knows_items(object) && self.knows_registers(&bounds) && self.knows_items(from);
                self.change(object, Change::OfList, is_known, &[Items(from)])
            }
            I::Append { list, item, .. } => {
                self.change(list, Change::OfList, self.knows_items(list) && self.known(item).is_some(), &[Whole(item)])
            }

            I::List { to, items } | I::Tuple { to, items } | I::Record { to, values: items, .. } => {
                self.build(to, code.operands(items))
            }
            I::IntoTuple { to, list } => self.compute(&[to], self.known(list).is_some(), &[Whole(list)]),
            I::Template { to, pieces } => {
                self.compute(&[to], code.pieces[pieces.range()].iter().all(|piece| self.knows_deeply(piece.value)), &[])
            }
            I::Conform { to, from, .. } => self.compute(&[to], self.knows_deeply(from), &[Whole(from)]),
            I::Call { count, to, builtin, arguments } => {
                self.call(code.builtin(builtin), to, &arguments[..count.into()])
            }
            I::Pick { to, left, right, builtin, .. } => self.call(code.builtin(builtin), to, &[left, right]),
            I::SetDefault { to, builtin, lookup } => self.call(code.builtin(builtin), to, &lookup.arguments()),
            I::CallWithMany { to, builtin, arguments } => {
                self.call(code.builtin(builtin), to, code.operands(arguments))
            }

            I::Enter { parameters, count, arguments, .. } => {
                for (offset, argument) in (0..count).zip(arguments) {
                    self.path.moved(Reg(parameters.0 + u16::from(offset)), argument);
                }
                self.execute()
            }
            I::Return { from, .. } => {
                if let Some(caller) = self.run.machine.callers.last() {
                    self.path.moved(caller.result, from);
                }
                self.execute()
            }
        }
    }

    /// For an instruction that sets registers, and changes no object.
    fn compute(&mut self, results: &[Reg], is_known: bool, shared: &[Shares]) -> Followed {
        if is_known {
            results.iter().for_each(|result| self.path.learn(*result));
            return self.execute();
        }
        self.expose(shared);
        results.iter().for_each(|result| self.forget(*result));
        self.run.machine.position += 1;
        Ok(())
    }

    fn branch(&mut self, is_known: bool, jump: Jump) -> Followed {
        if !is_known {
            self.fork(|ahead| ahead.run.machine.take(jump));
        }
        self.compute(&[], is_known, &[])
    }

    fn repeat(&mut self, item: Reg, source: Reg, cursor: Reg, body: Jump) -> Followed {
        if self.known(cursor).is_none() || !self.knows_keys(source) {
            self.expose(&[Shares::Items(source)]);
            self.repeat_unknown(item, cursor, body);
            return Ok(());
        }
        let before = self.run.machine[cursor];
        self.execute()?;
        // After the last pass the variable keeps its value.
        if !self.run.machine[cursor].is_identical(before) {
            self.path.learn(item);
        }
        Ok(())
    }

    /// For an instruction that stores in `object`. It is run only if no other path can see that object.
    fn change(&mut self, object: Reg, change: Change<'_>, is_known: bool, stored: &[Shares]) -> Followed {
        let value = self.known(object);
        let is_made = is_known && self.is_own(object);
        if !is_made || value.is_some_and(|value| self.objects.is_opened(value)) {
            self.expose(stored);
        }
        match value {
            _ if is_made => {}
            Some(value) => self.mark(value, change),
            None => {
                self.expose(&[Shares::Whole(object)]);
                self.objects.mark_exposed(change);
            }
        }
        self.compute(&[], is_made, &[])
    }

    /// A new list or record is known apart from its unknown members, so that its other fields can still be read.
    fn build(&mut self, to: Reg, members: &[Reg]) -> Followed {
        let unknown: Vec<usize> = (0..members.len()).filter(|at| self.known(members[*at]).is_none()).collect();
        unknown.iter().for_each(|at| self.expose(&[Shares::Whole(members[*at])]));
        self.compute(&[to], true, &[])?;
        let built = self.run.machine[to];
        for position in unknown {
            let key = built.is_dict().then(|| self.heap().keys_of(built)[position]);
            let name = key.and_then(|key| self.heap().as_str(&key).map(String::from));
            self.mark(built, name.as_deref().map_or(Change::Any, Change::Field));
        }
        Ok(())
    }

    fn call(&mut self, builtin: &Builtin, to: Reg, arguments: &[Reg]) -> Followed {
        let shared: Vec<Shares> = (arguments.iter().enumerate())
            .filter_map(|(slot, argument)| match builtin.flow {
                Flow::Scalar | Flow::Scalars | Flow::Cleared | Flow::ClearedCopy => None,
                Flow::Sum | Flow::Pick => Some(Shares::Whole(*argument)),
                Flow::Get | Flow::SetDefault | Flow::Append if slot > 0 => Some(Shares::Whole(*argument)),
                _ => Some(Shares::Items(*argument)),
            })
            .collect();
        let is_known = arguments.iter().all(|argument| self.knows_deeply(*argument));
        let Some(receiver) = arguments.first().copied().filter(|_| builtin.changes_receiver()) else {
            return self.compute(&[to], is_known, &shared);
        };
        let is_made = is_known && self.is_own(receiver);
        let change = if builtin.flow == Flow::SetDefault { Change::Any } else { Change::OfList };
        self.change(receiver, change, is_known, &shared)?;
        if is_made {
            self.path.learn(to)
        } else {
            self.forget(to)
        }
        Ok(())
    }

    fn mark(&mut self, object: Value, change: Change<'_>) {
        self.run.machine.heap.stop_collecting();
        self.objects.mark(&self.run.machine.heap, object, change);
    }

    fn expose(&mut self, shared: &[Shares]) {
        self.run.machine.heap.stop_collecting();
        let machine = &self.run.machine;
        for shares in shared {
            let (Shares::Items(register) | Shares::Whole(register)) = *shares;
            for value in self.path.candidates(register).iter().chain([&machine[register]]) {
                match shares {
                    Shares::Items(_) => self.objects.expose_items(&machine.heap, *value),
                    Shares::Whole(_) => self.objects.expose(&machine.heap, *value),
                }
            }
        }
    }

    fn is_own(&self, object: Reg) -> bool {
        self.run.machine[object].object_id().is_none_or(|id| id >= self.path.first_own_object)
    }

    /// Whether `left += right` may change a list.
    fn may_extend(&self, left: Reg, right: Reg) -> bool {
        let adds_a_number = self.known(right).is_some_and(|right| right.as_amount().is_some());
        self.known(left).map_or(!adds_a_number, Value::is_list)
    }

    fn text_in(&self, register: Reg) -> Option<String> {
        self.heap().as_str(&self.known(register)?).map(String::from)
    }

    fn knows_registers(&self, registers: &[Reg]) -> bool {
        registers.iter().all(|register| self.known(*register).is_some())
    }

    pub(super) fn knows_keys(&self, register: Reg) -> bool {
        self.known(register).is_some_and(|value| self.objects.knows_keys(value))
    }

    fn knows_items(&self, register: Reg) -> bool {
        self.known(register).is_some_and(|value| self.objects.knows_items(value))
    }

    pub(super) fn knows_deeply(&self, register: Reg) -> bool {
        self.known(register).is_some_and(|value| self.objects.knows_deeply(self.heap(), value))
    }

    /// What `object[key]` is, or that there is none.
    fn knows_item(&self, object: Reg, key: Reg) -> bool {
        let Some((value, key_value)) = self.known(object).zip(self.known(key)) else { return false };
        match self.heap().as_str(&key_value) {
            Some(name) => self.objects.knows_field(value, name),
            None => self.objects.knows_items(value) && self.knows_deeply(key),
        }
    }

    fn knows_comparison(&self, op: CompareOp, left: Reg, right: Reg) -> bool {
        match op {
            CompareOp::Is | CompareOp::IsNot => self.knows_registers(&[left, right]),
            CompareOp::In | CompareOp::NotIn if self.run.machine[right].is_dict() => {
                self.knows_deeply(left) && self.knows_items(right)
            }
            _ => self.knows_deeply(left) && self.knows_deeply(right),
        }
    }
}
