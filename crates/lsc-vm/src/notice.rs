//! Notices: what a run says about a value that is right by the language, and probably not what its author meant.
//!
//! A notice changes nothing in the run. Each place raises at most one, and a pause does not reset that.

use lsc_check::step::StepKind;
use lsc_check::{Code, Diagnostic, Severity, Span, accepted_codes, answers};
use lsc_stdlib::Finding;
use lsc_stdlib::wording::{counted, shortened};
use serde::{Deserialize, Serialize};

use crate::bytecode::Instruction;
use crate::journal::Entry;
use crate::run::Run;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[display("At line {line} [{code}]: {message} {help}")]
pub struct Notice {
    pub code: Code,
    pub line: u32,
    pub span: Span,
    pub message: String,
    pub help: String,
}

impl Notice {
    /// For showing it with an excerpt of the script.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let help = format!("{} If it is meant, end the line with `# lsc: allow({})`.", self.help, self.code);
        Diagnostic { severity: Severity::Notice, ..Diagnostic::warning(self.code, self.span, &self.message) }
            .with_help(help)
    }
}

impl Run {
    /// Notes a finding at the step that the run is in.
    pub(crate) fn observe(&mut self, finding: Finding) {
        self.machine.context.observer.at(self.machine.position).look(|| Some(finding));
    }

    /// Whether a step writes or may wait for a person. Notices wait for such a step, since a later record may still
    /// have a field that seemed to be missing.
    pub(crate) fn are_notices_due(&self, step: &StepKind) -> bool {
        match step {
            StepKind::Query(_) => false,
            StepKind::Ask(ask) => ask.agent.is_some(),
            StepKind::Tool { tool, .. } => self.catalog.is_write(&tool.connector, &tool.tool),
            StepKind::Request(_) => true,
        }
    }

    /// Enters in the journal a notice for each new finding that the author has not accepted.
    pub(crate) fn raise_notices(&mut self) {
        let mut findings = self.machine.context.observer.take_findings();
        findings.retain(|(position, finding)| self.is_worth_a_notice(*position, finding));
        if findings.is_empty() {
            return;
        }
        let (source, places) = (self.script.source(), &self.script.0.code.places);
        let accepted = accepted_codes(source);
        for (position, finding) in findings {
            let (span, (code, message, help)) = (places[position].span, wording(finding));
            let line = source.line_of(span);
            if !accepted.contains(&(line, code)) {
                self.journal.push(Entry::Notice(Notice { code, line, span, message, help }));
            }
        }
    }

    /// Two kinds of finding depend on the code around them, which decides whether they are mistakes.
    fn is_worth_a_notice(&self, position: usize, finding: &Finding) -> bool {
        let code = &self.script.0.code;
        match finding {
            // A script that tests the result for None handles an unreadable amount. A default given with `or` hides it.
            Finding::UnreadAmount { .. } => {
                matches!(code.instructions.get(position + 1), Some(Instruction::MoveIf { is: true, .. }))
            }
            Finding::NoneAsText => {
                answers::is_argument_of_a_write(self.script.program(), &self.catalog, code.places[position].span)
            }
            _ => true,
        }
    }
}

/// The code, the message and the help.
fn wording(finding: Finding) -> (Code, String, String) {
    const LONGEST_NAME: usize = 80;
    match finding {
        Finding::NearMissField { wanted, present } => {
            let (wanted, present) = (shortened(&wanted, LONGEST_NAME), shortened(&present, LONGEST_NAME));
            let message = format!("No record seen here has the field {wanted}, so it reads as missing.");
            (Code::NearMissField, message, format!("Did you mean `{present}`?"))
        }
        Finding::CutQuery { limit, is_certain } => {
            let rest = if is_certain { "more rows match" } else { "more rows may match" };
            let message = format!("This query stopped at its limit of {}, and {rest}.", counted(limit, "row"));
            (Code::CutQuery, message, "Remove `limit=` to get every row, or narrow the query with `where=`.".into())
        }
        Finding::PartialMatch { text } => (
            Code::UnanchoredPattern,
            format!("The pattern matched only a part of {text}, and all of that text was cleared."),
            "Start the pattern with `^` and end it with `$`.".into(),
        ),
        Finding::MixedCurrencies { first, second } => (
            Code::MixedCurrencies,
            format!("to_number dropped both {first} and {second} here, so amounts in two currencies now look alike."),
            "Keep each currency apart, with `money(amount, currency=…)`.".into(),
        ),
        Finding::UnreadAmount { text } => (
            Code::UnreadAmount,
            format!("to_number cannot read {text}, so the value after `or` took its place."),
            "Rewrite the text first, or test the result with `is None` and report the row.".into(),
        ),
        Finding::DateAgainstDateTime { date, date_time } => (
            Code::DateAgainstDateTime,
            format!("{date_time} is on the day {date}, but as text it comes after it, and that decided this test."),
            "To compare days, put `date(…)` around the value that has a time.".into(),
        ),
        Finding::CaughtRunLimit { ai_calls } => (
            Code::CaughtRunLimit,
            format!(
                "The run had made all its {ai_calls} AI calls, so from here on an `except` stood in for the model."
            ),
            "Raise the limit with `--limit ai_calls=N` or in the app's settings.".into(),
        ),
        Finding::TextAgainstNumber { text, number } => (
            Code::NeverEqual,
            format!("The text {text} was compared with the number {number}, and a text never equals a number."),
            "Turn the number into text with `str(…)`, or read the text with `float(…)`.".into(),
        ),
        Finding::DigitsAsText { picked, other } => (
            Code::DigitsAsText,
            format!("{picked} was picked over {other}, because they are compared as text and not as numbers."),
            "Read each with `float(…)`, or add `key=float`.".into(),
        ),
        Finding::TextAsItems { text } => (
            Code::TextAsItems,
            format!("The text {text} was added to a list one character at a time."),
            "To add it as one item, write `items.append(text)`.".into(),
        ),
        Finding::NoneAsText => (
            Code::NoneAsText,
            "A value in this f-string is missing, so the write has the word None in its place.".into(),
            "Give the value a default, such as `{value or ''}`.".into(),
        ),
    }
}
