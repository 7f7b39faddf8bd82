"""Telling a folder's emails from the web pages and the build output beside them."""

import glob
import re
from collections.abc import Collection
from contextlib import suppress

from renderers import Renderer, TemplateError
from renderers.inspection import EmailEntry, folder_of

_BUILT = re.compile(r"(?:^|/)_?(?:build|build_\w+|dist|out|output|compiled|generated)/", re.I)
_MAIL_WORD = re.compile(r"(?:^|[/_.-])(?:e-?)?mail(?:s|ers?|ings?)?(?:$|[/_.-])", re.I)
_MAIL_FOLDER = re.compile(r"(?:^|/)(?:\w+[_-])?(?:e-?)?mail(?:s|ers?|ings?)?(?:[_-]\w+)?/", re.I)
#: No mail client runs or submits these.
_WEB_ONLY = re.compile(r"<form\b|<script\b(?![^>]*ld\+json)|<input\b|csrf", re.I)


def proposed_exclude(renderer: Renderer) -> list[str]:
    """Patterns for `exclude`: the largest folders that hold no email, and single files."""
    entries = renderer.emails()
    built = {e for e in entries if all(_BUILT.search(file) for file in e.files)}
    rest = [entry for entry in entries if entry not in built] or entries
    has_mail_folder = any(_MAIL_FOLDER.search(entry.name) for entry in rest)
    emails = [
        entry
        for entry in rest
        if _is_surely_an_email(renderer, entry)
        or not (has_mail_folder or _is_page(renderer, entry))
    ]
    if not emails:
        return []
    kept = {file for entry in emails for file in entry.files}
    folders = {file[: cut + 1] for file in kept for cut, c in enumerate(file) if c == "/"}
    others = (file for entry in entries for file in entry.files if file not in kept)
    # A pattern also matches the last part of a path, unless it starts at the root.
    return sorted({f"/{glob.escape(_widest(file, folders))}" for file in others})


def _is_surely_an_email(renderer: Renderer, entry: EmailEntry) -> bool:
    in_parts = len(entry.files) > len(entry.locales)
    if entry.markup or in_parts or _MAIL_FOLDER.search(folder_of(entry.name)):
        return True
    with suppress(TemplateError):
        if renderer.fixtures(entry.name) or "subject" in renderer.describe(entry.name).parts:
            return True
    return bool(_MAIL_WORD.search(entry.name)) and not _is_page(renderer, entry)


def _is_page(renderer: Renderer, entry: EmailEntry) -> bool:
    """It, or something that it extends or includes, has what only a browser can use."""
    reader, files = renderer.reader(), entry.files
    with suppress(TemplateError):
        files = tuple(renderer.describe(entry.name).outlines) or files
    with suppress(TemplateError):
        return any(_WEB_ONLY.search(reader.text(file)) for file in files)
    return False


def _widest(file: str, kept_folders: Collection[str]) -> str:
    above = (file[: cut + 1] for cut, character in enumerate(file) if character == "/")
    return next((folder[:-1] for folder in above if folder not in kept_folders), file)
