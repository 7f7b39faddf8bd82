"""A stand-in for a render that cannot be had: the HTML's source, with its template tags blanked."""

from renderers import RenderedEmail
from renderers.inspection import Trace
from studio.check.scopes import Variant, View

#: The rules that judge a tag by itself. The others need the document as a whole.
RULES_FOR_SOURCE = frozenset(
    {
        "empty-url",
        "relative-url",
        "localhost-url",
        "insecure-url",
        "raw-value",
        "unsupported-html",
        "unsupported-css",
        "missing-alt",
        "table-role",
    }
)


def blanked_view(variant: Variant) -> View:
    files = [file for file in variant.description.outlines if variant.is_html(file)]
    html = "\n".join(variant.files.get(file).blanked("value") for file in files)
    email = RenderedEmail("", html, "", variant.description.locale)
    return View(variant, {}, Trace(email, html, False, True, (), tuple(files)), drafted=True)
