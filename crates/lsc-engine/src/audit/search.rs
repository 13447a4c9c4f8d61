//! Finds a text or an amount in a record of the audit. It looks at values, and not at the JSON that holds them.

use lsc_store::{AuditFilter, AuditRecord};
use lsc_vm::{Amount, AmountNotation, Data, Number};

pub(super) struct Search {
    /// In lower case.
    text: Option<String>,
    amount: Option<Number>,
}

impl Search {
    pub(super) fn of(filter: &AuditFilter) -> Self {
        Self { text: filter.text.as_deref().map(str::to_lowercase), amount: filter.amount }
    }

    pub(super) fn finds(&self, record: &AuditRecord) -> bool {
        if self.text.is_none() && self.amount.is_none() {
            return true;
        }
        let stored = [Some(&record.detail), record.reply.as_ref()].into_iter().flatten();
        let values = stored.map(|json| json.to_data().unwrap_or_else(|_| json.as_str().into()));
        let content = Data::List(values.chain([Data::from(&*record.subject)]).collect());
        let has_text = |text: &String| {
            let has = |held: &str| held.to_lowercase().contains(text);
            let names = [Some(&*record.by), record.app.as_deref(), record.script.as_deref()];
            names.into_iter().flatten().any(has)
                || any_value(&content, &|value| value.as_text().map_or_else(|| has(&value.to_string()), has))
        };
        let has_amount = |amount| any_value(&content, &|value| holds_amount(value, amount));
        self.text.as_ref().is_none_or(has_text) && self.amount.is_none_or(has_amount)
    }
}

fn any_value(data: &Data, is_it: &dyn Fn(&Data) -> bool) -> bool {
    match data {
        Data::List(items) | Data::Tuple(items) => items.iter().any(|item| any_value(item, is_it)),
        Data::Dict(entries) => entries.iter().any(|(_, value)| any_value(value, is_it)),
        Data::None => false,
        Data::Bool(_) | Data::Number(_) | Data::Text(_) => is_it(data),
    }
}

/// An amount may also be a word of a text, as in a question, a memo, or a reply that is text.
fn holds_amount(value: &Data, amount: Number) -> bool {
    let is_it = |number: Number| number == amount || number == -amount;
    let Data::Text(text) = value else { return value.as_number().is_some_and(is_it) };
    let ends_word = |sign: char| sign.is_whitespace() || "\"'()[]{}=;?!".contains(sign);
    let words = text.split(ends_word).map(|word| word.trim_matches([',', ':']).trim_end_matches('.'));
    words.filter_map(|word| Amount::read(word, AmountNotation::Strict)).any(|found| is_it(found.number))
}
