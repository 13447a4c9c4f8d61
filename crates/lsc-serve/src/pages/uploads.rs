//! The files of a form. A page cannot put a file back into its box, so the server keeps each one that it is sent, and
//! from then on the form carries only its hash and its name.

use axum::http::StatusCode;
use logicscript::engine::{RunId, Upload};
use lsc_report::FormField;
use maud::{Markup, html};

use super::Visit;
use super::controls::name_of;
use crate::http::Fields;
use crate::refusal::Refusal;
use crate::service::{KeptFile, UserSession};

/// The form, with a reference in the place of each file.
pub(super) fn keep(user_session: &UserSession<'_>, mut form: Fields) -> Result<Fields, Refusal> {
    for Upload { input, name, bytes } in std::mem::take(&mut form.uploads) {
        add_reference(user_session, &mut form, &input, &name, &bytes)?;
    }
    Ok(form)
}

/// Puts into a field the file that an earlier run has under this path, if it has one.
pub(super) fn fill(
    visit: &Visit<'_>,
    form: &mut Fields,
    field: &FormField<'_>,
    run: &RunId,
    path: Option<&str>,
) -> Result<(), Refusal> {
    let files = visit.user_session.files(run)?;
    let Some(file) = files.iter().find(|file| Some(&*file.name) == path) else { return Ok(()) };
    let KeptFile { name, bytes } = visit.user_session.file(run, &file.sha256)?;
    add_reference(&visit.user_session, form, &name_of(field.name), &name, &bytes)
}

fn add_reference(
    user_session: &UserSession<'_>,
    form: &mut Fields,
    control: &str,
    name: &str,
    bytes: &[u8],
) -> Result<(), Refusal> {
    form.add(reference_name(control), format!("{} {name}", user_session.keep_for_form(bytes)?));
    Ok(())
}

/// What stands for the field's file, if it has one.
pub(super) fn reference<'a>(form: &'a Fields, field: &FormField<'_>) -> Option<&'a str> {
    form.get(&reference_name(&name_of(field.name)))
}

fn reference_name(control: &str) -> String {
    format!("kept-{control}")
}

pub(super) fn read(visit: &Visit<'_>, fields: &[FormField<'_>]) -> Result<Vec<Upload>, Refusal> {
    let mut uploads = Vec::new();
    for field in fields {
        let Some((sha256, name)) = reference(&visit.fields, field).and_then(|it| it.split_once(' ')) else { continue };
        let bytes = visit.user_session.kept_for_form(sha256)?.ok_or_else(|| Refusal {
            problems: vec![format!("{} is no longer kept. Choose the file again", field.name)],
            ..Refusal::new(StatusCode::GONE, "a file of this form is no longer kept")
        })?;
        uploads.push(Upload { input: field.name.into(), name: name.into(), bytes: bytes.into() });
    }
    Ok(uploads)
}

/// A file that was refused is not offered again.
pub(super) fn control(field: &FormField<'_>, typed: &Fields, is_refused: bool, notes: &str) -> Markup {
    let (name, kept) = (name_of(field.name), reference(typed, field).filter(|_| !is_refused));
    html! {
        @if let Some((_, file)) = kept.and_then(|kept| kept.split_once(' ')) {
            div.options {
                label { input type="checkbox" name=(reference_name(&name)) value=[kept] checked; span.text { "Use " b { (file) } ", or choose another" } }
            }
        }
        input #(name) type="file" name=(name) data-most-mb=(Upload::MOST_BYTES >> 20)
            aria-required=[field.required.then_some("true")] aria-invalid=[is_refused.then_some("true")] aria-describedby=(notes);
    }
}
