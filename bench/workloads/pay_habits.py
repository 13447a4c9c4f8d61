# How late each customer pays: a join of payments to invoices, medians, and a score for each sales owner.
# reps: 100
OUTPUT = "json"


def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    return ordered[middle] if len(ordered) % 2 == 1 else (ordered[middle - 1] + ordered[middle]) / 2


def run(payments, invoices, customers, reps):
    typical = 0.0
    at_risk = 0.0
    owners = 0
    for rep in range(reps):
        grace = 20 + rep % 15
        invoice_of = index_by(invoices, "Id")
        waits = {}
        for payment in payments:
            link = payment.get("LinkedTxn")
            if link is None or link.TxnId not in invoice_of:
                continue
            invoice = invoice_of[link.TxnId]
            days = abs(days_between(invoice.TxnDate, payment.TxnDate))
            waits.setdefault(invoice.CustomerRef.value, []).append({"days": days, "amount": payment.Amount})
        scores = {}
        for customer in customers:
            paid = waits.get(customer.Id, [])
            if len(paid) < 2:
                continue
            typical += median([one.days for one in paid])
            late = sum([one.amount for one in paid if one.days > grace])
            if late > customer.CreditLimit / 4:
                at_risk += late
                scores[customer.Owner] = scores.get(customer.Owner, 0) + 1
        owners += len([owner for owner, score in scores.items() if score >= 2])
    return {"typical": typical, "at_risk": round(at_risk, 2), "owners": owners}
