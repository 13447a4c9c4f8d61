"""Check and run LogicScript, a governed dialect of Python for finance work.

>>> import logicscript
>>> logicscript.compile("def run(fees):\\n    return sum(fees)").run(inputs={"fees": [0.1, 0.2]}).value
Decimal('0.3')
"""

from ._errors import (
    AnswerError,
    CheckError,
    ConnectorError,
    Error,
    GateError,
    InputError,
    ModelError,
    Refused,
    Rejected,
    RunError,
    RunLimit,
    SnapshotError,
    TimedOut,
    WriteInterrupted,
)
from ._models import ActionResult, AskPerson, CallTool, Correction, Model, ModelReply, ModelRequest, OfferedTool
from ._native import VERSION as _VERSION
from ._native import to_json
from ._outcome import Diagnostic, Effect, LogLine, Notice, Outcome, Plan, Request, Total, Usage, Write
from ._script import Limits, Script, check, compile
from ._tools import Tool, read, write

__version__ = _VERSION

__all__ = [
    "ActionResult",
    "AnswerError",
    "AskPerson",
    "CallTool",
    "CheckError",
    "ConnectorError",
    "Correction",
    "Diagnostic",
    "Effect",
    "Error",
    "GateError",
    "InputError",
    "Limits",
    "LogLine",
    "Model",
    "ModelError",
    "ModelReply",
    "ModelRequest",
    "Notice",
    "OfferedTool",
    "Outcome",
    "Plan",
    "Refused",
    "Rejected",
    "Request",
    "RunError",
    "RunLimit",
    "Script",
    "SnapshotError",
    "TimedOut",
    "Tool",
    "Total",
    "Usage",
    "Write",
    "WriteInterrupted",
    "check",
    "compile",
    "read",
    "to_json",
    "write",
]

# Tracebacks then name an exception as it is imported.
for _error in (*Error.__subclasses__(), *RunError.__subclasses__(), Error, GateError, Refused):
    _error.__module__ = __name__
