"""Markup stages: the languages, such as MJML, that an engine's output is compiled from to HTML."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from renderers.finishing.document import fingerprint
from renderers.finishing.tokens import Copies, Tokens, copies_in, picker
from renderers.limits import Budget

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
        text, order = pattern.text, pattern.order
        return Compiled(text, fingerprint(text), order, picker(order), copies_in([pattern]))


@dataclass(frozen=True, slots=True)
class MarkupStage:
    """A language, and the further arguments of its source. Equal stages share compiled HTML."""

    language: Callable[..., MarkupSource]
    options: tuple[str, ...]
