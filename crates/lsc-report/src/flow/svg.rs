//! The picture as SVG: a file of its own, or a part of the page.

use strum::VariantArray;

use super::card::Font;
use super::layout::Layout;
use super::wrap::wrap;
use super::{Family, Picture, markup};

const MARGIN: i64 = 24;
const CAPTION_LINE: i64 = 20;
const NARROWEST_FILE: i64 = 480;

pub(super) fn file(picture: &Picture<'_>) -> String {
    let drawn = Layout { picture, linked: false }.sequence(&picture.flow.boxes);
    let room = (drawn.left + drawn.right).max(NARROWEST_FILE);
    let captions = picture.captions();
    let texts = [("prose name", picture.script)].into_iter().chain(captions.iter().map(|it| ("prose", it.as_str())));
    let (mut body, mut y) = (String::new(), MARGIN - 6);
    for (class, text) in texts {
        // The name is bold, and so a tenth wider than it measures.
        for line in wrap(text, room as usize * 9, 3, |character| Font::Prose.measure(character)) {
            y += CAPTION_LINE;
            body += &format!("<text class=\"{class}\" x=\"{MARGIN}\" y=\"{y}\">{}</text>\n", markup(&line));
        }
    }
    let (axis, top) = (MARGIN + drawn.left + (room - drawn.left - drawn.right) / 2, y + MARGIN);
    let (width, height) = (room + 2 * MARGIN, top + drawn.height + MARGIN);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" class="flow" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<title>{}</title>
<style>
{}</style>
<rect width="100%" height="100%" fill="#ffffff"/>
{body}<g transform="translate({axis} {top})">
{}</g>
</svg>
"##,
        markup(picture.script),
        style(),
        drawn.svg
    )
}

/// The SVG, and its width.
pub(super) fn in_page(picture: &Picture<'_>) -> (String, i64) {
    let drawn = Layout { picture, linked: true }.sequence(&picture.flow.boxes);
    let (x, width, height) = (-drawn.left - MARGIN, drawn.left + drawn.right + 2 * MARGIN, drawn.height + 2 * MARGIN);
    (format!("<svg class=\"flow\" viewBox=\"{x} -{MARGIN} {width} {height}\">\n{}</svg>", drawn.svg), width)
}

/// The style sheet. It has no CSS variables, which many SVG viewers do not support.
pub(super) fn style() -> String {
    let families = Family::VARIANTS.iter().map(|family| family.appearance()).map(|[class, ink, border, ground]| {
        format!(
            ".{class} .card {{ fill: {ground}; stroke: {border} }} .{class} .title {{ fill: {ink} }} .{class} .icon {{ stroke: {ink} }}\n"
        )
    });
    include_str!("boxes.css").to_owned() + &String::from_iter(families)
}
