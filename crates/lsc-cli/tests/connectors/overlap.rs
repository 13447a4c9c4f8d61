//! A loop whose calls overlap, on live servers: its width, a crash, a failure, a throttle and a server that queues.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::Project;
use crate::common::server::{Request, Response, Server};
use crate::mocks::models::Api;

const LOOP: &str = r##"
class Verdict(Shape):
    row: int

def run():
    rows = []
    for n in range(12):
        verdict = ask(Verdict, "Which row is this?", data={"subject": f"row#{n}"})
        rows.append(verdict.row)
    return rows
"##;
const RUN: &str = "run app.py --json --limit ai_calls=100";

/// A count that a server can wait for, so that no test depends on how long anything takes.
#[derive(Clone, Default)]
struct Count(Arc<(Mutex<usize>, Condvar)>);

impl Count {
    fn add(&self) -> &Self {
        *self.0.0.lock().unwrap() += 1;
        self.0.1.notify_all();
        self
    }

    fn reaches(&self, wanted: usize) -> bool {
        let waited =
            self.0.1.wait_timeout_while(self.0.0.lock().unwrap(), Duration::from_secs(60), |count| *count < wanted);
        !waited.unwrap().1.timed_out()
    }
}

fn row_of(request: &Request) -> usize {
    let (_, rest) = request.body.split_once("subject").unwrap();
    let digits = |text: &str| text.chars().take_while(char::is_ascii_digit).collect::<String>();
    digits(rest.split_once("row#").unwrap().1).parse().unwrap()
}

fn answer(request: &Request) -> Response {
    Api::Chat.says(&json!({"row": row_of(request)}).to_string())
}

fn project(server: &Server, settings: &str) -> Project {
    let config = format!(
        "[models.standard]\nprovider = 'openai'\nmodel = 'local'\nurl = '{}/v1'\nprice = {{ input = 1, output = 1 }}\n{settings}",
        server.url
    );
    Project::with(&[("lsc.toml", &*config), ("app.py", LOOP)])
}

fn rows_asked(server: &Server) -> Vec<usize> {
    let mut rows: Vec<usize> = server.requests().iter().map(row_of).collect();
    rows.sort_unstable();
    rows
}

#[track_caller]
fn assert_done(report: &Value) {
    assert_eq!(report["value"], json!(Vec::from_iter(0..12)), "{report}");
}

#[test]
fn as_many_calls_are_in_flight_as_the_tier_takes_and_the_report_is_a_serial_run_s() {
    let reports = [("", 8), ("concurrency = 3", 3), ("concurrency = 1", 1)].map(|(setting, width)| {
        let (arrived, in_flight) = (Count::default(), AtomicUsize::new(0));
        let server = Server::start_concurrent(move |request| {
            let is_right = in_flight.fetch_add(1, SeqCst) < width && arrived.add().reaches(width);
            in_flight.fetch_sub(1, SeqCst);
            if is_right { answer(request) } else { Response::text(418, "the wrong width") }
        });
        let mut report = project(&server, setting).lsc(RUN).json();
        assert_done(&report);
        assert_eq!(rows_asked(&server), Vec::from_iter(0..12));
        report["run"].take();
        report
    });
    assert!(reports[0] == reports[2] && reports[1] == reports[2]);
}

#[test]
fn after_a_crash_no_answer_is_paid_for_twice() {
    let is_first = AtomicBool::new(true);
    let server = Server::start_concurrent(move |request| match row_of(request) == 0 && is_first.swap(false, SeqCst) {
        true => Response::Silence,
        false => answer(request),
    });
    let project = project(&server, "");
    let mut child = project.command(&Vec::from_iter(RUN.split(' '))).stdout(Stdio::null()).spawn().unwrap();
    // Eleven answers of $0.0011 each.
    let run = loop {
        let run = project.lsc("runs --json").json()[0].clone();
        if run["usage"]["cost"].as_f64() == Some(0.0121) {
            break run;
        }
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(50));
    };
    child.kill().and_then(|()| child.wait()).unwrap();
    let report = project.lsc(&format!("resume {} --json", run["id"].as_str().unwrap())).json();
    assert_done(&report);
    assert_eq!(rows_asked(&server), Vec::from_iter([0].into_iter().chain(0..12)));
    assert_eq!((&report["usage"]["ai_calls"], report["usage"]["cost"].to_string()), (&json!(12), "0.0132".into()));
}

