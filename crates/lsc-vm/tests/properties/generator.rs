//! Writes valid scripts from a seed and the rules in `grammar.txt`.
//!
//! Each script gets only some of the rules, so that rare ones meet and one flow often decides a write.

use std::collections::BTreeMap;

use fastrand::Rng;

pub(super) const GRAMMAR: &str = include_str!("grammar.txt");

/// The Shapes and constants that the rules name.
pub(super) const DECLARATIONS: &str = include_str!("declarations.txt");

const VALUE_KINDS: [&str; 8] = ["text", "number", "texts", "row", "rows", "table", "groups", "pair"];
const BLOCK_DEPTH: usize = 3;
const EXPRESSION_DEPTH: usize = 3;
/// Some helpers are called through so many others that the checker takes their worst case.
const RELAYS: usize = 101;

#[derive(Clone)]
struct Rule {
    weight: usize,
    parts: Vec<Part>,
}

#[derive(Clone)]
enum Part {
    Text(String),
    Hole { kind: String, sees_new: bool },
    Variable(String),
    Again,
    New(String),
    Needs(String),
}

impl Rule {
    fn new(weight: usize, template: &str) -> Self {
        let mut parts = Vec::new();
        let mut rest = template;
        // The `<` of a comparison is followed by a space or by `=`.
        let opens =
            |text: &str| text.match_indices('<').map(|it| it.0).find(|at| !text[at + 1..].starts_with([' ', '=']));
        while let Some(start) = opens(rest) {
            let (hole, after) = rest[start + 1..].split_once('>').unwrap();
            parts.push(Part::Text(rest[..start].replace("\\n", "\n")));
            parts.push(match hole.split_at(1) {
                ("@", kind) => Part::Variable(kind.into()),
                ("+", kind) => Part::New(kind.into()),
                ("?", kind) => Part::Needs(kind.into()),
                _ if hole == "again" => Part::Again,
                _ => Part::Hole { kind: hole.trim_end_matches('*').into(), sees_new: hole.ends_with('*') },
            });
            rest = after;
        }
        parts.push(Part::Text(rest.replace("\\n", "\n")));
        Self { weight, parts }
    }
}

#[derive(Clone, Default)]
struct Scope {
    /// The kind and the name of each.
    variables: Vec<(String, String)>,
    in_run: bool,
    loops: usize,
    blocks: usize,
    expressions: usize,
}

impl Scope {
    fn names(&self, kind: &str) -> Vec<&str> {
        self.variables.iter().filter(|(known, _)| known == kind).map(|(_, name)| name.as_str()).collect()
    }

    fn allows(&self, part: &Part) -> bool {
        match part {
            Part::Text(_) | Part::Again | Part::New(_) => true,
            Part::Variable(kind) => self.variables.iter().any(|(known, _)| known == kind),
            Part::Needs(kind) if kind == "loop" => self.loops > 0,
            Part::Needs(_) => self.in_run && self.loops <= lsc_stdlib::limits::STEP_LOOP_DEPTH,
            Part::Hole { kind, .. } if kind == "block" || kind == "loop" => self.blocks < BLOCK_DEPTH,
            Part::Hole { .. } => self.expressions < EXPRESSION_DEPTH,
        }
    }
}

struct Generator {
    random: Rng,
    rules: BTreeMap<&'static str, Vec<Rule>>,
    names_made: usize,
}

