"""Where the parts of a preview came from."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser

from renderers import TemplateError
from renderers.cache import Cache
from renderers.inspection import NUMBER_ATTRIBUTE, Element, Origin, SourceMap, number_elements
from studio.check import Finding
from studio.clients import Client, simulate
from studio.web.preview.fixtures import Edit
from studio.web.preview.removed import Removed, by_kind
from studio.web.preview.rendering import Previews, detached
from studio.web.reloading.change_feed import ChangeFeed
from studio.web.view import View

_KEPT_MAPS = 8


@dataclass(frozen=True, slots=True)
class Inspected:
    element: Element
    number: int
    #: Finds the element again when a save has changed its number.
    signature: str
    #: Of the word that is pointed at.
    word_origin: Origin | None


@lru_cache(maxsize=1)
def _signatures(html: str) -> dict[int, str]:
    nodes = LexborHTMLParser(number_elements(html)).css(f"[{NUMBER_ATTRIBUTE}]")
    return {
        int(node.attrs[NUMBER_ATTRIBUTE] or 0): f"{node.tag} {node.attrs.get('src')} "
        + " ".join(node.text().split())[:80]
        for node in nodes
    }


class SourceMaps:
    """Answers from a view's source map, which is made at the first question after a save."""

    def __init__(self, previews: Previews, feed: ChangeFeed) -> None:
        self._previews = previews
        self._feed = feed
        self._maps: Cache[SourceMap] = Cache(_KEPT_MAPS)
        # A map fills itself in as it is asked.
        self._lock = threading.Lock()

    @detached
    def element(
        self, view: View, edits: Sequence[Edit], number: int, signature: str, word: tuple[str, int]
    ) -> Inspected | None:
        """The element with `signature` that is nearest to `number`. None if nothing renders."""
        with self._lock, suppress(TemplateError):
            source_map = self._map(view, edits)
            signatures = _signatures(source_map.email.html or "")
            alike = (each for each, its in signatures.items() if its == signature)
            number = min(alike, key=lambda each: abs(each - number), default=number)
            origin = source_map.origin_of_word(number, *word) if word[0] else None
            return Inspected(source_map.element(number), number, signatures.get(number, ""), origin)
        return None

    @detached
    def elements(
        self, view: View, edits: Sequence[Edit], findings: Iterable[Finding]
    ) -> dict[Finding, list[int]]:
        """The numbers of the elements that each finding's lines wrote."""
        with self._lock, suppress(TemplateError):
            return {
                finding: [
                    number
                    for line in (finding.line, *finding.other_lines)
                    for number in self._map(view, edits).elements_at(finding.file, line)
                ]
                for finding in findings
                if finding.file and finding.line and not finding.branch
            }
        return {}

    @detached
    def removed(self, view: View, edits: Sequence[Edit]) -> dict[Client, list[Removed]] | None:
        """For each of the view's clients. None if the email does not render."""
        with self._lock, suppress(TemplateError):
            source_map = self._map(view, edits)
            html, images = source_map.email.html or "", source_map.email.images
            return {
                client: by_kind(simulate(html, client, images).removals, source_map)
                for client in view.clients
            }
        return None

    def _map(self, view: View, edits: Sequence[Edit]) -> SourceMap:
        key = (view.name, view.locale, view.fixture, *edits, self._feed.revisions["files"])
        if known := self._maps.get(key):
            return known
        preview = self._previews.preview(view, edits)
        if preview.renderer is None:
            raise TemplateError("the email does not render")
        source_map = preview.renderer.source_map(view.name, preview.context, preview.locale)
        return self._maps.put(key, source_map)
