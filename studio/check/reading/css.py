"""The CSS that an author wrote and that every client is meant to apply."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from renderers.markup.css import Node, parse_blocks, read_declaration


@dataclass(frozen=True, slots=True)
class Block:
    """A style attribute, which has no selector, or one rule."""

    selector: str
    #: Each property in lower case, with its value.
    declarations: tuple[tuple[str, str], ...]


@lru_cache(maxsize=4096)
def read_style(attribute: str) -> Block:
    return Block("", _declarations(parse_blocks(attribute, declarations=True)))


@lru_cache(maxsize=64)
def read_rules(stylesheet: str) -> tuple[Block, ...]:
    """At-rules are left out: what `@media` or `@supports` holds is an enhancement by design."""
    return tuple(
        Block(rule.head, _declarations(rule.children))
        for rule in parse_blocks(stylesheet)
        if rule.children and not rule.head.startswith("@")
    )


def _declarations(nodes: Iterable[Node]) -> tuple[tuple[str, str], ...]:
    found = (read_declaration(node.head) for node in nodes if node.children is None)
    return tuple((each.key, each.value) for each in found if each and each.name)
