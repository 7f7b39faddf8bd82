"""Guards the parts of each string that a template joined, as if it had printed them one by one."""

import re
from collections.abc import Iterator, Sequence

from renderers.cache import Cache
from renderers.errors import TemplateRenderError
from renderers.finishing.places import Kind, Place, Url, urls_in_text
from renderers.finishing.urls import UrlGuard
from renderers.limits import MIB, Budget
from renderers.markup.urls import parameter_names
from renderers.skeleton import HOLE, Joined, Written, interleave, parts_of

_BETWEEN_WORDS = re.compile(r"[\s<>]")
_GUARDS: Cache[UrlGuard] = Cache(MIB)


def guard_joined(
    texts: list[str],
    places: Sequence[Place],
    urls: Sequence[Url],
    values: list[str],
    budget: Budget,
) -> list[str]:
    """`texts`, `places` and `urls` are the document's. An error's `occurrence` is its hole."""
    values = values.copy()
    in_attributes = (url for url in urls if places[url.first_hole].element)
    for first, around, _ in (*in_attributes, *_words(texts, places, values)):
        own = slice(first, first + len(around) - 1)
        if Joined in map(type, values[own]):
            budget.check_time()
            try:
                values[own] = _placed(around, values[own], places[first])
            except TemplateRenderError as error:
                error.occurrence = first
                raise
    return values


def _words(texts: list[str], places: Sequence[Place], values: list[str]) -> Iterator[Url]:
    """Between tags, each word with a joined string in it. Only its parts tell if it is a URL."""
    last = -1
    for hole, value in enumerate(values):
        if type(value) is Joined and hole > last and places[hole].kind is Kind.TEXT:
            first = last = hole
            while first and not _BETWEEN_WORDS.search(texts[first]):
                first -= 1
            while last + 1 < len(values) and not _BETWEEN_WORDS.search(texts[last + 1]):
                last += 1
            start = _BETWEEN_WORDS.split(texts[first][::-1], 1)[0][::-1]
            end = _BETWEEN_WORDS.split(texts[last + 1], 1)[0]
            yield Url(first, [start, *texts[first + 1 : last + 1], end])


def _placed(texts: list[str], values: list[str], place: Place) -> list[str]:
    # A parameter is encoded as a whole, whatever it was made of.
    named = zip(values, parameter_names(texts), strict=True)
    groups = [parts_of(value) if name is None else (value,) for value, name in named]
    patterns = ["".join(part if _is_own(part) else HOLE for part in parts) for parts in groups]
    inner = [part for parts in groups for part in parts if not _is_own(part)]
    placed = iter(_guard_of(interleave(texts, patterns), place).apply(inner, may_be_empty=True))
    filled = ([part if _is_own(part) else next(placed) for part in parts] for parts in groups)
    # A value that stands alone keeps its type, which may say that it is markup.
    return [parts[0] if len(parts) == 1 else "".join(parts) for parts in filled]


def _is_own(part: str) -> bool:
    return type(part) is Written and HOLE not in part


def _guard_of(text: str, place: Place) -> UrlGuard:
    if guard := _GUARDS.get((text, place)):
        return guard
    several = place.attribute.endswith("srcset")
    urls = [Url(0, text.split(HOLE), several)] if place.element else urls_in_text(text)
    guard = UrlGuard(urls, [place] * text.count(HOLE))
    return _GUARDS.put((text, place), guard, 8 * len(text) + guard.size + 600)
