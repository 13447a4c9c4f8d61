//! `lsc check` and `lsc explain`, as a person or a CI job runs them.
#![allow(clippy::unwrap_used, reason = "a helper of the tests fails its test")]

mod common;

use std::fs;

use common::{Outcome, Project};
use serde_json::json;

const CLEAN: &str = "def run():\n    return 1\n";
const WARNED: &str = "def run(payee):\n    return \"Paid to {payee}\"\n";
const BROKEN: &str = "def run():\n    return balanse\n";

impl Outcome {
    /// The file of each diagnostic of `--format json`.
    fn files(&self) -> Vec<String> {
        self.json().as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap().replace('\\', "/")).collect()
    }
}

#[test]
fn the_exit_code_follows_the_worst_finding() {
    let project =
        Project::with(&[("clean.py", CLEAN), ("warned.py", WARNED), ("broken.py", BROKEN), ("empty/a.txt", "")]);
    let cases = [
        ("check clean.py --deny-warnings", 0),
        ("check warned.py", 0),
        ("check warned.py --deny-warnings", 1),
        ("check", 1),
        ("check empty", 2),
        ("check clean.py missing.py", 2),
    ];
    for (line, exit) in cases {
        assert_eq!(project.lsc(line).exit, exit, "{line}");
    }
    assert!(project.lsc("check empty").err.starts_with("error: no script was found in empty\n"));
    assert_eq!(project.lsc("check clean.py --format json").out, "[]\n");
}

#[test]
fn an_accepted_warning_passes_a_strict_check() {
    let project = Project::with(&[("a.py", WARNED.replace("}\"", "}\"  # lsc: allow(missing-f)"))]);
    let outcome = project.lsc("check --deny-warnings");
    assert_eq!((outcome.exit, &*outcome.out, &*outcome.err), (0, "", "Checked 1 script: 0 errors, 0 warnings.\n"));
}

