"""What a compiled template works on. A template is a tree of `Step` closures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from renderers.engines.protocol import EngineOptions, Source
from renderers.errors import Phase
from renderers.runtime.failures import raise_located
from renderers.runtime.run import Run
from renderers.skeleton import Skeleton

#: The name under which a partial finds the block that it was called with.
PARTIAL_BLOCK = "@partial-block"


@dataclass(slots=True)
class Loop:
    """Where a loop is: `@index`, `@key`, `@first` and `@last`."""

    outer: "Loop | None"
    length: int
    index: int = 0
    #: Those of the mapping that is looped over.
    keys: list[Any] | dict[int, Any] | None = None

    @property
    def key(self) -> Any:
        return self.index if self.keys is None else self.keys[self.index]


@dataclass(slots=True)
class Scope:
    """The names that a tag can see. A loop reuses one for all its items."""

    this: Any
    parent: "Scope | None"
    root: Any
    loop: Loop | None
    #: Block parameters: `as |item|`.
    parameters: Mapping[str, Any]
    #: Inline partials and the partial block, or in Mustache the overriding blocks.
    definitions: Mapping[str, "Closure"]

    def enter(self, this: Any) -> "Scope":
        """A scope to change freely. As in Handlebars, `../` skips those that keep the context."""
        parent = self.parent if this is self.this else self
        return Scope(this, parent, self.root, self.loop, self.parameters, self.definitions)


class Output:
    """The text and the values that a render has written so far."""

    __slots__ = ("chunks", "run", "values")

    def __init__(self, run: Run) -> None:
        self.run = run
        self.chunks: list[str] = []
        self.values: list[str] = []

    def add(self, skeleton: Skeleton) -> None:
        self.chunks += skeleton.chunks
        self.values += skeleton.values

    def step(self) -> None:
        """Pay for one more pass over a body, which may print any number of values."""
        budget = self.run.budget
        budget.step()
        if len(self.values) > budget.limits.output_size:
            raise budget.limits.exceeded("output_size", "the template prints too many values")

    def skeleton(self) -> Skeleton:
        return Skeleton(tuple(self.chunks), self.values)


Step: TypeAlias = Callable[[Scope, Output], None]
Evaluate: TypeAlias = Callable[[Scope], Any]
#: A piece of template to run elsewhere, with the scope in which it was written.
Closure: TypeAlias = tuple[Step, Scope]


def skip(scope: Scope, out: Output) -> None:
    """The step for an empty body."""


@dataclass(frozen=True, slots=True)
class Site:
    """A tag's place in its template, with the settings and the names that apply there."""

    source: Source
    options: EngineOptions
    mustache: bool
    line: int
    #: The block parameters in reach.
    parameters: frozenset[str] = frozenset()

    def on(self, line: int) -> "Site":
        if line == self.line:
            return self
        return Site(self.source, self.options, self.mustache, line, self.parameters)

    def fail(self, error: Exception, phase: Phase = "render") -> NoReturn:
        """Raise `error` as a `TemplateError` from here, unless it knows a place further in."""
        raise_located(error, self.source, self.line, self.options.limits, phase)
