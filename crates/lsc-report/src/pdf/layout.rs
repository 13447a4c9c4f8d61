//! Lays a page out, mends what the PDF engine would leave out in silence, and prints it.
//!
//! Text or a picture that would still be lost is an error.

use std::collections::{BTreeMap, HashMap};

use fulgur::gcpm::{GcpmContext, page_settings, parser, running};
use fulgur::pagination_layout::{self, Fragment};
use fulgur::paragraph::{LineItem, ShapedLine};
use fulgur::units::F32Units;
use fulgur::{Engine, LayoutOutput, Margin, PageSize};
use scraper::Html;

use super::adapt::Adapted;
use super::inline::{self, InlineBox};
use super::{cannot_lay_out, dom};
use crate::ExportError;

// All lengths are in points.
const MARGIN: f32 = 51.0;
/// The most that PDF allows.
const WIDEST: f32 = 14_400.0;
/// The engine stops there.
const MOST_PAGES: u32 = 10_000;

struct Layout {
    output: LayoutOutput,
    /// What the page's `@page` rules say.
    rules: GcpmContext,
    paper: PageSize,
    margin: Margin,
}

pub(super) fn print(
    Adapted { mut page, assets, uses_installed_fonts }: Adapted,
    subject: Option<String>,
) -> Result<Vec<u8>, ExportError> {
    let fonts = assets.fonts.clone();
    // With no base path, the engine opens no file.
    let engine = Engine::builder()
        .margin(Margin::uniform(MARGIN))
        .assets(assets)
        .system_fonts(uses_installed_fonts)
        .producer("lsc");
    let engine = subject.into_iter().fold(engine, |engine, subject| engine.description(subject)).build();
    let mut layout = Layout::of(&page, &engine)?;
    if let Some(rule) = layout.wider_paper()? {
        let css = dom::text_of(&page, "style") + &rule;
        dom::named(&page, "style").into_iter().for_each(|id| dom::set_text(&mut page, id, &css));
        layout = Layout::of(&page, &engine)?;
    }
    if layout.loses_something() {
        inline::keep_whole(&mut page, &layout.inline_boxes());
        layout = Layout::of(&page, &engine)?;
        if layout.loses_something() {
            return Err(cannot_lay_out("a part that cannot be split is taller than the paper, and would be cut off"));
        }
    }
    let Layout { output, rules, .. } = &layout;
    let title =
        dom::named(&page, "title").first().and_then(|id| dom::element(&page, *id)).map(|title| title.text().collect());
    let (running, strings, links) = (running::RunningElementStore::new(), HashMap::new(), BTreeMap::new());
    let (config, geometry, drawables, settings) =
        (engine.config(), &output.geometry, &output.drawables, Default::default());
    // Otherwise the engine would list the installed fonts again for every page.
    let looks_up_fonts_for_margins = false;
    fulgur::render::render_v2(
        config,
        geometry,
        drawables,
        rules,
        &running,
        &fonts,
        looks_up_fonts_for_margins,
        &strings,
        title,
        settings,
        None,
        &links,
    )
    .map_err(cannot_lay_out)
}

impl Layout {
    fn of(page: &Html, engine: &Engine) -> Result<Self, ExportError> {
        let mut output = engine.layout(&page.html()).map_err(cannot_lay_out)?;
        if pagination_layout::implied_page_count(&output.geometry) >= MOST_PAGES {
            return Err(cannot_lay_out(format!("it would have {MOST_PAGES} pages or more")));
        }
        for (id, paragraph) in output.drawables.paragraphs.iter() {
            if let Some(place) = output.geometry.get_mut(id).filter(|place| place.is_split()) {
                share_out(&paragraph.lines, &mut place.fragments);
            }
        }
        let rules = parser::parse_gcpm(&dom::text_of(page, "style"));
        let (paper, margin, is_landscape) =
            page_settings::resolve_page_settings(&rules.page_settings, 1, 0, engine.config(), false);
        Ok(Self { output, rules, paper: if is_landscape { paper.landscape() } else { paper }, margin })
    }

    fn fragments(&self, id: usize) -> &[Fragment] {
        self.output.geometry.get(&id).map_or(&[], |place| &place.fragments)
    }

