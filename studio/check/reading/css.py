"""The CSS that an author wrote and that every client is meant to apply."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import tinycss2


@dataclass(frozen=True, slots=True)
class Block:
    """A style attribute, which has no selector, or one rule."""

    selector: str
    #: Each property in lower case, with its value.
    declarations: tuple[tuple[str, str], ...]


@lru_cache(maxsize=4096)
def read_style(attribute: str) -> Block:
    return Block("", _declarations(attribute))


@lru_cache(maxsize=64)
def read_rules(stylesheet: str) -> tuple[Block, ...]:
    """At-rules are left out: what `@media` or `@supports` holds is an enhancement by design."""
    return tuple(
        Block(_text(rule.prelude), _declarations(rule.content))
        for rule in tinycss2.parse_stylesheet(stylesheet, skip_comments=True, skip_whitespace=True)
        if rule.type == "qualified-rule"
    )


def _declarations(content: Any) -> tuple[tuple[str, str], ...]:
    parsed = tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)
    return tuple((d.lower_name, _text(d.value)) for d in parsed if d.type == "declaration")


def _text(tokens: Iterable[Any]) -> str:
    return str(tinycss2.serialize(t for t in tokens if t.type != "error")).strip()
