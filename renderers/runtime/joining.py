"""Joining strings so that a URL which a template builds can be guarded as one that it prints."""

import re
from collections.abc import Sequence

from renderers.markup.urls import is_in_url, joined_value
from renderers.runtime.run import CURRENT_RUN, is_strict
from renderers.skeleton import HOLE, NONE, Joined, Unfilled, Written, parts_of

_URL_SYNTAX = re.compile(r"[/?#=]|\A(?:mailto|tel|sms):|\A\.[a-z]")
#: If its site is in one piece and no part is empty, no value in this can be out of place.
_USUAL_LINK = re.compile(r"(?P<site>https?://[\w.:-]++)(?:/[\w-][\w.-]*+)++")
_GAP_IN_URL = re.compile(r"[=/]\0|\A\0/")
#: No link has more, and a loop that keeps adding to a string must stay linear.
_MOST_PARTS = 40


def joined(texts: Sequence[str]) -> str:
    """Plain texts as one, which remembers its parts if it may be a URL, and any gap in that."""
    text = "".join(texts)
    if Unfilled in map(type, texts) and text and _has_gap(texts):
        return Unfilled(text)
    if (usual := _USUAL_LINK.fullmatch(text)) and _has_whole_parts(texts, usual.end("site")):
        return text
    if not _may_be_url(texts) or not is_strict():
        return text
    parts = [part for part in kept_in_url(texts) if part is not NONE]
    if len(parts) > _MOST_PARTS:
        return "".join(parts)
    url = Joined("".join(parts))
    url.parts = tuple(parts)
    return url


def kept_in_url(texts: Sequence[str], own: type[str] = Written) -> list[str]:
    """The parts of `texts`, with each value encoded that the `own` text around it puts in a URL.

    This cannot wait until the string is printed, since a helper or a filter may get it first.
    """
    budget = CURRENT_RUN.get().budget
    parts = [""]
    for text in budget.timed(texts):
        is_whole = type(text) is not Joined or _is_value_in_url(parts[-1], "", own)
        parts += (text,) if is_whole else parts_of(text)
    parts.append("")
    for index in budget.timed(range(1, len(parts) - 1)):
        before, value, after = parts[index - 1 : index + 2]
        after = after if isinstance(after, own) else ""
        if value.strip() and type(value) is not Written and _is_value_in_url(before, after, own):
            parts[index] = joined_value(before, value, after)
            budget.allocate(len(parts[index]))
    return parts[1:-1]


def _is_value_in_url(before: str, after: str, own: type[str]) -> bool:
    return isinstance(before, own) and is_in_url(before, after)


def _has_whole_parts(texts: Sequence[str], site_length: int) -> bool:
    return site_length <= len(texts[0]) and all(texts) and Joined not in map(type, texts)


def _may_be_url(texts: Sequence[str]) -> bool:
    for text in texts:
        if type(text) is Joined or (type(text) is Written and _URL_SYNTAX.search(text)):
            return True
    return len(texts) > 1 and texts[0].startswith(("https://", "http://"))


def _has_gap(texts: Sequence[str]) -> bool:
    inherited = any(type(text) is Unfilled for text in texts if text)
    return inherited or bool(_GAP_IN_URL.search("".join(HOLE if t is NONE else t for t in texts)))
