//! A script's flow as a picture, with or without a past run laid over it.
//!
//! Invariant: text from the script or the run stays text in every form, and no form loads or runs anything.

mod card;
mod layout;
mod mermaid;
mod overlay;
mod page;
mod run_log;
mod svg;
mod terminal;
mod wrap;

use lsc_check::flow::{Flow, Kind, Node};
use serde::Serialize;

pub use self::overlay::{Entry, Mark, Overlay, PastRun, State};

/// What there is to draw. Serialised, it is the JSON form.
#[derive(Debug, Serialize)]
pub struct Picture<'a> {
    script: &'a str,
    summary: String,
    #[serde(flatten)]
    flow: &'a Flow,
    run: Option<&'a Overlay>,
}

impl<'a> Picture<'a> {
    pub fn new(flow: &'a Flow, run: Option<&'a Overlay>) -> Self {
        Self { script: flow.source.name(), summary: flow.summary(), flow, run }
    }

    /// The flow as text with ANSI colours. It is wider than `width` only when the nesting is deep.
    pub fn terminal(&self, width: usize) -> String {
        terminal::draw(self, width)
    }

    pub fn svg(&self) -> String {
        svg::file(self)
    }

    pub fn mermaid(&self) -> String {
        mermaid::draw(self)
    }

    /// One page with the code beside the flow.
    pub fn html(&self) -> String {
        page::draw(self)
    }

    fn mark(&self, node: &Node) -> Option<&'a Mark> {
        self.run?.marks.get(&node.id)
    }

    fn is_faded(&self, node: &Node) -> bool {
        self.mark(node).is_some_and(|mark| mark.states.contains_key(&State::NotReached))
    }

    /// The lines under the script's name.
    fn captions(&self) -> Vec<String> {
        let run = self
            .run
            .into_iter()
            .flat_map(|run| [Some(run.headline()), run.unplaced_error(), run.removed_in_words()])
            .flatten();
        std::iter::once(self.summary.clone()).chain(run).collect()
    }
}

/// The kinds of box that look alike.
#[derive(Clone, Copy, PartialEq, Eq, strum::VariantArray)]
enum Family {
    Plain,
    End,
    Read,
    Write,
    Ai,
    Person,
    Check,
    Caution,
    Path,
    Loop,
}

impl Family {
    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Calculate | Kind::Break | Kind::Continue => Self::Plain,
            Kind::Start | Kind::Return => Self::End,
            Kind::Read => Self::Read,
            Kind::Write => Self::Write,
            Kind::Ask | Kind::Agent => Self::Ai,
            Kind::Person | Kind::Approve => Self::Person,
            Kind::Check => Self::Check,
            Kind::Trust | Kind::Except => Self::Caution,
            Kind::Branch | Kind::If | Kind::ElseIf | Kind::Otherwise => Self::Path,
            Kind::Loop => Self::Loop,
        }
    }

    /// The class in SVG and Mermaid, and the colours of the title, the border and the background.
    fn appearance(self) -> [&'static str; 4] {
        match self {
            Self::Plain => ["plain", "#5b6678", "#d5dae3", "#ffffff"],
            Self::End => ["finish", "#1e293b", "#64748b", "#eef1f6"],
            Self::Read => ["read", "#1d5fd1", "#9dbdf2", "#f1f6ff"],
            Self::Write => ["write", "#c2271d", "#dc4a3d", "#fff3f1"],
            Self::Ai => ["ai", "#7434d6", "#c3a6f2", "#f8f3ff"],
            Self::Person => ["person", "#0b7566", "#7ccbbd", "#edfaf7"],
            Self::Check => ["check", "#3f7310", "#abcf86", "#f5fbec"],
            Self::Caution => ["caution", "#9a5407", "#ebbd72", "#fff8ea"],
            Self::Path => ["path", "#475569", "#b6bfcd", "#f4f6f9"],
            Self::Loop => ["loop", "#475569", "#b6bfcd", "#eef1f6"],
        }
    }
}

/// A write is marked in words, and not by its colour alone.
fn title(node: &Node) -> &'static str {
    if node.kind == Kind::Write { "Write · may change data" } else { node.kind.title() }
}

/// The small print of a box.
fn details(node: &Node) -> impl Iterator<Item = String> {
    let result = node.step.as_ref().and_then(|step| step.result.as_ref()).map(|name| format!("→ {name}"));
    node.details.iter().cloned().chain(result)
}

/// The label of the arrow that bypasses a box's paths.
fn straight_label(node: &Node) -> &'static str {
    if node.kind == Kind::Branch { "otherwise" } else { "if it works" }
}

fn lines_in_words(node: &Node) -> String {
    if node.line == node.end_line { node.line.to_string() } else { format!("{}–{}", node.line, node.end_line) }
}

/// Text for HTML or XML, which has no way to write U+FFFE and U+FFFF.
fn markup(text: &str) -> String {
    let text = lsc_vm::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    html_escape::encode_quoted_attribute(&text).into_owned()
}
