//! `lsc init`, the help, and `lsc completions`.

use crate::common::Project;

fn empty() -> Project {
    Project(tempfile::tempdir().unwrap())
}

#[test]
fn a_new_project_checks_tests_and_runs() {
    let project = empty();
    let made = project.lsc("init books");
    let advised = made.err.lines().filter_map(|line| line.strip_prefix("  lsc "));
    let lines: Vec<&str> = ["check --deny-warnings", "test --deny-warnings"].into_iter().chain(advised).collect();
    assert_eq!((made.exit, lines.len()), (0, 4));
    for line in lines {
        let outcome = project.lsc_in("books", line);
        assert_eq!(outcome.exit, 0, "{line}\n{}", outcome.screen());
    }
    assert!(project.read("books/.gitignore").lines().any(|line| line == ".lsc/"));
}

#[test]
fn init_overwrites_nothing() {
    let project = empty();
    project.write(".gitignore", "mine");
    assert_eq!(project.lsc("init --json").json()["kept"], serde_json::json!([".gitignore"]));
    assert_eq!(project.read(".gitignore"), "mine");

    let project = empty();
    project.write("overdue/overdue.py", "mine");
    assert_eq!(project.lsc("init").exit, 2);
    assert_eq!(project.read("overdue/overdue.py"), "mine");
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

/// Every command and every command under one, as the words that follow `lsc`.
fn commands(project: &Project, above: &str) -> Vec<String> {
    let help = project.lsc(&format!("{above}--help")).out;
    let listed = help.lines().take_while(|line| *line != "Options:");
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let paths = names
        .filter(|name| name.starts_with(char::is_lowercase) && *name != "help")
        .map(|name| format!("{above}{name} "));
    paths.flat_map(|path| [vec![path.clone()], commands(project, &path)].concat()).collect()
}

#[test]
fn every_command_has_an_example() {
    let project = empty();
    let commands = commands(&project, "");
    assert!(commands.contains(&"check ".into()));
    let lacks_one = |command: &&String| {
        let help = project.lsc(&format!("{command}--help")).out;
        !help.split_once("\nExample").is_some_and(|(_, examples)| examples.contains(&format!("lsc {}", command.trim())))
    };
    assert_eq!(commands.iter().filter(lacks_one).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn bash_completes_commands_and_options() {
    let project = empty();
    project.write("lsc.bash", project.lsc("completions bash").out);
    let complete =
        "source lsc.bash; COMP_WORDS=(lsc test --up); COMP_CWORD=2; _lsc lsc --up test; echo ${COMPREPLY[@]}";
    let output = std::process::Command::new("bash").args(["-c", complete]).current_dir(project.path("")).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), "--update\n");
}
