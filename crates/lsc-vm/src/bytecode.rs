//! The instructions of the register machine. They are never stored, so they may change freely.
//!
//! No function can call itself, so each has fixed registers of its own in one file, and so has each literal.
//!
//! Operations are counted without an instruction of their own. Each place in a function knows how many statements
//! come before it, so running straight on needs no counting, and a jump adds the difference between its two ends.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Mutex;

use foldhash::HashMap;
use lsc_check::Span;
use lsc_check::program::{LocalId, StepId};
use lsc_check::step::Failure;
use lsc_stdlib::{Builtin, CompareOp, Heap, Layout, NumberFormat, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, derive_more::Debug)]
#[debug("r{_0}")]
pub(crate) struct Reg(pub(crate) u16);

#[derive(Clone, Copy, derive_more::Debug)]
#[debug("@{target} ({:+})", i64::from(*ticks) / lsc_stdlib::TICKS_PER_OPERATION)]
pub(crate) struct Jump {
    pub(crate) target: u32,
    /// Added to the meter when the jump is taken. Negative when it skips statements.
    pub(crate) ticks: i32,
}

/// A run of entries in [`Code::operands`] or [`Code::pieces`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// The arguments of `get` and `setdefault`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookup {
    pub(crate) dict: Reg,
    pub(crate) key: Reg,
    pub(crate) default: Reg,
    pub(crate) fallback: Fallback,
}

/// A default that is written as `[]` or `{}` is made only for a key that is missing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fallback {
    Given,
    NewList,
    NewDict,
}

/// The most arguments that a call holds in its own instruction.
pub(crate) const INLINE_ARGUMENTS: usize = 4;
/// The same for a call of a helper. Instructions before it move the rest.
pub(crate) const HELPER_ARGUMENTS: usize = 3;

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
#[rustfmt::skip]
pub(crate) enum Instruction {
    Move { to: Reg, from: Reg },
    /// Fails on a variable that has no value. `origin` is its register in [`Code::origins`], or an unset one.
    RequireValue { of: Reg, origin: Reg },

    Add { to: Reg, left: Reg, right: Reg },
    AddInPlace { to: Reg, left: Reg, right: Reg },
    Subtract { to: Reg, left: Reg, right: Reg },
    Multiply { to: Reg, left: Reg, right: Reg },
    Divide { to: Reg, left: Reg, right: Reg },
    FloorDivide { to: Reg, left: Reg, right: Reg },
    Remainder { to: Reg, left: Reg, right: Reg },
    Power { to: Reg, left: Reg, right: Reg },
    /// `round(left / right, places)`.
    RoundQuotient { places: u8, to: Reg, left: Reg, right: Reg, round: u16 },
    Sign { negate: bool, to: Reg, from: Reg },
    /// Whether the truth of a value is `is`.
    Truth { is: bool, to: Reg, from: Reg },
    Compare { op: CompareOp, to: Reg, left: Reg, right: Reg },

    Jump { jump: Jump },
    JumpIf { is: bool, value: Reg, jump: Jump },
    /// As `JumpIf`, and the value is moved when the jump is taken.
    MoveIf { is: bool, to: Reg, from: Reg, jump: Jump },
    JumpIfNone { is: bool, value: Reg, jump: Jump },
    JumpIfEqual { is: bool, left: Reg, right: Reg, jump: Jump },
    JumpIfLess { is: bool, left: Reg, right: Reg, jump: Jump },
    JumpIfGreater { is: bool, left: Reg, right: Reg, jump: Jump },
    JumpIfIn { is: bool, item: Reg, container: Reg, jump: Jump },

    StartWalk { source: Reg, cursor: Reg, from: Reg },
    /// Stands after a loop's body, and jumps back to it while there is an item.
    Walk { to: Reg, source: Reg, cursor: Reg, jump: Jump },
    /// Starts on `range(start, stop)` without making the list.
    StartCount { next: Reg, left: Reg, start: Reg, stop: Reg, range: u16 },
    Count { to: Reg, next: Reg, left: Reg, jump: Jump },
    /// Starts on the items as a list or a tuple: a copy, if the loop must not see them change.
    StartItems { copy: bool, source: Reg, cursor: Reg, from: Reg },
    NextKey { to: Reg, source: Reg, cursor: Reg, jump: Jump },
    /// With `Alongside`, it does `for key, value in dict.items()` without the tuples.
    Values { to: Reg, dict: Reg, items: u16 },
    /// The same for `zip`. The first half of `lists` are its arguments, and the second half get their columns.
    Columns { lists: Run },
    /// The item of another list at the place that a walk has reached.
    Alongside { to: Reg, list: Reg, cursor: Reg },

    /// `name` is the register of a literal, so it also serves as that field's number in the cache. In `Field` and
    /// `NamedGet` no other place has that register, so each place misses the cache on each layout, and is observed then.
    Field { to: Reg, object: Reg, name: Reg },
    NamedGet { to: Reg, dict: Reg, name: Reg, default: Reg, builtin: u16 },
    NamedItem { to: Reg, object: Reg, name: Reg },
    StoreNamedItem { object: Reg, name: Reg, from: Reg },
    Item { to: Reg, object: Reg, key: Reg },
    StoreItem { object: Reg, key: Reg, from: Reg },
    Slice { to: Reg, object: Reg, bounds: [Reg; 3] },
    StoreSlice { object: Reg, bounds: [Reg; 3], from: Reg },
    Unpack { from: Reg, targets: Run },

