//! A plain string that holds `{name}`, where `name` is a variable or a constant.
//!
//! A script that looks for a placeholder anywhere, as `text.replace("{name}", name)` does, means it to be text.

use foldhash::{HashMap, HashSet};
use lsc_stdlib::{Builtin, Data, Group};
use lsc_syntax::{Code, Diagnostic, Fix, Lint, Span};

use super::Rule;
use super::unused::Uses;
use crate::program::{Argument, ConstantId, Expr, ExprKind, Function, LocalId, Program};

pub(super) const RULE: Rule = Rule { codes: &[MISSING_F], ..Rule::NONE };

const MISSING_F: Code = Code::Lint(&Lint {
    name: "missing-f",
    text: "Only a string with `f` before it puts values in the place of its braces.",
    wrong: r#"
def run(payee):
    return "Paid to {payee}""#,
    right: r#"
def run(payee):
    return f"Paid to {payee}""#,
});

/// Bytes between a placeholder's braces.
const LONGEST_FIELD: usize = 100;

pub(in crate::lints) struct Placeholders<'p> {
    program: &'p Program,
    /// The placeholders in the function that is being visited.
    seen: Vec<Placeholder<'p>>,
    /// The placeholders that name something in scope.
    suspects: Vec<Placeholder<'p>>,
    looked_for: HashSet<&'p str>,
    /// Whether the script replaces text that is not written in place, which may be any placeholder.
    fills_templates: bool,
    constants: Option<HashMap<&'p str, ConstantId>>,
}

struct Placeholder<'p> {
    /// What is between the braces.
    field: &'p str,
    /// The string that holds it, or the step whose prompt does.
    within: Span,
}

impl<'p> Placeholders<'p> {
    pub(in crate::lints) fn new(program: &'p Program) -> Self {
        let looked_for = HashSet::default();
        Self { program, seen: Vec::new(), suspects: Vec::new(), looked_for, fills_templates: false, constants: None }
    }

    pub(in crate::lints) fn text(&mut self, text: &'p str, within: Span) {
        self.seen.extend(fields(text).map(|field| Placeholder { field, within }));
    }

    pub(in crate::lints) fn looked_for(&mut self, expr: &'p Expr) {
        if let Some(text) = written_text(expr) {
            self.looked_for.extend(fields(text));
        }
    }

    pub(in crate::lints) fn call(&mut self, builtin: &Builtin, arguments: &'p [Argument]) {
        if builtin.name() == "re_sub" {
            let has_brace = |argument: &Argument| match argument.value.kind {
                ExprKind::Pattern(id) => self.program.patterns[id.0].as_str().contains("\\{"),
                _ => false,
            };
            self.fills_templates |= arguments.iter().any(has_brace);
        } else if let (Group::TextMethods, [_, wanted, ..]) = (builtin.signature.group, arguments) {
            self.looked_for(&wanted.value);
            self.fills_templates |= builtin.name() == "replace" && written_text(&wanted.value).is_none();
        }
    }

    /// Keeps the placeholders of `function` that name something. That counts as a use: one warning is enough.
    pub(in crate::lints) fn resolve(&mut self, function: &Function, uses: &mut Uses) {
        if self.seen.is_empty() {
            return;
        }
        let locals: HashMap<&str, LocalId> =
            function.locals.iter().enumerate().rev().map(|(id, it)| (it.name.as_str(), LocalId(id))).collect();
        let constants = self.constants.get_or_insert_with(|| {
            self.program.constants.iter().enumerate().map(|(id, it)| (it.name.as_str(), ConstantId(id))).collect()
        });
        for placeholder in self.seen.drain(..) {
            let Some(name) = subject(placeholder.field) else { continue };
            match (locals.get(name), constants.get(name)) {
                (Some(local), _) => uses.read(*local),
                (None, Some(constant)) => uses.constant(*constant),
                (None, None) => continue,
            }
            self.suspects.push(placeholder);
        }
    }

    pub(in crate::lints) fn report(mut self, warnings: &mut Vec<Diagnostic>) {
        self.suspects.retain(|it| !self.fills_templates && !self.looked_for.contains(it.field));
        self.suspects.dedup_by_key(|it| it.within);
        for Placeholder { field, within } in self.suspects.into_iter().take(crate::limits::DIAGNOSTICS) {
            let (written, braced) = (self.program.source.slice(within), format!("{{{field}}}"));
            // In an f-string, doubled braces are how the author says that they are text.
            let Some(offset) = written.find(&braced).filter(|_| !written.contains(&format!("{{{braced}}}"))) else {
                continue;
            };
            let start = within.start as usize + offset;
            let message = format!("This string has no `f` before it, so {braced} stays as it is written.");
            let is_one_string = ['"', '\'']
                .iter()
                .any(|quote| written.starts_with(*quote) && !written.trim_matches(*quote).contains(*quote));
            let warning = Diagnostic::warning(MISSING_F, Span::new(start, start + braced.len()), message)
                .with_help(format!("Put `f` before its opening quote: `f\"… {braced} …\"`."))
                .with_fix(is_one_string.then(|| Fix::needs_review(within.first(0), "f")));
            warnings.push(warning);
        }
    }
}

fn written_text(expr: &Expr) -> Option<&str> {
    if let ExprKind::Literal(Data::Text(text)) = &expr.kind { Some(text) } else { None }
}

/// What is between each pair of single braces.
fn fields(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|rest| {
        let (field, after) = rest.split_once('}')?;
        (field.len() <= LONGEST_FIELD && !after.starts_with('}')).then_some(field)
    })
}

/// The name that `field` would read in an f-string: `rows` in `rows[0].Total:,.2f` and in `len(rows)`.
fn subject(field: &str) -> Option<&str> {
    let (value, format) = field.split_once(':').unwrap_or((field, ","));
    // A style such as `{margin:0}` or `{width:100%}` has none of these marks.
    let is_format = format.chars().all(|character| character.is_ascii_digit() || ",.df%".contains(character))
        && (format.contains([',', 'd', 'f']) || format.starts_with('.'));
    let value = match value.split_once('(') {
        Some((function, argument)) if Builtin::function(function).is_some() => argument,
        _ => value,
    };
    let end = value.find(|character: char| !character.is_alphanumeric() && character != '_').unwrap_or(value.len());
    let (name, rest) = value.split_at(end);
    (is_format && (rest.is_empty() || rest.starts_with(['.', '[', ')', ',']))).then_some(name)
}
