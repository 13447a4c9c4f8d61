"""The exceptions. Each keeps its fields in `args`, so that it can be pickled."""

from ._outcome import Diagnostic, Outcome


class Error(Exception):
    """The base of every exception that this package defines for its callers."""


class CheckError(Error):
    """The script has errors. It prints as `lsc check` shows them."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics
        """The errors and the warnings, in the order of their places."""

    def __str__(self) -> str:
        return "\n\n".join(found.excerpt for found in self.diagnostics if found.severity == "error")


class GateError(CheckError):
    """The script can write, and the run has neither `allow_updates=True` nor `dry_run=True`. Nothing was called."""


class InputError(Error, ValueError):
    """An input, a parameter, a limit or the time does not fit. Nothing was called."""


class AnswerError(Error, ValueError):
    """The answer does not fit the request. The same bytes can be resumed with another answer."""


class SnapshotError(Error, ValueError):
    """The bytes are damaged, are not those of a waiting run, or come from a later version."""


class RunError(Error):
    """The run failed. It prints with the script's line, and `__cause__` is the exception of any function at fault."""

    def __init__(self, excerpt: str, kind: str, message: str, help: str | None, line: int, outcome: Outcome) -> None:
        super().__init__(excerpt, kind, message, help, line, outcome)
        self.excerpt = excerpt
        self.kind = kind
        """Such as `AssertionFailed` or `RunLimit`."""
        self.message = message
        self.help = help
        self.line = line
        self.outcome = outcome
        """What the run had done by then. Its writes stay made."""

    def __str__(self) -> str:
        return self.excerpt

    def __repr__(self) -> str:
        return f"{type(self).__name__}(kind={self.kind!r}, line={self.line}, message={self.message!r})"


class RunLimit(RunError):
    """The run reached a limit."""


class WriteInterrupted(RunError):
    """A write was sent, and nobody knows whether it was made."""


class ConnectorError(RunError):
    """A read failed or a write was refused, and the script did not handle that."""


class ModelError(RunError):
    """The model's function failed, and the script did not handle that."""


class Rejected(RunError):
    """A person refused an approval, and the script did not handle that."""


class TimedOut(RunError):
    """A person did not answer in time, and the script did not handle that."""


class Refused(Exception):
    """A tool raises this to say that it changed nothing. The script gets a `ConnectorError`, which it may handle."""


class Unavailable(Exception):
    """No function answers the call, so nothing was sent."""


_CLASSES = {kind.__name__: kind for kind in RunError.__subclasses__()}


def class_of(kind: str) -> type[RunError]:
    return _CLASSES.get(kind, RunError)
