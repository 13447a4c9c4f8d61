//! Questions for the person at the terminal. Escape or Ctrl-C gives `None`, which leaves the run waiting.

mod approval;
mod form;
pub(crate) mod plan;

use inquire::{Confirm, MultiSelect, Select, Text};
use logicscript::engine::{Engine, Report};
use lsc_report::{printable_lines, readable};
use lsc_stdlib::Data;
use lsc_syntax::printable;
use lsc_vm::{Answer, JsonText, PersonRequest, RequestKind};

use crate::terminal::{self, BOLD, DIM};

const PAGE_ROWS: usize = 12;
const LATER: &str = "esc to answer later";

pub(crate) fn confirm(question: &str) -> Option<bool> {
    Confirm::new(question).with_placeholder("y/n").prompt().ok()
}

/// A form starts from the answer that was just `refused`, so that only its mistake has to be typed again.
pub(crate) fn ask(engine: &Engine, report: &Report, refused: Option<&Answer>) -> Option<Answer> {
    let request = &report.request.as_ref()?.request;
    terminal::say(&format!("\n{}{}", heading(request), subject(request)));
    let options = || request.options.iter().flatten().map(|option| printable(option)).collect();
    let answer = match request.kind {
        RequestKind::Confirm => {
            terminal::say(&plan::view(report));
            Answer::Confirm(Confirm::new("Yes or no?").with_placeholder("y/n").with_help_message(LATER).prompt().ok()?)
        }
        RequestKind::Choose => {
            let help = format!("↑↓ to move, enter to choose, type to filter, {LATER}");
            Answer::Choose(
                Select::new("Choose one:", options())
                    .with_page_size(PAGE_ROWS)
                    .with_help_message(&help)
                    .raw_prompt()
                    .ok()?
                    .index,
            )
        }
        RequestKind::ChooseMany => {
            let help = format!("space to tick, → all, ← none, enter when done, {LATER}");
            let ticked = MultiSelect::new("Choose any:", options())
                .with_page_size(PAGE_ROWS)
                .with_help_message(&help)
                .raw_prompt();
            Answer::ChooseMany(ticked.ok()?.into_iter().map(|option| option.index).collect())
        }
        RequestKind::Input => {
            let earlier = if let Some(Answer::Form(values)) = refused { values } else { &Data::None };
            Answer::Form(form::fill(&data(&request.form), earlier)?)
        }
        RequestKind::Approve => approval::decide(request, engine, report)?,
        RequestKind::Question => Answer::Text(Text::new("Your answer:").with_help_message(LATER).prompt().ok()?),
    };
    terminal::say("\n");
    Some(answer)
}

/// The request in full, for someone who will answer it later.
pub(crate) fn describe(request: &PersonRequest) -> String {
    let details = match request.kind {
        RequestKind::Confirm | RequestKind::Question => String::new(),
        RequestKind::Choose | RequestKind::ChooseMany => request
            .options
            .iter()
            .flatten()
            .enumerate()
            .map(|(position, option)| format!("{position:>4}  {}\n", printable(option)))
            .collect(),
        RequestKind::Input => form::describe(&data(&request.form)),
        RequestKind::Approve => approval::view(request, &data(&request.value)),
    };
    heading(request) + &subject(request) + &details
}

/// What a request that the script does not make is about: the inputs that an agent chose, or a repeated write.
fn subject(request: &PersonRequest) -> String {
    request
        .value
        .as_ref()
        .filter(|_| request.kind != RequestKind::Approve)
        .map(|_| approval::view(request, &data(&request.value)))
        .unwrap_or_default()
}

fn heading(request: &PersonRequest) -> String {
    let asker = if request.kind == RequestKind::Question { "the agent at line" } else { "line" };
    let (prompt, by) = (printable_lines(request.prompt.trim()), printable(&request.by));
    format!("{BOLD}{prompt}{BOLD:#}  {DIM}(for {by}, from {asker} {}){DIM:#}\n", request.line)
}

fn data(json: &Option<JsonText>) -> Data {
    json.as_ref().map(|json| readable(json).unwrap_or_else(|| json.as_str().into())).unwrap_or_default()
}
