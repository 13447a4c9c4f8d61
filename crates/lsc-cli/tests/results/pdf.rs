//! Each test names the machine's fonts itself, which only Linux allows.

#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::process::Command;

use lopdf::Document;

use crate::{Outcome, Project, literal, returning};

fn run_with_own_fonts(project: &Project, arguments: &[&str]) -> Outcome {
    project.write("fonts.conf", format!("<fontconfig><dir>{}</dir></fontconfig>", project.path("fonts").display()));
    let mut command = project.command(&["run", "--json", "--out", "r.pdf"]);
    command.args(arguments).env("FONTCONFIG_FILE", project.path("fonts.conf")).output().unwrap().into()
}

fn print(project: &Project, has_fonts: bool) -> Outcome {
    if has_fonts {
        project.write("fonts/sans.ttf", dejavu::sans::regular());
    }
    run_with_own_fonts(project, &["a.py"])
}

fn printed(project: &Project, has_fonts: bool) -> Document {
    let outcome = print(project, has_fonts);
    assert_eq!((outcome.exit, outcome.json()["status"].as_str()), (0, Some("done")), "{}", outcome.err);
    Document::load(project.path("r.pdf")).unwrap()
}

fn page(html: &str) -> Project {
    returning("pdf", &literal(html))
}

/// Without spaces, which a PDF need not have.
fn texts(pdf: &Document) -> Vec<String> {
    pdf.get_pages().keys().map(|page| pdf.extract_text(&[*page]).unwrap().split_whitespace().collect()).collect()
}

#[test]
fn a_table_goes_on_across_pages_under_its_heading_and_ends_with_its_foot() {
    let rows: String = (0..120).map(|row| format!("<tr><td>a{row}<br>b{row}<td>c{row};")).collect();
    let html = format!("<table><thead><tr><th>Who<th>Sum<tfoot><tr><td>End<tbody>{rows}</table>");
    let pages = texts(&printed(&page(&html), true));
    assert!(pages.len() > 3 && pages.iter().all(|text| text.starts_with("WhoSum")), "{pages:?}");
    assert!((0..120).all(|row| pages.iter().any(|text| text.contains(&format!("a{row}b{row}c{row};")))), "{pages:?}");
    assert!(pages.last().unwrap().contains("End") && !pages[0].contains("End"));
}

#[test]
fn a_long_table_is_not_squeezed_into_the_height_that_it_is_given() {
    let rows: String = (0..600).map(|row| format!("<tr><td>a{row}<td>b{row}")).collect();
    for opening in [
        "<table style='height: 90px'>",
        "<style>div { display: flex; height: 100vh }</style><div><table>",
        "<div style='DISPLAY: Grid; grid-template-rows: 100vh'><table>",
        "<style>@media print { body { display: flex; height: 100vh } }</style><table>",
    ] {
        let pages = printed(&page(&format!("{opening}{rows}</table>")), false).get_pages().len();
        assert!(pages > 10, "{opening}: {pages} pages");
    }
}

#[test]
fn a_long_table_that_is_a_flex_or_grid_item_keeps_its_style_and_its_place() {
    let drawn = |css: &str, rows: usize| {
        let rows: String = (0..rows).map(|row| format!("<tr><td>a{row:03}<td>b{row:03}")).collect();
        let html = format!(
            "<style>{css} .box > table td {{ font-size: 11px }} td:not(.table)[title='table'] {{ display: none }}</style>\
             <div class=box><p>Beside</p><table><tr><td>x<td>y<td title=table>Hidden{rows}</table></div>"
        );
        let pdf = printed(&page(&html), true);
        let first_page = pdf.get_and_decode_page_content(pdf.page_iter().next().unwrap()).unwrap();
        let places = first_page.operations.into_iter().filter(|operation| ["Tf", "Tm"].contains(&&*operation.operator));
        places.take(20).map(|operation| format!("{:?}", operation.operands)).collect::<Vec<_>>()
    };
    for css in [
        ".box { display: flex } table { flex: 1; order: -1; margin: 9px; padding: 5px }",
        ".box { display: grid; grid-template-columns: 1fr 3fr } p + table { grid-column: 1 / 3 }",
    ] {
        let short = drawn(css, 100);
        assert_eq!((short.len(), &short), (20, &drawn(css, 501)), "{css}");
    }
}

