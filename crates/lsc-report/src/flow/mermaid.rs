//! The flow as a Mermaid chart, for a README or a pull request.

use lsc_check::flow::{Kind, Node};
use lsc_vm::printable;
use strum::VariantArray;

use super::wrap::{DETAIL_LINES, cells, subject_lines, wrap};
use super::{Family, Picture, details, straight_label, title};

/// Mermaid breaks a longer line again.
const LINE_CELLS: usize = 26;

/// An arrow that has left a box and not yet found the next: the box, and the arrow's label.
type OpenArrow = (String, Option<&'static str>);

#[derive(Default)]
struct Chart {
    boxes: String,
    /// Arrows are written after all boxes, since Mermaid puts a box in the subgraph that first names it.
    arrows: String,
    /// For each loop that is open: its `continue`s and its `break`s so far.
    loops: Vec<[Vec<OpenArrow>; 2]>,
}

pub(super) fn draw(picture: &Picture<'_>) -> String {
    let mut chart = Chart::default();
    chart.sequence(picture, &picture.flow.boxes, Vec::new());
    let captions = picture.captions().into_iter().map(|caption| format!("    %% {}\n", escaped(&caption)));
    let classes = Family::VARIANTS.iter().map(|family| family.appearance()).map(|[class, _, border, ground]| {
        format!("    classDef {class} fill:{ground},stroke:{border},color:#17202e\n")
    });
    let faded = picture.flow.all().filter(|node| picture.is_faded(node));
    let faded = faded.map(|node| format!("    style b{} opacity:0.45,color:#8590a2,stroke-dasharray:4 3\n", node.id));
    let (captions, faded) = (String::from_iter(captions), String::from_iter(faded));
    format!("flowchart TD\n{captions}{}{}{}{faded}", chart.boxes, chart.arrows, String::from_iter(classes))
}

impl Chart {
    fn sequence(&mut self, picture: &Picture<'_>, nodes: &[Node], before: Vec<OpenArrow>) -> Vec<OpenArrow> {
        nodes.iter().fold(before, |before, node| self.node(picture, node, before))
    }

    fn node(&mut self, picture: &Picture<'_>, node: &Node, before: Vec<OpenArrow>) -> Vec<OpenArrow> {
        let name = format!("b{}", node.id);
        if node.kind == Kind::Loop {
            self.boxes += &format!("    subgraph {name}_loop [\" \"]\n");
            self.loops.push(Default::default());
        }
        self.boxes += &format!("    {name}{}:::{}\n", shape(picture, node), Family::of(node.kind).appearance()[0]);
        self.connect(before, &name);
        let from_here = |label| vec![(name.clone(), label)];
        let mut after = self.sequence(picture, &node.body, from_here(None));
        match (node.kind, self.loops.last_mut()) {
            (Kind::Loop, _) => after = self.close_loop(&name, after),
            (Kind::Continue, Some([continues, _])) => continues.append(&mut after),
            (Kind::Break, Some([_, breaks])) => breaks.append(&mut after),
            (Kind::Return, _) => after.clear(),
            _ if node.paths.is_empty() => {}
            _ => {
                after = if node.has_straight_path() { from_here(Some(straight_label(node))) } else { Vec::new() };
                node.paths.iter().for_each(|path| after.extend(self.node(picture, path, from_here(None))));
            }
        }
        after
    }

    /// A loop is left at its foot, so that Mermaid puts what follows below it.
    fn close_loop(&mut self, name: &str, ends: Vec<OpenArrow>) -> Vec<OpenArrow> {
        let ([continues, breaks], foot) = (self.loops.pop().unwrap_or_default(), format!("{name}_end"));
        self.boxes += &format!("    {foot}((\" \")):::loop\n    end\n");
        self.boxes += &format!("    style {name}_loop fill:#f4f6f9,stroke:#b6bfcd,stroke-dasharray:5 4\n");
        self.connect([ends, continues].concat(), &foot);
        self.arrows += &format!("    {foot} -.->|next| {name}\n");
        [vec![(foot, None)], breaks].concat()
    }

    fn connect(&mut self, from: Vec<OpenArrow>, to: &str) {
        for (from, label) in from {
            let label = label.map(|label| format!("|{label}|")).unwrap_or_default();
            self.arrows += &format!("    {from} -->{label} {to}\n");
        }
    }
}

fn shape(picture: &Picture<'_>, node: &Node) -> String {
    let mut lines = wrap(&node.subject, LINE_CELLS, subject_lines(node), cells);
    lines.extend(details(node).flat_map(|detail| wrap(&detail, LINE_CELLS, DETAIL_LINES + 1, cells)));
    if let Some(mark) = picture.mark(node) {
        lines.extend(mark.error.iter().flat_map(|error| wrap(error, LINE_CELLS, 4, cells)));
        lines.extend(mark.labels(node).map(|(_, label)| label));
    }
    let text = String::from_iter(lines.iter().map(|line| format!("<br>{}", escaped(line))));
    let text = format!("\"<b>{}</b>{text}\"", title(node));
    match Family::of(node.kind) {
        _ if node.kind == Kind::Branch => "{\" \"}".to_owned(),
        Family::End => format!("([{text}])"),
        Family::Write => format!("[[{text}]]"),
        _ => format!("({text})"),
    }
}

/// Mermaid gives a meaning to much punctuation even between quotes: markup, icons, formulas and directives.
fn escaped(text: &str) -> String {
    let (mut escaped, mut is_in_word) = (String::new(), false);
    for character in printable(text).chars() {
        match character {
            // Mermaid looks for `$$` and `:fa-` after decoding, so an invisible joiner follows `$` and `:`.
            '$' => escaped += "#36;#8288;",
            ':' if text.contains(":fa-") => escaped += "#58;#8288;",
            '_' if is_in_word => escaped.push(character),
            _ if character.is_ascii_punctuation() && !".,()?-".contains(character) => {
                escaped += &format!("#{};", u32::from(character));
            }
            _ => escaped.push(character),
        }
        is_in_word = character.is_alphanumeric() || is_in_word && character == '_';
    }
    escaped
}
