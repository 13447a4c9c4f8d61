"""Reads a type annotation as a JSON Schema, which the run checks, and a conversion to the annotated type."""

import dataclasses
import inspect
import typing
from collections import abc
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required, Union, get_args, get_origin
from uuid import UUID

from ._native import to_json

Schema = dict[str, Any]


class Type(NamedTuple):
    schema: Schema
    convert: Callable[[Any], object]
    """From a script's value. It raises if the value does not fit."""


def _checked(schema: Schema, given: type, noun: str, make: Callable[[Any], object] | None = None) -> Type:
    def convert(value: object) -> object:
        if not isinstance(value, given):
            raise ValueError(f"{to_json(value)[:80]} is not {noun}")
        return value if make is None else make(value)

    return Type(schema, convert)


def _whole(number: Decimal) -> int:
    whole = int(number)
    if whole != number:
        raise ValueError(f"{number} is not a whole number")
    return whole


def _text_as(form: str, noun: str, parse: Callable[[str], object]) -> Type:
    def convert(text: str) -> object:
        try:
            return parse(text)
        except ValueError:
            raise ValueError(f"{text[:80]!r} is not {noun}") from None

    return _checked({"type": "string", "format": form}, str, noun, convert)


ANY = Type({}, lambda value: value)

_SIMPLE: dict[object, Type] = {
    Any: ANY,
    object: ANY,
    inspect.Parameter.empty: ANY,
    NoneType: _checked({"type": "null"}, NoneType, "None"),
    bool: _checked({"type": "boolean"}, bool, "True or False"),
    str: _checked({"type": "string"}, str, "text"),
    int: _checked({"type": "integer"}, Decimal, "a whole number", _whole),
    float: _checked({"type": "number"}, Decimal, "a number", float),
    Decimal: _checked({"type": "number"}, Decimal, "a number"),
    date: _text_as("date", "a date, such as 2027-03-31", date.fromisoformat),
    datetime: _text_as("date-time", "a date and time, such as 2027-03-31T17:00:00Z", datetime.fromisoformat),
    time: _text_as("time", "a time, such as 17:00", time.fromisoformat),
    UUID: _text_as("uuid", "a UUID", UUID),
}

_COLLECTIONS: dict[object, type] = {
    **dict.fromkeys([list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable], list),
    **dict.fromkeys([set, abc.Set, abc.MutableSet], set),
    frozenset: frozenset,
    tuple: tuple,
}


def type_of(annotation: Any, within: tuple[object, ...] = ()) -> Type:  # noqa: ANN401
    """`within` lists the records that are being read, since one may contain itself."""
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        schema, convert = type_of(parts[0], within)
        texts = [part for part in parts[1:] if isinstance(part, str)]
        return Type({**schema, "description": " ".join(texts)} if texts else schema, convert)
    if origin in (Required, NotRequired):
        return type_of(parts[0], within)
    if origin in (Union, UnionType):
        return _union([type_of(part, within) for part in parts])
    if origin is Literal:
        return _choice(parts)
    if (simple := _SIMPLE.get(NoneType if origin is None else origin)) is not None:
        return simple
    if origin is tuple and parts and parts[-1] is not ...:
        return _tuple([type_of(part, within) for part in parts])
    if origin in _COLLECTIONS:
        return _collection(_COLLECTIONS[origin], type_of(parts[0], within) if parts else ANY)
    if origin in (dict, abc.Mapping, abc.MutableMapping):
        return _mapping(*([type_of(part, within) for part in parts] or [ANY, ANY]))
    if annotation in within:
        return Type({}, lambda value: type_of(annotation).convert(value))
    if isinstance(annotation, typing.NewType):
        return type_of(annotation.__supertype__, within)
    if type(annotation).__name__ == "TypeAliasType":
        return type_of(annotation.__value__, (*within, annotation))
    if isinstance(annotation, type) and (known := _class(annotation, (*within, annotation))):
        return known
    raise TypeError(f"a script has no value for the type {inspect.formatannotation(annotation)}")


