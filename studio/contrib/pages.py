"""Telling an application's emails from its pages, which share their folders."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase

from renderers import Renderer, TemplateError
from renderers.inspection import EmailEntry

_MAIL = r"(?:e-?)?mail(?:s|ers?|ings?)?"
_IN_MAIL_FOLDER = re.compile(rf"(?:^|/){_MAIL}/", re.I)
_NAMED_MAIL = re.compile(rf"[-_]{_MAIL}\b|\b{_MAIL}[-_]|[-_]{_MAIL}_|\b{_MAIL}/", re.I)
_ONLY_IN_EMAILS = re.compile(r"\A---\n(?:.+\n)*?subject:|<mjml\b|\{%\s*mjml\b", re.I)
_ONLY_IN_PAGES = re.compile(r"<form\b|<script\b(?![^>]*ld\+json)|csrf_token|\{\{\s*form\b", re.I)
_PARENT = re.compile(r"""\{%-?\s*extends\s+["']([^"']*)""")


def is_email(renderer: Renderer, entry: EmailEntry, patterns: tuple[str, ...]) -> bool:
    """`patterns` name the application's emails that nothing else gives away."""
    if any(fnmatchcase(entry.name, pattern) for pattern in patterns):
        return True
    reader, text = renderer.reader(), ""
    with suppress(TemplateError):
        text = "\n".join(map(reader.text, entry.files))
    if _ONLY_IN_EMAILS.search(text) or any(
        "subject" in file for file in entry.files[1:] and entry.files
    ):
        return True
    if _ONLY_IN_PAGES.search(text):
        return False
    has_both_parts = {file.rpartition(".")[2] for file in entry.files} >= {"html", "txt"}
    if has_both_parts or _IN_MAIL_FOLDER.search(entry.name):
        return True
    if parent := _PARENT.search(text):
        return bool(_NAMED_MAIL.search(parent[1]))
    # Django's convention for the notices that a page flashes.
    return bool(_NAMED_MAIL.search(entry.name)) and "/messages/" not in entry.name
