"""HTML or MJML as a list of tags, just as it is written.

A parser would mend what the rules look for, skip Outlook's comments, and forget positions.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from renderers.markup.attributes import read_attributes
from renderers.markup.tokens import Audience, Kind, Token, tokenise

_attributes = lru_cache(maxsize=2048)(read_attributes)


@dataclass(slots=True)
class Tag:
    name: str
    #: In lower case, with entities read.
    attributes: Mapping[str, str]
    closes: bool
    text: str
    start: int
    audience: Audience
    #: The text of a `<style>` or a `<script>`.
    content: str = ""


@dataclass(frozen=True)
class Markup:
    text: str
    #: Start and end tags, in order.
    tags: tuple[Tag, ...]
    #: With the two ends of each conditional comment.
    comments: tuple[Token, ...]

    @cached_property
    def elements(self) -> list[Tag]:
        """The start tags."""
        return [tag for tag in self.tags if not tag.closes]

    @cached_property
    def names(self) -> set[str]:
        return {tag.name for tag in self.elements}

    def named(self, *names: str) -> Iterator[Tag]:
        candidates = () if self.names.isdisjoint(names) else self.elements
        return (tag for tag in candidates if tag.name in names)


def read_markup(text: str) -> Markup:
    tags, comments = [], []
    end = Kind.END_TAG  # A member of an enum is slow to look up.
    for token in tokenise(text):
        name, audience = token.name, token.audience
        if name:
            attributes, closes = _attributes(token.attributes), token.kind is end
            tags.append(
                Tag(name, attributes, closes, token.text, token.start, audience, token.content)
            )
        elif token.kind is not Kind.OTHER:
            comments.append(token)
        if end_tag := token.end_tag:
            tags.append(Tag(name, {}, True, end_tag, token.end - len(end_tag), audience))
    return Markup(text, tuple(tags), tuple(comments))
