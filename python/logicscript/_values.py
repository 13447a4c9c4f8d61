"""Values of types that JSON lacks, on their way into a script."""

import dataclasses
import operator
from collections.abc import Iterator, Mapping, Sequence, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from numbers import Integral
from pathlib import PurePath
from typing import Any
from uuid import UUID


def simplified(value: Any) -> object:  # noqa: ANN401
    """The value as a built-in type. The native encoder comes back here for each part that needs it."""
    match value:
        # The NaT of pandas, which would be the text "NaT".
        case date() if value != value:
            raise ValueError(f"a script has no date {value}; give None")
        case date() | time():
            return value.isoformat()
        case Enum():
            return value.value
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        case str():
            return str.__str__(value)
        case Decimal():
            return Decimal(value)
        case float():
            return float(value)
        case Integral():
            return int(operator.index(value))
        case UUID() | PurePath():
            return str(value)
        case Mapping():
            return dict(value)
        case bytes() | bytearray() | memoryview():
            raise TypeError("a script has no bytes; decode them first")
        case Set():
            raise TypeError("a set has no order; give sorted(…)")
        case Iterator():
            raise TypeError(f"a {type(value).__name__} can be read only once; give list(…)")
        # A named tuple, or a row of SQLAlchemy.
        case Sequence() if hasattr(value, "_asdict"):
            return dict(value._asdict())
        # A row of sqlite3.
        case Sequence() if hasattr(value, "keys"):
            return {name: value[name] for name in value.keys()}  # noqa: SIM118
        case Sequence():
            return list(value)
        # A model of Pydantic.
        case _ if hasattr(value, "model_dump") and not isinstance(value, type):
            return value.model_dump()
    raise TypeError(f"a script has no value of type {type(value).__name__}")
