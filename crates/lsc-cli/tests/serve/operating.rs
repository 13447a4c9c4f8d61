//! The server as its operator meets it: tokens, stalled clients, a broken config, a proxy and a shared database.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;

use jiff::{Timestamp, ToSpan};
use serde_json::json;

use crate::common::crm::{Crm, TASKS, assert_refused, calls, signal, text};
use crate::common::relay::Relay;
use crate::common::stores::{postgres, service, sql};
use crate::schedules::{schedule, with_slot_due};
use crate::team::{PASSWORD, Team, User, Web, eventually, header, hidden};

#[test]
fn a_token_expires_unless_it_was_made_to_last() {
    let team = Team::new(TASKS);
    let make = |flags: &str| {
        let token = team.crm.project.lsc(&format!("users token clerk --expires-in {flags}")).out;
        User { token: token.trim().into(), ..team.clerk.clone() }
    };
    let [expired, lasting, _] = ["0s", "never", "3d"].map(make);
    let (status, refusal) = team.web.get(&expired, "me");
    assert!(status == 401 && text(&refusal["error"]).contains("this token expired at"), "{refusal}");
    assert_eq!(team.web.get(&lasting, "me").0, 200);

    let tokens = team.crm.json("users tokens clerk");
    let usual: Timestamp = text(&tokens[0]["expires_at"]).parse().unwrap();
    assert_eq!(
        (usual.duration_since(Timestamp::now() - 1.hour()).as_hours() / 24, &tokens[2]["expires_at"]),
        (90, &json!(null))
    );
    let warnings = team.crm.project.lsc("doctor").out;
    assert_eq!(warnings.matches("it expires at").count(), 1, "{warnings}");
    assert!(warnings.contains(&format!("token {} of clerk", text(&tokens[3]["id"]))), "{warnings}");
    assert_refused(&team.crm.project.lsc("users token clerk --expires-in soon"), "or write never");
}

#[test]
fn clients_that_stall_are_dropped() {
    let team = Team::new(TASKS);
    let starts = [
        "",
        "GET /healthz HTTP/1.1\r\nHost: a\r\n",
        "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n",
        "POST /sign-in HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\nname=",
    ];
    let connect = |start: &str| {
        let mut client = TcpStream::connect(team.web.url.strip_prefix("http://").unwrap()).unwrap();
        // The limit only ends a test that has failed.
        client.set_read_timeout(Some(std::time::Duration::from_secs(180))).unwrap();
        client.write_all(start.as_bytes()).map(|()| client).unwrap()
    };
    let replies = starts.map(connect).map(|mut client| {
        let mut reply = String::new();
        client.read_to_string(&mut reply).map(|_| reply).unwrap()
    });
    assert!(replies[2].starts_with("HTTP/1.1 200") && replies[3].starts_with("HTTP/1.1 408"), "{replies:?}");
}

#[test]
fn a_broken_config_shows_its_cause_to_admins_alone() {
    let team = Team::new(TASKS);
    let [admin, clerk] = [&team.admin, &team.clerk].map(|user| team.web.sign_in(user));
    team.crm.project.write("lsc.toml", "\ntimezone = \"Mars/Olympus\"\n");
    let cause = "there is no time zone Mars/Olympus";
    for path in ["/", "/apps", "/schedules"] {
        let [for_admin, for_clerk] = [&admin, &clerk].map(|visitor| visitor.open(path).text().unwrap());
        assert!(
            for_admin.contains(cause) && for_admin.contains("(line 2)") && !for_clerk.contains("Mars"),
            "{for_admin}"
        );
    }
    let [for_admin, for_clerk] = [&team.admin, &team.clerk].map(|user| team.web.get(user, "apps").1.to_string());
    assert!(for_admin.contains(cause) && !for_clerk.contains("Mars"), "{for_admin}");
}

#[test]
#[ignore = "needs .ci/services"]
fn a_server_stops_though_its_database_has_fallen_silent() {
    let (mut crm, has_arrived, release) = Crm::holding(TASKS, "Call 0");
    let address = postgres();
    let server = address.split_once('@').unwrap().1.split('/').next().unwrap();
    let relay = Relay::to(server);
    crm.store = Some(address.replace(server, &relay.address));
    crm.configure("", "");
    let (admin, mut web) = (User::add(&crm.project, "admin --admin"), Web::start(&crm.project));
    web.start_run(&admin, json!({"inputs": {"count": 2}})).unwrap();
    has_arrived.recv().unwrap();
    relay.silence_all_connections();
    drop(release);
    signal(&web.child, "TERM");
    assert!(web.child.wait().unwrap().success());
    assert_eq!(
        (web.logged("the run store gives no answer").len(), crm.received()),
        (1, calls([0])),
        "{}",
        web.log_text()
    );
}

