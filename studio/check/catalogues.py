"""A catalogue's entries as its translator left them, with those that rendering skips."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from renderers.inspection import (
    COMPILED_SUFFIX,
    CONTEXT_SEPARATOR,
    Reader,
    catalogue_content,
    load_catalogue,
    read_gettext,
)


@dataclass(frozen=True, slots=True)
class Entry:
    #: The singular, and the plural if there is one.
    ids: tuple[str, ...]
    #: One for each plural form. An empty one is not translated.
    forms: tuple[str, ...]
    line: int | None
    fuzzy: bool


@dataclass(frozen=True, slots=True)
class Catalogue:
    file: str
    locale: str
    #: By id. Only messages that have a translation are here.
    entries: Mapping[str, list[Entry]]

    def only(self, ids: Collection[str]) -> "Catalogue":
        kept = {key: self.entries[key] for key in ids if key in self.entries}
        return Catalogue(self.file, self.locale, kept)


def read_catalogue(reader: Reader, file: str, locale: str) -> Catalogue:
    """Raises what the renderer raises for a file that is not a catalogue."""
    if file.endswith(COMPILED_SUFFIX):  # A bundle keeps the ids, but not the entries as written.
        messages = load_catalogue(reader, file, locale).messages
        return Catalogue(file, locale, {message_id(name): [] for name in messages})
    try:
        return Catalogue(file, locale, _entries(catalogue_content(reader, file), locale))
    except Exception:  # Babel lets many kinds out, which the renderer knows how to word.
        load_catalogue(reader, file, locale)
        raise


def message_id(name: str) -> str:
    """A message as an outline names it, without its context."""
    return name.rpartition(CONTEXT_SEPARATOR)[2]


@lru_cache(maxsize=128)
def _entries(content: str | bytes, locale: str) -> dict[str, list[Entry]]:
    entries: dict[str, list[Entry]] = {}
    for message in read_gettext(content, locale):
        ids = (message.id,) if isinstance(message.id, str) else tuple(message.id)
        forms = (message.string,) if isinstance(message.string, str) else message.string or ()
        if ids[0] and any(forms):
            entry = Entry(ids, tuple(forms), message.lineno, message.fuzzy)
            entries.setdefault(ids[0], []).append(entry)
    return entries
