"""The URLs of one document: each value stays in its part of a link, and none leaves one dead."""

import re
from collections.abc import Iterable, Iterator, Sequence

from renderers.errors import TemplateRenderError
from renderers.finishing.places import Place, Url
from renderers.finishing.tokens import picker
from renderers.markup.entities import unescape_attribute
from renderers.markup.urls import NEEDS_NO_ENCODING, misplaced, parameter_names, place_values
from renderers.skeleton import HOLE, Unfilled

#: Other parameters, such as a search or a campaign, may well be empty.
_IDENTIFIES = re.compile(
    r"(?i:token|secret|signature|uidb64|(?:key|sig|hash|otp|uid)(?![a-z])|\A(?:t|code)\Z"
    r"|(?<![a-z])(?<!utm_)id\Z)|Id\Z"
)
_LEADS_SOMEWHERE = ("href", "xlink:href", "src", "srcset", "background", "poster", "action")
_SEGMENT = re.compile(r"(?://[^/]++/|\A(?!.*//))[^?#]*[^/]/\Z|\A(?:mailto|tel|sms):\Z|//\Z", re.I)
_ONE_OF_SEVERAL = re.compile(r"(?:[\d.]*+;\s*+)?(?:url=)?(\S*[^\s,])", re.I)
_ABSOLUTE = re.compile(r"\s*+(?:[a-z]++://|www\.|\Z)", re.I)
_BETWEEN_URLS = re.compile(r"[^\w\s]*+\s\W*+")

# Values of these shapes need no work where they stand. Nearly all do, so they are tested together.
_WORD = r"[\w-]++(?:\.[\w-]++)*+"
_PATH = rf"(?:/{_WORD})*+/?"
_WORDS = re.compile(rf"(?:{_WORD}\0)*+")
_ADDRESSES = re.compile(r"(?:[\w.+@-]++\0)*+")
_PATHS = re.compile(rf"(?:(?=/){_PATH}\0)*+")
_SITES = re.compile(rf"(?:https?://{_WORD}(?::\d++)?{_PATH}\0)*+")
_PARAMETERS = re.compile(rf"(?:{NEEDS_NO_ENCODING.pattern}\0)*+", re.A)
_NOTHING = re.compile("(?!)")


class UrlGuard:
    """Applies `renderers.markup.urls` to a render's values. An error's `occurrence` is its hole."""

    __slots__ = ("_groups", "_places", "urls")

    def __init__(self, urls: Iterable[Url], places: Sequence[Place]) -> None:
        self._places = places
        self.urls = [each for url in urls for each in _apart(url)]
        groups: dict[re.Pattern[str], list[tuple[int, Url]]] = {}
        for url in self.urls:
            for index, shape in _plain_shapes(url.texts):
                groups.setdefault(shape, []).append((url.first_hole + index, url))
        self._groups = [
            (shape, picker([hole for hole, _ in members]), members)
            for shape, members in groups.items()
        ]

    @property
    def size(self) -> int:
        return 600 * len(self.urls)

    def apply(self, values: list[str], may_be_empty: bool) -> list[str]:
        if may_be_empty:
            self._check_filled(values)
        if not self._groups:
            return values
        doubtful: dict[int, Url] = {}
        for shape, pick, members in self._groups:
            if not shape.fullmatch(HOLE.join([*pick(values), ""])):
                for hole, url in members:
                    if not shape.fullmatch(HOLE.join((values[hole], ""))):
                        doubtful[url.first_hole] = url
        if doubtful:
            values = values.copy()
            for url in doubtful.values():
                for first, texts, _ in self._separated(url, values):
                    self._place(first, texts, values)
        return values

    def _separated(self, url: Url, values: list[str]) -> Iterator[Url]:
        """In a sentence, a value such as ", " or a line break may be what ends the URL."""
        first, texts, start = url.first_hole, url.texts, 0
        if self._places[first].element:
            yield url
            return
        for index in range(len(texts) - 1):
            value = values[first + index]
            if _BETWEEN_URLS.fullmatch(value) and _may_end_at(texts, index, "\n" in value):
                yield Url(first + start, texts[start : index + 1])
                start = index + 1
        yield Url(first + start, texts[start:])

    def _place(self, first: int, texts: list[str], values: list[str]) -> None:
        own = slice(first, first + len(texts) - 1)
        if len(texts) == 1 or self._is_prose(first, texts, values):
            return
        try:
            values[own] = place_values(texts, values[own])
        except TemplateRenderError as error:
            if not error.message.endswith("empty") or not _may_be_empty(self._places[first], texts):
                raise self._refusal(first + (error.occurrence or 0), error.message) from None

    def _check_filled(self, values: list[str]) -> None:
        for first, texts, _ in self.urls:
            own = values[first : first + len(texts) - 1]
            if all(map(str.strip, own)) and Unfilled not in map(type, own):
                continue
            if _may_be_empty(self._places[first], texts) or self._is_prose(first, texts, values):
                continue
            if found := _gap(texts, own):
                raise self._refusal(first + found[0], found[1])

    def _is_prose(self, first: int, texts: list[str], values: list[str]) -> bool:
        """In a sentence, only its first value tells whether `{{ a }}/b` is a URL."""
        if self._places[first].element or texts[0] or re.search("://|=", "".join(texts)):
            return False
        return not _ABSOLUTE.match("".join(values[first : first + 1 + (not texts[1])]))

    def _refusal(self, hole: int, problem: str) -> TemplateRenderError:
        place = self._places[hole]
        where = f"<{place.element} {place.attribute}".strip() + ">" if place.element else "the text"
        error = misplaced(problem, where).at(phase="escape")
        error.occurrence = hole
        return error


