//! Clean CSS, changed so that the PDF engine does with it what a browser does when it prints.

use cssparser::{Parser, Token};
use scraper::{ElementRef, Selector};

use crate::html::css::nested;

/// `paper.css` sets these to nothing on each side where a cell has a neighbour.
const SHARED_BORDERS: &str = ";border-top-width:var(--lsc-top,1px);border-left-width:var(--lsc-left,1px)";

/// The name of an element that stands in a table's place. Each selector of tables selects it too.
pub(super) const TABLE_BLOCK: &str = "lsc-table";

/// A style sheet or a list of declarations, of table cells or not. Each list of fonts will end in `fallbacks`.
pub(super) fn for_paper(css: &str, is_of_cells: bool, fallbacks: &str) -> String {
    let mut out = String::new();
    walk(&mut Parser::new(css), is_of_cells, &mut |part| match part {
        Part::Opening(prelude) => out += &opening(prelude),
        Part::Declaration(text, is_of_cells) => out += &declaration(text, is_of_cells, fallbacks),
        Part::Closing => out.push('}'),
    });
    out
}

/// The declarations that put text on the page.
pub(super) fn generated_text(css: &str) -> String {
    let mut text = String::new();
    walk(&mut Parser::new(css), false, &mut |part| {
        if let Part::Declaration(declaration, _) = part
            && ["content", "list-style", "--"].iter().any(|name| declaration.trim_start().starts_with(name))
        {
            text += declaration;
        }
    });
    text
}

/// Whether any rule could make the element's children flex or grid items. In doubt it says yes.
pub(super) fn may_be_flex_or_grid(element: ElementRef<'_>, css: &str) -> bool {
    let selects = |selectors: &str| Selector::parse(selectors).map_or(true, |parsed| parsed.matches(&element));
    let (mut applies, mut is_found) = (Vec::new(), false);
    for css in [element.attr("style").unwrap_or_default(), css] {
        walk(&mut Parser::new(css), false, &mut |part| match part {
            Part::Opening(prelude) => applies.push(selects(prelude)),
            Part::Closing => _ = applies.pop(),
            Part::Declaration(text, _) => is_found |= applies.last() != Some(&false) && is_flex_or_grid(text),
        });
    }
    is_found
}

fn is_flex_or_grid(declaration: &str) -> bool {
    declaration.to_ascii_lowercase().split_once(':').is_some_and(|(name, value)| {
        name.trim() == "display"
            && ["flex", "grid", "contents", "inherit", "var("].iter().any(|word| value.contains(word))
    })
}

enum Part<'a> {
    /// The start of a block, with the selectors or the at-rule before the brace.
    Opening(&'a str),
    /// A declaration, and whether it applies to table cells.
    Declaration(&'a str, bool),
    Closing,
}

/// Cleaning has bounded its depth.
fn walk(input: &mut Parser<'_>, is_of_cells: bool, visit: &mut impl FnMut(Part<'_>)) {
    let mut start = input.position();
    loop {
        let token = input.next_including_whitespace().ok().cloned();
        let text = input.slice_from(start);
        match token {
            None => return visit(Part::Declaration(text, is_of_cells)),
            Some(Token::Semicolon) => visit(Part::Declaration(&text[..text.len() - 1], is_of_cells)),
            Some(Token::CurlyBracketBlock) => {
                let prelude = &text[..text.len() - 1];
                visit(Part::Opening(prelude));
                nested(input, |input| walk(input, selects_cells(prelude), visit));
                visit(Part::Closing);
            }
            Some(_) => continue,
        }
        start = input.position();
    }
}

fn selects_cells(selectors: &str) -> bool {
    let subjects = selectors.split(',').filter_map(|selector| selector.trim().rsplit([' ', '>', '+']).next());
    subjects.filter_map(|subject| subject.split(['.', ':', '[', '#']).next()).any(|name| matches!(name, "td" | "th"))
}

fn opening(prelude: &str) -> String {
    let at_rule = prelude.trim().strip_prefix('@').unwrap_or_default().to_ascii_lowercase();
    if at_rule.starts_with("media") {
        // The engine applies the rules for `screen`, not those for `print`.
        let swapped: Vec<_> = at_rule.split("print").map(|part| part.replace("screen", "print")).collect();
        return format!("@{} {{", swapped.join("screen"));
    }
    match at_rule.split_once('-') {
        Some(("top" | "bottom", side @ ("left" | "center" | "right"))) => {
            format!("{prelude}{{text-align:{side};padding-top:6mm;")
        }
        _ => format!("{}{{", with_table_blocks(&mut Parser::new(prelude))),
    }
}

fn with_table_blocks(selectors: &mut Parser<'_>) -> String {
    let (mut out, mut start) = (String::new(), selectors.position());
    while let Ok(token) = selectors.next_including_whitespace().cloned() {
        let text = selectors.slice_from(start);
        match token {
            Token::Ident(name) if name.eq_ignore_ascii_case("table") && !out.ends_with(['.', ':']) => {
                out += &format!(":is(table,{TABLE_BLOCK})");
            }
            Token::Function(_) => {
                out += &format!("{text}{})", nested(selectors, with_table_blocks).unwrap_or_default())
            }
            Token::SquareBracketBlock | Token::ParenthesisBlock => {
                nested(selectors, |inside| while inside.next().is_ok() {});
                out += selectors.slice_from(start);
            }
            _ => out += text,
        }
        start = selectors.position();
    }
    out
}

fn declaration(text: &str, is_of_cells: bool, fallbacks: &str) -> String {
    let Some((name, value)) = text.split_once(':') else {
        return if text.trim().is_empty() { String::new() } else { format!("{text};") };
    };
    let (value, priority) = value.split_at(value.rfind("!important").unwrap_or(value.len()));
    match name.trim().to_ascii_lowercase().as_str() {
        "font" | "font-family" if !["inherit", "initial", "unset", "revert"].contains(&value.trim()) => {
            format!("{name}:{value}, {fallbacks}{priority};")
        }
        // The engine does not collapse borders, and would draw each line between two cells twice.
        "border" if is_of_cells => format!("{text}{SHARED_BORDERS};"),
        // The engine draws all four borders in the colour of the top border.
        "border-bottom"
        | "border-left"
        | "border-right"
        | "border-bottom-color"
        | "border-left-color"
        | "border-right-color" => {
            format!("{text};border-top-color:{};", colour_of(value))
        }
        // As in a browser, such an element stays where it is.
        "position" if value.contains("running") => String::new(),
        _ => format!("{text};"),
    }
}

/// The colour in a border's value: all but the width and the style. The engine skips a border that has no colour.
fn colour_of(border: &str) -> String {
    const KEYWORDS: &str = "none hidden dotted dashed solid double groove ridge inset outset thin medium thick inherit";
    let mut is_in_function = false;
    let is_colour = |word: &&str| {
        let was_in_function = is_in_function;
        is_in_function = (is_in_function || word.contains('(')) && !word.ends_with(')');
        let is_width = word.starts_with(|sign: char| sign.is_ascii_digit() || sign == '.');
        was_in_function || !is_width && !KEYWORDS.split(' ').any(|keyword| keyword == *word)
    };
    border.split_whitespace().filter(is_colour).collect::<Vec<_>>().join(" ")
}
