//! What only a shared store has: moving into it, its address, and its plans.

mod claims;
mod tokens;

use serde_json::json;

use crate::common::crm::{Crm, TASKS, YES, assert_refused, calls, json_of, spawn, text, wait};
use crate::common::stores::{postgres, service, sql};
use crate::common::{Project, eventually};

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
    let (audit, sealed) = (crm.project.lsc("audit").out, crate::audit::seal(&crm.project));
    assert_refused(&crm.project.lsc("move-store"), "names no store to move to");

    let open_elsewhere = rusqlite::Connection::open(crm.project.path(".lsc/runs.sqlite")).unwrap();
    open_elsewhere.execute_batch("PRAGMA journal_mode = WAL; UPDATE runs SET sent = sent").unwrap();
    let crm = shared(crm, "");
    assert_refused(&crm.project.lsc("serve --listen 127.0.0.1:0"), "has not been moved");
    assert_refused(&crm.project.lsc("run tasks --yes"), "has not been moved");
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
    crate::audit::assert_holds(&elsewhere, &sealed);
    crate::audit::assert_holds(&elsewhere, &crate::audit::seal(&elsewhere));
    assert!(!elsewhere.path(".lsc/runs.sqlite").exists());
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
    for address in [format!("{named}&sslmode=verify-full"), format!("{address}&sslmode=verify-ca")] {
        let verified = with_store(&format!("{address}&sslrootcert={root}")).lsc("run a.py");
        assert_eq!(verified.exit, 3, "{verified:?}");
    }
    for (address, cause) in [
        (format!("{address}&sslmode=verify-ca&sslrootcert={}", service("LSC_TEST_POSTGRES_OTHER")), "sslrootcert=FILE"),
        (format!("{named}&sslmode=require"), "sslrootcert=FILE"),
        (format!("{named}&sslrootcert=a.py"), "holds no certificate"),
        (format!("{address}_missing"), "create the schema"),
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
#[ignore = "needs .ci/services"]
fn a_pooler_works_in_session_mode_and_is_named_in_transaction_mode() {
    let through = |mode| with_store(&format!("{}/{mode}", service("LSC_TEST_POSTGRES_POOLER"))).lsc("run a.py");
    for _ in 0..3 {
        assert_refused(&through("transaction"), "PgBouncer");
        let outcome = through("session");
        assert_eq!(outcome.exit, 3, "{outcome:?}");
    }
}

#[test]
fn a_run_on_fixtures_stays_on_this_machine() {
    let project = with_store("${NO_SUCH_STORE}");
    project.write("f.json", "{}");
    let id = text(&json_of(&project, "run a.py --fixtures f.json")["run"]);
    assert_eq!(json_of(&project, &format!("answer {id} --answer {YES}"))["status"], "done");
}

#[test]
#[ignore = "needs .ci/services"]
fn a_move_that_fails_copies_nothing() {
    let mut crm = Crm::new(TASKS, |_| None);
    crm.store = None;
    crm.configure("", "");
    crm.json("run tasks --yes --input count=40");
    crm.change_store("UPDATE journal SET body = CAST(body AS TEXT) WHERE position = 5");
    let crm = shared(crm, "");
    for _ in 0..2 {
        assert_refused(&crm.project.lsc("move-store"), "cannot be used");
    }
    assert_eq!(sql(crm.store.as_ref().unwrap(), "SELECT COUNT(*) FROM journal"), "0");
}

#[test]
#[ignore = "needs .ci/services"]
fn a_step_reads_no_whole_table_though_the_table_was_small_when_it_was_analysed() {
    let crm = shared(Crm::new(TASKS, |_| None), "");
    let address = crm.store.as_ref().unwrap();
    crm.json("run tasks --yes --input count=3");
    sql(address, "ANALYZE audit, journal, runs");
    crm.json("run tasks --yes --repeats send --input count=100");
    let read = "SELECT seq_tup_read FROM pg_stat_user_tables WHERE relid = 'audit'::regclass AND n_tup_ins > 103";
    let rows_read: u32 = eventually(|| sql(address, read).parse().ok());
    assert!(rows_read < 100, "{rows_read}");
}

#[test]
#[ignore = "needs .ci/services"]
fn a_database_of_format_1_is_migrated_with_its_audit() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (address, file) = (postgres(), std::fs::read(root.join("tests/stores/format-1/runs.sqlite")).unwrap());
    let schema = std::fs::read_to_string(root.join("crates/lsc-store/src/database/migrations/1.sql")).unwrap();
    let local = Project::with(&[(".lsc/runs.sqlite", file)]);
    let select = "SELECT group_concat(format('(%d, %Q, %d, %d, %Q, decode(%Q, ''hex''), %d, %Q, %Q, %Q)',
        at, run, position, turn, app, hex(body), checksum, outcome, reply, digest)) FROM audit";
    let store = rusqlite::Connection::open(local.path(".lsc/runs.sqlite")).unwrap();
    let rows: String = store.query_row(select, [], |row| row.get(0)).unwrap();
    sql(
        &address,
        &format!("CREATE TABLE lsc_format AS SELECT 1::BIGINT AS version; {}", schema.replace(" BLOB", " BYTEA")),
    );
    sql(&address, &format!("INSERT INTO audit VALUES {rows}"));
    let shared = Project::with(&[("lsc.toml", format!("store = \"{address}\""))]);
    assert_eq!(shared.lsc("audit").screen(), local.lsc("audit").screen());
}
