# Pays the bills that are due in an ERP's database, with a SEPA credit transfer file (pain.001.001.09) for the bank.

ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
SPELLINGS = {"&": "+", "ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ß": "ss", "é": "e", "è": "e"}


class Params(Parameters):
    payer: str = field(default="", label="The company's name at its bank")
    iban: str = field(default="", label="The account to pay from")
    bic: str = ""
    approver: Role = "treasurer"


def is_iban(text):
    """Whether its check digits are right."""
    if not re_search(r"^[A-Z]{2}\d{2}[A-Z0-9]{11,30}$", text):
        return False
    rest = 0
    for sign in text[4:] + text[:4]:
        value = ALPHABET.find(sign)
        rest = (rest * (100 if value > 9 else 10) + value) % 97
    return rest == 1


def plain(text, longest):
    """Text in the signs that every SEPA bank takes. None of them means anything in XML."""
    return "".join([sign if re_search(r"[A-Za-z0-9/?:().,+ -]", sign) else SPELLINGS.get(sign, " ") for sign in text])[:longest]


def transfer(payment):
    return f"""
      <CdtTrfTxInf>
        <PmtId><EndToEndId>BILL-{payment.Id}</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">{payment.Amount.amount:.2f}</InstdAmt></Amt>
        <Cdtr><Nm>{plain(payment.Vendor, 70)}</Nm></Cdtr>
        <CdtrAcct><Id><IBAN>{payment.IBAN}</IBAN></Id></CdtrAcct>
        <RmtInf><Ustrd>{plain(payment.Bill, 140)}</Ustrd></RmtInf>
      </CdtTrfTxInf>"""


def sepa_file(batch, pay_on, payments, params):
    total = sum(payment.Amount for payment in payments)
    counts = f"<NbOfTxs>{len(payments)}</NbOfTxs><CtrlSum>{total.amount:.2f}</CtrlSum>"
    transfers = "".join([transfer(payment) for payment in payments])
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
  <CstmrCdtTrfInitn>
    <GrpHdr>
      <MsgId>{batch}</MsgId><CreDtTm>{run_started_at()}</CreDtTm>{counts}
      <InitgPty><Nm>{plain(params.payer, 70)}</Nm></InitgPty>
    </GrpHdr>
    <PmtInf>
      <PmtInfId>{batch}</PmtInfId><PmtMtd>TRF</PmtMtd>{counts}
      <PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
      <ReqdExctnDt><Dt>{pay_on}</Dt></ReqdExctnDt>
      <Dbtr><Nm>{plain(params.payer, 70)}</Nm></Dbtr>
      <DbtrAcct><Id><IBAN>{params.iban}</IBAN></Id></DbtrAcct>
      <DbtrAgt><FinInstnId><BICFI>{plain(params.bic, 11)}</BICFI></FinInstnId></DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>{transfers}
    </PmtInf>
  </CstmrCdtTrfInitn>
</Document>
"""


def run(pay_on: Date, params: Params):
    assert is_iban(params.iban), "The parameter iban is not an IBAN."
    batch = f"PAY-{pay_on}"
    path = f"outbox/{batch}.xml"
    earlier = Bank.list_files(pattern=path)
    assert not earlier, f"{path} has been made already."

    bills = Erp.due(day=pay_on)
    payments = []
    held = []
    for bill in bills:
        iban = (bill.iban or "").replace(" ", "").upper()
        row = {"Id": bill.id, "Vendor": bill.name, "Bill": bill.number, "IBAN": iban, "Amount": money(bill.cents / 100, "EUR")}
        if is_iban(iban):
            payments.append(row)
        else:
            held.append(row)

    if payments:
        total = sum(payment.Amount for payment in payments)
        approve(payments, f"Pay {total} on {pay_on}?", by=params.approver, timeout="1d")
        # The bills are marked before the file exists, so a run that stops in between can never pay one twice.
        marked = Erp.assign(batch=batch, ids=[payment.Id for payment in payments])
        assert marked is None or marked.changed == len(payments), "Another run has taken some of these bills."
        Bank.save(path=path, content=sepa_file(batch, pay_on, payments, params), encoding="ascii")

    return workbook(sheet("Paid", payments, totals={"Amount": "sum"}), sheet("Wrong IBAN", held))
