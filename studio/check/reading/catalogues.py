"""A catalogue's entries as its translator left them, with those that rendering skips."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from renderers.inspection import (
    COMPILED_SUFFIX,
    CONTEXT_SEPARATOR,
    CatalogueEntry,
    Reader,
    catalogue_content,
    load_catalogue,
    read_entries,
)


@dataclass(frozen=True, slots=True)
class Catalogue:
    """The translated messages of one file."""

    file: str
    locale: str
    #: By id. Only messages that have a translation are here.
    entries: Mapping[str, list[CatalogueEntry]]

    def only(self, ids: Collection[str]) -> "Catalogue":
        kept = {key: self.entries[key] for key in ids if key in self.entries}
        return Catalogue(self.file, self.locale, kept)


def read_catalogue(reader: Reader, file: str, locale: str) -> Catalogue:
    """Raises what the renderer raises for a file that is not a catalogue."""
    if file.endswith(COMPILED_SUFFIX):  # A bundle keeps the ids, but not the entries as written.
        messages = load_catalogue(reader, file, locale).messages
        return Catalogue(
            file, locale, {name.rpartition(CONTEXT_SEPARATOR)[2]: [] for name in messages}
        )
    try:
        return Catalogue(file, locale, read_entries(catalogue_content(reader, file), locale))
    except Exception:  # Babel lets many kinds out, which the renderer knows how to word.
        load_catalogue(reader, file, locale)
        raise
