# Matches the bank statement that its runner gives to the cash account of a ledger workbook, and explains the whole
# difference between them. The statement is an OFX, CAMT or MT940 file, or this bank's CSV export. The ledger
# covers the same period.


class Params(Parameters):
    ledger: str = field(default="ledger.xlsx", label="The ledger workbook")
    account: str = field(default="0101", label="The cash account")
    days: int = field(default=5, ge=0, le=60, label="Most days between an entry and its bank line")


def euros(amount):
    return money(amount, "EUR")


def match_for(line, candidates, days):
    """An entry with the same reference, or else the only one that is near in date. Never one of several."""
    named = [entry for entry in candidates if entry.Reference and entry.Reference == line.Reference]
    near = [entry for entry in candidates if abs(days_between(entry.Date, line.Date)) <= days]
    if len(named) == 1:
        return named[0]
    near = [entry for entry in near if not (entry.Reference and line.Reference)]
    return near[0] if len(near) == 1 else None


def as_line(row):
    return {"Date": row.date, "Details": row.memo or row.name, "Reference": row.reference, "Amount": row.amount}


def run(statement: File, params: Params):
    if statement.lower().endswith(".csv"):
        lines = Files.read_rows(
            path=statement,
            columns={"Date": "date", "Details": "text", "Reference": "text", "Amount": "number"},
            date_order="dmy",
            decimal=",",
        )
    else:
        statements = Files.read_statement(path=statement)
        accounts = unique([f"{one.account} in {one.currency}" for one in statements])
        assert len(accounts) == 1 and statements[0].currency == "EUR", f"This is not one account in euros: {accounts}"
        for earlier, later in zip(statements[:-1], statements[1:]):
            assert later.opening in [None, earlier.closing], f"A statement is missing after the balance of {earlier.closing}."
        lines = [as_line(row) for one in statements for row in one.rows]
    ledger = Files.read_rows(
        path=params.ledger,
        columns={"Date": "date", "Account": "text", "Memo": "text", "Reference": "text", "Debit": "number", "Credit": "number"},
    )

    entries = [
        {"Date": row.Date, "Details": row.Memo, "Reference": row.Reference, "Amount": (row.Debit or 0) - (row.Credit or 0)}
        for row in ledger
        if row.Account == params.account
    ]
    assert entries, f"The ledger has no entry on account {params.account}."
    for position, entry in enumerate(entries):
        entry["Position"] = position
    by_amount = group_by(entries, "Amount")

    matched = []
    bank_only = []
    taken = {}
    # Lines with a reference go first, so that a line without one cannot take their entry.
    for line in sorted(lines, key=lambda line: not line.Reference):
        candidates = [entry for entry in by_amount.get(line.Amount, []) if entry.Position not in taken]
        entry = match_for(line, candidates, params.days)
        if entry:
            taken[entry.Position] = True
            matched.append({"Bank": line.Details, "Ledger": entry.Details, "Cleared": line.Date, "Amount": euros(line.Amount)})
        else:
            bank_only.append(line)
    ledger_only = [entry for entry in entries if entry.Position not in taken]

    summary = [
        {"Item": "Movement in the ledger", "Amount": euros(sum(entry.Amount for entry in entries))},
        {"Item": "Less: not yet at the bank", "Amount": euros(-sum(entry.Amount for entry in ledger_only))},
        {"Item": "Add: not yet in the ledger", "Amount": euros(sum(line.Amount for line in bank_only))},
        {"Item": "Movement at the bank", "Amount": euros(sum(line.Amount for line in lines))},
    ]
    open_items = [
        {"Only in": side, "Date": item.Date, "Details": item.Details, "Reference": item.Reference, "Amount": euros(item.Amount)}
        for side, items in [("Bank", bank_only), ("Ledger", ledger_only)]
        for item in items
    ]
    return workbook(
        sheet("Summary", summary),
        sheet("Open items", open_items, formats={"Date": "date"}),
        sheet("Matched", sorted(matched, key=lambda row: row.Cleared), formats={"Cleared": "date"}, totals={"Amount": "sum"}),
    )
