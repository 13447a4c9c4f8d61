//! The engine's words, fitted for someone who has no terminal.

use lsc_vm::wording::capitalised;

/// The text without the sentences and the alternatives that name a command or a flag.
pub(super) fn without_commands(text: &str) -> String {
    if !names_a_command(text) {
        return text.into();
    }
    let usable = |sentence: &str| {
        if !names_a_command(sentence) {
            return Some(sentence.trim().to_owned());
        }
        let clauses = sentence.split("; ").flat_map(|clause| clause.split(", or "));
        let kept: Vec<&str> =
            clauses.filter(|it| !names_a_command(it)).map(|it| it.trim().trim_end_matches('.')).collect();
        (!kept.is_empty()).then(|| capitalised(&kept.join("; ")) + ".")
    };
    text.split_inclusive(". ").filter_map(usable).collect::<Vec<_>>().join(" ")
}

fn names_a_command(text: &str) -> bool {
    let is_flag =
        |word: &str| word.strip_prefix("--").is_some_and(|name| name.starts_with(|it: char| it.is_ascii_lowercase()));
    text.contains("`lsc ") || text.split([' ', '`']).any(is_flag)
}

/// `period_end` as `Period end`.
pub(super) fn label_for(name: &str) -> String {
    capitalised(name.replace('_', " ").trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn advice_for_a_terminal_is_left_out() {
        for (text, shown) in [
            ("Nothing was changed. `lsc show a` says more.", "Nothing was changed."),
            ("Pass --allow-updates, or set allow_updates = true in lsc.toml.", "Set allow_updates = true in lsc.toml."),
            (
                "the server wants a sign-in; run `lsc login a`, or set its token",
                "The server wants a sign-in; set its token.",
            ),
            ("Raise it with `--limit ai_calls=N`.", ""),
            ("March -- not April. Go on?", "March -- not April. Go on?"),
        ] {
            assert_eq!(super::without_commands(text), shown);
        }
    }
}
