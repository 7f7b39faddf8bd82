"""Which catalogues there are to be, and what each is to hold."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from renderers import Renderer
from renderers.inspection import CONTEXT_SEPARATOR, decode, key_of, load_catalogue
from renderers.locales import language_of
from studio.extract.merging import DEDICATED_FOLDER, Merge
from studio.extract.messages import Key, email_outlines, usages
from studio.extract.po_file import PoFile
from studio.project.folder import Project

_MAIN_DOMAINS = ("messages.po", "django.po")


class ExtractError(Exception):
    """The catalogues cannot be updated as they are."""


@dataclass(frozen=True, slots=True)
class Update:
    """What one catalogue is to hold, and the ids that are new in it and obsolete."""

    path: Path
    content: bytes
    added: Sequence[str]
    obsolete: Sequence[str]


def plan_updates(project: Project, locales: Sequence[str] = ()) -> list[Update]:
    """For `locales`, or else for each that has a catalogue or is in the config. Writes nothing."""
    renderer = project.open()
    outlines = email_outlines(renderer)
    own = {file: outline for file, outline in outlines.items() if project.owns(file)}
    read = renderer.reader().text
    wanted = usages(own, read)
    used = {
        (key[0], spelling): usage for key, usage in wanted.items() for spelling in usage.spellings
    }
    used |= usages(outlines, read)
    catalogues = renderer.catalogues()

    updates = []
    for locale in locales or _usual_locales(renderer, catalogues):
        files, present = _open_catalogues(project, renderer, locale, catalogues.get(locale, []))
        missing = {
            (context, message): usage
            for (context, message), usage in wanted.items()
            if not any((context, spelling) in present for spelling in (message, *usage.spellings))
        }
        if not files and (missing or locales):
            files[_new_path(project, catalogues, locale)] = PoFile.new(locale)
        for path in sorted(files, key=lambda path: path.name not in _MAIN_DOMAINS):
            merge = Merge(files[path], path, own)
            merge.update(used, missing)
            updates.append(
                Update(path, _as_saved(path, merge.file.text), merge.added, merge.obsolete)
            )
            missing = {}
    return updates


def _usual_locales(renderer: Renderer, catalogues: dict[str, list[str]]) -> Iterator[str]:
    # An empty `de` would stand in the way of a `de-DE` that serves it now.
    served = {language_of(locale) for locale in (*catalogues, renderer.config.default_locale)}
    for locale in renderer.locales():
        if locale in catalogues or language_of(locale) not in served:
            yield locale


def _open_catalogues(
    project: Project, renderer: Renderer, locale: str, names: list[str]
) -> tuple[dict[Path, PoFile], set[Key]]:
    """Those that can be changed, and the messages that any of the locale's has."""
    reader, files = renderer.reader(), {}
    present: set[Key] = set()
    for name in names:
        translated = load_catalogue(reader, name, locale).messages  # It words what is wrong.
        path = project.path(name)
        if project.owns(name) and path.suffix.lower() == ".po":
            files[path] = file = PoFile(decode(name, path.read_bytes()), locale)
            present.update(key_of(entry.message) for entry in file.entries if not entry.obsolete)
        else:
            pairs = (key.rpartition(CONTEXT_SEPARATOR) for key in translated)
            present.update((context or None, message) for context, _, message in pairs)
    if not files and (compiled := next(filter(project.owns, names), None)):
        raise ExtractError(
            f"{compiled} is compiled, and only a .po file can be updated. Add its source"
        )
    return files, present


def _new_path(project: Project, catalogues: dict[str, list[str]], locale: str) -> Path:
    """Laid out as the other locales' are."""
    paths = (
        project.path(name) for names in catalogues.values() for name in names if project.owns(name)
    )
    other = min(paths, key=lambda path: path.name not in _MAIN_DOMAINS, default=None)
    if other and other.parent.name == "LC_MESSAGES":
        return other.parents[2] / locale.replace("-", "_") / "LC_MESSAGES" / f"{other.stem}.po"
    if other:
        return other.with_name(f"{locale}.po")
    return project.path(f"{DEDICATED_FOLDER}/{locale}.po")


def _as_saved(path: Path, text: str) -> bytes:
    """With the line ends and the byte order mark that the file has."""
    old = path.read_bytes() if path.exists() else b""
    text = text.replace("\n", "\r\n") if b"\r\n" in old else text
    return text.encode("utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8")