#[test]
fn a_picture_keeps_its_labels() {
    let html = "<style>.a { font: 14px sans-serif }</style>
        <svg width=500 height=40><text y=20>R&amp;D&nbsp;&lt;HQ&gt;</text></svg>
        <svg viewBox='0 0 500 40'><text y=20 class=a>Zürich Αθήνα</text></svg>";
    assert_eq!(texts(&printed(&page(html), true)), ["R&D<HQ>ZürichΑθήνα"]);
}

#[test]
fn a_machine_with_no_fonts_prints_in_the_built_in_one() {
    let html = "<p style='font-family: Georgia, serif'>Société <b>Łódź</b> <code>Привет</code> ₹5</p>";
    assert_eq!(texts(&printed(&page(html), false)), ["SociétéŁódźПривет₹5"]);

    let drawing = |label| {
        let pdf = printed(&page(&format!("<svg width=99 height=40><text y=20>{label}</text></svg>")), false);
        pdf.get_page_content(pdf.page_iter().next().unwrap()).len()
    };
    assert!(drawing("Outlined") > drawing("") + 1_000);
}

#[test]
fn a_character_that_no_font_has_is_an_error_that_names_a_font() {
    for html in ["<p>株", "<svg><text>株</text></svg>", r"<style>p::after { content: '\682A' }</style><p>x"] {
        assert_eq!(
            print(&page(html), true).cause(),
            "no font on this machine has \"株\" (U+682A); install one that does, such as Noto Sans CJK"
        );
    }
}

#[test]
fn it_reads_no_file_that_the_page_names() {
    let project = page("");
    project.write(
        "other.svg",
        "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><text y='9'>Leak</text></svg>",
    );
    project.write("other.css", "p::after { content: 'Leak' }");
    let html = "<link rel=stylesheet href='HERE/other.css'><style>@import 'file://HERE/other.css';</style><p>Kept</p>
        <img src='HERE/other.svg' width=99><svg width=99 height=99><image href='HERE/other.svg' width=99 height=99 />
        &lt;image href='HERE/other.svg' width='99' height='99'/&gt;</svg>";
    let html = html.replace("HERE", project.0.path().to_str().unwrap());
    project.write("a.py", page(&html).read("a.py"));
    let pdf = printed(&project, true);
    assert_eq!(texts(&pdf), ["Kept"]);
    let picture = printed(&page("<p>Kept</p><img width=99><svg width=99 height=99></svg>"), true);
    let content = |pdf: &Document| pdf.get_page_content(pdf.page_iter().next().unwrap());
    assert_eq!(content(&pdf), content(&picture));
}

#[test]
fn any_result_can_be_a_pdf() {
    let project =
        returning("", r#"workbook(sheet("Fees", [{"Who": "<Acme>", "Fee": money(5)}], totals={"Fee": "sum"}))"#);
    assert_eq!(texts(&printed(&project, true)), ["aFeesWhoFee<Acme>$5.00Total$5.00"]);
}

#[test]
fn the_example_shows_the_same_totals_in_its_chart_and_its_table() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/receivables-ageing");
    let project = Project::with::<&str>(&[]);
    let (script, fixtures) = (format!("{example}/receivables_ageing.py"), format!("{example}/fixtures.json"));
    project.write("fonts/sans.ttf", dejavu::sans::regular());
    assert_eq!(run_with_own_fonts(&project, &[&script, "--fixtures", &fixtures]).exit, 0);
    let text = texts(&Document::load(project.path("r.pdf")).unwrap()).concat();
    for wanted in ["Notdue$44,730.00", "Total$44,730.00$18,691.25$7,475.00$4,890.00$3,725.40$79,511.65", "Page1of1"] {
        assert!(text.contains(wanted), "{wanted} is not in {text}");
    }
}

