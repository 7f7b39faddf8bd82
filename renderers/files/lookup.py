"""From a name to files: emails, includes and catalogues. One rule serves every engine."""

import posixpath
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, get_args

from renderers.email import check_name
from renderers.errors import TemplateNotFoundError, TemplateSyntaxError
from renderers.files.catalogues import CATALOGUE_SUFFIXES
from renderers.files.names import (
    CONFIG_FILE,
    PARTIAL_FOLDERS,
    FileName,
    Part,
    SearchPath,
    folder_of,
    parse_file_name,
)
from renderers.files.pairing import as_part
from renderers.files.reader import Reader
from renderers.files.variants import Variants, collect_variants
from renderers.locales import catalogue_locale
from renderers.suggestions import did_you_mean

_INCLUDE_FOLDERS = (
    *(f"{mark}{folder}/" for folder in PARTIAL_FOLDERS for mark in ("", "_")),
    "_includes/",
    "templates/",
)


class IncludePreference(NamedTuple):
    """What the including file would like best, where several files bear the name."""

    locales: tuple[str | None, ...]
    html: bool = True
    #: Files of other engines do not count. None takes any.
    engine: str | None = None
    #: Taken only if nothing else fits: `welcome.de.html` can extend `welcome.html`.
    avoid: Collection[str] = ()


def find_variants(reader: Reader, name: str) -> Variants:
    """An email's files: those that the config names, and those that the naming rules find."""
    check_name(name)
    table = reader.naming.emails.get(name, {})
    variants: dict[tuple[str | None, Part], FileName] = {}
    # A file that only shares the name of an email whose body the config gives may be a web page.
    if "html" not in table and "text" not in table:
        beside = reader.listing(folder_of(name)).parts_of(posixpath.basename(name))
        variants.update(collect_variants(beside, reader.listing(f"{name}/").as_paired))
    for part in get_args(Part):
        if part in table:
            setting = f"[emails] names {table[part]} as the {part} of {name!r}"
            for file in _in_each_locale(reader, table[part], setting):
                named = replace(file, stem=posixpath.basename(name), email=name)
                variants[file.locale, part] = as_part(named, part)
    if engine := table.get("engine"):
        return {
            key: replace(file, suffixes=file.suffixes - {file.engine or ""} | {engine})
            for key, file in variants.items()
        }
    return variants


def _in_each_locale(reader: Reader, file: str, setting: str) -> list[FileName]:
    """A file that the config names, and those whose names differ from it only in the locale."""
    asked = parse_file_name(file, reader.locales)
    listing = reader.listing(folder_of(file))
    alike = [
        name for name in listing.by_stem.get(asked.stem, ()) if name.suffixes == asked.suffixes
    ]
    if asked not in alike:
        hint = did_you_mean(file, [name.file for name in listing.files])
        # Not `TemplateNotFoundError`, which an optional include would pass over.
        raise TemplateSyntaxError(
            f"{setting}, but there is no such file.{hint}", file=CONFIG_FILE, phase="load"
        )
    others = [name for name in alike if name.locale != asked.locale]
    return [asked, *others] if others else [replace(asked, locale=None)]


def email_not_found(
    reader: Reader, name: str, variants: Variants, locales: Collection[str]
) -> TemplateNotFoundError:
    stems = [*(f"{name}.{locale}" for locale in dict.fromkeys(locales)), name, f"{name}/body"]
    if variants:
        hint = f" It has only {', '.join(file.file for file in variants.values())}."
    else:
        folder = folder_of(name)
        listing = reader.listing(folder)
        known = [folder + file.stem for file in listing.as_paired if file.is_template]
        hint = did_you_mean(
            name, [*known, *reader.naming.emails, *(child[:-1] for child in listing.folders)]
        )
    tried = [f"{stem}.{suffix}" for stem in stems for suffix in ("html", "txt")]
    return _not_found(f"there is no email {name!r}.{hint}", tried, " and other suffixes")


def find_include(reader: Reader, name: str, origin: str, wish: IncludePreference) -> FileName:
    """The template, stylesheet or image that the file `origin` means by `name`."""
    if isinstance(name, str) and (file := reader.naming.aliases.get(name)):
        files = _in_each_locale(reader, file, f"[aliases] names {file} as {name!r}")
        return next((f for tag in wish.locales for f in files if f.locale == tag), files[0])
    paths: dict[str, None] = {}
    avoided = None
    for path in _places(name, folder_of(origin), reader.naming.search_paths):
        paths[path] = None
        for match in _matches(reader, path, wish):
            if match.file not in wish.avoid:
                return match
            avoided = avoided or match
    if avoided:
        return avoided

    near = [file for path in paths for file in reader.listing(folder_of(path)).files]
    stem = parse_file_name(name, reader.locales).stem
    foreign = [f for f in near if f.stem == stem and f.engine not in (None, wish.engine)]
    if foreign and wish.engine:
        hint = f" {foreign[0].file} is for another engine than {wish.engine}."
    else:
        hint = did_you_mean(
            stem, {f.stem for f in near if f.suffixes and f.file != origin} - {stem}
        )
    tried = [p for p in paths if p == name or reader.listing(folder_of(p)).by_stem]
    raise _not_found(
        f"there is no template, stylesheet or image {name!r}.{hint}", tried or [*paths]
    )


