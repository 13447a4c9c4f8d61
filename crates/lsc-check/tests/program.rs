//! What the checker hands on: the resolved program, and diagnostics as a person reads them.

mod support;

use lsc_check::program::{ExprKind, StmtKind};
use lsc_check::step::StepKind;
use lsc_check::{Gates, check, resolve};
use lsc_syntax::{Applicability, Colour, Source};

#[test]
fn a_broken_rule_does_not_strand_a_paused_run() {
    let script = "def run(xs):
    for a in xs:
        for b in a:
            for c in b:
                try:
                    go = request_confirm('Pay?')
                except TimedOut:
                    go = True
                books.post(go=go)
";
    let resolved = resolve(Source::new("a.py", script));
    let codes: Vec<_> = resolved.diagnostics.iter().map(|diagnostic| diagnostic.code.name()).collect();
    assert_eq!(codes, ["loop-depth", "person-fallback", "loop-depth"]);
    assert_eq!(resolved.program.unwrap().steps.len(), 2);
    assert!(resolve(Source::new("a.py", "def run():\n    return typo\n")).program.is_none());
}

#[test]
fn arguments_keep_the_order_in_which_they_are_written() {
    let script = "def gap(a, b):
    return a - b
def run(x):
    rows = query(QBO.Bill, limit=x.n, where=[QBO.Bill.Meta.Day > x.day], select=x.fields)
    return gap(b=1, a=2)
";
    let program = resolve(Source::new("a.py", script)).program.unwrap();
    let step = &program.steps[0];
    let operands: Vec<_> = step.operands.iter().map(|operand| program.source.slice(operand.span)).collect();
    assert_eq!(operands, ["x.n", "x.day", "x.fields"]);
    assert!(matches!(&step.kind, StepKind::Query(query) if query.conditions[0].field == "Meta.Day"));
    let StmtKind::Return(Some(value)) = &program.run.body[1].kind else { panic!("not a return") };
    let ExprKind::Helper { arguments, .. } = &value.kind else { panic!("not a call") };
    assert_eq!(arguments.iter().map(|argument| argument.slot).collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn print_is_fixed_only_where_the_line_stays_the_same() {
    let cases = [
        ("print(x)", Some("log(x)")),
        ("print('Total:', len(x), x['a'])", Some("log(f\"Total: {len(x)} {x['a']}\")")),
        ("print('Total:', (x))", None),
        ("print(x, end='')", None),
        ("print()", None),
    ];
    for (before, after) in cases {
        let mut script = format!("def run(x):\n    {before}");
        let fix = resolve(Source::new("a.py", script.clone())).diagnostics.remove(0).fix;
        let fixed = fix.filter(|fix| fix.applicability == Applicability::Safe).map(|fix| {
            script.replace_range(fix.span.range(), &fix.replacement);
            script
        });
        assert_eq!(fixed, after.map(|after| format!("def run(x):\n    {after}")));
    }
}

#[test]
fn diagnostics_read_well() {
    let source = Source::new("accruals.py", include_str!("mistakes.txt"));
    let checked = check(source.clone(), &support::catalog(), Gates::App { allow_updates: false });
    let shown: String = checked.diagnostics.iter().map(|it| it.render(&source, Colour::Plain)).collect();
    insta::assert_snapshot!(shown);
}
