"""Screenshots of a preview per width and colour scheme, for the button and the command alike."""

from collections.abc import Iterator, Sequence

from studio.check.browser.chromium import EmailBrowser
from studio.display.images import LocalImages
from studio.web.preview.rendering import Preview


def take_screenshots(
    browser: EmailBrowser,
    images: LocalImages,
    preview: Preview,
    widths: Sequence[int],
    schemes: Sequence[str],
) -> Iterator[tuple[str, bytes]]:
    """Each PNG, with a file name such as `welcome-375-dark.png`."""
    email, view = preview.current_email(), preview.view
    display = preview.display(images)
    ending = "".join(
        f"-{word}" for word in (view.client, view.images == "off" and "no-images") if word
    )
    for scheme in dict.fromkeys(schemes):
        for width in dict.fromkeys(widths):
            png = browser.screenshot(email, width, scheme, display)
            yield f"{preview.file_stem}-{width}-{scheme}{ending}.png", png
