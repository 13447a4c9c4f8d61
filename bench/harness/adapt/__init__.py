"""Rewrites a LogicScript workload as the fastest equivalent program for a peer.

A trial run first records the types that each expression takes. The rewrite then uses the
cheapest form that is right for them, as a person tuning the program by hand would.
"""

from .cpython import PYTHON_HEAD, PyPy, Python
from .monty import Monty
from .starlark import Starlark
from .tree import Unsupported
from .trial import trial_run

__all__ = ["PYTHON_HEAD", "Monty", "PyPy", "Python", "Starlark", "Unsupported", "trial_run"]
