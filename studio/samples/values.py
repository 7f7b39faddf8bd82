"""A plausible value for a variable, from its name and from the helper that it is given to."""

import re
from collections.abc import Sequence
from datetime import datetime
from inspect import isfunction
from typing import Any

from renderers.inspection import EACH, TEXT_KEY
from studio.samples.links import SAMPLE_LINKS

MOMENT = "2030-03-14T09:30:00"
DATETIME = datetime.fromisoformat(MOMENT)
AMOUNT = 24.5
#: What a value is tried as, when a render refuses its sample.
SCALARS = (MOMENT, 2, DATETIME)
#: The same, where it does not fit its part of a link: a URL with a query, a path, a host's name.
URL_PARTS = ("https://example.com/sample?id=1042", "/sample", "sample")
#: The longer lists are for rows that a loop unpacks.
COLLECTIONS = (
    ["First", "Second"],
    {"First": "One", "Second": "Two"},
    *(["One"] * n for n in (3, 4, 5)),
)

#: By the last word of a variable's name.
_SAMPLES: dict[str, Any] = {
    "email": "ada@example.com",
    "date datetime dt at on until deadline expires expiry time timestamp": MOMENT,
    "price amount total subtotal cost tax fee balance discount discounts savings value": AMOUNT,
    "count quantity qty days hours minutes size length n": 2,
    "id pk number": 1042,
    "uuid": "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b",
    "slug": "sample",
    "width height": 120,
    "year": 2030,
    "ts epoch": 1_899_711_000,
    "currency": "USD",
    "lang locale": "en",
    "code token otp pin": "482913",
    "color colour": "#4f46e5",
    "phone": "+1 202 555 0142",
    "ip": "203.0.113.7",
    "timezone zone tz tzinfo": "UTC",
    "protocol scheme": "https",
    "domain host hostname": "example.com",
    "username firstname": "Ada",
}
#: By any word of a helper's name.
_ARGUMENTS: dict[str, Any] = {
    "date datetime time timesince strftime dateformat datetimeformat": MOMENT,
    "timeuntil naturaltime naturalday localtime utc timezone": MOMENT,
    "money currency price currencyformat floatformat round": AMOUNT,
    "number plus minus times divided modulo int abs pluralize filesizeformat": 2,
}
_BY_WORD = {word: sample for words, sample in _SAMPLES.items() for word in words.split()}
_BY_HELPER = {word: sample for words, sample in _ARGUMENTS.items() for word in words.split()}
_LINKS = {"url", "uri", "link", "href", "src"}
_PEOPLE = {"first", "given", "user", "customer", "recipient", "full", "display", "sender"}
_QUESTIONS = {"is", "has", "can", "show", "should"}


def sample_for(path: Sequence[str], printed: bool, helper: str | None) -> Any:
    by_name = _by_name(path, printed)
    by_helper = argument_for(helper)
    suits = by_helper is None or (is_number(by_name) and is_number(by_helper))
    # The name knows the currency in `format_currency(total, currency)`.
    return by_name if suits or by_name in ("USD", "UTC") else by_helper


def argument_for(helper: str | None) -> Any:
    """What a helper with this name is likely to take, or None."""
    words = _words(helper) if helper else ()
    return next((_BY_HELPER[word] for word in words if word in _BY_HELPER), None)


def is_known_text(path: Sequence[str]) -> bool:
    """Its name is that of one piece of text, such as `first_name` or `email`."""
    last = _words(path[-1])[-1]
    return last == "name" or last in _LINKS or isinstance(_BY_WORD.get(last), str)


def is_sample(path: Sequence[str], value: object) -> bool:
    """Whether drafts make up this value at this path of a context, whatever the templates."""
    if isfunction(value):
        return True
    names = [key for key in path if key not in (EACH, TEXT_KEY, "First", "Second")] or ["?"]
    own = (
        _by_name(names, True),
        _by_name(names, False),
        link_for(names[-1]),
        str(_by_name(names, True)),
    )
    common = (*SCALARS, *URL_PARTS, AMOUNT, "First", "Second", "One", "Two")
    return any(type(value) is type(sample) and value == sample for sample in (*own, *common))


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def link_for(name: str) -> str:
    return f"https://example.com/{'-'.join(word for word in _words(name) if word not in _LINKS)}"


def _by_name(path: Sequence[str], printed: bool) -> Any:
    words = _words(path[-1])
    if words[0] in _QUESTIONS and not printed:
        return True
    if words[-1] in _LINKS or words[0] == "url":
        return SAMPLE_LINKS.get(path[-1]) or link_for(path[-1])
    if words[-2:] == ["language", "code"]:
        return "en"
    if words[-1] == "name":
        owner = words[:-1] or (_words(path[-2]) if len(path) > 1 else ["user"])
        if not _PEOPLE.isdisjoint(owner):
            return "Ada"
        words = [*owner, "name"]
    # Text is true in a condition too, and suits a helper better than `true` would.
    return _BY_WORD.get(words[-1], " ".join(words).capitalize())


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower()) or [name]
