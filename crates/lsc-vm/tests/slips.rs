//! What `lsc` says of a slip is true: a notice's examples, a failure that is called certain, and the code in a help.
#![allow(clippy::unwrap_used, reason = "test helpers")]

mod support;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use lsc_check::Severity;
use lsc_stdlib::{Builtin, Passing, Type};
use lsc_vm::{CallError, Clock, Code, Data, Entry, ErrorKind, Gates, Halt, Host, Inputs, JsonText, ModelReply};
use lsc_vm::{ModelRequest, Number, Outcome, Page, PageRequest, Run, Said, Script, Source, ToolCall, ToolReply};
use support::{compile, drive, evaluate, settings, start};

struct Books;

impl Host for Books {
    fn call_tool(&mut self, _: &ToolCall) -> Result<ToolReply, CallError> {
        Ok(ToolReply::Text(r#"{"Invoice": {"Balance": 5}}"#.into()))
    }

    fn fetch_page(&mut self, _: &PageRequest) -> Result<Page, CallError> {
        Ok(Page {
            rows: JsonText::parse(r#"[{"Balance": 5}, {"Balance": 6}]"#).unwrap(),
            next: None,
            versions: Default::default(),
        })
    }

    fn ask_model(&mut self, _: &ModelRequest) -> Result<ModelReply, CallError> {
        Ok(ModelReply { said: Said::Answer(r#"{"tier": "key"}"#.into()), cost: Number::ZERO, raw: None })
    }
}

#[test]
fn the_wrong_example_of_a_notice_raises_it_and_the_right_one_does_not() {
    let raised = |script| {
        let (halt, journal) = drive(&mut start(script, lsc_vm::Settings { dry_run: true, ..settings() }), &mut Books);
        assert!(matches!(halt, Halt::Ended(Outcome::Done(_))), "{halt:?}\n{script}");
        journal.into_iter().filter_map(|it| if let Entry::Notice(it) = it { Some(it.code) } else { None }).collect()
    };
    for &code in Code::TABLE.iter().filter(|code| code.severity() == Severity::Notice) {
        let (wrong, right): (Vec<_>, Vec<_>) = (raised(code.explanation().wrong), raised(code.explanation().right));
        assert_eq!((wrong, right), (vec![code], vec![]));
    }
}

fn diagnose(expression: &str) -> Vec<lsc_vm::Diagnostic> {
    Script::check(
        Source::new("test.py", format!("def run():\n    return {expression}\n")),
        &lsc_connectors::bare_catalog(),
        Gates::None,
    )
}

#[test]
fn a_failure_that_the_checker_calls_certain_happens() {
    const VALUES: [&str; 9] = ["True", "0", "2", "money(3)", "'2027-01-31'", "'4'", "[1]", "('a',)", "{'a': 1}"];
    let pairs = || VALUES.iter().flat_map(|left| VALUES.map(|right| (left, right)));
    let mut expressions = Vec::new();
    for op in ["+", "-", "*", "/", "//", "%", "**", "==", "<", "in"] {
        expressions.extend(pairs().map(|(left, right)| format!("{left} {op} {right}")));
    }
    for form in ["(_).amount", "(_).a", "f\"{(_):.2f}\"", "[1 for item in _]"] {
        expressions.extend(VALUES.map(|value| form.replace('_', value)));
    }
    for builtin in Builtin::all().filter(|builtin| !builtin.clears_taint()) {
        let is_plain = |takes| !matches!(takes, Type::Pattern | Type::Types | Type::Key);
        let params = builtin.signature.params.iter().filter(|param| param.passing != Passing::Named);
        let count = params.take_while(|param| is_plain(param.takes)).count();
        expressions.extend(pairs().map(|(first, second)| match (builtin.signature.is_method(), count) {
            (true, 1) => format!("({first}).{}()", builtin.name()),
            (true, _) => format!("({first}).{}({second})", builtin.name()),
            (false, 1) => format!("{}({first})", builtin.name()),
            (false, _) => format!("{}({first}, {second})", builtin.name()),
        }));
    }
    expressions.dedup();
    expressions.retain(|expression| diagnose(expression).iter().any(|it| it.code == Code::CertainFailure));
    assert!(expressions.len() > 1_000, "only {} were called certain", expressions.len());
    expressions.retain(|expression| evaluate(&format!("result = {expression}\nbool(result)")).is_ok());
    assert_eq!(expressions, [""; 0]);
}

/// Something that Python has, lines that set up what its help speaks of, and a test of what following the help gives.
/// Each `$n` stands for the help's nth piece of code.
const HELP: &[(&str, &str)] = &[
    (
        "[1].pop()",
        "xs = [1, 2]\n$1\n$2\nd, key = {'a': 1, 'b': 2}, 'a'\ngot = $3\n$4\n[last, xs, got, d] == [2, [1], 1, {'b': 2}]",
    ),
    ("[1].popleft()", "xs = [1, 2]\n$1\n$2\n[first, xs] == [1, [2]]"),
    ("[1].insert(0, 1)", "xs, i, item = [1, 3], 1, 2\n$1\nxs == [1, 2, 3]"),
    ("[1].appendleft(1)", "xs, item = [2], 1\n$1\nxs == [1, 2]"),
    ("[1].remove(1)", "xs, item = [1, 2, 1], 1\n$1\n$2\nxs == [2, 1]"),
    ("[1].discard(1)", "xs, item = [1, 2], 1\n$1\nxs == [2]"),
    ("[1].reverse()", "xs = [1, 2]\n$1\nxs == [2, 1]"),
    ("[1].copy()", "xs, d = [1], {'a': 1}\n[$1, $2] == [xs, d]"),
    ("{}.update({})", "d, other, key, value = {'a': 1}, {'a': 2}, 'b', 3\n$1\n$2\nd == {'a': 2, 'b': 3}"),
    ("{}.fromkeys([])", "keys, value = ['a'], 0\n$1 == {'a': 0}"),
    ("[].union([])", "a, b = [1, 2], [2, 3]\n$1 == [1, 2, 3]"),
    ("[].intersection([])", "a, b = [1, 2], [2, 3]\n$1 == [2]"),
    ("[].difference([])", "a, b = [1, 2], [2, 3]\n$1 == [1]"),
    ("''.title()", "text = 'alder TIMBER'\n$1 == 'Alder Timber'"),
    ("''.capitalize()", "text = 'alder TIMBER'\n$1 == 'Alder timber'"),
    ("''.splitlines()", "text = 'a\\r\\nb\\n'\n$1 == ['a', 'b']"),
    ("''.partition('-')", "text, separator = 'a-b-c', '-'\n$1 == ['a', 'b-c']"),
    ("''.rsplit('-')", "text, separator = 'a-b-c', '-'\n$1 == 'c'"),
    ("''.rfind('-')", "text = 'ab-ab-c'\n[$1 for part in ['ab', 'x']] == [3, -1]"),
    ("''.removeprefix('-')", "text = 'INV-7'\n[$1 for prefix in ['INV-', 'x', '']] == ['7', text, text]"),
    ("''.removesuffix('-')", "text = 'a.csv'\n[$1 for suffix in ['.csv', 'x', '']] == ['a', text, text]"),
    ("''.zfill(6)", "n = 42\n[$1 for text in ['A1', '1234567']] + [$2] == ['0000A1', '1234567', '000042']"),
    ("''.ljust(10)", "[$1 for text in ['42', 'abcdefghijk']] == ['42        ', 'abcdefghijk']"),
    (
        "''.rjust(10)",
        "n = 4\n[$1 for text in ['42', 'abcdefghijk']] + [$2] == ['        42', 'abcdefghijk', '      4.00']",
    ),
    ("''.center(10)", "text = 'abc'\n$1\n$2 == '   abc    '"),
    ("''.isnumeric()", "text = '12'\n$1 and $2"),
    ("''.isalpha()", "[$1 for text in ['ab', 'a1', '']] == [True, False, False]"),
    ("''.isalnum()", "[$1 for text in ['a1', 'a-']] == [True, False]"),
    ("''.isupper()", "[$1 for text in ['A1', 'Ab', '1']] == [True, False, False]"),
    ("''.islower()", "[$1 for text in ['a1', 'Ab', '1']] == [True, False, False]"),
    ("''.isspace()", "[$1 for text in [' ', '', 'a']] == [True, False, False]"),
    ("''.strftime('')", "d = '2027-03-02'\n$1 == 'Mar 2027'"),
    ("(1).quantize(1)", "x = 1.005\n$1 == 1.01"),
    ("(1).is_integer()", "[$1 for x in [2.0, 2.5]] == [True, False]"),
    ("reversed([])", "xs = [1, 2]\n$1 == [2, 1]"),
    ("dict()", "value, pairs, d = 1, [('key', 1)], {'key': 1}\n$1 == $2 == $3"),
    ("getattr(1, 'a')", "record, name = {'a': 1}, 'a'\n$1 == 1"),
    ("hasattr(1, 'a')", "record, name = {'a': 1}, 'a'\n$1"),
    ("delattr(1, 'a')", "record, name = {'a': 1, 'b': 2}, 'a'\n$1 == {'b': 2}"),
    ("divmod(1, 1)", "a, b = -7, 2\n$1 == (-4, 1)"),
    ("format(1)", "x = 1234.5\n$1 == '1,234.50'"),
    ("Counter([])", "records, counts, key = [{'Field': 'a'}], {}, 'a'\n$2\n$1 == counts"),
    ("defaultdict([])", "item = {'Field': 'a'}\nrecords, d, key = [item], {}, 'a'\n$2\n$1 == d"),
    ("'-' * 3", "n = 3\n$1 == '---'"),
    ("[0] * 3", "n = 3\n$1 == [0, 0, 0]"),
    ("f'{1234.5:>10,.2f}'", "[$1 for x in [1234.5]] == ['  1,234.50']"),
    ("f'{1 / 8:+.1%}'", "[$1 for x in [0.125, 0, -0.125]] == ['+12.5%', '+0.0%', '-12.5%']"),
    ("f'{1:>10}'", "text, n = '42', 4\n[$1, $2] == ['        42', '      4.00']"),
    ("money(1) > 0", "m, n = money(2, 'EUR'), 1\nm > $1 and $2 > n"),
    ("f'{money(1):.2f}'", "m = money(2)\n[$1, f'{$2:.2f}'] == ['$' + '2.00', '2.00']"),
    ("[{}].Balance", "rows = [{'Balance': 5}]\n$1 == [$2] == [5]"),
    ("'a-b'.count('-')", "text, part = 'a-b-c', '-'\n$1 == 2"),
    ("today() - today()", "a, b, text = '2027-01-01', '2027-01-31', '30'\n$1 == $2"),
];

#[test]
fn the_code_in_a_help_does_what_the_help_says() {
    for (mistake, test) in HELP {
        let help = diagnose(mistake).swap_remove(0).help.unwrap();
        let code = (1..).zip(help.split('`').skip(1).step_by(2));
        let lines = code.fold(test.to_string(), |lines, (number, code)| {
            lines.replace(&format!("${number}"), &format!("\0{code}\0"))
        });
        assert_eq!(evaluate(&bracketed(&lines)), Ok(Data::Bool(true)), "{mistake}: {help}");
    }
}

/// Puts brackets around each piece of code that is only a part of its line.
fn bracketed(lines: &str) -> String {
    let line = |line: &str| match line.strip_prefix('\0').and_then(|rest| rest.strip_suffix('\0')) {
        Some(statement) if !statement.contains('\0') => statement.to_owned(),
        _ => line
            .split('\0')
            .enumerate()
            .map(|(at, part)| if at % 2 == 1 { format!("({part})") } else { part.into() })
            .collect(),
    };
    lines.lines().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn one_match_of_a_slow_pattern_stops_when_the_time_is_up() {
    let source = "def run(text):\n    return re_search(r'((.?){200}){20}[^a]', text)\n";
    // Each look at the clock takes a quarter of the limit, and the match is all that there is to compute.
    let looks = AtomicU64::new(0);
    let clock = Clock::new(move || Duration::from_secs(15 * looks.fetch_add(1, Ordering::Relaxed)));
    let json = format!(r#"{{"text": "{}"}}"#, "a".repeat(10_000));
    let inputs = Inputs { json: Some(&json), ..Inputs::default() };
    let mut run =
        Run::start(&compile(source, &lsc_connectors::bare_catalog()).unwrap(), settings(), &inputs, clock).unwrap();
    let (Halt::Ended(Outcome::Failed(error)), _) = drive(&mut run, &mut Books) else { panic!("it did not fail") };
    assert!(error.kind == ErrorKind::RunLimit && error.message.contains("compute_seconds"), "{error}");
}

#[test]
fn a_large_pattern_matches_as_a_small_one_does() {
    for pattern in [r"(\d+)-\d", r"a*?", r"\b", r"(x)?é+", r"^\s*|\s*$", r"(a|ab)(c|bcd)?", r"[^a]{2}"] {
        let results = |pattern: &str| {
            let each = format!("[re_search(r'{pattern}', text), re_sub(r'{pattern}', '_', text)]");
            evaluate(&format!("[{each} for text in ['', 'abcd', ' 12-34 aé ', 'xéé€a']]")).unwrap()
        };
        assert_eq!(results(&format!("{pattern}|(?:~{{200}}){{3}}")), results(pattern), "{pattern}");
    }
}
