"""Markup stages: the languages, such as MJML, that an engine's output is compiled from to HTML."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

from renderers.finishing.document import fingerprint
from renderers.finishing.tokens import Copies, Tokens, copies_in, picker
from renderers.limits import Budget
from renderers.markup.patterns import COMMENT

#: By hole, the text that a compiler sees in place of its token.
Literals = tuple[tuple[int, str], ...]


@dataclass(frozen=True, slots=True)
class Compiled:
    """HTML with holes, which a stage may have moved, copied or dropped."""

    text: str
    id: bytes
    #: The hole of the source that each of its holes comes from, and a function that picks them.
    order: Sequence[int]
    rearrange: Callable[[list[str]], Sequence[str]]
    copies: Copies


class MarkupSource(ABC):
    """A skeleton's text in a stage's language. Values, raw ones too, are compiled as tokens."""

    text: str

    @abstractmethod
    def split(self, values: list[str], budget: Budget) -> tuple[Literals, list[str]]:
        """What the compiler must see of the values, and what is left of them to fill in later."""

    @abstractmethod
    def to_html(self, source: str, budget: Budget) -> str: ...

    def compile(self, literals: Literals, budget: Budget) -> Compiled:
        with Tokens() as tokens:
            html = self.to_html(tokens.write(self.text, dict(literals)), budget)
        budget.allocate(tokens.size_without(html))
        pattern = tokens.read(html)
        text = pattern.text
        order = pattern.order
        return Compiled(text, fingerprint(text), order, picker(order), copies_in([pattern]))


@dataclass(frozen=True, slots=True)
class MarkupStage:
    """One language. Its compiler is imported when an email first needs it."""

    name: str
    #: Its `MarkupSource`, as "module:class".
    location: str
    #: Matches the start of a document in this language, whatever its file is called.
    root: re.Pattern[str] | None = None
    #: Further arguments for its `MarkupSource`.
    options: tuple[str, ...] = ()

    def read(self, text: str, budget: Budget) -> MarkupSource:
        source: MarkupSource = resolve_name(self.location)(text, budget, *self.options)
        return source


_MJML_ROOT = re.compile(rf"(?:\s++|{COMMENT}|<[?!][^>]*+>)*+<mjml[\s>]", re.S | re.I)

#: Those that compile a whole email, once it is in its layouts.
STAGES = (MarkupStage("mjml", "renderers.finishing.mjml_stage:MjmlSource", _MJML_ROOT),)


def stage_of_document(suffixes: Collection[str], text: str) -> MarkupStage | None:
    """The stage for a whole email, by its files' suffixes or by how it starts."""
    for stage in STAGES:
        if stage.name in suffixes or (stage.root and stage.root.match(text)):
            return stage
    return None
