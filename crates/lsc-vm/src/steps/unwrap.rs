//! Finds the data in a reply that is text: JSON, else the JSON in its code fences, else the rows of its pipe tables.
//! Any other text stays text.

use lsc_stdlib::{Data, Heap, JsonError, Value};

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
    let mut tables = tables(text);
    Ok(match tables.len() {
        0 => heap.text(text)?,
        1 => heap.import(&tables.remove(0).1)?,
        _ => heap.import(&Data::record(tables))?,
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

/// Each table's rows, under the line of text before it. Cells stay text, and an empty one is `None`.
fn tables(text: &str) -> Vec<(String, Data)> {
    let is_rule =
        |line: &&str| line.contains('-') && line.contains('|') && line.chars().all(|sign| "|-: ".contains(sign));
    let (mut tables, mut title) = (Vec::<(String, Data)>::new(), "Table");
    let mut lines = text.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        if !line.contains('|') || lines.next_if(is_rule).is_none() {
            title = Some(line.trim_matches(['#', '*', ':', ' '])).filter(|line| !line.is_empty()).unwrap_or(title);
            continue;
        }
        let names = cells(line);
        let cell = |text: String| if text.is_empty() { Data::None } else { Data::Text(text) };
        let row = |line| Data::record(names.iter().cloned().zip(cells(line).into_iter().map(cell)));
        let rows = std::iter::from_fn(|| lines.next_if(|line| line.contains('|'))).map(row).collect();
        let name = if tables.iter().any(|(name, _)| name == title) {
            format!("{title} {}", tables.len() + 1)
        } else {
            title.into()
        };
        tables.push((name, Data::List(rows)));
    }
    tables
}

fn cells(line: &str) -> Vec<String> {
    const ESCAPED_PIPE: &str = "\0";
    let line = line.replace("\\|", ESCAPED_PIPE);
    let inner = line.strip_prefix('|').unwrap_or(&line);
    inner.strip_suffix('|').unwrap_or(inner).split('|').map(|cell| cell.trim().replace(ESCAPED_PIPE, "|")).collect()
}
