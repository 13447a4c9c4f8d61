//! Each reason for which a live run is held before a write.

use lsc_engine::vm::{Answer, CallError};
use lsc_engine::{AuditFilter, AuditKind, EngineError, Launch, Repeats, WriteOutcome};

use crate::books::{Books, SEND, SKIP, YES, caller, prompt, standing};

const POSTS: &str = "def run(count: int):\n    for n in range(count):\n        Ledger.post(n=n)\n";
/// Its memo is no input, and differs whenever the script is written anew.
fn with_memo(memo: &str) -> String {
    format!(
        "def run(period):\n    for n in range(2):\n        Ledger.post(n=n, memo='{memo}')\n    rest = Ledger.get()\n"
    )
}

fn audited(books: &Books) -> Vec<(AuditKind, String, Option<WriteOutcome>)> {
    let mut records = Vec::new();
    let take = |page: Vec<_>| {
        records.extend(page);
        Ok::<_, EngineError>(())
    };
    books.engine().audit(&AuditFilter::default(), take).unwrap();
    records.into_iter().map(|record| (record.kind, record.by, record.outcome)).collect()
}

#[test]
fn one_answer_covers_all_the_repeats_of_a_run_that_is_done() {
    for (answer, posted) in [(SKIP, vec![0, 1, 2, 3]), (SEND, vec![0, 1, 2, 0, 1, 2, 3])] {
        let books = Books::new(POSTS, "");
        let first = books.run("count=3");
        let held = books.run("count=4");
        let who_and_what =
            ["Ledger.post", "by ann on 2", first.run().unwrap().as_str(), "is done, and has sent 3 writes"];
        assert!(who_and_what.iter().all(|part| prompt(&held).contains(part)), "{}", prompt(&held));
        assert_eq!((standing(&books.answer(&held, answer)), books.posted()), ("done".into(), posted));
        assert!(audited(&books).contains(&(AuditKind::Answer, "ben".into(), None)));
    }
}

#[test]
fn two_runs_that_are_both_going_hold_each_other() {
    let script = "def run():\n    Ledger.post(n=0)\n    request_confirm('Go on?')\n    Ledger.post(n=1)\n";
    let books = Books::new(script, "");
    let (first, second) = (books.run(""), books.run(""));
    assert!(prompt(&second).contains("is waiting for a person"));
    assert_eq!(standing(&books.answer(&books.answer(&second, SKIP), YES)), "done");
    assert_eq!((standing(&books.answer(&first, YES)), books.posted()), ("repeat".into(), vec![0, 1]));
}

#[test]
fn only_an_error_that_proves_that_nothing_was_made_frees_a_write() {
    let books = Books::new(POSTS, "");
    books.fail_after(0, CallError::Refused);
    assert_eq!([standing(&books.run("count=1")), standing(&books.run("count=1"))], ["failed", "done"]);

    for (answer, posted) in [(SKIP, vec![0, 1, 2]), (SEND, vec![0, 1, 1, 2])] {
        let books = Books::new(POSTS, "");
        books.fail_after(1, CallError::Failed);
        assert_eq!(standing(&books.run("count=3")), "failed");
        assert_eq!(audited(&books)[1].2, Some(WriteOutcome::Failed));
        let held =
            books.launch("ann", "count=3", Launch { repeats: Some(Repeats::Skip), ..Launch::default() }).unwrap();
        assert!(prompt(&held).ends_with("The error was: no luck"), "{}", prompt(&held));
        assert_eq!((standing(&books.answer(&held, answer)), books.posted()), ("done".into(), posted));
    }
}

#[test]
fn a_write_that_was_refused_and_tried_again_counts_once() {
    let script =
        "def run():\n    try:\n        Ledger.post(n=0)\n    except ConnectorError:\n        Ledger.post(n=0)\n";
    let books = Books::new(script, "");
    books.fail_after(0, CallError::Refused);
    assert_eq!([standing(&books.run("")), standing(&books.run(""))], ["done", "repeat"]);
}

#[test]
fn writes_that_are_safe_or_meant_to_repeat_ask_nothing() {
    let script =
        "def run():\n    Ledger.set(n=0)\n    Ledger.note(n=1)\n    Other.post(n=2)\n    rest = Ledger.get()\n";
    let books = Books::new(script, "repeatable = ['Ledger.no*', 'Other']");
    books.fail_after(3, CallError::Refused);
    assert_eq!([(); 3].map(|()| standing(&books.run(""))), ["failed", "done", "done"]);
    books.configure("repeatable = ['Other']");
    assert_eq!([(); 2].map(|()| standing(&books.run(""))), ["done", "repeat"]);
}

