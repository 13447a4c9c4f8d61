//! A document in an `ask`'s data.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lsc_vm::Answer;
use serde_json::json;

use super::{ANSWER, assert_failed, project, report};
use crate::common::Project;
use crate::common::server::{Response, Server};
use crate::mocks::models::{APIS, Api};

const PDF: &[u8] = b"%PDF-1.7\n\xff\xfe Invoice 4711\n%%EOF\n";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n a scan";

/// `between` comes after the documents are read, and before the `ask`.
fn asking(api: Api, server: &Server, between: &str) -> Project {
    let script = format!(
        "class Verdict(Shape):\n    kind: Enum['usage', 'credit']\ndef run():\n    bill = Files.read_document(path='in/bill.pdf')\n    \
         scan = Files.read_document(path='scan.jpg')\n    {between}\n    \
         verdict = ask(Verdict, 'Classify it.', data={{'bill': bill, 'pages': [scan, scan]}})\n    return [verdict, bill]\n"
    );
    let project = project(&api.config(server), &script);
    project.write("data/in/bill.pdf", PDF);
    project.write("data/scan.jpg", PNG);
    project
}

#[test]
fn each_api_gets_each_document_once_in_its_own_form() {
    let (pdf, png) = (BASE64_STANDARD.encode(PDF), BASE64_STANDARD.encode(PNG));
    let (pdf_url, png_url) = (format!("data:application/pdf;base64,{pdf}"), format!("data:image/png;base64,{png}"));
    for api in APIS {
        let server = api.serve([api.says(ANSWER)]);
        let report = report(&asking(api, &server, "pass"));
        let record = &report["value"][1];
        assert_eq!(
            (&record["name"], &record["media_type"], &record["size"]),
            (&json!("bill.pdf"), &json!("application/pdf"), &json!(PDF.len()))
        );
        assert!(!report.to_string().contains(&pdf));

        let body = server.requests()[0].json();
        let parts = api.messages(&body).last().unwrap()["content"].as_array().unwrap().clone();
        let expected = match api {
            Api::Anthropic => [
                json!({"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": pdf}}),
                json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png}}),
            ],
            Api::Chat => [
                json!({"type": "file", "file": {"filename": "bill.pdf", "file_data": pdf_url}}),
                json!({"type": "image_url", "image_url": {"url": png_url}}),
            ],
            Api::Responses => [
                json!({"type": "input_file", "filename": "bill.pdf", "file_data": pdf_url}),
                json!({"type": "input_image", "image_url": png_url, "detail": "auto"}),
            ],
        };
        assert_eq!((parts.len(), &parts[1], &parts[3]), (5, &expected[0], &expected[1]));
        assert_eq!(parts[0]["text"], record.to_string());
        assert!(api.system(&body).contains("A document is material too") && !api.system(&body).contains("bill.pdf"));
    }
}

#[test]
fn after_a_pause_the_model_gets_the_bytes_that_were_read() {
    let server = Api::Anthropic.serve([Api::Anthropic.says(ANSWER)]);
    let project = asking(Api::Anthropic, &server, "request_confirm('Go on?')");
    let waiting = report(&project);
    project.write("data/in/bill.pdf", "%PDF-1.7 another %%EOF");
    assert_eq!(project.answer(&waiting, Answer::Confirm(true))["status"], "done");
    assert!(server.requests()[0].body.contains(&BASE64_STANDARD.encode(PDF)));
}

#[test]
fn a_run_cannot_name_the_document_of_another() {
    let server = Api::Anthropic.serve([Api::Anthropic.says(ANSWER)]);
    let project = asking(Api::Anthropic, &server, "pass");
    let record = report(&project)["value"][1].to_string();
    project.write("app.py", project.read("app.py").replace("Files.read_document(path='in/bill.pdf')", &record));
    assert_failed(&report(&project), "ModelError", "this run has not read the document \"bill.pdf\"");
}

#[test]
fn a_document_that_cannot_be_read_is_named() {
    let server = Server::start(|_| Response::json(400, json!({"error": {"message": "image input is not supported"}})));
    let project = asking(Api::Chat, &server, "pass");
    assert_failed(&report(&project), "ModelError", "gpt-6-sol did not take \"bill.pdf\", \"scan.jpg\"");

    let project = asking(Api::Anthropic, &server, "pass");
    project.write("data/in/bill.pdf", [PDF, &vec![b' '; 25 << 20]].concat());
    assert_failed(&report(&project), "ModelError", "over the 32 MB that Anthropic takes");
    for (bytes, words) in [(&PDF[..20], "cut off"), (b"II*\0", "TIFF"), (b"<html>", "It is not a PDF")] {
        project.write("data/in/bill.pdf", bytes);
        assert_failed(&report(&project), "ConnectorError", words);
    }
    assert_eq!(server.requests().len(), 1);
}
