"""Sample contexts kept beside the templates, for tools. `Renderer.render` never reads them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from renderers.email import check_name
from renderers.engines import ENGINES
from renderers.errors import TemplateLimitError, TemplateSyntaxError
from renderers.files.lookup import find_variants
from renderers.files.names import FIXTURE_SUFFIXES, FileName, folder_of
from renderers.files.reader import Listing, Reader
from renderers.helpers import Imported
from renderers.inspection.emails import email_name
from renderers.locales import fallbacks, normalize

DEFAULT = "default"
_NOT_FIXTURES = {"package", "package-lock", "tsconfig"}


@dataclass(frozen=True, slots=True)
class Fixture:
    """A sample context of one email. `Renderer.read_fixture` gives its values."""

    #: "vip" for `welcome.vip.yaml`, and "default" for `welcome.json`.
    name: str
    file: str
    #: For one that is written in Python: its key in the config's `fixtures`, and its line.
    key: str | None = None
    line: int | None = None

    @property
    def is_python(self) -> bool:
        return self.key is not None

    @property
    def is_embedded(self) -> bool:
        """It is code, in Python or as `PreviewProps` is, so its file is no data to edit."""
        return not self.file.lower().endswith(FIXTURE_SUFFIXES)


def find_fixtures(
    reader: Reader, email: str, in_python: Imported | None, locale: str | None
) -> list[Fixture]:
    """An email's fixtures, the default one first."""
    check_name(email)
    # Data beside no email is no fixture. What is wrong with an email is for its render to say.
    with suppress(TemplateSyntaxError):
        if not find_variants(reader, email):
            return []
    folder = folder_of(email)
    beside = reader.listing(folder)
    found = {}
    # A folder that holds this email and no other is its own, too.
    others = (name for name in _emails_in(beside, email) if name != email)
    if folder and not any(others) and email in _emails_in(beside, email):
        found = {file: _label(file, folder) for file in _data_files(beside.files)}
    inside = reader.listing(f"{email}/")
    if email in _emails_in(inside, email):
        found |= {file: _label(file, f"{email}/") for file in _data_files(inside.files)}
    for file in _data_files(beside.starting_with(email[len(folder) :])):
        stem = file.rpartition(".")[0]
        # `welcome.sms.json` belongs to `welcome.sms`, if there is such an email.
        if stem == email:
            found[file] = DEFAULT
        elif not _is_taken(reader, stem, email):
            found[file] = stem[len(email) + 1 :]
    if DEFAULT not in found.values() and (component := _with_sample(reader, email, locale)):
        found[component] = DEFAULT
    labels = list(found.values())
    fixtures = [
        Fixture(n if labels.count(n) == 1 else f[len(folder) :], f) for f, n in found.items()
    ]
    if in_python:
        written = list(_python_fixtures(reader, email, in_python))
        fixtures = [*written, *(f for f in fixtures if all(f.name != w.name for w in written))]
    return sorted(fixtures, key=lambda fixture: (fixture.name != DEFAULT, fixture.name))


def new_fixture_stem(reader: Reader, email: str, label: str = DEFAULT) -> str:
    """Where a new fixture goes, without its suffix: in the email's own folder, if it has one."""
    if any(folder_of(part.file) == f"{email}/" for part in find_variants(reader, email).values()):
        return f"{email}/{label}"
    return email if label == DEFAULT else f"{email}.{label}"


def _python_fixtures(reader: Reader, email: str, imported: Imported) -> Iterator[Fixture]:
    for key, sample in imported.table.items():
        if f"{key}.".startswith(f"{email}.") and not _is_taken(reader, key, email):
            code = getattr(sample, "__code__", None)
            line = code.co_firstlineno if code and code.co_filename == imported.file else None
            yield Fixture(key[len(email) + 1 :] or DEFAULT, imported.file, key, line)


def parse_context(file: str, text: str) -> dict[str, Any]:
    """The context in a YAML file's text, or else JSON's."""
    parse = _yaml if file.lower().endswith((".yaml", ".yml")) else _json
    try:
        context = parse(file, text)
    except RecursionError:
        raise _error("it nests too deeply", file) from None
    except ValueError as error:
        raise _error(str(error), file) from None
    if not isinstance(context, dict | None):
        raise _error(f"it must map names to values, but holds a {type(context).__name__}", file)
    return context or {}


def _json(file: str, text: str) -> Any:
    try:
        return json.loads(text) if text.strip() else None
    except json.JSONDecodeError as error:
        raise _error(f"not valid JSON: {error.msg}", file, error.lineno) from None


def _yaml(file: str, text: str) -> Any:
    import yaml

    from renderers.files.yaml_data import DataLoader

    try:
        return yaml.load(text, DataLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or error
        raise _error(f"not valid YAML: {problem}", file, mark and mark.line + 1) from None


def _error(problem: str, file: str, line: int | None = None) -> TemplateSyntaxError:
    return TemplateSyntaxError(
        f"cannot read the context: {problem}", file=file, line=line, phase="load"
    )


def _with_sample(reader: Reader, email: str, locale: str | None) -> str | None:
    """The email's file that has a fixture embedded in it: the locale's own, or else any."""
    wanted = (*(fallbacks(normalize(locale)) if locale else ()), None)

    def rank(name: FileName) -> int:
        return wanted.index(name.locale) if name.locale in wanted else len(wanted)

    # What is wrong with the email is for its render to say.
    with suppress(TemplateSyntaxError, TemplateLimitError):
        for name in sorted(find_variants(reader, email).values(), key=rank):
            if name.engine and re.search(
                ENGINES[name.engine].syntax.sample, reader.text(name.file)
            ):
                return name.file
    return None


def _data_files(names: list[FileName]) -> list[str]:
    return [
        name.file
        for name in names
        if name.file.lower().endswith(FIXTURE_SUFFIXES)
        and name.stem.rpartition(".")[0] not in _NOT_FIXTURES
    ]


def _emails_in(listing: Listing, email: str) -> Iterator[str]:
    found = ((email_name(n), n) for n in listing.as_paired if n.is_template and not n.is_partial)
    return (one for one, name in found if one == email or not name.may_be_notes)


def _label(file: str, folder: str) -> str:
    return file[len(folder) :].rpartition(".")[0]


def _is_taken(reader: Reader, stem: str, email: str) -> bool:
    folder = folder_of(email)
    while stem != email:
        parts = reader.listing(folder).parts_of(stem[len(folder) :])
        if stem in reader.naming.emails or any(name.is_template for name in parts):
            return True
        stem = stem.rpartition(".")[0]
    return False
