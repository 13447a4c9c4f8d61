# Pays the bills that are due in an ERP's database, with a SEPA credit transfer file (pain.001.001.09) for the bank.

ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
# Each spelling, with the small letters that it stands for.
SPELLINGS = {
    "+": "&", "ae": "äæ", "oe": "öøœ", "ue": "ü", "ss": "ß", "a": "àáâãåăą", "c": "çćč", "d": "ďđ", "e": "èéêëęě", "g": "ğ",
    "i": "ìíîïı", "l": "ľł", "n": "ñńň", "o": "òóôõő", "r": "ř", "s": "śşšș", "t": "ťț", "u": "ùúûůű", "y": "ý", "z": "źżž",
}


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


def spelt(sign):
    """In the signs that every SEPA bank takes, or None. None of them needs an escape in XML text."""
    if re_search(r"[A-Za-z0-9/?:().,'+ -]", sign):
        return sign
    for spelling, letters in SPELLINGS.items():
        if sign.lower() in letters:
            return spelling if sign in letters else spelling[0].upper() + spelling[1:]
    return None


def plain(text, longest):
    return " ".join("".join([spelt(sign) or " " for sign in text]).split())[:longest]


def objection(payment):
    """Why a person must pay it, or None."""
    if not is_iban(payment.IBAN):
        return "Its IBAN is wrong"
    # The bank compares the name with that of the account's holder.
    if not plain(payment.Vendor, 70) or any(sign.upper() != sign.lower() and not spelt(sign) for sign in payment.Vendor):
        return "Its vendor's name cannot be written in Latin letters"
    if payment.Amount != round(payment.Amount, 2):
        return "It is not a whole number of cents"
    return None


def transfer(payment):
    return f"""
      <CdtTrfTxInf>
        <PmtId><EndToEndId>BILL-{payment.Id}</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">{payment.Amount.amount:.2f}</InstdAmt></Amt>
        <Cdtr><Nm>{plain(payment.Vendor, 70)}</Nm></Cdtr>
        <CdtrAcct><Id><IBAN>{payment.IBAN}</IBAN></Id></CdtrAcct>
        <RmtInf><Ustrd>{plain(payment.Bill, 140) or payment.Id}</Ustrd></RmtInf>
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
        iban = "".join((bill.iban or "").split()).upper()
        row = {"Id": bill.id, "Vendor": bill.name, "Bill": bill.number, "IBAN": iban, "Amount": money(bill.cents / 100, "EUR")}
        why = objection(row)
        if why:
            row["Why"] = why
            held.append(row)
        else:
            payments.append(row)

    if payments:
        total = sum(payment.Amount for payment in payments)
        approve(payments, f"Pay {total} on {pay_on}?", by=params.approver, timeout="1d")
        # The bills are marked before the file exists, so a run that stops in between can never pay one twice.
        marked = Erp.assign(batch=batch, ids=[payment.Id for payment in payments])
        assert marked is None or marked.changed == len(payments), "Another run has taken some of these bills."
        Bank.save(path=path, content=sepa_file(batch, pay_on, payments, params), encoding="ascii")

    return workbook(sheet("Paid", payments, totals={"Amount": "sum"}), sheet("Not paid", held))
