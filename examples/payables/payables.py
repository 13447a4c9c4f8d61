"""You read suppliers' invoices for the accounts payable of a manufacturer."""

# Turns the invoice PDFs of a folder into QuickBooks bills, each with its PDF attached. The AI only reads them. Code
# checks the arithmetic, the vendor and that the bill is new, and a person approves the rest with the PDFs at hand.


class Invoice(Shape):
    vendor: str = field(max_len=100, label="Who sent it")
    number: str = field(min_len=1, max_len=21)
    dated: Date
    due: Date
    currency: str = field(label="Its ISO code")
    lines: list[float] = field(min_len=1, label="The amount of each line, tax and shipping included")
    total: float  # lsc: allow(ai-amount) it is copied from the page, and checked against the lines
    kind: Enum["freight", "materials", "services"]
    confidence: float = field(ge=0, le=1)


class Params(Parameters):
    accounts: dict[str, str] = field(default={}, label="The Id of the expense account for each kind of invoice")
    approver: Role = "controller"


def bare(text):
    """Without the capitals, spaces and marks in which two spellings of one number or name differ."""
    return "".join([sign for sign in (text or "").lower() if sign not in " #-./,"])


def is_alike(known, printed):
    """An invoice may add a legal form, such as Corporation."""
    return printed.lower().startswith(known.lower() + " ") or similarity(bare(known), bare(printed)) >= 0.8


def objection(invoice, vendors, known):
    """Why a person must enter it, or None."""
    if invoice.currency != "USD" or invoice.total <= 0:
        return "It is not an amount owed in US dollars"
    if sum(invoice.lines) != invoice.total:
        return f"Its lines come to {money(sum(invoice.lines))}, and its total is {money(invoice.total)}"
    if len(vendors) != 1:
        return f"No one vendor is named like {invoice.vendor}"
    if (vendors[0].Id, bare(invoice.number)) in known:
        return f"Bill {invoice.number} is entered already"
    return None


def run(params: Params):
    files = Files.list_files(pattern="*.pdf")
    vendors = query(QBO.Vendor)
    entered = query(QBO.Bill, where=[QBO.Bill.TxnDate >= date_add(today(), years=-1)])
    known = [(bill.VendorRef.value, bare(bill.get("DocNumber"))) for bill in entered]

    bills = []
    by_hand = []
    for file in files:
        try:
            document = Files.read_document(path=file.path)
        except ConnectorError as error:
            by_hand.append({"File": file.path, "Why": str(error)})
            continue
        try:
            invoice = ask(Invoice, "Read this invoice.", data={"invoice": document}, min_confidence=0.9, limit=0.1)
        except (LowConfidence, ModelError, SchemaError):
            by_hand.append({"File": file.path, "Why": "The AI could not read it"})
            continue

        alike = [vendor for vendor in vendors if is_alike(vendor.DisplayName, invoice.vendor)]
        why = objection(invoice, alike, known)
        if why:
            by_hand.append({"File": file.path, "Why": why})
            continue
        known.append((alike[0].Id, bare(invoice.number)))
        bills.append({
            "Vendor": alike[0].DisplayName,
            "Vendor id": alike[0].Id,
            "Number": invoice.number,
            "Dated": invoice.dated,
            "Due": invoice.due,
            "Account": params.accounts[invoice.kind],
            "Total": money(invoice.total),
            "Document": document,
        })

    bills = approve(bills, "Enter these bills?", by=params.approver, timeout="2d")
    for bill in bills:
        line = {
            "Amount": bill.Total,
            "DetailType": "AccountBasedExpenseLineDetail",
            "AccountBasedExpenseLineDetail": {"AccountRef": {"value": bill.Account}},
        }
        made = QBO.create_bill(bill={
            "VendorRef": {"value": bill["Vendor id"]},
            "DocNumber": bill.Number,
            "TxnDate": bill.Dated,
            "DueDate": bill.Due,
            "Line": [line],
        })
        # A dry run makes no bill to attach it to.
        if made:
            QBO.attach_document(entity="Bill", id=made.Bill.Id, document=bill.Document)

    return workbook(
        sheet("Bills", bills, columns=["Vendor", "Number", "Due", "Total"], formats={"Due": "date"}, totals={"Total": "sum"}),
        sheet("To enter by hand", by_hand),
    )
