# Quarterly sales commission: plans merged from overrides, marginal tiers, and quarter-on-quarter growth.
# reps: 100
OUTPUT = "json"

STANDARD = {"quota": 60000, "steps": [0, 0.5, 1, 1.5], "rates": [0.02, 0.04, 0.07, 0.1], "cap": 40000}
BY_REGION = {"North": {"quota": 75000}, "West": {"rates": [0.01, 0.05, 0.08, 0.12], "cap": 55000},
             "Central": {"quota": 45000, "steps": [0, 0.6, 1, 2]}}
NO_CREDIT = ["Onboarding", "Training day", "Consulting hour"]


def payout(plan, booked):
    floors = [step * plan.quota for step in plan.steps]
    bands = zip(floors, floors[1:] + [booked], plan.rates)
    return min(plan.cap, sum([max(0, min(booked, high) - low) * rate for low, high, rate in bands]))


def run(invoices, customers, reps):
    paid = 0.0
    attainment = 0.0
    growing = 0
    spread = 0.0
    for rep in range(reps):
        territory_of = {c.Id: (c.Region, c.Owner) for c in customers}
        booked = {territory: [0, 0, 0, 0] for territory in unique(territory_of.values())}
        for inv in invoices:
            credit = sum([line.Amount for line in inv.Line if line.SalesItemLineDetail.ItemRef.name not in NO_CREDIT])
            collected = 1 - inv.Balance / inv.TotalAmt / 2
            booked[territory_of[inv.CustomerRef.value]][(month(inv.TxnDate) + rep) % 12 // 3] += credit * collected

        statements = []
        for (region, owner), quarters in booked.items():
            plan = merge(STANDARD, BY_REGION.get(region, {}))
            plan = merge(plan, {"quota": plan.quota // 5 + rep % 50 * 100})
            earned = sum([payout(plan, quarter) for quarter in quarters])
            statements.append(merge(plan, {"owner": owner, "earned": earned, "reached": sum(quarters) / plan.quota}))
            if all(later >= earlier * 0.75 for earlier, later in zip(quarters, quarters[1:])):
                growing += 1
        paid += sum([statement.earned for statement in statements])
        attainment += max(statements, key=lambda s: s.reached).reached
        top = max(statements, key=lambda s: (s.earned, s.owner))
        spread += top.earned - min(statements, key=lambda s: s.earned).earned
    return {"paid": round(paid, 2), "attainment": round(attainment, 4), "growing": growing, "spread": round(spread, 2)}
