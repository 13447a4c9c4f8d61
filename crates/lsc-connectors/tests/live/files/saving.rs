//! `Files.save`.

use std::fs;

use lsc_connectors::LiveHost;
use lsc_engine::Launch;
use lsc_vm::{Host, JsonText, Preparation, ToolCall};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::common::Project;

const ROWS: &str = r#"rows = [{"Id": 7, "Name": "Müller; Co", "Amount": money(1200.5, "EUR")}, {"Id": 8, "Name": "=A1", "Amount": money(-3, "EUR")}]"#;

fn project() -> Project {
    let config = "[connectors.Files]\ntype = 'files'\nfolder = 'data'\nallow_updates = true\nreads = ['*']";
    Project::with(&[("lsc.toml", config), ("data/old.txt", "old"), ("data/bill.pdf", "%PDF-1.4\n%%EOF\n")])
}

fn names(project: &Project) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(project.path("data"))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_bank_gets_exactly_the_bytes_that_it_asks_for() {
    let cases: [(&str, &str, &[u8]); 9] = [
        ("a.csv", "rows", "\u{FEFF}Id,Name,Amount\r\n7,Müller; Co,1200.5\r\n8,'=A1,-3\r\n".as_bytes()),
        (
            "a.csv",
            "rows, encoding='windows-1252', separator=';', decimal=',', decimals={'Amount': 2}, header=False",
            b"7;\"M\xfcller; Co\";1200,50\r\n8;'=A1;-3,00\r\n",
        ),
        (
            "a.TSV",
            "rows[1:], bom=False, newline='\\n', decimals=1, quote_all=True, escape_formulas=False",
            b"\"Id\"\t\"Name\"\t\"Amount\"\n\"8.0\"\t\"=A1\"\t\"-3.0\"\n",
        ),
        ("a.csv", "workbook(sheet('A', [], columns=['Id'])), bom=False", b"Id\r\n"),
        ("a.csv", "'=1,\\r\\n2\\n'", b"=1,\r\n2\n"),
        ("2027/03/a.ach", "'1\\n5\\r\\n', newline='\\r\\n', encoding='ascii'", b"1\r\n5\r\n"),
        ("a.xml", "'é', bom=True", b"\xef\xbb\xbf\xc3\xa9"),
        ("a.txt", "'é', encoding='utf-16'", b"\xff\xfe\xe9\0"),
        ("a.json", "{'a': 1.50}", b"{\n  \"a\": 1.5\n}\n"),
    ];
    for (path, arguments, expected) in cases {
        let project = project();
        let reply = project.value(&format!("{ROWS}\nFiles.save(path='{path}', content={arguments})"));
        let saved = fs::read(project.path(&format!("data/{path}"))).unwrap();
        assert_eq!(saved.escape_ascii().to_string(), expected.escape_ascii().to_string());
        assert_eq!(
            reply,
            json!({"path": path, "size": saved.len(), "sha256": format!("{:x}", Sha256::digest(&saved))})
        );
        assert_eq!(names(&project).len(), 3, "a scratch file is left");
    }
}

#[test]
fn a_workbook_and_a_document_can_be_read_back() {
    let project = project();
    let rows = project.value(&format!(
        "{ROWS}\nFiles.save(path='a.xlsx', content=workbook(sheet('Pay', rows, title='March', totals={{'Amount': 'sum'}})))\n\
         bill = Files.read_document(path='bill.pdf')\nFiles.save(path='done/7.pdf', content=bill)\n\
         Files.read_rows(path='a.xlsx', columns={{'Name': 'text', 'Amount': 'number'}})"
    ));
    assert_eq!(rows, json!([{"Name": "Müller; Co", "Amount": 1200.5}, {"Name": "=A1", "Amount": -3}]));
    assert_eq!(project.read("data/done/7.pdf"), project.read("data/bill.pdf"));
}

#[test]
fn a_saved_page_runs_no_script() {
    let project = project();
    project.value("Files.save(path='a.htm', content='<p>Due</p><script>alert(1)</script>')");
    let page = project.read("data/a.htm");
    assert!(page.contains("<p>Due</p>") && !page.contains("alert"), "{page}");
}