#[test]
fn findings_read_well() {
    let script = "def run(basis: Enum[\"cash\", \"accrual\"]):
    bills = query(QBO.Bill, select=[\"Id\", \"Balance\"])
    if basis == \"Cash\":
        return [bill.DueDate for bill in bills]
    return \"Open: \" + len(bills)
";
    let project = Project::with(&[("ageing.py", script), ("total.py", "def run():\n    print(1)\n")]);
    let shown = ["human", "short", "github"].map(|format| project.lsc(&format!("check --format {format}")));
    insta::assert_snapshot!(shown.map(|it| it.out + &it.err).join("\n"));
}

#[test]
fn a_folder_is_reported_in_the_order_of_its_names() {
    let names: Vec<String> = (0..60).map(|index| format!("client{}/{:02}.py", index / 20, index)).collect();
    // The early ones take the longest.
    let script = |index: usize| format!("{BROKEN}{}", "    log(1)\n".repeat((60 - index) * 20));
    let files: Vec<_> = names.iter().enumerate().rev().map(|(index, name)| (name.as_str(), script(index))).collect();
    assert_eq!(Project::with(&files).lsc("check --format json").files(), names);
}

#[test]
fn a_folder_leaves_out_what_is_not_a_script_unless_it_is_named() {
    let config = "[check]\nexclude = [\"tools/\", \"*_test.py\", \"./apps/old.py\"]\n";
    let others = [".git/a.py", "env/lib/a.py", "node_modules/a.py", "tools/deep/a.py", "apps/a_test.py", "apps/old.py"];
    let mut files = vec![("lsc.toml", config), ("env/pyvenv.cfg", ""), ("apps/._a.py", "\0"), ("apps/a.py", BROKEN)];
    files.extend(others.map(|name| (name, BROKEN)));
    let project = Project::with(&files);
    assert_eq!(project.lsc("check --format json").files(), ["apps/a.py"]);
    assert_eq!(project.lsc_in("apps", "check --format json").files(), ["a.py"]);
    assert_eq!(project.lsc_in("env", "check ../apps --format json").files(), ["../apps/a.py"]);
    assert_eq!(
        project.lsc("check apps/old.py .git apps apps/a.py --format json").files(),
        ["apps/old.py", ".git/a.py", "apps/a.py"]
    );
}

#[test]
fn a_bad_glob_is_named() {
    let outcome = Project::with(&[("lsc.toml", "[check]\nexclude = [\"a[\"]\n"), ("a.py", CLEAN)]).lsc("check");
    assert_eq!(outcome.exit, 2);
    assert!(outcome.err.contains("cannot exclude \"a[\""), "{outcome:?}");
}

#[test]
fn an_unreadable_file_hides_nothing() {
    let project = Project::with(&[("a.py", &b"# caf\xe9\n"[..]), ("b.py", BROKEN.as_bytes())]);
    let outcome = project.lsc("check --format json");
    assert_eq!((outcome.exit, outcome.files()), (1, vec!["a.py".into(), "b.py".into()]));
    assert_eq!(outcome.json()[0]["message"], "This file is not UTF-8 text.");

    let outcome = project.lsc("check gone.py b.py --format json");
    assert_eq!((outcome.exit, outcome.files()), (2, vec!["b.py".into()]));
    assert!(outcome.err.starts_with("error: cannot read the script gone.py"), "{outcome:?}");
    let log = project.lsc("check gone.py --format sarif").json();
    assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[cfg(unix)]
#[test]
fn text_in_an_annotation_stays_text() {
    let script = "def run(x: Enum[\"a\"]):\n    return x == \"%0A\\n::error::b\" or sheet(\"S\", [{\"\\n::stop\\r\": 1}], columns=[\"c\"])\n";
    let outcome = Project::with(&[("a,line=9::%\n.py", script)]).lsc("check --format github");
    let lines: Vec<&str> = outcome.out.lines().collect();
    assert_eq!(lines.len(), 2, "{outcome:?}");
    assert!(lines.iter().all(|line| line.starts_with("::warning file=a%2Cline=9%3A%3A%25␊.py,line=2,")), "{lines:?}");
    assert!(lines[0].contains("never \"%250A\\n::error::b\"") && lines[1].contains("only: ␊::stop␍."), "{lines:?}");
}

#[test]
fn a_sarif_log_has_rules_places_and_safe_fixes() {
    let script = "def run():\n    é = query(QBO.Bill, select=[\"Id\"])\n    return é[0].Net\n";
    let project = Project::with(&[("my apps/é#1.py", script), ("z.py", "def run():\n    print(1)\n")]);
    let outcome = project.lsc("check --format sarif");
    let (log, exit) = (outcome.json(), outcome.exit);
    let (run, results) = (&log["runs"][0], log["runs"][0]["results"].as_array().unwrap());
    assert_eq!((exit, &log["version"], results.len()), (1, &json!("2.1.0"), 2));
    for result in results {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!((&rule["id"], &rule["defaultConfiguration"]["level"]), (&result["ruleId"], &result["level"]));
    }
    let place = json!({
        "artifactLocation": {"uri": "my%20apps/%C3%A9%231.py"},
        "region": {"startLine": 3, "startColumn": 17, "endLine": 3, "endColumn": 20},
    });
    assert_eq!(results[0]["locations"][0]["physicalLocation"], place);
    assert_eq!(results[0]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 2);
    assert_eq!(results[1]["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"]["text"], "log");
}

const FIXABLE: &str = "def run(bill):
    # Café
    debits = credits = 0
    print(f\"Due {bill[\"date\"]}\")
    print(\"Totals\", debits, credits)
    return debits";

const FIXED: &str = "def run(bill):
    # Café
    debits = 0
    credits = 0
    log(f\"Due {bill['date']}\")
    log(f\"Totals {debits} {credits}\")
    return debits";

#[test]
fn fixes_are_repeated_and_keep_how_the_file_was_saved() {
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        let saved = |script: &str| format!("{mark}{}", script.replace('\n', line_end));
        let project = Project::with(&[("a.py", saved(FIXABLE))]);
        let outcome = project.lsc("check --fix");
        assert_eq!((outcome.exit, project.read("a.py")), (0, saved(FIXED)), "{outcome:?}");
        assert!(outcome.err.starts_with("Fixed 4 errors in 1 script.\n"), "{outcome:?}");
        assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2);
    }
}

#[test]
fn a_guess_or_a_change_of_meaning_is_never_applied() {
    let files = [
        ("guess.py", "def run(balance):\n    return balanse\n"),
        ("shared.py", "def run():\n    a = b = []\n    print(a, end='')\n"),
        ("python.py", "def main():\n    print(1)\n"),
        ("warned.py", WARNED),
    ];
    let project = Project::with(&files);
    assert_eq!(project.lsc("check --fix").exit, 1);
    files.iter().for_each(|(name, script)| assert_eq!(project.read(name), *script));
}

#[test]
fn what_is_left_is_reported_at_its_new_line() {
    let project = Project::with(&[("a.py", "def run():\n    a = b = 0\n    return c\n")]);
    let outcome = project.lsc("check --fix --format short");
    assert_eq!((outcome.exit, &*outcome.out), (1, "a.py:4:12: error[unknown-name]: c is not defined.\n"));
}

#[test]
fn a_diff_changes_nothing() {
    let project = Project::with(&[("a.py", FIXABLE), ("b.py", CLEAN)]);
    for line in ["check --diff", "check --fix --diff"] {
        let outcome = project.lsc(line);
        assert_eq!((outcome.exit, &*project.read("a.py")), (1, FIXABLE));
        insta::assert_snapshot!("diff", outcome.out + &outcome.err);
    }
}

#[cfg(unix)]
#[test]
fn a_fix_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::with(&[("real.txt", FIXABLE), ("locked.py", FIXABLE)]);
    symlink("real.txt", project.path("link.py")).unwrap();
    fs::set_permissions(project.path("real.txt"), PermissionsExt::from_mode(0o750)).unwrap();
    fs::set_permissions(project.path("locked.py"), PermissionsExt::from_mode(0o444)).unwrap();
    let outcome = project.lsc("check --fix");
    assert!(
        outcome.exit == 2 && outcome.err.contains("cannot fix the script locked.py: it is read-only"),
        "{outcome:?}"
    );
    assert_eq!([project.read("real.txt"), project.read("locked.py")], [FIXED, FIXABLE]);
    assert!(project.path("link.py").is_symlink());
    assert_eq!(project.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn codes_are_listed_and_explained() {
    let project = Project::with(&[("lsc.toml", "not a config")]);
    let list = project.lsc("explain").out;
    assert!(lsc_check::codes().all(|code| list.contains(&format!("  {code}\n"))));
    insta::assert_snapshot!(project.lsc("explain missing-f").out);
    for (typed, help) in [("while-lop", "`while-loop`?"), ("while", "`while-loop`?"), ("E501", "lists the codes")] {
        let outcome = project.lsc(&format!("explain {typed}"));
        assert!(outcome.exit == 2 && outcome.err.contains(help), "{outcome:?}");
    }
}
