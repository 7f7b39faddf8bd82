"""A catalogue's entries as its translator left them, and the line that wrote a piece of one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, takewhile

from renderers.files.catalogues import catalogue_content, forms_of, read_gettext
from renderers.files.reader import Reader
from renderers.tracing.origins import Origin

_PLACEHOLDER = re.compile(r"%\(\w+\)[sdi]|%")
_UNSEEN = re.compile(r"[\s\\]+")


@dataclass(frozen=True, slots=True)
class CatalogueEntry:
    """A message that has a translation, even one that rendering skips."""

    #: The singular, and the plural if there is one.
    ids: tuple[str, ...]
    #: One for each plural form. An empty one is not translated.
    forms: tuple[str, ...]
    line: int | None
    fuzzy: bool


@lru_cache(maxsize=128)
def read_entries(content: str | bytes, locale: str) -> dict[str, list[CatalogueEntry]]:
    """The entries of a `.po` or a `.mo` file, by the singular."""
    entries: dict[str, list[CatalogueEntry]] = {}
    for message in read_gettext(content, locale):
        ids, forms = forms_of(message.id), forms_of(message.string)
        if ids[0] and any(forms):
            entry = CatalogueEntry(ids, forms, message.lineno, message.fuzzy)
            entries.setdefault(ids[0], []).append(entry)
    return entries


class Translations:
    """The `.po` files that one email has read."""

    def __init__(self, reader: Reader, locale: str) -> None:
        self._reader, self._locale = reader, locale
        self._by_code: dict[str, list[tuple[str, CatalogueEntry]]] = {}

    def find(self, code: str, printed: str, piece: str) -> Origin | None:
        """The line with `piece`, in a translation of a message in `code` that gave `printed`."""
        if code not in self._by_code:
            self._by_code[code] = list(self._entries_in(_UNSEEN.sub("", code)))
        for file, entry in self._by_code[code]:
            for index, form in enumerate(entry.forms):
                if entry.line and piece in form and _fits(form, _UNSEEN.sub("", printed)):
                    return Origin(file, _line_of(piece, self._lines[file], entry.line, index))
        return None

    def _entries_in(self, code: str) -> Iterator[tuple[str, CatalogueEntry]]:
        for file, content in self._contents.items():
            for message, entries in read_entries(content, self._locale).items():
                if _fits(message, code):
                    yield from ((file, entry) for entry in entries if not entry.fuzzy)

    @cached_property
    def _contents(self) -> dict[str, str]:
        files = (file for file in self._reader.files_read if file.lower().endswith(".po"))
        return {file: str(catalogue_content(self._reader, file)) for file in files}

    @cached_property
    def _lines(self) -> dict[str, list[str]]:
        contents = self._contents.items()
        return {file: list(map(str.strip, text.split("\n"))) for file, text in contents}


def _fits(message: str, text: str) -> bool:
    return all(part in text for part in _PLACEHOLDER.split(_UNSEEN.sub("", message)))


def _line_of(piece: str, lines: list[str], entry_line: int, form: int) -> int:
    """Among the lines of one plural form. If `piece` is wrapped over two, the first of them all."""
    forms = (n for n in range(entry_line, len(lines)) if lines[n].startswith("msgstr"))
    first = next(islice(forms, form, None))
    more = takewhile(lambda n: lines[n].startswith('"'), range(first + 1, len(lines)))
    return 1 + next((n for n in (first, *more) if piece in lines[n].replace("\\", "")), first)
