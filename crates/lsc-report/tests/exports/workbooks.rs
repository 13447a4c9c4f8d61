use std::fs;
use std::io::Cursor;
use std::process::Command;

use calamine::{Data, Reader, Xlsx};

use crate::{Returned, returning};

const LEDGER: &str = r#"workbook(sheet("Ledger", [
        {"Ref": "00123", "Due": "2027-03-31", "At": "2027-03-31T18:30:00+02:00", "Owed": money(1200.5, "EUR"), "Share": 1 / 3, "Units": 1500, "State": "Late"},
        {"Ref": "=1+1", "Due": "soon", "At": "2027-04-01", "Owed": money(-0.2, "EUR"), "Share": None, "Units": 2, "State": "LATE"},
        {"Ref": 7, "Due": "1899-12-31", "Owed": money(0.1, "EUR"), "Share": 0.125, "Units": 4, "State": "Paid"},
    ],
    formats={"Ref": "text", "Due": "date", "At": "datetime", "Share": "percent", "Units": "integer"},
    totals={"Owed": "sum", "Share": "max", "Units": "average", "State": "count"},
    widths={"State": 30},
    highlight=[
        {"column": "Owed", "op": "between", "value": 1000, "value2": 2000, "style": "red"},
        {"column": "Due", "op": "<", "value": "2027-04-01", "style": "amber"},
        {"column": "State", "op": "==", "value": "late", "style": "green"},
    ]))"#;

fn open(result: &Returned) -> Xlsx<Cursor<Vec<u8>>> {
    Xlsx::new(Cursor::new(result.export("r.xlsx").unwrap())).unwrap()
}

/// Text is in quotes, and a date is in angle brackets.
fn cells(result: &Returned) -> Vec<String> {
    let shown = |cell: &Data| match cell {
        Data::String(text) => format!("{text:?}"),
        Data::DateTime(moment) => format!("<{:?}>", moment.to_ymd_hms_milli()).replace(' ', ""),
        other => other.to_string(),
    };
    let range = open(result).worksheet_range_at(0).unwrap().unwrap();
    range.rows().map(|row| row.iter().map(shown).collect::<Vec<_>>().join("|")).collect()
}

fn formulas(result: &Returned, sheet: &str) -> Vec<String> {
    open(result).worksheet_formula(sheet).unwrap().used_cells().map(|(_, _, formula)| formula.clone()).collect()
}

fn part(result: &Returned, name: &str) -> String {
    let mut archive = zip::ZipArchive::new(Cursor::new(result.export("r.xlsx").unwrap())).unwrap();
    std::io::read_to_string(archive.by_name(name).unwrap()).unwrap()
}

#[test]
fn cells_have_their_types_and_totals_their_exact_values() {
    let result = returning("", LEDGER);
    assert_eq!(
        cells(&result),
        [
            r#""Ref"|"Due"|"At"|"Owed"|"Share"|"Units"|"State""#,
            r#""00123"|<(2027,3,31,0,0,0,0)>|<(2027,3,31,18,30,0,0)>|1200.5|0.3333333333333333|1500|"Late""#,
            r#""=1+1"|"soon"|<(2027,4,1,0,0,0,0)>|-0.2||2|"LATE""#,
            r#""7"|"1899-12-31"||0.1|0.125|4|"Paid""#,
            r#""Total"|||1200.4|0.3333333333333333|502|3"#,
        ]
    );
    assert_eq!(
        formulas(&result, "Ledger"),
        ["SUBTOTAL(109,D2:D4)", "SUBTOTAL(104,E2:E4)", "SUBTOTAL(101,F2:F4)", "SUBTOTAL(103,G2:G4)"]
    );
}

#[test]
fn the_heading_is_frozen_and_the_filter_and_live_rules_stop_above_the_totals() {
    let result = returning("", LEDGER);
    let sheet = part(&result, "xl/worksheets/sheet1.xml");
    for wanted in [
        r#"<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>"#,
        r#"<autoFilter ref="A1:G4"/>"#,
        r#"<col min="7" max="7" width="30.7"#,
        r#"<conditionalFormatting sqref="D2:D4">"#,
        "<formula>AND(ISNUMBER(D2),D2&gt;=1000,D2&lt;=2000)</formula>",
        "<formula>AND(ISNUMBER(B2),INT(B2)&lt;46478)</formula>",
    ] {
        assert!(sheet.contains(wanted), "{wanted} is not in {sheet}");
    }
    let style = |cell: &str| sheet.split_once(&format!("<c r=\"{cell}\" s=\"")).unwrap().1.split('"').next();
    assert!(style("G2") == style("G3") && style("G2") != style("G4"), "text is matched in any letter case");
    assert_ne!(style("B3"), style("B4"), "a date that is too old for Excel is still highlighted");
    assert!(part(&result, "xl/styles.xml").contains("&quot;€&quot;#,##0.00"));
}

#[test]
fn a_plain_list_keeps_every_value_as_it_is() {
    let rows =
        r#"[{"a": "=SUM(A1)", "b": True, "c": [1, {"x": None}]}, {"d": "2027-01-01", "a": " _x0041_ <r>é</r>"}]"#;
    let result = returning("", rows);
    assert_eq!(
        cells(&result),
        [r#""a"|"b"|"c"|"d""#, r#""=SUM(A1)"|true|"[1,{\"x\":null}]"|"#, r#"" _x0041_ <r>é</r>"|||"2027-01-01""#]
    );
    assert!(formulas(&result, "Result").is_empty());
}

#[test]
fn a_fraction_is_a_number_and_only_a_long_whole_number_is_text() {
    let sheet = r#"workbook(sheet("S", [
        {"id": 1234567890123456, "share": 100 / 3, "m": money(200 / 3)},
        {"id": -123456789012345, "share": 200 / 3, "m": money(1)},
    ], totals={"id": "max", "share": "sum"}))"#;
    let result = returning("", sheet);
    assert_eq!(
        cells(&result)[1..],
        [
            r#""1234567890123456"|33.333333333333336|66.66666666666667"#,
            "-123456789012345|66.66666666666667|1",
            r#""1234567890123456"|100|"Total""#,
        ]
    );
    assert_eq!(formulas(&result, "S").len(), 1, "a column with a number as text gets no formula");
}

