"""What a reader would find different in two renders of one part of an email."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborHTMLParser

from renderers.inspection import Trace

_UNSEEN = ["head", "style", "script", "title", "mj-head"]
#: Matching takes quadratic time, so it goes only this far past the first difference.
_MOST_MATCHED = 300


@dataclass(frozen=True, slots=True)
class Difference:
    #: "subject", "words" or "links".
    kind: str
    theirs: str
    ours: str

    @property
    def cause(self) -> str:
        """The same for differences that are alike but for their data: the signs that one lacks."""
        theirs, ours = (set(re.findall(r"[^\w\s]", text)) for text in (self.theirs, self.ours))
        return f"{bool(self.theirs)} {bool(self.ours)} {sorted(theirs ^ ours)}"


def parts_of(trace: Trace) -> dict[str, str]:
    """MJML is given as it is before compiling, which is how the application's engine leaves it."""
    html = trace.authored if trace.mjml else trace.email.html
    return {"subject": trace.email.subject, "text": trace.email.text, "html": html or ""}


def differences(part: str, theirs: str, ours: str) -> list[Difference]:
    if part != "html":
        return list(
            _changes("subject" if part == "subject" else "words", theirs.split(), ours.split())
        )
    (their_words, their_links), (our_words, our_links) = _read(theirs), _read(ours)
    return [
        *_changes("words", their_words, our_words),
        *_changes("links", their_links, our_links, _target),
    ]


def _read(html: str) -> tuple[list[str], list[str]]:
    page = LexborHTMLParser(html)
    page.strip_tags(_UNSEEN)
    # A local image gets another address when it is attached, so only remote ones count.
    linked = (node.attributes for node in page.css('[href]:not(link), [src*="//"]'))
    links = [(one.get("href") or one.get("src") or "").strip() for one in linked]
    return page.text(separator=" ").split(), links


def _target(url: str) -> Hashable:
    """The same for two spellings of one link, as with `@` and `%40`."""
    address, _, fragment = url.partition("#")
    path, _, query = address.partition("?")
    return (
        *map(unquote, path.split("/")),
        "?",
        *map(unquote_plus, query.split("&")),
        unquote(fragment),
    )


def _changes(
    kind: str, theirs: Sequence[str], ours: Sequence[str], key: Callable[[str], Hashable] = str
) -> Iterator[Difference]:
    old, new = list(map(key, theirs)), list(map(key, ours))
    start = next((place for place, (a, b) in enumerate(zip_longest(old, new)) if a != b), len(old))
    end = start + _MOST_MATCHED
    steps = SequenceMatcher(None, old[start:end], new[start:end], autojunk=False).get_opcodes()
    if max(len(old), len(new)) > end and steps[1:]:
        steps.pop()  # It may only be where the two were cut.
    theirs, ours = theirs[start:], ours[start:]
    for _, a, b, c, d in steps:
        left, right = theirs[a:b], ours[c:d]
        if len(left) != len(right):
            left, right = [" ".join(left)], [" ".join(right)]
        for pair in zip(left, right, strict=True):
            if key(pair[0]) != key(pair[1]):
                yield Difference(kind, *pair)
