//! `attach_document`.

use serde_json::{Value, json};

use crate::common::server::Response;
use crate::mocks::quickbooks::{Company, fault};
use crate::mocks::{FIXED_TOKEN, Scene};

const PDF: &str = "%PDF-1.7\r\n--\r\n%%EOF";

fn scene(reply: Value) -> Scene<Company> {
    let scene = Scene::new(Company::with(json!({"Bill": [{"Id": "5"}]})));
    scene.configure(&format!("token = '{FIXED_TOKEN}'\n[connectors.Files]\ntype = 'files'\nfolder = '.'"));
    scene.project.write("bill.pdf", PDF);
    scene.always("POST", Response::json(200, json!({"AttachableResponse": [reply]})));
    scene
}

fn attach(arguments: &str) -> String {
    format!("bill = Files.read_document(path='bill.pdf')\nQBO.attach_document({arguments})")
}

#[test]
fn the_file_and_its_link_go_in_one_form() {
    let scene = scene(json!({"Attachable": {"Id": "90"}}));
    assert_eq!(scene.project.value(&attach("entity='Bill', id='5', document=bill"))["Attachable"]["Id"], "90");
    let [request] = &scene.writes()[..] else { panic!() };
    assert!(request.path == "/v3/company/1234/upload" && request.query.contains_key("requestid"));
    let boundary = request.header("content-type").strip_prefix("multipart/form-data; boundary=").unwrap();
    let body = format!("\r\n{}", request.body);
    let parts: Vec<_> =
        body.split(&format!("\r\n--{boundary}")).filter_map(|part| part.split_once("\r\n\r\n")).collect();
    let [(first, metadata), (second, file)] = parts[..] else { panic!("{body}") };
    assert!(
        first.contains("name=\"file_metadata_01\"")
            && second.contains("name=\"file_content_01\"; filename=\"bill.pdf\"")
    );
    let link = json!([{"EntityRef": {"type": "Bill", "value": "5"}}]);
    assert_eq!((&serde_json::from_str::<Value>(metadata).unwrap()["AttachableRef"], file), (&link, PDF));
}

#[test]
fn a_fault_inside_the_reply_is_an_error_and_a_wrong_record_gets_no_upload() {
    let scene = scene(fault("ValidationFault", "6041", "Invalid Uploaded File", "Invalid Uploaded File"));
    scene.project.assert_not_sent(&attach("entity='Bill', id='6', document=bill"), "there is no Bill with the Id 6");
    scene
        .project
        .assert_not_sent(&attach("entity='Bills', id='5', document=bill"), "is not a kind of QuickBooks record");
    scene.project.assert_not_sent(&attach("entity='Bill', id='5', document={}"), "a record that read_document gave");
    assert!(scene.writes().is_empty());
    scene.project.assert_refused(&attach("entity='Bill', id='5', document=bill"), "(QuickBooks code 6041)");
}
