"""You help a controller with the cut-off test at month end. You read a vendor's bill and
report the days on which the work was done. If the bill does not say, abstain."""

# Bills dated this month often pay for last month's work. This finds them, and accrues last month's share.

ACCRUED_LIABILITIES = "2100"


class ServicePeriod(Shape):
    first_day: Date
    last_day: Date
    confidence: float = field(ge=0, le=1)
    abstain: bool = False


class Params(Parameters):
    threshold: float = field(default=500, ge=0, label="Smallest bill that is tested")
    min_confidence: float = field(default=0.9, ge=0.5, le=1, label="How sure the AI must be of the dates")
    approver: Role = field(default="controller", label="Role that signs off the entries")


def days_in(first_day, last_day):
    return max(days_between(first_day, last_day) + 1, 0)


def run(params: Params):
    period_end = date_add(month_start(), days=-1)
    bills = query(QBO.Bill, where=[QBO.Bill.TxnDate > period_end, QBO.Bill.TotalAmt >= params.threshold])

    accruals = []
    by_hand = []
    for bill in bills:
        vendor = bill.VendorRef.name
        accounts = unique([line.AccountBasedExpenseLineDetail.AccountRef.name for line in bill.Line])
        if len(accounts) != 1 or not accounts[0]:
            by_hand.append({"Bill": bill.DocNumber, "Vendor": vendor, "Why": "It is not on one expense account"})
            continue
        try:
            period = ask(
                ServicePeriod,
                "Which days does this bill cover?",
                data={"dated": bill.TxnDate, "lines": [line.Description for line in bill.Line]},
                model="fast",
                min_confidence=params.min_confidence,
                limit=0.02,
            )
        except (Abstain, LowConfidence, SchemaError):
            period = None
        if not period or period.last_day < period.first_day:
            by_hand.append({"Bill": bill.DocNumber, "Vendor": vendor, "Why": "Its service dates are unclear"})
            continue

        # The AI only reads the dates. The share is worked out here, by days.
        days = days_in(period.first_day, period.last_day)
        days_before = days_in(period.first_day, min(period.last_day, period_end))
        if days_before > 0:
            accruals.append({
                "Bill": bill.DocNumber,
                "Vendor": vendor,
                "Account": accounts[0],
                "Days": f"{days_before} of {days}",
                "Accrual": round(money(bill.TotalAmt) * days_before / days, 2),
            })

    if not accruals:
        return workbook(sheet("To test by hand", by_hand))

    # These amounts rest on the AI's dates, so the script would not check without this approval.
    total = sum(accrual.Accrual for accrual in accruals)
    accruals = approve(accruals, f"Accrue {total} at {period_end}?", by=params.approver, timeout="48h")
    for accrual in accruals:
        QBO.create_journal_entry(
            debit_account=accrual.Account,
            credit_account=ACCRUED_LIABILITIES,
            amount=accrual.Accrual,
            date=period_end,
            memo=f"Cut-off: {accrual.Vendor} {accrual.Bill}. Reverse on {month_start()}.",
        )

    return workbook(
        sheet("Accruals", accruals, totals={"Accrual": "sum"}),
        sheet("To test by hand", by_hand),
    )
