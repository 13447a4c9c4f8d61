# Credit review, by an author who gives every rule a small helper of its own.
# reps: 100
OUTPUT = "json"

TIER_POINTS = {"gold": 15, "silver": 8}


def clamp(value, low, high):
    return max(low, min(high, value))


def customer_of(invoice):
    return invoice.CustomerRef.value


def is_open(invoice):
    return invoice.Balance > 0


def is_disputed(invoice):
    return invoice.SalesTermRef is not None and invoice.SalesTermRef.name == "Disputed"


def is_overdue(invoice, cutoff):
    return is_open(invoice) and (invoice.DueDate or invoice.TxnDate) < cutoff


def weight(invoice, cutoff):
    if is_disputed(invoice):
        return 1.5
    if is_overdue(invoice, cutoff):
        return 1.25
    return 1


def exposure(invoices, cutoff):
    total = 0.0
    overdue = 0
    for invoice in invoices:
        total += invoice.Balance * weight(invoice, cutoff)
        if is_overdue(invoice, cutoff):
            overdue += 1
    return total, overdue


def score(customer, total, overdue):
    used = round(total * 100 / customer.CreditLimit)
    return clamp(100 - used // 4 - overdue * 5 + TIER_POINTS.get(customer.Tier, 0), 0, 100)


def decision(points):
    if points >= 70:
        return "raise"
    if points >= 40:
        return "keep"
    return "hold"


def run(invoices, customers, reps):
    points_given = 0
    held = 0
    at_risk = 0.0
    for rep in range(reps):
        cutoff = f"2026-{rep % 12 + 1:02d}-15"
        by_customer = group_by(invoices, key=lambda invoice: customer_of(invoice))
        for customer in customers:
            total, overdue = exposure(by_customer.get(customer.Id, []), cutoff)
            points = score(customer, total, overdue)
            points_given += points
            if decision(points) == "hold":
                held += 1
                at_risk += total
    return {"points": points_given, "held": held, "at_risk": at_risk}
