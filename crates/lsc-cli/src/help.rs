//! The list of commands in `lsc --help`, grouped by what a person is doing. Clap itself gives only one list.

use clap::Command;
use clap::builder::Styles;

/// A command that is in none of these is listed last, under "Other".
const GROUPS: [(&str, &[&str]); 8] = [
    ("Write a script", &["init", "check", "explain", "test", "flow", "generate", "port"]),
    ("Connect to your systems", &["login", "tools", "call", "lock", "doctor"]),
    ("Run a script", &["run", "inbox", "answer", "resume", "settle", "cancel"]),
    ("Look at past runs", &["runs", "show", "export", "replay"]),
    ("Govern and audit", &["approve", "versions", "params", "audit", "evidence"]),
    ("Serve a team or an AI agent", &["serve", "users", "mcp"]),
    ("Maintain the run store", &["expire", "prune", "move-store"]),
    ("Set up an editor or a shell", &["lsp", "completions"]),
];

pub(crate) fn with_groups(command: Command) -> Command {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut left: Vec<&Command> = command.get_subcommands().filter(|it| !it.is_hide_set()).collect();
    let width = left.iter().map(|it| it.get_name().len()).max().unwrap_or_default();

    let mut groups: Vec<(&str, Vec<&Command>)> = Vec::new();
    for (title, names) in GROUPS {
        let take = |name: &&str| left.iter().position(|it| it.get_name() == *name).map(|at| left.remove(at));
        groups.push((title, names.iter().filter_map(take).collect()));
    }
    groups.push(("Other", left));

    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, commands) in groups.iter().filter(|(_, commands)| !commands.is_empty()) {
        template += &format!("\n{header}{title}:{header:#}\n");
        for it in commands {
            template +=
                &format!("  {literal}{:width$}{literal:#}  {}\n", it.get_name(), it.get_about().unwrap_or_default());
        }
    }
    template +=
        &format!("\n`lsc help COMMAND` explains a command.\n\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_listed_once_in_a_group() {
        let help = with_groups(crate::Cli::command()).render_help().to_string();
        assert!(!help.contains("Other:"), "add the command to GROUPS:\n{help}");
        for command in crate::Cli::command().get_subcommands().filter(|it| !it.is_hide_set()) {
            assert_eq!(help.matches(&format!("\n  {} ", command.get_name())).count(), 1, "{help}");
        }
    }
}
