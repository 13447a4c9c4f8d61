//! What stands directly inside an expression or a target, for passes that treat most kinds alike.

use crate::program::{Expr, ExprKind, Slice, Target, TemplatePart, Yield};

#[derive(Clone, Copy)]
pub(crate) enum Child<'p> {
    Expr(&'p Expr),
    Target(&'p Target),
}

impl<'p> Child<'p> {
    /// In no particular order.
    pub(crate) fn for_each_inside(self, visit: &mut impl FnMut(Child<'p>)) {
        fn all<'p>(visit: &mut impl FnMut(Child<'p>), exprs: impl IntoIterator<Item = &'p Expr>) {
            exprs.into_iter().for_each(|expr| visit(Child::Expr(expr)));
        }
        let parts =
            |slice: &'p Slice| [&slice.start, &slice.stop, &slice.step].into_iter().flatten().chain([&slice.object]);
        let kind = match self {
            Self::Expr(expr) => &expr.kind,
            Self::Target(Target::Local(_)) => return,
            Self::Target(Target::Item { object, key, .. }) => return all(visit, [&**object, key]),
            Self::Target(Target::Slice { slice, .. }) => return all(visit, parts(slice)),
            Self::Target(Target::Unpack { targets, .. }) => return targets.iter().map(Self::Target).for_each(visit),
        };
        match kind {
            ExprKind::Literal(_)
            | ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Pattern(_)
            | ExprKind::Types(_) => {}
            ExprKind::Template(parts) => {
                let value = |part: &'p TemplatePart| {
                    if let TemplatePart::Value { value, .. } = part { Some(value) } else { None }
                };
                all(visit, parts.iter().filter_map(value));
            }
            ExprKind::List(items) | ExprKind::Tuple(items) | ExprKind::And(items) | ExprKind::Or(items) => {
                all(visit, items)
            }
            ExprKind::Dict(entries) => all(visit, entries.iter().flat_map(|(key, value)| [key, value])),
            ExprKind::Comprehension(comprehension) => {
                for clause in &comprehension.clauses {
                    visit(Self::Target(&clause.target));
                    all(visit, clause.filters.iter().chain([&clause.items]));
                }
                match &comprehension.yields {
                    Yield::List(item) | Yield::Generator(item) => all(visit, [item]),
                    Yield::Dict(key, value) => all(visit, [key, value]),
                }
            }
            ExprKind::Field { object: operand, .. } | ExprKind::Unary { operand, .. } => all(visit, [&**operand]),
            ExprKind::Item { object, key } => all(visit, [&**object, key]),
            ExprKind::Slice(slice) => all(visit, parts(slice)),
            ExprKind::Binary { first, rest } => all(visit, rest.iter().map(|(_, next)| next).chain([&**first])),
            ExprKind::Compare { first, rest } => all(visit, rest.iter().map(|(_, next)| next).chain([&**first])),
            ExprKind::Conditional { condition, then, otherwise } => all(visit, [&**condition, then, otherwise]),
            ExprKind::Helper { arguments, .. } | ExprKind::Record { arguments, .. } => {
                all(visit, arguments.iter().map(|argument| &argument.value));
            }
            ExprKind::Builtin { arguments, key, .. } => {
                all(visit, arguments.iter().map(|argument| &argument.value).chain(key.as_ref().map(|key| &key.body)));
            }
            ExprKind::Log { message, values } => all(visit, values.iter().map(|(_, value)| value).chain([&**message])),
        }
    }
}
