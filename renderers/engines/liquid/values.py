"""What Liquid makes of Python's values: their text, their items, and how they compare."""

from collections.abc import Iterable, Iterator, Sized
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

from markupsafe import Markup

from renderers.engines.liquid.library import Blank, Empty, TokenStream, Undefined, logical
from renderers.engines.liquid.markup import AUTHORS, ITEM_SIZE, concatenate
from renderers.errors import MissingVariableError
from renderers.runtime.access import SETTLED, is_list, settled
from renderers.runtime.kinds import SCALARS, by_value, has_own_text, in_order, is_named_tuple
from renderers.runtime.printing import printable
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import TEXT_TYPES

BLANK = Blank(TokenStream.eof)
EMPTY = Empty(TokenStream.eof)

_LONGEST_NUMBER = 100
_TEXTS = frozenset({Markup, *TEXT_TYPES, *AUTHORS})


class Missing(Undefined):
    """A variable that the context lacks or, in a strict render, what filters made of one."""

    __slots__ = ("lenient",)

    def __init__(self, name: str, lenient: Any = None) -> None:
        super().__init__(name)
        #: What Liquid would have here. Comparisons use it, since testing is never an error.
        self.lenient = lenient

    def error(self) -> MissingVariableError:
        return MissingVariableError(
            f"{self.name} is not in the context. Pass it, test it with {{% if {self.name} %}}, "
            "or give it a default with | default",
            name=self.name,
        )


def to_text(value: Any) -> str:
    kind = type(value)
    if kind in _TEXTS:
        return value  # type: ignore[no-any-return]
    if kind is Decimal and abs(value.adjusted()) < _LONGEST_NUMBER:
        return f"{value:f}"  # A database's zero may be 0E-8.
    if kind is int or kind is float or kind is Decimal:
        if kind is int and value.bit_length() > 64:  # Thousands of digits are slow to print.
            CURRENT_RUN.get().budget.allocate(value.bit_length())
        return str(value)
    if kind is bool:
        return "true" if value else "false"
    if kind is Missing:
        return ""
    if kind is range:
        return f"{to_text(value.start)}..{to_text(value.stop - 1)}"
    if isinstance(value, Enum):
        return to_text(value.value)
    if is_list(value) and not has_own_text(value.__class__) and not is_named_tuple(value):
        return concatenate([to_text(item) for item in flatten(value)])
    return printable(value)


def flatten(value: Any) -> Iterator[Any]:
    """The items that a list filter works on, paid for as it takes them."""
    budget = CURRENT_RUN.get().budget
    most = budget.limits.output_size // ITEM_SIZE
    if type(value) is Missing or value is None:
        return
    for count, item in enumerate(_leaves(in_order(value)) if is_list(value) else (value,)):
        if count > most:
            raise budget.limits.exceeded("output_size", "the template builds too long a list")
        budget.allocate(ITEM_SIZE)
        yield item


def _leaves(items: Iterable[Any]) -> Iterator[Any]:
    for given in items:
        item = given if type(given) in SETTLED else settled(given)
        # A named tuple is a record.
        if isinstance(item, list) or type(item) is tuple:
            yield from _leaves(item)
        else:
            yield item


def is_true(value: Any) -> bool:
    return value is not None and value is not False and type(value) is not Missing


def lenient(value: Any) -> Any:
    return value.lenient if type(value) is Missing else value


def _operands(left: Any, right: Any) -> tuple[Any, Any]:
    """Two values as they are compared. Beside a decimal, 19.9 means exactly that."""
    if type(left) is type(right) and type(left) in SCALARS:
        return left, right
    left, right = by_value(lenient(left)), by_value(lenient(right))
    if {type(left), type(right)} == {float, Decimal}:
        return Decimal(str(left)), Decimal(str(right))
    return left, right


def equals(left: Any, right: Any) -> bool:
    left, right = _operands(left, right)
    if left is BLANK or left is EMPTY:
        left, right = right, left
    if right is BLANK and (left is None or left is False):
        return True
    if right is BLANK or right is EMPTY:
        is_collection = isinstance(left, Sized) and not isinstance(left, str)
        return len(left) == 0 if is_collection else bool(right == left)
    if type(left) is list and type(right) is list:
        pairs = CURRENT_RUN.get().budget.each(zip(left, right, strict=False))
        return len(left) == len(right) and all(one == other for one, other in pairs)
    return (type(left) is bool) == (type(right) is bool) and bool(left == right)


def less(left: Any, right: Any) -> bool:
    left, right = _operands(left, right)
    if type(left) is type(right) and isinstance(left, int | float | date):
        return bool(left < right)
    return logical._lt(TokenStream.eof, left, right)


def at_most(left: Any, right: Any) -> bool:
    left, right = _operands(left, right)
    if type(left) is type(right) and isinstance(left, date):
        return bool(left <= right)
    return equals(left, right) if type(left) is list else logical._le(left, right)


def contains(left: Any, right: Any) -> bool:
    left, right = _operands(left, right)
    if not is_true(left) or not is_true(right):
        return False
    if isinstance(left, str):
        return to_text(right) in left
    if type(left) is range:
        # For anything but an int, Python would look at every number in the range.
        whole = isinstance(right, int | float | Decimal) and right % 1 == 0
        return whole and int(right) in left
    if is_list(left):
        return any(equals(item, right) for item in CURRENT_RUN.get().budget.clocked(left))
    return logical._contains(TokenStream.eof, left, right)
