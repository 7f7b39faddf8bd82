"""Makes finished HTML smaller without changing how any client shows it."""

import re

from renderers.inlining.syntax import OPAQUE
from renderers.inlining.tags import STYLE_ELEMENT, Tags, read_attributes, with_attributes
from renderers.markup.patterns import CSS_COMMENT

_SPACES = re.compile(r"[ \t\r\n\f]{2,}+")
_IN_TAG = re.compile(r"""("[^"]*+"|'[^']*+')|[ \t\r\n\f]++""")
_IN_CSS = re.compile(
    rf"({OPAQUE})|(?:\s++|{CSS_COMMENT})*+(?:;\s*+(?=\}})|([{{}};,])\s*+)|(:)\s++(?![;}}])"
    rf"|(\s(?:\s++|{CSS_COMMENT})*+)|\A{CSS_COMMENT}|(?<=[{{}};]){CSS_COMMENT}\s*+",
    re.S,
)
#: Outlook's comments, and those that hold a provider's tags.
_MEANINGFUL = re.compile(r"\[(?:if|endif)|\{[{%]|\*\||<%|%%|\A!--#", re.I)
_KEEPS_SPACES = re.compile(r"white-space(?:-collapse)?\s*+:\s*+(?:pre|break-spaces)", re.I)


def minify(html: str) -> str:
    """Runs of white space become one character, and comments and CSS's spare characters go.

    No white space is removed whole, since a media query can make any element's show.
    """
    tags = Tags(html)
    changed = {index: _other(text) for index, text in tags.others.items()}
    in_head = any(_KEEPS_SPACES.search(text) for text in changed.values())
    # The element whose white space shows, and how many of its name are open.
    preserving, depth = "", 0
    for index, (name, attributes) in enumerate(zip(tags.names, tags.attributes, strict=True)):
        if name and attributes is not None:
            changed[index] = f"<{name}{_attributes(attributes)}"
            if not depth and (name.lower() == "pre" or _KEEPS_SPACES.search(attributes)):
                preserving = name.lower()
            depth += name.lower() == preserving
        text = tags.texts[index + 1]
        if depth:
            depth = max(depth - len(re.findall(rf"(?i)</{re.escape(preserving)}\s*>", text)), 0)
            preserving = preserving if depth else ""
        elif not in_head:
            tags.texts[index + 1] = _SPACES.sub(lambda run: "\n" if "\n" in run[0] else " ", text)
    return tags.joined(changed)


def _other(text: str) -> str:
    if style := STYLE_ELEMENT.match(text):
        return f"<{style[1]}{style[2]}>{_css(style[3])}{style[4]}"
    return "" if text.startswith("!--") and not _MEANINGFUL.search(text) else f"<{text}"


def _attributes(text: str) -> str:
    if "style" in text and (style := read_attributes(text).get("style")):
        text = with_attributes(text, {"style": _css(style).removesuffix(";")})
    return _IN_TAG.sub(lambda found: found[1] or " ", text)


def _css(css: str) -> str:
    return _IN_CSS.sub(lambda m: m[1] or m[2] or m[3] or " " * bool(m[4]), css).strip()
