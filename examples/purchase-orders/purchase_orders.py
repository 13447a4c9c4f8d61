"""You work on an order desk. You copy billing details out of customers' messages exactly as they are
written. If a message gives no purchase order number, abstain."""

# Many customers will not pay an invoice that lacks their purchase order number. This finds it in the notes
# of each won deal that has none, along with the contact who should get the invoice.


class BillingDetails(Shape):
    po_number: str = field(pattern=r"^[A-Z0-9][A-Z0-9/-]{3,19}$")
    invoice_email: str = field(max_len=120)
    quote: str = field(max_len=200)
    abstain: bool = False


def run():
    deals = query(
        Salesforce.Opportunity,
        select=["Id", "Name", "AccountId", "Description"],
        where=[Salesforce.Opportunity.IsWon == True, Salesforce.Opportunity.PO_Number__c == None],
        limit=40,
    )

    outcomes = []
    for deal in deals:
        outcome = {"Deal": deal.Name, "PO number": None, "Outcome": "Ask the customer for a purchase order"}
        outcomes.append(outcome)
        if not deal.Description:
            continue
        try:
            found = ask(
                BillingDetails,
                "Find the purchase order number and the address for invoices, and quote the sentence with the number.",
                data={"notes": deal.Description},
                model="fast",
                limit=0.02,
            )
        except (Abstain, SchemaError):
            continue
        if found.po_number not in deal.Description or found.quote not in deal.Description:
            outcome.Outcome = "Read the notes: the AI's answer is not in them"
            continue

        contacts = query(
            Salesforce.Contact,
            select=["Id", "Email"],
            where=[Salesforce.Contact.AccountId == deal.AccountId],
        )
        contact_ids = {contact.Email.lower(): contact.Id for contact in contacts if contact.Email}
        if found.invoice_email.lower() not in contact_ids:
            outcome.Outcome = f"Confirm {found.invoice_email}: it is not a contact"
            continue

        # Each of the AI's three values is cleared in the way that suits it.
        po_number = validate_pattern(found.po_number, r"^[A-Z0-9][A-Z0-9/-]{3,19}$")
        email = validate_in(found.invoice_email.lower(), contact_ids)
        # lsc: allow(trusted-value) because the test above found the quote in the deal's own notes
        quote = trust(found.quote, reason="It is copied word for word from the deal's notes")
        Salesforce.sf_update_record(
            sobject="Opportunity",
            id=deal.Id,
            record={"PO_Number__c": po_number, "PO_Source__c": quote, "Billing_Contact__c": contact_ids[email]},
        )
        outcome["PO number"] = po_number
        outcome.Outcome = f"Ready to invoice {email}"
    return outcomes
