"""The tables that workloads read. A seed always gives the same data."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

Record = dict[str, Any]

# fmt: off
FIRST_NAMES = ["Ana", "Ben", "Chloé", "Dev", "Elif", "Femi", "Grace", "Hiro", "Inès", "José", "Kate", "Liam", "Mei",
               "Noor", "Omar", "Priya", "Sam", "Zoë"]
LAST_NAMES = ["Adeyemi", "Baker", "Chen", "Dubois", "Evans", "García", "Haddad", "Ito", "Jones", "Kowalski", "Müller",
              "Novak", "Patel", "Rossi"]
BRANDS = ["Alder", "Beacon", "Cobalt", "Delta", "Ember", "Fjord", "Granite", "Harbor", "Indigo", "Juniper", "Kestrel",
          "Lumen", "Meridian", "Northgate", "Orchard", "Pioneer", "Quarry", "Redwood", "Summit", "Tidewater", "Upland",
          "Vertex", "Willow", "Zürich"]
TRADES = ["Logistics", "Dental", "Foods", "Software", "Roofing", "Media", "Labs", "Freight", "& Sons",
          "Health", "Energy", "Print & Design", "Capital", "Robotics", "Textiles", "Catering"]
LEGAL_FORMS = ["Inc.", "LLC", "Ltd", "Corp.", "GmbH", "Co."]
CITIES = [("Austin", "TX"), ("Boston", "MA"), ("Denver", "CO"), ("Fresno", "CA"), ("Miami", "FL"),
          ("Albany", "NY"), ("Tacoma", "WA"), ("San José", "CA")]
REGIONS = ["North", "South", "East", "West", "Central"]
PRODUCTS = [("Platform licence", 49900), ("Extra seat", 2450), ("API calls <1M", 1275), ("Onboarding", 150000),
            ("Support & care", 19999), ("Storage", 835), ("Training day", 87500), ("Card reader", 6995),
            ("Data export", 4500), ("Consulting hour", 18500), ("Label printer", 21940), ("SMS bundle", 1599)]
# fmt: on


def amount(cents: int) -> float:
    """A float that JSON writes with exactly these digits."""
    return cents / 100


def day(offset: int) -> str:
    return (date(2026, 1, 1) + timedelta(offset)).isoformat()


def misspell(rng: random.Random, text: str) -> str:
    at = rng.randrange(1, len(text) - 1)
    return rng.choice(
        [
            text,
            text[:at] + text[at + 1 :],
            text[:at] + text[at] + text[at:],
            text[:at] + rng.choice("aeio") + text[at + 1 :],
        ]
    )


def make_customer(rng: random.Random, number: int) -> Record:
    customer: Record = {
        "Id": str(100 + number),
        "DisplayName": f"{rng.choice(BRANDS)} {rng.choice(TRADES)} {rng.choice(LEGAL_FORMS)}",
        "Region": rng.choice(REGIONS),
        "Tier": rng.choice(["standard", "standard", "silver", "gold"]),
        "Owner": f"{rng.choice(FIRST_NAMES[:6])} {rng.choice(LAST_NAMES[:4])}",
        "CreditLimit": rng.randrange(5, 60) * 1000,
    }
    if rng.random() < 0.85:
        city, state = rng.choice(CITIES)
        customer["BillAddr"] = {"City": city, "State": state, "PostalCode": str(rng.randrange(10000, 99999))}
    return customer


def make_invoice(rng: random.Random, number: int, customer: Record) -> Record:
    lines, total = [], 0
    for _ in range(rng.choice([1, 1, 2, 3, 3, 5])):
        product = rng.randrange(len(PRODUCTS))
        name, price = PRODUCTS[product]
        quantity = rng.randint(1, 12)
        total += price * quantity
        lines.append(
            {
                "Description": f"{name}, order {rng.randrange(1000, 9999)}",
                "Amount": amount(price * quantity),
                "SalesItemLineDetail": {
                    "ItemRef": {"value": str(product + 1), "name": name},
                    "Qty": quantity,
                    "UnitPrice": amount(price),
                },
            }
        )
    issued = rng.randrange(330)
    invoice: Record = {
        "Id": str(5000 + number),
        "DocNumber": f"INV-{100000 + number}",
        "TxnDate": day(issued),
        "CustomerRef": {"value": customer["Id"], "name": customer["DisplayName"]},
        "TotalAmt": amount(total),
        "Balance": amount(rng.choice([0, total, total, rng.randrange(total)])),
        "Line": lines,
    }
    if rng.random() < 0.95:
        invoice["DueDate"] = day(issued + rng.choice([15, 30, 30, 60]))
    if rng.random() < 0.7:
        invoice["SalesTermRef"] = {"value": "3", "name": rng.choice(["Net 15", "Net 30", "Disputed"])}
    return invoice


def make_payment(rng: random.Random, number: int, invoice: Record) -> Record:
    total = round(invoice["TotalAmt"] * 100)
    payment = {
        "Id": str(70000 + number),
        "TxnDate": day(rng.randrange(365)),
        "CustomerRef": dict(invoice["CustomerRef"]),
        "Amount": amount(rng.choice([total, total, total // 2, rng.randrange(1, total)])),
        "Method": rng.choice(["ach", "ach", "card", "wire", "check"]),
    }
    if rng.random() < 0.9:
        payment["LinkedTxn"] = {"TxnId": invoice["Id"] if rng.random() < 0.95 else "0", "TxnType": "Invoice"}
    return payment


def make_bank_line(rng: random.Random, invoice: Record) -> Record:
    payer = misspell(rng, invoice["CustomerRef"]["name"])
    trace = rng.randrange(10**9, 10**10)
    value = f"{rng.randrange(100, 900000) / 100:,.2f}"
    return {
        "Date": day(rng.randrange(365)),
        "Payer": rng.choice([payer, payer.upper()]),
        "Account": str(rng.randrange(10**15, 10**16)),
        "Memo": rng.choice(
            [
                f"ACH CREDIT {payer.upper()} REF {invoice['DocNumber']} TRACE#{trace}",
                f"WIRE IN  {payer} /inv {invoice['DocNumber'][4:]}/ PO-{rng.randrange(1000, 99999)}",
                f"CHECK {rng.randrange(1000, 9999)} DEPOSIT {payer.upper()}",
                f"CARD *{rng.randrange(1000, 9999)} {rng.choice(BRANDS).upper()} STORE {rng.choice(CITIES)[1]}",
                f"MONTHLY SERVICE FEE   {trace}",
            ]
        ),
        "Amount": rng.choice([value, value, f"${value}", f"({value})", f"-{value}", f" {value} ", "N/A"]),
    }


def make_contact(rng: random.Random, customer: Record) -> Record:
    first, last = rng.choice(FIRST_NAMES), rng.choice(LAST_NAMES)
    name = rng.choice([f"{first} {last}", f"  {last}, {first}", f"Dr. {first}  {last} ", f"Ms {first} {last}"])
    contact = {"Name": rng.choice([name, name.upper(), name.lower()]), "Company": customer["DisplayName"]}
    if rng.random() < 0.9:
        domain = customer["DisplayName"].split()[0]
        contact["Email"] = rng.choice(["{}.{}@{}.example", " {}.{}+news@{}.EXAMPLE ", "{} {} at {}"]).format(
            first, last, domain
        )
    if rng.random() < 0.8:
        contact["Phone"] = rng.choice(["({}) 555-{}", "{}.555.{}", "+1 {} 555 {}", "{}-{}"]).format(
            rng.randrange(200, 999), rng.randrange(1000, 9999)
        )
    return contact


def make_loan(rng: random.Random, number: int) -> Record:
    return {
        "Id": f"L-{number}",
        "Principal": amount(rng.randrange(500000, 40000000)),
        "Rate": rng.randrange(250, 1150) / 10000,
        "Months": rng.choice([36, 60, 120, 180, 360]),
    }


def make_subscription(rng: random.Random, number: int, customer: Record) -> Record:
    start = rng.randrange(-365, 300)
    subscription = {
        "Id": f"S-{number}",
        "CustomerId": customer["Id"],
        "Start": day(start),
        "Plan": rng.choice(["starter", "team", "business"]),
        "Months": rng.choice([3, 6, 12, 12, 24]),
        "Amount": amount(rng.randrange(30000, 6000000)),
    }
    if rng.random() < 0.2:
        subscription["CancelledOn"] = day(start + rng.randrange(20, 300))
    return subscription


def make_movement(rng: random.Random, number: int) -> Record:
    name, price = rng.choice(PRODUCTS)
    movement: Record = {"Id": f"M-{number}", "Item": name, "Site": rng.choice(CITIES)[0], "Date": day(number // 6)}
    kind = rng.choice(["receipt", "receipt", "sale", "sale", "sale", "sample", "scrap"])
    movement |= {"Kind": kind, "Qty": rng.randint(10, 60) if kind == "receipt" else rng.randint(1, 30)}
    if kind == "receipt":
        movement["Cost"] = amount(movement["Qty"] * price * rng.randint(40, 70) // 100)
        movement["Freight"] = amount(rng.randrange(500, 12000))
    return movement


def tables(seed: int, scale: float = 1.0) -> dict[str, list[Record]]:
    """Every table by name. A workload gets the ones that its `run` names."""
    rng = random.Random(seed)

    def rows(count: int) -> range:
        return range(max(4, round(count * scale)))

    customers = [make_customer(rng, n) for n in rows(300)]
    invoices = [make_invoice(rng, n, rng.choice(customers)) for n in rows(2000)]
    # The tables share one random stream: a new one goes last, so that a seed keeps its data.
    return {
        "customers": customers,
        "invoices": invoices,
        "payments": [make_payment(rng, n, rng.choice(invoices)) for n in rows(2000)],
        "bank": [make_bank_line(rng, rng.choice(invoices)) for _ in rows(2000)],
        "contacts": [make_contact(rng, rng.choice(customers)) for _ in rows(2000)],
        "loans": [make_loan(rng, n) for n in rows(40)],
        "subscriptions": [make_subscription(rng, n, rng.choice(customers)) for n in rows(300)],
        "movements": [make_movement(rng, n) for n in rows(2000)],
    }


def invoice_stream(seed: int) -> Iterator[Record]:
    """Invoices without end, for an input of a given size."""
    rng = random.Random(seed)
    customers = [make_customer(rng, n) for n in range(2000)]
    number = 0
    while True:
        yield make_invoice(rng, number, rng.choice(customers))
        number += 1
