//! The inputs and the parameters of a run.

use lsc_connectors::UPLOAD_PREFIX;
use lsc_report::review::Node;
use lsc_vm::{BoundInputs, Data, Source};
use maud::{Markup, html};

use super::value::{Shown, text};
use super::wording::label_for;

/// `source` is the script, which has the labels of the parameters.
pub(super) fn cards(bound: &BoundInputs, source: &Source) -> Markup {
    let program = lsc_check::resolve(source.clone()).program;
    let declared = program.as_ref().and_then(|program| Some(&program.shapes[program.params?]));
    let both = Data::record([("inputs", bound.inputs.clone()), ("params", bound.params.clone())]);
    let Node::Record(records) = Node::of(&both, &bound.currencies) else { return html! {} };
    let cards = records.iter().zip([("Inputs", None), ("Parameters", declared)]);
    html! {
        @if records.iter().any(|(_, record)| record.is_nested()) {
            div.split #given {
                @for ((_, record), (heading, shape)) in cards {
                    @if let Node::Record(fields) = record { @if !fields.is_empty() {
                        section.card.value {
                            h2 { (heading) }
                            dl.record {
                                @for (name, value) in fields {
                                    @let label = shape.and_then(|shape| shape.field(name)?.label.clone());
                                    div.nested[value.is_nested()] {
                                        dt.text { (label.unwrap_or_else(|| label_for(name))) }
                                        dd {
                                            @match value {
                                                Node::None => span.quiet { "Left blank" },
                                                Node::Text { text: words, .. } => (text(words.trim_start_matches(UPLOAD_PREFIX))),
                                                _ => (Shown::default().value(name, value)),
                                            }
                                        }
                                    }
                                }
                            }
                        }
                    } }
                }
            }
        }
    }
}

/// The first few inputs, for a list of runs.
pub(super) fn in_short(bound: &BoundInputs) -> Markup {
    const MOST_INPUTS: usize = 3;
    const LONGEST_TEXT: usize = 40;
    let short = |(name, value): (&str, &Data)| match value {
        Data::Text(text) => Some(lsc_vm::wording::shortened(text.trim_start_matches(UPLOAD_PREFIX), LONGEST_TEXT)),
        Data::Number(number) => {
            let currency = bound.currencies.get(&format!("/inputs{}", lsc_vm::pointer::segment(name)));
            Some(lsc_report::review::figure(name, *number, currency.copied()))
        }
        _ => None,
    };
    let shown = bound.inputs.fields().filter_map(short).take(MOST_INPUTS);
    html! { @for (position, input) in shown.enumerate() { @if position > 0 { " · " } (text(&input)) } }
}
