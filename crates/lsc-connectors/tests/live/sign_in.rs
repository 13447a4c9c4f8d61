//! Tokens: how they are got, renewed and kept, and where they must not go.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, mpsc};
use std::thread;

use lsc_connectors::{Invitation, LiveHost, TokenFile};
use serde_json::json;
use walkdir::WalkDir;

use crate::common::server::{Response, Server, pairs};
use crate::mocks::Scene;
use crate::mocks::oauth::{CLIENT, CODE, UNTRUSTED, refreshing};
use crate::mocks::quickbooks::{Company, books};
use crate::salesforce::{CREATE, org};

const READ: &str = "query(QBO.Invoice, limit=1)";

#[test]
fn a_rotated_token_is_saved_before_it_is_used() {
    let scene = refreshing();
    let store = scene.project.path("tokens.json");
    scene.meddle(move |company, request| {
        let is_saved =
            || std::fs::read_to_string(&store).unwrap().contains(&format!("refresh-token-{}", company.issuer.issued));
        (request.path != "/token" && !is_saved()).then(|| Response::text(400, "used before it was saved"))
    });
    assert_eq!([scene.ids(READ), scene.ids(READ)], ["1", "1"]);
    assert_eq!(scene.service().issuer.issued, 1);

    scene.service().issuer.has_expired = true;
    assert_eq!(scene.ids(READ), "1");
    assert_eq!(scene.service().issuer.issued, 2);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&scene.project.path("tokens.json").metadata().unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn a_token_is_renewed_before_it_expires() {
    let scene = refreshing();
    scene.service().issuer.extra = vec![("expires_in", json!(0))];
    scene.result(&format!("rows = {READ}\nif rows:\n    rows = {READ}\nreturn rows"));
    assert_eq!((scene.service().issuer.issued, scene.statements().len()), (2, 2));
}

#[test]
fn a_write_goes_with_a_token_that_works() {
    let scene = refreshing();
    scene.ids(READ);
    scene.service().issuer.has_expired = true;
    scene.value("QBO.create_customer(customer={'DisplayName': 'Elm Freight'})");
    assert_eq!(scene.writes().len(), 1);
}

#[test]
fn a_dead_refresh_token_is_explained_and_can_be_replaced() {
    let scene = refreshing();
    scene.ids(READ);
    scene.service().issuer.issued = 7;
    scene.assert_refused(READ, "Token [secret] is not valid). Run `lsc login QBO`");
    for file in
        WalkDir::new(scene.project.path(".lsc")).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file())
    {
        let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert!(
            ["access-token-", "refresh-token-", "client-secret"].iter().all(|secret| !text.contains(secret)),
            "{file:?}"
        );
    }

    scene.configure(&format!("{CLIENT}\nrefresh_token = 'refresh-token-7'"));
    assert_eq!(scene.ids(READ), "1");
}

#[test]
fn settings_may_be_as_they_were_pasted() {
    let scene = refreshing();
    let config = scene.project.read("lsc.toml").replace("'1234'", "'12 34 '").replace("-42'", "-42 '");
    scene
        .project
        .write("lsc.toml", config.replace(&format!("'{}'", scene.server.url), &format!("'{}/'", scene.server.url)));
    assert_eq!(scene.ids(READ), "1");
}

#[test]
fn salesforce_signs_in_again_when_its_session_ends() {
    let scene = org();
    scene.configure(CLIENT);
    let mut queries = 0;
    scene.meddle(move |org, request| {
        queries += u8::from(request.query.contains_key("q"));
        org.issuer.has_expired |= queries == 2;
        None
    });
    scene.result(&format!(
        "a = query(Salesforce.Opportunity)\nb = query(Salesforce.Opportunity)\n{CREATE}\nreturn a + b"
    ));
    assert_eq!((scene.service().issuer.issued, scene.writes().len()), (2, 1));
    assert!(!scene.project.path("tokens.json").exists());

    scene.configure(&CLIENT.replace("42", "43"));
    scene.assert_refused(CREATE, "client_id or client_secret is wrong");
}

