"""Local stylesheets and images.

Only the template's own text is searched, with every value still a hole, so no value can make the
pipeline read a file.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from html import escape
from urllib.parse import quote, unquote

from renderers.email import Image
from renderers.errors import TemplateError, TemplateNotFoundError
from renderers.files.names import IMAGE_TYPES
from renderers.files.reader import Reader
from renderers.limits import Budget
from renderers.markup.attributes import read_attributes
from renderers.markup.css import closed
from renderers.markup.entities import unescape
from renderers.markup.patterns import CSS_COMMENT
from renderers.markup.tokens import Token, replace_spans, tokenise
from renderers.skeleton import HOLE

#: From a reference and the stylesheet that holds it, if one does, to a file.
Find = Callable[[str, str | None], str]

_PLAIN_COMMENT = r"<!--(?!\[if|>|<!).*?(?:-->|\Z)"
_IMPORT = re.compile(
    rf"""{CSS_COMMENT}|@import\s*+(?:url\(\s*+["']?|["'])(?P<name>[^"'()\n;]++)["']?\s*+\)?\s*+"""
    r"(?P<layer>layer\b(?:\((?P<layer_name>[^()]*+)\))?)?\s*+"
    r"(?:supports(?P<supports>\((?:[^()]++|\([^()]*+\))*+\)))?(?P<media>[^;{}@]*+)(?:;|\Z)",
    re.S | re.I,
)
_CHARSET = re.compile(r'\A\ufeff?(?:@charset "[^"]*+";)?', re.I)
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

    def __init__(
        self, reader: Reader, find: Find, base_url: str | None, inlines: bool = True
    ) -> None:
        """If the renderer `inlines` no CSS, a link to a stylesheet that it lacks is no error."""
        self._inlines = inlines
        self._reader = reader
        self._find = find
        self._base_url = base_url and base_url.rstrip("/")
        self._images: dict[str, Image] = {}
        #: Each stylesheet that was read, with its imports put in.
        self._stylesheets: dict[str, str] = {}

    def resolve(self, text: str, budget: Budget) -> tuple[str, tuple[Image, ...]]:
        """`text` with linked stylesheets put in and images given URLs, and the images to embed."""
        text = self._name_images(text, None)
        links = tokenise.named(text, "link")
        text = replace_spans(text, ((t.start, t.end, self._embed(t, budget)) for t in links))
        if "@import" in text:
            styles = tokenise.named(text, "style")
            edits = ((t.start, t.end, self._embed_imports(t, budget)) for t in styles)
            text = replace_spans(text, edits)
        images = (image for _, image in sorted(self._images.items()))
        return text, tuple(image for image in images if f"cid:{image.content_id}" in text)

    def locate(self, error: TemplateError) -> None:
        """Give an error of the inliner its file and line, if its CSS is in a linked stylesheet."""
        for file in self._stylesheets if error.snippet and not error.line else ():
            before, found, _ = self._reader.text(file).partition(error.snippet or "")
            if found:
                error.file, error.line = file, before.count("\n") + 1
                return

    def _embed(self, link: Token, budget: Budget) -> str:
        # An unquoted `href=a.css/>` means no file `a.css/`.
        attributes = read_attributes(link.attributes.removesuffix("/"))
        href = attributes.get("href", "")
        is_stylesheet = attributes.get("rel", "").lower() == "stylesheet" or href.endswith(".css")
        if not is_stylesheet or not href or HOLE in link.text or _REMOTE.match(href):
            return link.text
        try:
            css = self._stylesheet(href, None, budget)
        except TemplateError as error:
            if isinstance(error, TemplateNotFoundError) and not self._inlines:
                return link.text
            error.snippet = link.text
            raise
        kept = "".join(
            f' {name}="{escape(value)}"'
            for name, value in reversed(attributes.items())
            if name == "media" or name.startswith("data-")
        )
        return f"<style{kept}>{css}</style>"

    def _embed_imports(self, style: Token, budget: Budget) -> str:
        css = style.content
        with suppress(TemplateNotFoundError):  # Not one of ours, and what is beside it is of use.
            css = self._with_imports(css, None, budget)
        return style.text + css + style.end_tag

    def _stylesheet(self, reference: str, origin: str | None, budget: Budget) -> str:
        name = _name(reference)
        if not name.lower().endswith(".css"):
            raise TemplateNotFoundError(f"a linked stylesheet must be a .css file, not {name!r}")
        file = self._find(name, origin)
        if file not in self._stylesheets:
            css = _CHARSET.sub("", self._reader.text(file), 1)
            css = self._name_images(css, file).replace("</", "<\\/")
            with budget:
                self._stylesheets[file] = self._with_imports(css, file, budget)
        budget.allocate(len(self._stylesheets[file]))
        return self._stylesheets[file]

    def _with_imports(self, css: str, file: str | None, budget: Budget) -> str:
        def imported(rule: re.Match[str]) -> str:
            if not rule["name"] or HOLE in rule[0] or _REMOTE.match(rule["name"]):
                return rule[0]
            try:
                # A file's end closes what it leaves open.
                inner = closed(self._stylesheet(rule["name"], file, budget))
            except TemplateError as error:
                raise error.at(
                    file, css.count("\n", 0, rule.start()) + 1 if file else None
                ) from None
            wrappers = (
                rule["layer"] and f"@layer {rule['layer_name'] or ''}",
                rule["supports"] and f"@supports {rule['supports']}",
                rule["media"].strip() and f"@media {rule['media'].strip()}",
            )
            for wrapper in filter(None, wrappers):
                inner = f"{wrapper} {{{inner}}}"
            return inner

        return _IMPORT.sub(imported, css)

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
