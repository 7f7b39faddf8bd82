"""What is known of each variable, and the probes that learn more when a template runs on them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from renderers.inspection import TEXT_KEY
from studio.samples.values import (
    DATETIME,
    MOMENT,
    argument_for,
    is_known_text,
    is_number,
    sample_for,
)

_OF_DATES = ("year", "month", "day", "hour", "minute", "weekday", "timetuple")
_DEEPEST = 8
_ENTRIES = ("items", "values", "keys")
#: What React asks of any object that it is given to print.
_ASKED_BY_REACT = ("$$typeof", "@@iterator", "then")


@dataclass(frozen=True, slots=True)
class Function:
    """A function in a drafted context, such as `request.route_url`."""

    result: Any

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.result

    def __repr__(self) -> str:
        return f"lambda *arguments, **keywords: {self.result!r}"


@dataclass(eq=False)
class Shape:
    """How the templates use one value. The first of these that is set decides what it is."""

    path: tuple[str, ...] = ()
    value: Any = None
    #: What calling it gives.
    result: "Shape | None" = None
    #: Each of its items, if it is a list or, with `has_entries`, a dict that is looped over.
    item: "Shape | None" = None
    has_entries: bool = False
    fields: dict[str, "Shape"] = field(default_factory=dict)
    printed: bool = False
    #: It is printed as a whole, so if it has fields, it stands for an object with a `__str__`.
    has_text: bool = False
    #: A template prints it with no helper between, so it is no list, whatever else is done to it.
    is_shown_whole: bool = False
    #: How many items a list needs.
    length: int = 2
    measured: bool = False
    helper: str | None = None

    def at(self, key: str) -> "Shape":
        # A template that walks a tree would be led on for ever, so the tree ends in nothing.
        is_end = self.path.count(key) >= 2 or len(self.path) >= _DEEPEST
        return self.fields.setdefault(key, Shape((*self.path, key), [] if is_end else None))

    def each(self) -> "Shape":
        self.item = self.item or Shape(self.path, printed=True)
        return self.item

    @property
    def is_leaf(self) -> bool:
        return not (self.fields or self.item or self.result)

    @property
    def may_be_scalar(self) -> bool:
        """Text too can be indexed, measured and looped over."""
        return not (self.fields or self.result) and (not self.item or self.item.is_leaf)

    @property
    def _is_text(self) -> bool:
        """It has been used as a list or an object, but only in ways in which text is too."""
        if not is_known_text(self.path):
            return self.may_be_scalar and (self.is_shown_whole or self.has_text)
        return (not self.item or self.item.is_leaf) and self.fields.keys() <= {"size", "length"}

    def sample(self) -> Any:
        plain = sample_for(self.path, self.printed, self.helper)
        is_list = self.measured and not self.printed and not is_known_text(self.path)
        return [plain, plain] if is_list else plain

    def build_fields(self, run: "ProbeRun | None" = None) -> dict[str, Any]:
        return {key: shape.build(run) for key, shape in self.fields.items()}

    def build(self, run: "ProbeRun | None" = None) -> Any:
        """Plain data or, in a run, data with a probe for all that may be learnt more about."""
        if self.value is not None:
            return self.value
        if self.result:
            return Function(self.result.build(run))
        if not self.is_leaf and self._is_text:
            return self.sample()
        if self.item:
            items = [self.item.build(run) for _ in range(self.length)]
            return (
                dict(zip(("First", "Second"), items, strict=False)) if self.has_entries else items
            )
        if run and (self.fields or (run.probes_leaves and not argument_for(self.helper))):
            return Probe(self, run)
        if not self.fields:
            return self.sample()
        text = {TEXT_KEY: str(self.sample())} if self.has_text else {}
        return text | self.build_fields()

    def leaves(self) -> Iterator["Shape"]:
        if self.is_leaf:
            yield self
        for inner in filter(None, (self.result, self.item, *self.fields.values())):
            yield from inner.leaves()


@dataclass
class ProbeRun:
    """One render on probes."""

    #: The words in the templates, also as `.word` and `word(` where they are written so. An
    #: attribute by any other name is asked for by an engine or a helper.
    words: Collection[str]
    probes_leaves: bool
    #: In order, the latest last.
    touched: list[Shape] = field(default_factory=list)


class Probe:
    """Plays any value, and notes in its shape what it was used as.

    It has no `__iter__`, so engines do not take it for a list, yet a loop can index it.
    """

    def __init__(self, shape: Shape, run: ProbeRun) -> None:
        self._own, self._run = shape, run

    @property
    def _shape(self) -> Shape:
        self._run.touched.append(self._own)
        return self._own

    def __getattr__(self, name: str) -> Any:
        if name in _OF_DATES and f".{name}" not in self._run.words and self._own.is_leaf:
            return getattr(self._become(DATETIME), name)
        if name[0] == "_" or name not in self._run.words:
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, key: Any) -> Any:
        shape, key = self._shape, str(key) if isinstance(key, Probe) else key
        if key in _ASKED_BY_REACT:
            raise KeyError(key)
        # `{{#name}}Hi {{name}}{{/name}}` is how Mustache tests a value.
        if shape.path[-1] == key and is_known_text([key]) and f".{key}" not in self._run.words:
            shape.value = shape.sample()
            raise KeyError(key)
        if isinstance(key, slice):
            return self
        if isinstance(key, int) and key >= shape.length:
            raise IndexError(key)
        inner = shape.each() if isinstance(key, int) else shape.at(str(key))
        self._run.touched.append(inner)
        if f"{key}(" in self._run.words and inner.value is None and not inner.result:
            return _Callable(inner, self._run, shape)
        return inner.build(self._run)

    def __str__(self) -> str:
        shape = self._shape
        shape.printed = shape.has_text = True
        return str(shape.sample())

    def __bool__(self) -> bool:
        return bool(self._shape)

    def __len__(self) -> int:
        self._shape.measured = True
        return self._own.length

    def __contains__(self, other: object) -> bool:
        if isinstance(other, str) and not self._shape.is_leaf:
            return other in self._own.fields
        return bool(self._become([str(other)]))

    def __eq__(self, other: object) -> bool:
        is_literal = type(other) in (str, int, bool) and bool(other)
        return is_literal and bool(self._become(other) == other)

    def __ne__(self, other: object) -> bool:
        return bool(self._shape.value != other)

    def __hash__(self) -> int:
        return hash(str(self))

    def _become(self, value: Any) -> Any:
        shape = self._shape
        if shape.value is None and shape.is_leaf:
            shape.value = value
        return value if shape.value is None else shape.value

    def _like(self, other: object = 0) -> Any:
        """A value that can be added to `other`, or compared with it."""
        sample = self._own.sample()
        if isinstance(other, str):
            return self._become(str(sample))
        is_duration = type(other) is Probe and ".days" in self._run.words and not is_number(sample)
        if isinstance(other, date) or is_duration or (sample == MOMENT and not is_number(other)):
            return self._become(DATETIME)
        return self._become(sample if is_number(sample) else 2)


def _as_operand(name: str) -> Any:
    def operate(probe: Probe, *others: Any) -> Any:
        value = probe._like(*others[:1])
        given = (other._like(value) if isinstance(other, Probe) else other for other in others)
        # An int has no method that takes a float.
        answer = getattr(value, name, lambda *_: NotImplemented)(*given)
        return value if answer is NotImplemented else answer

    return operate


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod")
_NUMERIC = ("lt", "le", "gt", "ge", "neg", "abs", "int", "float", "index", "round")
for _name in (*_NUMERIC, *_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC)):
    setattr(Probe, f"__{_name}__", _as_operand(f"__{_name}__"))


class _Callable(Probe):
    """A field that the source is seen to call. Some engines would call any other by themselves."""

    def __init__(self, shape: Shape, run: ProbeRun, owner: Shape) -> None:
        super().__init__(shape, run)
        self._owner = owner

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        owner, shape, name = self._owner, self._own, self._own.path[-1]
        kind = _owner_of(name)
        others = owner.fields.keys() - {name, *(_OF_DATES if kind is datetime else ())}
        if kind is None or (kind is not dict and others):
            shape.result = shape.result or Shape(shape.path)
            return shape.result.build(self._run)
        owner.fields.pop(name, None)
        if name == "get":
            return Probe(owner, self._run)[arguments[0]]
        if kind is dict:
            owner.has_entries = True
            owner.each()
        else:
            owner.value = DATETIME if kind is datetime else str(owner.sample())
        return getattr(owner.build(self._run), name)(*arguments, **keywords)


def _owner_of(method: str) -> type | None:
    if method in ("get", *_ENTRIES):
        return dict
    if method in ("count", "index"):  # Query sets and lists have these too.
        return None
    return next((k for k in (str, datetime) if callable(getattr(k, method, None))), None)
