//! Signing in to a server that is its own authorization server, and whose refresh tokens work once.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::common::Project;
use crate::common::server::{Request, Response, Server, pairs};
use crate::mocks::{project, serve, total};
use crate::{assert_says, run};

#[derive(Default)]
struct Issuer {
    issued: u32,
    /// Of the latest access token, and of the latest refresh token.
    revoked: [bool; 2],
}

impl Issuer {
    fn answer(&mut self, request: &Request) -> Response {
        let url = format!("http://{}", request.header("host"));
        let metadata = json!({
            "issuer": url, "authorization_endpoint": format!("{url}/agree"), "token_endpoint": format!("{url}/token"),
            "registration_endpoint": format!("{url}/register"), "code_challenge_methods_supported": ["S256"],
            "response_types_supported": ["code"],
        });
        let resource =
            json!({"resource": format!("{url}/mcp"), "authorization_servers": [url], "scopes_supported": ["books"]});
        match request.path.as_str() {
            // Only the challenge names this address, and a server with no stream of events sends that only for a POST.
            "/about" => Response::json(200, resource),
            "/.well-known/oauth-authorization-server" => Response::json(200, metadata),
            "/register" => {
                Response::json(201, json!({"client_id": "made-up", "redirect_uris": request.json()["redirect_uris"]}))
            }
            "/token" => self.issue(request),
            "/mcp" if request.method != "POST" => Response::text(405, ""),
            "/mcp"
                if request.header("authorization") == format!("Bearer access-{:04}", self.issued)
                    && !self.revoked[0] =>
            {
                serve(request, total)
            }
            "/mcp" => Response::text(401, "")
                .with_header("WWW-Authenticate", &format!("Bearer resource_metadata=\"{url}/about\"")),
            _ => Response::text(404, ""),
        }
    }

    fn issue(&mut self, request: &Request) -> Response {
        let form = request.form();
        let valid = match form["grant_type"].as_str() {
            "authorization_code" => form["code"] == "agreed" && form.contains_key("code_verifier"),
            _ => form["refresh_token"] == format!("refresh-{:04}", self.issued) && !self.revoked[1],
        };
        if !valid || !form["resource"].ends_with("/mcp") {
            return Response::json(400, json!({"error": "invalid_grant"}));
        }
        (self.issued, self.revoked) = (self.issued + 1, [false; 2]);
        let [access, refresh] = ["access", "refresh"].map(|kind| format!("{kind}-{:04}", self.issued));
        Response::json(
            200,
            json!({"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600}),
        )
    }
}

fn start(settings: &str) -> (Server, Arc<Mutex<Issuer>>, Project) {
    let issuer = Arc::new(Mutex::new(Issuer::default()));
    let shared = issuer.clone();
    let server = Server::start(move |request| shared.lock().unwrap().answer(request));
    let project = project(&format!("{}/mcp", server.url), settings);
    (server, issuer, project)
}

/// Plays the browser, and gives the client's id.
fn login(project: &Project, options: &[&str]) -> String {
    let mut lsc = project.command(&[&["login", "Books"], options].concat()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut lines, mut said) = (BufReader::new(lsc.stderr.take().unwrap()).lines().map(Result::unwrap), Vec::new());
    let page = lines.by_ref().inspect(|line| said.push(line.clone())).find(|line| line.contains("/agree?"));
    let query = pairs(page.unwrap_or_else(|| said.join("\n")).split_once("/agree?").expect("no page").1);
    assert_eq!((&*query["code_challenge_method"], &*query["scope"]), ("S256", "books"));

    let (address, path) = query["redirect_uri"].trim_start_matches("http://").split_once('/').unwrap();
    let mut browser = TcpStream::connect(address).unwrap();
    write!(browser, "GET /{path}?code=agreed&state={} HTTP/1.1\r\n\r\n", query["state"]).unwrap();
    browser.read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(lines.last().unwrap(), "Signed in to Books: ledger 1, MCP 2025-11-25, 2 tools");
    assert!(lsc.wait().unwrap().success());
    query["client_id"].clone()
}

#[test]
fn a_sign_in_lasts_until_it_is_revoked() {
    let (_server, issuer, project) = start("");
    assert_says(&project.lsc("tools"), 2, "run `lsc login \"Books\"`");
    assert_eq!(login(&project, &[]), "made-up");
    for issued in 1..=3 {
        assert_eq!(run(&project, "Books.total()")["status"], "done");
        assert_eq!(issuer.lock().unwrap().issued, issued);
        issuer.lock().unwrap().revoked[0] = true;
    }
    issuer.lock().unwrap().revoked[1] = true;
    assert_says(&project.lsc("tools"), 2, "run `lsc login \"Books\"`");
}

#[test]
fn after_a_new_sign_in_a_run_asks_before_it_goes_on_and_no_write_is_forgotten() {
    let (_server, _, project) = start("");
    login(&project, &[]);
    let steps = "Books.post()\ngo = request_confirm(\"Go on?\")\nBooks.total()";
    let first = run(&project, steps)["run"].as_str().unwrap().to_owned();
    login(&project, &[]);
    let answer = |request| project.lsc(&format!("answer {first} --request {request} --answer {{\"confirm\":true}}"));
    assert_says(&answer(1), 3, "a new sign-in to Books");
    assert_eq!(answer(2).exit, 0);
    assert_eq!(run(&project, steps)["request"]["repeats_run"], first);
}

#[test]
fn a_token_is_refreshed_before_it_runs_out() {
    let (server, issuer, project) = start("client_id = 'ours'\nclient_secret = 'first-secret'");
    assert_eq!(login(&project, &["--redirect", "http://127.0.0.1:0/back"]), "ours");
    let mut tokens: serde_json::Value = serde_json::from_str(&project.read("tokens.json")).unwrap();
    tokens.as_object_mut().unwrap().values_mut().for_each(|grant| grant["credentials"]["token_received_at"] = 0.into());
    project.write("tokens.json", tokens.to_string());

    assert_eq!(run(&project, "Books.post()")["status"], "done");
    assert_eq!(issuer.lock().unwrap().issued, 2);
    let requests = server.requests();
    let refresh = requests.iter().position(|request| request.body.contains("grant_type=refresh_token")).unwrap();
    assert_eq!(requests[refresh].header("authorization"), "Basic b3VyczpmaXJzdC1zZWNyZXQ=");
    assert!(!project.read("tokens.json").contains("first-secret"));
}

#[test]
fn a_token_goes_only_to_the_address_that_it_is_for() {
    let (_server, _, project) = start("");
    login(&project, &[]);
    let other = Server::start(|request| serve(request, total));
    project.write("lsc.toml", format!("[connectors.Books]\nurl = '{}/mcp'", other.url));
    assert_eq!(project.lsc("call Books.total").exit, 0);
    assert!(other.requests().iter().all(|request| request.header("authorization").is_empty()));
}
