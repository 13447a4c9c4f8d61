//! Finds runs by their inputs.

use lsc_store::{Filter, RunSummary};
use lsc_vm::{Amount, AmountNotation, Data};

use crate::engine::Engine;
use crate::error::EngineError;

/// Longer inputs are not copied into the table of runs.
const LONGEST_STORED: usize = 4_000;

impl Engine {
    /// The store rules out most runs. The rest are read a page at a time, until there are enough.
    pub(super) fn search(&self, filter: &Filter, wanted: &str) -> Result<Vec<RunSummary>, EngineError> {
        const PAGE: u32 = 200;
        let wanted = as_number(wanted).unwrap_or_else(|| folded(wanted));
        let most = filter.most.map_or(usize::MAX, |most| most as usize);
        let (mut page, mut found) =
            (Filter { input: Some(wanted.clone()), most: Some(PAGE), ..filter.clone() }, Vec::new());
        loop {
            let candidates = self.read(|sql| lsc_store::tables::runs::list(sql, &page))?;
            let Some(last) = candidates.last() else { return Ok(found) };
            page.started_before = Some(last.record.started_at);
            for run in candidates {
                if found.len() == most {
                    return Ok(found);
                }
                if search_text(&self.inputs(&run)?.inputs).contains(&wanted) {
                    found.push(run);
                }
            }
        }
    }
}

pub(crate) fn stored_search_text(inputs: &Data) -> Option<String> {
    Some(search_text(inputs)).filter(|text| text.len() <= LONGEST_STORED)
}

/// A line for each value.
fn search_text(value: &Data) -> String {
    match value {
        Data::None => String::new(),
        Data::Text(text) => format!("{}\n{}", folded(text), as_number(text).map_or(String::new(), |it| it + "\n")),
        Data::List(items) | Data::Tuple(items) => items.iter().map(search_text).collect(),
        Data::Dict(entries) => entries.iter().map(|(_, value)| search_text(value)).collect(),
        Data::Bool(_) | Data::Number(_) => format!("{value}\n"),
    }
}

/// So that `$1,250.00` finds 1250.
fn as_number(text: &str) -> Option<String> {
    Amount::read(text.trim(), AmountNotation::Strict).map(|amount| amount.number.to_string())
}

fn folded(text: &str) -> String {
    text.trim().to_lowercase().replace('\0', "")
}
