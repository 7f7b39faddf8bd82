"""A document cut at its start tags, so that they can be changed and all else stays as written."""

import re
from collections.abc import Mapping

from renderers.markup.entities import unescape_attribute
from renderers.markup.patterns import BROWSER_COMMENT, IN_TAG
from renderers.skeleton import interleave

_RAW_TEXT = "|".join(
    rf"{name}(?=[\s/>]){IN_TAG}(?:[^<]++|<(?!/{name}[\s/>]))*+(?:<[^>]*+>)?"
    for name in ("style", "script", "title", "textarea", "xmp")
)
_PROVIDER_CODE = r"%[^%]{0,500}+%>|\?php[^?]{0,500}+\?>"
_PIECE = re.compile(
    rf"<(?!/)(?:({BROWSER_COMMENT[1:]}|!\[[^>]*+>|(?=[stx])(?:{_RAW_TEXT})|{_PROVIDER_CODE})"
    rf"|([a-z][^\s/>]*+)({IN_TAG}))",
    re.I | re.A,
)
#: Of a piece that is a `<style>`: its name, attributes, CSS and end tag.
STYLE_ELEMENT = re.compile(rf"(style)({IN_TAG})>((?:[^<]++|<(?!/style[\s/>]))*+)(.*)", re.I | re.S)
_FOR_OUTLOOK = re.compile(r"(!--\[if[^\]>]*+\]>)(.*)<(!\[endif\]\s*+-->)", re.I | re.S)
_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""", re.A)
_STARTS_ENTITY = re.compile(r"&(?=[#\w])")
_HEAD = re.compile(
    rf"(?P<doctype>\s*+<!doctype[^>]*+>)?(?P<head>(?:(?:\s++|{BROWSER_COMMENT})*+"
    rf"<(?:(?=style|script|title)(?:{_RAW_TEXT})|/?(?:meta|link|base|html|head)\b{IN_TAG}>))*+)",
    re.I | re.A,
)


class Tags:
    """The pieces of a document, each without its `<`, and the texts around them.

    A piece is a start tag, with a name and attributes. Or it is one of the `others`: a comment, or
    a whole element such as `<style>`. What Outlook's conditional comments hold is cut up too.
    """

    def __init__(self, html: str) -> None:
        parts = _PIECE.split(html)
        #: The pieces that only Outlook sees, with the start of their comment.
        self.for_outlook: set[int] = set()
        if "<!--[" in html:
            parts = self._with_comments_opened(parts)
        self.texts: list[str] = parts[::4]
        self.others: dict[int, str] = {n: text for n, text in enumerate(parts[1::4]) if text}
        self.names: list[str | None] = parts[2::4]
        self.attributes: list[str | None] = parts[3::4]

    def joined(self, changed: Mapping[int, str]) -> str:
        """The document, with the `changed` pieces replaced, each together with its `<`."""
        pieces = [f"<{a}{b}" for a, b in zip(self.names, self.attributes, strict=True)]
        for index, text in self.others.items():
            pieces[index] = "<" + text
        for index, text in changed.items():
            pieces[index] = text
        return interleave(self.texts, pieces)

    def classes(self) -> frozenset[str]:
        having = (text for text in set(self.attributes) if text and "class" in text.lower())
        return frozenset(
            " ".join(read_attributes(text).get("class", "") for text in having).split()
        )

    def _with_comments_opened(self, parts: list[str | None]) -> list[str | None]:
        opened: list[str | None] = []
        done = 0
        for at in range(1, len(parts), 4):
            if (other := parts[at]) and (found := _FOR_OUTLOOK.fullmatch(other)):
                opened += parts[done:at]
                first = len(opened) // 4
                opened += (found[1], None, None, *_PIECE.split(found[2]), found[3])
                self.for_outlook.update(range(first, len(opened) // 4))
                done = at + 1
        return opened + parts[done:]


def with_body(html: str) -> str:
    """A fragment with the tags that a parser would imply, so that they can be styled."""
    found = _HEAD.match(html)
    assert found
    if re.search("<(?:html|head)", found["head"], re.I):
        return f"{found[0]}<body>{html[found.end() :]}"
    start = f"{found['doctype'] or ''}<html><head>{found['head']}</head>"
    return f"{start}<body>{html[found.end() :]}</body></html>"


def read_attributes(text: str) -> dict[str, str]:
    """By name in lower case. Of two with the same name, the first counts."""
    return {
        name.lower(): unescape_attribute(value[1:-1] if value[:1] in ('"', "'") else value)
        for name, value in reversed(_ATTRIBUTE.findall(text))
    }


def with_attributes(text: str, changes: Mapping[str, str | None]) -> str:
    """A tag's attributes, with some of them set, or removed by None."""
    pending = dict(changes)

    def change(found: re.Match[str]) -> str:
        name = found[1].lower()
        return _written(name, pending.pop(name))[1:] if name in pending else found[0]

    if any(map(text.lower().__contains__, changes)):
        text = _ATTRIBUTE.sub(change, text)
    added = "".join([_written(name, value) for name, value in pending.items()])
    # After anything but a quote, the end may be inside a value or a provider's tag.
    ended = text.rstrip("/ \t\r\n")
    return ended + added + text[len(ended) :] if ended[-1:] in "\"'" else added + text


def _written(name: str, value: str | None) -> str:
    if value is None:
        return ""
    value = _STARTS_ENTITY.sub("&amp;", value).replace('"', "&quot;")
    # The tag may be in a conditional comment.
    return f' {name}="{value.replace("-->", "--&gt;").replace("--!>", "--!&gt;")}"'
