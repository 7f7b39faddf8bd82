"""Screenshots of an email per width and colour scheme, for the button and the command alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from renderers import RenderedEmail, Renderer
from studio.check.browser.chromium import EmailBrowser
from studio.web.frames import INVERSION, embedded, frame_document, with_head
from studio.web.view import View

# A filter on the root would miss the white behind an email that has no background.
_INVERTING_LAYER = (
    "<style>html{position:relative;min-height:100%}html::after{content:'';position:absolute;"
    f"inset:0;z-index:2147483647;backdrop-filter:{INVERSION}}}</style>"
)


def take_screenshots(
    browser: EmailBrowser,
    renderer: Renderer,
    email: RenderedEmail,
    view: View,
    widths: Sequence[int],
    schemes: Sequence[str],
) -> Iterator[tuple[str, bytes]]:
    """Each PNG of what the preview shows, with a file name such as `welcome-375-dark.png`."""
    ending = "-no-images.png" if view.images == "off" else ".png"
    for scheme in dict.fromkeys(schemes):
        document = frame_document(renderer, email, replace(view, scheme=scheme), embedded)
        if scheme == "inverted":
            document = with_head(document, _INVERTING_LAYER)
        shown = replace(email, html=document, images=())
        for width in dict.fromkeys(widths):
            png = browser.screenshot(shown, width, "dark" if scheme == "dark" else "light")
            yield f"{view.file_stem}-{width}-{scheme}{ending}", png
