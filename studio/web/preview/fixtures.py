"""The text in the context editor: where it comes from, and saving it as a fixture."""

import re
import reprlib
import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from renderers import Renderer, TemplateError
from renderers.inspection import DEFAULT, Fixture, find_variants, new_fixture_stem, parse_context
from studio.display.images import is_visible
from studio.samples.drafts import draft
from studio.web.reloading.workspace import Workspace
from studio.web.view import View

DRAFT = "draft"


class ActionError(Exception):
    """A button did not do its work. The message says why, and what to do."""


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
    #: What its edit is kept under: its file or, where it has none, a name that tells its format.
    file: str
    saved: str = ""
    edit: Edit | None = None
    #: It was deleted or renamed, and only the edit is left.
    is_gone: bool = False
    #: The context of a fixture that holds live objects or JSX, whose text is only for reading.
    objects: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return self.fixture.name if self.fixture else self.edit.name if self.edit else DRAFT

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
        return parse_context(self.file, self.text) if self.objects is None else self.objects


def file_of(fixture: Fixture) -> str:
    return f"{fixture.file}.{fixture.name}.yaml" if fixture.is_embedded else fixture.file


def digest_of(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]


def read_sample(renderer: Renderer, view: View, edits: Sequence[Edit]) -> SampleText:
    """The sample whose name or file the view has, or else the first fixture, or else a draft."""
    name, wanted = view.name, view.fixture
    fixtures = {file_of(fixture): fixture for fixture in renderer.fixtures(name, view.locale)}
    files = [edit.file for edit in edits if wanted in (edit.name, edit.file)]
    files += [file for file, fixture in fixtures.items() if wanted in (file, fixture.name)]
    files += [*fixtures, *(edit.file for edit in edits if edit.name == DRAFT)]
    if not files:
        drafted = draft(renderer, name)
        return SampleText(None, DRAFT + drafted.suffix, drafted.text)

    edit = next((edit for edit in edits if edit.file == files[0]), None)
    sample = SampleText(fixture := fixtures.get(files[0]), files[0], edit=edit)
    if fixture is None:
        return replace(sample, is_gone=bool(fixtures) or sample.name != DRAFT)
    try:
        if not fixture.is_embedded:
            return replace(sample, saved=renderer.reader().text(fixture.file))
        objects = renderer.read_fixture(fixture)
        if not fixture.is_python:
            with suppress(yaml.YAMLError):  # YAML has no way to write JSX.
                return replace(sample, saved=as_yaml(objects))
        return replace(sample, saved=_described(objects), objects=objects)
    except TemplateError:
        if edit is None:
            raise
        return sample  # A broken file must not trap the edit.


def _described(objects: dict[str, Any]) -> str:
    """By `reprlib`, since an object's own `repr` may be huge, or raise."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 200
    return "".join(f"{key}: {shortener.repr(value)}\n" for key, value in objects.items())


def as_yaml(context: dict[str, Any]) -> str:
    """YAML and not JSON, since it has dates."""
    return yaml.safe_dump(context, allow_unicode=True, sort_keys=False)


def overwrite_fixture(workspace: Workspace, sample: SampleText) -> None:
    """Write an edit to its fixture, unless that has changed since the edit began."""
    sample.parse()
    is_outdated = sample.edit and sample.edit.base != sample.digest
    if is_outdated or not is_visible(workspace.reader(), sample.file):
        raise ActionError(
            f"{sample.file} has changed on disk since you began. Save under a new name, "
            "or discard your edits."
        )
    path = _writable(workspace, sample.file).resolve()
    if path.suffix.lower() != Path(sample.file).suffix.lower():
        raise ActionError(f"{sample.file} is a link to a file that is not a fixture.")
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
    renderer = workspace.renderer()
    if not re.fullmatch(r"\w[\w-]{0,59}", label):
        raise ActionError("Name the fixture with letters, digits and hyphens, such as first-order.")
    if label in (f.name for f in renderer.fixtures(name) if f.is_python or not f.is_embedded):
        raise ActionError(f"{name} already has a fixture called {label}. Choose another name.")
    parts = find_variants(renderer.reader(), name)
    fixture = Fixture(label, new_fixture_stem(renderer.reader(), name, label) + suffix)
    path = _writable(workspace, fixture.file)
    if parts:  # An application's own folder may not yet have the one that holds the email.
        path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)
    # With its email deleted it belongs to none, and is still the only copy of the edit.
    if (parts or label == DEFAULT) and fixture not in renderer.fixtures(name):
        path.unlink()
        raise ActionError(f"{fixture.file} would not belong to {name}. Choose another name.")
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
        raise ActionError(
            "This context holds objects that YAML cannot. Add the fixture in code."
        ) from error


def _writable(workspace: Workspace, file: str) -> Path:
    if not workspace.root.is_dir():
        raise ActionError("A bundle cannot hold fixtures. Open the folder that it was made from.")
    if not workspace.project.owns(file):
        raise ActionError(f"{file} belongs to an installed package. Save under a new name.")
    return workspace.path(file)
