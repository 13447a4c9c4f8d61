//! `sheet` and `workbook`.
//!
//! A sheet holds its checked layout as JSON text, and a copy of its rows, so nothing can change it afterwards.

use super::call::Call;
use super::{Builtin, Flow, Group, Param, Signature, Type};
use crate::sheet::{self, Settings};
use crate::value::tag;
use crate::wording::quoted;
use crate::{Fault, Kind, Result, Value, limits};

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin {
        signature: Signature {
            name: "sheet",
            group: Group::Results,
            params: &[
                Param::new("name", Type::Text),
                Param::new("rows", Type::List),
                Param::named("columns", Type::List),
                Param::named("formats", Type::Dict),
                Param::named("totals", Type::Dict),
                Param::named("widths", Type::Dict),
                Param::named("highlight", Type::List),
                Param::named("title", Type::Text).extension(),
                Param::named("chart", Type::Any).extension(),
            ],
            returns: Type::Sheet,
            doc: "One table of a workbook, from a list of records as they are now. Its settings name columns by key.",
        },
        flow: Flow::Scalar,
        example: r#"bool(sheet("Fees", [{"Fee": 4}], formats={"Fee": "currency:CHF"}, totals={"Fee": "max"}))"#,
        run: sheet,
    },
    Builtin {
        signature: Signature {
            name: "workbook",
            group: Group::Results,
            params: &[Param::repeated("sheets", Type::Sheet)],
            returns: Type::Workbook,
            doc: "A result for `run` to return, of up to 50 sheets with different names.",
        },
        flow: Flow::Scalar,
        example: r#"bool(workbook(sheet("Won", [{"Deal": "A"}]), sheet("Lost", [])))"#,
        run: workbook,
    },
];

fn sheet(call: &mut Call<'_>) -> Result<Value> {
    let (name, rows) = (call.text(0)?, call.sequence(1)?);
    let setting = |slot| call.has(slot).then(|| call.heap.export(call.any(slot))).transpose();
    let settings = Settings {
        columns: setting(2)?,
        formats: setting(3)?,
        totals: setting(4)?,
        widths: setting(5)?,
        highlight: setting(6)?,
        title: setting(7)?,
        chart: setting(8)?,
    };
    let name = call.heap.to_string(name)?;
    let (layout, rows) = sheet::lay_out(call.heap, name, rows, &settings)?;
    let rows = call.heap.cleared_copy(rows)?;
    let layout = call.heap.text(&serde_json::to_string(&layout).map_err(|error| Fault::mistake(error.to_string()))?)?;
    Ok(call.heap.small_object(tag::SHEET, [call.any(0), layout, rows]))
}

fn workbook(call: &mut Call<'_>) -> Result<Value> {
    if call.arguments.len() > limits::SHEETS {
        return Err(Fault::mistake(format!("A workbook has at most {} sheets.", limits::SHEETS)));
    }
    let mut names = Vec::new();
    for (slot, sheet) in call.arguments.iter().enumerate() {
        let name = (sheet.kind() == Kind::Sheet).then(|| call.heap.item(*sheet, 0)).flatten();
        let name = call.heap.to_string(name.ok_or_else(|| call.unfit(slot, "sheets made by sheet(name, rows)"))?)?;
        if names.contains(&name) {
            return Err(Fault::mistake(format!("Two sheets are named {}.", quoted(&name))));
        }
        names.push(name);
    }
    Ok(call.heap.small_object(tag::WORKBOOK, call.arguments))
}