#[test]
fn a_write_is_remembered_after_an_edit_unless_the_account_is_known_to_be_another() {
    for (company, after) in [(None, "repeat"), (Some("2"), "done")] {
        let books = Books::new(POSTS, "");
        books.ledger().company = company.and(Some("1"));
        books.run("count=1");
        (books.ledger().destination, books.ledger().company) = ("edited", company);
        assert_eq!(standing(&books.run("count=1")), after);
    }
    let books = Books::new(POSTS, "");
    books.run("count=1");
    books.write("close.py", &POSTS.replace("Ledger", "Other"));
    assert_eq!(standing(&books.run("count=1")), "done");
}

#[test]
fn a_rerun_of_a_run_that_stopped_part_way_asks_although_its_memo_differs() {
    let books = Books::new(&with_memo("Monday"), "");
    books.fail_after(2, CallError::Refused);
    let first = books.run("period=March");
    books.write("close.py", &with_memo("Tuesday"));
    let declined = books.run("period=March");
    assert!(prompt(&declined).contains("stopped after it had sent 2 writes"), "{}", prompt(&declined));
    assert_eq!(standing(&books.answer(&declined, Answer::Confirm(false))), "cancelled");
    assert_eq!(standing(&books.answer(&books.run("period=March"), YES)), "done");
    assert!(matches!(books.retry(&first, &[]), Err(EngineError::Replaced { .. })));

    books.write("close.py", &with_memo("Wednesday"));
    assert_eq!((standing(&books.run("period=March")), books.posted().len()), ("done".into(), 6));
}

#[test]
fn a_run_with_other_inputs_is_no_rerun() {
    let books = Books::new(&with_memo("Monday"), "");
    books.fail_after(2, CallError::Refused);
    books.run("period=March");
    books.write("close.py", &with_memo("Tuesday"));
    assert_eq!(standing(&books.run("period=April")), "done");
}

const ONCE: &str = "def run(period, n: int):\n    request_confirm('Post?')\n    Ledger.post(n=n)\n";

#[test]
fn once_per_lets_the_first_run_of_a_value_write_and_holds_the_others() {
    let books = Books::new(ONCE, "once_per = ['period']");
    let [first, second, april] = ["period=March n=1", "period=march n=2", "period=April n=3"].map(|it| books.run(it));
    let second = books.answer(&second, YES);
    assert!(prompt(&second).contains("runs once for each period") && prompt(&second).contains("may still write"));
    assert_eq!([first, april].map(|run| standing(&books.answer(&run, YES))), ["done", "done"]);

    books.engine().prune(jiff::Timestamp::now()).unwrap();
    let by_flag = Launch { repeats: Some(Repeats::Send), ..Launch::default() };
    let third = books.answer(&books.launch("cy", "period=March n=1", by_flag).unwrap(), YES);
    assert_eq!((standing(&third), &*third.request.as_ref().unwrap().request.by), ("once_per".into(), "admin"));
    assert_eq!((standing(&books.answer(&second, YES)), books.posted()), ("done".into(), vec![1, 3, 2]));
}

#[test]
fn a_plan_says_that_another_run_has_the_period() {
    let books = Books::new(ONCE, "once_per = ['period']");
    let [first, second] = ["period=March n=1", "period=March n=2"].map(|it| books.run(it));
    let warning = format!("the run {} is for the same work", first.run().unwrap());
    let warns = |run| serde_json::to_value(run).unwrap()["request"]["plan"].to_string().contains(&warning);
    assert_eq!([&first, &second].map(warns), [false, true]);
}

#[test]
fn a_hold_that_is_declined_ends_the_run_at_the_write() {
    let books = Books::new(ONCE, "once_per = ['period']");
    let [_, second] = ["period=March n=1", "period=March n=2"].map(|it| books.run(it));
    let declined = books.answer(&books.answer(&second, YES), Answer::Confirm(false));
    assert_eq!((standing(&declined), declined.error.unwrap().line), ("cancelled".into(), 3));
}

#[test]
fn a_run_that_ended_without_a_write_gives_up_its_value() {
    let books = Books::new(ONCE, "once_per = ['period']");
    books.answer(&books.run("period=March n=1"), Answer::Confirm(false));
    books.launch("ann", "period=March n=1", Launch { dry_run: true, ..Launch::default() }).unwrap();
    assert_eq!(standing(&books.answer(&books.run("period=March n=1"), YES)), "done");

    books.configure("once_per = ['month']");
    let refused = books.launch("ann", "period=May n=1", Launch { dry_run: true, ..Launch::default() }).unwrap_err();
    assert_eq!(refused.to_string(), "the app close runs once_per month, but its script takes no such input");
}

