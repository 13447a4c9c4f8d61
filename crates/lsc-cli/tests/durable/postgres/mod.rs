//! What only a shared store has: moving into it, TLS, lost claims and shared tokens.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, YES, assert_refused, calls, json_of, spawn, text, wait};
use crate::common::server::{Response, Server};
use crate::common::stores::{postgres, service, sql};
use crate::common::{Outcome, Project};

const ASKING: &str = r#"
class Params(Parameters):
    subject: str = "Call 0"

def run(params: Params):
    Crm.sf_create_record(sobject="Task", record={"Subject": "Call 9"})
    go = request_confirm("Go on?")
    Crm.sf_create_record(sobject="Task", record={"Subject": params.subject})
"#;

fn with_store(address: &str) -> Project {
    Project::with(&[
        ("lsc.toml", &*format!("store = \"{address}\"")),
        ("a.py", "def run():\n    go = request_confirm(\"Go?\")\n"),
    ])
}

fn shared(mut crm: Crm, options: &str) -> Crm {
    crm.store = Some(postgres() + options);
    crm.configure("", "");
    crm
}

#[test]
#[ignore = "needs .ci/services"]
fn a_store_is_moved_whole_and_a_waiting_run_goes_on_from_another_machine() {
    let mut crm = Crm::new(ASKING, |_| None);
    crm.store = None;
    crm.configure("[connectors", "require_approval = true\n[connectors");
    crm.project.lsc("approve tasks --yes");
    crm.project.run(&["params", "tasks", "subject=Call 1"]);
    let id = text(&crm.json("run tasks --yes")["run"]);
    let before =
        ["runs", "versions tasks", "params tasks", &format!("show {id}")].map(|line| (line.to_owned(), crm.json(line)));
    let audit = crm.project.lsc("audit").out;
    assert_refused(&crm.project.lsc("move-store"), "names no store to move to");

    let open_elsewhere = rusqlite::Connection::open(crm.project.path(".lsc/runs.sqlite")).unwrap();
    open_elsewhere.execute_batch("PRAGMA journal_mode = WAL; UPDATE runs SET sent = sent").unwrap();
    let crm = shared(crm, "");
    assert_refused(&crm.project.lsc("move-store"), "another process has it open");
    assert!(
        open_elsewhere
            .execute_batch("UPDATE runs SET sent = sent")
            .unwrap_err()
            .to_string()
            .contains("moved to PostgreSQL")
    );
    drop(open_elsewhere);
    let moved = crm.json("move-store");
    assert_eq!((&moved["runs"], &moved["waiting"]), (&json!(1), &json!(1)));
    before.iter().for_each(|(line, printed)| assert_eq!(&crm.json(line), printed, "{line}"));
    assert_eq!(crm.project.lsc("audit").out, audit);

    let elsewhere = Project::with(&[("lsc.toml", crm.project.read("lsc.toml"))]);
    std::fs::remove_file(crm.project.path("lsc.toml")).unwrap();
    assert_eq!(json_of(&elsewhere, &format!("answer {id} --answer {YES}"))["status"], "done");
    assert_eq!(crm.received(), calls([9, 1]));
    assert_eq!(json_of(&elsewhere, &format!("replay {id}"))["changes"]["same"], true);
    assert_eq!(json_of(&elsewhere, "prune --older-than 0s")[0]["id"], id);
    assert!(!elsewhere.path(".lsc").exists());
}

#[test]
#[ignore = "needs .ci/services"]
fn eight_first_runs_migrate_the_database_once_and_a_newer_one_is_refused() {
    let address = postgres();
    let project = with_store(&address);
    let racers: Vec<_> = (0..8).map(|_| spawn(&project, "run a.py")).collect();
    racers.into_iter().map(wait).for_each(|outcome| assert_eq!(outcome.exit, 3, "{outcome:?}"));
    assert_eq!(sql(&address, "SELECT COUNT(*) FROM runs"), "8");
    sql(&address, "UPDATE lsc_format SET version = 99");
    assert_refused(&project.lsc("runs"), "has format 99, from a newer lsc");
}

