"""Where the parts of a preview came from."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar

from selectolax.lexbor import LexborHTMLParser

from renderers import TemplateError
from renderers.cache import Cache
from renderers.inspection import NUMBER_ATTRIBUTE, Element, Origin, SourceMap, number_elements
from studio.check import Finding
from studio.clients import Client, origins_of, simulate
from studio.clients.caniemail import Feature
from studio.web.preview.fixtures import Edit
from studio.web.preview.rendering import Previews, detached
from studio.web.reloading.change_feed import ChangeFeed
from studio.web.view import View

_KEPT_MAPS = 8

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Inspected:
    element: Element
    number: int
    #: Finds the element again when a save has changed its number.
    signature: str
    #: Of the word that is pointed at.
    word_origin: Origin | None


@dataclass(slots=True)
class Removed:
    """All that a client drops of one feature."""

    count: int = 0
    #: Each file and line, in the order of the email.
    lines: dict[tuple[str, int], None] = field(default_factory=dict)


class SourceMaps:
    """Answers from a view's source map, which is made at the first question after a save."""

    def __init__(self, previews: Previews, feed: ChangeFeed) -> None:
        self._previews = previews
        self._feed = feed
        self._maps: Cache[SourceMap] = Cache(_KEPT_MAPS)
        # A map fills itself in as it is asked.
        self._lock = threading.Lock()

    @detached
    def ask(
        self, view: View, edits: Sequence[Edit], question: Callable[..., T], *arguments: object
    ) -> T | None:
        """`question(source_map, *arguments)`, or None if the email does not render."""
        key = (view.name, view.locale, view.fixture, *edits, self._feed.revisions["files"])
        with self._lock, suppress(TemplateError):
            if not (known := self._maps.get(key)):
                shown = self._previews.preview(view, edits)
                if shown.renderer is None:
                    return None
                known = shown.renderer.source_map(view.name, shown.context, shown.locale)
            return question(self._maps.put(key, known), *arguments)
        return None


def inspected(
    source_map: SourceMap, number: int, signature: str, word: str, occurrence: int
) -> Inspected:
    """The element with `signature` that is nearest to `number`."""
    signatures = _signatures(source_map.email.html or "")
    alike = (each for each, its in signatures.items() if its == signature)
    number = min(alike, key=lambda each: abs(each - number), default=number)
    origin = source_map.origin_of_word(number, word, occurrence) if word else None
    return Inspected(source_map.element(number), number, signatures.get(number, ""), origin)


def elements_of(source_map: SourceMap, findings: Iterable[Finding]) -> dict[Finding, list[int]]:
    """The numbers of the elements that each finding's lines wrote."""
    return {
        finding: [
            number
            for line in (finding.line, *finding.other_lines)
            for number in source_map.elements_at(finding.file, line)
        ]
        for finding in findings
        if finding.file and finding.line and not finding.branch
    }


def removed_for(source_map: SourceMap, client: Client) -> dict[Feature, Removed]:
    removed: dict[Feature, Removed] = {}
    for removal in simulate(source_map.email.html or "", client, source_map.email.images).removals:
        alike = removed.setdefault(removal.feature, Removed())
        alike.count += 1
        alike.lines |= {(at.file, at.line): None for at in origins_of(removal, source_map)}
    return removed


@lru_cache(maxsize=1)
def _signatures(html: str) -> dict[int, str]:
    nodes = LexborHTMLParser(number_elements(html)).css(f"[{NUMBER_ATTRIBUTE}]")
    return {
        int(node.attrs[NUMBER_ATTRIBUTE] or 0): f"{node.tag} {node.attrs.get('src')} "
        + " ".join(node.text().split())[:80]
        for node in nodes
    }
