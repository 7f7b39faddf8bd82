"""What the application's engine read in one render, so that ours need not run that code again."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Sized
from contextvars import ContextVar
from copy import copy
from datetime import date
from functools import cache, partial, wraps
from inspect import isroutine
from numbers import Number
from operator import is_
from types import BuiltinMethodType, MethodType
from typing import Any

#: The steps from an object to a value: attributes or keys.
Path = tuple[Hashable, ...]

#: Set while the application's engine renders an email.
RECORDING: ContextVar["Reads | None"] = ContextVar("RECORDING", default=None)
#: Set while ours does.
REPLAYING: ContextVar["Reads | None"] = ContextVar("REPLAYING", default=None)

_SPECIAL_METHODS = (
    "str repr html format bool int float hash len contains getitem "
    "eq lt le gt ge add radd sub mul rmul truediv neg"
)
_DICTS = (dict, OrderedDict, defaultdict)
_SEQUENCES: tuple[type, ...] = (list, tuple, type({}.items()), type({}.values()))
#: Exactly these are the application's, which a call may change. A template's own are subclasses.
_CHANGEABLE = (list, dict)
_RUN_AGAIN = object()


class Reads:
    """Objects are known by their ids, so each is kept alive.

    `stand_in` gives what our engine is handed in place of one of the application's objects.
    """

    def __init__(self, stand_in: Callable[["Reads", Any], Any] = lambda _, value: value) -> None:
        #: The variables that were looked up, with the first value of each.
        self.variables: dict[str, Any] = {}
        self.members: defaultdict[int, dict[Path, list[Any]]] = defaultdict(dict)
        #: By function and then by arguments, the results.
        self.calls: defaultdict[Hashable, dict[Path, list[Any]]] = defaultdict(dict)
        #: What was taken from each iterator.
        self.items: defaultdict[int, _Taken] = defaultdict(_Taken)
        self._stand_in = stand_in
        self._kept: list[object] = []
        self._tapped: dict[int, Any] = {}
        self._turns: Counter[int] = Counter()

    def note(self, owner: object, path: Path, value: Any) -> Any:
        """Gives the value, for the application's engine to go on with."""
        self._kept.append(owner)
        self.members[id(owner)].setdefault(path, []).append(value := self.tapped(value))
        return value

    def note_call(
        self,
        function: object,
        args: Sequence[Any],
        named: Mapping[str, Any],
        run: Callable[[], Any],
    ) -> Any:
        """No result can stand for a call that changes a list or dict, or is given an iterator."""
        given = (*args, *named.values())
        holders = [each for each in given if type(each) in _CHANGEABLE]
        sizes = [*map(len, holders)]
        result = self.tapped(run())
        must_run = any(map(is_iterator, given)) or sizes != [*map(len, holders)]
        self._kept.append(function)
        results = self.calls[_identity(function)].setdefault(_arguments_of(args, named), [])
        results.append(_RUN_AGAIN if must_run else result)
        return result

    def has_read(self, name: str, value: object) -> bool:
        tapped = self._tapped.get(id(value), value)
        return name in self.variables and self.variables[name] is tapped

    def was_called(self, function: object) -> bool:
        return _identity(function) in self.calls

    def tapped(self, value: Any) -> Any:
        """The value, such that what is taken from it or from the iterators in it is noted."""
        is_untapped = is_iterator(value) and not isinstance(value, _Tap)
        if not is_untapped and type(value) not in _SEQUENCES:
            return value
        if id(value) not in self._tapped:
            self._kept.append(value)
            self._tapped[id(value)] = value  # A list may hold itself.
            new = _Tap.around(value, self) if is_untapped else _with_members(value, self.tapped)
            self._tapped[id(value)] = new
        return self._tapped[id(value)]

    def taken_from(self, iterator: Any) -> "_Taken":
        return self.items[id(iterator._value if isinstance(iterator, _Tap) else iterator)]

    def recall(self, owner: object, path: Path, otherwise: Callable[[], Any]) -> Any:
        """Each value that was read there, in turn."""
        values = self.members.get(id(owner), {}).get(path)
        return self._in_turn(values) if values else otherwise()

    def recall_call(self, function: object, arguments: Path, otherwise: Callable[[], Any]) -> Any:
        results = self.calls.get(_identity(function), {}).get(arguments)
        result = self._in_turn(results) if results else _RUN_AGAIN
        return otherwise() if result is _RUN_AGAIN else result

    def _in_turn(self, values: list[Any]) -> Any:
        self._turns[id(values)] += 1
        return self.replayed(values[(self._turns[id(values)] - 1) % len(values)])

    def replayed(self, value: Any, within: frozenset[int] = frozenset()) -> Any:
        """The value with lists for its iterators, and with stand-ins for its objects."""
        if id(value) in within:
            return value
        inside = partial(self.replayed, within=within | {id(value)})
        if is_iterator(value):
            taken = self.taken_from(value)
            return list(map(inside, taken)) if taken.has_ended or len(taken) else _Taken()
        if type(value) in _DICTS or issubclass(type(value), _SEQUENCES):
            return _with_members(value, inside)
        return self._stand_in(self, value)


class _Taken(list[Any]):
    """The items that were taken from an iterator. It may have more, unless it has ended."""

    has_ended = False

    def __bool__(self) -> bool:
        return bool(len(self)) or not self.has_ended


def _with_members(holder: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each member changed, or `holder` itself if none changes."""
    old = list(holder.values() if isinstance(holder, dict) else holder)
    new = list(map(change, old))
    if all(map(is_, old, new)):
        return holder
    if isinstance(holder, dict):
        (changed := copy(holder)).update(zip(holder, new, strict=True))
        return changed
    return getattr(holder, "_make", tuple)(new) if isinstance(holder, tuple) else new


def _arguments_of(args: Sequence[Any], named: Mapping[str, Any]) -> Path:
    """Calls are told apart by their plain arguments. Jinja adds some that start with `_`."""
    given = (*args, *(value for name, value in named.items() if not name.startswith("_")))
    return tuple(each for each in given if issubclass(type(each), str | Number | date))


def can_run_once(function: object) -> bool:
    """A wrapper would hide the marks, such as `is_safe`, that a callable object's class has."""
    return (isroutine(function) or type(function) is partial) and not hasattr(function, "runs_once")


def run_once(function: Callable[..., Any], identity: object = None) -> Callable[..., Any]:
    """For both engines to call. Ours gets the results that the application's got."""

    @wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        known, run = identity or function, partial(function, *args, **named)
        if reads := REPLAYING.get():
            again = partial(_run_on_copies, function, args, named)
            return reads.recall_call(known, _arguments_of(args, named), again)
        if reads := RECORDING.get():
            return reads.note_call(known, args, named, run)
        return run()

    call.runs_once = True  # type: ignore[attr-defined]
    return call


def _run_on_copies(function: Callable[..., Any], args: Sequence[Any], named: dict[str, Any]) -> Any:
    """The application's lists and dicts must not change twice."""

    def apart(value: Any) -> Any:
        return copy(value) if type(value) in _CHANGEABLE else value

    return function(*map(apart, args), **_with_members(named, apart))


def _identity(function: object) -> Hashable:
    """A method is another object each time that it is looked up, but an equal one."""
    return function if type(function) in (MethodType, BuiltinMethodType) else id(function)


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
        taken = self._reads.taken_from(self)
        try:
            taken.append(self._reads.tapped(next(self._value)))
        except StopIteration:
            taken.has_ended = True
            raise
        return taken[-1]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._value, name)
