//! Places in a source, and the forms in which a diagnostic leaves the crate.

use lsc_syntax::{Applicability, Code, Colour, Diagnostic, Excerpt, Label, Position, Severity, Source, Span, parse};

fn span_of(source: &Source, text: &str) -> Span {
    let start = source.text().find(text).unwrap_or_default();
    Span::new(start, start + text.len())
}

fn rendered(text: &str) -> String {
    let source = Source::new("bills.py", text);
    let mut diagnostics = parse(&source).diagnostics;
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.iter().map(|diagnostic| diagnostic.render(&source, Colour::Plain)).collect()
}

#[test]
fn line_ends_and_the_byte_order_mark_are_normalised() {
    assert_eq!(Source::new("a.py", "\u{feff}a\r\nb\rc\n").text(), "a\nb\nc\n");
}

#[test]
fn columns_count_characters_and_stray_spans_are_clamped() {
    let source = Source::new("a.py", "a\né😀x\n");
    assert_eq!(source.position(span_of(&source, "x").start), Position { line: 2, column: 3 });
    assert_eq!(source.position(3), Position { line: 2, column: 1 });
    assert_eq!(source.position(u32::MAX), Position { line: 3, column: 1 });
    assert_eq!(source.slice(Span { start: 900, end: 3 }), "");
}

#[test]
fn a_record_has_the_published_fields() {
    let source = Source::new("a.py", "def run():\n    while True:\n        pass\n");
    let record = parse(&source).diagnostics[0].to_record(&source);
    insta::assert_snapshot!(serde_json::to_string_pretty(&record).unwrap());
}

#[test]
fn syntax_errors_are_explained_one_after_another() {
    insta::assert_snapshot!(rendered(include_str!("broken.txt")));
}

#[test]
fn a_long_line_is_shown_only_around_its_labels() {
    let source = Source::new("rates.json", format!("[{0}first, {0}second]", "1.5, ".repeat(20_000)));
    let labels =
        vec![Label::new(span_of(&source, "second"), "here"), Label::new(span_of(&source, "first"), "and here")];
    let excerpt =
        Excerpt { severity: Severity::Error, code: None, title: "Not JSON.", source: &source, labels, notes: vec![] };
    insta::assert_snapshot!(excerpt.render(Colour::Plain));
}

#[test]
fn labels_keep_their_real_lines() {
    let source = Source::new("a.py", "one\ntwo\nthree\nfour\nfive\nsix\nseven(\n)");
    let diagnostic = Diagnostic::warning(Code::TrustedValue, span_of(&source, "seven(\n)"), "The end.")
        .with_label(span_of(&source, "one"), "the start")
        .with_label(span_of(&source, "three"), "a hop")
        .with_note("A note\nof two lines.");
    insta::assert_snapshot!(diagnostic.render(&source, Colour::Plain));
}

#[test]
fn only_the_renderer_writes_escape_codes() {
    let source = Source::new("\x1b[2J.py", "x = '\x1b[2J\u{9b}\u{202e}' + y");
    let diagnostic = Diagnostic::error(Code::UnknownName, span_of(&source, "y"), "\x1b[2J\r").with_help("\x07");
    let plain = diagnostic.render(&source, Colour::Plain);
    assert!(!plain.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']), "{plain:?}");
    let coloured = diagnostic.render(&source, Colour::Ansi);
    assert!(coloured.contains("\x1b[0;1;31m") && !coloured.contains("\x1b[2J"), "{coloured:?}");
}

#[test]
fn a_fix_is_safe_only_where_it_keeps_the_meaning() {
    let cases = [
        (r#"return f"{a["x"]} and {b["y"]:,}""#, Some(r#"return f"{a['x']} and {b['y']:,}""#)),
        (r#"return f'{", ".join(a['x'])}'"#, None),
        ("a = b = -1", Some("a = -1\n    b = -1")),
        ("if c: a = b = ''", Some("if c: a = ''; b = ''")),
        ("a = b = []", None),
        ("a: list[int] = []", Some("a = []")),
        ("return a._id", None),
    ];
    for (before, after) in cases {
        let script = |line| format!("def run():\n    {line}\n");
        let source = Source::new("a.py", script(before));
        let [diagnostic] = &parse(&source).diagnostics[..] else { panic!("not one error in {before}") };
        let fixed = diagnostic.fix.as_ref().filter(|fix| fix.applicability == Applicability::Safe).map(|fix| {
            let mut text = source.text().to_owned();
            text.replace_range(fix.span.range(), &fix.replacement);
            text
        });
        assert_eq!(fixed, after.map(script));
    }
}

#[test]
fn white_space_that_python_ignores_is_ignored() {
    let scripts = [
        "def run():\n  \t\n    return 1\n",
        "def run():\n \t# It's a note.\n    return [\n \t1]\n",
        "def run():\n\\\n    return 1\n",
        "def run():\n  \\\n\n    return 1\n",
    ];
    for script in scripts {
        assert_eq!(lsc_syntax::parse(&Source::new("a.py", script)).diagnostics, [], "{script:?}");
    }
    let source = Source::new("a.py", "'''a\n \t\n\\\nb'''\ndef run():\n  \treturn 1\n");
    let parsed = lsc_syntax::parse(&source);
    assert_eq!(parsed.script.unwrap().docstring.as_deref(), Some("a\n \t\nb"));
    assert_eq!(parsed.diagnostics.iter().map(|it| it.code.name()).collect::<Vec<_>>(), ["tab-indent"]);
}
