# Charts a client's year so far from its ledger, and mails it as a PDF and a workbook once a reviewer has seen the figures.

SALES = "Sales"


class Params(Parameters):
    company: str = ""
    currency: str = "USD"
    recipients: list[str] = []
    groups: dict[str, str] = field(default={}, label="The line of the pack for each account, which is Sales or a kind of cost")
    reviewer: Role = "reviewer"


def total(postings, currency):
    """Credits count as positive."""
    return money(sum((posting.Credit or 0) - (posting.Debit or 0) for posting in postings), currency)


def run(period_end: Date, params: Params):
    ledger = Books.read_rows(
        path="profit-and-loss.csv",
        columns={"Date": "date", "Account": "text", "Debit": "number", "Credit": "number"},
    )
    postings = [row for row in ledger if row.Date[:4] == period_end[:4] and row.Date <= period_end]
    assert postings, f"The ledger has nothing in the year to {period_end}."
    unmapped = unique([row.Account for row in postings if row.Account not in params.groups])
    assert not unmapped, f"The parameter groups lacks the accounts {unmapped}."

    months = []
    for month, rows in sorted(group_by(postings, key=lambda row: row.Date[:7]).items()):
        sales = total([row for row in rows if params.groups[row.Account] == SALES], params.currency)
        profit = total(rows, params.currency)
        months.append({"Month": month, "Sales": sales, "Costs": sales - profit, "Profit": profit})
    by_group = group_by(postings, key=lambda row: params.groups[row.Account])
    costs = [{"Cost": group, "Amount": -total(rows, params.currency)} for group, rows in by_group.items() if group != SALES]

    heading = f"{params.company}, the year to {period_end}"
    sums = {"Sales": "sum", "Costs": "sum", "Profit": "sum"}
    costs_chart = "pie" if all(cost.Amount.amount >= 0 for cost in costs) else "bar"
    pack = workbook(
        # lsc: allow(output-extension) this pack is only ever made with lsc
        sheet("By month", months, totals=sums, title=heading, chart="bar"),
        # lsc: allow(output-extension)
        sheet("Costs", costs, totals={"Amount": "sum"}, title="Where the money went", chart=costs_chart),
    )

    approve(months, f"Send the pack of {params.company}?", by=params.reviewer, timeout="2d")
    Mail.send(
        to=params.recipients,
        subject=heading,
        body=f"The profit for the year so far is {total(postings, params.currency)}. The pack is attached.",
        attach={"Management pack.pdf": pack, "Management pack.xlsx": pack},
    )
    return pack
