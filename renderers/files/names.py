"""What a file's name says: `name[.locale].suffixes`."""

import posixpath
from dataclasses import dataclass
from typing import Literal

from renderers.engines import ENGINES
from renderers.locales import as_locale

Part = Literal["html", "text", "subject"]

FIXTURE_SUFFIXES = (".json", ".yaml", ".yml")
IMAGE_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "avif": "image/avif",
    "svg": "image/svg+xml",
}
#: Each suffix of a template, with the spelling that stands for all that mean the same.
_MEANINGS = {
    "html": "html", "htm": "html",
    "txt": "text", "text": "text", "plain": "text",
    "subject": "subject",
    "mjml": "mjml",
    **{suffix: name for name, entry in ENGINES.items() for suffix in entry.suffixes},
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class FileName:
    #: The whole name from the root, with forward slashes.
    file: str
    stem: str
    locale: str | None
    #: Meanings, not spellings: `a.TXT.j2` has "text" and "jinja". Empty for any other file.
    suffixes: frozenset[str]

    @property
    def is_template(self) -> bool:
        return bool(self.suffixes) and not self.is_asset

    @property
    def is_asset(self) -> bool:
        """A stylesheet or an image."""
        return "css" in self.suffixes or not self.suffixes.isdisjoint(IMAGE_TYPES)

    @property
    def part(self) -> Part:
        if "subject" in self.suffixes:
            return "subject"
        return "text" if "text" in self.suffixes else "html"

    @property
    def engine(self) -> str | None:
        return next((name for name in ENGINES if name in self.suffixes), None)


def parse_file_name(file: str, locales: tuple[str, ...] = ()) -> FileName:
    """`locales` are those in the config, which may be any tag."""
    segments = posixpath.basename(file).split(".")
    suffixes = set()
    if len(segments) > 1 and (segments[-1].lower() in IMAGE_TYPES or segments[-1].lower() == "css"):
        suffixes.add(segments.pop().lower())
    else:
        while len(segments) > 1 and segments[-1].lower() in _MEANINGS:
            suffixes.add(_MEANINGS[segments.pop().lower()])
    locale = as_locale(segments[-1], locales) if len(segments) > 1 else None
    if locale:
        segments.pop()
    return FileName(file, ".".join(segments), locale, frozenset(suffixes))


def folder_of(file: str) -> str:
    """Folders are written `a/b/`, and the root is the empty string."""
    return file[: file.rfind("/") + 1]
