"""You support a renewals desk. You judge how likely a customer is to leave, from their record and
their support cases. Ask the account owner when the records do not tell you."""

# Prices one expiring contract and opens its renewal opportunity. The agent judges the risk, and the
# pricing policy below turns that into a number.

SHARE_OF_UPLIFT = {"low": 1, "medium": 0.5, "high": 0}


class Assessment(Shape):
    risk: Enum["low", "medium", "high"]
    briefing: str = field(max_len=400)


class Params(Parameters):
    uplift: float = field(default=0.05, ge=0, le=0.2, label="Yearly price increase")
    notice_days: int = field(default=90, ge=1, le=365, label="How far ahead to look")


def run(params: Params):
    contracts = query(
        Salesforce.Contract,
        select=["ContractNumber", "AccountId", "Account.Name", "EndDate", "Annual_Value__c"],
        where=[
            Salesforce.Contract.Status == "Activated",
            Salesforce.Contract.EndDate >= today(),
            Salesforce.Contract.EndDate <= date_add(today(), days=params.notice_days),
        ],
    )
    contract = request_choose(
        sorted(contracts, key=lambda contract: contract.EndDate),
        prompt="Which contract do you want to renew?",
        label="{Account.Name}, ends {EndDate}",
    )
    if contract is None:
        return f"No contract ends in the next {params.notice_days} days."

    assessment = agent(
        Assessment,
        "Assess the risk that this customer does not renew, and brief the account owner in two sentences.",
        data={"account_id": contract.AccountId, "ends": contract.EndDate},
        tools=[Salesforce.sf_get_record, Salesforce.sf_soql_query],
        steps=6,
        limit=0.30,
    )

    # The risk is an Enum, so the price may be written. The briefing is free text, so a person reads it first.
    uplift = params.uplift * SHARE_OF_UPLIFT[assessment.risk]
    price = round(money(contract.Annual_Value__c) * (1 + uplift), 2)
    try:
        briefing = approve(assessment.briefing, f"Open the renewal at {price}, with this briefing?")
    except (Rejected, TimedOut):
        return "The renewal was not opened."

    Salesforce.sf_create_record(
        sobject="Opportunity",
        record={
            "Name": f"{contract.Account.Name} renewal {year(contract.EndDate)}",
            "AccountId": contract.AccountId,
            "Type": "Renewal",
            "StageName": "Proposal",
            "CloseDate": contract.EndDate,
            "Amount": price,
            "Description": briefing,
        },
    )
    return {
        "Customer": contract.Account.Name,
        "Risk": assessment.risk,
        "Current price": format_money(contract.Annual_Value__c),
        "Uplift": f"{uplift:.1%}",
        "Renewal price": format_money(price),
    }
