# Proposes this week's vendor payments within the cash that treasury releases. Bills whose early-payment
# discount is about to lapse come first, then the rest by due date. It pays nothing itself.

# By the name of a bill's terms: the discount, and the days for which it is offered.
DISCOUNTS = {"2/10 Net 30": (0.02, 10), "1/15 Net 45": (0.01, 15)}


class Release(Shape):
    pay_on: Date
    cash: float = field(ge=0, label="Cash released, in US dollars")


class Params(Parameters):
    days_between_runs: int = field(default=7, ge=1, le=31, label="Days until the next payment run")


def lapsing_discount(bill, pay_on, next_run):
    terms = DISCOUNTS.get(bill.SalesTermRef.name)
    if not terms:
        return money(0)
    rate, days = terms
    lapses = pay_on <= date_add(bill.TxnDate, days=days) < next_run
    return round(money(bill.Balance) * rate, 2) if lapses else money(0)


def run(params: Params):
    release = request_input(Release, prompt="How much can this payment run spend, and on which day?", by="treasurer")
    next_run = date_add(release.pay_on, days=params.days_between_runs)
    bills = query(QBO.Bill, where=[QBO.Bill.Balance > 0])

    candidates = []
    for bill in bills:
        discount = lapsing_discount(bill, release.pay_on, next_run)
        if discount or bill.DueDate < next_run:
            candidates.append({
                "Vendor": bill.VendorRef.name,
                "Bill": bill.DocNumber,
                "Due": bill.DueDate,
                "Discount": discount,
                "Payment": money(bill.Balance) - discount,
            })
    candidates.sort(key=lambda row: (-row.Discount, row.Due))

    try:
        disputed = request_choose_many(
            candidates,
            prompt="Are any of these bills in dispute?",
            label="{Vendor} {Bill}, {Payment}",
            by="ap_manager",
            timeout="4h",
        )
    except TimedOut:
        return "Nobody reviewed the bills, so no payment is proposed."

    left = money(release.cash)
    pay = []
    hold = []
    for row in candidates:
        if row in disputed:
            hold.append(merge(row, {"Why": "In dispute"}))
        elif row.Payment > left:
            hold.append(merge(row, {"Why": f"Only {left} was left"}))
        else:
            pay.append(row)
            left -= row.Payment
    log(f"{left} of {money(release.cash)} is not spent")

    return workbook(
        sheet("Pay", pay, formats={"Due": "date"}, totals={"Discount": "sum", "Payment": "sum"}),
        sheet(
            "Hold",
            hold,
            columns=["Vendor", "Bill", "Due", "Payment", "Why"],
            formats={"Due": "date"},
            highlight=[{"column": "Due", "op": "<", "value": release.pay_on, "style": "red"}],
        ),
    )
