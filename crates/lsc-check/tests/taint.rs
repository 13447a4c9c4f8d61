//! How a tainted path is shown, and what the analysis says of scripts that reach its bounds.
//!
//! The rules themselves are in `scripts/taint.md`. These tests run on the 2 MB stack of a test thread.

mod support;

use lsc_check::{Gates, check};
use lsc_syntax::limits::NESTING;
use lsc_syntax::{Code, Colour, Diagnostic, Source};

fn script(helpers: &str, body: &str) -> Source {
    let start = "def run(size: int):\n    memo = ask(Memo, \"Word it.\")\n    bills = Books.rows()\n";
    Source::new("script.py", format!("class Memo(Shape):\n    text: str\n{helpers}{start}{body}"))
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn errors(source: &Source) -> Vec<Diagnostic> {
    let mut found = check(source.clone(), &support::catalog(), Gates::None).diagnostics;
    found.retain(Diagnostic::is_error);
    assert!(found.iter().all(|error| error.code == Code::TaintedWrite), "{:?}", found[0]);
    found
}

fn shown(helpers: &str, body: &str) -> String {
    let source = script(helpers, body);
    errors(&source).iter().map(|error| error.render(&source, Colour::Plain)).collect()
}

/// After `body`, a write of `clean` is accepted and a write of `tainted` is refused with its path.
#[track_caller]
fn tells_apart(helpers: &str, body: &str, clean: &str, tainted: &str) {
    let writes = format!("    Books.post(clean={clean})\n    Books.post(tainted={tainted})\n");
    let messages: Vec<_> =
        errors(&script(helpers, &format!("{body}{writes}"))).into_iter().map(|it| it.message).collect();
    assert_eq!(messages, ["A tainted value reaches the write Books.post, in its argument tainted."]);
}

/// `f0` has the body `first`. In the body of each later helper, `F` is the one before it.
fn helpers(count: usize, first: &str, later: &str) -> String {
    let body = |level: usize| if level == 0 { first.into() } else { later.replace('F', &format!("f{}", level - 1)) };
    numbered(count + 1, |level| format!("def f{level}(x, y):\n    {}\n", body(level)))
}

#[test]
fn a_path_shows_each_hop() {
    let helper = "def keep(notes, note):\n    notes.append(note.strip())\n";
    let body = "    notes = []\n    keep(notes, memo.text)\n    Books.post(id=\"88\", bill={\"Notes\": notes})\n";
    insta::assert_snapshot!(shown(helper, body));
}

#[test]
fn a_lookup_is_explained() {
    let body = "    found = Books.rows(name=memo.text)\n    Books.post(\n        id=found.Id,\n    )\n";
    insta::assert_snapshot!(shown("", body));
}

#[test]
fn the_middle_of_a_long_path_is_left_out() {
    let hops = numbered(9, |hop| format!("    v{} = v{hop}.strip()\n", hop + 1));
    insta::assert_snapshot!(shown("", &format!("    v0 = memo.text\n{hops}    Books.post(note=v9)\n")));
}

#[test]
fn a_chain_of_helpers_is_followed_or_given_its_worst_case() {
    let reads = helpers(3_000, "return x", "return F(x, y)");
    tells_apart(&reads, "    log(f3000(bills, memo.text))\n", "f3000(bills, 1)", "f3000(memo.text, 1)");
    tells_apart(&reads, "    f3000(bills, 1).Tags.append(memo.text)\n", "size", "bills.Tags");
    let stores = helpers(3_000, "x.Tags.append(y)", "F(x, y)");
    tells_apart(&stores, "    ids = [1]\n    f3000(ids, 2)\n    f3000(bills, memo.text)\n", "ids", "bills.Tags");
}

#[test]
fn helpers_that_double_their_calls_end() {
    let clears = helpers(60, "x = validate_in(x, [\"a\"])\n    return x", "return F(x, y) + F(x, y)");
    tells_apart(&clears, "", "f60(memo.text, 1)", "memo.text");
    let wraps = helpers(60, "return x", "return [F([x], y), F({\"k\": x}, y)]");
    tells_apart(&wraps, "", "f60(bills, 1)", "f60(memo.text, 1)");
}

#[test]
fn the_deepest_helpers_fit_the_stack() {
    let levels = [("[", "]", 1), ("str(", ")", 1), ("[x for x in ", "]", 1), ("[", " for x in x]", 2)];
    for (before, after, cost) in levels.into_iter().chain([("max(x, key=lambda x: ", ")", 2)]) {
        for depth in [96 / cost, NESTING / cost - 4] {
            let body = format!("return {}F(x, y){}", before.repeat(depth), after.repeat(depth));
            let source = script(&helpers(4, "return x", &body), "    Books.post(note=f4(memo.text, 1))\n");
            assert_eq!(errors(&source).len(), 1, "{before} {depth}");
        }
    }
}

#[test]
fn nested_loops_do_not_multiply_their_passes() {
    let level = |depth: usize| {
        let indent = " ".repeat(4 + depth);
        format!("{indent}note = \"\"\n{indent}kept.append({{}})\n{indent}for bill in bills:\n")
    };
    let body = format!("    kept = []\n{}{}note = memo.text\n", numbered(24, level), " ".repeat(28));
    tells_apart("", &body, "kept", "note");
}

#[test]
fn taint_that_needs_thousands_of_passes_arrives() {
    let start = numbered(3_000, |at| format!("    v{at} = 0\n"));
    let shifts = numbered(2_999, |at| format!("        v{at} = v{}\n", at + 1));
    tells_apart("", &format!("{start}    for bill in bills:\n{shifts}        v2999 = memo.text\n"), "bills", "v0");
    let shifts = numbered(3_000, |at| format!("        d.k{at} = d.k{}\n", at + 1));
    let body = format!("    d = {{}}\n    for bill in bills:\n{shifts}        d.k3000 = memo.text\n");
    tells_apart("", &body, "bills", "d.k0");
}

#[test]
fn a_loop_cannot_name_parts_without_end() {
    let parts = numbered(40, |field| format!(" or node.f{field}"));
    let body = format!("    node = Books.rows()\n    for bill in bills:\n        node = node{parts}\n");
    tells_apart("", &format!("{body}    node.Why = memo.text\n"), "bills", "node.Why");
}

#[test]
fn a_long_ordinary_script_is_followed_to_its_end() {
    let helper = "def entry(bill, why):\n    return {\"Id\": bill.Id, \"Why\": why}\n";
    let part = |at| {
        format!(
            "    for bill in bills:\n        row = entry(bill, memo.text)\n        Books.post(id=row.Id)\n        \
             shown.append(row)\n    totals[\"t{at}\"] = [len(totals), len(shown)]\n"
        )
    };
    tells_apart(helper, &format!("    shown = []\n    totals = {{}}\n{}", numbered(900, part)), "bills", "shown");
}

#[test]
fn a_long_loop_with_many_ways_to_its_next_pass_is_followed() {
    let part = |at| format!("        v{at} = bill.Amount\n        if v{at} > 9:\n            continue\n");
    let body = format!("    for bill in bills:\n{}        bill.Why = memo.text\n", numbered(2_500, part));
    tells_apart("", &body, "bills[0].Id", "bills[0].Why");
}

#[test]
fn a_very_long_path_keeps_its_ends() {
    let body = format!("    text = memo.text\n{}    last = text\n", "    text = text\n".repeat(500));
    let source = script("", &format!("{body}    Books.post(note=last)\n"));
    let lines: Vec<_> = errors(&source)[0].labels.iter().map(|label| source.line_of(label.span)).collect();
    assert_eq!(lines, [4, 6, 7, 505, 506, 507, 508]);
}

#[test]
fn past_the_budget_a_write_is_judged_by_its_names() {
    let start = "    rows = [{\"Why\": memo.text}]\n    Books.post(before=rows[0].Id)\n    for bill in bills:\n";
    let links = "        rows.append([rows[0], rows[0][0]])\n".repeat(4_000);
    let writes = "    same = rows\n    Books.post(linked=same[0].Id)\n    Books.post(apart=[bills, size])\n";
    let source = script("", &format!("{start}{links}{writes}"));
    let refused: Vec<_> =
        errors(&source).into_iter().map(|error| (source.line_of(error.span), error.message)).collect();
    let message = "The script is too intricate to prove that no tainted value reaches the write Books.post.";
    assert_eq!(refused, [(4_010, message.into())]);
}
