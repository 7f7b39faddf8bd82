"""Translations that would be skipped, or would lose a value or a link."""

import re
from collections.abc import Iterator

from renderers.inspection import CatalogueEntry
from renderers.location import Location
from studio.check.reading.catalogues import Catalogue
from studio.check.rules.rule import Fault, listed, rule, shortened

_PLACEHOLDER = re.compile(r"%%|%\((\w+)\)[sdi]")
_LINK = re.compile(r"<a\s", re.I)
_COUNTS = frozenset({"count", "num"})


@rule("fuzzy-translation", "warning", Catalogue, "Review it, then remove its `#, fuzzy` line.")
def fuzzy_translation(catalogue: Catalogue) -> Iterator[Fault]:
    for entry in _entries(catalogue):
        if entry.fuzzy:
            yield _fault(catalogue, entry, "is marked fuzzy, so it is not used")


@rule("mismatched-translation", "warning", Catalogue, "Make the translation match its msgid.")
def mismatched_translation(catalogue: Catalogue) -> Iterator[Fault]:
    for entry in _entries(catalogue):
        if not entry.fuzzy and (mismatch := _mismatch(entry)):
            yield _fault(catalogue, entry, mismatch)


def _mismatch(entry: CatalogueEntry) -> str | None:
    if not all(entry.forms):
        return f"lacks plural form {entry.forms.index('')}"
    given = _placeholders(" ".join(entry.ids))
    used = [_placeholders(form) for form in entry.forms]
    is_plural = len(entry.ids) > 1
    if unknown := set().union(*used) - given - (_COUNTS if is_plural else set()):
        return f"has {_spelt(unknown)}, which the message does not"
    # A form for one or two things may say so in words.
    lost = given - set().union(*used)
    if is_plural and lost & _COUNTS and not _COUNTS.isdisjoint(set().union(*used)):
        lost -= _COUNTS
    if lost:
        return f"lacks {_spelt(lost)}"
    if min(len(_LINK.findall(text)) for text in entry.forms) < len(_LINK.findall(entry.ids[0])):
        return "lacks a link"
    return None


def _placeholders(text: str) -> set[str]:
    return set(filter(None, _PLACEHOLDER.findall(text)))


def _spelt(names: set[str]) -> str:
    return listed(f"%({name})s" for name in sorted(names))


def _entries(catalogue: Catalogue) -> Iterator[CatalogueEntry]:
    return (entry for entries in catalogue.entries.values() for entry in entries)


def _fault(catalogue: Catalogue, entry: CatalogueEntry, problem: str) -> Fault:
    message = f"the {catalogue.locale} translation of {shortened(entry.ids[0], 50)!r} {problem}"
    return Fault(message, Location(catalogue.file, entry.line))