/// With these, most steps are reads and AI steps in loops, and what follows them depends on their replies.
const CALLING_RULES: [(&str, usize, &str); 12] = [
    ("step", 30, "<@memo> = ask(Memo, \"Word it.\", data={\"seen\": <any>}, limit=1)"),
    ("step", 30, "<@row> = Books.row(like=<any>)"),
    ("step", 8, "<@rows> = Books.rows(like=<any>)"),
    ("step", 8, "<@rows> = query(QBO.Bill, where=[QBO.Bill.DocNumber == str(<text>)])"),
    ("step", 8, "<@memo> = agent(Memo, \"Look it up.\", data={\"seen\": <any>}, tools=[Books.rows], steps=4, limit=1)"),
    ("step", 20, "try:\\n    <@row> = Books.row(risky=<any>)\\nexcept ConnectorError as <+text>:<block*>"),
    (
        "step",
        20,
        "try:\\n    <@memo> = ask(Memo, \"A risky one.\", data={\"seen\": <any>}, limit=1)\\nexcept (ModelError, SchemaError, LimitExceeded):<block>",
    ),
    ("statement", 25, "<?step><step>"),
    ("statement", 12, "for <+row> in <rows>[:3]:<loop*>"),
    ("statement", 8, "if <@memo>.flag:<block>"),
    ("statement", 4, "for <+text> in <@memo>.words:<loop*>"),
    ("row", 2, "(<@row> if <@memo>.flag else <@row>)"),
];

pub(super) fn script(seed: u64) -> String {
    script_with(seed, &[])
}

pub(super) fn calling_script(seed: u64) -> String {
    script_with(seed, &CALLING_RULES)
}

fn script_with(seed: u64, more_rules: &[(&'static str, usize, &'static str)]) -> String {
    let mut generator = Generator::new(seed);
    for (kind, weight, template) in more_rules {
        generator.rules.get_mut(kind).unwrap().push(Rule::new(*weight, template));
    }
    let helpers: String = (0..generator.random.usize(0..4)).map(|number| generator.helper(number)).collect();
    format!("{DECLARATIONS}{helpers}{}", generator.run())
}

fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n{line}").replace('\n', "\n    ")).collect()
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let kept_in_ten = random.usize(2..=10);
        let (mut rules, mut kind) = (BTreeMap::<_, Vec<Rule>>::new(), "");
        for line in GRAMMAR.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let Some((weight, template)) = line.split_once(' ') else {
                kind = line.trim_matches(['[', ']']);
                continue;
            };
            let (weight, known) = (weight.parse().unwrap(), rules.entry(kind).or_default());
            if known.is_empty() || weight > 3 || random.usize(0..10) < kept_in_ten {
                known.push(Rule::new(weight, template));
            }
        }
        Self { random, rules, names_made: 0 }
    }

    fn variable(&mut self, kind: &str) -> (String, String) {
        self.names_made += 1;
        (kind.into(), format!("{kind}{}", self.names_made))
    }

    /// Later code may call it.
    fn helper(&mut self, number: usize) -> String {
        let kinds = ["text", "text", "texts", "row", "row", "rows", "table", "pair", "memo"];
        let takes: Vec<_> = (0..self.random.usize(1..4)).map(|_| self.random.choice(kinds).unwrap()).collect();
        let gives = self.random.choice(VALUE_KINDS).unwrap();
        let variables = takes.iter().map(|kind| self.variable(kind)).collect();
        let mut scope = Scope { variables, blocks: 1, ..Scope::default() };
        let parameters: Vec<_> = scope.variables.iter().map(|(_, name)| name.clone()).collect();

        let mut lines = vec![self.declare(gives, &mut scope)];
        self.rules
            .get_mut("statement")
            .unwrap()
            .push(Rule::new(3, &format!("if <test>:<block>\n    return <{gives}>")));
        lines.extend((0..self.random.usize(1..4)).map(|_| self.expand("statement", &scope)));
        lines.push(format!("return {}", self.expand(gives, &scope)));
        self.rules.get_mut("statement").unwrap().pop();

        let holes = takes.iter().map(|kind| if *kind == "memo" { "<@memo>".into() } else { format!("<{kind}>") });
        let relays = if self.random.usize(..10) == 0 { RELAYS } else { 0 };
        let call = Rule::new(5, &format!("helper{number}_{relays}({})", holes.collect::<Vec<_>>().join(", ")));
        for kind in [gives, "statement"] {
            self.rules.get_mut(kind).unwrap().push(call.clone());
        }
        let signature = |relay: usize| format!("helper{number}_{relay}({})", parameters.join(", "));
        let relay = |relay| format!("def {}:\n    return {}\n", signature(relay + 1), signature(relay));
        format!("\n\ndef {}:{}\n{}", signature(0), indented(&lines), (0..relays).map(relay).collect::<String>())
    }

    fn declare(&mut self, kind: &str, scope: &mut Scope) -> String {
        let value = self.expand(kind, &Scope { expressions: EXPRESSION_DEPTH - 1, ..scope.clone() });
        let variable = self.variable(kind);
        let line = format!("{} = {value}", variable.1);
        scope.variables.push(variable);
        line
    }

    /// It ends by writing each variable and some parts of it, so that taint left anywhere is found.
    fn run(&mut self) -> String {
        let given = [("rows", "given"), ("report", "report")].map(|(kind, name)| (kind.into(), name.into()));
        let mut scope = Scope { variables: given.into(), in_run: true, ..Scope::default() };
        let mut lines = vec!["report = Books.report()".to_owned()];
        for kind in VALUE_KINDS.into_iter().chain(["text", "texts", "row"]) {
            lines.push(self.declare(kind, &mut scope));
        }
        lines.push("memo = ask(Memo, \"Word it.\")".into());
        scope.variables.push(("memo".into(), "memo".into()));
        // Aliases made before the taint arrives are the ones that are easy to miss.
        for (kind, count) in [("statement", 0..6), ("source", 1..3), ("statement", 2..12)] {
            lines.extend((0..self.random.usize(count)).map(|_| self.expand(kind, &scope)));
        }
        lines.push("request_confirm(\"Post it all?\")".into());
        for (kind, name) in &scope.variables {
            let parts: &[_] = match kind.as_str() {
                "row" => &["", ".a", ".tags[0]"],
                "rows" => &["[-1].b", "[0].tags"],
                "table" => &["", ".a"],
                "report" => &["", ".data.deals[0].deal.a"],
                "memo" => &[".kind"],
                _ => &[""],
            };
            lines.extend(parts.iter().map(|part| format!("Books.post(value={name}{part})")));
        }
        let names: Vec<_> = scope.variables.iter().map(|(_, name)| name.as_str()).collect();
        format!("\n\ndef run(given):{}\n    return [{}]\n", indented(&lines), names.join(", "))
    }

    fn expand(&mut self, kind: &str, scope: &Scope) -> String {
        if kind == "block" || kind == "loop" {
            let loops = scope.loops + usize::from(kind == "loop");
            let inner = Scope { loops, blocks: scope.blocks + 1, expressions: 0, ..scope.clone() };
            let lines: Vec<_> = (0..self.random.usize(1..5)).map(|_| self.expand("statement", &inner)).collect();
            return indented(&lines);
        }
        let rule = self.choose(kind, scope);
        let expressions = scope.expressions + usize::from(!matches!(kind, "statement" | "step" | "any"));
        let outer = Scope { expressions, ..scope.clone() };
        let mut inner = outer.clone();
        for part in &rule.parts {
            if let Part::New(kind) = part {
                inner.variables.push(self.variable(kind));
            }
        }
        let (mut new_names, mut last) = (inner.variables[outer.variables.len()..].iter(), "");
        let mut text = String::new();
        for part in &rule.parts {
            match part {
                Part::Text(fixed) => text += fixed,
                Part::Hole { kind, sees_new } => text += &self.expand(kind, if *sees_new { &inner } else { &outer }),
                Part::Variable(kind) => {
                    // The latest variables are those of the loop or the lambda in hand.
                    let names = scope.names(kind);
                    last = names[self.random.usize(..names.len()).max(self.random.usize(..names.len()))];
                    text += last;
                }
                Part::Again => text += last,
                Part::New(_) => text += &new_names.next().unwrap().1,
                Part::Needs(_) => {}
            }
        }
        text
    }

    fn choose(&mut self, kind: &str, scope: &Scope) -> Rule {
        let usable = || self.rules[kind].iter().filter(|rule| rule.parts.iter().all(|part| scope.allows(part)));
        let drawn = self.random.usize(..usable().map(|rule| rule.weight).sum::<usize>());
        usable().flat_map(|rule| std::iter::repeat_n(rule, rule.weight)).nth(drawn).unwrap().clone()
    }
}
