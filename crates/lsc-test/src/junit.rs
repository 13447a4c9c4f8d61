//! A report as JUnit XML: a suite for each file. A file that cannot be read is a suite with one error.

use std::fmt::Write;

use logicscript::engine::vm::printable;

use crate::report::{CaseReport, Report};

impl Report {
    pub fn junit(&self) -> String {
        let mut suites = String::new();
        for cases in self.cases.chunk_by(|first, second| first.file == second.file) {
            let failures = cases.iter().filter(|case| !case.passed).count();
            let seconds: f64 = cases.iter().map(|case| case.seconds).sum();
            let (name, tests) = (escaped(&cases[0].file), cases.len());
            let _ = writeln!(
                suites,
                r#"  <testsuite name="{name}" tests="{tests}" failures="{failures}" errors="0" time="{seconds:.3}">"#
            );
            suites.extend(cases.iter().map(test_case));
            suites += "  </testsuite>\n";
        }
        for unreadable in &self.troubles {
            let (name, message) = (escaped(&unreadable.file), escaped(&unreadable.error.to_string()));
            let _ = writeln!(
                suites,
                r#"  <testsuite name="{name}" tests="1" failures="0" errors="1" time="0">
    <testcase name="The file can be read" classname="{name}" file="{name}" time="0"><error message="{message}"/></testcase>
  </testsuite>"#
            );
        }
        let (errors, failures) = (self.troubles.len(), self.failed());
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <testsuites name=\"lsc test\" tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\">\n{suites}</testsuites>\n",
            self.cases.len() + errors
        )
    }
}

fn test_case(case: &CaseReport) -> String {
    let (name, file, line, seconds) = (escaped(&case.name), escaped(&case.file), case.line, case.seconds);
    let start =
        format!(r#"    <testcase name="{name}" classname="{file}" file="{file}" line="{line}" time="{seconds:.3}""#);
    if case.passed {
        return format!("{start}/>\n");
    }
    let error = case.error.iter().map(|error| format!("{} at line {}: {}", error.kind, error.line, error.message));
    let diagnostics = case.diagnostics.iter().map(|it| format!("{}:{}: {}", it.file, it.region.line, it.message));
    let lines: Vec<String> = case.findings().chain(error).chain(diagnostics).map(|line| escaped(&line)).collect();
    let message = lines.first().map_or("", String::as_str);
    format!("{start}>\n      <failure message=\"{message}\">{}</failure>\n    </testcase>\n", lines.join("\n"))
}

/// XML cannot hold most control characters even when they are escaped.
fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
