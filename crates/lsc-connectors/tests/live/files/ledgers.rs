//! A ledger, however it is dressed, is read as its own amounts or is refused.

use fastrand::Rng;
use lsc_vm::{Amount, AmountNotation};
use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use super::{amounts, call, project};

const PAYEES: [&str; 7] =
    ["Oak Ltd", "Ash & Co", "Elm Works", "Fir Café", "Yew Freight", "Total Energies", "New Balance"];
const LABELS: [&str; 9] =
    ["Total", "TOTAL:", "Sum", "Gesamtsumme", "Yhteensä", "Итого", "合計", "Net movement", "Razem"];
const MARCH: [&str; 5] = ["Mar", "März", "mars", "marzo", "MRT"];
const CURRENCIES: [(&str, &str); 5] = [("", ""), ("$", ""), ("", " kr."), ("CHF ", ""), ("", " €")];

struct Ledger {
    /// The headings are among them.
    rows: Vec<Vec<String>>,
    cents: Vec<i64>,
    arguments: Value,
}

/// How one export spells its values.
struct Style {
    /// Which of date, payee, reference and amount it has.
    columns: &'static [usize],
    has_decimal_comma: bool,
    currency: (&'static str, &'static str),
    negatives: usize,
    dates: usize,
    march: &'static str,
}

impl Style {
    fn amount(&self, cents: i64) -> String {
        let (group, mark) = if self.has_decimal_comma { (".", ",") } else { (",", ".") };
        let (whole, fraction) = (cents.abs() / 100, cents.abs() % 100);
        let whole =
            if whole < 1_000 { whole.to_string() } else { format!("{}{group}{:03}", whole / 1_000, whole % 1_000) };
        let fraction = if fraction == 0 && self.negatives == 0 { "-".into() } else { format!("{fraction:02}") };
        let text = format!("{}{whole}{mark}{fraction}{}", self.currency.0, self.currency.1);
        match (self.negatives, cents < 0) {
            (0, true) => format!("-{text}"),
            (1, true) => format!("({text})"),
            (2, true) => format!("{text}-"),
            (3, is_debit) => format!("{text} {}", if is_debit { "DR" } else { "CR" }),
            _ => text,
        }
    }

    fn date(&self, day: usize) -> String {
        match self.dates {
            0 => format!("2027-03-{day:02}"),
            1 => format!("{day:02}.03.2027"),
            2 => format!("{day:02}{}2027", self.march),
            _ => format!("{day}. {} 2027", self.march),
        }
    }

    fn row(&self, cells: [&str; 4]) -> Vec<String> {
        self.columns.iter().map(|column| cells[*column].into()).collect()
    }
}

/// A plain ledger has dates, and totals that add up and have none. Others have fewer columns, dated totals, balances,
/// gaps, and payments to a company called Total.
fn ledger(random: &mut Rng, is_plain: bool) -> Ledger {
    let layouts: [&[usize]; 5] = [&[0, 1, 2, 3], &[0, 1, 3], &[3, 1, 0], &[1, 2, 3], &[1, 3]];
    let style = Style {
        columns: layouts[random.usize(..if is_plain { 3 } else { 5 })],
        has_decimal_comma: random.bool(),
        currency: random.choice(CURRENCIES).unwrap(),
        negatives: random.usize(..4),
        dates: random.usize(..4),
        march: random.choice(MARCH).unwrap(),
    };
    let mut sometimes = |one_in| !is_plain && random.usize(..one_in) == 0;
    let (has_dated_totals, has_balance, has_gaps, skips_totals) =
        (sometimes(4), sometimes(5), sometimes(3), sometimes(2));
    let (has_subtotals, has_headings, has_empty_lines) = (random.bool(), random.bool(), random.bool());
    let label = random.choice(LABELS).unwrap();
    let total_date = if has_dated_totals { style.date(31) } else { String::new() };

    let mut rows = vec![vec!["Account statement".into()]; random.usize(..3)];
    rows.push(style.row(["Date", "Payee", "Ref", "Amount"]));
    let mut cents: Vec<i64> = Vec::new();
    let groups = random.usize(1..5);
    for (group, name) in PAYEES.into_iter().enumerate().take(groups) {
        let start = cents.len();
        rows.extend(has_headings.then(|| vec![name.into()]));
        // One record and its total cannot be told from two equal payments, and the total of two is asked about.
        let fewest = if group == 0 && is_plain { 3 } else { 1 + usize::from(group == 0 && groups < 3) };
        for _ in 0..random.usize(fewest..7) {
            let amount =
                (random.i64(1..9_000) * 100 + random.i64(-30..100).max(0)) * if random.bool() { 1 } else { -1 };
            let payee = match random.usize(..8) {
                0 if !is_plain && cents.len() > start && style.columns.contains(&0) => "TOTAL",
                1 => random.choice(PAYEES).unwrap(),
                _ => name,
            };
            let reference = if has_gaps && random.bool() { String::new() } else { format!("B-{}", cents.len()) };
            cents.push(amount);
            rows.push(style.row([&style.date(cents.len()), payee, &reference, &style.amount(amount)]));
        }
        if has_subtotals {
            let label = [label.into(), format!("{name} {label}"), format!("{label} {name}")];
            let sum = style.amount(cents[start..].iter().sum());
            rows.push(style.row([&total_date, &label[style.negatives % 3], "", &sum]));
        }
        rows.extend(has_empty_lines.then(Vec::new));
    }
    let sum: i64 = cents.iter().sum();
    rows.extend(random.bool().then(|| style.row([&total_date, label, "", &style.amount(sum)])));
    if has_balance && style.columns.contains(&0) {
        rows.push(style.row(["", "Kontostand", "", &style.amount(sum + 123_456)]));
    }
    if random.bool() {
        rows.extend([vec![], vec!["These figures are not a statement of account".into()]]);
    }

    let arguments = json!({
        "date_order": "dmy",
        "decimal": if style.has_decimal_comma { "," } else { "." },
        "negative": (style.negatives == 3).then_some("debit"),
        "notes": has_headings.then_some("skip"),
        "totals": skips_totals.then_some("skip"),
    });
    Ledger { rows, cents, arguments }
}

