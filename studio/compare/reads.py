"""What the application's engine read in one render, so that ours need not run that code again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sized
from contextvars import ContextVar
from typing import Any

#: The steps from an object to a value: attributes, keys, or the arguments of a call.
Path = tuple[Hashable, ...]

#: Set while the application's engine renders an email.
RECORDING: ContextVar["Reads | None"] = ContextVar("RECORDING", default=None)
#: Set while ours does.
REPLAYING: ContextVar["Reads | None"] = ContextVar("REPLAYING", default=None)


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
        if not is_iterator(value) or type(value) is _Tap:
            return value
        self._kept.append(value)
        return _Tap(value, self.items.setdefault(id(value), []), self)

    def taken_from(self, iterator: Any) -> list[Any]:
        return iterator.taken if type(iterator) is _Tap else self.items.get(id(iterator), [])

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


class _Tap:
    """Takes from an iterator only what it is asked for."""

    def __init__(self, iterator: Iterator[Any], taken: list[Any], reads: Reads) -> None:
        self._iterator, self.taken, self._reads = iterator, taken, reads

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        item, tapped = next(self._iterator), self._reads.tapped
        # As in the pairs that `groupby` gives.
        self.taken.append(tuple(map(tapped, item)) if type(item) is tuple else tapped(item))
        return self.taken[-1]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._iterator, name)