#[test]
fn sheet_names_are_made_legal_and_unique() {
    let names = r#"["A/R [old]: *?", "", "history", "'Q1'", "q1", repeated("x", 40), repeated("X", 35), repeated("😀", 20), "a\nb", "Q1 (2)"]"#;
    let result = returning("", &format!("{{name: [{{'n': 1}}] for name in {names}}}"));
    let (long, longer, faces) = ("x".repeat(31), "X".repeat(27) + " (2)", "😀".repeat(15));
    assert_eq!(
        open(&result).sheet_names(),
        ["A-R (old)- --", "Sheet", "history (2)", "Q1", "q1 (2)", &long, &longer, &faces, "a b", "Q1 (2) (2)"]
    );
}

#[test]
fn a_result_with_no_rows_is_still_a_workbook() {
    assert_eq!(cells(&returning("", "[]")), [""; 0]);
    assert_eq!(cells(&returning("excel", "{}")), [""; 0]);
    assert_eq!(cells(&returning("", r#"workbook(sheet("S", [], columns=["a"], totals={"a": "sum"}))"#)), ["\"a\""]);
}

#[test]
fn what_excel_cannot_hold_is_an_error_that_says_where() {
    assert_eq!(cells(&returning("", r#"[{"a": repeated("é", 32767)}]"#))[1].chars().count(), 32_769);
    assert_eq!(
        returning("", r#"{"Notes": [{"id": 1}, {"id": 2, "memo": repeated("😀", 16384)}]}"#).refusal("r.xlsx"),
        "cell B3 of the sheet \"Notes\", in the column \"memo\", has 32,768 characters, and Excel holds at most 32,767"
    );
    assert_eq!(
        returning("", "[{str(n): n for n in range(16385)}]").refusal("r.xlsx"),
        "the sheet \"Result\" has 16,385 columns, and Excel holds at most 16,384"
    );
}

#[test]
#[ignore = "needs .ci/services"]
fn libreoffice_shows_the_formats_and_works_out_the_same_totals() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("r.xlsx"), returning("", LEDGER).export("r.xlsx").unwrap()).unwrap();
    let always_recalculate = r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry">
        <item oor:path="/org.openoffice.Office.Calc/Formula/Load"><prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
        </oor:items>"#;
    fs::create_dir_all(folder.path().join("profile/user")).unwrap();
    fs::write(folder.path().join("profile/user/registrymodifications.xcu"), always_recalculate).unwrap();
    let mut office = Command::new("soffice");
    office
        .arg(format!("-env:UserInstallation=file://{}", folder.path().join("profile").display()))
        .env("LC_ALL", "C.UTF-8");
    office.args(["--headless", "--convert-to", "csv:Text - txt - csv (StarCalc):124,34,76", "r.xlsx"]);
    assert!(office.current_dir(&folder).output().unwrap().status.success());
    assert_eq!(
        fs::read_to_string(folder.path().join("r.csv")).unwrap().lines().skip(1).collect::<Vec<_>>(),
        [
            "00123|2027-03-31|2027-03-31 18:30:00|€1,200.50|33.3%|1,500|Late",
            "=1+1|soon|2027-04-01 00:00:00|-€0.20||2|LATE",
            "7|1899-12-31||€0.10|12.5%|4|Paid",
            "Total|||€1,200.40|33.3%|502|3",
        ]
    );
}

#[test]
fn a_title_moves_the_table_down_with_its_totals_its_rules_and_its_chart() {
    let result = returning(
        "",
        r#"workbook(sheet("Q1/Q2", [{"Month": "Jan", "Sales": 3}, {"Month": "Feb", "Sales": 4}], totals={"Sales": "sum"},
            highlight=[{"column": "Sales", "op": ">", "value": 3, "style": "red"}],
            title="=Sales", chart={"type": "line", "title": "Up!A1"}))"#,
    );
    assert_eq!(cells(&result), [r#""=Sales"|"#, "|", r#""Month"|"Sales""#, r#""Jan"|3"#, r#""Feb"|4"#, r#""Total"|7"#]);
    let (sheet, chart) = (part(&result, "xl/worksheets/sheet1.xml"), part(&result, "xl/charts/chart1.xml"));
    for wanted in ["SUBTOTAL(109,B4:B5)", r#"topLeftCell="A4""#, r#"<autoFilter ref="A3:B5"/>"#, "B4&gt;3"] {
        assert!(sheet.contains(wanted), "{wanted}\n{sheet}");
    }
    for wanted in ["<c:lineChart>", "!$A$4:$A$5<", "!$B$4:$B$5<", "!$B$3<", "<a:t> Up!A1 </a:t>"] {
        assert!(chart.contains(wanted), "{wanted}\n{chart}");
    }
}

#[test]
fn the_scale_of_a_chart_has_the_format_of_its_column() {
    let result = returning(
        "",
        "workbook(sheet('A', [{'Year': 2027, 'Margin': 0.3}], formats={'Margin': 'percent'}, chart='bar'))",
    );
    let chart = part(&result, "xl/charts/chart1.xml");
    assert!(chart.contains(r#"<c:numFmt formatCode="0.0%" sourceLinked="0"/>"#), "{chart}");
}
