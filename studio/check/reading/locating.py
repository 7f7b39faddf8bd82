"""From what a rule has seen in an email's markup to the place that wrote it."""

import re
from functools import cached_property
from typing import NamedTuple

from renderers.inspection import Origin, PrintedValue, SourceMap
from studio.check.reading.markup import Markup, Tag, read_markup
from studio.check.reading.references import Reference

#: Embedding a stylesheet turns one of these tags into the other, and changes no tag besides.
_STYLESHEETS = ("link", "style")
_MAX_MATCHES = 100


class WrittenUrl(NamedTuple):
    """Where a URL is written."""

    origin: Origin | None
    #: The first value in it. None if the template's own text is all of it.
    value: PrintedValue | None = None

    @property
    def is_spelt_out(self) -> bool:
        """No context can change it: it is plain text, or a quoted text that is passed on."""
        if self.value is None or self.origin is None:
            return self.value is None
        return any(f"{q}{self.value.text}{q}" in self.origin.code for q in "\"'")


class Locator:
    """Leads from the markup that rules read to the engine's output, which the source map knows."""

    def __init__(self, source_map: SourceMap, markup: Markup) -> None:
        self._map = source_map
        self._markup = markup

    @cached_property
    def written(self) -> Markup:
        """The engine's output."""
        return read_markup(self._map.html.text)

    def tag(self, tag: Tag) -> Origin | None:
        written = self._counterparts.get(tag.start)
        return self._origin(written.start, written.start + len(written.text)) if written else None

    def text(self, text: str, offset: int) -> Origin | None:
        """`text` stands at `offset` of the markup."""
        starts = [found.start() for found in re.finditer(re.escape(text), self._map.html.text)]
        if len(starts) != self._markup.text.count(text):
            return self.match(re.escape(text))
        start = starts[self._markup.text.count(text, 0, offset)]
        return self._origin(start, start + len(text))

    def match(self, pattern: str) -> Origin | None:
        """What wrote the output that matches, if one line wrote all of it."""
        matches = zip(range(_MAX_MATCHES), re.finditer(pattern, self._map.html.text), strict=False)
        origins = [self._origin(*found.span()) for _, found in matches]
        return origins[0] if len({at and (at.file, at.line) for at in origins}) == 1 else None

    def url(self, reference: Reference) -> WrittenUrl:
        html, url = self._map.html, reference.url
        tag = self._counterparts.get(reference.tag.start)
        start, end = (tag.start, tag.start + len(tag.text + tag.content)) if tag else (0, None)
        if tag and reference.attribute:
            pattern = rf"""(?i:\s{reference.attribute})\s*=\s*(?:"([^"]*)|'([^']*)|([^\s>]*))"""
        else:
            pattern = rf"""(?<=[\s"'(<=,;]){re.escape(url)}(?=[\s"')>,&]|\Z)"""
        matches = list(re.compile(pattern).finditer(html.text, start, end or len(html.text)))
        matches = matches if tag else []
        if not matches:
            return self._url_of_stylesheet(url) or WrittenUrl(self.tag(reference.tag))
        start, end = matches[0].span(matches[0].lastindex or 0)
        start += len(html.text[start:end]) - len(html.text[start:end].lstrip())
        value = next(iter(html.values_between(start, end)), None)
        if value and not value.text and start == end:
            return WrittenUrl(value.origin, value)
        return WrittenUrl(self._origin(start, end), value)

    def _url_of_stylesheet(self, url: str) -> WrittenUrl | None:
        styles = (style for rule in self._map.rules for style in rule.styles)
        return next((WrittenUrl(style.origin) for style in styles if url in style.value), None)

    def _origin(self, start: int, end: int) -> Origin | None:
        return self._map.html.origin(start, self._map.html.until_value(start, end))

    @cached_property
    def _counterparts(self) -> dict[int, Tag]:
        """By the offset of a tag in the markup, the same tag in the engine's output."""
        ours, theirs = (
            [tag for tag in markup.tags if not (tag.closes and tag.name in _STYLESHEETS)]
            for markup in (self._markup, self.written)
        )
        if len(ours) != len(theirs):  # No line is better than a wrong one.
            return {}
        return {tag.start: twin for tag, twin in zip(ours, theirs, strict=True)}
