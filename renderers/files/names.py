"""What a file's name says: `name[.locale].suffixes`."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

from renderers.engines import ENGINES
from renderers.locales import as_locale

Part = Literal["html", "text", "subject"]

CONFIG_FILE = "mailstudio.toml"
FIXTURE_SUFFIXES = (".json", ".yaml", ".yml")
PARTIAL_FOLDERS = ("partials", "layouts")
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
    "md": "markdown", "markdown": "markdown",
}  # fmt: skip
#: Files that are common beside templates. No installed engine is looked for on their account.
_OTHER_FILES = {"json", "yaml", "yml", "toml", "py", "po", "pot", "mo", "catalogue"}


@dataclass(frozen=True, slots=True)
class FileName:
    """A file's name, taken apart."""

    #: The whole name from the root, with forward slashes.
    file: str
    stem: str
    locale: str | None
    #: Meanings, not spellings: `a.TXT.j2` has "text" and "jinja". Empty for any other file.
    suffixes: frozenset[str]
    #: The email whose `[emails.NAME]` table names this file, and so decides its part.
    email: str | None = None

    @property
    def is_template(self) -> bool:
        return bool(self.suffixes) and not self.is_asset

    @property
    def is_asset(self) -> bool:
        """A stylesheet or an image."""
        return "css" in self.suffixes or not self.suffixes.isdisjoint(IMAGE_TYPES)

    @property
    def may_be_notes(self) -> bool:
        """Plain Markdown is an email only where something else says so."""
        return self.suffixes == {"markdown"}

    @property
    def is_partial(self) -> bool:
        """Its name or its folder marks it as a piece of other templates."""
        segments = self.file.lower().split("/")
        return any(segment[0] == "_" or segment in PARTIAL_FOLDERS for segment in segments)

    @property
    def part(self) -> Part:
        if "subject" in self.suffixes:
            return "subject"
        return "text" if "text" in self.suffixes else "html"

    @property
    def engine(self) -> str | None:
        return next((name for name in ENGINES.known if name in self.suffixes), None)


@dataclass(frozen=True, slots=True)
class SearchPath:
    """Includes whose names start with `prefix` are looked for in `folder`. Both are like `a/b/`."""

    folder: str
    prefix: str = ""

    def as_setting(self) -> str | dict[str, str]:
        path = self.folder[:-1] or "."
        return {"path": path, "prefix": self.prefix[:-1]} if self.prefix else path


class Naming(NamedTuple):
    """What the config adds to the rules that lead from a name to a file."""

    search_paths: tuple[SearchPath, ...] = ()
    #: By email: the file of each of its parts, and its "engine".
    emails: Mapping[str, Mapping[str, str]] = {}
    #: By the name that a template includes, its file.
    aliases: Mapping[str, str] = {}


def is_data_or_code(file: str) -> bool:
    return file.rpartition(".")[2].lower() in _OTHER_FILES


def parse_file_name(file: str, locales: tuple[str, ...] = ()) -> FileName:
    """`locales` are those in the config, which may be any tag."""
    segments = posixpath.basename(file).split(".")
    suffixes = set()
    if len(segments) > 1 and (segments[-1].lower() in IMAGE_TYPES or segments[-1].lower() == "css"):
        suffixes.add(segments.pop().lower())
    elif len(segments) > 1 and segments[-1].lower() == "email":  # As django-templated-email has it.
        segments.pop()
        suffixes.add("html")
    else:
        while len(segments) > 1 and (meaning := _meaning(segments[-1].lower())):
            suffixes.add(meaning)
            segments.pop()
    # README.md and CHANGELOG.md are notes.
    if suffixes == {"markdown"} and (segments[0].isupper() or segments[0].lower() == "readme"):
        return FileName(file, posixpath.basename(file), None, frozenset())
    locale = as_locale(segments[-1], locales) if len(segments) > 1 else None
    if locale:
        segments.pop()
    return FileName(file, ".".join(segments), locale, frozenset(suffixes))


def _meaning(suffix: str) -> str | None:
    if suffix in _MEANINGS or suffix in _OTHER_FILES:
        return _MEANINGS.get(suffix)
    for engines in (ENGINES.known, {} if as_locale(suffix, ()) else ENGINES):
        for name, entry in engines.items():
            if suffix in entry.suffixes:
                return name
    return None


def paths_to(file: str) -> list[str]:
    """`a`, `a/b` and `a/b/c.html`."""
    return list(accumulate(file.split("/"), posixpath.join))


def folder_of(file: str) -> str:
    """Folders are written `a/b/`, and the root is the empty string."""
    return file[: file.rfind("/") + 1]