#[test]
fn salesforce_is_called_at_the_instance_that_it_names() {
    let (scene, instance) =
        (org(), Server::start(|_| Response::json(200, json!({"done": true, "records": [{"Id": "b1"}]}))));
    scene.configure(&format!("{CLIENT}\napi_version = 'v62'"));
    scene.service().issuer.extra = vec![("instance_url", instance.url.as_str().into())];
    assert_eq!(scene.ids("query(Salesforce.Opportunity)"), "b1");
    assert_eq!(instance.requests()[0].path, "/services/data/v62.0/query");

    scene.service().issuer.extra = vec![("instance_url", instance.url.replace("127.0.0.1", UNTRUSTED).into())];
    scene.assert_refused("query(Salesforce.Opportunity)", "plain http would carry a secret");
}

/// Logs in. `person` gets the redirect address and the state, and gives what they paste.
fn log_in(scene: &Scene<Company>, redirect: &str, person: fn(&str, &str) -> Option<String>) -> Result<(), String> {
    scene.configure(CLIENT);
    let tokens = Arc::new(TokenFile { path: Some(scene.project.path("tokens.json")) });
    let host = LiveHost::new(scene.project.config()).with_tokens(tokens);
    let mut invite = |invitation: Invitation<'_>| {
        let (asked, (paste, pasted)) = (pairs(invitation.url.split_once('?').unwrap().1), mpsc::channel());
        assert_eq!([&asked["client_id"], &asked["scope"]], ["app", "com.intuit.quickbooks.accounting"]);
        thread::spawn(move || person(&asked["redirect_uri"], &asked["state"]).map(|line| paste.send(line)));
        pasted
    };
    host.login("QBO", Some(redirect), &mut invite).map_err(|error| error.to_string())
}

#[test]
fn a_browser_completes_a_login_and_a_stranger_does_not() {
    let scene = books();
    let browser = |redirect: &str, state: &str| {
        let address = redirect.trim_start_matches("http://").trim_end_matches("/callback");
        let visit = |query: &str| {
            let (mut stream, mut page) = (TcpStream::connect(address).unwrap(), String::new());
            write!(stream, "GET /callback?{query} HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
            stream.read_to_string(&mut page).map(|_| page).unwrap()
        };
        let is_turned_away = visit("code=other&state=guess&realmId=1234").starts_with("HTTP/1.1 400");
        visit(&format!("code={}&state={state}&realmId=1234", if is_turned_away { CODE } else { "late" }));
        None
    };
    assert_eq!(log_in(&scene, "http://127.0.0.1:0/callback", browser), Ok(()));
    assert_eq!(scene.ids(READ), "1");
}

#[test]
fn a_pasted_address_completes_a_login_if_it_is_the_right_one() {
    let scene = books();
    let redirect = format!("{}/back", scene.server.url.replace("http", "https"));
    let refusal = |person| log_in(&scene, &redirect, person).unwrap_err();
    assert!(refusal(|to, _| Some(format!("{to}?code={CODE}&state=old&realmId=1234"))).contains("another sign-in"));
    assert!(refusal(|to, state| Some(format!("{to}?error=access_denied&state={state}"))).contains("access_denied"));
    assert!(
        refusal(|to, state| Some(format!("{to}?code={CODE}&state={state}&realmId=99")))
            .contains("company 99 was chosen")
    );
    assert!(refusal(|_, _| Some(CODE.into())).contains("copy all of it"));
    assert!(refusal(|_, _| None).contains("no address was pasted"));
    assert!(scene.server.requests().is_empty());

    log_in(&scene, &redirect, |to, state| Some(format!(" {to}?code={CODE}&state={state}&realmId=1234\r\n"))).unwrap();
    assert_eq!(scene.server.requests()[0].form()["redirect_uri"], redirect);
    assert_eq!(scene.ids(READ), "1");
}
