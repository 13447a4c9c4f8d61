//! Reads the settings of `sheet(...)`. Whether they fit the rows is decided in `lay_out`.

use super::{ColumnFormat, Highlight, HighlightStyle, HighlightTest, TotalKind};
use crate::wording::listed;
use crate::{CompareOp, Currency, Data, Fault, Result, dates, limits};

#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) columns: Option<Data>,
    pub(crate) formats: Option<Data>,
    pub(crate) totals: Option<Data>,
    pub(crate) widths: Option<Data>,
    pub(crate) highlight: Option<Data>,
    pub(crate) title: Option<Data>,
    pub(crate) chart: Option<Data>,
}

pub(super) fn unfit(what: &str, expected: &str, found: &Data) -> Fault {
    let found: String = found.to_string().chars().take(80).collect();
    Fault::mistake(format!("{what} must be {expected}, not {found}."))
}

pub(super) fn one_of<T: Copy>(what: &str, choices: &[(&str, T)], found: &Data) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| found.as_text() == Some(name));
    let names = || listed(choices.iter().map(|(name, _)| format!("\"{name}\"")));
    chosen.map(|(_, choice)| *choice).ok_or_else(|| unfit(what, &format!("one of {}", names()), found))
}

/// A blank title is none.
pub(super) fn title(what: &str, given: &Data) -> Result<Option<String>> {
    let text = given.as_text().filter(|text| text.chars().nth(limits::TITLE_CHARS).is_none());
    let text = text.ok_or_else(|| unfit(what, &format!("text of up to {} characters", limits::TITLE_CHARS), given))?;
    let words: Vec<&str> = text.split(|sign: char| sign.is_control()).filter(|part| !part.is_empty()).collect();
    Ok(Some(words.join(" ")).filter(|title| !title.trim().is_empty()))
}

fn by_column<T>(setting: &str, given: Option<&Data>, read: impl Fn(&Data) -> Result<T>) -> Result<Vec<(String, T)>> {
    match given {
        None => Ok(Vec::new()),
        Some(Data::Dict(entries)) => entries.iter().map(|(key, value)| Ok((key.to_plain(), read(value)?))).collect(),
        Some(other) => Err(unfit(setting, "a dict with a column's name as each key", other)),
    }
}

impl Settings {
    pub(super) fn columns(&self) -> Result<Option<Vec<String>>> {
        let Some(columns) = &self.columns else { return Ok(None) };
        let names = columns.as_items().ok_or_else(|| unfit("columns=", "a list of names", columns))?;
        Ok(Some(names.iter().map(Data::to_plain).collect()))
    }

    pub(super) fn formats(&self) -> Result<Vec<(String, ColumnFormat)>> {
        let formats = [
            ("integer", ColumnFormat::Integer),
            ("number", ColumnFormat::Number),
            ("currency", ColumnFormat::Currency(Currency::USD)),
            ("percent", ColumnFormat::Percent),
            ("date", ColumnFormat::Date),
            ("datetime", ColumnFormat::DateTime),
            ("text", ColumnFormat::Text),
        ];
        by_column("formats=", self.formats.as_ref(), |format| {
            let Some(code) = format.as_text().and_then(|text| text.strip_prefix("currency:")) else {
                return one_of("A format", &formats, format);
            };
            let malformed = |_| unfit("A currency format", "\"currency:\" and three capital letters", format);
            Currency::parse(code).map(ColumnFormat::Currency).map_err(malformed)
        })
    }

    pub(super) fn totals(&self) -> Result<Vec<(String, TotalKind)>> {
        use TotalKind::{Average, Count, Max, Min, Sum};
        let kinds = [("sum", Sum), ("average", Average), ("count", Count), ("min", Min), ("max", Max)];
        by_column("totals=", self.totals.as_ref(), |total| one_of("A total", &kinds, total))
    }

    pub(super) fn widths(&self) -> Result<Vec<(String, u8)>> {
        by_column("widths=", self.widths.as_ref(), |width| {
            let whole = width.as_number().and_then(|number| number.round(0).ok()?.to_clamped_whole());
            let allowed = whole.filter(|whole| limits::COLUMN_WIDTHS.contains(whole));
            allowed.map(|whole| whole as u8).ok_or_else(|| unfit("A width", "a number from 4 to 100", width))
        })
    }

    pub(super) fn title(&self) -> Result<Option<String>> {
        self.title.as_ref().map_or(Ok(None), |given| title("title=", given))
    }

    pub(super) fn highlights(&self) -> Result<Vec<Highlight>> {
        let Some(given) = &self.highlight else { return Ok(Vec::new()) };
        let rules = given.as_items().ok_or_else(|| unfit("highlight=", "a list of rules", given))?;
        if rules.len() > limits::HIGHLIGHTS {
            return Err(Fault::mistake(format!("A sheet has at most {} highlight rules.", limits::HIGHLIGHTS)));
        }
        rules.iter().map(highlight).collect()
    }
}

fn highlight(rule: &Data) -> Result<Highlight> {
    use CompareOp::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    use HighlightStyle::{Amber, Bold, Green, Red};
    const KEYS: [&str; 5] = ["column", "op", "value", "value2", "style"];
    if let Some((key, _)) = rule.fields().find(|(key, _)| !KEYS.contains(key)) {
        return Err(unfit("A highlight's key", &format!("one of {}", listed(KEYS)), &key.into()));
    }
    let part = |key: &str| rule.get(key).ok_or_else(|| unfit("A highlight", &format!("a dict with \"{key}\""), rule));
    let ops = [
        (">", Some(Greater)),
        (">=", Some(GreaterOrEqual)),
        ("<", Some(Less)),
        ("<=", Some(LessOrEqual)),
        ("==", Some(Equal)),
        ("!=", Some(NotEqual)),
        ("between", None),
    ];
    let (op, value) = (one_of("A highlight's op", &ops, part("op")?)?, part("value")?);
    let is_date = |value: &Data| value.as_text().is_some_and(|text| dates::parse_iso(text.as_bytes()).is_some());
    let has_order = value.as_number().is_some() || is_date(value);
    let test = match op {
        Some(op @ (Equal | NotEqual)) if matches!(value, Data::Text(_) | Data::Bool(_)) => {
            HighlightTest::Compare(op, value.clone())
        }
        _ if !has_order => {
            return Err(unfit("A highlight's value", "a number or a date", value)
                .with_help("Other text can only be matched, with \"==\" or \"!=\"."));
        }
        Some(op) => HighlightTest::Compare(op, value.clone()),
        None => {
            let high = part("value2")?;
            if is_date(high) != is_date(value) || high.as_number().is_some() != value.as_number().is_some() {
                return Err(unfit("A highlight's value2", "of the same kind as its value", high));
            }
            HighlightTest::Between(value.clone(), high.clone())
        }
    };
    let style = one_of(
        "A highlight's style",
        &[("red", Red), ("amber", Amber), ("green", Green), ("bold", Bold)],
        part("style")?,
    )?;
    Ok(Highlight { column: part("column")?.to_plain(), test, style })
}
