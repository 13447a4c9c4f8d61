//! `type = "mail"`, against a server on this machine that follows RFC 5321.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lsc_engine::Launch;
use lsc_vm::Answer;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::common::Project;
use crate::steps::config_error;

/// The recipients of each mail that arrived, and its text.
type Mailbox = Arc<Mutex<Vec<(Vec<String>, String)>>>;

/// It knows no user `nobody`, and hangs up after a mail for `silent`.
fn serve(mut stream: &TcpStream, mailbox: &Mailbox) -> std::io::Result<()> {
    let (mut lines, mut recipients) = (BufReader::new(stream).lines().map_while(Result::ok), Vec::new());
    stream.write_all(b"220 ready\r\n")?;
    while let Some(line) = lines.next() {
        let reply = match line.strip_prefix("RCPT TO:") {
            Some(address) if address.contains("nobody") => "550 no such user",
            Some(address) => {
                recipients.push(address.trim_matches(['<', '>']).to_owned());
                "250 ok"
            }
            None if line == "DATA" => {
                stream.write_all(b"354 go on\r\n")?;
                let text = lines.by_ref().take_while(|line| line != ".").map(|line| line + "\n").collect();
                mailbox.lock().unwrap().push((recipients.clone(), text));
                if recipients[0].starts_with("silent") {
                    break;
                }
                "250 queued"
            }
            None if line == "QUIT" => "221 bye",
            None => "250 ok",
        };
        stream.write_all(format!("{reply}\r\n").as_bytes())?;
    }
    Ok(())
}

fn project() -> (Project, Mailbox) {
    let (listener, mailbox) = (TcpListener::bind("127.0.0.1:0").unwrap(), Mailbox::default());
    let config = format!(
        "[connectors.Mail]\ntype = 'mail'\nurl = 'smtp://{}'\nfrom = 'Close <close@books.example>'\nallow_updates = true\n\
         to = ['*@acme.example', 'Bank@bank.example', '*@*.group.example']\n[connectors.Files]\ntype = 'files'\nfolder = '.'",
        listener.local_addr().unwrap()
    );
    let kept = mailbox.clone();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = serve(&stream, &kept)));
    let open = r#"{"connectors": {"Mail": {"allow_updates": true}}}"#;
    (Project::with(&[("lsc.toml", &*config), ("open.json", open), ("bill.pdf", "%PDF-1.4\n%%EOF\n")]), mailbox)
}

fn attachment(mail: &str, name: &str) -> Vec<u8> {
    let (_, part) = mail.split_once(&format!("filename=\"{name}\"")).unwrap_or_else(|| panic!("{mail}"));
    let lines = part.split_once("\n\n").unwrap().1.lines().take_while(|line| !line.starts_with("--"));
    BASE64_STANDARD.decode(lines.collect::<String>()).unwrap()
}

#[test]
fn a_mail_arrives_with_the_attachments_whose_hashes_it_reports() {
    let (project, mailbox) = project();
    let reply = project.value(
        "bill = Files.read_document(path='bill.pdf')\nbook = workbook(sheet('A', [{'Due': money(5)}]))\n\
         files = [bill, {'name': 'a.xlsx', 'content': book}, {'name': 'a.csv', 'content': [{'Due': 5}], 'decimals': 2, 'bom': False}]\n\
         Mail.send(to='Finance <cfo@ACME.example>, bank@bank.example', cc=['a@eu.group.example'], subject='März', body='See these.', attach=files)",
    );
    let [(recipients, mail)] = &mailbox.lock().unwrap().clone()[..] else { panic!() };
    assert_eq!(recipients, &["cfo@ACME.example", "bank@bank.example", "a@eu.group.example"]);
    assert!(mail.contains(reply["message_id"].as_str().unwrap()) && mail.contains("See these."), "{mail}");
    assert_eq!(attachment(mail, "a.csv"), b"Due\r\n5.00\r\n");
    assert_eq!(attachment(mail, "bill.pdf"), project.read("bill.pdf").as_bytes());
    assert_eq!(reply["attachments"][1]["sha256"], format!("{:x}", Sha256::digest(attachment(mail, "a.xlsx"))));
}

#[test]
fn a_dict_names_its_attachments() {
    let (project, mailbox) = project();
    project.value(
        "Mail.send(to='a@acme.example', subject='s', body='b', attach={'a.txt': 'x\\ny', 'b.csv': [{'A': money(1)}, {'A': money(2, 'EUR')}]})",
    );
    let mail = &mailbox.lock().unwrap()[0].1;
    assert_eq!(attachment(mail, "a.txt"), b"x\ny");
    assert_eq!(attachment(mail, "b.csv"), "\u{FEFF}A,A currency\r\n1,USD\r\n2,EUR\r\n".as_bytes());
}

