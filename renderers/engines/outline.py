"""What a template needs, read from its source without running it."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from renderers.runtime.source import Source

ContextPath = tuple[str, ...]
#: A template's own names, each with the part of the context that it stands for, if any.
Bindings = dict[str, ContextPath | None]

#: In a path, stands for any item of a list: ("order", "lines", EACH, "price").
EACH = "[]"


@dataclass(frozen=True, slots=True)
class Variable:
    """One use of the context. Names that the template binds itself are traced back or left out."""

    path: ContextPath
    line: int
    #: Printed, as opposed to only tested, looped over or passed on.
    printed: bool = False
    #: Every strict render of this file fails without `path[0]`. False when in doubt.
    required: bool = False
    #: Printed without escaping.
    raw: bool = False
    #: The first filter or helper that is applied to it.
    helper: str | None = None


@dataclass(frozen=True, slots=True)
class Include:
    """An include, import, partial or parent template."""

    #: None when it is computed.
    name: str | None
    line: int
    #: A missing file is no error.
    optional: bool = False
    #: It runs on every render, with this file's context, so what it requires is required here.
    always: bool = False
    #: This file extends it.
    parent: bool = False


@dataclass(frozen=True, slots=True)
class Mention:
    """One use of a helper, or of a message to translate."""

    name: str
    line: int
    #: A message's plural and its gettext context, where the template spells them out.
    plural: str | None = None
    context: str | None = None
    #: Other ids under which a catalogue's translation of the message is used.
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Outline:
    """What one template uses: variables, other files, helpers and messages."""

    variables: tuple[Variable, ...] = ()
    includes: tuple[Include, ...] = ()
    #: Helpers, filters and called names that the engine does not have built in, registered or not.
    helpers: tuple[Mention, ...] = ()
    #: Ids of the messages that are looked up in catalogues.
    messages: tuple[Mention, ...] = ()
    #: Top-level names that the file sets for the files that it includes or is included by.
    assigned: frozenset[str] = frozenset()
    #: The names of all the blocks that the file defines.
    blocks: frozenset[str] = frozenset()
    #: The names of its top-level blocks and macros, if it prints nothing else.
    only_blocks: frozenset[str] = frozenset()
    #: The partials that it defines inline, for the files that it includes.
    partials: frozenset[str] = frozenset()


class Use(NamedTuple):
    """What becomes of an expression's value. `Variable` explains the fields."""

    printed: bool = False
    required: bool = False
    raw: bool = False
    helper: str | None = None


TESTED = Use()


class OutlineBuilder:
    """Gathers an outline. Each engine has a subclass that walks its own kind of tree."""

    def __init__(self, source: Source, built_in: Iterable[str] = ()) -> None:
        self.source = source
        self.variables: list[Variable] = []
        self.includes: list[Include] = []
        self.helpers: list[Mention] = []
        self.messages: list[Mention] = []
        self.assigned: set[str] = set()
        self.partials: set[str] = set()
        self.bound: ChainMap[str, ContextPath | None] = ChainMap(dict.fromkeys(built_in))

    @contextmanager
    def scope(self, bindings: Bindings) -> Iterator[None]:
        self.bound = self.bound.new_child(bindings)
        yield
        self.bound = self.bound.parents

    def trace(self, name: str, *keys: str) -> ContextPath | None:
        """The part of the context that a dotted name stands for here, if any."""
        start = self.bound.get(name, (name,))
        return None if start is None else (*start, *keys)

    def record(self, path: ContextPath | None, line: int, use: Use, root: str = "") -> None:
        """`root` is the name that the template wrote. One that it binds itself is not required."""
        if path:
            required, raw = use.required and root not in self.bound, use.raw and self.source.html
            self.variables.append(Variable(path, line, use.printed, required, raw, use.helper))

    def build(self, blocks: Iterable[str] = (), only_blocks: Iterable[str] = ()) -> Outline:
        return Outline(
            tuple(self.variables),
            tuple(self.includes),
            tuple(dict.fromkeys(self.helpers)),
            tuple(self.messages),
            frozenset(self.assigned),
            frozenset(blocks),
            frozenset(only_blocks),
            frozenset(self.partials),
        )
