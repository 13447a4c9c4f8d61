"""A seeded tree of valid scripts, for timing the checker."""

import random
from collections.abc import Iterator

from .generate import BRANDS

# The parts of a generated script: (declarations, statements of `run`).
# `$x` makes a part's names its own, `$n` is a number and `$w` is a word.
SCRIPT_PARTS = [
    (
        """
def bucket_$x(days):
    if days <= 0:
        return "current"
    if days <= $n:
        return "late"
    return "overdue"
""",
        """
    # Age what is still open.
    aged_$x = {}
    for inv in invoices:
        if not inv.DueDate or inv.Balance <= 0:
            continue
        label = bucket_$x(days_between(inv.DueDate, as_of))
        aged_$x[label] = aged_$x.get(label, 0) + inv.Balance
    report["ageing $x"] = [{"Bucket": k, "Owed": round(v, 2)} for k, v in aged_$x.items()]
""",
    ),
    (
        """
class Verdict_$x(Shape):
    category: Enum["subscription", "usage", "services", "credit"]
    confidence: float = field(ge=0, le=1)
    reason: str = field(max_len=$n, required=False)
""",
        """
    classified_$x = []
    for inv in invoices[:10]:
        try:
            verdict_$x = ask(
                Verdict_$x,
                "Classify this $w invoice by the kind of revenue.",
                data={"lines": [line.Description for line in (inv.Line or [])]},
                model="fast",
                min_confidence=0.8,
                limit=0.05,
            )
        except (LowConfidence, SchemaError):
            log(f"{inv.DocNumber} needs a person", total=inv.TotalAmt)
            continue
        classified_$x.append({"Invoice": inv.DocNumber, "Kind": verdict_$x.category, "Why": verdict_$x.reason})
    report["classified $x"] = classified_$x
""",
    ),
    (
        """
ACCOUNTS_$x = {"debit": "1$n", "credit": "4$n"}
""",
        """
    small_$x = [i for i in invoices if 0 < i.Balance < $n]
    picked_$x = request_choose_many(small_$x[:200], prompt="Which $w balances go?", label="{DocNumber}: {Balance}")
    posted_$x = []
    for inv in picked_$x:
        try:
            QBO.create_journal_entry(
                debit_account=ACCOUNTS_$x["debit"],
                credit_account=ACCOUNTS_$x["credit"],
                amount=inv.Balance,
                memo=f"Write off {inv.DocNumber}",
            )
        except ConnectorError as problem_$x:
            posted_$x.append({"Invoice": inv.DocNumber, "Status": f"Failed: {problem_$x}"})
            continue
        posted_$x.append({"Invoice": inv.DocNumber, "Status": "Posted"})
    report["posted $x"] = posted_$x
""",
    ),
    (
        """
def tidy_$x(name):
    words = re_sub(r"[^a-z0-9 ]+", " ", (name or "").lower()).split()
    return " ".join([w for w in words if w not in ("inc", "llc", "ltd")])
""",
        """
    accounts_$x = query(Salesforce.Account, select=["Id", "Name"], limit=$n)
    known_$x = {tidy_$x(a.Name): a.Id for a in accounts_$x}
    strangers_$x = []
    for name in unique([i.CustomerRef.name for i in invoices]):
        wanted = tidy_$x(name)
        if wanted in known_$x:
            continue
        nearest = max(known_$x.keys(), key=lambda other: similarity(wanted, other), default=None)
        strangers_$x.append({"Customer": name, "Nearest": nearest or "none for $w"})
    report["unmatched $x"] = strangers_$x
""",
    ),
    (
        """
def share_$x(part, whole):
    return round(part / whole, 4) if whole else 0
""",
        """
    sales_$x = sum(i.TotalAmt for i in invoices)
    top_$x = []
    for name, group in group_by(invoices, key=lambda i: i.CustomerRef.name).items():
        sold = sum(i.TotalAmt for i in group)
        top_$x.append({
            "Customer": name,
            "Sales": sold,
            "Shown": format_money(money(sold)),
            "Share": f"{share_$x(sold, sales_$x):.1%}",
        })
    top_$x.sort(key=lambda row: row.Sales, reverse=True)
    report["top $w $x"] = top_$x[:$n]
""",
    ),
    (
        """
class Letter_$x(Shape):
    subject: str = field(max_len=120)
    body: str = field(max_len=2$n)
""",
        """
    oldest_$x = sorted([i for i in invoices if i.DueDate], key=lambda i: i.DueDate)[:5]
    letter_$x = ask(Letter_$x, f"Draft a polite $w reminder dated {as_of}.", data={"invoices": oldest_$x})
    try:
        letter_$x = approve(letter_$x, "Is this reminder ready?", by="admin", timeout="48h")
    except (Rejected, TimedOut):
        return report
    report["letter $x"] = [{"Subject": letter_$x.subject, "Body": letter_$x.body}]
""",
    ),
]

SCRIPT_FRAME = '''"""You help the finance team of {company}."""

OUTPUT = "json"

{declarations}

def run(as_of: Date):
    assert as_of, "Pick a date"
    since = date_add(month_start(as_of), months=-{months})
    invoices = query(QBO.Invoice, where=[QBO.Invoice.TxnDate >= since], limit=5000)
    report = {{}}
{statements}
    return report
'''


def scripts(seed: int, count: int) -> Iterator[tuple[str, str]]:
    """Yields (relative path, source) for `count` different, valid scripts."""
    rng = random.Random(seed)
    for number in range(count):
        declarations: list[str] = []
        statements: list[str] = []
        for index, part in enumerate(rng.choices(SCRIPT_PARTS, k=rng.randint(2, 9))):
            word = rng.choice(BRANDS[:-1]).lower()
            for text, found in zip(part, (declarations, statements), strict=True):
                text = text.replace("$x", f"{word}{index}").replace("$w", word)
                found.append(text.replace("$n", str(rng.randrange(100, 999))))
        source = SCRIPT_FRAME.format(
            company=f"{rng.choice(BRANDS)} {number}",
            months=rng.randint(1, 24),
            declarations="\n".join(declarations),
            statements="".join(statements),
        )
        yield f"client_{number // 25:02}/app_{number:04}.py", source
