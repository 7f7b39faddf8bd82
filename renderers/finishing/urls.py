"""Values in URLs: one that follows `key=` stays one parameter, and none leaves a link dead."""

import re
from collections.abc import Iterable, Sequence

from renderers.errors import TemplateRenderError
from renderers.finishing.places import Place, Url, parameter_names
from renderers.markup.query import NEEDS_NO_ENCODING, as_parameter
from renderers.skeleton import Unfilled

_FURTHER_PARAMETERS = re.compile(r"(?:&(?:amp;)?[\w.\[\]-]++=[^&#\s]*+)++|#[\w/-]++")
#: Other parameters, such as a search or a campaign, may well be empty.
_IDENTIFIES = re.compile(
    r"(?i:token|key|secret|sig|hash|otp|uid|\A(?:t|code)\Z|(?<![a-z])id\Z)|Id\Z"
)
_LEADS_SOMEWHERE = ("href", "xlink:href", "src", "srcset", "background", "poster", "action")
_SEGMENT = re.compile(r"(?://[^/]++/|\A(?!.*//))[^?#]*[^/]/\Z|\A(?:mailto|tel|sms):\Z|//\Z", re.I)


def encode_parameters(values: list[str], holes: Sequence[int], texts: Sequence[str]) -> list[str]:
    """`values`, with those in `holes` percent-encoded where they need it. `texts` surround them."""
    if NEEDS_NO_ENCODING.fullmatch("".join([values[hole] for hole in holes])):
        return values
    values = values.copy()
    for hole in holes:
        # In `?id=7{{ tracking }}`, the value adds parameters because it is meant to.
        if texts[hole].endswith("=") or not _FURTHER_PARAMETERS.fullmatch(values[hole]):
            values[hole] = as_parameter(values[hole])
    return values


def check_filled(urls: Iterable[Url], places: Sequence[Place], values: list[str]) -> None:
    """Refuse a URL with a part missing. The error's `occurrence` is the hole at fault."""
    for first, texts, _ in urls:
        own = values[first : first + len(texts) - 1]
        if all(map(str.strip, own)) and Unfilled not in map(type, own):
            continue
        place = places[first]
        if _may_be_empty(place) or not (found := _gap(texts, own)):
            continue
        where = f"<{place.element} {place.attribute}".strip() + ">" if place.element else "the text"
        raise TemplateRenderError(
            f"{found[1]}, so the URL in {where} would lead nowhere. "
            "Pass a value, or put what needs it in a condition",
            phase="escape",
            occurrence=first + found[0],
        )


def _may_be_empty(place: Place) -> bool:
    """MJML leaves out an image's link and a background that have no URL."""
    if place.element.startswith("mj-") and place.attribute != "src":
        return place.attribute != "href" or place.element.endswith("image")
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
        is_extra = follows_url or before.endswith(("?", "&", "&amp;", "#"))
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
