"""Bounded caches. They take no locks, so they are safe across threads and `fork` alike."""

from collections.abc import Hashable, Sequence
from sys import getsizeof
from typing import Generic, TypeVar

V = TypeVar("V")
H = TypeVar("H", bound=Hashable)


def shared(items: Sequence[H]) -> list[H]:
    """With one object for all that are equal, as the text around each row of a table is."""
    first: dict[H, H] = {}
    return list(map(first.setdefault, items, items))


def size_of(items: Sequence[Hashable]) -> int:
    """The bytes that a sequence takes, if its equal items are `shared`."""
    return getsizeof(items) + sum(map(getsizeof, set(items)))


class Cache(Generic[V]):
    """Holds entries whose sizes add up to about `capacity`, and forgets the least used.

    Entries live in two generations. When the young one is full the old one is dropped, and an old
    entry that is asked for becomes young again. A hit is thus one dictionary lookup.
    """

    def __init__(self, capacity: int) -> None:
        self._generation_size = capacity // 2
        self._young: dict[Hashable, tuple[V, int]] = {}
        self._old: dict[Hashable, tuple[V, int]] = {}
        self._size = 0

    def get(self, key: Hashable) -> V | None:
        entry = self._young.get(key)
        if entry is None:
            entry = self._old.pop(key, None)
            if entry is None:
                return None
            self.put(key, *entry)
        return entry[0]

    def put(self, key: Hashable, value: V, size: int = 1) -> V:
        if size <= self._generation_size:
            if self._size + size > self._generation_size:
                self._old, self._young, self._size = self._young, {}, 0
            self._young[key] = (value, size)
            self._size += size
        return value


class RepeatCache(Cache[V]):
    """Keeps a value only once its key has come twice, and until then just the key's hash.

    So one-off documents neither stay in memory nor push out useful entries.
    """

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity)
        self._seen: Cache[bool] = Cache(32_768)

    def offer(self, key: Hashable, value: V, size: int) -> V:
        return self.put(key, value, size) if self.is_repeat(key) else value

    def is_repeat(self, key: Hashable) -> bool:
        """Whether to `put` it. Asking first spares working out a size that is not needed."""
        digest = hash(key)
        if self._seen.get(digest):
            return True
        self._seen.put(digest, True)
        return False
