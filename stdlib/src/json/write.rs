//! Values to JSON text: money is its amount, a tuple is a list, and a key is its `str`.

use std::collections::HashSet;

use crate::wording::quoted;
use crate::{Deliverable, Fault, Heap, JsonText, Kind, NumberFormat, Result, Value};

/// What becomes of a workbook inside a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Workbooks {
    Refused,
    Written,
}

impl Heap {
    /// It looks at the whole value, so [`Heap::take_met_taint`] then says whether any of it is tainted.
    pub fn write_json(&self, value: Value) -> Result<JsonText> {
        self.write_whole_json(value, Workbooks::Refused)
    }

    /// As [`Heap::write_json`], for a tool that makes files. [`Deliverable::of_argument`](crate::Deliverable::of_argument)
    /// reads a workbook back.
    pub fn write_json_with_workbooks(&self, value: Value) -> Result<JsonText> {
        self.write_whole_json(value, Workbooks::Written)
    }

    fn write_whole_json(&self, value: Value, workbooks: Workbooks) -> Result<JsonText> {
        let mut out = Vec::new();
        self.look_at(value);
        self.write_json_at(value, 0, workbooks, &mut out)?;
        Ok(JsonText::written(String::from_utf8(out).unwrap_or_default()))
    }

    fn write_json_at(&self, value: Value, depth: usize, workbooks: Workbooks, out: &mut Vec<u8>) -> Result<()> {
        match (value.kind(), value.as_amount()) {
            (Kind::None, _) => out.extend_from_slice(b"null"),
            (Kind::Bool, _) => out.extend_from_slice(if self.is_true(value) { b"true" } else { b"false" }),
            (_, Some((amount, _))) => NumberFormat::PLAIN.write(amount, b"", out),
            (Kind::Text, _) => self.write_json_string(self.str(&value), out)?,
            (Kind::List | Kind::Tuple, _) => {
                out.push(b'[');
                for (position, item) in self.descend(value, depth)?.iter().enumerate() {
                    self.start_json_item(position, *item, out)?;
                    self.write_json_at(*item, depth + 1, workbooks, out)?;
                }
                out.push(b']');
            }
            (Kind::Dict, _) => self.write_json_object(value, depth, workbooks, out)?,
            (Kind::Workbook, _) if workbooks == Workbooks::Written => self.write_json_workbook(value, depth, out)?,
            _ => return Err(self.only_a_result(value)),
        }
        Ok(())
    }

    fn write_json_workbook(&self, workbook: Value, depth: usize, out: &mut Vec<u8>) -> Result<()> {
        let tables = self.workbook_tables(workbook)?;
        out.extend_from_slice(format!("{{\"{}\":{{", Deliverable::ROWS_KEY).as_bytes());
        for (position, (sheet, rows)) in tables.iter().enumerate() {
            self.start_json_item(position, *rows, out)?;
            self.write_json_string(&sheet.name, out)?;
            out.push(b':');
            self.write_json_at(*rows, depth + 2, Workbooks::Refused, out)?;
        }
        out.extend_from_slice(format!("}},\"{}\":", Deliverable::LAYOUT_KEY).as_bytes());
        let sheets: Vec<_> = tables.into_iter().map(|(sheet, _)| sheet).collect();
        self.write_json_string(&serde_json::to_string(&sheets).unwrap_or_default(), out)?;
        out.push(b'}');
        Ok(())
    }

    fn write_json_object(&self, dict: Value, depth: usize, workbooks: Workbooks, out: &mut Vec<u8>) -> Result<()> {
        let keys = self.keys_of(dict);
        let mut written = (!keys.iter().all(|key| key.is_text())).then(HashSet::new);
        out.push(b'{');
        for (position, (key, item)) in keys.iter().zip(self.descend(dict, depth)?).enumerate() {
            self.start_json_item(position, *item, out)?;
            self.look_at(*key);
            match &mut written {
                None => self.write_json_string(self.str(key), out)?,
                Some(written) => {
                    let name = self.to_string(*key)?;
                    self.write_json_string(&name, out)?;
                    if let Some(name) = written.replace(name) {
                        return Err(Fault::mistake(format!(
                            "Two keys of this dict are both written {}.",
                            quoted(&name)
                        ))
                        .with_help("Make every key text, with str(…), when you store it."));
                    }
                }
            }
            out.push(b':');
            self.write_json_at(*item, depth + 1, workbooks, out)?;
        }
        out.push(b'}');
        Ok(())
    }

    #[inline]
    fn start_json_item(&self, position: usize, item: Value, out: &mut Vec<u8>) -> Result<()> {
        if position > 0 {
            out.push(b',');
        }
        self.look_at(item);
        self.reserve(out.len())
    }

    fn write_json_string(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        self.meter.charge_text(text.len())?;
        self.reserve(out.len() + text.len())?;
        serde_json::to_writer(out, text).map_err(|error| Fault::mistake(error.to_string()))
    }
}
