//! A preview of a large value: enough to see how it is built, and little of what it holds.

use lsc_stdlib::wording::{counted, quoted, shortened};
use lsc_stdlib::{Data, JsonText};

const LONGEST_SAMPLE: usize = 1_500;
const MOST_KEYS: usize = 40;
const DEEPEST: usize = 6;

/// The first item of each list, the first keys of each record, and the start of each text.
pub fn sample(json: &JsonText) -> String {
    let preview = json.to_data().map_or_else(|_| json.to_string(), |data| preview(&data, DEEPEST));
    shortened(&preview, LONGEST_SAMPLE)
}

fn preview(data: &Data, depth: usize) -> String {
    match data {
        Data::Text(text) => quoted(text),
        Data::List(_) | Data::Tuple(_) | Data::Dict(_) if depth == 0 => "…".into(),
        Data::List(items) | Data::Tuple(items) => match &items[..] {
            [] => "[]".into(),
            [only] => format!("[{}]", preview(only, depth - 1)),
            [first, rest @ ..] => format!("[{}, … {}]", preview(first, depth - 1), counted(rest.len(), "more item")),
        },
        Data::Dict(entries) => {
            let entry = |(key, value): &(Data, Data)| format!("{}: {}", preview(key, 0), preview(value, depth - 1));
            let more =
                (entries.len() > MOST_KEYS).then(|| format!("… {}", counted(entries.len() - MOST_KEYS, "more key")));
            format!("{{{}}}", entries.iter().take(MOST_KEYS).map(entry).chain(more).collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}
