//! Loops that do not treat each of their items, most often because a line is indented wrongly.

use foldhash::{HashMap, HashSet};
use lsc_stdlib::{Data, Flow};
use lsc_syntax::{Code, Diagnostic, Lint, Span};

use super::{Context, Rule};
use crate::answers;
use crate::children::statements_in;
use crate::program::{Argument, Expr, ExprKind, Function, LocalId, Program, Stmt, StmtKind, Target};
use crate::step::StepKind;

pub(super) const RULE: Rule =
    Rule { codes: &[LOOP_MISTAKE], function: Some(check), statement: Some(check_next_step), ..Rule::NONE };

const LOOP_MISTAKE: Code = Code::Lint(&Lint {
    name: "loop-mistake",
    text: "This loop does not treat each of its items: it leaves on the first, keeps only the last, reads the item \
           of another loop, asks the AI the same thing for each, or adds one and the same record again and again.",
    wrong: "
def run(fees: list[float]):
    total = 0
    for fee in fees:
        total = fee
    return total",
    right: "
def run(fees: list[float]):
    total = 0
    for fee in fees:
        total += fee
    return total",
});

fn check(&Context { program, .. }: &Context<'_>, function: &Function, warnings: &mut Vec<Diagnostic>) {
    let (mut starts_a_total, mut only_items) = (HashSet::default(), HashMap::default());
    for statement in statements_in(&function.body) {
        match &statement.kind {
            StmtKind::For { body, .. } => {
                let uses = LoopUses::of(program, function, body);
                warnings.extend(uses.leaves_at_once().or_else(|| uses.keeps_only_the_last(&starts_a_total)));
                warnings.extend(uses.adds_the_same_record(&statement.assigns()));
                warnings.extend(body.iter().find_map(|inner| asks_the_same(program, inner)));
                warnings.extend(uses.keeps_only_the_last_answer(program));
                for local in statement.assigns() {
                    *only_items.entry(local).or_insert(true) &= !uses.may_break;
                }
            }
            kind => {
                only_items.extend(statement.assigns().into_iter().map(|local| (local, false)));
                if let StmtKind::Assign { target: Target::Local(local), value } = kind {
                    _ = if is_empty(value) { starts_a_total.insert(*local) } else { starts_a_total.remove(local) };
                }
            }
        }
    }
    only_items.retain(|local, is_item| *is_item && local.0 >= function.parameter_count);
    let mut items: HashSet<LocalId> = only_items.into_keys().collect();
    read_after_loop(program, function, &function.body, &mut items, warnings);
}

fn warning(span: Span, message: String, help: impl Into<String>) -> Diagnostic {
    Diagnostic::warning(LOOP_MISTAKE, span, message).with_help(help)
}

fn asks_the_same(program: &Program, statement: &Stmt) -> Option<Diagnostic> {
    let StmtKind::Step { id, .. } = statement.kind else { return None };
    let step = &program.steps[id.0];
    (matches!(step.kind, StepKind::Ask(_)) && step.operands.is_empty()).then(|| {
        let message = "The AI sees only what it is given, and here it is given nothing about the item.".into();
        warning(step.span, message, "Pass the item: `data={\"item\": item}`.")
    })
}

/// `statements` are the rest of a block, from a loop on. Finds a step straight after it that takes a value which each
/// pass sets anew.
fn check_next_step(context @ &Context { program, .. }: &Context<'_>, statements: &[Stmt]) -> Option<Diagnostic> {
    let [Stmt { kind: StmtKind::For { body, .. }, .. }, next @ Stmt { kind: StmtKind::Step { .. }, .. }, ..] =
        statements
    else {
        return None;
    };
    let is_set_by_each_pass =
        |local: &LocalId| !context.is_assigned(*local) && body.iter().any(|it| it.assigns().contains(local));
    let (local, read) = next.reads(program).into_iter().find(|(local, _)| is_set_by_each_pass(local))?;
    let name = &program.run.locals[local.0].name;
    let message = format!("This step is taken once, after the loop, with {name} as its last pass left it.");
    let may_break = statements_in(body).any(|it| matches!(it.kind, StmtKind::Break));
    (!may_break).then(|| warning(read, message, "To take it for each item, indent it into the loop."))
}

fn is_empty(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Literal(Data::Number(number)) => number.is_zero(),
        ExprKind::List(items) => items.is_empty(),
        _ => false,
    }
}

/// `items` are the names that only loops without a `break` assign, apart from those of the loops around `block`.
fn read_after_loop(
    program: &Program,
    function: &Function,
    block: &[Stmt],
    items: &mut HashSet<LocalId>,
    warnings: &mut Vec<Diagnostic>,
) {
    for statement in block {
        if let Some((local, read)) = statement.reads(program).into_iter().find(|(local, _)| items.contains(local)) {
            let message = format!(
                "{} belongs to a loop that is not running here, so it is that loop's last item.",
                function.locals[local.0].name
            );
            warnings.push(warning(read, message, "Indent this line into that loop, or use the variable of this one."));
        }
        let own: Vec<LocalId> = statement.assigns().into_iter().filter(|local| items.remove(local)).collect();
        statement.blocks().into_iter().for_each(|inner| read_after_loop(program, function, inner, items, warnings));
        items.extend(own);
    }
}

