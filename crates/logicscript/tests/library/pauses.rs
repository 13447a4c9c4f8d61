use logicscript::{Answer, Catalog, Connector, ErrorKind, Gates, Host, Limits, Request, RequestKind, Run};
use logicscript::{SnapshotError, Tool, Waiting};

use crate::{Books, books, compile, finish, writing};

const PAYMENT: &str = "
def run():
    log('begun', step=1)
    Books.post(amount=0.10)
    amount = approve(2.5, 'Pay?', by='controller', timeout='48h')
    Books.post(amount=amount)
    return amount
";

fn bytes_of(run: Run) -> Vec<u8> {
    run.drive(&mut Books::default()).unwrap().waiting().unwrap().to_bytes().unwrap()
}

fn approved(bytes: &[u8], gates: Gates<'_>) -> Run {
    Waiting::from_bytes(bytes, gates).unwrap().answer(Answer::approve()).unwrap()
}

#[test]
fn a_request_has_its_plan_and_a_new_one_follows_the_gates() {
    let bytes = bytes_of(writing(PAYMENT));
    let waiting = Waiting::from_bytes(&bytes, Gates::new(&books(false))).unwrap();
    let plan = waiting.request().plan().unwrap();
    assert_eq!((plan.count(), plan.is_complete(), plan.writes()[0].line), (1, true, 6));
    assert_eq!(plan.totals()[0].total.unwrap().to_string(), "2.5");
    let now = waiting.plan_with_edits([], &mut ()).unwrap();
    assert!(now.count() == 0 && now.writes()[0].refused.is_some());
}

