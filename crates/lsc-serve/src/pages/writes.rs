//! A run's writes, a table for each tool.

use std::collections::BTreeMap;

use lsc_report::review::Node;
use lsc_vm::{Data, Deliverable, Write};
use maud::{Markup, html};

use super::value::{Shown, data};

/// `remarks` says what became of a write, or would. `download` is the address of [`csv`] for the same writes.
pub(super) fn tables(writes: &[Write], download: Option<&str>, remarks: impl Fn(&Write) -> Vec<String>) -> Markup {
    let remark = |write: &&Write| html! { @for remark in remarks(write) { p.wrong.text { (remark) } } };
    html! {
        @for group in by_tool(writes) {
            @let arguments: Vec<Data> = group.iter().map(|write| arguments_of(write)).collect();
            @let nodes: Vec<Node<'_>> = arguments.iter().map(|it| Node::of(it, &BTreeMap::new())).collect();
            h3 { code { (group[0].connector) "." (group[0].tool) } @if let Some(trouble) = trouble(group[0]) { " " span.badge.bad { (trouble) } } }
            (Shown { download, ..Shown::default() }.entries(&nodes.iter().collect::<Vec<_>>(), &group.iter().map(remark).collect::<Vec<_>>()))
        }
    }
}

/// A row for each write, in their order.
pub(super) fn csv(
    writes: &[Write],
    remarks: impl Fn(&Write) -> Vec<String>,
) -> Result<Vec<u8>, lsc_report::ExportError> {
    let row = |write: &Write| {
        let (tool, arguments) = (format!("{}.{}", write.connector, write.tool), arguments_of(write));
        let about = [("The tool", Data::Text(tool)), ("Was sent", Data::Bool(write.sent))];
        let fields = about.into_iter().chain(arguments.fields().map(|(name, value)| (name, value.clone())));
        Data::record(fields.chain([("The remarks", Data::Text(remarks(write).join(" ")))]))
    };
    Node::of(&Data::List(writes.iter().map(row).collect()), &BTreeMap::new()).to_csv()
}

fn trouble(write: &Write) -> Option<&'static str> {
    match write {
        Write { unknown: true, .. } => Some("outcome unknown"),
        Write { refused: Some(_), .. } => Some("refused"),
        Write { error: Some(_), .. } => Some("not made"),
        _ => None,
    }
}

fn arguments_of(write: &Write) -> Data {
    Deliverable::without_layouts(data(Some(&write.arguments)))
}

/// In the order of each tool's first write. Those in trouble stand apart, so that they are in no total of the others.
fn by_tool(writes: &[Write]) -> Vec<Vec<&Write>> {
    let is_alike = |a: &Write, b: &Write| (&a.connector, &a.tool, trouble(a)) == (&b.connector, &b.tool, trouble(b));
    let mut groups: Vec<Vec<&Write>> = Vec::new();
    for write in writes {
        match groups.iter_mut().find(|group| is_alike(group[0], write)) {
            Some(group) => group.push(write),
            None => groups.push(vec![write]),
        }
    }
    groups
}
