//! A value in full. Like records are a table with totals, and nested ones are stacked. No number is ever broken.

use lsc_report::review::{Entries, Node, TotalsRow, figure};
use lsc_vm::wording::grouped;
use lsc_vm::{Data, JsonText, hidden};
use maud::{Markup, html};

use super::documents::Documents;
use super::edits::Boxes;

/// A list with fewer entries is taken in at a glance, and gets no search.
const FEW_ENTRIES: usize = 8;
/// A text up to this long stays on one line, so that a date or a document's number stays in one piece.
const SHORT_TEXT: usize = 20;

#[derive(Clone, Copy, Default)]
pub(super) struct Shown<'a> {
    /// If its texts can be edited.
    pub(super) boxes: Option<&'a Boxes<'a>>,
    /// The address of its CSV.
    pub(super) download: Option<&'a str>,
    pub(super) documents: Option<&'a Documents<'a>>,
}

impl Shown<'_> {
    /// The value as a block of the page.
    pub(super) fn block(self, value: &Node<'_>) -> Markup {
        match value {
            Node::List(items) if value.is_nested() => self.entries(&items.iter().collect::<Vec<_>>(), &[]),
            _ => html! {
                div.card.value { (self.value("The text", value)) }
                @if has_list(value) { div.toolbar { (self.download_link()) } }
            },
        }
    }

    /// A list as a block of the page, with a count, a search and the download. `remarks` go with the items in turn.
    pub(super) fn entries(self, items: &[&Node<'_>], remarks: &[Markup]) -> Markup {
        let count = items.len();
        html! {
            div.entries {
                @if count > 1 {
                    div.toolbar {
                        b { (grouped(count)) " entries" }
                        (self.download_link())
                        @if self.boxes.is_some() { span.quiet { "You can edit any text." } }
                        // Only the page's script can search, so that is what shows it.
                        @if count >= FEW_ENTRIES { input.search type="search" placeholder="Search" aria-label="Search the entries" hidden; }
                        span.found role="status" {}
                    }
                }
                @match Entries::of(items.iter().copied()) {
                    Some(entries) => (self.table(&entries, remarks, true)),
                    None => {
                        @let totals = Entries::totals_across(items);
                        @if !totals.is_empty() {
                            dl.card.record.totals { @for (label, sum) in totals { div { dt { (label) } dd.number { (sum) } } } }
                        }
                        ol.cards.stack.long[count >= FEW_ENTRIES] {
                            @for (position, item) in items.iter().enumerate() {
                                @let label = format!("Entry {} of {}", grouped(position + 1), grouped(count));
                                li.card.value.entry {
                                    @if count > 1 { p.count { (label) } }
                                    (self.value(&label, item))
                                    @if let Some(remark) = remarks.get(position) { (remark) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    fn download_link(self) -> Markup {
        html! { @if let Some(address) = self.download { a href=(address) { "Download as CSV" } } }
    }

    /// The value within a line or a cell. `name` is its field's.
    pub(super) fn value(self, name: &str, value: &Node<'_>) -> Markup {
        match value {
            Node::Record(fields) if value.is_nested() => html! {
                dl.record {
                    @for (name, field) in fields {
                        div.nested[field.is_nested()] { dt { (text(name)) } dd { (self.value(name, field)) } }
                    }
                }
            },
            Node::List(items) if value.is_nested() => match Entries::of(items) {
                Some(entries) => self.table(&entries, &[], false),
                None => html! { ol.items { @for item in items { li { (self.value(name, item)) } } } },
            },
            Node::Text { text: words, position } => match self.boxes {
                Some(boxes) => boxes.around(words, *position, name),
                None => text(words),
            },
            Node::Number(number, currency) => html! { span.number { (figure(name, *number, *currency)) } },
            Node::Document(document) => html! {
                span title={ "SHA-256 " (document.sha256) } {
                    (self.documents.and_then(|documents| documents.link(document)).unwrap_or_else(|| text(&document.name)))
                }
            },
            Node::Bool(yes) => html! { (if *yes { "Yes" } else { "No" }) },
            Node::None => html! { span.quiet { "None" } },
            Node::List(_) | Node::Record(_) => html! { span.quiet { "Empty" } },
        }
    }

    /// `is_whole` says that it is the whole list, not one within an entry.
    fn table(self, entries: &Entries<'_>, remarks: &[Markup], is_whole: bool) -> Markup {
        let (columns, has_remarks) = (&entries.columns, remarks.iter().any(|remark| !remark.0.is_empty()));
        let cell = |row: usize, at: usize, cell: Option<&Node<'_>>| match cell {
            Some(Node::Number(number, currency)) => html! { span.number { (entries.figure(at, *number, *currency)) } },
            Some(cell) => self.value(&format!("{}, row {}", columns[at].name, row + 1), cell),
            None => html! {},
        };
        html! {
            div.sheet tabindex="0" role="group" aria-label="A table" {
                table.records.wide[columns.len() > 2] {
                    thead { tr {
                        th.position scope="col" { "#" }
                        @for column in columns { th.figures[column.is_numeric] scope="col" { (text(&column.name)) } }
                        @if has_remarks { th scope="col" { "Remark" } }
                    } }
                    tbody {
                        @for (row, cells) in entries.rows.iter().enumerate() {
                            tr.entry[is_whole] {
                                th.position scope="row" { (row + 1) }
                                @for (at, column) in columns.iter().enumerate() {
                                    td.figures[column.is_numeric] data-label=(column.name) { (cell(row, at, cells[at])) }
                                }
                                @if has_remarks { td.remark { @if let Some(remark) = remarks.get(row) { (remark) } } }
                            }
                        }
                    }
                    tfoot { @for totals in entries.totals() { (totals_row(entries, &totals, has_remarks)) } }
                }
            }
        }
    }
}

fn totals_row(entries: &Entries<'_>, TotalsRow { label, cells }: &TotalsRow, has_remarks: bool) -> Markup {
    let blank = cells.iter().take_while(|sums| sums.is_empty()).count();
    html! {
        tr {
            th scope="row" colspan=(1 + blank) { (label) }
            @for (column, sums) in entries.columns.iter().zip(cells).skip(blank) {
                td.figures data-label=(column.name) { @if !sums.is_empty() { span { @for sum in sums { div.number { (sum) } } } } }
            }
            @if has_remarks { td {} }
        }
    }
}

fn has_list(value: &Node<'_>) -> bool {
    match value {
        Node::Record(fields) => fields.iter().any(|(_, field)| has_list(field)),
        Node::List(items) => items.len() >= FEW_ENTRIES,
        _ => false,
    }
}

pub(super) fn read_only(value: &Data) -> Markup {
    Shown::default().value("", &Node::of(value, &Default::default()))
}

/// Words from a script, a connector or a model. The marks for hidden characters stand out.
pub(super) fn text(words: &str) -> Markup {
    let is_short = words.chars().nth(SHORT_TEXT).is_none();
    html! {
        span.text.short[is_short] {
            @if hidden::has_any(words) {
                @for (character, needs_mark) in hidden::classified(words) {
                    @if needs_mark { mark title="A hidden character" { (hidden::mark(character)) } } @else { (character) }
                }
            } @else { (words) }
        }
    }
}

pub(super) fn data(json: Option<&JsonText>) -> Data {
    json.map(|json| json.to_data().unwrap_or_else(|_| json.as_str().into())).unwrap_or_default()
}