    List { to: Reg, items: Run },
    Tuple { to: Reg, items: Run },
    IntoTuple { to: Reg, list: Reg },
    Record { to: Reg, layout: Layout, values: Run },
    Template { to: Reg, pieces: Run },
    /// Fits a dict to a Shape.
    Conform { to: Reg, from: Reg, shape: u32 },

    /// `builtin` is a position in [`Code::builtins`].
    Call { count: u8, to: Reg, builtin: u16, arguments: [Reg; INLINE_ARGUMENTS] },
    CallWithMany { to: Reg, builtin: u16, arguments: Run },
    /// These do the usual case of a built-in in place, and call it for any other.
    Length { to: Reg, of: Reg, builtin: u16 },
    Absolute { to: Reg, of: Reg, builtin: u16 },
    Round { places: u8, to: Reg, of: Reg, builtin: u16 },
    /// `min` or `max` of two values.
    Pick { wanted: Ordering, to: Reg, left: Reg, right: Reg, builtin: u16 },
    Append { list: Reg, item: Reg, builtin: u16 },
    Get { to: Reg, builtin: u16, lookup: Lookup },
    SetDefault { to: Reg, builtin: u16, lookup: Lookup },

    /// Calls a helper, whose parameters start at `parameters`.
    Enter { count: u8, to: Reg, parameters: Reg, arguments: [Reg; HELPER_ARGUMENTS], entry: u32 },
    Return { from: Reg, ticks: i32 },
    Log { message: Reg, values: Reg },
    FailAssertion { message: Reg },
    Step { id: u32 },
    Finish { from: Reg },
}

const _: () = assert!(size_of::<Instruction>() == 16);

/// A part of an f-string.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub(crate) value: Reg,
    pub(crate) format: Option<NumberFormat>,
}

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) span: Span,
    /// The cost of the function's statements up to and including this one, which no jump has counted yet.
    pub(crate) ticks: i32,
}

#[derive(Debug)]
pub(crate) struct StepSite {
    pub(crate) id: StepId,
    pub(crate) position: usize,
    pub(crate) operands: Vec<Reg>,
    pub(crate) target: Option<Reg>,
    /// The target's register in [`Code::origins`].
    pub(crate) origin: Option<Reg>,
    pub(crate) handlers: Vec<HandlerSite>,
    /// The source and the cursor of each loop around it, outermost first.
    pub(crate) loops: Vec<[Reg; 2]>,
}

#[derive(Debug)]
pub(crate) struct HandlerSite {
    pub(crate) failures: Vec<Failure>,
    pub(crate) message: Option<Reg>,
    pub(crate) jump: Jump,
}

/// What a failure needs in order to say which item a loop was on.
#[derive(Debug)]
pub(crate) struct LoopSite {
    pub(crate) body: Range<usize>,
    /// What it goes through.
    pub(crate) span: Span,
    /// Its source and cursor, unless it only counts.
    pub(crate) walk: Option<[Reg; 2]>,
    pub(crate) variables: Vec<(String, Reg)>,
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    /// Padded to a power of two with instructions that are never reached.
    pub(crate) instructions: Vec<Instruction>,
    /// One for each instruction.
    pub(crate) places: Vec<Place>,
    pub(crate) operands: Vec<Reg>,
    pub(crate) pieces: Vec<Piece>,
    /// The most instructions, operands and pieces in what counts as one operation.
    pub(crate) longest_statement: usize,
    pub(crate) builtins: Vec<&'static Builtin>,
    /// In the order of their ids.
    pub(crate) steps: Vec<StepSite>,
    pub(crate) loops: Vec<LoopSite>,
    /// Each with the register that a run sets when it gets there. There are none outside tests.
    pub(crate) points: Vec<(crate::Point, Reg)>,
    /// Each place where a variable is read.
    pub(crate) reads: Vec<(Span, Reg)>,
    /// The register of each local of `run`.
    pub(crate) variables: Vec<Reg>,
    /// For each of those that an `except` may leave with a stale value: a register that holds the place in the source
    /// of its last assignment. A value that was assigned at or after a step comes from an earlier pass of a loop.
    pub(crate) origins: HashMap<LocalId, Reg>,
    /// What every run starts from: the literals and constants, and the heap that holds them.
    pub(crate) registers: Vec<Value>,
    pub(crate) heap: Mutex<Heap>,
}

impl From<Reg> for u16 {
    #[inline(always)]
    fn from(register: Reg) -> Self {
        register.0
    }
}

impl Reg {
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

impl Run {
    #[inline(always)]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Lookup {
    pub(crate) fn arguments(self) -> [Reg; 3] {
        [self.dict, self.key, self.default]
    }
}

impl Code {
    #[inline(always)]
    pub(crate) fn operands(&self, run: Run) -> &[Reg] {
        &self.operands[run.range()]
    }

    #[inline(always)]
    pub(crate) fn builtin(&self, position: u16) -> &'static Builtin {
        self.builtins[usize::from(position)]
    }
}

impl Instruction {
    pub(crate) fn jump_mut(&mut self) -> Option<&mut Jump> {
        match self {
            Self::Jump { jump }
            | Self::JumpIf { jump, .. }
            | Self::MoveIf { jump, .. }
            | Self::JumpIfNone { jump, .. }
            | Self::JumpIfEqual { jump, .. }
            | Self::JumpIfLess { jump, .. }
            | Self::JumpIfGreater { jump, .. }
            | Self::JumpIfIn { jump, .. }
            | Self::Walk { jump, .. }
            | Self::Count { jump, .. }
            | Self::NextKey { jump, .. } => Some(jump),
            _ => None,
        }
    }
}
