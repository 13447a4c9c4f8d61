//! A run as the agent is shown it: Markdown, the same as data, and the result's file.
//!
//! Every part is bounded, and says what it leaves out. A result is given whole or not at all, since a part of one could
//! pass for the whole.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use logicscript::engine::project::McpConfig;
use logicscript::engine::vm::Deliverable;
use logicscript::engine::{Hold, Report, State};
use lsc_assist::sample;
use lsc_report::{Finished, Form, failure_view, log_line, writes_view};
use lsc_stdlib::wording::{counted, grouped, shortened};
use lsc_syntax::Colour;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::Refusal;
use crate::service::Service;

pub(crate) const RUNS_URI: &str = "lsc://runs/";
/// A larger file is only named, and read as a resource.
const LARGEST_ATTACHMENT: usize = 256 << 10;
const LONGEST_ERROR: usize = 3_000;
/// Many readers of JSON stop at 128 levels, and the message has some of its own.
const DEEPEST: usize = 100;
const ROOM_FOR_LOG: usize = 4_000;

/// The parts of the result that the agent is shown.
#[derive(Default)]
struct Shown {
    markdown: String,
    /// A remark about the result's file.
    remark: String,
    value: Value,
    too_large: Value,
    files: Vec<Value>,
    attachment: Option<ResourceContents>,
}

impl Service {
    pub(crate) fn outcome(&self, report: &Report, table: &McpConfig) -> CallToolResult {
        let (history, room) = (&report.history, table.result_characters);
        let is_app = report.record.as_ref().is_some_and(|record| record.app.is_some());
        let shown = report.result.as_ref().map(|result| self.result(report, result, room, is_app)).unwrap_or_default();
        let (writes, log) = (first_of(&history.writes, room), first_of(&history.log, ROOM_FOR_LOG));
        let writes_omitted = history.writes.len() - writes.len();
        let log_omitted = history.log.len() - log.len() + report.dropped_log_lines as usize;
        // An app's failure is shown without its variables, which may hold data that the app would never return.
        let failure = report.error.as_ref().map(|error| match is_app {
            true => shortened(&format!("{}: {error}", error.kind), LONGEST_ERROR),
            false => shortened(&failure_view(error, &report.source, Colour::Plain), LONGEST_ERROR),
        });

        let standing = standing(report);
        let mut sections = vec![shown.markdown, shown.remark, failure.as_deref().map(code).unwrap_or_default()];
        if !history.writes.is_empty() {
            // The headline counts all the writes, including those that are left out.
            let headline = lsc_report::writes_headline(&history.writes, report.dry_run);
            let view = writes_view(writes, report.dry_run, None);
            sections.extend([headline, code(view.split_once("\n\n").unwrap_or_default().1)]);
        }
        sections.extend(omitted(writes_omitted, "write"));
        let lines: Vec<String> = log.iter().map(log_line).collect();
        sections.extend((!log.is_empty()).then(|| format!("The log:\n\n{}", code(&lines.join("\n")))));
        sections.extend(omitted(log_omitted, "log line"));
        sections.extend(report.all_notices().iter().map(|notice| code(notice)).chain([standing.clone()]));
        sections.retain(|section| !section.is_empty());

        let request = report.request.as_ref().map(|asked| {
            let prompt = shortened(&asked.request.prompt, LONGEST_ERROR);
            json!({"prompt": prompt, "by": asked.request.by, "expires_at": asked.expires_at, "before_start": asked.hold == Some(Hold::Start)})
        });
        let error =
            report.error.as_ref().map(|error| json!({"kind": error.kind, "line": error.line, "message": failure}));
        let is_withheld = !shown.too_large.is_null() && shown.files.is_empty();
        let data = json!({
            "status": report.state, "run": report.run(), "summary": standing, "dry_run": report.dry_run,
            "value": shown.value, "too_large": shown.too_large, "files": shown.files,
            "writes": to_json(&writes), "writes_omitted": writes_omitted, "log": to_json(&log), "log_omitted": log_omitted,
            "request": request, "error": error, "notices": report.all_notices(), "usage": to_json(&report.usage),
        });
        let text = sections.iter().map(|section| section.trim_end()).collect::<Vec<_>>().join("\n\n");
        let mut result = answer(text, data, report.error.is_some() || is_withheld);
        result.content.extend(shown.attachment.map(ContentBlock::resource));
        result
    }

