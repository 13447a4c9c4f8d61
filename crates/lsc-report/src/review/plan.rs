//! The words for a request's plan, and for an approver's edits.

use std::collections::BTreeMap;

use lsc_stdlib::wording::{counted, listed};
use lsc_vm::{Data, Deliverable, PersonRequest, Plan, PlannedTotal, Write, pointer, printable};

use super::{Node, figure, review_view};
use crate::view::indented;

/// A text that an approver has changed.
#[derive(Debug)]
pub struct Edit<'a> {
    /// Such as `value[0].Memo`.
    pub place: String,
    pub before: String,
    pub after: &'a str,
}

/// Of edits to one place, the last counts.
pub fn edits_of<'a>(request: &PersonRequest, edits: &'a [(String, String)]) -> Vec<Edit<'a>> {
    let value = request.value.as_ref().and_then(|value| value.to_data().ok()).unwrap_or_default();
    let edits: BTreeMap<&str, &str> = edits.iter().map(|(pointer, text)| (&**pointer, &**text)).collect();
    let mut found = Vec::new();
    Node::of(&value, &request.currencies).each_leaf(&mut |place, leaf| {
        if let (Node::Text { text, .. }, Some(after)) = (leaf, edits.get(place)) {
            found.push(Edit { place: format!("value{}", pointer::to_path(place)), before: (*text).into(), after });
        }
    });
    found
}

pub fn plan_headline(plan: &Plan, dry_run: bool) -> String {
    let writes = match (plan.count, plan.complete) {
        (0, true) => "nothing".into(),
        (0, false) => "no write that is known yet".into(),
        (count, true) => counted(count, "write"),
        (count, false) => format!("{}, and perhaps more", counted(count, "write")),
    };
    if dry_run { format!("In a real run, a yes would send {writes}") } else { format!("A yes sends {writes}") }
}

/// What the approver must know beyond the writes themselves, in sentences.
pub fn plan_warnings(plan: &Plan) -> Vec<String> {
    let refused = plan.writes.len().saturating_sub(plan.count);
    let unknown = listed(plan.unknown.iter().map(|write| format!("{} (line {})", write.tool, write.line)));
    let warnings = [
        (refused > 0).then(|| format!("{} would be refused or held.", counted(refused, "write"))),
        (!plan.complete).then(|| match plan.unknown.is_empty() {
            true => "This list is not complete: the rest is too much to work out in advance.".into(),
            false => {
                format!("This list is not complete. What is sent with {unknown} depends on a reply that has not come.")
            }
        }),
        (plan.unchecked > 0).then(|| {
            format!("The connector has not checked {}, and may still refuse.", counted(plan.unchecked, "write"))
        }),
        plan.error.as_ref().map(|error| format!("The run would then fail at {error}")),
    ];
    warnings.into_iter().flatten().collect()
}

/// The label and the figure of each total.
pub fn plan_totals(plan: &Plan) -> Vec<(String, String)> {
    let has_one_tool = plan.totals.iter().all(|total| total.tool == plan.totals[0].tool);
    let labelled = |PlannedTotal { tool, field, side, currency, total }: &PlannedTotal| {
        let side = side.as_ref().map(|side| format!(" ({side})")).unwrap_or_default();
        let tool = if has_one_tool { String::new() } else { format!(" with {tool}") };
        let total = total.map_or_else(|| "too large to add up".into(), |total| figure("amount", total, *currency));
        (format!("Total {field}{side}{tool}"), total)
    };
    plan.totals.iter().map(labelled).collect()
}

pub fn planned_remarks(write: &Write) -> Vec<String> {
    write.refused.iter().map(|reason| format!("Would not be sent: {}.", reason.trim_end_matches('.'))).collect()
}

/// The writes that would be sent, and then the others. In each, a list for each tool, in the order of first writes.
pub fn planned_groups(plan: &Plan) -> Vec<Vec<&Write>> {
    let mut groups: Vec<Vec<&Write>> = Vec::new();
    for write in &plan.writes {
        let key = |write: &'_ Write| (write.connector.clone(), write.tool.clone(), write.refused.is_some());
        match groups.iter_mut().find(|group| key(group[0]) == key(write)) {
            Some(group) => group.push(write),
            None => groups.push(vec![write]),
        }
    }
    groups.sort_by_key(|group| group[0].refused.is_some());
    groups
}

/// For a terminal. The summary comes last, next to the decision.
pub fn plan_view(plan: &Plan, dry_run: bool, width: Option<u16>) -> String {
    let mut view = String::new();
    for group in planned_groups(plan) {
        let row = |write: &&Write| {
            let arguments = Deliverable::without_layouts(write.arguments.to_data().unwrap_or_default());
            let reason = write.refused.iter().map(|reason| ("Why not", Data::from(&**reason)));
            Data::record(arguments.fields().map(|(name, value)| (name, value.clone())).chain(reason))
        };
        let rows = Data::List(group.iter().map(row).collect());
        let verdict = if group[0].refused.is_some() { "Would not be sent" } else { "To be sent" };
        view += &format!("\n{}\n", printable(&format!("{verdict} with {}.{}:", group[0].connector, group[0].tool)));
        view += &indented(&review_view(&Node::of(&rows, &BTreeMap::new()), width.map(|width| width.saturating_sub(4))));
    }
    view += &format!("\n{}.\n", plan_headline(plan, dry_run));
    view.extend(plan_totals(plan).iter().map(|(label, total)| format!("  {}: {total}\n", printable(label))));
    view.extend(plan_warnings(plan).iter().map(|warning| format!("! {}\n", printable(warning))));
    view
}

pub fn edits_view(edits: &[Edit<'_>]) -> String {
    let lines = edits.iter().map(|Edit { place, before, after }| {
        format!("  {}\n    was: {}\n    now: {}\n", printable(place), printable(before), printable(after))
    });
    format!("\nYou changed {}:\n", counted(edits.len(), "text")) + &lines.collect::<String>()
}
