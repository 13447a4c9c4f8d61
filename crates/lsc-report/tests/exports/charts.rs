//! A sheet's chart in the page. `workbooks.rs` has the native one.

use crate::returning;

fn picture(rows: &str, chart: &str) -> String {
    let page =
        returning("", &format!("workbook(sheet('A', {rows}, title='Sales <2027>', chart={chart}))")).text("a.html");
    assert!(page.contains("<h2>Sales &lt;2027&gt;</h2>"), "{page}");
    page.split_once("<figure>").and_then(|(_, rest)| rest.split_once("</figure>")).map_or("", |(svg, _)| svg).to_owned()
}

#[test]
fn bars_and_lines_share_a_scale_from_zero() {
    let rows = "[{'Month': 'Jan', 'In': money(300, 'EUR'), 'Out': money(-100, 'EUR')}, {'Month': '<b>', 'In': None, 'Out': 0}, \
        {'Month': 'Mar', 'In': money(150, 'EUR'), 'Out': money(-50, 'EUR')}]";
    insta::assert_snapshot!("bar", picture(rows, "'bar'"));
    insta::assert_snapshot!("line", picture(rows, "{'type': 'line', 'values': 'In', 'title': 'R&D'}"));
}

#[test]
fn a_pie_names_its_shares_and_joins_its_smallest_slices() {
    let pie = picture("[{'Cost': n, 'Name': f'N{n}'} for n in range(11)]", "{'type': 'pie', 'labels': 'Name'}");
    assert!(pie.contains("N10: 10 (18.2%)") && pie.contains("3 others: 6 (10.9%)"), "{pie}");
    assert_eq!(pie.matches("<path").count(), 8);
    assert!(picture("[{'Name': 'All', 'Cost': 5}]", "'pie'").contains("<circle"));
}

#[test]
fn no_rows_have_no_chart_and_extreme_ones_have_a_sound_one() {
    assert_eq!(picture("[]", "'bar'"), "");
    for amounts in ["[0]", "[7e28, -7e28]", "[1e-28]", "range(1000)"] {
        for kind in ["bar", "line"] {
            let svg = picture(&format!("[{{'Name': 'a', 'Cost': n}} for n in {amounts}]"), &format!("'{kind}'"));
            assert!(svg.ends_with("</svg>") && !svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        }
    }
}
