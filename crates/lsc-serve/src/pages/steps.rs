//! The steps of a run, and its log.

use logicscript::engine::{Report, State};
use lsc_report::decisions::in_words;
use lsc_report::facts;
use lsc_stdlib::limits::LOG_LINES;
use lsc_vm::wording::{grouped, shortened};
use lsc_vm::{Answer, StepKind, StepRecord, StepStatus};
use maud::{Markup, html};

use super::Visit;
use super::failure::error_text;
use super::layout::{folded, table};
use super::value::{data, read_only, text};

const LONGEST_SUBJECT: usize = 300;
/// While a run moves, the page is fetched again and again, so it shows only the newest steps.
const LIVE_STEPS: usize = 15;

pub(super) fn steps(visit: &Visit<'_>, all: &[StepRecord], is_moving: bool) -> Markup {
    let first = if is_moving { all.len().saturating_sub(LIVE_STEPS) } else { 0 };
    let rows = all.iter().enumerate().skip(first).map(|(position, step)| row(visit, position, step, is_moving));
    let table = table(["Step", "What", "Status", "Took", "Cost", "Answer or error"], rows);
    html! {
        @if !all.is_empty() {
            section #steps {
                h2 { "Steps" @if first > 0 { " (the last " (LIVE_STEPS) " of " (grouped(all.len())) ")" } }
                (folded("all-steps", all.len() - first, "step", table))
            }
        }
    }
}

pub(super) fn log(report: &Report) -> Markup {
    let (lines, dropped) = (&report.history.log, report.dropped_log_lines as usize);
    // Only a run that has come to its own end has counted the lines that it dropped.
    let may_be_cut = lines.len() >= LOG_LINES && !matches!(report.state, Some(State::Done | State::Failed));
    html! {
        @if !lines.is_empty() {
            section #log {
                h2 { "Log" }
                @if dropped > 0 { p.note.warn { "The log was cut after " (grouped(lines.len())) " lines, and lacks " (grouped(dropped)) " more." } }
                @else if may_be_cut { p.note.warn { "The log is full at " (grouped(lines.len())) " lines. Any later ones were cut." } }
                (folded("all-lines", lines.len(), "line", html! { pre { @for line in lines { (lsc_report::log_line(line)) "\n" } } }))
            }
        }
    }
}

fn row(visit: &Visit<'_>, position: usize, step: &StepRecord, is_moving: bool) -> [Markup; 6] {
    let (tone, status) = match step.status {
        StepStatus::Done => ("good", "done"),
        StepStatus::Failed => ("bad", "failed"),
        StepStatus::Handled => ("warn", "handled"),
        StepStatus::Unsent => ("", "not sent"),
        StepStatus::Waiting if is_moving => ("busy", "running"),
        StepStatus::Waiting => ("warn", "waiting"),
    };
    [
        html! { b { (step.start.kind.to_string().replace('_', " ")) } " " span.quiet { "line\u{A0}" (step.start.line) } },
        html! { span.text { (shortened(&step.start.subject, LONGEST_SUBJECT)) } },
        html! { span.badge.(tone) { (status) } },
        html! { (facts::took(&step.detail).replace(' ', "\u{A0}")) },
        html! { (facts::dollars(step.detail.cost)) },
        html! {
            (answer(position, step))
            @if let Some(error) = &step.error { div { (text(&error_text(visit, error))) } }
            @if !step.left_out.is_empty() {
                details #{ "left-out-" (position) } {
                    summary { "Rows left out" }
                    ul { @for row in &step.left_out { li.text { (facts::left_out(row)) } } }
                }
            }
        },
    ]
}

fn answer(position: usize, StepRecord { start, detail, .. }: &StepRecord) -> Markup {
    let Some(answer) = detail.answer.as_ref().map(|json| data(Some(json))) else { return html! {} };
    let is_from_a_person = !matches!(start.kind, StepKind::Ask | StepKind::Agent);
    match Answer::try_from(answer.clone()).ok().filter(|_| is_from_a_person) {
        Some(Answer::Timeout) => html! {},
        Some(decided) => {
            html! { @if let Some(by) = &detail.answered_by { (by) ": " } (text(&in_words(&decided, &[]))) }
        }
        None => html! { details #{ "answer-" (position) } { summary { "The AI's answer" } (read_only(&answer)) } },
    }
}
