"""A catalogue's entries as its translator left them, and the line that wrote a piece of one."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from renderers.files.catalogues import catalogue_content, read_gettext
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
        ids = (message.id,) if isinstance(message.id, str) else tuple(message.id)
        forms = (message.string,) if isinstance(message.string, str) else message.string or ()
        if ids[0] and any(forms):
            entry = CatalogueEntry(ids, tuple(forms), message.lineno, message.fuzzy)
            entries.setdefault(ids[0], []).append(entry)
    return entries


def translated_in(
    reader: Reader, locale: str, code: str, printed: str, piece: str
) -> Origin | None:
    """The line with `piece`, in a translation of a message in `code` that came out as `printed`."""
    code, printed = _UNSEEN.sub("", code), _UNSEEN.sub("", printed)
    for file in reader.files_read:
        if file.lower().endswith(".po"):
            content = str(catalogue_content(reader, file))
            for entry in (e for each in read_entries(content, locale).values() for e in each):
                for index, form in enumerate(entry.forms):
                    is_used = piece in form and not entry.fuzzy and _fits(form, printed)
                    if is_used and entry.line and _fits(entry.ids[0], code):
                        return Origin(file, _line_of(piece, content, entry.line, index))
    return None


def _fits(message: str, text: str) -> bool:
    return all(part in text for part in _PLACEHOLDER.split(_UNSEEN.sub("", message)))


def _line_of(piece: str, content: str, entry_line: int, form: int) -> int:
    """Among the lines of one plural form. If `piece` is wrapped over two, the first of them all."""
    lines = [line.strip() for line in content.split("\n")]
    first = [n for n in range(entry_line, len(lines)) if lines[n].startswith("msgstr")][form]
    wrapped = [lines[first], *takewhile(lambda line: line[:1] == '"', lines[first + 1 :])]
    within = (n for n, line in enumerate(wrapped) if piece in line.replace("\\", ""))
    return first + 1 + next(within, 0)
