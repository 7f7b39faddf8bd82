"""Screenshots compared with approved ones."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from renderers import RenderedEmail
from renderers.plugins import import_extra
from studio.check.browser.chromium import EmailBrowser, Scheme

if TYPE_CHECKING:
    from PIL.Image import Image

_VIEWPORTS: tuple[tuple[int, Scheme], ...] = ((700, "light"), (375, "light"), (375, "dark"))
#: Of 255. Smaller differences in a colour are the noise of anti-aliasing.
_TOLERANCE = 8
_GAP = 16


@dataclass(frozen=True, slots=True)
class Snapshot:
    """How the pictures of one render compare."""

    #: The diff image of each picture that differs.
    changed: tuple[Path, ...]
    #: Where each picture that has never been approved would be kept.
    unapproved: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Snapshots:
    """A folder of approved pictures, named `EMAIL/LOCALE.FIXTURE.WIDTH.SCHEME.png`."""

    folder: Path
    #: Approve what is seen now.
    update: bool = False

    def compare(
        self, browser: EmailBrowser, email: RenderedEmail, name: str, locale: str, fixture: str
    ) -> Snapshot:
        changed, unapproved = [], []
        for width, scheme in _VIEWPORTS:
            file = self.folder / name / f"{locale}.{quote(fixture, safe='')}.{width}.{scheme}.png"
            diff_file = file.with_suffix(".diff.png")
            diff_file.unlink(missing_ok=True)
            if not file.exists() and not self.update:
                unapproved.append(file)
                continue
            png = browser.screenshot(email, width, scheme)
            diff = _diff(file.read_bytes() if file.exists() else b"", png)
            if diff and self.update:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(png)
            elif diff:
                diff.save(diff_file)
                changed.append(diff_file)
        return Snapshot(tuple(changed), tuple(unapproved))


def _diff(approved_png: bytes, png: bytes) -> "Image | None":
    """The approved picture, the changes in red, and the new picture. None if they look the same."""
    if approved_png == png:
        return None
    import_extra("PIL", "browser")
    from PIL import Image, ImageChops

    new = Image.open(io.BytesIO(png)).convert("RGB")
    try:
        old = Image.open(io.BytesIO(approved_png)).convert("RGB")
    except OSError:  # Not a picture, such as a Git LFS pointer, and so unlike any.
        old = Image.new("RGB", (1, 1))
    width, height = max(old.width, new.width), max(old.height, new.height)
    before, after = (image.crop((0, 0, width, height)) for image in (old, new))
    red, green, blue = ImageChops.difference(before, after).split()
    distance = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    mask = distance.point(lambda level: 255 * (level > _TOLERANCE))
    if old.size == new.size and not mask.getbbox():
        return None
    marked = Image.blend(after, Image.new("RGB", after.size, "white"), 0.75)
    marked.paste("red", mask=mask)
    sheet = Image.new("RGB", (3 * width + 2 * _GAP, height), "gray")
    for column, image in enumerate((old, marked, new)):
        sheet.paste(image, (column * (width + _GAP), 0))
    return sheet
