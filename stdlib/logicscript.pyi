# Generated from stdlib/src/builtins. To refresh it: UPDATE_GENERATED=1 cargo test -p lsc-stdlib
"""The names that a LogicScript has without importing them, for editors and type checkers."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

Date: TypeAlias = str
DateTime: TypeAlias = str
Role: TypeAlias = str
File: TypeAlias = str
Enum = Literal
# Python has no type that is both an exact decimal and an index, nor one with the arithmetic of money.
Number: TypeAlias = Any
Money: TypeAlias = Any

class Shape:
    def __init__(self, **fields: Any) -> None: ...

class Parameters: ...

class Sheet: ...
class Workbook: ...
class SchemaError(Exception): ...
class LimitExceeded(Exception): ...
class ModelError(Exception): ...
class Abstain(Exception): ...
class LowConfidence(Exception): ...
class ConnectorError(Exception): ...
class TimedOut(Exception): ...
class Rejected(Exception): ...

def field(*, default: Any = ..., required: bool = ..., label: str = ..., min_len: Number = ..., max_len: Number = ..., pattern: str = ..., ge: Number = ..., le: Number = ...) -> Any:
    """The default and the rules of one field of a Shape or of Params."""

def len(value: Iterable[Any], /) -> Number:
    """The number of items in a list, tuple or dict, or of characters in a text."""

def isinstance(value: Any, types: Any, /) -> bool:
    """Whether a value is a dict, list, str, int, float or bool, or one of a tuple of those. Any number is a float, and a whole one is an int too."""

def any(items: Iterable[Any], /) -> bool:
    """Whether some item is true. A generator stops at the first that is."""

def all(items: Iterable[Any], /) -> bool:
    """Whether every item is true. A generator stops at the first that is not."""

def to_number(x: Any) -> Any:
    """An amount as reports write it, or None. It takes one of `$ € £ ¥` in front, commas between thousands, and a negative as `-8`, `8-` or `(8)`. `8.-` is 8, with no cents. What could be read in two ways is None."""

def round(number: Any, ndigits: Number = ...) -> Any:
    """Rounds a number or money, halves away from zero. Negative places round to tens, hundreds and so on."""

def abs(number: Any, /) -> Any:
    """A number or money without its sign."""

def floor(number: Number, /) -> Number:
    """The nearest whole number at or below."""

def ceil(number: Number, /) -> Number:
    """The nearest whole number at or above."""

def range(start_or_stop: Number, stop: Number = ..., step: Number = ..., /) -> list[Any]:
    """A list of at most 100,000 whole numbers, up to but not including the stop."""

def sum(items: Iterable[Any], /, start: Any = ...) -> Any:
    """Adds numbers, or money of one currency, to the start, which is 0 unless given."""

def min(*items: Any, key: Callable[[Any], Any] = ..., default: Any = ...) -> Any:
    """The least of one list's items or of several arguments; the first, if some are equal. An empty list gives the default, and without one stops the run."""

def max(*items: Any, key: Callable[[Any], Any] = ..., default: Any = ...) -> Any:
    """The greatest, in the same way as `min`."""

def sorted(items: Iterable[Any], /, *, key: Callable[[Any], Any] = ..., reverse: bool = ...) -> list[Any]:
    """A new list in order. Equal items keep their order, and tuples are ordered item by item."""

def enumerate(iterable: Iterable[Any], start: Number = ...) -> list[Any]:
    """A list of (number, item) tuples, counting from the start, which is 0 unless given."""

def zip(*lists: Iterable[Any], strict: bool = ...) -> list[Any]:
    """A list of tuples with one item from each argument, as long as the shortest. With `strict=True`, unequal lengths stop the run."""

def unique(items: Iterable[Any]) -> list[Any]:
    """The items without repeats, each where it first stood. It takes records too."""

def group_by(items: Iterable[Any], field: str = ..., *, key: Callable[[Any], Any] = ...) -> Any:
    """A dict from each value of a field, or of `key=`, to the list of items that have it. A field with dots, such as `"CustomerRef.name"`, is a path. Items without the field go under None."""

def index_by(items: Iterable[Any], field: str = ..., *, key: Callable[[Any], Any] = ...) -> Any:
    """As `group_by`, but each key has one item: the last."""

def count_by(items: Iterable[Any], field: str = ..., *, key: Callable[[Any], Any] = ...) -> Any:
    """As `group_by`, but each key has the number of its items."""

def merge(*dicts: Any) -> Any:
    """A new dict with the keys of every argument. Where they share one, the last value is kept."""

def extract_rows(response: Any) -> list[Any]:
    """The rows of a connector's reply: the list itself, or the longest list of records in a dict or in its nested dicts. A row that is one record under one key is unwrapped. None, or a dict with only paging fields, gives no rows. Text, or any other dict with no list, stops the run."""

def re_search(pattern: str, text: str) -> Any:
    """The first group of the first match, or the whole match if the pattern has no group. None if nothing matches. The text may have up to 10,000 characters."""

