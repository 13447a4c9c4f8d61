//! Everything that compiles to a loop: `for`, comprehensions and `key=`.
//!
//! A loop's test stands after its body, so each item costs one jump.

use lsc_check::Span;
use lsc_check::program::{Argument, Clause, Comprehension, Expr, ExprKind, KeyFunction, Target, Yield};
use lsc_stdlib::{Data, Flow, Layout, TICKS_PER_OPERATION};

use super::{Compiler, Label};
use crate::bytecode::{Instruction, Jump, LoopSite, Reg};

pub(super) struct OpenLoop {
    pub(super) next: Label,
    /// As `next`, for an `if` whose whole body is `continue`: jumping here also counts that statement.
    pub(super) continued: Label,
    pub(super) end: Label,
    pub(super) walk: Option<[Reg; 2]>,
}

/// Compiles a loop's body. It is given the label of the next item.
type Body<'b, 'a> = &'b mut dyn FnMut(&mut Compiler<'a>, Label);

impl<'a> Compiler<'a> {
    /// A loop that can be paused always walks a real list, which a snapshot can hold.
    pub(super) fn for_each(&mut self, target: &Target, items: &Expr, pauses: bool, body: Body<'_, 'a>) {
        if !pauses && (self.for_each_pair(target, items, body) || self.for_each_zipped(target, items, body)) {
            return;
        }
        let (span, state) = (items.span, [self.temporary(), self.temporary()]);
        let to = self.landing(target);
        let mut assigning_body = |compiler: &mut Self, next| {
            compiler.scoped(|compiler| compiler.assign(target, to, span));
            body(compiler, next);
        };
        match &items.kind {
            ExprKind::Builtin { builtin, arguments, .. }
                if builtin.name() == "range" && arguments.len() < 3 && !pauses =>
            {
                let ([next, left], range, zero) = (state, self.builtin(builtin), self.whole_literal(0));
                let bounds: Vec<Reg> = arguments.iter().map(|argument| self.value(&argument.value)).collect();
                let (start, stop) = if let [start, stop] = bounds[..] { (start, stop) } else { (zero, bounds[0]) };
                self.emit(span, Instruction::StartCount { next, left, start, stop, range });
                self.repeat(span, target, None, &mut assigning_body, |jump| Instruction::Count {
                    to,
                    next,
                    left,
                    jump,
                });
            }
            _ => {
                let ([source, cursor], from) = (state, if pauses { self.value(items) } else { self.read_only(items) });
                self.emit(span, Instruction::StartWalk { source, cursor, from });
                let test = |jump| Instruction::Walk { to, source, cursor, jump };
                self.repeat(span, target, Some(state), &mut assigning_body, test);
            }
        }
    }

    /// `for a, b in` an `enumerate` or a dict's `items`, without the tuples. False for any other loop.
    fn for_each_pair(&mut self, target: &Target, items: &Expr, body: Body<'_, 'a>) -> bool {
        let (Target::Unpack { targets, .. }, ExprKind::Builtin { builtin, arguments, .. }) = (target, &items.kind)
        else {
            return false;
        };
        let ([Target::Local(first), second], [Argument { slot: 0, value: subject }, rest @ ..]) =
            (&targets[..], &arguments[..])
        else {
            return false;
        };
        let start = match (builtin.flow, rest.first().map(|start| &start.value.kind)) {
            (Flow::Entries, _) => None,
            (Flow::Enumerate, None) => Some(0),
            (Flow::Enumerate, Some(ExprKind::Literal(Data::Number(start))))
                if let Some(start @ -1000..=1000) = start.to_clamped_whole() =>
            {
                Some(start)
            }
            _ => return false,
        };
        let (span, from, [source, cursor, values, item]) =
            (items.span, self.value(subject), [(); 4].map(|()| self.temporary()));
        let (first_register, mut second_register) = (self.local(*first), self.landing(second));
        if second_register == first_register {
            second_register = item;
        }
        let (to, other) = match start {
            // The cursor has counted the item already.
            Some(start) => (
                second_register,
                Instruction::Add { to: first_register, left: cursor, right: self.whole_literal(start - 1) },
            ),
            None => {
                let items = self.builtin(builtin);
                self.emit(span, Instruction::Values { to: values, dict: from, items });
                (first_register, Instruction::Alongside { to: second_register, list: values, cursor })
            }
        };
        self.emit(span, Instruction::StartItems { copy: true, source, cursor, from });
        let mut assigning_body = |compiler: &mut Self, next| {
            compiler.emit(span, other);
            compiler.assigned(*first, span);
            compiler.scoped(|compiler| compiler.assign(second, second_register, span));
            body(compiler, next);
        };
        self.repeat(span, target, Some([source, cursor]), &mut assigning_body, |jump| Instruction::Walk {
            to,
            source,
            cursor,
            jump,
        });
        true
    }

