//! What a yes would send. Each case is the rest of a script after its approval, and the plan in short.

#![allow(clippy::unwrap_used, reason = "test helpers")]

mod support;

use lsc_vm::{Check, Limits, Plan, Run, Settings};
use support::{Nobody, drive, settings, start};

const START: &str = "class Note(Shape):\n    kind: Enum['a', 'b']\ndef run():
    rows = approve([{'id': 'x', 'amount': 5}, {'id': 'y', 'amount': 7.5}], 'Post?')
";

fn waiting(rest: &str, settings: Settings) -> Run {
    let body: String = rest.lines().map(|line| format!("    {line}\n")).collect();
    let source = format!("{START}{}", body.replace("post(", "QBO.create_invoice(invoice="));
    let mut run = start(&source, settings);
    drive(&mut run, &mut Nobody);
    run
}

/// The host refuses each write whose arguments hold `refused`.
fn plan_of(run: &Run, edits: &[(String, String)], refused: &str) -> Plan {
    let mut planner = run.planner(edits).unwrap().unwrap();
    while let Some(write) = planner.next_write() {
        assert!(write.dry_run);
        let is_refused = write.call.arguments.as_str().contains(refused);
        planner.checked(if is_refused { Check::Refused("the period is closed".into()) } else { Check::Passed });
    }
    planner.finish()
}

/// Each write's `id`, with `!` if it would be refused. Then `…` if there may be more, and `fails` if the run would.
fn short(plan: &Plan) -> String {
    let id = |write: &lsc_vm::Write| {
        let arguments = write.arguments.to_data().unwrap();
        let id = arguments.get("invoice").unwrap().get("id").unwrap().as_text().unwrap();
        format!("{id}{}", if write.refused.is_some() { "!" } else { "" })
    };
    let ending = [(!plan.complete).then_some("…"), plan.error.as_ref().map(|_| "fails")].into_iter().flatten();
    plan.writes.iter().map(id).chain(ending.map(String::from)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_plan_has_the_writes_that_no_reply_decides() {
    let each = |body: &str| format!("for row in rows:\n    {}", body.replace('\n', "\n    "));
    let cases = [
        ("return rows".into(), ""),
        (each("post(row)"), "x y"),
        (each("made = post(row)\nrow['state'] = 'listed' if made is None else made.Id"), "x y"),
        (each("try:\n    post({'id': row.id})\nexcept ConnectorError as e:\n    row['why'] = e\n    continue"), "x y"),
        (each("try:\n    post({'id': ''.join([c for c in row.id])})\nexcept ConnectorError:\n    break"), "x y"),
        (each("try:\n    post(row)\nexcept ConnectorError:\n    post({'id': 'undo'})"), "x y …"),
        (each("made = post(row)\npost({'id': made.Id})"), "x y …"),
        (each("made = post(row)\nif not made.Id:\n    break"), "x …"),
        (each("made = post(row)\nassert made.Id, f'no id in {made}'"), "x y"),
        (each("made = post(row)\nrows[1]['id'] = made.Id"), "x …"),
        (each("post(row)\nrequest_confirm('Next?')"), "x"),
        (each("seen = QBO.get_invoice(id=row.id)\nlog('seen', seen=seen)\npost(row)"), "x y"),
        (each("seen = QBO.get_invoice(id=row.id)\nif seen.Balance:\n    post(row)"), "…"),
        (each("note = ask(Note, 'Which?')\npost({'id': note.kind})"), "…"),
        (each("id = validate_in(row.id, ['x'])\npost({'id': id})"), "x fails"),
        ("more = approve([])\npost(rows[0])".into(), "x"),
        ("more = approve(rows)\npost(more[0])".into(), ""),
        ("seen = QBO.list_customers()\nmore = approve(seen)\npost(rows[0])".into(), "…"),
        ("seen = QBO.list_customers()\nrows[seen.n]['id'] = 'z'\npost(rows[0])".into(), "…"),
        (
            "n = 0\nseen = QBO.list_customers()\nfor one in seen:\n    n += 1\npost(rows[0])\npost({'id': n})".into(),
            "x …",
        ),
        ("post(rows[0])\nfor i in range(9999):\n    n = i\npost(rows[1])".into(), "x …"),
        ("post(rows[0])\nfor i in range(9999):\n    n = i".into(), "x"),
    ];
    let settings = Settings { limits: Limits { operations: 2_000, ..Limits::default() }, ..settings() };
    for (rest, expected) in cases {
        assert_eq!(short(&plan_of(&waiting(&rest, settings.clone()), &[], "never")), expected, "{rest}");
    }
}

#[test]
fn a_plan_says_what_would_refuse_each_write() {
    let (plain, caught) = (
        "for row in rows:\n    post(row)",
        "for row in rows:\n    try:\n        post(row)\n    except ConnectorError:\n        pass",
    );
    let one_update = Settings { limits: Limits { max_updates: 1, ..Limits::default() }, ..settings() };
    for (rest, settings, refused, expected, reason) in [
        (plain, settings(), "\"x\"", "x! y!", "the run would end at the refused write of line 6"),
        (caught, settings(), "\"y\"", "x y!", "the period is closed"),
        (caught, one_update, "never", "x y!", "max_updates"),
        (caught, Settings { allow_updates: false, ..settings() }, "never", "x! y!", "updates"),
    ] {
        let plan = plan_of(&waiting(rest, settings), &[], refused);
        assert_eq!(short(&plan), expected);
        assert!(plan.writes[1].refused.as_ref().unwrap().contains(reason), "{plan:?}");
        assert_eq!((plan.count, plan.totals.len()), if expected == "x y!" { (1, 1) } else { (0, 0) });
    }
}

#[test]
fn an_edit_changes_the_plan_and_looking_ahead_changes_nothing() {
    let run = waiting("for row in rows:\n    post(row)", settings());
    let before = run.snapshot().unwrap();
    assert_eq!(short(&plan_of(&run, &[("/1/id".into(), "z".into())], "never")), "x z");
    assert!(run.planner(&[("/1/amount".into(), "9".into())]).unwrap().is_err());
    assert_eq!(run.snapshot().unwrap(), before);
}

#[test]
fn totals_keep_currencies_and_sides_apart() {
    let rest = "for row in rows:
    sides = [{'Amount': row.amount, 'Detail': {'PostingType': side}} for side in ['Debit', 'Credit']]
    post({'id': row.id, 'count': 3, 'fee': money(1, currency='EUR' if row.id == 'x' else 'USD'), 'Line': sides})";
    let plan = plan_of(&waiting(rest, settings()), &[], "never");
    let show = |total: &lsc_vm::PlannedTotal| {
        let kind = total.side.clone().or(total.currency.map(|currency| currency.to_string())).unwrap();
        format!("{} {kind} {}", total.field, total.total.unwrap())
    };
    assert_eq!(
        plan.totals.iter().map(show).collect::<Vec<_>>(),
        ["invoice.fee EUR 1", "invoice.Line.Amount debit 12.5", "invoice.Line.Amount credit 12.5", "invoice.fee USD 1"]
    );
}
