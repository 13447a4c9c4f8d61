//! `type = "http"`.

use serde_json::{Value, json};

use crate::common::server::{Request, Response};
use crate::mocks::{FIXED_TOKEN, Mock, Scene};
use crate::steps::config_error;

/// It has the rows 1 to 5, two to a page, and answers any other request with what it was sent.
struct Api;

impl Mock for Api {
    const TABLE: &str = r#"[connectors.Api]
type = "http"
reads = ["search", "remove"]
tools.rate = { get = "/rates/{currency}?date={day}&source=ecb" }
tools.pay = { post = "/payments/{id}", body = ["amount", "payee"], idempotency_header = "Idempotency-Key" }
tools.raw = { put = "/raw" }
tools.remove = { delete = "/payments/{id}" }
tools.search = { post = "/search" }
tools.by_header = { get = "/list?header=1", rows = "data" }
tools.no_rows = { get = "/list?header=1" }
tools.by_link = { get = "/list", rows = "data", pages = { link = "more.link" } }
tools.by_cursor = { get = "/list", rows = "data", pages = { cursor = "more.after", parameter = "after" } }
tools.by_last = { get = "/list", rows = "data", pages = { last = "Id", parameter = "after" } }
tools.one_page = { get = "/list", rows = "data" }
tools.by_number = { get = "/list", rows = "data", pages = { number = "page" } }
tools.by_offset = { get = "/list", rows = "data", pages = { offset = "after" } }
tools.ignored = { get = "/list", rows = "data", pages = { number = "p" } }
tools.misnamed = { get = "/list", rows = "items" }"#;