#[test]
fn what_cannot_be_saved_as_asked_leaves_the_folder_as_it_was() {
    let project = project();
    for (arguments, words) in [
        ("path='old.txt', content='new'", "exists already"),
        ("path='old.txt/a.txt', content='new'", "is not a folder"),
        ("path='../a.txt', content='new'", "stays in the connector's folder"),
        ("path='/a.txt', content='new'", "stays in the connector's folder"),
        ("path='.env', content='new'", "start with a dot"),
        ("path='a.csv', content=rows, decimals=0", "1200.5 in the column \"Amount\" has more than 0 decimal places"),
        ("path='a.csv', content=rows, decimals={'Amt': 2}", "\"Amt\", which is no column"),
        ("path='a.csv', content=rows, encoding='ascii'", "line 2 has \"ü\", which ascii lacks"),
        ("path='a.txt', content='€', encoding='iso-8859-1'", "which iso-8859-1 lacks"),
        ("path='a.txt', content='a', encoding='windows-1252', bom=True", "has no byte order mark"),
        ("path='a.csv', content='1.5', decimals=2", "decimals applies only to records"),
        ("path='a.xlsx', content=rows, encoding='ascii'", "encoding applies only to plain text"),
        ("path='a.xlsx', content='text'", "only a list of records"),
        ("path='a.ach', content=rows", "the name must end in .csv"),
        ("path='a.csv', content={'A': rows, 'B': rows}", "holds one table"),
        ("path='a.txt', content=None", "its content must be text"),
    ] {
        project.assert_not_sent(&format!("{ROWS}\nFiles.save({arguments})"), words);
        assert_eq!(
            (names(&project), project.read("data/old.txt")),
            (vec!["bill.pdf".into(), "old.txt".into()], "old".into())
        );
    }
}

#[test]
fn a_dry_run_saves_nothing_and_finds_a_name_that_is_used_twice() {
    let project = project();
    let dry = project.report("for n in [1, 2]:\n    Files.save(path='new/a.txt', content=str(n))", true, None);
    assert!(
        dry["writes"][0]["refused"].is_null() && dry["writes"][1]["refused"].as_str().unwrap().contains("twice"),
        "{dry}"
    );
    assert_eq!(names(&project).len(), 2);
}

#[test]
fn a_write_that_is_checked_for_two_plans_is_not_taken_for_two_writes() {
    let project = project();
    let mut host = LiveHost::new(project.config());
    host.start("Files").unwrap();
    let mut check = |key: &str, content: &str| {
        let arguments = JsonText::parse(json!({"path": "a.txt", "content": content}).to_string()).unwrap();
        let call =
            ToolCall { connector: "Files".into(), tool: "save".into(), arguments, write: true, key: Some(key.into()) };
        let (today, currencies, versions) = Default::default();
        host.prepare_write(&Preparation { call, dry_run: true, today, currencies, versions }).is_ok()
    };
    assert_eq!(
        [check("1", "a"), check("1", "edited"), check("2", "edited"), check("3", "b")],
        [true, true, true, false]
    );
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_file_out_of_the_folder() {
    let project = project();
    std::os::unix::fs::symlink(project.path(""), project.path("data/up")).unwrap();
    std::os::unix::fs::symlink(project.path("a.txt"), project.path("data/dangling.txt")).unwrap();
    project.assert_not_sent("Files.save(path='up/a.txt', content='a')", "not a folder within");
    project.assert_not_sent("Files.save(path='dangling.txt', content='a')", "exists already");
    assert!(!project.path("a.txt").exists());
}

#[test]
fn an_ai_answer_inside_a_workbook_is_still_tainted() {
    let project = project();
    for book in ["sheet('A', [{'Memo': note.text}])", "sheet('A', [], title=note.text)"] {
        let script = format!(
            "class Note(Shape):\n    text: str\ndef run():\n    note = ask(Note, 'Write.')\n    Files.save(path='a.xlsx', content=workbook({book}))\n"
        );
        project.write("script.py", script);
        project.write("none.json", "{}");
        let launch = Launch { dry_run: true, ..Launch::default() };
        let refusal = project.start("script.py", &launch, Some("none.json")).unwrap_err().to_string();
        assert!(refusal.contains("line 5") && refusal.contains("Files.save"), "{refusal}");
    }
}
