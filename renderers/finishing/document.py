"""A scanned skeleton: it escapes a render's values, and knows which must stay literal."""

import re
from dataclasses import dataclass
from hashlib import blake2b

from renderers.cache import shared, size_of
from renderers.errors import TemplateError
from renderers.finishing.escaping import check_url, escape_at
from renderers.finishing.joined_urls import guard_joined
from renderers.finishing.places import Kind, Place, Url, scan, urls_in_text
from renderers.finishing.urls import UrlGuard
from renderers.limits import Budget
from renderers.markup.entities import Escape
from renderers.markup.tokens import tokenise
from renderers.skeleton import HOLE, Joined, interleave
from renderers.text import ATTRIBUTES_READ

#: Entities alone make a value safe in these places, and those are applied to all values at once.
_PLAIN = (Kind.TEXT, Kind.ATTRIBUTE, Kind.URL)
#: Nothing after the engine looks into these.
OPAQUE = (Kind.COMMENT, Kind.JSON, Kind.JSON_STRING, Kind.SCRIPT)
#: What the parser, the inliner or the text writer decides by, whatever the stylesheet.
_DECIDING_ATTRIBUTES = ATTRIBUTES_READ | {
    "class",
    "id",
    "style",
    "type",
    "media",
    "rel",
    "encoding",
    "dir",
    "charset",
}

_TESTED_ATTRIBUTE = re.compile(r"\[\s*+(?:[\w*]*+\|(?!=))?([\w:\\\0-]++)|:(lang|dir)\(")
_OPEN_ENTITY = re.compile(r"&#?\w*+\0")


def fingerprint(text: str) -> bytes:
    """Stands for a text in the key of the next step, and is far quicker to hash and compare."""
    return blake2b(text.encode(), digest_size=16).digest()


def located(error: TemplateError, text: str, hole: int) -> TemplateError:
    """Tell an error which hole it is about, and the template text around that."""
    error.occurrence = hole
    texts = text.split(HOLE)
    error.snippet = texts[hole].rpartition("\n")[2][-80:] + HOLE + texts[hole + 1][:40]
    return error


@dataclass(frozen=True, slots=True)
class Document:
    #: The text around the holes.
    texts: list[str]
    id: bytes
    places: tuple[Place, ...]
    urls: UrlGuard | None
    #: The URLs whose scheme depends on values.
    open_urls: tuple[Url, ...]
    #: The holes that need more than entities.
    guarded: tuple[int, ...]
    #: The holes whose values can change what the later steps do.
    literal: tuple[int, ...]

    @classmethod
    def of(cls, text: str, budget: Budget) -> "Document":
        scanned = scan(text, budget.check_time)
        text, places = scanned.text, tuple(shared(scanned.places))
        guarded = [i for i, at in enumerate(places) if at.kind not in _PLAIN or at.conditional]
        budget.check_time()
        literal = sorted({*_deciding_holes(text, places), *_holes_in_entities(text)})
        texts = shared(text.split(HOLE))
        urls = UrlGuard(scanned.urls, places) if scanned.urls else None
        open_urls = tuple(url for url in scanned.urls if url.has_open_scheme)
        return cls(
            texts, fingerprint(text), places, urls, open_urls, tuple(guarded), tuple(literal)
        )

    @classmethod
    def of_text_part(cls, text: str) -> "Document":
        """Plain text, in which only URLs need care."""
        urls, places = list(urls_in_text(text)), (Place(Kind.TEXT),) * text.count(HOLE)
        guard = UrlGuard(urls, places) if urls else None
        return cls(text.split(HOLE), b"", places, guard, (), (), ())

    @property
    def text(self) -> str:
        return HOLE.join(self.texts)

    @property
    def size(self) -> int:
        indexes = len(self.guarded) + len(self.literal)
        urls = self.urls.size if self.urls else 0
        return size_of(self.texts) + size_of(self.places) + urls + 40 * indexes

    def guard_urls(self, values: list[str], may_be_empty: bool, budget: Budget) -> list[str]:
        """Keep each value in its part of a URL, and refuse one that leaves a URL incomplete."""
        try:
            if may_be_empty and Joined in map(type, values):
                urls = self.urls.urls if self.urls else ()
                values = guard_joined(self.texts, self.places, urls, values, budget)
            return self.urls.apply(values, may_be_empty) if self.urls else values
        except TemplateError as error:
            raise located(error, self.text, error.occurrence or 0) from None

    def escape(
        self, values: list[str], marked: list[int], escape: Escape, budget: Budget
    ) -> list[str]:
        """Each value as it is written in its hole. `marked` are the indexes of the markup ones."""
        joined = HOLE.join(values)
        escaped = escape(joined)
        written = values.copy() if escaped is joined else escaped.split(HOLE)
        places = self.places
        try:
            guarded = {*self.guarded, *marked} if marked else self.guarded
            for hole in guarded and budget.timed(guarded):
                written[hole] = escape_at(places[hole], values[hole], escape)
            for hole, texts, several in self.open_urls and budget.timed(self.open_urls):
                if several or texts[0] or not values[hole].startswith(("https://", "http://")):
                    url = interleave(texts, values[hole : hole + len(texts) - 1])
                    check_url(url, places[hole], several)
        except TemplateError as error:
            raise located(error, self.text, hole) from None
        return written


def _deciding_holes(text: str, places: tuple[Place, ...]) -> list[int]:
    if not any(place.kind is not Kind.TEXT for place in places):
        return []
    may_test = "[" in text or ":lang(" in text or ":dir(" in text
    tested = {
        (attribute or pseudo_class).lower().replace("\\", "")
        for style in (tokenise.named(text, "style") if may_test else ())
        for attribute, pseudo_class in _TESTED_ATTRIBUTE.findall(style.content)
    }
    tests_any = any(HOLE in attribute for attribute in tested)
    deciding = _DECIDING_ATTRIBUTES | tested

    def decides(place: Place) -> bool:
        if place.kind is Kind.TEXT or (place.conditional and not place.attribute):
            return False
        if place.attribute:
            return tests_any or place.attribute in deciding or place.element == "style"
        return place.kind not in OPAQUE

    return [hole for hole, place in enumerate(places) if decides(place)]


def _holes_in_entities(text: str) -> list[int]:
    """In `&#{{ code }};` the value is read together with the template's text."""
    if not _OPEN_ENTITY.search(text):
        return []
    texts = text.split(HOLE)[:-1]
    return [hole for hole, before in enumerate(texts) if _OPEN_ENTITY.search(before + HOLE)]
