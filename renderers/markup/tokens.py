"""The HTML tokeniser. It cuts a document as a browser does, and keeps positions and spelling.

Unlike a browser it also reads inside Outlook's conditional comments, and lets a hole stand in a
tag's name. What is never closed runs to the end, so reading stays linear.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property
from itertools import takewhile

#: Elements that have no end tag.
VOID = frozenset(
    "area base br col embed hr img input link meta param source track wbr".split()  # noqa: SIM905
)
#: Elements whose content is text, whatever it looks like.
RAW_TEXT = frozenset({"style", "script", "title", "textarea", "xmp", "mj-style"})
#: In these, as in XML, `<style/>` is a whole element.
_FOREIGN = frozenset({"svg", "math"})
#: These end an `<svg>` that was left open.
_ONLY_IN_HTML = frozenset({"body", "br", "div", "img", "p", "span", "table", "td", "tr"})

#: HTML's white space is these five characters alone.
SPACE = r"\t\n\f\r\ "
_ATTRIBUTE_NAME = rf"[^{SPACE}/>][^{SPACE}/>=]*+"
_EQUALS = rf"[{SPACE}]*+=[{SPACE}]*+"
_VALUE = rf""""[^"]*+"?|'[^']*+'?|[^{SPACE}>]*+"""
#: Captures an attribute's name, and its value with any quotes.
ATTRIBUTE = re.compile(rf"({_ATTRIBUTE_NAME})(?:{_EQUALS}({_VALUE}))?")
_IN_TAG = rf"[{SPACE}/]++|{_ATTRIBUTE_NAME}(?:{_EQUALS}(?:{_VALUE}))?"
_COMMENT = r"<!--(?:-?>|(?:[^-]++|-(?!-!?>))*+(?:--!?>)?)"
_PROVIDER_CODE = r"<%[^%]{0,500}+%>|<\?php[^?]{0,500}+\?>"
_WHOLE_COMMENT = re.compile(_COMMENT)
#: The `-->` of a comment, with Outlook's `<![endif]` if that comes just before it.
_END_OF_COMMENT = re.compile(r".*(<!\[endif\]\s*+(?:--!?>)?)|.*(--!?>)", re.I | re.S)


class Kind(Enum):
    START_TAG = "start"
    END_TAG = "end"
    COMMENT = "comment"
    #: The two ends of a conditional comment, such as `<!--[if mso]>` and `<![endif]-->`.
    CONDITION = "condition"
    ENDIF = "endif"
    #: A doctype, a processing instruction, or a provider's `<% code %>`.
    OTHER = "other"


class Audience(Enum):
    """Who is shown a token and the text after it, as conditional comments decide."""

    ALL = "every client"
    #: To a browser, it is inside a comment.
    OUTLOOK = "Outlook for Windows"
    OTHERS = "every client but Outlook for Windows"


_KINDS = {kind.value: kind for kind in Kind}


@dataclass(slots=True)
class Token:
    """Anything but text. An element of raw text, such as a `<style>`, is one token."""

    kind: Kind
    start: int
    end: int
    audience: Audience
    #: As it is written, without `content` and `end_tag`.
    text: str
    #: Of a tag: its name in lower case, `<` and the name as written, and all from there to `>`.
    name: str = ""
    opening: str = ""
    attributes: str = ""
    #: Of an element of raw text.
    content: str = ""
    end_tag: str = ""

    @property
    def content_start(self) -> int:
        return self.start + len(self.text)

    def rewritten(self, attributes: str) -> str:
        """The whole token, with other attributes."""
        rest = self.text[len(self.opening) + len(self.attributes) :]
        return f"{self.opening}{attributes}{rest}{self.content}{self.end_tag}"


