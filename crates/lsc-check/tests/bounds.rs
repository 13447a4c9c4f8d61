//! Any source gets an answer on the 2 MB stack of a test thread, and long flat scripts are accepted.

use lsc_check::{Gates, check, resolve};
use lsc_syntax::limits::{CHAIN, NESTING, SCRIPT_CHARS};
use lsc_syntax::{Code, Colour, Source};

/// The codes of the script's errors. Each is also shown in both forms.
fn errors(script: &str) -> Vec<Code> {
    let source = Source::new("script.py", script);
    let checked = check(source.clone(), &lsc_connectors::bare_catalog(), Gates::None);
    for diagnostic in checked.diagnostics.iter().take(5) {
        assert!(diagnostic.render(&source, Colour::Plain).len() < 20_000);
        assert!(diagnostic.to_record(&source).region.line >= 1);
    }
    let errors: Vec<Code> = checked.diagnostics.iter().filter(|it| it.is_error()).map(|it| it.code).collect();
    assert_eq!(checked.program.is_some(), errors.is_empty(), "{script}");
    errors
}

fn returning(expression: &str) -> String {
    format!("def run(x):\n    return {expression}\n")
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// What goes before and after `x` to make an expression one level deeper.
const LEVELS: [(&str, &str); 16] = [
    ("[", "]"),
    ("(", ",)"),
    ("{1:", "}"),
    ("-", ""),
    ("not ", ""),
    ("x**", ""),
    ("x if x else ", ""),
    ("", ".a"),
    ("", "[0]"),
    ("", "[:]"),
    ("", ".strip()"),
    ("str(", ")"),
    ("x+(", ")"),
    ("x and (", ")"),
    ("[x for x in ", "]"),
    ("log(x, a=", ")"),
];

fn nested((before, after): (&str, &str), depth: usize) -> String {
    format!("{}x{}", before.repeat(depth), after.repeat(depth))
}

#[test]
fn nesting_up_to_the_limit_is_accepted() {
    for level in LEVELS {
        assert_eq!(errors(&returning(&nested(level, NESTING - 3))), [], "{level:?}");
    }
    assert_eq!(errors(&returning(&nested(("max(x, key=lambda x: ", ")"), NESTING / 2 - 2))), []);
    let blocks = numbered(NESTING - 2, |depth| format!("{} if x:\n", " ".repeat(depth)));
    assert_eq!(errors(&format!("def run(x):\n{blocks}{}x = 1\n", " ".repeat(NESTING))), []);
    let handlers = numbered(NESTING - 4, |depth| {
        format!("{0} try:\n{0}  x = query(QBO.Bill)\n{0} except ConnectorError:\n", " ".repeat(depth))
    });
    assert_eq!(errors(&format!("def run(x):\n{handlers}{}x = 1\n", " ".repeat(NESTING))), []);
}

#[test]
fn deeper_nesting_is_refused_wherever_it_is() {
    let others = [("lambda a,b:", ""), ("~", ""), ("", "()"), ("await (", ")"), ("x if x and x else ", "")];
    for level in LEVELS.into_iter().chain(others) {
        let longest = (SCRIPT_CHARS - 100) / (level.0.len() + level.1.len());
        for depth in [NESTING + 1, CHAIN, longest].map(|depth| depth.min(longest)) {
            let deep = nested(level, depth);
            let places =
                [format!("({deep})"), format!("f'{{ ({deep}) }}'"), format!("f'{{x:{{ {deep} }}}}'"), deep + " )"];
            for place in places {
                assert_ne!(errors(&returning(&place)), [], "{level:?} {depth}");
            }
        }
    }
    assert_eq!(errors(&returning(&nested(("(", ")"), 50_000))), [Code::SizeLimit]);
    assert_eq!(errors(&returning(&format!("[x {}]", "for x in x ".repeat(15_000)))), [Code::SizeLimit]);
    let blocks = numbered(500, |depth| format!("{} if x:\n", " ".repeat(depth)));
    assert_eq!(errors(&format!("def run(x):\n{blocks}{}pass\n", " ".repeat(501))), [Code::SizeLimit]);
}

#[test]
fn chains_inside_chains_count_together() {
    let sums = (0..19).fold("x".to_owned(), |inner, _| format!("({inner}{})", "+x".repeat(CHAIN)));
    assert_eq!(errors(&returning(&sums)), [Code::SizeLimit]);
    let chain = |depth| {
        format!(
            "{0} if x:0\n{1}{0} else:\n",
            " ".repeat(depth),
            format!("{} elif x:0\n", " ".repeat(depth)).repeat(4_000)
        )
    };
    assert_eq!(errors(&format!("def run(x):\n{}    pass\n", numbered(3, chain))), [Code::SizeLimit]);
}

#[test]
fn the_longest_chains_can_be_dropped_at_the_greatest_depth() {
    let deep = nested(("[", "]"), NESTING - 2).replace('x', &nested(("-", ""), CHAIN - 10));
    assert_eq!(errors(&returning(&deep)), [Code::SizeLimit]);
    let chain = format!("def run(x):\n if x: pass\n{}", " elif x: pass\n".repeat(CHAIN));
    assert_eq!(errors(&chain), []);
    assert_eq!(errors(&format!("{chain} x = = 1\n")), [Code::SyntaxError]);
}

#[test]
fn long_flat_scripts_are_accepted() {
    for link in [" + x", " - x.a['b'] * 2", " and not x.a", " < x"] {
        assert_eq!(errors(&returning(&format!("x{}", link.repeat(2_000)))), [], "{link}");
    }
    assert_eq!(errors(&returning(&format!("f'{}'", "<td>{x.a:,}</td>".repeat(10_000)))), []);
    assert_eq!(errors(&format!("TABLE = [{}]\n{}", numbered(20_000, |n| format!("-{n}, ")), returning("TABLE"))), []);
    let helpers = numbered(3_000, |n| format!("def f{n}(x):\n return f{}(x)\n", n + 1));
    assert_eq!(errors(&format!("{helpers}def f3000(x):\n return x\n{}", returning("f0(x)"))), []);
    assert_eq!(errors(&format!("{helpers}def f3000(x):\n return f0(x)\n{}", returning("f0(x)"))), [Code::Recursion]);
}

#[test]
fn a_script_has_at_most_200_000_characters() {
    let start = "def run():\n    return 1\n#";
    let script = |length: usize| format!("{start}{}", "é".repeat(length - start.len()));
    assert_eq!(errors(&script(SCRIPT_CHARS)), []);
    assert_eq!(errors(&script(SCRIPT_CHARS + 1)), [Code::SizeLimit]);
}

#[test]
fn shapes_cannot_grow_without_bound() {
    let shapes = |count, fields: &str| {
        let class = |n: usize| format!("class S{n}(Shape):\n{}", fields.replace("NEXT", &format!("S{}", n + 1)));
        format!("{}class S{count}(Shape):\n a: int = 1\n{}", numbered(count, class), returning("1"))
    };
    assert_eq!(errors(&shapes(10, " a: NEXT = {}\n b: NEXT = {}\n")), []);
    assert_eq!(errors(&shapes(30, " a: NEXT\n b: NEXT\n")), [Code::SizeLimit]);
    assert_eq!(errors(&shapes(50, " a: str = field(default='', pattern='(a{0,200}){200}')\n")), [Code::SizeLimit]);
    assert_eq!(errors(&shapes(4_000, " a: NEXT\n")), [Code::SizeLimit]);
    assert_eq!(errors(&shapes(15, " a: list[NEXT] = [{}, {}, {}, {}, {}, {}, {}, {}]\n")), [Code::SizeLimit]);
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let found = errors(&returning(&format!("[{}]", numbered(25_000, |n| format!("a{n},")))));
    assert_eq!(found.len(), lsc_check::limits::DIAGNOSTICS + 1);
    assert!(errors(&"def f(:\n".repeat(25_000)).len() > 100);
    assert!(errors(&format!("def run():\n{}", " x = = 1\n".repeat(20_000))).len() > 100);
}

#[test]
fn damaged_scripts_get_an_answer() {
    const PIECES: [&str; 24] = [
        "(", ")", "[", "}", "{", "\"", "'''", "f\"{", "\\", "\n", "\n ", "\t", "é", "“", "#", ":", ",", "=", "*", "0",
        " lambda ", "\0", "\u{feff}", "\x0c",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let scripts: Vec<&str> =
        lsc_check::codes().flat_map(|code| [code.explanation().wrong, code.explanation().right]).collect();
    for _ in 0..5_000 {
        let mut script = scripts[random.usize(..scripts.len())].to_owned();
        for _ in 0..random.usize(1..4) {
            let start = script.floor_char_boundary(random.usize(..=script.len()));
            let end = script.floor_char_boundary(start + random.usize(..3));
            script.replace_range(start..end, PIECES[random.usize(..PIECES.len())]);
        }
        let accepted = errors(&script).is_empty();
        assert!(!accepted || resolve(Source::new("script.py", script.clone())).program.is_some(), "{script}");
    }
}

#[test]
fn the_warnings_stay_within_their_budget() {
    let keys = numbered(6_000, |index| format!("'k{index}':[],"));
    let scripts = [
        // Data as deep as the script is long, twice over, which then meets in one variable.
        format!("def run(x):\n a=b=0\n{} return a or b\n", " a=[a]\n b=[b]\n".repeat(12_000))
            .replace("a=b=0", "a=0;b=0"),
        format!("def run(x):\n d={{{keys}}}\n return [{}]\n", "merge(d,d)[x],".repeat(8_000)),
        // Each round carries the text one variable further.
        format!(
            "def run(x):\n for i in x:\n  log('' + 1)\n{}  v5000 = ''\n",
            numbered(5_000, |index| format!("  v{index} = v{}\n", index + 1))
        ),
        format!("def run(x):\n r=query(QBO.Bill,select=['Id'])\n return [{}]\n", "r[0].Other,".repeat(15_000)),
        format!("def run(x):\n{} return x\n", " log('{x}') # lsc: allow(missing-g)\n".repeat(5_000)),
    ];
    for script in scripts {
        assert_eq!(errors(&script), []);
    }
}
