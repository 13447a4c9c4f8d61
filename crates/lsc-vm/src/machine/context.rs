//! Places an error in the script: its expression, the variables that it read, and the loops and calls around it.

use lsc_check::Program;
use lsc_stdlib::Heap;

use super::Machine;
use crate::bytecode::{Code, LoopSite};
use crate::error::{LoopItem, Problem, RunError, Variable};

const MOST_VARIABLES: usize = 6;
const MOST_CALLS: usize = 8;

impl Machine {
    pub(crate) fn locate(&self, problem: Problem, program: &Program, code: &Code) -> RunError {
        let source = &program.source;
        let span = code.places[self.position].span;
        let stack: Vec<usize> = self.call_stack().take(MOST_CALLS).collect();
        let around =
            |position: &usize| code.loops.iter().rev().filter(|site| site.body.contains(position)).collect::<Vec<_>>();
        let loops: Vec<LoopItem> =
            stack.iter().rev().flat_map(around).map(|site| self.loop_item(site, program)).collect();

        let mut values: Vec<Variable> = Vec::new();
        for (read, register) in code.reads.iter().filter(|(read, _)| span.start <= read.start && read.end <= span.end) {
            let (name, value) = (source.slice(*read), self[*register]);
            let mut shown = values.iter().chain(loops.iter().flat_map(|item| &item.variables));
            if values.len() < MOST_VARIABLES && !value.is_unset() && !shown.any(|variable| variable.name == name) {
                values.push(Variable { name: name.into(), value: self.heap.preview(value) });
            }
        }
        let Problem { kind, message, help, limit, .. } = problem;
        let calls = stack[1..].iter().map(|position| code.places[*position].span).collect();
        RunError {
            kind,
            message,
            line: source.line_of(span),
            help,
            limit: limit.map(String::from),
            span,
            values,
            loops,
            calls,
        }
    }

    fn loop_item(&self, site: &LoopSite, program: &Program) -> LoopItem {
        let variables = site.variables.iter().filter(|(_, register)| !self[*register].is_unset());
        let length = |source| usize::try_from(self.heap.length(source)?.as_int()?).ok();
        LoopItem {
            line: program.source.line_of(site.span),
            span: site.span,
            item: site.walk.map(|[_, cursor]| Heap::walked(self[cursor])),
            of: site.walk.and_then(|[source, _]| length(self[source])),
            variables: variables
                .map(|(name, register)| Variable { name: name.clone(), value: self.heap.preview(self[*register]) })
                .collect(),
        }
    }
}