/// What the body of one loop does with each variable.
struct LoopUses<'p> {
    function: &'p Function,
    body: &'p [Stmt],
    may_break: bool,
    may_continue: bool,
    /// How often each is read, other than by a line that adds to it.
    reads: HashMap<LocalId, isize>,
    assigned: HashSet<LocalId>,
    added_to: HashSet<LocalId>,
    stored_into: HashSet<LocalId>,
    appended: Vec<(LocalId, Span)>,
}

impl<'p> LoopUses<'p> {
    fn of(program: &Program, function: &'p Function, body: &'p [Stmt]) -> Self {
        let (may_break, may_continue, reads, assigned, added_to, stored_into, appended) = Default::default();
        let mut uses =
            Self { function, body, may_break, may_continue, reads, assigned, added_to, stored_into, appended };
        for statement in statements_in(body) {
            statement.reads(program).into_iter().for_each(|(local, _)| *uses.reads.entry(local).or_default() += 1);
            uses.assigned.extend(statement.assigns());
            uses.note(statement);
        }
        uses
    }

    fn note(&mut self, statement: &Stmt) {
        let mut added_to = None;
        match &statement.kind {
            StmtKind::Break => self.may_break = true,
            StmtKind::Continue => self.may_continue = true,
            StmtKind::Update { target: Target::Local(local), .. } => added_to = Some(*local),
            StmtKind::Assign { target: Target::Item { object, .. }, .. } => self.stored_into.extend(object.as_local()),
            StmtKind::Expr(Expr { kind: ExprKind::Builtin { builtin, arguments, .. }, .. })
                if let (Flow::Append, [list, Argument { value: item, .. }]) = (builtin.flow, &arguments[..]) =>
            {
                added_to = list.value.as_local();
                self.appended.extend(item.as_local().map(|local| (local, item.span)));
            }
            _ => {}
        }
        if let Some(local) = added_to {
            self.added_to.insert(local);
            *self.reads.entry(local).or_default() -= 1;
        }
    }

    fn name(&self, local: LocalId) -> &str {
        &self.function.locals[local.0].name
    }

    /// A loop of nothing but `return item`, or one with a `break`, is a way to take the first item.
    fn leaves_at_once(&self) -> Option<Diagnostic> {
        let is_meant =
            self.may_break || self.may_continue || matches!(self.body, [Stmt { kind: StmtKind::Return(_), .. }]);
        let leaving = self.body.iter().find(|statement| statement.leaves()).filter(|_| !is_meant)?;
        let message = "The loop always ends here, on its first item.".into();
        Some(warning(leaving.span, message, "Move the last `return` out of the loop, by indenting it less."))
    }

    fn keeps_only_the_last(&self, starts_a_total: &HashSet<LocalId>) -> Option<Diagnostic> {
        self.body.iter().filter(|_| !self.may_break).find_map(|statement| {
            let StmtKind::Assign { target: Target::Local(local), value } = &statement.kind else { return None };
            let name = self.name(*local);
            let help = match (is_empty(value), self.added_to.contains(local)) {
                _ if self.reads.get(local).is_some_and(|count| *count > 0) => return None,
                (true, true) => "Move this line above the loop.".into(),
                (false, false) if starts_a_total.contains(local) => format!("To add to it, write `{name} += …`."),
                _ => return None,
            };
            Some(warning(statement.span, format!("Each pass sets {name} anew, so only the last item counts."), help))
        })
    }

    /// Where nothing reads the answer at all, a No ends the run.
    fn keeps_only_the_last_answer(&self, program: &Program) -> Option<Diagnostic> {
        self.body.iter().find_map(|statement| {
            let StmtKind::Step { id, target: Some(local), .. } = statement.kind else { return None };
            let is_request = matches!(program.steps[id.0].kind, StepKind::Request(_));
            (is_request && !self.reads.contains_key(&local) && answers::is_read(program, id)).then(|| {
                let message = format!("Each pass sets {} anew, so only the last answer counts.", self.name(local));
                warning(statement.span, message, "Act on the answer inside the loop, or add it to a list.")
            })
        })
    }

    fn adds_the_same_record(&self, items: &[LocalId]) -> Option<Diagnostic> {
        let is_shared =
            |local| self.stored_into.contains(local) && !self.assigned.contains(local) && !items.contains(local);
        let (local, span) = self.appended.iter().find(|(local, _)| is_shared(local)).filter(|_| !self.may_break)?;
        let name = self.name(*local);
        let message =
            format!("Every pass changes and adds the one dict {name}, so all these items end up like the last.");
        Some(warning(*span, message, format!("Make the dict inside the loop, or add a copy: `merge({name}, {{}})`.")))
    }
}