#[test]
#[ignore = "needs .ci/services"]
fn a_certificate_is_checked_and_a_password_is_never_shown() {
    let (address, root) = (postgres(), service("LSC_TEST_POSTGRES_ROOT"));
    let named = address.replace("127.0.0.1", "localhost");
    let verified = with_store(&format!("{named}&sslmode=verify-full&sslrootcert={root}")).lsc("run a.py");
    assert_eq!(verified.exit, 3, "{verified:?}");
    for (address, cause) in [
        (format!("{named}&sslmode=require"), "certificate"),
        (format!("{address}&sslrootcert={root}"), "certificate"),
        (address.replace("a-password", "not-a-password"), "password authentication failed"),
        (address.replace("a-password", "an@odd?password"), "password authentication failed"),
        (format!("{address}&pool_size=0"), "pool_size"),
        (address.replace("postgres://", "mysql://"), "must be like postgres://"),
        ("${NO_SUCH_STORE}".into(), "NO_SUCH_STORE is not set"),
    ] {
        let outcome = with_store(&address).lsc("run a.py");
        assert_refused(&outcome, cause);
        assert!(!outcome.err.contains("for-tests"), "{outcome:?}");
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn versions_and_parameters_are_shared_even_when_fixtures_stand_for_the_connectors() {
    let crm = shared(Crm::new(ASKING, |_| None), "");
    crm.configure("[connectors", "require_approval = true\n[connectors");
    crm.project.write("f.json", "{}");
    assert_eq!(crm.project.lsc("approve tasks --yes --fixtures f.json").exit, 0);
    assert_eq!(crm.project.lsc("params tasks subject=Shared --fixtures f.json").exit, 0);
    let counts = "SELECT (SELECT COUNT(*) FROM versions), (SELECT COUNT(*) FROM params)";
    assert_eq!(sql(crm.store.as_ref().unwrap(), counts), "1|1");
}

#[test]
fn a_run_on_fixtures_stays_on_this_machine() {
    let project = with_store("${NO_SUCH_STORE}");
    project.write("f.json", "{}");
    let id = text(&json_of(&project, "run a.py --fixtures f.json")["run"]);
    assert_eq!(json_of(&project, &format!("answer {id} --answer {YES}"))["status"], "done");
}

#[cfg(unix)]
#[test]
#[ignore = "needs .ci/services"]
fn a_frozen_owner_loses_its_run_and_then_records_and_sends_nothing() {
    let (crm, has_arrived, release) = Crm::holding(TASKS, "Call 1");
    let crm = shared(crm, "&takeover_seconds=1");
    let frozen = crm.spawn("run tasks --yes --input count=4");
    has_arrived.recv().unwrap();
    crate::common::crm::signal(&frozen, "STOP");
    drop(release);
    while crm.last_run().unwrap().1 == "running" {}
    let id = crm.last_run().unwrap().0;
    let report = crm.json(&format!("settle {id} --made --result {{\"id\":\"found\"}}"));

    crate::common::crm::signal(&frozen, "CONT");
    assert_refused(&wait(frozen), "another process is working on");
    assert_eq!((crm.received(), &report["value"]["ids"][1]), (calls(0..4), &json!("found")));
    assert_eq!(crm.json(&format!("show {id}"))["writes"], report["writes"]);
}

/// It thaws to find that its commit was made and that nobody holds the lock.
#[cfg(unix)]
#[test]
#[ignore = "needs .ci/services"]
fn an_owner_frozen_between_its_commit_and_its_write_does_not_send_what_another_has_sent() {
    let crm = shared(Crm::new(TASKS, |_| None), "&takeover_seconds=1");
    let address = crm.store.as_ref().unwrap().replace("&takeover_seconds=1", "");
    crm.json("runs");
    sql(
        &address,
        "CREATE TABLE go (); CREATE SEQUENCE waits;
         CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             WHILE NOT EXISTS (SELECT FROM go) LOOP PERFORM nextval('waits'), pg_sleep(0.01); END LOOP; RETURN NEW;
         END $$;
         CREATE TRIGGER wait BEFORE INSERT ON audit FOR EACH ROW WHEN (position('Call 1' IN NEW.body) > 0)
             EXECUTE FUNCTION wait()",
    );
    let frozen = crm.spawn("run tasks --yes --input count=3");
    while sql(&address, "SELECT is_called FROM waits") != "t" {}
    crate::common::crm::signal(&frozen, "STOP");
    sql(&address, "INSERT INTO go DEFAULT VALUES");
    while crm.last_run().unwrap().1 == "running" {}
    assert_eq!(crm.json(&format!("settle {} --not-made", crm.last_run().unwrap().0))["status"], "done");

    crate::common::crm::signal(&frozen, "CONT");
    assert_refused(&wait(frozen), "another process is working on");
    assert_eq!(crm.received(), calls(0..3));
}

#[test]
#[ignore = "needs .ci/services"]
fn a_run_outlasts_the_loss_of_its_connections() {
    let (crm, has_arrived, release) = Crm::holding(TASKS, "Call 1");
    let user = format!("worker_{}", fastrand::u64(..));
    let server = service("LSC_TEST_POSTGRES");
    sql(&server, &format!("CREATE ROLE {user} SUPERUSER LOGIN PASSWORD 'a-password-for-tests'"));
    let mut crm = shared(crm, "");
    crm.store = crm.store.map(|address| address.replacen("lsc:", &format!("{user}:"), 1));
    crm.configure("", "");
    let child = crm.spawn("run tasks --yes --input count=4");
    has_arrived.recv().unwrap();
    let ended = sql(
        &server,
        &format!("SELECT COUNT(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity WHERE usename = '{user}'"),
    );
    drop(release);
    let outcome = wait(child);
    assert_eq!((outcome.exit, &*ended, crm.received()), (0, "2", calls(0..4)), "{outcome:?}");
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
        Response::json(
            200,
            json!({"access_token": format!("access-token-{count}"), "refresh_token": format!("refresh-token-{count}"), "expires_in": 1}),
        )
    });
    let (address, url) = (postgres(), &books.url);
    let config = format!(
        "store = \"{address}\"\n[connectors.QBO]\ntype = \"quickbooks\"\nurl = \"{url}\"\ntoken_url = \"{url}/bearer\"\n\
         company = \"1\"\nclient_id = \"client\"\nclient_secret = \"a-client-secret\"\nrefresh_token = \"refresh-token-0\"\n"
    );
    let read = |key: &str| -> Outcome {
        let worker = Project::with(&[
            ("lsc.toml", &*config),
            ("a.py", "def run():\n    found = QBO.get_invoice(id=\"1\")\n    return found\n"),
        ]);
        worker.command(&["run", "a.py", "--json"]).env("LSC_TOKEN_KEY", key).output().unwrap().into()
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
