"""Filters on text. What was the author's markup stays markup, and what was data stays data."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote_plus

from markupsafe import Markup

from renderers.engines.liquid import library
from renderers.engines.liquid.markup import ITEM_SIZE, PLAIN, Authored, Pieces, concatenate
from renderers.engines.liquid.values import Missing, flatten, to_text
from renderers.runtime.access import is_list
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import UrlEncoded

_ENTITY = re.compile(r"(&#?\w{1,32};)")


def append(value: Any, suffix: Any) -> str:
    value, suffix = to_text(value), to_text(suffix)
    if type(value) is str and type(suffix) in PLAIN:
        return value + suffix  # type: ignore[no-any-return]
    return concatenate((value, suffix))


def join(value: Any, separator: Any = " ") -> str:
    return _join([to_text(item) for item in flatten(value)], to_text(separator))


def _join(texts: Sequence[str], separator: str) -> str:
    pieces = [separator] * (2 * len(texts) - 1)
    pieces[::2] = texts
    return concatenate(pieces)


def _recase(change: Callable[[str], str], later: Callable[[str], str]) -> Callable[[Any], str]:
    """A filter that applies `change` to the start of a text and `later` to the rest."""

    def recase(value: Any) -> str:
        if type(value) is str:
            return change(value)
        whole = Pieces(to_text(value))
        convert, pieces = change, []
        for piece in whole.pieces:
            parts = [str(piece)]
            if isinstance(piece, Authored | Markup):
                _pay_for_items(piece.count("&"))
                parts = _ENTITY.split(piece)  # &NBSP; is no entity.
            for index in range(0, len(parts), 2):
                parts[index] = convert(parts[index])
                convert = later if piece else convert
            pieces.append(type(piece)("".join(parts)))
        return whole.rejoin(pieces)

    return recase


def _trim(strip: Callable[[str], str]) -> Callable[[Any], str]:
    def trim(value: Any) -> str:
        if type(value) is str:
            return strip(value)
        whole = Pieces(to_text(value))
        kept = strip(whole.text)
        start = whole.text.find(kept)
        return whole.cut(start, start + len(kept))

    return trim


def _divide(value: str, separator: str | None, most: int = -1) -> list[str]:
    """`str.split`, where an empty separator gives the characters."""
    whole = None if type(value) is str else Pieces(value)
    text = whole.text if whole else value
    if separator == "":
        _pay_for_items(len(text))
        texts = list(text)
    else:
        # One more than can be paid for is enough to be refused.
        affordable = CURRENT_RUN.get().budget.limits.output_size // ITEM_SIZE
        texts = text.split(separator, affordable if most < 0 else min(most, affordable))
        _pay_for_items(len(texts))
    if not whole:
        return texts
    budget, cuts, start = CURRENT_RUN.get().budget, [], 0
    for part in texts:
        budget.allocate(len(part) + 4 * ITEM_SIZE)
        start = text.find(part, start)
        cuts.append(whole.cut(start, start + len(part)))
        start += len(part) + len(separator or "")
    return cuts


def _pay_for_items(count: int) -> None:
    CURRENT_RUN.get().budget.allocate(ITEM_SIZE * count)


def split(value: Any, separator: Any) -> list[str]:
    value, separator = to_text(value), str(to_text(separator))
    CURRENT_RUN.get().budget.allocate(len(value))
    parts = _divide(value, None if separator == " " else separator)
    while parts and not parts[-1]:
        parts.pop()
    return parts


def replace(value: Any, old: Any, new: Any = "") -> str:
    value, old, new = to_text(value), str(to_text(old)), to_text(new)
    if type(value) is str and type(new) in PLAIN:
        CURRENT_RUN.get().budget.allocate(len(value) + value.count(old) * (len(new) - len(old)))
        return value.replace(old, new)
    parts = _divide(value, old)
    return _join(parts if old else ["", *parts, ""], new)


def _replace_one(value: Any, old: Any, new: Any, last: bool) -> str:
    whole, old = Pieces(to_text(value)), str(to_text(old))
    # Searching backwards with rfind is quadratic at worst; find is not.
    start = whole.text[::-1].find(old[::-1]) if last else whole.text.find(old)
    if start < 0:
        return to_text(value)
    if last:
        start = len(whole.text) - start - len(old)
    after = whole.cut(start + len(old), len(whole.text))
    return concatenate((whole.cut(0, start), to_text(new), after))


def strip_newlines(value: Any) -> str:
    return replace(replace(value, "\r\n"), "\n")


def slice_(value: Any, start: Any, length: Any = 1) -> Any:
    if is_list(value) and not isinstance(value, list | tuple):
        value = list(flatten(value))
    if isinstance(value, list | tuple):
        items = library.string.slice_(value, start, length)
        _pay_for_items(len(items))
        return items
    whole = Pieces(to_text(value))
    kept = library.string.slice_(whole.text, start, length)
    first = max(int(start) + len(whole.text), 0) if int(start) < 0 else int(start)
    return whole.cut(first, first + len(kept))


def truncate(value: Any, length: Any = 50, ending: Any = "...") -> str:
    value, length, ending = to_text(value), _count(length), to_text(ending)
    if len(value) <= length:
        return value  # type: ignore[no-any-return]
    kept = max(length - len(ending), 0)
    return append(value[:kept] if type(value) is str else Pieces(value).cut(0, kept), ending)


def truncatewords(value: Any, count: Any = 15, ending: Any = "...") -> str:
    count = max(_count(count), 1)
    words = _divide(to_text(value), None, count)
    return append(_join(words[:count], " "), ending if len(words) > count else "")


def _count(value: Any) -> int:
    if type(value) is Missing:
        raise library.FilterArgumentError("expected a whole number, found nothing", token=None)
    return value if type(value) is int else library.int_arg(value)


def _recode(function: Callable[[str], str]) -> Callable[[Any], str]:
    """A filter whose result is always data. These are slow, and most can triple a text."""

    def recode(value: Any) -> str:
        text = str(to_text(value))
        CURRENT_RUN.get().budget.allocate(3 * len(text))
        return function(text)

    return recode


FILTERS: dict[str, Callable[..., Any]] = {
    "append": append,
    "base64_decode": _recode(library.string.base64_decode),
    "base64_encode": _recode(library.string.base64_encode),
    "base64_url_safe_decode": _recode(library.string.base64_url_safe_decode),
    "base64_url_safe_encode": _recode(library.string.base64_url_safe_encode),
    "capitalize": _recase(str.capitalize, str.lower),
    "downcase": _recase(str.lower, str.lower),
    "escapejs": _recode(partial(library.escapejs, environment=library.DEFAULT_ENVIRONMENT)),
    "join": join,
    "lstrip": _trim(str.lstrip),
    "prepend": lambda value, prefix: append(prefix, value),
    "remove": lambda value, old: replace(value, old),
    "remove_first": lambda value, old: _replace_one(value, old, "", last=False),
    "remove_last": lambda value, old: _replace_one(value, old, "", last=True),
    "replace": replace,
    "replace_first": lambda value, old, new="": _replace_one(value, old, new, last=False),
    "replace_last": lambda value, old, new: _replace_one(value, old, new, last=True),
    "rstrip": _trim(str.rstrip),
    "slice": slice_,
    "split": split,
    "squish": lambda value: _join(_divide(to_text(value), None), " "),
    "strip": _trim(str.strip),
    "strip_newlines": strip_newlines,
    "truncate": truncate,
    "truncatewords": truncatewords,
    "upcase": _recase(str.upper, str.upper),
    "url_decode": _recode(library.string.url_decode),
    "url_encode": _recode(lambda text: UrlEncoded(quote_plus(text))),
}