@dataclass(frozen=True)
class Tokeniser:
    """Call it with a document for its tokens. The text is what lies between them."""

    raw_text: Collection[str] = RAW_TEXT
    #: Reads `<% code %>` as one piece, in a tag too, since a provider replaces it before sending.
    provider_code: bool = False
    #: A pattern for tags that may be passed over as if they were text, which is far quicker.
    skip: str = ""
    #: The same for end tags, but for those inside an `<svg>`.
    skips_end_tags: bool = False
    #: Without it, what a conditional comment hides from browsers is passed over.
    reads_for_outlook: bool = True

    def __call__(self, html: str) -> Iterator[Token]:
        return self._read(html, 0, len(html), Audience.ALL)

    def at(self, html: str, offset: int) -> Token | None:
        """The token that starts at `offset`."""
        token = next(self._read(html, offset, len(html), Audience.ALL), None)
        return token if token and token.start == offset else None

    def named(self, html: str, *names: str) -> Iterator[Token]:
        """The start tags with these names. It reads no further than the last of them."""
        last = max((at.start() for at in _start_of(names).finditer(html)), default=-1)
        tokens = takewhile(lambda token: token.start <= last, self(html) if last >= 0 else ())
        return (token for token in tokens if token.name in names and token.kind is Kind.START_TAG)

    @cached_property
    def _special(self) -> frozenset[str]:
        """The elements that change how what follows is read."""
        return _FOREIGN.union(self.raw_text)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        code = _PROVIDER_CODE if self.provider_code else "(?!)"
        needed = _any_case(self._special)
        skips = [rf"(?!<(?:{needed})){self.skip}"] if self.skip else []
        skips += [r"</[a-z][a-z0-9]*+>"] if self.skips_end_tags else []
        skips += [rf"(?=<[^a-zA-Z/!?\0])(?!{code})<"]  # A `<` that is only text.
        return re.compile(
            rf"""[^<]*+(?:(?:{"|".join(skips)})[^<]*+)*+
            (?:(?P<tag>(?P<opening><(?P<slash>/?)(?P<name>[a-zA-Z\0][^{SPACE}/>]*+))
                (?P<attributes>(?:\ [a-z-]++="[^"]*+"|{code}|{_IN_TAG})*+)>?)
            |(?P<condition><!(?:--)?\[(?i:if)(?:[^\]>-]|-(?!-))*+\]>
                (?P<revealed>\s*+(?:<!-*+>|<!--\s*+-->|-->))?)
            |(?P<endif>(?:<!--\s*+)?<!\[(?i:endif)\]\s*+-->|<!--\[(?i:endif)\]\s*+-->
                |<!\[(?i:endif)\]\s*+>)
            |(?P<comment>{_COMMENT})
            |(?P<other>{code}|<(?=[/!?])[^>]*+>?))""",
            re.X | re.A,
        )

    @cached_property
    def _pattern_in_foreign(self) -> re.Pattern[str]:
        """It skips nothing, since any tag may end an `<svg>`."""
        return Tokeniser(self.raw_text, self.provider_code)._pattern

    def _read(self, html: str, position: int, limit: int, audience: Audience) -> Iterator[Token]:
        match, special = self._pattern.match, self._special
        in_comment = audience is Audience.OUTLOOK
        start_tag, end_tag = Kind.START_TAG, Kind.END_TAG
        foreign_depth = 0
        while found := match(html, position, limit):
            text, opening, slash, name, attributes = found.group(1, 2, 3, 4, 5)
            if text:
                start, position = found.span(1)
                name = name.lower()
                kind = end_tag if slash else start_tag
                token = Token(kind, start, position, audience, text, name, opening, attributes)
                if foreign_depth or name in special:
                    foreign_depth = _foreign_depth_after(token, foreign_depth)
                    match = (self._pattern_in_foreign if foreign_depth else self._pattern).match
                    if name in self.raw_text and not slash and not _is_empty(token, foreign_depth):
                        position = _read_content(token, html, limit)
                yield token
                continue

            group = found.lastgroup or ""
            start, position = found.span(group)
            token = Token(_KINDS[group], start, position, audience, found[group])
            if in_comment or group not in ("condition", "endif"):
                yield token
            elif group == "endif":
                token.audience = audience = Audience.ALL
                yield token
            elif token.text.startswith("<!--") and not token.text.endswith("-->"):
                position = _WHOLE_COMMENT.match(html, start).end()  # type: ignore[union-attr]
                yield from self._conditional_comment(html, token, position)
            else:
                is_negated = "!" in token.text.partition("[")[2].partition("]")[0]
                token.audience = audience = Audience.OTHERS if is_negated else Audience.ALL
                yield token

    def _conditional_comment(self, html: str, condition: Token, end: int) -> Iterator[Token]:
        """It ends where a browser ends it, whatever is left open inside."""
        outside, condition.audience = condition.audience, Audience.OUTLOOK
        last = _END_OF_COMMENT.fullmatch(html, condition.end, end)
        group = (last and last.lastindex) or 0
        limit = last.start(group) if last else end
        yield condition
        if self.reads_for_outlook:
            yield from self._read(html, condition.end, limit, Audience.OUTLOOK)
        if last:
            yield Token(
                Kind.ENDIF if group == 1 else Kind.COMMENT, limit, end, outside, last[group]
            )


#: For HTML that an author wrote.
tokenise = Tokeniser(provider_code=True)


def replace_spans(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """`text` with each start and end replaced. They are in order, and do not overlap."""
    parts: list[str] = []
    done = 0
    for start, end, replacement in edits:
        parts += (text[done:start], replacement)
        done = end
    parts.append(text[done:])
    return "".join(parts)


def is_self_closed(tag: Token) -> bool:
    """Whether it ends in `/>`, and the slash is no part of a value as it is in `href=a/`."""
    if not tag.attributes.endswith("/"):
        return False
    ends = [found.end() for found in ATTRIBUTE.finditer(tag.attributes)]
    return ends[-1:] != [len(tag.attributes)]


def _read_content(tag: Token, html: str, limit: int) -> int:
    """Extend a start tag over its raw text and its end tag. The result is its new end."""
    closer = _end_of(tag.name).search(html, tag.end, limit)
    content_end, end = closer.span() if closer else (limit, limit)
    tag.content, tag.end_tag, tag.end = html[tag.end : content_end], html[content_end:end], end
    return tag.end


def _is_empty(tag: Token, foreign_depth: int) -> bool:
    return (foreign_depth > 0 or tag.name.startswith("mj-")) and is_self_closed(tag)


def _foreign_depth_after(tag: Token, depth: int) -> int:
    if tag.name not in _FOREIGN:
        return 0 if tag.name in _ONLY_IN_HTML and tag.kind is Kind.START_TAG else depth
    return max(depth - 1, 0) if tag.kind is Kind.END_TAG else depth + (not is_self_closed(tag))


def _any_case(names: Iterable[str]) -> str:
    """A pattern for any of the names. It fails several times sooner than one with `re.I`."""
    spelt = ("".join(f"[{letter}{letter.upper()}]" for letter in name) for name in sorted(names))
    return "|".join(spelt).replace("[--]", "-")


@cache
def _start_of(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"<(?:{_any_case(names)})")


@cache
def _end_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"</{name}(?=[{SPACE}/>])(?:{_IN_TAG})*+>?", re.I | re.A)