#[test]
#[ignore = "needs .ci/services"]
fn of_two_servers_one_takes_an_answer_and_one_fires_a_slot() {
    let script = "def run(name: str):\n    request_confirm(\"Go?\", by=\"controller\")\n    \
                  Crm.sf_create_record(sobject=\"Task\", record={\"Subject\": name})\n";
    let mut crm = Crm::new(script, |_| None);
    crm.store = Some(postgres());
    crm.configure("", "");
    let team = Team::of(crm);
    let (other, mut approved) = (Web::start(&team.crm.project), Vec::new());
    for name in calls(0..10) {
        let (id, together) = (team.run_until(json!({"name": name}), "waiting"), Barrier::new(2));
        let answer = |web: &Web, user, yes: bool| {
            together.wait();
            web.post(user, &format!("runs/{id}/answer"), json!({"request": 1, "answer": {"confirm": yes}})).0
        };
        let (yes, no) = std::thread::scope(|scope| {
            let yes = scope.spawn(|| answer(&team.web, &team.controller, true));
            let no = answer(&other, &team.admin, false);
            (yes.join().unwrap(), no)
        });
        assert!([(200, 409), (409, 200)].contains(&(yes, no)), "{yes} {no}");
        let (state, winner) = if yes == 200 { ("done", "controller") } else { ("failed", "admin") };
        assert_eq!(team.report(&id, state)["step_details"][0]["answered_by"], winner);
        approved.extend((yes == 200).then_some(name));
    }
    assert_eq!(team.crm.received(), approved);

    let store = team.crm.store.as_ref().unwrap();
    let scheduled =
        || sql(store, "SELECT COUNT(*) FROM runs WHERE record LIKE '%\"schedule\":%' AND state = 'waiting'");
    for round in 1..=5 {
        // While the test holds a lock on the runs, no server can pass the slot, so both come to it.
        let mut holder = hold_runs(store);
        with_slot_due(&team, &schedule("confirmed = true\ninputs = { name = \"Slot\" }"), 1);
        std::thread::sleep(std::time::Duration::from_millis(1_200));
        drop(holder.stdin.take());
        holder.wait().unwrap();
        eventually(|| (scheduled() == round.to_string()).then_some(()));
    }
    std::thread::sleep(std::time::Duration::from_millis(1_200));
    assert_eq!(
        (team.web.logged("a schedule fired").len() + other.logged("a schedule fired").len(), &*scheduled()),
        (5, "5")
    );
    assert_eq!(team.crm.project.lsc("audit").exit, 0);
}

/// A client that keeps every run from being added or changed, until its input is closed.
fn hold_runs(store: &str) -> Child {
    let mut psql = Command::new("psql");
    let mut psql =
        psql.args([store, "--no-psqlrc", "-Atq"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    psql.stdin.as_ref().unwrap().write_all(b"BEGIN; LOCK runs IN SHARE MODE; SELECT 1;\n").unwrap();
    psql.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    psql
}

/// nginx with TLS, in front of a server. It is killed when it is dropped.
struct Proxy(Child);

impl Proxy {
    fn start(team: &Team, port: u16) -> Self {
        let (tls, home, server) = (service("LSC_TEST_PROXY_TLS"), team.crm.project.path(""), &team.web.url);
        let scratch =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};"));
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ access_log off; {} server {{
                 listen 127.0.0.1:{port} ssl; ssl_certificate {tls}/server.crt; ssl_certificate_key {tls}/server.key;
                 location / {{ proxy_pass {server}; proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for; }}
             }} }}",
            scratch.join(" ")
        );
        team.crm.project.write("nginx.conf", config);
        let mut nginx = Command::new(service("LSC_TEST_NGINX"));
        let proxy = Self(nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(home).spawn().unwrap());
        eventually(|| TcpStream::connect(("127.0.0.1", port)).ok());
        proxy
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn behind_a_tls_proxy_the_cookie_is_secure_and_forms_and_the_limit_on_passwords_work() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (crm, url) = (Crm::new(TASKS, |_| None), format!("https://localhost:{port}"));
    crm.configure("[connectors", &format!("[serve]\nurl = \"{url}\"\nbehind_proxy = true\n[connectors"));
    let team = Team::of(crm);
    let _proxy = Proxy::start(&team, port);
    let root =
        reqwest::Certificate::from_pem(&std::fs::read(service("LSC_TEST_PROXY_TLS") + "/root.crt").unwrap()).unwrap();
    let client = reqwest::blocking::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let client = client.tls_certs_only([root]).build().unwrap();
    // nginx changes the Host header, so only `url` can match the origin.
    let post = |path: &str| client.post(format!("{url}{path}")).header("origin", &url);
    let account = |cookie: &str| client.get(format!("{url}/account")).header("cookie", cookie).send().unwrap();

    let signed_in = post("/sign-in").form(&[("name", "clerk"), ("password", PASSWORD)]).send().unwrap();
    let set_cookie = header(&signed_in, "set-cookie");
    let (cookie, attributes) = set_cookie.split_once("; ").unwrap();
    assert_eq!(attributes, "Path=/; Max-Age=43200; HttpOnly; SameSite=Lax; Secure");
    assert_eq!(
        (&*header(&signed_in, "location"), &*header(&signed_in, "strict-transport-security")),
        ("/", "max-age=31536000")
    );
    // An unencrypted page could set one without the prefix.
    assert_eq!(account(cookie.strip_prefix("__Host-").unwrap()).status(), 303);

    let form = [("form-token", hidden(&account(cookie).text().unwrap(), "form-token"))];
    let unencrypted = client.post(format!("{url}/sign-out")).header("origin", url.replace("https", "http"));
    assert_eq!(unencrypted.header("cookie", cookie).form(&form).send().unwrap().status(), 403);
    let signed_out = post("/sign-out").header("cookie", cookie).form(&form).send().unwrap();
    assert!(header(&signed_out, "set-cookie").starts_with("__Host-lsc_session=; Path=/; Max-Age=0"));
    assert_eq!(account(cookie).status(), 303);

    let guess = |claimed: u8| {
        let guess = post("/sign-in").header("x-forwarded-for", format!("192.0.2.{claimed}"));
        guess.form(&[("name", "admin"), ("password", "wrong")]).send().unwrap().status().as_u16()
    };
    assert_eq!([1, 2, 3, 4, 5, 6].map(guess), [401, 401, 401, 401, 401, 429]);
}
