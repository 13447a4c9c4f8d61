//! The helps that name a flag of `lsc` or its `lsc.toml`, in the words of this package.

const REPLACEMENTS: &[(&str, &str)] = &[
    ("Set allow_updates on the run, or make it a dry run.", "Pass allow_updates=True, or dry_run=True."),
    (
        "Pass --allow-updates, or set allow_updates = true for the app in lsc.toml.",
        "Pass allow_updates=True to resume, as to run.",
    ),
    (
        "Set allow_updates to true for the connector, in lsc.toml or in the fixtures.",
        "The connector is gone, or one of its reads has become a write. Start a new run.",
    ),
    ("Add it to lsc.toml or to the fixtures", "Add it to the connectors"),
    ("Check the connector's entry in lsc.toml or in the fixtures.", "Give the connector a list of tools."),
    ("list it under the connector's `reads` in lsc.toml", "wrap it in logicscript.read"),
    ("`--limit ai_calls=N` or in the app's settings", "limits={\"ai_calls\": N}"),
];

/// Takes a help, or an excerpt that ends with one.
pub(crate) fn reworded(text: &str) -> String {
    REPLACEMENTS.iter().fold(text.trim_end().to_owned(), |text, (old, new)| text.replace(old, new))
}
