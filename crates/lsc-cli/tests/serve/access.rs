//! Signing in, and who may see and do what.

use reqwest::Method;
use serde_json::{Value, json};

use crate::common::crm::{Crm, TASKS, assert_refused, text};
use crate::team::{PASSWORD, Team, User, Web, header};

const ASKING: &str = r#"
def run():
    a = request_confirm("For the runner?")
    b = request_confirm("For the role?", by="controller")
    c = request_confirm("For an admin?", by="admin")
    d = approve("A memo")
    return "over"
"#;

fn yes(request: u32) -> Value {
    json!({"request": request, "answer": if request == 4 { json!({"approve": true}) } else { json!({"confirm": true}) }})
}

#[test]
fn nothing_but_health_is_shown_before_sign_in_and_each_operation_is_described() {
    let team = Team::new(ASKING);
    let (id, web) = (team.run_until(json!({}), "waiting"), &team.web);
    assert_eq!(web.request(Method::GET, "/healthz").send().unwrap().text().unwrap(), "ok\n");
    for path in
        ["/", "/apps", "/apps/tasks", "/runs/RUN", "/runs/RUN/view", "/runs/RUN/picture", "/inbox/RUN", "/nothing"]
    {
        let response =
            web.request(Method::GET, &path.replace("RUN", &id)).bearer_auth(&team.admin.token).send().unwrap();
        assert!(
            header(&response, "location").starts_with("/sign-in?next=") && response.text().unwrap().is_empty(),
            "{path}"
        );
    }

    let (described, cookie) = (web.get(&team.admin, "openapi.json").1, web.sign_in(&team.admin).cookie);
    for name in described.to_string().split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(described.pointer(name).is_some(), "{name}");
    }
    let paths = described["paths"].as_object().unwrap();
    assert!(paths.len() > 15);
    for (path, methods) in paths.iter().chain([(&"/api/nothing".to_owned(), &json!({"get": 0, "put": 0}))]) {
        for method in methods.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let request =
                || web.request(method.parse().unwrap(), &path.replace("{run}", &id).replace("{app}", "tasks"));
            let session = cookie.split_once('=').unwrap().1;
            for request in [
                request(),
                request().bearer_auth("lsc_0"),
                request().header("cookie", &cookie),
                request().bearer_auth(session),
            ] {
                assert_eq!(request.send().unwrap().status(), 401, "{method} {path}");
            }
        }
    }
}

#[test]
fn a_request_is_seen_and_answered_only_by_whom_it_is_put_to_or_an_admin() {
    let team = Team::new(ASKING);
    let (id, web) = (team.run_until(json!({}), "waiting"), &team.web);
    let everyone = [&team.clerk, &team.controller, &team.admin];
    for (request, asked) in (1..).zip([&team.clerk, &team.controller, &team.admin, &team.clerk]) {
        team.report(&id, "waiting");
        for user in everyone {
            let may = user.name == asked.name || user.name == "admin";
            assert_eq!(web.get(user, "inbox").1.as_array().unwrap().len(), usize::from(may), "{request} {}", user.name);
            assert_eq!(web.get(user, &format!("runs/{id}/request")).0, if may { 200 } else { 403 });
            assert!(may || web.post(user, &format!("runs/{id}/answer"), yes(request)).0 == 403);
        }
        assert_eq!(web.post(asked, &format!("runs/{id}/answer"), yes(request)).0, 200);
        assert_eq!(web.post(&team.admin, &format!("runs/{id}/answer"), yes(request)).0, 409);
    }
    let details = team.report(&id, "done")["step_details"].as_array().unwrap().clone();
    assert_eq!(
        details.iter().map(|step| text(&step["answered_by"])).collect::<Vec<_>>(),
        ["clerk", "controller", "admin", "clerk"]
    );

    assert_eq!(everyone.map(|user| web.get(user, "runs?runner=clerk").1.as_array().unwrap().len()), [1, 0, 1]);
    for path in ["", "/result", "/flow"] {
        assert_eq!(everyone.map(|user| web.get(user, &format!("runs/{id}{path}")).0), [200, 404, 200], "{path}");
    }
    assert_eq!(web.post(&team.controller, &format!("runs/{id}/cancel"), json!({})).0, 404);
}

