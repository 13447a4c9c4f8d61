//! Walks the pages that a new user follows.
//!
//! A fence that names a file, as in ```` ```python close.py ````, is added to the end of that file, or applied to it
//! if it is a `diff`. In a `console` fence each `$` line is run, and must print the lines below it, in that order.
//! `…` stands for anything.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::common::{Outcome, Project};

/// The id of any run, as the pages show it.
const RUN: &str = "6ancdf2vwb";

struct Walk {
    project: Project,
    folder: String,
    run: String,
}

impl Walk {
    fn follow(page: &str) {
        let mut walk = Self { project: Project(tempfile::tempdir().unwrap()), folder: String::new(), run: RUN.into() };
        let mut commands = 0;
        for block in page.split("\n```").skip(1).step_by(2) {
            let (info, body) = block.split_once('\n').unwrap();
            match info.split_once(' ') {
                Some((language, name)) => walk.edit(language, &format!("{}{name}", walk.folder), body),
                None if info == "console" => {
                    for exchange in format!("\n{body}").split("\n$ ").skip(1) {
                        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                        walk.type_in(command, shown);
                        commands += 1;
                    }
                }
                None => {}
            }
        }
        assert!(commands > 0);
    }

    fn edit(&self, language: &str, name: &str, body: &str) {
        let old = if self.project.path(name).exists() { self.project.read(name) } else { String::new() };
        if language != "diff" {
            return self.project.write(name, format!("{old}{}{body}\n", if old.is_empty() { "" } else { "\n" }));
        }
        let without = |mark| {
            body.lines()
                .filter(|line| !line.starts_with(mark))
                .map(|it| format!("{}\n", it.get(1..).unwrap_or("")))
                .collect::<String>()
        };
        assert_eq!(old.matches(&without('+')).count(), 1, "{body}");
        self.project.write(name, old.replace(&without('+'), &without('-')));
    }

    fn type_in(&mut self, command: &str, shown: &str) {
        if let Some(folder) = command.strip_prefix("cd ") {
            return self.folder = format!("{folder}/");
        }
        let program = Path::new(env!("CARGO_BIN_EXE_lsc"));
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{} 2>&1", command.replace(RUN, &self.run))]).stdin(Stdio::null()).env_clear();
        shell.env("PATH", format!("{}:/usr/bin:/bin", program.parent().unwrap().display())).env("USER", "you");
        let outcome = Outcome::from(shell.current_dir(self.project.path(&self.folder)).output().unwrap());
        let id = outcome.out.lines().find_map(|line| line.strip_prefix("Run ").or(line.strip_prefix("Dry run ")));
        self.run =
            id.and_then(|rest| rest.split(' ').next()).filter(|id| id.len() == RUN.len()).unwrap_or(&self.run).into();

        let printed = outcome.out.replace(&self.run, RUN);
        let expected_exits: &[i32] = if shown.contains("error[") || shown.contains("failed") { &[1] } else { &[0, 3] };
        assert!(expected_exits.contains(&outcome.exit), "$ {command}\n{printed}exit {}", outcome.exit);
        let mut lines = printed.lines();
        for line in shown.lines().filter(|line| !["", "…"].contains(&line.trim())) {
            let fits = |printed: &str| match line.split_once('…') {
                Some((start, end)) => printed.starts_with(start) && printed.ends_with(end),
                None => printed.trim_end() == line,
            };
            assert!(lines.any(fits), "the page shows\n{line}\n\n$ {command}\n{printed}");
        }
    }
}

#[test]
fn the_tutorial_is_true() {
    Walk::follow(include_str!("../../../../docs/tutorial.md"));
}

#[test]
fn the_page_on_testing_is_true() {
    Walk::follow(include_str!("../../../../docs/guides/testing.md"));
}
