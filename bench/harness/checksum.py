"""Confirms that every runner did the same work: a wrong result gets no time."""

import json
from decimal import Decimal

from .measure import Failed

FLOAT_TOLERANCE = Decimal("0.001")


Checksum = dict[str, Decimal]


def read_checksum(output: str, from_lsc: bool) -> Checksum:
    try:
        result = json.loads(output, parse_float=Decimal)
        return {name: Decimal(value) for name, value in (result["value"] if from_lsc else result).items()}
    except (ValueError, ArithmeticError, LookupError, TypeError, AttributeError):
        raise Failed(f"no checksum in {output[:200]!r}") from None


def confirm_checksum(found: Checksum, wanted: Checksum, exact: bool) -> None:
    """Exact runners must match. Float runners must come close enough to have done the same work."""
    slack = 0 if exact else FLOAT_TOLERANCE
    if found.keys() != wanted.keys() or any(abs(found[k] - wanted[k]) > slack * abs(wanted[k]) for k in wanted):
        shown = [", ".join(f"{name}={value}" for name, value in sums.items()) for sums in (found, wanted)]
        raise Failed(f"wrong checksum: {shown[0]}; expected {shown[1]}")
