"""Merging the emails' messages into one catalogue, which may hold an application's too."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from babel.messages import Message

from renderers.inspection import forms_of, key_of, parse_file_name
from studio.extract.messages import Key, Usage
from studio.extract.po_file import Entry, PoFile

DEDICATED_FOLDER = "_locales"
#: Tells translators, and a later run, when the email's file may be gone.
_NOTE = "In an email."


def _comments(message: Message) -> str:
    """Babel wraps long ones."""
    return " ".join(message.auto_comments)


@dataclass(slots=True)
class Merge:
    """Changes `file`, and lists the ids that are new or changed, and those that are obsolete."""

    file: PoFile
    path: Path
    #: The templates that the emails are made of.
    templates: Collection[str]
    added: list[str] = field(default_factory=list)
    obsolete: list[str] = field(default_factory=list)

    @property
    def is_dedicated(self) -> bool:
        """The catalogue is for emails alone, so a message that names no source is theirs."""
        return DEDICATED_FOLDER in self.path.parts[-4:]

    def update(self, used: Mapping[Key, Usage], missing: Mapping[Key, Usage]) -> None:
        """`used` has each message under all its spellings. Those `missing` are added."""
        retired = {}
        for entry in self.file.entries:
            key = key_of(entry.message)
            if entry.obsolete:
                retired[key] = entry
            elif key in used:
                self._refresh(entry, used[key], is_exact=key[1] not in used[key].spellings)
            else:
                self._retire(entry)
        for key, usage in missing.items():
            entry = retired.get(key) or self.file.add(Message(key[1], context=key[0]))
            entry.obsolete = False
            self._refresh(entry, usage, is_exact=True, is_new=True)

    def _refresh(self, entry: Entry, usage: Usage, is_exact: bool, is_new: bool = False) -> None:
        message = entry.message
        ids = forms_of(message.id)
        before = (ids, sorted(message.locations, key=str), _comments(message))
        if usage.plural and (len(ids) == 1 or (is_exact and ids[1] != usage.plural)):
            forms = forms_of(message.string)
            if any(forms):
                message.flags.add("fuzzy")
            message.id = ids = (ids[0], usage.plural)
            message.string = forms + ("",) * (self.file.plural_forms - len(forms))
            is_new = True
        if is_new:
            self.added.append(ids[0])
        # Where the application's own tool keeps the references, they are left to it.
        if self.is_dedicated or _NOTE in message.auto_comments or is_new:
            foreign = self._foreign(message)
            # The rest of the application may have left notes of its own.
            kept = message.auto_comments if foreign else []
            added = [*usage.notes, *([] if self.is_dedicated else [_NOTE])]
            message.auto_comments = [*kept, *(note for note in added if note not in " ".join(kept))]
            message.locations = [*foreign, *sorted(usage.locations)]
        if is_new or before != (ids, sorted(message.locations, key=str), _comments(message)):
            self.file.write(entry)

    def _retire(self, entry: Entry) -> None:
        message = entry.message
        if not self._foreign(message) and (message.locations or self.is_dedicated):
            entry.obsolete = True
            self.obsolete.append(key_of(message)[1])
            self.file.write(entry)

    def _foreign(self, message: Message) -> list[tuple[str, int]]:
        """Its references to anything but an email, past or present."""
        noted = self.is_dedicated or _NOTE in message.auto_comments
        return [
            (file, line)
            for file, line in message.locations
            if not self._is_email(file) and not (noted and self._was_email(file))
        ]

    def _is_email(self, reference: str) -> bool:
        """Another tool writes its references from a folder further up."""
        parts = posixpath.normpath(reference.replace("\\", "/")).split("/")
        return any("/".join(parts[start:]) in self.templates for start in range(len(parts)))

    def _was_email(self, reference: str) -> bool:
        exists = any((home / reference).exists() for home in self.path.absolute().parents)
        return parse_file_name(reference).is_template and not exists
