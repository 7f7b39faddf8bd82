"""Telling emails from the web pages and the build output that share their folders."""

import glob
import re
from collections.abc import Collection
from contextlib import suppress

from renderers import Renderer, TemplateError
from renderers.inspection import ENGINES, EmailEntry, Reader

#: Rendered emails: build output, or what tests expect.
_BUILT = re.compile(r"(?:^|/)_?(?:build(?:_\w+)?|dist|out|output|compiled|generated|tests)/", re.I)
_MAIL = r"(?:e-?)?mail(?:s|ers?|ings?)?"
_IN_MAIL_FOLDER = re.compile(rf"(?:^|/){_MAIL}(?:[-_]templates)?/", re.I)
_NAMED_MAIL = re.compile(rf"[-_]{_MAIL}\b|\b{_MAIL}[-_]|[-_]{_MAIL}_|\b{_MAIL}/", re.I)
_ONLY_IN_EMAILS = re.compile(r"\A---\n(?:.+\n)*?subject:|<mjml\b", re.I)
#: No mail client runs or submits these.
_ONLY_IN_PAGES = re.compile(r"<form\b|<script\b(?![^>]*ld\+json)|csrf_token|\{\{\s*form\b", re.I)
#: With this share of web pages, a folder is taken for a site's, in which few files are emails.
_SHARE_OF_PAGES = 0.2


def is_email(
    reader: Reader, entry: EmailEntry, by_name: bool = True, uses: Collection[str] = ()
) -> bool:
    """Whether something shows that it is an email, among templates that are mostly pages.

    With `by_name`, a name such as `receipt_email`, its own or its base's, is enough. `uses` are
    the files that it extends or includes.
    """
    text = _text_of(reader, entry.files)
    has_subject_file = len(entry.files) > 1 and any("subject" in f.lower() for f in entry.files)
    is_declared = entry.name in reader.naming.emails
    if is_declared or entry.markup == "mjml" or has_subject_file or _ONLY_IN_EMAILS.search(text):
        return True
    if _ONLY_IN_PAGES.search(text + _text_of(reader, uses)):
        return False
    if len(entry.files) > len(entry.locales) or _IN_MAIL_FOLDER.search(entry.name):
        return True
    parent = re.search(ENGINES[entry.engine].syntax.parent, text)
    name = parent[1] if parent else entry.name
    # `messages` is Django's convention for the notices that a page flashes.
    is_named = by_name and _NAMED_MAIL.search(name) and "/messages/" not in name
    return bool(is_named or _IN_MAIL_FOLDER.search(name))


def proposed_exclude(renderer: Renderer) -> list[str]:
    """Patterns for `exclude`: what to leave out or, if that is shorter, what to keep."""
    entries, reader = renderer.emails(), renderer.reader()
    written = [entry for entry in entries if not all(map(_BUILT.search, entry.files))] or entries
    has_mail_folder = any(_IN_MAIL_FOLDER.search(entry.name) for entry in written)
    sure = [
        entry
        for entry in written
        if is_email(reader, entry, not has_mail_folder, templates_of(renderer, entry))
        or any(fixture.file.startswith(entry.name) for fixture in renderer.fixtures(entry.name))
    ]
    pages = {entry for entry in {*written} - {*sure} if _is_page(renderer, entry)}
    is_site = has_mail_folder or (sure and len(pages) >= _SHARE_OF_PAGES * len(written))
    emails = sure if is_site else [entry for entry in written if entry not in pages]
    kept = {file for entry in emails for file in entry.files}
    dropped = {file for entry in entries for file in entry.files} - kept
    if not kept or not dropped:
        return []
    # What only pages include would be listed once they are left out.
    needed = {file for entry in emails for file in templates_of(renderer, entry)}
    dropped |= {f for page in {*written} - {*emails} for f in templates_of(renderer, page)} - needed
    # A pattern also matches the last part of a path, unless it starts at the root.
    leaving = [f"/{glob.escape(path)}" for path in _widest(dropped, kept)]
    keeping = _widest(kept, dropped)
    # Only whole folders are kept by name, so that an email that is added later is listed.
    if is_site and kept.isdisjoint(keeping) and len(keeping) + 1 < len(leaving):
        return ["/*", *(f"!{path}" for path in keeping)]
    return leaving


def _is_page(renderer: Renderer, entry: EmailEntry) -> bool:
    """It, or something that it extends or includes, has what only a browser can use."""
    return bool(_ONLY_IN_PAGES.search(_text_of(renderer.reader(), templates_of(renderer, entry))))


def templates_of(renderer: Renderer, entry: EmailEntry) -> set[str]:
    """Its own files, and those that it is seen to extend or include."""
    with suppress(TemplateError):
        return {*entry.files, *renderer.describe(entry.name).outlines}
    return set(entry.files)


def _text_of(reader: Reader, files: Collection[str]) -> str:
    with suppress(TemplateError):
        return "\n".join(map(reader.text, files))
    return ""


def _widest(files: Collection[str], others: Collection[str]) -> list[str]:
    """The fewest files and folders that cover `files`, and none of `others`."""
    mixed = {path for file in others for path in _paths_to(file)}
    return sorted({next(path for path in _paths_to(file) if path not in mixed) for file in files})


def _paths_to(file: str) -> list[str]:
    """`a`, `a/b` and `a/b/c.html`."""
    segments = file.split("/")
    return ["/".join(segments[: end + 1]) for end in range(len(segments))]
