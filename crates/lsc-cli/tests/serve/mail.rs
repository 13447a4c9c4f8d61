//! Who is mailed of what, and how the mail leaves.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::common::crm::{Crm, TASKS};
use crate::common::server::Response;
use crate::common::stores::service;
use crate::schedules::schedule;
use crate::team::{User, Web, eventually};

const USERS: [&str; 5] = [
    "clerk",
    "controller --role controller",
    "deputy --role controller",
    "admin --admin",
    "owner --admin --role controller",
];

/// A project whose users have addresses in a domain of its own, and two servers.
struct Office {
    crm: Crm,
    servers: [Web; 2],
    users: [User; 5],
    domain: String,
}

fn with_mail(crm: &Crm, url: &str, more: &str) {
    crm.configure("[connectors", &format!("[serve.mail]\nurl = '{url}'\nfrom = 'Close <lsc@example.com>'\n{more}"));
}

fn mails_to(address: &str) -> Vec<String> {
    let files = std::fs::read_dir(format!("{}/new", service("LSC_TEST_MAILDIR"))).unwrap();
    let mails = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().replace("=\n", ""));
    mails.filter(|mail| mail.lines().any(|line| line.starts_with("X-RcptTo: ") && line.ends_with(address))).collect()
}

impl Office {
    fn new(crm: Crm, settings: &str) -> Self {
        let domain = format!("office{}.example", fastrand::u64(..));
        with_mail(&crm, &service("LSC_TEST_SMTP"), settings);
        let email = |user: &str| format!("{user} --email {}@{domain}", user.split(' ').next().unwrap());
        let users = USERS.map(|user| User::add(&crm.project, &email(user)));
        Self { servers: [(); 2].map(|()| Web::start(&crm.project)), crm, users, domain }
    }

    fn user(&self, name: &str) -> &User {
        self.users.iter().find(|user| user.name == name).unwrap()
    }

    /// Waits for these users' mails with these words, and a while for any others. Gives one of them.
    #[track_caller]
    fn expect(&self, words: &str, names: &[&str]) -> String {
        let with_words =
            |address: &str| mails_to(address).into_iter().filter(|mail| mail.contains(words)).collect::<Vec<_>>();
        eventually(|| (with_words(&self.domain).len() >= names.len()).then_some(()));
        std::thread::sleep(std::time::Duration::from_millis(1_200));
        let each_has_one = names.iter().all(|name| with_words(&format!(" {name}@{}", self.domain)).len() == 1);
        let mut mails = with_words(&self.domain);
        assert!(each_has_one && mails.len() == names.len(), "{mails:#?}");
        mails.pop().unwrap()
    }
}