#[test]
fn of_runs_that_start_at_once_with_one_value_one_writes() {
    let books = Books::new(&ONCE.replace("    request_confirm('Post?')\n", ""), "once_per = ['period']");
    books.run("period=February n=0");
    let mut ends = std::thread::scope(|scope| {
        let books = &books;
        [1, 2, 3, 4, 5, 6]
            .map(|n| scope.spawn(move || standing(&books.run(&format!("period=March n={n}")))))
            .map(|run| run.join().unwrap())
    });
    ends.sort();
    assert_eq!((&*ends[0], &*ends[1], books.posted().len()), ("done", "once_per", 2));
}

#[test]
fn each_new_notice_is_put_to_the_runner_before_the_next_write() {
    let script = "def run():\n    row = {'Amount': 1}\n    for n in range(2):\n        Ledger.post(n=n, a=row.amount)\n    \
                  Ledger.post(n=2, a=row.Amuont)\n    Ledger.post(n=3, a=row.AMOUNT)  # lsc: allow(near-miss-field)\n";
    let books = Books::new(script, "");
    let held = books.run("");
    assert_eq!(
        (standing(&held), held.request.as_ref().unwrap().notices.len(), books.posted()),
        ("notice".into(), 1, vec![])
    );
    let held = books.answer(&held, YES);
    assert!(prompt(&held).contains("1 notice at line 5") && books.posted() == [0, 1], "{}", prompt(&held));
    let done = books.answer(&held, YES);
    assert_eq!((standing(&done), done.history.notices.len(), books.posted()), ("done".into(), 2, vec![0, 1, 2, 3]));
}

const PAUSED: &str = "def run(n: int):\n    request_confirm('Post?')\n    seen = Ledger.get()\n    Ledger.post(n=n)\n";

#[test]
fn a_changed_account_is_not_even_read_until_a_person_confirms_it() {
    let books = Books::new(PAUSED, "");
    let waiting = books.run("n=1");
    books.ledger().destination = "edited";
    let held = books.answer(&waiting, YES);
    books.ledger().destination = "edited again";
    let again = books.answer(&held, YES);
    assert_eq!(([standing(&held), standing(&again)], books.ledger().reads), (["account".into(), "account".into()], 0));
    assert_eq!((standing(&books.answer(&again, YES)), books.posted()), ("done".into(), vec![1]));
}

#[test]
fn an_answer_is_kept_while_the_connector_is_down_or_leads_to_another_company() {
    let books = Books::new(PAUSED, "");
    books.ledger().company = Some("1");
    let waiting = books.run("n=1");
    books.ledger().is_down = true;
    assert_eq!([(); 2].map(|()| standing(&books.answer(&waiting, YES))), ["queued", "queued"]);
    let changed =
        caller("ben", |caller| books.engine().answer(waiting.run().unwrap(), Some(1), Answer::Confirm(false), caller));
    assert!(matches!(changed, Err(EngineError::NotWaiting { .. })));

    *books.ledger() = crate::books::Ledger { company: Some("2"), ..Default::default() };
    assert!(matches!(books.retry(&waiting, &[]), Err(EngineError::Redirected { .. })));
    books.ledger().company = Some("1");
    assert_eq!((standing(&books.retry(&waiting, &[]).unwrap()), books.posted()), ("done".into(), vec![1]));
    assert_eq!(audited(&books).iter().filter(|(kind, ..)| *kind == AuditKind::Answer).count(), 1);
}

#[test]
fn a_no_needs_no_connector() {
    let books = Books::new("def run():\n    go = request_confirm('Post?')\n    if go:\n        Ledger.post(n=1)\n", "");
    let waiting = books.run("");
    books.ledger().is_down = true;
    assert_eq!(standing(&books.answer(&waiting, Answer::Confirm(false))), "done");
}

#[test]
fn after_a_restore_each_unfinished_run_asks_and_so_do_new_ones_until_one_is_let_go() {
    for loses_folder in [false, true] {
        let books = Books::new(PAUSED, "");
        let [first, second] = ["n=1", "n=2"].map(|inputs| books.run(inputs));
        books.answer(&books.run("n=3"), YES);
        // What a backup from before that run would lack.
        books.engine().write(|sql| sql.execute("DELETE FROM writes", &[])).unwrap();
        if loses_folder {
            std::fs::remove_file(books.folder.path().join(".lsc/marks/last-write")).unwrap();
        }
        let (first, new) = (books.answer(&first, YES), books.answer(&books.run("n=3"), YES));
        assert_eq!([standing(&first), standing(&new)], ["restore", "restore"]);
        assert_eq!(standing(&books.answer(&first, YES)), "done");
        assert_eq!(
            [books.answer(&second, YES), books.answer(&books.run("n=4"), YES)].map(|run| standing(&run)),
            ["restore", "done"]
        );
        assert_eq!(books.posted(), [3, 1, 4]);
    }
}
