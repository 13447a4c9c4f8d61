# Product mix by region, by an author who writes comprehensions and hardly a statement.
# reps: 60
OUTPUT = "json"


def run(invoices, customers, reps):
    leaders = 0
    top_sales = 0
    big_orders = 0
    rising = 0
    for rep in range(reps):
        region_of = {c["Id"]: c["Region"] for c in customers}
        lines = [
            {"region": region_of[inv["CustomerRef"]["value"]], "item": line["SalesItemLineDetail"]["ItemRef"]["name"],
             "qty": line["SalesItemLineDetail"]["Qty"], "amount": line["Amount"]}
            for inv in invoices for line in inv["Line"] if line["Amount"] > rep % 20
        ]
        items = sorted(unique([line["item"] for line in lines]))
        regions = {name: [line for line in lines if line["region"] == name] for name in unique(region_of.values())}
        sales = {name: [sum([line["amount"] for line in rows if line["item"] == item]) for item in items]
                 for name, rows in regions.items()}
        top_sales += sum(max(totals) for totals in sales.values())
        leaders += len([item for totals in sales.values() for item, total in zip(items, totals) if total * 8 > sum(totals)])
        rising += sum([1 for totals in sales.values() for i, total in enumerate(totals[1:]) if total > totals[i]])
        big_orders += len([inv for inv in invoices if any(line["Amount"] > 5000 for line in inv["Line"])])
    return {"leaders": leaders, "top_sales": top_sales, "big_orders": big_orders, "rising": rising}
