//! Compares the quick reader with the parser, on scripts and on scripts with words changed at random.

use rustpython_parser::{Mode, lexer};

use super::Tokens;
use crate::Code;

const EVERY_FORM: &str = r#"
"""Background."""
RATES = {"a": [1, -2.5, (True, None)], 3: "x" "y", (1,): r"\d", (): "\n", 4: {}, 5: [],}
class Bill(Shape):
    kind: Enum["a", "b"] = field(default="a")
    lines: list[Line]
def net(bill: Bill, rate,) -> float:
    return -bill.gross ** -rate ** 2 * (1 + rate) // 3 % 4 - 5 / 6, 7
def run():
    a, (b, [c.d]), e[0] = 1 if not a < b <= c and d or e is not None and not f else 2 if g else 3
    (a).b += (c)
    for i, j in zip(a[1:], a[:-1], a[::2], a[i:j:k], a[:]), b:
        if i not in j: continue
        elif i in j or i is None or i != j:
            break
        elif i >= j > k == l:
            pass
        else:
            assert (i), f"{i:,} of {j['k']}" "more"
    try:
        rows = query(QBO.Bill, where=[x for x in y if z if w for u, v in x], key=lambda p, q: (p.r for s in t))
    except (A, B) as e:
        return
    except C:
        log(sum(x * 2 for x in y), a={k: v for k, v in d.items()}, b=lambda: 0)
"#;

const WORDS: &[&str] = &[
    "#", "\\", "\"", "'''", "é", "\t", "\n  ", "0", "07", "1.", ".5", "1e3", "/", ">", "%", "type", "match", "r", "b",
    "", "", "", "(", ")", "[", "]", "{", "}", ",", ":", "=", ".", "-", "+", "*", "**", "<", "+=", ";", "\n", "\n    ",
    "a", "(a)", "1", "'s'", "f'{a}'", "not", "in", "is", "if", "else", "for", "and", "or", "lambda", "as", "a=1", "()",
    "a,",
];

/// Whether the quick reader took the whole text. What it took, and the rest, must come to the parser's tree.
fn is_read(text: &str) -> bool {
    let parse_from = |start: usize| {
        let module = rustpython_parser::parse_starts_at(&text[start..], Mode::Module, "", (start as u32).into());
        module.ok().map(|module| module.module().unwrap().body)
    };
    let super::Beginning { body, rest } = super::module(&mut Tokens::new(text, 0), 0);
    assert!(rest.is_some() || Tokens::new(text, 0).eq(lexer::lex(text, Mode::Module)), "{text}");
    let others = rest.map_or(Some(Vec::new()), parse_from);
    assert_eq!(others.map(|others| [body, others].concat()), parse_from(0), "{text}");
    rest.is_none()
}

fn scripts() -> Vec<String> {
    let examples = Code::ALL.iter().map(|code| code.explanation().right.to_owned());
    examples.chain([EVERY_FORM.to_owned()]).collect()
}

#[test]
fn every_form_of_the_dialect_is_read() {
    for script in scripts() {
        assert!(is_read(&script), "{script}");
    }
}

#[test]
fn a_changed_script_is_read_as_the_parser_reads_it_or_not_at_all() {
    let (scripts, mut random) = (scripts(), fastrand::Rng::with_seed(1));
    let mut read = 0;
    for round in 0..5_000 {
        let mut text = if round % 2 == 0 { scripts.last() } else { random.choice(&scripts) }.unwrap().clone();
        let tokens: Vec<_> = lexer::lex(&text, Mode::Module).map(|token| token.unwrap().1).collect();
        let first = random.usize(..tokens.len());
        let last = tokens[(first + random.usize(..2)).min(tokens.len() - 1)];
        let (start, end) = (tokens[first].start(), if random.bool() { last.end() } else { tokens[first].start() });
        let words: Vec<_> = (0..random.usize(1..3)).map(|_| *random.choice(WORDS).unwrap()).collect();
        let gap = if random.bool() { " " } else { "" };
        text.replace_range(
            usize::from(start)..usize::from(end),
            &words.iter().map(|word| format!("{word}{gap}")).collect::<String>(),
        );
        read += usize::from(is_read(&text));
    }
    assert!(read > 250, "only {read} were compared");
}
