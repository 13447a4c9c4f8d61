"""What the checker and a run report. `src/records.rs` fills the fields by position."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """An error or a warning of the checker. Lines and columns count from 1."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    help: str | None
    line: int
    column: int
    excerpt: str = field(repr=False)
    """As `lsc check` prints it."""

    def __str__(self) -> str:
        return self.excerpt


@dataclass(frozen=True, slots=True)
class Effect:
    """Something that a script can do outside itself."""

    kind: Literal["read", "write", "ai", "person", "trust"]
    line: int
    what: str


@dataclass(frozen=True, slots=True)
class Write:
    """A write that the script came to, whether or not it was sent."""

    line: int
    connector: str
    tool: str
    arguments: dict[str, Any]
    sent: bool
    """Whether its function was called. Never true in a dry run."""
    refused: str | None
    """The gate, limit or check that stopped it, or that in a dry run would."""
    error: str | None
    """What its function raised."""
    unknown: bool
    """Nobody knows whether it was made."""


@dataclass(frozen=True, slots=True)
class Total:
    """The sum of one amount over the writes of a plan."""

    tool: str
    field: str
    side: Literal["debit", "credit"] | None
    currency: str | None
    total: Decimal | None
    """`None` if it is too large to hold."""


@dataclass(frozen=True, slots=True)
class Plan:
    """The writes that a yes would send before the next question."""

    writes: list[Write]
    complete: bool
    """False when a yes may send more, which depends on a reply that has not come."""
    totals: list[Total]
    error: str | None
    """Why the run would fail after these writes."""


@dataclass(frozen=True, slots=True)
class Request:
    """What a script asks of a person. Its texts may come from a model, so show them as text."""

    kind: Literal["confirm", "choose", "choose_many", "input", "approve", "question"]
    prompt: str
    line: int
    by: str
    """Who is to answer: `runner`, `admin` or a role. Your program must see to that."""
    options: list[str]
    form: dict[str, Any] | None
    """The JSON Schema of the form to fill in."""
    value: Any
    """What is to be approved. Approval clears it for writes, so show all of it."""
    takes_edits: bool
    plan: Plan | None
    expires_at: datetime
    """A later answer counts as a timeout."""


@dataclass(frozen=True, slots=True)
class LogLine:
    """A call of the script's `log`."""

    message: str
    values: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Notice:
    """A value that is right by the language, and probably not what the script's author meant."""

    code: str
    line: int
    message: str
    help: str


# Every run makes these two, and a frozen dataclass takes three times as long to make.
@dataclass(slots=True)
class Usage:
    """What a run has used of its limits."""

    operations: int
    connector_calls: int
    ai_calls: int
    cost: Decimal
    """In US dollars."""


@dataclass(slots=True)
class Outcome:
    """How far a run came, and all that it has done since it started."""

    status: Literal["done", "waiting", "failed"]
    """Only the outcome on an exception is `failed`."""
    value: Any
    """What the script returned. Every number is a `Decimal`."""
    request: Request | None
    writes: list[Write]
    log: list[LogLine]
    notices: list[Notice]
    usage: Usage
    dry_run: bool
    _snapshot: bytes | None = field(repr=False)

    def dump(self) -> bytes:
        """The waiting run, for `Script.resume`. The bytes are neither signed nor encrypted."""
        if self._snapshot is None:
            raise ValueError(f"only a waiting run can be dumped, and this one's status is {self.status!r}")
        return self._snapshot