impl Ledger {
    fn csv(&self) -> Vec<u8> {
        self.rows.iter().flat_map(|row| (row.join(";") + "\r\n").into_bytes()).collect()
    }

    fn xlsx(&self) -> Vec<u8> {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write_row_matrix(0, 0, &self.rows).unwrap();
        workbook.save_to_buffer().unwrap()
    }

    /// From numbers, or from the texts that the file has.
    fn cents_in(&self, rows: &str, is_text: bool) -> Vec<i64> {
        let has_comma = is_text && self.arguments["decimal"] == ",";
        let cents = |text: &String| {
            let amount = Amount::read(text, if has_comma { AmountNotation::Comma } else { AmountNotation::Point })?;
            let cents = amount.number.times(100.into()).unwrap().to_clamped_whole()?;
            Some(if text.ends_with("DR") { -cents } else { cents })
        };
        amounts(rows).iter().filter_map(cents).collect()
    }
}

/// How many of the ledgers were refused.
fn read_ledgers(count: u64, is_plain: bool) -> u64 {
    let project = project(&[("a.csv", "")]);
    let mut refused = 0;
    for seed in 0..count {
        let mut random = Rng::with_seed(seed);
        let ledger = ledger(&mut random, is_plain);
        let (path, bytes) = if seed % 16 == 0 { ("a.xlsx", ledger.xlsx()) } else { ("a.csv", ledger.csv()) };
        project.write(&format!("data/{path}"), bytes);
        let (mut arguments, is_text) = (ledger.arguments.clone(), random.usize(..3) == 0);
        arguments["path"] = path.into();
        arguments["columns"] = if is_text { json!({}) } else { json!({"Amount": "number"}) };
        let shown = || format!("seed {seed}, {arguments}\n{}", String::from_utf8_lossy(&ledger.csv()));
        match call(&project, "read_rows", &arguments) {
            Ok(rows) => assert_eq!(ledger.cents_in(&rows, is_text), ledger.cents, "{}", shown()),
            Err(error) => {
                assert!(!is_plain, "{error}\n{}", shown());
                refused += 1;
            }
        }
    }
    refused
}

#[test]
fn a_plainly_dressed_ledger_is_read() {
    assert_eq!(read_ledgers(300, true), 0);
}

#[test]
fn any_other_is_read_or_refused_and_never_misread() {
    let refused = read_ledgers(600, false);
    assert!((100..400).contains(&refused), "{refused}");
}

#[test]
fn chance_does_not_stop_a_long_ledger() {
    let (mut random, mut file) = (Rng::with_seed(1), "Date,Text,Amount\n".to_owned());
    for section in 0..4_000 {
        // After the first sections, amounts are so few that many records are the sum of those above them.
        let most = if section < 1_500 { 1_000_000_000 } else { 9 };
        let amounts = [(); 4].map(|()| random.u64(1..most));
        file.extend((0..).zip(amounts).map(|(line, amount)| format!("2027-03-01,Item {section}-{line},{amount}\n")));
        file += &format!(",Yhteensä,{}\n", amounts.iter().sum::<u64>());
    }
    let rows = super::read("a.csv", file, json!({"columns": {"Amount": "number"}}));
    assert_eq!(rows.map(|rows| amounts(&rows).len()), Ok(16_000));
}
