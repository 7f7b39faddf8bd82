"""Local stylesheets and images.

Only the template's own text is searched, with every value still a hole, so no value can make the
pipeline read a file.
"""

import re
from collections.abc import Callable
from hashlib import sha256
from html import escape
from urllib.parse import quote, unquote

from renderers.email import Image
from renderers.errors import TemplateError, TemplateNotFoundError
from renderers.files.names import IMAGE_TYPES
from renderers.files.reader import Reader
from renderers.limits import Budget
from renderers.markup.entities import unescape
from renderers.markup.patterns import CSS_COMMENT
from renderers.skeleton import HOLE

#: From a reference and the stylesheet that holds it, if one does, to a file.
Find = Callable[[str, str | None], str]

_PLAIN_COMMENT = r"<!--(?!\[if|>|<!).*?(?:-->|\Z)"
_LINK = re.compile(rf"{_PLAIN_COMMENT}|<link\b([^<>]*+)>", re.S | re.I)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|\S+?(?=/?(?:\s|\Z)))""")
_IMPORT = re.compile(
    rf"""{CSS_COMMENT}|@import\s*+(?:url\(\s*+["']?|["'])"""
    r"""([^"'()\s;]++)["']?\s*+\)?([^;{}@]*+);""",
    re.S | re.I,
)
_IMAGE_SUFFIX = rf"\.(?:{'|'.join(IMAGE_TYPES)})"
_ANY_IMAGE = re.compile(_IMAGE_SUFFIX, re.I)
_IMAGE = re.compile(
    rf"""(?=[<sbpu-])(?:{_PLAIN_COMMENT}
    |((?:\b(?:src|srcset|background|poster)|-url|-icon)\s*+=\s*+["']?
    |\burl\(\s*+(?:["']|&quot;)?)([^"'<>()=:\0\n]{{1,300}}?{_IMAGE_SUFFIX})
    (?:\?[\w=.-]*+)?(?=["')\s>]|&quot;|/>))""",
    re.S | re.I | re.X,
)
_REMOTE = re.compile(r"\s*+(?:[\w+.-]++:|//)")


class Assets:
    """The stylesheets and images of one email in one locale."""

    def __init__(self, reader: Reader, find: Find, base_url: str | None) -> None:
        self._reader = reader
        self._find = find
        self._base_url = base_url and base_url.rstrip("/")
        self._images: dict[str, Image] = {}

    def resolve(self, text: str, budget: Budget) -> tuple[str, tuple[Image, ...]]:
        """`text` with linked stylesheets put in and images given URLs, and the images to embed."""
        text = _LINK.sub(lambda link: self._embed(link, budget), self._name_images(text, None))
        images = (image for _, image in sorted(self._images.items()))
        return text, tuple(image for image in images if f"cid:{image.content_id}" in text)

    def _embed(self, link: re.Match[str], budget: Budget) -> str:
        found = _ATTRIBUTE.findall(link[1] or "")
        attributes = {name.lower(): value.strip("\"'") for name, value in found}
        href = attributes.get("href", "")
        is_stylesheet = attributes.get("rel", "").lower() == "stylesheet" or href.endswith(".css")
        if not is_stylesheet or not href or HOLE in link[0] or _REMOTE.match(href):
            return link[0]
        try:
            css = self._stylesheet(unescape(href), None, budget)
        except TemplateError as error:
            error.snippet = link[0]
            raise
        kept = "".join(
            f' {name}="{escape(unescape(value))}"'
            for name, value in attributes.items()
            if name == "media" or name.startswith("data-")
        )
        return f"<style{kept}>{css}</style>"

    def _stylesheet(self, reference: str, origin: str | None, budget: Budget) -> str:
        def imported(rule: re.Match[str]) -> str:
            if not rule[1] or _REMOTE.match(rule[1]):
                return rule[0]
            try:
                inner = self._stylesheet(rule[1], file, budget)
            except TemplateError as error:
                raise error.at(file, css.count("\n", 0, rule.start()) + 1) from None
            return f"@media {rule[2].strip()} {{{inner}}}" if rule[2].strip() else inner

        name = _name(reference)
        if not name.lower().endswith(".css"):
            raise TemplateNotFoundError(f"a linked stylesheet must be a .css file, not {name!r}")
        file = self._find(name, origin)
        css = self._name_images(self._reader.text(file), file).replace("</", "<\\/")
        with budget:
            whole = _IMPORT.sub(imported, css)
        budget.allocate(len(whole))
        return whole

    def _name_images(self, text: str, origin: str | None) -> str:
        def named(found: re.Match[str]) -> str:
            if not found[2] or _REMOTE.match(found[2]):
                return found[0]
            try:
                return found[1] + self._url(self._find(_name(unescape(found[2])), origin))
            except TemplateNotFoundError:
                return found[0]  # Not one of ours. `check` reports it.

        last = max((suffix.end() for suffix in _ANY_IMAGE.finditer(text)), default=0)
        # The search is slow, so it stops with the line that names the last image.
        end = (text.find("\n", last) + 1 or len(text)) if last else 0
        return _IMAGE.sub(named, text[:end]) + text[end:]

    def _url(self, file: str) -> str:
        if self._base_url:
            return f"{self._base_url}/{quote(file)}"
        if file not in self._images:
            data = self._reader.data(file)
            content_id = f"{sha256(file.encode() + data).hexdigest()[:16]}@mailstudio"
            media_type = IMAGE_TYPES[file.rpartition(".")[2].lower()]
            self._images[file] = Image(content_id, file, media_type, data)
        return f"cid:{self._images[file].content_id}"


def _name(reference: str) -> str:
    return unquote(re.split("[?#]", reference.strip())[0]).removeprefix("/")
