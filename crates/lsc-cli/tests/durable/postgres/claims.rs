//! An owner loses its claim, or its connections.

use logicscript::engine::store::{PostgresStore, Store};
use serde_json::json;

use super::shared;
use crate::common::crm::{Crm, TASKS, assert_refused, calls, wait};
use crate::common::relay::Relay;
use crate::common::stores::{Role, postgres, sql};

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
    let role = Role::new(&postgres(), "SUPERUSER");
    let crm = Crm { store: Some(role.address.clone()), ..crm };
    crm.configure("", "");
    let child = crm.spawn("run tasks --yes --input count=4");
    has_arrived.recv().unwrap();
    let ended = role.end_connections();
    drop(release);
    let outcome = wait(child);
    assert_eq!((outcome.exit, ended, crm.received()), (0, 2, calls(0..4)), "{outcome:?}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs .ci/services"]
fn an_owner_that_loses_its_run_while_it_signs_in_sends_nothing() {
    use crate::common::server::Response;
    let ((arrived, has_arrived), (release, released)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel::<()>());
    let mut is_first = true;
    let crm = Crm::new(TASKS, move |path| {
        path.ends_with("/token").then(|| {
            // The first token serves the write's checks, and has expired when the write is to leave.
            if std::mem::take(&mut is_first) {
                return Response::json(200, json!({"access_token": "a-token-for-tests", "expires_in": 0}));
            }
            _ = arrived.send(()).map(|()| released.recv());
            Response::json(200, json!({"access_token": "a-token-for-tests"}))
        })
    });
    let crm = shared(crm, "&takeover_seconds=1");
    let client = format!("token_url = \"{}/token\"\nclient_id = \"client\"\nclient_secret =", crm.server.url);
    crm.configure("token =", &client);
    let frozen = crm.spawn("run tasks --yes --input count=2");
    has_arrived.recv().unwrap();
    crate::common::crm::signal(&frozen, "STOP");
    drop(release);
    while crm.last_run().unwrap().1 == "running" {}
    assert_eq!(crm.json(&format!("settle {} --not-made", crm.last_run().unwrap().0))["status"], "done");

    crate::common::crm::signal(&frozen, "CONT");
    assert_refused(&wait(frozen), "another process is working on");
    let tasks: Vec<_> = crm.received().into_iter().filter(|subject| subject.starts_with("Call")).collect();
    assert_eq!(tasks, calls(0..2));
}

#[test]
#[ignore = "needs .ci/services"]
fn after_an_outage_the_first_to_reconnect_leaves_the_others_their_locks() {
    let (address, name) = (postgres(), format!("run{}", fastrand::u64(..)));
    let roles = [(); 2].map(|()| Role::new(&address, "SUPERUSER"));
    let [late, early] = [0, 1].map(|number| PostgresStore::at(&roles[number].address));
    let lock = late.lock(&name).unwrap().unwrap();
    assert!(early.lock(&name).unwrap().is_none());

    sql(&address, &format!("ALTER ROLE {} NOLOGIN", roles[0].name));
    assert_eq!([0, 1].map(|number| roles[number].end_connections()), [1, 1]);
    std::thread::scope(|scope| {
        let taking = scope.spawn(|| early.lock(&name).unwrap());
        let connected = format!("SELECT COUNT(*) FROM pg_stat_activity WHERE usename = '{}'", roles[1].name);
        while sql(&address, &connected) == "0" {}
        sql(&address, &format!("ALTER ROLE {} LOGIN", roles[0].name));
        assert!(taking.join().unwrap().is_none());
    });
    assert_eq!(lock.term().unwrap(), Some(1));
}

#[test]
#[ignore = "needs .ci/services"]
fn at_the_limit_of_connections_those_that_are_open_are_shared() {
    let address = postgres();
    let role = Role::new(&address, "CONNECTION LIMIT 2");
    let schema = sql(&address, "SELECT current_schema()");
    sql(&address, &format!("ALTER SCHEMA {schema} OWNER TO {}", role.name));
    let store: &dyn Store = &PostgresStore::at(&role.address);
    let pause = || {
        store
            .with(logicscript::engine::store::Access::Read, |sql| sql.query("SELECT 1 FROM pg_sleep(0.05)", &[]))
            .unwrap()
    };
    pause();
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(pause)));
    assert!(store.lock(&schema).unwrap().is_some());
}

#[test]
#[ignore = "needs .ci/services"]
fn a_lock_is_taken_back_from_a_session_that_was_cut_without_a_word() {
    let address = postgres();
    let server = address.split(['@', '/']).find(|part| part.starts_with("127.")).unwrap();
    let relay = Relay::to(server);
    let store = PostgresStore::at(&format!("{}&takeover_seconds=9", address.replace(server, &relay.address)));
    let lock = store.lock(&format!("run{}", fastrand::u64(..))).unwrap().unwrap();
    relay.silence_open_connections();
    while lock.term().unwrap() == Some(0) {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert_eq!(lock.term().unwrap(), Some(1));
}
