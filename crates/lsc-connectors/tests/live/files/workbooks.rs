//! Workbooks, as a spreadsheet library writes them.

use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{amounts, assert_refused, call, project, read};

fn workbook(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    sheets.into_iter().for_each(|sheet| workbook.push_worksheet(sheet));
    workbook.save_to_buffer().unwrap()
}

/// Its first heading is in B3, under a title.
fn sheet(name: &str, headings: &[&str]) -> Worksheet {
    let mut sheet = Worksheet::new();
    sheet.set_name(name).unwrap().write(0, 0, "Ledger").unwrap().write_row(2, 1, headings.iter().copied()).unwrap();
    sheet
}

fn with_sheet_xml(bytes: &[u8], change: impl Fn(String) -> String) -> Vec<u8> {
    let (mut archive, mut changed) =
        (ZipArchive::new(Cursor::new(bytes)).unwrap(), ZipWriter::new(Cursor::new(Vec::new())));
    for position in 0..archive.len() {
        let (mut part, mut xml) = (archive.by_index(position).unwrap(), String::new());
        part.read_to_string(&mut xml).unwrap();
        changed.start_file(part.enclosed_name().unwrap().display().to_string(), SimpleFileOptions::default()).unwrap();
        changed.write_all(if xml.contains("<sheetData") { change(xml) } else { xml }.as_bytes()).unwrap();
    }
    changed.finish().unwrap().into_inner()
}

