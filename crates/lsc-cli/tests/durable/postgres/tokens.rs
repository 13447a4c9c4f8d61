//! Workers share a refresh token that rotates.

use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::common::Project;
use crate::common::crm::wait;
use crate::common::server::{Response, Server};
use crate::common::stores::{postgres, sql};

/// It is spent as soon as it is given.
fn grant(number: u32) -> Response {
    let (access, refresh) = (format!("access-token-{number}"), format!("refresh-token-{number}"));
    Response::json(200, json!({"access_token": access, "refresh_token": refresh, "expires_in": 1}))
}

/// A run, on a machine of its own, that reads from QuickBooks.
fn reader(address: &str, Server { url, .. }: &Server, key: &str) -> (Project, Child) {
    let config = format!(
        "store = \"{address}\"\n[connectors.QBO]\ntype = \"quickbooks\"\nurl = \"{url}\"\ntoken_url = \"{url}/bearer\"\n\
         company = \"1\"\nclient_id = \"client\"\nclient_secret = \"a-client-secret\"\nrefresh_token = \"refresh-token-0\"\n"
    );
    let script = "def run():\n    found = QBO.get_invoice(id=\"1\")\n    return found\n";
    let worker = Project::with(&[("lsc.toml", &*config), ("a.py", script)]);
    let mut command = worker.command(&["run", "a.py", "--json"]);
    let child = command.env("LSC_TOKEN_KEY", key).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    (worker, child)
}

#[test]
#[ignore = "needs .ci/services"]
fn workers_share_a_refresh_token_that_rotates_and_the_database_cannot_read_it() {
    let issued = Arc::new(Mutex::new(0));
    let count = issued.clone();
    let books = Server::start(move |request| {
        let mut count = count.lock().unwrap();
        if !request.path.ends_with("/bearer") {
            return Response::json(200, json!({"Invoice": {"Id": "1"}}));
        }
        if request.form()["refresh_token"] != format!("refresh-token-{count}") {
            return Response::json(400, json!({"error": "invalid_grant"}));
        }
        *count += 1;
        grant(*count)
    });
    let address = postgres();
    let read = |key: &str| {
        let (_worker, child) = reader(&address, &books, key);
        wait(child)
    };
    let key = "k".repeat(32);
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..6).map(|_| scope.spawn(|| read(&key))).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap())
            .for_each(|outcome| assert_eq!(outcome.exit, 0, "{outcome:?}"));
    });
    assert!(*issued.lock().unwrap() >= 6);
    assert_eq!(sql(&address, "SELECT COUNT(*), bool_or(position('token' IN sealed) > 0) FROM tokens"), "1|f");
    for (key, cause) in [("", "set LSC_TOKEN_KEY"), (&"x".repeat(32), "another LSC_TOKEN_KEY")] {
        let outcome = read(key);
        let said =
            serde_json::from_str::<Value>(&outcome.out).map_or(outcome.err, |report| report["error"].to_string());
        assert!(outcome.exit != 0 && said.contains(cause), "{said}");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs .ci/services"]
fn a_worker_that_was_frozen_in_a_refresh_does_not_put_back_an_older_token() {
    let ((arrived, has_arrived), (release, released)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel::<()>());
    let mut issued = 0;
    let books = Server::start(move |request| {
        if !request.path.ends_with("/bearer") {
            return Response::json(200, json!({"Invoice": {"Id": "1"}}));
        }
        _ = arrived.send(()).map(|()| released.recv());
        issued += 1;
        grant(issued)
    });
    let (address, key) = (postgres(), "k".repeat(32));
    let (_machine, frozen) = reader(&format!("{address}&takeover_seconds=1"), &books, &key);
    has_arrived.recv().unwrap();
    crate::common::crm::signal(&frozen, "STOP");
    drop(release);
    let (_other_machine, other) = reader(&address, &books, &key);
    assert_eq!(wait(other).exit, 0);

    let newest = sql(&address, "SELECT sealed FROM tokens");
    crate::common::crm::signal(&frozen, "CONT");
    wait(frozen);
    assert!(!newest.is_empty() && newest == sql(&address, "SELECT sealed FROM tokens"));
}
