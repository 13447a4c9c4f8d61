//! Matches the arguments of a call with the parameters of what it calls: a helper, a built-in, a Shape or a step.

use lsc_stdlib::wording::{counted, listed};
use lsc_stdlib::{Param, Passing, Signature};
use lsc_syntax::ast::{self, Name};
use lsc_syntax::{Code, Diagnostic, Span};
use smallvec::{SmallVec, smallvec};

use super::Resolver;
use crate::guess::with_guess;

#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub(super) name: &'a str,
    pub(super) passing: Passing,
    pub(super) required: bool,
}

pub(super) type Slots<'a> = SmallVec<[Slot<'a>; 12]>;

/// The slot of each written argument. Those of a repeated parameter go on from its slot.
pub(super) type Positions = SmallVec<[usize; 8]>;

/// The error is `None` when the call has been refused already.
pub(super) type Binding = Result<Positions, Option<Box<Diagnostic>>>;

impl<'s> From<&ast::Parameter<'s>> for Slot<'s> {
    fn from(parameter: &ast::Parameter<'s>) -> Self {
        Self { name: parameter.name.text, passing: parameter.passing, required: true }
    }
}

impl Slot<'_> {
    fn takes_position(&self) -> bool {
        matches!(self.passing, Passing::Positional | Passing::PositionalOrNamed | Passing::Repeated)
    }

    fn takes_name(&self) -> bool {
        matches!(self.passing, Passing::PositionalOrNamed | Passing::Named)
    }
}

impl Resolver<'_> {
    pub(super) fn bound(&mut self, binding: Binding) -> Option<Positions> {
        self.sound &= binding.is_ok();
        binding.map_err(|error| error.map(|error| self.refuse(*error))).ok()
    }
}

pub(super) fn bind_signature(call: &ast::Call<'_>, signature: &Signature) -> Binding {
    let slot = |param: &Param| Slot { name: param.name, passing: param.passing, required: param.required };
    bind(call, &signature.params.iter().map(slot).collect::<Slots<'_>>())
}

/// Reports the first mismatch only: the others usually follow from it.
pub(super) fn bind(call: &ast::Call<'_>, slots: &[Slot<'_>]) -> Binding {
    if !call.complete {
        return Err(None);
    }
    let mut positions = Positions::new();
    let mut filled: SmallVec<[bool; 16]> = smallvec![false; slots.len()];
    let mut by_position = slots.iter().enumerate().filter(|(_, slot)| slot.takes_position()).peekable();
    let mut repeats = 0;
    for argument in &call.arguments {
        let (slot, position) = match (argument.name, by_position.peek()) {
            (Some(name), _) => {
                let slot = slots.iter().position(|slot| slot.takes_name() && slot.name == name.text);
                let slot = slot.ok_or_else(|| boxed(unknown_argument(call.name, name, slots)))?;
                if filled[slot] {
                    return Err(boxed(error(
                        name.span,
                        format!("{} is given twice.", name.text),
                        "Remove one of them.",
                    )));
                }
                (slot, slot)
            }
            (None, Some(&(slot, Slot { passing: Passing::Repeated, .. }))) => {
                repeats += 1;
                (slot, slot + repeats - 1)
            }
            (None, Some(&(slot, _))) => {
                by_position.next();
                (slot, slot)
            }
            (None, None) => return Err(boxed(too_many(call.name, argument.value.span, slots))),
        };
        filled[slot] = true;
        positions.push(position);
    }

    let left_out = slots.iter().zip(filled).filter(|(slot, filled)| !filled && slot.passing != Passing::Receiver);
    let missing: Vec<&str> = left_out.filter(|(slot, _)| slot.required).map(|(slot, _)| slot.name).collect();
    if missing.is_empty() {
        return Ok(positions);
    }
    let message = format!("{} needs a value for {}.", call.name.text, listed(missing));
    Err(boxed(error(call.name.span, message, &usage(call.name, slots))))
}

fn unknown_argument(callee: Name<'_>, name: Name<'_>, slots: &[Slot<'_>]) -> Diagnostic {
    if slots.iter().any(|slot| slot.name == name.text && slot.takes_position()) {
        let message = format!("{} takes {} by position, not by name.", callee.text, name.text);
        return error(name.span, message, &format!("Remove `{}=`.", name.text));
    }
    let names = || slots.iter().filter(|slot| slot.takes_name()).map(|slot| slot.name);
    let takes = if names().next().is_some() { format!(" It takes: {}.", listed(names())) } else { String::new() };
    let message = format!("{} has no argument {}.{takes}", callee.text, name.text);
    with_guess(Diagnostic::error(Code::Arguments, name.span, message), name, names(), &usage(callee, slots))
}

fn too_many(callee: Name<'_>, extra: Span, slots: &[Slot<'_>]) -> Diagnostic {
    let by_position = slots.iter().filter(|slot| slot.takes_position()).count();
    let has_named = slots.iter().any(|slot| slot.passing == Passing::Named);
    let takes = match (by_position, has_named) {
        (0, false) => "no arguments".to_owned(),
        (0, true) => "only named arguments".to_owned(),
        (most, false) => format!("at most {}", counted(most, "argument")),
        (most, true) => format!("at most {} without a name", counted(most, "argument")),
    };
    error(extra, format!("{} takes {takes}.", callee.text), &usage(callee, slots))
}

fn usage(callee: Name<'_>, slots: &[Slot<'_>]) -> String {
    let written = slots.iter().filter_map(|slot| match slot.passing {
        Passing::Receiver => None,
        Passing::Named => Some(format!("{}=…", slot.name)),
        Passing::Repeated => Some(format!("{}, …", slot.name)),
        Passing::Positional | Passing::PositionalOrNamed => Some(slot.name.to_owned()),
    });
    format!("Write `{}({})`.", callee.text, listed(written))
}

fn error(span: Span, message: String, help: &str) -> Diagnostic {
    Diagnostic::error(Code::Arguments, span, message).with_help(help)
}

fn boxed(error: Diagnostic) -> Option<Box<Diagnostic>> {
    Some(Box::new(error))
}
