//! `Files.read_statement`. The three samples hold the same statement.

use serde_json::{Value, json};

use super::{assert_refused, call, project};

const OFX: &str = include_str!("statements/bank.ofx");
const CAMT: &str = include_str!("statements/bank.xml");
const MT940: &str = include_str!("statements/bank.sta");

fn read_with(contents: impl AsRef<[u8]>, mut arguments: Value) -> Result<String, String> {
    arguments["path"] = "a.txt".into();
    call(&project(&[("a.txt", contents)]), "read_statement", &arguments)
}

fn read(contents: impl AsRef<[u8]>) -> Result<String, String> {
    read_with(contents, json!({}))
}

#[track_caller]
fn first(outcome: Result<String, String>) -> Value {
    serde_json::from_str::<Value>(&outcome.unwrap()).unwrap()[0].take()
}

#[track_caller]
fn edited(sample: &str, old: &str, new: &str) -> String {
    assert!(sample.contains(old), "{old}");
    sample.replace(old, new)
}

#[test]
fn each_format_gives_the_same_statement() {
    for (sample, opening) in [(OFX, json!(null)), (CAMT, json!(-100)), (MT940, json!(-100))] {
        let rows = json!([
            {"date": "2026-12-31", "amount": 1200.5, "name": "Müller & Co", "memo": "Invoice 1041", "reference": "E-7", "id": "B1"},
            {"date": "2027-01-02", "amount": -14.9, "name": null, "memo": "Account fee", "reference": null, "id": "B2"},
        ]);
        let expected = json!([{"account": "DE02100100100006820101", "currency": "EUR", "opening": opening, "closing": 1085.6, "rows": rows}]);
        assert_eq!(read(sample), Ok(expected.to_string()));
    }
}

#[test]
fn the_ways_in_which_banks_write_them_make_no_difference() {
    let western = |text: &str| text.chars().map(|sign| sign as u8).collect::<Vec<u8>>();
    let as_xml = edited(
        OFX,
        "Müller & Co<MEMO>Invoice 1041",
        "M&#252;ller &amp; Co</NAME><MEMO><![CDATA[Invoice 1041]]></MEMO>",
    );
    let same: [(&str, Vec<u8>); 11] = [
        (OFX, western(OFX)),
        (OFX, edited(&as_xml, "<NAME><MEMO>", "<NAME/><!-- <NAME> --><memo>").into()),
        (OFX, edited(OFX, "</STMTTRN>", "").into()),
        (OFX, edited(OFX, "1200.50", "+1,200.50").into()),
        (OFX, edited(OFX, "1200.50", "1200,50").into()),
        (CAMT, western(&edited(CAMT, "UTF-8", "ISO-8859-1"))),
        (CAMT, edited(CAMT, "Ntry>", "n:Ntry>").into()),
        (
            CAMT,
            ["<Pty>", "</Pty>"]
                .iter()
                .fold(edited(CAMT, "<Cd>BOOK</Cd>", "BOOK"), |text, tag| text.replace(tag, ""))
                .into(),
        ),
        (MT940, edited(&edited(MT940, ":20:", "{1:F01BANK}{4:\n:20:"), "\n-\n", "\n-}{5:}\n").into()),
        (MT940, edited(MT940, "D14,9N", "RC14,9N").into()),
        (
            MT940,
            edited(
                MT940,
                "166?00GUTSCHRIFT?20EREF+E-7?21SVWZ+Invoice 10\n41?32Müller & Co",
                "/EREF/E-7//CNTP/NL01/BANK/Müller & Co///REMI/USTD//Invoice 10\n41/",
            )
            .into(),
        ),
    ];
    for (sample, variant) in same {
        assert_eq!(read(&variant), read(sample), "{}", String::from_utf8_lossy(&variant));
    }
    for sample in [OFX, CAMT, MT940] {
        let wide: Vec<u8> =
            format!("\u{FEFF}{}", sample.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(wide), read(sample));
    }
    assert_refused(read(western(MT940)), "line 7: \"41?32M?ller & Co\" is not UTF-8 text");
    assert_eq!(read_with(western(MT940), json!({"encoding": "windows-1252"})), read(MT940));
}

