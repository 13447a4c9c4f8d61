"""Python functions as tools. A tool's name, description and arguments come from its function."""

import functools
import inspect
import typing
from collections.abc import Callable
from inspect import Parameter
from types import SimpleNamespace
from typing import Any

from . import _native
from ._annotations import Type, record, type_of
from ._errors import Refused

Function = Callable[..., object]


class Tool:
    """A function that scripts may call. `read` and `write` make one."""

    def __init__(
        self,
        function: Function,
        *,
        writes: bool,
        name: str | None = None,
        description: str | None = None,
        key: str | None = None,
        check: Function | None = None,
    ) -> None:
        inner = _inner(function)
        self.function = function
        self.writes = writes
        self.name: str = name or getattr(inner, "__name__", "")
        self.description = (inspect.getdoc(inner) or "") if description is None else description
        if not self.name.isidentifier():
            raise ValueError(f"a script cannot call a tool named {self.name!r}; give it a name=")
        if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
            raise TypeError(f"{self.name} is a generator, so calling it does nothing; return a list")

        self._parameters = inspect.signature(function).parameters
        if key is not None and key not in self._parameters:
            raise TypeError(f"{self.name} has no parameter {key} for the idempotency key")
        self._key, self._check = key, check
        self._hidden = {key, *(function.keywords if isinstance(function, functools.partial) else ())}
        self._positional = [it for it in self._parameters.values() if it.kind is Parameter.POSITIONAL_ONLY]
        self._arguments = self._arguments_type(getattr(inspect.unwrap(inner), "__globals__", {}))
        self._is_async = is_async(function)
        self._native = _native.Tool(self.name, self.description, writes, self.schema)

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of its arguments."""
        return self._arguments.schema

    def __repr__(self) -> str:
        return f"<logicscript.Tool {self.name}, which {'writes' if self.writes else 'reads'}>"

    def _arguments_type(self, namespace: dict[str, Any]) -> Type:
        fields, required, others = {}, [], None
        for name, parameter in self._parameters.items():
            if name in self._hidden or parameter.kind is Parameter.VAR_POSITIONAL:
                continue
            try:
                # One at a time, since a hidden parameter or the result may have a type that only a checker imports.
                annotated = SimpleNamespace(__annotations__={name: parameter.annotation})
                kind = type_of(typing.get_type_hints(annotated, namespace, include_extras=True)[name])
            except (NameError, TypeError) as error:
                raise TypeError(f"{self.name} cannot be a tool, because of its parameter {name}: {error}") from None
            if parameter.kind is Parameter.VAR_KEYWORD:
                others = kind
                continue
            fields[name] = kind
            if parameter.default is Parameter.empty:
                required.append(name)
        return record(fields, required, others)

    def _prepare(self, arguments: dict[str, object], key: str | None) -> object:
        return self._apply(self._check or (lambda *_, **__: None), arguments, key)

    def _apply(self, function: Function, arguments: dict[str, object], key: str | None) -> object:
        try:
            if not self._hidden.isdisjoint(arguments):
                raise ValueError(f"a script may not give {', '.join(n for n in arguments if n in self._hidden)}")
            named: Any = self._arguments.convert(arguments)
        except Exception as error:
            raise Refused(f"the arguments do not fit: {error}") from error
        if self._key is not None:
            named[self._key] = key
        if self._positional:
            return function(*[named.pop(it.name, it.default) for it in self._positional], **named)
        return function(**named)


def read(function: Function, *, name: str | None = None, description: str | None = None) -> Tool:
    """A tool that changes nothing. It is called in a dry run too, and may be given AI output."""
    return Tool(function, writes=False, name=name, description=description)


def write(
    function: Function,
    *,
    name: str | None = None,
    description: str | None = None,
    key: str | None = None,
    check: Function | None = None,
) -> Tool:
    """A tool that may change something. Any exception but `Refused` ends the run with the outcome unknown.

    `key` names a parameter that scripts cannot see, and that gets the write's idempotency key.
    `check` is called first with the same arguments, in a dry run too. It must change nothing, and raises to refuse.
    """
    return Tool(function, writes=True, name=name, description=description, key=key, check=check)


def is_async(function: Function) -> bool:
    inner = _inner(function)
    return inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(inspect.unwrap(inner))


def _inner(function: Function) -> Function:
    """The function that has the name, the docstring and the annotations."""
    while isinstance(function, functools.partial):
        function = function.func
    if not callable(function):
        raise TypeError(f"a function is needed, not {function!r}")
    return function if hasattr(function, "__name__") else function.__call__  # type: ignore[operator]
