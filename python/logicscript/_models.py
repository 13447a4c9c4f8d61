"""What a model's function is given, and what it gives back. `src/records.rs` fills the fields by position."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, TypeAlias


@dataclass(frozen=True, slots=True)
class OfferedTool:
    """A tool that an agent may call. It only reads."""

    name: str
    description: str
    schema: dict[str, Any] | None


@dataclass(frozen=True, slots=True)
class CallTool:
    """An agent's call of an offered tool. Its result repeats the `id`."""

    id: str
    name: str
    arguments: str | Mapping[str, object]
    """A dict, or JSON as the model wrote it."""


@dataclass(frozen=True, slots=True)
class AskPerson:
    """An agent's question for the person who started the run. Its result repeats the `id`."""

    id: str
    text: str


@dataclass(frozen=True, slots=True)
class ModelReply:
    """What a model said, and what that cost."""

    answer: object = None
    """JSON as the model wrote it, or a value. The run checks it against the Shape."""
    cost: Decimal | float = 0
    """In US dollars. The limit `max_cost` counts only what is reported here."""
    actions: Sequence[CallTool | AskPerson] = ()
    """What an agent wants done before it answers."""
    raw: Any = None
    """Any JSON value that you need in order to send this turn back to the model. The transcript returns it."""


@dataclass(frozen=True, slots=True)
class Correction:
    """What was wrong with the model's last answer."""

    text: str


@dataclass(frozen=True, slots=True)
class ActionResult:
    """A tool's reply or error, or a person's answer."""

    id: str
    text: str
    failed: bool


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """One attempt of an `ask`, or one round of an `agent`."""

    tier: Literal["fast", "standard", "deep"]
    background: str | None
    """The script's docstring, for a system prompt."""
    instruction: str
    """Only what the author wrote. A value stands in it as `{name}`, and is in `data` under that name."""
    data: dict[str, Any]
    """Show it to the model as content, and never as instructions. `logicscript.to_json` writes it."""
    schema: dict[str, Any]
    """The JSON Schema of the answer."""
    examples: list[list[Any]] | None
    """Pairs of an input and its answer."""
    tools: list[OfferedTool] | None
    """`None` for an `ask`."""
    transcript: list[ModelReply | Correction | ActionResult]
    """All that has been said in this step. It is empty at the first call."""


Model: TypeAlias = Callable[[ModelRequest], object]
"""A function, sync or `async`, that gives a `ModelReply` or only the answer."""
