//! `type = "sql"`. The same checks run on SQLite and on PostgreSQL.

use lsc_connectors::LiveHost;
use serde_json::json;

use crate::common::Project;
use crate::steps::config_error;

const TOOLS: &str = r#"
allow_updates = true
reads = ["*"]
[connectors.Erp.tools]
create.execute = "create table BILLS (id integer primary key, vendor text not null, amount numeric, exact text, day date);"
add.execute = "insert into BILLS values (:id, :vendor, :amount, :exact, :day)"
rename.execute = "update BILLS set vendor = :vendor where id >= :first returning id"
due.query = "select id, vendor, amount from BILLS where day <= :day order by id desc -- :not_this"
named.query = "select id from BILLS where vendor = :vendor"
exact.query = "select exact from BILLS where id = :id"
total.query = "select sum(amount) as total from BILLS having sum(amount) > :least"
among.query = "select id from BILLS where id in (:ids) and vendor not in (:vendors) order by id"
disguised.query = "delete from BILLS returning id"
twice.query = "select id, id from BILLS"
several.execute = "delete from BILLS; delete from BILLS"
misspelt.execute = "update BILLS set vendr = 'x'"
endless.query = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
"#;

const FILL: &str = r#"Erp.create()
Erp.add(id=1, vendor="O'Neill; --", amount=money(0.1), exact=12345678901234567890.12345678, day="2027-03-01")
Erp.add(id=2, vendor="Müller", amount=0.2, exact=None, day="2027-03-02")
Erp.add(id=3, vendor="Zed", amount=None, exact=None, day="2027-04-01")"#;

fn project(url: &str, table: &str, settings: &str) -> Project {
    let config = format!("[connectors.Erp]\ntype = 'sql'\nurl = '{url}'\n{settings}{}", TOOLS.replace("BILLS", table));
    Project::with(&[("lsc.toml", config)])
}