#[test]
fn a_mail_that_breaks_a_rule_goes_to_nobody_even_on_fixtures() {
    let (project, mailbox) = project();
    for (arguments, words) in [
        ("to=['a@acme.example', 'a@other.example'], subject='s'", "a@other.example is not an allowed recipient"),
        ("to='a@acme.example', cc='a@acme.example.org', subject='s'", "not an allowed recipient"),
        ("to='a@notacme.example', subject='s'", "not an allowed recipient"),
        ("to='a@notgroup.example', subject='s'", "not an allowed recipient"),
        ("to='\"a@acme.example\" <b@other.example>', subject='s'", "b@other.example is not"),
        ("to='a%other.example@acme.example', subject='s'", "not an allowed recipient"),
        ("to='a@acme.example\\nBcc: b@other.example', subject='s'", "is not an email address"),
        ("to=[], subject='s'", "to has no address"),
        ("to='a@acme.example', subject='s\\nBcc: b@other.example'", "one line"),
        ("to='a@acme.example', subject='s', attach=[workbook(sheet('A', []))]", "needs a name"),
        ("to='a@acme.example', subject='s', attach={'../a.txt': 'x'}", "not a name for an attachment"),
        ("to='a@acme.example', subject='s', attach=[{'name': 'a.txt', 'content': 'x', 'bmo': True}]", "has no bmo"),
    ] {
        let step = format!("Mail.send({arguments}, body='b')");
        project.assert_not_sent(&step, words);
        let error = &project.report(&step, false, Some("open.json"))["error"];
        assert!(error["message"].as_str().is_some_and(|message| message.contains(words)), "{step}\n{error}");
    }
    assert!(mailbox.lock().unwrap().is_empty());
}

#[test]
fn only_a_mail_with_no_reply_is_in_doubt() {
    let (project, mailbox) = project();
    let dry = project.report("Mail.send(to='a@acme.example', subject='s', body='b')", true, None);
    assert_eq!(dry["writes"][0]["refused"], json!(null));
    project.assert_refused(
        "Mail.send(to=['a@acme.example', 'nobody@acme.example'], subject='s', body='b')",
        "550 no such user",
    );
    assert!(mailbox.lock().unwrap().is_empty());
    project.assert_fails(
        "Mail.send(to='silent@acme.example', subject='s', body='b')",
        "WriteInterrupted",
        "did not confirm",
    );
    assert_eq!(mailbox.lock().unwrap().len(), 1);
}

#[test]
fn a_mail_is_planned_and_is_not_sent_twice_without_a_question() {
    let (project, mailbox) = project();
    project.write(
        "app.py",
        "def run():\n    request_confirm('Send?')\n    book = workbook(sheet('A', [{'Amount': 5}]))\n    \
         Mail.send(to='a@acme.example', subject='s', body='b', attach={'a.xlsx': book})",
    );
    let start = || project.start("app.py", &Launch { allow_updates: true, ..Launch::default() }, None).unwrap();
    let first = start();
    let plan = &first["request"]["plan"];
    assert_eq!((&plan["count"], &plan["totals"], mailbox.lock().unwrap().len()), (&json!(1), &json!([]), 0), "{plan}");
    assert_eq!(project.answer(&first, Answer::Confirm(true))["status"], "done");

    let held = &project.answer(&start(), Answer::Confirm(true))["request"];
    assert_eq!(held["hold"], "repeat");
    assert_eq!(held["value"]["attach"], json!({"a.xlsx": {"A": [{"Amount": 5}]}}));
    assert_eq!(mailbox.lock().unwrap().len(), 1);
}

#[test]
fn a_mail_passes_no_closed_gate_and_takes_no_uncleared_ai_text() {
    let (project, _) = project();
    for (allow_updates, arguments, words) in [
        (false, "body='b'", "Allow updates is off"),
        (true, "body=note.text", "tainted"),
        (true, "body='b', attach={note.text: 'a'}", "tainted"),
        (true, "body='b', attach={'a.pdf': workbook(sheet('A', [], title=note.text))}", "tainted"),
    ] {
        let script = format!(
            "class Note(Shape):\n    text: str\ndef run():\n    note = ask(Note, 'Write.')\n    \
             Mail.send(to='a@acme.example', subject='s', {arguments})"
        );
        project.write("app.py", script);
        let launch = Launch { allow_updates, ..Launch::default() };
        let refusal = project.start("app.py", &launch, Some("open.json")).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn the_config_must_name_the_recipients() {
    for (to, words) in
        [("", "needs the addresses"), ("to = ['*acme.example']", "must be an address"), ("to = ['*@*']", "must be")]
    {
        let error = config_error(&format!("[connectors.Mail]\ntype = 'mail'\n{to}"));
        assert!(error.contains(words), "{error}");
    }
}