def _class(kind: Any, within: tuple[object, ...]) -> Type | None:  # noqa: ANN401
    if issubclass(kind, Enum):
        return _choice(tuple(kind))
    # A model of Pydantic.
    if hasattr(kind, "model_validate"):
        own = kind.model_json_schema()
        definitions = {f"#/$defs/{name}": part for name, part in own.pop("$defs", {}).items()}
        return Type(_inlined(own, definitions), kind.model_validate)
    if hasattr(kind, "__required_keys__"):
        hints = typing.get_type_hints(kind, include_extras=True)
        # `__required_keys__` misses these marks when annotations are postponed.
        marked = {name: get_origin(hint) is Required for name, hint in hints.items() if _is_marked(hint)}
        required = [name for name in hints if marked.get(name, name in kind.__required_keys__)]
    elif dataclasses.is_dataclass(kind) or hasattr(kind, "_field_defaults"):
        parameters, known = inspect.signature(kind).parameters, typing.get_type_hints(kind, include_extras=True)
        hints = {name: known.get(name, Any) for name in parameters}
        required = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    else:
        return None
    schema, convert = record({name: type_of(hint, within) for name, hint in hints.items()}, required)
    return Type(schema, lambda value: kind(**typing.cast(dict[str, object], convert(value))))


def _inlined(part: Any, definitions: dict[str, Schema]) -> Any:  # noqa: ANN401
    """A `$ref` would point at nothing once its schema is inside a tool's. One within itself takes any value."""
    if isinstance(part, list):
        return [_inlined(item, definitions) for item in part]
    if not isinstance(part, dict):
        return part
    if isinstance(reference := part.get("$ref"), str):
        others = {name: schema for name, schema in definitions.items() if name != reference}
        beside = {key: value for key, value in part.items() if key != "$ref"}
        return _inlined(definitions.get(reference, {}), others) | beside
    return {key: _inlined(value, definitions) for key, value in part.items()}


def _is_marked(hint: object) -> bool:
    return get_origin(hint) in (Required, NotRequired)


def record(fields: dict[str, Type], required: list[str], others: Type | None = None) -> Type:
    """It converts to a dict. `others` is the type of any further fields."""

    def convert(given: dict[str, object]) -> dict[str, object]:
        converted = {}
        for name, value in given.items():
            field = fields.get(name, others)
            if field is None:
                raise ValueError(f"there is no field {name}")
            try:
                converted[name] = field.convert(value)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
        for name in required:
            if name not in given:
                raise ValueError(f"{name} is required")
        return converted

    schema = {
        "type": "object",
        "properties": {name: field.schema for name, field in fields.items()},
        "required": required,
        "additionalProperties": False if others is None else others.schema or True,
    }
    return _checked(schema, dict, "a dict", convert)


def _collection(make: type, item: Type) -> Type:
    return _checked({"type": "array", "items": item.schema}, list, "a list", lambda it: make(map(item.convert, it)))


def _tuple(items: list[Type]) -> Type:
    def convert(given: list[object]) -> object:
        if len(given) != len(items):
            raise ValueError(f"the list must have {len(items)} items, not {len(given)}")
        return tuple(item.convert(value) for item, value in zip(items, given, strict=True))

    size = {"minItems": len(items), "maxItems": len(items)}
    return _checked({"type": "array", "prefixItems": [item.schema for item in items], **size}, list, "a list", convert)


def _mapping(key: Type, item: Type) -> Type:
    if key.schema.get("type", "string") != "string":
        raise TypeError("the keys of a dict reach a tool as text, so annotate them as str")
    schema = {"type": "object", "additionalProperties": item.schema or True}
    return _checked(schema, dict, "a dict", lambda it: {key.convert(k): item.convert(v) for k, v in it.items()})


def _choice(members: tuple[object, ...]) -> Type:
    # By their JSON, so that True is not taken for 1.
    known = {to_json(member): member for member in members}
    values = [member.value if isinstance(member, Enum) else member for member in members]

    def convert(value: object) -> object:
        if (text := to_json(value)) not in known:
            raise ValueError(f"{text[:80]} is not one of {', '.join(known)}")
        return known[text]

    is_text = all(isinstance(value, str) for value in values)
    return Type({"type": "string", "enum": values} if is_text else {"enum": values}, convert)


def _union(members: list[Type]) -> Type:
    # A float may lose digits, so any other number is tried first.
    in_order = sorted(members, key=lambda member: member is _SIMPLE[float])

    def convert(value: object) -> object:
        problems = []
        for member in in_order:
            try:
                return member.convert(value)
            except ValueError as error:
                problems.append(str(error))
        raise ValueError(", and ".join(problems))

    return Type({"anyOf": [member.schema for member in members]}, convert)
