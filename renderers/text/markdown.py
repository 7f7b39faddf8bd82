"""The text part as Markdown, for `text = "markdown"`."""

from selectolax.lexbor import LexborHTMLParser

from renderers.plugins import import_extra
from renderers.text.styles import computed_style, is_hidden


def derive_markdown(html: str) -> str:
    converter = import_extra("html2text", "markdown").HTML2Text(bodywidth=0)
    converter.ignore_tables = True
    converter.images_to_alt = True
    converter.unicode_snob = True
    return str(converter.handle(_without_hidden(html))).strip()


def _without_hidden(html: str) -> str:
    """html2text reads no CSS, so it would write the preheader and its filler."""
    document = LexborHTMLParser(html)
    # The innermost first, since an element's children go with it.
    for node in reversed(document.css("body *")):
        attributes = node.attributes
        if is_hidden(attributes, computed_style(attributes.get("style") or "")):
            node.decompose()
    return document.html or ""
