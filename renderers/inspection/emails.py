"""Which of a loader's files are emails."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase

from renderers.config import Config
from renderers.engines import ENGINES
from renderers.errors import TemplateError, TemplateLoadError, TemplateSyntaxError
from renderers.files.lookup import IncludePreference, find_include, find_module, find_variants
from renderers.files.names import FIXTURE_SUFFIXES, FileName, folder_of, parse_file_name, paths_to
from renderers.files.reader import Reader
from renderers.files.variants import is_subject, part_in_own_folder
from renderers.pipeline.records import EmailEntry

_NOT_EMAILS = {"readme", "license", "licence", "requirements"}

# Read by pattern, since compiling a thousand templates would take seconds.
_SHARED_MENTIONS = r"""<mj-include\s[^<>]*?path=["']?|\nlayout:[ \t]*+["']?"""
_HAS_SUBJECT = re.compile(r"^subject\s*:", re.M | re.I)


def is_excluded(file: str, patterns: tuple[str, ...]) -> bool:
    """A pattern matches a file, or a folder above it, by its whole name or by its last part.

    With a leading `/`, only the whole name counts. `!` and a path from the root keeps that file or
    folder. The last entry that matches decides.
    """
    segments, paths = file.split("/"), paths_to(file)
    for entry in reversed(patterns):
        pattern = entry.removeprefix("!").removeprefix("./").rstrip("/")
        if entry.startswith("!"):
            if pattern.removeprefix("/") in paths:
                return False
        elif any(
            fnmatchcase(path, pattern.removeprefix("/"))
            for path in (paths if pattern.startswith("/") else (*paths, *segments))
        ):
            return True
    return False


def email_name(name: FileName) -> str:
    folder = folder_of(name.file)
    return name.email or (folder[:-1] if part_in_own_folder(name) else folder + name.stem)


def template_texts(reader: Reader, config: Config, most: int | None = None) -> dict[FileName, str]:
    """The templates that are not excluded, or an even sample of about `most` of them."""
    names = [name for name in _files(reader, config) if name.is_template]
    step = len(names) // most + 1 if most else 1
    return {name: _text(reader, name) for name in names[::step]}


def mentions(text: str, engine: str) -> set[str]:
    """The names of the files that a template is seen to include, extend or import."""
    before = f"{ENGINES[engine].syntax.include}|{_SHARED_MENTIONS}"
    return set(re.findall(rf"(?:{before})([\w./-]++)", text))


def list_emails(reader: Reader, config: Config) -> list[EmailEntry]:
    files, texts = _files(reader, config), template_texts(reader, config)
    emails: dict[str, list[FileName]] = {}
    named = filter(None, [config.layout, *config.aliases])
    included = _included(reader, named, parse_file_name("a.html"), config)
    # One email may extend another. A subject or a fixture shows that the other is an email too.
    standalone = {n.file.rpartition(".")[0] for n in files if n.file.endswith(FIXTURE_SUFFIXES)}
    for name, text in texts.items():
        engine, email = name.engine or config.engine, email_name(name)
        syntax = ENGINES[engine].syntax
        is_listed = not name.is_partial and name.stem.lower() not in _NOT_EMAILS
        if name.may_be_notes and email not in standalone:
            is_listed &= text.lstrip().startswith("---") or bool(re.search(syntax.tag, text, re.S))
        if email in config.emails or (is_listed and (not text or re.search(syntax.email, text))):
            emails.setdefault(email, []).append(name)
        included |= _included(reader, mentions(text, engine), name, config) - {email}
        has_subject = is_subject(name) or _HAS_SUBJECT.search(text, 0, 2000)
        if has_subject or re.search(syntax.subject, text) or re.search(syntax.sample, text):
            standalone.add(email)
    # A component may be imported only by plain code, such as an index.ts.
    for engine in {name.engine or config.engine for name in texts}:
        for name in files:
            if name.file.endswith(ENGINES[engine].import_suffixes) and not name.is_template:
                found = mentions(_text(reader, name), engine)
                module = replace(name, suffixes=frozenset({engine}))
                included |= _included(reader, found, module, config)

    entries = {
        email: _entry(email, names, texts, config)
        for email, names in emails.items()
        if email in standalone or email in config.emails or email not in included
        if not all(map(is_subject, names))
    }
    # One whose files are not found is listed all the same, and says so when it is rendered.
    for email in config.emails.keys() - entries.keys():
        entries[email] = EmailEntry(email, config.engine, (config.default_locale,), ())
    return [entries[email] for email in sorted(entries)]


def _files(reader: Reader, config: Config) -> list[FileName]:
    """Those of the emails that the config describes, and all others that are not excluded."""
    described: list[FileName] = []
    for email in config.emails:
        with suppress(TemplateSyntaxError):
            described += find_variants(reader, email).values()
    claimed = {name.file for name in described}
    kept = (name for name in reader.walk() if not is_excluded(name.file, config.exclude))
    others = (_paired(reader, name) for name in kept if name.file not in claimed)
    return [
        *described,
        *(n for n in others if not (n.is_template and email_name(n) in config.emails)),
    ]


def _paired(reader: Reader, name: FileName) -> FileName:
    return reader.listing(folder_of(name.file)).paired.get(name.file, name)


def _text(reader: Reader, name: FileName) -> str:
    try:
        return reader.text(name.file)
    except TemplateLoadError:
        raise
    except TemplateError:
        return ""  # It is listed all the same, and says what is wrong when it is rendered.


def included_by(reader: Reader, config: Config, file: str) -> list[FileName]:
    """The files that a template is seen to include or extend, found without compiling it."""
    name = parse_file_name(file, reader.locales)
    found = mentions(_text(reader, name), name.engine or config.engine)
    return list(_resolved(reader, found, name, config))


def _included(reader: Reader, names: Iterable[str], origin: FileName, config: Config) -> set[str]:
    """The emails that the files with these names would otherwise be listed as."""
    return {email_name(_paired(reader, each)) for each in _resolved(reader, names, origin, config)}


def _resolved(
    reader: Reader, names: Iterable[str], origin: FileName, config: Config
) -> Iterator[FileName]:
    wish = IncludePreference((origin.locale, config.default_locale, None), origin.part == "html")
    suffixes = ENGINES[origin.engine or config.engine].import_suffixes
    for name in names:
        with suppress(TemplateError):
            if suffixes and name.startswith("."):
                file = find_module(reader, name, origin.file, suffixes)
                yield parse_file_name(file, reader.locales)
            else:
                yield find_include(reader, name, origin.file, wish)


def _entry(
    email: str, names: list[FileName], texts: Mapping[FileName, str], config: Config
) -> EmailEntry:
    body = min(names, key=lambda name: (name.part != "html", not name.engine, name.part))
    locales = sorted({name.locale or config.default_locale for name in names})
    is_mjml = "mjml" in body.suffixes or "<mjml" in texts[body][:2000]
    markup = "markdown" if "markdown" in body.suffixes else "mjml" if is_mjml else None
    files = tuple(name.file for name in names)
    return EmailEntry(email, body.engine or config.engine, tuple(locales), files, markup)
