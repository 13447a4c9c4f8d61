# Freight and overhead spread over invoice lines, by an author who divides first and rounds last.
# reps: 60
OUTPUT = "json"


def run(invoices, reps):
    allocated = 0.0
    landed = 0.0
    dearest = 0.0
    for rep in range(reps):
        overhead = 125000 + rep * 37.5
        revenue = sum([inv.TotalAmt for inv in invoices])
        cost = {}
        units = {}
        for inv in invoices:
            pool = overhead * (inv.TotalAmt / revenue) + 45
            left = round(pool, 2)
            for line in inv.Line[:-1]:
                part = round(pool * (line.Amount / inv.TotalAmt), 2)
                left -= part
                allocated += part
            allocated += left
            for line in inv.Line:
                detail = line.SalesItemLineDetail
                item = detail.ItemRef.value
                share = line.Amount / inv.TotalAmt
                cost[item] = cost.get(item, 0) + line.Amount + pool * share
                units[item] = units.get(item, 0) + detail.Qty
        per_unit = [cost[item] / units[item] for item in cost]
        landed += sum(per_unit) / len(per_unit)
        dearest += max(per_unit)
    return {"allocated": round(allocated, 2), "landed": round(landed, 2), "dearest": round(dearest, 2)}
