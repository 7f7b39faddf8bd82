"""A `.po` file in which the entries that do not change stay exactly as they were written."""

import io
import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from babel.messages import Catalog, Message
from babel.messages.pofile import write_po

from renderers.inspection import forms_of, read_gettext
from renderers.locales import babel_locale

#: The end of an entry: its last translation, with the lines that continue it.
_ENTRY_END = re.compile(
    r'^[ \t]*+(?:#~[ \t]*+)?msgstr.*+\n(?:\s*+(?:#~[ \t]*+)?(?:"|msgstr).*+\n)*+', re.M
)
_GUESSED_FLAGS = ("python-format", "python-brace-format")
_PLACEHOLDER = re.compile(r"%\(\w++\)[sd]")
_MARKS = re.compile(r"^#~?\|.*\n", re.M)


@dataclass(slots=True)
class Entry:
    """A message, and the place of its text in the file."""

    message: Message
    obsolete: bool
    index: int


class PoFile:
    """Babel reads the whole, and writes only the entries that are put back."""

    def __init__(self, text: str, locale: str) -> None:
        text = text if text.endswith("\n") or not text else text + "\n"
        ends = [match.end() for match in _ENTRY_END.finditer(text)]
        self._texts = [text[a:b] for a, b in zip([0, *ends], [*ends, len(text)], strict=True)]
        self._catalog = catalog = read_gettext(_MARKS.sub("\n", text), locale)
        last_lines = list(accumulate(part.count("\n") for part in self._texts))
        listed = [(one, False) for one in catalog if one.id]
        listed += [(one, True) for one in catalog.obsolete.values()]
        self.entries = [
            Entry(message, obsolete, bisect_right(last_lines, (message.lineno or 1) - 1))
            for message, obsolete in listed
        ]

    @classmethod
    def new(cls, locale: str) -> "PoFile":
        catalog = Catalog(babel_locale(locale), header_comment="", fuzzy=False)
        # Babel's other headers are placeholders, such as FULL NAME.
        wanted = (
            "Language",
            "Plural-Forms",
            "MIME-Version",
            "Content-Type",
            "Content-Transfer-Encoding",
        )
        headers = dict(catalog.mime_headers) | {"Language": locale.replace("-", "_")}
        lines = "".join(f'"{name}: {headers[name]}\\n"\n' for name in wanted)
        return cls(f'msgid ""\nmsgstr ""\n{lines}', locale)

    @property
    def text(self) -> str:
        return "".join(self._texts).lstrip("\n")

    @property
    def plural_forms(self) -> int:
        return self._catalog.num_plurals

    def add(self, message: Message) -> Entry:
        self._texts.append("")
        return Entry(message, False, len(self._texts) - 1)

    def write(self, entry: Entry) -> None:
        _correct_format_flags(entry.message, self._texts[entry.index])
        alone = Catalog()
        alone.mime_headers = [("Plural-Forms", self._catalog.plural_forms)]
        if entry.obsolete:
            alone.obsolete[entry.message.id] = entry.message  # type: ignore[index]
        else:
            alone[entry.message.id] = entry.message
        written = io.BytesIO()
        write_po(written, alone, omit_header=True)
        text = written.getvalue().decode().strip("\n")
        # Babel does not keep the id that a fuzzy translation was made for.
        if previous := "".join(_MARKS.findall(self._texts[entry.index])):
            previous = re.sub(r"(?m)^#~?\|", "#~|" if entry.obsolete else "#|", previous)
            text = re.sub(r"(?m)^(?=(?:#~ )?msg)", lambda _: previous, text, count=1)
        if entry.obsolete and entry.message.fuzzy and "#, " not in text:
            text = re.sub(r"(?m)^(?=#~)", "#, fuzzy\n", text, count=1)
        self._texts[entry.index] = f"\n{text}\n"


def _correct_format_flags(message: Message, as_written: str) -> None:
    """Babel takes "100% sure" for a format, and `msgfmt` would then refuse its translation."""
    message.flags -= {flag for flag in _GUESSED_FLAGS if f", {flag}" not in as_written}
    ids = "".join(forms_of(message.id))
    rest, placeholders = _PLACEHOLDER.subn("", ids.replace("%%", ""))
    if not as_written and placeholders and "%" not in rest:
        message.flags.add("python-format")
