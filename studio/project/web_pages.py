"""Telling emails from the web pages and the build output that share their folders."""

import glob
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, partial

from renderers import Renderer, TemplateError
from renderers.inspection import ENGINES, EmailEntry, Reader, included_by, paths_to

#: Rendered emails: build output, or what tests expect.
_BUILT = re.compile(r"(?:^|/)_?(?:build(?:_\w+)?|dist|out|output|compiled|generated|tests)/", re.I)
_MAIL = r"(?:e-?)?mail(?:s|ers?|ings?)?"
_IN_MAIL_FOLDER = re.compile(rf"(?:^|/){_MAIL}(?:[-_]templates)?/", re.I)
_NAMED_MAIL = re.compile(rf"[-_]{_MAIL}\b|\b{_MAIL}[-_]|[-_]{_MAIL}_|\b{_MAIL}/", re.I)
_ONLY_IN_EMAILS = re.compile(r"\A---\n(?:.+\n)*?subject:|<mjml\b", re.I)
#: No mail client runs or submits these.
_ONLY_IN_PAGES = re.compile(r"<form\b|<script\b(?![^>]*ld\+json)|csrf_token|\{\{\s*form\b", re.I)
_SHARED_PIECE = re.compile(
    r"(?:^|[-_/])(?:base|layout|wrapper|skeleton|header|footer)$|(?:^|/)base[-_]e?mail$", re.I
)
#: With this share of web pages, a folder is taken for a site's, in which few files are emails.
_SHARE_OF_PAGES = 0.2


def is_email(
    reader: Reader, entry: EmailEntry, by_name: bool = True, uses: Collection[str] = ()
) -> bool:
    """Whether something shows that it is an email, among templates that are mostly pages.

    With `by_name`, a name such as `receipt_email`, its own or its base's, is enough. `uses` are
    the files that it extends or includes.
    """
    text = text_of(reader, entry.files)
    has_subject_file = len(entry.files) > 1 and any("subject" in f.lower() for f in entry.files)
    if entry.name in reader.naming.emails or has_subject_file or _ONLY_IN_EMAILS.search(text):
        return True
    if is_shared_piece(entry.name) or _ONLY_IN_PAGES.search(text + text_of(reader, uses)):
        return False
    if (
        entry.markup == "mjml"
        or len(entry.files) > len(entry.locales)
        or is_in_mail_folder(entry.name)
    ):
        return True
    parent = re.search(ENGINES[entry.engine].syntax.parent, text)
    name = parent[1] if parent else entry.name
    # `messages` is Django's convention for the notices that a page flashes.
    is_named = by_name and _NAMED_MAIL.search(name) and "/messages/" not in name
    return bool(is_named or is_in_mail_folder(name))


def is_shared_piece(name: str) -> bool:
    """Its name is that of a base or a footer, which templates kept elsewhere may build on."""
    return bool(_SHARED_PIECE.search(name))


class Site:
    """A folder's listed templates, told apart by sight."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._reader = renderer, renderer.reader()
        self._includes = cache(partial(included_by, self._reader, renderer.config))

    def with_includes(self, files: Iterable[str]) -> set[str]:
        """These files, and all that they are seen to extend or include."""
        found, pending = set(), set(files)
        while pending:
            found |= pending
            included = (name for file in pending for name in self._includes(file))
            pending = {name.file for name in included if not name.is_asset} - found
        return found

    def has_page(self, files: Iterable[str]) -> bool:
        """One of them, or of their includes, has what only a browser can use."""
        return bool(_ONLY_IN_PAGES.search(text_of(self._reader, self.with_includes(files))))

    def emails_among(self, entries: list[EmailEntry]) -> list[EmailEntry]:
        """All but the web pages, the build output, and the pieces that are no whole email."""
        written = [each for each in entries if not all(map(_BUILT.search, each.files))] or entries
        has_mail_folder = any(is_in_mail_folder(entry.name) for entry in written)
        sure = {
            entry
            for entry in written
            if is_email(self._reader, entry, not has_mail_folder, self.with_includes(entry.files))
            or any(f.file.startswith(entry.name) for f in self._renderer.fixtures(entry.name))
        }
        pages = {entry for entry in written if entry not in sure and self.has_page(entry.files)}
        if has_mail_folder or (sure and len(pages) >= _SHARE_OF_PAGES * len(written)):
            return [entry for entry in written if entry in sure]
        return [e for e in written if e in sure or not (e in pages or is_shared_piece(e.name))]


def pages_among(renderer: Renderer, entries: list[EmailEntry]) -> set[str]:
    """The names of those that seem to be no emails. None, once the config has an `exclude`."""
    emails = [] if "exclude" in renderer.config.lines else Site(renderer).emails_among(entries)
    return {entry.name for entry in {*entries} - {*emails}} if emails else set()


def is_in_mail_folder(name: str) -> bool:
    return bool(_IN_MAIL_FOLDER.search(name))


def proposed_exclude(renderer: Renderer) -> list[str]:
    """Patterns for `exclude`: what to leave out or, if that is shorter, what to keep."""
    entries, site = renderer.emails(), Site(renderer)
    kept = {file for entry in site.emails_among(entries) for file in entry.files}
    dropped = {file for entry in entries for file in entry.files} - kept
    if not kept or not dropped:
        return []
    # What only pages include would be listed once they are left out.
    dropped |= site.with_includes(dropped) - site.with_includes(kept)
    # A pattern also matches the last part of a path, unless it starts at the root.
    leaving = [f"/{glob.escape(path)}" for path in _widest(dropped, kept)]
    keeping = _widest(kept, dropped)
    # Only whole folders are kept by name, so that an email that is added later is listed.
    if kept.isdisjoint(keeping) and len(keeping) + 1 < len(leaving):
        return ["/*", *(f"!{path}" for path in keeping)]
    return leaving


def text_of(reader: Reader, files: Collection[str]) -> str:
    """Nothing if one cannot be read, which rendering it will report."""
    with suppress(TemplateError):
        return "\n".join(map(reader.text, files))
    return ""


def _widest(files: Collection[str], others: Collection[str]) -> list[str]:
    """The fewest files and folders that cover `files`, and none of `others`."""
    mixed = {path for file in others for path in paths_to(file)}
    return sorted({next(path for path in paths_to(file) if path not in mixed) for file in files})
