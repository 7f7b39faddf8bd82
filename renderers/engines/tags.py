"""A template's tags, found by its language's patterns without compiling it."""

import re
from dataclasses import dataclass

from renderers.engines import Syntax
from renderers.engines.blocks import Blocks


@dataclass(slots=True, eq=False)
class Tag:
    """One tag, one comment, or a whole stretch that is sealed."""

    start: int
    end: int
    text: str
    is_comment: bool = False
    #: The tag that ends the block which this one opens.
    closer: "Tag | None" = None


def paired_tags(text: str, syntax: Syntax) -> list[Tag]:
    blocks = syntax.blocks or Blocks()
    opens, closes = re.compile(blocks.opens, re.S), re.compile(blocks.closes, re.S)
    tags = []
    unclosed: dict[str, list[Tag]] = {}
    for found in re.finditer(f"(?s)({syntax.comment})|({blocks.sealed})|{syntax.tag}", text):
        tags.append(tag := Tag(*found.span(), found[0], found[1] is not None))
        if found.lastindex:
            continue
        if name := closes.match(tag.text):
            if openers := unclosed.get(name[1]):
                openers.pop().closer = tag
        elif name := opens.match(tag.text):
            unclosed.setdefault(name[1], []).append(tag)
    return tags
