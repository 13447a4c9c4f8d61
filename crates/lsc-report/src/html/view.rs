//! Any result as one page: a dry run's unsent writes, the result beside its exact JSON, and the log.
//!
//! Every text goes through [`View::text`], and the tabs need no script.

use html_escape::{encode_double_quoted_attribute, encode_text};
use lsc_stdlib::{Data, Deliverable, HighlightStyle, JsonText, Money, hidden};

use super::{STYLE, document};
use crate::table::{Cell, FooterCell, Table, scalar_text};
use crate::view::{NO_RESULT, is_container, log_line, readable};
use crate::{ExportError, Finished, chart, writes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Medium {
    Screen,
    /// For print. The view has no tabs, and so no JSON.
    Paper,
}

/// Text up to this long is not wrapped, so that a date or an id stays in one piece.
const SHORT_TEXT: usize = 24;

struct View {
    medium: Medium,
    html: String,
}

pub(crate) fn view(run: &Finished<'_>, medium: Medium) -> Result<String, ExportError> {
    let mut view = View { medium, html: String::new() };
    view.element("h1", "", run.name());
    if run.dry_run {
        view.unsent_writes(run);
    }
    if medium == Medium::Screen {
        view.html += "<div class=\"tabs\">\n\
            <input type=\"radio\" name=\"tab\" id=\"readable\" checked><label for=\"readable\">Result</label>\n\
            <input type=\"radio\" name=\"tab\" id=\"exact\"><label for=\"exact\">JSON</label>\n\
            <section class=\"readable\">\n";
        view.result(run)?;
        view.html += "</section>\n<section class=\"exact\">";
        view.element("pre", "", &run.json());
        view.html += "</section>\n</div>\n";
    } else {
        view.result(run)?;
    }
    if !run.history.log.is_empty() {
        view.html += "<h2>Log</h2>\n<ol class=\"log\">\n";
        run.history.log.iter().for_each(|line| view.element("li", "text", &log_line(line)));
        view.html += "</ol>\n";
    }
    let css = format!("{STYLE}{}", include_str!("view.css"));
    Ok(document(run.name(), &css, ["", ""], &view.html))
}

impl View {
    fn unsent_writes(&mut self, run: &Finished<'_>) {
        self.html += "<section class=\"writes\">\n";
        self.element("h2", "", &writes::writes_headline(&run.history.writes, true));
        for (number, write) in (1..).zip(&run.history.writes) {
            self.element("h3", "", &format!("{number}. {}", writes::title(write)));
            self.json(&write.arguments);
            writes::write_remarks(write, true).for_each(|problem| self.element("p", "problem", &problem));
        }
        self.html += "</section>\n";
    }

    fn result(&mut self, run: &Finished<'_>) -> Result<(), ExportError> {
        if let Some(page) = run.own_page()? {
            // The page goes in a frame, so that its CSS cannot hide the writes above it.
            let page = page.to_html(run.name());
            let page = encode_double_quoted_attribute(&page);
            self.html += &format!("<iframe sandbox title=\"The result\" srcdoc=\"{page}\"></iframe>\n");
            return Ok(());
        }
        let Some(value) = readable(&run.result.value) else {
            self.json(&run.result.value);
            return Ok(());
        };
        let tables = Table::laid_out(run.result, &value);
        match &value {
            Data::None => self.element("p", "none", NO_RESULT),
            _ if tables.is_empty() => self.value(&value, &run.result.money, 0),
            _ => {}
        }
        for table in &tables {
            self.html.extend(table.chart.map(|_| "<div class=\"charted\">\n"));
            if value.as_items().is_none() {
                self.element("h2", "", table.heading());
            }
            self.html.extend(table.chart.map(|chart| format!("<figure>{}</figure></div>\n", chart::svg(table, chart))));
            self.table(table, 0);
        }
        Ok(())
    }

    fn json(&mut self, json: &JsonText) {
        match readable(json) {
            Some(value) => self.value(&Deliverable::without_layouts(value), &Money::None, 0),
            None => self.element("pre", "", json.as_str()),
        }
    }

    fn value(&mut self, value: &Data, money: &Money, depth: usize) {
        match value {
            Data::None => self.element("div", "none", "None"),
            Data::Bool(_) | Data::Number(_) | Data::Text(_) => self.element("div", "text", &scalar_text(value, money)),
            _ if !is_container(value) => self.element("div", "none", "(empty)"),
            _ if depth >= Deliverable::READABLE_DEPTH => self.element("div", "text", &value.to_string()),
            Data::List(items) | Data::Tuple(items) => match Table::if_alike(items, money) {
                Some(table) => self.table(&table, depth),
                None => {
                    self.html += "<ul>\n";
                    for (position, item) in items.iter().enumerate() {
                        self.html += "<li>";
                        self.value(item, money.at(position), depth + 1);
                        self.html += "</li>\n";
                    }
                    self.html += "</ul>\n";
                }
            },
            // A table inside another cannot break across pages as well as one under a heading.
            Data::Dict(_) => {
                let mut is_open = false;
                for (position, (label, field)) in value.fields().enumerate() {
                    let is_section = depth == 0 && is_container(field);
                    if is_open == is_section {
                        self.html += if is_open { "</table>\n" } else { "<table>\n" };
                        is_open = !is_open;
                    }
                    self.html += if is_section { "<h2>" } else { "<tr><th>" };
                    self.text(label);
                    self.html += if is_section { "</h2>\n" } else { "</th><td>" };
                    self.value(field, money.at(position), depth + 1);
                    self.html += if is_section { "<br>\n" } else { "</td></tr>\n" };
                }
                self.html += if is_open { "</table>\n" } else { "" };
            }
        }
    }

    fn table(&mut self, table: &Table<'_>, depth: usize) {
        if table.size() == 0 {
            return self.element("p", "none", "(no rows)");
        }
        let number_class = |is_number| if is_number { "number" } else { "" };
        self.html += "<table>\n<thead><tr>";
        for (column, is_numeric) in table.columns.iter().zip(table.numeric_columns()) {
            self.element("th", number_class(is_numeric), &column.name);
        }
        self.html += "</tr></thead>\n<tbody>\n";
        for row in table.rows() {
            self.html += "<tr>";
            for (column, cell) in row.into_iter().enumerate() {
                self.cell(table, column, cell, depth);
            }
            self.html += "</tr>\n";
        }
        self.html += "</tbody>\n";
        if let Some(totals) = table.totals() {
            self.html += "<tfoot><tr>";
            totals.iter().for_each(|foot| {
                self.element("td", number_class(matches!(foot, FooterCell::Total(..))), &foot.shown())
            });
            self.html += "</tr></tfoot>\n";
        }
        self.html += "</table>\n";
    }

    fn cell(&mut self, table: &Table<'_>, column: usize, cell: Cell<'_>, depth: usize) {
        if is_container(cell.value) {
            self.html += "<td>";
            self.value(cell.value, cell.money, depth + 2);
            self.html += "</td>";
            return;
        }
        let text = table.shown(column, cell);
        let kind = match cell.value {
            Data::Number(_) => "number",
            _ if text.chars().nth(SHORT_TEXT).is_none() => "short",
            _ => "text",
        };
        let met: Vec<_> = table.highlights_of(column).filter(|rule| cell.meets(&rule.test)).collect();
        let colour = met.iter().find_map(|rule| match rule.style {
            HighlightStyle::Red => Some(" red"),
            HighlightStyle::Amber => Some(" amber"),
            HighlightStyle::Green => Some(" green"),
            HighlightStyle::Bold => None,
        });
        let bold = if met.iter().any(|rule| rule.style == HighlightStyle::Bold) { " bold" } else { "" };
        self.element("td", &format!("{kind}{}{bold}", colour.unwrap_or_default()), &text);
    }

    fn element(&mut self, name: &str, class: &str, text: &str) {
        self.html += &if class.is_empty() { format!("<{name}>") } else { format!("<{name} class=\"{class}\">") };
        self.text(text);
        self.html.extend(["</", name, ">"]);
    }

    fn text(&mut self, text: &str) {
        self.html += &encode_text(&if self.medium == Medium::Screen { hidden::marked(text) } else { text.into() });
    }
}