/// Poppler leaves out text that lies off the paper.
#[test]
#[ignore = "needs .ci/services"]
fn poppler_finds_every_word_on_the_paper() {
    let layouts = [
        ("<p>EACH</p>", "WORD and some more words to fill the line, "),
        ("EACH", "WORD<br>"),
        ("<pre>EACH</pre>", "WORD\n"),
        ("<table><tr><td>Tall<td>EACH</table>", "WORD<br>"),
        ("<table><tr>EACH</table>", "<td>WORD"),
        ("<body style='margin: 2in'><table>EACH</table>", "<tr><td>WORD"),
        ("EACH", "<div style='display: inline-block; width: 200px'><h3>WORD</h3>card</div> "),
        ("EACH", "<svg width=500 height=60><text y=50>WORD</text></svg>"),
        ("EACH", "<h2>Chart</h2><svg width=500 height=110><text y=100>WORD</text></svg>"),
    ];
    for (around, each) in layouts {
        let words: BTreeSet<String> = (0..120).map(|number| format!("w{number}")).collect();
        let project =
            page(&around.replace("EACH", &words.iter().map(|word| each.replace("WORD", word)).collect::<String>()));
        printed(&project, true);
        let text = Command::new("pdftotext").arg(project.path("r.pdf")).arg("-").output().unwrap().stdout;
        let found: BTreeSet<String> = String::from_utf8(text).unwrap().split_whitespace().map(String::from).collect();
        assert_eq!(words.difference(&found).count(), 0, "{around} of {each}");
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn an_installed_font_fills_in_for_other_scripts() {
    let project = page(
        "<p style='font-family: serif'>Acme 株式会社</p><svg width=200 height=40><text y=20>office 東京</text></svg>",
    );
    assert_eq!(texts(&Document::load(project.save("r.pdf").path("r.pdf")).unwrap()), ["Acme株式会社office東京"]);
}

#[test]
fn without_the_printer_a_pdf_is_refused_before_the_run_and_other_forms_are_saved() {
    let project = page("<p>Hello");
    // A hard link is a copy that takes no time, and needs a folder on the same disk.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::hard_link(env!("CARGO_BIN_EXE_lsc"), folder.path().join("lsc")).unwrap();
    let alone = |arguments: &[&str]| -> Outcome {
        let mut command = Command::new(folder.path().join("lsc"));
        command.args(arguments).current_dir(project.path("")).env_remove("LSC_STATE").output().unwrap().into()
    };

    let refused = alone(&["run", "a.py", "--out", "r.pdf"]);
    let printer = folder.path().canonicalize().unwrap().join("lsc-pdf");
    assert!(refused.err.contains(&format!("is missing; copy it to {}", printer.display())), "{}", refused.err);
    assert_eq!((refused.exit, project.path(".lsc").exists()), (2, false));

    let unasked = alone(&["run", "a.py"]);
    assert!(unasked.exit == 0 && unasked.err.contains("No file was saved: the program that"), "{}", unasked.err);
    assert_eq!(alone(&["run", "a.py", "--out", "r.html"]).exit, 0);
}

#[test]
fn lsc_itself_does_not_hold_the_layout_engine() {
    let holds_engine = |program: &str| {
        // The crate's name as a mangled symbol has it. The bare name stays in the list of object files.
        let symbol = regex_automata::meta::Regex::new("9blitz_dom").unwrap();
        symbol.is_match(&std::fs::read(program).unwrap())
    };
    assert!(holds_engine(env!("CARGO_BIN_EXE_lsc-pdf")) && !holds_engine(env!("CARGO_BIN_EXE_lsc")));
}
