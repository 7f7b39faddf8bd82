"""Makes finished HTML smaller without changing how any client shows it."""

import re

from renderers.markup.attributes import read_attributes, with_attributes
from renderers.markup.css import OPAQUE
from renderers.markup.patterns import CSS_COMMENT
from renderers.markup.tokens import RAW_TEXT, Kind, Token, tokenise

_SPACES = re.compile(r"[ \t\r\n\f]{2,}+")
_IN_TAG = re.compile(r"""("[^"]*+"|'[^']*+')|[ \t\r\n\f]++""")
_IN_CSS = re.compile(
    rf"({OPAQUE})|(?:\s++|{CSS_COMMENT})*+(?:;\s*+(?=\}})|([{{}};,])\s*+)|(:)\s++(?![;}}])"
    rf"|(\s(?:\s++|{CSS_COMMENT})*+)|\A{CSS_COMMENT}|(?<=[{{}};]){CSS_COMMENT}\s*+",
    re.S,
)
#: Outlook's comments, and those that hold a provider's tags.
_MEANINGFUL = re.compile(r"\[(?:if|endif)|\{[{%]|\*\||<%|%%|\A<!--#", re.I)
_KEEPS_SPACES = re.compile(r"white-space(?:-collapse)?\s*+:\s*+(?:pre|break-spaces)", re.I)


def minify(html: str) -> str:
    """Runs of white space become one character, and comments and CSS's spare characters go.

    No white space is removed whole, since a media query can make any element's show.
    """
    tokens = list(tokenise(html))
    in_head = any(_KEEPS_SPACES.search(token.content) for token in tokens)
    parts: list[str] = []
    position = 0
    # The element whose white space shows, and how many of its name are open.
    preserving, depth = "", 0
    for token in tokens:
        before = html[position : token.start]
        parts += (before if depth or in_head else _collapsed(before), _minified(token))
        position = token.end
        if token.kind is Kind.START_TAG and token.name not in RAW_TEXT:
            if not depth and (token.name == "pre" or _KEEPS_SPACES.search(token.attributes)):
                preserving = token.name
            depth += token.name == preserving
        elif depth and token.name == preserving:
            depth -= 1
            preserving = preserving if depth else ""
    rest = html[position:]
    return "".join(parts) + (rest if depth or in_head else _collapsed(rest))


def _collapsed(text: str) -> str:
    return _SPACES.sub(lambda run: "\n" if "\n" in run[0] else " ", text)


def _minified(token: Token) -> str:
    if token.name in RAW_TEXT:
        content = _css(token.content) if token.name == "style" else token.content
        return token.text + content + token.end_tag
    if token.name:
        return token.rewritten(_attributes(token.attributes))
    is_comment = token.kind is Kind.COMMENT and token.text.startswith("<!--")
    return "" if is_comment and not _MEANINGFUL.search(token.text) else token.text


def _attributes(text: str) -> str:
    if "style" in text and (style := read_attributes(text).get("style")):
        text = with_attributes(text, {"style": _css(style).removesuffix(";")})
    return _IN_TAG.sub(lambda found: found[1] or " ", text)


def _css(css: str) -> str:
    return _IN_CSS.sub(lambda m: m[1] or m[2] or m[3] or " " * bool(m[4]), css).strip()