    /// `for a, b in zip(…)` with a name for each list, without the tuples. False for any other loop.
    fn for_each_zipped(&mut self, target: &Target, items: &Expr, body: Body<'_, 'a>) -> bool {
        let (Target::Unpack { targets, span: target_span }, ExprKind::Builtin { builtin, arguments, .. }) =
            (target, &items.kind)
        else {
            return false;
        };
        let name = |target: &Target| if let Target::Local(local) = target { Some(*local) } else { None };
        let names = targets.iter().map(name).collect::<Option<Vec<_>>>().unwrap_or_default();
        let is_strict = arguments.iter().any(|argument| argument.slot == 0);
        if !self.optimises()
            || builtin.flow != Flow::Zip
            || is_strict
            || names.is_empty()
            || names.len() != arguments.len()
        {
            return false;
        }
        let span = items.span;
        let lists: Vec<Reg> = arguments.iter().map(|argument| self.value(&argument.value)).collect();
        let (columns, cursor): (Vec<Reg>, _) = (names.iter().map(|_| self.temporary()).collect(), self.temporary());
        let (lists, source, to) = (self.operands([lists, columns.clone()].concat()), columns[0], self.local(names[0]));
        self.emit(span, Instruction::Columns { lists });
        self.emit(span, Instruction::StartWalk { source, cursor, from: source });
        let mut assigning_body = |compiler: &mut Self, next| {
            for (name, list) in names.iter().zip(&columns).skip(1) {
                compiler.emit(span, Instruction::Alongside { to: compiler.local(*name), list: *list, cursor });
            }
            names.iter().for_each(|name| compiler.assigned(*name, *target_span));
            body(compiler, next);
        };
        let test = |jump| Instruction::Walk { to, source, cursor, jump };
        self.repeat(span, target, Some([source, cursor]), &mut assigning_body, test);
        true
    }

    fn repeat(
        &mut self,
        span: Span,
        target: &Target,
        walk: Option<[Reg; 2]>,
        body: Body<'_, 'a>,
        test: impl FnOnce(Jump) -> Instruction,
    ) {
        let [top, next, continued, end] = [(); 4].map(|()| self.label());
        let before = self.frame.assigned.clone();
        self.jump_to(span, next);
        self.place(top);
        let start = self.position();
        self.count_operation();
        self.frame.loops.push(OpenLoop { next, continued, end, walk });
        body(self, next);
        self.frame.loops.pop();

        let mut variables = Vec::new();
        self.name_variables(target, &mut variables);
        self.code.loops.push(LoopSite { body: start..self.position(), span, walk, variables });
        self.place(next);
        self.place(continued);
        self.labels[continued.0 as usize].1 -= TICKS_PER_OPERATION as i32;
        self.emit(span, test(self.jump(top)));
        self.place(end);
        self.frame.assigned = before;
    }

    fn name_variables(&self, target: &Target, variables: &mut Vec<(String, Reg)>) {
        match target {
            Target::Local(local) => {
                variables.push((self.frame.function.locals[local.0].name.clone(), self.local(*local)))
            }
            Target::Unpack { targets, .. } => targets.iter().for_each(|target| self.name_variables(target, variables)),
            Target::Item { .. } | Target::Slice { .. } => {}
        }
    }

    /// Compiles `each` inside the clauses' loops and filters.
    pub(super) fn clauses(&mut self, clauses: &[Clause], each: &mut dyn FnMut(&mut Self)) {
        let Some((Clause { target, items, filters }, inner)) = clauses.split_first() else { return self.scoped(each) };
        self.for_each(target, items, false, &mut |compiler, next| {
            filters.iter().for_each(|filter| compiler.jump_if(filter, false, next));
            compiler.clauses(inner, each);
        });
    }

    pub(super) fn comprehension(&mut self, span: Span, Comprehension { clauses, yields }: &Comprehension, to: Reg) {
        let (built, nothing) = (self.temporary(), self.operands([]));
        match yields {
            Yield::List(item) | Yield::Generator(item) => {
                self.emit(span, Instruction::List { to: built, items: nothing });
                self.clauses(clauses, &mut |compiler| compiler.append(span, built, item));
            }
            Yield::Dict(key, value) => {
                self.emit(span, Instruction::Record { to: built, layout: Layout::EMPTY, values: nothing });
                self.clauses(clauses, &mut |compiler| compiler.insert(built, key, value));
            }
        }
        self.emit_move(span, to, built);
    }

    /// Gives the registers of the items, as a list or a tuple, and of the list of their keys.
    pub(super) fn keys(&mut self, span: Span, from: Reg, key: &KeyFunction) -> (Reg, Reg) {
        let [source, cursor, keys] = [(); 3].map(|()| self.temporary());
        let (start, changes, nothing) = (self.position(), self.frame.changes, self.operands([]));
        self.emit(span, Instruction::StartItems { copy: false, source, cursor, from });
        self.emit(span, Instruction::List { to: keys, items: nothing });
        let (to, target) = (self.local(key.item), Target::Local(key.item));
        let mut body = |compiler: &mut Self, _| {
            compiler.frame.assigned.add(key.item);
            compiler.append(span, keys, &key.body);
        };
        self.repeat(span, &target, Some([source, cursor]), &mut body, |jump| Instruction::NextKey {
            to,
            source,
            cursor,
            jump,
        });
        self.code.instructions[start] =
            Instruction::StartItems { copy: self.frame.changes > changes, source, cursor, from };
        (source, keys)
    }
}
