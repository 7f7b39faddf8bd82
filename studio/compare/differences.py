"""What a reader would find different in two renders of one part of an email."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborHTMLParser

from renderers.inspection import Trace

_UNSEEN = ["head", "style", "script", "title", "mj-head"]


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
        return "".join(sorted(theirs ^ ours))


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
    for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes() if old != new else ():
        if tag != "equal":
            left, right = theirs[a:b], ours[c:d]
            pairs = (
                zip(left, right, strict=True)
                if b - a == d - c
                else [(" ".join(left), " ".join(right))]
            )
            yield from (Difference(kind, *pair) for pair in pairs if key(pair[0]) != key(pair[1]))