    fn result(&self, report: &Report, result: &Deliverable, room: usize, is_app: bool) -> Shown {
        let (mut shown, size) = (Shown::default(), result.value.as_str().chars().count());
        if size <= room {
            let markdown = finished(report, result).to_file(Form::Markdown);
            shown.markdown = match markdown.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()) {
                // Records that share few fields make a table that is far larger than their JSON.
                Ok(markdown) if markdown.chars().count() > room.saturating_mul(2) => code(result.value.as_str()),
                // A page or a picture has no Markdown form, so only its file is given.
                markdown => markdown.unwrap_or_default(),
            };
            shown.value = to_json(&result.value);
        } else {
            let (sample, advice) =
                (sample(&result.value), if is_app { "" } else { " Return totals, or fewer rows or fields." });
            shown.markdown = format!(
                "The result is too large to give here: it has {} characters, and the limit is {}.{advice} It begins:\n\n{}",
                grouped(size),
                grouped(room),
                code(&sample)
            );
            shown.too_large = json!({"characters": size, "limit": room, "sample": sample});
        }
        let is_plain = matches!(Form::natural(result.format), Form::Json | Form::Text | Form::Markdown);
        let asks_for_file = || lsc_check::resolve(report.source.clone()).program.is_some_and(|it| it.output.is_some());
        let has_file = if is_plain { is_app && size > room } else { is_app || asks_for_file() };
        if has_file {
            self.attach(report, &mut shown, size <= room);
        }
        shown
    }

    /// A text that is too large for the agent must not reach it as an attachment either.
    fn attach(&self, report: &Report, shown: &mut Shown, is_small: bool) {
        let remark = match self.file(report) {
            Ok(file) => {
                let size = file.bytes.len();
                shown.files.push(json!({"uri": file.uri, "mimeType": file.form.media_type(), "size": size}));
                shown.attachment =
                    (size <= LARGEST_ATTACHMENT && (is_small || file.is_binary())).then(|| file.contents());
                format!("The result's file is the resource {}.", file.uri)
            }
            Err(Refusal(why)) => why,
        };
        shown.remark = remark;
    }

    /// The result in the form that its script asks for.
    pub(crate) fn file(&self, report: &Report) -> Result<File, Refusal> {
        let (id, result) = report.run().zip(report.result.as_ref()).ok_or(Refusal("The run has no result.".into()))?;
        let (run, form) = (finished(report, result), Form::natural(result.format));
        let bytes = run.to_file(form);
        let bytes = bytes.map_err(|error| Refusal(format!("The result's file could not be made: {error}.")))?;
        let name = run.file_stem().replace(|character: char| !character.is_ascii(), "_");
        Ok(File { uri: format!("{RUNS_URI}{id}/{name}{form}"), form, bytes })
    }
}

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) uri: String,
    form: Form,
    bytes: Vec<u8>,
}

impl File {
    fn is_binary(&self) -> bool {
        matches!(self.form, Form::Xlsx | Form::Pdf)
    }

    pub(crate) fn contents(&self) -> ResourceContents {
        let contents = match self.is_binary() {
            true => ResourceContents::blob(STANDARD.encode(&self.bytes), &self.uri),
            false => ResourceContents::text(String::from_utf8_lossy(&self.bytes), &self.uri),
        };
        contents.with_mime_type(self.form.media_type())
    }
}

pub(crate) fn answer(text: String, data: Value, is_error: bool) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text.trim_end())]);
    (result.structured_content, result.is_error) = (Some(data), Some(is_error));
    result
}

/// Every digit is kept. What is nested more deeply than a client would read becomes the text of its JSON.
pub(crate) fn to_json(value: &impl Serialize) -> Value {
    let text = serde_json::to_string(value).unwrap_or_default();
    serde_json::from_str(&text).ok().filter(|value| depth(value) <= DEEPEST).unwrap_or(Value::String(text))
}

fn depth(value: &Value) -> usize {
    let items =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()));
    1 + items.map(depth).max().unwrap_or(0)
}

fn finished<'a>(report: &'a Report, result: &'a Deliverable) -> Finished<'a> {
    Finished {
        script: report.source.name(),
        run: report.run().map(|id| id.as_str()),
        result,
        history: &report.history,
        dry_run: report.dry_run,
    }
}

/// The text never says how to answer, since only a person may answer.
fn standing(report: &Report) -> String {
    let id = report.run().map(ToString::to_string).unwrap_or_default();
    let how = match (&report.request, report.state) {
        (Some(asked), _) if asked.is_due() => "waited for a person, and its time is up.".into(),
        (Some(asked), _) => {
            let what = match asked.hold == Some(Hold::Start) {
                true => "has not started, and has changed nothing. It waits for a person to confirm it",
                false => "waits for a person's answer",
            };
            format!(
                "{what}, until {:.0}. You cannot answer it. Tell the user that it is in their lsc inbox, and call \
                 run_status when they say that it is answered.",
                asked.expires_at
            )
        }
        (_, Some(State::Done)) if report.dry_run => "is done. It changed nothing.".into(),
        (_, Some(State::Done)) => "is done.".into(),
        (_, Some(State::Running)) => "is running.".into(),
        (_, Some(State::Stopped)) => "was stopped. A person can resume it, so do not start it again.".into(),
        (_, Some(State::Interrupted)) => {
            "was cut off in a write. A person must look into it, so do not start it again.".into()
        }
        (_, Some(State::Cancelled)) => "was cancelled.".into(),
        _ => "failed.".into(),
    };
    format!("The run {id} {how}")
}

/// As many items as fit in `room` bytes of JSON.
fn first_of<T: Serialize>(items: &[T], room: usize) -> &[T] {
    let mut used = 0;
    let fits = |item: &&T| {
        used += serde_json::to_string(item).map_or(0, |json| json.len());
        used <= room
    };
    &items[..items.iter().take_while(fits).count()]
}

fn omitted(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("There is no room here for {}.", counted(count, &format!("further {noun}"))))
}

/// An indented code block. Backticks in the text could close a fenced block.
fn code(text: &str) -> String {
    text.trim_end().lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
}