def _apart(url: Url) -> Iterator[Url]:
    """As a browser reads an attribute: each URL by itself, trimmed, with its entities read."""
    text, first = unescape_attribute(HOLE.join(url.texts)).strip(), url.first_hole
    for one in _ONE_OF_SEVERAL.findall(text) if url.several else [text]:
        if count := one.count(HOLE):
            yield Url(first, one.split(HOLE))
            first += count


def _may_end_at(texts: list[str], hole: int, is_line_break: bool) -> bool:
    """Whether the template has no more of the URL after this hole. No value has a say in that."""
    before, after, *later = texts[hole : hole + 3]
    if before.endswith("="):
        return False
    if later and not after:
        # The next turn of a loop, as in `{{ site }}/a{{ comma }}{{ site }}/a`.
        return not texts[0] and later[0] == texts[1] != ""
    is_next_line = is_line_break and not before and not later and after.isalpha()
    return is_next_line or bool(_ABSOLUTE.match(after))


def _plain_shapes(texts: list[str]) -> Iterator[tuple[int, re.Pattern[str]]]:
    """For each hole of a URL, the shape of the values that surely stay in their part."""
    if texts == ["", ""]:
        return
    for index, name in enumerate(parameter_names(texts)):
        before, after = texts[index], texts[index + 1]
        if name is not None:
            yield index, _PARAMETERS
        elif index == 0 and not before and not after.startswith("://"):
            yield index, _NOTHING if after.startswith("&") else _SITES
        elif before == "mailto:":
            yield index, _ADDRESSES
        elif (index and not before) or ("//" in before and "/" not in before.partition("//")[2]):
            is_host = before.endswith(("//", ".", "-"))
            yield index, _WORDS if is_host else _NOTHING if _may_add_to_host(after) else _PATHS
        else:
            yield index, _WORDS


def _may_add_to_host(after: str) -> bool:
    return after[:1] not in "/?#"


def _may_be_empty(place: Place, texts: list[str]) -> bool:
    """MJML leaves out an image's link and a background that have no URL."""
    if place.element.startswith("mj-") and place.attribute != "src":
        return not any(texts) and (place.attribute != "href" or place.element.endswith("image"))
    return place.attribute not in ("", "style", *_LEADS_SOMEWHERE)


def _gap(texts: list[str], values: list[str]) -> tuple[int, str] | None:
    """Which of a URL's values leaves it incomplete, and how."""
    if not "".join([*texts, *values]).strip():
        return 0, "a value is empty"
    names = parameter_names(texts)
    for index, value in enumerate(values):
        before, after = texts[index], texts[index + 1]
        # What only follows a whole URL, as a query or an anchor does, is optional.
        follows_url = index > 0 and not before and not values[index - 1].endswith("=")
        is_extra = follows_url or before.endswith(("?", "&", "#"))
        if type(value) is Unfilled and (value or not is_extra):
            return index, "a value is None"
        if value.strip() or not (after[:1] in "/?&#" if after else index == len(values) - 1):
            continue
        if (name := names[index]) is not None:
            if before.endswith("=") and _IDENTIFIES.search(name):
                return index, f"the value after {name}= is empty"
        elif _SEGMENT.search(before[-200:]):
            return index, "a value is empty"
    return None
