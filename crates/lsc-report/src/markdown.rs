//! Data as Markdown, and a script's Markdown as HTML.

use lsc_stdlib::OutputFormat;
use pulldown_cmark::{Options, Parser};

use crate::html::STYLE;
use crate::table::{FooterCell, Table};
use crate::view::{no_result_view, result_view};
use crate::{ExportError, Finished, Form};

/// For a result that is not text: its tables, or else its JSON.
pub(crate) fn write(run: &Finished<'_>) -> Result<String, ExportError> {
    let is_dict = run.result.value.as_str().starts_with('{');
    let section = |table: &Table<'_>| match is_dict {
        true => format!("## {}\n\n{}", escaped(table.heading()), pipe_table(table)),
        false => pipe_table(table),
    };
    // Code that is indented has no fence for a text to close.
    let code = |text: String| text.lines().map(|line| format!("    {line}\n")).collect();
    match run.with_tables(Form::Markdown, |tables| Ok(tables.iter().map(section).collect::<Vec<_>>().join("\n"))) {
        Err(ExportError::NotTables(_)) if run.result.value.as_str() == "null" => Ok(code(no_result_view(run.history))),
        Err(ExportError::NotTables(_)) if run.result.format == OutputFormat::Json => Ok(code(run.json())),
        Err(ExportError::NotTables(_)) => Ok(code(result_view(run.result, None))),
        written => written,
    }
}

/// Not yet clean: Markdown may hold any HTML.
pub(crate) fn to_html(markdown: &str) -> String {
    let mut html = format!("<style>{STYLE}</style>");
    pulldown_cmark::html::push_html(
        &mut html,
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH),
    );
    html
}

fn pipe_table(table: &Table<'_>) -> String {
    if table.size() == 0 {
        return "(no rows)\n".into();
    }
    let mut text = line(table.columns.iter().map(|column| escaped(&column.name)));
    text += &line(table.numeric_columns().into_iter().map(|is_numeric| if is_numeric { "--:" } else { "---" }.into()));
    for row in table.rows() {
        text += &line(row.into_iter().enumerate().map(|(column, cell)| escaped(&table.shown(column, cell))));
    }
    let bold = |foot: FooterCell| {
        if matches!(foot, FooterCell::Blank) { String::new() } else { format!("**{}**", foot.shown()) }
    };
    text + &table.totals().map(|totals| line(totals.into_iter().map(bold))).unwrap_or_default()
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.fold("|".to_owned(), |line, cell| line + " " + &cell + " |") + "\n"
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for sign in text.replace("\r\n", "\n").chars() {
        match sign {
            '\n' | '\r' => out += "<br>",
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' => out.extend(['\\', sign]),
            _ => out.push(sign),
        }
    }
    out
}