    fn answer(&mut self, request: &Request) -> Response {
        assert_eq!(request.header("authorization"), format!("Bearer {FIXED_TOKEN}"));
        if request.path != "/list" {
            return Response::json(200, json!({"path": request.path, "query": request.query, "body": request.body}));
        }
        let number = |name| request.query.get(name).map(|given| given.parse::<usize>().unwrap());
        let after = number("after").or(number("page").map(|page| 2 * (page - 1))).unwrap_or(0);
        let rows: Vec<Value> = (1..=5).skip(after).take(2).map(|id| json!({"Id": id.to_string()})).collect();
        let next = Some(after + 2).filter(|next| *next < 5);
        let link = next.map(|next| format!("/list?after={next}"));
        let response = Response::json(200, json!({"data": rows, "more": {"after": next, "link": link}}));
        match link.filter(|_| request.query.contains_key("header")) {
            Some(link) => {
                response.with_header("Link", &format!(r#"</list>; rel="first", <{link}&header=1>; rel="next""#))
            }
            None => response,
        }
    }
}

#[test]
fn an_argument_adds_no_segment_and_no_parameter() {
    let api = Scene::new(Api);
    let sent = api.value("Api.rate(currency='../a b?c#d', day='1&source=x')");
    assert_eq!(sent["path"], "/rates/..%2Fa%20b%3Fc%23d");
    assert_eq!(sent["query"], json!({"date": "1&source=x", "source": "ecb"}));
    assert_eq!(api.value("Api.rate(currency=1.50, day=None)")["query"], json!({"source": "ecb"}));
    for segment in ["", ".", ".."] {
        api.assert_refused(&format!("Api.rate(currency='{segment}', day=1)"), "currency is part of a path");
        api.assert_not_sent(&format!("Api.remove(id='{segment}')"), "id is part of a path");
    }
    api.assert_refused("Api.rate(currency='EUR', day=[])", "the list for date is empty");
    assert_eq!(api.server.requests().len(), 2);
}

#[test]
fn numbers_keep_their_digits_both_ways() {
    let api = Scene::new(Api);
    let sent = api.value("Api.pay(id=7, amount=money(12345678901234567.89), payee='A \"B\"')");
    assert_eq!(sent["body"], r#"{"amount":12345678901234567.89,"payee":"A \"B\""}"#);
    assert!(api.writes()[0].header("idempotency-key").len() > 8);
    assert_eq!(api.value("Api.raw(body=[1])")["body"], "[1]");
    api.always("GET", Response::json(200, "\u{FEFF}{\"rate\": 1.12345678901234567890123}"));
    assert_eq!(api.result("got = Api.rate(currency='EUR', day=1)\nreturn str(got.rate)"), "1.12345678901234567890123");
}

#[test]
fn only_a_post_can_be_vouched_for_as_a_read() {
    let api = Scene::new(Api);
    let dry = api.dry_run_on(None, "Api.search(body={})\nApi.remove(id=1)\nApi.pay(id=1, amount=1, payee='a')");
    assert_eq!(dry["writes"].as_array().unwrap().len(), 2, "{dry}");
    assert_eq!(api.server.requests().iter().map(|request| &request.path).collect::<Vec<_>>(), ["/search"]);
}

#[test]
fn each_kind_of_paging_gives_every_row_once() {
    let api = Scene::new(Api);
    for tool in ["by_header", "by_link", "by_cursor", "by_last", "by_number", "by_offset"] {
        assert_eq!(api.ids(&format!("Api.{tool}()")), "1 2 3 4 5", "{tool}");
    }
    api.assert_refused("Api.ignored()", "its page 2 repeats an earlier one");
    api.assert_refused("Api.no_rows()", "its tool needs rows");
    api.assert_refused("Api.misnamed()", "no list under items; it has data, more");
    for (reply, ids) in [(json!({"data": null}), ""), (json!({"data": {"Id": "9"}}), "9")] {
        api.always("GET", Response::json(200, reply));
        assert_eq!(api.ids("Api.by_link()"), ids);
    }
}

#[test]
fn a_page_that_tells_of_more_is_never_taken_for_the_last() {
    let api = Scene::new(Api);
    let answer = |mut reply: Value| {
        reply["data"] = json!([{"Id": "1", "next": "2027-04-01"}]);
        api.always("GET", Response::json(200, reply));
    };
    for (tool, reply, sign) in [
        ("one_page", json!({"has_more": true}), "has_more"),
        ("one_page", json!({"@odata.nextLink": "/list?skip=1"}), "@odata.nextLink"),
        ("one_page", json!({"meta": {"nextPage": 2}}), "meta.nextPage"),
        ("by_cursor", json!({"more": {"next_cursor": "b"}}), "more.next_cursor"),
        ("by_cursor", json!({"more": {"after": null, "hasNextPage": true}}), "more.hasNextPage"),
    ] {
        answer(reply);
        api.assert_refused(&format!("Api.{tool}()"), &format!("its page 1 says with {sign} that more rows follow"));
    }
    for (tool, reply) in [
        ("one_page", json!({"next": null, "next_page": 0})),
        ("one_page", json!({"has_more": false, "next_cursor": "b"})),
        ("by_cursor", json!({"more": {"after": null, "next": "b"}})),
    ] {
        answer(reply);
        assert_eq!(api.ids(&format!("Api.{tool}()")), "1");
    }
    api.always("GET", Response::json(200, json!({"data": [{"id": "1"}]})));
    api.assert_refused("Api.by_last()", "the last row of its page 1 has no Id");
}

#[test]
fn a_page_that_fails_or_leads_to_another_server_gives_no_rows() {
    let (api, other) = (Scene::new(Api), Scene::new(Api));
    api.meddle(|_, request| request.query.contains_key("after").then(|| Response::text(403, "Quota used")));
    api.assert_refused("Api.by_cursor()", "HTTP 403: Quota used");
    api.always(
        "GET",
        Response::json(200, json!({"data": [1], "more": {"link": format!("{}/list", other.server.url)}})),
    );
    api.assert_refused("Api.by_link()", "another server");
    assert!(other.server.requests().is_empty());
}

#[test]
fn a_write_is_sent_once_unless_it_was_throttled() {
    let api = Scene::new(Api);
    for (response, kind, words) in [
        (Response::HangUp, "WriteInterrupted", "the connection broke"),
        (Response::text(503, "").with_header("Retry-After", "0"), "WriteInterrupted", "HTTP 503"),
        (Response::json(200, "{\"id\": "), "WriteInterrupted", "cannot be read"),
        (Response::text(302, "").with_header("Location", "/elsewhere"), "WriteInterrupted", "redirect"),
        (Response::json(422, json!({"error": FIXED_TOKEN})), "ConnectorError", r#"HTTP 422: {"error":"[secret]"}"#),
        (Response::json(200, json!({"ok": false})), "ConnectorError", "ok"),
    ] {
        let before = api.writes().len();
        api.always("PUT", response);
        api.assert_fails("Api.raw()", kind, words);
        assert_eq!(api.writes().len(), before + 1, "{words}");
    }
    api.throttle_once("PUT");
    assert_eq!(api.value("Api.raw()")["path"], "/raw");
    api.always("PUT", Response::text(204, ""));
    assert_eq!(api.value("Api.raw()"), Value::Null);
}

#[test]
fn a_sign_in_page_is_no_answer() {
    let api = Scene::new(Api);
    api.always("GET", Response::text(200, "<h1>Sign in</h1>").with_header("Content-Type", "text/html"));
    api.assert_refused("Api.rate(currency='EUR', day=1)", "its reply cannot be read: Sign in");
}

#[test]
fn a_tool_that_cannot_work_is_refused_with_the_config() {
    for (tool, words) in [
        ("", "For an MCP server, leave out type"),
        ("tools.a = { get = '/a', post = '/a' }", "needs one of get"),
        ("tools.a = { get = 'rates' }", "starts with /"),
        ("tools.a = { get = '/a/{b' }", "starts no argument"),
        ("tools.a = { get = '/a?key=${KEY}' }", "put a key in the connector's url"),
        ("tools.a = { get = '/a', body = ['b'] }", "has no body"),
        ("tools.a = { get = '/a', pages = { cursor = 'next' } }", "cursor and parameter"),
    ] {
        let error = config_error(&format!("[connectors.Api]\ntype = 'http'\nurl = 'https://api.example'\n{tool}"));
        assert!(error.contains(words), "{error}");
    }
}
