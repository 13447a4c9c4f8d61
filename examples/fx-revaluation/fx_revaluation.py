# Restates open foreign-currency invoices at the month's closing rates, and posts the unrealized gain or
# loss as one entry for each currency. Last month's entries must have been reversed.

HOME_CURRENCY = "USD"
REVALUATION_ACCOUNT = "1290"
UNREALIZED_FX_ACCOUNT = "7150"


def revalue(invoice, closing_rate):
    booked = round(money(invoice.Balance * invoice.ExchangeRate), 2)
    restated = round(money(invoice.Balance * closing_rate), 2)
    return {
        "Invoice": invoice.DocNumber,
        "Currency": invoice.CurrencyRef.value,
        "Open": money(invoice.Balance, currency=invoice.CurrencyRef.value),
        "Booked": booked,
        "Restated": restated,
        "Gain": restated - booked,
    }


def run(period_end: Date):
    invoices = query(
        QBO.Invoice,
        select=["DocNumber", "Balance", "CurrencyRef", "ExchangeRate"],
        where=[QBO.Invoice.Balance > 0, QBO.Invoice.TxnDate <= period_end, QBO.Invoice.CurrencyRef != HOME_CURRENCY],
    )
    if not invoices:
        return "No foreign-currency invoice is open."

    # The treasury system answers with a written table, so its rates arrive as text.
    report = Treasury.closing_rates(base=HOME_CURRENCY, date=period_end)
    rates = {row.Currency: to_number(row.Rate) for row in extract_rows(report)}

    rows = []
    for invoice in invoices:
        currency = invoice.CurrencyRef.value
        assert rates.get(currency), f"Treasury has no {currency} rate for {period_end}"
        rows.append(revalue(invoice, rates[currency]))

    net = sum(row.Gain for row in rows)
    direction = "gain" if net.amount >= 0 else "loss"
    confirmed = request_confirm(f"Post a net unrealized {direction} of {abs(net)}?", by="controller")

    entries = []
    for currency, group in group_by(rows, "Currency").items():
        gain = sum(row.Gain for row in group)
        entry = {"Currency": currency, "Rate": rates[currency], "Gain": gain, "Status": "Not posted"}
        entries.append(entry)
        if not confirmed or not gain:
            continue
        try:
            posted = QBO.create_journal_entry(
                debit_account=REVALUATION_ACCOUNT if gain.amount > 0 else UNREALIZED_FX_ACCOUNT,
                credit_account=UNREALIZED_FX_ACCOUNT if gain.amount > 0 else REVALUATION_ACCOUNT,
                amount=abs(gain),
                date=period_end,
                doc_number=f"FX-{format_date(period_end, '%y%m')}-{currency}",
            )
        except ConnectorError as refusal:
            log("QuickBooks refused the entry", currency=currency, reason=refusal)
            continue
        if posted:
            entry.Status = f"Entry {posted.JournalEntry.Id}"

    return workbook(
        sheet("Entries", entries, totals={"Gain": "sum"}),
        sheet("Invoices", rows, totals={"Booked": "sum", "Restated": "sum", "Gain": "sum"}),
    )