#[test]
fn an_app_can_require_that_its_runner_is_not_its_approver() {
    let team = Team::new(ASKING);
    team.crm.configure("script =", "separate_approver = true\nscript =");
    let second = User::add(&team.crm.project, "second --admin");
    let (id, web) = (team.web.start_run(&team.admin, json!({})).unwrap(), &team.web);
    for request in 1..=4 {
        team.report(&id, "waiting");
        let answer = |user| web.post(user, &format!("runs/{id}/answer"), yes(request)).0;
        if request == 1 {
            assert_eq!(answer(&team.admin), 200);
            continue;
        }
        let mut at_terminal = team.crm.project.command(&[
            "answer",
            &id,
            "--request",
            &request.to_string(),
            "--answer",
            &yes(request)["answer"].to_string(),
        ]);
        assert_refused(&at_terminal.env("LSC_USER", "admin").output().unwrap().into(), "someone other than its runner");
        assert_eq!([answer(&team.admin), answer(&second)], [403, 200]);
    }
    team.report(&id, "done");
}

#[test]
fn wrong_passwords_are_limited_and_a_session_ends() {
    let team = Team::new(TASKS);
    let status = |name, password| team.web.try_sign_in(name, password, "/").status().as_u16();
    assert_eq!([(); 6].map(|()| status("clerk", "wrong")), [401, 401, 401, 401, 401, 429]);
    assert_eq!([status("clerk", PASSWORD), status("stranger", PASSWORD), status(" Admin", PASSWORD)], [429, 401, 303]);
    let password = team.crm.project.lsc("users password clerk").out;
    assert_eq!(status("clerk", password.trim()), 303);

    let ways: [&dyn Fn(&crate::team::Visitor<'_>); 3] = [
        &|visitor| drop(visitor.submit("/sign-out", &[])),
        &|visitor| assert_eq!(visitor.submit("/account", &[("old", PASSWORD), ("new", PASSWORD)]).status(), 303),
        &|_| drop(team.crm.project.lsc("users remove controller")),
    ];
    for end in ways {
        let visitor = team.web.sign_in(&team.controller);
        end(&visitor);
        assert_eq!(visitor.open("/").status(), 303);
    }
    let token = text(&team.crm.json("users tokens admin")[0]["id"]);
    team.crm.project.lsc(&format!("users revoke admin {token}"));
    assert_eq!([&team.clerk, &team.controller, &team.admin].map(|user| team.web.get(user, "me").0), [200, 401, 401]);

    let kept = [team.web.log_text(), team.crm.project.lsc("audit").out].concat();
    assert!(kept.contains("Removed the user controller"));
    assert!([PASSWORD, password.trim(), &team.clerk.token].iter().all(|secret| !kept.contains(secret)));
}

#[test]
fn a_form_from_another_site_or_session_does_nothing() {
    let team = Team::new(ASKING);
    let (id, visitor) = (team.run_until(json!({}), "waiting"), team.web.sign_in(&team.clerk));
    let (path, fields) = (format!("/inbox/{id}"), [("request", "1"), ("yes", "true")]);
    let others = crate::team::hidden(&team.web.sign_in(&team.admin).page("/account"), "form-token");
    for forged in [
        team.web.request(Method::POST, &path).header("cookie", &visitor.cookie).form(&fields),
        visitor.form(&path, &[fields[0], fields[1], ("form-token", &others)]),
        visitor.form(&path, &fields).header("origin", "https://elsewhere.example"),
        visitor.form(&path, &fields).header("sec-fetch-site", "same-site"),
        team.web
            .request(Method::POST, "/sign-in")
            .header("origin", "null")
            .form(&[("name", "admin"), ("password", PASSWORD)]),
    ] {
        assert_eq!(forged.send().unwrap().status(), 403);
    }
    assert_eq!(team.report(&id, "waiting")["request"]["id"], 1);
    for (next, location) in [
        ("/runs?app=a", "/runs?app=a"),
        ("//elsewhere.example", "/"),
        ("/\\elsewhere.example", "/"),
        ("https://a", "/"),
    ] {
        assert_eq!(header(&team.web.try_sign_in("clerk", PASSWORD, next), "location"), location);
    }
}

#[test]
fn behind_tls_the_cookie_is_secure_and_each_client_is_limited_apart() {
    let crm = Crm::new(TASKS, |_| None);
    crm.configure("[connectors", "[serve]\nurl = \"https://lsc.example.com\"\nbehind_proxy = true\n[connectors");
    User::add(&crm.project, "clerk");
    let web = Web::start(&crm.project);
    let sign_in = |from: &str, password| {
        let request = web.request(Method::POST, "/sign-in").header("x-forwarded-for", from);
        request.form(&[("name", "clerk"), ("password", password)]).send().unwrap()
    };
    (0..5).for_each(|claimed| drop(sign_in(&format!("192.0.2.{claimed}, 192.0.2.99"), "wrong")));
    assert_eq!(sign_in("192.0.2.99", PASSWORD).status(), 429);
    let cookie = header(&sign_in("192.0.2.1", PASSWORD), "set-cookie");
    assert!(cookie.starts_with("__Host-") && cookie.ends_with("HttpOnly; SameSite=Lax; Secure"), "{cookie}");
}

#[test]
fn bad_requests_and_bad_users_are_refused_with_their_cause() {
    let team = Team::new(TASKS);
    let large = json!({"key": "k".repeat(8 << 20)});
    for (path, body, status, cause) in [
        ("apps/tasks/runs", json!({}), 422, "not given: count"),
        ("apps/tasks/runs", json!({"inputs": {"count": "many"}}), 422, "count"),
        ("apps/tasks/runs", json!({"inputs": [1]}), 422, "object"),
        ("apps/tasks/runs", json!({"input": {}}), 422, "unknown field"),
        ("apps/tasks/runs", json!({"dry_run": true}), 403, "only an admin"),
        ("apps/tasks/runs", large, 413, "at most 8 MB"),
        ("apps/tasks.py/runs", json!({}), 404, "no such app"),
        ("runs/..%2Fruns.sqlite/cancel", json!({}), 404, "no such run"),
    ] {
        let (found, refusal) = team.web.post(&team.clerk, path, body);
        assert!(found == status && text(&refusal["error"]).contains(cause), "{path}: {found} {refusal}");
    }
    for (line, cause) in [
        ("add clerk", "already a user"),
        ("add Clerk", "cannot be a user's name"),
        ("add nobody", "cannot be a user's name"),
        ("add new --role admin", "cannot be a role"),
        ("add new --email new", "not an email address"),
        ("add new --password-stdin", "from 12 to 256 characters"),
        ("set clerk --no-role controller", "does not have the role"),
        ("token stranger", "no user stranger"),
    ] {
        assert_refused(&team.crm.project.lsc(&format!("users {line}")), cause);
    }
}

#[cfg(unix)]
#[test]
fn what_a_connector_printed_is_shown_only_to_admins() {
    let crm = Crm::new("def run():\n    found = Books.look()\n", |_| None);
    let broken = "[connectors.Books]\ncommand = [\"sh\", \"-c\", \"echo no such ledger >&2; exit 1\"]\n[apps";
    crm.configure("[apps", broken);
    let team = Team::of(crm);
    let is_shown = |user| {
        let (status, refusal) = team.web.post(user, "apps/tasks/runs", json!({}));
        assert_eq!(status, 503, "{refusal}");
        refusal.to_string().contains("no such ledger")
    };
    assert_eq!([&team.clerk, &team.admin].map(is_shown), [false, true]);
}
