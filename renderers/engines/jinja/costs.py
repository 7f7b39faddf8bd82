"""Paying for work before Python does it in one step that no clock can interrupt."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from decimal import Decimal
from enum import Enum
from time import monotonic
from typing import Any, TypeVar

from renderers.limits import MOST_DIGITS, Budget, too_many_digits
from renderers.runtime.access import settled
from renderers.runtime.failures import no_text
from renderers.runtime.kinds import has_own_text, in_order
from renderers.runtime.printing import weigh
from renderers.runtime.run import CURRENT_RUN, is_strict

T = TypeVar("T")
SizedT = TypeVar("SizedT", bound=Sized)

#: Bytes for one item of a list.
SLOT = 8
#: Text up to this length costs too little to be worth counting.
SHORT = 1000
CONTAINERS = (list, tuple, dict, set, frozenset)
_TEXTS = (str, bytes)


class OwnList(list[Any]):
    """A list that the template made, and so may change."""

    __slots__ = ()

    def __str__(self) -> str:
        return shown(self)


class OwnDict(dict[Any, Any]):
    """A dict that the template made, and so may change."""

    __slots__ = ()

    def __str__(self) -> str:
        return shown(self)


def shown(container: Sized) -> str:
    """A template may print what it has made itself, but not the application's records inside."""
    measure(container)
    pending: list[Any] = [container] if is_strict() else []
    while pending:
        if isinstance(item := pending.pop(), OwnDict):
            pending += item.items()
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, Enum) or not (item is None or has_own_text(item.__class__)):
            raise no_text(type(item).__name__)
    return repr(container)


def current_budget() -> Budget:
    return CURRENT_RUN.get().budget


def allocate(size: int) -> None:
    CURRENT_RUN.get().budget.allocate(max(size, 0))


def afford(seconds: float, budget: Budget | None = None) -> None:
    """Refuse work that would end after the deadline."""
    budget = budget or current_budget()
    if monotonic() + seconds > budget.deadline and seconds > budget.seconds_left():
        raise budget.limits.exceeded("timeout", "the template would take too many seconds")


def afford_digits(digits: float) -> None:
    if digits > MOST_DIGITS:
        raise too_many_digits()


def afford_hashing(*collections: Any) -> None:
    """Making a set is quadratic in items whose hashes were chosen to collide."""
    afford(sum(len(bounded(each)) for each in collections) ** 2 * 1e-8)


def paid(value: T) -> T:
    """Pay afterwards for a result that is at most a few times the size of its input."""
    size = len(value) if isinstance(value, _TEXTS) else 0
    CURRENT_RUN.get().budget.allocate(size)
    return value


def paid_for_items(container: SizedT) -> SizedT:
    CURRENT_RUN.get().budget.allocate(SLOT * (len(container) + 8))
    return container


def within_digits(number: T) -> T:
    if isinstance(number, int):
        afford_digits(number.bit_length() * 0.3)
    elif isinstance(number, Decimal):
        afford_digits(abs(number.adjusted()))
    return number


def clocked(items: Iterable[T]) -> Iterator[T]:
    return current_budget().clocked(items)


def own_list(items: Iterable[Any]) -> OwnList:
    budget = current_budget()
    if isinstance(items := settled(items), Sized):
        budget.allocate(SLOT * len(items))
        return OwnList(in_order(items))
    made = OwnList(budget.each(items))
    budget.allocate(SLOT * len(made))
    return made


def own_dict(source: Any = (), /, **named: Any) -> OwnDict:
    pairs = source.items() if isinstance(source, Mapping) else source
    made = OwnDict((bounded(key), value) for key, value in clocked(own_list(pairs)))
    made.update(named)
    allocate(4 * SLOT * len(made))
    return made


def bounded(value: T) -> T:
    """Check that `value` can be compared, hashed or printed in reasonable time."""
    if type(value) is int or (isinstance(value, str) and len(value) <= SHORT):
        return value
    if isinstance(value, CONTAINERS):
        if not _is_few_words(value):
            measure(value)
    elif isinstance(value, _TEXTS):
        current_budget().check_time()
    return within_digits(value)


def _is_few_words(container: Collection[Any]) -> bool:
    if len(container) > 8:
        return False
    for item in (*container, *container.values()) if isinstance(container, dict) else container:
        if type(item) is not str or len(item) > SHORT:
            return False
    return True


def measure(value: Any) -> tuple[int, int]:
    """The printed size and the depth of `value`, both within the limits."""
    budget = current_budget()
    size = weigh(value, budget)
    if size > budget.limits.output_size:
        raise budget.limits.exceeded("output_size", "the template works on too large a value")
    # Hashing recurses in C with no check, so a deep enough tuple would end the process.
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, CONTAINERS)]:
        depth += 1
        if depth > budget.limits.expression_depth:
            raise budget.limits.exceeded("expression_depth", "lists nest too deeply")
        values = [item for each in level if isinstance(each, dict) for item in each.values()]
        level = [item for each in clocked(level) for item in each] + values
    return size, depth