#[test]
fn the_calls_in_flight_at_a_failure_are_charged_and_a_retry_uses_their_answers() {
    let (arrived, is_first) = (Count::default(), AtomicBool::new(true));
    let server = Server::start_concurrent(move |request| {
        let fails = arrived.add().reaches(8) && row_of(request) == 0 && is_first.swap(false, SeqCst);
        if fails { Response::text(403, "no") } else { answer(request) }
    });
    let project = project(&server, "");
    let failed = project.lsc(RUN).json();
    assert_eq!((&failed["error"]["kind"], failed["steps"].as_array().unwrap().len()), (&json!("ModelError"), 1));
    assert_eq!(failed["usage"]["ai_calls"], json!(server.requests().len()));
    assert_done(&project.lsc(&format!("resume {} --json", failed["run"].as_str().unwrap())).json());
    assert_eq!(rows_asked(&server), Vec::from_iter([0].into_iter().chain(0..12)));
}

#[test]
fn a_server_that_takes_one_call_at_a_time_fails_none() {
    let in_flight = AtomicUsize::new(0);
    let throttling = Server::start_concurrent(move |request| {
        let is_alone = in_flight.fetch_add(1, SeqCst) == 0;
        std::thread::sleep(Duration::from_millis(if is_alone { 30 } else { 0 }));
        in_flight.fetch_sub(1, SeqCst);
        let headers = vec![("retry-after-ms".into(), "1".into())];
        if is_alone { answer(request) } else { Response::Whole { status: 429, headers, body: String::new() } }
    });
    let report = project(&throttling, "").lsc(RUN).json();
    assert_done(&report);
    assert!(report["usage"]["ai_calls"] == 12 && throttling.requests().len() > 12);

    // The eighth in its queue waits for longer than the timeout.
    let queueing = Server::start(|request| {
        std::thread::sleep(Duration::from_millis(400));
        answer(request)
    });
    assert_done(&project(&queueing, "timeout = 2.5").lsc(RUN).json());
    assert_eq!(rows_asked(&queueing), Vec::from_iter(0..12));
}

#[test]
fn the_asks_overlap_when_each_is_about_a_file_that_the_loop_reads() {
    let arrived = Count::default();
    let server = Server::start_concurrent(move |request| match arrived.add().reaches(8) {
        true => answer(request),
        false => Response::text(418, "too few at once"),
    });
    let project = project(&server, "[connectors.Files]\ntype = 'files'\nfolder = '.'");
    (0..12).for_each(|n| project.write(&format!("{n}.csv"), format!("Memo\nrow#{n}\n")));
    let read = "text = Files.read_rows(path=f'{n}.csv')\n        verdict = ";
    project.write("app.py", LOOP.replace("f\"row#{n}\"", "text").replace("verdict = ", read));
    assert_done(&project.lsc(RUN).json());
}

#[test]
fn the_reads_of_an_http_connector_overlap() {
    let arrived = Count::default();
    let server = Server::start_concurrent(move |request| match arrived.add().reaches(4) {
        true => Response::json(200, format!("{{\"row\": {}}}", request.query["n"])),
        false => Response::text(418, "too few at once"),
    });
    let api = format!("[connectors.Api]\ntype = 'http'\nurl = '{}'\ntools.row.get = '/?n={{n}}'", server.url);
    let project = project(&server, &api);
    let (start, rest) = LOOP.split_once("ask(").unwrap();
    project.write("app.py", format!("{start}Api.row(n=n)\n{}", rest.split_once('\n').unwrap().1));
    assert_done(&project.lsc(RUN).json());
}

#[test]
fn no_call_leaves_until_the_wait_that_a_throttle_asked_for_is_over() {
    let (arrived, throttled_at) = (Count::default(), OnceLock::new());
    let server = Server::start_concurrent(move |request| {
        let is_late = throttled_at.get().map(|at: &Instant| at.elapsed() >= Duration::from_secs(1));
        match is_late {
            None if arrived.add().reaches(8) => {
                throttled_at.get_or_init(Instant::now);
                Response::Whole { status: 429, headers: vec![("retry-after".into(), "1".into())], body: String::new() }
            }
            Some(true) => answer(request),
            _ => Response::text(418, "too soon"),
        }
    });
    assert_done(&project(&server, "").lsc(RUN).json());
    assert_eq!(server.requests().len(), 8 + 12);
}

#[test]
fn a_retry_makes_the_calls_again_that_were_in_flight_and_failed() {
    let (arrived, refusals) = (Count::default(), AtomicUsize::new(0));
    let server = Server::start_concurrent(move |request| match refusals.fetch_add(1, SeqCst) < 8 {
        true if arrived.add().reaches(8) => Response::text(403, "no"),
        _ => answer(request),
    });
    let project = project(&server, "");
    let failed = project.lsc(RUN).json();
    assert_eq!((&failed["error"]["kind"], &failed["usage"]["ai_calls"]), (&json!("ModelError"), &json!(8)));
    assert_done(&project.lsc(&format!("resume {} --json", failed["run"].as_str().unwrap())).json());
}
