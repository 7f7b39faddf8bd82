"""An email as an inbox lists it."""

import re
from dataclasses import dataclass
from email.utils import parseaddr
from typing import Self

from selectolax.lexbor import LexborHTMLParser

from renderers import RenderedEmail

_SNIPPET_LENGTH = 400


@dataclass(frozen=True, slots=True)
class InboxLine:
    """The sender, snippet and size above the preview."""

    #: The sender's name, or the address where there is none.
    sender: str
    #: Empty if `sender` is the address.
    address: str
    #: What follows the subject.
    snippet: str
    #: The bytes that count towards Gmail's limit.
    size: int

    @classmethod
    def of(cls, email: RenderedEmail) -> Self:
        name, address = parseaddr(email.sender or "")
        return cls(
            sender=name or address or email.sender or "",
            address=address if name else "",
            snippet=email.preheader or _first_words(email),
            size=len((email.html or email.text).encode(errors="replace")),
        )


def _first_words(email: RenderedEmail) -> str:
    """The start of the body, with hidden text, which is how a preheader in the HTML works."""
    text = email.text
    if email.html:
        page = LexborHTMLParser(email.html)
        page.strip_tags(["head", "style", "script", "title"])
        text = page.text(separator=" ")
    # No-break spaces stay: they pad a preheader, to keep the body out of the inbox.
    return re.sub(r"\s+", " ", text, flags=re.ASCII).strip()[:_SNIPPET_LENGTH]
