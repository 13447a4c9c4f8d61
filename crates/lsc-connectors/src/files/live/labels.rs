//! What a row calls itself. A label only adds weight to other evidence, or raises a question, so these lists need not
//! grow with each new language.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::cell::Row;

const TOTALS: &[&str] = &["total", "totals", "sum", "summe", "gesamt", "totaal", "totale"];
/// No company is called this.
const ONLY_TOTALS: &[&str] = &["subtotal", "sub-total", "grand total", "total for"];
const BALANCES: &[&str] = &["balance", "balance due", "amount due", "net", "net amount", "saldo", "solde"];
/// Before "balance".
const BALANCE_KINDS: &[&str] = &["opening", "beginning", "starting", "previous", "closing", "ending"];
/// After "balance".
const CARRIED: &[&str] = &["forward", "brought forward", "carried forward", "b/f", "c/f", "b/d", "c/d"];
/// Between "balance" and its date.
const AS_OF: &[&str] = &["as", "at", "on", "per", "am", "au", "al"];
/// What a report totals, as in "Total operating expenses".
const TOTALLED: &str = "amount amounts assets balance cost costs credits debits deposits due equity expense expenses \
    income invoiced liabilities outstanding paid payable payments receipts receivable revenue revenues sales tax \
    withdrawals";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Label {
    /// "Subtotal", "Total for Rent".
    OnlyTotal,
    /// "Total", which is also a company.
    Total,
    /// "Total expenses", or the company "Total Auto Sales".
    SectionTotal,
    /// "Total Energies", "Report total", "Balance".
    Mention,
    /// "Opening balance", which may not be a sum of anything in the file.
    Balance,
}

impl Label {
    /// The first cell that has one.
    pub(super) fn find<'r>(row: &'r Row) -> Option<(Self, &'r str)> {
        row.texts().find_map(|text| Some((Self::of(text)?, text)))
    }

    /// A glance at the ends of each text. `false` proves that the row has no label but perhaps a [`Label::Mention`].
    pub(super) fn may_be_in(row: &Row) -> bool {
        fn folded(letters: &[u8; 3]) -> [u8; 3] {
            letters.map(|letter| letter.to_ascii_lowercase())
        }
        fn first_word(text: &[u8]) -> &[u8] {
            text.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default()
        }
        static FIRST_WORDS: LazyLock<Vec<&[u8]>> = LazyLock::new(|| {
            [TOTALS, ONLY_TOTALS, BALANCES, BALANCE_KINDS].concat().iter().map(|it| first_word(it.as_bytes())).collect()
        });
        static STARTS: LazyLock<HashSet<[u8; 3]>> =
            LazyLock::new(|| FIRST_WORDS.iter().filter_map(|word| word.first_chunk().copied()).collect());
        let is_first_word = |word: &[u8]| FIRST_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
        row.texts().map(str::as_bytes).any(|text| {
            text.first_chunk().is_some_and(|start| STARTS.contains(&folded(start)) && is_first_word(first_word(text)))
                || text.last_chunk().is_some_and(|end| matches!(&folded(end), [_, _, b':'] | b"ldo"))
        })
    }

    pub(super) fn of(text: &str) -> Option<Self> {
        let is_among = |list: &[&str], word: &str| list.iter().any(|known| known.eq_ignore_ascii_case(word));
        let text = text.trim_end_matches([':', ' ']);
        let (mut has_total, mut has_balance) = (false, false);
        for word in text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() >= 3) {
            let is = |known: &&str| known.as_bytes().eq_ignore_ascii_case(word);
            has_total |= TOTALS.iter().any(is) || is(&"subtotal");
            has_balance |=
                is(&"balance") || is(&"solde") || word[word.len().saturating_sub(5)..].eq_ignore_ascii_case(b"saldo");
        }
        if !has_total && !has_balance {
            return is_among(BALANCES, text).then_some(Self::Mention);
        }
        let text = text.to_lowercase();
        let starts =
            |start: &&str| text.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        let totalled = text.strip_prefix("total ").and_then(|rest| rest.rsplit(' ').next());
        match totalled {
            _ if ONLY_TOTALS.iter().any(starts) => Some(Self::OnlyTotal),
            _ if is_among(TOTALS, &text) => Some(Self::Total),
            Some(word) if TOTALLED.split(' ').any(|known| known == word) => Some(Self::SectionTotal),
            _ if names_balance(&text) => Some(Self::Balance),
            _ => (has_total || is_among(BALANCES, &text)).then_some(Self::Mention),
        }
    }

    /// Whether the whole text is what reports call a total.
    pub(super) fn is_total(self) -> bool {
        matches!(self, Self::OnlyTotal | Self::Total | Self::SectionTotal)
    }
}

/// Such as "closing balance as at 31 March", "balance b/f", "endsaldo" or "saldo per 31.03.2027".
fn names_balance(text: &str) -> bool {
    let is_dated = |rest: &[&str]| rest.iter().any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    match &text.split(' ').collect::<Vec<_>>()[..] {
        [kind, "balance", rest @ ..] if BALANCE_KINDS.contains(kind) => rest.is_empty() || is_dated(rest),
        // In these languages the kind of balance follows the word.
        ["saldo" | "solde", _] => true,
        ["balance" | "saldo" | "solde", rest @ ..] => {
            CARRIED.contains(&rest.join(" ").as_str())
                || rest.first().is_some_and(|word| AS_OF.contains(word)) && is_dated(rest)
        }
        [word] => word.ends_with("saldo"),
        _ => false,
    }
}
