"""What the application's engine read in one render, so that ours need not run that code again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sized
from contextvars import ContextVar
from functools import cache
from typing import Any

#: The steps from an object to a value: attributes, keys, or the arguments of a call.
Path = tuple[Hashable, ...]

#: Set while the application's engine renders an email.
RECORDING: ContextVar["Reads | None"] = ContextVar("RECORDING", default=None)
#: Set while ours does.
REPLAYING: ContextVar["Reads | None"] = ContextVar("REPLAYING", default=None)

_SPECIAL_METHODS = (
    "str repr html format bool int float hash len contains getitem "
    "eq lt le gt ge add radd sub mul rmul truediv neg"
)


class Reads:
    """Objects are known by their ids, so each is kept alive."""

    def __init__(self) -> None:
        #: The variables that were looked up, with the first value of each.
        self.variables: dict[str, Any] = {}
        self.members: defaultdict[int, dict[Path, list[Any]]] = defaultdict(dict)
        #: What was taken from each iterator.
        self.items: dict[int, list[Any]] = {}
        self._kept: list[object] = []
        self._replays: Counter[tuple[int, Path]] = Counter()

    def note(self, owner: object, path: Path, value: Any) -> Any:
        """Gives the value, for the application's engine to go on with."""
        self._kept.append(owner)
        self.members[id(owner)].setdefault(path, []).append(value := self.tapped(value))
        return value

    def tapped(self, value: Any) -> Any:
        """An iterator, such that its items are noted as they are taken. Anything else as it is."""
        if not is_iterator(value) or isinstance(value, _Tap):
            return value
        self._kept.append(value)
        return _Tap.around(value, self)

    def taken_from(self, iterator: Any) -> list[Any]:
        return self.items.get(id(iterator._value if isinstance(iterator, _Tap) else iterator), [])

    def recall(self, owner: object, path: Path, otherwise: Callable[[], Any]) -> Any:
        """Each value that was read there, in turn."""
        if not (values := self.members.get(id(owner), {}).get(path)):
            return otherwise()
        self._replays[id(owner), path] += 1
        return values[(self._replays[id(owner), path] - 1) % len(values)]

    def replayed(
        self, value: Any, stand_in: Callable[[Any], Any], within: frozenset[int] = frozenset()
    ) -> Any:
        """The value with lists for its iterators, and with `stand_in` applied to its objects."""
        if id(value) in within:
            return value
        kind = type(value)
        if is_iterator(value):
            items = self.taken_from(value)
        elif kind is dict or kind is tuple or issubclass(kind, list):
            items = list(value.values() if kind is dict else value)
        else:
            return stand_in(value)
        inside = within | {id(value)}
        new = [self.replayed(item, stand_in, inside) for item in items]
        if not is_iterator(value) and all(a is b for a, b in zip(new, items, strict=True)):
            return value
        if kind is dict:
            return dict(zip(value, new, strict=True))
        return tuple(new) if kind is tuple else new


def is_iterator(value: object) -> bool:
    # By its type, since `isinstance` would make a lazy object load.
    return issubclass(type(value), Iterator) and not issubclass(type(value), Sized)


class Proxy:
    """Passes for one of the application's objects."""

    def __init__(self, value: Any, reads: Reads) -> None:
        self._value, self._reads = value, reads

    @classmethod
    def around(cls, value: Any, reads: Reads) -> Any:
        base: type = cls
        return _proxy_class(base, value.__class__)(value, reads)


@cache
def _proxy_class(base: type, kind: type) -> type:
    """Python looks for special methods on the class, so it has those that `kind` has."""

    def forwarding(name: str) -> Callable[..., Any]:
        return lambda self, *args: getattr(self._value, name)(*args)

    names = (f"__{name}__" for name in _SPECIAL_METHODS.split())
    special: dict[str, Any] = {name: forwarding(name) for name in names if hasattr(kind, name)}
    return type(kind.__name__, (base,), special | {"__class__": property(lambda _: kind)})


class _Tap(Proxy):
    """Takes from an iterator only what it is asked for."""

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        item, tapped = next(self._value), self._reads.tapped
        # As in the pairs that `groupby` gives.
        item = tuple(map(tapped, item)) if type(item) is tuple else tapped(item)
        self._reads.items.setdefault(id(self._value), []).append(item)
        return item

    def __getattr__(self, name: str) -> Any:
        return getattr(self._value, name)