#[test]
#[ignore = "needs .ci/services"]
fn a_request_is_mailed_once_to_those_whom_it_is_put_to() {
    let script = "def run():\n    a = request_confirm(\"For the role?\", by=\"controller\")\n    \
                  b = request_confirm(\"For the role again?\", by=\"controller\")\n    \
                  c = request_confirm(\"Close März?\\r\\nBcc: thief@example.com\\r\\n.\\r\\n\")\n    \
                  d = request_confirm(\"For nobody?\", by=\"treasurer\")\n";
    let office = Office::new(Crm::new(script, |_| None), "[connectors");
    let (web, id) = (&office.servers[0], office.servers[0].start_run(office.user("clerk"), json!({})).unwrap());
    let answer = |name, request: u32| {
        let answer = json!({"request": request, "answer": {"confirm": true}});
        assert_eq!(web.post(office.user(name), &format!("runs/{id}/answer"), answer).0, 200);
    };
    let mail = office.expect("For the role?", &["controller", "deputy", "owner"]);
    assert!(mail.contains("started by clerk, asks the role controller"), "{mail}");
    answer("deputy", 1);
    office.expect("For the role again?", &["controller", "owner"]);
    answer("deputy", 2);
    let mail = office.expect("> Bcc: thief", &["clerk"]);
    assert!(
        ["Subject: tasks is waiting for your answer", &format!("/inbox/{id}")].iter().all(|it| mail.contains(it)),
        "{mail}"
    );
    answer("clerk", 3);
    office.expect("For nobody?", &["admin", "owner"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn with_a_separate_approver_the_mail_goes_to_those_who_may_answer() {
    let script =
        "def run():\n    a = approve([1], \"By the role?\", by=\"controller\")\n    b = approve([2], \"By anyone?\")\n";
    let office = Office::new(Crm::new(script, |_| None), "[connectors");
    office.crm.project.write("lsc.toml", office.crm.project.read("lsc.toml") + "separate_approver = true\n");
    let id = office.servers[0].start_run(office.user("owner"), json!({})).unwrap();
    office.expect("By the role?", &["controller", "deputy"]);
    let answer = json!({"request": 1, "answer": {"approve": true}});
    office.servers[1].post(office.user("deputy"), &format!("runs/{id}/answer"), answer);
    office.expect("By anyone?", &["admin"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn a_request_is_not_mailed_to_those_who_lack_the_role_of_its_app() {
    let script = "def run():\n    a = request_confirm(\"For Acme?\", by=\"controller\")\n";
    let office = Office::new(Crm::new(script, |_| None), "[connectors");
    office.crm.project.write("lsc.toml", office.crm.project.read("lsc.toml") + "roles = ['acme']\n");
    office.crm.project.lsc("users set deputy --role acme");
    office.servers[0].start_run(office.user("admin"), json!({})).unwrap();
    office.expect("For Acme?", &["deputy", "owner"]);
}

#[test]
#[ignore = "needs .ci/services"]
fn an_alert_is_mailed_once_to_its_owner_and_the_admins_without_the_runs_data() {
    let told = ["clerk", "admin", "owner"];
    let failing = Office::new(Crm::new("def run():\n    assert 1 > 2, \"Salary of 90000\"\n", |_| None), &schedule(""));
    assert!(!failing.expect("on the schedule often failed", &told).contains("90000"));
    drop(failing);
    let office = Office::new(Crm::new(TASKS, |_| Some(Response::json(503, json!([])))), &schedule(""));
    office.expect("on the schedule often was skipped", &told);
    let id = office.servers[0].start_run(office.user("clerk"), json!({"inputs": {"count": 1}})).unwrap();
    assert!(office.expect("A write of tasks was cut off", &told).contains(&format!("/runs/{id}")));
}

#[test]
#[ignore = "needs .ci/services"]
fn mail_goes_over_tls_with_its_password_and_only_to_a_server_that_is_trusted() {
    let (smtps, starttls, root) =
        (service("LSC_TEST_SMTPS"), service("LSC_TEST_SMTP_STARTTLS"), service("LSC_TEST_SMTP_ROOT"));
    for (url, is_trusted, refusal) in [
        (smtps.clone(), true, None),
        (starttls.clone(), true, None),
        (smtps.clone(), false, Some("certificate")),
        (starttls, false, Some("certificate")),
        (smtps.replace("localhost", "127.0.0.1"), true, Some("certificate")),
        (smtps.replace("a-password", "wrong"), true, Some("535")),
        (service("LSC_TEST_SMTP") + "?tls=required", true, Some("STARTTLS")),
    ] {
        let crm = Crm::new("def run():\n    go = request_confirm(\"Go?\")\n", |_| None);
        with_mail(&crm, &url, "[connectors");
        let address = format!("runner-{}@example.com", fastrand::u64(..));
        let runner = User::add(&crm.project, &format!("runner --email {address}"));
        let web =
            Web::start_changed(&crm.project, |command| command.envs(is_trusted.then_some(("SSL_CERT_FILE", &root))));
        web.start_run(&runner, json!({})).unwrap();
        let event = eventually(|| web.logged("a mail was").pop());
        assert!(refusal.is_none_or(|cause| event["error"].to_string().contains(cause)), "{url}: {event}");
        assert_eq!(mails_to(&address).len(), usize::from(refusal.is_none()), "{url}: {event}");
        assert!(!web.log_text().contains("-for-tests"));
    }
}

/// A mail server that takes one password, and has no mailboxes. Gives its port.
fn smtp_without_mailboxes(password: &'static str) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let login = format!("AUTH PLAIN {}", BASE64_STANDARD.encode(format!("\0ops@example.com\0{password}")));
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let replies = BufReader::new(&client).lines().map_while(Result::ok).map(|line| match line.get(..4) {
                Some("EHLO") => "250-mail\r\n250 AUTH PLAIN",
                Some("AUTH") if line == login => "235 2.7.0 Signed in",
                Some("AUTH") => "535 5.7.8 Wrong password",
                Some("RCPT") => "550 5.1.1 No such mailbox",
                _ => "250 OK",
            });
            _ = ["220 mail"].into_iter().chain(replies).try_for_each(|reply| write!(&client, "{reply}\r\n"));
        }
    });
    port
}

#[test]
fn a_mail_is_given_up_when_its_mailbox_is_refused_but_not_when_the_password_is() {
    let port = smtp_without_mailboxes("a/b+c?d#e@f:g h");
    for (password, logged, code) in [
        ("a/b+c?d#e@f:g h", "a mail was refused, and is not tried again", "550"),
        ("wrong", "a mail was not sent, and is tried again later", "535"),
    ] {
        let crm = Crm::new("def run():\n    go = request_confirm(\"Go?\")\n", |_| None);
        let url = format!("smtp://ops@example.com:{password}@127.0.0.1:{port}");
        with_mail(&crm, &url, "[connectors");
        let (runner, web) = (User::add(&crm.project, "runner --email runner@example.com"), Web::start(&crm.project));
        web.start_run(&runner, json!({})).unwrap();
        let event = eventually(|| web.logged(logged).pop());
        assert!(event["error"].to_string().contains(code), "{event}");
    }
}