def re_sub(pattern: str, replacement: str, text: str) -> str:
    """The text with every match replaced. The replacement is taken as it is written: it names no groups."""

def html_escape(text: str) -> str:
    """Text made safe to stand in HTML, between tags or in a quoted attribute."""

def similarity(a: str, b: str) -> Number:
    """From 0 for texts with nothing in common to 1 for equal ones: the ratio of Python's `SequenceMatcher`. Each may have up to 1,000 characters."""

def today() -> Date:
    """The date on which the run started, in the configured time zone."""

def run_started_at() -> str:
    """The moment at which the run started, in UTC."""

def date(text: str) -> Date:
    """A date as YYYY-MM-DD, from that form, an ISO date-time, `2027/03/09`, `Mar 9, 2027` or `9 March 2027`. A form that leaves open which number is the month stops the run."""

def date_add(d: Date, days: Number = ..., months: Number = ..., years: Number = ...) -> Date:
    """Moves a date by years and months, to the month's last day at most, and then by days."""

def days_between(a: Date, b: Date) -> Number:
    """The days from a to b; negative when b is earlier."""

def months_between(a: Date, b: Date) -> Number:
    """The months from a to b, whatever their days."""

def month_start(d: Date = ...) -> Date:
    """The first day of a date's month, or of today's."""

def month_end(d: Date = ...) -> Date:
    """The last day of a date's month, or of today's."""

def year(d: Date) -> Number:
    """A date's year."""

def month(d: Date) -> Number:
    """A date's month, from 1 to 12."""

def format_date(d: Date, format: str) -> str:
    """Writes a date with `%Y` or `%y` for the year, `%m`, `%b` or `%B` for the month, and `%d` for the day."""

def money(amount: Any, currency: str = ...) -> Money:
    """An amount in a currency, from a number or a text that `float` reads. The currency is USD unless given."""

def format_money(amount: Any, currency: str = ...) -> str:
    """Money or a number as text, rounded to the currency's usual places. USD, EUR, GBP and JPY get their signs, and other currencies their codes."""

def sheet(name: str, rows: list[Any], *, columns: list[Any] = ..., formats: Any = ..., totals: Any = ..., widths: Any = ..., highlight: list[Any] = ..., title: str = ..., chart: Any = ...) -> Sheet:
    """One table of a workbook, from a list of records as they are now. Its settings name columns by key."""

def workbook(*sheets: Sheet) -> Workbook:
    """A result for `run` to return, of up to 50 sheets with different names."""

def validate_in(value: Any, allowed: Iterable[Any]) -> Any:
    """The item of a list, of a tuple or of a dict's keys that equals the value. It is as trusted as that item was. If there is none, the run stops."""

def validate_pattern(value: Any, pattern: str) -> str:
    """The whole text, cleared, if the pattern matches in it. Otherwise the run stops. Anchor the pattern with `^` and `$`, or anything may stand around the match."""

def trust(value: Any, reason: str) -> Any:
    """A cleared deep copy, with no check at all. The reason goes to the log, and `lsc check` warns."""

def query(object: Any, /, *, select: list[Any] = ..., where: list[Any] = ..., limit: Number = ...) -> list[Any]:
    """Every row of a QuickBooks or Salesforce object that meets the conditions."""

def ask(shape: Any, /, prompt: str, *, data: Any = ..., model: str = ..., min_confidence: Number = ..., limit: Number = ..., retries: Number = ..., examples: list[Any] = ..., cache: Any = ...) -> Any:
    """Asks the AI for one record of a Shape."""

def agent(shape: Any, /, prompt: str, *, tools: list[Any], steps: Number, data: Any = ..., model: str = ..., min_confidence: Number = ..., limit: Number = ..., retries: Number = ..., examples: list[Any] = ..., cache: Any = ...) -> Any:
    """Lets the AI call the listed read-only tools for some rounds, until it gives a record of a Shape."""

def request_confirm(prompt: str, *, by: str = ..., timeout: str = ...) -> bool:
    """Waits for a person to say yes or no."""

def request_choose(items: Iterable[Any], prompt: str = ..., *, label: str = ..., by: str = ..., timeout: str = ...) -> Any:
    """Waits for a person to pick one item."""

def request_choose_many(items: Iterable[Any], prompt: str = ..., *, label: str = ..., by: str = ..., timeout: str = ...) -> list[Any]:
    """Waits for a person to pick any number of items."""

def request_input(shape: Any, /, prompt: str = ..., *, by: str = ..., timeout: str = ...) -> Any:
    """Waits for a person to fill in the fields of a Shape."""

def approve(value: Any, prompt: str = ..., *, by: str = ..., timeout: str = ...) -> Any:
    """Waits for a person to approve a value, perhaps with its texts edited, and gives a cleared copy."""

def log(message: Any, /, **values: Any) -> None:
    """Adds a line to the run's log. Named arguments are kept with it as values."""
