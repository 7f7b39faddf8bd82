"""Marking the words that differ between two texts, or two HTML documents."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape

# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = r"\u3000-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\s<{_UNSPACED}]++"
_NOT_WORDS = (
    r"<!--.*?(?:-->|\Z)|<(style|script|title|textarea|svg)\b.*?(?:</\1\s*+>|\Z)"
    r"""|<[a-z/!?](?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+>?"""
)
_TOKEN = re.compile(rf"{_NOT_WORDS}|(?P<word>{_WORD})", re.I | re.S)
_IN_EMAIL = '<mark style="background:{};color:#111;border-radius:2px">'

Span = tuple[int, int]


def mark_documents(before: str, after: str) -> tuple[str, str]:
    """Both documents, with removed words marked in the first and added ones in the second."""
    removed, added = _differences(before, after)
    return (
        _wrap(before, removed, _IN_EMAIL.format("#ffc9cd"), "</mark>"),
        _wrap(after, added, _IN_EMAIL.format("#b4f0c6"), "</mark>"),
    )


def mark_texts(before: str, after: str) -> tuple[Markup, Markup]:
    """As `mark_documents`, for plain text, which comes back as HTML."""
    before, after = str(escape(before)), str(escape(after))
    removed, added = _differences(before, after)
    return (
        Markup(_wrap(before, removed, "<del>", "</del>")),
        Markup(_wrap(after, added, "<ins>", "</ins>")),
    )


def _differences(before: str, after: str) -> tuple[list[Span], list[Span]]:
    old, new = ([t for t in _TOKEN.finditer(html) if t["word"]] for html in (before, after))
    matcher = SequenceMatcher(None, [word[0] for word in old], [word[0] for word in new])
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    return (
        [word.span() for _, start, end, _, _ in changes for word in old[start:end]],
        [word.span() for _, _, _, start, end in changes for word in new[start:end]],
    )


def _wrap(html: str, spans: list[Span], opening: str, closing: str) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        between = html[done:start]
        if pieces and not between.strip(" "):  # Neighbours in a line share one mark.
            pieces[-1:] = between, html[start:end], closing
        else:
            pieces += between, opening, html[start:end], closing
        done = end
    return "".join(pieces) + html[done:]
