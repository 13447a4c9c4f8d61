# A quarter's commission statements. Bookings up to quota earn the base rate, and those above it the
# accelerated rate. A deal that crosses the quota is split between the two.


class Params(Parameters):
    base_rate: float = field(default=0.08, ge=0, le=0.5, label="Rate up to quota")
    accelerated_rate: float = field(default=0.12, ge=0, le=0.5, label="Rate above quota")
    renewal_credit: float = field(default=0.25, ge=0, le=1, label="Share of a renewal that counts")


def credit_for(deal, params):
    share = params.renewal_credit if deal.Type == "Renewal" else 1
    return money(deal.Amount) * share


def commission_on(credit, booked, quota, params):
    below_quota = min(credit, max(quota - booked, money(0)))
    return round(below_quota * params.base_rate + (credit - below_quota) * params.accelerated_rate, 2)


def run(params: Params, quarter_end: Date, quotas: dict[str, float]):
    assert quarter_end == month_end(quarter_end), "A quarter ends on the last day of a month"
    quarter_start = date_add(month_start(quarter_end), months=-2)
    deals = query(
        Salesforce.Opportunity,
        select=["Name", "Type", "Amount", "CloseDate", "Owner.Name"],
        where=[
            Salesforce.Opportunity.IsWon == True,
            Salesforce.Opportunity.CloseDate >= quarter_start,
            Salesforce.Opportunity.CloseDate <= quarter_end,
        ],
    )
    by_territory = group_by(sorted(deals, key=lambda deal: deal.CloseDate), key=lambda deal: deal.Owner.Name)
    no_quota = [name for name in by_territory if not quotas.get(name)]
    assert not no_quota, f"These owners closed deals and have no quota: {', '.join(no_quota)}"

    statements = []
    detail = []
    for territory, quota in quotas.items():
        booked = money(0)
        earned = money(0)
        for deal in by_territory.get(territory, []):
            credit = credit_for(deal, params)
            commission = commission_on(credit, booked, money(quota), params)
            booked += credit
            earned += commission
            detail.append({
                "Territory": territory,
                "Deal": deal.Name,
                "Closed": deal.CloseDate,
                "Credit": credit,
                "Commission": commission,
            })
        statements.append({
            "Territory": territory,
            "Quota": money(quota),
            "Credit": booked,
            "Attainment": booked.amount / quota if quota else None,
            "Commission": earned,
        })

    return workbook(
        sheet(
            "Statements",
            statements,
            formats={"Attainment": "percent"},
            totals={"Quota": "sum", "Credit": "sum", "Commission": "sum"},
            highlight=[{"column": "Attainment", "op": ">=", "value": 1, "style": "green"}],
        ),
        sheet("Deals", detail, formats={"Closed": "date"}, totals={"Credit": "sum", "Commission": "sum"}),
    )
