"""Which of a loader's files are emails."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase

from renderers.config import Config
from renderers.engines import ENGINES
from renderers.errors import TemplateError, TemplateLoadError
from renderers.files.lookup import IncludePreference, find_include, find_module
from renderers.files.names import FIXTURE_SUFFIXES, FileName, folder_of, parse_file_name
from renderers.files.reader import Reader
from renderers.files.variants import is_subject, part_in_own_folder
from renderers.pipeline.records import EmailEntry

_NOT_EMAILS = {"readme", "license", "licence", "requirements"}

# Read by pattern, since compiling a thousand templates would take seconds.
_SHARED_MENTIONS = r"""<mj-include\s[^<>]*?path=["']?|\nlayout:[ \t]*+["']?"""
_HAS_SUBJECT = re.compile(r"^subject\s*:", re.M | re.I)


def is_excluded(file: str, patterns: tuple[str, ...]) -> bool:
    """A pattern matches a file, or a folder above it, by its whole name or by its last part.

    `!` and a path from the root keeps that file or folder. The last entry that matches decides.
    """
    segments = file.split("/")
    paths = ["/".join(segments[: end + 1]) for end in range(len(segments))]
    for entry in reversed(patterns):
        pattern = entry.removeprefix("!").removeprefix("./").rstrip("/")
        if entry.startswith("!"):
            if pattern in paths:
                return False
        elif any(fnmatchcase(path, pattern) for path in (*paths, *segments)):
            return True
    return False


def email_name(name: FileName) -> str:
    folder = folder_of(name.file)
    return folder[:-1] if part_in_own_folder(name) else folder + name.stem


def list_emails(reader: Reader, config: Config) -> list[EmailEntry]:
    files = [name for name in reader.walk() if not is_excluded(name.file, config.exclude)]
    templates = [name for name in files if name.is_template]
    emails: dict[str, list[FileName]] = {}
    included: set[str] = set()
    # One email may extend another. A subject or a fixture shows that the other is an email too.
    standalone = {n.file.rpartition(".")[0] for n in files if n.file.endswith(FIXTURE_SUFFIXES)}
    for name in templates:
        text = _text(reader, name)
        engine = name.engine or config.engine
        syntax = ENGINES[engine].syntax
        is_listed = not name.is_partial and name.stem.lower() not in _NOT_EMAILS
        if is_listed and (not text or re.search(syntax.email, text)):
            emails.setdefault(email_name(name), []).append(name)
        included |= _included_by(reader, name, text, engine, config) - {email_name(name)}
        has_subject = is_subject(name) or _HAS_SUBJECT.search(text, 0, 2000)
        if has_subject or re.search(syntax.subject, text) or re.search(syntax.sample, text):
            standalone.add(email_name(name))
    # A component may be imported only by plain code, such as an index.ts.
    for engine in {name.engine or config.engine for name in templates}:
        for name in files:
            if name.file.endswith(ENGINES[engine].import_suffixes) and not name.is_template:
                included |= _included_by(reader, name, _text(reader, name), engine, config)

    return [
        _entry(email, names, config)
        for email, names in sorted(emails.items())
        if (email in standalone or email not in included) and not all(map(is_subject, names))
    ]


def _text(reader: Reader, name: FileName) -> str:
    try:
        return reader.text(name.file)
    except TemplateLoadError:
        raise
    except TemplateError:
        return ""  # It is listed all the same, and says what is wrong when it is rendered.


def _included_by(
    reader: Reader, name: FileName, text: str, engine: str, config: Config
) -> set[str]:
    wish = IncludePreference((name.locale, config.default_locale, None), html=name.part == "html")
    emails = set()
    entry = ENGINES[engine]
    for mention in set(
        re.findall(rf"(?:{entry.syntax.include}|{_SHARED_MENTIONS})([\w./-]++)", text)
    ):
        with suppress(TemplateError):
            if entry.import_suffixes and mention.startswith("."):
                file = find_module(reader, mention, name.file, entry.import_suffixes)
                found = parse_file_name(file, reader.locales)
            else:
                found = find_include(reader, mention, name.file, wish)
            emails.add(email_name(found))
    return emails


def _entry(email: str, names: list[FileName], config: Config) -> EmailEntry:
    body = next((name for name in names if name.part == "html" and name.engine), None)
    engine = (body or min(names, key=lambda name: name.part)).engine or config.engine
    locales = sorted({name.locale or config.default_locale for name in names})
    return EmailEntry(email, engine, tuple(locales), tuple(name.file for name in names))
