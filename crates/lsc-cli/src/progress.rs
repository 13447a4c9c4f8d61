//! A line for each step as it happens, and for each line of the log.

use std::time::Duration;

use lsc_report::{facts, log_line};
use lsc_stdlib::Number;
use lsc_stdlib::wording::{counted, one_line};
use lsc_syntax::printable;
use lsc_vm::{Answer, Entry, LeftOut, LoopProgress, Reply, StepKind, StepStart, StepStatus, ToolReply};

use crate::terminal::{self, DIM, ERROR, GOOD, NOTICE};

const LONGEST_DETAIL: usize = 100;
const MOST_LEFT_OUT: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Progress {
    silent: bool,
    step: Option<StepStart>,
    calls: usize,
    cost: Number,
    answer: Option<&'static str>,
    left_out: Vec<LeftOut>,
}

impl Progress {
    pub(crate) fn new(silent: bool) -> Self {
        Self { silent, ..Self::default() }
    }

    pub(crate) fn show(&mut self, entry: &Entry) {
        match entry {
            _ if self.silent => {}
            Entry::Started(start) => *self = Self { step: Some(start.clone()), ..Self::default() },
            Entry::Page(_) | Entry::Model { .. } => self.calls += 1,
            Entry::Reply(Reply::Model(reply)) => self.cost = self.cost.plus(reply.cost).unwrap_or(self.cost),
            Entry::Reply(Reply::Person(Answer::Confirm(yes))) => self.answer = Some(if *yes { "yes" } else { "no" }),
            Entry::Reply(Reply::Tool(ToolReply::Rows { left_out, .. })) => self.left_out.extend_from_slice(left_out),
            Entry::Ended { status, error } => self.end_step(*status, error.as_deref()),
            Entry::Log(line) => terminal::say(&format!("{DIM}  {:<21}{DIM:#}{}\n", "log", log_line(line))),
            Entry::Tool(call) if self.is_in_agent() => {
                aside("agent reads", &format!("{}.{} {}", call.connector, call.tool, call.arguments))
            }
            Entry::Person(request) if self.is_in_agent() => aside("agent asks", &request.prompt),
            Entry::Tool(_)
            | Entry::Person(_)
            | Entry::Reply(_)
            | Entry::Early(_)
            | Entry::Refused { .. }
            | Entry::Unsent { .. }
            | Entry::Trusted(_) => {}
            // They are shown with the result, and with each question.
            Entry::Notice(_) => {}
        }
    }

    fn is_in_agent(&self) -> bool {
        self.step.as_ref().is_some_and(|step| step.kind == StepKind::Agent)
    }

    fn end_step(&mut self, status: StepStatus, error: Option<&str>) {
        let Some(StepStart { line, kind, subject, .. }) = self.step.take() else { return };
        let (style, mark) = match status {
            StepStatus::Done | StepStatus::Waiting => (GOOD, '✓'),
            StepStatus::Unsent => (NOTICE, '○'),
            StepStatus::Handled => (NOTICE, '!'),
            StepStatus::Failed => (ERROR, '✗'),
        };
        let call = match kind {
            StepKind::Query => "page",
            StepKind::Agent => "round",
            _ => "attempt",
        };
        let details = [
            (status == StepStatus::Unsent).then(|| "not sent".into()),
            self.answer.filter(|_| kind == StepKind::Confirm).map(String::from),
            (self.calls > 1).then(|| counted(self.calls, call)),
            (!self.cost.is_zero()).then(|| format!("${}", self.cost)),
            error.filter(|_| status == StepStatus::Handled).map(|error| format!("handled: {}", shortened(error))),
        ];
        let details: Vec<String> = details.into_iter().flatten().collect();
        let details =
            if details.is_empty() { String::new() } else { format!("  {DIM}({}){DIM:#}", details.join(", ")) };
        terminal::say(&format!(
            "{style}{mark}{style:#} {DIM}line {line:<4}{DIM:#}{:<12}{}{details}\n",
            kind.to_string(),
            shortened(&subject)
        ));
        self.left_out.iter().take(MOST_LEFT_OUT).for_each(|row| aside("left out", &facts::left_out(row)));
        if self.left_out.len() > MOST_LEFT_OUT {
            aside("left out", "more rows, which `lsc show` and --json list");
        }
    }
}

/// Stands between the lines of a long loop's steps.
pub(crate) fn show_loop(progress: &LoopProgress, left: Duration) {
    let LoopProgress { line, done, of, calls_in_flight, cost } = progress;
    let cost = if cost.is_zero() { String::new() } else { format!(", ${} so far", cost.round(4).unwrap_or(*cost)) };
    let left = match left.as_secs() + 1 {
        seconds @ ..120 => counted(seconds as usize, "second"),
        seconds => counted(seconds.div_ceil(60) as usize, "minute"),
    };
    aside(
        &format!("loop at line {line}"),
        &format!("{done} of {of} done, {calls_in_flight} in flight{cost}, about {left} left"),
    );
}

fn aside(what: &str, text: &str) {
    terminal::say(&format!("{DIM}  {what:<21}{}{DIM:#}\n", shortened(text)));
}

fn shortened(text: &str) -> String {
    printable(&lsc_stdlib::wording::shortened(&one_line(text), LONGEST_DETAIL))
}