#[test]
fn cells_are_read_as_excel_shows_them() {
    let mut sheet = sheet("March", &["Code", "Date", "Amount"]);
    let (padded, dated) = (Format::new().set_num_format("0000"), Format::new().set_num_format("dd/mm/yyyy"));
    let date = |text| ExcelDateTime::parse_from_str(text).unwrap();
    sheet.write_with_format(3, 1, 42, &padded).unwrap().write_with_format(3, 2, date("2027-03-01"), &dated).unwrap();
    sheet.write(4, 1, "007").unwrap().write_with_format(4, 2, date("2027-03-02T23:30:00"), &dated).unwrap();
    sheet.write(5, 1, 1200).unwrap().write(5, 2, "3 Mar 2027").unwrap().write(7, 1, 1234567890123456.0).unwrap();
    sheet.write(3, 3, 0.1 + 0.2).unwrap().write(5, 3, "(1,234.50)").unwrap().write(7, 3, 12345678901234.56).unwrap();
    sheet.write(4, 3, Formula::new("1234.56-1234.5").set_result((1234.56f64 - 1234.5).to_string())).unwrap();
    sheet.write(8, 1, "x").unwrap().write(8, 3, 0.00003937007874).unwrap().write(1_048_575, 16_383, 1).unwrap();
    let bytes = workbook([sheet]);
    let typed =
        read("a.xlsx", &bytes, json!({"columns": {"Code": "text", "Date": "date", "Amount": "number"}, "keep": ["*"]}));
    insta::assert_snapshot!(typed.unwrap().replace("},", "},\n"), @r#"
    [{"Code":"0042","Date":"2027-03-01","Amount":0.3},
    {"Code":"007","Date":"2027-03-02","Amount":0.06},
    {"Code":"1200","Date":"2027-03-03","Amount":-1234.5},
    {"Code":"1234567890123456","Date":null,"Amount":12345678901234.56},
    {"Code":"x","Date":null,"Amount":0.00003937007874},
    {"Code":null,"Date":null,"Amount":null}]
    "#);
    let as_text = read("a.xlsx", &bytes, json!({"keep": ["*"]})).unwrap();
    assert!(as_text.contains(r#""Date":"2027-03-02T23:30:00","Amount":"0.06","Column XFD":null"#), "{as_text}");
}

#[test]
fn a_formula_without_a_value_is_not_an_empty_cell() {
    let mut sheet = sheet("March", &["Name", "Amount"]);
    sheet.write(3, 1, "Acme").unwrap().write(3, 2, Formula::new("1/0").set_result("#DIV/0!")).unwrap();
    let (bytes, amounts) = (workbook([sheet]), json!({"columns": {"Amount": "number"}}));
    assert_refused(read("a.xlsx", &bytes, amounts.clone()), r#"sheet "March", row 4: "Amount" is the error #DIV/0!."#);
    assert!(read("a.xlsx", &bytes, json!({"columns": {"Name": "text"}})).is_ok());
    let unsaved = with_sheet_xml(&bytes, |xml| xml.replace(" t=\"e\"", "").replace("<v>#DIV/0!</v>", "<v/>"));
    assert_refused(read("a.xlsx", unsaved, amounts), "a formula with no saved result");
}

/// A column `Amount` of numbers in these formats, beside a column of names.
fn formatted(cells: &[(f64, &str)]) -> Vec<u8> {
    let mut sheet = sheet("March", &["Name", "Amount"]);
    for (row, (number, format)) in (3..).zip(cells) {
        sheet.write(row, 1, "Acme").unwrap();
        sheet.write_with_format(row, 2, *number, &Format::new().set_num_format(*format)).unwrap();
    }
    workbook([sheet])
}

fn amounts_as(kind: &str, bytes: &[u8], negative: Option<&str>) -> Result<String, String> {
    let rows = read("a.xlsx", bytes, json!({"columns": {"Amount": kind}, "negative": negative}))?;
    Ok(amounts(&rows).join(" | "))
}

#[test]
fn a_side_in_a_format_counts() {
    let unsigned = formatted(&[(70.0, r##"#,##0.00 "Dr""##), (25.0, r#"""0.00\ \C\r"#)]);
    assert_refused(amounts_as("number", &unsigned, None), "marked as a debit");
    assert_eq!(amounts_as("number", &unsigned, Some("credit")).unwrap(), "70 | -25");
    assert_eq!(amounts_as("text", &unsigned, None).unwrap(), "70 DR | 25 CR");

    let both = r#"0.00" Dr";0.00" Cr""#;
    let signed = formatted(&[(70.0, both), (-25.0, both)]);
    assert_eq!(amounts_as("number", &signed, None).unwrap(), "70 | -25");
    assert_eq!(amounts_as("number", &signed, Some("debit")).unwrap(), "-70 | 25");
    assert_eq!(amounts_as("number", &formatted(&[(70.0, "0.00"), (25.0, r"\-0.00")]), None).unwrap(), "70 | -25");
}

#[test]
fn a_number_has_the_meaning_of_the_section_that_shows_it() {
    let read = |format, negative| amounts_as("number", &formatted(&[(70.0, format), (-25.0, format)]), negative);
    for swapped in ["-0.00;0.00", "(#,##0.00);#,##0.00"] {
        assert_eq!(read(swapped, None).unwrap(), "70 | -25");
    }
    assert_eq!(read(r"\-0.00", None).unwrap(), "-70 | 25");
    for sides in [r#"[<0]0.00" Cr";0.00" Dr""#, r#"[>=0]0.00" Dr";[Red]0.00" Cr";@"#] {
        assert_eq!(read(sides, Some("debit")).unwrap(), "-70 | 25");
        assert_eq!(read(sides, Some("credit")).unwrap(), "70 | -25");
    }
    let postal = r"[<=99999]00000;00000\-0000";
    let codes = formatted(&[(501.0, postal), (5011234.0, postal), (309876.0, "##-##-##")]);
    assert_eq!(amounts_as("text", &codes, None).unwrap(), "00501 | 00501-1234 | 30-98-76");
}

#[test]
fn a_shared_sign_or_an_unknown_word_hides_no_difference() {
    let pair = |one, other| formatted(&[(70.0, one), (25.0, other)]);
    for (one, other, text) in [
        ("[$$-409]0.00", "[$$-C09]0.00", "$ (locale 409) 70 | $ (locale C09) 25"),
        ("0.00 [$kr.-406]", "0.00 [$kr-414]", "kr (locale 406) 70 | kr (locale 414) 25"),
        (r#"0.00" Uit""#, r#"0.00" In""#, "Uit 70 | In 25"),
    ] {
        assert_refused(amounts_as("number", &pair(one, other), None), "but earlier amounts are in");
        assert_eq!(amounts_as("text", &pair(one, other), None).unwrap(), text);
        assert_eq!(amounts_as("number", &pair(one, one), None).unwrap(), "70 | 25");
    }
    assert_eq!(amounts_as("number", &pair("0.00 [$€-407]", "0.00 [$€-40C]"), None).unwrap(), "70 | 25");
}

#[test]
fn two_currencies_in_formats_are_not_added() {
    let accounting = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
    let dollars = formatted(&[(70.0, accounting), (-25.0, "[$$-409]#,##0.00"), (3.0, "0.00")]);
    assert_eq!(amounts_as("text", &dollars, None).unwrap(), "70 | -25 | 3");
    for (other, text) in [(r"#,##0.00\ [$€-407]", "$70 | €25"), (r#""CHF" 0"#, "$70 | CHF 25"), ("£0.00", "$70 | £25")]
    {
        let mixed = formatted(&[(70.0, accounting), (25.0, other)]);
        assert_refused(amounts_as("number", &mixed, None), "but earlier amounts are in $");
        assert_eq!(amounts_as("text", &mixed, None).unwrap(), text);
    }
}

#[test]
fn a_code_is_read_as_its_format_shows_it() {
    let codes =
        [(90128.0, "00-00-00"), (7.0, r#""INV-"0000"#), (1234567890.0, r"000\.000\.000\-00"), (4321.0, r"#\ ##0")];
    assert_eq!(amounts_as("text", &formatted(&codes), None).unwrap(), "09-01-28 | INV-0007 | 012.345.678-90 | 4321");
    assert_eq!(amounts_as("number", &formatted(&codes[..2]), None).unwrap(), "90128 | 7");
}

#[test]
fn no_digit_comes_from_binary_storage() {
    let floats =
        [80.3 - 80.1, 12345678.91 - 12345678.81, 0.1 + 0.2 - 0.3, 8.1234 - 8.1, 1e-10, 1.0 / 3.0, 4.10098765432109e18];
    assert_eq!(
        amounts_as("text", &formatted(&floats.map(|float| (float, "General"))), None).unwrap(),
        "0.2 | 0.1 | 0 | 0.0234 | 0.0000000001 | 0.333333333333333 | 4100987654321090000"
    );
    let too_long = formatted(&[(4_100_987_654_321_098_765_u64 as f64, "0")]);
    assert_refused(amounts_as("text", &too_long, None), "more digits than a workbook keeps");
}

/// A column `Amount` of formulas with their saved results, each beside a name and a reference.
fn with_formulas(rows: &[(&str, &str, &str, &str)]) -> Vec<u8> {
    let mut sheet = sheet("March", &["Name", "Ref", "Amount"]);
    for (row, (name, reference, formula, result)) in (3..).zip(rows) {
        sheet.write_row(row, 1, [*name, *reference]).unwrap();
        sheet.write(row, 3, Formula::new(formula).set_result(*result)).unwrap();
    }
    workbook([sheet])
}

#[test]
fn a_zero_that_was_never_calculated_is_no_amount() {
    let placeholders = with_formulas(&[("a", "R1", "2*3", "0"), ("b", "R2", "2*4", "0")]);
    assert_refused(amounts_as("number", &placeholders, None), "a formula with no saved result");
    let calculated = with_formulas(&[("a", "R1", "2*0", "0"), ("b", "R2", "2*4", "8")]);
    assert_eq!(amounts_as("number", &calculated, None).unwrap(), "0 | 8");
}

#[test]
fn a_formula_that_adds_up_its_column_is_no_record() {
    let ending = |reference, formula| {
        let rows = [("a", "R1", "SUM(E4:G4)", "6"), ("b", "R2", "D4+E5", "8"), ("Movement", reference, formula, "99")];
        amounts_as("number", &with_formulas(&rows), None)
    };
    for formula in ["SUM(D4:D5)", "SUBTOTAL(9,$D$4:$D$5)", "ROUND(SUM(D4:D5),2)", "SUBTOTAL(109,Bills[Amount])"] {
        assert_eq!(ending("", formula).unwrap(), "6 | 8", "{formula}");
        assert_refused(ending("R3", formula), r#""Movement" is a formula that adds up its column"#);
    }
    assert_refused(ending("", "D4+D5"), r#""Movement" is a formula that adds up its column"#);
    for formula in ["SUM(Other!D4:D5)", "D5*1.2", "SUM($E$4:E6)", "D5+1"] {
        assert_eq!(ending("R3", formula).unwrap(), "6 | 8 | 99", "{formula}");
    }
}

#[test]
fn a_merged_heading_names_the_column_that_has_values() {
    let with_values = |columns: &[u16]| {
        let mut sheet = sheet("March", &["Name"]);
        sheet.merge_range(2, 2, 2, 3, "Amount", &Format::new()).unwrap();
        for (row, column) in (3..).zip(columns) {
            sheet.write(row, 1, "Acme").unwrap().write(row, *column, row).unwrap();
        }
        workbook([sheet])
    };
    assert_eq!(amounts_as("number", &with_values(&[3, 3]), None).unwrap(), "3 | 4");
    assert_eq!(amounts_as("number", &with_values(&[2, 2]), None).unwrap(), "3 | 4");
    assert_refused(amounts_as("number", &with_values(&[2, 3]), None), "is merged over columns C to D");
    let by_letter = read("a.xlsx", with_values(&[2, 3]), json!({"columns": {"Name": "text", "Column C": "number"}}));
    assert_eq!(by_letter.unwrap(), r#"[{"Name":"Acme","Column C":3},{"Name":"Acme","Column C":null}]"#);
}

#[test]
fn a_name_merged_down_is_in_each_row_and_an_amount_in_one() {
    let (mut sheet, plain) = (sheet("March", &["Name", "Ref", "Amount"]), Format::new());
    sheet.merge_range(3, 1, 5, 1, "Acme", &plain).unwrap().write_column(3, 2, ["R1", "R2", "R3"]).unwrap();
    sheet.merge_range(3, 3, 4, 3, "", &plain).unwrap().write(3, 3, 7.5).unwrap().write(5, 3, 2).unwrap();
    assert_eq!(
        read("a.xlsx", workbook([sheet]), json!({"columns": {"Name": "text", "Amount": "number"}})).unwrap(),
        r#"[{"Name":"Acme","Amount":7.5},{"Name":"Acme","Amount":null},{"Name":"Acme","Amount":2}]"#
    );
}

#[test]
fn a_sheet_is_chosen_only_when_no_other_could_be_meant() {
    let filled = |name, heading| {
        let mut sheet = sheet(name, &[heading, "Memo"]);
        sheet.write_row(3, 1, [name, "x"]).unwrap().set_hidden(name == "Old");
        sheet
    };
    let bytes = workbook([filled("Notes", "Note"), filled("Old", "Name"), filled("March", "Name"), Worksheet::new()]);
    let read = |arguments| read("a.xlsx", &bytes, arguments);
    assert_eq!(read(json!({"columns": {"Name": "text"}})).unwrap(), r#"[{"Name":"March"}]"#);
    assert_eq!(read(json!({"columns": {"Name": "text"}, "sheet": "old"})).unwrap(), r#"[{"Name":"Old"}]"#);
    for arguments in [json!({}), json!({"columns": {"Memo": "text"}})] {
        assert_refused(read(arguments), r#"Pass sheet= with the one to read: "Notes", "March"."#);
    }
    assert_refused(read(json!({"columns": {"Name": "text", "Due": "date"}})), r#"There is no column "Due""#);
    let mut notes = Worksheet::new();
    notes.write_column(0, 0, ["Exported in March", "By the controller"]).unwrap();
    assert!(super::read("a.xlsx", workbook([notes, filled("March", "Name")]), json!({})).unwrap().contains("March"));
    assert_refused(read(json!({"sheet": "April"})), r#"There is no sheet "April", only "Notes", "March", "Sheet4"."#);
    let sheets = call(&project(&[("a.xlsx", &bytes)]), "list_sheets", &json!({"path": "a.xlsx"}));
    assert_eq!(sheets.unwrap(), r#"["Notes","March","Sheet4"]"#);
}

#[test]
fn an_archive_is_held_to_its_stated_size_and_that_to_a_limit() {
    let bytes = workbook([sheet("March", &["Name", "Amount"])]);
    let stating = |size: u32| {
        let mut bytes = bytes.clone();
        let entry = bytes.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        read("a.xlsx", bytes, json!({}))
    };
    assert_refused(stating(1 << 30), "Unpacked, it is over 400 MB");
    assert_refused(stating(10), "It is damaged");
    assert_refused(read("a.xlsx", &bytes[..bytes.len() / 2], json!({})), "It is damaged");
}
