"""Screenshots of a preview per width and colour scheme, for the button and the command alike."""

from collections.abc import Iterator, Sequence

from studio.check.browser.chromium import EmailBrowser
from studio.display.document import Display
from studio.web.preview.rendering import Preview


def take_screenshots(
    browser: EmailBrowser, preview: Preview, widths: Sequence[int], schemes: Sequence[str]
) -> Iterator[tuple[str, bytes]]:
    """Each PNG, with a file name such as `welcome-375-dark.png`."""
    email, view = preview.current_email(), preview.view
    display = Display(images=view.images, renderer=preview.renderer)
    ending = "-no-images.png" if view.images == "off" else ".png"
    for scheme in dict.fromkeys(schemes):
        for width in dict.fromkeys(widths):
            png = browser.screenshot(email, width, scheme, display)
            yield f"{preview.file_stem}-{width}-{scheme}{ending}", png
