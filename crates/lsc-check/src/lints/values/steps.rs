//! What each kind of step gives back.

use super::heap::Site;
use super::{Analysis, Key, Kind, Value};
use crate::catalog::System;
use crate::lints::rules::{checks, missing_field};
use crate::step::{Query, RequestKind, Step, StepKind};

impl<'p> Analysis<'p> {
    pub(super) fn step(&mut self, step: &'p Step) -> Value<'p> {
        let operands: smallvec::SmallVec<[_; 8]> = step.operands.iter().map(|operand| self.expr(operand)).collect();
        let site = Site(step.span, 0);
        match &step.kind {
            StepKind::Tool { tool, .. } => {
                for argument in &operands {
                    checks(|rule| rule.tool_argument).for_each(|check| check(self, tool, *argument));
                }
                Value::Unknown
            }
            StepKind::Query(query) => {
                let row = self.row(step, query, query.select.map(|select| operands[select.0]));
                self.heap.holding(site, Kind::Sequence, row)
            }
            StepKind::Ask(ask) => self.record(ask.shape),
            StepKind::Request(request) => match &request.kind {
                RequestKind::Confirm => Value::Bool,
                RequestKind::Input(shape) => self.record(*shape),
                RequestKind::Approve(value) => operands[value.0],
                RequestKind::Choose { items, many, label } => {
                    let item = self.heap.item_of(operands[items.0]);
                    label.iter().for_each(|label| missing_field::check_label(self, item, label, step.span));
                    if *many { self.heap.holding(site, Kind::Sequence, item) } else { item }
                }
            },
        }
    }

    pub(in crate::lints) fn system(&self, query: &Query) -> Option<&'p System> {
        self.catalog.connector(&query.connector).ok()?.system.as_ref()
    }

    fn row(&mut self, step: &'p Step, query: &Query, select: Option<Value<'p>>) -> Value<'p> {
        let selected = match select {
            Some(select) => self.heap.texts(select),
            None => self.system(query).map(|system| system.default_fields.iter().map(String::as_str).collect()),
        };
        let row = self.heap.at(Site(step.span, 1), Kind::Row(step));
        match selected.filter(|names| !names.is_empty() && names.iter().all(|name| comes_back_as_written(name))) {
            Some(names) => {
                for name in names {
                    let outermost = name.split_once('.').map_or(name, |(outermost, _)| outermost);
                    self.heap.store(row, Key::Name(outermost), Value::Unknown);
                }
            }
            None => self.heap.store(row, Key::Computed, Value::Unknown),
        }
        row
    }
}

/// Whether a row has the field under the selected name. False for `*`, for a function, and for `name`, which comes back
/// as `Name`.
fn comes_back_as_written(field: &str) -> bool {
    (field.starts_with(char::is_uppercase) || field.contains("__"))
        && field.chars().all(|character| character.is_alphanumeric() || matches!(character, '_' | '.'))
}