def find_module(reader: Reader, name: str, origin: str, suffixes: tuple[str, ...]) -> str:
    """The file that `origin` imports as `name`: the same one as its editor and compiler see."""
    if not name.startswith("."):
        raise _not_found(f"{name!r} is neither a package nor a name such as ./button.", [name])
    path = posixpath.normpath(folder_of(origin) + name)
    if path.split("/")[0] == "..":
        raise TemplateNotFoundError(
            f"{name!r} is outside the template folder. Move it inside, or open a folder that "
            "holds both files",
            phase="load",
        )
    index = posixpath.normpath(f"{path}/index")
    check_name(index)
    stem, suffix = posixpath.splitext(path)
    if suffix in suffixes:
        # TypeScript has `./button.js` stand for button.tsx.
        stems, suffixes = [stem], (suffix, *suffixes)
    else:
        stems = [path, index]
    for stem in stems:
        present = {found.file for found in reader.listing(folder_of(stem)).files}
        if file := next((stem + suffix for suffix in suffixes if stem + suffix in present), None):
            return file
    tried = [stem + suffixes[0] for stem in stems]
    raise _not_found(f"there is no module {name!r}.", tried, " and other suffixes")


def find_catalogues(reader: Reader, translations: str) -> dict[str, list[str]]:
    """The catalogue files of each locale."""
    found: dict[str, list[str]] = {}
    for home in dict.fromkeys(("_locales/", posixpath.join(translations, ""))):
        listing = reader.listing(home)
        named = [(f.file[len(home) :].rpartition(".")[0], [f]) for f in listing.files]
        for child in sorted(listing.folders):
            named.append((child[len(home) : -1], reader.listing(f"{child}LC_MESSAGES/").files))
        for segment, names in named:
            # A .po file is the source of its .mo, which may be out of date.
            by_domain = {
                name.file.rpartition(".")[0]: name.file
                for suffix in reversed(CATALOGUE_SUFFIXES)
                for name in names
                if name.file.lower().endswith(suffix)
            }
            usable = sorted(by_domain.values())
            if usable and (locale := catalogue_locale(segment, reader.locales)):
                found.setdefault(locale, []).extend(usable)
    return found


def _places(name: str, beside: str, search_paths: Iterable[SearchPath]) -> Iterator[str]:
    if isinstance(name, str) and name.startswith(("./", "../")):
        name, folders = posixpath.normpath(beside + name), [""]
        search_paths = ()
    else:
        folders = ["", beside, *(home + f for home in (beside, "") for f in _INCLUDE_FOLDERS)]
    check_name(name)
    for path in search_paths:
        if name.startswith(path.prefix):
            yield path.folder + name.removeprefix(path.prefix)
    folder = folder_of(name)
    for spelling in (name, f"{folder}_{name[len(folder) :]}"):
        yield from (home + spelling for home in folders)


def _matches(reader: Reader, path: str, wish: IncludePreference) -> Iterator[FileName]:
    """The files that `path` can mean, the best first."""
    if not (by_stem := reader.listing(folder_of(path)).by_stem):
        return
    asked = parse_file_name(path, reader.locales)
    locales = (asked.locale,) if asked.locale else wish.locales

    def rank(name: FileName) -> tuple[bool, int, bool, bool, bool]:
        other_part = name.part != ("html" if wish.html else "text")
        locale = locales.index(name.locale)
        return other_part, locale, name.file != path, name.engine is None, name.may_be_notes

    fitting = [
        name
        for name in by_stem.get(asked.stem, ())
        if name.suffixes
        and name.suffixes >= asked.suffixes
        and name.locale in locales
        and (name.engine in (None, wish.engine) or wish.engine is None)
        # Without its suffix, `logo` or `style` could be taken for a template of that name.
        and name.is_asset == asked.is_asset
    ]
    fitting.sort(key=rank)
    if len(fitting) > 1 and rank(fitting[0]) == rank(fitting[1]):
        raise TemplateSyntaxError(
            f"{path!r} could mean {fitting[0].file} or {fitting[1].file}. Give its whole name",
            phase="load",
        )
    yield from fitting


def _not_found(message: str, tried: list[str], more: str = "") -> TemplateNotFoundError:
    error = TemplateNotFoundError(f"{message} Tried {', '.join(tried)}{more}", phase="load")
    error.tried = tuple(tried)
    return error
