# Receipts by payer, month and method, by an author who keys dicts with tuples and sorts everything.
# reps: 60
OUTPUT = "json"


def run(payments, reps):
    running = 0
    changes = 0
    top = 0
    for rep in range(reps):
        cells = {}
        for p in payments:
            if p["Amount"] < rep % 30:
                continue
            key = (p["CustomerRef"]["name"], p["TxnDate"][:7], p["Method"])
            count, total = cells.get(key, (0, 0))
            cells[key] = (count + 1, total + p["Amount"])

        by_month = {}
        previous = None
        for (payer, period, method), (count, total) in sorted(cells.items()):
            if previous is not None and previous[0] == payer and previous[1] != method:
                changes += 1
            previous = (payer, method)
            by_month.setdefault((period, method), []).append((total, count, payer))
        for key in sorted(by_month):
            ranked = sorted(by_month[key], key=lambda entry: (-entry[1], entry[2]))
            top += sum([total for total, count, payer in ranked[:3]])
            running += len(ranked)
    return {"running": running, "changes": changes, "top": top}
