//! A script as a tree of boxes: what it reads, asks, checks and changes, in the order in which it does so.
//!
//! Invariants: the first box is the start, boxes are numbered in source order, and each step is exactly one box.
//! Texts are the script's own, on one line and not escaped. Drawing them is the job of `lsc-report`.

mod build;
mod matching;
mod overlap;
mod steps;

use lsc_stdlib::wording::counted;
use lsc_syntax::{Source, Span};
use serde::Serialize;

pub use self::matching::Counterpart;
use crate::{Catalog, Program};

#[derive(Debug, Serialize)]
pub struct Flow {
    #[serde(skip)]
    pub source: Source,
    pub boxes: Vec<Node>,
}

#[derive(Debug, Serialize)]
pub struct Node {
    pub id: usize,
    pub kind: Kind,
    /// The tool, the question, the condition or the names calculated.
    pub subject: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// Its own lines, without those of `body` and `paths`.
    pub line: u32,
    pub end_line: u32,
    #[serde(skip)]
    pub span: Span,
    #[serde(flatten)]
    pub step: Option<StepBox>,
    /// What a loop repeats, or what a path holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub body: Vec<Node>,
    /// The paths of a branch, or the `except` clauses of a step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Node>,
}

#[derive(Debug, Serialize)]
pub struct StepBox {
    /// Its position in [`Program::steps`].
    pub step: usize,
    /// The tool, the object queried, the Shape asked for, or the function that asks a person.
    pub calls: String,
    /// The name that receives its answer.
    pub result: Option<String>,
    /// The call without its layout and comments.
    #[serde(skip)]
    wording: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Start,
    Calculate,
    Read,
    /// A call that may change data.
    Write,
    Ask,
    Agent,
    Person,
    Approve,
    /// `assert`, `validate_in` or `validate_pattern`.
    Check,
    Trust,
    Loop,
    /// A branch has only `paths`, and no text.
    Branch,
    If,
    ElseIf,
    Otherwise,
    Except,
    Return,
    Break,
    Continue,
}

impl Flow {
    /// A tool that the catalog does not call a read is a write.
    pub fn of(program: &Program, catalog: &Catalog) -> Self {
        Self { source: program.source.clone(), boxes: build::boxes(program, catalog) }
    }

    /// Every box, in the order of the ids.
    pub fn all(&self) -> impl Iterator<Item = &Node> {
        self.boxes.iter().flat_map(Node::all)
    }

    /// Such as `2 reads, 1 AI step, no writes`.
    pub fn summary(&self) -> String {
        let groups: [(&str, &[Kind]); 6] = [
            ("read", &[Kind::Read]),
            ("AI step", &[Kind::Ask, Kind::Agent]),
            ("question", &[Kind::Person, Kind::Approve]),
            ("check", &[Kind::Check]),
            ("unchecked value", &[Kind::Trust]),
            ("write", &[Kind::Write]),
        ];
        let parts = groups.into_iter().filter_map(|(noun, kinds)| {
            match self.all().filter(|node| kinds.contains(&node.kind)).count() {
                0 => (kinds == [Kind::Write]).then(|| "no writes".to_owned()),
                count => Some(counted(count, noun)),
            }
        });
        parts.collect::<Vec<_>>().join(", ")
    }
}

impl Node {
    /// This box and those inside it, in the order of the ids.
    pub fn all(&self) -> impl Iterator<Item = &Node> {
        let mut ahead = vec![self];
        std::iter::from_fn(move || {
            let node = ahead.pop()?;
            ahead.extend(node.body.iter().chain(&node.paths).rev());
            Some(node)
        })
    }

    /// Whether a run can pass this node without entering any of `paths`.
    pub fn has_straight_path(&self) -> bool {
        self.paths.last().is_none_or(|path| path.kind != Kind::Otherwise)
    }
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Start => "Start",
            Self::Calculate => "Calculate",
            Self::Read => "Read",
            Self::Write => "Write",
            Self::Ask => "Ask the AI",
            Self::Agent => "AI agent",
            Self::Person => "Ask a person",
            Self::Approve => "Get approval",
            Self::Check => "Check",
            Self::Trust => "Trust unchecked",
            Self::Loop => "For each",
            Self::Branch => "Branch",
            Self::If => "If",
            Self::ElseIf => "Else if",
            Self::Otherwise => "Otherwise",
            Self::Except => "If it fails",
            Self::Return => "Return",
            Self::Break => "Leave the loop",
            Self::Continue => "Next item",
        }
    }

    /// Whether the box after it is never the next to run.
    pub fn jumps(self) -> bool {
        matches!(self, Self::Return | Self::Break | Self::Continue)
    }
}
