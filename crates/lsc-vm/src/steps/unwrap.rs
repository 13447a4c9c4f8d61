//! Finds the data in a reply that is text: JSON, else the JSON in its code fences, else the rows of its pipe tables.
//! Any other text stays text.

use foldhash::HashSet;
use lsc_stdlib::{Fault, Heap, JsonError, Value};

use crate::call::ToolReply;

pub(super) fn reply(heap: &mut Heap, reply: &ToolReply) -> Result<Value, JsonError> {
    let text = match reply {
        ToolReply::Data(json) => return heap.read_json(json.as_str()),
        ToolReply::Text(text) => text,
    };
    match json_in(heap, text) {
        Err(JsonError::Invalid { .. }) => {}
        found => return found,
    }
    let (titles, tables) = tables(heap, text)?;
    Ok(match tables[..] {
        [] => heap.text(text)?,
        [only] => only,
        _ => heap.record_from(&titles, &tables)?,
    })
}

/// The whole text as JSON, or else its fenced JSON: one block as it is, several as a list.
pub(super) fn json_in(heap: &mut Heap, text: &str) -> Result<Value, JsonError> {
    let whole = heap.read_json(text);
    if !matches!(whole, Err(JsonError::Invalid { .. })) {
        return whole;
    }
    let fenced = text.split("```").skip(1).step_by(2).filter_map(|block| {
        let (language, json) = block.split_once('\n')?;
        matches!(language.trim(), "" | "json" | "JSON").then_some(json)
    });
    // One block that cannot be read makes the whole unreadable, so that no row is lost in silence.
    let blocks = fenced.map(|json| heap.read_json(json)).collect::<Result<Vec<_>, _>>()?;
    match blocks[..] {
        [] => whole,
        [only] => Ok(only),
        _ => Ok(heap.list_from(blocks)?),
    }
}

/// The line of text before each table, and its rows. Cells stay text, and an empty one is `None`.
fn tables(heap: &mut Heap, text: &str) -> Result<(Vec<Value>, Vec<Value>), Fault> {
    let is_rule =
        |line: &&str| line.contains('-') && line.contains('|') && line.chars().all(|sign| "|-: ".contains(sign));
    let (mut titles, mut tables, mut seen, mut title) = (Vec::new(), Vec::new(), HashSet::default(), "Table");
    let mut lines = text.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        if !line.contains('|') || lines.next_if(is_rule).is_none() {
            title = Some(line.trim_matches(['#', '*', ':', ' '])).filter(|line| !line.is_empty()).unwrap_or(title);
            continue;
        }
        tables.push(table(heap, line, std::iter::from_fn(|| lines.next_if(|line| line.contains('|'))))?);
        let name = if seen.insert(title) { title.into() } else { format!("{title} {}", tables.len()) };
        titles.push(heap.frozen_text(name.as_bytes())?);
    }
    Ok((titles, tables))
}

fn table<'a>(heap: &mut Heap, header: &str, lines: impl Iterator<Item = &'a str>) -> Result<Value, Fault> {
    let names = cells(header).iter().map(|name| heap.frozen_text(name.as_bytes())).collect::<Result<Vec<_>, _>>()?;
    let rows = heap.empty_list();
    for line in lines {
        // Each row has the header's names again, which may be far longer than its own line.
        heap.meter.charge_text(header.len())?;
        let cell = |text: &String| if text.is_empty() { Ok(Value::NONE) } else { heap.text(text) };
        let values = cells(line).iter().take(names.len()).map(cell).collect::<Result<Vec<_>, _>>()?;
        let row = heap.record_from(&names[..values.len()], &values)?;
        heap.push(rows, row)?;
        heap.reserve(0)?;
    }
    Ok(rows)
}

fn cells(line: &str) -> Vec<String> {
    const ESCAPED_PIPE: &str = "\0";
    let line = line.replace("\\|", ESCAPED_PIPE);
    let inner = line.strip_prefix('|').unwrap_or(&line);
    inner.strip_suffix('|').unwrap_or(inner).split('|').map(|cell| cell.trim().replace(ESCAPED_PIPE, "|")).collect()
}
