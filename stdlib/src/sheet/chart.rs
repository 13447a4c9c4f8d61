//! Reads the `chart=` of a sheet, and refuses one that would draw its rows wrongly.

use serde::{Deserialize, Serialize};

use super::lay_out::{Cells, no_such_column};
use super::settings::{one_of, title, unfit};
use crate::wording::{grouped, listed, quoted};
use crate::{Data, Fault, Heap, Kind, Result, Value, limits};

/// Columns are named by their positions in the sheet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chart {
    pub kind: ChartKind,
    pub title: Option<String>,
    /// The column that names each row.
    pub labels: usize,
    /// A series for each. They hold only numbers and blanks, and money of one currency at most.
    pub values: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChartKind {
    Bar,
    Line,
    Pie,
}

const KINDS: [(&str, ChartKind); 3] = [("bar", ChartKind::Bar), ("line", ChartKind::Line), ("pie", ChartKind::Pie)];
const KEYS: [&str; 4] = ["type", "labels", "values", "title"];

/// `None` for a sheet with no rows, which has nothing to draw.
pub(super) fn fit(heap: &Heap, given: &Data, columns: &[Cells], row_count: usize) -> Result<Option<Chart>> {
    if let Some((key, _)) = given.fields().find(|(key, _)| !KEYS.contains(key)) {
        return Err(unfit("A chart's key", &format!("one of {}", listed(KEYS)), &key.into()));
    }
    let kind = match given {
        Data::Text(_) => given,
        _ => given.get("type").ok_or_else(|| unfit("chart=", "a type, or a dict with \"type\"", given))?,
    };
    let kind = one_of("A chart's type", &KINDS, kind)?;
    let title = given.get("title").map_or(Ok(None), |given| title("A chart's title", given))?;
    if row_count == 0 {
        return Ok(None);
    }
    if row_count > limits::CHART_ROWS {
        let (most, found) = (grouped(limits::CHART_ROWS), grouped(row_count));
        return Err(Fault::mistake(format!("A chart draws at most {most} rows, and this sheet has {found}."))
            .with_help("Put the chart on a sheet that sums them up."));
    }

    let position = |name: &Data| {
        let name = name.to_plain();
        heap.meter.charge_items(columns.len())?;
        columns.iter().position(|cells| cells.name == name).ok_or_else(|| no_such_column(&name, columns))
    };
    let labels = given.get("labels").map_or(Ok(0), position)?;
    let values: Vec<usize> = match given.get("values") {
        Some(names) => {
            names.as_items().unwrap_or(std::slice::from_ref(names)).iter().map(position).collect::<Result<_>>()?
        }
        None => {
            let has_numbers = |at: &usize| columns[*at].filled.iter().any(|(_, cell)| is_amount(*cell));
            (0..columns.len()).filter(|at| *at != labels).filter(has_numbers).collect()
        }
    };
    check_values(heap, kind, &values.iter().map(|at| &columns[*at]).collect::<Vec<_>>())?;
    Ok(Some(Chart { kind, title, labels, values }))
}

fn is_amount(cell: Value) -> bool {
    cell.kind() != Kind::Bool && cell.as_amount().is_some()
}

fn check_values(heap: &Heap, kind: ChartKind, series: &[&Cells]) -> Result<()> {
    let (most, allowed) = match kind {
        ChartKind::Pie => (1, "A pie chart draws one column".into()),
        _ => (limits::CHART_SERIES, format!("A chart draws from 1 to {} columns", limits::CHART_SERIES)),
    };
    if !(1..=most).contains(&series.len()) {
        return Err(Fault::mistake(format!("{allowed} of numbers, and this one has {}.", series.len()))
            .with_help("Name them, as in chart={\"type\": \"bar\", \"values\": [\"Sales\"]}."));
    }
    let mut chart_currency = None;
    for (name, cell) in series.iter().flat_map(|cells| cells.filled.iter().map(|(_, cell)| (&cells.name, *cell))) {
        let holds = || format!("the column {} holds {}", quoted(name), heap.describe(cell));
        let Some((amount, currency)) = cell.as_amount().filter(|_| is_amount(cell)) else {
            return Err(Fault::mistake(format!("A chart draws numbers, but {}.", holds())));
        };
        if kind == ChartKind::Pie && amount.is_negative() {
            return Err(Fault::mistake(format!("A pie has no negative slice, but {}.", holds()))
                .with_help("Draw it as a \"bar\" chart."));
        }
        if let Some(currency) = currency
            && let first = *chart_currency.get_or_insert(currency)
            && first != currency
        {
            return Err(Fault::mistake(format!(
                "A chart has one scale, so it cannot draw both {first} and {currency}."
            )));
        }
    }
    Ok(())
}
