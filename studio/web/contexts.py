"""The text in the context editor: where it comes from, and saving it as a fixture."""

import json
import re
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from renderers import Renderer, TemplateError
from renderers.inspection import DEFAULT, Fixture, find_variants, folder_of, parse_context
from studio.drafts import draft_context
from studio.web.files import is_visible
from studio.web.workspace import Workspace


class SaveError(Exception):
    """Nothing was written. The message says why, and what to do."""


@dataclass(frozen=True, slots=True)
class Edit:
    """Unsaved text from the context editor, which the browser keeps and sends along."""

    #: The `name` and `file` of the sample that it belongs to.
    name: str
    file: str
    text: str
    #: The digest of the text that it began from.
    base: str = ""


@dataclass(frozen=True, slots=True)
class SampleText:
    """A fixture's text as it is on disk, or a draft, with the user's unsaved edit of it."""

    #: None for a draft, and for an edit whose fixture has gone.
    fixture: Fixture | None
    saved: str
    edit: Edit | None = None
    #: It was deleted or renamed, and only the edit is left.
    is_gone: bool = False

    @property
    def name(self) -> str:
        return self.fixture.name if self.fixture else self.edit.name if self.edit else "draft"

    @property
    def file(self) -> str:
        return self.edit.file if self.edit else file_of(self.fixture)

    @property
    def text(self) -> str:
        return self.edit.text if self.edit else self.saved

    @property
    def has_own_file(self) -> bool:
        return self.fixture is not None and not self.fixture.is_embedded

    @property
    def digest(self) -> str:
        return digest_of(self.saved)

    def parse(self) -> dict[str, Any]:
        return parse_context(self.file, self.text)


def file_of(fixture: Fixture | None) -> str:
    """The file of a sample's text or, where it has none, a name that tells its format."""
    if fixture is None:
        return "draft.json"
    return f"{fixture.file}.{fixture.name}.yaml" if fixture.is_embedded else fixture.file


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def read_sample(
    renderer: Renderer, name: str, locale: str, wanted: str | None, edits: Sequence[Edit] = ()
) -> SampleText:
    """The sample whose name or file is `wanted`, or else the first fixture, or else a draft."""
    fixtures: Sequence[Fixture | None] = renderer.fixtures(name) or [None]
    by_file = {file_of(fixture): fixture for fixture in fixtures}
    files = [edit.file for edit in edits if wanted in (edit.name, edit.file)]
    files += [file for file, each in by_file.items() if wanted in (file, each and each.name)]
    file = (*files, *by_file)[0]
    edit = next((edit for edit in edits if edit.file == file), None)
    if file not in by_file:
        return SampleText(None, "", edit, is_gone=True)
    try:
        return SampleText(by_file[file], _saved_text(renderer, name, locale, by_file[file]), edit)
    except TemplateError:
        if edit is None:
            raise
        return SampleText(by_file[file], "", edit)  # A broken template must not trap the edit.


def _saved_text(renderer: Renderer, name: str, locale: str, fixture: Fixture | None) -> str:
    if fixture is None:
        provided = {*renderer.config.globals, *renderer.helpers}
        draft = draft_context(renderer.describe(name, locale), provided)
        return json.dumps(draft, indent=2, ensure_ascii=False) + "\n"
    if fixture.is_embedded:
        return as_yaml(renderer.read_fixture(fixture))
    return renderer.reader().text(fixture.file)


def as_yaml(context: dict[str, Any]) -> str:
    """YAML and not JSON, since it has dates."""
    return yaml.safe_dump(context, allow_unicode=True, sort_keys=False)


def overwrite_fixture(workspace: Workspace, sample: SampleText) -> None:
    """Write an edit to its fixture, unless that has changed since the edit began."""
    sample.parse()
    is_outdated = sample.edit and sample.edit.base != sample.digest
    if is_outdated or not is_visible(workspace.reader(), sample.file):
        raise SaveError(
            f"{sample.file} has changed on disk since you began. Save under a new name, "
            "or discard your edits."
        )
    path = (workspace.root / sample.file).resolve()
    if path.suffix.lower() != Path(sample.file).suffix.lower():
        raise SaveError(f"{sample.file} is a link to a file that is not a fixture.")
    newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    # By way of a second file, so that a full disk cannot cost the first.
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        temporary.write_text(sample.text, "utf-8", newline=newline)
        shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def create_fixture(workspace: Workspace, name: str, label: str, suffix: str, text: str) -> Fixture:
    """Write a new fixture of the email `name`. It never replaces a file."""
    root, renderer = workspace.root, workspace.renderer()
    if not re.fullmatch(r"\w[\w-]{0,59}", label):
        raise SaveError("Name the fixture with letters, digits and hyphens, such as first-order.")
    if label in (f.name for f in renderer.fixtures(name) if not f.is_embedded):
        raise SaveError(f"{name} already has a fixture called {label}. Choose another name.")
    parts = find_variants(renderer.reader(), name).values()
    if any(folder_of(part.file) == f"{name}/" for part in parts):
        stem = f"{name}/{label}"
    else:
        stem = name if label == DEFAULT else f"{name}.{label}"
    fixture = Fixture(label, stem + suffix)
    with (root / fixture.file).open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)
    # With its email deleted it belongs to none, and is still the only copy of the edit.
    if (parts or label == DEFAULT) and fixture not in renderer.fixtures(name):
        (root / fixture.file).unlink()
        raise SaveError(f"{fixture.file} would not belong to {name}. Choose another name.")
    return fixture


def create_for_condition(
    workspace: Workspace, name: str, condition: str, context: dict[str, Any]
) -> Fixture:
    """Write `context` as a new fixture, named after the words of a template's condition."""
    stem = "-".join(dict.fromkeys(re.findall(r"[a-z0-9]+", condition.lower())))[:40].strip("-")
    taken = {fixture.name for fixture in workspace.renderer().fixtures(name)}
    label = next(each for n in count(1) if (each := f"{stem}-{n}".removesuffix("-1")) not in taken)
    try:
        return create_fixture(workspace, name, label, ".yaml", as_yaml(context))
    except yaml.YAMLError as error:
        raise SaveError("This context holds Python objects. Add the fixture in Python.") from error