    /// The rule for paper that holds the text which would run off the edge. A printer scales such a page down.
    fn wider_paper(&self) -> Result<Option<String>, ExportError> {
        let right_edges = self.output.drawables.paragraphs.iter().filter_map(|(id, paragraph)| {
            Some(
                self.fragments(*id).first()?.x.in_pt().to_f32()
                    + paragraph.lines.iter().map(line_end).fold(0.0, f32::max),
            )
        });
        let needed = self.margin.left + right_edges.fold(0.0, f32::max);
        if needed <= self.paper.width - self.margin.right / 2.0 {
            return Ok(None);
        }
        let (long, short) = (self.paper.width.max(self.paper.height), self.paper.width.min(self.paper.height));
        match (needed + self.margin.right + MARGIN / 2.0).max(long) {
            width @ ..=WIDEST => Ok(Some(format!("@page {{ size: {width}pt {}pt; }}", width * short / long))),
            _ => Err(cannot_lay_out("it is more than five metres wide")),
        }
    }

    fn loses_something(&self) -> bool {
        let foot = self.paper.height - self.margin.top;
        self.output.drawables.paragraphs.iter().filter(|(_, paragraph)| paragraph.visible).any(|(id, paragraph)| {
            let (height, mut boxes) = (height(&paragraph.lines), boxes(&paragraph.lines));
            match self.fragments(*id) {
                [] => boxes.next().is_some(),
                [only] => {
                    let is_on_page = |id| self.fragments(id).iter().any(|part| part.page_index == only.page_index);
                    only.y.in_pt().to_f32() + height > foot || !boxes.all(|(id, _)| is_on_page(id))
                }
                _ => boxes.next().is_some() && self.output.geometry.get(id).is_some_and(|place| place.is_split()),
            }
        })
    }

    fn inline_boxes(&self) -> HashMap<usize, InlineBox> {
        let paragraphs = self.output.drawables.paragraphs.values();
        paragraphs
            .flat_map(|paragraph| {
                let is_in_tall_paragraph = height(&paragraph.lines) > self.paper.height / 3.0;
                boxes(&paragraph.lines)
                    .map(move |(id, starts_line)| (id, InlineBox { starts_line, is_in_tall_paragraph }))
            })
            .collect()
    }
}

/// The engine cuts a paragraph by rounded heights and draws it by exact ones, which loses a line at each break. This
/// makes each part exactly as tall as its lines.
fn share_out(mut lines: &[ShapedLine], parts: &mut [Fragment]) {
    let last = parts.len() - 1;
    for (position, part) in parts.iter_mut().enumerate() {
        let mut room = part.height.in_pt().to_f32();
        let fitting = lines.iter().take_while(|line| {
            room -= line.height.to_f32();
            position == last || room > -line.height.to_f32() / 2.0
        });
        let (taken, rest) = lines.split_at(fitting.count());
        // A hair more, so that no error in adding up drops the last line.
        part.height = (height(taken) + 0.02).as_pt().in_px();
        lines = rest;
    }
}

fn height(lines: &[ShapedLine]) -> f32 {
    lines.iter().map(|line| line.height.to_f32()).sum()
}

fn line_end(line: &ShapedLine) -> f32 {
    let end = |item: &LineItem| match item {
        LineItem::Text(run) => {
            let width: f32 = run.glyphs.iter().map(|glyph| glyph.x_advance).sum();
            run.x_offset.to_f32() + width * run.font_size.to_f32()
        }
        LineItem::InlineBox(inline) => inline.x_offset.to_f32() + inline.width.to_f32(),
        LineItem::Image(_) => 0.0,
    };
    line.items.iter().map(end).fold(0.0, f32::max)
}

/// The engine's number for each picture and inline block, and whether it starts its line.
fn boxes(lines: &[ShapedLine]) -> impl Iterator<Item = (usize, bool)> {
    lines.iter().flat_map(|line| line.items.iter().enumerate()).filter_map(|(position, item)| match item {
        LineItem::InlineBox(inline) if inline.visible && inline.width.to_f32() * inline.height.to_f32() > 0.0 => {
            Some((inline.node_id?, position == 0))
        }
        _ => None,
    })
}
