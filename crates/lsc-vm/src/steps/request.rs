//! The steps that wait for a person: the four requests and `approve`.

use lsc_check::answers;
use lsc_check::step::{self, Failure, Request};
use lsc_stdlib::wording::{counted, quoted};
use lsc_stdlib::{Fault, FieldType, Origin, Value, limits, settings};

use super::NotAccepted::{self, Unfit};
use super::{Pending, Progress, StepRunner, Stepped, label};
use crate::error::Problem;
use crate::journal::{Entry, StepKind};
use crate::person::{Answer, PersonRequest, RequestKind};

type Taken = Result<Value, NotAccepted>;

/// Its kind in the journal and for the person, and its prompt when the script gives none.
pub(super) fn kinds(kind: &step::RequestKind) -> (StepKind, RequestKind, &'static str) {
    match kind {
        step::RequestKind::Confirm => (StepKind::Confirm, RequestKind::Confirm, "Go on?"),
        step::RequestKind::Choose { many: false, .. } => (StepKind::Choose, RequestKind::Choose, "Choose one."),
        step::RequestKind::Choose { many: true, .. } => (StepKind::ChooseMany, RequestKind::ChooseMany, "Choose any."),
        step::RequestKind::Input(_) => (StepKind::Input, RequestKind::Input, "Fill in this form."),
        step::RequestKind::Approve(_) => (StepKind::Approve, RequestKind::Approve, "Approve this?"),
    }
}

pub(super) fn wrong_kind(request: &PersonRequest) -> String {
    format!("the run is waiting at line {} for an answer such as {}", request.line, request.sample_answer())
}