#[test]
fn a_statement_that_is_not_whole_gives_no_rows() {
    for (sample, old, new, words) in [
        (
            CAMT,
            "14.90",
            "14.00",
            "line 3: The statement of DE02100100100006820101 does not add up: the opening balance of -100 and 2 rows give 1086.5, but the closing balance is 1085.6, a difference of -0.9.",
        ),
        (CAMT, "</Stmt></BkToCstmrStmt>\n</Document>", "", "cut off"),
        (CAMT, "\"EUR\">14.90", "\"USD\">14.90", "line 13: This amount is in USD"),
        (CAMT, "14.90", "14,90", "\"14,90\" is not an amount"),
        (CAMT, "&amp;", "&owner;", "&owner; is unknown"),
        (CAMT, "BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn", "camt.054"),
        (
            MT940,
            ":61:270102D14,9NCHGNONREF//B2\n",
            "",
            "line 10: The statement of DE02100100100006820101 does not add up",
        ),
        (
            MT940,
            ":60M:C261231EUR1100,50\n:61:270102D14,9",
            ":60M:C261231EUR1101,50\n:61:270102D15,9",
            "A page is missing",
        ),
        (
            MT940,
            ":60M:C261231EUR1100,50\n:61:270102D14,9",
            ":60F:C261231EUR1101,50\n:61:270102D15,9",
            "A page is missing",
        ),
        (MT940, ":62F:", ":62M:", "a page is missing"),
        (MT940, ":62F:C270102EUR1085,60\n", "", "no closing balance"),
        (MT940, ":61:270102", ":61:271302", "line 14: \"271302D14,9NCHGNONREF//B2\" is not a statement line"),
        (OFX, "</OFX>", "", "cut off"),
        (OFX, "1200.50", "1,200", "could group thousands"),
        (OFX, "<TRNAMT>-14.90", "", "line 14: This <STMTTRN> has no <TRNAMT>"),
        (OFX, "20270102<TRNAMT>", "02012027<TRNAMT>", "is not a date"),
        (
            OFX,
            "<SEVERITY>INFO",
            "<SEVERITY>ERROR<MESSAGE>Wrong password",
            "The bank reports an error in it: Wrong password.",
        ),
        (OFX, "<CHECKNUM>0", "<CURRENCY><CURRATE>1.1<CURSYM>USD</CURRENCY>", "is in USD"),
        (OFX, "</STMTRS>", "", "transactions that stand in no statement"),
    ] {
        assert_refused(read(edited(sample, old, new)), words);
    }
    assert_refused(read(MT940.repeat(2)), "line 20: This statement is in the file twice");
    assert_refused(read("Date,Amount\n"), "use read_rows");
    assert_refused(read(format!("<BkToCstmrStmt>{}", "<a>".repeat(100_000))), "nested more than");
    assert_refused(read(format!("<OFX>{}", "<A>".repeat(100_000))), "nested more than");
    assert_refused(super::read("a.ofx", OFX, json!({})), "Read it with read_statement");
}

#[test]
fn a_reference_is_never_a_word_that_points_to_the_narrative() {
    for (own, narrative, expected) in [
        ("KREF+", "177?20KREF+Run 7 MTLG:Accepted", json!("Run 7")),
        ("PREF", "/PREF/Run 7//REMI/Wages/", json!("Run 7")),
        ("MARF", "Direct debit", json!(null)),
        ("4711", "Cheque", json!("4711")),
    ] {
        let file =
            format!(":20:1\n:25:1\n:60F:C270101EUR9,\n:61:270102D9,NTRF{own}\n:86:{narrative}\n:62F:C270102EUR0,");
        assert_eq!(first(read(file))["rows"][0]["reference"], expected, "{narrative}");
    }
}

#[test]
fn a_batch_is_one_row_unless_it_is_to_be_split_and_its_parts_add_up() {
    let payment = |amount: &str| {
        format!(
            r#"<TxDtls><Amt Ccy="EUR">{amount}</Amt><RltdPties><Cdtr><Nm>To {amount}</Nm></Cdtr></RltdPties></TxDtls>"#
        )
    };
    let rows = |last: &str, split: bool| {
        let batch = edited(
            CAMT,
            "<AddtlNtryInf>",
            &format!("<NtryDtls>{}{}</NtryDtls><AddtlNtryInf>", payment("10"), payment(last)),
        );
        let statement = first(read_with(batch, json!({"split_batches": split})));
        statement["rows"].as_array().unwrap()[1..]
            .iter()
            .map(|row| format!("{} {}", row["amount"], row["name"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(rows("4.9", false), ["-14.9 null"]);
    assert_eq!(rows("4.9", true), ["-10 \"To 10\"", "-4.9 \"To 4.9\""]);
    assert_eq!(rows("4", true), ["-14.9 null"]);
}

#[test]
fn an_entry_that_is_not_booked_is_listed_as_left_out() {
    let report = project(&[("a.xml", CAMT)]).report("Files.read_statement(path='a.xml')", false, None);
    assert_eq!(
        report["steps"][0]["left_out"],
        json!([{"place": "entry 3", "text": "-5", "why": "not booked: its status is PDNG"}])
    );
}

#[test]
fn a_damaged_file_causes_no_panic_and_one_that_is_cut_loses_no_row() {
    let (mut random, project) = (fastrand::Rng::with_seed(11), project(&[("a.txt", "")]));
    let read = |text: &str| {
        project.write("data/a.txt", text);
        call(&project, "read_statement", &json!({"path": "a.txt"}))
    };
    let pieces =
        ["<", ">", "</", "&", ";", "é", "\n", ":", ":61:", "?", "/", "//", ",", "9", "-", "]]>", "<![CDATA[", " "];
    for sample in [OFX, CAMT, MT940] {
        let whole = read(sample);
        for _ in 0..300 {
            let mut text = sample.to_owned();
            let cut = read(&text[..text.floor_char_boundary(random.usize(..text.len()))]);
            assert!(cut.is_err() || cut == whole, "{cut:?}");
            for _ in 0..random.usize(1..4) {
                text.insert_str(text.floor_char_boundary(random.usize(..text.len())), random.choice(pieces).unwrap());
            }
            _ = read(&text);
        }
    }
}
