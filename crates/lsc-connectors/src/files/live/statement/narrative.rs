//! The `:86:` field of MT940. SWIFT leaves it free, and German and Dutch banks each give it a structure.

use super::{Row, reference, tidy};

/// The parts of a German purpose, as in `EREF+4711`.
const GERMAN_KEYS: [&str; 13] =
    ["EREF", "KREF", "MREF", "CRED", "DEBT", "SVWZ", "ABWA", "ABWE", "IBAN", "BIC", "COAM", "OAMT", "PURP"];
/// The parts of a narrative such as `/NAME/Acme/REMI/Invoice 7`.
const SLASH_KEYS: [&str; 22] = [
    "ADDR", "BENM", "BIC", "CNTP", "CSID", "EREF", "IBAN", "ID", "ISDT", "MARF", "NAME", "ORDP", "PREF", "PURP",
    "REMI", "RTRN", "SVCL", "SWOC", "TRCD", "TRTP", "ULTC", "ULTD",
];

#[derive(Default)]
struct Parts {
    name: Option<String>,
    memo: Option<String>,
    reference: Option<String>,
}

/// Fills in a row from the lines of its narrative.
pub(super) fn apply(row: Row, lines: &[&str]) -> Row {
    // A structured narrative is cut into lines at any character.
    let unbroken = lines.concat();
    let free = || Parts { memo: tidy(&lines.join(" ")), ..Parts::default() };
    let Parts { name, memo, reference } =
        numbered(unbroken.trim()).or_else(|| slashed(unbroken.trim())).unwrap_or_else(free);
    Row { name: name.or(row.name), memo: memo.or(row.memo), reference: reference.or(row.reference), ..row }
}

/// A code of three digits, and then parts such as `?20`.
fn numbered(text: &str) -> Option<Parts> {
    let (code, rest) = text.split_at_checked(3)?;
    let separator = rest
        .chars()
        .next()
        .filter(|sign| "?~<>^".contains(*sign) && code.bytes().all(|digit| digit.is_ascii_digit()))?;
    let mut parts: Vec<(u8, String)> = Vec::new();
    for piece in rest.split(separator).skip(1) {
        match (piece.get(..2).and_then(|number| number.parse().ok()), parts.last_mut()) {
            (Some(number), _) => parts.push((number, piece[2..].into())),
            (None, Some((_, text))) => *text += &format!("{separator}{piece}"),
            (None, None) => return None,
        }
    }
    // A full part of 27 characters goes on in the next, and a shorter one ends a line.
    let joined = |is_wanted: fn(u8) -> bool| {
        let texts = parts.iter().filter(|(number, _)| is_wanted(*number)).map(|(_, text)| text);
        texts.flat_map(|text| [text.as_str(), if text.chars().count() < 27 { " " } else { "" }]).collect::<String>()
    };
    let purpose = joined(|number| matches!(number, 20..=29 | 60..=63));
    let markers = GERMAN_KEYS.map(|key| format!("{key}+"));
    // The bank's own remark follows `MTLG:`.
    let own = |marker| value_after(&purpose, marker, &markers)?.split("MTLG:").next().and_then(reference);
    Some(Parts {
        name: tidy(&joined(|number| matches!(number, 32 | 33))),
        memo: tidy(value_after(&purpose, "SVWZ+", &markers).unwrap_or(&purpose))
            .or_else(|| tidy(&joined(|number| number == 0))),
        reference: own("EREF+").or_else(|| own("KREF+")),
    })
}

fn slashed(text: &str) -> Option<Parts> {
    let markers = SLASH_KEYS.map(|key| format!("/{key}/"));
    markers.iter().find(|marker| text.starts_with(*marker))?;
    let value = |marker| value_after(text, marker, &markers).map(|value| value.trim_end_matches('/'));
    // The account, the bank, the name and the town.
    let counterparty = || value("/CNTP/")?.split('/').nth(2);
    let remittance = value("/REMI/")
        .map(|text| ["USTD//", "STRD/CUR/", "STRD/ISO/"].iter().fold(text, |text, kind| text.trim_start_matches(kind)));
    Some(Parts {
        name: value("/NAME/").or_else(counterparty).and_then(tidy),
        memo: remittance.and_then(tidy).or_else(|| tidy(text)),
        reference: ["/EREF/", "/PREF/"].into_iter().find_map(|marker| reference(value(marker)?)),
    })
}

/// What stands between `marker` and the next of `markers`.
fn value_after<'a>(text: &'a str, marker: &str, markers: &[String]) -> Option<&'a str> {
    let (_, rest) = text.split_once(marker)?;
    Some(&rest[..markers.iter().filter_map(|next| rest.find(next)).min().unwrap_or(rest.len())])
}
