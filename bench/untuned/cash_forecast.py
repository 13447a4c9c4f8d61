# A 13-week cash forecast, by an author who thinks in dates: terms, weekends, month ends and renewals.
# reps: 60
OUTPUT = "json"

A_MONDAY = "2024-01-01"
HOLIDAYS = ["2026-01-01", "2026-05-25", "2026-07-03", "2026-09-07", "2026-11-26", "2026-12-25"]


def next_working_day(day):
    for attempt in range(5):
        if days_between(A_MONDAY, day) % 7 < 5 and day not in HOLIDAYS:
            break
        day = date_add(day, days=1)
    return day


def run(invoices, subscriptions, reps):
    expected = 0
    slipped = 0
    labels = 0
    for rep in range(reps):
        start = date_add("2026-03-02", days=7 * (rep % 26))
        end = date_add(start, days=91)
        weeks = [0 for week in range(13)]
        for inv in invoices:
            if inv.Balance == 0:
                continue
            due = inv.DueDate or month_end(date_add(inv.TxnDate, months=1))
            paid = next_working_day(date_add(due, days=rep % 10))
            if month(paid) != month(due):
                slipped += 1
            if start <= paid < end:
                weeks[days_between(start, paid) // 7] += inv.Balance
        for sub in subscriptions:
            terms = months_between(sub.Start, start) // sub.Months + 1
            renewal = next_working_day(date_add(sub.Start, months=terms * sub.Months))
            if sub.CancelledOn is None and start <= renewal < end:
                weeks[days_between(start, renewal) // 7] += sub.Amount
        for week, amount in enumerate(weeks):
            labels += len(format_date(date_add(start, days=7 * week), "%d %B %Y"))
            expected += amount
    return {"expected": expected, "slipped": slipped, "labels": labels}
