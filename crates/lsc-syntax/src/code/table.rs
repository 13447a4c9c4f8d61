//! The table of errors, warnings and notices: each one's stable name, why it exists, a script that has it and one that
//! does not. The notices come last. A warning that only a lint gives is declared in that lint's file instead.
//!
//! A test of the checker runs both scripts of each entry.

codes! {
SyntaxError = "syntax-error",
    "Every script is a valid Python file, and this line is not Python.",
wrong: "
def run(total: float):
    if total > 0
        return total",
right: "
def run(total: float):
    if total > 0:
        return total";

Prose = "prose",
    "Sentences never run. Logic is code, text for the AI is a prompt or the docstring, and anything else is a \
     comment.",
wrong: "
def run():
    Add the tax to the net amount
    return 120",
right: "
def run():
    # Add the tax to the net amount
    return 120";

InvalidCharacter = "invalid-character",
    "Curly quotes, long dashes and special spaces come from pasting out of a document or an email. Outside text, code \
     takes only their plain forms.",
wrong: "
def run():
    return “paid”",
right: r#"
def run():
    return "paid""#;

Indentation = "indentation",
    "Indents say which lines belong to a block, so the lines of one block must line up.",
wrong: "
def run():
    net = 100
        return net",
right: "
def run():
    net = 100
    return net";

TabIndent = "tab-indent",
    "Blocks are indented with spaces, because editors disagree on how wide a tab is.",
wrong: "def run():\n\treturn 1",
right: "
def run():
    return 1";

SizeLimit = "size-limit",
    "A script has at most 200,000 characters, 128 levels of nesting, and 5,000 operators or `elif`s in one chain. A \
     Shape nests at most 32 levels deep and has at most 10,000 fields, counting those of the Shapes inside it.",
wrong: "
def run():
    return ----------------------------------------------------------------------------------------------------------------------------------1",
right: "
def run():
    return 1";

FStringQuote = "f-string-quote",
    "Inside the braces of an f-string, its own quote would end the string.",
wrong: r#"
def run(bill):
    return f"Due {bill["date"]}""#,
right: r#"
def run(bill):
    return f"Due {bill['date']}""#;

FStringField = "f-string-field",
    "A field of an f-string holds one value and, after a colon, a number format. It has no conversion, `=` or \
     backslash.",
wrong: r#"
def run(name):
    return f"Payee {name!r}""#,
right: r#"
def run(name):
    return f"Payee '{name}'""#;

Import = "import",
    "There are no libraries. Numbers, money, dates, text and grouping are built in.",
wrong: "
import math
def run():
    return math.floor(2.5)",
right: "
def run():
    return floor(2.5)";

WhileLoop = "while-loop",
    "Every loop walks a list of known length, so that every run ends.",
wrong: "
def run():
    owed = 900
    while owed > 0:
        owed -= 250",
right: "
def run():
    owed = 900
    for payment in range(12):
        if owed <= 0:
            break
        owed -= 250";

Raise = "raise",
    "A script stops itself with `assert`, whose message becomes the run's error.",
wrong: r#"
def run(days: int):
    if days < 0:
        raise ValueError("Negative days")"#,
right: r#"
def run(days: int):
    assert days >= 0, "Negative days""#;

UnsupportedStatement = "unsupported-statement",
    "`with`, `del`, `global`, `nonlocal`, `match`, `type`, `yield`, `async` and `await` are not part of the dialect.",
wrong: r#"
def run(row):
    del row["tax"]
    return row"#,
right: r#"
def run(row):
    return {k: v for k, v in row.items() if k != "tax"}"#;

Decorator = "decorator",
    "A function does only what its body says, so nothing may wrap it.",
wrong: "
@cache
def run():
    return 1",
right: "
def run():
    return 1";

PlainClass = "plain-class",
    "A class is either a `Shape`, which describes a record, or the script's `Parameters`.",
wrong: "
class Bill:
    payee: str
def run():
    return 1",
right: r#"
class Bill(Shape):
    payee: str
def run():
    return Bill(payee="Acme")"#;

ClassMember = "class-member",
    "A class lists fields with their types. What would be a method is a top-level function.",
wrong: "
class Bill(Shape):
    net: float
    def gross(self):
        return self.net * 1.2
def run():
    return 1",
right: "
class Bill(Shape):
    net: float
def gross(bill):
    return bill.net * 1.2
def run():
    return gross(Bill(net=5))";

NestedDefinition = "nested-definition",
    "Functions and classes are declared at the top level only.",
wrong: "
def run():
    def taxed(net):
        return net * 1.2
    return taxed(5)",
right: "
def taxed(net):
    return net * 1.2
def run():
    return taxed(5)";

DefaultParameter = "default-parameter",
    "Every call passes every argument, so a reader sees all the values that it uses.",
wrong: "
def taxed(net, rate=0.2):
    return net * (1 + rate)
def run():
    return taxed(5)",
right: "
def taxed(net, rate):
    return net * (1 + rate)
def run():
    return taxed(5, 0.2)";

Unpacking = "unpacking",
    "`*` and `**` cannot spread or collect values in a call, a parameter list, a list, a dict or an assignment.",
wrong: r#"
def run(bill):
    return {**bill, "paid": True}"#,
right: r#"
def run(bill):
    return merge(bill, {"paid": True})"#;

Set = "set",
    "There are no sets. A list keeps its order, so results are the same on every run.",
wrong: r#"
def run(code):
    return code in {"EUR", "GBP"}"#,
right: r#"
def run(code):
    return code in ["EUR", "GBP"]"#;

ChainedAssignment = "chained-assignment",
    "One line makes one assignment.",
wrong: "
def run():
    debits = credits = 0
    return debits - credits",
right: "
def run():
    debits = 0
    credits = 0
    return debits - credits";

AnnotatedAssignment = "annotated-assignment",
    "Types belong to the fields of a class and to the inputs of `run`, not to variables.",
wrong: "
def run():
    owed: float = 0
    return owed",
right: "
def run():
    owed = 0
    return owed";

AssignmentExpression = "assignment-expression",
    "An assignment is a line of its own, never part of a condition.",
wrong: "
def run(memo):
    if (n := len(memo)) > 80:
        return n",
right: "
def run(memo):
    n = len(memo)
    if n > 80:
        return n";

InvalidTarget = "invalid-target",
    "Only a name, a field, an item or a slice can be assigned to.",
wrong: "
def run(memo):
    len(memo) = 80",
right: "
def run(memo):
    memo = memo[:80]
    return memo";

ElseClause = "else-clause",
    "A loop has no `else`, and a `try` has no `else` or `finally`.",
wrong: r#"
def run(bills):
    for bill in bills:
        if bill.late:
            return "late"
    else:
        return "current""#,
right: r#"
def run(bills):
    for bill in bills:
        if bill.late:
            return "late"
    return "current""#;

BitwiseOperator = "bitwise-operator",
    "Numbers are decimals and have no bits. Conditions are joined with `and`, `or` and `not`.",
wrong: "
def run(due: bool, unpaid: bool):
    return due & unpaid",
right: "
def run(due: bool, unpaid: bool):
    return due and unpaid";

IsComparison = "is-comparison",
    "`is` only asks whether a value is missing. Other values are compared with `==`.",
wrong: "
def run(paid: bool):
    return paid is True",
right: "
def run(paid: bool):
    return paid == True";

UnsupportedLiteral = "unsupported-literal",
    "There are no bytes, complex numbers or `...`.",
wrong: r#"
def run():
    return b"paid""#,
right: r#"
def run():
    return "paid""#;

PrivateField = "private-field",
    "A field whose name begins with `_` is read as a key.",
wrong: "
def run(bill):
    return bill._ref",
right: r#"
def run(bill):
    return bill["_ref"]"#;

TopLevelStatement = "top-level-statement",
    "The top level only declares things. All that a script does is inside `run` and its helpers.",
wrong: r#"
log("Starting")
def run():
    return 1"#,
right: r#"
def run():
    log("Starting")
    return 1"#;

MissingRun = "missing-run",
    "A run starts at the function named `run`.",
wrong: "
def main():
    return 1",
right: "
def run():
    return 1";

DuplicateName = "duplicate-name",
    "Each constant, class, function, field and parameter is declared once.",
wrong: "
RATE = 0.2
RATE = 0.05
def run():
    return RATE",
right: "
RATE = 0.2
REDUCED_RATE = 0.05
def run():
    return RATE + REDUCED_RATE";

ReservedName = "reserved-name",
    "The names of steps, clearing functions and constants always mean the same thing, and no name begins with two \
     underscores.",
wrong: r#"
def run():
    query = "unpaid"
    return query"#,
right: r#"
def run():
    search = "unpaid"
    return search"#;

UnknownName = "unknown-name",
    "The name is not a variable of this function, a constant, a helper, a Shape or a built-in.",
wrong: "
def run():
    balance = 5
    return balanse",
right: "
def run():
    balance = 5
    return balance";

NotAValue = "not-a-value",
    "Functions, Shapes, connectors and tools are only called. They cannot be stored, returned or passed on, except \
     for a function as `key=`.",
wrong: "
def run():
    return today",
right: "
def run():
    return today()";

NotCallable = "not-callable",
    "Only a helper, a built-in, a Shape or a step can be called. A variable hides a built-in of the same name in its \
     whole function.",
wrong: r#"
def run():
    month = month("2026-03-31")
    return month"#,
right: r#"
def run():
    period = month("2026-03-31")
    return period"#;

UnavailableFunction = "unavailable-function",
    "This function of Python's is not part of the dialect.",
wrong: "
def run(bills):
    return list(reversed(bills))",
right: "
def run(bills):
    return bills[::-1]";

UnknownMethod = "unknown-method",
    "Text, lists and dicts have a fixed set of methods.",
wrong: "
def run(bills):
    return bills.copy()",
right: "
def run(bills):
    return list(bills)";

Lambda = "lambda",
    "A `lambda` takes one item, and is only written as a `key=`.",
wrong: "
def run():
    taxed = lambda net: net * 1.2",
right: "
def taxed(net):
    return net * 1.2
def run():
    return taxed(5)";

ConstantNotLiteral = "constant-not-literal",
    "A constant is written out in full: numbers, text, `True`, `False`, `None`, and lists, tuples and dicts of those.",
wrong: "
QUARTER_DAYS = 13 * 7
def run():
    return QUARTER_DAYS",
right: "
QUARTER_DAYS = 91
def run():
    return QUARTER_DAYS";

ConstantChanged = "constant-changed",
    "Constants and parameters are frozen all the way down. Change a copy.",
wrong: r#"
CODES = ["EUR"]
def run():
    CODES.append("GBP")"#,
right: r#"
CODES = ["EUR"]
def run():
    codes = list(CODES)
    codes.append("GBP")
    return codes"#;

Recursion = "recursion",
    "No function calls itself, directly or through others, so that every run ends.",
wrong: "
def grown(sum, years):
    return grown(sum * 1.05, years - 1) if years else sum
def run():
    return grown(100, 3)",
right: "
def grown(sum, years):
    for year in range(years):
        sum *= 1.05
    return sum
def run():
    return grown(100, 3)";

Arguments = "arguments",
    "A call gives each required argument once, and none that the function, Shape or step does not take.",
wrong: r#"
def run():
    return days_between("2026-01-31")"#,
right: r#"
def run():
    return days_between("2026-01-31", today())"#;

NumberRange = "number-range",
    "A number has 28 significant digits and is smaller than 7.9e28.",
wrong: "
def run():
    return 1e40",
right: "
def run():
    return 1e20";

NumberFormat = "number-format",
    "A format is `[0][width][,][.places][d|f|%]`, and applies to numbers only.",
wrong: r#"
def run(owed: float):
    return f"{owed:>12}""#,
right: r#"
def run(owed: float):
    return f"{owed:12,.2f}""#;

Pattern = "pattern",
    "A pattern is a plain string written in place, in a subset of regular expressions that always matches quickly.",
wrong: r#"
def run(memo):
    return re_search(r"(?i)po-\d+", memo)"#,
right: r#"
def run(memo):
    return re_search(r"po-\d+", memo.lower())"#;

TextRepeat = "text-repeat",
    "`*` multiplies numbers. It does not repeat text.",
wrong: r#"
def run():
    return "=" * 5"#,
right: r#"
def run():
    return "=====""#;

OutsideLoop = "outside-loop",
    "`break` and `continue` belong inside a `for`.",
wrong: "
def run(bills):
    if not bills:
        break
    return len(bills)",
right: "
def run(bills):
    if not bills:
        return None
    return len(bills)";

InvalidOutput = "invalid-output",
    "`OUTPUT` names one of the formats that a result can have.",
wrong: r#"
OUTPUT = "xls"
def run():
    return []"#,
right: r#"
OUTPUT = "excel"
def run():
    return []"#;

InvalidType = "invalid-type",
    "A field or an input has one of the dialect's types, and a Shape cannot contain itself.",
wrong: "
class Bill(Shape):
    net: Decimal
def run():
    return 1",
right: "
class Bill(Shape):
    net: float
def run():
    return Bill(net=5)";

InvalidField = "invalid-field",
    "A field's rules are written out and suit its type, and its default obeys them. Every parameter has a default.",
wrong: "
class Params(Parameters):
    days: int = field(default=120, le=90)
def run(params: Params):
    return params.days",
right: "
class Params(Parameters):
    days: int = field(default=60, le=90)
def run(params: Params):
    return params.days";

InvalidExample = "invalid-example",
    "`examples=` names a constant list of pairs: an input, and some or all of the fields of its answer.",
wrong: r#"
class Memo(Shape):
    text: str
SAMPLES = [("Rent", {"txt": "Office rent"})]
def run():
    memo = ask(Memo, "Word it.", examples=SAMPLES)
    return memo"#,
right: r#"
class Memo(Shape):
    text: str
SAMPLES = [("Rent", {"text": "Office rent"})]
def run():
    memo = ask(Memo, "Word it.", examples=SAMPLES)
    return memo"#;

HiddenStep = "hidden-step",
    "A step is a line of its own, and its result goes to a plain name, so a reader sees everything that leaves the \
     script. The clearing functions follow the same rule.",
wrong: "
def run():
    return query(QBO.Bill)",
right: "
def run():
    bills = query(QBO.Bill)
    return bills";

StepInHelper = "step-in-helper",
    "Helpers only compute. Connectors, the AI and people are reached from `run`.",
wrong: "
def open_bills():
    bills = query(QBO.Bill)
    return bills
def run():
    return open_bills()",
right: "
def run():
    bills = query(QBO.Bill)
    return bills";

UnassignedResult = "unassigned-result",
    "The answer of an `ask`, and the value that a clearing function gives back, must be given a name.",
wrong: r#"
class Memo(Shape):
    text: str
def run():
    ask(Memo, "Word it.")"#,
right: r#"
class Memo(Shape):
    text: str
def run():
    memo = ask(Memo, "Word it.")
    return memo"#;

LoopDepth = "loop-depth",
    "A step is inside at most two loops.",
wrong: "
def run(firms):
    for firm in firms:
        for year in firm.years:
            for bill in year.bills:
                got = QBO.get_invoice(id=bill)
                log(got)",
right: "
def run(firms):
    for bill in [b for f in firms for y in f.years for b in y.bills]:
        got = QBO.get_invoice(id=bill)
        log(got)";

TryBody = "try-body",
    "A `try` holds one step and nothing else. Plain code has no failures to catch.",
wrong: "
def run(cell):
    try:
        net = float(cell)
    except ValueError:
        net = 0
    return net",
right: "
def run(cell):
    net = to_number(cell) or 0
    return net";

ExceptClause = "except-clause",
    "Each `except` names failures that its step can have.",
wrong: "
def run():
    try:
        bills = query(QBO.Bill)
    except Exception:
        bills = []
    return bills",
right: "
def run():
    try:
        bills = query(QBO.Bill)
    except ConnectorError:
        bills = []
    return bills";

PersonFallback = "person-fallback",
    "A script never makes up a person's answer. After `TimedOut` or `Rejected`, every path leaves with `return`, \
     `continue` or `break`.",
wrong: r#"
def run():
    try:
        pay = request_confirm("Pay it?")
    except TimedOut:
        pay = True
    return pay"#,
right: r#"
def run():
    try:
        pay = request_confirm("Pay it?")
    except TimedOut:
        return "No answer"
    return pay"#;

NotWrittenOut = "not-written-out",
    "A step's Shape, prompt, tools, label and settings are written in the call, or for a setting read from a \
     parameter, so what it may do is known before it runs.",
wrong: r#"
def run():
    wait = "2d"
    pay = request_confirm("Pay it?", timeout=wait)
    return pay"#,
right: r#"
def run():
    pay = request_confirm("Pay it?", timeout="2d")
    return pay"#;

InvalidSetting = "invalid-setting",
    "Each setting of a step has a range, and some need a certain kind of Shape.",
wrong: r#"
def run():
    pay = request_confirm("Pay it?", timeout="2 weeks")
    return pay"#,
right: r#"
def run():
    pay = request_confirm("Pay it?", timeout="14d")
    return pay"#;

InvalidQuery = "invalid-query",
    "A `query` names an object of a QuickBooks or Salesforce connector, and each condition compares one of its fields \
     with a value.",
wrong: r#"
def run():
    bills = query(QBO.Bill, where=["Balance > 0"])
    return bills"#,
right: "
def run():
    bills = query(QBO.Bill, where=[QBO.Bill.Balance > 0])
    return bills";

UnknownConnector = "unknown-connector",
    "A connector is called by its name, or by its type when no other has that type.",
wrong: "
def run():
    rows = QB0.list_customers()
    return rows",
right: "
def run():
    rows = QBO.list_customers()
    return rows";

UnknownTool = "unknown-tool",
    "The connector has no tool of this name.",
wrong: "
def run():
    rows = QBO.list_costumers()
    return rows",
right: "
def run():
    rows = QBO.list_customers()
    return rows";

ToolArguments = "tool-arguments",
    "A tool takes named arguments or one dict, with every required argument and none that it does not list.",
wrong: r#"
def run():
    got = QBO.get_invoice(number="7")
    return got"#,
right: r#"
def run():
    got = QBO.get_invoice(id="7")
    return got"#;

AgentWrite = "agent-write",
    "An agent only reads. It returns what should change, and code makes the change.",
wrong: r#"
class Memo(Shape):
    text: str
def run():
    memo = agent(Memo, "Look into it.", tools=[QBO.create_invoice], steps=4)
    return memo"#,
right: r#"
class Memo(Shape):
    text: str
def run():
    memo = agent(Memo, "Look into it.", tools=[QBO.get_invoice], steps=4)
    return memo"#;

WriteGate = "write-gate",
    "A script only reads until updates are allowed: on the app, on the connector, and by the connection's access. A \
     dry run needs none of these.",
wrong: "
def run(draft):
    QBO.create_invoice(invoice=draft)",
right: "
def run(draft):
    return draft";

TaintedWrite = "tainted-write",
    "What the AI produced, and anything computed from it, reaches a write only after `validate_in`, \
     `validate_pattern`, `approve` or `trust`.",
wrong: r#"
class Memo(Shape):
    text: str
def run():
    memo = ask(Memo, "Word it.")
    QBO.create_invoice(invoice={"PrivateNote": memo.text})"#,
right: r#"
class Memo(Shape):
    text: str
def run():
    memo = ask(Memo, "Word it.")
    text = approve(memo.text)
    QBO.create_invoice(invoice={"PrivateNote": text})"#;

NotAvailable = "not-available",
    "`route_to` and `compute` are reserved by the language, and do not run.",
wrong: r#"
def run(bill):
    route_to("payables", item=bill)"#,
right: r#"
def run(bill):
    bill = approve(bill, by="payables")
    return bill"#;

UnknownCatalog = "unknown-catalog" as Warning,
    "Nothing says which tools this connector has, so its calls are not checked, and each one counts as a write when \
     AI output is traced.",
wrong: "
def run():
    rows = Ledger.list_entries()
    return rows",
right: "
def run():
    rows = QBO.list_customers()
    return rows";

AiAmount = "ai-amount" as Warning,
    "The AI may copy a number from its data, but amounts are computed in code.",
wrong: r#"
class Bill(Shape):
    total: float
def run(lines):
    bill = ask(Bill, "Add up the lines.", data={"lines": lines})
    return bill"#,
right: "
def run(lines):
    return sum(line.amount for line in lines)";

UnlimitedAsk = "unlimited-ask" as Warning,
    "An `ask` in a loop spends again on every item, so it should have a cap of its own.",
wrong: r#"
class Memo(Shape):
    text: str
def run(bills):
    for bill in bills:
        memo = ask(Memo, f"Word {bill}.")
        log(memo)"#,
right: r#"
class Memo(Shape):
    text: str
def run(bills):
    for bill in bills:
        memo = ask(Memo, f"Word {bill}.", limit=0.02)
        log(memo)"#;

TrustedValue = "trusted-value" as Warning,
    "`trust` clears a value with no check at all, so each use is pointed out to whoever reviews the script.",
wrong: r#"
class Memo(Shape):
    text: str
def run():
    memo = ask(Memo, "Word it.")
    text = trust(memo.text, reason="Internal note")
    return text"#,
right: r#"
class Memo(Shape):
    text: str
def run():
    memo = ask(Memo, "Word it.")
    text = approve(memo.text)
    return text"#;

CacheIgnored = "cache-ignored" as Warning,
    "Answers are not cached, so `cache=` changes nothing.",
wrong: r#"
class Memo(Shape):
    text: str
def run():
    memo = ask(Memo, "Word it.", cache=True)
    return memo"#,
right: r#"
class Memo(Shape):
    text: str
def run():
    memo = ask(Memo, "Word it.")
    return memo"#;

OutputExtension = "output-extension" as Warning,
    "The formats `csv`, `markdown` and `image`, and a sheet's `title=` and `chart=`, are additions of lsc. Another \
     LogicScript runtime may refuse them.",
wrong: r#"
OUTPUT = "csv"
def run():
    return []"#,
right: r#"
OUTPUT = "excel"
def run():
    return []"#;

CertainFailure = "certain-failure" as Warning,
    "This expression stops the run whenever it is reached.",
wrong: "
def run():
    return [0] * 12",
right: "
def run():
    return [0 for i in range(12)]";

UnanchoredPattern = "unanchored-pattern" as Warning,
    "A pattern matches anywhere in a text, so without `^` and `$` a `validate_pattern` clears whatever comes before \
     and after the match. A run that clears such a text raises this as a notice too.",
wrong: r#"
def run(text):
    order = validate_pattern(text, r"PO-\d+")
    return order"#,
right: r#"
def run(text):
    order = validate_pattern(text, r"^PO-\d+$")
    return order"#;

NeverEqual = "never-equal" as Warning,
    "Values of different kinds are never equal: the text `\"7\"` is not the number 7, and `True` is not `\"yes\"`. \
     Many systems send ids as text. A run that compares digits in a text with a number raises this as a notice.",
wrong: "
def run(invoice_id: str):
    return invoice_id == 130",
right: r#"
def run(invoice_id: str):
    return invoice_id == "130""#;

TextAsItems = "text-as-items" as Warning,
    "`+=` and `extend` add each item of what they are given, and the items of a text are its characters. A run that \
     does this raises it as a notice.",
wrong: "
def run(payee: str):
    payees = []
    payees += payee
    return payees",
right: "
def run(payee: str):
    payees = []
    payees.append(payee)
    return payees";

RepeatedKey = "repeated-key" as Warning,
    "A dict has one value for each key, so the first of two equal keys is lost.",
wrong: r#"
def run():
    return {"rent": "6100", "rent": "6200"}"#,
right: r#"
def run():
    return {"rent": "6100", "rates": "6200"}"#;

CommaMistake = "comma-mistake" as Warning,
    "Python joins two texts that have no comma between them, takes `(\"a\")` for a text and not a tuple, and reads \
     `10,000` as two numbers.",
wrong: r#"
def run(payee: str):
    return payee in ["Alder", "Birch" "Cedar"]"#,
right: r#"
def run(payee: str):
    return payee in ["Alder", "Birch", "Cedar"]"#;

InvalidAllow = "invalid-allow" as Warning,
    "`# lsc: allow(code)` accepts a warning on its own line, or on the next line of code when it stands alone. One \
     that names no warning of that line would hide a later mistake. An error is never accepted.",
wrong: r#"
OUTPUT = "excel"  # lsc: allow(output-extension)
def run():
    return []"#,
right: r#"
OUTPUT = "csv"  # lsc: allow(output-extension) the bank takes only CSV
def run():
    return []"#;

NearMissField = "near-miss-field" as Notice,
    "A field that a record lacks reads as `None`. No record that came to this place had the field, and one had a \
     field with nearly the same name, or had it one level down.",
wrong: r#"
def run():
    reply = QBO.get_invoice(id="1")
    return reply.Invoice.Balence or 0"#,
right: r#"
def run():
    reply = QBO.get_invoice(id="1")
    return reply.Invoice.Balance or 0"#;

CutQuery = "cut-query" as Notice,
    "A query stops at its `limit=`, so a total or a count of its rows leaves the others out. Without `limit=` it \
     gives every row, or fails.",
wrong: "
def run():
    bills = query(QBO.Bill, limit=1)
    return sum(bill.Balance for bill in bills)",
right: "
def run():
    bills = query(QBO.Bill)
    return sum(bill.Balance for bill in bills)";

MixedCurrencies = "mixed-currencies" as Notice,
    "`to_number` drops the currency sign, so amounts in two currencies add up as if they were in one.",
wrong: r#"
def run():
    return sum(to_number(fee) for fee in ["£40", "$25"])"#,
right: r#"
def run():
    return sum(to_number(fee) for fee in ["£40", "$25"] if fee.startswith("£"))"#;

UnreadAmount = "unread-amount" as Notice,
    "`to_number` gives `None` for an amount that it cannot read, and `or` then puts a default in its place as if \
     there had been no amount.",
wrong: r#"
def run():
    return sum(to_number(fee) or 0 for fee in ["40", "1.250,00"])"#,
right: r#"
def run():
    return sum(float(fee.replace(".", "").replace(",", ".")) for fee in ["40", "1.250,00"])"#;

DateAgainstDateTime = "date-against-date-time" as Notice,
    "A date with a time is a longer text than the date alone, and so comes after it. A period that ends on a day \
     then loses all that happened on that day.",
wrong: r#"
def run():
    return run_started_at() <= today()"#,
right: r#"
def run():
    return date(run_started_at()) <= today()"#;

CaughtRunLimit = "caught-run-limit" as Notice,
    "`except LimitExceeded` also catches the run's own limit of AI calls. The items after that never reach the model, \
     and all take the fallback. Raise `ai_calls`, or ask about fewer items.",
wrong: r#"
class Tier(Shape):
    tier: Enum["key", "other"]
def run():
    for number in range(60):
        try:
            answer = ask(Tier, f"Rate account {number}.", limit=0.01)
        except LimitExceeded:
            continue
        log(answer.tier)"#,
right: r#"
class Tier(Shape):
    tier: Enum["key", "other"]
def run():
    for number in range(50):
        try:
            answer = ask(Tier, f"Rate account {number}.", limit=0.01)
        except LimitExceeded:
            continue
        log(answer.tier)"#;

DigitsAsText = "digits-as-text" as Notice,
    "Texts are ordered character by character, so `\"999\"` comes after `\"1002\"`. Here `min` or `max` gave another \
     item than it would for the numbers.",
wrong: r#"
def run():
    return max(["999", "1002"])"#,
right: r#"
def run():
    return max(["999", "1002"], key=float)"#;

NoneAsText = "none-as-text" as Notice,
    "An f-string writes a missing value as the word `None`, and here that text is an argument of a write.",
wrong: r#"
def run():
    reply = QBO.get_invoice(id="1")
    memo = reply.Invoice.PrivateNote
    QBO.create_journal_entry(debit_account="6100", credit_account="2100", amount=5, memo=f"Accrual {memo}")"#,
right: r#"
def run():
    reply = QBO.get_invoice(id="1")
    memo = reply.Invoice.PrivateNote or ""
    QBO.create_journal_entry(debit_account="6100", credit_account="2100", amount=5, memo=f"Accrual {memo}")"#;
}