impl StepRunner<'_> {
    pub(super) fn begin_request(&mut self, request: &Request) -> Stepped {
        let (_, kind, usual_prompt) = kinds(&request.kind);
        let prompt =
            self.given(request.prompt).map_or(Ok(usual_prompt.into()), |prompt| self.heap().to_string(prompt))?;
        self.heap().hold(prompt.len());
        if let Some(start) = self.start_entry() {
            start.subject.clone_from(&prompt);
        }
        let mut asked = PersonRequest::new(self.line(), kind, prompt);
        asked.by = self.setting(request.by.as_ref(), settings::by)?.unwrap_or(asked.by);
        if let Some(timeout) = self.setting(request.timeout.as_ref(), settings::timeout)? {
            asked.timeout_seconds = timeout.as_secs();
        }
        match &request.kind {
            step::RequestKind::Confirm => {}
            step::RequestKind::Input(shape) => asked.form = Some(self.program.shapes.json_schema(*shape).to_json()),
            step::RequestKind::Approve(value) => {
                let (heap, value) = (&self.run.machine.heap, self.operand(*value));
                if value.is_sequence() && heap.items(value).is_empty() {
                    return Ok(Progress::Done(self.heap().cleared_copy(value)?));
                }
                asked.read_only = !answers::takes_edits(self.program, &self.run.catalog, self.site.id);
                let (shown, currencies) = (heap.write_json(value)?, heap.money_in(value)?);
                let places: usize = currencies.iter().map(|(pointer, _)| size_of::<String>() + pointer.len()).sum();
                self.heap().hold(shown.as_str().len() + places);
                (asked.value, asked.currencies) = (Some(shown), currencies.into_iter().collect());
            }
            step::RequestKind::Choose { items, many, label } => {
                let items = self.options(*items)?;
                if items.is_empty() {
                    return Ok(Progress::Done(if *many { self.heap().empty_list() } else { Value::NONE }));
                }
                asked.options = Some(label::of_each(self.heap(), &items, label.as_deref())?);
            }
        }
        self.wait(Entry::Person(asked.clone()), Pending::Person(asked))
    }

    fn options(&mut self, items: step::Operand) -> Result<Vec<Value>, Fault> {
        let items = self.operand(items);
        if items.is_text() {
            return Err(Fault::mistake(format!(
                "A person chooses from a list, not from {}.",
                self.heap().describe(items)
            )));
        }
        let items = self.heap().as_sequence(items)?;
        if self.heap().items(items).len() > limits::REQUEST_OPTIONS {
            return Err(Fault::at_most("A request offers", limits::REQUEST_OPTIONS, "options")
                .with_help("Filter the list first."));
        }
        Ok(self.heap().read_items(items).collect())
    }

    pub(super) fn take_answer(&mut self, request: &Request, asked: &PersonRequest, answer: &Answer) -> Taken {
        use step::RequestKind::{Approve, Choose, Confirm, Input};
        match (&request.kind, answer) {
            (_, Answer::Timeout) => {
                let message = format!("Nobody answered in time: {}", quoted(&asked.prompt));
                Err(Problem::step(Failure::TimedOut, message).into())
            }
            (Confirm, Answer::Confirm(false)) if !answers::is_read(self.program, self.site.id) => {
                let message = format!("The answer was No: {}", quoted(&asked.prompt));
                let help = "The script does not read this answer, so a No ends the run. To go on after a No, assign the \
                            answer and test it with `if`.";
                Err(Problem::step(Failure::Rejected, message).with_help(help).into())
            }
            (Confirm, Answer::Confirm(yes)) => Ok(Value::bool(*yes)),
            (Choose { items, many: false, .. }, Answer::Choose(position)) => chosen(&self.options(*items)?, *position),
            (Choose { items, many: true, .. }, Answer::ChooseMany(positions)) => {
                self.choose_many(*items, positions.clone())
            }
            (Input(shape), Answer::Form(form)) => {
                let (shapes, form) = (&self.program.shapes, self.heap().import(form)?);
                let record = shapes.conform(self.heap(), &FieldType::Shape(*shape), form, Origin::Form);
                record.map_err(|error| error.into_error(|mismatch| Unfit(format!("in the form, {mismatch}"))))
            }
            (Approve(_), Answer::Approve { edits }) if asked.read_only && !edits.is_empty() => Err(Unfit(
                "this approval takes no edits, since the script would not use them; approve it as it is, or reject it"
                    .into(),
            )),
            (Approve(value), Answer::Approve { edits }) => self.approve(self.operand(*value), edits),
            (Approve(_), Answer::Reject { reason }) => {
                let message = reason
                    .as_ref()
                    .map_or("The approver rejected it.".into(), |reason| format!("The approver rejected it: {reason}"));
                Err(Problem::step(Failure::Rejected, message).into())
            }
            _ => Err(Unfit(wrong_kind(asked))),
        }
    }

    /// The items come in the order of the list, as ticked boxes do.
    fn choose_many(&mut self, items: step::Operand, mut positions: Vec<usize>) -> Taken {
        positions.sort_unstable();
        if let Some(twice) = positions.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Unfit(format!("option {} is chosen twice", twice[0])));
        }
        let options = self.options(items)?;
        let items = positions.into_iter().map(|position| chosen(&options, position)).collect::<Result<_, _>>()?;
        Ok(self.heap().list_from(items)?)
    }

    fn approve(&mut self, value: Value, edits: &[(String, String)]) -> Taken {
        let mut copy = self.heap().cleared_copy(value)?;
        for (pointer, text) in edits {
            let no_text = || Unfit(format!("an edit replaces a text, and there is none at {}", quoted(pointer)));
            copy = self.heap().replace_text(copy, pointer, text)?.ok_or_else(no_text)?;
        }
        for (pointer, _) in edits {
            if let Some(mismatch) = self.program.shapes.check_edit(&mut self.run.machine.heap, value, copy, pointer)? {
                return Err(Unfit(format!("the edit at {} does not fit: {mismatch}", quoted(pointer))));
            }
        }
        Ok(copy)
    }
}

fn chosen(options: &[Value], position: usize) -> Taken {
    let count = counted(options.len(), "option");
    options
        .get(position)
        .copied()
        .ok_or_else(|| Unfit(format!("there is no option {position} among {count}, counted from 0")))
}