#[test]
fn a_run_comes_back_from_bytes_with_its_request_its_deadline_and_its_history() {
    let waiting = writing(PAYMENT).drive(&mut Books::default()).unwrap().waiting().unwrap();
    let back = Waiting::from_bytes(&waiting.to_bytes().unwrap(), Gates::new(&books(true)).allow_updates(true)).unwrap();
    let request = back.request();
    assert_eq!((request.kind(), request.by(), request.line()), (RequestKind::Approve, "controller", 5));
    assert_eq!((request, back.expires_at()), (waiting.request(), waiting.expires_at()));

    let mut host = Books::default();
    let output = finish(back.answer(Answer::approve()).unwrap(), &mut host);
    assert_eq!(host.posted, [r#"{"amount":2.5}"#]);
    let writes: Vec<_> =
        output.history().writes().iter().map(|write| (write.line, write.sent, write.unknown)).collect();
    assert_eq!(writes, [(4, true, false), (6, true, false)]);
    assert_eq!(output.history().log()[0].values.as_str(), r#"{"step":1}"#);
    assert_eq!(output.history().usage().connector_calls, 2);
}

#[test]
fn a_gate_that_has_closed_meanwhile_stops_the_write() {
    let (open, closed, gone) = (books(true), books(false), Catalog::new());
    for gates in [Gates::new(&open), Gates::new(&closed).allow_updates(true), Gates::new(&gone).allow_updates(true)] {
        let mut in_memory = writing(PAYMENT).drive(&mut Books::default()).unwrap().waiting().unwrap();
        in_memory.close_gates(gates);
        in_memory.close_gates(Gates::new(&open).allow_updates(true));
        for run in [approved(&bytes_of(writing(PAYMENT)), gates), in_memory.answer(Answer::approve()).unwrap()] {
            let mut host = Books::default();
            assert_eq!(run.drive(&mut host).unwrap_err().kind(), ErrorKind::ConnectorError);
            assert!(host.posted.is_empty());
        }
    }
}

#[test]
fn a_read_that_has_become_a_write_is_not_made() {
    let bytes = bytes_of(writing("def run():\n    sure = approve(1, 'Look?')\n    Books.balance()\n"));
    let now = Catalog::new().connector(Connector::new("Books").tool(Tool::write("balance")).allow_updates(true));
    let error = approved(&bytes, Gates::new(&now).allow_updates(true)).drive(&mut Books::default()).unwrap_err();
    assert!(error.message().contains("was not sent"), "{error}");
}

#[test]
fn a_dry_run_stays_dry_and_limits_stay_spent() {
    let (catalog, script, mut host) = (books(true), compile(PAYMENT), Books::default());
    let open = Gates::new(&catalog).allow_updates(true);
    let dry = bytes_of(script.run().dry_run(true).allow_updates(true).start().unwrap());
    assert_eq!(finish(approved(&dry, open), &mut host).history().writes().len(), 2);

    let limited = bytes_of(script.run().allow_updates(true).limits(Limits::default().updates(1)).start().unwrap());
    assert_eq!(approved(&limited, open).drive(&mut host).unwrap_err().kind(), ErrorKind::RunLimit);
    assert!(host.posted.is_empty());
}

#[test]
fn damaged_bytes_are_refused() {
    let (bytes, catalog) = (bytes_of(writing(PAYMENT)), books(true));
    let refusal = |bytes: &[u8]| Waiting::from_bytes(bytes, Gates::new(&catalog)).unwrap_err();
    assert_eq!(refusal(b"def run(): pass"), SnapshotError::NotASnapshot);
    assert!(matches!(refusal(&[b"LSCS\xff", &bytes[5..]].concat()), SnapshotError::Newer(_)));
    for at in 8..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        assert!(matches!(refusal(&changed), SnapshotError::Damaged(_)));
        assert!(matches!(refusal(&bytes[..at]), SnapshotError::Damaged(_)));
    }
}

#[test]
fn an_answer_that_does_not_fit_leaves_the_run_waiting() {
    struct Hasty;
    impl Host for Hasty {
        fn ask_person(&mut self, _: &Request) -> Option<Answer> {
            Some(Answer::choose(2))
        }
    }
    let run = writing("def run():\n    bank = request_choose(['North', 'South'], prompt='Which?')\n    return bank\n");
    let waiting = run.drive(&mut Hasty).unwrap().waiting().unwrap();
    assert!(waiting.unfit_answer().is_some());
    assert_eq!(waiting.request().options(), ["North", "South"]);
    let waiting = waiting.answer(Answer::confirm(true)).unwrap_err().into_waiting();
    let answer = serde_json::from_str(r#"{"choose": 1}"#).unwrap();
    assert_eq!(finish(waiting.answer(answer).unwrap(), &mut ()).value().as_str(), r#""South""#);
}

#[test]
fn each_sort_of_request_takes_its_answer() {
    struct Clerk;
    impl Host for Clerk {
        fn ask_person(&mut self, request: &Request) -> Option<Answer> {
            Some(match request.kind() {
                RequestKind::ChooseMany => Answer::choose_many([0, 2]),
                RequestKind::Input => Answer::form(&std::collections::BTreeMap::from([("cap", 0.1)])).unwrap(),
                RequestKind::Approve if request.prompt() == "Send?" => Answer::approve_with_edits([("/memo", "Paid")]),
                _ => Answer::reject(Some("too early")),
            })
        }
    }
    let source = "
class Form(Shape):
    cap: float

def run():
    picked = request_choose_many(['a', 'b', 'c'], prompt='Which?')
    form = request_input(Form, prompt='How much?')
    note = approve({'memo': 'Draft'}, 'Send?')
    try:
        note = approve(note, 'Again?')
    except Rejected:
        return [picked, form.cap, note.memo]
";
    assert_eq!(finish(writing(source), &mut Clerk).value().as_str(), r#"[["a","c"],0.1,"Paid"]"#);
}

#[test]
fn a_notice_comes_back_from_bytes_and_is_not_raised_again() {
    let script = "def run():\n    for fees in [['9', '10'], ['8', '11']]:\n        approve(max(fees))\n";
    let (catalog, mut bytes) = (books(true), bytes_of(writing(script)));
    bytes = bytes_of(approved(&bytes, Gates::new(&catalog)));
    let output = finish(approved(&bytes, Gates::new(&catalog)), &mut Books::default());
    let notices: Vec<_> = output.history().notices().iter().map(|notice| (notice.code, notice.line)).collect();
    assert_eq!(notices, [("digits-as-text", 3)]);
}

#[test]
fn an_edit_must_fit_the_shape_of_its_record() {
    let script = "
class Entry(Shape):
    account: Enum['6100', '6200']
    days: list[Date]
def run():
    entry = Entry(account='6100', days=['2027-03-31'])
    entry['memo'] = 'fee'
    entries = approve([entry])
    return entries
";
    let mut waiting = writing(script).drive(&mut Books::default()).unwrap().waiting().unwrap();
    for edit in [("/0/account", "9999"), ("/0/days/0", "soon")] {
        let refused = waiting.answer(Answer::approve_with_edits([edit])).unwrap_err();
        assert!(refused.to_string().contains("does not fit"), "{refused}");
        waiting = refused.into_waiting();
    }
    let edits = [("/0/account", "6200"), ("/0/days/0", "2027-04-01"), ("/0/memo", "")];
    let output = finish(waiting.answer(Answer::approve_with_edits(edits)).unwrap(), &mut Books::default());
    assert_eq!(output.value().as_str(), r#"[{"account":"6200","days":["2027-04-01"],"memo":""}]"#);
}