fn check_reads_and_writes(erp: &Project) {
    assert_eq!(erp.value(FILL), json!({"changed": 1, "rows": []}));
    assert_eq!(
        erp.value("Erp.due(day='2027-03-31')"),
        json!([{"id": 2, "vendor": "Müller", "amount": 0.2}, {"id": 1, "vendor": "O'Neill; --", "amount": 0.1}])
    );
    assert_eq!(erp.value(r#"Erp.named(vendor="O'Neill; --")"#), json!([{"id": 1}]));
    assert_eq!(erp.value(r#"Erp.named(vendor="' or ''='")"#), json!([]));
    assert_eq!(erp.value("Erp.exact(id=1)"), json!([{"exact": "12345678901234567890.12345678"}]));
    assert_eq!(erp.value("Erp.total(least=0.1 / 3)"), json!([{"total": 0.3}]));
    assert_eq!(erp.value(r#"Erp.among(ids=[1, 2, 3], vendors=["Zed", 'a",\\'])"#), json!([{"id": 1}, {"id": 2}]));
    assert_eq!(erp.value("Erp.among(ids=3, vendors=[])"), json!([{"id": 3}]));
    assert_eq!(erp.value("Erp.among(ids=[], vendors=[])"), json!([]));

    erp.assert_refused("Erp.disguised()", "read");
    erp.assert_refused("Erp.twice()", "two of its columns are named \"id\"");
    erp.assert_refused("Erp.several()", "statement");
    erp.assert_refused("Erp.rename(vendor=None, first=1)", "vendor");
    erp.assert_not_sent("Erp.misspelt()", "vendr");
    let dry = erp.report("Erp.rename(vendor='New', first=1)", true, None);
    assert_eq!((&dry["writes"][0]["sent"], &dry["writes"][0]["refused"]), (&json!(false), &json!(null)), "{dry}");
    assert_eq!(erp.value("Erp.named(vendor='Zed')"), json!([{"id": 3}]), "something above changed the table");
    assert_eq!(erp.value("Erp.rename(vendor='New', first=3)"), json!({"changed": 1, "rows": [{"id": 3}]}));
    assert_eq!(erp.value("Erp.named(vendor='New')"), json!([{"id": 3}]));
}

#[test]
fn sqlite_binds_values_and_keeps_queries_from_writing() {
    check_reads_and_writes(&project("sqlite:erp.sqlite", "bills", ""));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_binds_values_and_keeps_queries_from_writing() {
    let table = format!("bills_{}", fastrand::u64(..));
    check_reads_and_writes(&project("${LSC_TEST_POSTGRES}", &table, ""));
    project("${LSC_TEST_POSTGRES}", &table, "timeout = 1").assert_refused("Erp.endless()", "timeout");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_gives_each_type_as_json_would() {
    let query =
        r#"select :n::numeric as n, date '2027-03-31' as day, array[1, 2] as list, :j::jsonb as doc, true as yes"#;
    let config =
        format!("[connectors.Erp]\ntype = 'sql'\nurl = '${{LSC_TEST_POSTGRES}}'\ntools.all.query = \"{query}\"");
    let rows = Project::with(&[("lsc.toml", config)]).value("Erp.all(n=12345678901234567890.12345678, j={'a': [1.5]})");
    assert_eq!(
        rows.to_string(),
        r#"[{"n":12345678901234567890.12345678,"day":"2027-03-31","list":[1,2],"doc":{"a":[1.5]},"yes":true}]"#
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_queries_overlap_unless_a_tool_changes_its_session() {
    let body = "seen = {}\nfor n in range(8):\n    rows = Erp.who()\n    seen[rows[0].pid] = n\nreturn len(seen)";
    for (more, connections) in [("", 4), ("concurrency = 2", 2), ("tools.pick.execute = 'set search_path = x'", 1)] {
        let who = "tools.who.query = 'select pg_backend_pid()::text as pid, pg_sleep(0.2)'";
        let config = format!("[connectors.Erp]\ntype = 'sql'\nurl = '${{LSC_TEST_POSTGRES}}'\n{who}\n{more}");
        let report = Project::with(&[("lsc.toml", config)]).report(body, false, None);
        assert_eq!(report["value"], connections, "{report}");
    }
}

#[test]
fn only_a_real_create_makes_the_file() {
    let erp = project("sqlite:erp.sqlite", "bills", "");
    erp.assert_refused("Erp.named(vendor='a')", "there is no file");
    erp.assert_not_sent("Erp.rename(vendor='a', first=1)", "there is no file");
    let dry = erp.report(FILL, true, None);
    assert!(dry["writes"].as_array().unwrap().iter().all(|write| write["refused"].is_null()), "{dry}");
    assert!(!erp.path("erp.sqlite").exists());

    erp.write("erp.sqlite", "Vendor,Amount\n".repeat(20));
    erp.assert_refused("Erp.named(vendor='a')", "erp.sqlite is not a SQLite database");
}

#[test]
fn a_query_ends_at_its_timeout() {
    let erp = project("sqlite:erp.sqlite", "bills", "timeout = 0.2");
    erp.write("erp.sqlite", "");
    erp.assert_refused("Erp.endless()", "it did not end within 0.2 seconds");
}

#[test]
fn a_probe_has_the_database_read_each_statement() {
    let erp = project("sqlite:erp.sqlite", "bills", "");
    erp.write("erp.sqlite", "");
    let mut host = LiveHost::new(erp.config());
    host.start("Erp").unwrap();
    assert!(host.probe("Erp").unwrap_err().to_string().ends_with("its tool add cannot be run: no such table: bills"));
}

#[test]
fn the_checker_knows_each_tool_from_the_config_alone() {
    let catalog = project("${UNSET}", "bills", "").config().catalog();
    let arguments = |tool| catalog[0].tool(tool).unwrap().required_arguments().collect::<Vec<_>>();
    assert_eq!((arguments("due"), arguments("among")), (vec!["day"], vec!["ids", "vendors"]));
    assert!(catalog[0].only_reads("due") && !catalog[0].only_reads("add"), "`reads` cannot vouch for an execute");
}

#[test]
fn a_tool_that_cannot_work_is_refused_with_the_config() {
    for (tools, words) in [
        ("", "it has no tools"),
        ("tools.a = {}", "its tool a needs either query, which reads, or execute"),
        ("tools.a = { query = 'select 1', execute = 'select 1' }", "needs either"),
        ("tools.a = { query = 'select 1', get = '/' }", "takes only query or execute"),
        ("tools.a = { qeury = 'select 1' }", "qeury"),
        ("tools.'a b' = { query = 'select 1' }", "needs a name of letters"),
        ("tools.a = { query = 'select * from ${TABLE}' }", "only as parameters"),
    ] {
        let error = config_error(&format!("[connectors.Erp]\ntype = 'sql'\nurl = 'sqlite:a'\n{tools}"));
        assert!(error.contains(words), "{error}");
    }
}
